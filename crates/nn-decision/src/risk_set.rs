//! The picture of a problem with two states.

use nn_core::check;

use crate::problem::least_by;
use crate::{DecisionError, Problem};

/// Slopes and points that differ by this fraction are equal but for rounding.
const ROUNDING: f64 = 1e-12;

/// The risks in the first and the second state.
type Point = [f64; 2];

/// The pairs of risks `[R₁, R₂]` that strategies can have: a convex polygon.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RiskSet {
    /// The corners, anticlockwise from the first admissible one. There may be just one or two.
    pub corners: Vec<[f64; 2]>,
    /// The corners of the lower left edge, from the least `R₁` to the least `R₂`.
    pub admissible: Vec<[f64; 2]>,
    /// The admissible point that the wedge `max(R₁, R₂) ≤ c` touches first: the minimax risks.
    pub contact: [f64; 2],
}

impl Problem {
    /// The risk set of a problem with two states.
    ///
    /// It is the Minkowski sum of one polygon for each outcome, so its sides are theirs in order
    /// of slope, and no strategy needs listing.
    pub fn risk_set(&self) -> Result<RiskSet, DecisionError> {
        check::count("states", 2, self.states())?;
        let lower = self.lower_boundary(1.0);
        let upper = self.lower_boundary(-1.0).into_iter().map(|point| point.map(|r| 0.0 - r));
        let admissible = lower[..=lowest(&lower)].to_vec();

        let mut corners: Vec<Point> = lower.into_iter().chain(upper).collect();
        let size = [0, 1].map(|axis| corners.iter().fold(0.0, |size, p| p[axis].abs().max(size)));
        let same = |a: Point, b: Point| (0..2).all(|i| (a[i] - b[i]).abs() <= ROUNDING * size[i]);
        corners.dedup_by(|a, b| same(*a, *b));
        if corners.len() > 1 && same(corners[0], corners[corners.len() - 1]) {
            corners.pop();
        }
        Ok(RiskSet { corners, contact: contact(&admissible), admissible })
    }

    /// The lower boundary, from left to right, of the risk set times `sign`.
    fn lower_boundary(&self, sign: f64) -> Vec<Point> {
        let losses = (0..self.actions()).map(|d| [0, 1].map(|s| sign * self.losses[(s, d)]));
        let hull = lower_hull(losses.collect());
        let foot = [hull[lowest(&hull)]];
        let (mut start, mut sides) = ([0.0; 2], Vec::new());
        for chances in (0..self.outcomes()).map(|outcome| self.chances_of(outcome)) {
            // An outcome that rules out the first state has an upright polygon: only its foot counts.
            let corners = if chances[0] > 0.0 { &hull[..] } else { &foot[..] };
            start = [0, 1].map(|s| start[s] + chances[s] * corners[0][s]);
            let scaled = |pair: &[Point]| [0, 1].map(|s| chances[s] * (pair[1][s] - pair[0][s]));
            sides.extend(corners.windows(2).map(scaled).filter(|&side| side != [0.0; 2]));
        }
        sides.sort_by(|&a, &b| slope(a).total_cmp(&slope(b)));
        let mut boundary = vec![start];
        for parallel in sides.chunk_by(|&a, &b| !bends_up(slope(a), slope(b))) {
            let from = boundary[boundary.len() - 1];
            boundary.push([0, 1].map(|s| from[s] + parallel.iter().map(|p| p[s]).sum::<f64>()));
        }
        boundary.dedup();
        boundary
    }
}

fn lowest(points: &[Point]) -> usize {
    least_by(0..points.len(), |at| points[at][1])
}

fn slope([run, rise]: Point) -> f64 {
    rise / run
}

fn bends_up(slope_before: f64, slope_after: f64) -> bool {
    slope_after - slope_before > ROUNDING * slope_before.abs().min(slope_after.abs())
}

/// The lower convex hull from left to right, by Andrew's monotone chain.
fn lower_hull(mut points: Vec<Point>) -> Vec<Point> {
    points.sort_by(|a, b| a.partial_cmp(b).expect("losses are finite"));
    points.dedup_by_key(|point| point[0]);
    let between = |from: Point, to: Point| slope([to[0] - from[0], to[1] - from[1]]);
    let mut hull: Vec<Point> = Vec::new();
    for point in points {
        while let [.., a, b] = hull[..]
            && !bends_up(between(a, b), between(b, point))
        {
            hull.pop();
        }
        hull.push(point);
    }
    hull
}

/// Where the admissible edge crosses the diagonal `R₁ = R₂`, or else its end nearest to that.
fn contact(edge: &[Point]) -> Point {
    match edge.iter().position(|&[first, second]| first >= second) {
        None => edge[edge.len() - 1],
        Some(0) => edge[0],
        Some(after) => {
            let (from, to) = (edge[after - 1], edge[after]);
            let (above, below) = (from[1] - from[0], to[0] - to[1]);
            [from[0] + above / (above + below) * (to[0] - from[0]); 2]
        }
    }
}
