//! The untrained model: its scalers and its starting weights.

use nn_core::random::{generator, normal};
use nn_core::{Scaler, check};
use nn_neuron::{Activation, Curve};
use rand::RngExt;

use crate::classes::units_for;
use crate::source::Statistics;
use crate::{FitError, Init, Layer, Mlp, MlpConfig, Network};

/// The length of an output unit's weight vector.
const OUTPUT_LENGTH: f64 = 0.3;
/// The least length of a hidden unit's weight vector for the trainers that follow the gradient,
/// which are slow to grow small weights.
const GRADIENT_LENGTH: f64 = 0.7;
/// What is left of the random weights by which old units hear the units added to a network.
const WHISPER: f64 = 1e-3;
/// How far from the mean a hidden unit's centre may lie, in standard deviations.
const BIAS_REACH: f64 = 1.5;

/// The model that `config` starts from, on rows with these statistics.
pub(crate) fn starting_model(config: &MlpConfig, rows: &Statistics) -> Result<Mlp, FitError> {
    let hidden = config.hidden.iter().map(|&units| (units, config.activation));
    let softmax = rows.has_classes() && config.wants_softmax();
    let has_codes = rows.has_classes() && !softmax;
    if has_codes {
        check::setting(
            "the number of classes",
            rows.outputs as f64,
            rows.outputs > 1,
            "at least 2",
        )?;
    }
    let outputs = if has_codes { units_for(rows.outputs) } else { rows.outputs };
    let layers: Vec<_> = hidden.chain([(outputs, config.output_activation)]).collect();
    let mut network = Network::zeros(rows.inputs.len(), &layers, softmax)?;
    let least_length = if config.uses_lm() { 0.0 } else { GRADIENT_LENGTH };
    match &config.init {
        Init::Random => {
            // Training cannot correct the weight of a constant input, so it gets none.
            randomize(
                &mut network,
                |input| rows.inputs[input].is_constant(),
                least_length,
                config.seed,
            );
        }
        Init::Zeros => {}
        Init::Weights(weights) => network = network.with_weights(weights.clone())?,
    }
    let input_scaler = match &config.input_scaler {
        Some(scaler) => scaler.clone(),
        None if config.scale => Scaler::standard(&rows.inputs),
        None => Scaler::identity(rows.inputs.len()),
    };
    let target_scaler = match config.scale && !rows.has_classes() {
        true => target_scaler(config.output_activation, rows),
        false => Scaler::identity(outputs),
    };
    Ok(Mlp::new(network, input_scaler, target_scaler)?)
}

/// Puts the targets where the output activation can reach them.
fn target_scaler(activation: Activation, rows: &Statistics) -> Scaler {
    let (low, high) = activation.range();
    if low.is_infinite() {
        return Scaler::standard(&rows.targets);
    }
    let width = if high.is_finite() { high - low } else { 3.0 };
    // A sigmoid only nears its bounds, while a step gives nothing else.
    let margin = if activation.is_differentiable() { 0.1 * width } else { 0.0 };
    Scaler::onto(&rows.targets, low + margin, low + width - margin)
}

impl Mlp {
    /// The same model with more units in its hidden layers, and almost the same outputs.
    ///
    /// `hidden` gives each layer's new size. The added units get random weights, and are barely
    /// heard by the old ones. Training on the same rows goes on from the result's weights, given as
    /// [`Init::Weights`].
    pub fn widened(&self, hidden: &[usize], seed: u64) -> Result<Self, FitError> {
        let (old, mut shape) = (&self.network, self.network.shape());
        check::count("hidden layers", shape.len() - 1, hidden.len())?;
        for ((units, _), &wanted) in shape.iter_mut().zip(hidden) {
            check::setting(
                "a layer's size",
                wanted as f64,
                wanted >= *units,
                "at least what it was",
            )?;
            *units = wanted;
        }
        let (mut network, first) =
            (Network::zeros(old.inputs(), &shape, old.softmax)?, old.layers[0]);
        let is_silent = |input| {
            (0..first.units).all(|unit| old.weights[first.weight_index(unit, input)] == 0.0)
        };
        let silent: Vec<bool> = (0..first.inputs).map(is_silent).collect();
        randomize(&mut network, |input| silent[input], GRADIENT_LENGTH, seed);
        for (layer, old_layer) in network.layers.iter().zip(&old.layers) {
            let old_units = old.weights[old_layer.weights()].chunks_exact(old_layer.unit_len());
            let units = network.weights[layer.weights()].chunks_exact_mut(layer.unit_len());
            for (unit, old_unit) in units.zip(old_units) {
                unit.iter_mut().for_each(|weight| *weight *= WHISPER);
                unit[..old_layer.inputs].copy_from_slice(&old_unit[..old_layer.inputs]);
                unit[layer.inputs] = old_unit[old_layer.inputs];
            }
        }
        Ok(Self { network, ..self.clone() })
    }
}

fn randomize(
    network: &mut Network,
    is_silent: impl Fn(usize) -> bool,
    least_length: f64,
    seed: u64,
) {
    let mut source = generator(seed);
    let last = network.layers.len() - 1;
    for (index, layer) in network.layers.iter().enumerate() {
        let length =
            if index == last { OUTPUT_LENGTH } else { hidden_length(layer).max(least_length) };
        let length = length / steepness(layer.activation);
        let (low, _) = layer.activation.range();
        for unit in network.weights[layer.weights()].chunks_exact_mut(layer.unit_len()) {
            let (bias, weights) = unit.split_last_mut().expect("a unit has a bias");
            for (input, weight) in weights.iter_mut().enumerate() {
                *weight = if index == 0 && is_silent(input) { 0.0 } else { normal(&mut source) };
            }
            let drawn = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
            weights.iter_mut().for_each(|weight| *weight *= length / drawn.max(f64::MIN_POSITIVE));
            *bias = match index == last {
                // Outputs with a floor start above it, where they have a gradient.
                true if low == 0.0 && layer.activation.curve != Curve::Logistic => 0.5,
                true => 0.0,
                false => length * source.random_range(-BIAS_REACH..BIAS_REACH),
            };
        }
    }
}

/// The length of a hidden unit's weight vector.
///
/// After Nguyen and Widrow (1990): `H` units can divide each of `n` inputs into `H^(1/n)` parts, and
/// each unit's active region should span about one part.
fn hidden_length(layer: &Layer) -> f64 {
    0.3 * (layer.units as f64).powf(1.0 / layer.inputs as f64)
}

/// How quickly the activation crosses its range, relative to tanh.
fn steepness(activation: Activation) -> f64 {
    let a = activation.parameter.abs().clamp(1e-3, 1e3);
    match activation.curve {
        Curve::Logistic => a / 2.0,
        Curve::Rational { .. } => a.recip(),
        Curve::Saturating => 2.0 * a,
        Curve::DeadZone => 1.0,
        _ => a,
    }
}
