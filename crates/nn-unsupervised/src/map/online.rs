//! Kohonen's online rule: after each row, `w ← w + r·h·(x − w)`.

use nn_core::kernels::prefetch;
use nn_core::nearest::{Metric, UnitLanes};
use nn_core::random::derive_seed;
use nn_core::training::{Score, Step, Trainer};
use nn_core::{Observer, Real, RowOrder, RowSequence, Stop, Update, vectorized};

use super::Neighbourhood;
use super::config::Plan;
use super::conscience::Conscience;
use super::neighbourhood::Stencil;
use super::source::{Packed, narrow};
use crate::Error;
use crate::rows::ROWS_AHEAD;

/// A layer that learns from the map's winners while the map does.
pub(crate) trait Follower {
    /// `unit` won `row`, in `epoch` of the `epochs` over which rates fall.
    fn follow(&mut self, row: usize, unit: usize, epoch: usize, epochs: usize);
    /// Its weights, which observers see after the map's.
    fn weights(&self) -> &[f64];
}

pub(super) struct Online<'a, T> {
    rows: &'a Packed<T>,
    /// The rows that can be mapped, as they stand in the table. The sequence picks among these.
    usable: Vec<u32>,
    sequence: RowSequence,
    winners: Vec<usize>,
    plan: Plan,
    layer: Layer<T>,
    follower: Option<&'a mut dyn Follower>,
    weights: Vec<f64>,
}

/// The competing units, in the frame's coordinates.
struct Layer<T> {
    lanes: UnitLanes<T>,
    metric: Metric,
    conscience: Option<Conscience<T>>,
    /// The origin of the space, if units are to stay at length 1.
    origin: Option<Vec<T>>,
    /// Each column's least and greatest value, if units may be pushed outward.
    ranges: Option<Vec<(T, T)>>,
    sums: Vec<T>,
    shares: Vec<T>,
}

impl<T: Real> Layer<T> {
    /// Learns from one row. Returns its winner, and the metric's sum for the nearest unit.
    fn learn(&mut self, row: &[T], stencil: &Stencil<T>) -> (usize, T) {
        self.lanes.measure(self.metric, row, &mut self.sums);
        let mut winner = self.lanes.winner(&self.sums);
        let least = self.sums[winner];
        if let Some(conscience) = &mut self.conscience {
            conscience.handicap(&mut self.sums);
            winner = self.lanes.winner(&self.sums);
            conscience.record(winner);
        }
        stencil.spread(winner, &mut self.shares);
        self.lanes.pull(row, &self.shares);
        if self.ranges.is_some() || self.origin.is_some() {
            vectorized(
                #[inline(always)]
                || self.constrain(),
            );
        }
        (winner, least)
    }

    #[inline(always)]
    fn constrain(&mut self) {
        for (column, &(low, high)) in self.ranges.iter().flatten().enumerate() {
            for weight in self.lanes.column_mut(column) {
                *weight = if *weight < low {
                    low
                } else if *weight > high {
                    high
                } else {
                    *weight
                };
            }
        }
        let Some(origin) = &self.origin else { return };
        self.lanes.measure(Metric::Squares, origin, &mut self.sums);
        for sum in &mut self.sums {
            *sum = if *sum > T::zero() { sum.sqrt().recip() - T::one() } else { T::zero() };
        }
        for (column, &origin) in origin.iter().enumerate() {
            for (weight, &growth) in self.lanes.column_mut(column).iter_mut().zip(&self.sums) {
                *weight += growth * (*weight - origin);
            }
        }
    }
}

/// The least and the greatest value of each column among the rows and the starting weights.
fn ranges<T: Real>(rows: &Packed<T>, weights: &[T]) -> Vec<(T, T)> {
    let mut ranges = vec![(T::infinity(), T::neg_infinity()); rows.frame.columns()];
    let points = rows.index.rows().iter().map(|&row| rows.index.row(row));
    for point in points.chain(weights.chunks_exact(ranges.len())) {
        for ((low, high), &cell) in ranges.iter_mut().zip(point) {
            (*low, *high) = (low.min(cell), high.max(cell));
        }
    }
    ranges
}

