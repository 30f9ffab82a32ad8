//! The trainers that need only the gradient: backpropagation, Rprop, L-BFGS and Adam.

mod adam;
mod backprop;
mod dropout;
mod lbfgs;
mod line_search;
mod loss;
mod objective;
mod rprop;
mod schedule;
mod stepper;
mod stream;

use nn_core::training::{Limits, train};
use nn_core::{Fitted, Observer, Precision, Real, check};

pub use self::adam::Adam;
pub use self::backprop::Backprop;
pub use self::lbfgs::Lbfgs;
pub use self::loss::Loss;
pub use self::rprop::Rprop;
pub use self::schedule::Schedule;
use self::stepper::{Learner, Rule, Stepper};
pub use self::stream::Stream;
use crate::fit::Task;
use crate::{FitError, Layer, Mlp, MlpConfig, MlpSummary, Trainer};

/// Multiply-adds that the default number of epochs may take.
const DEFAULT_WORK: f64 = 4e11;
/// What a unit's activation and bookkeeping cost on each row, in multiply-adds.
const UNIT_WORK: usize = 60;
/// The share of the default rate at which a trained model goes on learning.
pub(crate) const RESUMED_RATE: f64 = 0.1;
/// Rprop and L-BFGS have no rate to lower. They pull a trained model toward its old weights as
/// strongly as this many rows would.
const RESUMED_PULL: f64 = 10.0;

/// What a rule's defaults depend on.
struct Situation<'a> {
    config: &'a MlpConfig,
    layers: &'a [Layer],
    /// The layers that learn their activation's parameter.
    learning: &'a [usize],
    rows: usize,
    resumed: bool,
    streams: bool,
}

/// A rule, with every default settled.
struct Plan<T> {
    rule: Box<dyn Rule<T>>,
    epochs: usize,
    patience: usize,
    decay: f64,
    /// The most rows in one update.
    batch: usize,
    takes_all_rows: bool,
}

impl Situation<'_> {
    fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights().len()).sum::<usize>() + self.learning.len()
    }

    fn plan<T: Real>(&self) -> Result<Plan<T>, FitError> {
        match &self.config.trainer {
            Trainer::Backprop(rule) => rule.plan(self),
            Trainer::Adam(rule) => rule.plan(self),
            Trainer::Rprop(rule) => rule.plan(self),
            Trainer::Lbfgs(rule) => rule.plan(self),
            Trainer::LevenbergMarquardt(_) => unreachable!("it takes no steps of this kind"),
        }
    }

    /// What multiplies a default rate.
    fn gentleness(&self) -> f64 {
        if self.resumed { RESUMED_RATE } else { 1.0 }
    }

    fn schedule(&self, asked: Option<Schedule>, has_rate: bool) -> Result<Schedule, FitError> {
        let usual = if has_rate || self.streams { Schedule::Constant } else { Schedule::Cosine };
        match asked.unwrap_or(usual) {
            schedule if schedule == Schedule::Constant || !self.streams => Ok(schedule),
            _ => Err(FitError::DoesNotApply { setting: "a schedule", learner: "a stream" }),
        }
    }

    fn batch(&self, rows: usize) -> Result<usize, FitError> {
        check::positive("the batch", rows as f64)?;
        Ok(rows)
    }

    /// The epochs that the default work pays for.
    fn affordable_epochs<T>(&self, batch: usize) -> usize {
        let units: usize = self.layers.iter().map(|layer| layer.units).sum();
        let batch = batch.min(self.rows);
        // Vectors are filled up to 16 rows, and an update costs about as much as 8 rows more.
        let rows = self.rows.div_ceil(batch) * (batch.next_multiple_of(16) + 8);
        let per_row =
            (3 * self.parameters() + UNIT_WORK * units) * size_of::<T>() / size_of::<f32>();
        (DEFAULT_WORK / (rows as f64 * per_row as f64)) as usize
    }

    /// The weight decay. Its `usual` value has a meaning only in scaled units.
    fn decay(&self, usual: f64) -> f64 {
        self.config.weight_decay.unwrap_or(if self.config.scale { usual } else { 0.0 })
    }

    /// The plan for a rule that updates after every `batch` rows, and needs about `updates` of
    /// them however few the rows are.
    fn in_batches<T>(
        &self,
        rule: impl Rule<T> + 'static,
        batch: usize,
        updates: usize,
        decay: f64,
    ) -> Plan<T> {
        let (updates, epochs) = if self.resumed { (updates / 8, 30) } else { (updates, 200) };
        let wanted = usize::div_ceil(updates, self.rows.div_ceil(batch)).max(epochs);
        let epochs =
            self.config.epochs.unwrap_or(wanted.min(self.affordable_epochs::<T>(batch).max(5)));
        Plan {
            rule: Box::new(rule),
            epochs: if self.streams { usize::MAX } else { epochs },
            // A noisy error needs time to show its trend, and a falling rate to pay off.
            patience: (epochs / 4).max(20),
            decay: self.decay(if self.resumed { 0.0 } else { decay }),
            batch,
            takes_all_rows: false,
        }
    }

    /// The plan for a rule that makes one update from all rows.
    fn on_all_rows<T>(&self, rule: impl Rule<T> + 'static) -> Plan<T> {
        let rows = self.rows as f64;
        // A penalty that suits hundreds of rows would shrink a handful, such as XOR, to a constant.
        let strength = (rows / 100.0).min(0.1);
        // Bounded outputs have smaller errors and flatter slopes to set against it.
        let is_bounded =
            self.layers.last().is_some_and(|last| last.activation.range().1.is_finite());
        let usual = self.decay(if is_bounded { 0.01 } else { 1.0 } * strength / rows);
        Plan {
            rule: Box::new(rule),
            epochs: (self.config.epochs)
                .unwrap_or(self.affordable_epochs::<T>(self.rows).clamp(100, 2_000)),
            patience: 50,
            decay: match self.resumed {
                true => self.config.weight_decay.unwrap_or(RESUMED_PULL / rows),
                false => usual,
            },
            batch: self.rows,
            takes_all_rows: true,
        }
    }
}

