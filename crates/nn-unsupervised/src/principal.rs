//! Leading principal components, from products with the covariance `C` alone.
//!
//! The best directions within a small subspace are found exactly (Rayleigh and Ritz). The subspace
//! then grows by their residuals `C·w − λ·w`, and sheds its worst directions. That is a block
//! Lanczos method with thick restarts (Wu and Simon, 2000).

use std::ops::Range;

use nn_core::kernels::dot;
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;
use nn_core::parallel::{Shares, blocks};
use nn_core::{InputError, check};

use crate::Error;
use crate::rows::{BLOCK_ROWS, normalize, random_directions};

/// Directions that are improved beside those wanted, so that close variances part quickly.
const SPARE_DIRECTIONS: usize = 6;
/// The products with which [`leading`] makes do.
const ROUNDS: usize = 4;
/// A direction is settled when its residual is this share of its variance.
const SETTLED: f64 = 1e-9;
/// A residual below this share of the greatest variance is rounding.
const NEGLIGIBLE: f64 = 1e-14;

/// The widest directions of some rows, the widest first.
pub(crate) struct Components {
    pub(crate) variances: Vec<f64>,
    /// A column of length 1 for each.
    pub(crate) directions: DMatrix<f64>,
}

/// The search for some leading components. Directions stand one after another.
pub(crate) struct Subspace {
    columns: usize,
    wanted: usize,
    /// Orthonormal directions: the best so far, the widest first, and then those yet to be tried.
    basis: Vec<f64>,
    /// `C` times each of the best.
    images: Vec<f64>,
    variances: Vec<f64>,
}

impl Subspace {
    /// Starts from the span of `start`, which random directions fill up.
    pub(crate) fn new(columns: usize, wanted: usize, start: &[f64]) -> Self {
        let (size, mut basis) = (columns.min(wanted + SPARE_DIRECTIONS), Vec::new());
        extend_basis(&mut basis, start, columns, SETTLED);
        for seed in 0.. {
            let lacking = size.saturating_sub(basis.len() / columns);
            if lacking == 0 {
                break;
            }
            extend_basis(&mut basis, &random_directions(lacking, columns, seed), columns, SETTLED);
        }
        Self { columns, wanted, basis, images: Vec::new(), variances: Vec::new() }
    }

    /// The directions whose products with `C` are needed next, a column for each.
    pub(crate) fn untried(&self) -> DMatrix<f64> {
        let untried = &self.basis[self.images.len()..];
        DMatrix::from_column_slice(self.columns, untried.len() / self.columns, untried)
    }

    /// Takes those products. Returns whether the wanted components are now settled.
    pub(crate) fn improve(&mut self, images: &DMatrix<f64>) -> Result<bool, InputError> {
        let (columns, block) = (self.columns, self.wanted + SPARE_DIRECTIONS);
        self.images.extend_from_slice(images.as_slice());
        self.keep_widest(2 * block)?;
        let (mut residuals, mut is_settled) = (Vec::new(), true);
        let pairs = self.images.chunks_exact(columns).zip(self.basis.chunks_exact(columns));
        for (at, (image, direction)) in pairs.take(block).enumerate() {
            let variance = self.variances[at];
            let residual = image.iter().zip(direction).map(|(image, w)| image - variance * w);
            let length = residual.clone().map(|x| (x / self.variances[0]).powi(2)).sum::<f64>();
            if length.sqrt() > (SETTLED * variance / self.variances[0]).max(NEGLIGIBLE) {
                is_settled &= at >= self.wanted;
                residuals.extend(residual);
            }
        }
        // A true residual is at right angles to the basis. Any other is rounding.
        extend_basis(&mut self.basis, &residuals, columns, 1e-6);
        Ok(is_settled || self.basis.len() == self.images.len())
    }

