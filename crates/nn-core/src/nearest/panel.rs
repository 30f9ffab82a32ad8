//! Some units, laid out to be measured against a block of rows at a time.

use super::{Metric, Table, UnitLanes, for_each_gap, take_least};
use crate::kernels::{Coefficients, combine};
use crate::{LINE_ALIGNMENT, Lines, LinesRef, Real, vectorized};

/// Rows whose scores are held at a time.
pub(super) const BLOCK_ROWS: usize = 24;

/// A point about which some rows lie.
#[derive(Debug, Clone, Default)]
pub(super) struct Origin<T> {
    pub(super) centre: Vec<T>,
    /// In the other columns, all those rows have the centre's cell.
    pub(super) varying: Vec<usize>,
}

/// Units in the form that gives a row's scores: its metric's sums, less a term of its own.
///
/// Squares are a matrix product: about a centre `c`, with `v = w − c`, the score is
/// `v·(v + 2c) − 2x·v`. Its rounding error grows with `|v|`, so a centre among the units keeps
/// it small.
#[derive(Debug, Clone, Default)]
pub(super) struct Panel<T> {
    metric: Metric,
    origin: Origin<T>,
    /// A line for each varying column, of `−2v` for squares and of `w` for magnitudes, and then the
    /// constant terms.
    lines: Lines<T>,
    /// The cells of a line that are in use.
    width: usize,
}

/// The buffers behind [`Panel::score`].
#[derive(Debug, Default)]
pub(super) struct Scores<T> {
    /// A block of rows: the varying cells of each, and then a 1.
    rows: Vec<T>,
    /// The places in those of the missing cells.
    gaps: Vec<usize>,
    lines: Lines<T>,
}

impl<T: Real> Panel<T> {
    /// All the units, about the origin.
    pub(super) fn of(lanes: &UnitLanes<T>, metric: Metric) -> Self {
        let mut panel = Self::default();
        let (centre, varying) = (vec![T::zero(); lanes.columns()], (0..lanes.columns()).collect());
        panel.fill((lanes, metric), None, &Origin { centre, varying });
        panel
    }

    /// Takes the `chosen` units, or all, for rows about `origin`.
    pub(super) fn fill(
        &mut self,
        (lanes, metric): (&UnitLanes<T>, Metric),
        chosen: Option<&[u32]>,
        origin: &Origin<T>,
    ) {
        let (units, last) = (chosen.map_or(lanes.units(), <[u32]>::len), origin.varying.len());
        self.lines.reshape(last + 1, units);
        (self.metric, self.width) = (metric, self.lines.width());
        self.origin.centre.clone_from(&origin.centre);
        self.origin.varying.clone_from(&origin.varying);
        let mut constants = vec![T::zero(); self.width];
        vectorized(
            #[inline(always)]
            || {
                let mut next = 0;
                for (column, &centre) in origin.centre.iter().enumerate() {
                    // A column that does not vary only passes through the next line.
                    let (line, weights) = (self.lines.line_mut(next), lanes.column(column));
                    match chosen {
                        None => line[..units].copy_from_slice(weights),
                        Some(chosen) => {
                            for (cell, &unit) in line.iter_mut().zip(chosen) {
                                *cell = weights[unit as usize];
                            }
                        }
                    }
                    line[units..].fill(centre);
                    let cells = line.iter_mut().zip(&mut constants);
                    if origin.varying.get(next) != Some(&column) {
                        cells.for_each(|(cell, constant)| *constant += metric.term(*cell - centre));
                        continue;
                    }
                    next += 1;
                    if metric == Metric::Squares {
                        for (cell, constant) in cells {
                            let offset = *cell - centre;
                            *constant += offset * (*cell + centre);
                            *cell = -(offset + offset);
                        }
                    }
                }
            },
        );
        constants[units..].fill(T::infinity());
        self.lines.line_mut(last).copy_from_slice(&constants);
    }

    /// From now on, measures only as many vectors as hold the first `units` units.
    pub(super) fn use_first(&mut self, units: usize) {
        self.width = units.next_multiple_of(LINE_ALIGNMENT).min(self.lines.width());
    }

