//! Resilient propagation (Riedmiller and Braun, 1993), in the form that Igel and Hüsken call
//! iRprop⁻.

use nn_core::{Real, Stop, check};

use super::objective::Batch;
use super::stepper::{Epoch, Outcome, Problem, Rule};
use super::{Plan, Situation};
use crate::FitError;

const GROWTH: f64 = 1.2;
const SHRINKAGE: f64 = 0.5;
const STEP_RANGE: (f64, f64) = (1e-12, 50.0);
const DEFAULT_FIRST_STEP: f64 = 0.07;

/// The settings of Rprop. An epoch is one update from all rows.
///
/// Each weight moves downhill by a step of its own. The step grows by 1.2 while the slope keeps
/// its sign; when the sign changes it is halved, and the weight rests for an epoch.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Rprop {
    first_step: Option<f64>,
}

impl Rprop {
    /// Every weight's step at the start; 0.07 by default.
    pub fn first_step(self, step: f64) -> Self {
        Self { first_step: Some(step) }
    }

    pub(super) fn plan<T: Real>(&self, situation: &Situation) -> Result<Plan<T>, FitError> {
        let step = self.first_step.unwrap_or(DEFAULT_FIRST_STEP * situation.gentleness());
        check::positive("the first step", step)?;
        let count = situation.parameters();
        Ok(situation.on_all_rows(Steps {
            steps: vec![step; count],
            earlier: vec![0.0; count],
            descent: vec![T::zero(); count],
        }))
    }
}

struct Steps<T> {
    steps: Vec<f64>,
    /// The descent that each weight last followed, or zero if it rested.
    earlier: Vec<f64>,
    /// The descent at the present weights.
    descent: Vec<T>,
}

impl<T: Real> Rule<T> for Steps<T> {
    fn epoch(&mut self, problem: &Problem<T>, weights: &mut [T], mut epoch: Epoch) -> Outcome {
        let all = Batch::all(&problem.training);
        if epoch.number == 1 {
            problem.descent(weights, all, &mut self.descent);
        }
        if self.descent.iter().all(|slope| slope.abs().widen() < 1e-14) {
            return Outcome::Stuck(Stop::SmallGradient);
        }
        let slopes = self.descent.iter().map(|slope| slope.widen()).zip(&mut self.earlier);
        for ((weight, step), (slope, earlier)) in
            weights.iter_mut().zip(&mut self.steps).zip(slopes)
        {
            let agreement = slope * *earlier;
            if agreement != 0.0 {
                let factor = if agreement > 0.0 { GROWTH } else { SHRINKAGE };
                *step = (*step * factor).clamp(STEP_RANGE.0, STEP_RANGE.1);
            }
            *earlier = if agreement < 0.0 { 0.0 } else { slope };
            if *earlier != 0.0 {
                *weight += T::of(step.copysign(slope));
            }
        }
        epoch.report(&[], weights);
        Outcome::Measured(problem.descent(weights, all, &mut self.descent))
    }
}
