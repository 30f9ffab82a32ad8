//! One accepted step: linearise, then raise the damping until the penalised error falls.

use nn_core::kernels::dot;
use nn_core::linalg::Cholesky;
use nn_core::nalgebra::DMatrix;
use nn_core::training::{Score, Step, Trainer};
use nn_core::{Observer, Precision, Stop, Update};

use super::linearization::Linearization;
use super::penalty::{WeightPenalty, cautious_noise};
use super::{InMemory, LevenbergMarquardt};
use crate::fit::Task;
use crate::source::{ErrorSums, Query, Source};
use crate::{FitError, Mlp, Regularization};

/// The damping `μ` is relative to the number of rows, as `JᵀJ` grows with them.
const DAMPING_RANGE: (f64, f64) = (1e-20, 1e10);
const FIRST_DAMPING: f64 = 3e-3;
/// The rounding of single-precision Gram sums, relative to the largest of them.
const SINGLE_ROUNDING: f64 = 1e-7;
/// Steps before the evidence is heeded: the first residuals are misfit, not noise.
const WARM_UP: usize = 8;
/// The steps over which progress is judged.
const WINDOW: usize = 10;
/// The output layer is solved exactly only while that is cheap beside the step.
const MAX_PROJECTED_INPUTS: usize = 256;

pub(super) struct Stepper<'a> {
    source: &'a mut dyn Source,
    validation: Option<InMemory<'a>>,
    linearization: Box<dyn Linearization + 'a>,
    penalty: WeightPenalty,
    /// The present weights, and their error.
    query: Query,
    errors: ErrorSums,
    starting_score: Option<Score>,
    rows: f64,
    damping: f64,
    mixed_precision: bool,
    tolerance: f64,
    /// The share by which each step lowered the penalised error.
    gains: Vec<f64>,
    /// `γ`, as of the last step.
    determined: Option<f64>,
    projects: bool,
}

impl<'a> Stepper<'a> {
    pub(super) fn new(
        settings: &LevenbergMarquardt,
        task: Task<'a>,
        source: &'a mut dyn Source,
        linearization: Box<dyn Linearization + 'a>,
    ) -> Result<Self, FitError> {
        let Task { config, start, resumed, statistics, samples } = task;
        let (network, rows) = (&start.network, statistics.rows as f64);
        let penalty = WeightPenalty::new(settings.penalty, network, statistics.rows, resumed);
        let projects =
            network.has_linear_output() && network.output_layer().inputs <= MAX_PROJECTED_INPUTS;
        let query = Query { model: start, weight_factor: rows / statistics.total_weight };
        let errors = source.error(&query, false).map_err(FitError::Source)?;
        if !errors.loss(&query.model).is_finite() {
            return Err(FitError::StartNotFinite);
        }
        let validation = samples.and_then(|samples| samples.validation);
        let mut stepper = Self {
            source,
            validation: validation.map(|rows| InMemory::new(*rows)).transpose()?,
            linearization,
            penalty,
            query,
            errors,
            starting_score: None,
            rows,
            damping: FIRST_DAMPING,
            mixed_precision: settings.mixed_precision,
            tolerance: settings.tolerance.unwrap_or(if config.goal.is_some() {
                1e-9
            } else {
                1e-4
            }),
            gains: Vec::new(),
            determined: None,
            projects,
        };
        stepper.starting_score = Some(stepper.score()?);
        Ok(stepper)
    }

    /// The model, and what the evidence says of it.
    pub(super) fn finish(mut self) -> (Mlp, Option<Regularization>) {
        let regularization = self.determined.map(|damped| {
            // While training, γ comes from the damped matrix, which is at hand but understates it.
            let shift = self.penalty.shift(0.0);
            let undamped = self.linearization.solve(&shift, &vec![0.0; shift.len()]);
            let exact = undamped.map(|_| self.linearization.determined(&shift));
            let effective_weights: f64 = exact.unwrap_or(damped);
            let model = &self.query.model;
            let residuals = self.rows * model.network.outputs() as f64;
            let freedom = self.freedom(effective_weights);
            let noise = self.errors.score(model) * (residuals / freedom).sqrt();
            Regularization {
                effective_weights: effective_weights.max(0.0),
                noise: (!model.network.softmax).then_some(noise),
                penalties: self.penalty.strengths.clone(),
            }
        });
        (self.query.model, regularization)
    }

