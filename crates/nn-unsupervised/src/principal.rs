//! Leading principal components, from products with the covariance alone.

use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;

use crate::Error;
use crate::rows::random_directions;

/// Directions beyond those wanted, which speed up the subspace iteration.
const SPARE_DIRECTIONS: usize = 6;
const ITERATIONS: usize = 3;

/// The widest directions of some rows, the widest first.
pub(crate) struct Components {
    pub(crate) variances: Vec<f64>,
    /// A column of length 1 for each.
    pub(crate) directions: DMatrix<f64>,
}

/// `XᵀX·directions`, for the rows `X` that stand one after another in `cells`.
pub(crate) fn scatter_times(cells: &[f64], directions: &DMatrix<f64>) -> DMatrix<f64> {
    let columns = directions.nrows();
    let transposed = Operand::by_columns(cells, columns, cells.len() / columns);
    product(transposed, Operand::of(&product(transposed.transposed(), Operand::of(directions))))
}

/// At most `wanted` components, by subspace iteration (Halko, Martinsson and Tropp, 2011).
/// They are exact for a narrow table.
pub(crate) fn leading(
    columns: usize,
    wanted: usize,
    mut covariance_times: impl FnMut(&DMatrix<f64>) -> Result<DMatrix<f64>, Error>,
) -> Result<Components, Error> {
    let size = wanted + SPARE_DIRECTIONS;
    let mut basis;
    if columns <= size * (ITERATIONS + 1) {
        basis = DMatrix::identity(columns, columns);
    } else {
        basis = DMatrix::from_vec(columns, size, random_directions(size, columns, 0));
        for _ in 0..ITERATIONS {
            basis = covariance_times(&basis)?.qr().q();
        }
    }
    let within = product(Operand::of(&basis).transposed(), Operand::of(&covariance_times(&basis)?));
    nn_core::check::finite("covariances", within.as_slice(), within.nrows())?;
    let eigen = within.symmetric_eigen();
    let mut order: Vec<usize> = (0..basis.ncols()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    order.truncate(wanted);
    let chosen = eigen.eigenvectors.select_columns(&order);
    let mut directions = product(Operand::of(&basis), Operand::of(&chosen));
    directions.as_mut_slice().chunks_exact_mut(columns).for_each(settle_sign);
    let variances = order.iter().map(|&at| eigen.eigenvalues[at].max(0.0)).collect();
    Ok(Components { variances, directions })
}

/// Turns a direction so that its first large entry is positive, and rounding cannot flip it.
pub(crate) fn settle_sign(direction: &mut [f64]) {
    let largest = direction.iter().fold(0.0, |most, entry| entry.abs().max(most));
    if direction.iter().find(|entry| entry.abs() > 0.9 * largest).is_some_and(|&entry| entry < 0.0)
    {
        direction.iter_mut().for_each(|entry| *entry = -*entry);
    }
}
