//! The Hebbian rules averaged over all rows.
//!
//! The mean of `y·x` is `C·w`, with `C` the rows' second moments, so the averaged step of Oja's
//! and Sanger's rules is `C·w` less its parts along the units. In place of a rate, each epoch
//! takes the best weights in the span of the old ones and their latest steps. That converges in a
//! few epochs, whatever the units of the table.

use nn_core::training::{Diverged, Score, Step, Trainer};
use nn_core::{Observer, Stop, Update};

use super::covariance::Covariance;
use super::{HebbLayer, HebbRule};
use crate::Error;
use crate::principal::{Components, Subspace};

pub(super) struct Batch<'a> {
    covariance: &'a Covariance<'a>,
    subspace: Subspace,
    /// Unit after unit.
    weights: Vec<f64>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(covariance: &'a Covariance, start: &HebbLayer, rule: HebbRule) -> Self {
        // Plain units all turn to the first component.
        let wanted = if rule == HebbRule::Plain { 1 } else { start.components() };
        let subspace = Subspace::new(start.inputs(), wanted, &start.weights);
        Self { covariance, subspace, weights: start.weights.clone() }
    }
}

impl Trainer for Batch<'_> {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let pulls = self.covariance.second_moments_times(&self.subspace.untried());
        let is_settled = self.subspace.improve(&pulls).or(Err(Diverged { epoch }))?;
        let Components { variances, directions } = self.subspace.components();
        self.weights = directions.as_slice().repeat(self.weights.len() / directions.len());
        if observer.wants_updates() {
            observer.update(&Update { epoch, row: None, weights: &self.weights });
        }
        let missed = self.covariance.mean_square() - variances.iter().sum::<f64>();
        let score = Score { training: missed.max(0.0).sqrt(), validation: None };
        Ok(if is_settled { Step::Finished(score, Stop::SmallStep) } else { Step::Moved(score) })
    }

    fn weights(&mut self) -> &[f64] {
        &self.weights
    }
}
