//! The trained model: a network between two scalers.

use nn_core::nalgebra::DMatrix;
use nn_core::{Columns, InputError, Moments, Scaler, check};
use serde::{Deserialize, Serialize};

use crate::classes::units_for;
use crate::pass::Pass;
use crate::{Network, Samples};

/// A multilayer perceptron that takes and gives values in their own units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mlp {
    pub(crate) network: Network,
    pub(crate) input_scaler: Scaler,
    pub(crate) target_scaler: Scaler,
}

impl Mlp {
    /// Joins a network to the scalers of its inputs and targets.
    pub fn new(
        network: Network,
        input_scaler: Scaler,
        target_scaler: Scaler,
    ) -> Result<Self, InputError> {
        check::count("scaled inputs", network.inputs(), input_scaler.columns())?;
        check::count("scaled targets", network.outputs(), target_scaler.columns())?;
        Ok(Self { network, input_scaler, target_scaler })
    }

    /// The layers and weights, which work in scaled units.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// What is done to the inputs before the network sees them.
    pub fn input_scaler(&self) -> &Scaler {
        &self.input_scaler
    }

    /// What was done to the targets, and is undone on the outputs.
    pub fn target_scaler(&self) -> &Scaler {
        &self.target_scaler
    }

    /// The number of hidden units that do nothing on these rows: their output is constant, or no
    /// later unit listens to it. Judged on an even sample of the rows.
    pub fn dead_units(&self, inputs: &dyn Columns) -> Result<usize, InputError> {
        check::count("input columns", self.network.inputs(), inputs.shape().1)?;
        // Most networks have none, which a few neighbouring rows show at far less cost.
        Ok(match self.dead_on(&in_runs(inputs, 2, 32)) {
            0 => 0,
            _ => self.dead_on(&in_runs(inputs, 256, 1)),
        })
    }

    fn dead_on(&self, sample: &DMatrix<f64>) -> usize {
        /// The least swing that a live unit causes in a later sum.
        const LEAST_EFFECT: f64 = 1e-4;
        let (network, rows) = (&self.network, sample.nrows());
        let mut pass = Pass::default();
        pass.load(self, sample, &(0..rows));
        pass.forward(network, &network.weights, false);
        let dead_inputs = network.layers.iter().zip(&pass.values).skip(1).map(|(layer, values)| {
            let is_dead = |&input: &usize| {
                let deviation = Moments::of(&values.line(input)[..rows]).deviation;
                let weight = |unit| network.weights[layer.weight_index(unit, input)].abs();
                (0..layer.units).all(|unit| weight(unit) * deviation < LEAST_EFFECT)
            };
            (0..layer.inputs).filter(is_dead).count()
        });
        dead_inputs.sum()
    }

    /// Checks that `samples` have this model's inputs and outputs.
    pub(crate) fn check_shape(&self, samples: &Samples) -> Result<(), InputError> {
        check::count("input columns", self.network.inputs(), samples.input_count())?;
        let has_codes = samples.has_classes() && !self.network.softmax;
        let outputs = if has_codes { units_for(samples.outputs()) } else { samples.outputs() };
        check::count("outputs", self.network.outputs(), outputs)
    }
}

/// Evenly spaced runs of at most `length` rows each.
fn in_runs(inputs: &dyn Columns, runs: usize, length: usize) -> DMatrix<f64> {
    let (rows, columns) = inputs.shape();
    let (mut cells, mut room) = (Vec::new(), Vec::new());
    for column in 0..columns {
        for run in 0..runs {
            let (start, next) = (run * rows / runs, (run + 1) * rows / runs);
            let run = start..next.min(start + length);
            cells.extend_from_slice(inputs.cells(column, run, &mut room));
        }
    }
    DMatrix::from_vec(cells.len() / columns, columns, cells)
}
