//! A scaling under which the inputs that tell most about the targets count most in distances.

use nn_core::nalgebra::DMatrix;
use nn_core::{InputError, Moments, Scaler};

use crate::rows::column_moments;

/// Equal parts of a column's range, within which the targets are averaged.
const BINS: usize = 8;
/// A column that tells nothing alone may still tell much beside another.
const LEAST_WEIGHT: f64 = 0.2;
/// About this many rows are looked at.
const SAMPLE_ROWS: usize = 20_000;

/// Maps each column's range onto `0..weight`, where the most telling column has weight 1.
///
/// `wanted` holds the outputs row after row.
pub(super) fn scaler(inputs: &DMatrix<f64>, wanted: &[f64]) -> Result<Scaler, InputError> {
    let (rows, count) = (inputs.nrows(), wanted.len() / inputs.nrows());
    let by_range = Scaler::onto(&column_moments(inputs), 0.0, 1.0);
    let stride = rows.div_ceil(SAMPLE_ROWS);
    let sample: Vec<f64> = wanted.chunks_exact(count).step_by(stride).flatten().copied().collect();
    let mut targets = DMatrix::from_vec(count, sample.len() / count, sample);
    let standard = Scaler::standard(&Moments::of_columns(&targets.transpose()));
    targets = targets.map_with_location(|target, _, value| standard.scale(target, value));
    let relevance_of = |column: usize| {
        let cells = inputs.as_slice()[column * rows..][..rows].iter().step_by(stride);
        correlation_ratio(cells.map(|&cell| by_range.scale(column, cell)), &targets)
    };
    let relevances: Vec<f64> = (0..inputs.ncols()).map(relevance_of).collect();
    let greatest = relevances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);

    let weight =
        |relevance: f64| LEAST_WEIGHT + (1.0 - LEAST_WEIGHT) * (relevance / greatest).powf(1.5);
    let spreads =
        by_range.spreads().iter().zip(relevances).map(|(spread, found)| spread / weight(found));
    Scaler::new(by_range.offsets().to_vec(), spreads.collect())
}

/// The root of the targets' variance between the bins of some `cells` from 0 to 1 (Pearson's η).
/// `targets` has a column for each row, and is standardised.
fn correlation_ratio(cells: impl Iterator<Item = f64>, targets: &DMatrix<f64>) -> f64 {
    let count = targets.nrows();
    let (mut sums, mut sizes) = (vec![0.0; BINS * count], [0.0f64; BINS]);
    for (cell, targets) in cells.zip(targets.as_slice().chunks_exact(count)) {
        if !cell.is_nan() {
            let bin = ((cell * BINS as f64) as usize).min(BINS - 1);
            sums[bin * count..].iter_mut().zip(targets).for_each(|(sum, target)| *sum += target);
            sizes[bin] += 1.0;
        }
    }
    let of_bin =
        |(sums, size): (&[f64], f64)| sums.iter().map(|sum| sum * sum).sum::<f64>() / size.max(1.0);
    (sums.chunks_exact(count).zip(sizes).map(of_bin).sum::<f64>() / targets.len() as f64).sqrt()
}
