//! The tables of a decision problem, and the sums over them that every criterion needs.

use nn_core::check;
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::{DMatrix, DVector};

use crate::{DecisionError, Distribution};

/// The most states that a problem can have.
pub const MAX_STATES: usize = 100_000;
/// The most cells in the losses, in the likelihood, and in a rule (outcomes × actions).
pub const MAX_TABLE_CELLS: usize = 10_000_000;
/// The largest size of a loss, which leaves room for sums and differences.
pub const MAX_LOSS: f64 = 1e300;
/// How far from 1 rounded probabilities may sum. They are then divided by their sum.
pub const SUM_TOLERANCE: f64 = 0.01;

/// A valid table of losses, and the experiment that comes before the decision.
///
/// Having no experiment is having one with a single outcome.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub(crate) losses: DMatrix<f64>,
    pub(crate) likelihood: DMatrix<f64>,
}

impl Problem {
    /// A problem with no experiment, from losses with a row for each state and a column for each
    /// action.
    pub fn new(losses: DMatrix<f64>) -> Result<Self, DecisionError> {
        check::not_empty("losses", &losses)?;
        let states = losses.nrows();
        check_loss_shape(states, losses.ncols())?;
        match losses.iter().position(|loss| !(-MAX_LOSS..=MAX_LOSS).contains(loss)) {
            Some(at) => {
                let (state, action) = (at % states, at / states);
                Err(DecisionError::Loss { state, action, value: losses[at] })
            }
            None => Ok(Self::uninformed(losses)),
        }
    }

    /// Like [`new`](Self::new), from gains. Losses are their negatives, so negate the value and
    /// the risks of a decision to read them as payoffs.
    pub fn from_payoffs(payoffs: DMatrix<f64>) -> Result<Self, DecisionError> {
        Self::new(payoffs.map(|payoff| 0.0 - payoff))
    }

    /// Like [`new`](Self::new), from the function `loss(state, action)`.
    pub fn from_fn(
        states: usize,
        actions: usize,
        loss: impl FnMut(usize, usize) -> f64,
    ) -> Result<Self, DecisionError> {
        check_loss_shape(states, actions)?;
        Self::new(DMatrix::from_fn(states, actions, loss))
    }

    /// Sets the experiment: `P(x | s)`, with a row for each state and a column for each outcome.
    pub fn with_experiment(self, mut likelihood: DMatrix<f64>) -> Result<Self, DecisionError> {
        check::not_empty("likelihoods", &likelihood)?;
        check::count("rows of likelihoods", self.states(), likelihood.nrows())?;
        check::at_most("likelihoods", MAX_TABLE_CELLS, likelihood.len())?;
        let rule_cells = likelihood.ncols().saturating_mul(self.actions());
        check::at_most("pairs of an outcome and an action", MAX_TABLE_CELLS, rule_cells)?;
        for (state, mut row) in likelihood.row_iter_mut().enumerate() {
            row /= checked_sum(row.iter(), Distribution::Likelihood { state })?;
        }
        Ok(Self { likelihood, ..self })
    }

    /// The same losses, to be decided on without the experiment.
    pub fn without_experiment(&self) -> Self {
        Self::uninformed(self.losses.clone())
    }

    /// The problem whose losses are regrets: each loss less the least one in its state.
    pub fn regret(&self) -> Self {
        let least = self.least_losses();
        let regret = |state, action| self.losses[(state, action)] - least[state];
        let losses = DMatrix::from_fn(self.states(), self.actions(), regret);
        Self { losses, likelihood: self.likelihood.clone() }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.losses.nrows()
    }

    /// The number of actions.
    pub fn actions(&self) -> usize {
        self.losses.ncols()
    }

    /// The number of outcomes, which is 1 with no experiment.
    pub fn outcomes(&self) -> usize {
        self.likelihood.ncols()
    }

    /// The losses, states × actions.
    pub fn losses(&self) -> &DMatrix<f64> {
        &self.losses
    }

    /// The likelihood, states × outcomes, with rows that sum to 1.
    pub fn likelihood(&self) -> &DMatrix<f64> {
        &self.likelihood
    }

    fn uninformed(losses: DMatrix<f64>) -> Self {
        Self { likelihood: DMatrix::from_element(losses.nrows(), 1, 1.0), losses }
    }

    /// The loss of `action` in each state.
    pub(crate) fn losses_of(&self, action: usize) -> &[f64] {
        column(&self.losses, action)
    }

    /// The probability of `outcome` in each state.
    pub(crate) fn chances_of(&self, outcome: usize) -> &[f64] {
        column(&self.likelihood, outcome)
    }

    /// What `action` after `outcome` adds to the risk of each state.
    pub(crate) fn risk_terms(&self, outcome: usize, action: usize) -> impl Iterator<Item = f64> {
        self.chances_of(outcome).iter().zip(self.losses_of(action)).map(|(p, loss)| p * loss)
    }

