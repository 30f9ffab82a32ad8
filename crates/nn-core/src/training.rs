//! The one training loop. It owns epochs, stopping and the observer; a [`Trainer`] supplies a step.

use std::fmt;
use std::ops::ControlFlow;

/// A model that is ready to use, with the account of its training.
#[derive(Debug, Clone)]
pub struct Fitted<Model, Summary> {
    /// The trained model.
    pub model: Model,
    /// How training went.
    pub summary: Summary,
}

/// Why training ended. Each is an outcome, and comes with usable weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The training error reached the goal.
    Goal,
    /// The gradient vanished.
    SmallGradient,
    /// The weights or the error no longer change by enough to matter.
    SmallStep,
    /// A whole epoch changed nothing: every answer was right, or every winner stayed.
    Stable,
    /// The validation error stopped improving.
    ValidationStalled,
    /// All epochs were used.
    EpochLimit,
    /// The observer asked to stop.
    Cancelled,
}

impl Stop {
    /// A name for programs to read, such as `epoch_limit`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Goal => "goal",
            Self::SmallGradient => "small_gradient",
            Self::SmallStep => "small_step",
            Self::Stable => "stable",
            Self::ValidationStalled => "validation_stalled",
            Self::EpochLimit => "epoch_limit",
            Self::Cancelled => "cancelled",
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Goal => "the error goal was reached",
            Self::SmallGradient => "the gradient vanished",
            Self::SmallStep => "further steps changed almost nothing",
            Self::Stable => "a whole epoch changed nothing",
            Self::ValidationStalled => "the validation error stopped improving",
            Self::EpochLimit => "the epoch limit was reached",
            Self::Cancelled => "it was interrupted",
        })
    }
}

/// The errors at the end of an epoch. Each learner says what they measure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// On the training rows.
    pub training: f64,
    /// On the validation rows, if there are any.
    pub validation: Option<f64>,
}

/// What an observer sees after an epoch.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The epochs done so far.
    pub epoch: usize,
    /// The most epochs that will be run.
    pub epoch_limit: usize,
    /// The errors now.
    pub score: Score,
    /// The weights now, in the learner's own order.
    pub weights: &'a [f64],
}

/// What an observer sees after each change of the weights, if it asks to.
#[derive(Debug, Clone, Copy)]
pub struct Update<'a> {
    /// The epoch under way, counting from 1.
    pub epoch: usize,
    /// The row that caused the change, if it was a single row.
    pub row: Option<usize>,
    /// The weights now, in the learner's own order.
    pub weights: &'a [f64],
}

/// Watches training, and may end it. Any `FnMut(&Progress) -> ControlFlow<()>` is one.
pub trait Observer {
    /// Called after each epoch. `Break` ends training with [`Stop::Cancelled`].
    fn epoch(&mut self, progress: &Progress) -> ControlFlow<()>;

    /// Whether to call [`update`](Self::update), which slows training.
    fn wants_updates(&self) -> bool {
        false
    }

    /// Called after each change of the weights, if [`wants_updates`](Self::wants_updates).
    fn update(&mut self, _update: &Update) {}
}

impl<F: FnMut(&Progress) -> ControlFlow<()>> Observer for F {
    fn epoch(&mut self, progress: &Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The observer that does nothing.
pub fn unobserved(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// What came of asking a trainer for an epoch.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// It ran an epoch, and can go on.
    Moved(Score),
    /// It ran an epoch, and that was the last worth running.
    Finished(Score, Stop),
    /// It found no step to take, and left the weights as they were.
    Stuck(Stop),
}

/// A learning rule, as [`train`] drives it.
pub trait Trainer {
    /// What can go wrong in a step.
    type Error: From<Diverged>;

    /// The score of the starting weights, if it is known. They can then be the best weights.
    fn starting_score(&self) -> Option<Score> {
        None
    }

    /// Runs epoch number `epoch`, counting from 1, and reports its updates to `observer`.
    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Self::Error>;

    /// The weights now.
    fn weights(&mut self) -> &[f64];
}

/// The error or the weights stopped being finite, or the error grew without bound.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("training diverged in epoch {epoch}")]
pub struct Diverged {
    /// The epoch in which it showed, counting from 1.
    pub epoch: usize,
}

/// When the loop ends, and which weights it returns.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The most epochs.
    pub epochs: usize,
    /// Stop once the training error is this or less.
    pub goal: Option<f64>,
    /// Stop after this many epochs without a new best validation error.
    pub patience: usize,
    /// Without validation rows, return the weights of the least training error, not the last.
    pub keep_best: bool,
}

impl Limits {
    /// Runs `epochs` epochs unless the trainer or the observer stops first.
    pub fn epochs(epochs: usize) -> Self {
        Self { epochs, goal: None, patience: usize::MAX, keep_best: false }
    }
}

/// The course of one training.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// Why it ended.
    pub stop: Stop,
    /// The epoch whose weights were kept; 0 stands for the starting weights.
    pub kept_epoch: usize,
    /// The score after each epoch.
    pub history: Vec<Score>,
}

