//! What backpropagation, Rprop, L-BFGS and Adam must all do.

use nn_core::training::{Diverged, unobserved};
use nn_supervised::nalgebra::DMatrix;
use nn_supervised::{
    Activation, Adam, Backprop, FitError, Init, Lbfgs, Loss, MlpConfig, RowOrder, Rprop, Samples,
    Schedule, Stop, Trainer,
};

use crate::{Trace, assert_near, classes, rmse, targets, truth_table, uniform};

fn each_trainer(hidden: &[usize]) -> [MlpConfig; 4] {
    let trainers: [Trainer; 4] = [
        Backprop::default().into(),
        Rprop::default().into(),
        Lbfgs::default().into(),
        Adam::default().into(),
    ];
    trainers.map(|trainer| MlpConfig::new(hidden).trainer(trainer))
}

/// A smooth surface with a standard deviation of about 80.
fn surface(rows: usize, seed: u64) -> (DMatrix<f64>, DMatrix<f64>) {
    let x = uniform(rows, 2, seed);
    let y = targets(&x, |x| 500.0 + 100.0 * ((2.0 * x[0]).sin() + x[0] * x[1]));
    (x.add_scalar(50.0), y)
}

fn thirds(x: &DMatrix<f64>) -> Vec<usize> {
    x.column(0).iter().map(|x| ((x - 49.0) * 1.5) as usize).collect()
}

#[test]
fn defaults_learn_xor_as_numbers_and_as_classes() {
    let (x, labels) = (truth_table(0.0), [0, 1, 1, 0]);
    let y = DMatrix::from_fn(4, 1, |row, _| labels[row] as f64);
    for seed in 0..5 {
        for config in each_trainer(&[5]).map(|config| config.seed(seed)) {
            let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
            assert!(rmse(&model.predict(&x).unwrap(), &y) < 0.05, "{config:?}");
            let model = config.fit(&Samples::classification(&x, &labels, 2)).unwrap().model;
            assert_eq!(classes(&model, &x), labels, "{config:?}");
        }
    }
}

#[test]
fn defaults_learn_xor_on_logistic_units_and_with_a_learned_rational_curve() {
    let (x, labels) = (truth_table(0.0), [0, 1, 1, 0]);
    for config in each_trainer(&[5]) {
        let logistic =
            config.clone().activation(Activation::LOGISTIC).output_activation(Activation::LOGISTIC);
        for config in [logistic, config.activation(Activation::RATIONAL).learn_activation(true)] {
            let model = config.fit(&Samples::classification(&x, &labels, 2)).unwrap().model;
            assert_eq!(classes(&model, &x), labels, "{config:?}");
        }
    }
}

#[test]
fn defaults_fit_a_surface_and_report_its_rmse() {
    let ((x, y), (new_x, new_y)) = (surface(400, 1), surface(200, 2));
    for config in each_trainer(&[10]) {
        let fitted = config.fit(&Samples::regression(&x, &y)).unwrap();
        let error = rmse(&fitted.model.predict(&new_x).unwrap(), &new_y);
        assert!(error < 5.0, "{error} by {config:?}");
        let reported = fitted.summary.run.history.last().unwrap().training;
        assert_near(&[reported], &[rmse(&fitted.model.predict(&x).unwrap(), &y)], 1e-3);
    }
}

#[test]
fn classes_report_their_cross_entropy_with_and_without_softmax() {
    let x = surface(200, 1).0;
    for count in [2, 3] {
        let labels: Vec<usize> = thirds(&x).iter().map(|third| third % count).collect();
        for output in [Activation::LINEAR, Activation::LOGISTIC, Activation::TANH] {
            let config = MlpConfig::new([6]).output_activation(output).trainer(Lbfgs::default());
            let fitted = config.fit(&Samples::classification(&x, &labels, count)).unwrap();
            let p = fitted.model.with_softmax().unwrap().predict(&x).unwrap();
            let surprise: f64 = (0..200).map(|row| -p[(row, labels[row])].ln() / 200.0).sum();
            assert!(surprise < 0.15, "{surprise} on {count} classes with {output}");
            assert_near(&[fitted.summary.run.history.last().unwrap().training], &[surprise], 1e-5);
        }
    }
}