/// Zero for a value that is far too small to matter. Left to decay, it would become a subnormal
/// number, on which many processors are a hundred times slower.
#[inline(always)]
fn flushed<T: Real>(value: T) -> T {
    if value.abs() < T::min_positive_value().sqrt() { T::zero() } else { value }
}

/// The greatest size of a parameter.
pub(crate) fn largest<T: Real>(parameters: &[T]) -> f64 {
    parameters.iter().fold(T::zero(), |most, cell| most.max(cell.abs())).widen()
}

/// Whether training has run away, given the mean loss and the largest weight at the start and now.
/// A bounded loss cannot explode, but the weights behind it can.
pub(crate) fn has_exploded(start: (f64, f64), loss: f64, largest: impl FnOnce() -> f64) -> bool {
    const GROWTH: f64 = 1e4;
    loss.is_nan()
        || loss > GROWTH * start.0.max(1.0)
        || (loss > start.0 && largest() > GROWTH * start.1.max(start.0.sqrt()).max(1.0))
}

fn learner(task: Task, streams: bool) -> Result<Box<dyn Learner>, FitError> {
    let (config, name) = (task.config, task.config.trainer.name());
    let refused = |setting| Err(FitError::DoesNotApply { setting, learner: name });
    let Some(rows) = &task.samples.clone() else { return refused("a source of sums") };
    task.start.network.require_derivatives()?;
    config.weight_decay.map_or(Ok(()), |decay| check::not_negative("the weight decay", decay))?;
    let takes_batches = matches!(config.trainer, Trainer::Backprop(_) | Trainer::Adam(_));

    let precision = match &config.trainer {
        _ if config.order.is_some() && !takes_batches => return refused("an order of rows"),
        _ if streams && !takes_batches => return refused("a stream of rows"),
        Trainer::Backprop(rule) => rule.precision.unwrap_or(task.usual_precision()),
        Trainer::Adam(rule) => rule.precision,
        Trainer::Lbfgs(rule) => rule.precision,
        _ => task.usual_precision(),
    };
    match precision {
        Precision::Single => Stepper::<f32>::boxed(task, rows, streams),
        Precision::Double => Stepper::<f64>::boxed(task, rows, streams),
    }
}

pub(crate) fn fit(
    task: Task,
    observer: &mut dyn Observer,
) -> Result<Fitted<Mlp, MlpSummary>, FitError> {
    let config = task.config;
    let mut learner = learner(task, false)?;
    let (epochs, patience) = learner.epochs_and_patience();
    let patience = config.patience.unwrap_or(patience);
    let limits = Limits { goal: config.goal, patience, ..Limits::epochs(epochs) };
    let (parameters, run) = train(&mut *learner, limits, observer)?;
    Ok(Fitted {
        model: learner.model(&parameters),
        summary: MlpSummary { run, regularization: None },
    })
}
