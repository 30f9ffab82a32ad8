//! The project's own chores, run as `cargo xtask`.

#![expect(clippy::print_stderr, reason = "a command-line tool reports its progress")]

mod check;
mod examples;
mod project;
mod python;

use anyhow::Result;
use clap::Parser;

/// The project's own chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check: formatting, lints, tests and docs
    Check(check::Options),
    /// Regenerate the simulated tables in docs/examples
    Examples,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Check(options) => check::run(&options),
        Task::Examples => examples::write(),
    }
}
