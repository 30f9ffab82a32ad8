//! The ways in which a neuron combines its weighted inputs.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::NeuronError;

/// A function from the weighted inputs `wᵢ·xᵢ` to one number. It parses from its name.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Summation {
    /// `Σ wᵢ·xᵢ`
    #[default]
    Sum,
    /// The sum divided by the number of inputs.
    Mean,
    /// The largest.
    Maximum,
    /// The smallest.
    Minimum,
    /// 1 if any is positive, else 0.
    Or,
    /// 1 if all are positive, else 0.
    And,
    /// The user's own: see [`Summation::custom`].
    Custom(CustomSummation),
}

type OfWeightedInputs = dyn Fn(&[f64]) -> f64 + Send + Sync;

/// A user's function of the weighted inputs.
#[derive(Clone)]
pub struct CustomSummation(Arc<OfWeightedInputs>);

impl fmt::Debug for CustomSummation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CustomSummation").finish_non_exhaustive()
    }
}

impl Summation {
    /// The names of the built-in functions.
    pub const NAMES: [&str; 6] = ["sum", "mean", "maximum", "minimum", "or", "and"];

    /// Combines the weighted inputs by `function`.
    pub fn custom(function: impl Fn(&[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(CustomSummation(Arc::new(function)))
    }

    /// Combines the products of `weights` and `inputs`, which have one length.
    pub fn combine(&self, weights: &[f64], inputs: &[f64]) -> f64 {
        let mut weighted = weights.iter().zip(inputs).map(|(weight, input)| weight * input);
        match self {
            Self::Sum => weighted.sum(),
            Self::Mean => weighted.sum::<f64>() / weights.len() as f64,
            Self::Maximum => weighted.fold(f64::NEG_INFINITY, f64::max),
            Self::Minimum => weighted.fold(f64::INFINITY, f64::min),
            Self::Or => f64::from(weighted.any(|value| value > 0.0)),
            Self::And => f64::from(weighted.all(|value| value > 0.0)),
            Self::Custom(function) => function.0(&weighted.collect::<Vec<_>>()),
        }
    }
}

impl FromStr for Summation {
    type Err = NeuronError;

    fn from_str(name: &str) -> Result<Self, NeuronError> {
        match name.trim().to_ascii_lowercase().as_str() {
            "sum" => Ok(Self::Sum),
            "mean" => Ok(Self::Mean),
            "maximum" | "max" => Ok(Self::Maximum),
            "minimum" | "min" => Ok(Self::Minimum),
            "or" => Ok(Self::Or),
            "and" => Ok(Self::And),
            _ => Err(NeuronError::UnknownSummation(name.into())),
        }
    }
}
