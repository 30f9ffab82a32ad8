//! Honest errors: predictions for rows that a fit never saw, pooled over folds.

use std::sync::atomic::{AtomicUsize, Ordering};

use nn_core::nalgebra::DMatrix;
use nn_core::random::derive_seed;
use nn_data::Split;
use rayon::prelude::*;

use super::problem::{Part, Problem};
use super::recipe::Recipe;
use crate::explain::{even_sample, importance};
use crate::metrics::headline;
use crate::model::stacked;
use crate::monitor::cancellable;
use crate::{Ensemble, Error, Estimate, HeldOut, Metrics, Monitor, Record, Result};

/// The most rows that the linear model learns from; more would hardly change it.
const LINEAR_ROWS: usize = 50_000;
/// Multiply-adds that the importance of the inputs may take, over all folds.
const IMPORTANCE_WORK: usize = 4_000_000_000;

/// Fits something to some rows with a seed.
pub(crate) type Fitter<'a> = &'a (dyn Fn(Part, u64) -> Result<Ensemble> + Sync);

/// What was predicted for the test rows of one split.
pub(crate) struct Tested {
    pub(crate) rows: Vec<u32>,
    pub(crate) outputs: DMatrix<f64>,
    pub(crate) linear: DMatrix<f64>,
    /// The training rows' mean of each output.
    pub(crate) constant: Vec<f64>,
    pub(crate) importance: Vec<f64>,
}

impl Tested {
    /// Tests `ensemble` and `linear`, which learned from `train`. It is one of `splits` tests.
    pub(crate) fn new(
        train: Part,
        test: Part,
        ensemble: &Ensemble,
        linear: &Ensemble,
        splits: usize,
    ) -> Result<Self> {
        let Problem { schema, inputs, truth, .. } = test.problem;
        Ok(Self {
            rows: test.rows.to_vec(),
            outputs: test.outputs(ensemble)?,
            linear: test.outputs(linear)?,
            constant: train.target_moments().iter().map(|moments| moments.mean).collect(),
            importance: importance(
                (schema, ensemble),
                (inputs, truth, test.rows),
                IMPORTANCE_WORK / splits,
            )?,
        })
    }
}

/// Ridge regression, or its logistic form.
pub(crate) fn fit_linear(train: Part) -> Result<Ensemble> {
    let rows = even_sample(train.rows, LINEAR_ROWS);
    Ok(Recipe::linear()
        .fit(train.problem.part(&rows), None, 0, &mut cancellable(&()))?
        .member
        .into())
}

/// Maps `job` over `0..count`, side by side if that many copies of `problem` fit in little memory.
/// Large fits use all threads themselves.
pub(crate) fn each<R: Send>(
    problem: &Problem,
    count: usize,
    job: impl Fn(usize) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    const PARALLEL_CELLS: usize = 4_000_000;
    if count <= 1 || problem.rows.len() * problem.schema.inputs.len() > PARALLEL_CELLS {
        return (0..count).map(job).collect();
    }
    // Collected in order first, so that the same failure is reported on any number of threads.
    (0..count).into_par_iter().with_max_len(1).map(job).collect::<Vec<_>>().into_iter().collect()
}

