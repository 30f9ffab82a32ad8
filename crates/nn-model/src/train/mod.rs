//! Training a supervised model on a table, with an honest estimate of its error.

pub(crate) mod assess;
pub(crate) mod configure;
pub(crate) mod encoded;
pub(crate) mod grow;
pub(crate) mod problem;
pub(crate) mod recipe;
pub(crate) mod size;

mod applies;
mod cv;
mod options;
mod plan;
mod ridge;
mod seen;

use std::io::Write;

use nn_core::{Moments, check};
use nn_data::{Bounds, Coverage, ReadAs, Roles, Schema, Source, Split, Table};
use nn_supervised::FitError;

use self::assess::{Assessment, Tested, fit_linear, learning_curve, test_splits};
pub use self::cv::{CrossValidation, CvOptions};
use self::encoded::selected;
pub use self::options::{
    CounterForm, DayOrder, Effort, ErrorFunction, ModelKind, OutputActivation, Regularize,
    Schedule, Start, Task, TrainOptions, TrainerName, Validation,
};
use self::plan::Plan;
use self::problem::{Part, Problem};
use crate::metrics::headline;
use crate::monitor::Trace;
use crate::summary::counted;
use crate::{Dataset, Ensemble, Error, Model, Monitor, Record, Result, RowCounts, TableOptions};

/// With fewer rows, a held-out error would be mostly chance.
const LEAST_ROWS_TO_TEST: usize = 10;
const FOLDS: usize = 5;
const SEEN_BEFORE: &str = "the earlier model has already learned from rows of this table";
/// From this many rows on, one fold's test rows are plenty.
const ROWS_FOR_ONE_FOLD: usize = 50_000;

/// A table and the options for a supervised model of it.
#[derive(Debug, Clone)]
pub struct TrainJob {
    dataset: Dataset,
    options: TrainOptions,
    /// The model of `--from`.
    resumed: Option<Model>,
    /// How to read the table of `--validation`.
    reading: TableOptions,
}

impl TrainJob {
    /// Reads the columns of `source` that `options` call for.
    pub fn read(source: Source, reading: &TableOptions, options: TrainOptions) -> Result<Self> {
        let resumed = options.from.as_ref().map(Model::load).transpose()?;
        applies::check(&options, resumed.as_ref())?;
        let mut reading = reading.clone();
        let dataset = match &resumed {
            None => Dataset::read(source, &reading, &options.columns, &options.reserved())?,
            Some(model) => {
                let mut reader = model.open(source, &reading)?;
                let mut wanted = model.schema.wanted(&reader, true)?;
                for list in options.reserved() {
                    wanted
                        .extend(reader.select(list)?.into_iter().map(|at| (at, ReadAs::Inferred)));
                }
                let mut seen = std::collections::HashSet::new();
                reader.want(wanted.into_iter().filter(|&(at, _)| seen.insert(at)));
                reading.missing = reading.missing.or_else(|| model.missing.clone());
                let (table, missing) = (reader.read_all()?, reading.missing.clone());
                Dataset { table, roles: Roles::default(), missing }
            }
        };
        Ok(Self { dataset, options, resumed, reading })
    }

    /// A job on a table in memory. With `resumed`, it goes on training that model.
    pub fn new(table: Table, options: TrainOptions, resumed: Option<Model>) -> Result<Self> {
        let resumed =
            resumed.map(Ok).or_else(|| options.from.as_ref().map(Model::load)).transpose()?;
        applies::check(&options, resumed.as_ref())?;
        let dataset = Dataset::new(table, &options.columns, &options.reserved())?;
        Ok(Self { dataset, options, resumed, reading: TableOptions::default() })
    }

    /// The table that was read.
    pub fn table(&self) -> &Table {
        &self.dataset.table
    }

