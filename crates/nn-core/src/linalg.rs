//! Large dense products and the Cholesky factor, by faer on nalgebra's storage.
//!
//! Everything here runs on the calling thread, so that results do not depend on the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_inverse::invert_lower_triangular;

use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::DMatrix;

use crate::kernels::{dot, sum_pairs};
use crate::vectorized;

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
    matmul(writable(&mut out), Accum::Replace, left.0, right.0, 1.0, Par::Seq);
    out
}

/// Adds `AᵀA` to the lower triangle of `gram`, leaving the rest untouched.
///
/// # Panics
/// If `gram` does not have a row and a column for each column of `a`.
pub fn add_gram(gram: &mut DMatrix<f64>, a: Operand) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    let (out, left) = (writable(gram), a.0.transpose());
    triangular::matmul(out, lower, Accum::Add, left, full, a.0, full, 1.0, Par::Seq);
}

/// Up to this size, faer's blocked Cholesky takes longer to set up than [`factor_small`] to finish.
const SMALL: usize = 96;

/// Cholesky's column-by-column method, on a square matrix stored by columns.
///
/// It works on whole strips of rows, and so clears the cells above the diagonal.
fn factor_small(cells: &mut [f64], size: usize) -> Result<(), NotPositiveDefinite> {
    const STRIP: usize = 16;
    vectorized(
        #[inline(always)]
        || {
            for j in 0..size {
                let (done, column) = cells.split_at_mut(j * size);
                let (column, mut end) = (&mut column[..size], size);
                while end > j && end >= STRIP {
                    let strip = end - STRIP..end;
                    let mut sums: [f64; STRIP] = column[strip.clone()].try_into().expect("a strip");
                    for earlier in done.chunks_exact(size) {
                        let factor = -earlier[j];
                        for (sum, cell) in sums.iter_mut().zip(&earlier[strip.clone()]) {
                            *sum = cell.mul_add(factor, *sum);
                        }
                    }
                    column[strip].copy_from_slice(&sums);
                    end -= STRIP;
                }
                for row in j..end.max(j) {
                    column[row] -= done
                        .chunks_exact(size)
                        .map(|earlier| earlier[row] * earlier[j])
                        .sum::<f64>();
                }
                let pivot = column[j];
                if !(pivot > 0.0 && pivot.is_finite()) {
                    return Err(NotPositiveDefinite);
                }
                let scale = pivot.sqrt().recip();
                column[..j].fill(0.0);
                column[j..].iter_mut().for_each(|cell| *cell *= scale);
            }
            Ok(())
        },
    )
}

/// The matrix has no Cholesky factor, or none within rounding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the matrix is not positive definite")]
pub struct NotPositiveDefinite;

/// A reusable factor `L` with `L·Lᵀ = A + D`, for a symmetric `A` and a diagonal `D`.
#[derive(Debug, Clone)]
pub struct Cholesky {
    lower: DMatrix<f64>,
}

impl Default for Cholesky {
    fn default() -> Self {
        Self { lower: DMatrix::zeros(0, 0) }
    }
}

impl Cholesky {
    /// Factors `matrix` with `shift(i)` added to its diagonal, reading only the lower triangle.
    ///
    /// After an error the factor is meaningless until the next success.
    pub fn factor(
        &mut self,
        matrix: &DMatrix<f64>,
        shift: impl Fn(usize) -> f64,
    ) -> Result<(), NotPositiveDefinite> {
        let size = matrix.nrows();
        if self.lower.nrows() != size {
            self.lower = DMatrix::zeros(size, size);
        }
        for column in 0..size {
            let from_diagonal = column * (size + 1)..(column + 1) * size;
            let cells = &mut self.lower.as_mut_slice()[from_diagonal.clone()];
            cells.copy_from_slice(&matrix.as_slice()[from_diagonal]);
            cells[0] += shift(column);
        }
        self.factor_in_place()
    }

