//! The formal neuron of McCulloch and Pitts, with its variants and its ways to learn.

use nn_core::{InputError, check};

use crate::{Activation, NeuronError, Summation, Transfer, rules};

/// `y = f(s + T)`, where `s` combines the weighted inputs and `T` is the threshold, if any.
///
/// The threshold is added after the summation function, and does not persist with the sum.
#[derive(Debug, Clone)]
pub struct FormalNeuron {
    weights: Vec<f64>,
    threshold: Option<f64>,
    transfer: Transfer,
    summation: Summation,
    persistence: f64,
    memory: Memory,
}

/// What one time step leaves to the next. A neuron at rest has a sum of 0, and is off.
#[derive(Debug, Clone, Copy, Default)]
struct Memory {
    sum: f64,
    is_on: bool,
}

/// What a neuron makes of its inputs.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Response {
    /// The activation's argument, threshold included.
    pub sum: f64,
    /// The activation's value.
    pub output: f64,
}

/// One lesson for [`FormalNeuron::learn`]. [`rules`] has the formulas.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "`wanted` is always the teacher's output")]
#[non_exhaustive]
pub enum Rule {
    /// Hebb's rule on the neuron's own output.
    Hebb,
    /// Hebb's rule on the teacher's output.
    SupervisedHebb { wanted: f64 },
    /// Oja's rule.
    Oja,
    /// Hopfield's rule on the neuron's own output.
    Hopfield,
    /// The perceptron rule.
    Perceptron { wanted: f64 },
    /// The delta rule on the sum, before the activation, as in Widrow's Adaline.
    Delta { wanted: f64 },
    /// Gradient descent through the activation.
    Gradient { wanted: f64 },
    /// Gradient descent that also learns the activation's parameter.
    GradientWithParameter { wanted: f64 },
    /// The winner's move toward the inputs. The threshold stays.
    Competition,
}

impl FormalNeuron {
    /// A neuron with the plain weighted sum, no threshold and no persistence.
    pub fn new(
        weights: impl Into<Vec<f64>>,
        transfer: impl Into<Transfer>,
    ) -> Result<Self, NeuronError> {
        let (weights, transfer) = (weights.into(), transfer.into());
        if weights.is_empty() {
            return Err(InputError::Empty { name: "weights" }.into());
        }
        check::finite("weights", &weights, 1)?;
        transfer.validate()?;
        let (summation, memory) = Default::default();
        Ok(Self { weights, threshold: None, transfer, summation, persistence: 0.0, memory })
    }

    /// Adds the threshold `T`, a weight on a constant input of 1.
    pub fn with_threshold(self, threshold: f64) -> Result<Self, NeuronError> {
        check::setting("the threshold", threshold, threshold.is_finite(), "finite")?;
        Ok(Self { threshold: Some(threshold), ..self })
    }

    /// Combines the weighted inputs in another way.
    pub fn with_summation(self, summation: Summation) -> Self {
        Self { summation, ..self }
    }

    /// Lets the sum persist: `s(t) = λ·s(t − 1) + w·x(t)`, with `λ` from 0 to 1.
    pub fn with_persistence(self, persistence: f64) -> Result<Self, NeuronError> {
        let holds = (0.0..=1.0).contains(&persistence);
        check::setting("the persistence", persistence, holds, "from 0 to 1")?;
        Ok(Self { persistence, ..self })
    }

    /// A weight for each input.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The threshold, if there is one.
    pub fn threshold(&self) -> Option<f64> {
        self.threshold
    }

    /// The activation, with its parameter as learned so far.
    pub fn transfer(&self) -> Transfer {
        self.transfer
    }

    /// The response to `inputs` at the next time step, without taking that step.
    pub fn respond(&self, inputs: &[f64]) -> Result<Response, NeuronError> {
        self.next(inputs).map(|(response, _)| response)
    }

    /// Takes a time step, which a persisting sum and a hysteresis remember.
    pub fn step(&mut self, inputs: &[f64]) -> Result<Response, NeuronError> {
        let (response, memory) = self.next(inputs)?;
        self.memory = memory;
        Ok(response)
    }

    /// Returns to rest: a sum of 0, and off.
    pub fn reset(&mut self) {
        self.memory = Memory::default();
    }

