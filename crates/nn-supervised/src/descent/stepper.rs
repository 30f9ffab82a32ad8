//! What all gradient rules share: the rows, the penalty, the scores and the watch for divergence.

use nn_core::kernels::{dot, sum_pairs};
use nn_core::parallel::with_a_thread_awake;
use nn_core::random::derive_seed;
use nn_core::training::{Diverged, Score, Step, Trainer};
use nn_core::{Observer, Real, RowOrder, RowSequence, Stop, Update, vectorized};

use super::loss::Errors;
use super::objective::{Batch, Objective, RowSignals};
use super::{Plan, Schedule, Situation, has_exploded, largest};
use crate::fit::Task;
use crate::pass::update;
use crate::records::{GLANCE_ROWS, Records};
use crate::{FitError, Mlp, Samples};

/// The penalised error on the training rows: `E + λ·Σ(w − anchor)²/2`.
pub(super) struct Problem<T> {
    pub(super) objective: Objective<T>,
    pub(super) training: Records<T>,
    /// `λ`
    pub(super) decay: f64,
    anchor: Vec<T>,
}

impl<T: Real> Problem<T> {
    pub(super) fn errors(&self, parameters: &[T]) -> Errors {
        self.objective.errors(parameters, Batch::all(&self.training))
    }

    pub(super) fn value(&self, parameters: &[T], errors: Errors) -> f64 {
        let weights = &parameters[..self.anchor.len()];
        let size = vectorized(
            #[inline(always)]
            || sum_pairs(weights, &self.anchor, |weight, anchor| (weight - anchor).powi(2)),
        );
        errors.mean_loss() + self.decay * size.widen() / 2.0
    }

    /// Writes the negative gradient on `batch`, penalty included.
    pub(super) fn descent(&self, parameters: &[T], batch: Batch<T>, descent: &mut [T]) -> Errors {
        let errors = self.objective.descent(parameters, batch, descent);
        self.add_pull(parameters, descent);
        errors
    }

    /// The same for a single row, without its errors.
    pub(super) fn descent_of_row(
        &self,
        parameters: &[T],
        row: usize,
        signals: &mut RowSignals<T>,
        descent: &mut [T],
    ) {
        self.objective.descent_of_row(parameters, &self.training.get(row), signals, descent);
        self.add_pull(parameters, descent);
    }

    fn add_pull(&self, parameters: &[T], descent: &mut [T]) {
        if self.decay > 0.0 {
            let (decay, cells) = (T::of(self.decay), descent.iter_mut().zip(parameters));
            vectorized(
                #[inline(always)]
                || {
                    cells
                        .zip(&self.anchor)
                        .for_each(|((d, &w), &anchor)| *d -= decay * (w - anchor))
                },
            );
        }
    }

    /// Sets `trial` to `start + length·direction` and `descent` to the descent there. Returns the
    /// errors, and the value and slope for a line search.
    pub(super) fn probe(
        &self,
        batch: Batch<T>,
        start: &[T],
        direction: &[T],
        length: f64,
        trial: &mut [T],
        descent: &mut [T],
    ) -> (Errors, (f64, f64)) {
        let length = T::of(length);
        trial.copy_from_slice(start);
        update(trial, direction, move |cell, direction| cell + length * direction);
        let errors = self.descent(trial, batch, descent);
        (errors, (self.value(trial, errors), -dot(direction, descent).widen()))
    }
}

/// One epoch, as a rule sees it.
pub(super) struct Epoch<'a> {
    /// Counting from 1.
    pub(super) number: usize,
    /// The rows in this epoch's order.
    pub(super) rows: &'a [usize],
    /// The errors of the present parameters, if they are known.
    pub(super) errors: Option<Errors>,
    limit: usize,
    observer: &'a mut dyn Observer,
}

impl Epoch<'_> {
    /// What `schedule` multiplies the rate by in this epoch's batch number `index`.
    pub(super) fn factor(&self, schedule: Schedule, index: usize, batch: usize) -> f64 {
        let batches = self.rows.len().div_ceil(batch);
        schedule.factor((self.number - 1) * batches + index, self.limit.saturating_mul(batches))
    }

    /// Tells the observer that `rows` have changed the parameters.
    pub(super) fn report<T: Real>(&mut self, rows: &[usize], parameters: &[T]) {
        if self.observer.wants_updates() {
            let weights: Vec<f64> = parameters.iter().map(|weight| weight.widen()).collect();
            let row = if let &[row] = rows { Some(row) } else { None };
            self.observer.update(&Update { epoch: self.number, row, weights: &weights });
        }
    }
}

/// What came of an epoch.
pub(super) enum Outcome {
    /// The errors of the new parameters.
    Measured(Errors),
    /// The same, and further epochs would gain nothing.
    Settled(Errors),
    /// The errors that the batches met along the way.
    Met(Errors),
    /// There was no step to take.
    Stuck(Stop),
}

/// A way to change the parameters, with whatever it remembers.
pub(super) trait Rule<T>: Send + Sync {
    fn epoch(&mut self, problem: &Problem<T>, parameters: &mut [T], epoch: Epoch) -> Outcome;
}

/// A rule at work, whatever its precision.
pub(super) trait Learner: Trainer<Error = FitError> + Send + Sync {
    /// The most epochs, and the epochs to wait for a better validation error.
    fn epochs_and_patience(&self) -> (usize, usize);
    /// The model with these parameters.
    fn model(&self, parameters: &[f64]) -> Mlp;
    /// Turns to other rows, for epoch number `epoch`.
    fn feed(&mut self, samples: &Samples, epoch: usize);
}

