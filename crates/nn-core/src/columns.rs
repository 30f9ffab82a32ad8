//! Rows of inputs, and their targets, as learners borrow them.

use std::fmt::Debug;
use std::ops::Range;

use nalgebra::DMatrix;

/// A table of numbers that is read a stretch of one column at a time.
///
/// A [`DMatrix`] is one. Implement it to learn from columns that lie elsewhere, or that are
/// computed on demand, without a copy of them all.
pub trait Columns: Debug + Sync {
    /// The numbers of rows and of columns.
    fn shape(&self) -> (usize, usize);

    /// One value for each of `rows` in `column`. If they must be computed, `room` can hold them.
    fn cells<'a>(&'a self, column: usize, rows: Range<usize>, room: &'a mut Vec<f64>) -> &'a [f64];
}

impl Columns for DMatrix<f64> {
    fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }

    #[inline]
    fn cells<'a>(&'a self, column: usize, rows: Range<usize>, _: &'a mut Vec<f64>) -> &'a [f64] {
        &self.as_slice()[column * self.nrows()..][..self.nrows()][rows]
    }
}

/// What a learner should answer for each row.
#[derive(Debug, Clone, Copy)]
pub enum Targets<'a> {
    /// Rows × outputs.
    Numbers(&'a DMatrix<f64>),
    /// One class a row.
    Classes {
        /// Each row's class, from 0.
        labels: &'a [usize],
        /// The number of classes, some of which may have no row.
        count: usize,
    },
}
