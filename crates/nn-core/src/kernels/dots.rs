//! Dot products between two sets of lines: gradients and Gram sums.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd};

use crate::LinesRef;
use crate::simd::Lane;

pub(super) struct Dots<'a, T> {
    pub(super) sums: &'a mut [f64],
    pub(super) row_len: usize,
    pub(super) left: LinesRef<'a, T>,
    pub(super) right: LinesRef<'a, T>,
}

impl<T: Lane> WithSimd for Dots<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        assert_eq!(self.left.shape.width, self.right.shape.width, "lines of different widths");
        // A tile takes a register for each sum and each right line, and one for a left line.
        let mut left = 0;
        if S::REGISTER_COUNT >= 32 {
            self.bands::<S, 6, 4>(simd, &mut left);
            self.bands::<S, 4, 4>(simd, &mut left);
        } else {
            self.bands::<S, 4, 3>(simd, &mut left);
        }
        self.bands::<S, 2, 4>(simd, &mut left);
        self.bands::<S, 1, 6>(simd, &mut left);
    }
}

impl<T: Lane> Dots<'_, T> {
    /// Takes `LEFT` lines at a time, which stay in the nearest cache while the right lines pass.
    #[inline(always)]
    fn bands<S: Simd, const LEFT: usize, const RIGHT: usize>(&mut self, simd: S, left: &mut usize) {
        while *left + LEFT <= self.left.shape.count {
            let mut right = 0;
            self.tiles::<S, LEFT, RIGHT>(simd, *left, &mut right);
            self.tiles::<S, LEFT, 2>(simd, *left, &mut right);
            self.tiles::<S, LEFT, 1>(simd, *left, &mut right);
            *left += LEFT;
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const LEFT: usize, const RIGHT: usize>(
        &mut self,
        simd: S,
        left: usize,
        right: &mut usize,
    ) {
        while *right + RIGHT <= self.right.shape.count {
            let mut sums = [[T::splat(simd, T::zero()); RIGHT]; LEFT];
            let mut cell = 0;
            while cell < self.left.shape.width {
                let mut vectors = [T::splat(simd, T::zero()); RIGHT];
                for (offset, vector) in vectors.iter_mut().enumerate() {
                    // SAFETY: the loops' conditions bound the line and the cell.
                    *vector = unsafe { load::<T, S>(self.right, *right + offset, cell) };
                }
                for (offset, sums) in sums.iter_mut().enumerate() {
                    // SAFETY: `bands` bounds the line, and the loop the cell.
                    let factor = unsafe { load::<T, S>(self.left, left + offset, cell) };
                    for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                        *sum = T::fused(simd, factor, vector, *sum);
                    }
                }
                cell += T::lanes::<S>();
            }
            let mut totals = [[T::zero(); RIGHT]; LEFT];
            for (totals, sums) in totals.iter_mut().zip(sums) {
                for (total, sum) in totals.iter_mut().zip(sums) {
                    *total = T::total(simd, sum);
                }
            }
            for (offset, totals) in totals.iter().enumerate() {
                let row = &mut self.sums[(left + offset) * self.row_len + *right..][..RIGHT];
                for (sum, total) in row.iter_mut().zip(totals) {
                    *sum += total.widen();
                }
            }
            *right += RIGHT;
        }
    }
}

/// # Safety
/// `line` must exist, and `cell` must be a multiple of the lanes that is below the width.
#[inline(always)]
unsafe fn load<T: Lane, S: Simd>(lines: LinesRef<T>, line: usize, cell: usize) -> T::Vector<S> {
    // SAFETY: the width is a multiple of the lanes, so the whole vector lies within the line.
    unsafe {
        let start = lines.cells.as_ptr().add(line * lines.shape.stride + cell);
        start.cast::<T::Vector<S>>().read_unaligned()
    }
}
