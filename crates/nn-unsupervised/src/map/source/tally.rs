//! What a map's scores need to know of the rows.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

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
