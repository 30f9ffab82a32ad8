//! The criteria by which a strategy is best, and the answer that they share.

use nn_core::kernels::dot;
use nn_core::nalgebra::DMatrix;

use crate::problem::greatest;
use crate::{DecisionError, Problem, minimax};

/// What a strategy should make least. For regret, apply it to [`Problem::regret`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Criterion<'a> {
    /// The greatest risk.
    Minimax,
    /// The greatest risk, among strategies that never randomise.
    PureMinimax,
    /// The mean risk under this prior, which has a probability for each state.
    Bayes(&'a [f64]),
}

/// A best strategy. It is admissible, up to rounding; a pure minimax one, among pure strategies.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// The greatest risk, or under a prior the mean risk.
    pub value: f64,
    /// `p(action | outcome)`, with a row for each outcome.
    pub rule: DMatrix<f64>,
    /// The risk in each state.
    pub risks: Vec<f64>,
    /// For minimax a least favourable prior; for Bayes the given one, made to sum to 1.
    pub prior: Option<Vec<f64>>,
    /// For minimax, the greatest risk less the prior's Bayes risk: no strategy is better by more.
    /// It is at most [`GAP_TOLERANCE`](crate::GAP_TOLERANCE) of the range of the losses.
    pub gap: Option<f64>,
}

/// What an experiment saves, in units of loss.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Worth {
    /// The value of the best decision made without it.
    pub value_without: f64,
    /// That, less the value with it: the most that the experiment should cost.
    pub saving: f64,
}

impl Problem {
    /// Finds the best strategy.
    pub fn solve(&self, criterion: Criterion) -> Result<Decision, DecisionError> {
        let (mut rule, prior, gap) = match criterion {
            Criterion::Minimax => {
                let (rule, prior) = minimax::solve(self)?;
                let gap = self.certify(&rule, &prior)?;
                (rule, Some(prior), Some(gap))
            }
            Criterion::PureMinimax => (self.pure_rule(&self.pure_minimax()?), None, None),
            Criterion::Bayes(prior) => {
                let prior = self.checked_prior(prior)?;
                (self.pure_rule(&self.bayes_actions(&prior)), Some(prior), None)
            }
        };
        self.advise_on_impossible_outcomes(&mut rule, prior.as_deref());
        let risks = self.risks(&rule);
        let value = match (criterion, &prior) {
            (Criterion::Bayes(_), Some(prior)) => dot(prior, &risks),
            _ => greatest(&risks),
        };
        Ok(Decision { value, rule, risks, prior, gap })
    }

    /// What the experiment is worth, given the `decision` that [`solve`](Self::solve) found by
    /// the same `criterion`.
    pub fn worth(&self, criterion: Criterion, decision: &Decision) -> Result<Worth, DecisionError> {
        let blind = self.without_experiment().solve(criterion)?;
        let saving = blind.value - decision.value;
        // An experiment can be ignored, so it never harms; a useless one differs by rounding alone.
        let gaps = blind.gap.unwrap_or(0.0) + decision.gap.unwrap_or(0.0);
        let rounding = gaps + 64.0 * f64::EPSILON * blind.value.abs();
        Ok(Worth {
            value_without: blind.value,
            saving: if saving > rounding { saving } else { 0.0 },
        })
    }

    /// The rule that takes `actions[x]` after outcome `x`.
    fn pure_rule(&self, actions: &[usize]) -> DMatrix<f64> {
        let is_taken = |outcome: usize, action| f64::from(actions[outcome] == action);
        DMatrix::from_fn(self.outcomes(), self.actions(), is_taken)
    }
}
