//! `nnbox predict`

use std::path::PathBuf;

use nn_model::data::Source;
use nn_model::{Error, Model, Monitor, PredictOptions, TableOptions};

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
    #[command(flatten)]
    reading: TableOptions,
}

impl Predict {
    pub(super) fn run(self, console: &Console) -> Outcome {
        if console.wants_json() {
            return Err(
                Error::Usage("--json does not apply to predict, which writes CSV".into()).into()
            );
        }
        let mut output = Outputs::beside([&self.model, &self.data]).create(&self.output)?;
        let model = Model::load(&self.model)?;
        let reader = model.open(Source::path(self.data), &self.reading)?;
        let remarks = model.predict_stream(reader, &self.options, None, &mut output)?;
        output.commit()?;
        remarks.iter().for_each(|remark| console.remark(remark));
        Ok(())
    }
}
