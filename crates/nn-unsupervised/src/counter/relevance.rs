//! A scaling under which the inputs that tell most about the targets count most in distances.

use nn_core::nalgebra::DMatrix;
use nn_core::{InputError, Scaler};
use rayon::prelude::*;

use super::wanted::Wanted;
use crate::columns::moments;

/// Equal parts of a column's range, within which the targets are averaged.
const BINS: usize = 8;
/// A column that tells nothing alone may still tell much beside another.
const LEAST_WEIGHT: f64 = 0.2;
/// About this many rows are looked at.
const SAMPLE_ROWS: usize = 20_000;

/// Maps each column's range onto `0..weight`, where the most telling column has weight 1.
pub(super) fn scaler(inputs: &DMatrix<f64>, wanted: Wanted) -> Result<Scaler, InputError> {
    let (rows, by_range) = (inputs.nrows(), Scaler::onto(&moments(inputs)?, 0.0, 1.0));
    let stride = rows.div_ceil(SAMPLE_ROWS);
    let outputs = wanted.spreads(stride);
    let relevance_of = |(column, cells): (usize, &[f64])| {
        let (least, factor) = (by_range.offsets()[column], by_range.spreads()[column].recip());
        let sample = (0..rows).step_by(stride).map(|row| (row, (cells[row] - least) * factor));
        correlation_ratio(sample, wanted, &outputs)
    };
    let columns = inputs.as_slice().par_chunks_exact(rows).with_min_len(SAMPLE_ROWS.div_ceil(rows));
    let relevances: Vec<f64> = columns.enumerate().map(relevance_of).collect();
    let greatest = relevances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);

    let weight =
        |relevance: f64| LEAST_WEIGHT + (1.0 - LEAST_WEIGHT) * (relevance / greatest).powf(1.5);
    let spreads =
        by_range.spreads().iter().zip(relevances).map(|(spread, found)| spread / weight(found));
    Scaler::new(by_range.offsets().to_vec(), spreads.collect())
}

/// Pearson's η, but for a factor that all columns share: the root of the standardised outputs'
/// variance between the bins of some `cells` from 0 to 1. Each cell comes with its row, and each of
/// the `outputs` is a mean and a deviation.
fn correlation_ratio(
    cells: impl Iterator<Item = (usize, f64)>,
    wanted: Wanted,
    outputs: &[(f64, f64)],
) -> f64 {
    let (mut sums, mut sizes) = (vec![0.0; BINS * wanted.count], [0.0f64; BINS]);
    for (row, cell) in cells {
        if cell.is_nan() {
            continue;
        }
        let bin = usize::from((cell * BINS as f64) as u8).min(BINS - 1);
        wanted.add_to(row, &mut sums[bin * wanted.count..]);
        sizes[bin] += 1.0;
    }
    let of_bin = |(sums, size): (&[f64], f64)| {
        let varying = sums.iter().zip(outputs).filter(|(_, (_, deviation))| *deviation > 0.0);
        let squares =
            varying.map(|(sum, (mean, deviation))| ((sum - size * mean) / deviation).powi(2));
        squares.sum::<f64>() / size.max(1.0)
    };
    sums.chunks_exact(wanted.count).zip(sizes).map(of_bin).sum::<f64>().sqrt()
}
