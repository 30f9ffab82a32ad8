//! Units laid along vector lanes, measured by plain differences.

use super::Metric;
use crate::kernels::transpose_from_rows;
use crate::{Lines, Real, vectorized};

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
        let units = weights.len() / columns;
        let mut lines = Lines::zeros(columns, units.next_multiple_of(STRIP));
        transpose_from_rows(lines.all_mut(), weights, units);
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
