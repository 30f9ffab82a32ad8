//! Jobs on a single neuron: its activation, its responses, its learning and its spikes.
//!
//! ```
//! use nn_model::neuron::{CurveOptions, NeuronResult};
//!
//! let options = CurveOptions { from: Some(-1.0), to: Some(1.0), points: Some(3) };
//! let curve = options.tabulate("logistic:4".parse().unwrap())?;
//! assert_eq!(curve.outputs[1], 0.5);
//! assert_eq!(curve.to_json()["derivatives"][1], 1.0);
//! # Ok::<(), nn_model::Error>(())
//! ```

mod curve;
mod formal;
mod learn;
mod spikes;

use std::borrow::Cow;

use nn_data::{Source, Table, Tag};
use nn_neuron::NeuronError;
pub use nn_neuron::{Phase, RefractoryNeuron, Response, Simulation, Summation, Transfer};
use serde_json::Value;

pub use self::curve::{Catalogue, CurveOptions, Tabulation};
pub use self::formal::{NeuronOptions, Numbers, Responses};
pub use self::learn::{LearnOptions, Learning, Lesson, RuleName};
pub use self::spikes::{SpikeOptions, Spikes};
use crate::{ColumnOptions, Dataset, Error, Result, Summary, TableOptions};

/// The most numbers in the result of a job that makes its own rows.
pub const MAX_CELLS: usize = 50_000_000;

/// What a job on a neuron found.
pub trait NeuronResult {
    /// Its numbers, with a row for each step.
    fn to_table(&self) -> Result<Table>;
    /// Its gist, in words.
    fn summary(&self) -> Summary;
    /// Both, as a JSON object.
    fn to_json(&self) -> Value;
}

/// A neuron's inputs at each step, and perhaps its wanted output.
#[derive(Debug, Clone)]
pub struct Stimuli {
    table: Table,
    inputs: Vec<usize>,
    target: Option<usize>,
}

/// Which columns a neuron sees. `COLS` lists names, ranges (`first:last`) and `*` patterns.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Columns"))]
pub struct StimulusColumns {
    /// The inputs, which keep the table's order [default: all other columns]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub inputs: Option<String>,
    /// Columns that are not inputs
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLS"))]
    pub ignore: Option<String>,
}

impl StimulusColumns {
    fn options(&self) -> ColumnOptions {
        let Self { inputs, ignore } = self.clone();
        ColumnOptions { inputs, ignore, ..ColumnOptions::default() }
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
        match Dataset::read(source, reading, &columns.options(), target.as_slice()) {
            Err(Error::Table(error)) => Err(numbers_only(error)),
            dataset => Self::of(dataset?, target),
        }
    }

    /// The same from a table in memory.
    pub fn new(table: Table, columns: &StimulusColumns, target: Option<&str>) -> Result<Self> {
        Self::of(Dataset::new(table, &columns.options(), target.as_slice())?, target)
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

    fn of(Dataset { table, roles, .. }: Dataset, target: Option<&str>) -> Result<Self> {
        let target = target.map(|name| table.find(name)).transpose()?;
        let is_index = |at: usize| roles.named.is_empty() && table.columns()[at].tag == Tag::Index;
        let inputs = roles.inputs.iter().copied().filter(|&at| Some(at) != target && !is_index(at));
        let inputs: Vec<usize> = inputs.collect();
        if inputs.is_empty() {
            let file = table.name().to_owned();
            return Err(nn_data::Error::NoInputs { file, left_out: Vec::new() }.into());
        }
        Ok(Self { table, inputs, target })
    }

    fn names(&self) -> Vec<String> {
        self.inputs.iter().map(|&at| self.table.columns()[at].name.clone()).collect()
    }

    fn numbers(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        self.table.complete_numbers(column).map_err(numbers_only)
    }

    /// The inputs at each step.
    fn rows(&self) -> Result<Vec<Vec<f64>>> {
        let columns = self.inputs.iter().map(|&at| self.numbers(at)).collect::<Result<Vec<_>>>()?;
        let row = |row| columns.iter().map(|column| column[row]).collect();
        Ok((0..self.table.rows()).map(row).collect())
    }

    /// The error of a step that took the inputs of `row`.
    fn failure(&self, row: usize, error: NeuronError) -> Error {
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

fn bad_setting(error: NeuronError) -> Error {
    Error::Usage(error.to_string())
}
