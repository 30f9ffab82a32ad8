//! Decisions under uncertainty.

use nn_model::decision::{Criterion, Decision, Problem};
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::table::{to_array, to_matrix};
use crate::threads::interruptibly;

/// The value, the rule, the risks, the prior and the gap.
type Solution<'py> = (f64, Bound<'py, PyArray2<f64>>, Vec<f64>, Option<Vec<f64>>, Option<f64>);

/// The minimax strategy, or with a `prior` the Bayes strategy.
#[pyfunction]
pub(crate) fn decide<'py>(
    loss: PyReadonlyArray2<'py, f64>,
    likelihood: Option<PyReadonlyArray2<'py, f64>>,
    prior: Option<Vec<f64>>,
    regret: bool,
    pure: bool,
    threads: usize,
) -> PyResult<Solution<'py>> {
    let (py, loss, likelihood) = (loss.py(), to_matrix(&loss), likelihood.as_ref().map(to_matrix));
    let Decision { value, rule, risks, prior, gap, .. } =
        interruptibly(py, threads, None, move |_| {
            let mut problem = Problem::new(loss)?;
            if let Some(likelihood) = likelihood {
                problem = problem.with_experiment(likelihood)?;
            }
            let criterion = match &prior {
                Some(prior) => Criterion::Bayes(prior),
                None if pure => Criterion::PureMinimax,
                None => Criterion::Minimax,
            };
            Ok(if regret { problem.regret() } else { problem }.solve(criterion)?)
        })?;
    Ok((value, to_array(py, rule), risks, prior, gap))
}
