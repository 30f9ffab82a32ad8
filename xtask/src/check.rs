//! Every check of the project. A new check is one more entry in [`CHECKS`].

use std::env::consts::EXE_SUFFIX;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::docs;
use crate::project::{Run, cargo, release_folder, target, workspace};
use crate::python::{Environment, build_package};

struct Check {
    name: &'static str,
    run: fn() -> Result<()>,
}

const CHECKS: &[Check] = &[
    Check { name: "format", run: || cargo("fmt --all --check").run() },
    Check { name: "python", run: lint_python },
    Check {
        name: "clippy",
        run: || workspace("clippy --all-targets").args(["--", "-D", "warnings"]).run(),
    },
    Check { name: "rustdoc", run: docs::build_api },
    Check { name: "tests", run: test_rust },
    Check { name: "pytest", run: test_python },
    Check { name: "commands", run: docs::check_reference },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these checks
    #[arg(value_name = "CHECK", value_parser = PossibleValuesParser::new(CHECKS.iter().map(|check| check.name)))]
    only: Vec<String>,
}

/// Runs the checks, going on after a failure so that one run shows all there is to mend.
pub(crate) fn run(options: &Options) -> Result<()> {
    let wanted = |check: &&Check| {
        options.only.is_empty() || options.only.iter().any(|name| name == check.name)
    };
    let (mut summary, mut failed) = (String::new(), Vec::new());
    for check in CHECKS.iter().filter(wanted) {
        eprintln!("\n==> {}", check.name);
        let start = Instant::now();
        let verdict = match (check.run)() {
            Ok(()) => "passed".to_owned(),
            Err(error) => {
                failed.push(check.name);
                format!("FAILED: {error:#}")
            }
        };
        summary += &format!("\n{:<10}{:>4} s  {verdict}", check.name, start.elapsed().as_secs());
    }
    eprintln!("{summary}");
    ensure!(failed.is_empty(), "to repeat what failed: cargo xtask check {}", failed.join(" "));
    Ok(())
}

fn environment() -> Result<Environment> {
    Environment::prepare("check", "xtask/requirements.txt")
}

fn lint_python() -> Result<()> {
    let python = environment()?;
    let cache = target()?.join("python").join("cache");
    python.module("ruff").arg("check").env("RUFF_CACHE_DIR", &cache).run()?;
    python.module("ruff").args(["format", "--check"]).env("RUFF_CACHE_DIR", &cache).run()?;
    python.module("mypy").env("MYPY_CACHE_DIR", &cache).run()
}

/// The tests of the exports run ONNX files and read workbooks in that environment.
fn test_rust() -> Result<()> {
    workspace("test --no-fail-fast").env("NNBOX_PYTHON", environment()?.interpreter()).run()
}

fn test_python() -> Result<()> {
    environment()?
        .module("pytest")
        .args(["--quiet", "-p", "no:cacheprovider", "crates/nn-python"])
        .env("PYTHONPATH", build_package()?)
        .env("NNBOX", release_folder()?.join(format!("nnbox{EXE_SUFFIX}")))
        .run()
}
