//! How each unit's sum moves the residuals: the left half of every Jacobian entry.
//!
//! The Jacobian's entry for a weight is `δ·x`, the sensitivity of the unit that the weight enters
//! times the value that it carries. A row has one residual for each output, weighted so that `JᵀJ`
//! is the Gauss–Newton matrix of the loss. For softmax that matrix has `diag(p) − p·pᵀ` at the
//! outputs, which is `Σₖ vₖ·vₖᵀ` with `vₖ = √pₖ·(eₖ − p)`.
//!
//! The output units' own sensitivities are never listed, as there are outputs² of them. Summed over
//! the residuals, the product of output unit `k`'s with those of any unit `g` is just `ρₖ·δₖg`, where
//! `ρₖ` is `f′ₖ` times the root of the row's weight, and under softmax times `√pₖ` too.

use nn_core::{Lines, Real, vectorized};

use crate::Network;
use crate::pass::{Pass, multiply, send_back, update};

/// Slopes and probabilities below this count as zero. Their products could be subnormal in `f32`,
/// which some processors handle a hundred times more slowly.
const NEGLIGIBLE: f64 = 1e-9;

/// The inputs and sensitivities of every layer for a block of rows.
#[derive(Debug, Default)]
pub(super) struct Sensitivities<T> {
    /// What enters each layer.
    pub(super) inputs: Vec<Lines<T>>,
    /// For each hidden layer, a line for each unit under the first residual, then the second, ….
    deltas: Vec<Lines<T>>,
    residuals: usize,
    units: Vec<usize>,
    /// `ρₖ` for each output unit, and its sensitivity under its own residual.
    roots: Lines<T>,
    own: Lines<T>,
    /// Under softmax, `ρₖ·√pₖ` and its negative; otherwise no lines.
    shares: [Lines<T>; 2],
    slopes: Lines<T>,
    /// The lines `pₖ·f′ₖ`, and what they send back to the last hidden layer.
    mixed: [Lines<f64>; 2],
}

impl<T: Real> Sensitivities<T> {
    /// How many products make up the sum for two units, of which the later is in `layer`.
    pub(super) fn terms(&self, layer: usize) -> usize {
        if layer == self.deltas.len() { 1 } else { self.residuals }
    }

    /// The factors of one of those products, for unit `h` of a later layer and `g` of an earlier.
    #[inline(always)]
    pub(super) fn factors(
        &self,
        (later, earlier): (usize, usize),
        (h, g): (usize, usize),
        term: usize,
    ) -> [&[T]; 2] {
        let last = self.deltas.len();
        match (later == last, earlier == last) {
            (false, _) => [self.hidden(later, term, h), self.hidden(earlier, term, g)],
            (true, false) => [self.roots.line(h), self.hidden(earlier, h, g)],
            (true, true) if h == g => [self.roots.line(h), self.own.line(h)],
            (true, true) => [self.shares[0].line(h), self.shares[1].line(g)],
        }
    }

    /// The sensitivity of one residual of `row` to any unit.
    pub(super) fn delta(&self, pass: &Pass<f64>, at: (usize, usize), unit: (usize, usize)) -> f64 {
        let ((residual, row), (layer, unit)) = (at, unit);
        if layer < self.deltas.len() {
            self.hidden(layer, residual, unit)[row].widen()
        } else if unit == residual {
            self.own.line(unit)[row].widen()
        } else if self.shares[1].count() > 0 {
            self.shares[1].line(unit)[row].widen() * pass.outputs().line(residual)[row].sqrt()
        } else {
            0.0
        }
    }

    #[inline(always)]
    fn hidden(&self, layer: usize, residual: usize, unit: usize) -> &[T] {
        self.deltas[layer].line(residual * self.units[layer] + unit)
    }

    /// Copies what entered each layer in a forward pass.
    pub(super) fn take_inputs(&mut self, pass: &Pass<f64>) {
        self.inputs.resize_with(pass.slopes.len(), Lines::default);
        for (inputs, values) in self.inputs.iter_mut().zip(&pass.values) {
            narrow(inputs, values, |value| value);
        }
    }

