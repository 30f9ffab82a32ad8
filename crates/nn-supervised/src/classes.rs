//! Classes on output units that have no softmax, as perceptrons and textbook networks have them.

use nn_core::Scaler;
use nn_neuron::{Activation, Curve};

use crate::{FitError, Mlp, Network};

/// A lone unit's sum is raised by this share of its weights' size, so that a sum of exactly zero
/// means the second class, as it does to the step function.
const TIE_BREAK: f64 = 1e-6;

/// The output units for `classes` classes: one for each, but two classes share one.
pub(crate) fn units_for(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

/// How an output unit says yes and no.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Coding {
    /// The wanted output for a row of another class.
    pub(crate) no: f64,
    /// The wanted output for a row of the unit's class.
    pub(crate) yes: f64,
    /// The sum at which the output passes from the one to the other.
    middle: f64,
    /// The steepness of the logistic curve that crosses from no to yes as quickly.
    gain: f64,
}

impl Coding {
    pub(crate) fn of(activation: Activation) -> Result<Self, FitError> {
        let ((no, yes), middle) = match activation.curve {
            Curve::Quadratic | Curve::Sine => return Err(FitError::NotMonotonic(activation)),
            Curve::Linear => ((-1.0, 1.0), 0.0),
            Curve::Relu => ((0.0, 1.0), 0.5),
            Curve::Saturating if activation.parameter != 0.0 => {
                (activation.range(), 0.5 / activation.parameter)
            }
            _ => (activation.range(), 0.0),
        };
        let steepness = |slope| 4.0 * slope / (yes - no).max(f64::MIN_POSITIVE);
        Ok(Self { no, yes, middle, gain: activation.derivative(middle).map_or(1.0, steepness) })
    }

    /// Whether `unit`, of `units`, should say yes to a row of class `label`.
    #[inline(always)]
    pub(crate) fn is_for(unit: usize, units: usize, label: usize) -> bool {
        label == if units == 1 { 1 } else { unit }
    }

    /// The log-odds that a unit with this sum gives its class.
    #[inline(always)]
    pub(crate) fn evidence(self, sum: f64) -> f64 {
        self.gain * (sum - self.middle)
    }
}

impl Mlp {
    /// This classifier as a network that ends in linear units and softmax, one for each class.
    /// Its predictions are the class probabilities, and the class is the most probable one.
    ///
    /// A network with softmax comes back as it is. In any other, the probabilities are the softmax
    /// of `g·(s − m)` over the output units' sums `s`. Here `m` is the sum at which the activation
    /// is halfway, and `g` is the steepness of the logistic curve that rises as quickly there: `a`
    /// for the logistic itself, and 1 for step and sign. So the class is the unit with the largest
    /// sum. A lone unit stands for the second of two classes, against a sum of zero for the first,
    /// and wins a tie.
    pub fn with_softmax(&self) -> Result<Self, FitError> {
        let (network, last) = (&self.network, self.network.output_layer());
        if network.softmax {
            return Ok(self.clone());
        }
        let coding = Coding::of(last.activation)?;
        let mut weights = network.weights[..last.weights().start].to_vec();
        if last.units == 1 {
            weights.resize(weights.len() + last.unit_len(), 0.0);
        }
        for unit in network.weights[last.weights()].chunks_exact(last.unit_len()) {
            let size: f64 = unit.iter().map(|weight| (coding.gain * weight).abs()).sum();
            let lift = if last.units == 1 { TIE_BREAK * size.max(TIE_BREAK) } else { 0.0 };
            weights.extend(unit[..last.inputs].iter().map(|weight| coding.gain * weight));
            weights.push(coding.evidence(unit[last.inputs]) + lift);
        }
        let classes = last.units.max(2);
        let mut layers = network.shape();
        layers[network.layers.len() - 1] = (classes, Activation::LINEAR);
        let network = Network::zeros(network.inputs(), &layers, true)?.with_weights(weights)?;
        Ok(Self::new(network, self.input_scaler.clone(), Scaler::identity(classes))?)
    }
}