impl Run {
    /// The number of epochs that were run.
    pub fn epochs(&self) -> usize {
        self.history.len()
    }
}

struct Best {
    error: f64,
    epoch: usize,
    weights: Vec<f64>,
}

/// Steps `trainer` until a reason to stop. Returns the weights to keep: those of the least
/// validation error if there is one, unless the goal was reached.
pub fn train<T: Trainer + ?Sized>(
    trainer: &mut T,
    limits: Limits,
    observer: &mut dyn Observer,
) -> Result<(Vec<f64>, Run), T::Error> {
    let judged = |score: Score| score.validation.or(limits.keep_best.then_some(score.training));
    let reached = |score: Score| limits.goal.is_some_and(|goal| score.training <= goal);
    let start = trainer.starting_score();
    let mut best = start.and_then(judged).map(|error| Best {
        error,
        epoch: 0,
        weights: trainer.weights().to_vec(),
    });
    let mut history = Vec::new();
    let mut stop = start.is_some_and(reached).then_some(Stop::Goal);
    while stop.is_none() && history.len() < limits.epochs {
        let epoch = history.len() + 1;
        let (score, finished) = match trainer.step(epoch, observer)? {
            Step::Moved(score) => (score, None),
            Step::Finished(score, reason) => (score, Some(reason)),
            Step::Stuck(reason) => {
                stop = Some(reason);
                break;
            }
        };
        let weights = trainer.weights();
        if !score.training.is_finite() || !crate::check::all_finite(weights) {
            return Err(Diverged { epoch }.into());
        }
        history.push(score);
        if let Some(error) = judged(score)
            && error < best.as_ref().map_or(f64::INFINITY, |best| best.error)
        {
            best = Some(Best { error, epoch, weights: weights.to_vec() });
        }
        let stalled = score.validation.is_some()
            && best.as_ref().is_some_and(|best| epoch - best.epoch >= limits.patience);
        let progress = Progress { epoch, epoch_limit: limits.epochs, score, weights };
        let cancelled = observer.epoch(&progress).is_break();
        stop = (reached(score).then_some(Stop::Goal))
            .or(finished)
            .or(stalled.then_some(Stop::ValidationStalled))
            .or(cancelled.then_some(Stop::Cancelled));
    }
    let stop = stop.unwrap_or(Stop::EpochLimit);
    let (weights, kept_epoch) = match best {
        Some(best) if stop != Stop::Goal => (best.weights, best.epoch),
        _ => (trainer.weights().to_vec(), history.len()),
    };
    Ok((weights, Run { stop, kept_epoch, history }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Replays (training, validation) errors. Its one weight is the epoch.
    struct Script<'a>(&'a [(f64, f64)], [f64; 1]);

    impl Trainer for Script<'_> {
        type Error = Diverged;

        fn step(&mut self, epoch: usize, _: &mut dyn Observer) -> Result<Step, Diverged> {
            let (training, validation) = self.0[epoch - 1];
            self.1 = [epoch as f64];
            Ok(Step::Moved(Score { training, validation: Some(validation) }))
        }

        fn weights(&mut self) -> &[f64] {
            &self.1
        }
    }

    const OVERFITTING: [(f64, f64); 5] = [(5., 6.), (4., 4.), (3., 5.), (2., 6.), (1., 7.)];

    fn outcome(limits: Limits, observer: &mut dyn Observer) -> (f64, Stop, usize) {
        let (weights, run) = train(&mut Script(&OVERFITTING, [0.0]), limits, observer).unwrap();
        (weights[0], run.stop, run.epochs())
    }

    #[test]
    fn each_reason_to_stop_keeps_the_right_weights() {
        let all = Limits::epochs(5);
        assert_eq!(outcome(all, &mut unobserved), (2.0, Stop::EpochLimit, 5));
        let impatient = Limits { patience: 2, ..all };
        assert_eq!(outcome(impatient, &mut unobserved), (2.0, Stop::ValidationStalled, 4));
        assert_eq!(
            outcome(Limits { goal: Some(3.0), ..all }, &mut unobserved),
            (3.0, Stop::Goal, 3)
        );
        assert_eq!(
            outcome(all, &mut |_: &Progress| ControlFlow::Break(())),
            (1.0, Stop::Cancelled, 1)
        );
    }

    #[test]
    fn an_infinite_error_names_its_epoch() {
        let mut script = Script(&[(1.0, 1.0), (f64::INFINITY, 1.0)], [0.0]);
        let failed = train(&mut script, Limits::epochs(9), &mut unobserved);
        assert_eq!(failed, Err(Diverged { epoch: 2 }));
    }
}
