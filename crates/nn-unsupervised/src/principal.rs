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

/// Variances below this share of the greatest are blurred by its rounding, and are found apart.
const DWARFED: f64 = 1e-6;
/// The most products for those, which may be nothing but rounding and never settle.
const DWARFED_ROUNDS: usize = 40;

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
    /// Settled components that dwarf the others, and are kept out of the search for those.
    locked: Vec<(f64, Vec<f64>)>,
    rounds_since_locking: usize,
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
        Self {
            columns,
            wanted,
            basis,
            images: Vec::new(),
            variances: Vec::new(),
            locked: Vec::new(),
            rounds_since_locking: 0,
        }
    }

    /// The directions whose products with `C` are needed next, a column for each.
    pub(crate) fn untried(&self) -> DMatrix<f64> {
        let untried = &self.basis[self.images.len()..];
        DMatrix::from_column_slice(self.columns, untried.len() / self.columns, untried)
    }

    /// Takes those products. Returns whether the wanted components are now settled.
    pub(crate) fn improve(&mut self, images: &DMatrix<f64>) -> Result<bool, InputError> {
        let (columns, block) = (self.columns, self.wanted + SPARE_DIRECTIONS);
        let locked: Vec<f64> = self.locked.iter().flat_map(|(_, cells)| cells).copied().collect();
        for image in images.as_slice().chunks_exact(columns) {
            let mut rest = image.to_vec();
            remove_parts_along(&locked, &mut rest);
            self.images.extend(rest);
        }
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
        let mut all = [&locked[..], &self.basis].concat();
        extend_basis(&mut all, &residuals, columns, 1e-6);
        self.basis = all.split_off(locked.len());
        let is_settled = is_settled || self.basis.len() == self.images.len();
        if locked.is_empty() {
            return Ok(is_settled && !self.lock_giants());
        }
        self.rounds_since_locking += 1;
        Ok(is_settled || self.rounds_since_locking >= DWARFED_ROUNDS)
    }

    /// Locks the components that dwarf a wanted one, if any do, and starts the others' search anew.
    fn lock_giants(&mut self) -> bool {
        let count = self.variances.partition_point(|&own| own >= DWARFED * self.variances[0]);
        if count >= self.wanted.min(self.variances.len()) {
            return false;
        }
        let directions = self.basis.chunks_exact(self.columns).map(<[f64]>::to_vec);
        self.locked = self.variances.drain(..count).zip(directions).collect();
        self.basis.drain(..count * self.columns);
        self.images.clear();
        self.wanted -= count;
        true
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
        let locked = self.locked.iter().map(|(variance, cells)| (*variance, &cells[..]));
        let best = self.variances.iter().copied().zip(self.basis.chunks_exact(self.columns));
        let (variances, cells): (Vec<_>, Vec<_>) = locked.chain(best.take(self.wanted)).unzip();
        let mut cells = cells.concat();
        cells.chunks_exact_mut(self.columns).for_each(settle_sign);
        let directions = DMatrix::from_vec(self.columns, variances.len(), cells);
        Components { variances, directions }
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
        remove_parts_along(basis, &mut rest);
        if dot(&rest, &rest) > least * least && normalize(&mut rest) {
            basis.extend(rest);
        }
    }
}

/// Leaves of `vector` what is at right angles to some orthonormal `axes`.
fn remove_parts_along(axes: &[f64], vector: &mut [f64]) {
    let axes = axes.chunks_exact(vector.len());
    // The second round removes what rounding left.
    for axis in axes.clone().chain(axes) {
        let along = dot(vector, axis);
        vector.iter_mut().zip(axis).for_each(|(cell, axis)| *cell -= along * axis);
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
