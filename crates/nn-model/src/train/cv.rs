//! Cross-validation of any supervised model.

use nn_core::check;
use nn_core::random::derive_seed;
use nn_data::{Column, Table, Targets};
use serde_json::{Value, json};

use super::assess::{Assessment, Tested, learning_curve, test_splits};
use super::plan::Plan;
use super::problem::Problem;
use super::{TrainJob, Validation};
use crate::error::refuse_given;
use crate::model::stacked;
use crate::predict::{output_columns, unique_names};
use crate::summary::{Summary, counted, whole};
use crate::{Error, Estimate, HeldOut, Monitor, Result, RowCounts, describe};

const DEFAULT_FOLDS: usize = 5;
const MAX_FITS: usize = 100_000;

/// How to divide the rows.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Folds"))]
pub struct CvOptions {
    /// The number of folds [default: 5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    pub folds: Option<usize>,
    /// Test each row in turn, or each group
    #[cfg_attr(feature = "clap", arg(long, alias = "loo"))]
    pub leave_one_out: bool,
    /// Run it all this many times, with other folds [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub repeats: Option<usize>,
}

/// The result of cross-validation.
#[derive(Debug, Clone)]
pub struct CrossValidation {
    /// What was predicted.
    pub targets: Targets,
    /// What became of the table's rows.
    pub rows: RowCounts,
    /// The pooled scores, beside those of simpler models.
    pub estimate: Estimate,
    /// A sample of the predictions.
    pub held_out: HeldOut,
    /// Each input's name, and the rise of the error when it is shuffled. May be empty.
    pub importance: Vec<(String, f64)>,
    /// The error against the number of training rows, if that was asked for.
    pub learning_curve: Vec<(usize, f64)>,
    /// Every prediction in the table's order, with its line, repeat, fold and true value.
    pub predictions: Table,
    model: String,
    notes: Vec<String>,
}

impl TrainJob {
    /// Scores the model that [`train`](Self::train) would make, by making it anew in each fold.
    pub fn cross_validate(&self, cv: &CvOptions, monitor: &dyn Monitor) -> Result<CrossValidation> {
        let options = &self.options;
        refuse_given(
            &[("--validation FILE", matches!(options.validation, Some(Validation::File(_))))],
            "cross-validation",
        )?;
        refuse_given(&[("--folds", cv.folds.is_some() && cv.leave_one_out)], "--leave-one-out")?;
        refuse_given(
            &[("--learning-curve", options.learning_curve && cv.leave_one_out)],
            "--leave-one-out",
        )?;
        let is_fixed = cv.leave_one_out || options.time.is_some();
        refuse_given(
            &[("--repeats", is_fixed && cv.repeats > Some(1))],
            "folds that cannot be drawn anew",
        )?;
        let (repeats, folds) = (cv.repeats.unwrap_or(1), cv.folds.unwrap_or(DEFAULT_FOLDS));
        check::setting(
            "--repeats",
            repeats as f64,
            (1..=1_000).contains(&repeats),
            "from 1 to 1,000",
        )?;
        check::setting("--folds", folds as f64, folds >= 2, "at least 2")?;

        let (schema, mut notes) = self.schema()?;
        let problem = Problem::new(&schema, &self.dataset.table, options)?;
        if self.has_seen(problem.part(&problem.rows)) {
            return Err(Error::unsuitable(
                super::estimate::SEEN_BEFORE,
                "cross-validate on rows that are new to it, or without --from",
            ));
        }
        let plan = Plan::new(self, &problem, None)?;
        let draw = |repeat: usize| {
            let splitter = problem.splitter(derive_seed(options.seed, repeat as u64));
            if cv.leave_one_out {
                splitter.leave_one_out(&problem.rows)
            } else {
                splitter.k_fold(&problem.rows, folds)
            }
        };
        let draws = (0..repeats).map(draw).collect::<nn_data::Result<Vec<_>>>()?;
        let folds = draws.iter().map(nn_data::Folds::count).min().unwrap_or(folds);
        let fits = folds * repeats;
        check::at_most("fits", MAX_FITS, fits)?;
        if let Some(seconds) = plan.search_seconds() {
            monitor.remark(&format!(
                "the advisor will search anew in each of {}, for about {:.0} s in all on two cores; --hidden or --effort quick is faster",
                counted(fits, "fold"), (seconds * fits as f64).ceil()
            ));
        }

        let fitter = |train: super::problem::Part, seed| plan.fit_quietly(train, seed, monitor);
        let split = |index: usize| draws[index / folds].split(index % folds);
        let tests = test_splits(&problem, (fits, &split), &fitter, options.seed, monitor)?;
        let kind =
            if cv.leave_one_out { "leave-one-out".to_owned() } else { format!("{folds}-fold") };
        let repeated =
            if repeats > 1 { format!(", repeated {repeats} times") } else { String::new() };
        let method = format!("{kind} cross-validation{}{repeated}", problem.split_rule);
        let Assessment { mut estimate, held_out, importance } =
            Assessment::new(&problem, &tests, method);
        estimate.metrics.rows /= repeats;
        notes.extend(self.left_out_note(&problem));
        Ok(CrossValidation {
            rows: self.row_counts(&problem),
            estimate,
            held_out,
            importance: schema
                .inputs
                .iter()
                .map(|input| input.name.clone())
                .zip(importance)
                .collect(),
            learning_curve: match options.learning_curve {
                true => learning_curve(&problem, &split(folds - 1), &fitter, options.seed, None)?,
                false => Vec::new(),
            },
            predictions: predictions(&self.dataset.table, &problem, &tests, folds)?,
            model: plan.description(),
            targets: schema.targets.clone(),
            notes,
        })
    }
}

