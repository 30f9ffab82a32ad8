//! `nnbox predict`

use std::path::PathBuf;

use nn_model::data::Source;
use nn_model::decide::ActionChooser;
use nn_model::{Extension, Model, Monitor, PredictOptions, TableOptions};

use super::files::Outputs;
use crate::console::Console;
use crate::failure::Outcome;

/// Apply a model to a table, and write a row of CSV for each of its rows
#[derive(clap::Args)]
#[command(
    before_help = "Example:\n  nnbox predict kilns.nnbox new.csv --keep batch --interval 0.9 -o answers.csv"
)]
pub(crate) struct Predict {
    /// The model
    model: PathBuf,
    /// The table, or - for standard input; its columns are matched by name
    data: PathBuf,
    /// Where to write the answers
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    options: PredictOptions,
    /// Add the action of least expected loss, from a table with a row for each class
    #[arg(long, value_name = "FILE")]
    loss: Option<PathBuf>,
    /// That table holds gains, so that more is better
    #[arg(long, requires = "loss")]
    payoffs: bool,
    #[command(flatten)]
    reading: TableOptions,
}

impl Predict {
    pub(super) fn is_brief(&self) -> bool {
        const SMALL_FILE: u64 = 32 << 10;
        let is_small = |path: &PathBuf| {
            path.metadata().is_ok_and(|file| file.is_file() && file.len() <= SMALL_FILE)
        };
        is_small(&self.model) && is_small(&self.data)
    }

    pub(super) fn run(self, console: &Console) -> Outcome {
        console.refuse_json("predict, which writes CSV")?;
        let inputs = [&self.model, &self.data].into_iter().chain(&self.loss);
        let mut output = Outputs::beside(inputs).create(&self.output)?;
        let model = Model::load(&self.model)?;
        // Where and how the rows lie is said of the data alone.
        let TableOptions { encoding, decimal, .. } = self.reading.clone();
        let spelling = TableOptions { encoding, decimal, ..TableOptions::default() };
        let read = |path| ActionChooser::read(&model, Source::path(path), &spelling, self.payoffs);
        let chooser = self.loss.map(read).transpose()?;
        chooser.iter().flat_map(ActionChooser::remarks).for_each(|remark| console.remark(remark));
        let choose = chooser.map(|chooser| move |outputs: &_| chooser.columns(outputs));
        let extension = choose.as_ref().map(|choose| choose as Extension);
        let reader = model.open(Source::path(self.data), &self.reading)?;
        let remarks = model.predict_stream(reader, &self.options, extension, &mut output)?;
        output.commit()?;
        remarks.iter().for_each(|remark| console.remark(remark));
        Ok(())
    }
}
