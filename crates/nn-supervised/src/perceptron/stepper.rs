//! One epoch of a single-neuron rule on every output unit.

use std::ops::Range;

use nn_core::kernels::{dot, row_sums};
use nn_core::random::derive_seed;
use nn_core::training::{Diverged, Limits, Run, Score, Step, Trainer, train};
use nn_core::{Fitted, Observer, Real, RowSequence, Stop, Update, vectorized};
use nn_neuron::{Activation, rules};

use super::units::{Tally, Units};
use super::{PerceptronConfig, PerceptronRule, PerceptronSummary};
use crate::classes::Coding;
use crate::descent::{RESUMED_RATE, has_exploded, largest};
use crate::fit::Task;
use crate::pass::update;
use crate::records::{GLANCE_ROWS, READ_AHEAD, Records};
use crate::{FitError, Mlp, Samples};

/// Rows times weights that the default number of epochs may take.
const DEFAULT_WORK: usize = 1_000_000_000;
/// Up to this many rows, the pocket looks at the weights after each update, not each epoch.
const CLOSELY_WATCHED_ROWS: usize = 64;
/// A sum this small beside the rate is zero but for rounding, as in `0.1 + 0.2 − 0.3`.
const ROUNDING: f64 = 1e-12;

/// A falling rate falls once in this many rows, whether or not anyone watches each update.
const STINT: usize = 64;

/// The best weights so far.
struct Pocket<T> {
    error: f64,
    epoch: usize,
    weights: Vec<T>,
}

struct Stepper<T> {
    epochs: usize,
    /// Its weights are brought up to date when they are asked for.
    model: Mlp,
    weights: Vec<T>,
    /// Each unit's sum on the latest row.
    sums: Vec<T>,
    units: Units,
    rule: PerceptronRule,
    rate: f64,
    rate_falls: bool,
    training: Records<T>,
    validation: Option<Records<T>>,
    sequence: RowSequence,
    pocket: Option<Pocket<T>>,
    has_goal: bool,
    /// The mean loss and the largest weight before training, if the rule can diverge.
    at_start: Option<(f64, f64)>,
}

/// Trains a perceptron, computing in `T`.
pub(super) fn fit<T: Real>(
    settings: &PerceptronConfig,
    rule: PerceptronRule,
    task: Task,
    samples: &Samples,
    observer: &mut dyn Observer,
) -> Result<Fitted<Mlp, PerceptronSummary>, FitError> {
    let config = task.config;
    let mut stepper = Stepper::<T>::new(settings, rule, task, samples)?;
    let patience = config.patience.unwrap_or((stepper.epochs / 4).max(20));
    let limits = Limits { goal: config.goal, patience, ..Limits::epochs(stepper.epochs) };
    let (weights, run) = train(&mut stepper, limits, observer)?;
    Ok(stepper.finish(&weights, run))
}

impl<T: Real> Stepper<T> {
    fn new(
        settings: &PerceptronConfig,
        rule: PerceptronRule,
        Task { config, start: model, resumed, .. }: Task,
        samples: &Samples,
    ) -> Result<Self, FitError> {
        let (layer, training) = (model.network.output_layer(), Records::new(&model, samples));
        let (activation, rows) = (layer.activation, training.len());
        let jumps = !activation.is_differentiable();
        if jumps && !training.has_classes {
            require_reachable(activation, &training, rule)?;
        }
        let rate = settings.rate.unwrap_or_else(|| {
            let gentleness = if resumed { RESUMED_RATE } else { 1.0 };
            gentleness * if jumps { 1.0 } else { smooth_rate(rule, activation, &training) }
        });
        let affordable = (DEFAULT_WORK / rows / (layer.weights().len() + 30)).clamp(5, 1_000);
        let epochs = config.epochs.unwrap_or(match rule {
            PerceptronRule::Hebb => 1,
            _ if resumed => affordable.min(30),
            _ => affordable,
        });
        let spreads = model.target_scaler.spreads();
        let units = Units {
            activation,

            coding: training.has_classes.then(|| Coding::of(activation)).transpose()?,
            spreads: spreads.iter().map(|spread| spread / spreads[0]).collect(),
            noise: if jumps { ROUNDING * rate } else { 0.0 },
        };
        let weights = model.weights_in::<T>();
        let at_start = (!jumps && rule != PerceptronRule::Hebb).then(|| {
            let glance = units.measure(&weights, &training, rows.div_ceil(GLANCE_ROWS));
            (glance.squares / glance.rows as f64, largest(&weights))
        });
        let by_default = rule == PerceptronRule::Perceptron && config.epochs.is_none();
        let has_pocket = settings.pocket.unwrap_or(by_default) && samples.validation.is_none();
        Ok(Self {
            pocket: has_pocket.then(|| Pocket {
                error: f64::INFINITY,
                epoch: 0,
                weights: weights.clone(),
            }),
            rate_falls: settings.rate.is_none() && at_start.is_some(),
            sequence: training
                .sequence(config.order.unwrap_or_default(), derive_seed(config.seed, 0)),
            validation: samples.validation.map(|rows| Records::new(&model, rows)),
            has_goal: config.goal.is_some(),
            sums: vec![T::zero(); layer.units],
            epochs,
            model,
            weights,
            units,
            rule,
            rate,
            training,
            at_start,
        })
    }

