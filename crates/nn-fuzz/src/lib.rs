//! What the fuzzers and the seeded property tests do with arbitrary bytes. An error is a fine
//! outcome; a panic, a hang or a huge allocation is a fault.
//!
//! ```text
//! cargo fuzz run --fuzz-dir crates/nn-fuzz --sanitizer none table -- -max_total_time=600
//! ```

use nn_model::data::{Column, Kind, Labels, Source, Table, Targets, read_table};
use nn_model::{ColumnOptions, Dataset, Model, TableOptions, TrainJob, TrainOptions, Validation};

/// The bytes before a model file's payload.
const HEADER_BYTES: usize = 24;

/// Declares a fuzz target's entry point.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $check(bytes);
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            for path in std::env::args_os().skip(1) {
                $check(&std::fs::read(path)?);
            }
            Ok(())
        }
    };
}

/// Reads a table, and starts a small model of its first column. Returns whether it was read.
pub fn table(bytes: &[u8]) -> bool {
    let source = Source::bytes("fuzz", bytes);
    let Ok(Dataset { table, .. }) =
        Dataset::read(source, &TableOptions::default(), &ColumnOptions::default(), &[])
    else {
        return false;
    };
    let mut written = Vec::new();
    table.write_csv(&mut written).expect("memory takes any bytes");
    let _ = read_table(Source::bytes("again", written), &Default::default());
    let _ = (table.times_for(0, &[0], None), table.groups_for(0, &[0]));
    if table.rows() * table.columns().len() <= 200 {
        let options = TrainOptions {
            target: table.columns().first().map(|column| column.name.clone()),
            hidden: Some(vec![1]),
            epochs: Some(1),
            validation: Some(Validation::Share(0.0)),
            ..TrainOptions::default()
        };
        if let Ok(model) = TrainJob::new(table, options, None).and_then(|job| job.train(&(), None))
        {
            Model::from_bytes(&model.to_bytes().expect("it is small"))
                .expect("a trained model loads");
        }
    }
    true
}

/// Loads a model file, as it is and then with a length and a checksum that suit its payload, and
/// uses whatever loads. Returns whether that was anything.
pub fn model(bytes: &[u8]) -> bool {
    let _ = Model::from_bytes(bytes);
    let payload = bytes.get(HEADER_BYTES..).unwrap_or_default();
    let (length, checksum) =
        ((payload.len() as u64).to_le_bytes(), crc32fast::hash(payload).to_le_bytes());
    let sealed = [b"nnbox\r\n\x1a\x01\0\0\0", &length[..], &checksum, payload].concat();
    let Ok(model) = Model::from_bytes(&sealed) else { return false };
    let _ = (
        model.full_summary().to_string(),
        model.to_json(),
        model.write_weights(&mut std::io::sink()),
    );
    let _ = model.predict_row(&vec![0.0; model.schema().inputs.len()]);
    if let Ok(table) = rows_for(&model) {
        let _ = model.predict(&table, model.intervals(0.5).ok().as_ref(), None);
        let _ = (model.evaluate(&table), model.units(Some(&table)).map(|units| units.to_table()));
    }
    true
}

/// Three rows with the model's columns, the last of them empty.
fn rows_for(model: &Model) -> nn_model::data::Result<Table> {
    let numbers = |name: &str| Column::numbers(name, vec![0.0, 1.0, f64::NAN]);
    let labels = |name: &str, all: &[String]| {
        Column::labels(name, Labels::from_cells([&*all[0], &all[all.len() - 1], ""]))
    };
    let input = |input: &nn_model::data::Input| match &input.kind {
        Kind::Number => numbers(&input.name),
        Kind::Categories(all) => labels(&input.name, all),
    };
    let mut columns: Vec<Column> = model.schema().inputs.iter().map(input).collect();
    match &model.schema().targets {
        Targets::Classes { name, classes } => columns.push(labels(name, classes)),
        targets => columns.extend(targets.names().into_iter().map(numbers)),
    }
    Table::new("rows", columns)
}
