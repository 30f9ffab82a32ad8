//! `nnbox map`, `nnbox hebb` and `nnbox hopfield`

use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(super) fn run(self, _: &Console) -> Outcome {
        match self {}
    }
}
