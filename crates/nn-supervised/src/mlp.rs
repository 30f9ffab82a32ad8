//! The trained model: a network between two scalers.

use nn_core::nalgebra::DMatrix;
use nn_core::parallel::{Shares, blocks};
use nn_core::{InputError, Moments, Scaler, check};
use serde::{Deserialize, Serialize};

use crate::pass::{FORWARD_ROWS, Pass};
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

    /// Rows × outputs: the estimates, or each class's probability.
    pub fn predict(&self, inputs: &DMatrix<f64>) -> Result<DMatrix<f64>, InputError> {
        let network = &self.network;
        check::count("input columns", network.inputs(), inputs.ncols())?;
        check::finite("inputs", inputs.as_slice(), inputs.nrows())?;
        let parts = Shares::new(inputs.nrows(), 4 * network.weights.len(), FORWARD_ROWS).reduce(
            |share| {
                let (mut pass, mut part) = (Pass::default(), vec![Vec::new(); network.outputs()]);
                for rows in blocks(share, FORWARD_ROWS) {
                    pass.load(self, inputs, &rows);
                    pass.forward(network, &network.weights, false);
                    for (output, column) in part.iter_mut().enumerate() {
                        let scaled = &pass.outputs().line(output)[..rows.len()];
                        column
                            .extend(scaled.iter().map(|&y| self.target_scaler.unscale(output, y)));
                    }
                }
                vec![part]
            },
            |mut early, late| {
                early.extend(late);
                early
            },
        );
        let columns = (0..network.outputs()).flat_map(|at| parts.iter().flat_map(move |p| &p[at]));
        Ok(DMatrix::from_iterator(inputs.nrows(), network.outputs(), columns.copied()))
    }

    /// Writes the outputs for one row to `outputs`.
    pub fn predict_row(&self, inputs: &[f64], outputs: &mut [f64]) -> Result<(), InputError> {
        check::count("outputs", self.network.outputs(), outputs.len())?;
        let row = DMatrix::from_row_slice(1, inputs.len(), inputs);
        outputs.copy_from_slice(self.predict(&row)?.as_slice());
        Ok(())
    }

    /// The number of hidden units that do nothing on these rows: their output is constant, or no
    /// later unit listens to it. Judged on an even sample of the rows.
    pub fn dead_units(&self, inputs: &DMatrix<f64>) -> Result<usize, InputError> {
        const SAMPLE_ROWS: usize = 256;
        /// The least swing that a live unit causes in a later sum.
        const LEAST_EFFECT: f64 = 1e-4;
        let network = &self.network;
        check::count("input columns", network.inputs(), inputs.ncols())?;
        let rows = inputs.nrows().min(SAMPLE_ROWS);
        let sample = DMatrix::from_fn(rows, inputs.ncols(), |row, column| {
            inputs[(row * inputs.nrows() / rows, column)]
        });
        let mut pass = Pass::default();
        pass.load(self, &sample, &(0..rows));
        pass.forward(network, &network.weights, false);
        let dead_inputs = network.layers.iter().zip(&pass.values).skip(1).map(|(layer, values)| {
            let is_dead = |&input: &usize| {
                let deviation = Moments::of(&values.line(input)[..rows]).deviation;
                let weight = |unit| network.weights[layer.weight_index(unit, input)].abs();
                (0..layer.units).all(|unit| weight(unit) * deviation < LEAST_EFFECT)
            };
            (0..layer.inputs).filter(is_dead).count()
        });
        Ok(dead_inputs.sum())
    }

    /// Checks that `samples` have this model's inputs and outputs.
    pub(crate) fn check_shape(&self, samples: &Samples) -> Result<(), InputError> {
        check::count("input columns", self.network.inputs(), samples.inputs.ncols())?;
        check::count("outputs", self.network.outputs(), samples.outputs())
    }
}
