//! What a single neuron refuses.

use nn_core::InputError;

use crate::{ActivationError, Summation};

/// A neuron, an input or a lesson that cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NeuronError {
    /// A bad setting or input.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A bad activation.
    #[error(transparent)]
    Activation(#[from] ActivationError),
    /// No summation function has this name.
    #[error("no summation is called {0:?}; choose from {names}", names = Summation::NAMES.join(", "))]
    UnknownSummation(String),
    /// The gradient rule met this activation, which only jumps.
    #[error("{0} has no derivative, so gradient descent cannot use it; the perceptron rule can")]
    NoDerivative(&'static str),
    /// This activation has no parameter that gradient descent could learn.
    #[error("{0} has no parameter that can be learned")]
    NoLearnableParameter(&'static str),
    /// The delta and gradient rules are derived for the plain weighted sum.
    #[error("the delta and gradient rules need the plain weighted sum, with no persistence")]
    NotWeightedSum,
    /// The sum or the output is too large for a number.
    #[error("the neuron's response is not finite; scale the inputs or the weights down")]
    Overflow,
    /// A weight became too large for a number.
    #[error("learning diverged; lower the rate")]
    Diverged,
}
