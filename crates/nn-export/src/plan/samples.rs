//! Rows to show and to check an export with, and the model's own answers for them.

use nn_model::data::{Bounds, Kind, Step};
use nn_model::{Learner, Model, Result};

use super::Plan;
use crate::text::round_within;

/// Rows, and what the model itself answers.
pub(crate) struct Samples {
    pub(crate) rows: Vec<Vec<f64>>,
    pub(crate) answers: Vec<Vec<f64>>,
}

/// The range of each column of `rows`.
pub(crate) fn spreads(rows: &[Vec<f64>]) -> Vec<f64> {
    let spread = |column: usize| {
        let moments = nn_core::Moments::of(&rows.iter().map(|row| row[column]).collect::<Vec<_>>());
        (moments.max - moments.min).max(0.0)
    };
    (0..rows[0].len()).map(spread).collect()
}

impl Plan<'_> {
    /// The example, the example without its first input, and rows from all over the covered ranges.
    pub(crate) fn samples(&self, count: usize) -> Result<Samples> {
        /// Multiples of the golden ratio spread evenly, and repeat no pattern.
        const STRIDE: f64 = 0.618_033_988_749_895;
        let scattered = |row: usize| {
            let cell = |(at, &Bounds { low, high }): (usize, &Bounds)| {
                let share = (STRIDE * (row * (at + 1) + at * at) as f64).fract();
                match self.categories(at).len() {
                    0 => low * (1.0 - share) + high * share,
                    categories => (share * categories as f64).floor(),
                }
            };
            self.bounds().iter().enumerate().map(cell).collect()
        };
        let mut rows = vec![self.example.clone(); 2];
        rows[1][0] = f64::NAN;
        rows.extend((2..count).map(scattered));
        let answers = rows.iter().map(|row| self.answer(row)).collect::<Result<_>>()?;
        Ok(Samples { rows, answers })
    }

    /// The model's outputs for one row, by its own code.
    fn answer(&self, row: &[f64]) -> Result<Vec<f64>> {
        let encoding = &self.model.ensemble().members[0].encoding;
        let mut encoded = vec![0.0; encoding.width()];
        encoding.apply_row(row, &mut encoded);
        Ok(match self.model.learner() {
            Learner::Map { map, .. } => match map.predict_row(&encoded)? {
                Some(place) => vec![place.unit as f64, place.distance],
                None => vec![f64::NAN; 2],
            },
            Learner::Hebb(layer) => layer.predict_row(&encoded)?,
            _ => self.model.predict_row(row)?,
        })
    }
}

/// Each input's median or commonest category. A map knows neither, so it gives its busiest unit.
pub(super) fn example(model: &Model) -> Vec<f64> {
    let features = model.ensemble().members[0].encoding.features();
    let mut typical: Vec<f64> = features.iter().map(|f| f.step.apply(f64::NAN)).collect();
    let map = match model.learner() {
        Learner::Map { map, .. } => Some(map),
        Learner::Counter(counter) => Some(counter.map()),
        _ => None,
    };
    if let Some(map) = map.filter(|map| !map.parts().space.normalizes()) {
        let hits = &map.parts().hits;
        let busiest = (0..hits.len()).max_by_key(|&unit| hits[unit]).unwrap_or(0);
        typical = map.unscaled_weights().row(busiest).iter().copied().collect();
    }
    let bounds = model.coverage().bounds();
    let mut row: Vec<_> = bounds.iter().map(|ends| ends.low / 2.0 + ends.high / 2.0).collect();
    let mut best_shares = vec![0.0; row.len()];
    for (input, cell) in model.schema().inputs.iter().zip(&mut row) {
        *cell = if input.kind == Kind::Number { *cell } else { 0.0 };
    }
    for (feature, value) in features.iter().zip(typical).filter(|(_, value)| !value.is_nan()) {
        let at = feature.input;
        match feature.step {
            Step::Number { .. } => row[at] = value,
            Step::Ramp { low, high, .. } if value > 0.0 => row[at] = low + value * (high - low),
            Step::Is { category, .. } => {
                // The first of two categories has no column of its own.
                let rival = if bounds[at].high == 1.0 { 0.5 } else { best_shares[at] };
                if value > rival {
                    (row[at], best_shares[at]) = (f64::from(category), value);
                }
            }
            _ => {}
        }
    }
    let rounded = |(value, &Bounds { low, high }): (f64, &Bounds)| {
        round_within(value, (high - low).min(value.abs()) / 200.0).clamp(low, high)
    };
    let is_number = model.schema().inputs.iter().map(|input| input.kind == Kind::Number);
    let cells = row.into_iter().zip(bounds).zip(is_number);
    cells.map(|(cell, is_number)| if is_number { rounded(cell) } else { cell.0 }).collect()
}
