//! The action of least expected loss, with ties broken so that it is admissible.

use std::cell::LazyCell;

use nn_core::kernels::dot;
use nn_core::nalgebra::DMatrix;

use crate::problem::{column, greatest, least_by};
use crate::{DecisionError, Problem};

/// Expected losses that differ by this fraction of their terms are equal but for rounding.
const TIE_TOLERANCE: f64 = 1e-14;

/// The best action for one case.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// The column of the losses.
    pub action: usize,
    /// Its mean loss under the given probabilities.
    pub expected_loss: f64,
}

impl Problem {
    /// The action of least expected loss, given a probability for each state such as a classifier
    /// returns. Those take the place of the experiment.
    pub fn choose(&self, probabilities: &[f64]) -> Result<Choice, DecisionError> {
        Ok(self.choose_under(&self.checked_prior(probabilities)?))
    }

    fn choose_under(&self, belief: &[f64]) -> Choice {
        let costs: Vec<_> = (0..self.actions()).map(|d| dot(belief, self.losses_of(d))).collect();
        let action = self.cheapest(&costs, belief, &vec![1.0; self.states()]);
        Choice { action, expected_loss: costs[action] }
    }

    /// The Bayes action after each outcome.
    pub(crate) fn bayes_actions(&self, prior: &[f64]) -> Vec<usize> {
        let costs = self.costs(prior);
        let action_after = |x| self.cheapest(column(&costs, x), prior, self.chances_of(x));
        (0..self.outcomes()).map(action_after).collect()
    }

    /// After an outcome that cannot occur, any action has the same risks. So that the advice is
    /// still sensible, this gives such outcomes the best action under `prior`, or else on average.
    pub(crate) fn advise_on_impossible_outcomes(
        &self,
        rule: &mut DMatrix<f64>,
        prior: Option<&[f64]>,
    ) {
        let even = vec![1.0; self.states()];
        let fallback = LazyCell::new(|| self.choose_under(prior.unwrap_or(&even)).action);
        for outcome in (0..self.outcomes()).filter(|&x| greatest(self.chances_of(x)) == 0.0) {
            rule.row_mut(outcome).fill(0.0);
            rule[(outcome, *fallback)] = 1.0;
        }
    }

    /// The action of least cost, where `costs[d] = Σₛ prior(s)·chances(s)·U(d, s)`.
    ///
    /// Ties go to the action that is best when all states are equally likely. The strategy is then
    /// Bayes for a prior with no zero, so none can dominate it.
    fn cheapest(&self, costs: &[f64], prior: &[f64], chances: &[f64]) -> usize {
        let best = least_by(0..costs.len(), |action| costs[action]);
        let terms = self.losses_of(best).iter().zip(prior).zip(chances);
        let size: f64 = terms.map(|((loss, weight), chance)| loss.abs() * weight * chance).sum();
        let tied = (0..costs.len()).filter(|&d| costs[d] <= costs[best] + TIE_TOLERANCE * size);
        self.best_on_average(tied, chances).unwrap_or(best)
    }

    /// `action`, or else the best of those that dominate it in the states that `chances` allows.
    pub(crate) fn undominated(&self, action: usize, chances: &[f64]) -> usize {
        let as_good = (0..self.actions()).filter(|&other| self.is_as_good(other, action, chances));
        self.best_on_average(std::iter::once(action).chain(as_good), chances).unwrap_or(action)
    }

    /// Whether `action` loses no more than `rival` in every state that `chances` allows.
    pub(crate) fn is_as_good(&self, action: usize, rival: usize, chances: &[f64]) -> bool {
        let mut states = self.losses_of(action).iter().zip(self.losses_of(rival)).zip(chances);
        states.all(|((loss, rival_loss), &chance)| (loss <= rival_loss) | (chance == 0.0))
    }

    /// The first of `actions` with the least `Σₛ chances(s)·U(d, s)`.
    pub(crate) fn best_on_average(
        &self,
        actions: impl Iterator<Item = usize>,
        chances: &[f64],
    ) -> Option<usize> {
        // A sum of differences sees an advantage that two rounded sums would hide.
        actions.reduce(|best, next| {
            let states = self.losses_of(next).iter().zip(self.losses_of(best)).zip(chances);
            let excess: f64 = states.map(|((next, best), chance)| (next - best) * chance).sum();
            if excess < 0.0 { next } else { best }
        })
    }
}
