//! A small matrix times one vector: a layer's sums for a single row.

use pulp::{Simd, WithSimd};

use crate::simd::Lane;

pub(super) struct RowSums<'a, T> {
    pub(super) sums: &'a mut [T],
    pub(super) units: &'a [T],
    pub(super) inputs: &'a [T],
}

impl<T: Lane> WithSimd for RowSums<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (lanes, count) = (T::lanes::<S>(), self.inputs.len());
        let (whole, rest) = self.inputs.split_at(count - count % lanes);
        let rest = T::load(simd, rest);
        let read = |cells: &[T]| bytemuck::pod_read_unaligned(bytemuck::cast_slice(cells));
        for (unit, sum) in self.sums.iter_mut().enumerate() {
            let unit = &self.units[unit * (count + 1)..][..=count];
            let last = T::load(simd, &unit[whole.len()..count]);
            let mut total = T::fused(simd, last, rest, T::splat(simd, T::zero()));
            for (weights, inputs) in unit.chunks_exact(lanes).zip(whole.chunks_exact(lanes)) {
                total = T::fused(simd, read(weights), read(inputs), total);
            }
            *sum = T::total(simd, total) + unit[count];
        }
    }
}
