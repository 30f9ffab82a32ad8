//! Training a supervised model on a table, with an honest estimate of its error.

pub(crate) mod assess;
pub(crate) mod configure;
pub(crate) mod encoded;
pub(crate) mod grow;
pub(crate) mod problem;
pub(crate) mod recipe;
pub(crate) mod size;

mod applies;
mod choices;
mod cv;
mod estimate;
mod options;
mod plan;
mod ridge;
mod seen;

use std::io::Write;

use nn_core::Moments;
use nn_data::{Bounds, Coverage, ReadAs, Roles, Schema, Source, Table};
use nn_supervised::FitError;

pub use self::choices::{
    CounterForm, DayOrder, Effort, ErrorFunction, ModelKind, OutputActivation, Regularize,
    Schedule, Start, Task, TrainerName, Validation,
};
pub use self::cv::{CrossValidation, CvOptions};
use self::encoded::selected;
use self::estimate::{estimate_by_validation, score_training};
pub use self::options::TrainOptions;
use self::plan::Plan;
use self::problem::{Part, Problem};
use crate::monitor::Trace;
use crate::summary::counted;
use crate::{Dataset, Error, Model, Monitor, Result, RowCounts, TableOptions};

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

    fn read_validation(&self, schema: &Schema) -> Result<Option<Table>> {
        let Some(Validation::File(path)) = &self.options.validation else { return Ok(None) };
        let mut reader =
            nn_data::Reader::open(Source::path(path), &self.reading.to_read_options()?)?;
        reader.want(schema.wanted(&reader, true)?);
        Ok(Some(reader.read_all()?))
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