    /// Computes them from a forward pass with slopes and row weights.
    ///
    /// With `as_one_output`, they are those of a single linear output whose weights are all 1.
    pub(super) fn compute(
        &mut self,
        network: &Network,
        weights: &[T],
        pass: &Pass<f64>,
        as_one_output: bool,
    ) {
        let (last, width) = (network.layers.len() - 1, pass.row_weights.len());
        self.deltas.resize_with(last, Lines::default);
        self.residuals = if as_one_output { 1 } else { network.outputs() };
        self.units.clear();
        self.units.extend(network.layers.iter().map(|layer| layer.units));
        self.start_at_outputs(network, pass);
        for index in (0..last).rev() {
            let (units, next) = (network.layers[index].units, &network.layers[index + 1]);
            self.deltas[index].reshape(self.residuals * units, width);
            if index + 1 == last {
                self.leave_outputs(network, pass, as_one_output);
            } else {
                let (own, later) = self.deltas.split_at_mut(index + 1);
                for residual in 0..self.residuals {
                    let of = |units| residual * units..(residual + 1) * units;
                    let from = later[0].part(of(next.units));
                    send_back(own[index].part_mut(of(units)), next, weights, from);
                }
            }
            narrow(&mut self.slopes, &pass.slopes[index], significant::<T>);
            for line in 0..self.residuals * units {
                multiply(self.deltas[index].line_mut(line), self.slopes.line(line % units));
            }
        }
    }

    fn start_at_outputs(&mut self, network: &Network, pass: &Pass<f64>) {
        let (slopes, width) = (&pass.slopes[self.deltas.len()], pass.row_weights.len());
        self.roots.reshape(self.residuals, width);
        self.own.reshape(self.residuals, width);
        let classes = if network.softmax { self.residuals } else { 0 };
        self.shares.iter_mut().for_each(|shares| shares.reshape(classes, width));
        let root_of = |p: f64| T::of(significant::<T>(p)).sqrt();
        for output in 0..self.residuals {
            let (root, own) = (self.roots.line_mut(output), self.own.line_mut(output));
            update(root, &pass.row_weights, |_, weight| T::of(weight).sqrt());
            update(root, slopes.line(output), |root, slope| root * T::of(significant::<T>(slope)));
            own.copy_from_slice(root);
            if network.softmax {
                let (p, [share, negative]) = (pass.outputs().line(output), &mut self.shares);
                let share = share.line_mut(output);
                share.copy_from_slice(root);
                update(share, p, |cell, p| cell * T::of(significant::<T>(p)));
                update(negative.line_mut(output), share, |_, share| -share);
                update(root, p, |root, p| root * root_of(p));
                update(own, p, |_, p| T::of(significant::<T>(1.0 - p)));
                multiply(own, root);
            }
        }
    }

    /// Fills the last hidden layer's lines, still without its slopes: `ρₖ·wₖg`, or under softmax
    /// `√(weight·pₖ)·(f′ₖ·wₖg − Σⱼ pⱼ·f′ⱼ·wⱼg)`.
    fn leave_outputs(&mut self, network: &Network, pass: &Pass<f64>, as_one_output: bool) {
        let (layer, last) = (network.output_layer(), self.deltas.len());
        let (deltas, [mixed, means]) = (&mut self.deltas[last - 1], &mut self.mixed);
        let (slopes, width) = (&pass.slopes[last], deltas.width());
        if network.softmax {
            narrow(mixed, pass.outputs(), |p| p);
            (0..layer.units).for_each(|unit| multiply(mixed.line_mut(unit), slopes.line(unit)));
            means.reshape(layer.inputs, width);
            send_back(means.all_mut(), &layer, &network.weights, mixed.all());
            self.slopes.reshape(1, width);
        }
        for residual in 0..self.residuals {
            if network.softmax {
                let root = self.slopes.line_mut(0);
                update(root, pass.outputs().line(residual), |_, p| T::of(significant::<T>(p)));
                update(root, &pass.row_weights, |p, weight| (p * T::of(weight)).sqrt());
            }
            for unit in 0..layer.inputs {
                let line = deltas.line_mut(residual * layer.inputs + unit);
                let at = layer.weight_index(residual, unit);
                let weight = if as_one_output { 1.0 } else { network.weights[at] };
                if network.softmax {
                    let terms = slopes.line(residual).iter().zip(means.line(unit));
                    let cells = line.iter_mut().zip(self.slopes.line(0)).zip(terms);
                    vectorized(
                        #[inline(always)]
                        || {
                            for ((cell, &root), (slope, mean)) in cells {
                                *cell = root * T::of(significant::<T>(slope * weight - mean));
                            }
                        },
                    );
                } else {
                    update(line, self.roots.line(residual), move |_, root| root * T::of(weight));
                }
            }
        }
    }
}

#[inline(always)]
fn significant<T: Real>(value: f64) -> f64 {
    let is_single = size_of::<T>() < size_of::<f64>();
    if is_single && value.abs() < NEGLIGIBLE { 0.0 } else { value }
}

fn narrow<T: Real>(to: &mut Lines<T>, from: &Lines<f64>, adjust: impl Fn(f64) -> f64) {
    to.reshape(from.count(), from.width());
    for line in 0..from.count() {
        update(to.line_mut(line), from.line(line), |_, value| T::of(adjust(value)));
    }
}
