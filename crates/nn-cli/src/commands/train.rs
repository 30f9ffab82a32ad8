//! `nnbox train`

use std::path::PathBuf;

use nn_model::data::Source;
use nn_model::{TableOptions, TrainJob, TrainOptions};

use super::files::{ModelFiles, Outputs};
use super::report::ReportFlag;
use crate::console::Console;
use crate::failure::Outcome;

/// Fit a supervised model, and estimate its error on new rows
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox train kilns.csv --target strength -o kilns.nnbox")]
pub(crate) struct Train {
    /// The table to learn from, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    options: TrainOptions,
    #[command(flatten)]
    files: ModelFiles,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    reading: TableOptions,
}

impl Train {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let mut outputs =
            Outputs::beside([&self.data].into_iter().chain(self.options.input_files()));
        let files = self.files.open(&mut outputs)?;
        let report = self.report.open(&mut outputs)?;
        let job = TrainJob::read(Source::path(self.data), &self.reading, self.options)?;
        let model =
            files.fit_and_save(console, |monitor, trace| Ok((job.train(monitor, trace)?, None)))?;
        report.save(|| nn_report::model_report(&model, job.table()))
    }
}
