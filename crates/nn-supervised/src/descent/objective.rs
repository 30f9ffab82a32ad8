//! The error of a network on a batch of rows, and its gradient.

use std::borrow::Cow;
use std::ops::Range;

use nn_core::kernels::{Coefficients, combine, dot, transpose};
use nn_core::parallel::{Pool, Shares, blocks};
use nn_core::{Lines, Real, check, vectorized};
use nn_neuron::{Activation, Curve};

use super::dropout::Dropout;
use super::flushed;
use super::loss::{Errors, Loss};
use crate::classes::Coding;
use crate::pass::{Pass, update};
use crate::records::Records;
use crate::{FitError, Mlp, MlpConfig, Network};

const BLOCK_ROWS: usize = 128;
/// Fewer rows do not repay a gradient of their own.
const LEAST_SHARE_ROWS: usize = 256;
/// The rational curve's `a` must stay above zero.
const LEAST_RATIONAL_PARAMETER: f64 = 1e-6;

/// Some rows to measure.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a, T> {
    pub(super) records: &'a Records<T>,
    /// Which of them, unless all.
    pub(super) chosen: Option<&'a [usize]>,
    pub(super) dropout: Option<Dropout>,
}

impl<'a, T: Real> Batch<'a, T> {
    pub(super) fn all(records: &'a Records<T>) -> Self {
        Self { records, chosen: None, dropout: None }
    }

    pub(super) fn of(records: &'a Records<T>, chosen: &'a [usize]) -> Self {
        Self { records, chosen: Some(chosen), dropout: None }
    }

    fn len(&self) -> usize {
        self.chosen.map_or(self.records.len(), <[usize]>::len)
    }
}

/// A network's mean error as a function of its parameters: the weights, and then the `a` of each
/// layer that learns it.
#[derive(Debug)]
pub(super) struct Objective<T> {
    /// The layers, without their weights.
    pub(super) shape: Network,
    /// The layers that learn their `a`.
    pub(super) learning: Vec<usize>,
    loss: Loss,
    /// For classes without softmax.
    coding: Option<Coding>,
    /// Each target's spread, as a share of the widest.
    spreads: Vec<f64>,
    widest_spread: f64,
    has_classes: bool,
    scratch: Pool<Scratch<T>>,
}

#[derive(Debug, Default)]
struct Scratch<T> {
    pass: Pass<T>,
    labels: Vec<usize>,
    /// What enters the first layer and a later one, with a line for each row.
    first_inputs: Lines<T>,
    later_inputs: Lines<T>,
    /// One layer's gradient, with a line for each unit.
    products: Lines<T>,
}

impl<T: Real> Objective<T> {
    pub(super) fn new(config: &MlpConfig, model: &Mlp, classes: bool) -> Result<Self, FitError> {
        let Network { layers, softmax, .. } = &model.network;
        let last = layers.len() - 1;
        let learns = |&index: &usize| {
            let activation = layers[index].activation;
            let is_plain_output = index == last && activation.curve == Curve::Linear;
            config.learn_activation && activation.has_learnable_parameter() && !is_plain_output
        };
        let learning: Vec<usize> = (0..=last).filter(learns).collect();
        if config.learn_activation && learning.is_empty() {
            return Err(FitError::NoParameter(layers[0].activation));
        }
        for a in learning.iter().map(|&index| layers[index].activation.parameter) {
            check::setting("a learned activation parameter", a, a != 0.0, "other than 0")?;
        }
        let spreads = model.target_scaler.spreads();
        let widest_spread = spreads.iter().copied().fold(0.0, f64::max);
        Ok(Self {
            shape: Network { layers: layers.clone(), softmax: *softmax, weights: Vec::new() },
            learning,
            loss: Loss::choose(config.loss, &model.network)?,
            coding: (classes && !softmax)
                .then(|| Coding::of(layers[last].activation))
                .transpose()?,
            spreads: spreads.iter().map(|spread| spread / widest_spread).collect(),
            widest_spread,
            has_classes: classes,
            scratch: Pool::default(),
        })
    }

