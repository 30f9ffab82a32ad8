use nn_core::Lines;
use nn_neuron::nalgebra::{self, dmatrix, dvector};
use nn_neuron::{Activation, ActivationError, Transfer, softmax};

use crate::{assert_near, central_difference};

const SUMS: [f64; 5] = [-3.0, -0.25, 0.0, 0.25, 3.0];

fn named(text: &str) -> Activation {
    text.parse().unwrap()
}

/// Every curve, with its values at `SUMS`.
fn table() -> [(&'static str, [f64; 5]); 13] {
    [
        ("linear:2", [-6.0, -0.5, 0.0, 0.5, 6.0]),
        ("step", [0.0, 0.0, 1.0, 1.0, 1.0]),
        ("sign", [-1.0, -1.0, 1.0, 1.0, 1.0]),
        ("dead-zone:3", [-1.0, 0.0, 0.0, 0.0, 1.0]),
        ("saturating:2", [0.0, 0.0, 0.0, 0.5, 1.0]),
        ("saturating-bipolar:2", [-1.0, -0.5, 0.0, 0.5, 1.0]),
        ("logistic:2", SUMS.map(|s| 1.0 / (1.0 + (-2.0 * s).exp()))),
        ("tanh:2", SUMS.map(|s| (2.0 * s).tanh())),
        ("rational", [-0.75, -0.2, 0.0, 0.2, 0.75]),
        ("rational:1:2:5", [3.5, 4.6, 5.0, 5.4, 6.5]),
        ("quadratic", [9.0, 0.0625, 0.0, 0.0625, 9.0]),
        ("sine:2", SUMS.map(|s| (2.0 * s).sin())),
        ("relu", [0.0, 0.0, 0.0, 0.25, 3.0]),
    ]
}

#[test]
fn every_curve_has_its_textbook_values_and_its_name_reads_back() {
    for (name, values) in table() {
        assert_near(&SUMS.map(|s| named(name).value(s)), &values, 1e-15);
        assert_eq!(name.parse::<Transfer>().unwrap().to_string(), name);
    }
}

#[test]
fn slopes_in_the_sum_and_the_parameter_match_central_differences() {
    for activation in table().map(|(name, _)| named(name)) {
        for s in [-2.1, -0.3, 0.2, 0.4, 1.7] {
            let by_sum = central_difference(|s| activation.value(s), s);
            let with = |a| activation.with_parameter(a).value(s);
            let by_parameter = central_difference(with, activation.parameter);
            let slopes = [activation.derivative(s).unwrap_or(0.0), activation.parameter_slope(s)];
            assert_near(&slopes, &[by_sum, by_parameter], 1e-8);
        }
    }
}

#[test]
fn only_the_curves_that_jump_lack_a_derivative() {
    let names = table().map(|(name, _)| name);
    let lacking: Vec<_> =
        names.into_iter().filter(|n| named(n).derivative(0.5).is_none()).collect();
    assert_eq!(lacking, ["step", "sign", "dead-zone:3"]);
}

#[test]
fn single_precision_slices_agree_with_single_numbers() {
    let sums: Vec<f32> = (-40..41).map(|step| step as f32 / 16.0).collect();
    for activation in table().map(|(name, _)| named(name)) {
        let [mut plain, mut values, mut slopes, mut by_parameter] = [(); 4].map(|()| sums.clone());
        activation.apply(&mut plain);
        activation.apply_with_slopes(&mut values, &mut slopes);
        activation.parameter_slopes(&sums, &mut by_parameter);
        for (at, s) in sums.iter().map(|&s| f64::from(s)).enumerate() {
            let (value, slope) = activation.point(s);
            let found = [plain[at], values[at], slopes[at], by_parameter[at]].map(f64::from);
            assert_near(&found, &[value, value, slope, activation.parameter_slope(s)], 2e-6);
        }
    }
}

#[test]
fn the_logistic_runs_from_a_constant_half_to_the_step() {
    assert_eq!(SUMS.map(|s| named("logistic:0").value(s)), [0.5; 5]);
    let steep = [-0.1, 0.1].map(|s| named("logistic:1000").value(s));
    assert_near(&steep, &[0.0, 1.0], 1e-40);
}

#[test]
fn sigmoids_are_steepest_at_zero_and_never_overflow() {
    for (name, low) in [("logistic:4", 0.0), ("tanh:4", -1.0), ("rational", -1.0)] {
        let sigmoid = named(name);
        assert!(
            [-1.0, -1e-3, 1e-3, 1.0]
                .iter()
                .all(|&s| sigmoid.derivative(s) < sigmoid.derivative(0.0))
        );
        assert_eq!([-1e308, 1e308].map(|s| sigmoid.point(s)), [(low, 0.0), (1.0, 0.0)]);
        assert_near(&[-1e308, 1e308].map(|s| sigmoid.parameter_slope(s)), &[0.0; 2], 1e-300);
    }
}

#[test]
fn two_linear_layers_equal_one() {
    let (first, second) = (dmatrix![1.0, 2.0; -3.0, 0.5], dmatrix![2.0, 4.0]);
    let mut hidden = first * dvector![5.0, -2.0];
    named("linear:3").apply(hidden.as_mut_slice());
    // 3·(2, 4)·first = (−30, 18).
    assert_eq!(Activation::LINEAR.value((second * hidden)[0]), -30.0 * 5.0 + 18.0 * -2.0);
}

#[test]
fn softmax_gives_probabilities_even_for_huge_sums() {
    let mut sums = Lines::zeros(2, 2);
    sums.line_mut(0)[..2].copy_from_slice(&[3f64.ln(), 1e308]);
    softmax(&mut sums);
    assert_near(&[&sums.line(0)[..2], &sums.line(1)[..2]].concat(), &[0.75, 1.0, 0.25, 0.0], 1e-15);
}

#[test]
fn a_learning_step_keeps_the_rational_parameter_positive() {
    assert_eq!(Activation::RATIONAL.with_parameter_step(-5.0).parameter, 0.5);
    assert_eq!(Activation::TANH.with_parameter_step(-5.0).parameter, -4.0);
}

#[test]
fn bad_names_and_parameters_are_refused() {
    for text in ["", "swish", "rational:0", "relu:2", "tanh:x", "hysteresis:-1", "hysteresis:1:2"] {
        assert!(text.parse::<Transfer>().is_err(), "{text}");
    }
    assert_eq!("hysteresis".parse::<Activation>(), Err(ActivationError::Stateful));
}