    fn finish(mut self, weights: &[f64], run: Run) -> Fitted<Mlp, PerceptronSummary> {
        let (weights, kept_epoch) = match self.pocket.take() {
            Some(pocket) if run.stop != Stop::Stable => (pocket.weights, pocket.epoch),
            _ => (weights.iter().map(|&weight| T::of(weight)).collect(), run.kept_epoch),
        };
        let tally = self.units.measure(&weights, &self.training, 1);
        let mut weights: Vec<f64> = weights.into_iter().map(T::widen).collect();
        let is_judged = self.training.has_classes || self.units.noise > 0.0;
        // Prediction rounds too. Unless the weights are such that it is exact, a sum that counted
        // as zero must not come out below it.
        if !self.training.has_classes && weights.iter().any(|&w| f64::from(w as f32) != w) {
            let unit_len = self.model.network.output_layer().unit_len();
            weights.chunks_mut(unit_len).for_each(|unit| unit[unit_len - 1] += self.units.noise);
        }
        let (error, mistakes) = (self.error(&tally), is_judged.then_some(tally.wrong_rows));
        self.model.network.weights = weights;
        let summary =
            PerceptronSummary { rule: self.rule, run: Run { kept_epoch, ..run }, error, mistakes };
        Fitted { model: self.model, summary }
    }

    fn error(&self, tally: &Tally) -> f64 {
        let (rows, unit) = (tally.rows as f64, self.model.target_scaler.spreads()[0]);
        match self.training.has_classes {
            true => tally.wrong_weight / rows,
            false => (tally.squares / rows / self.units.count() as f64).sqrt() * unit,
        }
    }

    /// Measures the present weights, and pockets them if they are the best so far.
    fn judge(&mut self, epoch: usize) -> f64 {
        let tally = self.units.measure(&self.weights, &self.training, 1);
        let error = self.error(&tally);
        if let Some(pocket) = self.pocket.as_mut().filter(|pocket| error <= pocket.error) {
            *pocket = Pocket { error, epoch, weights: self.weights.clone() };
        }
        error
    }

    /// Learns from some of the rows in `order`. Returns whether the rule changed a weight.
    fn learn(
        &mut self,
        order: &[usize],
        turns: Range<usize>,
        rate: f64,
        tally: &mut Tally,
    ) -> bool {
        let Self { units, training, weights, sums, rule, .. } = self;
        let (rule, mut changed) = (*rule, false);

        vectorized(
            #[inline(always)]
            || {
                for turn in turns {
                    if let Some(&row) = order.get(turn + READ_AHEAD) {
                        training.prefetch(row);
                    }
                    let record = training.get(order[turn]);
                    let (x, r) = (record.inputs, T::of(rate) * record.weight);
                    row_sums(sums, weights, &x[..x.len() - 1]);
                    units.meet(
                        sums,
                        &record,
                        tally,
                        #[inline(always)]
                        |unit, d, (y, slope)| {
                            changed |= r > T::zero() && (d != y || rule == PerceptronRule::Hebb);
                            let w = &mut weights[unit * x.len()..][..x.len()];
                            let [d, y, slope] = [T::of(d), T::of(y), T::of(slope)];
                            match rule {
                                PerceptronRule::Perceptron => _ = rules::perceptron(w, x, d, y, r),
                                PerceptronRule::Hebb => rules::hebb(w, x, d, r),
                                _ => rules::gradient(w, x, d, y, slope, r),
                            }
                        },
                    );
                }
            },
        );
        changed
    }
}