pub(super) struct Stepper<T> {
    plan: Plan<T>,
    problem: Problem<T>,
    validation: Option<Records<T>>,
    start: Mlp,
    order: RowOrder,
    seed: u64,
    sequence: RowSequence,
    parameters: Vec<T>,
    widened: Vec<f64>,
    errors: Option<Errors>,
    has_goal: bool,
    /// The mean loss and the largest parameter before training.
    at_start: (f64, f64),
}

impl<T: Real> Stepper<T> {
    pub(super) fn boxed(
        Task { config, start, resumed, .. }: Task,
        samples: &Samples,
        streams: bool,
    ) -> Result<Box<dyn Learner>, FitError> {
        let objective = Objective::new(config, &start, samples.has_classes())?;
        let (layers, learning) = (&start.network.layers[..], &objective.learning[..]);
        let plan = Situation { config, layers, learning, rows: samples.rows(), resumed, streams }
            .plan()?;
        let parameters = objective.parameters_of(&start.network);
        let mut anchor = parameters[..objective.weight_count()].to_vec();
        if !(resumed && plan.takes_all_rows) {
            anchor.fill(T::zero());
        }
        let training = Records::new(&start, samples);
        let spread: Vec<_> =
            (0..training.len()).step_by(training.len().div_ceil(GLANCE_ROWS)).collect();
        let first_loss = objective.errors(&parameters, Batch::of(&training, &spread)).mean_loss();
        if !first_loss.is_finite() {
            return Err(FitError::StartNotFinite);
        }
        let order =
            if plan.takes_all_rows { RowOrder::Given } else { config.order.unwrap_or_default() };
        let seed = derive_seed(config.seed, 0);
        let problem = Problem { objective, training, decay: plan.decay, anchor };
        let is_judged = config.goal.is_some() || samples.validation.is_some();
        Ok(Box::new(Self {
            sequence: problem.training.sequence(order, seed),
            errors: is_judged.then(|| problem.errors(&parameters)),
            validation: samples.validation.map(|rows| Records::new(&start, rows)),
            at_start: (first_loss, largest(&parameters)),
            has_goal: config.goal.is_some(),
            widened: Vec::new(),
            plan,
            problem,
            start,
            order,
            seed,
            parameters,
        }))
    }

    fn score(&self, errors: Errors) -> Score {
        let objective = &self.problem.objective;
        let measure = |rows| objective.score(objective.errors(&self.parameters, Batch::all(rows)));
        Score {
            training: objective.score(errors),
            validation: self.validation.as_ref().map(measure),
        }
    }
}

impl<T: Real> Trainer for Stepper<T> {
    type Error = FitError;

    fn starting_score(&self) -> Option<Score> {
        self.errors.map(|errors| self.score(errors))
    }

    fn step(&mut self, number: usize, observer: &mut dyn Observer) -> Result<Step, FitError> {
        let (rows, limit) = (self.sequence.next_epoch(), self.plan.epochs);
        let epoch = Epoch { number, rows, errors: self.errors.take(), limit, observer };
        let objective = &self.problem.objective;
        let shares = objective.descent_shares(self.plan.batch.min(rows.len()));
        let wants_company = shares.count() > 1 && !objective.beside_others;
        let run = || self.plan.rule.epoch(&self.problem, &mut self.parameters, epoch);
        let outcome = if wants_company { with_a_thread_awake(run) } else { run() };
        let errors = match outcome {
            Outcome::Stuck(reason) => return Ok(Step::Stuck(reason)),
            Outcome::Measured(errors) | Outcome::Settled(errors) => *self.errors.insert(errors),
            Outcome::Met(_) if self.has_goal || number == limit => {
                self.problem.errors(&self.parameters)
            }
            Outcome::Met(errors) => errors,
        };
        if has_exploded(self.at_start, errors.mean_loss(), || largest(&self.parameters)) {
            return Err(Diverged { epoch: number }.into());
        }
        Ok(match outcome {
            Outcome::Settled(_) => Step::Finished(self.score(errors), Stop::SmallStep),
            _ => Step::Moved(self.score(errors)),
        })
    }

    fn weights(&mut self) -> &[f64] {
        self.widened.resize(self.parameters.len(), 0.0);
        update(&mut self.widened, &self.parameters, |_, cell| cell.widen());
        &self.widened
    }
}

impl<T: Real> Learner for Stepper<T> {
    fn epochs_and_patience(&self) -> (usize, usize) {
        (self.plan.epochs, self.plan.patience)
    }

    fn model(&self, parameters: &[f64]) -> Mlp {
        let mut model = self.start.clone();
        model.network = self.problem.objective.shape_at(parameters).into_owned();
        model.network.weights = parameters[..self.problem.anchor.len()].to_vec();
        model
    }

    fn feed(&mut self, samples: &Samples, epoch: usize) {
        self.problem.training = Records::new(&self.start, samples);
        self.validation = samples.validation.map(|rows| Records::new(&self.start, rows));
        let seed = derive_seed(self.seed, epoch as u64);
        self.sequence = self.problem.training.sequence(self.order, seed);
        // New rows may lie far from the old ones, which is no sign of divergence.
        let errors = *self.errors.insert(self.problem.errors(&self.parameters));
        self.at_start = (self.at_start.0.max(errors.mean_loss()), self.at_start.1);
    }
}
