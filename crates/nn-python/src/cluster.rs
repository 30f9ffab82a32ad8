//! Both sides of training on a cluster. `nnbox._dask` carries the bytes between them.

use std::sync::{Mutex, PoisonError};

use nn_model::remote;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::OrRaise;
use crate::fit::run;
use crate::model::Model;
use crate::options::{parse, unknown_job};
use crate::table::{self, Block};
use crate::threads::briefly;

/// A cluster runs a task on every core, so each keeps to one thread.
const TASK_THREADS: usize = 1;

/// The statistics of one partition's columns.
#[pyfunction]
pub(crate) fn survey(
    py: Python<'_>,
    blocks: Vec<Block>,
    target: Option<&str>,
    weight: Option<&str>,
) -> PyResult<Vec<u8>> {
    let table = table::to_learn(blocks, TASK_THREADS)?;
    briefly(py, TASK_THREADS, || remote::survey(&table, target, weight))?.or_raise()
}

/// The sum of some surveys, or of some answers to one request.
#[pyfunction]
pub(crate) fn merge(py: Python<'_>, answers: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    py.detach(|| remote::merge(answers.iter().map(|answer| &**answer))).or_raise()
}

/// The encoded rows of one partition.
#[pyclass(frozen, module = "nnbox._native")]
pub(crate) struct Partition(Mutex<remote::Partition>);

#[pymethods]
impl Partition {
    #[new]
    fn new(py: Python<'_>, blocks: Vec<Block>, survey: &[u8]) -> PyResult<Self> {
        let table = table::to_learn(blocks, TASK_THREADS)?;
        let partition = briefly(py, TASK_THREADS, || remote::Partition::new(&table, survey))?;
        Ok(Self(Mutex::new(partition.or_raise()?)))
    }

    /// The sums that `request` asks for.
    fn answer(&self, py: Python<'_>, request: &[u8]) -> PyResult<Vec<u8>> {
        let answer = || self.0.lock().unwrap_or_else(PoisonError::into_inner).answer(request);
        briefly(py, TASK_THREADS, answer)?.or_raise()
    }
}

/// A new model from the merged answers that `ask` gives to each request.
#[pyfunction]
pub(crate) fn fit_cluster(
    job: &str,
    survey: Vec<u8>,
    ask: &Bound<'_, PyAny>,
    words: Vec<String>,
    threads: usize,
) -> PyResult<Model> {
    match job {
        "train" => {
            let options = parse(&words)?;
            run(ask.py(), threads, Some(ask), move |caller| {
                remote::train(&survey, &options, &|request| caller.ask(request), caller)
            })
        }
        "map" => {
            let options = parse(&words)?;
            run(ask.py(), threads, Some(ask), move |caller| {
                remote::fit_map(&survey, &options, &|request| caller.ask(request), caller)
            })
        }
        _ => Err(unknown_job(job)),
    }
}