#[test]
fn the_goal_stops_training_once_it_is_truly_met() {
    let (x, y) = surface(300, 1);
    for config in each_trainer(&[10]) {
        let fitted = config.goal(15.0).fit(&Samples::regression(&x, &y)).unwrap();
        assert_eq!(fitted.summary.run.stop, Stop::Goal);
        assert!(rmse(&fitted.model.predict(&x).unwrap(), &y) <= 15.0);
    }
}

#[test]
fn validation_keeps_the_best_weights_when_the_targets_are_noise() {
    let (x, y, held_x, held_y) =
        (uniform(40, 5, 1), uniform(40, 1, 2), uniform(90, 5, 3), uniform(90, 1, 4));
    let held_out = Samples::regression(&held_x, &held_y);
    for config in each_trainer(&[20]) {
        let fitted =
            config.patience(10).fit(&Samples::regression(&x, &y).validated_by(&held_out)).unwrap();
        assert_eq!(fitted.summary.run.stop, Stop::ValidationStalled);
        let error = rmse(&fitted.model.predict(&held_x).unwrap(), &held_y);
        assert!(
            fitted.summary.run.history.iter().all(|score| error < score.validation.unwrap() + 1e-5)
        );
    }
}

#[test]
fn a_huge_rate_is_named_as_divergence_in_its_epoch() {
    let (x, y) = surface(100, 1);
    let labels = thirds(&x);
    for samples in [Samples::regression(&x, &y), Samples::classification(&x, &labels, 3)] {
        for batch in [1, usize::MAX] {
            let config = MlpConfig::new([5])
                .trainer(Backprop::default().rate(1e6).momentum(0.0).batch(batch));
            let failure = config.fit(&samples).unwrap_err();
            assert!(matches!(failure, FitError::Diverged(Diverged { epoch: 1 })), "{failure}");
        }
    }
}

#[test]
fn the_guard_rescues_a_huge_rate() {
    let (x, y) = surface(100, 1);
    let config = MlpConfig::new([8]).trainer(Backprop::default().rate(1e6));
    let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    assert!(rmse(&model.predict(&x).unwrap(), &y) < 10.0);
}

#[test]
fn the_model_has_the_same_bits_on_any_number_of_threads() {
    let (x, y) = surface(3_000, 1);
    let dropping = MlpConfig::new([64, 64]).trainer(Adam::default().batch(1_000).dropout(0.2));
    for config in each_trainer(&[40, 40]).into_iter().chain([dropping]) {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                config.clone().epochs(3).fit(&Samples::regression(&x, &y)).unwrap().model
            })
        };
        assert!(on(1) == on(3), "{config:?}");
    }
}

#[test]
fn dropout_lessens_the_fit_to_noise_but_keeps_the_signal() {
    let (x, new_x) = (uniform(100, 8, 1), uniform(500, 8, 2));
    let y = targets(&x, |x| x[0]) + uniform(100, 1, 3);
    let error = |dropout| {
        let config = MlpConfig::new([64]).activation(Activation::RELU).epochs(200);
        let fitted =
            config.trainer(Adam::default().dropout(dropout)).fit(&Samples::regression(&x, &y));
        rmse(&fitted.unwrap().model.predict(&new_x).unwrap(), &targets(&new_x, |x| x[0]))
    };
    assert!(error(0.6) < 0.8 * error(0.0), "{} against {}", error(0.6), error(0.0));
}

#[test]
fn the_huber_error_shrugs_off_outliers() {
    let x = uniform(200, 1, 1);
    let mut y = &x * 3.0;
    y.iter_mut().step_by(10).for_each(|target| *target += 30.0);
    let config = MlpConfig::new([]).trainer(Lbfgs::default()).loss(Loss::Huber(0.02));
    let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    assert!(rmse(&model.predict(&x).unwrap(), &(&x * 3.0)) < 0.1);
}

#[test]
fn interleaved_rows_take_the_classes_in_turn() {
    let config = MlpConfig::new([2]).trainer(Backprop::default()).order(RowOrder::Interleaved);
    let (x, mut trace) = (truth_table(0.0), Trace::default());
    config
        .epochs(1)
        .fit_observed(&Samples::classification(&x, &[0, 0, 1, 1], 2), &mut trace)
        .unwrap();
    assert_eq!(trace.rows[..4], [0, 2, 1, 3].map(Some));
}

