//! A formal neuron that learns, one row at a time.

use nn_core::check;
use nn_data::{Column, Table};
use nn_neuron::{Activation, FormalNeuron, Response, Rule, Transfer};
use serde_json::{Value, json};

use super::formal::response_columns;
use super::{MAX_CELLS, NeuronOptions, NeuronResult, Stimuli};
use crate::choice::choice;
use crate::error::refuse_given;
use crate::summary::{Summary, counted, figure, listed};
use crate::{Error, Result};

choice! {
    /// A learning rule of one neuron.
    RuleName {
        /// Δw = r·x·y, or r·x·d with --target
        Hebb,
        /// Δw = r·y·(x − y·w)
        Oja,
        /// +r where input and output are both on or both off, else −r
        Hopfield,
        /// Δw = r·(d − y)·x
        Perceptron,
        /// Δw = r·(d − s)·x, on the sum before the activation
        Delta,
        /// Δw = r·(d − y)·f′(s)·x
        Gradient,
        /// Δw = r·(x − w)
        Competition,
    }
}

/// How a neuron learns.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct LearnOptions {
    /// The learning rule
    #[cfg_attr(feature = "clap", arg(long))]
    pub rule: RuleName,
    /// The rate r [default: 1 for hebb, hopfield and perceptron, else 0.1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "R"))]
    pub rate: Option<f64>,
    /// The passes over the rows, in their order [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,
    /// With the gradient rule, also learn the activation's parameter
    #[cfg_attr(feature = "clap", arg(long))]
    pub learn_activation: bool,
}

/// One step of learning.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Lesson {
    /// The epoch, from 1.
    pub epoch: usize,
    /// The row, from 1.
    pub row: usize,
    /// The teacher's output, if there is one.
    pub wanted: Option<f64>,
    /// The response before the update.
    pub response: Response,
    /// The numbers of [`Learning::names`] after it.
    pub weights: Vec<f64>,
}

/// The course of a neuron's learning.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Learning {
    /// The rule.
    pub rule: RuleName,
    /// The rate.
    pub rate: f64,
    /// The activation, with its parameter as learned.
    pub transfer: Transfer,
    /// What is learned: each input's weight, then any `(threshold)` and `(parameter)`.
    pub names: Vec<String>,
    /// Every step.
    pub lessons: Vec<Lesson>,
}

impl LearnOptions {
    /// Lets `neuron` learn from each row of `stimuli` in turn.
    pub fn learn(&self, neuron: &NeuronOptions, stimuli: &Stimuli) -> Result<Learning> {
        self.check(neuron, stimuli.target.is_some())?;
        let (activation, rate) = match self.rule {
            RuleName::Hebb => (Activation::LINEAR, 1.0),
            RuleName::Hopfield => (Activation::SIGN, 1.0),
            RuleName::Perceptron => (Activation::STEP, 1.0),
            RuleName::Gradient => (Activation::LOGISTIC, 0.1),
            RuleName::Oja | RuleName::Delta | RuleName::Competition => (Activation::LINEAR, 0.1),
        };
        let (rate, epochs) = (self.rate.unwrap_or(rate), self.epochs.unwrap_or(1));
        let (mut names, rows) = (stimuli.names(), stimuli.rows()?);
        let teacher = stimuli.target.map(|at| stimuli.numbers(at)).transpose()?;
        let mut neuron = neuron.build(&names, activation)?;
        names.extend(neuron.threshold().map(|_| "(threshold)".to_owned()));
        names.extend(self.learn_activation.then(|| "(parameter)".to_owned()));
        check::positive("--epochs", epochs as f64)?;
        let cells = epochs.saturating_mul(rows.len()).saturating_mul(names.len() + 5);
        check::at_most("numbers in the table of steps", MAX_CELLS, cells)?;

        let mut lessons = Vec::new();
        for epoch in 1..=epochs {
            for (row, inputs) in rows.iter().enumerate() {
                let wanted = teacher.as_ref().map(|outputs| outputs[row]);
                let taught = neuron.learn(self.rule_for(wanted), inputs, rate);
                let response = taught.map_err(|error| stimuli.failure(row, error))?;
                let weights = self.learned(&neuron);
                lessons.push(Lesson { epoch, row: row + 1, wanted, response, weights });
            }
        }
        Ok(Learning { rule: self.rule, rate, transfer: neuron.transfer(), names, lessons })
    }

