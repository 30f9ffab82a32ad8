//! The nearest of some fixed units, exactly as plain `f64` arithmetic finds them.

use super::panel::{BLOCK_ROWS, Panel, Scores};
use super::{Metric, UnitLanes, gain_for, known, push_at_most, squared_length, take_least};
use crate::vectorized;

/// A unit, and how far it is from a row.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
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
    units: usize,
    panel: Panel<f32>,
    /// The greatest length among those copies.
    longest: f32,
}

/// The buffers of [`Codebook::nearest`], worth keeping from call to call.
#[derive(Debug, Default)]
pub struct CodebookScratch {
    rows: Vec<f32>,
    scores: Scores<f32>,
    candidates: Vec<u32>,
    /// The bits of each candidate's sum, which have its order, above the unit.
    best: Vec<u128>,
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
        let mut largest = 0.0;
        for unit in weights.chunks_exact(columns) {
            largest =
                unit.iter().zip(&centre).fold(largest, |most, (w, c)| (w - c).abs().max(most));
        }
        let (gain, mut narrow) = (gain_for(largest), Vec::new());
        write_narrow(&weights, &centre, gain, &mut narrow);
        let longest = narrow.chunks_exact(columns).map(squared_length).fold(0.0, f32::max).sqrt();
        let panel = Panel::of(&UnitLanes::new(&narrow, columns), metric);
        Self { units: weights.len() / columns, weights, metric, centre, gain, panel, longest }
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
        assert!((1..=self.units).contains(&ranks), "more ranks than units, or none");
        scratch.matches.clear();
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
        let CodebookScratch { rows, scores, candidates, best, matches } = scratch;
        let columns = self.centre.len();
        write_narrow(block, &self.centre, self.gain, rows);
        let scores = self.panel.score(rows.chunks_exact(columns), scores);
        let pairs = rows.chunks_exact(columns).zip(block.chunks_exact(columns));
        for (line, (narrow, row)) in pairs.enumerate() {
            candidates.clear();
            match self.rounding(narrow) {
                Some(rounding) => shortlist(scores.line_mut(line), ranks, rounding, candidates),
                None => candidates.extend(0..self.units as u32),
            }
            best.clear();
            for &unit in &*candidates {
                let sum = self.exact_sum(row, unit as usize);
                best.push(u128::from(sum.to_bits()) << 32 | u128::from(unit));
            }
            best.sort_unstable();
            for &entry in &best[..ranks] {
                let distance = self.metric.distance(f64::from_bits((entry >> 32) as u64));
                matches.push(Match { unit: entry as u32 as usize, distance: distance / self.gain });
            }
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
        let reach = crate::kernels::sum_pairs(row, row, |x, _| known(x * x)).sqrt() + self.longest;
        let size = match self.metric {
            Metric::Squares => reach * reach,
            Metric::Magnitudes => reach * (row.len() as f32).sqrt(),
        };
        (reach < 1e18).then_some((2 * row.len() + 8) as f32 * f32::EPSILON * size)
    }
}

/// Writes `(x − centre)·gain` for each cell of some points.
#[inline(always)]
fn write_narrow(points: &[f64], centre: &[f64], gain: f64, narrow: &mut Vec<f32>) {
    narrow.resize(points.len(), 0.0);
    for (narrow, point) in
        narrow.chunks_exact_mut(centre.len()).zip(points.chunks_exact(centre.len()))
    {
        for ((narrow, cell), centre) in narrow.iter_mut().zip(point).zip(centre) {
            *narrow = ((cell - centre) * gain) as f32;
        }
    }
}

/// Lists some units, among them all whose scores are within `rounding` of the `ranks` least.
#[inline(always)]
fn shortlist(scores: &mut [f32], ranks: usize, rounding: f32, candidates: &mut Vec<u32>) {
    const LANES: usize = 32;
    if !(3..=LANES * 2 / 3).contains(&ranks) || scores.len() < 2 * LANES {
        candidates.resize(ranks, 0);
        let limit = take_least(scores, candidates) + rounding;
        return push_at_most(scores, limit, candidates);
    }
    // In place of a pass for each rank: if `ranks` lanes reach some score, so many units do.
    let mut least = [f32::INFINITY; LANES];
    for scores in scores.as_chunks::<LANES>().0 {
        for (least, &score) in least.iter_mut().zip(scores) {
            *least = if score < *least { score } else { *least };
        }
    }
    let mut limit = f32::INFINITY;
    for &score in &least {
        let reached = least.iter().map(|&other| u32::from(other <= score)).sum::<u32>();
        limit = if reached as usize >= ranks && score < limit { score } else { limit };
    }
    push_at_most(scores, limit + rounding, candidates);
}
