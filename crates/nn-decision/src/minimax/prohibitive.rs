//! Losses so large that they only say "never", and drown the others in rounding.
//!
//! A gap of 1e-9 of their range proves nothing about the rest. So the game is solved again with
//! those losses capped. A prior's Bayes risk can only be greater without the cap, and a rule that
//! avoids the capped losses has the same risks in both games, so both sides' guarantees carry over.

use nn_core::nalgebra::DMatrix;

use crate::problem::greatest;
use crate::{DecisionError, GAP_TOLERANCE, Problem};

/// The cap, as a multiple of the stakes. It lowers the value by about the stakes over this.
const CAP: f64 = 1e8;
/// A capped loss that a rule risks less often than this is risked only because of the cap.
const RARELY: f64 = 1e-5;
/// A gap of this fraction of the stakes would show in the answer.
const VISIBLE_GAP: f64 = 1e-4;
/// A better rule has lower stakes, which may call for a lower cap.
const ROUNDS: usize = 4;

/// Improves a rule and a prior until their gap is small beside the losses that the rule meets.
pub(super) fn refine(
    problem: &Problem,
    (mut rule, mut prior): (DMatrix<f64>, Vec<f64>),
) -> Result<(DMatrix<f64>, Vec<f64>), DecisionError> {
    let (low, high) = problem.loss_bounds();
    let worst_of = |rule: &DMatrix<f64>| greatest(&problem.risks(rule));
    for round in 1.. {
        let worst = worst_of(&rule);
        // The floor keeps the rounding of the risks from counting as a gap.
        let stakes = (worst - low).max(1e-6 * worst.abs());
        let ceiling = worst + CAP * stakes;
        if high <= ceiling {
            break;
        }
        let proved = problem.bayes_risk(&prior);
        let gap = worst - proved;
        if gap <= GAP_TOLERANCE * stakes || (round > 1 && gap <= VISIBLE_GAP * stakes) {
            break;
        }
        if round > ROUNDS {
            return Err(DecisionError::Prohibitive { loss: high, value: worst });
        }
        let losses = problem.losses.map(|loss| loss.min(ceiling));
        let capped = Problem { losses, likelihood: problem.likelihood.clone() };
        let (mut new_rule, new_prior) = super::walk_to_summit(&capped);
        avoid(problem, ceiling, &mut new_rule);
        if worst_of(&new_rule) < worst {
            rule = new_rule;
        }
        if problem.bayes_risk(&new_prior) > proved {
            prior = new_prior;
        }
    }
    Ok((rule, prior))
}

/// Drops the rare choices that can cost more than `ceiling`.
fn avoid(problem: &Problem, ceiling: f64, rule: &mut DMatrix<f64>) {
    for (outcome, mut shares) in rule.row_iter_mut().enumerate() {
        for (action, share) in shares.iter_mut().enumerate() {
            let mut states = problem.losses_of(action).iter().zip(problem.chances_of(outcome));
            let is_rare = *share > 0.0 && *share < RARELY;
            if is_rare && states.any(|(&loss, &chance)| loss > ceiling && chance > 0.0) {
                *share = 0.0;
            }
        }
        let total = shares.sum();
        shares /= total;
    }
}
