//! The shape and the weights of a layered network, in scaled units.

use std::ops::Range;

use nn_core::check;
use nn_neuron::Activation;
use serde::{Deserialize, Serialize};

use crate::FitError;

/// The most weights that a network may have.
pub const MAX_WEIGHTS: usize = 10_000_000;

/// The most layers that a network may have, the output layer included.
pub const MAX_LAYERS: usize = 64;

/// One layer of a [`Network`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// The number of values that reach each unit, without the bias.
    pub inputs: usize,
    /// The number of units.
    pub units: usize,
    /// What each unit does with its sum.
    pub activation: Activation,
    start: usize,
}

impl Layer {
    /// The number of weights of one unit: one for each input, then the bias.
    pub fn unit_len(&self) -> usize {
        self.inputs + 1
    }

    /// Where this layer's weights lie among the network's, one unit after another.
    pub fn weights(&self) -> Range<usize> {
        self.start..self.start + self.units * self.unit_len()
    }

    pub(crate) fn weight_index(&self, unit: usize, input: usize) -> usize {
        self.start + unit * self.unit_len() + input
    }
}

/// Fully connected layers with one flat list of weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub(crate) layers: Vec<Layer>,
    pub(crate) softmax: bool,
    pub(crate) weights: Vec<f64>,
}

impl Network {
    /// A network of zero weights, from each layer's units and activation, the output layer last.
    /// With `softmax`, the outputs then become probabilities.
    pub fn zeros(
        inputs: usize,
        layers: &[(usize, Activation)],
        softmax: bool,
    ) -> Result<Self, FitError> {
        check::positive("the number of inputs", inputs as f64)?;
        check::positive("the number of layers", layers.len() as f64)?;
        check::at_most("layers", MAX_LAYERS, layers.len())?;
        let (mut built, mut inputs, mut start) = (Vec::new(), inputs, 0usize);
        for &(units, activation) in layers {
            check::positive("the number of units in a layer", units as f64)?;
            activation.validate()?;
            built.push(Layer { inputs, units, activation, start });
            start = start.saturating_add(units.saturating_mul(inputs.saturating_add(1)));
            inputs = units;
        }
        check::at_most("weights", MAX_WEIGHTS, start)?;
        Ok(Self { layers: built, softmax, weights: vec![0.0; start] })
    }

    /// The same shape with other weights, which must be finite and as many.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self, FitError> {
        check::count("weights", self.weights.len(), weights.len())?;
        check::finite("weights", &weights, 1)?;
        Ok(Self { weights, ..self })
    }

    /// The layers, from the first hidden one to the output layer.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// All weights: layer after layer, unit after unit, each unit's bias last.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// Whether softmax turns the outputs into probabilities.
    pub fn has_softmax(&self) -> bool {
        self.softmax
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.output_layer().units
    }

    /// Each layer's units and activation, as [`Self::zeros`] takes them.
    pub(crate) fn shape(&self) -> Vec<(usize, Activation)> {
        self.layers.iter().map(|layer| (layer.units, layer.activation)).collect()
    }

    pub(crate) fn require_derivatives(&self) -> Result<(), FitError> {
        let jumping = self.layers.iter().find(|layer| !layer.activation.is_differentiable());
        jumping.map_or(Ok(()), |layer| Err(FitError::NoDerivative(layer.activation)))
    }

    pub(crate) fn output_layer(&self) -> Layer {
        self.layers[self.layers.len() - 1]
    }

    /// Whether the outputs are the last layer's plain sums, and so linear in its weights.
    pub(crate) fn has_linear_output(&self) -> bool {
        !self.softmax && self.output_layer().activation == Activation::LINEAR
    }
}
