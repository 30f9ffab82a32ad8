//! What a model remembers of its training. It is bounded in size, and holds no clock time.
//!
//! These types are stored in model files as they are, so changing one makes a new format.

use nn_core::training::{Run, Score};
use serde::{Deserialize, Serialize};

use crate::Metrics;

/// The account of a model's training.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// How the model was trained, in words.
    pub method: String,
    /// What became of the table's rows.
    pub rows: RowCounts,
    /// The course of the first member's training.
    pub course: Course,
    /// The error to expect on new rows.
    pub estimate: Option<Estimate>,
    /// A sample of the predictions behind the estimate.
    pub held_out: HeldOut,
    /// What the advisor or constructive growth tried.
    pub search: Vec<Trial>,
    /// For each input, how much the held-out error grows when it is shuffled. May be empty.
    pub importance: Vec<f64>,
    /// The held-out error against the number of training rows. May be empty.
    pub learning_curve: Vec<(usize, f64)>,
    /// Named scores on the training rows, such as `quantization_error` or `effective_weights`.
    pub scores: Vec<(String, f64)>,
    /// The least few hashes of the training rows, by which a supervised model knows a table again.
    pub seen: Vec<u32>,
    /// What the user should know, in sentences.
    pub notes: Vec<String>,
}

impl Record {
    /// One of the [`scores`](Self::scores).
    pub fn score(&self, name: &str) -> Option<f64> {
        self.scores.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }
}

/// What became of a table's rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowCounts {
    /// Rows that the model learned from.
    pub used: usize,
    /// Rows that equal an earlier one.
    pub repeated: usize,
    /// Rows with no target, no weight or nothing to map.
    pub left_out: usize,
    /// Rows that only told when to stop.
    pub validation: usize,
}

/// How one fit went.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Course {
    /// The epochs that were run.
    pub epochs: usize,
    /// The epoch whose weights were kept.
    pub kept_epoch: usize,
    /// Why it ended, as a name such as `epoch_limit`.
    pub stop: String,
    /// The same in words.
    pub reason: String,
    /// The errors of a few hundred epochs at most.
    pub errors: Vec<EpochError>,
    /// A network's weights at a few epochs.
    pub snapshots: Vec<Snapshot>,
}

/// The errors after one epoch: for a network its RMSE, or its mean cross-entropy.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EpochError {
    /// The epoch, from 1.
    pub epoch: usize,
    /// On the training rows.
    pub training: f64,
    /// On the validation rows, if there were any.
    pub validation: Option<f64>,
}

/// The weights after one epoch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// The epoch, from 1.
    pub epoch: usize,
    /// The weights, in the network's order.
    pub weights: Vec<f32>,
}

impl Course {
    const MAX_ERRORS: usize = 400;

    pub(crate) fn new(run: &Run) -> Self {
        let (stop, kept_epoch, history) = (run.stop, run.kept_epoch, &run.history);
        let (epochs, gap) = (history.len(), history.len().div_ceil(Self::MAX_ERRORS));
        let is_kept = |epoch: usize| {
            epoch <= 20 || epoch.is_multiple_of(gap) || epoch == kept_epoch || epoch == epochs
        };
        let error = |(epoch, score): (usize, &Score)| EpochError {
            epoch,
            training: score.training,
            validation: score.validation.filter(|error| error.is_finite()),
        };
        Self {
            epochs,
            kept_epoch,
            stop: stop.name().to_owned(),
            reason: stop.to_string(),
            errors: (1..).zip(history).filter(|&(epoch, _)| is_kept(epoch)).map(error).collect(),
            snapshots: Vec::new(),
        }
    }
}

/// The error on rows that the model did not learn from, beside that of simpler models.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// How the rows were held out, in words.
    pub method: String,
    /// The scores of all held-out predictions together.
    pub metrics: Metrics,
    /// Each fold's [headline](Metrics::headline) score.
    pub folds: Vec<f64>,
    /// The headline score of always answering the mean, or the commonest class.
    pub constant: f64,
    /// The headline score of ridge regression, or of its logistic form.
    pub linear: f64,
}

impl Estimate {
    /// The standard deviation of the folds' scores.
    pub fn spread(&self) -> Option<f64> {
        let count = self.folds.len() as f64;
        let deviation = nn_core::Moments::of(&self.folds).deviation;
        (count > 1.0).then(|| deviation * (count / (count - 1.0)).sqrt())
    }
}

/// Held-out rows, one after another, with a value for each of the model's outputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// The targets; for classes, 1 for the row's own and 0 for the others.
    pub actual: Vec<f64>,
    /// The estimates, or the probabilities.
    pub predicted: Vec<f64>,
}

/// One design that was tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// The design, in words.
    pub design: String,
    /// Its RMSE or log loss on held-out rows.
    pub error: f64,
    /// The number of those rows. Designs that lose early are tested on fewer.
    pub rows: usize,
    /// Its weight in the saved model, or 0.
    pub share: f64,
}
