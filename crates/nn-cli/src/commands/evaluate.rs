//! `nnbox evaluate`

use std::path::PathBuf;

use nn_model::data::Source;
use nn_model::decide::likelihood_table;
use nn_model::{Model, Monitor, TableOptions};

use super::files::{Outputs, save_table};
use crate::console::Console;
use crate::failure::Outcome;

/// Score a model on a table
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox evaluate kilns.nnbox test.csv --importance")]
pub(crate) struct Evaluate {
    /// The model
    model: PathBuf,
    /// The table, or - for standard input
    data: PathBuf,
    /// Also show which inputs matter, by shuffling each in turn
    #[arg(long)]
    importance: bool,
    /// Write each input's response curve, as CSV
    #[arg(long, value_name = "FILE")]
    responses: Option<PathBuf>,
    /// Write a classifier's confusion table in the form that `decide --likelihood` reads
    #[arg(long, value_name = "FILE")]
    likelihood: Option<PathBuf>,
    /// Write each unit of a map with its hits, win share and U-matrix value, as CSV
    #[arg(long, value_name = "FILE")]
    units: Option<PathBuf>,
    #[command(flatten)]
    reading: TableOptions,
}

impl Evaluate {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let mut outputs = Outputs::beside([&self.model, &self.data]);
        let responses = outputs.optional(self.responses.as_ref())?;
        let likelihood = outputs.optional(self.likelihood.as_ref())?;
        let units = outputs.optional(self.units.as_ref())?;
        let model = Model::load(&self.model)?;
        let table = model.read(Source::path(self.data), &self.reading)?;
        let start = std::time::Instant::now();
        let mut evaluation = model.evaluate(&table)?;
        if self.importance {
            model.add_importance(&table, &mut evaluation)?;
        }
        evaluation.json["seconds"] = start.elapsed().as_secs_f64().into();
        // All are made before any is saved, so that one that does not apply leaves no file.
        let mut files = Vec::new();
        if let Some(output) = responses {
            files.push((model.response_table(&table)?, output));
        }
        if let Some(output) = likelihood {
            files.push((likelihood_table(&model, &evaluation)?, output));
        }
        if let Some(output) = units {
            files.push((model.units(Some(&table))?.to_table()?, output));
        }
        files.into_iter().try_for_each(|(table, output)| save_table(&table, output))?;
        evaluation.summary.notes.drain(..).for_each(|note| console.remark(&note));
        console.print(&evaluation.summary, &evaluation.json)
    }
}
