//! The climb from vertex to vertex, always along the steepest edge.

use nn_core::nalgebra::DMatrix;

use super::edges::{Constraint, Direction, Edges};
use super::game::{Game, GatheredRows, add_scaled};
use super::line_search::Ray;
use crate::problem::{column, greatest, least_by};

/// An edge climbs if its slope is above this: a probability, or a fraction of the game's scale.
const LEAST_SLOPE: f64 = 1e-12;
/// An edge that strays from its constraints by more than this is corrected before use.
const MOST_DRIFT: f64 = 1e-13;
/// One that strays by more than this shows that all edges need computing anew.
const RUINOUS_DRIFT: f64 = 1e-8;
/// How often one stage may find that rounding misled it, and climb on.
const ATTEMPTS: usize = 6;
/// A guard against cycling, for each state that can be free. A walk takes a few steps for each.
const STEPS_PER_STATE: usize = 200;

/// A vertex of the Bayes risk, with what it takes to move on.
pub(super) struct Walk<'a> {
    game: &'a Game,
    prior: Vec<f64>,
    /// The blend's least probability.
    floor: f64,
    /// What each action after each outcome adds to the Bayes risk, actions × outcomes.
    costs: DMatrix<f64>,
    /// For each outcome a cheapest action, which takes the probability that its ties leave.
    leaders: Vec<usize>,
    tie_counts: Vec<usize>,
    edges: Edges,
    /// The slope of the Bayes risk along each edge.
    slopes: Vec<f64>,
    /// Whether the edges have been computed anew since the last step.
    is_fresh: bool,
    steps_left: usize,
    rows: GatheredRows,
}

impl<'a> Walk<'a> {
    /// Starts with `floor` on the blend and the rest spread as in `start`, with all states but one
    /// pinned where they are.
    pub(super) fn new(game: &'a Game, start: &[f64], floor: f64) -> Self {
        let problem = &game.problem;
        let prior: Vec<_> =
            start.iter().map(|share| (1.0 - floor) * share).chain([floor]).collect();
        let costs = problem.costs(&game.without_blend(&prior));
        let cheapest = |x| least_by(0..problem.actions(), |action| column(&costs, x)[action]);
        let leaders: Vec<_> = (0..problem.outcomes()).map(cheapest).collect();
        let edges = Edges::new(prior.len(), least_by(0..start.len(), |state| -start[state]));
        Self {
            slopes: edges.rates_of(&game.with_blend(problem.pure_risks(&leaders))),
            steps_left: STEPS_PER_STATE * (problem.states().min(costs.len()) + 20),
            tie_counts: vec![0; leaders.len()],
            rows: GatheredRows::default(),
            is_fresh: true,
            game,
            prior,
            floor,
            costs,
            leaders,
            edges,
        }
    }

    /// The probability of each of the problem's states.
    pub(super) fn prior(&self) -> Vec<f64> {
        self.game.without_blend(&self.prior)
    }

    /// The strategy of this vertex as `(outcome, action, probability)`, in order of outcome.
    /// Short of the summit, some probabilities are negative.
    pub(super) fn rule(&self) -> Vec<(usize, usize, f64)> {
        let leaders = self.leaders.iter().zip(self.leader_shares()).enumerate();
        let mut rule: Vec<_> = leaders.map(|(x, (&action, share))| (x, action, share)).collect();
        rule.extend(
            self.ties().map(|(edge, outcome, action)| (outcome, action, -self.slopes[edge])),
        );
        rule.sort_by_key(|entry| entry.0);
        rule
    }

    /// Climbs to the summit among priors that give the blend at least `floor`, which must be no
    /// higher than before. If rounding defeats it, it stops short, and the certificate will tell.
    pub(super) fn climb(&mut self, floor: f64) {
        self.floor = floor;
        for attempt in 0..ATTEMPTS {
            while let Some((edge, sign)) = self.steepest_edge() {
                if self.steps_left == 0 {
                    return;
                }
                self.steps_left -= 1;
                if self.step(edge, sign).is_none() {
                    if self.is_fresh {
                        return;
                    }
                    self.rebuild();
                }
            }
            let risks = self.excess_risks();
            if greatest(&risks) <= 4.0 * LEAST_SLOPE * self.game.scale {
                return;
            }
            if attempt % 2 == 0 { self.correct_slopes(&risks) } else { self.rebuild() }
        }
    }

