//! The Hebbian rules averaged over all rows.
//!
//! The mean of `y·x` is `C·w`, with `C` the rows' second moments. At the rate `1/mean(y²)`, the
//! averaged step of Sanger's rule replaces `w` by `C·w`, less its parts along the earlier units.
//! That is orthogonal iteration, which converges whatever the units of the table.

use std::ops::Range;

use nn_core::kernels::dot;
use nn_core::linalg::{Operand, add_gram, product};
use nn_core::nalgebra::DMatrix;
use nn_core::parallel::{Shares, blocks};
use nn_core::training::{Score, Step, Trainer};
use nn_core::{Observer, Scaler, Stop, Update};

use super::{HebbLayer, HebbRule};
use crate::Error;
use crate::principal::scatter_times;
use crate::rows::{BLOCK_ROWS, normalize, read_scaled};

/// Training ends when no weight changes by more than this.
const SMALL_CHANGE: f64 = 1e-9;
/// A variance below this share of the total is rounding.
const NEGLIGIBLE: f64 = 1e-14;
const MOST_GRAM_COLUMNS: usize = 4096;

/// `C`, in whichever form is smaller.
enum SecondMoments {
    Gram(DMatrix<f64>),
    /// The scaled rows, one after another.
    Rows(Vec<f64>),
}

pub(super) struct Batch {
    moments: SecondMoments,
    rows: f64,
    /// The mean squared length of a row.
    total: f64,
    /// A column for each unit.
    weights: DMatrix<f64>,
    rule: HebbRule,
}

fn gram_of(rows: &DMatrix<f64>, scaler: &Scaler) -> DMatrix<f64> {
    let columns = rows.ncols();
    let part = |share: Range<usize>| {
        let (mut gram, mut cells) = (DMatrix::zeros(columns, columns), Vec::new());
        for block in blocks(share, 2 * BLOCK_ROWS) {
            read_scaled(rows, block.clone(), scaler, &mut cells);
            add_gram(&mut gram, Operand::by_columns(&cells, columns, block.len()).transposed());
        }
        gram
    };
    let shares = Shares::new(rows.nrows(), columns * (columns + 32), 2 * columns);
    let mut gram = shares.reduce(part, |early, late| early + late);
    gram.fill_upper_triangle_with_lower_triangle();
    gram
}

impl Batch {
    pub(super) fn new(rows: &DMatrix<f64>, layer: &HebbLayer, rule: HebbRule) -> Self {
        let (moments, squares) = if rows.ncols() <= rows.nrows().min(MOST_GRAM_COLUMNS) {
            let gram = gram_of(rows, &layer.scaler);
            let squares = gram.trace();
            (SecondMoments::Gram(gram), squares)
        } else {
            let mut cells = Vec::new();
            read_scaled(rows, 0..rows.nrows(), &layer.scaler, &mut cells);
            let squares = dot(&cells, &cells);
            (SecondMoments::Rows(cells), squares)
        };
        let weights =
            DMatrix::from_column_slice(layer.inputs(), layer.components(), &layer.weights);
        let rows = rows.nrows() as f64;
        Self { moments, rows, total: squares / rows, weights, rule }
    }
}

/// Takes from `unit` its parts along the `earlier` units, which have length 1. The second round
/// removes what rounding left.
fn deflate(unit: &mut [f64], earlier: &[f64]) {
    for other in earlier.chunks_exact(unit.len()).cycle().take(2 * earlier.len() / unit.len()) {
        let along = dot(unit, other);
        unit.iter_mut().zip(other).for_each(|(weight, other)| *weight -= along * other);
    }
}

impl Trainer for Batch {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let pulls = match &self.moments {
            SecondMoments::Gram(gram) => product(Operand::of(gram), Operand::of(&self.weights)),
            SecondMoments::Rows(cells) => scatter_times(cells, &self.weights),
        };
        let (columns, mut pulls) = (self.weights.nrows(), pulls / self.rows);
        let (mut held, mut change) = (0.0, 0.0);
        for (at, pull) in pulls.as_mut_slice().chunks_exact_mut(columns).enumerate() {
            let (earlier, later) = self.weights.as_mut_slice().split_at_mut(at * columns);
            let unit = &mut later[..columns];
            let earlier = if self.rule == HebbRule::Plain { &[] } else { &*earlier };
            deflate(pull, earlier);
            let variance = dot(pull, pull).sqrt();
            if variance <= NEGLIGIBLE * self.total {
                // The rows have no more directions, so any that is left will do.
                pull.copy_from_slice(unit);
                deflate(pull, earlier);
            }
            normalize(pull);
            held = if earlier.is_empty() { variance } else { held + variance };
            change = pull
                .iter()
                .zip(&*unit)
                .fold(change, |most, (new, old)| (new - old).abs().max(most));
            unit.copy_from_slice(pull);
        }
        if observer.wants_updates() {
            observer.update(&Update { epoch, row: None, weights: self.weights.as_slice() });
        }
        let missed = if self.total.is_finite() { (self.total - held).max(0.0) } else { self.total };
        let score = Score { training: missed.sqrt(), validation: None };
        Ok(if change <= SMALL_CHANGE {
            Step::Finished(score, Stop::SmallStep)
        } else {
            Step::Moved(score)
        })
    }

    fn weights(&mut self) -> &[f64] {
        self.weights.as_slice()
    }
}
