use std::ops::ControlFlow;

use nn_core::training::unobserved;
use nn_supervised::nalgebra::{self, DMatrix, dmatrix};
use nn_supervised::source::{
    ErrorSums, InMemory, NormalEquations, Query, Source, SourceError, Statistics,
};
use nn_supervised::{
    Activation, FitError, Fitted, LevenbergMarquardt, MlpConfig, Penalty, Precision, Progress,
    Samples, Stop,
};

use crate::{rmse, targets, uniform};

fn penalized(penalty: Penalty) -> LevenbergMarquardt {
    LevenbergMarquardt::default().penalty(penalty)
}

fn wave(rows: usize, seed: u64) -> (DMatrix<f64>, DMatrix<f64>) {
    let x = uniform(rows, 2, seed);
    let y = targets(&x, |x| (2.0 * x[0]).sin() + x[0] * x[1]);
    (x, y)
}

#[test]
fn mixed_precision_reaches_the_error_of_double_precision() {
    let x = uniform(2_000, 3, 0);
    let y = targets(&x, |x| (x[0] - x[1]).tanh() - 2.0 * (0.5 * x[2] + x[1] + 0.3).tanh());
    for mixed in [false, true] {
        let config = MlpConfig::new([3]).trainer(penalized(Penalty::None).mixed_precision(mixed));
        let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
        let error = rmse(&model.predict(&x).unwrap(), &y);
        assert!(error < 1e-12, "mixed: {mixed}, error {error}");
    }
}

#[test]
fn a_fixed_penalty_without_hidden_units_is_ridge_regression() {
    let (x, y) = wave(40, 0);
    let config = MlpConfig::new([]).scale(false).trainer(penalized(Penalty::Fixed(3.0)));
    let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    let a = x.insert_column(2, 1.0);
    let ridge = (a.transpose() * &a + DMatrix::identity(3, 3) * 3.0).try_inverse().unwrap();
    let wanted = ridge * a.transpose() * y;
    assert!((DMatrix::from_column_slice(3, 1, model.network().weights()) - wanted).amax() < 1e-7);
}

#[test]
fn the_evidence_finds_the_noise_and_leaves_spare_weights_unused() {
    let (x, clean) = wave(600, 0);
    let y = &clean + uniform(600, 1, 1) * (0.1 * 3f64.sqrt());
    let Fitted { model, summary } = MlpConfig::new([30]).fit(&Samples::regression(&x, &y)).unwrap();
    let found = summary.regularization.unwrap();
    assert!((found.noise.unwrap() - 0.1).abs() < 0.01, "{found:?}");
    assert!((8.0..50.0).contains(&found.effective_weights), "{found:?} of 121 weights");
    assert!(rmse(&model.predict(&x).unwrap(), &clean) < 0.03);
}

#[test]
fn xor_is_learned_as_numbers_and_as_classes_from_any_seed() {
    let (x, y) = (dmatrix![0.0, 0.0; 0.0, 1.0; 1.0, 0.0; 1.0, 1.0], dmatrix![0.0; 1.0; 1.0; 0.0]);
    for seed in 0..20 {
        for samples in [Samples::regression(&x, &y), Samples::classification(&x, &[0, 1, 1, 0], 2)]
        {
            let outputs =
                MlpConfig::new([4]).seed(seed).fit(&samples).unwrap().model.predict(&x).unwrap();
            let gap = (outputs.column(outputs.ncols() - 1) - &y).amax();
            assert!(gap < 0.2, "seed {seed}: {outputs}");
        }
    }
}

#[test]
fn the_penalty_does_not_silence_units_before_they_find_a_curve_with_no_linear_part() {
    let x = uniform(80, 2, 0);
    let y = targets(&x, |x| x[0] * x[1]);
    for seed in 0..5 {
        let model = MlpConfig::new([5]).seed(seed).fit(&Samples::regression(&x, &y)).unwrap().model;
        assert!(rmse(&model.predict(&x).unwrap(), &y) < 0.01, "seed {seed}");
    }
}

#[test]
fn a_row_weight_of_two_is_a_repeated_row_in_any_unit() {
    let (x, y) = wave(60, 0);
    let repeated: Vec<usize> = (0..60).chain(0..20).collect();
    let (more_x, more_y) = (x.select_rows(&repeated), y.select_rows(&repeated));
    let weights: Vec<f64> = (0..60).map(|row| if row < 20 { 2e30 } else { 1e30 }).collect();
    let config =
        MlpConfig::new([2]).epochs(5).trainer(penalized(Penalty::None).mixed_precision(false));
    let predict = |samples| config.fit(&samples).unwrap().model.predict(&x).unwrap();
    let weighted = predict(Samples::regression(&x, &y).weighted(&weights));
    assert!((weighted - predict(Samples::regression(&more_x, &more_y))).amax() < 1e-9);
}

