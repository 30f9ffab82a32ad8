//! Adam (Kingma and Ba, 2015), with decoupled weight decay (Loshchilov and Hutter, 2019).

use nn_core::random::{Generator, derive_seed, generator};
use nn_core::{Precision, Real, check, vectorized};
use rand::RngExt;

use super::dropout::Dropout;
use super::loss::Errors;
use super::objective::Batch;
use super::stepper::{Epoch, Outcome, Problem, Rule};
use super::{Plan, Schedule, Situation, flushed};
use crate::FitError;

/// `β₁` and `β₂`: the share of the mean gradient, and of its mean square, that an update keeps.
const MEMORY: (f64, f64) = (0.9, 0.999);
const EPSILON: f64 = 1e-8;
const DEFAULT_UPDATES: usize = 4_000;
const DEFAULT_DECAY: f64 = 0.02;

/// The settings of Adam, the trainer for large networks on many rows.
///
/// An epoch's training error is the mean of what its batches met, dropout included. It is
/// measured anew on all rows in the last epoch, and in every epoch when there is a goal.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Adam {
    rate: Option<f64>,
    schedule: Option<Schedule>,
    batch: Option<usize>,
    dropout: f64,
    pub(super) precision: Precision,
}

impl Default for Adam {
    fn default() -> Self {
        Self { rate: None, schedule: None, batch: None, dropout: 0.0, precision: Precision::Single }
    }
}

impl Adam {
    /// The rate, which stays constant unless a schedule is given too. By default it suits the
    /// width of the network, and follows [`Schedule::Cosine`].
    pub fn rate(self, rate: f64) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// How the rate changes: constant, decaying or cosine.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule: Some(schedule), ..self }
    }

    /// The rows in each update. By default it grows with the rows, from 32 to 256.
    pub fn batch(self, rows: usize) -> Self {
        Self { batch: Some(rows), ..self }
    }

    /// The share of hidden outputs that are silenced at random in training. The default is none.
    pub fn dropout(self, dropout: f64) -> Self {
        Self { dropout, ..self }
    }

    /// The numbers to compute in; `f32` by default.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    pub(super) fn plan<T: Real>(&self, situation: &Situation) -> Result<Plan<T>, FitError> {
        let schedule = situation.schedule(self.schedule, self.rate.is_some())?;
        if matches!(schedule, Schedule::Adaptive | Schedule::LineSearch) {
            let setting = "an adaptive or line-search rate";
            return Err(FitError::DoesNotApply { setting, learner: "adam" });
        }
        check::fraction("the dropout", self.dropout)?;
        let widest = situation.layers.iter().map(|layer| layer.inputs).max().unwrap_or(1);
        let suited = situation.gentleness() * (0.05 / (widest as f64).sqrt()).min(0.02);
        let rate = self.rate.unwrap_or(suited);
        check::positive("the rate", rate)?;
        let by_rows = situation.rows.isqrt().next_power_of_two().clamp(32, 256);
        let batch = situation.batch(self.batch.unwrap_or(by_rows))?;
        let zeros = vec![T::zero(); situation.parameters()];
        let rule = Moments {
            rate,
            schedule,
            batch,
            dropout: self.dropout,
            keys: generator(derive_seed(situation.config.seed, 1)),
            unlearned: (1.0, 1.0),
            means: zeros.clone(),
            squares: zeros.clone(),
            descent: zeros,
        };
        Ok(situation.in_batches(rule, batch, DEFAULT_UPDATES, DEFAULT_DECAY))
    }
}

struct Moments<T> {
    rate: f64,
    schedule: Schedule,
    batch: usize,
    dropout: f64,
    keys: Generator,
    /// `β₁ᵗ` and `β₂ᵗ`: how much of each mean is still its starting zero.
    unlearned: (f64, f64),
    means: Vec<T>,
    squares: Vec<T>,
    descent: Vec<T>,
}

impl<T: Real> Moments<T> {
    /// `w ← (1 − r·λ)·w − r·m̂/(√v̂ + ε)`, with `λ` on the first `weights` parameters alone.
    fn update(&mut self, parameters: &mut [T], rate: f64, decay: f64, weights: usize) {
        self.unlearned =
            (flushed(self.unlearned.0 * MEMORY.0), flushed(self.unlearned.1 * MEMORY.1));
        let root = (1.0 - self.unlearned.1).sqrt();
        let (gain, epsilon) =
            (T::of(rate * root / (1.0 - self.unlearned.0)), T::of(EPSILON * root));
        let [old_mean, new_mean, old_square, new_square] =
            [MEMORY.0, 1.0 - MEMORY.0, MEMORY.1, 1.0 - MEMORY.1].map(T::of);
        // Far below `ε²`, and enough to keep an idle weight's mean square a normal number.
        let floor = T::min_positive_value() / T::epsilon();
        for (part, kept) in [(0..weights, 1.0 - rate * decay), (weights..parameters.len(), 1.0)] {
            let (kept, descent) = (T::of(kept), &self.descent[part.clone()]);
            let moments = self.means[part.clone()].iter_mut().zip(&mut self.squares[part.clone()]);
            let cells = parameters[part].iter_mut().zip(descent).zip(moments);
            vectorized(
                #[inline(always)]
                move || {
                    for ((weight, &slope), (mean, square)) in cells {
                        let m = flushed(mean.mul_add(old_mean, new_mean * slope));
                        let v =
                            (new_square * slope).mul_add(slope, square.mul_add(old_square, floor));
                        *weight = flushed(weight.mul_add(kept, gain * m / (v.sqrt() + epsilon)));
                        (*mean, *square) = (m, v);
                    }
                },
            );
        }
    }
}

impl<T: Real> Rule<T> for Moments<T> {
    fn epoch(&mut self, problem: &Problem<T>, parameters: &mut [T], mut epoch: Epoch) -> Outcome {
        let (objective, mut met) = (&problem.objective, Errors::default());
        for (index, rows) in epoch.rows.chunks(self.batch).enumerate() {
            let dropout = (self.dropout > 0.0)
                .then(|| Dropout { share: self.dropout, key: self.keys.random() });
            let upcoming = &epoch.rows[index * self.batch + rows.len()..];
            let batch = Batch { dropout, upcoming, ..Batch::of(&problem.training, rows) };
            met = met.merge(objective.descent(parameters, batch, &mut self.descent));
            let rate = self.rate * epoch.factor(self.schedule, index, self.batch);
            self.update(parameters, rate, problem.decay, objective.weight_count());
            epoch.report(rows, parameters);
        }
        Outcome::Met(met)
    }
}