    fn score(&mut self) -> Result<Score, FitError> {
        let model = &self.query.model;
        let validation = self.validation.as_mut().map(|rows| rows.error(&self.query, false));
        let validation = validation.transpose().map_err(FitError::Source)?;
        Ok(Score {
            training: self.errors.score(model),
            validation: validation.map(|e| e.score(model)),
        })
    }

    /// `N − γ`
    fn freedom(&self, determined: f64) -> f64 {
        (self.rows * self.query.model.network.outputs() as f64 - determined).max(1e-3)
    }

    fn objective(&self, model: &Mlp, errors: &ErrorSums) -> f64 {
        errors.loss(model) + self.penalty.value(&model.network.weights)
    }

    /// Single precision, for as long as the shift of the diagonal outweighs its rounding.
    fn precision(&self) -> Precision {
        let shift = self.damping * self.rows + self.penalty.weakest();
        let hidden = |curvature| shift > SINGLE_ROUNDING * curvature;
        match self.mixed_precision && self.linearization.largest_curvature().is_some_and(hidden) {
            true => Precision::Single,
            false => Precision::Double,
        }
    }

    /// The model after `step`, and its error.
    fn try_step(&mut self, step: &[f64]) -> Result<(Query, ErrorSums), FitError> {
        let mut trial = self.query.clone();
        trial.model.network.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
        let mut errors = self.source.error(&trial, self.projects).map_err(FitError::Source)?;
        if self.projects {
            self.project(&mut trial.model, &mut errors);
        }
        Ok((trial, errors))
    }

    /// Variable projection (Golub and Pereyra): the outputs are linear in the last layer's weights,
    /// so those are solved for the trial's hidden layers, and the new error follows without a pass.
    fn project(&self, model: &mut Mlp, errors: &mut ErrorSums) {
        let layer = model.network.output_layer();
        let (first, size) = (layer.weights().start, layer.unit_len());
        let gram = DMatrix::from_vec(size, size, std::mem::take(&mut errors.output_gram));
        // A little damping keeps nearly equal hidden units from getting huge, opposite weights.
        let damping = 1e-3 * self.damping * self.rows;
        let shift = |input: usize| self.penalty.strength(first + input) + damping;
        let mut factor = Cholesky::default();
        if factor.factor(&gram, shift).is_err() {
            return;
        }
        let units = model.network.weights[first..].chunks_exact_mut(size);
        let systems = errors.output_descent.chunks_exact(size).zip(&mut errors.errors);
        for (unit, (weights, (descent, error))) in units.zip(systems).enumerate() {
            let pull =
                |input: usize| self.penalty.pull(first + unit * size + input, weights[input]);
            let wanted: Vec<f64> = (0..size).map(|input| descent[input] - pull(input)).collect();
            let mut step = wanted.clone();
            factor.solve(&mut step);
            // |r − A·s|² = |r|² − 2·sᵀAᵀr + sᵀAᵀA·s, and AᵀA·s is `wanted` less the shift's part.
            let change = |i: usize| step[i] * (wanted[i] - shift(i) * step[i] - 2.0 * descent[i]);
            let after = *error + (0..size).map(change).sum::<f64>();
            // A fall by more than this is lost in the rounding of the subtraction.
            *error = after.max(1e-8 * *error);
            weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
        }
    }

