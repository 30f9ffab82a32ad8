//! The gradient of a single row. A block of one row would leave its vectors all but empty, so here
//! they run along each unit's weights.

use nn_core::kernels::row_sums;
use nn_core::{LINE_ALIGNMENT, Real, vectorized};

use super::Objective;
use crate::Network;
use crate::descent::flushed;
use crate::descent::loss::Loss;
use crate::predict::softmax_of_row;
use crate::records::Record;

/// Room for one row's signals in each layer.
#[derive(Debug, Default)]
pub(crate) struct RowSignals<T>(Vec<Signals<T>>);

/// One value for each unit, and then padding.
#[derive(Debug, Default)]
struct Signals<T> {
    outputs: Vec<T>,
    slopes: Vec<T>,
    /// `−∂E/∂y`
    pulls: Vec<T>,
}

impl<T: Real> Objective<T> {
    /// Writes `−∂E/∂w` for one row to `descent`.
    pub(super) fn of_row(
        &self,
        shape: &Network,
        weights: &[T],
        record: &Record<T>,
        RowSignals(signals): &mut RowSignals<T>,
        descent: &mut [T],
    ) {
        signals.resize_with(shape.layers.len(), Signals::default);
        let mut inputs = record.inputs;
        for (layer, own) in shape.layers.iter().zip(&mut *signals) {
            for values in [&mut own.outputs, &mut own.slopes, &mut own.pulls] {
                values.resize(layer.units.next_multiple_of(LINE_ALIGNMENT), T::zero());
            }
            own.outputs[layer.units..].fill(T::zero());
            let sums = &mut own.outputs[..layer.units];
            row_sums(sums, &weights[layer.weights()], &inputs[..layer.inputs]);
            layer.activation.apply_with_slopes(&mut own.outputs, &mut own.slopes);
            inputs = &own.outputs;
        }
        vectorized(
            #[inline(always)]
            || {
                self.pull_outputs(shape, record, &mut signals[shape.layers.len() - 1]);
                for (index, layer) in shape.layers.iter().enumerate().rev() {
                    let (earlier, own) = signals.split_at_mut(index);
                    let (inputs, pulls) = match earlier.last_mut() {
                        Some(Signals { outputs, pulls, .. }) => (&outputs[..], &mut pulls[..]),
                        None => (record.inputs, &mut [][..]),
                    };
                    pulls.fill(T::zero());
                    for unit in 0..layer.units {
                        let delta = own[0].pulls[unit] * own[0].slopes[unit];
                        let (first, bias) =
                            (layer.weight_index(unit, 0), layer.weight_index(unit, layer.inputs));
                        descent[bias] = delta;
                        write_multiples(&mut descent[first..bias], &inputs[..layer.inputs], delta);
                        for (pull, weight) in pulls.iter_mut().zip(&weights[first..bias]) {
                            *pull = weight.mul_add(delta, *pull);
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn pull_outputs(&self, shape: &Network, record: &Record<T>, last: &mut Signals<T>) {
        let layer = shape.output_layer();
        if shape.softmax {
            softmax_of_row(&mut last.outputs[..layer.units]);
        } else if self.loss == Loss::CrossEntropy {
            // The logistic's `f·(1 − f)` cancels against the derivative of the logarithms.
            last.slopes.fill(T::of(layer.activation.parameter));
        }
        let (no, yes) = self.codes();
        let chosen = self.has_classes.then(|| self.unit_for(record.label()));
        for unit in 0..layer.units {
            let wanted = match chosen {
                Some(chosen) if chosen == Some(unit) => yes,
                Some(_) => no,
                None => record.targets[unit],
            };
            last.pulls[unit] = record.weight * self.loss.pull(flushed(wanted - last.outputs[unit]));
        }
    }
}

/// Sets `out` to `factor·values`. The last vector overlaps the one before, in place of a scalar tail.
#[inline(always)]
fn write_multiples<T: Real>(out: &mut [T], values: &[T], factor: T) {
    const LANES: usize = 8;
    let (Some(last), Some(last_values)) =
        (out.last_chunk_mut::<LANES>(), values.last_chunk::<LANES>())
    else {
        return out.iter_mut().zip(values).for_each(|(out, &value)| *out = factor * value);
    };
    *last = last_values.map(|value| factor * value);
    for (out, values) in
        out.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks::<LANES>().0)
    {
        *out = values.map(|value| factor * value);
        // Keeps the compiler from vectorising across the chunks, by gathers.
        std::hint::black_box(());
    }
}
