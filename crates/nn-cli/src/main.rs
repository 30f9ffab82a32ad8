//! The `nnbox` command: flags, progress, Ctrl-C and exit codes.

mod commands;
mod console;
mod failure;
mod reference;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::console::{Console, ConsoleFlags};

/// Neural networks for tables: an accurate model, an honest error, pictures and code to deploy
#[derive(Parser)]
#[command(
    name = "nnbox",
    bin_name = "nnbox",
    version,
    max_term_width = 100,
    before_help = "\
Example:
  nnbox train kilns.csv --target strength -o kilns.nnbox
  nnbox predict kilns.nnbox new.csv"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: ConsoleFlags,
}

fn main() -> ExitCode {
    nn_model::keep_freed_memory();
    let Cli { command, flags } = Cli::parse();
    let console = Console::new(flags, command.is_brief());
    let outcome = command.run(&console);
    console.finish(outcome)
}
