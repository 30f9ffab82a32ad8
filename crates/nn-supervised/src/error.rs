//! What can go wrong in fitting.

use nn_core::InputError;
use nn_core::training::Diverged;
use nn_neuron::{Activation, ActivationError};

use crate::MAX_LM_UNKNOWNS;
use crate::source::SourceError;

/// Why a network could not be built or trained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the variants")]
pub enum FitError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Activation(#[from] ActivationError),
    #[error(transparent)]
    Diverged(#[from] Diverged),
    #[error("row {row} has class {class}, but there are only {classes} classes")]
    UnknownClass { row: usize, class: usize, classes: usize },
    #[error("the model predicts {model}, but the samples hold {samples}")]
    OtherTask { model: &'static str, samples: &'static str },
    #[error(
        "the {0} activation has no derivative, which this trainer needs; \
         a single-layer perceptron can use it, with the perceptron or hebb trainer"
    )]
    NoDerivative(Activation),
    #[error(
        "Levenberg–Marquardt would solve for {unknowns} unknowns in each step, in a matrix of \
         {megabytes} MB, and its limit is {MAX_LM_UNKNOWNS}; use fewer hidden units, or the lbfgs or adam trainer",
        megabytes = unknowns.saturating_mul(*unknowns) / 125_000
    )]
    TooLargeForLm { unknowns: usize },
    #[error("{setting} does not apply to {learner}")]
    DoesNotApply { setting: &'static str, learner: &'static str },
    #[error("the {0} activation has no parameter that training can learn")]
    NoParameter(Activation),
    #[error("cross-entropy needs classes on linear outputs, or the logistic output activation")]
    CrossEntropyOutputs,
    #[error("this model ends in softmax, which learns by cross-entropy alone")]
    SoftmaxNeedsCrossEntropy,
    #[error("the {0} activation both rises and falls, so as an output it cannot rank classes")]
    NotMonotonic(Activation),
    #[error(
        "row {row} has a target that the {activation} activation never gives; \
         use the delta rule for numbers, or treat the targets as classes"
    )]
    Unreachable { row: usize, activation: Activation },
    #[error("the error of the starting weights is not finite; scale the data")]
    StartNotFinite,
    #[error("the source of rows failed: {0}")]
    Source(#[source] SourceError),
}
