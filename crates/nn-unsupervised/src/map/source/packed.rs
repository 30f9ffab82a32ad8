//! The rows of a block in a frame's coordinates, and the sums over them.

use std::ops::Range;

use nn_core::kernels::sum_pairs;
use nn_core::nalgebra::DMatrix;
use nn_core::nearest::{Found, RowIndex};
use nn_core::{InputError, Real, check, random, vectorized};
use rand::RngExt;
use rayon::prelude::*;

use super::{Answer, Frame, Request, Tally, UnitSums, narrow};
use crate::columns::refuse_infinite;
use crate::principal::scatter_times;
use crate::rows::BLOCK_ROWS;
use crate::{Columns, Error, MAX_UNITS};

/// Cells that one task packs.
const TASK_CELLS: usize = 1 << 17;

#[derive(Debug)]
pub(crate) struct Packed<T> {
    pub(crate) frame: Frame,
    /// It leaves out the rows that cannot be mapped.
    pub(crate) index: RowIndex<T>,
    /// The sum of the squares of all cells.
    pub(crate) squares: f64,
}

/// What packing learned of some rows.
#[derive(Default)]
struct Census {
    complete: Vec<u32>,
    gapped: Vec<u32>,
    squares: f64,
}

impl Census {
    fn take<T: Real>(&mut self, rows: Range<usize>, cells: &[T]) {
        let square = |x: T, _| if x.is_nan() { T::zero() } else { x * x };
        vectorized(
            #[inline(always)]
            || {
                self.squares += sum_pairs(cells, cells, square).widen();
                if count_gaps(cells) == 0 {
                    return self.complete.extend(rows.start as u32..rows.end as u32);
                }
                for (cells, row) in cells.chunks_exact(cells.len() / rows.len()).zip(rows) {
                    match count_gaps(cells) {
                        0 => self.complete.push(row as u32),
                        gaps if gaps < cells.len() => self.gapped.push(row as u32),
                        _ => {}
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn count_gaps<T: Real>(cells: &[T]) -> usize {
    cells.iter().map(|cell| u32::from(cell.is_nan())).sum::<u32>() as usize
}

impl<T: Real> Packed<T> {
    pub(super) fn new(table: &dyn Columns, frame: &Frame) -> Result<Self, InputError> {
        let (rows, columns) = table.shape();
        let task_rows = (TASK_CELLS / columns).max(BLOCK_ROWS);
        let pack = |(task, cells): (usize, &mut [T])| {
            let (mut census, mut scaled) = (Census::default(), Vec::new());
            for (block, cells) in cells.chunks_mut(BLOCK_ROWS * columns).enumerate() {
                let first = task * task_rows + block * BLOCK_ROWS;
                let rows = first..first + cells.len() / columns;
                frame.space.read(table, rows.clone(), &mut scaled);
                frame.enter_into(&scaled, cells);
                census.take(rows, cells);
            }
            census
        };
        let mut cells = vec![T::zero(); rows * columns];
        let parts: Vec<Census> =
            cells.par_chunks_mut(task_rows * columns).enumerate().map(pack).collect();
        let mut all = Census { complete: Vec::with_capacity(rows), ..Census::default() };
        for part in parts {
            all.complete.extend(part.complete);
            all.gapped.extend(part.gapped);
            all.squares += part.squares;
        }
        if !all.squares.is_finite() {
            refuse_infinite(table)?;
            check::not_negative("the sum of the scaled inputs' squares", all.squares)?;
        }
        let index = RowIndex::new(cells, columns, all.complete, &all.gapped);
        Ok(Self { frame: frame.clone(), index, squares: all.squares })
    }

    pub(super) fn answer(
        &mut self,
        request: &Request,
        labels: &[Option<usize>],
    ) -> Result<Answer, Error> {
        Ok(match request {
            Request::Columns => return Err(Error::WrongAnswer),
            Request::Scatter { mean, directions, .. } => {
                check::count("means", self.frame.columns(), mean.len())?;
                let count = self.count_points(directions)?;
                Answer::Scatter(
                    self.scatter(mean, &DMatrix::from_column_slice(mean.len(), count, directions)),
                )
            }
            &Request::Sample { count, seed, .. } => {
                Answer::Sample { count, rows: self.sample(count, seed) }
            }
            Request::Sums { weights, .. } => {
                let weights = self.prepare(weights)?;
                let search = (&weights[..], self.frame.space.distance.metric(), 1);
                let visit = |sums: &mut _, found: Found| self.add_rows(sums, found);
                let sums =
                    self.index.fold(search, || self.no_sums(&weights), visit, UnitSums::merge);
                Answer::Sums(sums.close(self.squares))
            }
            Request::Scores { weights, hits, .. } => {
                let weights = self.prepare(weights)?;
                check::count("hit counts", weights.len() / self.frame.columns(), hits.len())?;
                let (sums, tally) = self.scores(&weights, hits, labels);
                Answer::Scores(sums.close(self.squares), tally)
            }
        })
    }

    /// The number of points whose coordinates these are.
    fn count_points(&self, coordinates: &[f64]) -> Result<usize, InputError> {
        let count = coordinates.len() / self.frame.columns();
        crate::error::one_to("units", MAX_UNITS, count)?;
        check::count("weights", count * self.frame.columns(), coordinates.len())?;
        check::finite("weights", coordinates, count).map(|()| count)
    }

    fn prepare(&mut self, weights: &[f64]) -> Result<Vec<T>, InputError> {
        let units = self.count_points(weights)?;
        self.index.prepare(units, self.frame.space.distance.metric());
        Ok(narrow(weights))
    }

    /// A missing cell counts as the mean.
    fn scatter(&self, mean: &[f64], directions: &DMatrix<f64>) -> Vec<f64> {
        let rows = self.index.rows();
        let read = |block: Range<usize>, cells: &mut Vec<f64>| {
            cells.resize(block.len() * mean.len(), 0.0);
            vectorized(
                #[inline(always)]
                || {
                    for (&row, cells) in rows[block].iter().zip(cells.chunks_exact_mut(mean.len()))
                    {
                        for ((cell, x), mean) in cells.iter_mut().zip(self.index.row(row)).zip(mean)
                        {
                            *cell = if x.is_nan() { 0.0 } else { x.widen() - mean };
                        }
                    }
                },
            );
        };
        scatter_times(rows.len(), directions, read).data.into()
    }

    /// The lots are the least of one exponential draw for each row, so that samples merge evenly.
    fn sample(&self, count: usize, seed: u64) -> Vec<(f64, Vec<f64>)> {
        let rows = self.index.rows();
        let mut source = random::generator(random::derive_seed(seed, self.squares.to_bits()));
        let chosen = rand::seq::index::sample(&mut source, rows.len(), count.min(rows.len()));
        let mut lot = 0.0;
        let draw = |(taken, place): (usize, usize)| {
            lot -= (1.0 - source.random::<f64>()).ln() / (rows.len() - taken) as f64;
            (lot, self.index.row(rows[place]).iter().map(|cell| cell.widen()).collect())
        };
        chosen.into_iter().enumerate().map(draw).collect()
    }

    fn no_sums(&self, weights: &[T]) -> UnitSums {
        UnitSums::zeros(weights.len() / self.frame.columns(), &self.frame)
    }

    fn add_rows(&self, sums: &mut UnitSums, Found { rows, have_gaps, units, .. }: Found) {
        let winners = units.iter().step_by(units.len() / rows.len());
        vectorized(
            #[inline(always)]
            || {
                for (&row, &unit) in rows.iter().zip(winners) {
                    sums.add_row(unit as usize, self.index.row(row), have_gaps);
                }
            },
        );
    }

    fn scores(&self, weights: &[T], hits: &[u64], labels: &[Option<usize>]) -> (UnitSums, Tally) {
        let (columns, ranks) = (self.frame.columns(), hits.len().min(2));
        let (kind, size) = (self.frame.space.distance, self.frame.gain.recip());
        let visit = |(sums, tally): &mut (UnitSums, Tally), found: Found| {
            self.add_rows(sums, found);
            vectorized(
                #[inline(always)]
                || {
                    for (&row, ranked) in found.rows.iter().zip(found.units.chunks_exact(ranks)) {
                        let (cells, first, second) =
                            (self.index.row(row), ranked[0], ranked[ranks - 1]);
                        let distance = self.distance(cells, weights, first) * size;
                        let from_second = || self.distance(cells, weights, second) * size;
                        // Without this row, the mean of n lies n/(n − 1) times as far, or is gone.
                        let novelty = match hits[first as usize] {
                            u64::MAX => distance,
                            0 | 1 => from_second(),
                            n if second == first => distance * n as f64 / (n - 1) as f64,
                            n => from_second().min(distance * n as f64 / (n - 1) as f64),
                        };
                        let gaps = if found.have_gaps { count_gaps(cells) } else { 0 };
                        tally.count_novelty(kind.completed(
                            kind.report(novelty),
                            columns - gaps,
                            columns,
                        ));
                        tally.distance += kind.report(distance);
                        *tally.links.entry((first, second)).or_default() += 1;
                        if let Some(&Some(label)) = labels.get(row as usize) {
                            *tally.labels.entry((first, label)).or_default() += 1;
                        }
                    }
                },
            );
        };
        self.index.fold(
            (weights, kind.metric(), ranks),
            || (self.no_sums(weights), Tally::default()),
            visit,
            |early, late| (early.0.merge(late.0), early.1.merge(late.1)),
        )
    }

    #[inline(always)]
    fn distance(&self, cells: &[T], weights: &[T], unit: u32) -> f64 {
        let metric = self.frame.space.distance.metric();
        let unit = &weights[unit as usize * cells.len()..][..cells.len()];
        metric.distance(metric.between(cells, unit).widen())
    }
}
