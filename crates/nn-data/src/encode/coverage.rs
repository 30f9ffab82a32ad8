//! Which rows the training data covers.

use super::picked;
use super::spread::{Spread, present_sample};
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
    ///
    /// # Panics
    /// If `inputs` are not those of `schema`, or have no such rows.
    pub fn fit(schema: &Schema, inputs: &Inputs<'_>, rows: Option<&[u32]>) -> Self {
        let ends = 2 * schema.inputs.iter().filter(|input| input.kind == Kind::Number).count();
        let mut scratch = Vec::new();
        let bounds =
            schema.inputs.iter().zip(&inputs.columns).map(|(input, column)| match &input.kind {
                Kind::Number => number_bounds(picked(column, rows, &mut scratch), ends),
                Kind::Categories(names) => Bounds { low: 0.0, high: names.len() as f64 - 1.0 },
            });
        Self { bounds: bounds.collect() }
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

fn number_bounds(values: &[f64], ends: usize) -> Bounds {
    let Spread { least, greatest, missing } = Spread::of(values);
    let present = values.len() - missing;
    if present == 0 {
        return Bounds { low: 0.0, high: 0.0 };
    }
    let scales_out = (ends as f64 / (present as f64 * FALSE_ALARMS)).ln();
    let mut margins = [LEAST_MARGIN * (greatest - least); 2];
    if scales_out > 0.0 && present > 1 {
        let mut values = present_sample(values, missing, usize::MAX);
        for margin in &mut margins {
            *margin = margin.max(scales_out * lower_tail_scale(&mut values));
            values.iter_mut().for_each(|value| *value = -*value);
        }
    }
    Bounds { low: (least - margins[0]).max(f64::MIN), high: (greatest + margins[1]).min(f64::MAX) }
}

/// How far the few least of `values` lie, on average, below the next.
fn lower_tail_scale(values: &mut [f64]) -> f64 {
    let few = (values.len() / 4).clamp(1, 8);
    let (tail, &mut next, _) = values.select_nth_unstable_by(few, f64::total_cmp);
    tail.iter().map(|value| next - value).sum::<f64>() / few as f64
}
