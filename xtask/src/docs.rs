//! The API docs, and the command reference and the pictures that the program itself makes.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::project::{Run, cargo, command, release_folder, root, target, workspace};

const REFERENCE: &str = "docs/commands.md";

/// The README's pictures: each one's figure in a report, and the command that makes that report.
const PICTURES: [(&str, &str); 2] = [
    (
        "error-surface",
        "train docs/examples/fault-train.csv --target distance_km --hidden 6 --epochs 20 --validation 0",
    ),
    ("labels", "map docs/examples/pixel-digits.csv --label digit --grid 14x16"),
];

/// Builds the API docs, and writes the command reference and the pictures.
pub(crate) fn write() -> Result<()> {
    build_api()?;
    cargo("build --release --package nn-cli").run()?;
    fs::write(root().join(REFERENCE), reference()?)?;
    eprintln!("Wrote {REFERENCE}");
    PICTURES.into_iter().try_for_each(|(figure, arguments)| write_picture(figure, arguments))
}

fn write_picture(figure: &str, arguments: &str) -> Result<()> {
    let [model, report] = [target()?.join("picture.nnbox"), target()?.join("picture.html")];
    nnbox()?
        .args(arguments.split(' '))
        .arg("--output")
        .arg(model)
        .arg("--report")
        .arg(&report)
        .read()?;
    let html = fs::read_to_string(report)?;
    let image = image_of(&html, figure).with_context(|| format!("the report has no {figure}"))?;
    let path = format!("docs/images/{figure}.svg");
    fs::write(root().join(&path), format!("{image}\n"))?;
    eprintln!("Wrote {path}");
    Ok(())
}

/// The SVG element of the figure with this `id`, which is a whole image.
fn image_of<'a>(html: &'a str, id: &str) -> Option<&'a str> {
    let (_, figure) = html.split_once(&format!("<figure id=\"{id}\""))?;
    Some(&figure[figure.find("<svg")?..figure.find("</figure>")?])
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
    nnbox()?.args(["man", "--markdown"]).read()
}

fn nnbox() -> Result<Command> {
    Ok(command(release_folder()?.join("nnbox")))
}
