//! The API docs, and the command reference that the program's own help makes.

use std::env::consts::EXE_SUFFIX;
use std::fs;

use anyhow::{Result, ensure};

use crate::project::{Run, cargo, command, release_folder, root, workspace};

const REFERENCE: &str = "docs/commands.md";
const OPENING: &str = "# Commands

<!-- `cargo xtask docs` writes this page from the program's help. Edit the help, not the page. -->

Each section is what `--help` prints for that command.
";

/// Builds the API docs and writes the command reference.
pub(crate) fn write() -> Result<()> {
    build_api()?;
    cargo("build --release --package nn-cli").run()?;
    fs::write(root().join(REFERENCE), reference()?)?;
    eprintln!("Wrote {REFERENCE}");
    Ok(())
}

/// Builds the API docs in `target/doc`. A warning is an error.
pub(crate) fn build_api() -> Result<()> {
    workspace("doc --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()
}

/// Fails if the command reference is not what the program prints now.
pub(crate) fn check_reference() -> Result<()> {
    // The tests build the program, so after them this has nothing to do.
    workspace("test --no-run --quiet").run()?;
    let kept = fs::read_to_string(root().join(REFERENCE))?;
    // By lines, because Git may have changed their endings.
    ensure!(kept.lines().eq(reference()?.lines()), "{REFERENCE} is stale: run `cargo xtask docs`");
    Ok(())
}

fn reference() -> Result<String> {
    Ok(OPENING.to_owned() + &sections(&[])?)
}

/// The section for the command that `words` name, then those for its subcommands.
fn sections(words: &[&str]) -> Result<String> {
    let help = command(release_folder()?.join("nnbox"))
        .args(words)
        .arg("--help")
        .env("COLUMNS", "100")
        .read()?;
    let help = help.replace(&format!("nnbox{EXE_SUFFIX}"), "nnbox");
    let lines: Vec<&str> = help.trim_end().lines().map(str::trim_end).collect();
    let title = [&["nnbox"], words].concat().join(" ");
    let mut text = format!("\n## `{title}`\n\n```text\n{}\n```\n", lines.join("\n"));
    for name in subcommands(&help) {
        text += &sections(&[words, &[name]].concat())?;
    }
    Ok(text)
}

/// The names under `Commands:`, but for `help`. Lines that are indented further go on describing.
fn subcommands(help: &str) -> impl Iterator<Item = &str> {
    help.lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.strip_prefix("  "))
        .filter_map(|line| line.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_descriptions_and_options_are_not_subcommands() {
        let help = "Usage: x\n\nCommands:\n  train  Fit a\n         model\n  cv     Score\n  help   Print\n\nOptions:\n  -h  Print\n";
        assert_eq!(subcommands(help).collect::<Vec<_>>(), ["train", "cv"]);
    }
}