#[test]
fn each_limit_gives_its_own_reason() {
    let ((x, y), (other_x, other_y)) = (wave(200, 0), wave(50, 1));
    let (samples, config) = (Samples::regression(&x, &y), MlpConfig::new([8]));
    let reached = config.clone().goal(0.05).fit(&samples).unwrap();
    assert_eq!(reached.summary.run.stop, Stop::Goal);
    assert!(rmse(&reached.model.predict(&x).unwrap(), &y) <= 0.05);
    assert_eq!(config.clone().epochs(3).fit(&samples).unwrap().summary.run.stop, Stop::EpochLimit);
    let cancelled = config.fit_observed(&samples, &mut |_: &Progress| ControlFlow::Break(()));
    assert_eq!(cancelled.unwrap().summary.run.stop, Stop::Cancelled);

    let contrary = -other_y;
    let validation = Samples::regression(&other_x, &contrary);
    let stalled = config.patience(4).fit(&samples.validated_by(&validation)).unwrap().summary;
    assert_eq!(
        (stalled.run.stop, stalled.run.epochs()),
        (Stop::ValidationStalled, stalled.run.kept_epoch + 4)
    );
}

#[test]
fn a_singular_system_still_gives_finite_weights_that_fit() {
    let x = DMatrix::from_fn(6, 2, |row, _| row as f64);
    let y = targets(&x, |x| x[0] * x[0]);
    let config = MlpConfig::new([10]).trainer(penalized(Penalty::None));
    let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    assert!(rmse(&model.predict(&x).unwrap(), &y) < 1e-6);
}

#[test]
fn few_wide_rows_are_solved_in_their_own_space_and_many_are_refused() {
    let x = uniform(40, 2_000, 0);
    let y = targets(&x, |x| x[..500].iter().sum());
    let config = MlpConfig::new([20]).trainer(penalized(Penalty::None)).epochs(15);
    let model = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    assert!(rmse(&model.predict(&x).unwrap(), &y) < 1e-3);

    let (x, y) = wave(6_000, 0);
    let refused = MlpConfig::new([100, 100]).fit(&Samples::regression(&x, &y));
    assert!(matches!(refused, Err(FitError::TooLargeForLm { unknowns: 6_000 })));
}

#[test]
fn an_activation_without_a_derivative_is_refused() {
    let (x, y) = wave(20, 0);
    let refused =
        MlpConfig::new([3]).activation(Activation::STEP).fit(&Samples::regression(&x, &y));
    assert!(refused.unwrap_err().to_string().contains("perceptron"));
}

#[test]
fn a_resumed_model_moves_toward_new_rows_and_keeps_the_rest() {
    let (x, y) = wave(300, 0);
    let (config, new_x) = (MlpConfig::new([8]), uniform(4, 2, 5));
    let old = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    let new_y = old.predict(&new_x).unwrap().add_scalar(0.1);
    let new =
        config.resume(&old, &Samples::regression(&new_x, &new_y), &mut unobserved).unwrap().model;
    assert!(rmse(&new.predict(&new_x).unwrap(), &new_y) < 0.05);
    assert!(rmse(&new.predict(&x).unwrap(), &y) < 0.2);
}

#[test]
fn the_model_is_the_same_on_any_number_of_threads() {
    let (x, y) = wave(20_000, 0);
    let fit_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let config = MlpConfig::new([20]).seed(7).epochs(5);
        pool.install(|| config.fit(&Samples::regression(&x, &y)).unwrap().model)
    };
    assert_eq!([fit_on(2), fit_on(8)], [fit_on(1), fit_on(1)]);
}

/// Two blocks of rows that only exchange sums, as on a cluster.
struct Halves<'a>(InMemory<'a>, InMemory<'a>);

impl Source for Halves<'_> {
    fn statistics(&mut self) -> Result<Statistics, SourceError> {
        Ok(self.0.statistics()?.merge(&self.1.statistics()?))
    }

    fn error(&mut self, query: &Query, system: bool) -> Result<ErrorSums, SourceError> {
        Ok(self.0.error(query, system)?.merge(&self.1.error(query, system)?))
    }

    fn normal_equations(
        &mut self,
        query: &Query,
        precision: Precision,
    ) -> Result<NormalEquations, SourceError> {
        Ok(self
            .0
            .normal_equations(query, precision)?
            .merge(&self.1.normal_equations(query, precision)?))
    }
}

#[test]
fn a_source_in_two_blocks_trains_the_same_model() {
    let (x, y) = wave(300, 0);
    let part = |start, rows| (x.rows(start, rows).into_owned(), y.rows(start, rows).into_owned());
    let (first, second) = (part(0, 70), part(70, 230));
    let block = |(x, y)| InMemory::new(Samples::regression(x, y)).unwrap();
    let mut halves = Halves(block((&first.0, &first.1)), block((&second.0, &second.1)));
    let config = MlpConfig::new([4])
        .epochs(10)
        .trainer(LevenbergMarquardt::default().mixed_precision(false));
    let apart = config.fit_source(&mut halves, &mut unobserved).unwrap().model;
    let whole = config.fit(&Samples::regression(&x, &y)).unwrap().model;
    assert!((apart.predict(&x).unwrap() - whole.predict(&x).unwrap()).amax() < 1e-9);
}
