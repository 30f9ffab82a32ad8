//! Fitting models to rows in memory.

use std::sync::{Mutex, PoisonError};

use nn_model::unsupervised::{HebbJob, HopfieldJob, MapJob};
use nn_model::{TrainJob, TrainOptions, remote};
use pyo3::prelude::*;

use crate::model::Model;
use crate::options::{parse, unknown_job};
use crate::table::{self, Block};
use crate::threads::{Caller, interruptibly};

/// Runs a job that makes a model.
pub(crate) fn run(
    py: Python<'_>,
    threads: usize,
    answerer: Option<&Bound<'_, PyAny>>,
    job: impl FnOnce(&Caller) -> nn_model::Result<nn_model::Model> + Send + 'static,
) -> PyResult<Model> {
    interruptibly(py, threads, answerer, job).map(Model::from)
}

/// A new model from the command line's `job`.
#[pyfunction]
pub(crate) fn fit(
    py: Python<'_>,
    job: &str,
    blocks: Vec<Block>,
    words: Vec<String>,
    threads: usize,
) -> PyResult<Model> {
    let table = table::to_learn(blocks, threads)?;
    match job {
        "train" => {
            let options = parse(&words)?;
            run(py, threads, None, |caller| {
                TrainJob::new(table, options, None)?.train(caller, None)
            })
        }
        "map" => {
            let options = parse(&words)?;
            run(py, threads, None, |caller| {
                Ok(MapJob::new(table, options)?.fit(caller, None)?.model)
            })
        }
        "hebb" => {
            let options = parse(&words)?;
            run(py, threads, None, |caller| HebbJob::new(table, options)?.fit(caller, None))
        }
        "hopfield" => {
            let options = parse(&words)?;
            run(py, threads, None, |caller| HopfieldJob::new(table, options)?.fit(caller, None))
        }
        _ => Err(unknown_job(job)),
    }
}

/// The network `earlier`, trained further.
#[pyfunction]
pub(crate) fn resume(
    py: Python<'_>,
    earlier: &Model,
    blocks: Vec<Block>,
    words: Vec<String>,
    threads: usize,
) -> PyResult<Model> {
    let (table, earlier) = (table::to_apply(blocks, threads)?, earlier.shared());
    let options = parse::<TrainOptions>(&words)?.for_resuming();
    run(py, threads, None, move |caller| {
        TrainJob::new(table, options, Some((*earlier).clone()))?.train(caller, None)
    })
}

/// What a trainer carries from one batch of rows to the next. A copy starts afresh.
#[pyclass(frozen, module = "nnbox._native")]
#[derive(Default)]
pub(crate) struct Batches(Mutex<remote::Batches>);

#[pymethods]
impl Batches {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Py<pyo3::types::PyTuple> {
        pyo3::types::PyTuple::empty(py).unbind()
    }

    /// The model after one more batch. `earlier` is the model before it.
    fn learn(
        &self,
        py: Python<'_>,
        job: &str,
        earlier: Option<&Model>,
        blocks: Vec<Block>,
        words: Vec<String>,
        threads: usize,
    ) -> PyResult<Model> {
        let earlier = earlier.map(Model::shared);
        let table = if earlier.is_some() {
            table::to_apply(blocks, threads)?
        } else {
            table::to_learn(blocks, threads)?
        };
        match job {
            "train" => {
                let state = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
                // After a failure or Ctrl-C it would be ahead of the model, so then it is lost.
                let (options, mut batches) = (parse(&words)?, std::mem::take(&mut *state()));
                let (model, batches) = interruptibly(py, threads, None, move |caller| {
                    Ok((batches.learn(table, options, earlier.as_deref(), caller)?, batches))
                })?;
                *state() = batches;
                Ok(model.into())
            }
            "map" => {
                let options = parse(&words)?;
                run(py, threads, None, move |caller| {
                    remote::learn_map(table, options, earlier.as_deref(), caller)
                })
            }
            "hebb" => {
                let options = parse(&words)?;
                run(py, threads, None, move |caller| {
                    remote::learn_hebb(table, options, earlier.as_deref(), caller)
                })
            }
            _ => Err(unknown_job(job)),
        }
    }
}
