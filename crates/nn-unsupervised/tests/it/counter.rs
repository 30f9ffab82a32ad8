//! Counter-propagation in its three forms.

use nn_unsupervised::CounterForm::{Means, Refined, Textbook};
use nn_unsupervised::nalgebra::{self, dmatrix};
use nn_unsupervised::{
    CounterConfig, CounterNetwork, CounterParts, Decay, Init, MapConfig, RowOrder, Targets,
};

use crate::tables::{Matrix, Trace, assert_close, clouds, message, noise, on_threads};

fn network(config: &CounterConfig, inputs: &Matrix, targets: &Matrix) -> CounterNetwork {
    config.fit(inputs, Targets::Numbers(targets)).unwrap().model
}

/// Two targets of different size, which depend on two of the inputs.
fn surfaces(inputs: &Matrix) -> Matrix {
    Matrix::from_fn(inputs.nrows(), 2, |row, target| {
        let (a, b) = (inputs[(row, 0)], inputs[(row, 1)]);
        [a.sin() + 0.5 * b * b, 1000.0 * (a + a * b)][target]
    })
}

#[test]
fn the_textbook_form_gives_the_numbers_worked_by_hand() {
    let start = Init::Weights(dmatrix![1.0, 0.0, 0.0; 0.0, 1.0, 0.0]);
    let map = MapConfig::new().grid(1, 2).init(start).radius(Decay::constant(0.0));
    let map = map.rate(Decay::constant(0.5)).order(RowOrder::Given).epochs(1);
    let (config, mut trace) = (CounterConfig::new().form(Textbook).map(map), Trace::default());
    let (inputs, targets) = (dmatrix![3.0, 0.0; 0.0, 12.0], dmatrix![4.0; 5.0]);
    let model = config.fit_observed(&inputs, Targets::Numbers(&targets), &mut trace).unwrap().model;
    // The joined rows are (3, 0, 4)/5 and (0, 12, 5)/13, and the outputs start at 4.5.
    assert_close(&trace.0[0].1, &[0.8, 0.0, 0.4, 0.0, 1.0, 0.0, 4.45, 4.5], 1e-15);
    assert_close(&trace.0[1].1, &[0.8, 0.0, 0.4, 0.0, 25.0 / 26.0, 5.0 / 26.0, 4.45, 4.55], 1e-15);
    let outputs = model.predict(&dmatrix![0.02, 0.01; 70.0, 71.0]).unwrap().outputs;
    assert_close(outputs.as_slice(), &[4.45, 4.55], 1e-15);
}

#[test]
fn a_units_output_tends_to_the_mean_target_of_its_rows() {
    let inputs = clouds(600, &dmatrix![10.0, 0.0; 0.0, 10.0], 0.1, 0);
    let targets = clouds(600, &dmatrix![1.0; 3.0], 0.2, 1);
    let means = [0, 1].map(|first| targets.iter().skip(first).step_by(2).sum::<f64>() / 300.0);
    for (form, tolerance) in [(Means, 1e-12), (Textbook, 0.05)] {
        let config = CounterConfig::new().form(form).map(MapConfig::new().grid(1, 2));
        let found = network(&config, &inputs, &targets).predict(&dmatrix![10.0, 0.0; 0.0, 10.0]);
        assert_close(found.unwrap().outputs.as_slice(), &means, tolerance);
    }
}

#[test]
fn a_query_between_the_classes_gets_a_real_answer_though_most_units_won_no_row() {
    let inputs = clouds(6, &dmatrix![1.0, 9.0; 9.0, 1.0], 0.3, 0);
    for form in [Refined, Means, Textbook] {
        let config = CounterConfig::new().form(form).map(MapConfig::new().grid(5, 5));
        let classes = Targets::Classes { labels: &[0, 1, 0, 1, 0, 1], count: 2 };
        let model = config.fit(&inputs, classes).unwrap().model;
        let found = model.predict(&dmatrix![3.0, 7.0; 7.0, 3.0; 5.0, 5.0]).unwrap().outputs;
        assert!(found[(0, 0)] > 0.5 && found[(1, 1)] > 0.5, "{form:?}: {found}");
        assert_close(found.column_sum().as_slice(), &[1.0; 3], 1e-12);
        let numbers = network(&config, &inputs, &clouds(6, &dmatrix![10.0; 20.0], 0.0, 0));
        assert!((10.0..=20.0).contains(&numbers.predict(&dmatrix![5.0, 5.0]).unwrap().outputs[0]));
    }
}