    /// Each tie as `(edge, outcome, action)`.
    fn ties(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.edges.constraints.iter().enumerate().filter_map(|(edge, held)| match *held {
            Constraint::Tie { outcome, action, .. } => Some((edge, outcome, action)),
            Constraint::Pinned(_) => None,
        })
    }

    fn leader_shares(&self) -> Vec<f64> {
        let mut shares = vec![1.0; self.leaders.len()];
        self.ties().for_each(|(edge, outcome, _)| shares[outcome] += self.slopes[edge]);
        shares
    }

    /// The probability that `state` can lose.
    fn room(&self, state: usize) -> f64 {
        self.prior[state] - if state == self.game.blend() { self.floor } else { 0.0 }
    }

    /// The edge that climbs most for its length, and the sign of the way to go along it.
    ///
    /// A state that is pinned above its floor makes no vertex, so it goes first, up or down.
    fn steepest_edge(&mut self) -> Option<(usize, f64)> {
        for (outcome, share) in self.leader_shares().into_iter().enumerate() {
            if share < -LEAST_SLOPE {
                self.replace_leader(outcome, share);
            }
        }
        let (mut best_rank, mut best) = ((false, 0.0), None);
        for (edge, (&held, &slope)) in self.edges.constraints.iter().zip(&self.slopes).enumerate() {
            let (is_loose, climbs) = match held {
                // The blend need never rise: it is no riskier than the riskiest state.
                Constraint::Pinned(state) => (
                    self.room(state) > 0.0,
                    (slope > LEAST_SLOPE * self.game.scale) & (state != self.game.blend()),
                ),
                Constraint::Tie { .. } => (false, slope > LEAST_SLOPE),
            };
            let rank = (is_loose, slope * slope / self.edges.squared_lengths[edge]);
            if (is_loose | climbs) && rank > best_rank {
                (best_rank, best) = (rank, Some((edge, if climbs { 1.0 } else { -1.0 })));
            }
        }
        best
    }

    /// A leader has no edge by which to leave. So one with a negative `share` changes places with
    /// the likeliest of its ties.
    fn replace_leader(&mut self, outcome: usize, share: f64) {
        let tied: Vec<_> = self.ties().filter(|tie| tie.1 == outcome).map(|tie| tie.0).collect();
        let edge = least_by(tied.iter().copied(), |edge| self.slopes[edge]);
        // Raising the old leader above its ties is lowering them all.
        let mut amounts = vec![0.0; self.slopes.len()];
        tied.iter().for_each(|&tie| amounts[tie] = -1.0);
        amounts[edge] = -2.0;
        self.edges.adjust(edge, &amounts, |_| 0.0);
        self.slopes[edge] = -share;
        if let Constraint::Tie { action, .. } = &mut self.edges.constraints[edge] {
            std::mem::swap(action, &mut self.leaders[outcome]);
        }
    }

    /// Moves along `edge` to the next vertex, unless rounding has spoilt the edges.
    fn step(&mut self, edge: usize, sign: f64) -> Option<()> {
        let (direction, mut cost_rates) = self.true_direction(edge, sign)?;
        if let Constraint::Tie { outcome, .. } = self.edges.constraints[edge] {
            self.tie_counts[outcome] -= 1;
        }
        let mut leaders = self.leaders.clone();
        let ray = Ray {
            game: self.game,
            direction: &direction,
            costs: &self.costs,
            cost_rates: &mut cost_rates,
            leaders: &mut leaders,
            tie_counts: &self.tie_counts,
        };
        let landing = ray.search(sign * self.slopes[edge], |state| self.room(state))?;
        self.leaders = leaders;

        add_scaled(self.costs.as_mut_slice(), landing.distance, cost_rates.as_slice());
        for (state, step) in direction {
            self.prior[state] += landing.distance * step;
        }
        match landing.constraint {
            Constraint::Pinned(state) if state == self.game.blend() => {
                self.prior[state] = self.floor
            }
            Constraint::Pinned(state) => self.prior[state] = 0.0,
            Constraint::Tie { outcome, .. } => self.tie_counts[outcome] += 1,
        }
        if !landing.switches.is_empty() {
            let change = self.edges.rates_of(&self.game.risk_change(&landing.switches));
            add_scaled(&mut self.slopes, 1.0, &change);
        }
        let rates = self.edges.rates_of(&landing.normal);
        self.edges.exchange(edge, landing.constraint, rates, &mut self.slopes);
        self.is_fresh = false;
        Some(())
    }

