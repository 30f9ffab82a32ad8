//! Short sketches of wide rows, whose distances never exceed those of the rows.
//!
//! A sketch is a row's coordinates along a few orthonormal directions, and the length of what
//! those leave out. Only the units whose sketches are near need a full distance.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::balls::scattered;
use super::panel::{BLOCK_ROWS, Panel, Scores};
use super::{UnitLanes, insert_ranked, push_at_most, squared_length, take_least};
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
const LONE_COST: usize = 8;

/// The sketches of a table's rows.
#[derive(Debug)]
pub(super) struct Sketches<T> {
    /// A line for each column, with the directions along it.
    basis: Lines<T>,
    rows: Vec<T>,
}

impl<T: Real> Sketches<T> {
    /// Sketches all rows along the leading directions of those listed, if that promises a gain.
    pub(super) fn new((cells, columns): (&[T], usize), complete: &[u32]) -> Option<Self> {
        if columns < MIN_COLUMNS || complete.len() < SAMPLE_ROWS {
            return None;
        }
        let sample: Vec<f64> = scattered(complete, SAMPLE_ROWS)
            .flat_map(|row| cells[row as usize * columns..][..columns].iter().map(|x| x.widen()))
            .collect();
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
        sketches.rows = sketches.sketch(cells);
        Some(sketches)
    }

    fn sketch(&self, cells: &[T]) -> Vec<T> {
        const CHUNK: usize = 96;
        let columns = self.basis.count();
        let mut sketches = vec![T::zero(); cells.len() / columns * LENGTH];
        let chunks = (cells.par_chunks(CHUNK * columns), sketches.par_chunks_mut(CHUNK * LENGTH));
        chunks.into_par_iter().for_each(|(cells, sketches)| {
            let mut along = Lines::zeros(cells.len() / columns, DIRECTIONS);
            combine(along.all_mut(), Coefficients::by_rows(cells, columns), self.basis.all());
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

    /// The sketches of all rows, and the length of one.
    pub(super) fn table(&self) -> (&[T], usize) {
        (&self.rows, LENGTH)
    }

    /// The sketches of some units.
    pub(super) fn panel(&self, weights: &[T]) -> Panel<T> {
        Panel::of(&UnitLanes::new(&self.sketch(weights), LENGTH), LENGTH)
    }

    /// Writes the `ranks` nearest units of each of `rows`. Returns the places of the rows that
    /// it left undone, because too many units stayed in the running.
    pub(super) fn rank(
        &self,
        (table, rows): (&[T], &[u32]),
        (weights, panel): (&[T], &Panel<T>),
        ranks: usize,
        scores: &mut Scores<T>,
        found: &mut [u32],
    ) -> Vec<usize> {
        let columns = self.basis.count();
        let most_rivals = weights.len() / columns / LONE_COST;
        let sketch_of = |row: u32| &self.rows[row as usize * LENGTH..][..LENGTH];
        let (mut undone, mut rivals) = (Vec::new(), Vec::new());
        let (mut best, mut sums) = (vec![(T::zero(), 0); ranks], Vec::new());
        let mut meet = |row: &[T], units: &[u32], best: &mut [(T, u32)]| {
            T::squared_gaps(row, weights, units, &mut sums);
            sums.iter().zip(units).for_each(|(&sum, &unit)| insert_ranked(best, (sum, unit)));
        };
        for (block, block_rows) in rows.chunks(BLOCK_ROWS).enumerate() {
            let first = block * BLOCK_ROWS;
            if 4 * undone.len() > 3 * first {
                undone.extend(first..rows.len());
                break;
            }
            let lines = panel.score(block_rows.iter().map(|&row| sketch_of(row)), scores);
            vectorized(
                #[inline(always)]
                || {
                    for (line, &row) in block_rows.iter().enumerate() {
                        let ranked = &mut found[(first + line) * ranks..][..ranks];
                        let cells = &table[row as usize * columns..][..columns];
                        if let Some(&next) = rows.get(first + line + 2) {
                            crate::simd::prefetch(&table[next as usize * columns..][..columns]);
                        }
                        take_least(lines.line_mut(line), ranked);
                        best.fill((T::infinity(), u32::MAX));
                        meet(cells, ranked, &mut best);
                        let limit = score_limit(best[ranks - 1].0, squared_length(sketch_of(row)));
                        rivals.clear();
                        push_at_most(lines.line(line), limit, &mut rivals);
                        if rivals.len() > most_rivals {
                            undone.push(first + line);
                            continue;
                        }
                        meet(cells, &rivals, &mut best);
                        ranked.iter_mut().zip(&best).for_each(|(rank, best)| *rank = best.1);
                    }
                },
            );
        }
        undone
    }
}

/// The greatest score of a unit that may lie within the squared distance `reach`.
///
/// A left-out length is the root of a difference, so its error is about `√ε` times the length of
/// the row or unit. That outweighs all other rounding.
#[inline(always)]
fn score_limit<T: Real>(reach: T, squared_length: T) -> T {
    let (reach, length) = (reach.sqrt(), squared_length.sqrt());
    let rounding = T::of(4.0) * T::epsilon().sqrt() * (length + reach);
    (reach + rounding).powi(2) - squared_length
}