    fn factor_in_place(&mut self) -> Result<(), NotPositiveDefinite> {
        let size = self.lower.nrows();
        if size <= SMALL {
            return factor_small(self.lower.as_mut_slice(), size);
        }
        let needed = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(needed);
        let (lower, stack) = (writable(&mut self.lower), MemStack::new(&mut scratch));
        cholesky_in_place(lower, Default::default(), Par::Seq, stack, Default::default())
            .map(drop)
            .map_err(|_| NotPositiveDefinite)
    }

    /// Replaces `b` with the solution of `(A + D)·x = b`.
    ///
    /// # Panics
    /// If `b` is not as long as the matrix is wide.
    pub fn solve(&self, b: &mut [f64]) {
        let size = self.lower.nrows();
        assert_eq!(b.len(), size, "one value for each row");
        let from_diagonal = |i: usize| &self.lower.as_slice()[i * (size + 1)..(i + 1) * size];
        // faer's solves are made for many right-hand sides; for one, these loops are much faster.
        vectorized(
            #[inline(always)]
            || {
                for i in 0..size {
                    let column = from_diagonal(i);
                    let solved = b[i] / column[0];
                    b[i] = solved;
                    for (later, &entry) in b[i + 1..].iter_mut().zip(&column[1..]) {
                        *later -= solved * entry;
                    }
                }
                for i in (0..size).rev() {
                    let column = from_diagonal(i);
                    b[i] = (b[i] - sum_pairs(&column[1..], &b[i + 1..], |a, b| a * b)) / column[0];
                }
            },
        );
    }

    /// `L⁻¹`, with zeros above the diagonal.
    pub fn inverse_factor(&self) -> DMatrix<f64> {
        let mut inverse = DMatrix::zeros(self.lower.nrows(), self.lower.nrows());
        invert_lower_triangular(writable(&mut inverse), Operand::of(&self.lower).0, Par::Seq);
        inverse
    }

    /// The diagonal of `(A + D)⁻¹`.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let (inverse, size) = (self.inverse_factor(), self.lower.nrows());
        let columns = (0..size).map(|i| &inverse.as_slice()[i * (size + 1)..(i + 1) * size]);
        columns.map(|column| dot(column, column)).collect()
    }

    /// `ln det(A + D)`.
    pub fn log_determinant(&self) -> f64 {
        2.0 * (0..self.lower.nrows()).map(|i| self.lower[(i, i)].ln()).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DVector, dmatrix};

    use super::*;

    #[test]
    fn cholesky_of_a_gram_matrix_agrees_with_a_dense_inverse() {
        for size in [1, 5, 70] {
            let a = DMatrix::from_fn(90, size, |i, j| ((i * i + 7 * i * j) as f64).sin());
            let dense = a.transpose() * &a + DMatrix::identity(size, size) * 0.5;
            let inverse = dense.clone().try_inverse().unwrap();
            let (mut gram, mut cholesky) = (DMatrix::zeros(size, size), Cholesky::default());
            add_gram(&mut gram, Operand::of(&a));
            cholesky.factor(&gram, |_| 0.5).unwrap();

            let b = DVector::from_fn(size, |i, _| i as f64 - 3.0);
            let mut x = b.clone();
            cholesky.solve(x.as_mut_slice());
            assert!((x - &inverse * &b).amax() < 1e-9);
            assert!(
                (DVector::from(cholesky.inverse_diagonal()) - inverse.diagonal()).amax() < 1e-11
            );
            assert!((cholesky.log_determinant() - dense.determinant().ln()).abs() < 1e-9);
        }
    }

    #[test]
    fn an_indefinite_matrix_is_refused() {
        let refused = Cholesky::default().factor(&dmatrix![1.0, 2.0; 2.0, 1.0], |_| 0.0);
        assert_eq!(refused, Err(NotPositiveDefinite));
    }

    #[test]
    fn product_reads_transposed_operands() {
        let a = dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.0];
        let squares = product(Operand::of(&a), Operand::of(&a).transposed());
        assert_eq!(squares, dmatrix![14.0, 32.0; 32.0, 77.0]);
    }
}
