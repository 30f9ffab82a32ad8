//! The single-layer perceptron, which learns row by row.

mod stepper;
mod units;

use nn_core::training::{Run, unobserved};
use nn_core::{Fitted, Observer, Precision, RowOrder, check};
use nn_neuron::Activation;

use crate::lm::InMemory;
use crate::{FitError, Init, Loss, Mlp, MlpConfig, Samples, Targets};

/// How a perceptron's weights change after each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PerceptronRule {
    /// Rosenblatt's `Δw = r·(d − y)·x`, by default on step outputs.
    Perceptron,
    /// Widrow and Hoff's `Δw = r·(d − y)·x` on linear outputs. On others it is the gradient rule.
    Delta,
    /// Hebb's with a teacher, `Δw = r·d·x`, by default on sign outputs and for one pass.
    Hebb,
    /// `Δw = r·(d − y)·f′(s)·x`, by default on logistic outputs.
    Gradient,
}

impl PerceptronRule {
    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Perceptron => "perceptron",
            Self::Delta => "delta",
            Self::Hebb => "hebb",
            Self::Gradient => "gradient",
        }
    }
}

/// Settings for fitting an [`Mlp`] with no hidden layer. Setters only store; fitting validates.
///
/// Each class gets an output unit, but two classes share one. [`Mlp::with_softmax`] gives their
/// probabilities.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct PerceptronConfig {
    /// The settings that mean the same as for any network.
    shared: MlpConfig,
    rule: Option<PerceptronRule>,
    activation: Option<Activation>,
    rate: Option<f64>,
    pocket: Option<bool>,
    init: Option<Init>,
}

/// How a perceptron's training went. Errors are the RMSE in the targets' units, or for classes the
/// share of rows that are put in a wrong one.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PerceptronSummary {
    /// The rule that was used.
    pub rule: PerceptronRule,
    /// Why it ended, whose weights the model has, and the errors of each epoch. The training error
    /// is that which the rows met in their turn, unless a goal or the pocket had it measured at the
    /// epoch's end.
    pub run: Run,
    /// The model's error on the training rows.
    pub error: f64,
    /// The training rows that the model gets wrong, if it has classes or outputs that only jump.
    pub mistakes: Option<usize>,
}

impl PerceptronSummary {
    /// Whether the model gets every training row right, where rows are either right or wrong.
    pub fn separated(&self) -> Option<bool> {
        self.mistakes.map(|mistakes| mistakes == 0)
    }
}

impl Default for PerceptronConfig {
    fn default() -> Self {
        // The squared error stands for output units without softmax.
        let shared = MlpConfig::new([]).trainer(crate::Backprop::default()).loss(Loss::Squared);
        Self { shared, rule: None, activation: None, rate: None, pocket: None, init: None }
    }
}

impl PerceptronConfig {
    /// The learning rule: by default the perceptron's for classes, and the delta rule for numbers.
    pub fn rule(self, rule: PerceptronRule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// The activation of the output units, in place of the rule's usual one.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation: Some(activation), ..self }
    }

    /// A constant rate. By default it is 1 for outputs that only jump; for others it suits the
    /// length of the rows, and falls to zero.
    pub fn rate(self, rate: f64) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// Whether to return the weights of the least training error, not the last (Gallant, 1990).
    /// By default the perceptron rule does, unless the epochs are given. With validation rows,
    /// their error decides instead.
    pub fn pocket(self, pocket: bool) -> Self {
        Self { pocket: Some(pocket), ..self }
    }

