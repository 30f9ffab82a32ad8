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
//!
//! The walk can start from any prior, so a large problem first guesses a good one.

mod edges;
mod game;
mod line_search;
mod prohibitive;
mod rehearsal;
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

/// Where fewer states than this can be free, the walk is short from any start.
const REHEARSED_SUPPORT: usize = 24;
/// The blend's least probability at each stage.
const FLOORS: [f64; 8] = [1e-3, 1e-5, 1e-7, 1e-9, 1e-11, 1e-13, 1e-15, 0.0];
/// A stage's strategy is minimax if no later one is better by this fraction of the game's scale.
const STAGE_TOLERANCE: f64 = 1e-11;
/// A probability below this is dust.
const DUST: f64 = 1e-12;
/// So are larger ones, while sweeping them all moves no risk by this fraction of the game's scale.
const SWEEPINGS: f64 = 2e-10;

/// Returns the minimax rule, outcomes × actions, and a least favourable prior, both yet unproved.
pub(crate) fn solve(problem: &Problem) -> Result<(DMatrix<f64>, Vec<f64>), DecisionError> {
    let (states, choices) = (problem.states(), problem.outcomes() * problem.actions());
    // No vertex has more free states than this.
    let support = states.min(choices);
    let work = support.saturating_pow(2).saturating_mul(states + choices);
    check::at_most("units of minimax work", MAX_MINIMAX_WORK, work)?;
    prohibitive::refine(problem, walk_to_summit(problem))
}

fn walk_to_summit(problem: &Problem) -> (DMatrix<f64>, Vec<f64>) {
    let states = problem.states();
    let support = states.min(problem.outcomes() * problem.actions());
    let game = Game::new(problem);
    let allowance = SWEEPINGS * game.scale;
    let start = if support >= REHEARSED_SUPPORT {
        rehearsal::guess_prior(&game.problem, support)
    } else {
        (0..states).map(|state| f64::from(state == game.hardest_state)).collect()
    };
    let mut walk = Walk::new(&game, &start, FLOORS[0]);
    let mut stages = FLOORS.map(|floor| {
        walk.climb(floor);
        let mut rule = walk.rule();
        for after_outcome in rule.chunk_by_mut(|a, b| a.0 == b.0) {
            sweep(after_outcome.iter_mut().map(|entry| &mut entry.2).collect(), allowance);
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
    sweep(prior.iter_mut().collect(), allowance);
    (rule, prior)
}

/// Sets to 0 the dust, and the least probabilities up to a total of `allowance`. Makes the rest
/// sum to 1.
fn sweep(mut probabilities: Vec<&mut f64>, mut allowance: f64) {
    probabilities.sort_by(|a, b| a.total_cmp(b));
    let mut total = 0.0;
    for share in &mut probabilities {
        allowance -= share.max(0.0);
        if **share < DUST || allowance >= 0.0 {
            **share = 0.0;
        }
        total += **share;
    }
    probabilities.into_iter().for_each(|share| *share /= total);
}
