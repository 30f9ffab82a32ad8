//! Clusters of units, of any shape and density.
//!
//! Each unit that wins rows stands at their mean. These points merge into ever larger groups, and
//! the clusters are the groups at some stage of that.

mod count;
mod graph;

use std::cmp::Reverse;

use self::count::clearest_count;
use self::graph::merge_all;
use super::model::select;
use super::source::Frame;
use super::{Clusters, Coverage, nearest_among};

/// The means of the units that win rows.
struct Points {
    /// One after another.
    cells: Vec<f64>,
    columns: usize,
    /// The rows behind each.
    hits: Vec<f64>,
}

impl Points {
    fn at(&self, point: usize) -> &[f64] {
        &self.cells[point * self.columns..][..self.columns]
    }
}

/// Group `gone` joins group `kept`. Each is known by one of its points.
#[derive(Clone, Copy)]
struct Merge {
    kept: usize,
    gone: usize,
    /// Their tie, over what it would be if all rows were tied alike.
    closeness: f64,
}

/// Each unit's cluster. Clusters are numbered from the one with the most rows.
pub(super) fn of_units(wanted: Clusters, coverage: &Coverage, frame: &Frame) -> Option<Vec<usize>> {
    if wanted == Clusters::None {
        return None;
    }
    let (winners, columns) = (coverage.winners(), frame.columns());
    let mut means = coverage.coordinates.clone();
    coverage.sums.write_means(&mut means);
    let hits = winners.iter().map(|&unit| coverage.hits[unit] as f64).collect();
    let points = Points { cells: select(&means, columns, &winners), columns, hits };
    let merges = merge_all(&points, frame.space.distance.metric());
    let count = match wanted {
        Clusters::Count(count) => count.min(winners.len()),
        _ => clearest_count(&merges, &points),
    };
    let clusters = numbered(groups(&merges, count), &points.hits);
    Some(nearest_among(&means, &frame.space, &winners).into_iter().map(|at| clusters[at]).collect())
}

/// Each point's group, when `count` are left.
fn groups(merges: &[Merge], count: usize) -> Vec<usize> {
    let mut owners: Vec<usize> = (0..=merges.len()).collect();
    let done = &merges[..owners.len() - count];
    done.iter().rev().for_each(|merge| owners[merge.gone] = owners[merge.kept]);
    owners
}

/// The same groups, numbered from the one with the most rows.
fn numbered(owners: Vec<usize>, hits: &[f64]) -> Vec<usize> {
    let mut rows = vec![0; hits.len()];
    owners.iter().zip(hits).for_each(|(&owner, &hits)| rows[owner] += hits as u64);
    let mut order: Vec<usize> = (0..hits.len()).collect();
    order.sort_by_key(|&group| Reverse(rows[group]));
    let mut numbers = vec![0; hits.len()];
    order.into_iter().enumerate().for_each(|(number, group)| numbers[group] = number);
    owners.into_iter().map(|owner| numbers[owner]).collect()
}