impl<'a, T: Real> Online<'a, T> {
    pub(super) fn new(
        (rows, labels): (&'a Packed<T>, &[Option<usize>]),
        plan: Plan,
        weights: Vec<f64>,
        follower: Option<&'a mut dyn Follower>,
    ) -> Result<Self, Error> {
        let mut usable = rows.index.rows().to_vec();
        if usable.is_empty() {
            return Err(Error::NoUsableRows);
        }
        usable.sort_unstable();
        let interleaves = plan.order == RowOrder::Interleaved && !labels.is_empty();
        let classes = interleaves.then(|| classes_of(&usable, labels));
        let sequence = RowSequence::new(
            plan.order,
            usable.len(),
            classes.as_deref(),
            derive_seed(plan.seed, 1),
        );
        let (frame, distance) = (&rows.frame, rows.frame.space.distance);
        let coordinates = narrow::<T>(&frame.enter(&weights));
        let (lanes, metric) = (UnitLanes::new(&coordinates, frame.columns()), distance.metric());
        let steps = usable.len() as f64 * plan.falling_epochs as f64;
        let layer = Layer {
            metric,
            conscience: plan
                .conscience
                .map(|strength| Conscience::new(strength, plan.grid.units(), steps)),
            origin: distance
                .is_angular()
                .then(|| narrow(&frame.enter(&vec![0.0; frame.columns()]))),
            ranges: (plan.neighbourhood == Neighbourhood::MexicanHat)
                .then(|| ranges(rows, &coordinates)),
            sums: vec![T::zero(); lanes.width()],
            shares: vec![T::zero(); lanes.width()],
            lanes,
        };
        let winners =
            vec![usize::MAX; if plan.may_stop_in(plan.epochs) { usable.len() } else { 0 }];
        let mut online = Self { rows, usable, sequence, winners, plan, layer, follower, weights };
        online.weights.extend(online.follower.iter().flat_map(|follower| follower.weights()));
        Ok(online)
    }
}

/// Numbers the labels of `rows` from 0, whatever their values.
fn classes_of(rows: &[u32], labels: &[Option<usize>]) -> Vec<usize> {
    let mut distinct = labels.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    rows.iter()
        .map(|&row| distinct.partition_point(|label| *label < labels[row as usize]))
        .collect()
}

/// The weights in the map's space, and then the follower's.
fn read_weights<T: Real>(
    rows: &Packed<T>,
    lanes: &UnitLanes<T>,
    follower: Option<&dyn Follower>,
) -> Vec<f64> {
    let columns = rows.frame.columns();
    let mut coordinates = vec![0.0; lanes.units() * columns];
    for column in 0..columns {
        let cells = coordinates[column..].iter_mut().step_by(columns);
        cells.zip(lanes.column(column)).for_each(|(cell, weight)| *cell = weight.widen());
    }
    let mut weights = rows.frame.leave(&coordinates);
    weights.extend(follower.iter().flat_map(|follower| follower.weights()));
    weights
}

impl<T: Real> Trainer for Online<'_, T> {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let Self { rows, plan, layer, follower, .. } = self;
        let rate = plan.rate.at(epoch, plan.falling_epochs);
        let stencil = Stencil::new(plan.grid, plan.neighbourhood, plan.radius_in(epoch), rate);
        let (mut squares, mut changed) = (0.0, false);
        let places = self.sequence.next_epoch();
        for (step, &place) in places.iter().enumerate() {
            if let Some(&later) = places.get(step + ROWS_AHEAD) {
                prefetch(rows.index.row(self.usable[later]));
            }
            let row = self.usable[place];
            let (winner, least) = layer.learn(rows.index.row(row), &stencil);
            squares += layer.metric.distance(least.widen()).powi(2);
            if let Some(last) = self.winners.get_mut(place) {
                changed |= std::mem::replace(last, winner) != winner;
            }
            if let Some(follower) = follower {
                follower.follow(row as usize, winner, epoch, plan.falling_epochs);
            }
            if observer.wants_updates() {
                let weights = read_weights(rows, &layer.lanes, follower.as_deref());
                observer.update(&Update { epoch, row: Some(row as usize), weights: &weights });
            }
        }
        self.weights = read_weights(rows, &layer.lanes, follower.as_deref());
        let training = (squares / self.usable.len() as f64).sqrt() / rows.frame.gain;
        let score = Score { training, validation: None };
        let stable = !changed && !self.winners.is_empty() && plan.may_stop_in(epoch);
        Ok(if stable { Step::Finished(score, Stop::Stable) } else { Step::Moved(score) })
    }

    fn weights(&mut self) -> &[f64] {
        &self.weights
    }
}
