//! The error and the gradient of one block of rows.

use std::ops::Range;

use nn_core::kernels::{Coefficients, add_dots, combine, transpose};
use nn_core::parallel::blocks;
use nn_core::{Lines, LinesMut, Real};

use super::{Batch, Objective};
use crate::Network;
use crate::classes::Coding;
use crate::descent::flushed;
use crate::descent::loss::{Errors, Loss};
use crate::pass::{Pass, block_rows, update};
use crate::wide::{WideLayer, is_wide};

/// Up to this many units, a layer's gradient is faster by dot products along the rows.
const NARROW_UNITS: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Scratch<T> {
    pass: Pass<T>,
    labels: Vec<usize>,
    /// What enters the first layer, and room for other signals, with a line for each row.
    first_inputs: Lines<T>,
    turned_lines: Lines<T>,
    /// One layer's gradient, with a line for each unit.
    products: Lines<T>,
    dots: Vec<f64>,
    wide: WideLayer<T>,
}

impl<T: Real> Objective<T> {
    /// The errors of some of a batch, and their part of its mean descent.
    pub(super) fn of_share(
        &self,
        shape: &Network,
        weights: &[T],
        batch: Batch<T>,
        share: Range<usize>,
        mut descent: Option<&mut [T]>,
    ) -> Errors {
        let per_row = T::of(1.0 / batch.len() as f64);
        self.scratch.with(|scratch| {
            if is_wide(shape) {
                scratch.wide.load(shape, weights);
            }
            let mut errors = Errors::default();
            for block in blocks(share, block_rows(shape)) {
                let is_first = errors.rows == 0;
                self.load(scratch, batch, block.clone());
                errors = errors.merge(self.forward(
                    scratch,
                    shape,
                    weights,
                    batch,
                    block,
                    descent.is_some(),
                ));
                if let Some(descent) = &mut descent {
                    scratch.pass.row_weights.iter_mut().for_each(|weight| *weight *= per_row);
                    scratch.pass.weigh_residuals();
                    scratch.pass.backward(shape, weights);
                    scratch.add_descent(shape, is_first, descent);
                }
            }
            errors
        })
    }

    /// Fills the input lines and the row weights, and puts the targets in the output deltas.
    fn load(&self, scratch: &mut Scratch<T>, batch: Batch<T>, block: Range<usize>) {
        let Scratch { pass, labels, first_inputs, turned_lines: turned, .. } = scratch;
        let (inputs, outputs) = (self.shape.inputs(), self.shape.outputs());
        pass.prepare(&self.shape, block.len());
        first_inputs.reshape(block.len(), inputs);
        let record = |at: usize| batch.records.get(batch.chosen.map_or(at, |chosen| chosen[at]));
        for (row, at) in block.clone().enumerate() {
            first_inputs.line_mut(row)[..inputs].copy_from_slice(&record(at).inputs[..inputs]);
        }
        if !is_wide(&self.shape) {
            transpose(pass.values[0].part_mut(0..inputs), first_inputs.all());
        }

        let wanted = pass.deltas.last_mut().expect("a network has a layer");
        wanted.reshape(outputs, block.len());
        pass.row_weights.clear();
        pass.row_weights.extend(block.clone().map(|at| record(at).weight));
        pass.row_weights.resize(wanted.width(), T::zero());
        if !self.has_classes {
            turned.reshape(block.len(), outputs);
            for (row, at) in block.enumerate() {
                turned.line_mut(row)[..outputs].copy_from_slice(record(at).targets);
            }
            return transpose(wanted.all_mut(), turned.all());
        }
        labels.clear();
        labels.extend(block.map(|at| record(at).label()));
        let (no, yes) = self.codes();
        (0..outputs).for_each(|output| wanted.line_mut(output).fill(no));
        for (row, &label) in labels.iter().enumerate() {
            if let Some(unit) = self.unit_for(label) {
                wanted.line_mut(unit)[row] = yes;
            }
        }
    }

