//! The proof of a minimax answer, from the user's tables and nothing that the solver kept.

use nn_core::nalgebra::DMatrix;

use crate::problem::{column, greatest, least};
use crate::{DecisionError, Problem};

/// The largest gap of a minimax answer, as a fraction of the range of the losses.
pub const GAP_TOLERANCE: f64 = 1e-9;

impl Problem {
    /// The least mean risk that any rule has under `prior`.
    pub(crate) fn bayes_risk(&self, prior: &[f64]) -> f64 {
        let costs = self.costs(prior);
        (0..self.outcomes()).map(|x| least(column(&costs, x))).sum()
    }

    /// Returns the rule's greatest risk less the prior's Bayes risk, if that gap is small enough.
    ///
    /// No rule's greatest risk is below any prior's Bayes risk, so the value lies between the two.
    pub(crate) fn certify(&self, rule: &DMatrix<f64>, prior: &[f64]) -> Result<f64, DecisionError> {
        let (low, high) = self.loss_bounds();
        // A common offset changes no gap, but its rounding could hide one.
        let centred = self.rescaled(0f64.clamp(low, high), 1.0);
        let (gap, range) = (greatest(&centred.risks(rule)) - centred.bayes_risk(prior), high - low);
        let are_probabilities = rule.iter().chain(prior).all(|share| (0.0..=1.0).contains(share));
        if are_probabilities && gap.abs() <= GAP_TOLERANCE * range {
            Ok(gap.max(0.0))
        } else {
            Err(DecisionError::Unproved { gap, range })
        }
    }
}

#[cfg(test)]
mod tests {
    use nn_core::nalgebra::{self, dmatrix};

    use super::*;

    #[test]
    fn a_wrong_rule_or_prior_is_an_error() {
        let pennies = Problem::new(dmatrix![1.0, 0.0; 0.0, 1.0]).unwrap();
        let unproved = Err(DecisionError::Unproved { gap: 0.25, range: 1.0 });
        assert_eq!(pennies.certify(&dmatrix![0.5, 0.5], &[0.5, 0.5]), Ok(0.0));
        assert_eq!(pennies.certify(&dmatrix![0.75, 0.25], &[0.5, 0.5]), unproved);
        assert_eq!(pennies.certify(&dmatrix![0.5, 0.5], &[0.25, 0.75]), unproved);
    }
}
