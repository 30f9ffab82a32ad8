//! The answer to a decision problem.

use nn_data::{Column, Labels, Table};
use nn_decision::{Decision, PureStrategy, Worth};
use serde_json::{Value, json};

use super::DecideJob;
use crate::Result;

/// A decision problem with its answers. Their numbers are losses, even for a table of payoffs:
/// [`as_given`](Self::as_given) turns them back.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// The problem, and its names.
    pub job: DecideJob,
    /// The minimax strategy, or the Bayes strategy if the job has a prior.
    pub best: Decision,
    /// The strategy of minimax regret, whose value and risks are regrets.
    pub regret: Option<Decision>,
    /// The minimax strategy among those that never randomise.
    pub pure: Option<Decision>,
    /// What the experiment saves under the criterion of `best`.
    pub worth: Option<Worth>,
    /// Every strategy that never randomises.
    pub strategies: Option<Vec<PureStrategy>>,
}

pub(super) fn as_given(loss: f64, payoffs: bool) -> f64 {
    if payoffs { 0.0 - loss } else { loss }
}

impl Advice {
    /// A loss as the user's table would have it: negated, if that holds payoffs.
    pub fn as_given(&self, loss: f64) -> f64 {
        as_given(loss, self.job.options.payoffs)
    }

    /// The best strategy: a row for each outcome, with the probability of each action.
    pub fn rule_table(&self) -> Result<Table> {
        let outcomes = self.job.outcomes.as_ref().map(|names| {
            Column::labels("outcome", Labels::from_cells(names.iter().map(String::as_str)))
        });
        let actions = self.job.actions.iter().zip(self.best.rule.column_iter());
        let actions = actions.map(|(name, shares)| Column::numbers(name, shares.as_slice().into()));
        Ok(Table::new("the strategy", outcomes.into_iter().chain(actions).collect())?)
    }

    /// The answers as a JSON object. For a table of payoffs, values and risks are payoffs too.
    pub fn to_json(&self) -> Value {
        let DecideJob { states, actions, outcomes, prior, options, notes, .. } = &self.job;
        let strategy = |strategy: &PureStrategy| {
            let names: Value = strategy.actions.iter().map(|&at| actions[at].as_str()).collect();
            json!({ "actions": names, "risks": all_as_given(&strategy.risks, options.payoffs) })
        };
        let worth = |worth: Worth| json!({ "value_without": self.as_given(worth.value_without), "saving": worth.saving });
        let mut object = decision_json(&self.best, options.payoffs);
        object["criterion"] = json!(if prior.is_some() { "bayes" } else { "minimax" });
        object["payoffs"] = json!(options.payoffs);
        object["states"] = json!(states);
        object["actions"] = json!(actions);
        object["outcomes"] = json!(outcomes);
        object["regret"] = self.regret.as_ref().map(|found| decision_json(found, false)).into();
        object["pure"] = self.pure.as_ref().map(|pure| decision_json(pure, options.payoffs)).into();
        object["worth"] = self.worth.map(worth).into();
        object["strategies"] =
            self.strategies.as_ref().map(|all| all.iter().map(strategy).collect::<Value>()).into();
        object["notes"] = json!(notes);
        object
    }
}

fn all_as_given(losses: &[f64], payoffs: bool) -> Value {
    losses.iter().map(|&loss| as_given(loss, payoffs)).collect()
}

fn decision_json(decision: &Decision, payoffs: bool) -> Value {
    let rule = decision.rule.row_iter().map(|shares| shares.iter().copied().collect::<Value>());
    json!({
        "value": as_given(decision.value, payoffs),
        "gap": decision.gap,
        "prior": decision.prior,
        "risks": all_as_given(&decision.risks, payoffs),
        "rule": rule.collect::<Value>(),
    })
}
