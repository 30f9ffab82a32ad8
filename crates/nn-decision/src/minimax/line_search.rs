//! How far to go along an edge: to the highest Bayes risk, or to the first constraint in the way.

use std::collections::BinaryHeap;

use nn_core::nalgebra::DMatrix;
use nn_core::vectorized;

use super::edges::Constraint;
use super::game::Game;
use crate::problem::column;

/// By how much a step may overshoot a constraint, as a fraction of the game's scale. Among
/// constraints that are met together this picks the steepest, the safest pivot (Harris, 1973).
const OVERSHOOT: f64 = 1e-15;
/// A constraint that is approached more slowly than this is parallel to the edge but for rounding.
const LEAST_PIVOT: f64 = 1e-12;

/// A ray from the current prior.
pub(super) struct Ray<'a> {
    pub(super) game: &'a Game,
    /// The `(state, move)` pairs of one unit along the ray.
    pub(super) direction: &'a [(usize, f64)],
    /// The costs at the start, actions × outcomes.
    pub(super) costs: &'a DMatrix<f64>,
    /// The change in the costs for one unit along the ray.
    pub(super) cost_rates: &'a mut DMatrix<f64>,
    /// The cheapest action of each outcome, which the search keeps up to date.
    pub(super) leaders: &'a mut [usize],
    /// For each outcome, the number of ties that hold along the ray.
    pub(super) tie_counts: &'a [usize],
}

/// Where a search ended.
pub(super) struct Landing {
    pub(super) distance: f64,
    /// The constraint met there, and its coefficient for each state.
    pub(super) constraint: Constraint,
    pub(super) normal: Vec<f64>,
    /// The changes of leader on the way, as `(outcome, from, to)`.
    pub(super) switches: Vec<(usize, usize, usize)>,
}

impl Ray<'_> {
    /// Follows the ray, on which the Bayes risk starts to rise at `slope`. `room` gives the
    /// probability that a state can lose. Returns nothing if rounding has spoilt the direction.
    pub(super) fn search(self, mut slope: f64, room: impl Fn(usize) -> f64) -> Option<Landing> {
        let length: f64 = self.direction.iter().map(|(_, step)| step.abs()).sum();
        let overshoot = OVERSHOOT * self.game.scale;
        let falling = self.direction.iter().filter(|(_, step)| *step < -LEAST_PIVOT * length);
        let (wall_urgency, wall, wall_step) = falling
            .map(|&(state, step)| (urgency(room(state), step, overshoot), state, step))
            .max_by_key(|candidate| candidate.0)?;

        let mut crossings: BinaryHeap<_> = vectorized(
            #[inline(always)]
            || {
                let mut before_wall = Vec::new();
                for outcome in 0..self.leaders.len() {
                    let urgency = self.next_crossing(outcome);
                    if urgency > wall_urgency {
                        before_wall.push((urgency, outcome));
                    }
                }
                before_wall.into()
            },
        );
        let (mut distance, mut switches) = (0.0, Vec::new());
        while let Some((next, outcome)) = crossings.pop().filter(|next| next.0 > wall_urgency) {
            let (action, leader) =
                (self.urgencies(outcome).position(|u| u == next)?, self.leaders[outcome]);
            let fall = self.cost_rates[(leader, outcome)] - self.cost_rates[(action, outcome)];
            let reached = (self.costs[(action, outcome)] - self.costs[(leader, outcome)]) / fall;
            if self.tie_counts[outcome] == 0 && slope - fall > LEAST_PIVOT * fall {
                (slope, distance) = (slope - fall, reached.max(distance));
                switches.push((outcome, leader, action));
                self.leaders[outcome] = action;
            } else {
                let normal = self.game.risk_change(&[(outcome, leader, action)]);
                if self.is_approached(&normal, length) {
                    let size = normal.iter().fold(0.0, |size, change| change.abs().max(size));
                    let constraint = Constraint::Tie { outcome, action, size };
                    return Some(Landing {
                        distance: reached.max(distance),
                        constraint,
                        normal,
                        switches,
                    });
                }
                self.cost_rates[(action, outcome)] = self.cost_rates[(leader, outcome)];
            }
            crossings.push((self.next_crossing(outcome), outcome));
        }
        let normal = (0..=self.game.blend()).map(|state| f64::from(state == wall)).collect();
        let distance = (room(wall) / -wall_step).max(distance);
        Some(Landing { distance, constraint: Constraint::Pinned(wall), normal, switches })
    }

    /// Whether the ray meets the constraint with this `normal` at an angle that is no rounding.
    fn is_approached(&self, normal: &[f64], length: f64) -> bool {
        let rate: f64 = self.direction.iter().map(|&(state, step)| normal[state] * step).sum();
        let size = self.direction.iter().fold(0.0, |size, &(s, _)| normal[s].abs().max(size));
        rate < -LEAST_PIVOT * size * length
    }

    /// The urgency of the first action to become cheaper than the leader of `outcome`.
    #[inline(always)]
    fn next_crossing(&self, outcome: usize) -> i64 {
        let mut most = 0;
        for urgency in self.urgencies(outcome) {
            most = urgency.max(most);
        }
        most
    }

    #[inline(always)]
    fn urgencies(&self, outcome: usize) -> impl Iterator<Item = i64> {
        let (costs, rates) = (column(self.costs, outcome), column(self.cost_rates, outcome));
        let (leader_cost, leader_rate) =
            (costs[self.leaders[outcome]], rates[self.leaders[outcome]]);
        let overshoot = OVERSHOOT * self.game.scale * self.game.peaks[outcome] + f64::MIN_POSITIVE;
        let pairs = costs.iter().zip(rates);
        pairs.map(move |(cost, rate)| urgency(cost - leader_cost, rate - leader_rate, overshoot))
    }
}

/// One over the distance at which `room`, changing at `rate`, is overdrawn by `overshoot`; not
/// positive if it never is. It is returned as its bits, which sort alike and compare in vectors.
#[inline(always)]
fn urgency(room: f64, rate: f64, overshoot: f64) -> i64 {
    (-rate / (if room > 0.0 { room } else { 0.0 } + overshoot)).to_bits().cast_signed()
}
