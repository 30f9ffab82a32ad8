//! The advisor: it tries a few families of networks at growing lengths, drops the losers early, and
//! blends the rest by their predictions for held-out rows.
//!
//! Its budget counts work, not seconds, so that one seed gives one model on any number of threads.

mod blend;
mod conclude;
mod design;
mod search;

use std::time::{Duration, Instant};

use self::search::Search;
use crate::train::problem::Part;
use crate::train::size::Size;
use crate::{Effort, Ensemble, Monitor, Record, Result, TrainOptions};

/// Multiply-adds that two ordinary cores manage in a second of training.
const WORK_PER_SECOND: f64 = 1e11;

pub(crate) struct Advisor<'a> {
    options: &'a TrainOptions,
    size: Size,
    /// Multiply-adds for the whole search, the final fits included.
    budget: f64,
}

impl<'a> Advisor<'a> {
    pub(crate) fn new(options: &'a TrainOptions, size: Size) -> Result<Self> {
        design::check(options, size)?;
        // 8 s up to 1,000 rows, 23 s at 7,000 to 20,000, and 85 s from half a million.
        let rows = size.rows as f64;
        let small = (rows / 1e3).clamp(1.0, 7.0).powf(0.55);
        let seconds = 8.0 * small * (rows / 2e4).clamp(1.0, 25.0).powf(0.4);
        let seconds = match options.effort.unwrap_or(Effort::Normal) {
            Effort::Quick => seconds / 5.0,
            Effort::Normal => seconds,
            Effort::Thorough => seconds * 6.0,
        };
        // A small plan that finishes gives a better model than the start of a large one.
        let seconds = options.time_limit.map_or(seconds, |limit| seconds.min(0.8 * limit));
        Ok(Self { options, size, budget: seconds * WORK_PER_SECOND })
    }

    pub(crate) fn expected_seconds(&self) -> f64 {
        self.budget / WORK_PER_SECOND
    }

    /// Searches on `part`. Unless the model `is_saved`, its record is left empty.
    pub(crate) fn fit(
        &self,
        part: Part,
        seed: u64,
        monitor: &dyn Monitor,
        is_saved: bool,
    ) -> Result<(Ensemble, Record)> {
        let limit =
            self.options.time_limit.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let monitor = Timed { monitor, deadline, shows_progress: is_saved };
        let mut search = Search::new(self, part, seed, &monitor)?;
        search.explore()?;
        search.conclude(is_saved)
    }
}

/// A monitor that also cancels at a deadline.
struct Timed<'a> {
    monitor: &'a dyn Monitor,
    deadline: Option<Instant>,
    shows_progress: bool,
}

impl Monitor for Timed<'_> {
    fn progress(&self, stage: &str, done: usize, total: usize, error: Option<f64>) {
        if self.shows_progress {
            self.monitor.progress(stage, done, total, error);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.monitor.is_cancelled()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