    /// The least loss in each state.
    pub(crate) fn least_losses(&self) -> DVector<f64> {
        let mut least = self.losses.column(0).into_owned();
        for losses in self.losses.column_iter() {
            least.zip_apply(&losses, |least, loss| *least = least.min(loss));
        }
        least
    }

    /// The least and the greatest loss.
    pub(crate) fn loss_bounds(&self) -> (f64, f64) {
        (least(self.losses.as_slice()), greatest(self.losses.as_slice()))
    }

    /// The same problem with losses `(U − origin) / unit`, which has the same best strategies.
    pub(crate) fn rescaled(&self, origin: f64, unit: f64) -> Self {
        let losses = self.losses.map(|loss| (loss - origin) / unit);
        Self { losses, likelihood: self.likelihood.clone() }
    }

    /// The risk in each state of a rule, outcomes × actions.
    pub(crate) fn risks(&self, rule: &DMatrix<f64>) -> Vec<f64> {
        let taken = rule.iter().enumerate().filter(|(_, share)| **share != 0.0);
        self.risks_of(taken.map(|(at, &share)| (at % self.outcomes(), at / self.outcomes(), share)))
    }

    /// The risk in each state of taking `actions[x]` after outcome `x`.
    pub(crate) fn pure_risks(&self, actions: &[usize]) -> Vec<f64> {
        self.risks_of(actions.iter().enumerate().map(|(outcome, &action)| (outcome, action, 1.0)))
    }

    /// The risk in each state of a rule given as `(outcome, action, probability)`.
    pub(crate) fn risks_of(&self, rule: impl Iterator<Item = (usize, usize, f64)>) -> Vec<f64> {
        let mut risks = vec![0.0; self.states()];
        for (outcome, action, share) in rule {
            let terms = self.risk_terms(outcome, action);
            risks.iter_mut().zip(terms).for_each(|(risk, term)| *risk += share * term);
        }
        risks
    }

    /// `Σₛ prior(s)·P(x | s)·U(d, s)`, actions × outcomes: what each choice adds to the Bayes risk.
    pub(crate) fn costs(&self, prior: &[f64]) -> DMatrix<f64> {
        let mut joint = self.likelihood.clone();
        for chances in joint.as_mut_slice().chunks_mut(self.states()) {
            chances.iter_mut().zip(prior).for_each(|(chance, weight)| *chance *= weight);
        }
        product(Operand::of(&self.losses).transposed(), Operand::of(&joint))
    }

    /// A user's probabilities of the states, checked and made to sum to 1.
    pub(crate) fn checked_prior(&self, prior: &[f64]) -> Result<Vec<f64>, DecisionError> {
        check::count("probabilities of states", self.states(), prior.len())?;
        let sum = checked_sum(prior.iter(), Distribution::Prior)?;
        Ok(prior.iter().map(|probability| probability / sum).collect())
    }
}

fn check_loss_shape(states: usize, actions: usize) -> Result<(), DecisionError> {
    check::at_most("states", MAX_STATES, states)?;
    Ok(check::at_most("losses", MAX_TABLE_CELLS, states.saturating_mul(actions))?)
}

/// The sum to divide probabilities by: exactly 1 if only binary rounding keeps it from that.
fn checked_sum<'a>(
    probabilities: impl Iterator<Item = &'a f64>,
    of: Distribution,
) -> Result<f64, DecisionError> {
    let mut sum = 0.0;
    for (index, &value) in probabilities.enumerate() {
        if value.is_nan() || value < 0.0 {
            return Err(DecisionError::Probability { of, index, value });
        }
        sum += value;
    }
    match (sum - 1.0).abs() {
        miss if miss <= 4.0 * f64::EPSILON => Ok(1.0),
        miss if miss <= SUM_TOLERANCE + 1e-12 => Ok(sum),
        // Rounded, so that the message says 0.9 and not 0.8999999999999999.
        _ => Err(DecisionError::Sum { of, sum: (sum * 1e9).round() / 1e9 }),
    }
}

/// One column of a matrix, as a slice.
#[inline(always)]
pub(crate) fn column(matrix: &DMatrix<f64>, index: usize) -> &[f64] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

pub(crate) fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

pub(crate) fn greatest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// The first of `candidates` with the least `key`.
///
/// # Panics
/// If there is no candidate.
pub(crate) fn least_by(
    candidates: impl IntoIterator<Item = usize>,
    key: impl Fn(usize) -> f64,
) -> usize {
    let keyed = candidates.into_iter().map(|candidate| (candidate, key(candidate)));
    keyed.reduce(|best, next| if next.1 < best.1 { next } else { best }).expect("a candidate").0
}
