//! Hopfield's rule for all patterns at once, on their bits.

use std::ops::Range;

use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;
use nn_core::{Columns, vectorized};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Hopfield, largest_bits};
use crate::rows::answer_blocks;

const BITS: usize = u64::BITS as usize;
/// Patterns that one task packs.
const BLOCK_ROWS: usize = 32 * BITS;
/// Pairs of words that one task compares.
const TASK_WORDS: usize = 1 << 18;

/// Patterns with a bit for each cell, set where it is on.
pub(super) struct Patterns {
    count: usize,
    cells: usize,
    /// For each word of patterns, the bits of each cell.
    by_cell: Vec<u64>,
    /// The words of each pattern.
    by_pattern: Vec<u64>,
}

/// Writes the bits of some rows, laid out as in [`Patterns`]. Returns whether all are symbols.
#[inline(always)]
fn pack(
    (table, rows): (&dyn Columns, Range<usize>),
    [off, on]: [f64; 2],
    by_cell: &mut [u64],
    by_pattern: &mut [u64],
) -> bool {
    let (cells, mut room, mut is_sound) = (table.shape().1, Vec::new(), true);
    let bit = |value: f64, place: usize| u64::from(value == on) << place;
    // One word of each pattern is filled at a time, while it is at hand.
    let mut filling = vec![0; rows.len()];
    for cell in 0..cells {
        let values = table.cells(cell, rows.clone(), &mut room);
        is_sound &= values.iter().fold(true, |all, &value| all & ((value == off) | (value == on)));
        for (word, values) in values.chunks(BITS).enumerate() {
            let bits = values.iter().enumerate().map(|(at, &value)| bit(value, at));
            by_cell[word * cells + cell] = bits.fold(0, |word, bit| word | bit);
        }
        filling.iter_mut().zip(values).for_each(|(word, &value)| *word |= bit(value, cell % BITS));
        if cell % BITS == BITS - 1 || cell == cells - 1 {
            let places = by_pattern[cell / BITS..].iter_mut().step_by(cells.div_ceil(BITS));
            places.zip(&mut filling).for_each(|(to, from)| *to = std::mem::take(from));
        }
    }
    is_sound
}

impl Patterns {
    /// The patterns in `table`, unless it holds a cell that is neither of the `symbols`.
    pub(super) fn new(table: &dyn Columns, symbols: [f64; 2]) -> Option<Self> {
        let ((count, cells), words) = (table.shape(), table.shape().1.div_ceil(BITS));
        let (mut by_cell, mut by_pattern) =
            (vec![0; count.div_ceil(BITS) * cells], vec![0; count * words]);
        let blocks = (
            by_cell.par_chunks_mut(BLOCK_ROWS / BITS * cells),
            by_pattern.par_chunks_mut(BLOCK_ROWS * words),
        );
        let pack = |(block, (by_cell, by_pattern)): (usize, (&mut [u64], &mut [u64]))| {
            let rows = block * BLOCK_ROWS..count.min((block + 1) * BLOCK_ROWS);
            vectorized(
                #[inline(always)]
                || pack((table, rows), symbols, by_cell, by_pattern),
            )
        };
        let is_sound = blocks.into_par_iter().enumerate().all(pack);
        is_sound.then_some(Self { count, cells, by_cell, by_pattern })
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn cells(&self) -> usize {
        self.cells
    }

    fn pattern(&self, row: usize) -> &[u64] {
        let words = self.cells.div_ceil(BITS);
        &self.by_pattern[row * words..][..words]
    }

    /// −1 or 1 for each cell of some `rows`, one after another.
    pub(super) fn states(&self, rows: &[usize]) -> Vec<f64> {
        let mut states = Vec::with_capacity(rows.len() * self.cells);
        for words in rows.iter().map(|&row| self.pattern(row)) {
            let is_on = |cell: usize| words[cell / BITS] >> (cell % BITS) & 1 == 1;
            states.extend((0..self.cells).map(|cell| if is_on(cell) { 1.0 } else { -1.0 }));
        }
        states
    }

    /// Adds to each weight `rate` times the patterns in which its cells agree, less those in which
    /// they differ. Also returns the greatest size of a weight.
    pub(super) fn store(&self, rate: f64, start: Option<DMatrix<f64>>) -> (DMatrix<f64>, f64) {
        let (cells, is_fresh) = (self.cells, start.is_none());
        let mut weights = start.map_or_else(|| vec![0.0; cells * cells], |start| start.data.into());
        let learn = |differing: &mut Vec<u64>, (unit, weights): (usize, &mut [f64])| {
            differing.clear();
            differing.resize(cells, 0);
            vectorized(
                #[inline(always)]
                || {
                    for words in self.by_cell.chunks_exact(cells) {
                        let own = words[unit];
                        for (count, word) in differing.iter_mut().zip(words) {
                            *count += u64::from((word ^ own).count_ones());
                        }
                    }
                    if is_fresh {
                        // Reading fresh memory before writing it would cost a second page fault.
                        weights.fill(0.0);
                    }
                    for (weight, &differing) in weights.iter_mut().zip(&*differing) {
                        *weight += rate * (self.count as f64 - 2.0 * differing as f64);
                    }
                    weights[unit] = 0.0;
                    largest_bits(weights)
                },
            )
        };
        let units = weights.par_chunks_exact_mut(cells).enumerate();
        let units = units.with_min_len(TASK_WORDS.div_ceil(self.by_cell.len()));
        let largest = units.map_init(Vec::new, learn).max().unwrap_or_default();
        (DMatrix::from_vec(cells, cells, weights), f64::from_bits(largest))
    }

    /// The number of different patterns, and the rows that `memory` would change. With a `rate`,
    /// it holds just these patterns at that rate.
    pub(super) fn review(&self, memory: &Hopfield, rate: Option<f64>) -> (usize, Vec<usize>) {
        let (mut kinds, mut firsts) = (FxHashMap::default(), Vec::new());
        let kind_of = |row: usize| {
            *kinds.entry(self.pattern(row)).or_insert_with(|| {
                firsts.push(row);
                firsts.len() - 1
            })
        };
        let kind_of_rows: Vec<usize> = (0..self.count).map(kind_of).collect();
        // With few patterns `S`, the fields `r·(S·Sᵀ − count·I)·x` are quicker from their overlaps.
        let few = rate.filter(|_| 2 * self.count < self.cells);
        let few = few.map(|rate| (rate, self.states(&Vec::from_iter(0..self.count))));
        let work = self.cells * if few.is_some() { 2 * self.count } else { self.cells };
        let is_stable = answer_blocks(firsts.len(), work, |block, (): &mut ()| {
            let states = self.states(&firsts[block.clone()]);
            let fields = few.as_ref().map_or_else(
                || memory.fields(&states),
                |(rate, stored)| {
                    let states = DMatrix::from_column_slice(self.cells, block.len(), &states);
                    let stored = Operand::by_columns(stored, self.cells, self.count);
                    let overlaps = product(stored.transposed(), Operand::of(&states));
                    (product(stored, Operand::of(&overlaps)) - states * self.count as f64) * *rate
                },
            );
            let fields = fields.as_slice().chunks_exact(self.cells);
            let pairs = states.chunks_exact(self.cells).zip(fields);
            Vec::from_iter(pairs.map(|(states, fields)| memory.is_at_rest(states, fields)))
        })
        .concat();
        (firsts.len(), (0..self.count).filter(|&row| !is_stable[kind_of_rows[row]]).collect())
    }
}
