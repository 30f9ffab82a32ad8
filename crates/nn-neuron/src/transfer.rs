//! A single neuron's activation, which unlike a layer's may remember.

use crate::{Activation, ActivationError};

/// A relay that switches on above `a`, off below `−a`, and keeps its state between.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Hysteresis {
    /// `a`: half the width of the loop.
    pub parameter: f64,
    /// Whether off is −1 rather than 0. On is always 1.
    pub bipolar: bool,
}

impl Hysteresis {
    /// The relay with outputs 0 and 1 that switches at `±parameter`.
    pub const fn new(parameter: f64) -> Self {
        Self { parameter, bipolar: false }
    }

    /// The output at `sum`, given whether the relay was on.
    pub fn value(self, sum: f64, was_on: bool) -> f64 {
        let is_on = if was_on { sum >= -self.parameter } else { sum > self.parameter };
        match (is_on, self.bipolar) {
            (true, _) => 1.0,
            (false, true) => -1.0,
            (false, false) => 0.0,
        }
    }
}

/// Any activation that a single neuron can have. It parses from `NAME[:PARAMETER]`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Transfer {
    /// One that layers can have too.
    Stateless(Activation),
    /// The relay with a memory.
    Hysteresis(Hysteresis),
}

impl Transfer {
    /// The output at `sum`, given whether the last output was above 0.
    pub fn value(self, sum: f64, was_on: bool) -> f64 {
        match self {
            Self::Stateless(activation) => activation.value(sum),
            Self::Hysteresis(relay) => relay.value(sum, was_on),
        }
    }

    /// `f′(s)`, if there is a derivative.
    pub fn derivative(self, sum: f64) -> Option<f64> {
        match self {
            Self::Stateless(activation) => activation.derivative(sum),
            Self::Hysteresis(_) => None,
        }
    }

    /// The name, without parameters.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stateless(activation) => activation.name(),
            Self::Hysteresis(relay) => relay.name(),
        }
    }

    /// Checks that the parameters are finite and suit the curve.
    pub fn validate(self) -> Result<(), ActivationError> {
        match self {
            Self::Stateless(activation) => activation.validate(),
            Self::Hysteresis(relay) => relay.validate(),
        }
    }
}

impl From<Activation> for Transfer {
    fn from(activation: Activation) -> Self {
        Self::Stateless(activation)
    }
}

impl From<Hysteresis> for Transfer {
    fn from(relay: Hysteresis) -> Self {
        Self::Hysteresis(relay)
    }
}
