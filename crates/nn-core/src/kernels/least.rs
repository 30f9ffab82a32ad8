//! The position of a least value: in a stored line, or among products that are never stored.
//!
//! Positions travel in float lanes, which hold them exactly up to 2²⁴. The lowest wins a tie.
#![allow(unsafe_code)]

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use super::prefetch;
use crate::simd::Lane;
use crate::{LINE_ALIGNMENT, LinesRef};

/// In each lane, the least value so far, and the position at which its vector began.
#[derive(Clone, Copy)]
struct Leader<T: Lane, S: Simd> {
    value: T::Vector<S>,
    start: T::Vector<S>,
}

impl<T: Lane, S: Simd> Leader<T, S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { value: T::splat(simd, T::infinity()), start: T::splat(simd, T::zero()) }
    }

    #[inline(always)]
    fn meet(&mut self, simd: S, other: Self) {
        self.start = T::if_less(simd, [other.value, self.value], other.start, self.start);
        self.value = T::lesser(simd, other.value, self.value);
    }

    /// The positions of the lanes that hold `least`, and infinity in the others.
    #[inline(always)]
    fn positions_of(self, simd: S, least: T) -> T::Vector<S> {
        let counting: [T; LINE_ALIGNMENT] = from_fn(|lane| T::of(lane as f64));
        let lanes =
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&counting[..T::lanes::<S>()]));
        let positions = T::fused(simd, self.start, T::splat(simd, T::one()), lanes);
        let beaten = [T::splat(simd, least), self.value];
        T::if_less(simd, beaten, T::splat(simd, T::infinity()), positions)
    }

    #[inline(always)]
    fn position(self, simd: S) -> u32 {
        let position = T::lowest(simd, self.positions_of(simd, T::lowest(simd, self.value)));
        // Adding 2⁵² leaves a whole number in the low bits, without the checks of a cast.
        (position.widen() + (1u64 << 52) as f64).to_bits() as u32
    }
}

/// Finds the least of a line whose width is a multiple of [`LINE_ALIGNMENT`].
pub(super) struct Least<'a, T>(pub(super) &'a [T]);

impl<T: Lane> WithSimd for Least<'_, T> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let mut leader = Leader::<T, S>::new(simd);
        let (mut start, one) = (leader.start, T::splat(simd, T::one()));
        let step = T::splat(simd, T::of(T::lanes::<S>() as f64));
        for values in self.0.chunks_exact(T::lanes::<S>()) {
            let value = bytemuck::pod_read_unaligned(bytemuck::cast_slice(values));
            leader.meet(simd, Leader { value, start });
            start = T::fused(simd, step, one, start);
        }
        leader.position(simd) as usize
    }
}

/// For each of `rows`, finds the least of `Σⱼ xⱼ·lines[j] + lines[last]`.
///
/// `cells` holds the `x` of all rows, one after another.
pub(super) struct LeastAffine<'a, T> {
    pub(super) cells: &'a [T],
    pub(super) rows: &'a [u32],
    pub(super) lines: LinesRef<'a, T>,
    pub(super) found: &'a mut [u32],
}

/// Rows are fetched this far ahead, because they may lie anywhere in a large table.
const ROWS_AHEAD: usize = 12;

impl<T: Lane> WithSimd for LeastAffine<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.bands::<S, 4>(simd) } else { self.bands::<S, 6>(simd) }
    }
}

impl<T: Lane> LeastAffine<'_, T> {
    #[inline(always)]
    fn bands<S: Simd, const ROWS: usize>(&mut self, simd: S) {
        let columns = self.lines.count().checked_sub(1).expect("a line of offsets");
        for first in (0..self.rows.len()).step_by(ROWS) {
            for &row in self.rows.iter().skip(first + ROWS_AHEAD).take(ROWS) {
                prefetch(&self.cells[row as usize * columns..][..columns]);
            }
            // A short last band repeats its last row.
            let mut band = [&self.cells[..0]; ROWS];
            for (offset, cells) in band.iter_mut().enumerate() {
                let row = self.rows[(first + offset).min(self.rows.len() - 1)];
                *cells = &self.cells[row as usize * columns..][..columns];
            }
            let (mut leaders, mut cell) = ([Leader::new(simd); ROWS], 0);
            if S::REGISTER_COUNT >= 32 {
                self.strips::<S, ROWS, 4>(simd, &band, &mut leaders, &mut cell);
                self.strips::<S, ROWS, 3>(simd, &band, &mut leaders, &mut cell);
            }
            self.strips::<S, ROWS, 2>(simd, &band, &mut leaders, &mut cell);
            self.strips::<S, ROWS, 1>(simd, &band, &mut leaders, &mut cell);
            for (offset, leader) in leaders.into_iter().enumerate() {
                if let Some(found) = self.found.get_mut(first + offset) {
                    *found = leader.position(simd);
                }
            }
        }
    }

    /// Lets the leaders meet the sums from `cell` on, for as long as `VECTORS` vectors fit.
    #[inline(always)]
    fn strips<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        band: &[&[T]; ROWS],
        leaders: &mut [Leader<T, S>; ROWS],
        cell: &mut usize,
    ) {
        let (lines, columns) = (self.lines, self.lines.count() - 1);
        while *cell + VECTORS * T::lanes::<S>() <= lines.width() {
            // SAFETY: the loop's condition keeps the vectors within the width of any line.
            let load = |line: usize| unsafe {
                let start = lines.cells.as_ptr().add(line * lines.shape.stride + *cell);
                start.cast::<[T::Vector<S>; VECTORS]>().read_unaligned()
            };
            let mut sums = [load(columns); ROWS];
            for column in 0..columns {
                let vectors = load(column);
                for (sums, row) in sums.iter_mut().zip(band) {
                    // SAFETY: `bands` cut each row to `columns` cells.
                    let factor = T::splat(simd, unsafe { *row.get_unchecked(column) });
                    for (sum, &vector) in sums.iter_mut().zip(&vectors) {
                        *sum = T::fused(simd, factor, vector, *sum);
                    }
                }
            }
            for vector in 0..VECTORS {
                let start = T::splat(simd, T::of(f64::from(*cell as i32)));
                for (leader, sums) in leaders.iter_mut().zip(&sums) {
                    leader.meet(simd, Leader { value: sums[vector], start });
                }
                *cell += T::lanes::<S>();
            }
        }
    }
}
