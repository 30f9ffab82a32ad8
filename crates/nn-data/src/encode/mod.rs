//! From inputs to the matrix that a learner takes.

mod coverage;
mod fit;
mod selection;
mod spread;
mod tail;

pub use coverage::{Bounds, Coverage, Flags};
pub use fit::EncodingOptions;
use nn_core::nalgebra::DMatrix;
use nn_core::vectorized;

use self::selection::Selection;
use crate::schema::require;
use crate::{Inputs, Kind, Result, Schema, parallel};

/// How one encoded column comes from an input's value `x`, as [`Inputs`] holds it.
///
/// `fill` is the result for a missing cell. It is NaN in an encoding that keeps them missing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    /// `x` itself.
    Number {
        /// The median of the training rows.
        fill: f64,
    },
    /// 1 if `x` is missing, and 0 if not.
    WasMissing,
    /// 1 if `x` is this category, and 0 if it is another.
    Is {
        /// The position in the schema's list.
        category: u32,
        /// Its share of the training rows. An unseen category gives this too.
        fill: f64,
    },
    /// `clip((x − low) / (high − low), 0, 1)`.
    Ramp {
        /// Where the ramp leaves 0.
        low: f64,
        /// Where it reaches 1.
        high: f64,
        /// Its height at the median of the training rows.
        fill: f64,
    },
}

impl Step {
    /// The encoded value of `x`.
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Number { fill } => {
                if x.is_nan() {
                    fill
                } else {
                    x
                }
            }
            Self::WasMissing => f64::from(x.is_nan()),
            Self::Is { category, fill } => {
                if x >= 0.0 {
                    f64::from(x == f64::from(category))
                } else {
                    fill
                }
            }
            Self::Ramp { low, high, fill } => {
                let height = ((x - low) * (1.0 / (high - low))).clamp(0.0, 1.0);
                if x.is_nan() { fill } else { height }
            }
        }
    }

    /// Writes the encoded value of each of `values` to `out`, as far as both go.
    pub fn apply_all(self, values: &[f64], out: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || self.write(values, out),
        );
    }

    #[inline(always)]
    fn write(self, values: &[f64], out: &mut [f64]) {
        // A loop for each kind of step, so that each is compiled without the choice inside it.
        let cells = out.iter_mut().zip(values);
        match self {
            Self::Number { fill } => {
                cells.for_each(|(out, &x)| *out = Self::Number { fill }.apply(x))
            }
            Self::WasMissing => cells.for_each(|(out, &x)| *out = Self::WasMissing.apply(x)),
            Self::Is { category, fill } => {
                cells.for_each(|(out, &x)| *out = Self::Is { category, fill }.apply(x))
            }
            Self::Ramp { low, high, fill } => {
                cells.for_each(|(out, &x)| *out = Self::Ramp { low, high, fill }.apply(x))
            }
        }
    }

    fn suits(self, kind: &Kind) -> bool {
        let is_height = |fill: f64| fill.is_nan() || (0.0..=1.0).contains(&fill);
        match (self, kind) {
            (Self::WasMissing, _) => true,
            (Self::Number { fill }, Kind::Number) => !fill.is_infinite(),
            (Self::Ramp { low, high, fill }, Kind::Number) => is_span(low, high) && is_height(fill),
            (Self::Is { category, fill }, Kind::Categories(names)) => {
                (category as usize) < names.len() && is_height(fill)
            }
            _ => false,
        }
    }
}

/// Whether a ramp can run from `low` to `high`.
fn is_span(low: f64, high: f64) -> bool {
    low < high && (high - low).is_normal()
}

/// One encoded column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Feature {
    /// The position of its input in the schema.
    pub input: usize,
    /// How it comes from that input.
    pub step: Step,
}

/// The encoded columns of a schema's inputs, fitted to training rows. It does not scale.
#[derive(Debug, Clone, PartialEq)]
pub struct Encoding {
    /// Sorted by input.
    features: Vec<Feature>,
}

impl Encoding {
    /// An encoding from outside, such as from a model file.
    ///
    /// # Errors
    /// If there are no features, they are not in the order of their inputs, or one does not suit
    /// its input.
    pub fn new(features: Vec<Feature>, schema: &Schema) -> Result<Self> {
        let suits = |feature: &Feature| {
            schema.inputs.get(feature.input).is_some_and(|input| feature.step.suits(&input.kind))
        };
        require(!features.is_empty(), "an encoding has no columns")?;
        require(
            features.is_sorted_by_key(|feature| feature.input),
            "encoded columns are out of order",
        )?;
        require(features.iter().all(suits), "an encoded column does not suit its input")?;
        Ok(Self { features })
    }

    /// The encoded columns, in the order of their inputs.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// The number of encoded columns.
    pub fn width(&self) -> usize {
        self.features.len()
    }

    /// Whether a missing cell can come out as NaN.
    pub fn keeps_missing(&self) -> bool {
        self.features.iter().any(|feature| feature.step.apply(f64::NAN).is_nan())
    }

    /// A name for each encoded column: `temp`, `temp (missing)`, `temp (ramp 3)` or `site=north`.
    pub fn names(&self, schema: &Schema) -> Vec<String> {
        let mut names = Vec::with_capacity(self.width());
        for features in self.by_input() {
            let input = &schema.inputs[features[0].input];
            let name = &input.name;
            names.extend(features.iter().enumerate().map(|(at, feature)| {
                match (feature.step, &input.kind) {
                    (Step::Is { category, .. }, Kind::Categories(labels)) => {
                        format!("{name}={}", labels[category as usize])
                    }
                    (Step::WasMissing, _) => format!("{name} (missing)"),
                    (Step::Ramp { .. }, _) => format!("{name} (ramp {})", at + 1),
                    _ => name.clone(),
                }
            }));
        }
        names
    }

    /// Encodes `rows` of `inputs`, or all of them, as rows × encoded columns.
    ///
    /// # Panics
    /// If `inputs` are those of another schema, or have no such rows.
    pub fn apply(&self, inputs: &Inputs<'_>, rows: Option<&[u32]>) -> DMatrix<f64> {
        let rows = Selection::new(inputs, rows);
        let count = rows.len();
        let mut out = vec![0.0; count * self.width()];
        let mut rest = &mut out[..];
        let jobs = self.by_input().map(|features| {
            let cells = rest.split_off_mut(..count * features.len());
            (features, cells.expect("a column for each feature"))
        });
        parallel::map(jobs, count * self.width(), |(features, cells)| {
            let (values, size) = (rows.of(&inputs.columns[features[0].input]), cells.len());
            let columns = features.iter().zip(cells.chunks_mut(count.max(1)));
            parallel::map(columns, size, |(feature, out)| feature.step.apply_all(&values, out));
        });
        DMatrix::from_vec(count, self.width(), out)
    }

    /// Encodes one row, which has a value for each input, into `out`.
    ///
    /// # Panics
    /// If `row` is too short, or `out` is not [`Self::width`] long.
    pub fn apply_row(&self, row: &[f64], out: &mut [f64]) {
        assert_eq!(out.len(), self.width(), "the output has the wrong length");
        for (out, feature) in out.iter_mut().zip(&self.features) {
            *out = feature.step.apply(row[feature.input]);
        }
    }

    fn by_input(&self) -> impl Iterator<Item = &[Feature]> {
        self.features.chunk_by(|a, b| a.input == b.input)
    }
}
