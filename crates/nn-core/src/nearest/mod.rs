//! Finding the units nearest to a row.
//!
//! Rows and units are stored one after another, and NaN is a missing cell, which distances skip.
//! The lowest unit wins a tie, unless rounding has parted it. There are three searches:
//!
//! - [`UnitLanes`] measures one row against units that change after every row;
//! - [`RowIndex`] measures the same rows against new units again and again, and skips the
//!   distances that bounds rule out;
//! - [`Codebook`] measures new rows against fixed units, and settles near ties in `f64`.

mod ball;
mod codebook;
mod gather;
mod index;
mod lanes;
mod panel;
mod sketch;

use std::f64::consts::GOLDEN_RATIO;

pub use codebook::{Codebook, CodebookScratch, Match};
pub use index::{Found, RowIndex};
pub use lanes::UnitLanes;

use crate::Real;
use crate::kernels::sum_pairs;

/// How the differences between a row and a unit add up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Metric {
    /// `Σ (x − w)²`, the square of the Euclidean distance.
    #[default]
    Squares,
    /// `Σ |x − w|`, the Manhattan distance.
    Magnitudes,
}

impl Metric {
    /// The sum over the cells that `row` has. Call it inside [`vectorized`](crate::vectorized).
    #[inline(always)]
    pub fn between<T: Real>(self, row: &[T], unit: &[T]) -> T {
        self.between_scaled(row, unit, T::one())
    }

    #[inline(always)]
    fn between_scaled<T: Real>(self, row: &[T], unit: &[T], gain: T) -> T {
        let gap = |x: T, w: T| known((x - w) * gain);
        match self {
            Self::Squares => sum_pairs(row, unit, |x, w| gap(x, w) * gap(x, w)),
            Self::Magnitudes => sum_pairs(row, unit, |x, w| gap(x, w).abs()),
        }
    }

    /// What one difference adds to the sum.
    #[inline(always)]
    fn term<T: Real>(self, gap: T) -> T {
        if self == Self::Squares { gap * gap } else { gap.abs() }
    }

    /// The distance that a sum stands for.
    #[inline(always)]
    pub fn distance(self, sum: f64) -> f64 {
        match self {
            Self::Squares => sum.sqrt(),
            Self::Magnitudes => sum,
        }
    }
}

/// The power of two that brings `magnitude` near 1, where squares neither overflow nor vanish
/// in `f32`. Multiplying by it is exact.
pub fn gain_for(magnitude: f64) -> f64 {
    if magnitude.is_normal() { (-magnitude.log2().round()).clamp(-1e3, 1e3).exp2() } else { 1.0 }
}

/// Points that stand one after another.
#[derive(Debug, Clone, Copy)]
struct Table<'a, T> {
    cells: &'a [T],
    columns: usize,
}

impl<'a, T: Real> Table<'a, T> {
    #[inline(always)]
    fn row(self, row: u32) -> &'a [T] {
        &self.cells[row as usize * self.columns..][..self.columns]
    }

    #[inline(always)]
    fn prefetch(self, rows: &[u32]) {
        rows.iter().for_each(|&row| crate::kernels::prefetch(self.row(row)));
    }

    /// The cells of some `rows`.
    fn select(self, rows: &[u32]) -> Vec<T> {
        let mut cells = Vec::with_capacity(rows.len() * self.columns);
        rows.iter().for_each(|&row| cells.extend_from_slice(self.row(row)));
        cells
    }

    /// The same for `count` of them, taken by golden-ratio steps, which no period in the data
    /// keeps time with.
    fn sample(self, rows: &[u32], count: usize) -> Vec<T> {
        let place = |step: usize| (step as f64 * GOLDEN_RATIO).fract() * rows.len() as f64;
        self.select(&Vec::from_iter((0..count).map(|step| rows[place(step) as usize])))
    }
}

/// Zero for a missing cell.
#[inline(always)]
fn known<T: Real>(cell: T) -> T {
    if cell.is_nan() { T::zero() } else { cell }
}

/// Calls `visit` with the place of each missing cell.
#[inline(always)]
fn for_each_gap<T: Real>(cells: &[T], visit: impl FnMut(usize)) {
    for_each_where(cells, T::is_nan, visit);
}

/// Calls `visit` with the place of each value that passes `test`, which few should.
#[inline(always)]
fn for_each_where<T: Real>(values: &[T], test: impl Fn(T) -> bool, mut visit: impl FnMut(usize)) {
    const CHUNK: usize = u64::BITS as usize;
    let (chunks, rest) = values.as_chunks::<CHUNK>();
    for chunk in 0..=chunks.len() {
        let mut passed = match chunks.get(chunk) {
            Some(values) if values.iter().fold(false, |any, &value| any | test(value)) => {
                // Halves are as wide as the lanes of an `f32`.
                let (low, high) = values.split_at(CHUNK / 2);
                u64::from(bits(low, &test)) | u64::from(bits(high, &test)) << (CHUNK / 2)
            }
            Some(_) => continue,
            None => {
                let (low, high) = rest.split_at(rest.len().min(CHUNK / 2));
                u64::from(bits(low, &test)) | u64::from(bits(high, &test)) << (CHUNK / 2)
            }
        };
        while passed != 0 {
            visit(chunk * CHUNK + passed.trailing_zeros() as usize);
            passed &= passed - 1;
        }
    }
}

/// A bit for each of at most 32 `values` that passes `test`.
#[inline(always)]
fn bits<T: Real>(values: &[T], test: impl Fn(T) -> bool) -> u32 {
    values.iter().enumerate().fold(0, |bits, (at, &value)| bits | u32::from(test(value)) << at)
}

#[inline(always)]
fn squared_length<T: Real>(row: &[T]) -> T {
    sum_pairs(row, row, |a, b| a * b)
}

/// Writes the positions of the least scores to `ranked`, in order, and returns the last's score.
/// Their scores become infinite.
#[inline(always)]
fn take_least<T: Real>(scores: &mut [T], ranked: &mut [u32]) -> T {
    let mut last = T::infinity();
    for rank in ranked {
        let position = T::least(scores);
        last = std::mem::replace(&mut scores[position], T::infinity());
        *rank = position as u32;
    }
    last
}

/// Appends the positions of the scores that are at most `limit`.
#[inline(always)]
fn push_at_most<T: Real>(scores: &[T], limit: T, positions: &mut Vec<u32>) {
    for_each_where(scores, |score| score <= limit, |place| positions.push(place as u32));
}

#[cfg(test)]
mod tests;
