//! Which rows the training data covers.

use nn_core::vectorized;

use super::selection::Selection;
use super::spread::{Spread, count};
use super::tail::Tail;
use crate::schema::require;
use crate::{Inputs, Kind, Result, Schema, parallel};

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
    fn excludes(self, value: f64) -> bool {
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
#[non_exhaustive]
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
        let (rows, width) = (Selection::new(inputs, rows), schema.inputs.len());
        let extents =
            parallel::map(0..width, width * rows.len(), |at| match &schema.inputs[at].kind {
                Kind::Number => Extent::of(&rows.of(&inputs.columns[at]), ends),
                Kind::Categories(names) => Extent::exactly(0.0, names.len() as f64 - 1.0),
            });
        let tails = extents.iter().flat_map(|extent| &extent.tails).flat_map(|(_, both)| both);
        let seen = scales_seen(tails, rows.len());
        Self { bounds: extents.iter().map(|extent| extent.bounds(seen)).collect() }
    }

    /// The bounds of each input.
    pub fn bounds(&self) -> &[Bounds] {
        &self.bounds
    }

    /// Flags every row of `inputs`.
    pub fn flags(&self, inputs: &Inputs<'_>) -> Flags {
        fn mark(flags: &mut [bool], values: &[f64], test: impl Fn(f64) -> bool) -> usize {
            let found = count(values, &test);
            if found > 0 {
                vectorized(
                    #[inline(always)]
                    || flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag |= test(value)),
                );
            }
            found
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

/// What one input shows of its own bounds.
struct Extent {
    /// The range, with the least margin.
    plain: Bounds,
    /// If the rows are too few for that margin: the scales to add, and the lower and upper tail.
    tails: Option<(f64, [Tail; 2])>,
}

impl Extent {
    fn exactly(low: f64, high: f64) -> Self {
        Self { plain: Bounds::finite(low, high), tails: None }
    }

    /// That of numbers, in a table whose inputs have `ends` ends between them.
    fn of(values: &[f64], ends: usize) -> Self {
        let present = values.len() - count(values, f64::is_nan);
        if present == 0 {
            return Self::exactly(0.0, 0.0);
        }
        let spread = Spread::of(values);
        let (least, greatest) = (spread.least(), spread.greatest());
        let margin = LEAST_MARGIN * (greatest - least);
        let scales = (ends as f64 / (present as f64 * FALSE_ALARMS)).ln();
        let tail = |(sign, lanes)| Tail::of(values, present, sign, lanes);
        let tails = (scales > 0.0 && present > 1)
            .then(|| (scales, [(1.0, spread.lows), (-1.0, spread.highs)].map(tail)));
        Self { tails, ..Self::exactly(least - margin, greatest + margin) }
    }

    /// The bounds, reaching at least `seen` scales beyond each tail.
    fn bounds(&self, seen: f64) -> Bounds {
        let Some((scales, [lower, upper])) = &self.tails else { return self.plain };
        let reach = |tail: &Tail| tail.extreme - scales.max(seen) * tail.scale;
        Bounds::finite(self.plain.low.min(reach(lower)), self.plain.high.max(-reach(upper)))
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