    /// Takes a time step and learns from it. Returns the response of the old weights.
    ///
    /// After an error the neuron is as it was.
    pub fn learn(
        &mut self,
        rule: Rule,
        inputs: &[f64],
        rate: f64,
    ) -> Result<Response, NeuronError> {
        check::positive("the rate", rate)?;
        self.check_rule(rule)?;
        let mut taught = self.clone();
        let response = taught.step(inputs)?;
        let slope = self.transfer.derivative(response.sum).unwrap_or_default();
        rule.update(&mut taught.weights, inputs, response, slope, rate);
        if let Some(threshold) = taught.threshold.as_mut().filter(|_| rule != Rule::Competition) {
            rule.update(std::slice::from_mut(threshold), &[1.0], response, slope, rate);
        }
        if let (Rule::GradientWithParameter { wanted }, Transfer::Stateless(activation)) =
            (rule, &mut taught.transfer)
        {
            let descent = (wanted - response.output) * activation.parameter_slope(response.sum);
            *activation = activation.with_parameter_step(rate * descent);
        }
        let finite = taught.weights.iter().chain(&taught.threshold).all(|w| w.is_finite());
        if !finite || taught.transfer.validate().is_err() {
            return Err(NeuronError::Diverged);
        }
        *self = taught;
        Ok(response)
    }

    fn next(&self, inputs: &[f64]) -> Result<(Response, Memory), NeuronError> {
        check::count("inputs", self.weights.len(), inputs.len())?;
        check::finite("inputs", inputs, 1)?;
        let combined = self.summation.combine(&self.weights, inputs);
        let persisted = self.persistence * self.memory.sum + combined;
        let sum = persisted + self.threshold.unwrap_or(0.0);
        let output = self.transfer.value(sum, self.memory.is_on);
        if !(sum.is_finite() && output.is_finite()) {
            return Err(NeuronError::Overflow);
        }
        Ok((Response { sum, output }, Memory { sum: persisted, is_on: output > 0.0 }))
    }

    fn check_rule(&self, rule: Rule) -> Result<(), NeuronError> {
        if let Some(wanted) = rule.wanted() {
            check::setting("the wanted output", wanted, wanted.is_finite(), "finite")?;
        }
        let name = self.transfer.name();
        let activation_is = |test: fn(Activation) -> bool| match self.transfer {
            Transfer::Stateless(activation) => test(activation),
            Transfer::Hysteresis(_) => false,
        };
        let is_plain = matches!(self.summation, Summation::Sum) && self.persistence == 0.0;
        match rule {
            Rule::Gradient { .. } | Rule::GradientWithParameter { .. }
                if !activation_is(Activation::is_differentiable) =>
            {
                Err(NeuronError::NoDerivative(name))
            }
            Rule::GradientWithParameter { .. } if !activation_is(Activation::has_parameter) => {
                Err(NeuronError::NoLearnableParameter(name))
            }
            Rule::Delta { .. } | Rule::Gradient { .. } | Rule::GradientWithParameter { .. }
                if !is_plain =>
            {
                Err(NeuronError::NotWeightedSum)
            }
            _ => Ok(()),
        }
    }
}

impl Rule {
    fn wanted(self) -> Option<f64> {
        match self {
            Self::SupervisedHebb { wanted }
            | Self::Perceptron { wanted }
            | Self::Delta { wanted }
            | Self::Gradient { wanted }
            | Self::GradientWithParameter { wanted } => Some(wanted),
            Self::Hebb | Self::Oja | Self::Hopfield | Self::Competition => None,
        }
    }

    fn update(self, weights: &mut [f64], inputs: &[f64], to: Response, slope: f64, rate: f64) {
        match self {
            Self::Hebb => rules::hebb(weights, inputs, to.output, rate),
            Self::SupervisedHebb { wanted } => rules::hebb(weights, inputs, wanted, rate),
            Self::Oja => rules::oja(weights, inputs, to.output, rate),
            Self::Hopfield => rules::hopfield(weights, inputs, to.output, rate),
            Self::Perceptron { wanted } => {
                rules::perceptron(weights, inputs, wanted, to.output, rate);
            }
            Self::Delta { wanted } => rules::delta(weights, inputs, wanted, to.sum, rate),
            Self::Gradient { wanted } | Self::GradientWithParameter { wanted } => {
                rules::gradient(weights, inputs, wanted, to.output, slope, rate);
            }
            Self::Competition => rules::competition(weights, inputs, rate),
        }
    }
}
