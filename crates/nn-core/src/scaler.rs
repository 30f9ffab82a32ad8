//! Column statistics, and the affine scaling that learners derive from them.

use nalgebra::DMatrix;

use crate::check::{self, InputError};
use crate::parallel::{self, blocks};
use crate::{Columns, vectorized};

/// The statistics of one column. Those of two blocks of rows [`merge`](Self::merge) exactly.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Moments {
    /// The number of cells that are not missing, or their total weight.
    pub count: f64,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation, dividing by `count`. The variance could overflow.
    pub deviation: f64,
    /// The least of them.
    pub min: f64,
    /// The greatest of them.
    pub max: f64,
}

impl Moments {
    /// The statistics of no values.
    pub const EMPTY: Self =
        Self { count: 0.0, mean: 0.0, deviation: 0.0, min: f64::MAX, max: f64::MIN };

    /// The statistics of `values`, skipping NaN.
    pub fn of(values: &[f64]) -> Self {
        Self::measure(values, values, |value, _| if value.is_nan() { 0.0 } else { 1.0 })
    }

    /// The statistics of `values`, each counted `weights[i]` times, skipping NaN.
    pub fn weighted(values: &[f64], weights: &[f64]) -> Self {
        Self::measure(values, weights, |value, weight| if value.is_nan() { 0.0 } else { weight })
    }

    /// The statistics of each column, skipping NaN.
    pub fn of_columns(matrix: &DMatrix<f64>) -> Vec<Self> {
        let rows = matrix.nrows();
        parallel::map(0..matrix.ncols(), matrix.len(), |at| {
            Self::of(&matrix.as_slice()[at * rows..][..rows])
        })
    }

    /// The statistics of each column under any row weights, or else the place of a cell that is
    /// not finite. `name` is what the error calls the columns.
    pub fn of_finite(
        name: &'static str,
        columns: &dyn Columns,
        weights: Option<&[f64]>,
    ) -> Result<Vec<Self>, InputError> {
        /// Cells that stay in the cache from one pass over them to the next.
        const STRETCH: usize = 1 << 14;
        let of_column = |column| {
            let (mut all, mut room) = (Self::EMPTY, Vec::new());
            for rows in blocks(0..columns.shape().0, STRETCH) {
                let values = columns.cells(column, rows.clone(), &mut room);
                check::count("cells in a stretch of a column", rows.len(), values.len())?;
                if let Some(at) = check::first_not_finite(values) {
                    let (row, value) = (rows.start + at, values[at]);
                    return Err(InputError::NotFinite { name, row, column, value });
                }
                all = all.merge(match weights {
                    Some(weights) => Self::weighted(values, &weights[rows]),
                    None => Self::measure(values, values, |_, _| 1.0),
                });
            }
            Ok(all)
        };
        let (rows, count) = columns.shape();
        parallel::map(0..count, rows.saturating_mul(count), of_column).into_iter().collect()
    }

    fn measure(values: &[f64], weights: &[f64], weigh: impl Fn(f64, f64) -> f64 + Copy) -> Self {
        let [counts, lows, highs] = fold_lanes(
            values,
            weights,
            [0.0, f64::MAX, f64::MIN],
            move |[count, low, high], value, weight| {
                let weight = weigh(value, weight);
                let (below, above) =
                    ((weight > 0.0) & (value < low), (weight > 0.0) & (value > high));
                [count + weight, if below { value } else { low }, if above { value } else { high }]
            },
        );
        let count: f64 = counts.iter().sum();
        if count == 0.0 {
            return Self::EMPTY;
        }
        let (min, max) =
            (lows.into_iter().fold(f64::MAX, f64::min), highs.into_iter().fold(f64::MIN, f64::max));
        // Measured in half-ranges, no sum overflows or vanishes whatever the unit.
        let half = max / 2.0 - min / 2.0;
        if half < f64::MIN_POSITIVE {
            return Self { count, mean: min, deviation: 0.0, min, max };
        }
        let per_half = half.recip();
        let about = |centre: f64| {
            let sums =
                fold_lanes(values, weights, [0.0; 2], move |[first, second], value, weight| {
                    let weight = weigh(value, weight);
                    let gap = (if weight > 0.0 { value } else { centre } - centre) * per_half;
                    [first + weight * gap, second + weight * gap * gap]
                });
            let [first, second] = sums.map(|lanes| lanes.iter().sum::<f64>() / count);
            (centre + half * first, second - first * first)
        };
        let (mean, variance) = about(min / 2.0 + max / 2.0);
        // A variance that is small beside the range has lost digits in that subtraction.
        let (mean, variance) = if variance < 1e-3 { about(mean) } else { (mean, variance) };
        Self { count, mean, deviation: half * variance.max(0.0).sqrt(), min, max }
    }

