//! Weights for several designs, and a calibration, from their predictions for held-out rows.

use nn_core::nalgebra::DMatrix;

use crate::metrics::LEAST_PROBABILITY;
use crate::model::sharpen;
use crate::train::problem::Part;

/// Shares are multiples of one over this.
const PICKS: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Blend {
    pub(super) shares: Vec<f64>,
    pub(super) sharpness: f64,
}

impl Blend {
    /// Ensemble selection (Caruana and others 2004): again and again, add the design that helps most.
    /// `predictions` has each design's for the rows of `part`. With `single`, one design is picked.
    pub(super) fn fit(part: Part, predictions: &[DMatrix<f64>], single: bool) -> Self {
        let (wanted, classifies) = (part.wanted(), part.problem.classifies());
        let spreads: Vec<f64> =
            nn_core::Scaler::standard(&part.target_moments()).spreads().to_vec();
        // Each target counts alike, whatever its unit.
        let error = |outputs: &DMatrix<f64>| -> f64 {
            let term = |(at, (&y, &d)): (usize, (&f64, &f64))| match classifies {
                true if d > 0.0 => -y.max(LEAST_PROBABILITY).ln(),
                true => 0.0,
                false => ((y - d) / spreads[at / wanted.nrows()]).powi(2),
            };
            outputs.iter().zip(&wanted).enumerate().map(term).sum()
        };
        let picks = if single { 1 } else { PICKS };
        let (mut sum, mut shares) =
            (DMatrix::zeros(wanted.nrows(), wanted.ncols()), vec![0.0; predictions.len()]);
        for count in 1..=picks {
            let best = least(0..predictions.len(), |at| {
                error(&((&sum + &predictions[at]) / count as f64))
            });
            sum += &predictions[best];
            shares[best] += 1.0 / picks as f64;
        }
        let mean = sum / picks as f64;
        // Temperature scaling. On few rows, all right, any sharper answer would look better; so a
        // prior holds the power near 1.
        let power = |step: i32| 2f64.powf(f64::from(step) / 8.0);
        let penalised = |step: i32| {
            let mut sharpened = mean.clone();
            sharpen(&mut sharpened, power(step));
            error(&sharpened) + 4.0 * power(step).ln().powi(2)
        };
        Self { shares, sharpness: if classifies { power(least(-16..=12, penalised)) } else { 1.0 } }
    }
}

/// The first of `choices` with the least cost.
fn least<T: Copy>(choices: impl Iterator<Item = T>, cost: impl Fn(T) -> f64) -> T {
    let costs = choices.map(|choice| (choice, cost(choice)));
    costs.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a choice").0
}
