//! The commands. Each reads its files, runs one job of `nn-model`, and writes the result.

mod cv;
mod decide;
mod evaluate;
mod export;
mod files;
mod inspect;
mod neuron;
mod predict;
mod report;
mod shell;
mod train;
mod unsupervised;

use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Train(Box<train::Train>),
    Cv(Box<cv::Cv>),
    #[command(flatten)]
    Unsupervised(unsupervised::Command),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Inspect(inspect::Inspect),
    Report(report::Report),
    Export(export::Export),
    Decide(decide::Decide),
    Neuron(neuron::Neuron),
    Completions(shell::Completions),
    Man(shell::Man),
}

impl Command {
    /// Whether it is known to end within a few milliseconds.
    pub(crate) fn is_brief(&self) -> bool {
        matches!(self, Self::Predict(command) if command.is_brief())
    }

    pub(crate) fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Train(command) => command.run(console),
            Self::Cv(command) => command.run(console),
            Self::Unsupervised(command) => command.run(console),
            Self::Predict(command) => command.run(console),
            Self::Evaluate(command) => command.run(console),
            Self::Inspect(command) => command.run(console),
            Self::Report(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Decide(command) => command.run(console),
            Self::Neuron(command) => command.run(console),
            Self::Completions(command) => command.run(console),
            Self::Man(command) => command.run(console),
        }
    }
}
