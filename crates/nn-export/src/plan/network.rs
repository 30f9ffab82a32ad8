//! The operations of a layered network.

use nn_model::Member;
use nn_model::data::{Bounds, Encoding, Step};
use nn_model::self_organising::HebbLayer;
use nn_model::supervised::Mlp;
use nn_neuron::Activation;

/// An offset and a spread for each value.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Affine {
    pub(crate) offsets: Vec<f64>,
    pub(crate) spreads: Vec<f64>,
}

impl Affine {
    pub(crate) fn identity(width: usize) -> Self {
        Self { offsets: vec![0.0; width], spreads: vec![1.0; width] }
    }

    pub(super) fn of(scaler: &nn_core::Scaler) -> Self {
        Self { offsets: scaler.offsets().to_vec(), spreads: scaler.spreads().to_vec() }
    }

    /// Each offset with its spread.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.offsets.iter().copied().zip(self.spreads.iter().copied())
    }

    /// `(x − offset) / spread`
    pub(crate) fn scale(&self, at: usize, value: f64) -> f64 {
        (value - self.offsets[at]) / self.spreads[at]
    }

    /// `x·spread + offset`
    pub(crate) fn unscale(&self, at: usize, value: f64) -> f64 {
        value * self.spreads[at] + self.offsets[at]
    }
}

/// Units that each apply an activation to a weighted sum.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    pub(crate) inputs: usize,
    /// Unit after unit: a weight for each input, then the bias.
    pub(crate) weights: Vec<f64>,
    pub(crate) activation: Activation,
}

impl Layer {
    pub(super) fn linear(inputs: usize, weights: Vec<f64>) -> Self {
        Self { inputs, weights, activation: Activation::LINEAR }
    }

    pub(crate) fn all_of(mlp: &Mlp) -> Vec<Self> {
        let layer = |layer: &nn_model::supervised::Layer| Self {
            inputs: layer.inputs,
            weights: mlp.network().weights()[layer.weights()].to_vec(),
            activation: layer.activation,
        };
        mlp.network().layers().iter().map(layer).collect()
    }

    /// Each unit's weights and bias.
    pub(crate) fn units(&self) -> impl ExactSizeIterator<Item = (&[f64], f64)> {
        let units = self.weights.chunks_exact(self.inputs + 1);
        units.map(|unit| (&unit[..self.inputs], unit[self.inputs]))
    }

    fn units_mut(&mut self) -> impl Iterator<Item = (&mut f64, &mut [f64])> {
        self.weights.chunks_exact_mut(self.inputs + 1).filter_map(<[f64]>::split_last_mut)
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.activation == Activation::LINEAR
    }

    pub(crate) fn sums(&self, values: &[f64]) -> Vec<f64> {
        self.units().map(|(weights, bias)| nn_core::kernels::dot(weights, values) + bias).collect()
    }

    /// Keeps the sums as they are, for inputs that are scaled by `new` where they were by `old`.
    pub(super) fn rescale(&mut self, old: &Affine, new: &Affine) {
        for (bias, weights) in self.units_mut() {
            for (at, weight) in weights.iter_mut().enumerate() {
                *bias += *weight * old.scale(at, new.offsets[at]);
                *weight *= new.spreads[at] / old.spreads[at];
            }
        }
    }
}

/// How the last layer's outputs become a network's answer.
#[derive(Debug, Clone)]
pub(crate) enum Finish {
    Softmax,
    /// They are unscaled. With a ceiling, the answer is then `exp(min(y, ceiling))`.
    Numbers {
        scale: Affine,
        log_ceiling: Option<f64>,
    },
}

/// One member of an ensemble.
#[derive(Debug, Clone)]
pub(crate) struct Network<'a> {
    pub(crate) share: f64,
    pub(crate) encoding: &'a Encoding,
    pub(crate) scale: Affine,
    pub(crate) layers: Vec<Layer>,
    pub(crate) finish: Finish,
}

impl<'a> Network<'a> {
    pub(super) fn of_mlp(member: &'a Member, mlp: &Mlp) -> Self {
        let (scale, log_ceiling) = (Affine::of(mlp.target_scaler()), member.log_ceiling);
        Self {
            share: member.share,
            encoding: &member.encoding,
            scale: Affine::of(mlp.input_scaler()),
            layers: Layer::all_of(mlp),
            finish: match mlp.network().has_softmax() {
                true => Finish::Softmax,
                false => Finish::Numbers { scale, log_ceiling },
            },
        }
    }

    pub(super) fn of_hebb(member: &'a Member, layer: &HebbLayer) -> Self {
        let weights = layer.weights().insert_column(layer.inputs(), 0.0).transpose();
        let scale = Affine::identity(layer.components());
        Self {
            share: member.share,
            encoding: &member.encoding,
            scale: Affine::of(layer.scaler()),
            layers: vec![Layer::linear(layer.inputs(), weights.data.into())],
            finish: Finish::Numbers { scale, log_ceiling: None },
        }
    }

    /// The last layer's sums for one row.
    pub(crate) fn last_sums(&self, row: &[f64]) -> Vec<f64> {
        let features = self.encoding.features().iter().enumerate();
        let scaled = features.map(|(at, f)| self.scale.scale(at, f.step.apply(row[f.input])));
        let first = self.layers[0].sums(&scaled.collect::<Vec<_>>());
        self.layers.windows(2).fold(first, |mut values, pair| {
            pair[0].activation.apply(&mut values);
            pair[1].sums(&values)
        })
    }

    /// The same function, with its layers kept clear of large offsets, which a float cannot carry.
    /// Only a network that was trained without scaling has any.
    pub(crate) fn centre(&mut self, bounds: &[Bounds]) {
        let mut scale = self.scale.clone();
        for (offset, feature) in scale.offsets.iter_mut().zip(self.encoding.features()) {
            if let Step::Number { .. } = feature.step {
                *offset = offset.clamp(bounds[feature.input].low, bounds[feature.input].high);
            }
        }
        self.rescale(scale);
        if let Some((layer, scale)) = self.linear_end() {
            for (at, (bias, _)) in layer.units_mut().enumerate() {
                scale.offsets[at] = scale.unscale(at, std::mem::take(bias));
            }
        }
    }

    /// The same function, with its scaling folded into the weights as far as that can be done.
    /// Each encoded input only has its entry of `origins` subtracted.
    pub(crate) fn fold_scaling(&mut self, origins: Vec<f64>) {
        self.rescale(Affine { spreads: vec![1.0; origins.len()], offsets: origins });
        if let Some((layer, scale)) = self.linear_end() {
            for (at, (bias, weights)) in layer.units_mut().enumerate() {
                *bias = scale.unscale(at, *bias);
                weights.iter_mut().for_each(|weight| *weight *= scale.spreads[at]);
            }
            *scale = Affine::identity(scale.offsets.len());
        }
    }

    fn rescale(&mut self, scale: Affine) {
        self.layers[0].rescale(&self.scale, &scale);
        self.scale = scale;
    }

    /// The last layer and the scaling that follows it, if nothing lies between them.
    fn linear_end(&mut self) -> Option<(&mut Layer, &mut Affine)> {
        let Finish::Numbers { scale, .. } = &mut self.finish else { return None };
        self.layers.last_mut().filter(|layer| layer.is_linear()).map(|layer| (layer, scale))
    }
}