#[test]
fn resuming_on_a_few_rows_learns_them_and_keeps_the_rest() {
    let ((x, y), (few_x, few_y)) = (surface(400, 1), surface(30, 2));
    let few_y = few_y.add_scalar(20.0);
    for config in each_trainer(&[10]) {
        let old = config.fit(&Samples::regression(&x, &y)).unwrap().model;
        let new = config
            .resume(&old, &Samples::regression(&few_x, &few_y), &mut unobserved)
            .unwrap()
            .model;
        assert!(rmse(&new.predict(&few_x).unwrap(), &few_y) < 10.0, "{config:?}");
        assert!(rmse(&new.predict(&x).unwrap(), &y) < 25.0, "{config:?}");
    }
}

#[test]
fn a_stream_of_batches_equals_one_pass_over_them_all() {
    let (x, y) = surface(96, 1);
    let backprop = Backprop::default().rate(0.01).batch(8).guard(f64::INFINITY);
    for trainer in [Trainer::from(backprop), Adam::default().rate(0.01).batch(8).into()] {
        let config = MlpConfig::new([6]).trainer(trainer).order(RowOrder::Given);
        let mut stream = config.stream(&Samples::regression(&x, &y)).unwrap();
        for first in [0, 32, 64] {
            let (x, y) = (x.rows(first, 32).into_owned(), y.rows(first, 32).into_owned());
            stream.partial_fit(&Samples::regression(&x, &y)).unwrap();
            assert!(stream.partial_fit(&Samples::regression(&y, &y)).is_err());
        }
        assert_eq!(
            stream.model(),
            &config.epochs(1).fit(&Samples::regression(&x, &y)).unwrap().model
        );
    }
}

#[test]
fn a_widened_network_answers_as_before_and_then_learns_more() {
    let (x, y) = surface(300, 1);
    let samples = Samples::regression(&x, &y);
    let narrow = MlpConfig::new([1, 2]).fit(&samples).unwrap().model;
    let wide = narrow.widened(&[5, 3], 1).unwrap();
    assert!(rmse(&wide.predict(&x).unwrap(), &narrow.predict(&x).unwrap()) < 0.1);
    let config = MlpConfig::new([5, 3]).init(Init::Weights(wide.network().weights().to_vec()));
    let grown = config.fit(&samples).unwrap().model;
    assert!(rmse(&grown.predict(&x).unwrap(), &y) < 0.1 * rmse(&narrow.predict(&x).unwrap(), &y));
    assert!(wide.widened(&[4, 3], 1).is_err());
}

#[test]
fn the_trainer_follows_the_size() {
    let name = |weights, rows, outputs| Trainer::suited_to(weights, rows, outputs).name();
    assert_eq!([name(9, 4, 1), name(361, 1_000_000, 1), name(40_041, 40, 1)], ["lm"; 3]);
    assert_eq!([name(2_410, 1_797, 10), name(17_226, 100_000, 10)], ["lbfgs", "adam"]);
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    let (x, y) = surface(20, 1);
    let with = |trainer: Trainer| MlpConfig::new([3]).trainer(trainer);
    let [backprop, rprop, lbfgs, adam] = each_trainer(&[3]);
    for (config, words) in [
        (MlpConfig::new([3]).weight_decay(0.1), "weight decay does not apply to lm"),
        (MlpConfig::new([3]).loss(Loss::Huber(1.0)), "does not apply to lm"),
        (rprop.order(RowOrder::Given), "does not apply to rprop"),
        (lbfgs.loss(Loss::CrossEntropy), "cross-entropy needs"),
        (adam.activation(Activation::RELU).learn_activation(true), "no parameter"),
        (backprop.activation(Activation::STEP), "perceptron"),
        (with(Backprop::default().momentum(1.0).into()), "momentum"),
        (with(Backprop::default().rate(f64::NAN).into()), "rate"),
        (with(Backprop::default().layer_rates([0.1]).into()), "each layer"),
        (with(Adam::default().batch(0).into()), "batch"),
        (with(Adam::default().schedule(Schedule::LineSearch).into()), "does not apply to adam"),
    ] {
        let message = config.fit(&Samples::regression(&x, &y)).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
