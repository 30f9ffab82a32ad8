//! Learning from rows that arrive a batch at a time.

use std::fmt;

use nn_core::training::{Diverged, Score, Step, unobserved};

use super::stepper::Learner;
use crate::fit::check_samples;
use crate::lm::InMemory;
use crate::{FitError, Mlp, MlpConfig, Samples};

/// A network that goes on learning, by backpropagation or Adam at a constant rate. The momentum or
/// Adam's means carry over from one batch of rows to the next.
pub struct Stream {
    learner: Box<dyn Learner>,
    model: Mlp,
    has_classes: bool,
    batches: usize,
}

impl MlpConfig {
    /// Starts a stream with a new model. `sample` sets its shape and its scaling for good, and is
    /// not yet learned.
    pub fn stream(&self, sample: &Samples) -> Result<Stream, FitError> {
        Stream::new(self, None, sample)
    }

    /// Starts a stream that goes on from `model`, at a lower rate unless one is given. `sample`
    /// shows what the rows are like, and is not yet learned.
    pub fn resume_stream(&self, model: &Mlp, sample: &Samples) -> Result<Stream, FitError> {
        Stream::new(self, Some(model), sample)
    }
}

impl Stream {
    fn new(config: &MlpConfig, trained: Option<&Mlp>, sample: &Samples) -> Result<Self, FitError> {
        let task = config.task(&mut InMemory::new(*sample)?, Some(*sample), trained)?;
        let model = task.start.clone();
        let learner = super::learner(task, true)?;
        Ok(Self { learner, model, has_classes: sample.has_classes(), batches: 0 })
    }

    /// Makes one pass over `samples`, and returns the error on them.
    ///
    /// After an error, [`model`](Self::model) is still that of the last good batch.
    pub fn partial_fit(&mut self, samples: &Samples) -> Result<Score, FitError> {
        samples.validate()?;
        check_samples(&self.model, samples, self.has_classes)?;
        self.batches += 1;
        self.learner.feed(samples, self.batches);
        let step = self.learner.step(self.batches, &mut unobserved)?;
        let parameters = self.learner.weights().to_vec();
        match step {
            Step::Moved(score) if nn_core::check::all_finite(&parameters) => {
                self.model = self.learner.model(&parameters);
                Ok(score)
            }
            _ => Err(Diverged { epoch: self.batches }.into()),
        }
    }

    /// The model as it is now.
    pub fn model(&self) -> &Mlp {
        &self.model
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("batches", &self.batches).finish_non_exhaustive()
    }
}