    /// The statistics of both sets of values together (Chan, Golub and LeVeque).
    pub fn merge(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { other } else { self };
        }
        let count = self.count + other.count;
        let (ours, theirs, gap) = (self.count / count, other.count / count, other.mean - self.mean);
        let within = (ours.sqrt() * self.deviation).hypot(theirs.sqrt() * other.deviation);
        Self {
            count,
            mean: self.mean + theirs * gap,
            deviation: within.hypot((ours * theirs).sqrt() * gap),
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// Whether the values are all the same, or there are none.
    pub fn is_constant(&self) -> bool {
        self.deviation < f64::MIN_POSITIVE
    }
}

/// The rows of running results that [`fold_lanes`] keeps.
const LANES: usize = 32;

/// Folds values and their weights into `N` results in each lane.
#[inline(always)]
fn fold_lanes<const N: usize>(
    values: &[f64],
    weights: &[f64],
    start: [f64; N],
    step: impl Fn([f64; N], f64, f64) -> [f64; N],
) -> [[f64; LANES]; N] {
    vectorized(
        #[inline(always)]
        move || {
            let mut results = start.map(|value| [value; LANES]);
            // A loop of unknown length is vectorised as a whole; unrolled, its selects would not be.
            for (values, weights) in values.chunks(LANES).zip(weights.chunks(LANES)) {
                for (lane, (&value, &weight)) in (0..LANES).zip(values.iter().zip(weights)) {
                    let after = step(std::array::from_fn(|at| results[at][lane]), value, weight);
                    for at in 0..N {
                        results[at][lane] = after[at];
                    }
                }
            }
            results
        },
    )
}

/// Maps each column by `(x − offset) / spread`. A constant column is only shifted.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scaler {
    offsets: Vec<f64>,
    spreads: Vec<f64>,
}

impl Scaler {
    /// A scaler from stored numbers: finite offsets, and as many positive spreads.
    pub fn new(offsets: Vec<f64>, spreads: Vec<f64>) -> Result<Self, InputError> {
        check::count("spreads", offsets.len(), spreads.len())?;
        check::finite("offsets", &offsets, 1)?;
        spreads.iter().try_for_each(|&spread| check::positive("a spread", spread))?;
        Ok(Self { offsets, spreads })
    }

    /// Leaves `columns` columns as they are.
    pub fn identity(columns: usize) -> Self {
        Self { offsets: vec![0.0; columns], spreads: vec![1.0; columns] }
    }

    /// Gives each column mean 0 and standard deviation 1.
    pub fn standard(columns: &[Moments]) -> Self {
        let spread = |column: &Moments| if column.is_constant() { 1.0 } else { column.deviation };
        let (offsets, spreads) = columns.iter().map(|column| (column.mean, spread(column))).unzip();
        Self { offsets, spreads }
    }

    /// Maps each column's range onto `low..high`, and a constant to the middle of that.
    pub fn onto(columns: &[Moments], low: f64, high: f64) -> Self {
        let fit = |column: &Moments| {
            if column.is_constant() {
                return (column.mean - (low + high) / 2.0, 1.0);
            }
            let spread = column.max / (high - low) - column.min / (high - low);
            (column.min - low * spread, spread)
        };
        let (offsets, spreads) = columns.iter().map(fit).unzip();
        Self { offsets, spreads }
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.offsets.len()
    }

    /// What is subtracted from each column.
    pub fn offsets(&self) -> &[f64] {
        &self.offsets
    }

    /// What each column is then divided by.
    pub fn spreads(&self) -> &[f64] {
        &self.spreads
    }

    /// A value of `column` in scaled units.
    #[inline(always)]
    pub fn scale(&self, column: usize, value: f64) -> f64 {
        (value - self.offsets[column]) * self.spreads[column].recip()
    }

    /// A scaled value of `column` in the column's own units.
    #[inline(always)]
    pub fn unscale(&self, column: usize, scaled: f64) -> f64 {
        scaled * self.spreads[column] + self.offsets[column]
    }

    /// Writes `values` of `column` to the start of `line` in scaled units, and zeros after them.
    ///
    /// # Panics
    /// If `line` is shorter than `values`.
    pub fn scale_into<T: crate::Real>(&self, column: usize, values: &[f64], line: &mut [T]) {
        let (offset, factor) = (self.offsets[column], self.spreads[column].recip());
        let (used, padding) = line.split_at_mut(values.len());
        vectorized(
            #[inline(always)]
            || used.iter_mut().zip(values).for_each(|(out, x)| *out = T::of((x - offset) * factor)),
        );
        padding.fill(T::zero());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTBOOK: [f64; 8] = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0];

    fn assert_textbook(found: Moments, unit: f64) {
        let found = [found.mean, found.deviation, found.min, found.max];
        for (found, wanted) in found.into_iter().zip([5.0, 2.0, 2.0, 9.0]) {
            assert!((found / unit - wanted).abs() < 1e-14, "{found} is not {wanted} × {unit}");
        }
    }

    #[test]
    fn moments_hold_in_any_unit() {
        for unit in [1e-300, 1e-20, 1.0, 1e300] {
            assert_textbook(Moments::of(&TEXTBOOK.map(|value| value * unit).repeat(5)), unit);
        }
    }

    #[test]
    fn weights_gaps_and_blocks_give_the_same_moments() {
        let values = [2.0, 4.0, f64::NAN, 5.0, 7.0, 9.0, 100.0];
        assert_textbook(Moments::weighted(&values, &[1.0, 3.0, 1.0, 2.0, 1.0, 1.0, 0.0]), 1.0);
        let blocks = TEXTBOOK.chunks(3).map(Moments::of);
        assert_textbook(blocks.fold(Moments::EMPTY, Moments::merge), 1.0);
    }

    #[test]
    fn a_constant_column_is_only_shifted() {
        let scaler = Scaler::standard(&[Moments::of(&[14.62; 37])]);
        assert_eq!((scaler.offsets(), scaler.spreads()), (&[14.62][..], &[1.0][..]));
    }

    #[test]
    fn onto_maps_the_extremes_to_the_given_ends() {
        let scaler = Scaler::onto(&[Moments::of(&[-20.0, 3.0, 20.0])], 0.25, 0.75);
        assert_eq!([scaler.unscale(0, 0.25), scaler.scale(0, 20.0)], [-20.0, 0.75]);
    }
}
