//! Kohonen's batch map: each unit moves to the mean of the rows that its neighbourhood wins.

use nn_core::training::{Score, Step, Trainer};
use nn_core::{Observer, Precision, Stop, Update};

use super::config::Plan;
use super::neighbourhood::smooth;
use super::source::{Frame, MapSource, UnitSums, divide_into};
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
    memory: Option<Vec<f64>>,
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
        let memory = past_hits.map(|hits| {
            let mut totals = Vec::new();
            for (unit, &hits) in coordinates.chunks_exact(frame.columns()).zip(hits) {
                // Without any hold, a unit that never won would jump to the faintest pull.
                totals.extend(unit.iter().chain(&[1.0]).map(|cell| cell * (hits as f64).max(0.5)));
            }
            totals
        });
        Self { source, frame, plan, weights, coordinates, memory, last_sums: None }
    }

    /// `wⱼ = Σ h(j, winner(x))·x / Σ h(j, winner(x))`, over the rows that have the cell.
    fn move_units(&mut self, sums: &UnitSums, radius: f64) {
        let smoothed =
            |values: &[f64]| smooth(self.plan.grid, self.plan.neighbourhood, radius, values);
        let (mut totals, columns) = (smoothed(&sums.totals), sums.columns);
        let mut present = sums.present().map(|present| smoothed(&present));
        if let Some(memory) = &self.memory {
            nn_core::parallel::add_into(&mut totals, memory);
            for (at, present) in present.iter_mut().flatten().enumerate() {
                *present += memory[at / columns * (columns + 1) + columns];
            }
        }
        divide_into(&mut self.coordinates, &totals, present.as_deref(), columns);
        self.frame.leave_into(&self.coordinates, &mut self.weights);
        if self.frame.space.distance.is_angular() {
            self.frame.space.normalize_units(&mut self.weights);
            self.frame.enter_into(&self.weights, &mut self.coordinates);
        }
    }
}

/// Whether the rows lie so near their units, for their length, that `f32` may mistake winners.
/// Tight groups far apart do that. Very large tables stay as they are, to spare memory.
fn outgrows_single_precision(sums: &UnitSums, rms_distance: f64) -> bool {
    const MOST_CELLS: f64 = 16e6;
    let rows: f64 = sums.hits().sum();
    let rounding = f64::from(f32::EPSILON) * sums.squares / rows;
    rows * sums.columns as f64 <= MOST_CELLS && rms_distance.powi(2) < 1e3 * rounding
}

impl Trainer for Batch<'_> {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let sums = self.source.sums(self.frame, self.coordinates.clone())?;
        let training = sums.rms_distance(&self.coordinates) / self.frame.gain;
        if self.plan.may_widen && outgrows_single_precision(&sums, training * self.frame.gain) {
            self.frame.precision = Precision::Double;
        }
        self.move_units(&sums, self.plan.radius_in(epoch));
        if observer.wants_updates() {
            observer.update(&Update { epoch, row: None, weights: &self.weights });
        }
        let score = Score { training, validation: None };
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
