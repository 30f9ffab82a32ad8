//! Backpropagation with momentum: `Δw(t) = −r·∇E + α·Δw(t − 1)`.

use std::ops::Range;

use nn_core::kernels::dot;
use nn_core::{Precision, Real, Stop, check, vectorized};

use super::line_search::{Point, search};
use super::objective::{Batch, RowSignals};
use super::stepper::{Epoch, Outcome, Problem, Rule};
use super::{Plan, Schedule, Situation, flushed};
use crate::pass::update;
use crate::records::READ_AHEAD;
use crate::{Activation, FitError, Layer};

const DEFAULT_MOMENTUM: f64 = 0.9;
const DEFAULT_UPDATES: usize = 20_000;
const DEFAULT_GUARD: f64 = 1.05;
/// What a second rejection in a row does to the rate.
const RETREAT: f64 = 0.5;
/// What the adaptive schedule does to the rate after a fall in the error, and after a rejection.
const ADAPTIVE: (f64, f64) = (1.05, 0.7);
const LINE_FLATNESS: f64 = 0.01;

/// The settings of backpropagation.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Backprop {
    rate: Option<f64>,
    layer_rates: Option<Vec<f64>>,
    schedule: Option<Schedule>,
    batch: Option<usize>,
    momentum: Option<f64>,
    guard: Option<f64>,
    pub(super) precision: Option<Precision>,
}

impl Backprop {
    /// The rate `r`, which stays constant unless a schedule is given too. By default it suits the
    /// network and the batch, and follows [`Schedule::Cosine`].
    pub fn rate(self, rate: f64) -> Self {
        Self { rate: Some(rate), layer_rates: None, ..self }
    }

    /// A rate for each layer, the output layer last, in place of the one rate.
    pub fn layer_rates(self, rates: impl Into<Vec<f64>>) -> Self {
        Self { layer_rates: Some(rates.into()), rate: None, ..self }
    }

    /// How the rate changes.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule: Some(schedule), ..self }
    }

    /// The rows in each update: 1 goes row by row, and `usize::MAX` takes all.
    ///
    /// By default it is 1 below 64 rows and grows to 32; an adaptive rate or a line search takes
    /// all rows.
    pub fn batch(self, rows: usize) -> Self {
        Self { batch: Some(rows), ..self }
    }

    /// The momentum `α`. The default is 0.9, or 0 with a line search.
    pub fn momentum(self, momentum: f64) -> Self {
        Self { momentum: Some(momentum), ..self }
    }

    /// An epoch stands only if the error is below `factor` times the old. Otherwise it is undone
    /// and the remembered step is zeroed; a second time in a row, the rate is halved too.
    ///
    /// The default is 1.05 with momentum or an adaptive rate, and else infinity: no guard.
    pub fn guard(self, factor: f64) -> Self {
        Self { guard: Some(factor), ..self }
    }

    /// The numbers to compute in. By default they are `f64`, but `f32` for scaled data once the
    /// rows times the weights pass two million, unless there is a goal.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision: Some(precision), ..self }
    }

    pub(super) fn plan<T: Real>(&self, situation: &Situation) -> Result<Plan<T>, FitError> {
        let layers = situation.layers;
        let given = self.layer_rates.clone().or(self.rate.map(|rate| vec![rate; layers.len()]));
        let schedule = situation.schedule(self.schedule, given.is_some())?;
        let searches = schedule == Schedule::LineSearch;
        let momentum = self.momentum.unwrap_or(if searches { 0.0 } else { DEFAULT_MOMENTUM });
        check::fraction("the momentum", momentum)?;
        let is_guarded = (momentum > 0.0 || schedule == Schedule::Adaptive) && !situation.streams;
        let guard = self.guard.unwrap_or(if is_guarded { DEFAULT_GUARD } else { f64::INFINITY });
        check::setting("the guard's factor", guard, guard >= 1.0, "at least 1")?;
        let batch = situation.batch(self.batch.unwrap_or(match schedule {
            Schedule::Adaptive | Schedule::LineSearch => usize::MAX,
            _ => (situation.rows / 32).clamp(1, 32),
        }))?;
        let rates = given.unwrap_or_else(|| {
            // The curvature along a unit's weights grows with the number of its inputs. Momentum
            // lengthens the steps, and small batches make them noisy. The logistic has a quarter of the
            // slope of tanh, and needs a higher rate.
            let boldness =
                (1.0 - momentum).sqrt() * (batch.min(situation.rows).min(32) as f64).sqrt();
            let rate = |layer: &Layer| {
                let flatness = if layer.activation == Activation::LOGISTIC { 8.0 } else { 1.0 };
                flatness * (0.5 * boldness).min(1.0) / (layer.inputs as f64 + 8.0)
            };
            layers.iter().map(|layer| situation.gentleness() * rate(layer)).collect()
        });
        check::count("rates, one for each layer", layers.len(), rates.len())?;
        rates.iter().try_for_each(|&rate| check::positive("the rate", rate))?;
        let weights = layers.iter().map(Layer::weights).zip(rates.iter().copied());
        let first_learned = situation.parameters() - situation.learning.len();
        let learned = (first_learned..).zip(situation.learning);
        let zeros = vec![T::zero(); situation.parameters()];
        let rule = Descent {
            momentum: Momentum { share: momentum, step: zeros.clone() },
            descent: zeros,
            signals: RowSignals::default(),
            rates: weights.chain(learned.map(|(at, &layer)| (at..at + 1, rates[layer]))).collect(),
            boost: 1.0,
            schedule,
            batch,
            guard,
            was_rejected: false,
        };
        Ok(situation.in_batches(rule, batch, DEFAULT_UPDATES, 0.0))
    }
}

