//! Linear combinations of lines: a layer's forward and backward pass.
#![allow(unsafe_code)]

use pulp::{Simd, WithSimd};

use super::Coefficients;
use crate::simd::Lane;
use crate::{LinesMut, LinesRef};

pub(super) struct Combine<'a, T> {
    pub(super) out: LinesMut<'a, T>,
    pub(super) coefficients: Coefficients<'a, T>,
    pub(super) lines: LinesRef<'a, T>,
}

impl<T: Lane> WithSimd for Combine<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (outputs, inputs) = (self.out.shape.count, self.lines.shape.count);
        assert_eq!(self.out.shape.width, self.lines.shape.width, "lines of different widths");
        if outputs > 0 && inputs > 0 {
            let last_row = (outputs - 1).saturating_mul(self.coefficients.row_step);
            let last_column = (inputs - 1).saturating_mul(self.coefficients.column_step);
            let last = last_row.saturating_add(last_column);
            assert!(last < self.coefficients.values.len(), "too few coefficients");
        }
        let mut cell = 0;
        if S::REGISTER_COUNT >= 32 {
            self.strips::<S, 4>(simd, &mut cell);
        }
        self.strips::<S, 2>(simd, &mut cell);
        self.strips::<S, 1>(simd, &mut cell);
    }
}

impl<T: Lane> Combine<'_, T> {
    /// Fills every output from `cell` on, for as long as `VECTORS` vectors fit.
    #[inline(always)]
    fn strips<S: Simd, const VECTORS: usize>(&mut self, simd: S, cell: &mut usize) {
        while *cell + VECTORS * T::lanes::<S>() <= self.out.shape.width {
            let mut output = 0;
            self.tiles::<S, 6, VECTORS>(simd, &mut output, *cell);
            self.tiles::<S, 4, VECTORS>(simd, &mut output, *cell);
            self.tiles::<S, 2, VECTORS>(simd, &mut output, *cell);
            self.tiles::<S, 1, VECTORS>(simd, &mut output, *cell);
            *cell += VECTORS * T::lanes::<S>();
        }
    }

    /// Fills one strip from `output` on, for as long as `OUTPUTS` lines remain.
    #[inline(always)]
    fn tiles<S: Simd, const OUTPUTS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        output: &mut usize,
        cell: usize,
    ) {
        let Coefficients { values, row_step, column_step } = self.coefficients;
        let (lines, out) = (self.lines, &mut self.out);
        while *output + OUTPUTS <= out.shape.count {
            let mut sums = [[T::splat(simd, T::zero()); VECTORS]; OUTPUTS];
            for input in 0..lines.shape.count {
                // SAFETY: `strips` keeps these vectors within the width, and the line exists.
                let vectors = unsafe {
                    let start = lines.cells.as_ptr().add(input * lines.shape.stride + cell);
                    start.cast::<[T::Vector<S>; VECTORS]>().read_unaligned()
                };
                for (offset, sums) in sums.iter_mut().enumerate() {
                    let index = (*output + offset) * row_step + input * column_step;
                    // SAFETY: `with_simd` checked the index of the last output and input.
                    let factor = T::splat(simd, unsafe { *values.get_unchecked(index) });
                    for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                        *sum = T::fused(simd, factor, vector, *sum);
                    }
                }
            }
            for sums in sums {
                // SAFETY: as for the read above; the loop's condition keeps `output` in range.
                unsafe {
                    let start = out.cells.as_mut_ptr().add(*output * out.shape.stride + cell);
                    start.cast::<[T::Vector<S>; VECTORS]>().write_unaligned(sums);
                }
                *output += 1;
            }
        }
    }
}
