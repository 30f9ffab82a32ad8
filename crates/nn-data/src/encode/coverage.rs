//! Which rows the training data covers.

use super::picked;
use super::spread::Spread;
use crate::schema::require;
use crate::{Inputs, Kind, Result, Schema};

/// The share of rows like the training ones that the bounds aim to leave outside.
const FALSE_ALARMS: f64 = 0.005;
/// The least margin, as a share of the training range.
const LEAST_MARGIN: f64 = 0.05;

/// The values of one input that training covers, ends included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    /// The least.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

impl Bounds {
    fn finite(low: f64, high: f64) -> Self {
        Self { low: low.max(f64::MIN), high: high.min(f64::MAX) }
    }

    /// Whether `value` lies outside. A missing value does not.
    #[inline]
    pub fn excludes(self, value: f64) -> bool {
        (value < self.low) | (value > self.high)
    }
}

/// Bounds for each input of a schema. Those of categories exclude only [`Inputs::UNSEEN`].
#[derive(Debug, Clone, PartialEq)]
pub struct Coverage {
    bounds: Vec<Bounds>,
}

/// Which rows call for care, and which columns are at fault.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flags {
    /// For each row, whether an input is missing.
    pub filled: Vec<bool>,
    /// For each row, whether training does not cover it.
    pub out_of_range: Vec<bool>,
    /// For each of [`Schema::column_names`], the number of missing inputs.
    pub filled_by_column: Vec<usize>,
    /// For each of [`Schema::column_names`], the number of cells out of range.
    pub out_of_range_by_column: Vec<usize>,
}

impl Coverage {
    /// Bounds from outside, such as from a model file.
    ///
    /// # Errors
    /// Unless each input has finite bounds, in order.
    pub fn new(bounds: Vec<Bounds>, schema: &Schema) -> Result<Self> {
        let is_sound =
            |&Bounds { low, high }: &Bounds| low.is_finite() && high.is_finite() && low <= high;
        require(
            bounds.len() == schema.inputs.len() && bounds.iter().all(is_sound),
            "the bounds do not suit the inputs",
        )?;
        Ok(Self { bounds })
    }

    /// Fits to `rows` of `inputs`, or to all of them.
    ///
    /// A new row passes the extreme of `n` rows, at one of `2p` ends, with probability near
    /// `2p / n`. Beyond it, a tail of scale `s` thins as `exp(−margin / s)`. So each end gets the
    /// margin that brings the product down to half a percent, with `s` from its outermost values.
    /// Heavier tails show as training rows that stand further out than that, and widen it.
    ///
    /// # Panics
    /// If `inputs` are not those of `schema`, or have no such rows.
    pub fn fit(schema: &Schema, inputs: &Inputs<'_>, rows: Option<&[u32]>) -> Self {
        let ends = 2 * schema.inputs.iter().filter(|input| input.kind == Kind::Number).count();
        let (mut bounds, mut tails, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
        for (at, input) in schema.inputs.iter().enumerate() {
            if let Kind::Categories(names) = &input.kind {
                bounds.push(Bounds { low: 0.0, high: names.len() as f64 - 1.0 });
                continue;
            }
            let values = picked(&inputs.columns[at], rows, &mut scratch);
            let Spread { least, greatest, missing } = Spread::of(values);
            let present = values.len() - missing;
            let margin = LEAST_MARGIN * (greatest - least);
            bounds.push(Bounds { low: 0.0, high: 0.0 });
            if present > 0 {
                bounds[at] = Bounds::finite(least - margin, greatest + margin);
            }
            let scales = (ends as f64 / (present as f64 * FALSE_ALARMS)).ln();
            if scales > 0.0 && present > 1 {
                tails.push((at, scales, [1.0, -1.0].map(|sign| Tail::of(values, present, sign))));
            }
        }
        let all_tails = tails.iter().flat_map(|(.., both)| both);
        let seen = scales_seen(all_tails, rows.map_or(inputs.rows(), <[u32]>::len));
        for (at, scales, [lower, upper]) in tails {
            let reach = |tail: Tail| tail.extreme - scales.max(seen) * tail.scale;
            let Bounds { low, high } = bounds[at];
            bounds[at] = Bounds::finite(low.min(reach(lower)), high.max(-reach(upper)));
        }
        Self { bounds }
    }

    /// The bounds of each input.
    pub fn bounds(&self) -> &[Bounds] {
        &self.bounds
    }

    /// Flags every row of `inputs`.
    pub fn flags(&self, inputs: &Inputs<'_>) -> Flags {
        fn mark(flags: &mut [bool], values: &[f64], test: impl Fn(f64) -> bool) -> usize {
            let count = values.iter().filter(|&&value| test(value)).count();
            if count > 0 {
                flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag |= test(value));
            }
            count
        }
        let mut flags = Flags {
            filled: vec![false; inputs.rows()],
            out_of_range: vec![false; inputs.rows()],
            filled_by_column: Vec::new(),
            out_of_range_by_column: Vec::new(),
        };
        for (column, bounds) in inputs.columns.iter().zip(&self.bounds) {
            flags.filled_by_column.push(mark(&mut flags.filled, column, f64::is_nan));
            flags
                .out_of_range_by_column
                .push(mark(&mut flags.out_of_range, column, |x| bounds.excludes(x)));
        }
        for rows in &inputs.departures {
            rows.iter().for_each(|&row| flags.out_of_range[row] = true);
            flags.filled_by_column.push(0);
            flags.out_of_range_by_column.push(rows.len());
        }
        flags
    }
}

