//! What a block of rows answers, and how the answers of two blocks add.

use nn_core::Moments;
use nn_core::parallel::add_into;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::rows::{joined, merge_moments};

/// The answer to the [`Request`](super::Request) of the same name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the requests explain the variants")]
pub enum Answer {
    Columns {
        rows: usize,
        columns: Vec<Moments>,
    },
    Scatter(Vec<f64>),
    /// Each row comes with a random lot, and the `count` least lots are kept.
    Sample {
        count: usize,
        rows: Vec<(f64, Vec<f64>)>,
    },
    Sums(UnitSums),
    Scores(UnitSums, Tally),
}

impl Answer {
    /// The answer for this block's rows and those of `other` together.
    pub fn merge(self, other: Self) -> Result<Self, Error> {
        Ok(match (self, other) {
            (Self::Columns { rows, columns }, Self::Columns { rows: more, columns: others }) => {
                nn_core::check::count("inputs", columns.len(), others.len())?;
                Self::Columns { rows: rows + more, columns: merge_moments(columns, others) }
            }
            (Self::Scatter(mut sums), Self::Scatter(more)) if sums.len() == more.len() => {
                add_into(&mut sums, &more);
                Self::Scatter(sums)
            }
            (Self::Sample { count, rows }, Self::Sample { rows: more, .. }) => {
                let mut rows = joined(rows, more);
                rows.sort_by(|a, b| a.0.total_cmp(&b.0));
                rows.truncate(count);
                Self::Sample { count, rows }
            }
            (Self::Sums(sums), Self::Sums(more)) if sums.is_like(&more) => {
                Self::Sums(sums.merge(more))
            }
            (Self::Scores(sums, tally), Self::Scores(more, other)) if sums.is_like(&more) => {
                Self::Scores(sums.merge(more), tally.merge(other))
            }
            _ => return Err(Error::WrongAnswer),
        })
    }
}

/// The sums of the rows that each unit wins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnitSums {
    /// For each unit, the sum of each column, and then the number of rows.
    pub(crate) totals: Vec<f64>,
    /// For each unit, the missing cells in each column. Empty if there are none.
    pub(crate) gaps: Vec<f64>,
    /// `Σx²` over all cells.
    pub(crate) squares: f64,
    pub(crate) columns: usize,
}

impl UnitSums {
    fn is_like(&self, other: &Self) -> bool {
        self.totals.len() == other.totals.len()
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        add_into(&mut self.totals, &other.totals);
        self.gaps.resize(self.gaps.len().max(other.gaps.len()), 0.0);
        add_into(&mut self.gaps, &other.gaps);
        self.squares += other.squares;
        self
    }

    /// These sums, if they have the given shape and hold a row.
    pub(super) fn checked(self, units: usize, columns: usize) -> Result<Self, Error> {
        let fits = self.columns == columns && self.totals.len() == units * (columns + 1);
        if !fits || ![0, units * columns].contains(&self.gaps.len()) {
            return Err(Error::WrongAnswer);
        }
        if self.hits().any(|hits| hits > 0.0) { Ok(self) } else { Err(Error::NoUsableRows) }
    }

    /// The number of rows that each unit wins.
    pub(crate) fn hits(&self) -> impl Iterator<Item = f64> {
        self.totals.chunks_exact(self.columns + 1).map(|totals| totals[self.columns])
    }

    /// For each unit, the number of cells summed in each column, if that is not just its hits.
    pub(crate) fn present(&self) -> Option<Vec<f64>> {
        let units = self.gaps.chunks_exact(self.columns).zip(self.hits());
        let present = units.flat_map(|(gaps, hits)| gaps.iter().map(move |gaps| hits - gaps));
        (!self.gaps.is_empty()).then(|| present.collect())
    }

    /// Replaces each of `weights` by the mean of its cells, where it has any.
    pub(crate) fn write_means(&self, weights: &mut [f64]) {
        divide_into(weights, &self.totals, self.present().as_deref(), self.columns);
    }

