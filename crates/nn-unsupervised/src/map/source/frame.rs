//! The coordinates in which a map is trained.

use nn_core::nearest::gain_for;
use nn_core::{InputError, Moments, Precision, Real, check};
use serde::{Deserialize, Serialize};

use crate::map::Space;
use crate::rows::{check_scaler, normalize};

/// A map's space, shifted and magnified so that the rows lie near the origin and have a size
/// near 1. That changes no winner, and lets `f32` serve in any unit of measure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub(crate) space: Space,
    pub(crate) precision: Precision,
    /// A point `x` of the space has the coordinates `(x − centre)·gain`.
    centre: Vec<f64>,
    pub(crate) gain: f64,
    /// The columns in which a row may lack its cell.
    pub(super) gappy_columns: Vec<usize>,
}

impl Frame {
    /// A frame for some rows whose statistics are `columns`, and which have gaps in some of those.
    pub(crate) fn new(
        space: Space,
        columns: &[Moments],
        gappy_columns: Vec<usize>,
        precision: Precision,
    ) -> Self {
        let scaled = |(at, column): (usize, &Moments)| {
            let mean = if column.count > 0.0 { space.scaler.scale(at, column.mean) } else { 0.0 };
            (mean, column.deviation / space.scaler.spreads()[at])
        };
        let (mut centre, deviations): (Vec<f64>, Vec<f64>) =
            columns.iter().enumerate().map(scaled).unzip();
        let largest = |values: &[f64]| values.iter().fold(0.0, |most, x| x.abs().max(most));
        let mut gain = gain_for(largest(&deviations));
        if space.normalizes() {
            // Rows about the origin point every way, and those far from it nearly one way.
            if largest(&centre) <= largest(&deviations) || !normalize(&mut centre) {
                centre.fill(0.0);
            }
            gain = 1.0;
        }
        Self { space, precision, centre, gain, gappy_columns }.in_precision(precision)
    }

    /// The columns that have fewer cells than there are `rows`.
    pub(crate) fn gappy_columns(rows: usize, columns: &[Moments]) -> Vec<usize> {
        (0..columns.len()).filter(|&at| columns[at].count < rows as f64).collect()
    }

    /// The frame that suits `precision`. Its coordinates may differ.
    pub(crate) fn in_precision(mut self, precision: Precision) -> Self {
        // A centre with few bits keeps round numbers round. In `f64` it is seldom needed at all.
        let steps = self.gain * if precision == Precision::Single { 64.0 } else { 1.0 / 1024.0 };
        for centre in &mut self.centre {
            let rounded = (*centre * steps).round() / steps;
            *centre = if rounded.is_finite() { rounded } else { *centre };
        }
        Self { precision, ..self }
    }

    /// Whether `f32` may mistake squared distances of this size, among points of that squared
    /// length. Very large tables count as fine, to spare memory.
    pub(crate) fn needs_double(&self, rows: usize, distance: f64, length: f64) -> bool {
        const MOST_CELLS: usize = 16_000_000;
        rows.saturating_mul(self.columns()) <= MOST_CELLS
            && distance < 1e3 * f64::from(f32::EPSILON) * length
    }

    pub(crate) fn check(&self, columns: usize) -> Result<(), InputError> {
        check_scaler(&self.space.scaler)?;
        check::count("inputs", self.columns(), columns)?;
        check::count("inputs", self.centre.len(), columns)?;
        check::finite("centre's coordinates", &self.centre, 1)?;
        let last = self.gappy_columns.iter().max().map_or(0, |last| last.saturating_add(1));
        check::at_most("inputs", columns, last)?;
        check::positive("the gain", self.gain)
    }

    pub(crate) fn columns(&self) -> usize {
        self.space.columns()
    }

    /// Writes the coordinates of some points of the space.
    pub(crate) fn enter_into<T: Real>(&self, points: &[f64], coordinates: &mut [T]) {
        let gain = self.gain;
        self.convert(points, coordinates, move |x, centre| T::of((x - centre) * gain));
    }

    /// The coordinates of some points of the space.
    pub(crate) fn enter(&self, points: &[f64]) -> Vec<f64> {
        let mut coordinates = vec![0.0; points.len()];
        self.enter_into(points, &mut coordinates);
        coordinates
    }

    /// The points of the space that have these coordinates.
    pub(crate) fn leave(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut points = vec![0.0; coordinates.len()];
        self.leave_into(coordinates, &mut points);
        points
    }

    /// Writes those points.
    pub(crate) fn leave_into(&self, coordinates: &[f64], points: &mut [f64]) {
        let size = self.gain.recip();
        self.convert(coordinates, points, move |x, centre| x * size + centre);
    }

    #[inline(always)]
    fn convert<T>(&self, from: &[f64], to: &mut [T], convert: impl Fn(f64, f64) -> T) {
        // Several narrow rows at a time fill the vectors.
        let centres = self.centre.repeat(256usize.div_ceil(self.columns()));
        nn_core::vectorized(
            #[inline(always)]
            move || {
                for (from, to) in from.chunks(centres.len()).zip(to.chunks_mut(centres.len())) {
                    for ((&from, to), &centre) in from.iter().zip(to).zip(&centres) {
                        *to = convert(from, centre);
                    }
                }
            },
        );
    }
}

/// Coordinates in `T`. Those far beyond all rows are drawn in until their squares are finite.
pub(crate) fn narrow<T: Real>(coordinates: &[f64]) -> Vec<T> {
    nn_core::vectorized(
        #[inline(always)]
        || {
            let (mut narrow, limit) =
                (vec![T::zero(); coordinates.len()], T::max_value().widen().sqrt() / 1e5);
            for (narrow, coordinate) in narrow.iter_mut().zip(coordinates) {
                *narrow = T::of(coordinate.clamp(-limit, limit));
            }
            narrow
        },
    )
}
