//! Weights for several designs, and a calibration, from their predictions for held-out rows.

use nn_core::nalgebra::{DMatrix, DVector};

use crate::model::sharpen;
use crate::train::problem::Part;
use nn_core::Scaler;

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
        let wanted = part.wanted();
        // Each target counts alike, whatever its unit. For classes this is the Brier score, which
        // follows accuracy more closely than the log loss does, and leaves confidence to calibration.
        let scaler = match part.problem.classifies() {
            true => Scaler::identity(wanted.ncols()),
            false => Scaler::standard(&part.target_moments()),
        };
        let roots = part.row_weights().map(|weights| DVector::from(weights).map(f64::sqrt));
        let error = |outputs: &DMatrix<f64>| -> f64 {
            let mut gaps = outputs - &wanted;
            if let Some(roots) = &roots {
                gaps.column_iter_mut().for_each(|mut gaps| gaps.component_mul_assign(roots));
            }
            gaps.column_iter()
                .zip(scaler.spreads())
                .map(|(gaps, &spread)| (gaps / spread).norm_squared())
                .sum()
        };
        let picks = if single { 1 } else { PICKS };
        let (mut sum, mut shares) =
            (DMatrix::zeros(wanted.nrows(), wanted.ncols()), vec![0.0; predictions.len()]);
        // Designs that the rows cannot tell from the best are picked first, so that chance decides less.
        let errors: Vec<f64> = predictions.iter().map(error).collect();
        let mut tied: Vec<usize> = (0..errors.len()).collect();
        tied.sort_by(|&a, &b| errors[a].total_cmp(&errors[b]));
        let tie = errors[tied[0]] * (1.0 + 1.5 / (wanted.nrows() as f64).sqrt());
        tied.retain(|&at| errors[at] <= tie);
        for count in 1..=picks {
            let helpful = || {
                least(0..predictions.len(), |at| error(&((&sum + &predictions[at]) / count as f64)))
            };
            let best = tied.get(count - 1).copied().unwrap_or_else(helpful);
            sum += &predictions[best];
            shares[best] += 1.0 / picks as f64;
        }
        Self { shares, sharpness: calibration(part, &(sum / picks as f64)) }
    }
}

/// The power that best calibrates a classifier's `outputs` for the rows of `part` (temperature
/// scaling), or 1 for numbers.
pub(super) fn calibration(part: Part, outputs: &DMatrix<f64>) -> f64 {
    let power = |step: i32| 2f64.powf(f64::from(step) / 8.0);
    // On few rows, all right, any sharper answer would look better; so a prior holds it near 1.
    let penalised = |step: i32| {
        let mut sharpened = outputs.clone();
        sharpen(&mut sharpened, power(step));
        part.loss(&sharpened) * part.rows.len() as f64 + 4.0 * power(step).ln().powi(2)
    };
    if !part.problem.classifies() {
        return 1.0;
    }
    let coarse = least((-16..=12).step_by(4), penalised);
    power(least(coarse - 2..=coarse + 2, penalised))
}

/// The first of `choices` with the least cost.
fn least<T: Copy>(choices: impl Iterator<Item = T>, cost: impl Fn(T) -> f64) -> T {
    let costs = choices.map(|choice| (choice, cost(choice)));
    costs.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a choice").0
}
