//! The criterion benchmarks, and the comparisons with other programs.

use std::path::PathBuf;

use anyhow::Result;

use crate::project::{Run, cargo, release_folder, workspace};
use crate::python::{Environment, build_package};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the benchmarks with these words in their names, such as lm, maps or minimax
    names: Vec<String>,
    /// Time nnbox beside other programs, and print the ratios
    #[arg(long)]
    peers: bool,
    /// Score the advisor on the tables and splits in this folder; NAMES picks among the tables
    #[arg(long, value_name = "DIR", conflicts_with = "peers")]
    accuracy: Option<PathBuf>,
    /// Use this interpreter's packages, torch perhaps, instead of installing the peers
    #[arg(long)]
    python: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    if !options.peers && options.accuracy.is_none() {
        return cargo("bench --package nn-benches --").arg(options.names.join("|")).run();
    }
    let python = match options.python {
        Some(interpreter) => Environment::of(interpreter),
        None => Environment::prepare("peers", "benches/peers/requirements.txt")?,
    };
    if let Some(folder) = options.accuracy {
        cargo("build --release --package nn-cli").run()?;
        let folders = [release_folder()?, std::path::absolute(folder)?];
        return python.module("benches.peers.accuracy").args(folders).args(options.names).run();
    }
    workspace("build --bin nnbox --bin timer").run()?;
    let mut peers = python.module("benches.peers");
    peers.env("PYTHONPATH", build_package()?).arg(release_folder()?).args(options.names).run()
}
