//! A table made ready for supervised fitting: its inputs, targets, row weights and rules for splits.

use nn_core::Moments;
use nn_core::nalgebra::DMatrix;
use nn_data::{
    Encoding, Inputs, Schema, Splitter, Table, TargetValues, first_equal_rows, position_of,
};
use nn_supervised::{Samples, Targets};

use super::TrainOptions;
use crate::model::{classes_of, output_count};
use crate::{Ensemble, Error, Result};

pub(crate) struct Problem<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) inputs: Inputs<'a>,
    pub(crate) truth: TargetValues,
    /// The rows that have their targets, and some weight.
    pub(crate) rows: Vec<u32>,
    /// How many of those equal an earlier row.
    pub(crate) repeated: usize,
    /// How splits keep rows apart, in words that continue "5-fold cross-validation".
    pub(crate) split_rule: String,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<u32>>,
    pub(crate) times: Option<Vec<f64>>,
}

/// Some rows of a problem.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) problem: &'a Problem<'a>,
    pub(crate) rows: &'a [u32],
}

/// Rows as a learner takes them.
pub(crate) struct Encoded {
    pub(crate) inputs: DMatrix<f64>,
    /// No columns, for classes.
    pub(crate) numbers: DMatrix<f64>,
    pub(crate) labels: Vec<usize>,
    pub(crate) classes: Option<usize>,
    pub(crate) weights: Option<Vec<f64>>,
}

impl Encoded {
    pub(crate) fn samples(&self) -> Samples<'_> {
        let targets = match self.classes {
            Some(count) => Targets::Classes { labels: &self.labels, count },
            None => Targets::Numbers(&self.numbers),
        };
        let samples = Samples::new(&self.inputs, targets);
        self.weights.as_deref().map_or(samples, |weights| samples.weighted(weights))
    }
}

impl<'a> Problem<'a> {
    /// A table with no weights, groups or times.
    pub(crate) fn plain(schema: &'a Schema, table: &'a Table) -> Result<Self> {
        let (inputs, truth) = (schema.bind(table)?, schema.bind_targets(table)?);
        let rows = truth.complete_rows();
        let problem = Self {
            schema,
            inputs,
            truth,
            rows,
            repeated: 0,
            split_rule: String::new(),
            weights: None,
            groups: None,
            times: None,
        };
        problem.require_rows(table)
    }

    pub(crate) fn new(
        schema: &'a Schema,
        table: &'a Table,
        options: &TrainOptions,
    ) -> Result<Self> {
        let mut problem = Self::plain(schema, table)?;
        problem.weigh_rows(table, options)?;
        problem.find_repeats();
        if let Some(name) = &options.group {
            problem.groups = Some(table.groups(table.find(name)?)?);
            problem.split_rule = format!(", keeping each {name} whole");
        }
        if let Some(name) = &options.time {
            problem.times = Some(table.times(table.find(name)?, options.dates.map(Into::into))?);
            problem.groups = problem.groups.filter(|_| options.group.is_some());
            problem.split_rule = format!(
                "{}, always predicting a later {name}",
                if options.group.is_some() { &problem.split_rule } else { "" }
            );
        }
        problem.require_rows(table)
    }

    fn require_rows(self, table: &Table) -> Result<Self> {
        let message = || format!("{}: no row has every target and a weight above 0", table.name());
        if self.rows.is_empty() {
            Err(Error::Unsuitable { message: message(), hint: None })
        } else {
            Ok(self)
        }
    }

    fn weigh_rows(&mut self, table: &Table, options: &TrainOptions) -> Result<()> {
        if let Some(name) = &options.weight {
            let column = table.find(name)?;
            let weights = table.numbers(column)?;
            if let Some(&row) =
                self.rows.iter().find(|&&row| !(0.0..).contains(&weights[row as usize]))
            {
                let message = format!(
                    "{}: a row's weight must be 0 or more",
                    table.place(row as usize, column)
                );
                return Err(Error::unsuitable(message, "give the row a weight; 0 leaves it out"));
            }
            self.weights = Some(weights.into_owned());
        }
        if let Some(list) = &options.class_weights {
            let (TargetValues::Classes(labels), Some(classes)) =
                (&self.truth, classes_of(&self.schema.targets))
            else {
                return Err(Error::Usage(
                    "--class-weights does not apply to a numeric target".into(),
                ));
            };
            let by_class =
                class_weights(list, classes, self.rows.iter().map(|&row| labels[row as usize]))?;
            let weights = self.weights.get_or_insert_with(|| vec![1.0; labels.len()]);
            self.rows
                .iter()
                .for_each(|&row| weights[row as usize] *= by_class[labels[row as usize] as usize]);
        }
        if let Some(weights) = &self.weights {
            self.rows.retain(|&row| weights[row as usize] > 0.0);
        }
        Ok(())
    }

