//! Running jobs with the interpreter released, on a chosen number of threads, until Ctrl-C.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{panic, process, thread};

use nn_model::Monitor;
use nn_model::supervised::source::SourceError;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::OrRaise;

/// How often a waiting thread looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

/// A pool of `threads` threads, or of one for each core if that is 0.
///
/// Each Python thread has its own, so that their jobs do not queue. Rayon's global pool is never
/// used, because it would hang in a forked process.
fn pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    thread_local! {
        /// The last pool, with the process and the size that it was made for.
        static LAST: RefCell<Option<(u32, usize, Arc<ThreadPool>)>> = const { RefCell::new(None) };
    }
    LAST.with_borrow_mut(|last| {
        match last {
            // Its threads stayed in the parent, and may hold its locks.
            Some((owner, ..)) if *owner != process::id() => std::mem::forget(last.take()),
            Some((_, size, pool)) if *size == threads => return Ok(pool.clone()),
            _ => {}
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = Arc::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?);
        *last = Some((process::id(), threads, pool.clone()));
        Ok(pool)
    })
}

/// Runs a job that is soon done, and may borrow.
pub(crate) fn briefly<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let pool = pool(threads)?;
    Ok(py.detach(|| pool.install(job)))
}

/// A long job's line to the Python thread that waits for it.
pub(crate) struct Caller {
    is_cancelled: Arc<AtomicBool>,
    requests: Sender<(Vec<u8>, Sender<Vec<u8>>)>,
}

impl Caller {
    /// Has the waiting thread answer `request`.
    pub(crate) fn ask(&self, request: Vec<u8>) -> Result<Vec<u8>, SourceError> {
        let (reply, answer) = mpsc::channel();
        self.requests.send((request, reply))?;
        Ok(answer.recv()?)
    }
}

impl Monitor for Caller {
    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// Runs a long job. Meanwhile this thread heeds signals, and calls `answerer` with the job's
/// requests. An exception from either is raised at once, and the job is left to wind down.
pub(crate) fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    threads: usize,
    answerer: Option<&Bound<'_, PyAny>>,
    job: impl FnOnce(&Caller) -> nn_model::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (pool, is_cancelled) = (pool(threads)?, Arc::new(AtomicBool::new(false)));
    let (requests, mut inbox) = mpsc::channel();
    let caller = Caller { is_cancelled: is_cancelled.clone(), requests };
    let worker = thread::Builder::new().spawn(move || pool.install(|| job(&caller)))?;
    let mut attend = || loop {
        let inbox = &mut inbox;
        let message = py.detach(move || inbox.recv_timeout(POLL));
        py.check_signals()?;
        match (message, answerer) {
            (Err(RecvTimeoutError::Disconnected), _) => return PyResult::Ok(()),
            (Ok((request, reply)), Some(answerer)) => {
                let answer: PyBackedBytes = answerer.call1((request,))?.extract()?;
                reply.send(answer.to_vec()).expect("the job waits for its answer");
            }
            _ => {}
        }
    };
    attend().inspect_err(|_| is_cancelled.store(true, Ordering::Relaxed))?;
    worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).or_raise()
}
