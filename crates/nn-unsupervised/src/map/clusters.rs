//! Clusters of units, of any shape and density.
//!
//! Each unit that wins rows stands at their mean, and is tied to its nearest fellows. A tie
//! weakens with distance on the scale of both ends (Zelnik-Manor and Perona, 2004). Groups then
//! merge in the order of their ties relative to their sizes (Bonald and others, 2018), so that a
//! thin bridge is crossed last.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use nn_core::nearest::{Codebook, CodebookScratch, Match};

use super::model::select;
use super::source::Frame;
use super::{Clusters, Coverage, nearest_among};
use crate::rows::answer_blocks;

/// The fellows to which a unit is tied.
const TIES: usize = 12;
const MOST_AUTOMATIC_CLUSTERS: usize = 30;
/// A unit's scale is its mean distance from the fellows of these ranks.
const SCALE_RANKS: [usize; 2] = [2, 3];
/// Groups less close than this count as equally far apart.
const FAINT: f64 = 0.01;
/// The least fall in the logarithm of closeness that marks a number of clusters.
const SHARP_FALL: f64 = 1.0;

/// Each unit's cluster. Clusters are numbered from the one with the most rows.
pub(super) fn of_units(wanted: Clusters, coverage: &Coverage, frame: &Frame) -> Option<Vec<usize>> {
    if wanted == Clusters::None {
        return None;
    }
    let winners = coverage.winners();
    let mut means = coverage.coordinates.clone();
    coverage.sums.write_means(&mut means);
    let hits: Vec<f64> = winners.iter().map(|&unit| coverage.hits[unit] as f64).collect();
    let points = select(&means, frame.columns(), &winners);
    let merges = merge_all(Graph::new(&points, &hits, frame), &points);
    let count = match wanted {
        Clusters::Count(count) => count.min(winners.len()),
        _ => clearest_count(&merges),
    };
    let clusters = cut(&merges[..winners.len() - count], &hits);
    Some(nearest_among(&means, &frame.space, &winners).into_iter().map(|at| clusters[at]).collect())
}

/// Groups of points, each known by one member, and the ties between them.
struct Graph {
    ties: Vec<BTreeMap<usize, f64>>,
    /// The share of all rows in each group, or 0 for a point that has joined another.
    masses: Vec<f64>,
    /// The share of one row.
    row_mass: f64,
}

/// Group `gone` joins group `kept`.
#[derive(Clone, Copy)]
struct Merge {
    kept: usize,
    gone: usize,
    /// Their tie, over what it would be if all rows were tied alike.
    closeness: f64,
}

impl Graph {
    fn new(points: &[f64], hits: &[f64], frame: &Frame) -> Self {
        let (columns, ranks) = (frame.columns(), hits.len().min(TIES + 1));
        let codebook = Codebook::new(points.to_vec(), columns, frame.space.distance.metric());
        let nearest =
            answer_blocks(hits.len(), points.len(), |block, scratch: &mut CodebookScratch, out| {
                out.extend(codebook.nearest(
                    &points[block.start * columns..block.end * columns],
                    ranks,
                    scratch,
                ));
            });
        let nearest: Vec<&[Match]> = nearest.chunks_exact(ranks).collect();
        let scale_of = |near: &&[Match]| {
            let [nearer, farther] = SCALE_RANKS.map(|rank| near[rank.min(ranks - 1)].distance);
            nearer.midpoint(farther)
        };
        let scales: Vec<f64> = nearest.iter().map(scale_of).collect();
        let total: f64 = hits.iter().sum();
        let masses: Vec<f64> = hits.iter().map(|hits| hits / total).collect();
        let mut ties = vec![BTreeMap::new(); hits.len()];

        for (a, near) in nearest.iter().enumerate() {
            for found in near.iter().filter(|found| found.unit != a) {
                let b = found.unit;
                let spread = (scales[a] * scales[b]).max(f64::MIN_POSITIVE);
                let tie = hits[a] * hits[b] * (-(found.distance.powi(2) / spread).min(200.0)).exp();
                ties[a].insert(b, tie);
                ties[b].insert(a, tie);
            }
        }
        let all_ties: f64 = ties.iter().flat_map(BTreeMap::values).sum();
        ties.iter_mut().flat_map(BTreeMap::values_mut).for_each(|tie| *tie /= all_ties);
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
fn merge_all(mut graph: Graph, points: &[f64]) -> Vec<Merge> {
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
    join_islands(&mut graph, points, &mut merges);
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

/// The number of groups before the sharpest fall in closeness, or 1 if no fall is sharp.
fn clearest_count(merges: &[Merge]) -> usize {
    let most = MOST_AUTOMATIC_CLUSTERS.min(merges.len() / 3 + 1);

    let level = |count: usize| (merges[merges.len() + 1 - count].closeness + FAINT).ln();
    let fall = |count: usize| level(count + 1) - level(count);
    let sharpest = (2..=most).max_by(|&a, &b| fall(a).total_cmp(&fall(b)));
    sharpest.filter(|&count| fall(count) > SHARP_FALL).unwrap_or(1)
}

/// Each point's cluster after `merges`.
fn cut(merges: &[Merge], hits: &[f64]) -> Vec<usize> {
    let mut owners: Vec<usize> = (0..hits.len()).collect();
    merges.iter().rev().for_each(|merge| owners[merge.gone] = owners[merge.kept]);
    let mut rows = vec![0; hits.len()];
    owners.iter().zip(hits).for_each(|(&owner, &hits)| rows[owner] += hits as u64);
    let mut order: Vec<usize> = (0..hits.len()).collect();
    order.sort_by_key(|&group| Reverse(rows[group]));
    let mut numbers = vec![0; hits.len()];
    order.into_iter().enumerate().for_each(|(number, group)| numbers[group] = number);
    owners.into_iter().map(|owner| numbers[owner]).collect()
}