    /// Turns the basis to the widest directions in its span, and keeps at `most` that many.
    fn keep_widest(&mut self, most: usize) -> Result<(), InputError> {
        let size = self.basis.len() / self.columns;
        let [basis, images] =
            [&self.basis, &self.images].map(|cells| Operand::by_columns(cells, self.columns, size));
        let within = product(basis.transposed(), images);
        check::finite("covariances", within.as_slice(), size)?;
        let eigen = within.symmetric_eigen();
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        order.truncate(most);
        let turn = eigen.eigenvectors.select_columns(&order);
        [self.basis, self.images] =
            [basis, images].map(|old| product(old, Operand::of(&turn)).data.into());
        self.variances = order.iter().map(|&at| eigen.eigenvalues[at].max(0.0)).collect();
        Ok(())
    }

    /// The wanted components so far, or as many as there are columns.
    pub(crate) fn components(&self) -> Components {
        let count = self.wanted.min(self.variances.len());
        let mut cells = self.basis[..count * self.columns].to_vec();
        cells.chunks_exact_mut(self.columns).for_each(settle_sign);
        let directions = DMatrix::from_vec(self.columns, count, cells);
        Components { variances: self.variances[..count].to_vec(), directions }
    }
}

/// At most `wanted` components: exact for a narrow table, and close for a wide one.
pub(crate) fn leading(
    columns: usize,
    wanted: usize,
    mut covariance_times: impl FnMut(&DMatrix<f64>) -> Result<DMatrix<f64>, Error>,
) -> Result<Components, Error> {
    let is_narrow = columns <= ROUNDS * (wanted + SPARE_DIRECTIONS);
    let axes = DMatrix::identity(columns, if is_narrow { columns } else { 0 });
    let mut subspace = Subspace::new(columns, wanted, axes.as_slice());
    for _ in 0..ROUNDS {
        if subspace.improve(&covariance_times(&subspace.untried())?)? || is_narrow {
            break;
        }
    }
    Ok(subspace.components())
}

/// Gram–Schmidt: appends to an orthonormal `basis` what is new in each of the `candidates`, if
/// that is more than the share `least` of its length.
pub(crate) fn extend_basis(basis: &mut Vec<f64>, candidates: &[f64], columns: usize, least: f64) {
    for candidate in candidates.chunks_exact(columns) {
        let mut rest = candidate.to_vec();
        normalize(&mut rest);
        // The second round removes what rounding left.
        for axis in basis.chunks_exact(columns).chain(basis.chunks_exact(columns)) {
            let along = dot(&rest, axis);
            rest.iter_mut().zip(axis).for_each(|(cell, axis)| *cell -= along * axis);
        }
        if dot(&rest, &rest) > least * least && normalize(&mut rest) {
            basis.extend(rest);
        }
    }
}

/// `XᵀX·directions`. `read` writes the part of `X` that stands for some of so many `rows`, one
/// row after another.
pub(crate) fn scatter_times(
    rows: usize,
    directions: &DMatrix<f64>,
    read: impl Fn(Range<usize>, &mut Vec<f64>) + Sync,
) -> DMatrix<f64> {
    let (columns, count) = directions.shape();
    let part = |share: Range<usize>| {
        let (mut sum, mut cells) = (DMatrix::zeros(columns, count), Vec::new());
        for block in blocks(share, BLOCK_ROWS) {
            read(block, &mut cells);
            let transposed = Operand::by_columns(&cells, columns, cells.len() / columns);
            let along = product(transposed.transposed(), Operand::of(directions));
            sum += product(transposed, Operand::of(&along));
        }
        sum
    };
    Shares::new(rows, 8 * directions.len(), 256).reduce(part, |early, late| early + late)
}

/// Turns a direction so that its first large entry is positive, and rounding cannot flip it.
fn settle_sign(direction: &mut [f64]) {
    let largest = direction.iter().fold(0.0, |most, entry| entry.abs().max(most));
    if direction.iter().find(|entry| entry.abs() > 0.9 * largest).is_some_and(|&entry| entry < 0.0)
    {
        direction.iter_mut().for_each(|entry| *entry = -*entry);
    }
}
