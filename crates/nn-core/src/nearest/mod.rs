//! Finding the units nearest to a row.
//!
//! Rows and units are stored one after another, and NaN is a missing cell, which distances skip.
//! The lowest unit wins a tie. There are three searches:
//!
//! - [`UnitLanes`] measures one row against units that change after every row;
//! - [`RowIndex`] measures the same rows against new units again and again, and skips the
//!   distances that bounds rule out;
//! - [`Codebook`] measures new rows against fixed units, and settles near ties in `f64`.

mod balls;
mod codebook;
mod index;
mod lanes;
mod panel;
mod sketch;

pub use codebook::{Codebook, CodebookScratch, Match};
pub use index::RowIndex;
pub use lanes::UnitLanes;

use crate::kernels::sum_pairs;
use crate::{LINE_ALIGNMENT, Real};

/// How the differences between a row and a unit add up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// `Σ (x − w)²`, the square of the Euclidean distance.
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
        let gap = |x: T, w: T| if x.is_nan() { T::zero() } else { (x - w) * gain };
        match self {
            Self::Squares => sum_pairs(row, unit, |x, w| gap(x, w) * gap(x, w)),
            Self::Magnitudes => sum_pairs(row, unit, |x, w| gap(x, w).abs()),
        }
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

#[inline(always)]
fn has_gaps<T: Real>(row: &[T]) -> bool {
    row.iter().fold(false, |found, cell| found | cell.is_nan())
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
    const CHUNK: usize = 512;
    for (chunk, scores) in scores.chunks(CHUNK).enumerate() {
        // Comparing into bytes vectorises, and the bytes are then tested many at a time.
        let mut flags = [0u8; CHUNK];
        flags.iter_mut().zip(scores).for_each(|(flag, &score)| *flag = u8::from(score <= limit));
        for (word, &flags) in
            flags[..scores.len()].as_chunks::<LINE_ALIGNMENT>().0.iter().enumerate()
        {
            let mut passed = u128::from_le_bytes(flags);
            while passed != 0 {
                positions.push(
                    (chunk * CHUNK + word * LINE_ALIGNMENT) as u32 + passed.trailing_zeros() / 8,
                );
                passed &= passed - 1;
            }
        }
    }
}

/// Puts `entry` in its place among the `best` (sum, unit) pairs, dropping the worst.
#[inline(always)]
fn insert_ranked<T: Real>(best: &mut [(T, u32)], mut entry: (T, u32)) {
    for held in best {
        if entry < *held {
            std::mem::swap(held, &mut entry);
        }
    }
}

#[cfg(test)]
mod tests;
