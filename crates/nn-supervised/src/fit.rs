//! From settings and samples to a trained model and the account of its training.

use nn_core::training::{Run, Score, unobserved};
use nn_core::{Fitted, InputError, Observer, Stop, check};

use crate::init::starting_model;
use crate::lm::{self, InMemory};
use crate::source::{Source, Statistics};
use crate::{FitError, Mlp, MlpConfig, Samples, Trainer};

/// How training went. Errors are the RMSE in the targets' units, or the mean cross-entropy.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MlpSummary {
    /// Why it ended.
    pub stop: Stop,
    /// The epochs that were run.
    pub epochs: usize,
    /// The epoch whose weights the model has; 0 stands for the starting weights.
    pub kept_epoch: usize,
    /// The errors after each epoch.
    pub history: Vec<Score>,
    /// What Bayesian regularisation found, if it was used.
    pub regularization: Option<Regularization>,
}

/// The findings of Bayesian regularisation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Regularization {
    /// `γ`: the number of weights that the data determine, rather than the penalty.
    pub effective_weights: f64,
    /// The estimated standard deviation of the noise, in the targets' units. Classes have none.
    pub noise: Option<f64>,
    /// `λ` for each group of weights.
    pub penalties: Vec<f64>,
}

impl MlpSummary {
    pub(crate) fn new(run: Run, regularization: Option<Regularization>) -> Self {
        let (epochs, Run { stop, kept_epoch, history }) = (run.epochs(), run);
        Self { stop, epochs, kept_epoch, history, regularization }
    }
}

/// Everything that a trainer is given.
pub(crate) struct Task<'a> {
    pub(crate) config: &'a MlpConfig,
    pub(crate) start: Mlp,
    /// Whether `start` was trained before, and should be adjusted gently.
    pub(crate) resumed: bool,
    pub(crate) statistics: Statistics,
    /// The rows themselves, unless they are only reached through a [`Source`].
    pub(crate) samples: Option<Samples<'a>>,
}

impl MlpConfig {
    /// Trains a new model.
    pub fn fit(&self, samples: &Samples) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
        self.fit_observed(samples, &mut unobserved)
    }

    /// Trains a new model, showing each epoch to `observer`, which may end training.
    pub fn fit_observed(
        &self,
        samples: &Samples,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
        self.train(&mut InMemory::new(*samples)?, Some(*samples), None, observer)
    }

    /// Goes on training `model` from new rows, gently, so that it keeps what it knew. The model's
    /// own layers and scalers are used, whatever these settings say of them.
    pub fn resume(
        &self,
        model: &Mlp,
        samples: &Samples,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
        self.train(&mut InMemory::new(*samples)?, Some(*samples), Some(model), observer)
    }

    /// Trains a new model by Levenberg–Marquardt on rows that need not be in memory.
    pub fn fit_source(
        &self,
        source: &mut dyn Source,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
        self.train(source, None, None, observer)
    }

    fn train(
        &self,
        source: &mut dyn Source,
        samples: Option<Samples>,
        trained: Option<&Mlp>,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
        self.goal.map_or(Ok(()), |goal| check::not_negative("the goal", goal))?;
        self.patience.map_or(Ok(()), |epochs| check::positive("the patience", epochs as f64))?;
        let statistics = source.statistics().map_err(FitError::Source)?;
        if statistics.rows == 0 || statistics.inputs.is_empty() || statistics.outputs == 0 {
            return Err(InputError::Empty { name: "samples" }.into());
        }
        check::positive("the sum of the row weights", statistics.total_weight)?;
        let start = match trained {
            Some(model) => model.clone(),
            None => starting_model(self, &statistics)?,
        };
        for samples in samples.iter().chain(samples.and_then(|samples| samples.validation)) {
            check::not_empty("samples", samples.inputs)?;
            start.check_shape(samples)?;
            if samples.has_classes() != start.network.softmax {
                let task = |classes| if classes { "classes" } else { "numbers" };
                let (model, samples) = (task(start.network.softmax), task(samples.has_classes()));
                return Err(FitError::OtherTask { model, samples });
            }
        }
        let task = Task { config: self, start, resumed: trained.is_some(), statistics, samples };
        match &self.trainer {
            Trainer::LevenbergMarquardt(settings) => lm::fit(settings, task, source, observer),
        }
    }
}
