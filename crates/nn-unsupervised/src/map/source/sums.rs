//! The sums from which a batch epoch moves the units.

use std::ops::Range;

use nn_core::kernels::sum_pairs;
use nn_core::parallel::{Shares, add_into};
use nn_core::{Real, vectorized};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Frame;
use crate::Error;

/// The sums of the rows that each unit wins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnitSums {
    /// For each unit: the sum of each column, the number of rows, and the number of cells in each
    /// of the gappy columns.
    pub(crate) totals: Vec<f64>,
    /// `Σx²` over all cells.
    pub(crate) squares: f64,
    columns: usize,
    gappy_columns: Vec<usize>,
}

impl UnitSums {
    /// The sums of no rows.
    pub(super) fn zeros(units: usize, frame: &Frame) -> Self {
        let (columns, gappy_columns) = (frame.columns(), frame.gappy_columns.clone());
        let len = units * (columns + 1 + gappy_columns.len());
        // Zeros that the system supplies would fault twice, when read and when written. The hint
        // keeps the compiler from asking for those.
        let mut totals = std::hint::black_box(Vec::with_capacity(len));
        totals.resize(len, 0.0);
        Self { totals, squares: 0.0, columns, gappy_columns }
    }

    /// The sums of so many rows as `counts` gives for each unit, all at its `weights`.
    pub(crate) fn of_units(
        weights: &[f64],
        counts: impl Iterator<Item = f64>,
        frame: &Frame,
    ) -> Self {
        let mut sums = Self::zeros(weights.len() / frame.columns(), frame);
        let (width, units) = (sums.width(), weights.chunks_exact(frame.columns()).zip(counts));
        for (totals, (weights, count)) in sums.totals.chunks_exact_mut(width).zip(units) {
            totals.fill(count);
            totals.iter_mut().zip(weights).for_each(|(total, weight)| *total *= weight);
        }
        sums
    }

    /// The same layout with other `totals`.
    pub(crate) fn with_totals(&self, totals: Vec<f64>) -> Self {
        Self { totals, gappy_columns: self.gappy_columns.clone(), ..*self }
    }

    /// The totals of one unit.
    #[inline(always)]
    fn width(&self) -> usize {
        self.columns + 1 + self.gappy_columns.len()
    }

    /// Adds a row that `unit` wins. Call it inside [`vectorized`], and [`close`](Self::close) at
    /// the end: until then the gappy columns count their missing cells, so that a
    /// complete row can pass them by.
    #[inline(always)]
    pub(super) fn add_row<T: Real>(&mut self, unit: usize, cells: &[T], has_gaps: bool) {
        let width = self.width();
        let (sums, counts) = self.totals[unit * width..][..width].split_at_mut(self.columns);
        counts[0] += 1.0;
        let pairs = sums.iter_mut().zip(cells);
        if !has_gaps {
            return pairs.for_each(|(sum, cell)| *sum += cell.widen());
        }
        pairs.for_each(|(sum, cell)| *sum += if cell.is_nan() { 0.0 } else { cell.widen() });
        for (gaps, &column) in counts[1..].iter_mut().zip(&self.gappy_columns) {
            *gaps += f64::from(cells[column].is_nan());
        }
    }

    /// Ends the adding of rows, whose cells have this sum of `squares`.
    pub(super) fn close(mut self, squares: f64) -> Self {
        let width = self.width();
        for totals in self.totals.chunks_exact_mut(width) {
            let hits = totals[self.columns];
            totals[self.columns + 1..].iter_mut().for_each(|count| *count = hits - *count);
        }
        Self { squares, ..self }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.totals.len() == other.totals.len()
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        add_into(&mut self.totals, &other.totals);
        self.squares += other.squares;
        self
    }

    /// These sums, if they suit so many `units` in `frame` and hold a row.
    pub(super) fn checked(self, units: usize, frame: &Frame) -> Result<Self, Error> {
        let suits = self.columns == frame.columns() && self.gappy_columns == frame.gappy_columns;
        if !suits || self.totals.len() != units * self.width() {
            return Err(Error::WrongAnswer);
        }
        if self.hits().any(|hits| hits > 0.0) { Ok(self) } else { Err(Error::NoUsableRows) }
    }

    /// The number of rows that each unit wins.
    pub(crate) fn hits(&self) -> impl Iterator<Item = f64> {
        self.totals.chunks_exact(self.width()).map(|totals| totals[self.columns])
    }

    /// Replaces each of `weights` by the mean of its cells, where it has any.
    pub(crate) fn write_means(&self, weights: &mut [f64]) {
        const TASK_CELLS: usize = 1 << 16;
        let units = TASK_CELLS.div_ceil(self.columns);
        let tasks = weights.par_chunks_mut(units * self.columns);
        tasks.zip(self.totals.par_chunks(units * self.width())).for_each(|(weights, totals)| {
            let units =
                weights.chunks_exact_mut(self.columns).zip(totals.chunks_exact(self.width()));
            let mut counts = vec![0.0; self.columns];
            vectorized(
                #[inline(always)]
                || {
                    for (weights, totals) in units {
                        self.write_counts(totals, &mut counts);
                        for ((weight, total), &count) in weights.iter_mut().zip(totals).zip(&counts)
                        {
                            *weight = if count > 0.0 { total / count } else { *weight };
                        }
                    }
                },
            );
        });
    }

    /// Writes the number of cells in each column, given one unit's `totals`.
    #[inline(always)]
    fn write_counts(&self, totals: &[f64], counts: &mut [f64]) {
        counts.fill(totals[self.columns]);
        let gappy = self.gappy_columns.iter().zip(&totals[self.columns + 1..]);
        gappy.for_each(|(&column, &count)| counts[column] = count);
    }

    /// The mean squared Euclidean distance between a row and its winner.
    pub(crate) fn mean_squared_distance(&self, weights: &[f64]) -> f64 {
        let part = |units: Range<usize>| {
            vectorized(
                #[inline(always)]
                || {
                    let mut squares = 0.0;
                    for unit in units {
                        let weights = &weights[unit * self.columns..][..self.columns];
                        let (sums, counts) =
                            self.totals[unit * self.width()..].split_at(self.columns);
                        let hits = counts[0];
                        squares += sum_pairs(weights, sums, |w, sum| w * (hits * w - 2.0 * sum));
                        let gappy = self.gappy_columns.iter().zip(&counts[1..]);
                        squares -= gappy
                            .map(|(&at, count)| (hits - count) * weights[at].powi(2))
                            .sum::<f64>();
                    }
                    squares
                },
            )
        };
        let shares = Shares::new(weights.len() / self.columns, 16 * self.width(), 1);
        let squares = self.squares + shares.reduce(part, |early, late| early + late);
        squares.max(0.0) / self.hits().sum::<f64>()
    }
}
