//! Levenberg–Marquardt: damped Gauss–Newton steps, `(JᵀJ + μI)·Δw = Jᵀ(d − y)`.

mod in_memory;
mod linearization;
mod pairs;
mod penalty;
mod row_space;
mod sensitivities;
mod step;
#[cfg(test)]
mod tests;

use nn_core::training::{Limits, train};
use nn_core::{Fitted, Observer, check};

pub use self::in_memory::InMemory;
use self::linearization::{Linearization, WeightSpace};
use self::row_space::RowSpace;
use self::step::Stepper;
use crate::fit::Task;
use crate::source::Source;
use crate::{Evidence, FitError, Mlp, MlpSummary, Penalty};

/// The most unknowns in a step: the weights, or the rows times the outputs if those are fewer.
pub const MAX_LM_UNKNOWNS: usize = 5_000;

/// Multiply-adds that the default number of epochs may take, within [`DEFAULT_EPOCHS`].
const DEFAULT_WORK: f64 = 5e11;
const DEFAULT_EPOCHS: (f64, f64) = (60.0, 1_000.0);
const DEFAULT_PATIENCE: usize = 20;

/// The settings of Levenberg–Marquardt. An epoch is one accepted step.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct LevenbergMarquardt {
    penalty: Penalty,
    mixed_precision: bool,
    tolerance: Option<f64>,
}

impl Default for LevenbergMarquardt {
    fn default() -> Self {
        Self {
            penalty: Penalty::Bayesian(Evidence::default()),
            mixed_precision: true,
            tolerance: None,
        }
    }
}

impl LevenbergMarquardt {
    /// The penalty on the weights; by default, Bayesian regularisation.
    pub fn penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    /// Whether to sum `JᵀJ` in `f32` while the damping hides its rounding, which is the default.
    /// The gradient, the error and the solution are always `f64`.
    pub fn mixed_precision(self, mixed_precision: bool) -> Self {
        Self { mixed_precision, ..self }
    }

    /// Stops when ten steps together lower the penalised error by less than this share of it.
    /// The default is 1e-4, or 1e-9 when there is a goal.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// About how many multiply-adds an epoch takes, or `None` past [`MAX_LM_UNKNOWNS`].
    pub fn epoch_work(weights: usize, rows: usize, outputs: usize) -> Option<f64> {
        let residuals = rows.saturating_mul(outputs);
        let (size, unknowns) = (weights as f64, weights.min(residuals) as f64);
        let sums = match residuals < weights {
            true => rows as f64 * (rows as f64 + 8.0) * size / 8.0,
            false => rows as f64 * size * (size / 3.0 + 20.0),
        };
        (weights.min(residuals) <= MAX_LM_UNKNOWNS).then_some(sums + 2.0 * unknowns.powi(3))
    }
}

pub(crate) fn fit(
    settings: &LevenbergMarquardt,
    task: Task,
    source: &mut dyn Source,
    observer: &mut dyn Observer,
) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
    let (config, network) = (task.config, &task.start.network);
    network.require_derivatives()?;
    if let Penalty::Fixed(strength) = settings.penalty {
        check::not_negative("the penalty", strength)?;
    }
    settings.tolerance.map_or(Ok(()), |share| check::fraction("the tolerance", share))?;

    let (weights, outputs) = (network.weights.len(), network.outputs());
    let few_rows = task.samples.filter(|samples| samples.rows() * outputs < weights);
    let rows =
        few_rows.map_or(task.statistics.rows.max(weights.div_ceil(outputs)), |few| few.rows());
    let work = LevenbergMarquardt::epoch_work(weights, rows, outputs)
        .ok_or(FitError::TooLargeForLm { unknowns: weights.min(rows * outputs) })?;
    let linearization: Box<dyn Linearization> = match few_rows {
        Some(samples) => Box::new(RowSpace::new(samples)),
        None => Box::new(WeightSpace::new(network)),
    };
    let affordable = (DEFAULT_WORK / work).clamp(DEFAULT_EPOCHS.0, DEFAULT_EPOCHS.1) as usize;
    let limits = Limits {
        goal: config.goal,
        patience: config.patience.unwrap_or(DEFAULT_PATIENCE),
        ..Limits::epochs(config.epochs.unwrap_or(affordable))
    };
    let mut stepper = Stepper::new(settings, task, source, linearization)?;
    let (weights, run) = train(&mut stepper, limits, observer)?;
    let (mut model, regularization) = stepper.finish();
    model.network.weights = weights;
    Ok(Fitted { model, summary: MlpSummary { run, regularization } })
}
