//! Predictions for one row at a time, without allocating.

use std::cell::RefCell;

use nn_core::kernels::row_sums;
use nn_core::{InputError, LINE_ALIGNMENT as LANES, Real, check, vectorized};
use nn_neuron::Activation;

use crate::{Layer, Mlp};

/// Narrower layers leave most of a vector empty, and are faster unit by unit.
const LEAST_UNITS_ABREAST: usize = 4;

/// A model laid out for single rows, in `f64` or `f32`: the fastest way to predict them.
#[derive(Debug, Clone)]
pub struct Predictor<T = f64> {
    model: Mlp,
    weights: Vec<T>,
    /// For each wide layer, and each group of units that fills a vector, the weights from each
    /// input and then the biases.
    abreast: Vec<Vec<[T; LANES]>>,
    signals: Signals<T>,
}

/// What enters a layer, and what leaves it.
type Signals<T> = [Vec<T>; 2];

impl<T: Real> Predictor<T> {
    /// Writes the outputs for one row to `outputs`.
    pub fn predict_row(&mut self, inputs: &[f64], outputs: &mut [f64]) -> Result<(), InputError> {
        self.model.respond(&self.weights, &self.abreast, &mut self.signals, inputs, outputs)
    }
}

impl Mlp {
    /// Writes the outputs for one row to `outputs`. Only a thread's first call allocates.
    pub fn predict_row(&self, inputs: &[f64], outputs: &mut [f64]) -> Result<(), InputError> {
        thread_local! {
            static SIGNALS: RefCell<Signals<f64>> = RefCell::default();
        }
        SIGNALS.with_borrow_mut(|signals| {
            self.respond(&self.network.weights, &[], signals, inputs, outputs)
        })
    }

    /// A copy of the model that predicts single rows faster, computing in `T`.
    pub fn predictor<T: Real>(&self) -> Predictor<T> {
        let weights = self.weights_in::<T>();
        let lay_abreast = |layer: &Layer| {
            let units = if layer.units < LEAST_UNITS_ABREAST { 0 } else { layer.units };
            let mut vectors = vec![[T::zero(); LANES]; units.div_ceil(LANES) * layer.unit_len()];
            for unit in 0..units {
                for (input, vector) in vectors[unit / LANES * layer.unit_len()..]
                    [..layer.unit_len()]
                    .iter_mut()
                    .enumerate()
                {
                    vector[unit % LANES] = weights[layer.weight_index(unit, input)];
                }
            }
            vectors
        };
        let abreast = self.network.layers.iter().map(lay_abreast).collect();
        Predictor { model: self.clone(), weights, abreast, signals: Signals::default() }
    }

    fn respond<T: Real>(
        &self,
        weights: &[T],
        abreast: &[Vec<[T; LANES]>],
        [entering, leaving]: &mut Signals<T>,
        inputs: &[f64],
        outputs: &mut [f64],
    ) -> Result<(), InputError> {
        let network = &self.network;
        check::count("input columns", network.inputs(), inputs.len())?;
        check::count("outputs", network.outputs(), outputs.len())?;
        if !inputs.iter().all(|input| input.is_finite()) {
            check::finite("inputs", inputs, 1)?;
        }
        let widest = network.layers.iter().fold(inputs.len(), |most, layer| most.max(layer.units));
        if entering.len() < widest + LANES {
            entering.resize(widest + LANES, T::zero());
            leaving.resize(widest + LANES, T::zero());
        }
        let (mut entering, mut leaving) = (&mut entering[..], &mut leaving[..]);
        vectorized(
            #[inline(always)]
            || {
                let scaling = self.input_scaler.offsets().iter().zip(self.input_scaler.spreads());
                for ((cell, input), (offset, spread)) in
                    entering.iter_mut().zip(inputs).zip(scaling)
                {
                    *cell = T::of((input - offset) * spread.recip());
                }
                for (index, layer) in network.layers.iter().enumerate() {
                    let inputs = &entering[..layer.inputs];
                    let sums = &mut leaving[..layer.units.next_multiple_of(LANES)];
                    match abreast.get(index).filter(|vectors| !vectors.is_empty()) {
                        Some(vectors) => sum_abreast(vectors, inputs, sums),
                        None => {
                            row_sums(&mut sums[..layer.units], &weights[layer.weights()], inputs)
                        }
                    }
                    if layer.activation != Activation::LINEAR {
                        layer.activation.apply(sums);
                    }
                    std::mem::swap(&mut entering, &mut leaving);
                }
                for (output, (cell, value)) in outputs.iter_mut().zip(&*entering).enumerate() {
                    *cell = self.target_scaler.unscale(output, value.widen());
                }
                if network.softmax {
                    softmax_of_row(outputs);
                }
            },
        );
        Ok(())
    }
}

#[inline(always)]
fn sum_abreast<T: Real>(vectors: &[[T; LANES]], inputs: &[T], sums: &mut [T]) {
    for (group, out) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let vectors = &vectors[group * (inputs.len() + 1)..][..=inputs.len()];
        let mut sums = vectors[inputs.len()];
        for (weights, &input) in vectors.iter().zip(inputs) {
            for lane in 0..LANES {
                sums[lane] = weights[lane].mul_add(input, sums[lane]);
            }
        }
        *out = sums;
    }
}

#[inline(always)]
pub(crate) fn softmax_of_row<T: Real>(sums: &mut [T]) {
    let largest = sums.iter().copied().fold(T::neg_infinity(), T::max);
    sums.iter_mut().for_each(|sum| *sum = (*sum - largest).vector_exp());
    let total: T = sums.iter().copied().sum();
    sums.iter_mut().for_each(|sum| *sum /= total);
}