fn predictions(table: &Table, problem: &Problem, tests: &[Tested], folds: usize) -> Result<Table> {
    let tested = tests
        .iter()
        .enumerate()
        .flat_map(|(fit, test)| test.rows.iter().map(move |&row| (fit, row)));
    let mut tested: Vec<(usize, (usize, u32))> = tested.enumerate().collect();
    tested.sort_by_key(|&(_, (fit, row))| (fit / folds, row));
    let column = |name: &str, value: &dyn Fn(usize, u32) -> f64| {
        Column::numbers(name, tested.iter().map(|&(_, (fit, row))| value(fit, row)).collect())
    };
    let mut places = vec![
        column("line", &|_, row| table.line(row as usize) as f64),
        column("repeat", &|fit, _| (fit / folds + 1) as f64),
        column("fold", &|fit, _| (fit % folds + 1) as f64),
    ];
    let (targets, mut columns) = (&problem.schema.targets, Vec::new());
    match (targets, &problem.truth) {
        (Targets::Classes { name, classes }, nn_data::TargetValues::Classes(labels)) => {
            let codes = tested.iter().map(|&(_, (_, row))| labels[row as usize]).collect();
            columns.push(Column::labels(name, nn_data::Labels::new(codes, classes.clone())?));
        }
        _ => columns.extend(
            (0..)
                .zip(targets.names())
                .map(|(at, name)| column(name, &|_, row| problem.wanted(row, at))),
        ),
    }
    let order: Vec<usize> = tested.iter().map(|&(position, _)| position).collect();
    let outputs = stacked(tests.iter().map(|test| &test.outputs)).select_rows(&order);
    columns.extend(output_columns(targets, &outputs, None)?);
    let names = unique_names(&places, &columns);
    places.extend(columns);
    places.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    Ok(Table::new("the predictions", places)?)
}

impl CrossValidation {
    /// The result in words.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.fact("Rows", self.rows.in_words());
        if self.estimate.metrics.rows < self.rows.used {
            summary.fact(
                "Tested",
                format!("{}; the earliest only train", whole(self.estimate.metrics.rows)),
            );
        }
        summary.fact("Model", &self.model);
        self.estimate.describe(&self.targets, &mut summary);
        let importance = self.importance.iter().map(|(name, rise)| (name.as_str(), *rise));
        describe::add_importance(&self.targets, importance, &mut summary);
        describe::add_learning_curve(&self.targets, &self.learning_curve, &mut summary);
        summary.notes.extend(self.notes.iter().cloned());
        summary
    }

    /// The result as a JSON object.
    pub fn to_json(&self) -> Value {
        let mut object = self.estimate.to_json(&self.targets);
        object["importance"] = self.importance.iter().cloned().collect();
        object["learning_curve"] = json!(self.learning_curve);
        object["notes"] = json!(self.summary().notes);
        object
    }
}