    /// The direction of `edge` times `sign`, and the costs' rates of change along it.
    ///
    /// Those rates show how far rounding has bent the edge away from the other ties, which is
    /// then corrected by iterative refinement.
    fn true_direction(&mut self, edge: usize, sign: f64) -> Option<(Direction, DMatrix<f64>)> {
        let mut refinements = 0;
        loop {
            let mut direction = self.edges.direction(edge);
            direction.iter_mut().for_each(|(_, step)| *step *= sign);
            let mut cost_rates = self.rows.costs(self.game, &direction);
            let length: f64 = direction.iter().map(|(_, step)| step.abs()).sum();
            let surplus: f64 = direction.iter().map(|(_, step)| step).sum();
            let (mut drift, mut amounts) = (surplus.abs(), vec![0.0; self.slopes.len()]);
            for (other, &held) in self.edges.constraints.iter().enumerate() {
                if let Constraint::Tie { outcome, action, size } = held
                    && other != edge
                {
                    let level = cost_rates[(self.leaders[outcome], outcome)];
                    let stray =
                        std::mem::replace(&mut cost_rates[(action, outcome)], level) - level;
                    amounts[other] = -sign * stray;
                    drift = drift.max(stray.abs() / size);
                }
            }
            if !length.is_finite() || drift > RUINOUS_DRIFT * length && !self.is_fresh {
                return None;
            }
            if drift <= MOST_DRIFT * length || refinements == 2 {
                return Some((direction, cost_rates));
            }
            // The prior keeps every tie and sums to 1, so it can take away the surplus.
            self.edges.adjust(edge, &amounts, |state| -sign * surplus * self.prior[state]);
            refinements += 1;
        }
    }

    /// The risks of the vertex's strategy, less their mean under the prior without its floor.
    fn excess_risks(&self) -> Vec<f64> {
        let mut risks = self.game.with_blend(self.game.problem.risks_of(self.rule().into_iter()));
        let weighted: f64 = risks.iter().enumerate().map(|(s, risk)| self.room(s) * risk).sum();
        risks.iter_mut().for_each(|risk| *risk -= weighted / (1.0 - self.floor));
        risks
    }

    /// Iterative refinement of the slopes. Exact ones would make the free states' risks equal.
    fn correct_slopes(&mut self, excess_risks: &[f64]) {
        let mut slopes = self.edges.rates_of(excess_risks);
        self.ties().for_each(|(edge, ..)| slopes[edge] += self.slopes[edge]);
        self.slopes = slopes;
    }

    /// Computes the edges anew from the constraints, with partial pivoting.
    ///
    /// A tie that proves to depend on the others is dropped, which leaves a state pinned above 0.
    fn rebuild(&mut self) {
        let game = self.game;
        let likeliest = least_by(self.edges.free.iter().copied(), |state| -self.prior[state]);
        let old = std::mem::replace(&mut self.edges, Edges::new(self.prior.len(), likeliest));
        let to_free = old.free.iter().filter(|&&state| state != likeliest);
        let mut open: Vec<_> = to_free.map(|&s| s - usize::from(s > likeliest)).collect();
        let risks = game.with_blend(game.problem.pure_risks(&self.leaders));
        self.slopes = self.edges.rates_of(&risks);
        self.tie_counts.fill(0);
        for tie in old.constraints {
            let Constraint::Tie { outcome, action, size } = tie else { continue };
            let normal = game.risk_change(&[(outcome, self.leaders[outcome], action)]);
            let rates = self.edges.rates_of(&normal);
            let best = least_by(0..open.len(), |at| -rates[open[at]].abs());
            if rates[open[best]].abs() > f64::EPSILON * size {
                self.edges.exchange(open.swap_remove(best), tie, rates, &mut self.slopes);
                self.tie_counts[outcome] += 1;
            }
        }
        self.correct_slopes(&self.excess_risks());
        self.costs = game.problem.costs(&self.prior());
        self.is_fresh = true;
    }
}
