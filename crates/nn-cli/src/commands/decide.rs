//! `nnbox decide`

use std::path::PathBuf;
use std::time::Instant;

use nn_model::TableOptions;
use nn_model::data::Source;
use nn_model::decide::{DecideJob, DecideOptions};

use super::files::{Outputs, save_table};
use super::report::ReportFlag;
use crate::console::Console;
use crate::failure::Outcome;

/// Find the minimax strategy for a table of losses, or with a prior the Bayes strategy
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox decide loss.csv --likelihood experiment.csv --worth")]
pub(crate) struct Decide {
    /// The losses: a row for each state, named in the first column, and a column for each action
    loss: PathBuf,
    /// An experiment: a row for each state, with the probability of each outcome
    #[arg(long, value_name = "FILE")]
    likelihood: Option<PathBuf>,
    /// A row for each state, with its probability
    #[arg(long, value_name = "FILE")]
    prior: Option<PathBuf>,
    #[command(flatten)]
    options: DecideOptions,
    /// Write the strategy as CSV: a row for each outcome, with the probability of each action
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    rule: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    reading: TableOptions,
}

impl Decide {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let inputs = [&self.loss].into_iter().chain(&self.likelihood).chain(&self.prior);
        let mut outputs = Outputs::beside(inputs);
        let rule = outputs.optional(self.rule.as_ref())?;
        let report = self.report.open(&mut outputs)?;
        let [likelihood, prior] = [self.likelihood, self.prior].map(|path| path.map(Source::path));
        let losses = Source::path(self.loss);
        let job = DecideJob::read(losses, likelihood, prior, &self.reading, self.options)?;
        let start = Instant::now();
        let advice = job.solve()?;
        let seconds = start.elapsed().as_secs_f64();
        if let Some(output) = rule {
            save_table(&advice.rule_table()?, output)?;
        }
        report.save(|| nn_report::decision_report(&advice))?;
        // A large strategy takes longer to put into JSON than to find.
        let mut json = if console.wants_json() { advice.to_json() } else { Default::default() };
        json["seconds"] = seconds.into();
        console.print(&advice.summary(), &json)
    }
}