    /// A row with the same inputs among the training rows would flatter the error, so such rows stay
    /// together. But where the inputs can only take a few settings, new rows will repeat them too.
    fn find_repeats(&mut self) {
        let firsts = first_equal_rows(&self.inputs.columns());
        let count_repeats =
            |firsts: &[u32]| self.rows.iter().filter(|&&row| firsts[row as usize] != row).count();
        let settings = self.rows.len() - count_repeats(&firsts);
        if settings == self.rows.len() {
            return;
        }
        self.repeated = count_repeats(&self.with_all_columns(first_equal_rows));
        if self.has_few_settings(settings) {
            self.split_rule = ", with the same few input settings on both sides".into();
        } else {
            self.groups = Some(firsts);
            self.split_rule = ", keeping rows with equal inputs together".into();
        }
    }

    /// Whether the table holds many of the combinations of its inputs' values, and either each input
    /// has only a few, or each combination has many rows.
    fn has_few_settings(&self, settings: usize) -> bool {
        const FEW_LEVELS: usize = 5;
        const MANY_ROWS: usize = 10;
        let (mut combinations, mut all_have_few) = (1usize, true);
        for (input, column) in self.schema.inputs.iter().zip(self.inputs.columns()) {
            let levels = first_equal_rows(&[column])
                .into_iter()
                .zip(0..)
                .filter(|(first, row)| first == row)
                .count();
            combinations = combinations.saturating_mul(levels);
            all_have_few &= levels <= FEW_LEVELS || input.kind != nn_data::Kind::Number;
            if combinations > 4 * settings {
                return false;
            }
        }
        all_have_few || self.rows.len() >= MANY_ROWS * settings
    }

    /// Calls `work` on the inputs' columns and then the targets'.
    pub(crate) fn with_all_columns<R>(&self, work: impl FnOnce(&[&[f64]]) -> R) -> R {
        let labels: Vec<f64>;
        let mut columns = self.inputs.columns();
        match &self.truth {
            TargetValues::Numbers(targets) => {
                columns.extend(targets.as_slice().chunks(targets.nrows()))
            }
            TargetValues::Classes(classes) => {
                labels = classes.iter().map(|&class| f64::from(class)).collect();
                columns.push(&labels);
            }
        }
        work(&columns)
    }

    pub(crate) fn part(&'a self, rows: &'a [u32]) -> Part<'a> {
        Part { problem: self, rows }
    }

    pub(crate) fn splitter(&self, seed: u64) -> Splitter<'_> {
        let classes = match &self.truth {
            TargetValues::Classes(classes) => Some(&classes[..]),
            TargetValues::Numbers(_) => None,
        };
        Splitter { classes, groups: self.groups.as_deref(), times: self.times.as_deref(), seed }
    }

    pub(crate) fn classifies(&self) -> bool {
        matches!(self.truth, TargetValues::Classes(_))
    }

    pub(crate) fn outputs(&self) -> usize {
        output_count(&self.schema.targets)
    }

    /// The names of the targets, or of the classes.
    pub(crate) fn output_names(&self) -> Vec<String> {
        let targets = || self.schema.targets.names().into_iter().map(str::to_owned).collect();
        classes_of(&self.schema.targets).map_or_else(targets, <[String]>::to_vec)
    }

    /// What a perfect model would give as `output` for `row`.
    pub(crate) fn wanted(&self, row: u32, output: usize) -> f64 {
        match &self.truth {
            TargetValues::Numbers(targets) => targets[(row as usize, output)],
            TargetValues::Classes(classes) => f64::from(classes[row as usize] as usize == output),
        }
    }
}

