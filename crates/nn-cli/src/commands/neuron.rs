//! `nnbox neuron`

use std::path::{Path, PathBuf};

use nn_model::data::{Output, Source};
use nn_model::neuron::{
    Catalogue, CurveOptions, LearnOptions, NeuronOptions, Numbers, SpikeOptions, Stimuli,
    StimulusColumns, Transfer,
};
use nn_model::{Monitor, TableOptions};
use nn_report::NeuronReport;

use super::files::{Outputs, save_table};
use super::report::ReportFlag;
use crate::console::Console;
use crate::failure::{Failure, Outcome};

/// Tabulate, evaluate, teach or simulate one neuron; alone, list the activations
#[derive(clap::Args)]
#[command(before_help = "\
Example:
  nnbox neuron curve logistic:2
  nnbox neuron respond --weights 1,1 --threshold -1.5 --values 1,0 --values 1,1
  nnbox neuron learn and.csv --rule perceptron --target d --threshold 0 --epochs 5
  nnbox neuron spikes --constant 1.5")]
pub(crate) struct Neuron {
    #[command(subcommand)]
    job: Option<Job>,
    /// Write the table there, and print a summary instead
    #[arg(long, short, global = true, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
}

#[derive(clap::Subcommand)]
enum Job {
    /// List the activations and the summations
    #[command(before_help = "Example:\n  nnbox neuron list")]
    List,
    /// Tabulate an activation and its derivative, as CSV
    #[command(before_help = "Example:\n  nnbox neuron curve tanh:2 --from -2 --to 2 --points 9")]
    Curve {
        /// The activation, such as logistic:2
        #[arg(value_name = "NAME[:PARAM]")]
        activation: Transfer,
        #[command(flatten)]
        options: CurveOptions,
    },
    Respond(Box<Respond>),
    Learn(Box<Learn>),
    Spikes(Box<Spikes>),
}

/// Evaluate a formal neuron on each row of inputs in turn, as CSV
#[derive(clap::Args)]
#[command(
    before_help = "Example:\n  nnbox neuron respond --weights 1,1 --threshold -1.5 --values 1,0 --values 1,1"
)]
struct Respond {
    /// A table with a column for each input, or - for standard input
    #[arg(required_unless_present = "values")]
    data: Option<PathBuf>,
    /// The inputs of one step, in place of a table; repeat it for more steps
    #[arg(long, value_name = "X1,X2,…", allow_hyphen_values = true, conflicts_with = "data")]
    values: Vec<Numbers>,
    #[command(flatten)]
    neuron: NeuronOptions,
    #[command(flatten)]
    table: TableFlags,
}

/// Let a formal neuron learn, and write its weights after each row as CSV
#[derive(clap::Args)]
#[command(
    before_help = "Example:\n  nnbox neuron learn and.csv --rule perceptron --target d --threshold 0 --epochs 5"
)]
struct Learn {
    /// A table with a column for each input, or - for standard input
    data: PathBuf,
    /// The column of wanted outputs d
    #[arg(long, short, value_name = "COL")]
    target: Option<String>,
    #[command(flatten)]
    options: LearnOptions,
    #[command(flatten)]
    neuron: NeuronOptions,
    #[command(flatten)]
    table: TableFlags,
}

/// Simulate the refractory neuron, and write its potential, threshold and spikes as CSV
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox neuron spikes --constant 1.5 --steps 200")]
struct Spikes {
    /// A table with the input during each time step, or - for standard input
    #[arg(required_unless_present = "constant")]
    data: Option<PathBuf>,
    /// A constant input, in place of a table
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true, conflicts_with = "data")]
    constant: Option<f64>,
    /// The time steps for which it lasts
    #[arg(long, value_name = "N", default_value_t = 100, conflicts_with = "data")]
    steps: usize,
    #[command(flatten)]
    options: SpikeOptions,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(clap::Args)]
struct TableFlags {
    #[command(flatten)]
    columns: StimulusColumns,
    #[command(flatten)]
    reading: TableOptions,
}

impl TableFlags {
    fn read(&self, data: &Path, target: Option<&str>, console: &Console) -> Outcome<Stimuli> {
        let stimuli = Stimuli::read(Source::path(data), &self.reading, &self.columns, target)?;
        stimuli.remarks().iter().for_each(|remark| console.remark(remark));
        Ok(stimuli)
    }

    /// Reads the table, if there is one. Without one, no option may speak of it.
    fn read_any(&self, data: Option<&PathBuf>, console: &Console) -> Outcome<Option<Stimuli>> {
        let Self { columns, reading } = self;
        if data.is_none() && (*columns != Default::default() || *reading != Default::default()) {
            return Err(Failure::usage("options for reading a table need a table"));
        }
        data.map(|path| self.read(path, None, console)).transpose()
    }
}

impl Job {
    fn data(&self) -> Option<&PathBuf> {
        match self {
            Self::List | Self::Curve { .. } => None,
            Self::Respond(job) => job.data.as_ref(),
            Self::Learn(job) => Some(&job.data),
            Self::Spikes(job) => job.data.as_ref(),
        }
    }

    fn run(&self, console: &Console) -> Outcome<Box<dyn NeuronReport>> {
        Ok(match self {
            Self::List => Box::new(Catalogue),
            Self::Curve { activation, options } => Box::new(options.tabulate(*activation)?),
            Self::Respond(job) => {
                let read = job.table.read_any(self.data(), console)?;
                let stimuli = read.map_or_else(|| Stimuli::from_rows(&job.values), Ok)?;
                Box::new(job.neuron.respond(&stimuli)?)
            }
            Self::Learn(job) => {
                let stimuli = job.table.read(&job.data, job.target.as_deref(), console)?;
                Box::new(job.options.learn(&job.neuron, &stimuli)?)
            }
            Self::Spikes(job) => Box::new(match job.table.read_any(self.data(), console)? {
                Some(stimuli) => job.options.simulate_table(&stimuli)?,
                None => job.options.simulate_constant(job.constant.unwrap_or(0.0), job.steps)?,
            }),
        })
    }
}

impl Neuron {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let job = self.job.unwrap_or(Job::List);
        let path = self.output.as_ref().filter(|path| path.as_os_str() != "-");
        let mut outputs = Outputs::beside(job.data());
        let file = outputs.optional(path)?;
        let report = self.report.open(&mut outputs)?;
        let result = job.run(console)?;
        report.save(|| result.report())?;
        let json = if console.wants_json() { result.to_json() } else { Default::default() };
        if let Some(file) = file {
            save_table(&result.to_table()?, file)?;
            console.print_account(&result.summary(), &json)
        } else if console.wants_json() || matches!((&job, self.output), (Job::List, None)) {
            console.print(&result.summary(), &json)
        } else {
            save_table(&result.to_table()?, Output::stdout())
        }
    }
}
