//! Where things are in the checkout, and how programs run in it.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The top folder of the checkout.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the checkout")
}

/// The folder of release builds, which holds this very program.
pub(crate) fn release_folder() -> Result<PathBuf> {
    let mut folder = env::current_exe()?;
    folder.pop();
    Ok(folder)
}

/// Cargo's folder for what it builds, wherever the user has put that.
pub(crate) fn target() -> Result<PathBuf> {
    let mut folder = release_folder()?;
    folder.pop();
    Ok(folder)
}

/// A command that runs in the top folder of the checkout.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // `cargo run` describes this package in these variables. Build scripts watch some of them,
    // so passing them on would rebuild what a plain `cargo build` has just built.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// Cargo, with `arguments` split at their spaces.
pub(crate) fn cargo(arguments: &str) -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments.split(' '));
    cargo
}

/// Cargo on every package and feature, optimised. Steps that agree in these share their builds.
pub(crate) fn workspace(arguments: &str) -> Command {
    let mut cargo = cargo(arguments);
    cargo.args(["--release", "--workspace", "--all-features", "--locked"]);
    cargo
}

/// Ways to run a command for which anything but success is an error.
pub(crate) trait Run {
    /// Runs it on this terminal.
    fn run(&mut self) -> Result<()>;

    /// Runs it away from the terminal, and returns what it printed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start `{}`", line(self)))?;
        ensure!(status.success(), "`{}` ended with {status}", line(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| format!("cannot start `{}`", line(self)))?;
        let remarks = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`{}` failed: {remarks}", line(self));
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// The command as a person would type it.
fn line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