/// Stretches of the parameters, each with its rate.
type Rates = [(Range<usize>, f64)];

/// The remembered step.
struct Momentum<T> {
    share: f64,
    step: Vec<T>,
}

impl<T: Real> Momentum<T> {
    /// Moves each weight by `factor·rate·descent`, and a share of its last step.
    fn advance(&mut self, weights: &mut [T], descent: &[T], rates: &Rates, factor: f64) {
        let share = T::of(self.share);
        for (part, rate) in rates {
            let (weights, descent) = (&mut weights[part.clone()], &descent[part.clone()]);
            let rate = T::of(factor * rate);
            if self.share == 0.0 {
                update(weights, descent, move |weight, descent| weight + rate * descent);
                continue;
            }
            let cells = weights.iter_mut().zip(&mut self.step[part.clone()]).zip(descent);
            vectorized(
                #[inline(always)]
                move || {
                    for ((weight, step), &descent) in cells {
                        *step = flushed(rate * descent + share * *step);
                        *weight += *step;
                    }
                },
            );
        }
    }
}

struct Descent<T> {
    momentum: Momentum<T>,
    descent: Vec<T>,
    signals: RowSignals<T>,
    /// The rates at the start.
    rates: Box<Rates>,
    /// What the guard, adaptation or the last line search multiplies the rates by.
    boost: f64,
    schedule: Schedule,
    batch: usize,
    guard: f64,
    was_rejected: bool,
}

impl<T: Real> Descent<T> {
    /// The multiple of the rates that leads to the batch's least error.
    fn searched(
        &self,
        problem: &Problem<T>,
        weights: &[T],
        batch: Batch<T>,
        value: f64,
    ) -> Option<f64> {
        let mut direction = self.descent.clone();
        for (part, rate) in &self.rates {
            direction[part.clone()].iter_mut().for_each(|descent| *descent *= T::of(*rate));
        }
        let start = Point { length: 0.0, value, slope: -dot(&direction, &self.descent).widen() };
        let (mut trial, mut descent) = (weights.to_vec(), self.descent.clone());
        let probe =
            |length| problem.probe(batch, weights, &direction, length, &mut trial, &mut descent).1;
        search(start, self.boost, LINE_FLATNESS, probe).map(|point| point.length)
    }
}

impl<T: Real> Rule<T> for Descent<T> {
    fn epoch(&mut self, problem: &Problem<T>, weights: &mut [T], mut epoch: Epoch) -> Outcome {
        let before = self.guard.is_finite().then(|| {
            let errors = epoch.errors.unwrap_or_else(|| problem.errors(weights));
            (weights.to_vec(), errors)
        });
        for (index, rows) in epoch.rows.chunks(self.batch).enumerate() {
            let upcoming = &epoch.rows[index * self.batch + rows.len()..];
            let batch = Batch { upcoming, ..Batch::of(&problem.training, rows) };
            let mut factor = self.boost * epoch.factor(self.schedule, index, self.batch);
            if self.schedule == Schedule::LineSearch {
                let errors = problem.descent(weights, batch, &mut self.descent);
                let found = self.searched(problem, weights, batch, problem.value(weights, errors));
                if found.is_none() && rows.len() == epoch.rows.len() {
                    return Outcome::Stuck(Stop::SmallStep);
                }
                (self.boost, factor) = (found.unwrap_or(self.boost), found.unwrap_or(0.0));
            } else if let &[row] = rows {
                upcoming.get(READ_AHEAD).inspect(|&&later| problem.training.prefetch(later));
                problem.descent_of_row(weights, row, &mut self.signals, &mut self.descent);
            } else {
                problem.descent(weights, batch, &mut self.descent);
            }
            self.momentum.advance(weights, &self.descent, &self.rates, factor);
            epoch.report(rows, weights);
        }
        let errors = problem.errors(weights);
        let Some((old_weights, old_errors)) = before else { return Outcome::Measured(errors) };
        let (old, new) = (problem.value(&old_weights, old_errors), problem.value(weights, errors));
        let adapts = self.schedule == Schedule::Adaptive;
        if new < self.guard * old || new == 0.0 {
            self.boost *= if adapts && new < old { ADAPTIVE.0 } else { 1.0 };
            self.was_rejected = false;
            return Outcome::Measured(errors);
        }
        weights.copy_from_slice(&old_weights);
        self.momentum.step.fill(T::zero());
        self.boost *= match (adapts, self.was_rejected) {
            (true, _) => ADAPTIVE.1,
            (false, true) => RETREAT,
            (false, false) => 1.0,
        };
        self.was_rejected = true;
        epoch.report(&[], weights);
        Outcome::Measured(old_errors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn momentum_carries_on_past_a_shallow_minimum() {
        // `E = (w² − 1)² + 0.3w + 10`, from `w = 2` at a rate of 0.01.
        for (share, resting_place) in [(0.0, 0.960), (0.9, -1.036)] {
            let (mut momentum, mut w) = (Momentum { share, step: vec![0.0] }, [2.0f64]);
            for _ in 0..2_000 {
                let slope = 4.0 * w[0] * (w[0] * w[0] - 1.0) + 0.3;
                momentum.advance(&mut w, &[-slope], &[(0..1, 0.01)], 1.0);
            }
            assert!((w[0] - resting_place).abs() < 5e-4, "rested at {w:?}");
        }
    }
}
