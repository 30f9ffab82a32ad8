//! The dimensions of a problem, and the networks that fit within them.

use nn_data::{Encoding, Kind};

use super::TrainOptions;
use super::problem::Problem;
use crate::{Error, Result};

/// The dimensions of a problem.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size {
    pub(crate) rows: usize,
    /// Encoded inputs, without ramps.
    pub(crate) inputs: usize,
    /// Those of them that are numbers.
    pub(crate) numbers: usize,
    pub(crate) outputs: usize,
    pub(crate) classifies: bool,
}

impl Size {
    pub(crate) fn of(problem: &Problem, options: &TrainOptions) -> Self {
        let schema = problem.schema;
        let columns = |input: &nn_data::Input| match &input.kind {
            Kind::Categories(labels) if labels.len() > 2 => labels.len(),
            _ => 1,
        };
        Self {
            rows: problem.rows.len(),
            // Only a strict limit must count the flags for missing cells, which takes a pass.
            inputs: match options.max_weights {
                Some(_) => {
                    Encoding::fit(schema, &problem.inputs, Some(&problem.rows), Default::default())
                        .width()
                }
                None => schema.inputs.iter().map(columns).sum(),
            },
            numbers: schema.inputs.iter().filter(|input| input.kind == Kind::Number).count(),
            outputs: problem.outputs(),
            classifies: problem.classifies(),
        }
    }

    /// The weights of a network with these hidden layers.
    pub(crate) fn weights(&self, hidden: &[usize]) -> usize {
        let (fed, feeding) =
            (hidden.iter().chain([&self.outputs]), [&self.inputs].into_iter().chain(hidden));
        fed.zip(feeding).fold(0, |sum, (units, inputs)| {
            units.saturating_mul(inputs.saturating_add(1)).saturating_add(sum)
        })
    }

    /// The most units that one hidden layer can have within `--max-weights`.
    pub(crate) fn units_within(&self, most_weights: Option<usize>) -> Result<usize> {
        let Some(most) = most_weights else { return Ok(usize::MAX) };
        match most.saturating_sub(self.outputs) / (self.inputs + 1 + self.outputs) {
            0 => Err(Error::unsuitable(
                format!(
                    "--max-weights {most} is too few: one hidden unit already takes {}",
                    self.weights(&[1])
                ),
                "raise it, choose fewer --inputs, or use --model perceptron",
            )),
            units => Ok(units),
        }
    }
}