#[test]
fn the_default_form_is_much_the_most_accurate_on_smooth_targets() {
    let (inputs, new) = (noise(800, 4, 0), noise(400, 4, 1));
    let [refined, means, textbook] = [Refined, Means, Textbook].map(|form| {
        let model = network(&CounterConfig::new().form(form), &inputs, &surfaces(&inputs));
        let errors = model.predict(&new).unwrap().outputs - surfaces(&new);
        errors
            .map(|error| error * error)
            .row_mean()
            .component_div(&surfaces(&new).row_variance())
            .max()
    });
    assert!(
        refined < 0.03 && 4.0 * refined < means.min(textbook),
        "{refined}, {means}, {textbook}"
    );
}

#[test]
fn a_linear_target_of_wide_collinear_spectra_is_recovered() {
    let (amounts, bands) = (
        noise(90, 3, 0),
        dmatrix![1.0, 0.0, 0.0; 0.0, 0.1, 0.0; 0.0, 0.0, 0.01] * noise(3, 300, 1),
    );
    let (spectra, targets) = (&amounts * bands, amounts.columns(2, 1).into_owned());
    let model =
        network(&CounterConfig::new(), &spectra.rows(0, 60).into(), &targets.rows(0, 60).into());
    assert!((model.predict(&spectra).unwrap().outputs - targets).amax() < 1e-3);
}

#[test]
fn classes_are_found_among_inputs_that_tell_nothing() {
    let centres = dmatrix![0.0, 0.0; 5.0, 0.0; 0.0, 5.0].resize_horizontally(12, 0.0);
    let labels: Vec<usize> = (0..300).map(|row| row % 3).collect();
    let classes = Targets::Classes { labels: &labels, count: 4 };
    let model = CounterConfig::new().fit(&clouds(300, &centres, 1.0, 0), classes).unwrap().model;
    let found = model.predict(&clouds(300, &centres, 1.0, 1)).unwrap().outputs;
    let right = found.row_iter().zip(&labels).filter(|(row, class)| row[**class] > 0.5).count();
    assert!(right >= 288 && found.column(3).max() == 0.0, "{right} of 300");
}

#[test]
fn stored_parts_single_rows_and_any_number_of_threads_give_the_same_answers() {
    let mut inputs = noise(2000, 3, 0);
    let targets = surfaces(&inputs);
    inputs.iter_mut().step_by(53).for_each(|cell| *cell = f64::NAN);
    inputs.row_mut(9).fill(f64::NAN);
    let fit_on =
        |threads| on_threads(threads, || network(&CounterConfig::new(), &inputs, &targets));
    let (model, parts) = (fit_on(1), fit_on(3).to_parts());
    assert!(model.to_parts() == parts);
    let (loaded, all) =
        (CounterNetwork::from_parts(parts).unwrap(), model.predict(&inputs).unwrap());
    assert!(all.placements[9].is_none() && all.outputs.iter().all(|output| output.is_finite()));
    for row in 0..60 {
        let mut outputs = [0.0; 2];
        let place =
            loaded.predict_row(inputs.row(row).into_owned().as_slice(), &mut outputs).unwrap();
        assert_eq!(
            (place, outputs),
            (all.placements[row], [all.outputs[(row, 0)], all.outputs[(row, 1)]])
        );
    }
}

#[test]
fn tiny_and_constant_tables_are_learned() {
    for (inputs, targets) in [
        (dmatrix![1.0], dmatrix![5.0]),
        (dmatrix![1.0; 1.0], dmatrix![5.0; 5.0]),
        (dmatrix![0.0, 0.0; 0.0, 1.0; 1.0, 0.0; 1.0, 1.0], dmatrix![0.0; 1.0; 1.0; 0.0]),
    ] {
        let found = network(&CounterConfig::new(), &inputs, &targets).predict(&inputs).unwrap();
        assert_close(found.outputs.as_slice(), targets.as_slice(), 0.05);
    }
}

#[test]
fn bad_targets_and_damaged_parts_are_refused() {
    let (inputs, config) = (noise(40, 2, 0), CounterConfig::new());
    let refusal = |targets| message(config.fit(&inputs, targets));
    assert_eq!(
        refusal(Targets::Classes { labels: &[0], count: 1 }),
        "expected 40 rows of targets, got 1"
    );
    let unknown = Targets::Classes { labels: &[2; 40], count: 2 };
    assert_eq!(refusal(unknown), "a class must be below the number of classes, got 2");
    let sound = network(&config, &inputs, &surfaces(&inputs)).to_parts();
    let damages: [fn(&mut CounterParts); 5] = [
        |parts| parts.neighbours = 0,
        |parts| parts.neighbours = 1000,
        |parts| parts.classes = true,
        |parts| parts.outputs[0] = f64::INFINITY,
        |parts| parts.slopes.as_mut().unwrap().of_units = Matrix::zeros(1, 2),
    ];
    for damage in damages {
        let mut parts = sound.clone();
        damage(&mut parts);
        assert!(CounterNetwork::from_parts(parts).is_err());
    }
}
