//! Python environments and our package under `target/`, so that nothing is installed outside the project.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::project::{Run, command, release_folder, root, target, workspace};

/// A Python interpreter with its packages.
pub(crate) struct Environment {
    interpreter: PathBuf,
}

impl Environment {
    /// An interpreter of the user's own, as it is.
    pub(crate) fn of(interpreter: PathBuf) -> Self {
        Self { interpreter }
    }

    /// The virtual environment called `name`, made or brought up to date if `requirements` has changed.
    pub(crate) fn prepare(name: &str, requirements: &str) -> Result<Self> {
        let folder = target()?.join("python").join(name);
        let program = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
        let environment = Self::of(folder.join(program));
        let wanted = fs::read_to_string(root().join(requirements))?;
        let installed = folder.join("requirements.txt");
        if environment.interpreter.exists()
            && fs::read_to_string(&installed).is_ok_and(|text| text == wanted)
        {
            return Ok(environment);
        }
        eprintln!("Installing {requirements} into {}", folder.display());
        let usual = if cfg!(windows) { "python" } else { "python3" };
        command(env::var_os("PYTHON").unwrap_or_else(|| usual.into()))
            .args(["-m", "venv", "--clear"])
            .arg(&folder)
            .run()
            .context("this needs Python 3.11 or later; set PYTHON if it goes by another name")?;
        environment
            .module("pip")
            .args(["install", "--quiet", "--no-cache-dir", "-r", requirements])
            .run()?;
        // Written last, so that an interrupted installation starts again.
        fs::write(installed, wanted)?;
        Ok(environment)
    }

    /// The interpreter's path.
    pub(crate) fn interpreter(&self) -> &std::path::Path {
        &self.interpreter
    }

    /// `python -m name` in this environment.
    pub(crate) fn module(&self, name: &str) -> Command {
        let mut python = command(&self.interpreter);
        python.args(["-m", name]);
        python
    }
}

/// Lays out the Python package in the folder that it returns. maturin would choose other features
/// than the tests do, and so build every crate a second time.
pub(crate) fn build_package() -> Result<PathBuf> {
    workspace("build --lib --tests").run()?;
    let folder = target()?.join("python").join("package");
    let package = folder.join("nnbox");
    if package.exists() {
        fs::remove_dir_all(&package)?;
    }
    fs::create_dir_all(&package)?;
    for entry in fs::read_dir(root().join("crates/nn-python/python/nnbox"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "py") {
            fs::copy(entry.path(), package.join(entry.file_name()))?;
        }
    }
    let library = release_folder()?.join(format!("{DLL_PREFIX}_native{DLL_SUFFIX}"));
    fs::copy(library, package.join(if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" }))?;
    Ok(folder)
}
