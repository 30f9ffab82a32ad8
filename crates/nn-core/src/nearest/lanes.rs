//! Units laid along vector lanes, measured by plain differences.

use std::array::from_fn;

use super::{Metric, Table};
use crate::{LINE_ALIGNMENT, Lines, Real, vectorized};

/// Units taken at a time: enough sums in flight to hide the latency of an addition.
const STRIP: usize = 64;

/// The weights of some units, with a line for each column.
#[derive(Debug, Clone)]
pub struct UnitLanes<T> {
    lines: Lines<T>,
    units: usize,
}

impl<T: Real> UnitLanes<T> {
    /// Takes the weights unit after unit.
    ///
    /// # Panics
    /// If `columns` is zero.
    pub fn new(weights: &[T], columns: usize) -> Self {
        Self::of_points(weights.chunks_exact(columns), columns)
    }

    /// Takes some rows as its units.
    pub(super) fn of_rows(table: Table<T>, rows: &[u32]) -> Self {
        table.prefetch(rows);
        Self::of_points(rows.iter().map(|&row| table.row(row)), table.columns)
    }

    fn of_points<'a>(mut points: impl ExactSizeIterator<Item = &'a [T]>, columns: usize) -> Self {
        let units = points.len();
        let mut lines = Lines::zeros(columns, units.next_multiple_of(STRIP));
        // A band of points stays in the nearest cache while its columns are taken.
        let zeros = vec![T::zero(); columns];
        for band in 0..units.div_ceil(LINE_ALIGNMENT) {
            let points: [&[T]; LINE_ALIGNMENT] =
                from_fn(|_| &points.next().map_or(&zeros[..], |point| point)[..columns]);
            for column in 0..columns {
                let cells = &mut lines.line_mut(column).as_chunks_mut::<LINE_ALIGNMENT>().0[band];
                cells.iter_mut().zip(points).for_each(|(cell, point)| *cell = point[column]);
            }
        }
        Self { lines, units }
    }

    pub(super) fn columns(&self) -> usize {
        self.lines.count()
    }

    /// The number of units.
    pub fn units(&self) -> usize {
        self.units
    }

    /// The length of a slice with a value for each unit, and padding after those.
    pub fn width(&self) -> usize {
        self.lines.width()
    }

    /// Every unit's weight for one column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> &[T] {
        &self.lines.line(column)[..self.units]
    }

    /// The same, to be written.
    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [T] {
        &mut self.lines.line_mut(column)[..self.units]
    }

    /// Writes the metric's sum between `row` and each unit, and infinity in the padding.
    ///
    /// # Panics
    /// If `sums` is not [`width`](Self::width) long, or `row` is too long.
    pub fn measure(&self, metric: Metric, row: &[T], sums: &mut [T]) {
        vectorized(
            #[inline(always)]
            || match metric {
                Metric::Squares => self.add_up(row, sums, |_, gap, sum| gap.mul_add(gap, sum)),
                Metric::Magnitudes => self.add_up(row, sums, |_, gap, sum| gap.abs() + sum),
            },
        );
        sums[self.units..].fill(T::infinity());
    }

    /// Writes `Σ stretch·(w − w_unit)²` for each unit.
    #[inline(always)]
    pub(super) fn measure_stretched(&self, unit: usize, stretches: &[T], sums: &mut [T]) {
        let point: Vec<T> = (0..self.columns()).map(|column| self.column(column)[unit]).collect();
        let stretches = &stretches[..point.len()];
        self.add_up(&point, sums, |column, gap, sum| (stretches[column] * gap).mul_add(gap, sum));
    }

    /// The unit with the least of the sums that [`measure`](Self::measure) wrote.
    pub fn winner(&self, sums: &[T]) -> usize {
        T::least(sums).min(self.units - 1)
    }

    #[inline(always)]
    fn add_up(&self, row: &[T], sums: &mut [T], add: impl Fn(usize, T, T) -> T) {
        for (strip, out) in sums.as_chunks_mut::<STRIP>().0.iter_mut().enumerate() {
            let mut sums = [T::zero(); STRIP];
            for (column, &cell) in row.iter().enumerate() {
                if !cell.is_nan() {
                    let weights = &self.lines.line(column).as_chunks::<STRIP>().0[strip];
                    for lane in 0..STRIP {
                        sums[lane] = add(column, cell - weights[lane], sums[lane]);
                    }
                }
            }
            *out = sums;
        }
    }

    /// Moves each unit its own share of the way to `row`: `w ← w + share·(x − w)`.
    ///
    /// # Panics
    /// If `shares` is longer than [`width`](Self::width), or `row` is too long.
    pub fn pull(&mut self, row: &[T], shares: &[T]) {
        vectorized(
            #[inline(always)]
            || {
                for (strip, &shares) in shares.as_chunks::<STRIP>().0.iter().enumerate() {
                    if shares.iter().fold(true, |still, share| still & share.is_zero()) {
                        continue;
                    }
                    for (column, &cell) in row.iter().enumerate() {
                        if !cell.is_nan() {
                            let line = self.lines.line_mut(column);
                            let weights = &mut line.as_chunks_mut::<STRIP>().0[strip];
                            for lane in 0..STRIP {
                                let weight = weights[lane];
                                weights[lane] = shares[lane].mul_add(cell - weight, weight);
                            }
                        }
                    }
                }
            },
        );
    }
}
