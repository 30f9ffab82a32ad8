//! Squared distances between one row and some others.

use pulp::{Simd, WithSimd};

use crate::simd::Lane;

/// Sets `sums` to `Σ(x − w)²` for each `chosen` point. The points stand one after another.
pub(super) struct SquaredGaps<'a, T> {
    pub(super) row: &'a [T],
    pub(super) points: &'a [T],
    pub(super) chosen: &'a [u32],
    pub(super) sums: &'a mut Vec<T>,
}

impl<T: Lane> WithSimd for SquaredGaps<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (row, lanes) = (self.row, T::lanes::<S>());
        let (zero, minus_one) = (T::splat(simd, T::zero()), T::splat(simd, -T::one()));
        let load = |cells: &[T]| bytemuck::pod_read_unaligned(bytemuck::cast_slice(cells));
        self.sums.clear();
        for &point in self.chosen {
            let point = &self.points[point as usize * row.len()..][..row.len()];
            let (ours, theirs) = (row.chunks_exact(lanes), point.chunks_exact(lanes));
            let last_cells = ours.remainder().iter().zip(theirs.remainder());
            // Two sums take turns, so that neither waits for the other.
            let (mut sum, mut other_sum) = (zero, zero);
            for (x, w) in ours.zip(theirs) {
                let gap = T::fused(simd, load(w), minus_one, load(x));
                (sum, other_sum) = (other_sum, T::fused(simd, gap, gap, sum));
            }
            let total = T::total(simd, T::fused(simd, sum, T::splat(simd, T::one()), other_sum));
            self.sums.push(last_cells.fold(total, |total, (&x, &w)| total + (x - w) * (x - w)));
        }
    }
}
