//! `nnbox cv`

use std::path::PathBuf;

use nn_model::data::Source;
use nn_model::{CvOptions, TableOptions, TrainJob, TrainOptions};

use super::files::{Outputs, save_table};
use super::report::ReportFlag;
use crate::console::Console;
use crate::failure::Outcome;

/// Cross-validate a supervised model, beside a linear one and a constant
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox cv kilns.csv --target strength --hidden 16 --folds 5")]
pub(crate) struct Cv {
    /// The table, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    options: TrainOptions,
    #[command(flatten)]
    folds: CvOptions,
    /// Write every held-out prediction, as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    reading: TableOptions,
}

impl Cv {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs =
            [&self.data].into_iter().chain(self.options.input_files()).chain(&self.options.from);
        let mut outputs = Outputs::beside(inputs);
        let predictions = outputs.optional(self.predictions.as_ref())?;
        let report = self.report.open(&mut outputs)?;
        let job = TrainJob::read(Source::path(self.data), &self.reading, self.options)?;
        let (result, seconds) =
            console.compute(|monitor| job.cross_validate(&self.folds, monitor))?;
        predictions.map_or(Ok(()), |output| save_table(&result.predictions, output))?;
        report.save(|| Ok(nn_report::cv_report(&result)))?;
        let mut json = result.to_json();
        json["seconds"] = seconds.into();
        console.print(&result.summary(), &json)
    }
}
