//! A formal neuron's responses.

use std::str::FromStr;

use nn_data::{Column, Table};
use nn_neuron::{Activation, FormalNeuron, Response, Summation, Transfer};
use serde_json::{Value, json};

use super::{NeuronResult, Stimuli, bad_setting};
use crate::summary::{Summary, counted, figure, listed, whole};
use crate::{Error, Result};

/// Finite numbers. They parse from a list with commas between.
#[derive(Debug, Clone, PartialEq)]
pub struct Numbers(pub Vec<f64>);

impl FromStr for Numbers {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let number = |cell: &str| cell.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let numbers = text.split(',').map(number).collect::<Option<_>>();
        numbers.map(Self).ok_or("write numbers with commas between, such as 0.5,-1")
    }
}

/// A formal neuron: `y = f(s + T)`, where `s` combines the weighted inputs.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct NeuronOptions {
    /// A weight for each input; learning starts from zeros without them
    #[cfg_attr(feature = "clap", arg(long, value_name = "W1,W2,…", allow_hyphen_values = true))]
    pub weights: Option<Numbers>,
    /// The threshold T, which is added to the sum as a weight on a constant 1 [default: none]
    #[cfg_attr(
        feature = "clap",
        arg(long, alias = "bias", value_name = "T", allow_hyphen_values = true)
    )]
    pub threshold: Option<f64>,
    /// The activation; `nnbox neuron` lists them [default: step, or the one that suits --rule]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME[:PARAM]"))]
    pub activation: Option<Transfer>,
    /// How the weighted inputs combine: sum, mean, maximum, minimum, or, and [default: sum]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub summation: Option<Summation>,
    /// The share λ of the last step's sum that stays in this one [default: 0]
    #[cfg_attr(feature = "clap", arg(long, value_name = "LAMBDA"))]
    pub persistence: Option<f64>,
}

/// A neuron's response at each step.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Responses {
    /// The activation.
    pub transfer: Transfer,
    /// The names of the inputs.
    pub names: Vec<String>,
    /// The inputs at each step.
    pub inputs: Vec<Vec<f64>>,
    /// The sum and the output at each step.
    pub responses: Vec<Response>,
}

impl NeuronOptions {
    /// The neuron for inputs of these `names`, with the `usual` activation unless another is given.
    pub(super) fn build(&self, names: &[String], usual: Activation) -> Result<FormalNeuron> {
        let weights = self.weights.clone().map_or_else(|| vec![0.0; names.len()], |given| given.0);
        if weights.len() != names.len() {
            let (weights, inputs) =
                (counted(weights.len(), "weight"), counted(names.len(), "input"));
            return Err(Error::Usage(format!(
                "{weights} cannot serve {inputs}: {}",
                listed(names)
            )));
        }
        FormalNeuron::new(weights, self.activation.unwrap_or(usual.into()))
            .and_then(|neuron| neuron.with_persistence(self.persistence.unwrap_or(0.0)))
            .and_then(|neuron| match self.threshold {
                Some(threshold) => neuron.with_threshold(threshold),
                None => Ok(neuron),
            })
            .map(|neuron| neuron.with_summation(self.summation.clone().unwrap_or_default()))
            .map_err(bad_setting)
    }

    /// Takes a time step for each row of `stimuli`, starting from rest.
    pub fn respond(&self, stimuli: &Stimuli) -> Result<Responses> {
        if self.weights.is_none() {
            return Err(Error::Usage("give a weight for each input with --weights".into()));
        }
        let (names, inputs) = (stimuli.names(), stimuli.rows()?);
        let mut neuron = self.build(&names, Activation::STEP)?;
        let step = |(row, inputs): (usize, &Vec<f64>)| {
            neuron.step(inputs).map_err(|error| stimuli.failure(row, error))
        };
        let responses = inputs.iter().enumerate().map(step).collect::<Result<_>>()?;
        Ok(Responses { transfer: neuron.transfer(), names, inputs, responses })
    }
}

/// The columns `sum` and `output`.
pub(super) fn response_columns(responses: impl Iterator<Item = Response>) -> [Column; 2] {
    let (sums, outputs) = responses.map(|response| (response.sum + 0.0, response.output)).unzip();
    [Column::numbers("sum", sums), Column::numbers("output", outputs)]
}

impl NeuronResult for Responses {
    fn to_table(&self) -> Result<Table> {
        let answers = response_columns(self.responses.iter().copied());
        let input = |(at, name): (usize, &String)| {
            let suffix =
                if answers.iter().any(|answer| answer.name == *name) { "_input" } else { "" };
            Column::numbers(
                format!("{name}{suffix}"),
                self.inputs.iter().map(|row| row[at]).collect(),
            )
        };
        let mut columns: Vec<Column> = self.names.iter().enumerate().map(input).collect();
        columns.extend(answers);
        Ok(Table::new("the responses", columns)?)
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.fact("Activation", self.transfer.to_string());
        summary.fact("Steps", whole(self.responses.len()));
        summary.fact("Outputs", listed(self.responses.iter().map(|step| figure(step.output))));
        summary
    }

    fn to_json(&self) -> Value {
        json!({
            "activation": self.transfer.to_string(),
            "inputs": self.names,
            "sums": self.responses.iter().map(|step| step.sum).collect::<Value>(),
            "outputs": self.responses.iter().map(|step| step.output).collect::<Value>(),
        })
    }
}
