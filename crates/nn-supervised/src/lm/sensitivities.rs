//! How each unit's sum moves the residuals: the left half of every Jacobian entry.
//!
//! The Jacobian's entry for a weight is `δ·x`, the sensitivity of the unit that the weight enters
//! times the value that it carries. A row has one residual for each output, weighted so that `JᵀJ`
//! is the Gauss–Newton matrix of the loss. For softmax that matrix has `diag(p) − p·pᵀ` at the
//! outputs, which is `Σₖ vₖ·vₖᵀ` with `vₖ = √pₖ·(eₖ − p)`.

use nn_core::{Lines, LinesRef, Real};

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
    /// For each layer, a line for each unit under the first residual, then under the second, ….
    deltas: Vec<Lines<T>>,
    pub(super) residuals: usize,
    slopes: Lines<T>,
    root_weights: Vec<T>,
}

impl<T: Real> Sensitivities<T> {
    /// The line of each unit of `layer`, under one residual.
    #[inline(always)]
    pub(super) fn deltas(&self, layer: usize, residual: usize) -> LinesRef<'_, T> {
        let units = self.deltas[layer].count() / self.residuals;
        self.deltas[layer].part(residual * units..(residual + 1) * units)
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
        let (layers, width) = (network.layers.len(), pass.row_weights.len());
        self.inputs.resize_with(layers, Lines::default);
        self.deltas.resize_with(layers, Lines::default);
        for (inputs, values) in self.inputs.iter_mut().zip(&pass.values) {
            narrow(inputs, values, |value| value);
        }
        self.root_weights.clear();
        self.root_weights.resize(width, T::zero());
        update(&mut self.root_weights, &pass.row_weights, |_, weight| T::of(weight).sqrt());
        self.residuals = if as_one_output { 1 } else { network.outputs() };
        self.start_at_outputs(network, pass);
        for index in (0..layers).rev() {
            let (own, later) = self.deltas.split_at_mut(index + 1);
            let (deltas, next) = (&mut own[index], network.layers.get(index + 1));
            let units = if next.is_some() { network.layers[index].units } else { self.residuals };
            narrow(&mut self.slopes, &pass.slopes[index], significant::<T>);
            if let Some(next) = next {
                deltas.reshape(self.residuals * units, width);
                if as_one_output {
                    (0..units)
                        .for_each(|unit| deltas.line_mut(unit).copy_from_slice(later[0].line(0)));
                } else {
                    for residual in 0..self.residuals {
                        let of = |units| residual * units..(residual + 1) * units;
                        let from = later[0].part(of(next.units));
                        send_back(deltas.part_mut(of(units)), next, weights, from);
                    }
                }
            }
            for line in 0..deltas.count() {
                multiply(deltas.line_mut(line), self.slopes.line(line % units));
            }
        }
    }

    fn start_at_outputs(&mut self, network: &Network, pass: &Pass<f64>) {
        let outputs = self.residuals;
        let deltas = self.deltas.last_mut().expect("a network has a layer");
        deltas.reshape(outputs * outputs, self.root_weights.len());
        for residual in 0..outputs {
            for output in 0..outputs {
                let line = deltas.line_mut(residual * outputs + output);
                let own = if output == residual { 1.0 } else { 0.0 };
                update(line, &self.root_weights, |_, root| root * T::of(own));
                if network.softmax {
                    let (ours, theirs) =
                        (pass.outputs().line(residual), pass.outputs().line(output));
                    update(line, theirs, |_, p| T::of(significant::<T>(own - p)));
                    update(line, ours, |gap, p| gap * T::of(significant::<T>(p)).sqrt());
                    multiply(line, &self.root_weights);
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
