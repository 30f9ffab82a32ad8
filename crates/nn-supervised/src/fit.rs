//! From settings and samples to a trained model and the account of its training.

use nn_core::training::{Run, unobserved};
use nn_core::{Fitted, InputError, Observer, Precision, Scaler, check};

use crate::init::starting_model;
use crate::lm::{self, InMemory};
use crate::source::{Source, Statistics};
use crate::{FitError, Loss, Mlp, MlpConfig, Samples, Trainer, descent};

/// How training went. Errors are the RMSE in the targets' units, or the mean cross-entropy.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MlpSummary {
    /// Why it ended, whose weights the model has, and the errors after each epoch.
    pub run: Run,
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
        let task = self.task(source, samples, trained)?;
        let Trainer::LevenbergMarquardt(settings) = &self.trainer else {
            return descent::fit(task, observer);
        };
        let own_loss = if task.start.network.softmax { Loss::CrossEntropy } else { Loss::Squared };
        let foreign = [
            (self.loss.is_some_and(|loss| loss != own_loss), "this error function"),
            (self.weight_decay.is_some(), "weight decay"),
            (self.learn_activation, "a learned activation parameter"),
            (self.order.is_some(), "an order of rows"),
        ];
        match foreign.into_iter().find(|&(is_set, _)| is_set) {
            Some((_, setting)) => Err(FitError::DoesNotApply { setting, learner: "lm" }),
            None => lm::fit(settings, task, source, observer),
        }
    }

    /// Checks the settings and the rows, and makes the model to start from.
    pub(crate) fn task<'a>(
        &'a self,
        source: &mut dyn Source,
        samples: Option<Samples<'a>>,
        trained: Option<&Mlp>,
    ) -> Result<Task<'a>, FitError> {
        self.goal.map_or(Ok(()), |goal| check::not_negative("the goal", goal))?;
        self.patience.map_or(Ok(()), |epochs| check::positive("the patience", epochs as f64))?;
        let statistics = source.statistics().map_err(|cause| match cause.downcast() {
            Ok(input) => FitError::Input(*input),
            Err(cause) => FitError::Source(cause),
        })?;
        if statistics.rows == 0 || statistics.inputs.is_empty() || statistics.outputs == 0 {
            return Err(InputError::Empty { name: "samples" }.into());
        }
        check::positive("the sum of the row weights", statistics.total_weight)?;
        let start = match trained {
            Some(model) => model.clone(),
            None => starting_model(self, &statistics)?,
        };
        if let Some(samples) = &samples {
            // Without softmax, a model whose targets are not scaled may stand for either task.
            let is_open =
                !self.uses_lm() && start.target_scaler == Scaler::identity(start.network.outputs());
            let has_classes = start.network.softmax || (is_open && samples.has_classes());
            check_samples(&start, samples, has_classes)?;
        }
        Ok(Task { config: self, start, resumed: trained.is_some(), statistics, samples })
    }
}

impl Task<'_> {
    /// `f32` if the job is so large that it pays. Unscaled numbers and a goal may need more digits.
    pub(crate) fn usual_precision(&self) -> Precision {
        const LEAST_WORK: usize = 2_000_000;
        let work = self.statistics.rows.saturating_mul(self.start.network.weights.len());
        let Mlp { input_scaler, target_scaler, .. } = &self.start;
        let scales = |scaler: &Scaler| *scaler != Scaler::identity(scaler.columns());
        let is_scaled =
            scales(input_scaler) && (self.statistics.has_classes() || scales(target_scaler));
        match work >= LEAST_WORK && is_scaled && self.config.goal.is_none() {
            true => Precision::Single,
            false => Precision::Double,
        }
    }
}

/// Checks that valid `samples`, and their validation rows, suit a model for classes or numbers.
pub(crate) fn check_samples(
    model: &Mlp,
    samples: &Samples,
    has_classes: bool,
) -> Result<(), FitError> {
    samples.validation.map_or(Ok(()), Samples::validate)?;
    for samples in [samples].into_iter().chain(samples.validation) {
        if samples.rows() == 0 {
            return Err(InputError::Empty { name: "samples" }.into());
        }
        if samples.has_classes() != has_classes {
            let task = |classes| if classes { "classes" } else { "numbers" };
            return Err(FitError::OtherTask {
                model: task(has_classes),
                samples: task(!has_classes),
            });
        }
        model.check_shape(samples)?;
        if let Some(weights) = samples.weights {
            check::positive("the sum of the row weights", weights.iter().sum())?;
        }
    }
    Ok(())
}
