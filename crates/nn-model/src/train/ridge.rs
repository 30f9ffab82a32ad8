//! Ridge regression, with its penalty chosen by generalised cross-validation (Golub, Heath and
//! Wahba 1979): the linear model that every network is compared with.

use nn_core::linalg::{Cholesky, Operand, add_gram, product};
use nn_core::nalgebra::DMatrix;
use nn_core::{Moments, Scaler};
use nn_supervised::Mlp;

use super::encoded::Encoded;
use crate::Result;
use crate::model::linear_network;

/// The most rows or columns, whichever are fewer, for which the direct solution is quick.
pub(super) const MAX_SIZE: usize = 1_500;

/// Standardises `matrix` in place, and multiplies each row by the root of its weight.
fn standardize(matrix: &mut DMatrix<f64>, weights: &[f64]) -> Scaler {
    let columns = matrix.as_mut_slice().chunks_exact_mut(weights.len());
    let moments: Vec<_> = columns.map(|column| Moments::weighted(column, weights)).collect();
    let (scaler, mean_weight) = (Scaler::standard(&moments), Moments::of(weights).mean);
    let roots: Vec<f64> = weights.iter().map(|weight| (weight / mean_weight).sqrt()).collect();
    for (at, column) in matrix.as_mut_slice().chunks_exact_mut(weights.len()).enumerate() {
        column
            .iter_mut()
            .zip(&roots)
            .for_each(|(cell, root)| *cell = root * scaler.scale(at, *cell));
    }
    scaler
}

pub(super) fn fit(encoded: Encoded) -> Result<Mlp> {
    let Encoded { inputs, numbers: mut y, weights, .. } = encoded;
    let mut x = inputs.into_matrix();
    let (rows, columns) = x.shape();
    let weights = weights.unwrap_or_else(|| vec![1.0; rows]);
    let (input_scaler, target_scaler) =
        (standardize(&mut x, &weights), standardize(&mut y, &weights));

    // With more columns than rows, `Xᵀ(XXᵀ + λI)⁻¹y` is the same solution from a smaller system.
    let (is_wide, size, x_t) = (columns > rows, rows.min(columns), Operand::of(&x).transposed());
    let mut gram = DMatrix::zeros(size, size);
    add_gram(&mut gram, if is_wide { x_t } else { Operand::of(&x) });
    let right = if is_wide { y.clone() } else { product(x_t, Operand::of(&y)) };
    let score = |error: f64, fitted: f64| error / (rows as f64 - 1.0 - fitted).max(1e-9).powi(2);
    let mut best = (score(y.norm_squared(), 0.0), DMatrix::zeros(columns, y.ncols()));
    let mut factor = Cholesky::default();
    for penalty in (-10..=2).rev().map(|power| rows as f64 * 10f64.powi(power)) {
        if factor.factor(&gram, |_| penalty).is_err() {
            break;
        }
        let mut solved = right.clone();
        solved.as_mut_slice().chunks_exact_mut(size).for_each(|column| factor.solve(column));
        let slopes = if is_wide { product(x_t, Operand::of(&solved)) } else { solved };
        let fitted = size as f64 - penalty * factor.inverse_diagonal().iter().sum::<f64>();
        // The criterion divides by the residuals' freedom, and is unreliable once little is left.
        if rows as f64 - 1.0 - fitted < (0.05 * rows as f64).max(0.5) {
            break;
        }
        let error = (product(Operand::of(&x), Operand::of(&slopes)) - &y).norm_squared();
        if score(error, fitted) < best.0 {
            best = (score(error, fitted), slopes);
        }
    }
    linear_network(best.1, input_scaler, target_scaler)
}