/// The lower end of a column, or of its negative.
struct Tail {
    extreme: f64,
    /// The row that has the extreme.
    row: usize,
    /// How far the few outermost values lie, on average, beyond the next.
    scale: f64,
    /// How many scales that row lies beyond the tail of the other rows.
    leap: f64,
}

impl Tail {
    /// The tail of `values` times `sign`. At least two are `present`.
    fn of(values: &[f64], present: usize, sign: f64) -> Self {
        let few = (present / 4).clamp(1, 8);
        let mut least = [f64::INFINITY; 10];
        let least = &mut least[..present.min(few + 2)];
        let mut row = 0;
        for (at, value) in values.iter().map(|value| sign * value).enumerate() {
            if value < least[least.len() - 1] {
                let place = least.partition_point(|&kept| kept <= value);
                least[place..].rotate_right(1);
                least[place] = value;
                row = if place == 0 { at } else { row };
            }
        }
        let scale = |tail: &[f64]| {
            tail.iter().map(|value| tail[tail.len() - 1] - value).sum::<f64>() / few as f64
        };
        let leap = (least[1] - least[0]) / scale(&least[1..]);
        // Ties, or too few rows, leave no scale to measure a leap by.
        let leap = if leap.is_finite() && few >= 4 { leap } else { 0.0 };
        Self { extreme: least[0], row, scale: scale(&least[..=few]), leap }
    }
}

/// The leap that only one training row in a hundred exceeds, stretched where the rows are too few
/// to show that. The worst row never counts, so one mistyped number does not widen every column.
fn scales_seen<'a>(tails: impl Iterator<Item = &'a Tail>, rows: usize) -> f64 {
    let mut leaps: Vec<_> = tails.map(|tail| (tail.leap, tail.row)).collect();
    leaps.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut counted = foldhash::HashSet::default();
    let mut worst_of_rows = leaps.into_iter().filter(|&(_, row)| counted.insert(row));
    let skipped = (rows / 100).max(1);
    let share_beyond = (skipped + 1) as f64 / (rows + 1) as f64;
    // Such tails thin at least as the square of the distance.
    let stretch = (share_beyond / (1.5 * FALSE_ALARMS)).sqrt();
    worst_of_rows.nth(skipped).map_or(0.0, |(leap, _)| stretch * leap)
}
