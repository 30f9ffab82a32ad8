//! The covariance of the scaled rows, as something to multiply by.

use std::ops::Range;

use nn_core::kernels::{Coefficients, add_dots, combine};
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::{DMatrix, DVector};
use nn_core::parallel::{Shares, blocks};
use nn_core::{InputError, Lines, Moments, Scaler};

use super::read_lines;
use crate::Columns;

/// Forming the matrix pays up to this many columns for each direction that is to be searched.
const COLUMNS_PER_DIRECTION: usize = 128;
const MOST_COLUMNS: usize = 4096;
/// So many cells stay in the second cache.
const BLOCK_CELLS: usize = 1 << 15;
/// Rows of the matrix that are summed at a time, up to the diagonal.
const BAND: usize = 6;

pub(super) struct Covariance<'a> {
    rows: &'a dyn Columns,
    /// Scales about the rows' own means, so that no digits are lost far from the origin.
    centring: Scaler,
    /// The mean of the scaled rows.
    pub(super) mean: DVector<f64>,
    /// The sum of the variances of the scaled inputs.
    pub(super) total: f64,
    matrix: Option<DMatrix<f64>>,
}

impl<'a> Covariance<'a> {
    /// Each product will be a pass over the `rows`, whose statistics are `columns`.
    pub(super) fn new(
        rows: &'a dyn Columns,
        columns: &[Moments],
        scaler: &Scaler,
    ) -> Result<Self, InputError> {
        let means = columns.iter().map(|column| column.mean).collect();
        let centring = Scaler::new(means, scaler.spreads().to_vec())?;
        let mean = DVector::from_fn(columns.len(), |at, _| scaler.scale(at, columns[at].mean));
        let scaled = columns.iter().zip(scaler.spreads());
        let total = scaled.map(|(column, spread)| (column.deviation / spread).powi(2)).sum();
        Ok(Self { rows, centring, mean, total, matrix: None })
    }

    /// Forms the matrix, if that is quicker than the passes of a search for these `components`.
    pub(super) fn prepare(&mut self, components: usize) {
        let (rows, columns) = self.rows.shape();
        if columns > (COLUMNS_PER_DIRECTION * (components + 1)).min(rows).min(MOST_COLUMNS) {
            return;
        }
        let mut matrix = self.mean_over_blocks(columns, |lines, sums, _| {
            for first in (0..columns).step_by(BAND) {
                let end = columns.min(first + BAND);
                let sums = &mut sums[first * columns..];
                add_dots(sums, columns, lines.part(first..end), lines.part(0..end));
            }
        });
        matrix.fill_lower_triangle_with_upper_triangle();
        self.matrix = Some(matrix);
    }

    /// The mean squared length of a scaled row.
    pub(super) fn mean_square(&self) -> f64 {
        self.total + self.mean.norm_squared()
    }

    /// The covariance times some `directions`, a column for each.
    pub(super) fn times(&self, directions: &DMatrix<f64>) -> DMatrix<f64> {
        if let Some(matrix) = &self.matrix {
            return product(Operand::of(matrix), Operand::of(directions));
        }
        let (columns, count) = directions.shape();
        let weights = Coefficients::by_rows(directions.as_slice(), columns);
        self.mean_over_blocks(count, |lines, sums, outputs| {
            outputs.reshape(count, lines.width());
            combine(outputs.all_mut(), weights, lines.all());
            add_dots(sums, columns, outputs.all(), lines.all());
        })
    }

    /// The same for the second moments about the origin.
    pub(super) fn second_moments_times(&self, directions: &DMatrix<f64>) -> DMatrix<f64> {
        self.times(directions) + &self.mean * self.mean.tr_mul(directions)
    }

    /// Lets `add` add each block of centred rows to `count` columns of sums, with a buffer.
    fn mean_over_blocks(
        &self,
        count: usize,
        add: impl Fn(&Lines<f64>, &mut [f64], &mut Lines<f64>) + Sync,
    ) -> DMatrix<f64> {
        let (rows, columns) = self.rows.shape();
        let part = |share: Range<usize>| {
            let (mut sums, mut buffer) = (DMatrix::zeros(columns, count), Lines::default());
            let mut lines = Lines::default();
            for block in blocks(share, (BLOCK_CELLS / columns).clamp(128, 1024)) {
                read_lines(self.rows, block, &self.centring, &mut lines);
                add(&lines, sums.as_mut_slice(), &mut buffer);
            }
            sums
        };
        let shares = Shares::new(rows, columns * (count + 32), (2 * count).max(256));
        shares.reduce(part, |early, late| early + late) / rows as f64
    }
}
