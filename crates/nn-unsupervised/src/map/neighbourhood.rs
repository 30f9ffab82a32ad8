//! How strongly a winner draws the units around it.

use std::ops::Range;

use nn_core::kernels::{Coefficients, combine};
use nn_core::parallel::{Shares, blocks};
use nn_core::{Lines, Real};

use super::Grid;
use super::grid::ROUNDING;
use crate::rows::{fill_blocks, joined};

/// The share `h` of the winner's move that a unit makes, `d` grid steps away, at radius `σ`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Neighbourhood {
    /// `exp(−d²/2σ²)`.
    #[default]
    Gaussian,
    /// 1 up to `d = σ`, and 0 beyond.
    Bubble,
    /// `(1 − d²/4σ²)·exp(−d²/2σ²)`, which pushes units beyond `2σ` away, though never out of the
    /// inputs' range. For online training only.
    MexicanHat,
    /// The winner takes all: plain competition.
    WinnerOnly,
}

impl Neighbourhood {
    fn share(self, squared_distance: f64, radius: f64) -> f64 {
        if squared_distance == 0.0 {
            return 1.0;
        }
        let exponent = squared_distance / (2.0 * radius * radius);
        match self {
            // Products of two such shares stay normal numbers, with all their digits.
            Self::Gaussian | Self::MexicanHat if exponent > 300.0 => 0.0,
            Self::Gaussian => (-exponent).exp(),
            Self::MexicanHat => (1.0 - exponent / 2.0) * (-exponent).exp(),
            Self::Bubble => f64::from(squared_distance <= radius * radius + ROUNDING),
            Self::WinnerOnly => 0.0,
        }
    }
}

/// A neighbourhood's values, times a rate, for every offset from a winner.
pub(super) struct Stencil<T> {
    grid: Grid,
    /// By the winner's indent, by the rows apart, and by the column less the winner's.
    values: Vec<T>,
}

impl<T: Real> Stencil<T> {
    pub(super) fn new(grid: Grid, neighbourhood: Neighbourhood, radius: f64, rate: f64) -> Self {
        let mut values = Vec::new();
        for winner_row in 0..grid.period() {
            for apart in 0..grid.rows() {
                let leftmost = grid.indent(winner_row + apart)
                    - grid.indent(winner_row)
                    - (grid.columns() - 1) as f64;
                values.extend((0..2 * grid.columns() - 1).map(|step| {
                    let across = grid.squared_across(leftmost + step as f64);
                    let share = neighbourhood.share(across + grid.squared_down(apart), radius);
                    // A move that rounding would swallow is not worth making.
                    T::of(if share.abs() < T::epsilon().widen() { 0.0 } else { rate * share })
                }));
            }
        }
        Self { grid, values }
    }

    /// Writes each unit's value when `winner` wins.
    pub(super) fn spread(&self, winner: usize, shares: &mut [T]) {
        let (rows, columns) = (self.grid.rows(), self.grid.columns());
        let (winner_row, winner_column) = self.grid.row_and_column(winner);
        let first = winner_row % self.grid.period() * rows;
        for (row, shares) in shares.chunks_exact_mut(columns).take(rows).enumerate() {
            let line = (first + row.abs_diff(winner_row)) * (2 * columns - 1);
            shares.copy_from_slice(&self.values[line + columns - 1 - winner_column..][..columns]);
        }
    }
}

/// Values of a unit that are smoothed at a time.
const BAND: usize = 32;

/// Gives each unit the sum of all units' values, weighted by the neighbourhood.
pub(super) fn smooth(grid: Grid, kind: Neighbourhood, radius: f64, values: &[f64]) -> Vec<f64> {
    let width = values.len() / grid.units();
    match kind {
        Neighbourhood::WinnerOnly => values.to_vec(),
        Neighbourhood::Gaussian => Separable::new(grid, radius).smooth(values, width),
        _ => smooth_directly(&Stencil::new(grid, kind, radius, 1.0), values, width),
    }
}

fn smooth_directly(stencil: &Stencil<f64>, values: &[f64], width: usize) -> Vec<f64> {
    let units = stencil.grid.units();
    let part = |targets: Range<usize>| {
        let (mut sums, mut shares) = (vec![0.0; targets.len() * width], vec![0.0; units]);
        nn_core::vectorized(
            #[inline(always)]
            || {
                for (target, sums) in targets.zip(sums.chunks_exact_mut(width)) {
                    stencil.spread(target, &mut shares);
                    for (&share, values) in shares.iter().zip(values.chunks_exact(width)) {
                        if share != 0.0 {
                            sums.iter_mut().zip(values).for_each(|(sum, x)| *sum += share * x);
                        }
                    }
                }
            },
        );
        sums
    };
    Shares::new(units, units * (width + 16), 1).reduce(part, joined)
}