    /// The columns of the model, and notes on how they were chosen.
    fn schema(&self) -> Result<(Schema, Vec<String>)> {
        let table = &self.dataset.table;
        let targets = self.options.target.as_deref().map(|list| table.select(list)).transpose()?;
        if let Some(model) = &self.resumed {
            let own = model.schema.targets.names().into_iter().map(|name| table.find(name));
            let own = own.collect::<nn_data::Result<Vec<_>>>()?;
            if targets.is_some_and(|targets| targets != own) {
                let own = crate::summary::listed(model.schema.targets.names());
                return Err(Error::Usage(format!(
                    "the model of --from predicts {own}, so --target must name that"
                )));
            }
            return Ok((model.schema.clone(), table.remarks().to_vec()));
        }
        self.dataset.infer_schema(Roles {
            targets: targets
                .ok_or_else(|| Error::Usage("name the column to predict with --target".into()))?,
            task: self.options.task.map(|task| match task {
                Task::Regress => nn_data::Task::Regress,
                Task::Classify => nn_data::Task::Classify,
            }),
            ..self.dataset.roles.clone()
        })
    }

    fn row_counts(&self, problem: &Problem) -> RowCounts {
        let (used, repeated) = (problem.rows.len(), problem.repeated);
        RowCounts { used, repeated, left_out: self.dataset.table.rows() - used, validation: 0 }
    }

    fn left_out_note(&self, problem: &Problem) -> Option<String> {
        let count = self.row_counts(problem).left_out;
        let is_weighted = self.options.weight.is_some() || self.options.class_weights.is_some();
        let why = if is_weighted { "no target, or a weight of 0" } else { "no target" };
        (count > 0).then(|| format!("left out: {} with {why}", counted(count, "row")))
    }

    /// Trains the model. If `monitor` cancels, the result is the best model so far.
    ///
    /// `trace` gets the weights after each update, as CSV.
    pub fn train(
        &self,
        monitor: &dyn Monitor,
        trace: Option<&mut (dyn Write + Send)>,
    ) -> Result<Model> {
        let options = &self.options;
        let (schema, mut notes) = self.schema()?;
        let problem = Problem::new(&schema, &self.dataset.table, options)?;
        notes.extend(self.left_out_note(&problem));
        let plan = Plan::new(self, &problem, trace.is_some().then_some("--trace"))?;

        let other_table = self.read_validation(&schema)?;
        let other = other_table.as_ref().map(|table| Problem::plain(&schema, table)).transpose()?;
        let split = plan.hold_out(problem.part(&problem.rows), options.seed)?;
        let train = problem.part(split.as_ref().map_or(&problem.rows, |split| &split.train));
        let validation = split.as_ref().map(|split| problem.part(&split.test));
        let validation = validation.or(other.as_ref().map(|other| other.part(&other.rows)));

        let trace = trace
            .map(|out| Result::Ok(Trace::new(out, &plan.weight_names(train, options)?)))
            .transpose()?;
        let earlier = self.resumed.as_ref().map(Model::record);
        // These need no model, and many trainers leave a thread free.
        let (fitted, (sketch, coverage)) = side_by_side(
            train,
            || plan.fit(train, validation, options.seed, monitor, trace),
            || {
                (
                    seen::sketch(train, earlier.map_or(&[], |record| &record.seen)),
                    self.coverage(train),
                )
            },
        );
        let (ensemble, mut record) = fitted.map_err(|error| self.placed(error, train))?;
        record.rows = RowCounts {
            used: train.rows.len(),
            validation: validation.map_or(0, |part| part.rows.len()),
            ..self.row_counts(&problem)
        };
        score_training(train, &ensemble, &mut record)?;
        record.seen = sketch;
        let obstacle = self.obstacle_to_estimate(train, validation, &record);
        record.notes.extend(obstacle.map(|why| format!("{why}, so there is no held-out estimate")));
        let estimated = match validation {
            _ if obstacle.is_some() => Ok(()),
            Some(validation) => estimate_by_validation(train, validation, &ensemble, &mut record),
            None if options.validation.is_some() || plan.is_search() => Ok(()),
            None => self.estimate_by_folds(&problem, &plan, monitor, &mut record),
        };
        match estimated {
            Err(Error::Interrupted) => {
                record.notes.push("it was interrupted before its error was estimated".into())
            }
            other => other?,
        }
        if let Some(estimate) =
            record.estimate.as_mut().filter(|_| matches!(options.init, Some(Start::File(_))))
        {
            estimate
                .method
                .push_str("; too good, if the weights of --init were learned from these rows");
        }
        if let Some(earlier) = earlier.filter(|_| record.estimate.is_none()) {
            // Gentle training changes the errors little, so the old ones still give sound intervals.
            record.held_out = earlier.held_out.clone();
        }
        notes.append(&mut record.notes);
        record.notes = notes;
        Ok(Model {
            schema: schema.clone(),
            coverage: coverage?,
            missing: self.dataset.missing.clone(),
            ensemble,
            record,
        })
    }