/// Refuses targets that an output which only jumps can never give.
fn require_reachable<T: Real>(
    activation: Activation,
    records: &Records<T>,
    rule: PerceptronRule,
) -> Result<(), FitError> {
    let (low, high) = activation.range();
    let is_reachable = |target: &T| {
        let target = target.widen();
        (target - target.round()).abs() < 1e-6
            && (rule == PerceptronRule::Hebb
                || [low, high, activation.value(0.0)].contains(&target.round()))
    };
    let mut rows = (0..records.len()).map(|row| records.get(row));
    match rows.position(|row| row.weight > T::zero() && !row.targets.iter().all(is_reachable)) {
        Some(row) => Err(FitError::Unreachable { row, activation }),
        None => Ok(()),
    }
}

/// The default rate for an activation with a slope.
fn smooth_rate<T: Real>(rule: PerceptronRule, activation: Activation, records: &Records<T>) -> f64 {
    if rule == PerceptronRule::Hebb {
        return 1.0 / records.len() as f64;
    }
    let lengths = (0..records.len())
        .map(|row| records.get(row))
        .map(|row| (row.weight * dot(row.inputs, row.inputs)).widen());
    let (total, longest) =
        lengths.fold((0.0, 0.0), |(total, longest), length| (total + length, length.max(longest)));
    let slope = [0.0, 0.5].map(|sum| activation.point::<f64>(sum).1.abs());
    // An update overshoots its own row when `r·f′²·|x|²` is above 1.
    (0.2 * records.len() as f64 / total).min(1.0 / longest)
        / slope[0].max(slope[1]).max(1e-3).powi(2)
}

impl<T: Real> Trainer for Stepper<T> {
    type Error = FitError;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, FitError> {
        let order = self.sequence.next_epoch().to_vec();
        let is_watched = self.pocket.is_some() && order.len() <= CLOSELY_WATCHED_ROWS;
        let at_once = if is_watched || observer.wants_updates() { 1 } else { STINT };
        let (mut tally, mut changed) = (Tally::default(), false);
        for first in (0..order.len()).step_by(at_once) {
            let done = (first / STINT * STINT) as f64 / order.len() as f64;
            let left = 1.0 - ((epoch - 1) as f64 + done) / self.epochs as f64;
            let rate = if self.rate_falls { self.rate * left * left } else { self.rate };
            if self.learn(&order, first..order.len().min(first + at_once), rate, &mut tally) {
                changed = true;
                if is_watched {
                    self.judge(epoch);
                }
            }
            if observer.wants_updates() {
                observer.update(&Update {
                    epoch,
                    row: Some(order[first]),
                    weights: self.weights(),
                });
            }
        }
        let loss = tally.squares / order.len() as f64;
        if self.at_start.is_some_and(|start| has_exploded(start, loss, || largest(&self.weights))) {
            return Err(Diverged { epoch }.into());
        }
        let is_measured = self.has_goal || self.pocket.is_some();
        let training = if is_measured { self.judge(epoch) } else { self.error(&tally) };
        let held_out =
            self.validation.as_ref().map(|rows| self.units.measure(&self.weights, rows, 1));
        let score = Score { training, validation: held_out.map(|tally| self.error(&tally)) };
        Ok(if changed { Step::Moved(score) } else { Step::Finished(score, Stop::Stable) })
    }

    fn weights(&mut self) -> &[f64] {
        update(&mut self.model.network.weights, &self.weights, |_, weight| weight.widen());
        &self.model.network.weights
    }
}