/// `balanced`, or a list of `LABEL=WEIGHT` in which other classes keep the weight 1.
fn class_weights(
    list: &str,
    classes: &[String],
    labels: impl Iterator<Item = u32>,
) -> Result<Vec<f64>> {
    if list == "balanced" {
        let mut counts = vec![0.0; classes.len()];
        labels.for_each(|label| counts[label as usize] += 1.0);
        return Ok(counts.into_iter().map(f64::recip).collect());
    }
    let mut weights = vec![1.0; classes.len()];
    for item in list.split(',') {
        let parsed = item.rsplit_once('=').and_then(|(label, weight)| {
            let weight =
                weight.trim().parse().ok().filter(|weight| (0.0..f64::INFINITY).contains(weight));
            position_of(classes, label).zip(weight)
        });
        let (class, weight) = parsed.ok_or_else(|| {
            let classes = crate::summary::listed(classes);
            Error::Usage(format!("--class-weights takes \"balanced\" or LABEL=WEIGHT for labels among {classes}; not {item:?}"))
        })?;
        weights[class] = weight;
    }
    Ok(weights)
}

impl Part<'_> {
    pub(crate) fn is_weighted(&self) -> bool {
        self.problem.weights.is_some()
    }

    /// The rows, or `None` if they are the whole table in order, which is quicker to encode.
    pub(crate) fn selection(&self) -> Option<&[u32]> {
        let is_whole = self.rows.len() == self.problem.inputs.rows() && self.rows.is_sorted();
        (!is_whole).then_some(self.rows)
    }

    pub(crate) fn row_weights(&self) -> Option<Vec<f64>> {
        let weights = self.problem.weights.as_ref()?;
        Some(self.rows.iter().map(|&row| weights[row as usize]).collect())
    }

    /// Rows × outputs of a perfect model.
    pub(crate) fn wanted(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.rows.len(), self.problem.outputs(), |at, output| {
            self.problem.wanted(self.rows[at], output)
        })
    }

    /// The statistics of each output of a perfect model: for classes, their shares.
    pub(crate) fn target_moments(&self) -> Vec<Moments> {
        let of_output = |output| {
            self.rows.iter().map(|&row| self.problem.wanted(row, output)).collect::<Vec<_>>()
        };
        (0..self.problem.outputs()).map(|output| Moments::of(&of_output(output))).collect()
    }

    pub(crate) fn encode(&self, encoding: &Encoding, log_target: bool) -> Encoded {
        let problem = self.problem;
        let (numbers, labels) = match &problem.truth {
            TargetValues::Numbers(_) if log_target => {
                (self.wanted().map(|y| y.max(f64::MIN_POSITIVE).ln()), Vec::new())
            }
            TargetValues::Numbers(_) => (self.wanted(), Vec::new()),
            TargetValues::Classes(classes) => (
                DMatrix::zeros(0, 0),
                self.rows.iter().map(|&row| classes[row as usize] as usize).collect(),
            ),
        };
        Encoded {
            inputs: encoding.apply(&problem.inputs, self.selection()),
            numbers,
            labels,
            classes: problem.classifies().then(|| problem.outputs()),
            weights: self.row_weights(),
        }
    }

    pub(crate) fn outputs(&self, ensemble: &Ensemble) -> Result<DMatrix<f64>> {
        ensemble.outputs(self.problem.schema, &self.problem.inputs, self.selection())
    }

    /// `wanted` folds of the rows, or as many as their groups or times allow.
    pub(crate) fn folds_up_to(&self, wanted: usize, seed: u64) -> Result<nn_data::Folds> {
        let splitter = self.problem.splitter(seed);
        Ok(match splitter.most_folds(self.rows) {
            most if most < wanted => splitter.leave_one_out(self.rows)?,
            _ => splitter.k_fold(self.rows, wanted)?,
        })
    }

    /// Whether some of the rows can be held out, under the rules for groups and times.
    pub(crate) fn can_split(&self) -> bool {
        let least = if self.problem.times.is_some() { 1 } else { 2 };
        self.problem.splitter(0).most_folds(self.rows) >= least
    }

    /// The RMSE or the log loss of `outputs` for these rows, under their weights.
    pub(crate) fn loss(&self, outputs: &DMatrix<f64>) -> f64 {
        crate::metrics::loss(&self.problem.truth, self.rows, outputs, self.row_weights().as_deref())
    }
}
