//! Decisions under uncertainty: minimax and Bayes strategies, with or without an experiment.
//!
//! Nature is in an unknown state `s`, in which action `d` costs `U(d, s)`. An experiment may come
//! first, with outcome `x` drawn by `P(x | s)`. A strategy `p(d | x)` has the risk
//! `R(s) = Σₓ P(x | s) · Σ_d p(d | x) · U(d, s)`. Every strategy found here is admissible: no other
//! is as good in every state and better in one.
//!
//! ```
//! use nn_decision::nalgebra::{self, dmatrix};
//! use nn_decision::{Criterion, Problem};
//!
//! // A row for each state; a column for each action, then for each outcome.
//! let problem = Problem::new(dmatrix![0.0, 1.0, 3.0; 5.0, 3.0, 2.0])?
//!     .with_experiment(dmatrix![0.6, 0.25, 0.15; 0.2, 0.3, 0.5])?;
//! let minimax = problem.solve(Criterion::Minimax)?;
//! assert!((minimax.value - 15.0 / 7.0).abs() < 1e-12);
//! assert_eq!(minimax.rule[(2, 2)], 1.0);
//! assert!(problem.solve(Criterion::Bayes(&[0.5, 0.5]))?.value < minimax.value);
//! # Ok::<(), nn_decision::DecisionError>(())
//! ```

pub use nn_core::nalgebra;

mod bayes;
mod certificate;
mod decision;
mod error;
mod minimax;
mod problem;
mod pure;
mod risk_set;

pub use bayes::Choice;
pub use certificate::GAP_TOLERANCE;
pub use decision::{Criterion, Decision, Worth};
pub use error::{DecisionError, Distribution};
pub use minimax::MAX_MINIMAX_WORK;
pub use problem::{MAX_LOSS, MAX_STATES, MAX_TABLE_CELLS, Problem, SUM_TOLERANCE};
pub use pure::{MAX_LISTED_STRATEGIES, MAX_PURE_OUTCOMES, MAX_PURE_WORK, PureStrategy};
pub use risk_set::RiskSet;
