//! The settings of a multilayer perceptron.

use nn_core::RowOrder;
use nn_neuron::Activation;

use crate::{Adam, Backprop, Lbfgs, LevenbergMarquardt, Loss, Rprop};

/// How the weights are learned.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Trainer {
    /// Damped Gauss–Newton steps: the most accurate choice up to a few thousand weights.
    LevenbergMarquardt(LevenbergMarquardt),
    /// The textbook's gradient descent, with momentum.
    Backprop(Backprop),
    /// Steps that follow only the sign of each slope, and need no rate.
    Rprop(Rprop),
    /// Quasi-Newton steps: for large networks on a few thousand rows.
    Lbfgs(Lbfgs),
    /// Mini-batch steps, scaled for each weight: for large networks on many rows.
    Adam(Adam),
}

macro_rules! trainer_from {
    ($($settings:ident),*) => {$(
        impl From<$settings> for Trainer {
            fn from(settings: $settings) -> Self {
                Self::$settings(settings)
            }
        }
    )*};
}

trainer_from!(LevenbergMarquardt, Backprop, Rprop, Lbfgs, Adam);

impl Trainer {
    /// The trainer that suits a size, with its default settings: Levenberg–Marquardt while its
    /// epochs are affordable, else L-BFGS up to 5,000 rows, else Adam.
    pub fn suited_to(weights: usize, rows: usize, outputs: usize) -> Self {
        // In multiply-adds. Many rows earn a longer wait, since they slow every trainer.
        let affordable = (2e5 * rows as f64).clamp(5e9, 3e11);
        match LevenbergMarquardt::epoch_work(weights, rows, outputs) {
            Some(work) if work <= affordable => LevenbergMarquardt::default().into(),
            _ if rows <= 5_000 => Lbfgs::default().into(),
            _ => Adam::default().into(),
        }
    }

    /// `lm`, `backprop`, `rprop`, `lbfgs` or `adam`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::LevenbergMarquardt(_) => "lm",
            Self::Backprop(_) => "backprop",
            Self::Rprop(_) => "rprop",
            Self::Lbfgs(_) => "lbfgs",
            Self::Adam(_) => "adam",
        }
    }
}

/// The penalty `λ·Σw²/2` that is added to the error summed over the rows, in scaled units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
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
    pub(crate) input_scaler: Option<nn_core::Scaler>,
    pub(crate) init: Init,
    pub(crate) seed: u64,
    pub(crate) loss: Option<Loss>,
    pub(crate) weight_decay: Option<f64>,
    pub(crate) learn_activation: bool,
    pub(crate) order: Option<RowOrder>,
    pub(crate) beside_others: bool,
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
            input_scaler: None,
            init: Init::Random,
            seed: 0,
            loss: None,
            weight_decay: None,
            learn_activation: false,
            order: None,
            beside_others: false,
        }
    }

    /// The units of each hidden layer.
    pub fn hidden(self, hidden: impl Into<Vec<usize>>) -> Self {
        Self { hidden: hidden.into(), ..self }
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

    /// Scales the inputs by this, in place of standardising them.
    pub fn input_scaler(self, scaler: nn_core::Scaler) -> Self {
        Self { input_scaler: Some(scaler), ..self }
    }

    /// The starting weights.
    pub fn init(self, init: Init) -> Self {
        Self { init, ..self }
    }

    /// The seed of every random choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The error to lower: by default cross-entropy for classes on linear outputs, and else the
    /// squared error. Levenberg–Marquardt takes no other.
    ///
    /// Under any other trainer, classes with another error or output activation get no softmax.
    /// They get a unit each, or two classes one unit, as in a perceptron; see
    /// [`Mlp::with_softmax`](crate::Mlp::with_softmax).
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss: Some(loss), ..self }
    }

    /// Adds `λ·Σw²/2` to the mean error of a row. Adam instead shrinks the weights by `r·λ` in each
    /// update, and Levenberg–Marquardt has its own [`Penalty`].
    ///
    /// The default is 0.02 for Adam, up to 0.1 divided by the rows for L-BFGS and Rprop, and none
    /// for backpropagation or without scaling.
    pub fn weight_decay(self, decay: f64) -> Self {
        Self { weight_decay: Some(decay), ..self }
    }

    /// Whether each layer learns its activation's `a`; not with Levenberg–Marquardt. An observer
    /// then sees those parameters after the weights.
    pub fn learn_activation(self, learn_activation: bool) -> Self {
        Self { learn_activation, ..self }
    }

    /// The order of the rows in each epoch of backpropagation or Adam; shuffled by default.
    pub fn order(self, order: RowOrder) -> Self {
        Self { order: Some(order), ..self }
    }

    /// Says that other fits keep the threads busy. Small batches are then not divided among them,
    /// which saves a little work, and rounds the sums differently.
    pub fn beside_others(self, beside_others: bool) -> Self {
        Self { beside_others, ..self }
    }

    pub(crate) fn uses_lm(&self) -> bool {
        matches!(self.trainer, Trainer::LevenbergMarquardt(_))
    }

    /// Whether a new network for classes ends in softmax.
    pub(crate) fn wants_softmax(&self) -> bool {
        let is_plain = self.output_activation == Activation::LINEAR;
        self.uses_lm() || (is_plain && matches!(self.loss, None | Some(Loss::CrossEntropy)))
    }
}
