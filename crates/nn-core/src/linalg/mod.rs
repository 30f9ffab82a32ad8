//! Large dense products and the Cholesky factor, by faer on nalgebra's storage.
//!
//! A large job is cut into a few pieces for the threads. The cuts depend on its shape alone, and
//! never fall inside a sum, so results do not depend on the number of threads.

mod cholesky;

use std::ops::Range;

use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::DMatrix;

pub use self::cholesky::{Cholesky, NotPositiveDefinite};

/// The most times that a job is halved. Each piece packs its operands anew.
const HALVINGS: u32 = 3;

/// Whether to halve a job of `work` multiply-adds across a side of its result.
fn repays_halving(halvings: u32, side: usize, work: usize) -> bool {
    halvings > 0 && side >= 128 && work >= 1 << 23
}

/// A matrix as one side of a product.
#[derive(Debug, Clone, Copy)]
pub struct Operand<'a>(MatRef<'a, f64>);

impl<'a> Operand<'a> {
    /// The matrix as it is.
    pub fn of(matrix: &'a DMatrix<f64>) -> Self {
        Self::by_columns(matrix.as_slice(), matrix.nrows(), matrix.ncols())
    }

    /// A matrix stored column after column.
    ///
    /// # Panics
    /// If `values` does not hold `rows · columns` numbers.
    pub fn by_columns(values: &'a [f64], rows: usize, columns: usize) -> Self {
        Self(MatRef::from_column_major_slice(values, rows, columns))
    }

    /// Some of its rows.
    ///
    /// # Panics
    /// If it has no such rows.
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self(self.0.subrows(rows.start, rows.len()))
    }

    /// The same matrix with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self(self.0.transpose())
    }
}

fn writable(matrix: &mut DMatrix<f64>) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

/// The product `left · right`.
///
/// # Panics
/// If the shapes do not fit.
pub fn product(left: Operand, right: Operand) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(left.0.nrows(), right.0.ncols());
    multiply(writable(&mut out), Accum::Replace, [left.0, right.0], 1.0, HALVINGS);
    out
}

/// Adds `AᵀA` to the lower triangle of `gram`, leaving the rest untouched.
///
/// # Panics
/// If `gram` does not have a row and a column for each column of `a`.
pub fn add_gram(gram: &mut DMatrix<f64>, a: Operand) {
    add_row_products(writable(gram), a.0.transpose(), 1.0, HALVINGS);
}

/// Writes or adds `scale·left·right` to `out`.
fn multiply(
    out: MatMut<f64>,
    accum: Accum,
    [left, right]: [MatRef<f64>; 2],
    scale: f64,
    halvings: u32,
) {
    let (rows, columns) = out.shape();
    if !repays_halving(halvings, rows.max(columns), rows * columns * left.ncols()) {
        return matmul(out, accum, left, right, scale, Par::Seq);
    }
    let ((early, late), operands) = if rows > columns {
        let (upper, lower) = left.split_at_row(rows / 2);
        (out.split_at_row_mut(rows / 2), ([upper, right], [lower, right]))
    } else {
        let (first, second) = right.split_at_col(columns / 2);
        (out.split_at_col_mut(columns / 2), ([left, first], [left, second]))
    };
    rayon::join(
        || multiply(early, accum, operands.0, scale, halvings - 1),
        || multiply(late, accum, operands.1, scale, halvings - 1),
    );
}

/// Adds `scale·A·Aᵀ` to the lower triangle of `out`.
fn add_row_products(out: MatMut<f64>, a: MatRef<f64>, scale: f64, halvings: u32) {
    let size = a.nrows();
    if !repays_halving(halvings, size, size * size * a.ncols() / 2) {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        let right = a.transpose();
        return triangular::matmul(out, lower, Accum::Add, a, full, right, full, scale, Par::Seq);
    }
    let (first, _, across, second) = out.split_at_mut(size / 2, size / 2);
    let (upper, lower) = a.split_at_row(size / 2);
    let triangle = |out, rows| add_row_products(out, rows, scale, halvings.saturating_sub(2));
    rayon::join(
        || multiply(across, Accum::Add, [lower, upper.transpose()], scale, halvings - 1),
        || rayon::join(|| triangle(first, upper), || triangle(second, lower)),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_any_size_agree_with_nalgebra() {
        for (rows, columns) in [(2, 3), (300, 401)] {
            let a = DMatrix::from_fn(rows, columns, |i, j| ((i * i + 7 * i * j) as f64).sin());
            let (wanted, mut gram) = (a.transpose() * &a, DMatrix::zeros(columns, columns));
            let found = product(Operand::of(&a).transposed(), Operand::of(&a));
            add_gram(&mut gram, Operand::of(&a));
            assert!((found - &wanted).amax() < 1e-10);
            assert!((gram - wanted.lower_triangle()).amax() < 1e-10);
        }
    }
}