    /// The most epochs. By default it follows from the rule and the size of the table.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { shared: self.shared.epochs(epochs), ..self }
    }

    /// Stops once the training error is this low.
    pub fn goal(self, goal: f64) -> Self {
        Self { shared: self.shared.goal(goal), ..self }
    }

    /// The epochs to wait for a better validation error.
    pub fn patience(self, patience: usize) -> Self {
        Self { shared: self.shared.patience(patience), ..self }
    }

    /// Whether to standardise inputs and targets, which is the default.
    pub fn scale(self, scale: bool) -> Self {
        Self { shared: self.shared.scale(scale), ..self }
    }

    /// The starting weights: by default random, but zeros for Hebb's rule, which never corrects them.
    pub fn init(self, init: Init) -> Self {
        Self { init: Some(init), ..self }
    }

    /// The order of the rows in each epoch.
    pub fn order(self, order: RowOrder) -> Self {
        Self { shared: self.shared.order(order), ..self }
    }

    /// The seed of every random choice.
    pub fn seed(self, seed: u64) -> Self {
        Self { shared: self.shared.seed(seed), ..self }
    }

    /// Trains a new model.
    pub fn fit(&self, samples: &Samples) -> Result<Fitted<Mlp, PerceptronSummary>, FitError> {
        self.train(None, samples, &mut unobserved)
    }

    /// Trains a new model, showing each epoch to `observer`, which may end training.
    pub fn fit_observed(
        &self,
        samples: &Samples,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, PerceptronSummary>, FitError> {
        self.train(None, samples, observer)
    }

    /// Goes on training `model` from new rows, at a lower rate unless one is given. The rules
    /// remember nothing but the weights, so one epoch at a time of this learns from a stream.
    pub fn resume(
        &self,
        model: &Mlp,
        samples: &Samples,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, PerceptronSummary>, FitError> {
        check::count("layers in a perceptron", 1, model.network.layers.len())?;
        if model.network.softmax {
            return Err(FitError::SoftmaxNeedsCrossEntropy);
        }
        self.train(Some(model), samples, observer)
    }

    fn rule_and_activation(
        &self,
        samples: &Samples,
        trained: Option<&Mlp>,
    ) -> (PerceptronRule, Activation) {
        let given =
            trained.map(|model| model.network.output_layer().activation).or(self.activation);
        let jumps = given.map_or(samples.has_classes(), |given| !given.is_differentiable());
        let usual = if jumps { PerceptronRule::Perceptron } else { PerceptronRule::Delta };
        let rule = self.rule.unwrap_or(usual);
        let numbers = match samples.targets {
            Targets::Numbers(targets) => targets.as_slice(),
            Targets::Classes { .. } => &[],
        };
        let is_two_valued = || {
            let other = numbers.iter().find(|&number| *number != numbers[0]);
            numbers.iter().all(|number| *number == numbers[0] || Some(number) == other)
        };
        let activation = given.unwrap_or_else(|| match rule {
            PerceptronRule::Perceptron if numbers.contains(&-1.0) => Activation::SIGN,
            PerceptronRule::Perceptron => Activation::STEP,
            PerceptronRule::Hebb if is_two_valued() => Activation::SIGN,
            PerceptronRule::Hebb | PerceptronRule::Delta => Activation::LINEAR,
            PerceptronRule::Gradient => Activation::LOGISTIC,
        });
        (rule, activation)
    }

    fn train(
        &self,
        trained: Option<&Mlp>,
        samples: &Samples,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Mlp, PerceptronSummary>, FitError> {
        let (rule, activation) = self.rule_and_activation(samples, trained);
        let usual = if rule == PerceptronRule::Hebb { Init::Zeros } else { Init::Random };
        let shared = self
            .shared
            .clone()
            .output_activation(activation)
            .init(self.init.clone().unwrap_or(usual));
        let task = shared.task(&mut InMemory::new(*samples)?, Some(*samples), trained)?;
        if matches!(rule, PerceptronRule::Delta | PerceptronRule::Gradient) {
            task.start.network.require_derivatives()?;
        }
        self.rate.map_or(Ok(()), |rate| check::positive("the rate", rate))?;
        // Hebb's rule adds up all rows, and numbers on a jumping output must be met exactly.
        let is_exact = rule == PerceptronRule::Hebb
            || !(samples.has_classes() || activation.is_differentiable());
        match task.usual_precision() == Precision::Single && !is_exact {
            true => stepper::fit::<f32>(self, rule, task, samples, observer),
            false => stepper::fit::<f64>(self, rule, task, samples, observer),
        }
    }
}