/// The Gaussian as one factor down the grid and one across it.
///
/// On a hexagonal grid the second depends on both rows' indents, so the sums down the grid are
/// kept apart for even and odd rows.
struct Separable {
    grid: Grid,
    /// For each indent: a row for each target row, and a column for each row with that indent.
    down: Vec<Vec<f64>>,
    /// For each target indent: a row for each target column, and a column for each column and indent.
    across: Vec<Vec<f64>>,
}

impl Separable {
    fn new(grid: Grid, radius: f64) -> Self {
        let (rows, columns, period) = (grid.rows(), grid.columns(), grid.period());
        let share = |squared: f64| Neighbourhood::Gaussian.share(squared, radius);
        let by_rows: Vec<f64> = (0..rows).map(|apart| share(grid.squared_down(apart))).collect();
        let by_half_steps: Vec<f64> =
            (0..2 * columns).map(|apart| share(grid.squared_across(apart as f64 / 2.0))).collect();
        let down = (0..period).map(|indent| {
            let pairs =
                (0..rows).flat_map(|to| (indent..rows).step_by(period).map(move |at| (to, at)));
            pairs.map(|(to, from)| by_rows[to.abs_diff(from)]).collect()
        });
        let across = (0..period).map(|indent| {
            let sources = || (0..2 * columns).step_by(2 / period);
            let pairs = (0..columns).flat_map(|to| sources().map(move |at| (2 * to + indent, at)));
            pairs.map(|(to, from)| by_half_steps[to.abs_diff(from)]).collect()
        });
        Self { grid, down: down.collect(), across: across.collect() }
    }

    fn smooth(&self, values: &[f64], width: usize) -> Vec<f64> {
        let work = 4 * self.grid.units() * (self.grid.rows() + self.grid.columns());
        let smooth = |block: Range<usize>, halfway: &mut Lines<f64>, out: &mut [&mut [f64]]| {
            for band in blocks(block.clone(), BAND) {
                self.band(values, band.clone(), halfway, |unit, sums| {
                    out[unit][band.start - block.start..][..sums.len()].copy_from_slice(sums);
                });
            }
        };
        fill_blocks((width, self.grid.units()), work, smooth).0.data.into()
    }

    /// Smooths some of each unit's values, and gives those to `put`.
    fn band(
        &self,
        values: &[f64],
        band: Range<usize>,
        halfway: &mut Lines<f64>,
        mut put: impl FnMut(usize, &[f64]),
    ) {
        let (rows, columns, period) = (self.grid.rows(), self.grid.columns(), self.grid.period());
        let (width, strands) = (values.len() / self.grid.units(), columns * period);
        let mut sources = Lines::zeros(rows.max(strands), band.len());
        halfway.reshape(strands * rows, band.len());
        for strand in 0..strands {
            let (column, indent) = (strand / period, strand % period);
            let source_rows = (indent..rows).step_by(period);
            let count = source_rows.len();
            for (line, row) in source_rows.enumerate() {
                let cells = &values[(row * columns + column) * width..][band.clone()];
                sources.line_mut(line)[..band.len()].copy_from_slice(cells);
            }
            let out = halfway.part_mut(strand * rows..(strand + 1) * rows);
            combine(out, Coefficients::by_rows(&self.down[indent], count), sources.part(0..count));
        }
        let mut out = Lines::zeros(columns, band.len());
        for row in 0..rows {
            for strand in 0..strands {
                sources.line_mut(strand).copy_from_slice(halfway.line(strand * rows + row));
            }
            let across = Coefficients::by_rows(&self.across[row % period], strands);
            combine(out.all_mut(), across, sources.part(0..strands));
            (0..columns)
                .for_each(|column| put(row * columns + column, &out.line(column)[..band.len()]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Topology::{Hexagonal, Rectangular};

    #[test]
    fn smoothing_and_stencils_follow_the_distances_on_every_kind_of_grid() {
        let shapes = [(1, 5), (4, 1), (6, 5), (4, 7)];
        let kinds =
            [(Hexagonal, false), (Hexagonal, true), (Rectangular, false), (Rectangular, true)];
        for ((rows, columns), (topology, toroidal)) in
            shapes.iter().flat_map(|&s| kinds.map(|k| (s, k)))
        {
            let grid = Grid::new(rows, columns, topology, toroidal).unwrap();
            let (units, width) = (grid.units(), 37);
            let values: Vec<f64> = (0..units * width).map(|at| (at as f64).sin()).collect();
            let gaussian = smooth(grid, Neighbourhood::Gaussian, 1.5, &values);
            let bubble = smooth(grid, Neighbourhood::Bubble, 2.0, &values);
            for at in 0..units * width {
                let sum_by = |share: fn(f64) -> f64| -> f64 {
                    let term = |from| {
                        share(grid.distance(at / width, from)) * values[from * width + at % width]
                    };
                    (0..units).map(term).sum()
                };
                assert!(
                    (gaussian[at] - sum_by(|d| (-d * d / 4.5).exp())).abs() < 1e-12,
                    "{grid:?}"
                );
                assert!((bubble[at] - sum_by(|d| f64::from(d < 2.001))).abs() < 1e-12, "{grid:?}");
            }
        }
    }
}