    /// Speaks of the table's line where a learner speaks of its own row.
    fn placed(&self, error: Error, train: Part) -> Error {
        let Error::Network(FitError::Unreachable { row, activation }) = error else { return error };
        let table = &self.dataset.table;
        let target = table.find(train.problem.schema.targets.names()[0]).unwrap_or_default();
        let place = table.place(train.rows[row] as usize, target);
        Error::unsuitable(
            format!("{place}: this row has a target that the {activation} activation never gives"),
            "use --trainer delta for numbers, or --task classify",
        )
    }

    /// Whether the model of `--from` has learned from rows of `part`.
    fn has_seen(&self, part: Part) -> bool {
        self.resumed.as_ref().is_some_and(|model| seen::has_seen(&model.record.seen, part))
    }

    /// Why an estimate that was asked for would mislead.
    fn obstacle_to_estimate(
        &self,
        train: Part,
        validation: Option<Part>,
        record: &Record,
    ) -> Option<&'static str> {
        let tested = validation.unwrap_or(train);
        match self.options.validation {
            Some(Validation::Share(0.0)) => None,
            _ if self.has_seen(tested) => Some(SEEN_BEFORE),
            Some(Validation::File(_)) if seen::has_seen(&record.seen, tested) => {
                Some("the validation rows repeat training rows")
            }
            Some(_) if tested.rows.len() < LEAST_ROWS_TO_TEST / 2 => {
                Some("so few validation rows say little, even of when to stop")
            }
            _ => None,
        }
    }

    fn read_validation(&self, schema: &Schema) -> Result<Option<Table>> {
        let Some(Validation::File(path)) = &self.options.validation else { return Ok(None) };
        let mut reader =
            nn_data::Reader::open(Source::path(path), &self.reading.to_read_options()?)?;
        reader.want(schema.wanted(&reader, true)?);
        Ok(Some(reader.read_all()?))
    }

    fn estimate_by_folds(
        &self,
        problem: &Problem,
        plan: &Plan,
        monitor: &dyn Monitor,
        record: &mut Record,
    ) -> Result<()> {
        let (seed, rows) = (self.options.seed, &problem.rows);

        if !can_test(problem.part(rows)) {
            record.notes.push("too few rows, groups or times to hold any out: there is no held-out estimate, and no search".into());
            return Ok(());
        }
        let folds = problem.part(rows).folds_up_to(FOLDS, nn_core::random::derive_seed(seed, 0))?;
        let count = if rows.len() < ROWS_FOR_ONE_FOLD { folds.count() } else { 1 };
        let split = |index| -> Split { folds.split(folds.count() - count + index) };
        let fitter = |train: Part, seed| plan.fit_quietly(train, seed, monitor);
        let tests = test_splits(problem, (count, &split), &fitter, seed, monitor)?;
        let method = match count {
            1 => format!("a separate fit that held out {}", counted(tests[0].rows.len(), "row")),
            _ => format!("{count}-fold cross-validation"),
        };
        Assessment::new(problem, &tests, method + &problem.split_rule).enter(record);
        if self.options.learning_curve {
            let last = &tests[count - 1];
            let whole = problem.part(&last.rows).loss(&last.outputs);
            record.learning_curve =
                learning_curve(problem, &split(count - 1), &fitter, seed, Some(whole))?;
        }
        Ok(())
    }

    /// What the training rows cover, and those of a resumed model before them.
    fn coverage(&self, train: Part) -> Result<Coverage> {
        let Problem { schema, inputs, .. } = train.problem;
        let Some(model) = &self.resumed else {
            return Ok(Coverage::fit(schema, inputs, train.selection()));
        };
        // The margins of a few new rows are wide guesses, so only their own values widen the bounds.
        let (selection, mut room) = (train.selection(), vec![0.0; train.rows.len()]);
        let widen = |((old, column), input): ((&Bounds, &[f64]), &nn_data::Input)| {
            let new = match input.kind {
                nn_data::Kind::Number => {
                    Moments::of(selected(column, selection, 0..room.len(), &mut room))
                }
                _ => Moments::EMPTY,
            };
            Bounds { low: old.low.min(new.min), high: old.high.max(new.max) }
        };
        let bounds =
            model.coverage.bounds().iter().zip(inputs.columns()).zip(&schema.inputs).map(widen);
        Ok(Coverage::new(bounds.collect(), schema)?)
    }
}

