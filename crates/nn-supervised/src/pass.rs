//! The forward and backward pass over one block of rows.

use std::ops::Range;

use nn_core::kernels::{Coefficients, add_dots, combine, sum_pairs};

use nn_core::{Columns, LINE_ALIGNMENT, Lines, LinesMut, LinesRef, Real, Scaler, vectorized};
use nn_neuron::{Activation, softmax};

use crate::{Layer, Mlp, Network, Samples, Targets};

/// Rows in a block: few enough for a small network's signals to stay in the nearest cache.
pub(crate) const BLOCK_ROWS: usize = 128;

/// The rows in a block of this network's. With many inputs, fewer keep it in the second cache.
pub(crate) fn block_rows(network: &Network) -> usize {
    if network.inputs() > 512 { BLOCK_ROWS / 2 } else { BLOCK_ROWS }
}

/// The signals of a block, with a line for each unit and the rows along the lines.
#[derive(Debug, Default)]
pub(crate) struct Pass<T> {
    /// What enters each layer, ending in a line of ones for the biases; and last, the outputs.
    pub(crate) values: Vec<Lines<T>>,
    /// `f′(s)` for each layer.
    pub(crate) slopes: Vec<Lines<T>>,
    /// `−∂E/∂s` for each layer.
    pub(crate) deltas: Vec<Lines<T>>,
    /// Each row's weight, and zero in the padding.
    pub(crate) row_weights: Vec<T>,
    /// For inputs that are computed on demand.
    room: Vec<f64>,
}

impl<T: Real> Pass<T> {
    /// Makes room for `rows` rows. The caller then fills the input lines, `values[0]`.
    pub(crate) fn prepare(&mut self, network: &Network, rows: usize) {
        let layers = network.layers.len();
        self.values.resize_with(layers + 1, Lines::default);
        self.slopes.resize_with(layers, Lines::default);
        self.deltas.resize_with(layers, Lines::default);
        for (values, layer) in self.values.iter_mut().zip(&network.layers) {
            values.reshape(layer.unit_len(), rows);
            values.line_mut(layer.inputs).fill(T::one());
        }
        self.values[layers].reshape(network.outputs(), rows);
    }

    /// Scales some rows of `inputs` into the input lines.
    pub(crate) fn load(&mut self, model: &Mlp, inputs: &dyn Columns, rows: &Range<usize>) {
        self.prepare(&model.network, rows.len());
        for column in 0..model.network.inputs() {
            let cells = inputs.cells(column, rows.clone(), &mut self.room);
            model.input_scaler.scale_into(column, cells, self.values[0].line_mut(column));
        }
    }

    /// Computes every layer's outputs, and with `keep_slopes` what the backward pass needs.
    pub(crate) fn forward(&mut self, network: &Network, weights: &[T], keep_slopes: bool) {
        self.sum(network, 0, weights);
        self.forward_from_sums(network, weights, keep_slopes);
    }

    /// The same, once the first layer has its sums.
    pub(crate) fn forward_from_sums(
        &mut self,
        network: &Network,
        weights: &[T],
        keep_slopes: bool,
    ) {
        self.activate(network, 0, keep_slopes);
        for index in 1..network.layers.len() {
            self.sum(network, index, weights);
            self.activate(network, index, keep_slopes);
        }
    }

    /// Writes the sums of layer number `index` where its outputs belong.
    pub(crate) fn sum(&mut self, network: &Network, index: usize, weights: &[T]) {
        let (layer, (before, after)) =
            (&network.layers[index], self.values.split_at_mut(index + 1));
        let coefficients = Coefficients::by_rows(&weights[layer.weights()], layer.unit_len());
        combine(after[0].part_mut(0..layer.units), coefficients, before[index].all());
    }

