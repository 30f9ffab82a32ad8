//! Short sketches of wide rows, whose distances never exceed those of the rows.
//!
//! A sketch is a row's coordinates along a few orthonormal directions, and the length of what
//! those leave out. Only the units whose sketches are near need a full distance. A missing cell
//! is sketched as 0, and the `w²` that it so adds to each distance is taken off again.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::index::Units;
use super::panel::{BLOCK_ROWS, Panel, Scores};
use super::{
    Metric, Table, UnitLanes, for_each_gap, known, push_at_most, squared_length, take_least,
};
use crate::kernels::{Coefficients, combine};
use crate::linalg::{Operand, product};
use crate::{Lines, Real, vectorized};

const DIRECTIONS: usize = 15;
const LENGTH: usize = DIRECTIONS + 1;
const SAMPLE_ROWS: usize = 256;
/// Narrower rows cost too little to be worth a sketch.
const MIN_COLUMNS: usize = 6 * LENGTH;
/// The share of the rows' squared length that the directions must hold to rule much out.
const MIN_HELD: f64 = 0.6;
/// A lone distance costs about as much as this many inside a matrix product.
const LONE_COST: usize = 5;
/// Rows are fetched this far ahead.
const ROWS_AHEAD: usize = 2;

/// The sketches of a table's rows.
#[derive(Debug)]
pub(super) struct Sketches<T> {
    /// A line for each column, with the directions along it.
    basis: Lines<T>,
    rows: Vec<T>,
}

impl<T: Real> Sketches<T> {
    /// Sketches all rows along the leading directions of those listed, if that promises a gain.
    pub(super) fn new(table: Table<T>, rows: &[u32]) -> Option<Self> {
        let columns = table.columns;
        if columns < MIN_COLUMNS || rows.len() < SAMPLE_ROWS {
            return None;
        }
        let sample: Vec<f64> =
            table.sample(rows, SAMPLE_ROWS).into_iter().map(|cell| known(cell).widen()).collect();
        let by_column = Operand::by_columns(&sample, columns, SAMPLE_ROWS);
        let coordinates =
            |basis: &DMatrix<f64>| product(by_column.transposed(), Operand::of(basis));
        let mut basis =
            DMatrix::from_column_slice(columns, DIRECTIONS, &sample[..columns * DIRECTIONS]);
        for _ in 0..2 {
            basis = product(by_column, Operand::of(&coordinates(&basis))).qr().q();
        }
        if coordinates(&basis).norm_squared() < MIN_HELD * squared_length(&sample) {
            return None;
        }
        let mut lines = Lines::zeros(columns, DIRECTIONS);
        for (column, along) in basis.row_iter().enumerate() {
            lines.line_mut(column).iter_mut().zip(&along).for_each(|(cell, &x)| *cell = T::of(x));
        }
        let mut sketches = Self { basis: lines, rows: Vec::new() };
        sketches.rows = sketches.sketch(table.cells);
        Some(sketches)
    }

    fn sketch(&self, cells: &[T]) -> Vec<T> {
        const CHUNK: usize = 96;
        let columns = self.basis.count();
        let mut sketches = vec![T::zero(); cells.len() / columns * LENGTH];
        let chunks = (cells.par_chunks(CHUNK * columns), sketches.par_chunks_mut(CHUNK * LENGTH));
        chunks.into_par_iter().for_each_init(Vec::new, |filled, (cells, sketches)| {
            let mut cells: &[T] = cells;
            let mut along = Lines::zeros(cells.len() / columns, DIRECTIONS);
            combine(along.all_mut(), Coefficients::by_rows(cells, columns), self.basis.all());
            if (0..along.count()).any(|row| along.line(row)[0].is_nan()) {
                filled.clear();
                filled.extend(cells.iter().map(|&cell| known(cell)));
                cells = filled;
                combine(along.all_mut(), Coefficients::by_rows(cells, columns), self.basis.all());
            }
            vectorized(
                #[inline(always)]
                || {
                    for (row, sketch) in sketches.chunks_exact_mut(LENGTH).enumerate() {
                        let whole = squared_length(&cells[row * columns..][..columns]);
                        let left_out = whole - squared_length(along.line(row));
                        sketch[..DIRECTIONS].copy_from_slice(&along.line(row)[..DIRECTIONS]);
                        sketch[DIRECTIONS] = left_out.max(T::zero()).sqrt();
                    }
                },
            );
        });
        sketches
    }