    #[inline(always)]
    fn lines(&self) -> LinesRef<'_, T> {
        let mut lines = self.lines.all();
        lines.shape.width = self.width;
        lines
    }

    fn takes_all_columns(&self) -> bool {
        self.origin.varying.len() == self.origin.centre.len()
    }

    #[inline(always)]
    fn push_varying(&self, row: &[T], cells: &mut Vec<T>) {
        match self.takes_all_columns() {
            true => cells.extend_from_slice(row),
            false => cells.extend(self.origin.varying.iter().map(|&column| row[column])),
        }
    }

    /// The scores of `rows`, a line for each, with infinity in the padding.
    #[inline(always)]
    pub(super) fn score<'a, 's>(
        &self,
        rows: impl ExactSizeIterator<Item = &'a [T]>,
        Scores { rows: block, gaps, lines }: &'s mut Scores<T>,
    ) -> &'s mut Lines<T> {
        let row_len = self.lines.count();
        lines.reshape(rows.len(), self.width);
        block.clear();
        for row in rows {
            self.push_varying(row, block);
            block.push(T::one());
        }
        gaps.clear();
        for_each_gap(block, |place| gaps.push(place));
        gaps.iter().for_each(|&place| {
            block[place] = self.origin.centre[self.origin.varying[place % row_len]]
        });
        match self.metric {
            Metric::Squares => {
                combine(lines.all_mut(), Coefficients::by_rows(block, row_len), self.lines());
            }
            Metric::Magnitudes => {
                let mut cell = 0;
                self.add_magnitudes::<64>(block, lines, &mut cell);
                self.add_magnitudes::<LINE_ALIGNMENT>(block, lines, &mut cell);
            }
        }
        // A missing cell stood at the centre, which added `v²` or `|v|` to each score.
        for &place in &*gaps {
            let column = self.lines.line(place % row_len);
            let cells = lines.line_mut(place / row_len).iter_mut().zip(column);
            let centre = block[place];
            match self.metric {
                Metric::Squares => cells.for_each(|(score, &x)| *score -= T::of(0.25) * x * x),
                Metric::Magnitudes => cells.for_each(|(score, &w)| *score -= (w - centre).abs()),
            }
        }
        lines
    }

    /// Fills each line of `out` from `cell` on, for as long as strips of `LANES` cells fit. A strip
    /// of the panel stays in the nearest cache while the rows pass.
    #[inline(always)]
    fn add_magnitudes<const LANES: usize>(
        &self,
        block: &[T],
        out: &mut Lines<T>,
        cell: &mut usize,
    ) {
        let (columns, lines) = (self.origin.varying.len(), self.lines());
        while *cell + LANES <= self.width {
            let strip = |line: usize| &lines.line(line)[*cell..].as_chunks::<LANES>().0[0];
            for (line, row) in block.chunks_exact(columns + 1).enumerate() {
                let mut sums = *strip(columns);
                for (column, &x) in row[..columns].iter().enumerate() {
                    let weights = strip(column);
                    for lane in 0..LANES {
                        sums[lane] += (x - weights[lane]).abs();
                    }
                }
                out.line_mut(line)[*cell..][..LANES].copy_from_slice(&sums);
            }
            *cell += LANES;
        }
    }

    /// Writes the places in this panel of the nearest units of each of `rows`, as many for each as
    /// fit in `found`.
    pub(super) fn rank(
        &self,
        table: Table<T>,
        (rows, have_gaps): (&[u32], bool),
        scores: &mut Scores<T>,
        found: &mut [u32],
    ) {
        // A lone winner is found without storing any scores.
        let ranks = found.len() / rows.len();
        let is_fused = ranks == 1 && !have_gaps && self.metric == Metric::Squares;
        if is_fused && self.takes_all_columns() {
            return T::least_affine(table.cells, rows, self.lines(), found);
        }
        for (block, found) in found.chunks_mut(BLOCK_ROWS * ranks).enumerate() {
            let mut blocks = rows[block * BLOCK_ROWS..].chunks(BLOCK_ROWS);
            let rows = blocks.next().unwrap_or_default().iter().map(|&row| table.row(row));
            table.prefetch(blocks.next().unwrap_or_default());
            if is_fused {
                scores.rows.clear();
                rows.for_each(|row| self.push_varying(row, &mut scores.rows));
                let in_order: [u32; BLOCK_ROWS] = std::array::from_fn(|row| row as u32);
                T::least_affine(&scores.rows, &in_order[..found.len()], self.lines(), found);
                continue;
            }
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