    /// Turns the sums of layer number `index` into its outputs.
    pub(crate) fn activate(&mut self, network: &Network, index: usize, keep_slopes: bool) {
        let Layer { units, activation, .. } = network.layers[index];
        if keep_slopes {
            self.activate_scaled(
                network,
                index,
                #[inline(always)]
                |_, _| T::one(),
            );
        } else if activation == Activation::TANH {
            let outputs = &mut self.values[index + 1];
            vectorized(
                #[inline(always)]
                move || {
                    for unit in 0..units {
                        for sum in outputs.line_mut(unit) {
                            *sum = Activation::TANH.point(*sum).0;
                        }
                    }
                },
            );
        } else {
            (0..units).for_each(|unit| activation.apply(self.values[index + 1].line_mut(unit)));
        }
        if network.softmax && index + 1 == network.layers.len() {
            softmax(&mut self.values[index + 1]);
        }
    }

    /// Turns a layer's sums into its outputs and slopes, each times `factor(unit, row)`.
    pub(crate) fn activate_scaled(
        &mut self,
        network: &Network,
        index: usize,
        factor: impl Fn(usize, usize) -> T + Copy,
    ) {
        let Layer { units, activation, .. } = network.layers[index];
        let (outputs, slopes) = (&mut self.values[index + 1], &mut self.slopes[index]);
        slopes.reshape(units, outputs.width());
        // Lines can be short, so the usual activations go through a whole layer in one call.
        if activation == Activation::RELU {
            scale_points(
                [outputs, slopes],
                factor,
                #[inline(always)]
                |(s, _)| Activation::RELU.point(s),
            );
        } else if activation == Activation::TANH {
            scale_points(
                [outputs, slopes],
                factor,
                #[inline(always)]
                |(s, _)| Activation::TANH.point(s),
            );
        } else {
            for unit in 0..units {
                activation.apply_with_slopes(outputs.line_mut(unit), slopes.line_mut(unit));
            }
            scale_points(
                [outputs, slopes],
                factor,
                #[inline(always)]
                |point| point,
            );
        }
    }

    /// The output lines.
    pub(crate) fn outputs(&self) -> &Lines<T> {
        &self.values[self.values.len() - 1]
    }

    /// Writes `d − y` to the output deltas, and the rows' weights times `weight_factor`.
    pub(crate) fn load_residuals(
        &mut self,
        samples: &Samples,
        target_scaler: &Scaler,
        weight_factor: f64,
        rows: &Range<usize>,
    ) {
        let (outputs, last) = (&self.values[self.deltas.len()], self.deltas.len() - 1);
        let residuals = &mut self.deltas[last];
        residuals.reshape(outputs.count(), rows.len());
        for output in 0..outputs.count() {
            let line = residuals.line_mut(output);
            match samples.targets {
                Targets::Numbers(targets) => {
                    let wanted = targets.cells(output, rows.clone(), &mut self.room);
                    target_scaler.scale_into(output, wanted, line);
                }
                Targets::Classes { labels, .. } => {
                    line.fill(T::zero());
                    for (cell, &label) in line.iter_mut().zip(&labels[rows.clone()]) {
                        *cell = if label == output { T::one() } else { T::zero() };
                    }
                }
            }
            update(line, outputs.line(output), |wanted, output| wanted - output);
        }
        self.row_weights.clear();
        match samples.weights {
            Some(weights) => self
                .row_weights
                .extend(weights[rows.clone()].iter().map(|weight| T::of(weight * weight_factor))),
            None => self.row_weights.resize(rows.len(), T::of(weight_factor)),
        }
        self.row_weights.resize(outputs.width(), T::zero());
    }

    /// The weighted sum of one output's squared residuals, after [`Self::load_residuals`].
    pub(crate) fn squared_error(&self, output: usize) -> f64 {
        let residuals = self.deltas[self.deltas.len() - 1].line(output);
        vectorized(
            #[inline(always)]
            || sum_pairs(residuals, &self.row_weights, |gap, weight| weight * gap * gap).widen(),
        )
    }

    /// The weighted sum of `−ln p` over the rows' own classes.
    pub(crate) fn cross_entropy(&self, labels: &[usize]) -> f64 {
        let surprise = |(row, (&label, weight)): (usize, (&usize, &T))| {
            let probability = self.outputs().line(label)[row];
            // Written so that NaN stays NaN, and the caller sees that the weights are broken.
            let floor = T::min_positive_value();
            -weight.widen() * (if probability < floor { floor } else { probability }).widen().ln()
        };
        labels.iter().zip(&self.row_weights).enumerate().map(surprise).sum()
    }