/// Fits on the training side of each of `count` splits, and tests on the other.
pub(crate) fn test_splits(
    problem: &Problem,
    (count, split): (usize, &(dyn Fn(usize) -> Split + Sync)),
    fitter: Fitter,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Vec<Tested>> {
    let done = AtomicUsize::new(0);
    monitor.progress("folds", 0, count, None);
    each(problem, count, |index| {
        let check_cancelled =
            || if monitor.is_cancelled() { Err(Error::Interrupted) } else { Ok(()) };
        check_cancelled()?;
        let Split { train, test } = split(index);
        let (train, test) = (problem.part(&train), problem.part(&test));
        let ensemble = fitter(train, derive_seed(seed, index as u64))?;
        check_cancelled()?;
        let tested = Tested::new(train, test, &ensemble, &fit_linear(train)?, count);
        monitor.progress("folds", done.fetch_add(1, Ordering::Relaxed) + 1, count, None);
        tested
    })
}

/// The pooled result of some tests.
#[derive(Debug, Clone)]
pub(crate) struct Assessment {
    pub(crate) estimate: Estimate,
    pub(crate) held_out: HeldOut,
    pub(crate) importance: Vec<f64>,
}

impl Assessment {
    /// Pools `tests` of rows of `problem`. `method` says how those were held out.
    pub(crate) fn new(problem: &Problem, tests: &[Tested], method: String) -> Self {
        const MAX_HELD_OUT: (usize, usize) = (6_000, 60_000);
        let rows: Vec<u32> = tests.iter().flat_map(|test| test.rows.iter().copied()).collect();

        let outputs = stacked(tests.iter().map(|test| &test.outputs));
        let headline =
            |rows: &[u32], outputs: &DMatrix<f64>| headline(&problem.truth, rows, outputs).1;
        let constant = |test: &Tested| {
            DMatrix::from_fn(test.rows.len(), test.constant.len(), |_, at| test.constant[at])
        };
        let constants: Vec<_> = tests.iter().map(constant).collect();
        // The score of a fold of one or two rows says nothing of the spread.
        let folds = tests.iter().filter(|_| rows.len() >= 3 * tests.len());
        let estimate = Estimate {
            method,
            metrics: Metrics::new(&problem.truth, &rows, &outputs),
            folds: folds.map(|test| headline(&test.rows, &test.outputs)).collect(),
            constant: headline(&rows, &stacked(constants.iter())),
            linear: headline(&rows, &stacked(tests.iter().map(|test| &test.linear))),
        };

        let positions: Vec<u32> = (0..rows.len() as u32).collect();
        let kept = even_sample(&positions, MAX_HELD_OUT.0.min(MAX_HELD_OUT.1 / outputs.ncols()));
        let finite =
            kept.into_iter().map(|at| at as usize).filter(|&at| outputs.row(at).sum().is_finite());
        let cells = finite.flat_map(|at| (0..outputs.ncols()).map(move |output| (at, output)));
        let (actual, predicted) = cells
            .map(|(at, output)| (problem.wanted(rows[at], output), outputs[(at, output)]))
            .unzip();

        let mean = |input: usize| {
            let rises =
                tests.iter().map(|test| Some(test.importance.get(input)? * test.rows.len() as f64));
            Some(rises.sum::<Option<f64>>()? / rows.len() as f64)
        };
        // Shuffling within a fold of a few rows mostly gives a row its own value back.
        let inputs = if estimate.folds.is_empty() { 0 } else { problem.schema.inputs.len() };
        Self {
            estimate,
            held_out: HeldOut { actual, predicted },
            importance: (0..inputs).filter_map(mean).collect(),
        }
    }

    pub(crate) fn enter(self, record: &mut Record) {
        (record.estimate, record.held_out, record.importance) =
            (Some(self.estimate), self.held_out, self.importance);
    }
}

/// The RMSE or log loss on the test rows of `split`, from an eighth, a quarter and a half of its
/// training rows; and from all of them, unless the caller knows that as `whole`.
pub(crate) fn learning_curve(
    problem: &Problem,
    split: &Split,
    fitter: Fitter,
    seed: u64,
    whole: Option<f64>,
) -> Result<Vec<(usize, f64)>> {
    use rand::seq::SliceRandom;
    const LEAST_ROWS: usize = 8;
    let mut shuffled = split.train.clone();
    shuffled.shuffle(&mut nn_core::random::generator(seed));
    let halvings = usize::from(whole.is_some())..4;
    let sizes: Vec<usize> =
        halvings.map(|times| shuffled.len() >> times).filter(|&size| size >= LEAST_ROWS).collect();
    let test = problem.part(&split.test);
    let mut curve = each(problem, sizes.len(), |index| {
        let mut rows = shuffled[..sizes[index]].to_vec();
        rows.sort_unstable();
        Ok((rows.len(), test.loss(&test.outputs(&fitter(problem.part(&rows), seed)?)?)))
    })?;
    curve.reverse();
    curve.extend(whole.map(|error| (shuffled.len(), error)));
    Ok(curve)
}
