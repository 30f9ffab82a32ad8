//! A table made ready for supervised fitting: its inputs, targets, row weights and rules for splits.

mod repeats;
mod weights;

use nn_core::Moments;
use nn_core::nalgebra::DMatrix;
use nn_data::{Inputs, Schema, Splitter, Table, TargetValues};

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
            problem.groups = Some(table.groups_for(table.find(name)?, &problem.rows)?);
            problem.split_rule = format!(", keeping each {name} whole");
        }
        if let Some(name) = &options.time {
            let order = options.dates.map(Into::into);
            problem.times = Some(table.times_for(table.find(name)?, &problem.rows, order)?);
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

impl<'a> Part<'a> {
    pub(crate) fn is_weighted(&self) -> bool {
        self.problem.weights.is_some()
    }

    /// The rows, or `None` if they are the whole table in order, which is quicker to encode.
    pub(crate) fn selection(&self) -> Option<&'a [u32]> {
        let is_whole = self.rows.len() == self.problem.inputs.rows() && self.rows.is_sorted();
        (!is_whole).then_some(self.rows)
    }

    pub(crate) fn row_weights(&self) -> Option<Vec<f64>> {
        let weights = self.problem.weights.as_ref()?;
        Some(self.rows.iter().map(|&row| weights[row as usize]).collect())
    }

    /// Rows × outputs of a perfect model.
    pub(crate) fn wanted(&self) -> DMatrix<f64> {
        match &self.problem.truth {
            TargetValues::Numbers(targets) if self.selection().is_none() => targets.clone(),
            _ => DMatrix::from_fn(self.rows.len(), self.problem.outputs(), |at, output| {
                self.problem.wanted(self.rows[at], output)
            }),
        }
    }

    /// The statistics of each output of a perfect model: for classes, their shares.
    pub(crate) fn target_moments(&self) -> Vec<Moments> {
        let TargetValues::Classes(classes) = &self.problem.truth else {
            return Moments::of_columns(&self.wanted());
        };
        let mut counts = vec![0.0; self.problem.outputs()];
        self.rows.iter().for_each(|&row| counts[classes[row as usize] as usize] += 1.0);
        let of_class = |own| Moments::weighted(&[0.0, 1.0], &[self.rows.len() as f64 - own, own]);
        counts.into_iter().map(of_class).collect()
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