    /// The root of the mean squared Euclidean distance between a row and its winner.
    pub(crate) fn rms_distance(&self, weights: &[f64]) -> f64 {
        use nn_core::kernels::sum_pairs;
        let units =
            weights.chunks_exact(self.columns).zip(self.totals.chunks_exact(self.columns + 1));
        let squares = nn_core::vectorized(
            #[inline(always)]
            || {
                let mut squares = self.squares;
                for (weights, totals) in units {
                    let (totals, hits) = (&totals[..self.columns], totals[self.columns]);
                    squares += sum_pairs(weights, totals, |w, total| w * (hits * w - 2.0 * total));
                }
                squares - sum_pairs(&self.gaps, &weights[..self.gaps.len()], |gaps, w| gaps * w * w)
            },
        );
        (squares.max(0.0) / self.hits().sum::<f64>()).sqrt()
    }
}

/// Divides totals laid out as in [`UnitSums`] by their counts, and skips those with none.
pub(crate) fn divide_into(
    means: &mut [f64],
    totals: &[f64],
    present: Option<&[f64]>,
    columns: usize,
) {
    let units = means.chunks_exact_mut(columns).zip(totals.chunks_exact(columns + 1));
    nn_core::vectorized(
        #[inline(always)]
        || {
            for (unit, (means, totals)) in units.enumerate() {
                let (hits, cells) = (totals[columns], means.iter_mut().zip(totals));
                if let Some(present) = present {
                    for ((mean, total), &count) in cells.zip(&present[unit * columns..]) {
                        *mean = if count > 0.0 { total / count } else { *mean };
                    }
                } else if hits > 0.0 {
                    cells.for_each(|(mean, total)| *mean = total / hits);
                }
            }
        },
    );
}

/// Counts of the rows by what a map's scores need to know of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The sum of the rows' distances from their winners.
    pub(crate) distance: f64,
    /// By winner and second unit.
    pub(crate) links: FxHashMap<(u32, u32), u64>,
    /// By winner and label.
    pub(crate) labels: FxHashMap<(u32, usize), u64>,
    /// By the leading bits of the novelty.
    novelties: FxHashMap<u32, u64>,
}

/// The bits dropped from a novelty, which leave it within 0.4%.
const DROPPED_BITS: u32 = 44;

impl Tally {
    #[inline(always)]
    pub(super) fn count_novelty(&mut self, novelty: f64) {
        *self.novelties.entry((novelty.to_bits() >> DROPPED_BITS) as u32).or_default() += 1;
    }

    /// A number just above the novelty of that `rank`, counting from 1, or of the greatest.
    pub(crate) fn novelty_above(&self, rank: u64) -> f64 {
        let mut bins: Vec<(u32, u64)> = self.novelties.iter().map(|(&bin, &n)| (bin, n)).collect();
        bins.sort_unstable();
        let mut passed = 0;
        let reached = bins.iter().find(|(_, rows)| {
            passed += rows;
            passed >= rank
        });
        let upper_edge =
            |&(bin, _): &(u32, u64)| f64::from_bits((u64::from(bin) + 1) << DROPPED_BITS);
        reached.or(bins.last()).map_or(0.0, upper_edge).min(f64::MAX)
    }

    pub(super) fn fits(&self, units: usize) -> bool {
        self.links.keys().all(|&(first, second)| (first.max(second) as usize) < units)
            && self.labels.keys().all(|&(unit, _)| (unit as usize) < units)
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.distance += other.distance;
        add_counts(&mut self.links, other.links);
        add_counts(&mut self.labels, other.labels);
        add_counts(&mut self.novelties, other.novelties);
        self
    }
}

fn add_counts<Key: Eq + std::hash::Hash>(
    counts: &mut FxHashMap<Key, u64>,
    more: FxHashMap<Key, u64>,
) {
    counts.reserve(more.len());
    more.into_iter().for_each(|(key, count)| *counts.entry(key).or_default() += count);
}
