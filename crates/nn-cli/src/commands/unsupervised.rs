//! `nnbox map`, `nnbox hebb` and `nnbox hopfield`

use std::path::PathBuf;

use nn_model::TableOptions;
use nn_model::data::Source;
use nn_model::unsupervised::{
    HebbJob, HebbOptions, HopfieldJob, HopfieldOptions, MapJob, MapOptions,
};

use super::files::{ModelFiles, Outputs, save_table};
use super::report::ReportFlag;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Map(Box<Map>),
    Hebb(Box<Hebb>),
    Hopfield(Box<Hopfield>),
}

impl Command {
    pub(super) fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Map(command) => command.run(console),
            Self::Hebb(command) => command.run(console),
            Self::Hopfield(command) => command.run(console),
        }
    }
}

/// Fit a Kohonen map, which gives each row a unit and a cluster, and marks the unusual ones
#[derive(clap::Args)]
#[command(before_help = "\
Example:
  nnbox map wines.csv --label grower -o wines.nnbox
  nnbox predict wines.nnbox wines.csv --keep all")]
pub(crate) struct Map {
    /// The table to learn from, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    options: MapOptions,
    #[command(flatten)]
    files: ModelFiles,
    /// Write each unit's place, hits, win share, U-matrix value, cluster and label, as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    units: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    reading: TableOptions,
}

impl Map {
    fn run(self, console: &Console) -> Outcome {
        let mut outputs = Outputs::beside([&self.data].into_iter().chain(self.options.init_file()));
        let files = self.files.open(&mut outputs)?;
        let units = outputs.optional(self.units.as_ref())?;
        let report = self.report.open(&mut outputs)?;
        let job = MapJob::read(Source::path(self.data), &self.reading, self.options)?;
        let model = files.fit_and_save(console, |monitor, trace| {
            job.fit(monitor, trace).map(|fitted| (fitted.model, Some(fitted.seconds)))
        })?;
        units.map_or(Ok(()), |output| save_table(&model.units(None)?.to_table()?, output))?;
        report.save(|| nn_report::model_report(&model, job.table()))
    }
}

/// Learn a table's principal components by a Hebbian rule
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox hebb spectra.csv --components 3 -o spectra.nnbox")]
pub(crate) struct Hebb {
    /// The table to learn from, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    options: HebbOptions,
    #[command(flatten)]
    files: ModelFiles,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    reading: TableOptions,
}

impl Hebb {
    fn run(self, console: &Console) -> Outcome {
        let mut outputs = Outputs::beside([&self.data].into_iter().chain(self.options.init_file()));
        let files = self.files.open(&mut outputs)?;
        let report = self.report.open(&mut outputs)?;
        let job = HebbJob::read(Source::path(self.data), &self.reading, self.options)?;
        let model =
            files.fit_and_save(console, |monitor, trace| Ok((job.fit(monitor, trace)?, None)))?;
        report.save(|| nn_report::model_report(&model, job.table()))
    }
}

/// Store patterns in a Hopfield memory, from which predict restores damaged ones
#[derive(clap::Args)]
#[command(before_help = "\
Example:
  nnbox hopfield letters.csv -o letters.nnbox
  nnbox predict letters.nnbox smudged.csv")]
pub(crate) struct Hopfield {
    /// The patterns, one in each row and written in two symbols, or - for standard input
    patterns: PathBuf,
    #[command(flatten)]
    options: HopfieldOptions,
    #[command(flatten)]
    files: ModelFiles,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    reading: TableOptions,
}

impl Hopfield {
    fn run(self, console: &Console) -> Outcome {
        let inputs = [&self.patterns].into_iter().chain(self.options.init_file());
        let mut outputs = Outputs::beside(inputs);
        let files = self.files.open(&mut outputs)?;
        let report = self.report.open(&mut outputs)?;
        let job = HopfieldJob::read(Source::path(self.patterns), &self.reading, self.options)?;
        let model =
            files.fit_and_save(console, |monitor, trace| Ok((job.fit(monitor, trace)?, None)))?;
        report.save(|| nn_report::model_report(&model, job.table()))
    }
}
