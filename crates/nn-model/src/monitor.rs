//! How a long job tells of its progress, and learns that it should stop.

use std::io::Write;
use std::ops::ControlFlow;

use nn_core::{Observer, Progress, Update};
use nn_data::CsvBuffer;

use crate::record::Snapshot;
use crate::{Error, Result};

/// Watches a job, from any of its threads. `()` is the monitor that does nothing.
pub trait Monitor: Sync {
    /// Part `done` of `total` of the stage called `stage` is finished. `error` is the training error.
    fn progress(&self, _stage: &str, _done: usize, _total: usize, _error: Option<f64>) {}

    /// Something that the user should hear before the job ends.
    fn remark(&self, _text: &str) {}

    /// Whether to stop soon, with the best result so far.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Monitor for () {}

/// The observer of a fit that only needs to be cancellable.
pub(crate) fn cancellable(monitor: &dyn Monitor) -> impl FnMut(&Progress) -> ControlFlow<()> + '_ {
    |_| if monitor.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Writes the weights after each update as a row of CSV.
pub(crate) struct Trace<'a> {
    out: &'a mut (dyn Write + Send),
    failure: Option<std::io::Error>,
}

impl<'a> Trace<'a> {
    /// Writes the header: `epoch`, `row`, and a name for each weight.
    pub(crate) fn new(out: &'a mut (dyn Write + Send), weight_names: &[String]) -> Self {
        let mut header = CsvBuffer::default();
        header
            .text_row(["epoch", "row"].into_iter().chain(weight_names.iter().map(String::as_str)));
        let failure = out.write_all(header.as_bytes()).err();
        Self { out, failure }
    }

    fn write(&mut self, update: &Update) {
        let mut row = CsvBuffer::default();
        row.integer(update.epoch);
        row.number(update.row.map_or(f64::NAN, |row| (row + 1) as f64));
        update.weights.iter().for_each(|&weight| row.number(weight));
        row.end_row();
        if self.failure.is_none() {
            self.failure = self.out.write_all(row.as_bytes()).err();
        }
    }
}

/// The observer of a fit that may be saved: it shows progress, keeps snapshots, and traces.
pub(crate) struct Watcher<'a> {
    monitor: &'a dyn Monitor,
    trace: Option<Trace<'a>>,
    snapshots: Vec<Snapshot>,
    shows_progress: bool,
}

impl<'a> Watcher<'a> {
    /// Snapshots of more weights than this would swell the file, and show little.
    const MAX_SNAPSHOT_WEIGHTS: usize = 20_000;

    pub(crate) fn new(monitor: &'a dyn Monitor, trace: Option<Trace<'a>>) -> Self {
        Self { monitor, trace, snapshots: Vec::new(), shows_progress: true }
    }

    /// For one fit among many, whose own progress means little.
    pub(crate) fn silent(monitor: &'a dyn Monitor) -> Self {
        Self { shows_progress: false, ..Self::new(monitor, None) }
    }

    /// The snapshots, unless the trace could not be written.
    pub(crate) fn finish(self) -> Result<Vec<Snapshot>> {
        match self.trace.and_then(|trace| trace.failure) {
            Some(cause) => Err(Error::write("the trace", cause)),
            None => Ok(self.snapshots),
        }
    }
}

impl Observer for Watcher<'_> {
    fn epoch(&mut self, progress: &Progress) -> ControlFlow<()> {
        let Progress { epoch, epoch_limit, score, weights, .. } = *progress;
        if self.shows_progress {
            self.monitor.progress("training", epoch, epoch_limit, Some(score.training));
        }
        // Weights move fastest at first, so the gaps between snapshots grow by half each time.
        let is_due = self.snapshots.last().is_none_or(|last| 2 * epoch >= 3 * last.epoch);
        if is_due && weights.len() <= Self::MAX_SNAPSHOT_WEIGHTS {
            let weights = weights.iter().map(|&weight| weight.clamp(-1e30, 1e30) as f32).collect();
            self.snapshots.push(Snapshot { epoch, weights });
        }
        let trace_failed = self.trace.as_ref().is_some_and(|trace| trace.failure.is_some());
        if trace_failed { ControlFlow::Break(()) } else { cancellable(self.monitor)(progress) }
    }

    fn wants_updates(&self) -> bool {
        self.trace.is_some()
    }

    fn update(&mut self, update: &Update) {
        if let Some(trace) = &mut self.trace {
            trace.write(update);
        }
    }
}
