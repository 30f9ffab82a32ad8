//! Kohonen's batch map: each unit moves to the mean of the rows that its neighbourhood wins.

use nn_core::training::{Score, Step, Trainer};
use nn_core::{Observer, Precision, Stop, Update};

use super::config::Plan;
use super::neighbourhood::smooth;
use super::source::{Frame, MapSource, UnitSums};
use crate::Error;

pub(super) struct Batch<'a> {
    source: &'a mut dyn MapSource,
    frame: &'a mut Frame,
    plan: Plan,
    /// In the map's space.
    weights: Vec<f64>,
    /// The same in the frame.
    coordinates: Vec<f64>,
    /// For a map that goes on learning: what stands for the rows that it met before.
    memory: Option<UnitSums>,
    last_sums: Option<UnitSums>,
}

impl<'a> Batch<'a> {
    /// With `past_hits`, each unit is held back as if by that many rows at its starting weights.
    pub(super) fn new(
        (source, frame): (&'a mut dyn MapSource, &'a mut Frame),
        plan: Plan,
        weights: Vec<f64>,
        past_hits: Option<&[u64]>,
    ) -> Self {
        let coordinates = frame.enter(&weights);
        // Without any hold, a unit that never won would jump to the faintest pull.
        let memory = past_hits.map(|hits| {
            UnitSums::of_units(&coordinates, hits.iter().map(|&hits| (hits as f64).max(0.5)), frame)
        });
        Self { source, frame, plan, weights, coordinates, memory, last_sums: None }
    }

    /// `wⱼ = Σ h(j, winner(x))·x / Σ h(j, winner(x))`, over the rows that have the cell.
    fn move_units(&mut self, sums: &UnitSums, radius: f64) {
        let mut totals = smooth(self.plan.grid, self.plan.neighbourhood, radius, &sums.totals);
        if let Some(memory) = &self.memory {
            nn_core::parallel::add_into(&mut totals, &memory.totals);
        }
        sums.with_totals(totals).write_means(&mut self.coordinates);
        self.frame.leave_into(&self.coordinates, &mut self.weights);
        if self.frame.space.distance.is_angular() {
            self.frame.space.normalize_units(&mut self.weights);
            self.frame.enter_into(&self.weights, &mut self.coordinates);
        }
    }
}

impl Trainer for Batch<'_> {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let sums = self.source.sums(self.frame, self.coordinates.clone())?;
        let (squares, rows) =
            (sums.mean_squared_distance(&self.coordinates), sums.hits().sum::<f64>());
        // In tight groups far apart, rows come to lie very near their units, for their length.
        if self.plan.may_widen
            && self.frame.needs_double(rows as usize, squares, sums.squares / rows)
        {
            self.frame.precision = Precision::Double;
        }
        self.move_units(&sums, self.plan.radius_in(epoch));
        if observer.wants_updates() {
            observer.update(&Update { epoch, row: None, weights: &self.weights });
        }
        let score = Score { training: squares.sqrt() / self.frame.gain, validation: None };
        // The same winners give the same sums, bit for bit.
        if self.last_sums.as_ref() == Some(&sums) {
            return Ok(Step::Finished(score, Stop::Stable));
        }
        self.last_sums = self.plan.may_stop_in(epoch).then_some(sums);
        Ok(Step::Moved(score))
    }

    fn weights(&mut self) -> &[f64] {
        &self.weights
    }
}