    fn adapt_penalty(&mut self, shift: &[f64], epoch: usize) {
        let determination = match self.penalty.strengths.len() {
            // One group needs only the total.
            1 => vec![self.linearization.determined(shift) / shift.len() as f64; shift.len()],
            _ => self.linearization.determination(shift),
        };
        let (determined, model) = (determination.iter().sum(), &self.query.model);
        self.determined = Some(determined);
        let noise = match model.network.softmax {
            true => 1.0,
            false => cautious_noise(
                2.0 * self.errors.loss(model),
                self.freedom(0.0),
                self.freedom(determined),
            ),
        };
        if epoch == WARM_UP {
            let per_row = 2.0 * self.errors.loss(model) / self.rows;
            self.penalty.restart(if model.network.softmax { per_row } else { noise });
        } else if epoch > WARM_UP {
            self.penalty.adapt(&model.network.weights, &determination, noise);
        }
    }

    /// Finishes a step that gained `gain_ratio` of what the linear model promised.
    fn accept(
        &mut self,
        gain_ratio: f64,
        shift: &[f64],
        epoch: usize,
        observer: &mut dyn Observer,
    ) -> Result<Step, FitError> {
        // Nielsen (1999): the better the promise was kept, the less damping.
        let factor = (1.0 - (2.0 * gain_ratio - 1.0).powi(3)).clamp(0.2, 2.0);
        self.damping = (self.damping * factor).max(DAMPING_RANGE.0);
        if self.penalty.is_bayesian() {
            self.adapt_penalty(shift, epoch);
        }
        if observer.wants_updates() {
            observer.update(&Update { epoch, row: None, weights: self.weights() });
        }
        let score = self.score()?;
        Ok(if self.has_settled() {
            Step::Finished(score, Stop::SmallStep)
        } else {
            Step::Moved(score)
        })
    }

    fn has_settled(&self) -> bool {
        self.gains
            .last_chunk::<WINDOW>()
            .is_some_and(|last| last.iter().sum::<f64>() < self.tolerance)
    }
}

impl Trainer for Stepper<'_> {
    type Error = FitError;

    fn starting_score(&self) -> Option<Score> {
        self.starting_score
    }

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, FitError> {
        let mut precision = self.precision();
        self.linearization.update(self.source, &self.query, precision)?;
        let weights = self.query.model.network.weights.iter().enumerate();
        let pull: Vec<f64> =
            weights.map(|(index, &weight)| self.penalty.pull(index, weight)).collect();
        let descent = self.linearization.descent().iter().zip(&pull);
        let descent: Vec<f64> = descent.map(|(descent, pull)| descent - pull).collect();
        if descent.iter().all(|slope| slope.abs() <= 1e-15 * self.rows) {
            return Ok(Step::Stuck(Stop::SmallGradient));
        }
        let before = self.objective(&self.query.model, &self.errors);
        let mut growth = 2.0;
        while self.damping <= DAMPING_RANGE.1 {
            let damping = self.damping * self.rows;
            let shift = self.penalty.shift(damping);
            match self.linearization.solve(&shift, &pull) {
                None if precision == Precision::Single => {
                    precision = Precision::Double;
                    self.linearization.update(self.source, &self.query, precision)?;
                    continue;
                }
                None => {}
                Some(step) => {
                    let promised = (dot(&step, &descent) + damping * dot(&step, &step)) / 2.0;
                    if (0.0..=f64::EPSILON * before).contains(&promised) {
                        break;
                    }
                    let (trial, errors) = self.try_step(&step)?;
                    let gain = before - self.objective(&trial.model, &errors);
                    if gain > 0.0 {
                        (self.query, self.errors) = (trial, errors);
                        // Under a penalty, a hundredth of a nat is nothing, however small the error.
                        let is_likelihood =
                            self.query.model.network.softmax && self.penalty.is_bayesian();
                        self.gains
                            .push(gain / if is_likelihood { before.max(100.0) } else { before });
                        return self.accept(gain / promised, &shift, epoch, observer);
                    }
                }
            }
            self.damping *= growth;
            growth *= 2.0;
        }
        Ok(Step::Stuck(Stop::SmallStep))
    }

    fn weights(&mut self) -> &[f64] {
        &self.query.model.network.weights
    }
}