    /// The sketches of all rows.
    pub(super) fn table(&self) -> Table<'_, T> {
        Table { cells: &self.rows, columns: LENGTH }
    }

    /// The sketches of some units.
    pub(super) fn panel(&self, weights: Table<T>) -> Panel<T> {
        Panel::of(&UnitLanes::new(&self.sketch(weights.cells), LENGTH), Metric::Squares)
    }

    /// Writes the nearest units of each of `rows`. Returns the places of the rows that it left
    /// undone, because too many units stayed in the running.
    pub(super) fn rank(
        &self,
        table: Table<T>,
        (rows, have_gaps): (&[u32], bool),
        (units, panel): (&Units<T>, &Panel<T>),
        scores: &mut Scores<T>,
        found: &mut [u32],
    ) -> Vec<usize> {
        let (sketches, mut undone) = (self.table(), Vec::new());
        let mut contest = Contest {
            units,
            have_gaps,
            gaps: Vec::new(),
            filled: Vec::new(),
            rivals: Vec::new(),
            sums: Vec::new(),
            best: Vec::new(),
        };
        for (block, block_rows) in rows.chunks(BLOCK_ROWS).enumerate() {
            let first = block * BLOCK_ROWS;
            if 4 * undone.len() > 3 * first {
                undone.extend(first..rows.len());
                break;
            }
            table.prefetch(&block_rows[..block_rows.len().min(ROWS_AHEAD)]);
            let lines = panel.score(block_rows.iter().map(|&row| sketches.row(row)), scores);
            vectorized(
                #[inline(always)]
                || {
                    for (line, &row) in block_rows.iter().enumerate() {
                        table.prefetch(
                            block_rows
                                .get(line + ROWS_AHEAD..=line + ROWS_AHEAD)
                                .unwrap_or_default(),
                        );
                        let ranked = &mut found[(first + line) * units.ranks..][..units.ranks];
                        let row = (table.row(row), squared_length(sketches.row(row)));
                        if !contest.decide(row, lines.line_mut(line), ranked) {
                            undone.push(first + line);
                        }
                    }
                },
            );
        }
        undone
    }
}

/// The full distances that decide among the units whose sketches are near a row's.
struct Contest<'a, T> {
    units: &'a Units<'a, T>,
    have_gaps: bool,
    /// The columns that the row lacks, and the row with a rival's weights in those.
    gaps: Vec<usize>,
    filled: Vec<T>,
    rivals: Vec<u32>,
    sums: Vec<T>,
    /// The nearest so far, as sums and units.
    best: Vec<(T, u32)>,
}

impl<T: Real> Contest<'_, T> {
    /// Takes a row with its squared length, and its sketch's `scores`. Gives up if too many units
    /// stay in the running.
    #[inline(always)]
    fn decide(&mut self, (row, squares): (&[T], T), scores: &mut [T], ranked: &mut [u32]) -> bool {
        let mut allowance = T::zero();
        if self.have_gaps {
            // The sketch stands farther off than the row, so it also rounds by more.
            let (lanes, factor) = (self.units.lanes(), T::one() + T::of(4.0) * rounding());
            allowance = rounding::<T>() * squares;
            self.gaps.clear();
            for_each_gap(row, |column| self.gaps.push(column));
            row.clone_into(&mut self.filled);
            for &column in &self.gaps {
                let cells = scores.iter_mut().zip(lanes.column(column));
                cells.for_each(|(score, &weight)| *score -= factor * weight * weight);
            }
        }
        take_least(scores, ranked);
        self.best.clear();
        self.best.resize(ranked.len(), (T::infinity(), u32::MAX));
        self.rivals.clear();
        self.rivals.extend_from_slice(ranked);
        self.meet_rivals(row);
        let reach = self.best[ranked.len() - 1].0.sqrt();
        let limit = (reach + rounding::<T>() * (squares.sqrt() + reach)).powi(2) - squares;
        push_at_most(scores, limit + allowance, &mut self.rivals);
        if self.rivals.len() * LONE_COST > scores.len() {
            return false;
        }
        self.meet_rivals(row);
        ranked.iter_mut().zip(&self.best).for_each(|(rank, best)| *rank = best.1);
        true
    }

    #[inline(always)]
    fn meet_rivals(&mut self, row: &[T]) {
        let Self { units, gaps, filled, rivals, sums, best, .. } = self;
        for rivals in rivals.chunks(if gaps.is_empty() { usize::MAX } else { 1 }) {
            gaps.iter().for_each(|&column| filled[column] = units.weights.row(rivals[0])[column]);
            let row = if gaps.is_empty() { row } else { &filled[..] };
            T::squared_gaps(row, units.weights.cells, rivals, sums);
            for mut entry in sums.iter().copied().zip(rivals.iter().copied()) {
                for held in &mut *best {
                    if entry < *held {
                        std::mem::swap(held, &mut entry);
                    }
                }
            }
        }
        rivals.clear();
    }
}

/// The error of a sketch, as a share of the length of its row or unit. A left-out length is the
/// root of a difference, so its error is about `√ε`, which outweighs all other rounding.
#[inline(always)]
fn rounding<T: Real>() -> T {
    T::of(4.0) * T::epsilon().sqrt()
}