    fn check(&self, neuron: &NeuronOptions, has_teacher: bool) -> Result<()> {
        use RuleName::{Competition, Delta, Gradient, Hebb, Hopfield, Oja, Perceptron};
        let subject = format!("the {} rule", self.rule);
        let unfit = [
            ("--learn-activation", self.learn_activation && self.rule != Gradient),
            ("--target", has_teacher && matches!(self.rule, Oja | Hopfield | Competition)),
        ];
        refuse_given(&unfit, &subject)?;
        let lack = match self.rule {
            Perceptron | Delta | Gradient if !has_teacher => "the wanted outputs of --target",
            Hebb | Oja if !has_teacher && neuron.weights.is_none() => {
                "--weights to start from, because without a teacher zeros would stay zeros"
            }
            _ => return Ok(()),
        };
        Err(Error::Usage(format!("{subject} needs {lack}")))
    }

    fn rule_for(&self, teacher: Option<f64>) -> Rule {
        let wanted = teacher.unwrap_or_default();
        match self.rule {
            RuleName::Hebb if teacher.is_some() => Rule::SupervisedHebb { wanted },
            RuleName::Hebb => Rule::Hebb,
            RuleName::Oja => Rule::Oja,
            RuleName::Hopfield => Rule::Hopfield,
            RuleName::Perceptron => Rule::Perceptron { wanted },
            RuleName::Delta => Rule::Delta { wanted },
            RuleName::Gradient if self.learn_activation => Rule::GradientWithParameter { wanted },
            RuleName::Gradient => Rule::Gradient { wanted },
            RuleName::Competition => Rule::Competition,
        }
    }

    fn learned(&self, neuron: &FormalNeuron) -> Vec<f64> {
        let parameter = match neuron.transfer() {
            Transfer::Stateless(activation) if self.learn_activation => Some(activation.parameter),
            _ => None,
        };
        neuron.weights().iter().copied().chain(neuron.threshold()).chain(parameter).collect()
    }
}

impl Learning {
    /// Each name with its number after the last step.
    pub fn last_weights(&self) -> impl Iterator<Item = (&str, f64)> {
        let last = self.lessons.last().map_or(&[][..], |lesson| &lesson.weights);
        self.names.iter().map(String::as_str).zip(last.iter().copied())
    }
}

impl NeuronResult for Learning {
    fn to_table(&self) -> Result<Table> {
        let column = |name: &str, value: &dyn Fn(&Lesson) -> f64| {
            Column::numbers(name, self.lessons.iter().map(value).collect())
        };
        let mut columns = vec![
            column("epoch", &|step| step.epoch as f64),
            column("row", &|step| step.row as f64),
        ];
        columns.extend(response_columns(self.lessons.iter().map(|step| step.response)));
        if self.lessons.iter().any(|step| step.wanted.is_some()) {
            columns.push(column("wanted", &|step| step.wanted.unwrap_or(f64::NAN)));
        }
        for (at, name) in self.names.iter().enumerate() {
            let own = name.strip_prefix('(').and_then(|name| name.strip_suffix(')'));
            let name = own.map_or_else(|| format!("weight_{name}"), str::to_owned);
            columns.push(column(&name, &|step| step.weights[at]));
        }
        Ok(Table::new("the steps", columns)?)
    }

    fn summary(&self) -> Summary {
        let (mut summary, steps) = (Summary::default(), counted(self.lessons.len(), "step"));
        summary.fact("Rule", format!("{} at rate {}, for {steps}", self.rule, figure(self.rate)));
        summary.fact("Activation", self.transfer.to_string());
        let weights =
            self.last_weights().map(|(name, weight)| format!("{name} {}", figure(weight)));
        summary.fact("Weights", listed(weights));
        summary
    }

    fn to_json(&self) -> Value {
        let step = |Lesson { epoch, row, wanted, response, weights }: &Lesson| {
            let Response { sum, output, .. } = response;
            json!({ "epoch": epoch, "row": row, "sum": sum, "output": output, "wanted": wanted, "weights": weights })
        };
        json!({
            "rule": self.rule.to_string(),
            "rate": self.rate,
            "activation": self.transfer.to_string(),
            "weights": self.last_weights().collect::<Value>(),
            "steps": self.lessons.iter().map(step).collect::<Value>(),
        })
    }
}
