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
    #[error("the error of the starting weights is not finite; scale the data")]
    StartNotFinite,
    #[error("the source of rows failed: {0}")]
    Source(#[source] SourceError),
}
