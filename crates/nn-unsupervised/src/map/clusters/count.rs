//! How many clusters stand out.

use nn_core::kernels::dot;
use nn_core::nearest::Metric;

use super::{Merge, Points, groups};

const MOST_CLUSTERS: usize = 30;
/// Groups less close than this count as equally far apart.
const FAINT: f64 = 0.01;
/// The least fall in the logarithm of closeness that marks a number of clusters.
const SHARP_FALL: f64 = 1.0;
/// Groups that are less close than this have at most a neck between them.
const NECK: f64 = 0.3;
/// Groups that are less close than this have a gap between them.
const GAP: f64 = 0.001;
/// The separation of the halves of an even cloud. Those of a normal one have 2.6.
const EVEN: f64 = 3.5;
/// The same where any neck may part the groups. Units leave out the spread of their own rows, and
/// the best of many cuts is taken.
const EVEN_AT_A_NECK: f64 = 3.9;
/// Chance adds up to about this much to a separation, over the root of the rows in a group.
const CHANCE: f64 = 4.0;
/// The share of all rows, and their number, below which a group is the tail of another.
const TAIL: (f64, f64) = (0.05, 15.0);
/// Groups with this share of their variance along the line through their means lie in a chain.
const CHAIN: f64 = 0.85;

/// The number of groups before the sharpest fall in closeness. Where closeness falls gently, it is
/// the most groups of which the last two to part are separate, with a neck between them; or else 1.
pub(super) fn clearest_count(merges: &[Merge], points: &Points) -> usize {
    let counts = 2..=MOST_CLUSTERS.min(merges.len() / 3 + 1);
    let merge = |count: usize| merges[merges.len() + 1 - count];
    let pair = |count: usize| Pair::new(merge(count), &groups(merges, count), points);
    let level = |count: usize| (merge(count).closeness + FAINT).ln();
    let fall = |count: usize| level(count + 1) - level(count);

    // Any cut through a chain is a faint tie, so there it takes a gap or a valley as well.
    let is_sharp = |&count: &usize| {
        fall(count) > SHARP_FALL && (merge(count).closeness < GAP || !pair(count).is_one_chain())
    };
    let fewest_rows = (TAIL.0 * points.hits.iter().sum::<f64>()).max(TAIL.1);
    let is_neck = |&count: &usize| merge(count).closeness < NECK && pair(count).is_two(fewest_rows);
    let sharpest = counts.clone().filter(is_sharp).max_by(|&a, &b| fall(a).total_cmp(&fall(b)));
    sharpest.or_else(|| counts.rev().find(is_neck)).unwrap_or(1)
}

/// Two groups, seen along the line through their means.
struct Pair {
    /// The distance between the means in standard deviations of the groups (Ashman's D), less what
    /// chance may have added.
    separation: f64,
    /// The share of both groups' variance that lies along the line.
    straightness: f64,
    /// The rows of the smaller group.
    rows: f64,
}

impl Pair {
    fn new(Merge { kept, gone, .. }: Merge, owners: &[usize], points: &Points) -> Self {
        let [one, other] = [kept, gone].map(|group| Group::new(group, owners, points));
        let line: Vec<f64> = one.mean.iter().zip(&other.mean).map(|(a, b)| a - b).collect();
        // The squared distance between the means, and the groups' mean variances.
        let (apart, mut along, mut all) = (dot(&line, &line), 0.0, 0.0);
        for Group { members, mean, .. } in [&one, &other] {
            let middle = dot(mean, &line);
            for &(point, share) in members {
                along += share / 2.0 * (dot(point, &line) - middle).powi(2) / apart;
                all += share / 2.0 * Metric::Squares.between(point, mean);
            }
        }
        let rows = one.rows.min(other.rows);
        Self {
            separation: (apart / along).sqrt() - CHANCE / rows.sqrt(),
            straightness: (along + apart / 4.0) / (all + apart / 4.0),
            rows,
        }
    }

    fn is_one_chain(&self) -> bool {
        self.straightness > CHAIN && self.separation <= EVEN
    }

    fn is_two(&self, fewest_rows: f64) -> bool {
        self.separation > EVEN_AT_A_NECK && self.rows >= fewest_rows
    }
}

struct Group<'a> {
    /// Each point, with its share of the group's rows.
    members: Vec<(&'a [f64], f64)>,
    rows: f64,
    mean: Vec<f64>,
}

impl<'a> Group<'a> {
    fn new(group: usize, owners: &[usize], points: &'a Points) -> Self {
        let own = (0..owners.len()).filter(|&point| owners[point] == group);
        let rows: f64 = own.clone().map(|point| points.hits[point]).sum();
        let members: Vec<_> =
            own.map(|point| (points.at(point), points.hits[point] / rows)).collect();
        let mut mean = vec![0.0; points.columns];
        for &(point, share) in &members {
            mean.iter_mut().zip(point).for_each(|(mean, x)| *mean += share * x);
        }
        Self { members, rows, mean }
    }
}
