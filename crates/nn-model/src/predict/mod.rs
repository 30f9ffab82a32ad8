//! Applying a model to a table, a block at a time.

mod array;
mod remarks;

use std::io::Write;
use std::sync::OnceLock;

use nn_core::nalgebra::DMatrix;
use nn_data::{Column, CsvBuffer, Flags, Inputs, Labels, Output, ReadAs, Reader, Table, Targets};

pub use self::array::{Array, Cell};
use self::remarks::Alignment;
pub(crate) use self::remarks::Tally;
use crate::metrics::likeliest_classes;
use crate::model::output_count;
use crate::{Error, Intervals, Learner, Model, Result, unsupervised};

/// The numbers that are predicted at a time, so that they and their text stay in the cache.
const BLOCK_ANSWERS: usize = 1 << 15;

/// What `predict` adds to the model's own columns.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct PredictOptions {
    /// Copy these columns of the table through, or "all"
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS|all"))]
    pub keep: Option<String>,
    /// Add an interval that holds this share of true values, such as 0.9
    #[cfg_attr(feature = "clap", arg(long, value_name = "LEVEL"))]
    pub interval: Option<f64>,
}

/// Makes further columns from a supervised model's outputs, such as the best action for each row.
pub type Extension<'a> = &'a (dyn Fn(&DMatrix<f64>) -> Result<Vec<Column>> + Sync);

/// A model's answer for each row of a table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Predictions {
    /// The columns that `nnbox predict` writes.
    pub columns: Vec<Column>,
    /// The rows and inputs that call for care.
    pub flags: Flags,
}

pub(crate) fn flag_column(name: &str, flags: &[bool]) -> Column {
    Column::numbers(name, flags.iter().map(|&flag| f64::from(flag)).collect())
}

/// The estimates, or the likeliest class and every probability, under their usual names.
pub(crate) fn output_columns(
    targets: &Targets,
    outputs: &DMatrix<f64>,
    intervals: Option<&Intervals>,
) -> Result<Vec<Column>> {
    let values = |output: usize| outputs.column(output).as_slice().to_vec();
    let mut columns = Vec::new();
    if let Targets::Classes { name, classes } = targets {
        columns.push(Column::labels(
            format!("{name}_predicted"),
            Labels::new(likeliest_classes(outputs), classes.clone())?,
        ));
        let probability =
            |(at, class)| Column::numbers(format!("{name}_probability_{class}"), values(at));
        columns.extend(classes.iter().enumerate().map(probability));
        return Ok(columns);
    }
    for (target, name) in targets.names().into_iter().enumerate() {
        columns.push(Column::numbers(format!("{name}_predicted"), values(target)));
        if let Some(intervals) = intervals {
            let (low, high) =
                outputs.column(target).iter().map(|&y| intervals.around(target, y)).unzip();
            columns.extend([
                Column::numbers(format!("{name}_low"), low),
                Column::numbers(format!("{name}_high"), high),
            ]);
        }
    }
    Ok(columns)
}

impl Model {
    /// Answers for every row of `table`, whose columns are matched by name.
    pub fn predict(
        &self,
        table: &Table,
        intervals: Option<&Intervals>,
        extension: Option<Extension>,
    ) -> Result<Predictions> {
        let inputs = self.schema.bind(table)?;
        let flags = self.coverage.flags(&inputs);
        if !self.is_supervised() {
            return Ok(Predictions {
                columns: unsupervised::columns(self, table, &inputs)?,
                flags,
            });
        }
        let (outputs, placements) = self.outputs_and_placements(&inputs)?;
        refuse_overflow(table, &outputs)?;
        let mut columns = output_columns(&self.schema.targets, &outputs, intervals)?;
        columns.extend(extension.map(|extend| extend(&outputs)).transpose()?.into_iter().flatten());
        columns.extend([
            flag_column("out_of_range", &flags.out_of_range),
            flag_column("filled", &flags.filled),
        ]);
        columns.extend(placements);
        Ok(Predictions { columns, flags })
    }

