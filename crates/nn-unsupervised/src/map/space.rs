//! How a map sees a row: its scaling, and the distance from a unit.

use std::ops::Range;

use nn_core::nearest::Metric;
use nn_core::{InputError, Moments, Real, Scaler, vectorized};
use serde::{Deserialize, Serialize};

use crate::Columns;
use crate::rows::{normalize, read_scaled, scale_row};

/// How the inputs are scaled before any distance is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Each column to mean 0 and standard deviation 1.
    Standard,
    /// Each column onto 0 to 1.
    Range,
    /// Each row to length 1, which discards its magnitude.
    Unit,
    /// Not at all.
    None,
}

impl Scale {
    pub(crate) fn scaler(self, columns: &[Moments]) -> Scaler {
        match self {
            Self::Standard => Scaler::standard(columns),
            Self::Range => Scaler::onto(columns, 0.0, 1.0),
            Self::Unit | Self::None => Scaler::identity(columns.len()),
        }
    }
}

/// How near a unit is to a row. The nearest wins, and the lowest index in a tie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Distance {
    /// `√Σ(x − w)²`.
    #[default]
    Euclidean,
    /// `Σ|x − w|`.
    Manhattan,
    /// `1 − cos`, which is `Σ(x − w)²/2` once both are scaled to length 1.
    Cosine,
    /// The classic form: rows and units are scaled to length 1, and the largest dot product wins.
    /// That is the nearest unit, and the distance given is Euclidean.
    Dot,
}

impl Distance {
    /// Whether only directions count, so that rows and units are compared at length 1.
    pub fn is_angular(self) -> bool {
        matches!(self, Self::Cosine | Self::Dot)
    }

    pub(crate) fn metric(self) -> Metric {
        if self == Self::Manhattan { Metric::Magnitudes } else { Metric::Squares }
    }

    /// This distance, from the one that its metric gives.
    #[inline(always)]
    pub(crate) fn report(self, measured: f64) -> f64 {
        if self == Self::Cosine { measured * measured / 2.0 } else { measured }
    }

    /// What a distance over the cells that a row has would come to over all its `columns`.
    #[inline(always)]
    pub(crate) fn completed(self, distance: f64, present: usize, columns: usize) -> f64 {
        if present == columns {
            return distance;
        }
        let factor = columns as f64 / present as f64;
        distance * if matches!(self, Self::Euclidean | Self::Dot) { factor.sqrt() } else { factor }
    }
}

/// The space in which a map's weights lie.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Space {
    /// What is done to each column first.
    pub scaler: Scaler,
    /// Whether each row is then scaled to length 1, over the cells that it has. With an angular
    /// distance that happens in any case.
    pub unit_rows: bool,
    /// How rows and units are compared.
    pub distance: Distance,
}

impl Space {
    pub(crate) fn new(scale: Scale, distance: Distance, columns: &[Moments]) -> Self {
        let unit_rows = scale == Scale::Unit || distance.is_angular();
        Self { scaler: scale.scaler(columns), unit_rows, distance }
    }

    /// The number of inputs.
    pub fn columns(&self) -> usize {
        self.scaler.columns()
    }

    /// Whether rows are scaled to length 1, for either reason.
    pub fn normalizes(&self) -> bool {
        self.unit_rows || self.distance.is_angular()
    }

    /// Writes `rows` of `table` to `cells` as the map sees them. A row with no direction, where
    /// one is needed, has all its cells missing.
    pub(crate) fn read(&self, table: &dyn Columns, rows: Range<usize>, cells: &mut Vec<f64>) {
        read_scaled(table, rows, &self.scaler, cells);
        self.normalize_rows(cells);
    }

    /// The same for rows that lie one after another. Returns whether no cell is infinite.
    pub(crate) fn read_rows<T: Real>(&self, rows: &[T], cells: &mut Vec<f64>) -> bool {
        let factors = Vec::from_iter(self.scaler.spreads().iter().map(|spread| spread.recip()));
        cells.resize(rows.len(), 0.0);
        let pairs = cells.chunks_exact_mut(factors.len()).zip(rows.chunks_exact(factors.len()));
        let infinite = vectorized(
            #[inline(always)]
            || {
                for (cells, row) in pairs {
                    let scalings = self.scaler.offsets().iter().zip(&factors);
                    for ((cell, value), (offset, factor)) in cells.iter_mut().zip(row).zip(scalings)
                    {
                        *cell = (value.widen() - offset) * factor;
                    }
                }
                rows.iter().fold(0, |any, value| any | u32::from(value.is_infinite()))
            },
        );
        self.normalize_rows(cells);
        infinite == 0
    }

    /// The same for one row of the user's.
    pub(crate) fn read_row(&self, row: &[f64]) -> Result<Vec<f64>, InputError> {
        let mut cells = scale_row(row, &self.scaler)?;
        self.normalize_rows(&mut cells);
        Ok(cells)
    }

    fn normalize_rows(&self, cells: &mut [f64]) {
        if self.normalizes() {
            for row in cells.chunks_exact_mut(self.columns()) {
                if !normalize(row) {
                    row.fill(f64::NAN);
                }
            }
        }
    }

    /// Scales each unit to length 1 if the distance is angular.
    pub(crate) fn normalize_units(&self, weights: &mut [f64]) {
        if self.distance.is_angular() {
            for unit in weights.chunks_exact_mut(self.columns()) {
                normalize(unit);
            }
        }
    }
}
