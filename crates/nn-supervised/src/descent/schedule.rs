//! How the rate changes in the course of training.

use std::f64::consts::PI;

/// The share of the updates over which the cosine schedule warms up.
const WARM_UP: f64 = 0.05;
/// The factor by which the decaying schedule has divided the rate at the end.
const DECAY: f64 = 10.0;

/// How the rate `r` changes. Below, `t` is the share of all planned updates that are done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// `r` throughout.
    Constant,
    /// `r / (1 + 9t)`
    Decaying,
    /// A straight rise from 0 to `r` over the first 5% of the updates (1,000 at most),
    /// then half a cosine to 0.
    Cosine,
    /// For backpropagation: 1.05 times as much after an epoch that lowers the error, and 0.7 times
    /// as much after one that the guard undoes.
    Adaptive,
    /// For backpropagation: at each update, the rate that leads to the batch's least error.
    LineSearch,
}

/// The most updates in a warm-up, so that a generous limit on epochs does not slow the start.
const LONGEST_WARM_UP: f64 = 1_000.0;

impl Schedule {
    /// What multiplies the rate in update number `done + 1` of `planned`.
    pub(super) fn factor(self, done: usize, planned: usize) -> f64 {
        let (done, planned) = (done as f64, planned as f64);
        let warm_up = (WARM_UP * planned).floor().min(LONGEST_WARM_UP);
        match self {
            Self::Decaying => 1.0 / (1.0 + (DECAY - 1.0) * done / planned),
            Self::Cosine if done < warm_up => (done + 1.0) / warm_up,
            Self::Cosine => 0.5 + 0.5 * (PI * (done - warm_up) / (planned - warm_up)).cos(),
            Self::Constant | Self::Adaptive | Self::LineSearch => 1.0,
        }
    }
}
