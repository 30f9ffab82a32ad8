//! The outputs that a network is to learn.

use nn_core::nalgebra::DMatrix;
use nn_core::{InputError, Moments, Targets, check};

use crate::error::one_to;
use crate::rows::check_filled;
use crate::{MAX_CLASS_CELLS, MAX_CLASSES};

/// Checked targets. A class stands for a 1 among zeros.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) targets: Targets<'a>,
    /// The outputs of one row.
    pub(super) count: usize,
    rows: usize,
}

impl<'a> Wanted<'a> {
    pub(super) fn new(targets: Targets<'a>, rows: usize) -> Result<Self, InputError> {
        let count = match targets {
            Targets::Numbers(numbers) => {
                check::count("rows of targets", rows, numbers.nrows())?;
                check_filled("targets", numbers)?;
                numbers.ncols()
            }
            Targets::Classes { labels, count } => {
                check::count("rows of targets", rows, labels.len())?;
                one_to("classes", MAX_CLASSES, count)?;
                check::at_most("rows times classes", MAX_CLASS_CELLS, rows.saturating_mul(count))?;
                let last = labels.iter().copied().max().unwrap_or_default();
                check::setting(
                    "a class",
                    last as f64,
                    last < count,
                    "below the number of classes",
                )?;
                count
            }
        };
        Ok(Self { targets, count, rows })
    }

    /// Adds the outputs of one `row` to `sums`.
    #[inline]
    pub(super) fn add_to(&self, row: usize, sums: &mut [f64]) {
        match self.targets {
            Targets::Numbers(numbers) => {
                (0..self.count).for_each(|output| sums[output] += numbers[(row, output)]);
            }
            Targets::Classes { labels, .. } => sums[labels[row]] += 1.0,
        }
    }

    /// A row of outputs for each row.
    pub(super) fn to_matrix(self) -> DMatrix<f64> {
        match self.targets {
            Targets::Numbers(numbers) => numbers.clone(),
            Targets::Classes { labels, count } => {
                DMatrix::from_fn(self.rows, count, |row, class| f64::from(labels[row] == class))
            }
        }
    }

    /// The mean and the deviation of each output, over every `stride`-th row.
    pub(super) fn spreads(&self, stride: usize) -> Vec<(f64, f64)> {
        if let Targets::Numbers(numbers) = self.targets {
            let of_column =
                |cells: &[f64]| Moments::of(&Vec::from_iter(cells.iter().step_by(stride).copied()));
            let columns = numbers.as_slice().chunks_exact(self.rows).map(of_column);
            return columns.map(|column| (column.mean, column.deviation)).collect();
        }
        let mut counts = vec![0.0; self.count];
        (0..self.rows).step_by(stride).for_each(|row| self.add_to(row, &mut counts));
        let shares = counts.into_iter().map(|count| count / self.rows.div_ceil(stride) as f64);
        shares.map(|share| (share, (share * (1.0 - share)).sqrt())).collect()
    }
}
