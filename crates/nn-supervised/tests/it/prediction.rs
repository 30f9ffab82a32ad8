//! Every form of prediction against a network worked out unit by unit.

use nn_supervised::nalgebra::{self, DMatrix, dmatrix};
use nn_supervised::{Activation, Mlp, Network, Scaler};

use crate::{assert_near, classes, uniform};

fn model(inputs: usize, layers: &[(usize, Activation)], softmax: bool) -> Mlp {
    let network = Network::zeros(inputs, layers, softmax).unwrap();
    let (weights, outputs) = (uniform(network.weights().len(), 1, 1), network.outputs());
    let scaler = |columns| Scaler::new(vec![0.5; columns], vec![2.0; columns]).unwrap();
    let targets = if softmax { Scaler::identity(outputs) } else { scaler(outputs) };
    Mlp::new(network.with_weights(weights.as_slice().to_vec()).unwrap(), scaler(inputs), targets)
        .unwrap()
}

fn unit_by_unit(network: &Network, row: &[f64]) -> Vec<f64> {
    let mut signals: Vec<f64> = row.iter().map(|x| (x - 0.5) / 2.0).collect();
    for layer in network.layers() {
        signals.push(1.0);
        let sum = |unit: &[f64]| unit.iter().zip(&signals).map(|(w, x)| w * x).sum();
        let units = network.weights()[layer.weights()].chunks(layer.unit_len());
        signals = units.map(|unit| layer.activation.value(sum(unit))).collect();
    }
    let total: f64 = signals.iter().map(|sum| sum.exp()).sum();
    let finish = |y: &f64| if network.has_softmax() { y.exp() / total } else { 2.0 * y + 0.5 };
    signals.iter().map(finish).collect()
}

#[test]
fn all_forms_agree_with_the_formula() {
    let (tanh, linear) = (Activation::TANH, Activation::LINEAR);
    for (rows, model) in [
        (9_001, model(10, &[(30, tanh), (2, linear)], false)),
        (70, model(300, &[(30, tanh), (9, linear)], false)),
        (5, model(1, &[(1, Activation::LOGISTIC)], false)),
        (150, model(37, &[(16, Activation::RELU), (3, tanh), (19, linear)], true)),
    ] {
        let (x, outputs) = (uniform(rows, model.network().inputs(), 2), model.network().outputs());
        let (bulk, narrow) =
            (model.predict(&x).unwrap(), model.predict_f32(&x.map(|x| x as f32)).unwrap());
        let (mut double, mut single) = (model.predictor::<f64>(), model.predictor::<f32>());
        let (mut by_rows, mut narrow_rows) = (vec![0.0; bulk.len()], vec![0.0; bulk.len()]);
        model.predict_rows(x.transpose().as_slice(), &mut by_rows).unwrap();
        model.predict_rows(x.transpose().map(|x| x as f32).as_slice(), &mut narrow_rows).unwrap();
        if model.network().has_softmax() {
            let mut chosen = vec![0; rows];
            model.classify_rows(x.transpose().as_slice(), &mut chosen).unwrap();
            let likeliest = bulk.row_iter().map(|row| row.transpose().imax() as u32);
            assert_eq!(chosen, likeliest.collect::<Vec<_>>());
        }
        for row in 0..rows {
            let (inputs, mut found) = (x.row(row).transpose(), vec![0.0; outputs]);
            let wanted = unit_by_unit(model.network(), inputs.as_slice());
            assert_near(bulk.row(row).transpose().as_slice(), &wanted, 1e-12);
            assert_near(narrow.row(row).transpose().map(f64::from).as_slice(), &wanted, 1e-4);
            assert_near(&by_rows[row * outputs..][..outputs], &wanted, 1e-12);
            assert_near(&narrow_rows[row * outputs..][..outputs], &wanted, 1e-4);
            model.predict_row(inputs.as_slice(), &mut found).unwrap();
            assert_near(&found, &wanted, 1e-12);
            single.predict_row(inputs.as_slice(), &mut found).unwrap();
            assert_near(&found, &wanted, 1e-4);
            double.predict_row(inputs.as_slice(), &mut found).unwrap();
            assert_near(&found, &wanted, 1e-12);
        }
    }
}

#[test]
fn bad_inputs_are_named_and_no_rows_give_no_rows() {
    let (model, mut x) = (model(3, &[(2, Activation::TANH)], false), uniform(300, 3, 1));
    x[(299, 1)] = f64::NAN;
    assert_eq!(
        model.predict(&x).unwrap_err().to_string(),
        "the inputs hold NaN in row 299, column 1"
    );
    assert!(model.predict_row(&[0.0, f64::INFINITY, 0.0], &mut [0.0; 2]).is_err());
    assert!(model.predict_row(&[0.0; 2], &mut [0.0; 2]).is_err());
    assert_eq!(model.predict(&DMatrix::zeros(0, 3)).unwrap().shape(), (0, 2));
}

#[test]
fn silent_step_units_still_name_the_class_with_the_largest_sum() {
    let network = Network::zeros(1, &[(3, Activation::STEP)], false).unwrap();
    let network = network.with_weights(vec![0.0, -3.0, 1.0, -5.0, -1.0, -5.0]).unwrap();
    let model = Mlp::new(network, Scaler::identity(1), Scaler::identity(3)).unwrap();
    let x = dmatrix![0.0; 4.0; -4.0];
    assert_eq!(model.predict(&x).unwrap(), DMatrix::zeros(3, 3));
    assert_eq!(classes(&model, &x), [0, 1, 2]);
}

#[test]
fn a_lone_logistic_unit_gives_the_probability_of_the_second_class() {
    let (model, x) =
        (model(2, &[(1, Activation::LOGISTIC.with_parameter(3.0))], false), uniform(9, 2, 2));
    let output = model.predict(&x).unwrap().map(|y| (y - 0.5) / 2.0);
    assert_near(
        &model.with_softmax().unwrap().predict(&x).unwrap().as_slice()[9..],
        output.as_slice(),
        1e-5,
    );
}

#[test]
fn a_unit_that_wakes_only_at_the_end_of_a_sorted_table_is_not_dead() {
    let layers = [(3, Activation::RELU), (1, Activation::LINEAR)];
    // The first unit is always on, the second above 0.95, and the third never.
    let weights = vec![1.0, 0.0, 1.0, -0.95, -1.0, 0.0, 1.0, 1.0, 1.0, 0.0];
    let network = Network::zeros(1, &layers, false).unwrap().with_weights(weights).unwrap();
    let model = Mlp::new(network, Scaler::identity(1), Scaler::identity(1)).unwrap();
    let sorted = DMatrix::from_fn(4_000, 1, |row, _| row as f64 / 4_000.0);
    assert_eq!(model.dead_units(&sorted), Ok(1));
}
