//! The table that a neuron is shown.

use std::borrow::Cow;

use nn_data::{ReadAs, Reader, Source, Table, Tag};
use nn_neuron::NeuronError;

use super::{Numbers, bad_setting};
use crate::{Error, Result, TableOptions};

/// A neuron's inputs at each step, and perhaps its wanted output.
#[derive(Debug, Clone)]
pub struct Stimuli {
    pub(super) table: Table,
    pub(super) inputs: Vec<usize>,
    pub(super) target: Option<usize>,
}

/// Which columns a neuron sees. `COLS` lists names, ranges (`first:last`) and `*` patterns.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Columns"))]
pub struct StimulusColumns {
    /// The inputs, in the order of their weights [default: all other columns]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub inputs: Option<String>,
    /// Columns that are not inputs
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub ignore: Option<String>,
}

impl StimulusColumns {
    /// The inputs among `count` columns, of which `select` finds those in a list.
    fn choose(
        &self,
        count: usize,
        target: Option<usize>,
        select: impl Fn(&str) -> nn_data::Result<Vec<usize>>,
    ) -> Result<Vec<usize>> {
        let mut is_barred = vec![false; count];
        let ignored = self.ignore.as_deref().map(&select).transpose()?.unwrap_or_default();
        ignored.into_iter().chain(target).for_each(|at| is_barred[at] = true);
        let mut inputs = self.inputs.as_deref().map_or_else(|| Ok((0..count).collect()), select)?;
        inputs.retain(|&at| !is_barred[at]);
        Ok(inputs)
    }
}

impl Stimuli {
    /// Reads the inputs, and the column `target` of wanted outputs.
    pub fn read(
        source: Source,
        reading: &TableOptions,
        columns: &StimulusColumns,
        target: Option<&str>,
    ) -> Result<Self> {
        let mut reader = Reader::open(source, &reading.to_read_options()?)?;
        let target = target.map(|name| reader.find(name)).transpose()?;
        let inputs = columns.choose(reader.names().len(), target, |list| reader.select(list))?;
        let count = inputs.len();
        reader.want(inputs.into_iter().chain(target).map(|at| (at, ReadAs::Inferred)));
        let table = reader.read_all().map_err(numbers_only)?;
        Self::of(table, columns, (0..count).collect(), target.map(|_| count))
    }

    /// The same from a table in memory.
    pub fn new(table: Table, columns: &StimulusColumns, target: Option<&str>) -> Result<Self> {
        let target = target.map(|name| table.find(name)).transpose()?;
        let inputs = columns.choose(table.columns().len(), target, |list| table.select(list))?;
        Self::of(table, columns, inputs, target)
    }

    /// Inputs named `x1`, `x2` and so on, from a list of them for each step.
    pub fn from_rows(rows: &[Numbers]) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.0.len());
        if rows.iter().any(|row| row.0.len() != width) {
            return Err(Error::Usage("each --values must have as many numbers".into()));
        }
        let column = |at: usize| {
            nn_data::Column::numbers(
                format!("x{}", at + 1),
                rows.iter().map(|row| row.0[at]).collect(),
            )
        };
        let table = Table::new("--values", (0..width).map(column).collect())?;
        Self::new(table, &StimulusColumns::default(), None)
    }

    /// What the reader passed over or changed.
    pub fn remarks(&self) -> &[String] {
        self.table.remarks()
    }

    fn of(
        table: Table,
        columns: &StimulusColumns,
        mut inputs: Vec<usize>,
        target: Option<usize>,
    ) -> Result<Self> {
        if columns.inputs.is_none() {
            inputs.retain(|&at| table.columns()[at].tag != Tag::Index);
        }
        if inputs.is_empty() {
            let file = table.name().to_owned();
            return Err(nn_data::Error::NoInputs { file, left_out: Vec::new() }.into());
        }
        Ok(Self { table, inputs, target })
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.inputs.iter().map(|&at| self.table.columns()[at].name.clone()).collect()
    }

    pub(super) fn numbers(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        self.table.complete_numbers(column).map_err(numbers_only)
    }

    /// The inputs at each step.
    pub(super) fn rows(&self) -> Result<Vec<Vec<f64>>> {
        let columns = self.inputs.iter().map(|&at| self.numbers(at)).collect::<Result<Vec<_>>>()?;
        let row = |row| columns.iter().map(|column| column[row]).collect();
        Ok((0..self.table.rows()).map(row).collect())
    }

    /// The error of a step that took the inputs of `row`.
    pub(super) fn failure(&self, row: usize, error: NeuronError) -> Error {
        if !matches!(error, NeuronError::Overflow | NeuronError::Diverged) {
            return bad_setting(error);
        }
        let message = format!("{}, line {}: {error}", self.table.name(), self.table.line(row));
        Error::Unsuitable { message, hint: None }
    }
}

/// A neuron takes neither categories nor missing cells, which the usual hint offers.
fn numbers_only(error: nn_data::Error) -> Error {
    if matches!(error, nn_data::Error::NotANumber { .. }) {
        Error::unsuitable(error.to_string(), "correct the cell, or --ignore its column")
    } else {
        error.into()
    }
}