/// Runs two jobs on `part`, at once if it is large or a second thread is at hand.
fn side_by_side<A: Send, B: Send>(
    part: Part,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    const LEAST_CELLS: usize = 100_000;
    let is_large = part.rows.len() * part.problem.schema.inputs.len() >= LEAST_CELLS;
    match is_large || rayon::current_thread_index().is_some() {
        true => rayon::join(first, second),
        false => (first(), second()),
    }
}

fn can_test(part: Part) -> bool {
    part.rows.len() >= LEAST_ROWS_TO_TEST && part.can_split()
}

/// Enters the score on the training rows, and says so if it is no better than a constant's.
fn score_training(train: Part, ensemble: &Ensemble, record: &mut Record) -> Result<()> {
    /// Multiply-adds after which a sample of the rows must do.
    const WORK: usize = 20_000_000_000;
    let sample =
        crate::explain::even_sample(train.rows, (WORK / ensemble.weight_count()).max(1_000));
    let train = train.problem.part(&sample);
    let outputs = train.outputs(ensemble)?;
    check::finite("predictions for the training rows", outputs.as_slice(), outputs.nrows())?;
    let ((name, score), moments) =
        (headline(&train.problem.truth, train.rows, &outputs), train.target_moments());
    let has_learned = match train.problem.classifies() {
        // The plain scores do not show what a weighted fit was asked for.
        _ if train.is_weighted() => true,
        true => {
            let constant: f64 = moments
                .iter()
                .filter(|class| class.mean > 0.0)
                .map(|class| -class.mean * class.mean.ln())
                .sum();
            moments.iter().all(|class| score > class.mean + 1e-9)
                || train.loss(&outputs) < 0.95 * constant
                || constant == 0.0
        }
        false => {
            score * (moments.len() as f64).sqrt()
                < 0.99 * moments.iter().map(|target| target.deviation).fold(0.0, f64::hypot)
        }
    };
    if !has_learned {
        record
            .notes
            .push("the model is no better than a constant answer on its own training rows".into());
    }
    record.scores.push((format!("training_{name}"), score));
    Ok(())
}

fn estimate_by_validation(
    train: Part,
    validation: Part,
    ensemble: &Ensemble,
    record: &mut Record,
) -> Result<()> {
    let tested = Tested::new(train, validation, ensemble, &fit_linear(train)?, 1)?;
    let rows = counted(validation.rows.len(), "validation row");
    let method = format!("the {rows}; they also chose when to stop, which flatters it a little");
    Assessment::new(validation.problem, &[tested], method).enter(record);
    Ok(())
}
