//! The nearest of some fixed units, exactly as plain `f64` arithmetic finds them.

use super::panel::{BLOCK_ROWS, Panel, Scores};
use super::{Metric, UnitLanes, gain_for, insert_ranked, push_at_most, squared_length, take_least};
use crate::vectorized;

/// A unit, and how far it is from a row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    /// The unit's index.
    pub unit: usize,
    /// The Euclidean or the Manhattan distance, over the cells that the row has.
    pub distance: f64,
}

/// Fixed units. A pass in `f32` leaves only those within its rounding error of the best, and
/// `f64` decides among them, so a row's answer does not depend on the rows beside it.
#[derive(Debug, Clone)]
pub struct Codebook {
    weights: Vec<f64>,
    metric: Metric,
    /// The `f32` copies hold `(w − centre)·gain`.
    centre: Vec<f64>,
    gain: f64,
    lanes: UnitLanes<f32>,
    panel: Panel<f32>,
    /// The greatest length among those copies.
    longest: f32,
}

/// The buffers of [`Codebook::nearest`], worth keeping from call to call.
#[derive(Debug, Default)]
pub struct CodebookScratch {
    rows: Vec<f32>,
    scores: Scores<f32>,
    sums: Vec<f32>,
    candidates: Vec<u32>,
    best: Vec<(f64, u32)>,
    matches: Vec<Match>,
}

impl Codebook {
    /// Takes finite weights, unit after unit.
    ///
    /// # Panics
    /// If there is no unit or no column.
    pub fn new(weights: Vec<f64>, columns: usize, metric: Metric) -> Self {
        let share = ((weights.len() / columns) as f64).recip();
        let mut centre = vec![0.0; columns];
        for unit in weights.chunks_exact(columns) {
            centre.iter_mut().zip(unit).for_each(|(mean, weight)| *mean += share * weight);
        }
        let offsets = || {
            weights
                .chunks_exact(columns)
                .flat_map(|unit| unit.iter().zip(&centre).map(|(w, c)| w - c))
        };
        let gain = gain_for(offsets().fold(0.0, |most, offset| offset.abs().max(most)));
        let mut narrow = Vec::with_capacity(weights.len());
        offsets().for_each(|offset| narrow.push((offset * gain) as f32));
        let longest = narrow.chunks_exact(columns).map(squared_length).fold(0.0, f32::max).sqrt();
        let lanes = UnitLanes::new(&narrow, columns);
        let panel = Panel::of(&lanes, columns);
        Self { weights, metric, centre, gain, lanes, panel, longest }
    }

    /// The weights, unit after unit.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The `ranks` nearest units of each row in `cells`, the nearest first.
    ///
    /// # Panics
    /// If there are fewer units than `ranks`, or `ranks` is zero.
    pub fn nearest<'s>(
        &self,
        cells: &[f64],
        ranks: usize,
        scratch: &'s mut CodebookScratch,
    ) -> &'s [Match] {
        assert!((1..=self.lanes.units()).contains(&ranks), "more ranks than units, or none");
        scratch.matches.clear();
        scratch.sums.resize(self.lanes.width(), 0.0);
        for block in cells.chunks(BLOCK_ROWS * self.centre.len()) {
            vectorized(
                #[inline(always)]
                || self.search_block(block, ranks, scratch),
            );
        }
        &scratch.matches
    }

    #[inline(always)]
    fn search_block(&self, block: &[f64], ranks: usize, scratch: &mut CodebookScratch) {
        let CodebookScratch { rows, scores, sums, candidates, best, matches } = scratch;
        let columns = self.centre.len();
        rows.resize(block.len(), 0.0);
        for (narrow, row) in rows.chunks_exact_mut(columns).zip(block.chunks_exact(columns)) {
            for ((narrow, cell), centre) in narrow.iter_mut().zip(row).zip(&self.centre) {
                *narrow = ((cell - centre) * self.gain) as f32;
            }
        }

        let mut products = None;
        if self.metric == Metric::Squares {
            products = Some(self.panel.score(rows.chunks_exact(columns), scores));
        }
        let pairs = rows.chunks_exact(columns).zip(block.chunks_exact(columns));
        for (line, (narrow, row)) in pairs.enumerate() {
            let scores = match &mut products {
                Some(products) => products.line_mut(line),
                None => {
                    self.lanes.measure(self.metric, narrow, sums);
                    &mut sums[..]
                }
            };
            candidates.clear();
            match self.rounding(narrow) {
                Some(rounding) => {
                    candidates.resize(ranks, 0);
                    let limit = take_least(scores, candidates) + rounding;
                    push_at_most(scores, limit, candidates);
                }
                None => candidates.extend(0..self.lanes.units() as u32),
            }
            best.clear();
            best.resize(ranks, (f64::INFINITY, u32::MAX));
            for &unit in &*candidates {
                insert_ranked(best, (self.exact_sum(row, unit as usize), unit));
            }
            matches.extend(best.iter().map(|&(sum, unit)| Match {
                unit: unit as usize,
                distance: self.metric.distance(sum) / self.gain,
            }));
        }
    }

    /// The metric's sum of the differences times the gain, which keeps their squares in range.
    #[inline(always)]
    fn exact_sum(&self, row: &[f64], unit: usize) -> f64 {
        let weights = &self.weights[unit * row.len()..][..row.len()];
        self.metric.between_scaled(row, weights, self.gain)
    }

    /// A bound on the error of the difference of two scores, unless they might overflow.
    #[inline(always)]
    fn rounding(&self, row: &[f32]) -> Option<f32> {
        let square = |x: f32, _| if x.is_nan() { 0.0 } else { x * x };
        let reach = crate::kernels::sum_pairs(row, row, square).sqrt() + self.longest;
        let size = match self.metric {
            Metric::Squares => reach * reach,
            Metric::Magnitudes => reach * (row.len() as f32).sqrt(),
        };
        (reach < 1e18).then_some((2 * row.len() + 8) as f32 * f32::EPSILON * size)
    }
}