    /// Runs a loaded block through the network, and leaves `−∂E/∂y` in the output deltas.
    fn forward(
        &self,
        Scratch { pass, labels, first_inputs, turned_lines, wide, .. }: &mut Scratch<T>,
        shape: &Network,
        weights: &[T],
        batch: Batch<T>,
        block: Range<usize>,
        keep_slopes: bool,
    ) -> Errors {
        let last = shape.layers.len() - 1;
        let mut errors = Errors { rows: block.len(), ..Errors::default() };
        // A few at a time, since the processor can await only so many lines of memory.
        let mut upcoming = batch
            .upcoming
            .get(block.clone())
            .unwrap_or_default()
            .chunks(block.len().div_ceil(last + 1));
        for index in 0..=last {
            upcoming.next().into_iter().flatten().for_each(|&row| batch.records.prefetch(row));
            match index == 0 && is_wide(shape) {
                true => wide.sum(&shape.layers[0], first_inputs.all(), turned_lines, pass),
                false => pass.sum(shape, index, weights),
            }
            if index == last && self.coding.is_some() {
                errors.shown = Coding::of(shape.layers[last].activation)
                    .map_or(f64::NAN, |coding| cross_entropy_of_sums(pass, labels, coding));
            }
            match batch.dropout.filter(|_| index < last) {
                Some(dropout) => {
                    pass.activate_scaled(shape, index, dropout.mask(index, block.start))
                }
                None => pass.activate(shape, index, keep_slopes),
            }
        }
        for (output, spread) in self.spreads.iter().enumerate() {
            let (wanted, found) =
                (pass.deltas[last].line_mut(output), pass.values[last + 1].line(output));
            update(wanted, found, |wanted, found| flushed(wanted - found));
            if !shape.softmax {
                let squares = pass.squared_error(output);
                errors.loss += self.loss.settle(pass, output, squares);
                errors.shown += if self.has_classes { 0.0 } else { squares * spread * spread };
                if keep_slopes && self.loss == Loss::CrossEntropy {
                    // The logistic's `f·(1 − f)` cancels against the derivative of the logarithms.
                    let steepness = shape.layers[last].activation.parameter;
                    pass.slopes[last].line_mut(output).fill(T::of(steepness));
                }
            }
        }
        if shape.softmax {
            errors.loss = pass.cross_entropy(labels);
            errors.shown = errors.loss;
        }
        errors
    }
}

/// The cross-entropy that [`Mlp::with_softmax`] would have, while the outputs are still sums.
fn cross_entropy_of_sums<T: Real>(pass: &Pass<T>, labels: &[usize], coding: Coding) -> f64 {
    let (sums, classes) = (pass.outputs(), pass.outputs().count().max(2));
    let surprise = |(row, (&label, weight)): (usize, (&usize, &T))| {
        let evidence = |class: usize| {
            let unit = (class + sums.count()).checked_sub(classes);
            unit.map_or(0.0, |unit| coding.evidence(sums.line(unit)[row].widen()))
        };
        let most = (0..classes).map(evidence).fold(f64::MIN, f64::max);
        let total: f64 = (0..classes).map(|class| (evidence(class) - most).exp()).sum();
        weight.widen() * (total.ln() + most - evidence(label))
    };
    labels.iter().zip(&pass.row_weights).enumerate().map(surprise).sum()
}

impl<T: Real> Scratch<T> {
    /// Adds `Σ δ·x` over the block to `descent`, or with `replace` writes it there.
    ///
    /// With the inputs turned to lie along the lines, a unit's gradient is a combination of lines.
    /// Dot products along a short batch would spend most of their time adding up lanes.
    fn add_descent(&mut self, shape: &Network, replace: bool, descent: &mut [T]) {
        let Self { pass, first_inputs, turned_lines, products, dots, .. } = self;
        for (index, layer) in shape.layers.iter().enumerate() {
            let (deltas, values) = (pass.deltas[index].all(), &pass.values[index]);
            // The biases, and all weights of a narrow layer, do not repay the turning.
            let turned = if layer.units > NARROW_UNITS { layer.inputs } else { 0 };
            let dotted = layer.unit_len() - turned;
            dots.clear();
            dots.resize(layer.units * dotted, 0.0);
            add_dots(dots, dotted, deltas, values.part(turned..layer.unit_len()));
            let (descent, unit_len) = (&mut descent[layer.weights()], layer.unit_len());
            if turned > 0 {
                if index > 0 {
                    turned_lines.reshape(first_inputs.count(), turned);
                    transpose(turned_lines.all_mut(), values.part(0..turned));
                }
                let inputs = if index == 0 { first_inputs.all() } else { turned_lines.all() };
                let deltas = Coefficients::of_lines(deltas);
                if let Some(in_place) =
                    LinesMut::within(descent, unit_len, turned).filter(|_| replace)
                {
                    combine(in_place, deltas, inputs);
                } else {
                    products.reshape(layer.units, turned);
                    combine(products.all_mut(), deltas, inputs);
                    for (unit, sums) in descent.chunks_exact_mut(unit_len).enumerate() {
                        let terms = &products.line(unit)[..turned];
                        match replace {
                            true => sums[..turned].copy_from_slice(terms),
                            false => update(sums, terms, |sum, term| sum + term),
                        }
                    }
                }
            }
            for (sums, dots) in descent.chunks_exact_mut(unit_len).zip(dots.chunks_exact(dotted)) {
                for (sum, &term) in sums[turned..].iter_mut().zip(dots) {
                    *sum = T::of(term) + if replace { T::zero() } else { *sum };
                }
            }
        }
    }
}
