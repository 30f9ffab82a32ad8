//! A trained map.

use std::cell::RefCell;
use std::iter::Zip;
use std::ops::Range;
use std::slice::ChunksExact;

use nn_core::nalgebra::DMatrix;
use nn_core::nearest::{Codebook, CodebookScratch, Match};
use nn_core::{Moments, Precision, Real, check};

use super::scores::frame_for_scores;
use super::source::{Frame, MapSource, RowBlock};
use super::{Coverage, Grid, MapScores, Space};
use crate::columns::check_width;
use crate::rows::{answer_blocks, by_rows, check_filled, check_scaler, fill_blocks, merge_moments};
use crate::{Columns, Error, MAX_WEIGHTS};

/// All that a map consists of.
#[derive(Debug, Clone, PartialEq)]
pub struct MapParts {
    /// Where the units lie.
    pub grid: Grid,
    /// How rows are scaled and compared with the units.
    pub space: Space,
    /// A row for each unit, in scaled units. An angular distance ignores their lengths.
    pub weights: DMatrix<f64>,
    /// The training rows that each unit wins.
    pub hits: Vec<u64>,
    /// A row farther than this from its winner is unusual. For a row with missing cells, the sum
    /// over its cells is first multiplied by all the columns over those that it has.
    pub unusual_above: f64,
    /// Each unit's cluster, counting from 0.
    pub clusters: Option<Vec<usize>>,
    /// Each unit's label.
    pub labels: Option<Vec<usize>>,
}

/// A Kohonen map.
#[derive(Debug, Clone)]
pub struct Map {
    parts: MapParts,
    codebook: Codebook,
}

/// Where a row lies on a map.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The winner.
    pub unit: usize,
    /// Its distance after scaling, over the cells that the row has.
    pub distance: f64,
    /// Whether that is farther than about 99% of rows like the training ones.
    pub unusual: bool,
    /// The winner's cluster, if the map has clusters.
    pub cluster: Option<usize>,
    /// The winner's label, if the map has labels.
    pub label: Option<usize>,
}

/// Scaled rows, each with its nearest units.
type Matched<'a> = Zip<ChunksExact<'a, f64>, ChunksExact<'a, Match>>;

/// Scaled rows, and the buffers for finding their nearest units.
#[derive(Default)]
struct Search {
    cells: Vec<f64>,
    scratch: CodebookScratch,
}

thread_local! {
    /// Spares single rows the allocations.
    static SCRATCH: RefCell<CodebookScratch> = RefCell::default();
}

/// Above this many cells, scoring saves memory by working in single precision.
const DOUBLE_PRECISION_CELLS: usize = 1 << 22;

impl Map {
    /// A map from stored parts, which it checks.
    pub fn from_parts(parts: MapParts) -> Result<Self, Error> {
        let (units, columns) = (parts.grid.units(), parts.space.columns());
        check_scaler(&parts.space.scaler)?;
        check::count("rows of weights", units, parts.weights.nrows())?;
        check::count("columns of weights", columns, parts.weights.ncols())?;
        check::at_most("weights", MAX_WEIGHTS, parts.weights.len())?;
        check_filled("weights", &parts.weights)?;
        check::count("hit counts", units, parts.hits.len())?;
        check::not_negative("the limit of usual distances", parts.unusual_above)?;
        if let Some(clusters) = &parts.clusters {
            check::count("units with a cluster", units, clusters.len())?;
            check::at_most("clusters", units, count_of(clusters))?;
        }
        if let Some(labels) = &parts.labels {
            check::count("units with a label", units, labels.len())?;
        }
        let mut weights = by_rows(&parts.weights);
        parts.space.normalize_units(&mut weights);
        let codebook = Codebook::new(weights, columns, parts.space.distance.metric());
        Ok(Self { parts, codebook })
    }

    /// All that the map consists of.
    pub fn parts(&self) -> &MapParts {
        &self.parts
    }

    /// Where the units lie.
    pub fn grid(&self) -> Grid {
        self.parts.grid
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.parts.space.columns()
    }

    /// The number of clusters, if the units are grouped.
    pub fn cluster_count(&self) -> Option<usize> {
        self.parts.clusters.as_deref().map(count_of)
    }

