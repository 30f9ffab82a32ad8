//! Squared distances as a matrix product: `|x − w|² = |x|² − 2x·w + |w|²`.

use super::{UnitLanes, has_gaps, take_least};
use crate::kernels::{Coefficients, combine};
use crate::{Lines, Real, vectorized};

/// Rows whose scores are held at a time.
pub(super) const BLOCK_ROWS: usize = 24;

/// Units in the form that gives a row's scores: its squared distances, less a term of its own.
///
/// About a centre `c`, with `v = w − c`, the score is `v·(v + 2c) − 2x·v`. Its rounding error
/// grows with `|v|`, so a centre among the units keeps it small.
#[derive(Debug, Clone, Default)]
pub(super) struct Panel<T> {
    /// A line of `−2v` for each column, and then the constant terms.
    lines: Lines<T>,
}

/// The buffers behind [`Panel::score`].
#[derive(Debug, Default)]
pub(super) struct Scores<T> {
    /// A block of rows, each with a 1 after its cells.
    rows: Vec<T>,
    /// The places in those of the missing cells.
    gaps: Vec<usize>,
    lines: Lines<T>,
}

impl<T: Real> Panel<T> {
    /// All the units, about the origin.
    pub(super) fn of(lanes: &UnitLanes<T>, columns: usize) -> Self {
        let mut panel = Self::default();
        panel.fill(lanes, None, &vec![T::zero(); columns]);
        panel
    }

    /// Takes the `chosen` units, or all, about `centre`.
    pub(super) fn fill(&mut self, lanes: &UnitLanes<T>, chosen: Option<&[u32]>, centre: &[T]) {
        let (units, last) = (chosen.map_or(lanes.units(), <[u32]>::len), centre.len());
        self.lines.reshape(last + 1, units);
        let mut constants = vec![T::zero(); self.lines.width()];
        vectorized(
            #[inline(always)]
            || {
                for (column, &centre) in centre.iter().enumerate() {
                    let (line, weights) = (self.lines.line_mut(column), lanes.column(column));
                    match chosen {
                        None => line[..units].copy_from_slice(weights),
                        Some(chosen) => {
                            for (cell, &unit) in line.iter_mut().zip(chosen) {
                                *cell = weights[unit as usize];
                            }
                        }
                    }
                    line[units..].fill(centre);
                    for (cell, constant) in line.iter_mut().zip(&mut constants) {
                        let offset = *cell - centre;
                        *constant += offset * (*cell + centre);
                        *cell = -(offset + offset);
                    }
                }
            },
        );
        constants[units..].fill(T::infinity());
        self.lines.line_mut(last).copy_from_slice(&constants);
    }

    /// The scores of `rows`, a line for each, with infinity in the padding. Only a panel about
    /// the origin takes rows with missing cells.
    #[inline(always)]
    pub(super) fn score<'a, 's>(
        &self,
        rows: impl ExactSizeIterator<Item = &'a [T]>,
        scores: &'s mut Scores<T>,
    ) -> &'s mut Lines<T> {
        scores.lines.reshape(rows.len(), self.lines.width());
        scores.rows.clear();
        for row in rows {
            scores.rows.extend_from_slice(row);
            scores.rows.push(T::one());
        }
        scores.gaps.clear();
        if has_gaps(&scores.rows) {
            for (place, cell) in
                scores.rows.iter_mut().enumerate().filter(|(_, cell)| cell.is_nan())
            {
                *cell = T::zero();
                scores.gaps.push(place);
            }
        }
        let row_len = self.lines.count();
        combine(
            scores.lines.all_mut(),
            Coefficients::by_rows(&scores.rows, row_len),
            self.lines.all(),
        );
        // A missing cell counted as 0, which added `w²` to each score. The panel holds `−2w`.
        for &place in &scores.gaps {
            let (line, doubled) =
                (scores.lines.line_mut(place / row_len), self.lines.line(place % row_len));
            line.iter_mut().zip(doubled).for_each(|(score, &x)| *score -= T::of(0.25) * x * x);
        }
        &mut scores.lines
    }

    /// Writes the places in this panel of the `ranks` nearest units of each of some complete `rows`.
    pub(super) fn rank(
        &self,
        (cells, rows): (&[T], &[u32]),
        ranks: usize,
        scores: &mut Scores<T>,
        found: &mut [u32],
    ) {
        if ranks == 1 {
            T::least_affine(cells, rows, self.lines.all(), found);
        } else {
            self.rank_by_scores((cells, rows), ranks, scores, found);
        }
    }

    /// The same, a little slower, for rows that may have missing cells.
    pub(super) fn rank_by_scores(
        &self,
        (cells, rows): (&[T], &[u32]),
        ranks: usize,
        scores: &mut Scores<T>,
        found: &mut [u32],
    ) {
        let columns = self.lines.count() - 1;
        for (rows, found) in rows.chunks(BLOCK_ROWS).zip(found.chunks_mut(BLOCK_ROWS * ranks)) {
            let rows = rows.iter().map(|&row| &cells[row as usize * columns..][..columns]);
            vectorized(
                #[inline(always)]
                || {
                    let lines = self.score(rows, scores);
                    for (line, ranked) in found.chunks_exact_mut(ranks).enumerate() {
                        take_least(lines.line_mut(line), ranked);
                    }
                },
            );
        }
    }
}
