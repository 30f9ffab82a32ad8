//! What a decision problem refuses. Errors carry indices from 0, for the caller to name.

use std::fmt;

use nn_core::InputError;

use crate::{GAP_TOLERANCE, MAX_LISTED_STRATEGIES, MAX_LOSS};

/// A list of probabilities that should sum to 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    /// One row of the likelihood, with an entry for each outcome.
    Likelihood {
        /// The row.
        state: usize,
    },
    /// A prior or a classifier's answer, with an entry for each state.
    Prior,
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Likelihood { state } => write!(f, "the likelihoods of state {state}"),
            Self::Prior => f.write_str("the probabilities of the states"),
        }
    }
}

/// A problem that cannot be stated or solved.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum DecisionError {
    /// A table that is empty, misshapen or past a limit.
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(
        "the loss of action {action} in state {state} must lie within ±{MAX_LOSS:e}, got {value:e}"
    )]
    Loss { state: usize, action: usize, value: f64 },
    #[error("{of} must not be negative or missing, but entry {index} is {value}")]
    Probability { of: Distribution, index: usize, value: f64 },
    #[error("{of} sum to {sum}, not to 1")]
    Sum { of: Distribution, sum: f64 },
    #[error(
        "the minimax strategy could not be proved: its gap is {gap:e}, more than \
         {GAP_TOLERANCE:e} of the losses' range of {range:e}"
    )]
    Unproved { gap: f64, range: f64 },
    #[error(
        "a loss of {loss:e} drowns risks near {value:e} in rounding, so no strategy could be \
         proved; to forbid an action, a million times the other losses is enough"
    )]
    Prohibitive { loss: f64, value: f64 },
    #[error(
        "{actions} actions and {outcomes} outcomes are too many to find the best strategy that \
         never randomises; merge similar outcomes, or allow randomising"
    )]
    PureSearchTooLong { actions: usize, outcomes: usize },
    #[error(
        "{actions} actions and {outcomes} outcomes make more than {MAX_LISTED_STRATEGIES} pure \
         strategies, too many to list"
    )]
    TooManyToList { actions: usize, outcomes: usize },
}
