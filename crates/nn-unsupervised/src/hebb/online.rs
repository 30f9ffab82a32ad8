//! The Hebbian rules, row by row.

use nn_core::kernels::{dot, prefetch, sum_pairs};
use nn_core::parallel::blocks;
use nn_core::training::{Score, Step, Trainer};
use nn_core::{Observer, RowSequence, Update, vectorized};
use nn_neuron::rules;

use super::{HebbLayer, HebbRule};
use crate::rows::{BLOCK_ROWS, ROWS_AHEAD, normalize, read_scaled};
use crate::{Columns, Decay, Error};

#[derive(Clone, Copy)]
pub(super) enum Rate {
    /// Used as it is.
    Given(Decay),
    /// Divided by the mean squared length of the rows, and lowered for a row far longer.
    Relative(Decay),
}

pub(super) struct Online {
    /// The scaled rows, one after another.
    cells: Vec<f64>,
    mean_square: f64,
    sequence: RowSequence,
    rate: Rate,
    epochs: usize,
    layer: Layer,
}

struct Layer {
    rule: HebbRule,
    weights: Vec<f64>,
    outputs: Vec<f64>,
    residual: Vec<f64>,
}

impl Layer {
    /// Learns from `row`. Returns the squared length of what the units missed of it.
    #[inline(always)]
    fn learn(&mut self, row: &[f64], rate: f64) -> f64 {
        let Self { rule, weights, outputs, residual } = self;
        let dot = |a: &[f64], b: &[f64]| sum_pairs(a, b, |a, b| a * b);
        for (output, unit) in outputs.iter_mut().zip(weights.chunks_exact(row.len())) {
            *output = dot(unit, row);
        }
        residual.copy_from_slice(row);
        // Plain units all learn one direction, and have any length.
        let (counted, first_length) = match rule {
            HebbRule::Plain => (1, dot(&weights[..row.len()], &weights[..row.len()])),
            HebbRule::Oja => (outputs.len(), 1.0),
            HebbRule::Sanger => (0, 1.0),
        };
        for (unit, output) in weights.chunks_exact(row.len()).zip(&*outputs).take(counted) {
            let along = output / first_length.max(f64::MIN_POSITIVE);
            residual.iter_mut().zip(unit).for_each(|(rest, weight)| *rest -= along * weight);
        }
        for (unit, &output) in weights.chunks_exact_mut(row.len()).zip(&*outputs) {
            match rule {
                HebbRule::Plain => rules::hebb(unit, row, output, rate),
                HebbRule::Oja => rules::hebb(unit, residual, output, rate),
                HebbRule::Sanger => rules::sanger(unit, residual, output, rate),
            }
        }
        dot(residual, residual)
    }
}

impl Online {
    pub(super) fn new(
        rows: &dyn Columns,
        start: &HebbLayer,
        rule: HebbRule,
        (rate, epochs): (Rate, usize),
        sequence: RowSequence,
    ) -> Self {
        let (count, columns) = rows.shape();
        let (mut cells, mut scaled) = (Vec::with_capacity(count * columns), Vec::new());
        for block in blocks(0..count, BLOCK_ROWS) {
            read_scaled(rows, block, &start.scaler, &mut scaled);
            cells.extend_from_slice(&scaled);
        }
        let mean_square = (dot(&cells, &cells) / count as f64).max(f64::MIN_POSITIVE);
        let (outputs, residual) = (vec![0.0; start.components()], vec![0.0; start.inputs()]);
        let layer = Layer { rule, weights: start.weights.clone(), outputs, residual };
        Self { cells, mean_square, sequence, rate, epochs, layer }
    }
}

/// The most that a relative rate times a row's squared length may be, for the rule to be stable.
const STABLE_STEP: f64 = 0.3;

impl Trainer for Online {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let (Rate::Given(decay) | Rate::Relative(decay)) = self.rate;
        let (rate, relative) =
            (decay.at(epoch, self.epochs), matches!(self.rate, Rate::Relative(_)));
        let (columns, rows, mut missed) =
            (self.layer.residual.len(), self.sequence.next_epoch(), 0.0);
        for (step, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(step + ROWS_AHEAD) {
                prefetch(&self.cells[later * columns..][..columns]);
            }
            let cells = &self.cells[row * columns..][..columns];
            let rate = if relative {
                (rate / self.mean_square).min(STABLE_STEP / dot(cells, cells))
            } else {
                rate
            };
            missed += vectorized(
                #[inline(always)]
                || self.layer.learn(cells, rate),
            );
            if relative && self.layer.rule == HebbRule::Plain {
                for unit in self.layer.weights.chunks_exact_mut(columns) {
                    normalize(unit);
                }
            }
            if observer.wants_updates() {
                observer.update(&Update { epoch, row: Some(row), weights: &self.layer.weights });
            }
        }
        Ok(Step::Moved(Score { training: (missed / rows.len() as f64).sqrt(), validation: None }))
    }

    fn weights(&mut self) -> &[f64] {
        &self.layer.weights
    }
}
