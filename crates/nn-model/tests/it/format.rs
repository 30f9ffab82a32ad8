//! Files of every released format still load, and answer as they did when they were written.

use std::path::{Path, PathBuf};

use nn_model::data::{ReadOptions, Source, Table, Values, read_table};
use nn_model::{CvOptions, Model, Record, TableOptions, TrainJob, TrainOptions};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").join(name)
}

fn same_cells(found: &Values, wanted: &Table, column: usize) -> bool {
    let is_near = |(a, b): (&f64, &f64)| {
        (a.is_nan() && b.is_nan()) || (a - b).abs() <= 1e-9 * (1.0 + b.abs())
    };
    match found {
        Values::Numbers(found) => {
            found.iter().zip(wanted.numbers(column).unwrap().iter()).all(is_near)
        }
        Values::Labels(found) => {
            let labels = wanted.columns()[column].categories();
            (0..wanted.rows()).all(|row| found.get(row) == labels.get(row))
        }
    }
}

#[test]
fn every_kind_of_model_in_format_1_gives_its_recorded_answers() {
    let kinds = [
        "mlp",
        "classifier",
        "ensemble",
        "ramps",
        "logarithm",
        "perceptron",
        "cpn",
        "cpn-classes",
        "map",
        "hebb",
        "hopfield",
    ];
    for kind in kinds {
        let model = Model::load(sample(&format!("{kind}.nnbox"))).unwrap();
        let mut reader =
            model.open(Source::path(sample("rows.csv")), &TableOptions::default()).unwrap();
        let intervals = model.intervals(0.8).ok();
        let found =
            model.predict(&reader.read_all().unwrap(), intervals.as_ref(), None).unwrap().columns;
        let options = ReadOptions { header: Some(true), ..ReadOptions::default() };
        let wanted = read_table(Source::path(sample(&format!("{kind}.csv"))), &options).unwrap();
        assert_eq!(found.len(), wanted.columns().len(), "{kind}");
        for column in found {
            assert!(
                same_cells(&column.values, &wanted, wanted.find(&column.name).unwrap()),
                "{kind}: {column:?}"
            );
        }
        let file = std::fs::read(sample(&format!("{kind}.nnbox"))).unwrap();
        assert!(model.to_bytes().unwrap() == file, "{kind} lost something on the way");
    }
}

#[test]
fn the_record_of_a_model_in_format_1_keeps_its_meaning() {
    let model = Model::load(sample("ramps.nnbox")).unwrap();
    let Record { rows, course, estimate, search, .. } = model.record();
    assert_eq!((rows.used, rows.repeated, rows.left_out, course.epochs), (240, 15, 0, 3_000));
    assert_eq!(
        (&course.stop[..], &search[0].design[..], search[0].rows),
        ("epoch_limit", "linear", 240)
    );
    let estimate = estimate.as_ref().unwrap();
    let found = [estimate.metrics.headline(), estimate.linear, estimate.constant, search[0].error];
    assert_eq!(found.map(|error| (1e3 * error).round()), [359.0, 2_528.0, 2_623.0, 2_528.0]);
}

#[test]
fn a_model_in_format_1_still_knows_its_training_rows() {
    let options = TrainOptions { from: Some(sample("ensemble.nnbox")), ..TrainOptions::default() };
    let job =
        TrainJob::read(Source::path(sample("training.csv")), &TableOptions::default(), options);
    let refusal = job.unwrap().cross_validate(&CvOptions::default(), &()).unwrap_err();
    assert!(refusal.to_string().contains("already learned"), "{refusal}");
}
