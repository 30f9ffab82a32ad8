//! Where the units of a map lie. Training, scores and plots all ask this one type.

use nn_core::{InputError, check};

use crate::error::one_to;
use crate::{MAX_SIDE, MAX_UNITS};

/// The pattern in which units lie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Topology {
    /// Six neighbours: odd rows lie half a step to the right.
    #[default]
    Hexagonal,
    /// Four neighbours.
    Rectangular,
}

/// The units' places. A unit's index is `row × columns + column`, and neighbours lie 1 apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    rows: usize,
    columns: usize,
    topology: Topology,
    toroidal: bool,
}

/// Keeps rounding from deciding whether a unit lies within a squared distance.
pub(super) const ROUNDING: f64 = 1e-9;

impl Grid {
    /// A flat grid, or one whose opposite edges are joined.
    pub fn new(
        rows: usize,
        columns: usize,
        topology: Topology,
        toroidal: bool,
    ) -> Result<Self, InputError> {
        one_to("grid rows", MAX_SIDE, rows)?;
        one_to("grid columns", MAX_SIDE, columns)?;
        check::at_most("units", MAX_UNITS, rows * columns)?;
        let joins =
            !toroidal || topology == Topology::Rectangular || rows.is_multiple_of(2) || rows == 1;
        check::setting("the rows of a hexagonal torus", rows as f64, joins, "even")?;
        Ok(Self { rows, columns, topology, toroidal })
    }

    /// The number of rows of units.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of units in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of units.
    pub fn units(&self) -> usize {
        self.rows * self.columns
    }

    /// The pattern in which the units lie.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// Whether opposite edges are joined.
    pub fn is_toroidal(&self) -> bool {
        self.toroidal
    }

    /// A unit's row and column.
    pub fn row_and_column(&self, unit: usize) -> (usize, usize) {
        (unit / self.columns, unit % self.columns)
    }

    /// A unit's `[x, y]` in grid steps. `x` grows with the column, and `y` with the row.
    pub fn position(&self, unit: usize) -> [f64; 2] {
        let (row, column) = self.row_and_column(unit);
        [column as f64 + self.indent(row), row as f64 * self.row_height()]
    }

    /// The distance between two units in grid steps, the short way round on a torus.
    pub fn distance(&self, a: usize, b: usize) -> f64 {
        let ((row_a, column_a), (row_b, column_b)) =
            (self.row_and_column(a), self.row_and_column(b));
        let across = column_a as f64 + self.indent(row_a) - column_b as f64 - self.indent(row_b);
        (self.squared_across(across) + self.squared_down(row_a.abs_diff(row_b))).sqrt()
    }

    /// The units one step from `unit`, in order.
    pub fn neighbours(&self, unit: usize) -> Vec<usize> {
        let (row, column) = self.row_and_column(unit);
        let around = |at: usize, size: usize| [(at + size - 1) % size, at, (at + 1) % size];
        let mut units: Vec<usize> = around(row, self.rows)
            .into_iter()
            .flat_map(|row| around(column, self.columns).map(|column| row * self.columns + column))
            .filter(|&other| other != unit && self.distance(unit, other) < 1.0 + ROUNDING)
            .collect();
        units.sort_unstable();
        units.dedup();
        units
    }

    /// Whether two units are the same or share an edge or a corner.
    pub fn touch(&self, a: usize, b: usize) -> bool {
        self.distance(a, b) < 1.5
    }

    /// The number of rows after which the indents repeat.
    pub(super) fn period(&self) -> usize {
        if self.topology == Topology::Hexagonal { 2 } else { 1 }
    }

    /// How far a row lies to the right.
    pub(super) fn indent(&self, row: usize) -> f64 {
        0.5 * (row % self.period()) as f64
    }

    fn row_height(&self) -> f64 {
        if self.topology == Topology::Hexagonal { 0.75f64.sqrt() } else { 1.0 }
    }

    /// What a difference in `x` adds to a squared distance.
    pub(super) fn squared_across(&self, gap: f64) -> f64 {
        self.wrapped(gap.abs(), self.columns).powi(2)
    }

    /// What lying `rows` rows apart adds to a squared distance.
    pub(super) fn squared_down(&self, rows: usize) -> f64 {
        (self.wrapped(rows as f64, self.rows) * self.row_height()).powi(2)
    }

    fn wrapped(&self, gap: f64, size: usize) -> f64 {
        if self.toroidal { gap.min(size as f64 - gap) } else { gap }
    }
}
