//! How well a map covers some rows.

use nn_core::kernels::dot;
use nn_core::nearest::Metric;
use nn_core::{Moments, Precision, vectorized};

use super::source::{Frame, MapSource, Tally, UnitSums};
use super::{Grid, nearest_among};
use crate::Error;

/// The share of rows like the training ones that count as usual.
const USUAL_SHARE: f64 = 0.99;
/// With this many rows for each unit, one row hardly draws its winner towards itself.
const AMPLE_HITS: u64 = 200;

/// A map's scores on some rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MapScores {
    /// The rows that were mapped.
    pub rows: usize,
    /// The rows that were left out: empty ones, and rows of zeros where a direction is needed.
    pub unmapped: usize,
    /// The mean distance between a row and its winner.
    pub quantization_error: f64,
    /// The share of rows whose two nearest units do not [`touch`](Grid::touch).
    pub topographic_error: f64,
    /// The rows that each unit wins.
    pub hits: Vec<u64>,
}

impl MapScores {
    /// The share of the rows that each unit wins.
    pub fn win_shares(&self) -> Vec<f64> {
        self.hits.iter().map(|&hits| hits as f64 / self.rows as f64).collect()
    }
}

/// The frame in which to score these `weights` on so many `rows`.
///
/// Idle units around a lone row come to differ by less than `f32` can tell. Rounding would then
/// choose among them, and so make up a topographic error.
pub(super) fn frame_for_scores(frame: Frame, grid: Grid, weights: &[f64], rows: usize) -> Frame {
    let (coordinates, columns) = (frame.enter(weights), frame.columns());
    let closest = vectorized(
        #[inline(always)]
        || {
            let (units, mut closest) = (coordinates.chunks_exact(columns), f64::INFINITY);
            for step in [1, grid.columns()] {
                for (unit, next) in units.clone().zip(units.clone().skip(step)) {
                    closest = closest.min(Metric::Squares.between(unit, next));
                }
            }
            closest
        },
    );
    let length = dot(&coordinates, &coordinates) / grid.units() as f64;
    // A pair that is merely close sways few rows.
    match frame.needs_double(rows, 10.0 * closest, length) {
        true => frame.in_precision(Precision::Double),
        false => frame,
    }
}

/// What one pass over the rows tells of a map.
pub(crate) struct Coverage {
    /// The weights in the frame's coordinates.
    pub(super) coordinates: Vec<f64>,
    pub(super) sums: UnitSums,
    pub(super) hits: Vec<u64>,
    tally: Tally,
}

impl Coverage {
    pub(super) fn measure(
        source: &mut dyn MapSource,
        frame: &Frame,
        weights: &[f64],
    ) -> Result<Self, Error> {
        let (coordinates, units) = (frame.enter(weights), weights.len() / frame.columns());
        let (sums, tally) = source.scores(frame, coordinates.clone(), vec![u64::MAX; units])?;
        let hits = sums.hits().map(|hits| hits as u64).collect();
        Ok(Self { coordinates, sums, hits, tally })
    }

    /// `all_rows` counts the unmapped ones too.
    pub(super) fn scores(&self, grid: Grid, all_rows: usize) -> MapScores {
        let rows = self.hits.iter().sum::<u64>() as usize;
        let apart =
            self.tally.links.iter().filter(|((a, b), _)| !grid.touch(*a as usize, *b as usize));
        MapScores {
            rows,
            unmapped: all_rows.saturating_sub(rows),
            quantization_error: self.tally.distance / rows as f64,
            topographic_error: apart.map(|(_, rows)| rows).sum::<u64>() as f64 / rows as f64,
            hits: self.hits.clone(),
        }
    }

    /// The units that win a row.
    pub(super) fn winners(&self) -> Vec<usize> {
        (0..self.hits.len()).filter(|&unit| self.hits[unit] > 0).collect()
    }

    /// The distance that a new row like the training ones passes about once in a hundred times.
    ///
    /// Training rows lie nearer than new ones, because they drew the units to themselves. So each
    /// is measured as if it had been left out, from the units that win rows.
    pub(super) fn limit_of_usual(
        &self,
        source: &mut dyn MapSource,
        frame: &Frame,
    ) -> Result<f64, Error> {
        let (winners, rows) = (self.winners(), self.hits.iter().sum::<u64>());
        let rank = (USUAL_SHARE * (rows + 1) as f64).ceil() as u64;
        let limit = if rows >= AMPLE_HITS * winners.len() as u64 {
            self.tally.novelty_above(rank)
        } else {
            let weights = super::model::select(&self.coordinates, frame.columns(), &winners);
            let hits = winners.iter().map(|&unit| self.hits[unit]).collect();
            source.scores(frame, weights, hits)?.1.novelty_above(rank)
        };
        // Under a hundred rows even the greatest is passed too often, so the tail is extended.
        let extension = (((1.0 - USUAL_SHARE) * (rows + 1) as f64).recip()).max(1.0).powf(0.25);
        // Where rows repeat exactly, only rounding separates them from their units.
        let size = Moments::of(&self.coordinates);
        let rounding = 1e-6 * (frame.columns() as f64) * size.max.max(-size.min) / frame.gain;
        Ok((limit * extension).max(frame.space.distance.report(rounding)).min(f64::MAX))
    }

    /// Each unit's commonest label, the lowest in a tie, if any row has a label.
    pub(super) fn labels(&self, frame: &Frame) -> Option<Vec<usize>> {
        let mut best = vec![None; self.hits.len()];
        for (&(unit, label), &rows) in &self.tally.labels {
            best[unit as usize] = best[unit as usize].max(Some((rows, std::cmp::Reverse(label))));
        }
        let labelled: Vec<usize> = (0..best.len()).filter(|&unit| best[unit].is_some()).collect();
        if labelled.is_empty() {
            return None;
        }
        let nearest = nearest_among(&self.coordinates, &frame.space, &labelled);
        nearest.into_iter().map(|at| best[labelled[at]].map(|(_, label)| label.0)).collect()
    }
}
