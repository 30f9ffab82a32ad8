//! Fitting an encoding to training rows.

use super::selection::Selection;
use super::spread::{Spread, count, median, quantile, sample};
use super::{Encoding, Feature, Step, is_span};
use crate::schema::is_missing_informative;
use crate::{Inputs, Kind, Schema, parallel};

/// Medians and quantiles are exact up to this many rows, and come from a sample this large beyond.
const SAMPLE_ROWS: usize = 4096;

/// The choices in fitting an [`Encoding`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct EncodingOptions {
    /// Spread each number over this many ramps between its quantiles; 0 leaves it whole. Equal
    /// quantiles are merged, so an input with few values gets fewer.
    pub ramps: usize,
    /// Leave missing cells and unseen categories as NaN, for a learner that skips them.
    pub keep_missing: bool,
}

impl Encoding {
    /// Fits to `rows` of `inputs`, or to all of them. No other row has any effect.
    ///
    /// Every input gets at least one column. One more marks its missing cells, if at least five
    /// of the rows and one in a thousand are missing, and as many are not.
    ///
    /// # Panics
    /// If `inputs` are not those of `schema`, or have no such rows.
    pub fn fit(
        schema: &Schema,
        inputs: &Inputs<'_>,
        rows: Option<&[u32]>,
        options: EncodingOptions,
    ) -> Self {
        let rows = Selection::new(inputs, rows);
        let steps_of = |input: usize| {
            let values = &*rows.of(&inputs.columns[input]);
            let missing = count(values, f64::is_nan);
            let mut steps = match &schema.inputs[input].kind {
                Kind::Number => number_steps(values, missing, options),
                Kind::Categories(names) => category_steps(values, names.len(), options),
            };
            if !options.keep_missing && is_missing_informative(missing, values.len()) {
                steps.push(Step::WasMissing);
            }
            steps.into_iter().map(move |step| Feature { input, step })
        };
        let width = schema.inputs.len();
        let features = parallel::map(0..width, width * rows.len(), steps_of);
        Self { features: features.into_iter().flatten().collect() }
    }
}

fn number_steps(values: &[f64], missing: usize, options: EncodingOptions) -> Vec<Step> {
    if options.keep_missing && options.ramps == 0 {
        return vec![Step::Number { fill: f64::NAN }];
    }
    let sample = sample(values, missing, SAMPLE_ROWS);
    let centre = if options.keep_missing { f64::NAN } else { median(&sample) };
    let mut steps = Vec::new();
    if options.ramps > 0 && missing < values.len() {
        let mut sample: Vec<_> = sample.iter().copied().filter(|value| !value.is_nan()).collect();
        sample.sort_unstable_by(f64::total_cmp);
        let spread = Spread::of(values);
        let mut low = spread.least();
        let inner =
            (1..options.ramps).map(|knot| quantile(&sample, knot as f64 / options.ramps as f64));
        for high in inner.chain([spread.greatest()]) {
            if is_span(low, high) {
                let fill = Step::Ramp { low, high, fill: f64::NAN }.apply(centre);
                steps.push(Step::Ramp { low, high, fill });
                low = high;
            }
        }
    }
    if steps.is_empty() {
        steps.push(Step::Number { fill: centre });
    }
    steps
}

fn category_steps(values: &[f64], categories: usize, options: EncodingOptions) -> Vec<Step> {
    let mut counts = vec![0_usize; categories];
    values
        .iter()
        .filter(|&&value| value >= 0.0)
        .for_each(|&value| counts[value as u32 as usize] += 1);
    let total = counts.iter().sum::<usize>().max(1) as f64;
    let seen: Vec<_> = (0..categories).filter(|&category| counts[category] > 0).collect();
    let encoded = match seen.as_slice() {
        [] => &[0],
        // The first of two is told by the second's absence.
        [_, second] => std::slice::from_ref(second),
        all => all,
    };
    let step = |&category: &usize| Step::Is {
        category: category as u32,
        fill: if options.keep_missing { f64::NAN } else { counts[category] as f64 / total },
    };
    encoded.iter().map(step).collect()
}