    /// A row for each unit, in the inputs' own units, as [`Init::Weights`](crate::Init) takes them.
    pub fn unscaled_weights(&self) -> DMatrix<f64> {
        let scaler = &self.parts.space.scaler;
        self.parts.weights.map_with_location(|_, column, weight| scaler.unscale(column, weight))
    }

    /// The weights that scaled rows are compared with, unit after unit. With an angular distance
    /// they have length 1.
    pub fn compared_weights(&self) -> &[f64] {
        self.codebook.weights()
    }

    /// For each unit, the mean distance between its weights and those of its neighbours.
    pub fn u_matrix(&self) -> Vec<f64> {
        let (kind, columns) = (self.parts.space.distance, self.inputs());
        let weights = |unit: usize| &self.compared_weights()[unit * columns..][..columns];
        let apart = |a, b| {
            kind.report(kind.metric().distance(kind.metric().between(weights(a), weights(b))))
        };
        let mean = |unit: usize| {
            let neighbours = self.grid().neighbours(unit);
            let total = neighbours.iter().fold(0.0, |total, &other| total + apart(unit, other));
            total / neighbours.len().max(1) as f64
        };
        (0..self.grid().units()).map(mean).collect()
    }

    /// The place of each row, or `None` for one that cannot be mapped: an empty row, or a row of
    /// zeros where a direction is needed.
    pub fn predict(&self, rows: &DMatrix<f64>) -> Result<Vec<Option<Placement>>, Error> {
        let place = |(row, nearest): (&[f64], &[Match])| self.place(row, nearest[0]);
        Ok(self.visit_blocks(rows, (1, 0), |rows, _| Vec::from_iter(rows.map(place)))?.1.concat())
    }

    /// The same for rows that lie one after another, in either precision.
    pub fn predict_rows<T: Real>(&self, cells: &[T]) -> Result<Vec<Option<Placement>>, Error> {
        /// Wide rows stay in the cache only if few are read at once.
        const MOST_CELLS: usize = 100_000;
        let (width, rows) = (self.inputs(), cells.len().div_ceil(self.inputs()));
        check::count("input cells", rows * width, cells.len())?;
        let answer = |block: Range<usize>, search: &mut Search| {
            let mut places = Vec::with_capacity(block.len());
            let at_once = (MOST_CELLS / width).max(1);
            for rows in cells[block.start * width..block.end * width].chunks(at_once * width) {
                self.parts.space.read_rows(rows, &mut search.cells).then_some(())?;
                let nearest = self.codebook.nearest(&search.cells, 1, &mut search.scratch);
                let matched = search.cells.chunks_exact(width).zip(nearest);
                places.extend(matched.map(|(row, &nearest)| self.place(row, nearest)));
            }
            Some(places)
        };
        let blocks = answer_blocks(rows, self.search_work(1), answer).into_iter();
        match blocks.collect::<Option<Vec<_>>>() {
            Some(blocks) => Ok(blocks.concat()),
            // That names the infinite cell.
            None => self.predict(&DMatrix::from_row_iterator(
                rows,
                width,
                cells.iter().map(|x| x.widen()),
            )),
        }
    }

    /// The same for one row.
    pub fn predict_row(&self, row: &[f64]) -> Result<Option<Placement>, Error> {
        self.visit_row(row, 1, |row, nearest| self.place(row, nearest[0]))
    }

    /// The map's scores on `rows`.
    pub fn evaluate(&self, rows: &dyn Columns) -> Result<MapScores, Error> {
        check_width(rows, self.inputs())?;
        let source: &mut dyn MapSource = &mut RowBlock::new(rows);
        let (rows, columns) = source.columns()?;
        let is_large = rows * columns.len() > DOUBLE_PRECISION_CELLS;
        let frame =
            self.frame(rows, columns, if is_large { Precision::Single } else { Precision::Double });
        let frame = frame_for_scores(frame, self.grid(), self.compared_weights(), rows);
        let coverage = Coverage::measure(source, &frame, self.compared_weights())?;
        Ok(coverage.scores(self.grid(), rows))
    }

