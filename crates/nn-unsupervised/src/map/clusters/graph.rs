//! The order in which points merge into groups.
//!
//! Each point is tied to its nearest fellows. A tie weakens with distance on the scale of both
//! ends (Zelnik-Manor and Perona, 2004). Groups then merge in the order of their ties relative to
//! their sizes (Bonald and others, 2018), so that a thin bridge is crossed last.

use std::collections::BinaryHeap;
use std::ops::Range;

use nn_core::nearest::{Codebook, CodebookScratch, Match, Metric};
use rustc_hash::FxHashMap;

use super::{Merge, Points};
use crate::rows::answer_blocks;

/// The fellows to which a unit is tied.
const TIES: usize = 12;
/// A unit's scale is its mean distance from the fellows of these ranks.
const SCALE_RANKS: [usize; 2] = [2, 3];

/// Groups of points, each known by one member, and the ties between them.
struct Graph {
    ties: Vec<FxHashMap<usize, f64>>,
    /// The share of all rows in each group, or 0 for a point that has joined another.
    masses: Vec<f64>,
    /// The share of one row.
    row_mass: f64,
}

impl Graph {
    fn new(Points { cells: points, columns, hits }: &Points, metric: Metric) -> Self {
        let (columns, ranks) = (*columns, hits.len().min(TIES + 1));
        let codebook = Codebook::new(points.to_vec(), columns, metric);
        let search = |block: Range<usize>, scratch: &mut CodebookScratch| {
            codebook
                .nearest(&points[block.start * columns..block.end * columns], ranks, scratch)
                .to_vec()
        };
        let nearest = answer_blocks(hits.len(), points.len() + 50_000, search).concat();
        let nearest: Vec<&[Match]> = nearest.chunks_exact(ranks).collect();
        let scale_of = |near: &&[Match]| {
            let [nearer, farther] = SCALE_RANKS.map(|rank| near[rank.min(ranks - 1)].distance);
            nearer.midpoint(farther)
        };
        let scales: Vec<f64> = nearest.iter().map(scale_of).collect();
        let total: f64 = hits.iter().sum();
        let masses: Vec<f64> = hits.iter().map(|hits| hits / total).collect();
        let mut ties =
            vec![FxHashMap::with_capacity_and_hasher(2 * TIES, Default::default()); hits.len()];
        for (a, near) in nearest.iter().enumerate() {
            for found in near.iter().filter(|found| found.unit != a) {
                let b = found.unit;
                let spread = (scales[a] * scales[b]).max(f64::MIN_POSITIVE);
                let tie = hits[a] * hits[b] * (-(found.distance.powi(2) / spread).min(200.0)).exp();
                ties[a].insert(b, tie);
                ties[b].insert(a, tie);
            }
        }
        let all_ties: f64 = ties.iter().flat_map(FxHashMap::values).sum();
        ties.iter_mut().flat_map(FxHashMap::values_mut).for_each(|tie| *tie /= all_ties);
        Self { ties, masses, row_mass: total.recip() }
    }

    fn closeness(&self, a: usize, b: usize, tie: f64) -> f64 {
        let (a_mass, b_mass) = (self.masses[a], self.masses[b]);
        // A stray row or two is no cluster, however far it lies, so it joins a group early.
        let stray = 2.0 * (self.row_mass / a_mass.min(b_mass)).powi(2);
        tie / (a_mass * b_mass) + stray
    }

    fn merge(&mut self, kept: usize, gone: usize, closeness: f64) -> Merge {
        self.ties[kept].remove(&gone);
        for (other, tie) in std::mem::take(&mut self.ties[gone]) {
            if other != kept {
                self.ties[other].remove(&gone);
                *self.ties[other].entry(kept).or_default() += tie;
                *self.ties[kept].entry(other).or_default() += tie;
            }
        }
        self.masses[kept] += std::mem::take(&mut self.masses[gone]);
        Merge { kept, gone, closeness }
    }
}

/// Merges the closest groups until one is left.
pub(super) fn merge_all(points: &Points, metric: Metric) -> Vec<Merge> {
    let mut graph = Graph::new(points, metric);
    // Each group offers its closest tie. Positive floats have the order of their bits.
    let best_offer = |graph: &Graph, group: usize| {
        let offer = |(&other, &tie)| (graph.closeness(group, other, tie).to_bits(), group, other);
        graph.ties[group].iter().map(offer).max()
    };
    let groups = 0..graph.masses.len();
    let mut queue: BinaryHeap<_> = groups.filter_map(|group| best_offer(&graph, group)).collect();
    let mut merges = Vec::new();
    while let Some(offer @ (bits, kept, gone)) = queue.pop() {
        let mut current = best_offer(&graph, kept);
        if current == Some(offer) {
            merges.push(graph.merge(kept, gone, f64::from_bits(bits)));
            current = best_offer(&graph, kept);
        }
        queue.extend(current);
    }
    join_islands(&mut graph, &points.cells, &mut merges);
    merges
}

/// Groups with no tie at all merge in the order of the distances between their means.
fn join_islands(graph: &mut Graph, points: &[f64], merges: &mut Vec<Merge>) {
    let (count, columns) = (graph.masses.len(), points.len() / graph.masses.len());
    let (mut sums, mut sizes) = (points.to_vec(), vec![1.0; count]);
    for &Merge { kept, gone, .. } in &*merges {
        (0..columns).for_each(|at| sums[kept * columns + at] += sums[gone * columns + at]);
        sizes[kept] += sizes[gone];
    }
    let islands: Vec<usize> = (0..count).filter(|&group| graph.masses[group] > 0.0).collect();
    let apart = |a: usize, b: usize| -> f64 {
        let gap = |at: usize| sums[a * columns + at] / sizes[a] - sums[b * columns + at] / sizes[b];
        (0..columns).map(|at| gap(at).powi(2)).sum()
    };
    let mut pairs: Vec<(u64, usize, usize)> = Vec::new();
    for (later, &b) in islands.iter().enumerate() {
        pairs.extend(islands[..later].iter().map(|&a| (apart(a, b).to_bits(), a, b)));
    }
    pairs.sort_unstable();
    let mut owners: Vec<usize> = (0..count).collect();
    for (_, a, b) in pairs {
        let (kept, gone) = (owners[a].min(owners[b]), owners[a].max(owners[b]));
        if kept != gone {
            merges.push(graph.merge(kept, gone, 0.0));
            for &island in &islands {
                owners[island] = if owners[island] == gone { kept } else { owners[island] };
            }
        }
    }
}