    fn outputs_and_placements(&self, inputs: &Inputs) -> Result<(DMatrix<f64>, Vec<Column>)> {
        let Learner::Counter(counter) = self.learner() else {
            return Ok((self.outputs(inputs)?, Vec::new()));
        };
        let answer = counter.predict(&self.ensemble.members[0].encoding.apply(inputs, None))?;
        let column = |name, value: fn(&nn_unsupervised::Placement) -> f64| {
            Column::numbers(
                name,
                answer.placements.iter().map(|at| at.as_ref().map_or(f64::NAN, value)).collect(),
            )
        };
        let placements =
            vec![column("unit", |at| at.unit as f64), column("distance", |at| at.distance)];
        Ok((answer.outputs, placements))
    }

    /// Writes the answers for all of `reader`'s rows as CSV, in constant memory. Returns remarks on
    /// the rows that call for care.
    pub fn predict_stream(
        &self,
        mut reader: Reader,
        options: &PredictOptions,
        extension: Option<Extension>,
        out: &mut Output,
    ) -> Result<Vec<String>> {
        let intervals = options.interval.map(|level| self.intervals(level)).transpose()?;
        let kept = match options.keep.as_deref() {
            Some("all") => (0..reader.names().len()).collect(),
            Some(list) => reader.select(list)?,
            None => Vec::new(),
        };
        let wanted = self.schema.wanted(&reader, false)?;
        let first_kept = wanted.len();
        reader.want(wanted.into_iter().chain(kept.into_iter().map(|at| (at, ReadAs::Raw))));
        // A map and a memory have an answer for a row with nothing in it.
        if matches!(self.learner(), Learner::Map { .. } | Learner::Hopfield(_)) {
            reader.keep_empty_rows();
        }
        let (header, mut tally, mut alignment) = (OnceLock::new(), Tally::default(), None);
        let answer = |block: Table| {
            let Predictions { columns, flags } =
                self.predict(&block, intervals.as_ref(), extension)?;
            let (kept, mut text) = (&block.columns()[first_kept..], CsvBuffer::default());
            let names = header.get_or_init(|| unique_names(kept, &columns));
            for row in 0..block.rows() {
                kept.iter().chain(&columns).for_each(|column| text.cell(&column.values, row));
                text.end_row();
            }
            Result::Ok((names, text, flags, Alignment::of(&block)))
        };
        let block_rows = BLOCK_ANSWERS / output_count(&self.schema.targets).max(1);
        reader.for_each_block(block_rows, answer, |(names, text, flags, lines)| {
            let mut header = CsvBuffer::default();
            if alignment.is_none() {
                header.text_row(names);
            }
            let written = [header, text].iter().try_for_each(|text| out.write_all(text.as_bytes()));
            written.map_err(|cause| out.failure(cause))?;
            tally.add(&flags);
            alignment =
                Some(alignment.map_or(lines, |earlier: Alignment| earlier.followed_by(lines)));
            Ok(())
        })?;
        let alignment =
            alignment.ok_or_else(|| nn_data::Error::NoRows { file: reader.name().to_owned() })?;
        let remarks = reader.remarks().iter().cloned().chain(alignment.remark());
        Ok(remarks.chain(tally.remarks(self)).collect())
    }
}

/// Inputs near the largest numbers can overflow a network, and an empty cell would hide that.
pub(crate) fn refuse_overflow(table: &Table, outputs: &DMatrix<f64>) -> Result<()> {
    match nn_core::check::finite("outputs", outputs.as_slice(), outputs.nrows()) {
        Err(nn_core::InputError::NotFinite { row, .. }) => Err(Error::unsuitable(
            format!(
                "{}, line {}: the inputs are so large that the model overflows",
                table.name(),
                table.line(row)
            ),
            "correct the row, or name its marker for a missing cell with --missing",
        )),
        _ => Ok(()),
    }
}

/// The names of the kept columns and then the answers. An answer's name never changes.
pub(crate) fn unique_names(kept: &[Column], answers: &[Column]) -> Vec<String> {
    let answers = answers.iter().map(|column| column.name.clone());
    let mut taken: std::collections::HashSet<String> = answers.clone().collect();
    let free_name = |column: &Column| {
        let mut name = column.name.clone();
        while !taken.insert(name.clone()) {
            name.push_str("_input");
        }
        name
    };
    kept.iter().map(free_name).chain(answers).collect()
}
