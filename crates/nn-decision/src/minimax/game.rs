//! A problem as the walk sees it: losses of range 1, and the blend as one more state.

use nn_core::kernels::dot;
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;
use nn_core::vectorized;

use crate::Problem;
use crate::problem::{greatest, least};

/// Below this fraction of the range of the losses, the squares of slopes would underflow.
const FINEST_SCALE: f64 = 1e-100;

/// Vectors over a game's states have one more entry, the last, for the blend.
pub(super) struct Game {
    pub(super) problem: Problem,
    /// The distance between two easy bounds on the value. Tolerances follow this, not the range,
    /// so that a prohibitive loss somewhere does not blur the others.
    pub(super) scale: f64,
    /// The state whose least loss is greatest.
    pub(super) hardest_state: usize,
    /// The greatest likelihood of each outcome.
    pub(super) peaks: Vec<f64>,
    /// The weight of each state in the blend.
    blend_weights: Vec<f64>,
    blend_costs: DMatrix<f64>,
}

impl Game {
    pub(super) fn new(problem: &Problem) -> Self {
        let (low, high) = problem.loss_bounds();
        let (hardest_state, below_value) = problem.least_losses().argmax();
        let problem = problem.rescaled(below_value, if high > low { high - low } else { 1.0 });
        let worst: Vec<_> =
            (0..problem.actions()).map(|d| greatest(problem.losses_of(d))).collect();
        let peaks = (0..problem.outcomes()).map(|x| greatest(problem.chances_of(x))).collect();
        // Sines of whole numbers obey no linear relation that a table is likely to share.
        let mut weights: Vec<_> = (1..=problem.states()).map(|s| 3.0 + (s as f64).sin()).collect();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self {
            scale: if least(&worst) > 0.0 { least(&worst).max(FINEST_SCALE) } else { 1.0 },
            blend_costs: problem.costs(&weights),
            blend_weights: weights,
            problem,
            hardest_state,
            peaks,
        }
    }

    /// The blend's index among the states.
    pub(super) fn blend(&self) -> usize {
        self.problem.states()
    }

    /// Appends the blend's risk to those of the problem's states.
    pub(super) fn with_blend(&self, mut risks: Vec<f64>) -> Vec<f64> {
        risks.push(dot(&risks, &self.blend_weights));
        risks
    }

    /// Shares the blend's probability out among the problem's states.
    pub(super) fn without_blend(&self, prior: &[f64]) -> Vec<f64> {
        let blend = prior[self.blend()];
        self.blend_weights.iter().zip(prior).map(|(weight, own)| own + blend * weight).collect()
    }

    /// The change in each state's risk if each `(outcome, from, to)` switches its action.
    pub(super) fn risk_change(&self, switches: &[(usize, usize, usize)]) -> Vec<f64> {
        let mut change = Vec::with_capacity(self.blend() + 1);
        change.resize(self.blend(), 0.0);
        vectorized(
            #[inline(always)]
            || {
                for &(outcome, from, to) in switches {
                    let losses =
                        self.problem.losses_of(to).iter().zip(self.problem.losses_of(from));
                    let terms = self.problem.chances_of(outcome).iter().zip(losses);
                    for (sum, (chance, (new, old))) in change.iter_mut().zip(terms) {
                        *sum += chance * (new - old);
                    }
                }
            },
        );
        self.with_blend(change)
    }
}

/// A few states' rows of the two tables, side by side for one product. Consecutive steps of the
/// walk move nearly the same states, so few rows need copying.
#[derive(Default)]
pub(super) struct GatheredRows {
    states: Vec<usize>,
    losses: Vec<f64>,
    chances: Vec<f64>,
    weighted_chances: Vec<f64>,
}

impl GatheredRows {
    /// [`Problem::costs`] for a prior that is 0 but for the given `(state, weight)` pairs.
    pub(super) fn costs(&mut self, game: &Game, weights: &[(usize, f64)]) -> DMatrix<f64> {
        let (actions, outcomes) = (game.problem.actions(), game.problem.outcomes());
        let count = weights.len();
        self.states.resize(count, usize::MAX);
        self.losses.resize(count * actions, 0.0);
        self.chances.resize(count * outcomes, 0.0);
        self.weighted_chances.clear();
        let mut blend_weight = 0.0;
        for (slot, &(state, mut weight)) in weights.iter().enumerate() {
            let chances = &mut self.chances[slot * outcomes..][..outcomes];
            if state == game.blend() {
                blend_weight = std::mem::take(&mut weight);
            } else if self.states[slot] != state {
                self.states[slot] = state;
                copy_row(&game.problem.losses, state, &mut self.losses[slot * actions..]);
                copy_row(&game.problem.likelihood, state, chances);
            }
            self.weighted_chances.extend(chances.iter().map(|chance| weight * chance));
        }
        let mut costs = product(
            Operand::by_columns(&self.losses, actions, count),
            Operand::by_columns(&self.weighted_chances, outcomes, count).transposed(),
        );
        if blend_weight != 0.0 {
            add_scaled(costs.as_mut_slice(), blend_weight, game.blend_costs.as_slice());
        }
        costs
    }
}

fn copy_row(table: &DMatrix<f64>, row: usize, out: &mut [f64]) {
    let cells = table.as_slice()[row..].iter().step_by(table.nrows());
    out.iter_mut().zip(cells).for_each(|(out, cell)| *out = *cell);
}

/// Adds `factor·terms` to `sums`.
pub(super) fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term),
    );
}
