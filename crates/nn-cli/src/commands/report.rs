//! `nnbox report`, and the `--report` of other commands.

use std::path::PathBuf;

use nn_model::data::{Output, Source};
use nn_model::{Model, Monitor, TableOptions};
use nn_report::ReportOptions;

use super::files::Outputs;
use crate::console::Console;
use crate::failure::{Failure, Outcome};

/// Draw a model on a table, as one HTML file that works offline
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox report kilns.nnbox test.csv -o kilns.html")]
pub(crate) struct Report {
    /// The model
    model: PathBuf,
    /// The table, with or without the targets, or - for standard input
    data: PathBuf,
    /// Where to write the report, or - for standard output
    #[arg(long, short, value_name = "FILE.html")]
    output: PathBuf,
    /// Draw the error over these two weights, named as `inspect --weights` lists them
    #[arg(long, num_args = 2, action = clap::ArgAction::Set, value_names = ["LAYER:UNIT:FROM", "LAYER:UNIT:FROM"])]
    surface: Option<Vec<String>>,
    #[command(flatten)]
    reading: TableOptions,
}

impl Report {
    pub(super) fn run(self, console: &Console) -> Outcome {
        console.refuse_json("a report")?;
        let output = Outputs::beside([&self.model, &self.data]).create(&self.output)?;
        let model = Model::load(&self.model)?;
        let mut reader = model.open(Source::path(self.data), &self.reading)?;
        let wanted = |with_targets| model.schema().wanted(&reader, with_targets);
        reader.want(wanted(true).or_else(|_| wanted(false))?);
        let table = reader.read_all()?;
        table.remarks().iter().for_each(|remark| console.remark(remark));
        let mut options = ReportOptions::default();
        options.surface = self.surface.and_then(|names| names.try_into().ok());
        Ok(output.save(options.model_report(&model, &table)?.as_bytes())?)
    }
}

#[derive(clap::Args)]
pub(super) struct ReportFlag {
    /// Also draw the result, as one HTML file that works offline
    #[arg(long, global = true, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
}

/// The report's file, checked and open, if one was asked for.
pub(super) struct ReportOutput(Option<Output>);

impl ReportFlag {
    pub(super) fn open(&self, outputs: &mut Outputs) -> Outcome<ReportOutput> {
        if self.report.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            let message = "the result goes to standard output, so --report must name a file";
            return Err(Failure::usage(message));
        }
        Ok(ReportOutput(outputs.optional(self.report.as_ref())?))
    }
}

impl ReportOutput {
    pub(super) fn save(self, draw: impl FnOnce() -> nn_model::Result<String>) -> Outcome {
        self.0.map_or(Ok(()), |output| Ok(output.save(draw()?.as_bytes())?))
    }
}