    /// Multiplies the output deltas by the rows' weights.
    pub(crate) fn weigh_residuals(&mut self) {
        let residuals = self.deltas.last_mut().expect("a network has a layer");
        for output in 0..residuals.count() {
            multiply(residuals.line_mut(output), &self.row_weights);
        }
    }

    /// Turns `−∂E/∂y` in the output deltas into every layer's `−∂E/∂s`.
    pub(crate) fn backward(&mut self, network: &Network, weights: &[T]) {
        for index in (0..network.layers.len()).rev() {
            let (own, later) = self.deltas.split_at_mut(index + 1);
            let (deltas, slopes) = (&mut own[index], &mut self.slopes[index]);
            if let Some(next) = network.layers.get(index + 1) {
                deltas.reshape(slopes.count(), slopes.width());
                send_back(deltas.all_mut(), next, weights, later[0].all());
            }

            update_lines(
                [deltas, slopes],
                #[inline(always)]
                |_, _, (delta, slope)| (delta * slope, slope),
            );
        }
    }

    /// Adds `−∂E/∂w` to `descent`, after [`Self::backward`].
    pub(crate) fn add_descent(&self, network: &Network, descent: &mut [f64]) {
        for ((layer, deltas), inputs) in network.layers.iter().zip(&self.deltas).zip(&self.values) {
            add_dots(&mut descent[layer.weights()], layer.unit_len(), deltas.all(), inputs.all());
        }
    }
}

/// Sets each of `layer`'s inputs to `Σ δ·w` over the units that it feeds.
pub(crate) fn send_back<T: Real>(
    out: LinesMut<T>,
    layer: &Layer,
    weights: &[T],
    deltas: LinesRef<T>,
) {
    let coefficients = Coefficients::by_rows(&weights[layer.weights()], layer.unit_len());
    combine(out, coefficients.transposed(), deltas);
}

/// Sets `line[i] = rule(line[i], other[i])`.
pub(crate) fn update<T: Copy, U: Copy>(line: &mut [T], other: &[U], rule: impl Fn(T, U) -> T) {
    vectorized(
        #[inline(always)]
        || line.iter_mut().zip(other).for_each(|(cell, &other)| *cell = rule(*cell, other)),
    );
}

pub(crate) fn multiply<T: Real>(line: &mut [T], factors: &[T]) {
    update(line, factors, |cell, factor| cell * factor);
}

/// Sets each output and slope to `point` of them, times `factor(unit, row)`.
fn scale_points<T: Real>(
    lines: [&mut Lines<T>; 2],
    factor: impl Fn(usize, usize) -> T,
    point: impl Fn((T, T)) -> (T, T),
) {
    update_lines(
        lines,
        #[inline(always)]
        move |unit, row, cells| {
            let ((output, slope), factor) = (point(cells), factor(unit, row));
            (output * factor, slope * factor)
        },
    );
}

/// Sets each pair of cells to `rule(line, position, cells)`, in as many lines as the second has.
#[inline(always)]
fn update_lines<T: Real>(
    [first, second]: [&mut Lines<T>; 2],
    rule: impl Fn(usize, usize, (T, T)) -> (T, T),
) {
    vectorized(
        #[inline(always)]
        move || {
            for line in 0..second.count() {
                let firsts = first.line_mut(line).as_chunks_mut::<LINE_ALIGNMENT>().0;
                let seconds = second.line_mut(line).as_chunks_mut::<LINE_ALIGNMENT>().0;
                for (index, (first, second)) in firsts.iter_mut().zip(seconds).enumerate() {
                    let (mut a, mut b) = (*first, *second);
                    for lane in 0..LINE_ALIGNMENT {
                        (a[lane], b[lane]) =
                            rule(line, index * LINE_ALIGNMENT + lane, (a[lane], b[lane]));
                    }
                    (*first, *second) = (a, b);
                    // Keeps the compiler from vectorising across the chunks, by gathers.
                    std::hint::black_box(());
                }
            }
        },
    );
}