    pub(super) fn weight_count(&self) -> usize {
        self.shape.output_layer().weights().end
    }

    pub(super) fn parameters_of(&self, network: &Network) -> Vec<T> {
        let learned = self.learning.iter().map(|&index| network.layers[index].activation.parameter);
        network.weights.iter().copied().chain(learned).map(T::of).collect()
    }

    /// The layers with the activations that `parameters` hold.
    pub(super) fn shape_at<U: Real>(&self, parameters: &[U]) -> Cow<'_, Network> {
        let mut shape = Cow::Borrowed(&self.shape);
        for (&index, a) in self.learning.iter().zip(&parameters[self.weight_count()..]) {
            let activation = &mut shape.to_mut().layers[index].activation;
            activation.parameter = match activation.curve {
                Curve::Rational { .. } => a.widen().max(LEAST_RATIONAL_PARAMETER),
                _ => a.widen(),
            };
        }
        shape
    }

    /// The RMSE in the targets' units, or the mean cross-entropy.
    pub(super) fn score(&self, errors: Errors) -> f64 {
        let mean = errors.shown / errors.rows as f64;
        match self.has_classes {
            true => mean,
            false => (mean / self.spreads.len() as f64).sqrt() * self.widest_spread,
        }
    }

    pub(super) fn errors(&self, parameters: &[T], batch: Batch<T>) -> Errors {
        let shape = self.shape_at(parameters);
        Shares::new(batch.len(), 2 * parameters.len(), LEAST_SHARE_ROWS)
            .reduce(|share| self.of_share(&shape, parameters, batch, share, None), Errors::merge)
    }

    /// Also writes the mean over the batch of `−∂E/∂p` to `descent`.
    pub(super) fn descent(&self, parameters: &[T], batch: Batch<T>, descent: &mut [T]) -> Errors {
        let shape = self.shape_at(parameters);
        let shares = Shares::new(batch.len(), 3 * parameters.len(), LEAST_SHARE_ROWS);
        let errors = if shares.count() == 1 {
            self.of_share(&shape, parameters, batch, 0..batch.len(), Some(descent))
        } else {
            let of_share = |share| {
                let mut part = vec![T::zero(); parameters.len()];
                (self.of_share(&shape, parameters, batch, share, Some(&mut part)), part)
            };
            let (errors, sum) = shares.reduce(of_share, |mut early, late| {
                update(&mut early.1, &late.1, |sum, term| sum + term);
                (early.0.merge(late.0), early.1)
            });
            descent.copy_from_slice(&sum);
            errors
        };
        // A layer sees only `a·w`, or `w/a` on the rational curve. So the slope in `a` follows
        // from the slopes in its weights, as `±Σ w·∂E/∂w / a`.
        for (at, &index) in (self.weight_count()..).zip(&self.learning) {
            let layer = shape.layers[index];
            let along = dot(&parameters[layer.weights()], &descent[layer.weights()]).widen();
            descent[at] = T::of(match layer.activation {
                Activation { parameter: 0.0, .. } => 0.0,
                Activation { curve: Curve::Rational { .. }, parameter } => -along / parameter,
                Activation { parameter, .. } => along / parameter,
            });
        }
        errors
    }

    fn of_share(
        &self,
        shape: &Network,
        weights: &[T],
        batch: Batch<T>,
        share: Range<usize>,
        mut descent: Option<&mut [T]>,
    ) -> Errors {
        let per_row = T::of(1.0 / batch.len() as f64);
        self.scratch.with(|scratch| {
            let mut errors = Errors::default();
            for block in blocks(share, BLOCK_ROWS) {
                let is_first = errors.rows == 0;
                self.load(scratch, batch, block.clone());
                let dropout = batch.dropout.map(|dropout| (dropout, block.start));
                errors =
                    errors.merge(self.forward(scratch, shape, weights, dropout, descent.is_some()));
                if let Some(descent) = &mut descent {
                    scratch.pass.weigh_residuals();
                    scratch.pass.backward(shape, weights);
                    scratch.add_descent(shape, per_row, is_first, descent);
                }
            }
            errors
        })
    }

    /// Fills the input lines and the row weights, and puts the targets in the output deltas.
    fn load(&self, scratch: &mut Scratch<T>, batch: Batch<T>, block: Range<usize>) {
        let Scratch { pass, labels, first_inputs, .. } = scratch;
        let (unit_len, outputs) = (self.shape.layers[0].unit_len(), self.shape.outputs());
        pass.prepare(&self.shape, block.len());
        first_inputs.reshape(block.len(), unit_len);
        let record = |at: usize| batch.records.get(batch.chosen.map_or(at, |chosen| chosen[at]));
        for (row, at) in block.clone().enumerate() {
            first_inputs.line_mut(row)[..unit_len].copy_from_slice(record(at).inputs);
        }
        transpose(pass.values[0].all_mut(), first_inputs.all());

        let wanted = pass.deltas.last_mut().expect("a network has a layer");
        wanted.reshape(outputs, block.len());
        let (no, yes) = self.coding.map_or((0.0, 1.0), |coding| (coding.no, coding.yes));
        (0..outputs).for_each(|output| wanted.line_mut(output).fill(T::of(no)));
        labels.clear();
        pass.row_weights.clear();
        for (row, record) in block.map(record).enumerate() {
            pass.row_weights.push(record.weight);
            if self.has_classes {
                let (label, unit) = (record.label(), record.label().min(outputs - 1));
                labels.push(label);
                if self.coding.is_none() || Coding::is_for(unit, outputs, label) {
                    wanted.line_mut(unit)[row] = T::of(yes);
                }
            } else {
                for (output, &target) in record.targets.iter().enumerate() {
                    wanted.line_mut(output)[row] = target;
                }
            }
        }
        pass.row_weights.resize(wanted.width(), T::zero());
    }

    /// Runs a loaded block through the network, and leaves `−∂E/∂y` in the output deltas.
    fn forward(
        &self,
        Scratch { pass, labels, first_inputs, .. }: &mut Scratch<T>,
        shape: &Network,
        weights: &[T],
        dropout: Option<(Dropout, usize)>,
        keep_slopes: bool,
    ) -> Errors {
        let last = shape.layers.len() - 1;
        let mut errors = Errors { rows: first_inputs.count(), ..Errors::default() };
        for index in 0..=last {
            pass.sum(shape, index, weights);
            if index == last && self.coding.is_some() {
                errors.shown = Coding::of(shape.layers[last].activation)
                    .map_or(f64::NAN, |coding| cross_entropy_of_sums(pass, labels, coding));
            }
            pass.activate(shape, index, keep_slopes);
            if let Some((dropout, first_row)) = dropout.filter(|_| index < last) {
                dropout.apply(
                    index,
                    first_row,
                    &mut pass.values[index + 1],
                    &mut pass.slopes[index],
                );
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
    /// Adds `factor·Σ δ·x` over the block to `descent`, or with `replace` writes it there.
    ///
    /// With the inputs turned to lie along the lines, a unit's gradient is a combination of lines.
    /// Dot products along a short batch would spend most of their time adding up lanes.
    fn add_descent(&mut self, shape: &Network, factor: T, replace: bool, descent: &mut [T]) {
        let Self { pass, first_inputs, later_inputs, products, .. } = self;
        for (index, layer) in shape.layers.iter().enumerate() {
            if index > 0 {
                later_inputs.reshape(first_inputs.count(), layer.unit_len());
                transpose(later_inputs.all_mut(), pass.values[index].all());
            }
            let inputs = if index == 0 { first_inputs.all() } else { later_inputs.all() };
            products.reshape(layer.units, layer.unit_len());
            combine(products.all_mut(), Coefficients::of_lines(pass.deltas[index].all()), inputs);
            let units = descent[layer.weights()].chunks_exact_mut(layer.unit_len());
            vectorized(
                #[inline(always)]
                || {
                    for (unit, sums) in units.enumerate() {
                        for (sum, &term) in sums.iter_mut().zip(products.line(unit)) {
                            *sum = term.mul_add(factor, if replace { T::zero() } else { *sum });
                        }
                    }
                },
            );
        }
    }
}
