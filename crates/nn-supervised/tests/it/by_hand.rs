//! The gradient rules against their formulas, worked out with plain numbers.

use nn_supervised::nalgebra::{self, DMatrix, dmatrix};
use nn_supervised::{
    Activation, Adam, Backprop, Init, MlpConfig, Precision, RowOrder, Rprop, Samples, Schedule,
    Trainer,
};

use crate::{Trace, assert_near, truth_table};

/// The weight after each update of one linear unit, from zero, on the row `x = 1, d = 2`. Its
/// bias moves alike, so the descent is `2 − 2w`.
fn course(trainer: impl Into<Trainer>, epochs: usize) -> Vec<f64> {
    let config = MlpConfig::new([]).scale(false).init(Init::Zeros).trainer(trainer).epochs(epochs);
    let mut trace = Trace::default();
    config.fit_observed(&Samples::regression(&dmatrix![1.0], &dmatrix![2.0]), &mut trace).unwrap();
    trace.weights.iter().map(|weights| weights[0]).collect()
}

fn plain(rate: f64) -> Backprop {
    Backprop::default().rate(rate).momentum(0.0)
}

#[test]
fn backpropagation_by_row_gives_the_numbers_of_the_textbook() {
    let (x, labels) = (truth_table(0.0), [0, 1, 1, 0]);
    let start = vec![0.5, -0.4, 0.1, 0.3, 0.8, -0.2, 0.7, -0.6, 0.05];
    let (rates, momentum) = ([0.5, 0.2], 0.6);
    let (mut w, mut step, mut wanted) = (start.clone(), [0.0; 9], Vec::new());
    for row in (0..4).cycle().take(12) {
        let f = |w: &[f64], x: [f64; 3]| 1.0 / (1.0 + (-w[0] * x[0] - w[1] * x[1] - w[2]).exp());
        let input = [x[(row, 0)], x[(row, 1)], 1.0];
        let hidden = [f(&w[..3], input), f(&w[3..6], input), 1.0];
        let y = f(&w[6..], hidden);
        let g = y * (1.0 - y) * (labels[row] as f64 - y);
        for (index, step) in step.iter_mut().enumerate() {
            let (unit, from) = (index / 3, index % 3);
            *step *= momentum;
            *step += match unit {
                2 => rates[1] * g * hidden[from],
                _ => rates[0] * hidden[unit] * (1.0 - hidden[unit]) * g * w[6 + unit] * input[from],
            };
        }
        w.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
        wanted.extend_from_slice(&w);
    }

    let config = MlpConfig::new([2]).activation(Activation::LOGISTIC).scale(false).epochs(3);
    let config = config.output_activation(Activation::LOGISTIC).init(Init::Weights(start));
    let config = config.trainer(Backprop::default().layer_rates(rates).momentum(momentum));
    let y = DMatrix::from_fn(4, 1, |row, _| labels[row] as f64);
    for samples in [Samples::regression(&x, &y), Samples::classification(&x, &labels, 2)] {
        let mut trace = Trace::default();
        let fitted =
            config.clone().order(RowOrder::Given).fit_observed(&samples, &mut trace).unwrap();
        assert_near(&trace.weights.concat(), &wanted, 1e-14);
        assert_near(fitted.model.network().weights(), &w, 1e-14);
        assert_eq!(trace.rows[3..5], [Some(3), Some(0)]);
    }
}

#[test]
fn a_given_rate_stays_constant_unless_a_schedule_is_asked_for() {
    assert_near(&course(plain(0.25), 3), &[0.5, 0.75, 0.875], 1e-15);
    // Over three updates the rate decays to a quarter and a seventh, or by cosine to ¾ and ¼.
    let decaying = [0.5, 0.5625, 0.593_75];
    assert_near(&course(plain(0.25).schedule(Schedule::Decaying), 3), &decaying, 1e-15);
    let cosine = [0.5, 0.6875, 0.726_562_5];
    assert_near(&course(plain(0.25).schedule(Schedule::Cosine), 3), &cosine, 1e-15);
    assert_near(&course(plain(0.25).schedule(Schedule::Cosine), 40)[..1], &[0.25], 1e-15);
}

#[test]
fn the_guard_undoes_an_epoch_and_the_second_time_halves_the_rate() {
    // At a rate of 1.5 the weight jumps from 0 to 3, which doubles its distance from 1.
    let bold = Backprop::default().rate(1.5).momentum(0.5);
    assert_near(&course(bold.clone(), 3), &[3.0, 0.0, 3.0, 0.0, 1.5], 1e-15);
    assert_near(&course(bold.guard(4.1), 2), &[3.0, -1.5], 1e-15);
}

#[test]
fn an_adaptive_rate_grows_after_a_gain_and_shrinks_after_a_loss() {
    let adaptive = |rate| plain(rate).schedule(Schedule::Adaptive);
    assert_near(&course(adaptive(0.25), 2), &[0.5, 0.5 + 0.25 * 1.05], 1e-15);
    assert_near(&course(adaptive(1.25), 2), &[2.5, 0.0, 2.5 * 0.7], 1e-15);
}

#[test]
fn a_line_search_finds_the_bottom_of_a_parabola_from_any_rate() {
    for rate in [1e-4, 0.3, 50.0] {
        assert_near(&course(plain(rate).schedule(Schedule::LineSearch), 1), &[1.0], 0.01);
    }
}

#[test]
fn rprop_grows_its_step_and_rests_after_a_change_of_sign() {
    assert_near(&course(Rprop::default().first_step(0.5), 5), &[0.5, 1.1, 1.1, 0.8, 0.8], 1e-15);
}

#[test]
fn adam_follows_the_formulas_of_its_paper() {
    let (mut w, mut m, mut v) = (0.0, 0.0, 0.0);
    let update = |t| {
        let g: f64 = 2.0 * w - 2.0;
        (m, v) = (0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g);
        w -= 0.1 * m / (1.0 - 0.9f64.powi(t)) / ((v / (1.0 - 0.999f64.powi(t))).sqrt() + 1e-8);
        w
    };
    let wanted: Vec<f64> = (1..=30).map(update).collect();
    let adam = Adam::default().rate(0.1);
    assert_near(&course(adam.clone().precision(Precision::Double), 30), &wanted, 1e-12);
    assert_near(&course(adam, 30), &wanted, 1e-5);
}

#[test]
fn adam_decays_a_weight_that_has_no_gradient_by_rate_times_decay() {
    let config = MlpConfig::new([]).scale(false).init(Init::Weights(vec![2.0, 0.0])).epochs(2);
    let config = config.trainer(Adam::default().rate(0.1)).weight_decay(0.5);
    let fitted = config.fit(&Samples::regression(&dmatrix![0.0], &dmatrix![0.0])).unwrap();
    assert_near(fitted.model.network().weights(), &[2.0 * 0.95 * 0.95, 0.0], 1e-6);
}
