//! The project's own chores, run as `cargo xtask`.

#![expect(clippy::print_stderr, reason = "a command-line tool reports its progress")]

mod bench;
mod check;
mod docs;
mod examples;
mod project;
mod python;

use std::process::ExitCode;

use clap::Parser;

/// The project's own chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check: formatting, lints, tests and docs
    Check(check::Options),
    /// Run the benchmarks, alone or beside other programs
    Bench(bench::Options),
    /// Build the API docs, and regenerate docs/commands.md
    Docs,
    /// Regenerate the simulated tables in docs/examples
    Examples,
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Check(options) => check::run(&options),
        Task::Bench(options) => bench::run(options),
        Task::Docs => docs::write(),
        Task::Examples => examples::write(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