    /// A frame that holds both the units and so many `rows` with these statistics.
    pub(super) fn frame(&self, rows: usize, columns: Vec<Moments>, precision: Precision) -> Frame {
        let gappy_columns = Frame::gappy_columns(rows, &columns);
        let both = merge_moments(columns, Moments::of_columns(&self.unscaled_weights()));
        Frame::new(self.parts.space.clone(), &both, gappy_columns, precision)
    }

    /// About the multiply-adds that finding a row's `ranks` nearest units takes.
    fn search_work(&self, ranks: usize) -> usize {
        self.parts.weights.len() + 64 * (self.inputs() + 32) * ranks
    }

    /// Gives `visit` each block of scaled rows with their `ranks` nearest units, and lets it fill
    /// the block's part of so many columns of `outputs`. Returns those, and what it gave.
    pub(crate) fn visit_blocks<Answer: Send>(
        &self,
        rows: &DMatrix<f64>,
        (ranks, outputs): (usize, usize),
        visit: impl Fn(Matched, &mut [&mut [f64]]) -> Answer + Sync,
    ) -> Result<(DMatrix<f64>, Vec<Answer>), Error> {
        check_width(rows, self.inputs())?;
        check::finite_or_missing("inputs", rows.as_slice(), rows.nrows())?;
        let work = self.search_work(ranks);
        Ok(fill_blocks((rows.nrows(), outputs), work, |block, search: &mut Search, out| {
            self.parts.space.read(rows, block, &mut search.cells);
            let nearest = self.codebook.nearest(&search.cells, ranks, &mut search.scratch);
            visit(search.cells.chunks_exact(self.inputs()).zip(nearest.chunks_exact(ranks)), out)
        }))
    }

    /// The same for one row.
    pub(crate) fn visit_row<Answer>(
        &self,
        row: &[f64],
        ranks: usize,
        visit: impl FnOnce(&[f64], &[Match]) -> Answer,
    ) -> Result<Answer, Error> {
        let row = self.parts.space.read_row(row)?;
        Ok(SCRATCH
            .with_borrow_mut(|scratch| visit(&row, self.codebook.nearest(&row, ranks, scratch))))
    }

    pub(crate) fn place(
        &self,
        row: &[f64],
        Match { unit, distance, .. }: Match,
    ) -> Option<Placement> {
        let (kind, present) =
            (self.parts.space.distance, row.iter().filter(|x| !x.is_nan()).count());
        let distance = kind.report(distance);
        (present > 0).then(|| Placement {
            unit,
            distance,
            unusual: kind.completed(distance, present, row.len()) > self.parts.unusual_above,
            cluster: self.parts.clusters.as_ref().map(|clusters| clusters[unit]),
            label: self.parts.labels.as_ref().map(|labels| labels[unit]),
        })
    }
}

fn count_of(clusters: &[usize]) -> usize {
    clusters.iter().max().map_or(0, |last| last.saturating_add(1))
}

/// The weights of the `chosen` units.
pub(super) fn select(weights: &[f64], columns: usize, chosen: &[usize]) -> Vec<f64> {
    Vec::from_iter(chosen.iter().map(|unit| &weights[unit * columns..][..columns])).concat()
}

/// For each unit, the place in `chosen` of the nearest such unit: its own, if it is chosen.
pub(crate) fn nearest_among(weights: &[f64], space: &Space, chosen: &[usize]) -> Vec<usize> {
    let columns = space.columns();
    let mut places = vec![usize::MAX; weights.len() / columns];
    chosen.iter().enumerate().for_each(|(place, &unit)| places[unit] = place);
    let others: Vec<usize> = (0..places.len()).filter(|&unit| places[unit] == usize::MAX).collect();
    if others.is_empty() {
        return places;
    }
    let codebook =
        Codebook::new(select(weights, columns, chosen), columns, space.distance.metric());
    let search = |block: Range<usize>, scratch: &mut CodebookScratch| {
        codebook.nearest(&select(weights, columns, &others[block]), 1, scratch).to_vec()
    };
    let nearest = answer_blocks(others.len(), chosen.len() * columns, search).concat();
    others.iter().zip(nearest).for_each(|(&unit, nearest)| places[unit] = nearest.unit);
    places
}
