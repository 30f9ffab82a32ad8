//! From a table to the numbers that a learner takes, and from the learner to a model.

use std::path::Path;
use std::time::{Duration, Instant};

use nn_core::nalgebra::DMatrix;
use nn_core::training::Run;
use nn_data::{Coverage, Encoding, EncodingOptions, Inputs, Roles, Schema, Source, Values};

use crate::summary::{counted, listed, whole};
use crate::{Course, Dataset, Error, Learner, Member, Model, Record, Result, RowCounts, weights};

/// All of a model that is known before its learner is trained.
pub(super) struct Outline {
    pub(super) schema: Schema,
    pub(super) coverage: Coverage,
    pub(super) encoding: Encoding,
    pub(super) missing: Option<Vec<String>>,
    pub(super) notes: Vec<String>,
}

/// What a learner needs of its columns.
pub(super) struct Needs<'a> {
    /// Whether it works on the numbers as they are, so that even a constant column counts.
    pub(super) constants: bool,
    /// Whether it skips missing cells itself.
    pub(super) keep_missing: bool,
    /// The file of starting weights. It settles which constant columns count.
    pub(super) init: Option<&'a Path>,
}

/// A table that is ready for its learner.
pub(super) struct Prepared<'t> {
    pub(super) outline: Outline,
    pub(super) inputs: Inputs<'t>,
    /// The starting weights, if a file gave them.
    pub(super) start: Option<DMatrix<f64>>,
    /// The time that preparing took, without reading that file.
    pub(super) time: Duration,
}

impl<'t> Prepared<'t> {
    pub(super) fn new(dataset: &'t Dataset, needs: &Needs) -> Result<Self> {
        let attempt = |keep_constants| -> Result<_> {
            let mut prepared = Self::without_start(dataset, keep_constants, needs.keep_missing)?;
            let read =
                |path| weights::read_units(Source::path(path), &prepared.outline.input_names());
            prepared.start = needs.init.map(read).transpose()?;
            Ok(prepared)
        };
        match attempt(needs.constants || needs.init.is_some()) {
            Err(absent @ Error::Table(nn_data::Error::NoSuchColumn { .. })) => {
                attempt(false).or(Err(absent))
            }
            other => other,
        }
    }

    fn without_start(
        dataset: &'t Dataset,
        keep_constants: bool,
        keep_missing: bool,
    ) -> Result<Self> {
        let since = Instant::now();
        let (schema, notes) = infer_schema(dataset, keep_constants)?;
        let inputs = schema.bind(&dataset.table)?;
        let options = EncodingOptions { keep_missing, ..EncodingOptions::default() };
        let encoding = Encoding::fit(&schema, &inputs, None, options);
        let coverage = Coverage::fit(&schema, &inputs, None);
        let outline =
            Outline { schema, coverage, encoding, missing: dataset.missing.clone(), notes };
        Ok(Self { outline, inputs, start: None, time: since.elapsed() })
    }
}

impl Outline {
    pub(super) fn input_names(&self) -> Vec<String> {
        self.encoding.names(&self.schema)
    }

    pub(super) fn into_model(self, learner: Learner, mut record: Record) -> Model {
        let Self { schema, coverage, encoding, missing, notes } = self;
        record.notes.splice(0..0, notes);
        let ensemble = Member::alone(encoding, learner).into();
        Model { schema, coverage, missing, ensemble, record }
    }
}

/// The schema and its notes. Empty columns are left out even where constant ones stay.
pub(super) fn infer_schema(
    dataset: &Dataset,
    keep_constants: bool,
) -> Result<(Schema, Vec<String>)> {
    let columns = dataset.table.columns();
    let is_empty = |&at: &usize| match &columns[at].values {
        Values::Numbers(numbers) => keep_constants && numbers.iter().all(|cell| cell.is_nan()),
        Values::Labels(_) => false,
    };
    let (empty, inputs): (Vec<_>, _) = dataset.roles.inputs.iter().copied().partition(is_empty);
    let (schema, mut notes) =
        dataset.infer_schema(Roles { inputs, keep_constants, ..dataset.roles.clone() })?;
    if !empty.is_empty() {
        let names = listed(empty.iter().map(|&at| &columns[at].name));
        notes.push(format!("left out, as empty: {names}"));
    }
    Ok((schema, notes))
}

/// Requires a row of starting weights for each of `units`.
pub(super) fn check_start(path: &Path, rows: usize, units: usize, hint: &str) -> Result<()> {
    if rows == units {
        return Ok(());
    }
    let (file, rows, units) = (path.display(), counted(rows, "row"), whole(units));
    Err(Error::unsuitable(format!("{file} has {rows} of weights, but the units are {units}"), hint))
}

pub(super) fn record(method: String, rows: usize, run: &Run, scores: &[(&str, f64)]) -> Record {
    Record {
        method,
        rows: RowCounts { used: rows, ..RowCounts::default() },
        course: Course::new(run),
        scores: scores.iter().map(|&(name, score)| (name.to_owned(), score)).collect(),
        ..Record::default()
    }
}
