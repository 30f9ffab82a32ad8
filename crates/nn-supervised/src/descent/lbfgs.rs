//! Limited-memory BFGS (Nocedal, 1980): Newton steps, with the curvature estimated from the
//! changes of the gradient over the last few steps.

use std::collections::VecDeque;

use nn_core::kernels::dot;
use nn_core::{Precision, Real, Stop, check};

use super::line_search::{Point, search};
use super::loss::Errors;
use super::objective::Batch;
use super::stepper::{Epoch, Outcome, Problem, Rule};
use super::{Plan, Situation};
use crate::FitError;
use crate::pass::update;

const FLATNESS: f64 = 0.9;
const MAX_MEMORY: usize = 1_000;
/// The steps over which progress is judged.
const WINDOW: usize = 10;

/// The settings of L-BFGS. An epoch is one step from all rows, with its line search.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Lbfgs {
    memory: usize,
    tolerance: Option<f64>,
    pub(super) precision: Precision,
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self { memory: 20, tolerance: None, precision: Precision::Single }
    }
}

impl Lbfgs {
    /// The number of steps that the curvature is estimated from; 20 by default.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Stops when ten steps together lower the penalised error by less than this share of it.
    /// The default is 1e-4, or 0 when there is a goal.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// The numbers to compute in; `f32` by default.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    pub(super) fn plan<T: Real>(&self, situation: &Situation) -> Result<Plan<T>, FitError> {
        check::positive("the memory", self.memory as f64)?;
        check::at_most("remembered steps", MAX_MEMORY, self.memory)?;
        let usual = if situation.config.goal.is_some() { 0.0 } else { 1e-4 };
        let tolerance = self.tolerance.unwrap_or(usual);
        check::fraction("the tolerance", tolerance)?;
        Ok(situation.on_all_rows(Curvature {
            memory: self.memory,
            tolerance,
            pairs: VecDeque::new(),
            descent: vec![T::zero(); situation.parameters()],
            values: Vec::new(),
        }))
    }
}

/// A step `s`, the change `y` that it made in the gradient, and `s·y`.
struct Pair<T> {
    step: Vec<T>,
    change: Vec<T>,
    product: T,
}

struct Curvature<T> {
    memory: usize,
    tolerance: f64,
    pairs: VecDeque<Pair<T>>,
    /// The descent at the present parameters.
    descent: Vec<T>,
    /// The penalised error at the start and after each step.
    values: Vec<f64>,
}

impl<T: Real> Curvature<T> {
    /// The estimated inverse Hessian times the descent, by the two-loop recursion.
    fn direction(&self) -> Vec<T> {
        let mut direction = self.descent.clone();
        let mut shares = Vec::with_capacity(self.pairs.len());
        for pair in self.pairs.iter().rev() {
            let share = dot(&pair.step, &direction) / pair.product;
            update(&mut direction, &pair.change, move |cell, change| cell - share * change);
            shares.push(share);
        }
        let scale = match self.pairs.back() {
            Some(pair) => pair.product / dot(&pair.change, &pair.change),
            None => dot(&direction, &direction).sqrt().max(T::epsilon()).recip(),
        };
        update(&mut direction, &self.descent, move |cell, _| cell * scale);
        for (pair, &share) in self.pairs.iter().zip(shares.iter().rev()) {
            let rest = share - dot(&pair.change, &direction) / pair.product;
            update(&mut direction, &pair.step, move |cell, step| cell + rest * step);
        }
        direction
    }

    /// Searches along the direction, and moves there if the error falls.
    fn advance(&mut self, problem: &Problem<T>, parameters: &mut [T]) -> Option<Errors> {
        let mut step = self.direction();
        let value = self.values[self.values.len() - 1];
        let start = Point { length: 0.0, value, slope: -dot(&step, &self.descent).widen() };
        let (mut trial, mut descent) = (parameters.to_vec(), self.descent.clone());
        let (all, mut errors) = (Batch::all(&problem.training), Errors::default());
        let found = search(start, 1.0, FLATNESS, |length| {
            let probed = problem.probe(all, parameters, &step, length, &mut trial, &mut descent);
            errors = probed.0;
            probed.1
        })?;
        self.values.push(found.value);
        step.copy_from_slice(&trial);
        update(&mut step, parameters, |new, old| new - old);
        parameters.copy_from_slice(&trial);
        let mut change = std::mem::replace(&mut self.descent, descent);
        update(&mut change, &self.descent, |old, new| old - new);
        let product = dot(&step, &change);
        // Only a pair that shows positive curvature beyond rounding keeps the directions downhill.
        if product > T::epsilon() * dot(&step, &step).sqrt() * dot(&change, &change).sqrt() {
            if self.pairs.len() == self.memory {
                self.pairs.pop_front();
            }
            self.pairs.push_back(Pair { step, change, product });
        }
        Some(errors)
    }
}

impl<T: Real> Rule<T> for Curvature<T> {
    fn epoch(&mut self, problem: &Problem<T>, parameters: &mut [T], mut epoch: Epoch) -> Outcome {
        if self.values.is_empty() {
            let errors =
                problem.descent(parameters, Batch::all(&problem.training), &mut self.descent);
            self.values.push(problem.value(parameters, errors));
        }
        if self.descent.iter().all(|slope| slope.abs() < T::epsilon() * T::of(0.1)) {
            return Outcome::Stuck(Stop::SmallGradient);
        }
        let mut moved = self.advance(problem, parameters);
        if moved.is_none() && !self.pairs.is_empty() {
            self.pairs.clear();
            moved = self.advance(problem, parameters);
        }
        let Some(errors) = moved else { return Outcome::Stuck(Stop::SmallStep) };
        epoch.report(&[], parameters);
        match self.values.last_chunk::<{ WINDOW + 1 }>() {
            Some([old, .., new]) if old - new < self.tolerance * old => Outcome::Settled(errors),
            _ => Outcome::Measured(errors),
        }
    }
}
