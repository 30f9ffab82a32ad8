//! DeSieno's conscience, under which each of `k` units comes to win about `1/k` of the rows.

use nn_core::kernels::sum_pairs;
use nn_core::{Real, vectorized};

/// A unit that wins the share `p` of the rows seems farther by `C·(p − 1/k)`.
///
/// `C` is the strength times the usual sum between a row and a unit, so that it suits any unit of
/// measure. That alone cannot bring in a unit that lies far from all rows, so the sum of a unit
/// with less than half its share also shrinks, by `(2kp)⁸`.
pub(super) struct Conscience<T> {
    strength: T,
    /// `p` for each unit, as a moving average.
    shares: Vec<T>,
    /// A moving average too.
    usual_sum: Option<T>,
    forgetting: T,
}

impl<T: Real> Conscience<T> {
    /// Its averages span a tenth of the `steps` that training will take.
    pub(super) fn new(strength: f64, units: usize, steps: f64) -> Self {
        Self {
            strength: T::of(strength),
            shares: vec![T::of(1.0 / units as f64); units],
            usual_sum: None,
            forgetting: T::of((10.0 / steps).min(0.1)),
        }
    }

    /// Adds each unit's handicap to its sum for one row, but for the part that all have alike.
    pub(super) fn handicap(&mut self, sums: &mut [T]) {
        let sums = &mut sums[..self.shares.len()];
        vectorized(
            #[inline(always)]
            || {
                let mean = sum_pairs(sums, sums, |sum, _| sum) / T::of(sums.len() as f64);
                let usual = self.usual_sum.get_or_insert(mean);
                *usual += self.forgetting * (mean - *usual);
                let factor = self.strength * *usual;
                let per_half_share = T::of(2.0 * sums.len() as f64);
                for (sum, &share) in sums.iter_mut().zip(&self.shares) {
                    let fed = (share * per_half_share).min(T::one());
                    *sum = *sum * fed.powi(8) + factor * share;
                }
            },
        );
    }

    pub(super) fn record(&mut self, winner: usize) {
        let kept = T::one() - self.forgetting;
        vectorized(
            #[inline(always)]
            || self.shares.iter_mut().for_each(|share| *share *= kept),
        );
        self.shares[winner] += self.forgetting;
    }
}
