//! The Cholesky factor, and what follows from it.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::{HALVINGS, Operand, add_row_products, multiply, repays_halving, writable};
use crate::kernels::{dot, sum_pairs};
use crate::vectorized;

/// The columns of `L⁻¹` that one thread finds at once.
const PANEL: usize = 128;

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

/// Factors a matrix by halves, so that threads can share the work between the two.
fn factor_large(mut lower: MatMut<f64>) -> Result<(), NotPositiveDefinite> {
    let (size, half) = (lower.nrows(), lower.nrows() / 2);
    if !repays_halving(HALVINGS, half, half.pow(3)) {
        let needed = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(needed);
        let stack = MemStack::new(&mut scratch);
        return cholesky_in_place(lower, Default::default(), Par::Seq, stack, Default::default())
            .map(drop)
            .map_err(|_| NotPositiveDefinite);
    }
    let (mut first, _, mut across, mut second) = lower.rb_mut().split_at_mut(half, half);
    factor_large(first.rb_mut())?;
    solve_columns(first.rb(), across.rb_mut().transpose_mut(), HALVINGS);
    add_row_products(second.rb_mut(), across.rb(), -1.0, HALVINGS);
    factor_large(second)
}

/// Replaces `columns` with `lower⁻¹·columns`.
fn solve_columns(lower: MatRef<f64>, columns: MatMut<f64>, halvings: u32) {
    let (size, count) = columns.shape();
    if !repays_halving(halvings, count, size * size * count) {
        return solve_lower_triangular_in_place(lower, columns, Par::Seq);
    }
    let (early, late) = columns.split_at_col_mut(count / 2);
    rayon::join(
        || solve_columns(lower, early, halvings - 1),
        || solve_columns(lower, late, halvings - 1),
    );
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
        match size <= SMALL {
            true => factor_small(self.lower.as_mut_slice(), size),
            false => factor_large(writable(&mut self.lower)),
        }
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
        let size = self.lower.nrows();
        let mut inverse = DMatrix::zeros(size, size);
        let panels = inverse.as_mut_slice().par_chunks_mut(PANEL * size.max(1));
        panels.enumerate().for_each(|(index, cells)| {
            let (first, count) = (index * PANEL, cells.len() / size);
            let columns = MatMut::from_column_major_slice_mut(cells, size, count);
            self.invert_panel(columns.subrows_mut(first, size - first));
        });
        inverse
    }

    /// The diagonal of `(A + D)⁻¹`.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let size = self.lower.nrows();
        let of_panel = |index: usize| {
            let rows = size - index * PANEL;
            let mut panel = DMatrix::zeros(rows, rows.min(PANEL));
            self.invert_panel(writable(&mut panel));
            panel.as_slice().chunks(rows).map(|column| dot(column, column)).collect::<Vec<_>>()
        };
        (0..size.div_ceil(PANEL)).into_par_iter().flat_map_iter(of_panel).collect()
    }

    /// Fills some columns of `L⁻¹`, from their first cell on the diagonal down to the last row.
    fn invert_panel(&self, panel: MatMut<f64>) {
        let (rows, count) = panel.shape();
        let first = self.lower.nrows() - rows;
        let corner = Operand::of(&self.lower).0.submatrix(first, first, rows, rows);
        let (own, _, across, rest) = corner.split_at(count, count);
        let (mut top, mut below) = panel.split_at_row_mut(count);
        invert_lower_triangular(top.rb_mut(), own, Par::Seq);
        multiply(below.rb_mut(), Accum::Replace, [across, top.rb()], -1.0, 0);
        solve_lower_triangular_in_place(rest, below, Par::Seq);
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DVector, dmatrix};

    use super::*;
    use crate::linalg::add_gram;

    #[test]
    fn cholesky_of_a_gram_matrix_agrees_with_a_dense_inverse() {
        for size in [1, 5, 70, 130, 450] {
            let a = DMatrix::from_fn(90, size, |i, j| ((i * i + 7 * i * j) as f64).sin());
            let dense = a.transpose() * &a + DMatrix::identity(size, size) * 0.5;
            let inverse = dense.clone().try_inverse().unwrap();
            let (mut gram, mut cholesky) = (DMatrix::zeros(size, size), Cholesky::default());
            add_gram(&mut gram, Operand::of(&a));
            cholesky.factor(&gram, |_| 0.5).unwrap();

            let b = DVector::from_fn(size, |i, _| i as f64 - 3.0);
            let mut x = b.clone();
            cholesky.solve(x.as_mut_slice());
            assert!((x - &inverse * &b).amax() < 1e-8);
            assert!(
                (DVector::from(cholesky.inverse_diagonal()) - inverse.diagonal()).amax() < 1e-11
            );
            let factor = cholesky.inverse_factor();
            assert!((factor.transpose() * factor - inverse).amax() < 1e-11);
        }
    }

    #[test]
    fn an_indefinite_matrix_is_refused() {
        let refused = Cholesky::default().factor(&dmatrix![1.0, 2.0; 2.0, 1.0], |_| 0.0);
        assert_eq!(refused, Err(NotPositiveDefinite));
    }
}
