//! The values that the options of `train` and `cv` can take.

use std::convert::Infallible;
use std::path::PathBuf;
use std::str::FromStr;

use nn_neuron::Activation;
use nn_supervised::{Evidence, Penalty};

use crate::choice::choice;

choice! {
    /// What a target holds.
    Task {
        /// Numbers
        Regress,
        /// Classes
        Classify,
    }
}

choice! {
    /// A kind of supervised model.
    ModelKind {
        /// Multilayer perceptron
        Mlp,
        /// Single-layer perceptron
        Perceptron,
        /// Counter-propagation
        Cpn,
    }
}

choice! {
    /// A learning rule.
    TrainerName {
        /// Levenberg–Marquardt
        Lm,
        /// Backpropagation
        Backprop,
        /// Resilient backpropagation
        Rprop,
        /// Limited-memory BFGS
        Lbfgs,
        /// Adam
        Adam,
        /// The perceptron rule, for a single layer
        Perceptron,
        /// The delta rule, for a single layer
        Delta,
        /// Hebb's rule with a teacher, for a single layer
        Hebb,
    }
}

choice! {
    /// What training minimises.
    ErrorFunction {
        /// Half the squared difference
        Squared,
        /// For classes
        CrossEntropy,
        /// Squared near the target and linear far from it, against outliers
        Huber,
    }
}

choice! {
    /// How a learning rate changes.
    Schedule {
        /// Not at all
        Constant,
        /// It falls steadily to a tenth
        Decay,
        /// It grows while the error falls, and shrinks when it rises (backprop)
        Adaptive,
        /// It is searched for at each step (backprop)
        LineSearch,
        /// A warm-up, then half a cosine down to zero
        Cosine,
    }
}

choice! {
    /// How much work the advisor does.
    Effort {
        /// A fifth of normal
        Quick,
        /// Seconds for a small table, and a minute or two for a million rows
        Normal,
        /// Six times normal
        Thorough,
    }
}

choice! {
    /// A form of counter-propagation.
    CounterForm {
        /// The most accurate: it interpolates between units
        Refined,
        /// Each unit answers the mean target of the rows that it wins
        Means,
        /// Inputs and targets choose the winner together
        Textbook,
    }
}

choice! {
    /// Which comes first in a date.
    DayOrder {
        /// The day
        Dmy,
        /// The month
        Mdy,
    }
}

impl From<DayOrder> for nn_data::DateOrder {
    fn from(order: DayOrder) -> Self {
        if order == DayOrder::Dmy { Self::DayFirst } else { Self::MonthFirst }
    }
}

/// What the output units do with their sums. It parses from `softmax`, or as an [`Activation`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OutputActivation {
    /// Together they turn them into the probabilities of classes.
    Softmax,
    /// Each applies this to its own.
    Each(Activation),
}

impl FromStr for OutputActivation {
    type Err = <Activation as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "softmax" { Ok(Self::Softmax) } else { text.parse().map(Self::Each) }
    }
}

/// The rows that tell when to stop. It parses from a number or a percentage, or else a path.
#[derive(Debug, Clone, PartialEq)]
pub enum Validation {
    /// This share of the table. With 0 there is one fit, and no estimate.
    Share(f64),
    /// The rows of another table.
    File(PathBuf),
}

impl FromStr for Validation {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let percent = || Some(text.strip_suffix('%')?.parse::<f64>().ok()? / 100.0);
        Ok(text.parse().ok().or_else(percent).map_or_else(|| Self::File(text.into()), Self::Share))
    }
}

/// Where weights start. It parses from `zeros`, `random`, or else a path.
#[derive(Debug, Clone, PartialEq)]
pub enum Start {
    /// At zero.
    Zeros,
    /// At small random values.
    Random,
    /// At the values in a table.
    File(PathBuf),
}

impl Start {
    pub(super) fn file(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl FromStr for Start {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text {
            "zeros" => Self::Zeros,
            "random" => Self::Random,
            _ => Self::File(text.into()),
        })
    }
}

/// A penalty on the weights. It parses from `bayes`, `bayes-layers`, `bayes-inputs`, `none` or a number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Regularize(pub Penalty);

impl FromStr for Regularize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text {
            "bayes" => Penalty::Bayesian(Evidence::Shared),
            "bayes-layers" => Penalty::Bayesian(Evidence::PerLayer),
            "bayes-inputs" => Penalty::Bayesian(Evidence::PerInput),
            "none" => Penalty::None,
            _ => Penalty::Fixed(
                text.parse()
                    .or(Err("choose bayes, bayes-layers, bayes-inputs, none or a number"))?,
            ),
        }))
    }
}
