//! The single-layer perceptron and its four rules.

use nn_core::training::unobserved;
use nn_supervised::nalgebra::{self, DMatrix, dmatrix};
use nn_supervised::{
    Activation, FitError, Init, PerceptronConfig, PerceptronRule, RowOrder, Samples, Stop,
};

use crate::{Trace, assert_near, classes, rmse, targets, truth_table, uniform};

const AND: [usize; 4] = [0, 0, 0, 1];

fn textbook(rule: PerceptronRule, rate: f64) -> PerceptronConfig {
    PerceptronConfig::default()
        .rule(rule)
        .rate(rate)
        .scale(false)
        .init(Init::Zeros)
        .order(RowOrder::Given)
}

#[test]
fn one_pass_of_hebb_learns_the_bipolar_and() {
    let (x, y) = (truth_table(-1.0), dmatrix![-1.0; -1.0; -1.0; 1.0]);
    for samples in [Samples::classification(&x, &AND, 2), Samples::regression(&x, &y)] {
        let fitted = textbook(PerceptronRule::Hebb, 1.0).fit(&samples).unwrap();
        assert_eq!(fitted.model.network().weights(), [2.0, 2.0, -2.0]);
        assert_eq!(fitted.summary.separated(), Some(true));
    }
}

#[test]
fn the_perceptron_rule_learns_and_in_the_steps_worked_by_hand_at_any_rate() {
    let (x, y) = (truth_table(0.0), dmatrix![0.0; 0.0; 0.0; 1.0]);
    for rate in [1.0, 0.1, 0.3] {
        let (config, mut trace) = (textbook(PerceptronRule::Perceptron, rate), Trace::default());
        let fitted =
            config.fit_observed(&Samples::classification(&x, &AND, 2), &mut trace).unwrap();
        let first_epoch =
            [[0.0, 0.0, -rate], [0.0, 0.0, -rate], [0.0, 0.0, -rate], [rate, rate, 0.0]];
        assert_eq!(trace.weights[..4], first_epoch);
        // The last row lies exactly on this line, where the step function says 1.
        assert_near(fitted.model.network().weights(), &[2.0 * rate, rate, -3.0 * rate], 1e-12);
        assert_eq!((fitted.summary.run.stop, fitted.summary.run.epochs()), (Stop::Stable, 6));
        assert_eq!(classes(&fitted.model, &x), AND);
        assert_eq!(config.fit(&Samples::regression(&x, &y)).unwrap().model.predict(&x).unwrap(), y);
    }
}

#[test]
fn xor_is_not_separated_and_the_pocket_keeps_three_rows_right() {
    let (x, labels) = (truth_table(0.0), [0, 1, 1, 0]);
    for seed in 0..5 {
        let config = PerceptronConfig::default().seed(seed);
        let fitted = config.fit(&Samples::classification(&x, &labels, 2)).unwrap();
        assert_eq!((fitted.summary.separated(), fitted.summary.mistakes), (Some(false), Some(1)));
        assert_eq!(
            classes(&fitted.model, &x).iter().zip(labels).filter(|(a, b)| *a == b).count(),
            3
        );
    }
}

#[test]
fn every_rule_tells_distant_classes_apart() {
    let labels: Vec<usize> = (0..120).map(|row| row / 40).collect();
    let x =
        uniform(120, 3, 1) + DMatrix::from_fn(120, 3, |row, at| 6.0 * f64::from(labels[row] == at));
    use PerceptronRule::{Delta, Gradient, Hebb, Perceptron};
    for rule in [Perceptron, Delta, Hebb, Gradient] {
        let config = PerceptronConfig::default().rule(rule);
        let fitted = config.fit(&Samples::classification(&x, &labels, 3)).unwrap();
        assert_eq!(
            (fitted.summary.separated(), classes(&fitted.model, &x)),
            (Some(true), labels.clone())
        );
        let few = x.rows(0, 4).into_owned();
        let again = config.resume(
            &fitted.model,
            &Samples::classification(&few, &[0; 4], 3),
            &mut unobserved,
        );
        assert_eq!(classes(&again.unwrap().model, &x), labels, "{rule:?}");
    }
}

