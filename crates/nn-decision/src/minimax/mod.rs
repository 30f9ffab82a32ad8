//! The minimax strategy, by a dual simplex method that walks among priors.
//!
//! The Bayes risk `B(π) = Σₓ min_d Σₛ π(s)·P(x | s)·U(d, s)` is concave and piecewise linear, and
//! the least favourable prior is its summit. A vertex of `B` is fixed by constraints of two kinds:
//! a state is *pinned* at probability 0, or an action *ties* with the cheapest one of its outcome.
//! Letting go of one constraint opens an edge. The slope along a state's edge is the excess of its
//! risk over the value, and that along a tie's edge is minus the action's probability. So where no
//! edge climbs, the slopes spell out the minimax strategy.
//!
//! A general solver would need a row for each outcome, and a pivot for each change of its cheapest
//! action. Here the basis has a row for each state, and one step passes any number of such changes.
//!
//! For admissibility the walk has one more state, the *blend*: a mixture of all the others, which
//! must keep some probability. The strategy is then Bayes for a prior with no zero, so none
//! dominates it. That floor is lowered to 0 in stages, and the answer is the first stage's strategy
//! that proves to be minimax. The blend's irregular weights also keep ties from stalling the walk.

mod edges;
mod game;
mod line_search;
mod walk;

use nn_core::check;
use nn_core::nalgebra::DMatrix;

use self::game::Game;
use self::walk::Walk;
use crate::problem::{greatest, least};
use crate::{DecisionError, Problem};

/// The limit on `k²·(states + outcomes·actions)`, where `k` is the lesser of `states` and
/// `outcomes·actions`. It admits a table of 3,000 × 3,000, or 200 × 200 with 10,000 outcomes.
pub const MAX_MINIMAX_WORK: usize = 100_000_000_000;

/// The blend's least probability at each stage.
const FLOORS: [f64; 8] = [1e-3, 1e-5, 1e-7, 1e-9, 1e-11, 1e-13, 1e-15, 0.0];
/// A stage's strategy is minimax if no later one is better by this fraction of the game's scale.
const STAGE_TOLERANCE: f64 = 1e-11;
/// Probabilities below this are dust, unless losses far beyond the game's scale give them weight.
const DUST: f64 = 1e-10;
/// Probabilities below this are dust whatever the losses.
const FINEST_DUST: f64 = 1e-12;

/// Returns the minimax rule, outcomes × actions, and a least favourable prior, both yet unproved.
pub(crate) fn solve(problem: &Problem) -> Result<(DMatrix<f64>, Vec<f64>), DecisionError> {
    let (states, choices) = (problem.states(), problem.outcomes() * problem.actions());
    let work = states.min(choices).saturating_pow(2).saturating_mul(states + choices);
    check::at_most("units of minimax work", MAX_MINIMAX_WORK, work)?;

    let game = Game::new(problem);
    let dust = (DUST * game.scale).max(FINEST_DUST);
    let mut walk = Walk::new(&game, FLOORS[0]);
    let mut stages = FLOORS.map(|floor| {
        walk.climb(floor);
        let mut rule = walk.rule();
        for after_outcome in rule.chunk_by_mut(|a, b| a.0 == b.0) {
            sweep(after_outcome.iter_mut().map(|entry| &mut entry.2).collect(), dust);
        }
        rule
    });
    let worst =
        stages.each_ref().map(|rule| greatest(&game.problem.risks_of(rule.iter().copied())));
    let enough = least(&worst) + STAGE_TOLERANCE * game.scale;
    let first = worst.iter().position(|&risk| risk <= enough).unwrap_or(0);

    let mut rule = DMatrix::<f64>::zeros(problem.outcomes(), problem.actions());
    for (outcome, action, share) in std::mem::take(&mut stages[first]) {
        // Exact comparisons find an advantage that is too slight for the walk to notice.
        let cell = &mut rule[(outcome, problem.undominated(action, problem.chances_of(outcome)))];
        *cell = (*cell + share).min(1.0);
    }
    let mut prior = walk.prior();
    sweep(prior.iter_mut().collect(), dust);
    Ok((rule, prior))
}

/// Sets probabilities below `dust` to 0, and makes the rest sum to 1.
fn sweep(probabilities: Vec<&mut f64>, dust: f64) {
    let total: f64 = probabilities.iter().map(|share| **share).filter(|&share| share >= dust).sum();
    for share in probabilities {
        *share = if *share >= dust { *share / total } else { 0.0 };
    }
}
