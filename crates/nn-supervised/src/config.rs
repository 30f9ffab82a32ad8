//! The settings of a multilayer perceptron.

use nn_neuron::Activation;

use crate::LevenbergMarquardt;

/// How the weights are learned.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Trainer {
    /// Damped Gauss–Newton steps: the most accurate choice up to a few thousand weights.
    LevenbergMarquardt(LevenbergMarquardt),
}

impl From<LevenbergMarquardt> for Trainer {
    fn from(settings: LevenbergMarquardt) -> Self {
        Self::LevenbergMarquardt(settings)
    }
}

/// The penalty `λ·Σw²/2` that is added to the error summed over the rows, in scaled units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Penalty {
    /// No penalty.
    None,
    /// This `λ`.
    Fixed(f64),
    /// Bayesian regularisation: `λ` is set from the evidence while training (MacKay 1992).
    Bayesian(Evidence),
}

/// Which weights share a `λ` under Bayesian regularisation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Evidence {
    /// All of them. This is the least prone to overfit.
    #[default]
    Shared,
    /// Those of each layer.
    PerLayer,
    /// Those that leave each input, which can switch an input off; and those of each later layer.
    PerInput,
}

/// The weights that training starts from.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Init {
    /// Small random weights that suit the activation.
    #[default]
    Random,
    /// All zero. Hidden units that start alike stay alike, so this suits single layers.
    Zeros,
    /// These, in the order of [`Network::weights`](crate::Network::weights).
    Weights(Vec<f64>),
}

/// Settings for fitting an [`Mlp`](crate::Mlp). Setters only store; fitting validates.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct MlpConfig {
    pub(crate) hidden: Vec<usize>,
    pub(crate) activation: Activation,
    pub(crate) output_activation: Activation,
    pub(crate) trainer: Trainer,
    pub(crate) epochs: Option<usize>,
    pub(crate) goal: Option<f64>,
    pub(crate) patience: Option<usize>,
    pub(crate) scale: bool,
    pub(crate) init: Init,
    pub(crate) seed: u64,
}

impl MlpConfig {
    /// A network with these hidden layers of tanh units, trained by Levenberg–Marquardt with
    /// Bayesian regularisation. Its outputs are linear for numbers, and softmax for classes.
    pub fn new(hidden: impl Into<Vec<usize>>) -> Self {
        Self {
            hidden: hidden.into(),
            activation: Activation::TANH,
            output_activation: Activation::LINEAR,
            trainer: LevenbergMarquardt::default().into(),
            epochs: None,
            goal: None,
            patience: None,
            scale: true,
            init: Init::Random,
            seed: 0,
        }
    }

    /// The activation of the hidden units.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// The activation of the output units. Targets are scaled into its range.
    pub fn output_activation(self, output_activation: Activation) -> Self {
        Self { output_activation, ..self }
    }

    /// The learning rule, with its own settings.
    pub fn trainer(self, trainer: impl Into<Trainer>) -> Self {
        Self { trainer: trainer.into(), ..self }
    }

    /// The most epochs. By default the trainer sets it from the work that an epoch takes.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs: Some(epochs), ..self }
    }

    /// Stops once the training rows' RMSE, or for classes their mean cross-entropy, is this low.
    pub fn goal(self, goal: f64) -> Self {
        Self { goal: Some(goal), ..self }
    }

    /// The epochs to wait for a better validation error.
    pub fn patience(self, patience: usize) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Whether to standardise inputs and targets, which is the default.
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// The starting weights.
    pub fn init(self, init: Init) -> Self {
        Self { init, ..self }
    }

    /// The seed of every random choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}