#[test]
fn the_delta_rule_nears_the_least_squares_solution() {
    let x = uniform(300, 3, 1);
    let y = &x * dmatrix![2.0, 0.0; -1.0, 50.0; 0.5, 10.0] + uniform(300, 2, 2).add_scalar(7.0);
    let design = x.clone().insert_column(3, 1.0);
    let best = &design * (design.tr_mul(&design).try_inverse().unwrap() * design.tr_mul(&y));
    let fitted = PerceptronConfig::default().fit(&Samples::regression(&x, &y)).unwrap();
    assert!(rmse(&fitted.model.predict(&x).unwrap(), &best) < 1e-3);
    assert_near(&[fitted.summary.error], &[rmse(&best, &y)], 1e-5);
}

#[test]
fn the_gradient_rule_follows_central_differences() {
    let (x, y, start) = (dmatrix![0.7, -1.2], dmatrix![0.9], [0.3_f64, 0.5, -0.1]);
    let error = |index: usize, by: f64| {
        let mut w = start;
        w[index] += by;
        (0.9 - 1.0 / (1.0 + (-0.7 * w[0] + 1.2 * w[1] - w[2]).exp())).powi(2) / 2.0
    };
    let wanted = [0, 1, 2].map(|at| start[at] - 0.5 * (error(at, 1e-6) - error(at, -1e-6)) / 2e-6);
    let delta = textbook(PerceptronRule::Delta, 0.5).activation(Activation::LOGISTIC);
    for config in [textbook(PerceptronRule::Gradient, 0.5), delta] {
        let config = config.init(Init::Weights(start.to_vec())).epochs(1);
        assert_near(
            config.fit(&Samples::regression(&x, &y)).unwrap().model.network().weights(),
            &wanted,
            1e-9,
        );
    }
}

#[test]
fn what_a_rule_cannot_learn_is_refused() {
    let x = uniform(20, 2, 1);
    let y = targets(&x, |x| x[0] + x[1]);
    let failure = |config: PerceptronConfig| config.fit(&Samples::regression(&x, &y)).unwrap_err();
    let with = |rule| PerceptronConfig::default().rule(rule);
    assert!(matches!(failure(with(PerceptronRule::Perceptron)), FitError::Unreachable { .. }));
    assert!(matches!(failure(with(PerceptronRule::Delta).rate(1e6)), FitError::Diverged(_)));
    let jumping = with(PerceptronRule::Gradient).activation(Activation::SIGN);
    assert!(matches!(failure(jumping), FitError::NoDerivative(_)));
}

#[test]
fn a_table_large_enough_for_single_precision_is_still_separated() {
    let mut x = uniform(60_000, 40, 5);
    let labels: Vec<usize> = x.column(3).iter().map(|&cell| usize::from(cell > 0.2)).collect();
    x.column_mut(3).apply(|cell| *cell += if *cell > 0.2 { 0.3 } else { 0.0 });
    let fitted = PerceptronConfig::default().fit(&Samples::classification(&x, &labels, 2)).unwrap();
    assert_eq!(fitted.summary.separated(), Some(true));
    assert_eq!(classes(&fitted.model, &x), labels);
}

#[test]
fn a_large_job_keeps_double_precision_for_a_goal_and_for_unscaled_numbers() {
    let x = uniform(20_000, 100, 6);
    let y = DMatrix::from_fn(20_000, 1, |row, _| 1.7e9 + x[(row, 0)] - 2.0 * x[(row, 1)]);
    let (samples, config) = (Samples::regression(&x, &y), PerceptronConfig::default().epochs(3));
    let unscaled = config.clone().scale(false).rate(0.01).fit(&samples).unwrap().model;
    let resumed = config.clone().rate(0.01).resume(&unscaled, &samples, &mut unobserved).unwrap();
    assert!(resumed.summary.error < 1e-4, "{}", resumed.summary.error);

    let y = x.columns(0, 1) * 3.0;
    let fitted = config.goal(1e-9).fit(&Samples::regression(&x, &y)).unwrap();
    assert_eq!(fitted.summary.run.stop, Stop::Goal);
}
