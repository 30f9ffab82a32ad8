//! The reference as Markdown, which is the manual's page of commands.

use std::io::{Result, Write};

use clap::Arg;

use super::{EXIT_CODES, Group, Section, sections};

const OPENING: &str = "# Commands

<!-- `cargo xtask docs` writes this page from the program's help. Edit the help, not the page. -->

Options that several commands take are described once. `COLS` is a list of names, ranges (`first:last`) and `*` patterns.";

pub(crate) fn write(out: &mut dyn Write) -> Result<()> {
    let sections = sections();
    writeln!(out, "{OPENING}\n{EXIT_CODES}\n\n| Command | Job |\n|---|---|")?;
    for section in &sections[1..] {
        writeln!(out, "| {} | {} |", link(&section.name), section.about().trim_end_matches('.'))?;
    }
    sections.iter().try_for_each(|section| write_section(section, out))
}

fn link(name: &str) -> String {
    format!("[`{name}`](#{})", name.replace(' ', "-"))
}

fn write_section(section: &Section, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "\n## `{}`\n\n`{}`: {}\n", section.name, section.usage(), section.about())?;
    writeln!(out, "```text\n{}\n```", section.examples().join("\n"))?;
    if let Some(pointers) = section.pointers(link) {
        writeln!(out, "\n{pointers}")?;
    }
    for Group { heading, args } in &section.groups {
        writeln!(out, "\n| {heading} | |\n|---|---|")?;
        for arg in args {
            let [spelling, meaning] =
                [spelling(arg), meaning(arg)].map(|cell| cell.replace('|', "\\|"));
            writeln!(out, "| `{spelling}` | {meaning} |")?;
        }
    }
    Ok(())
}

/// Such as `-o, --output FILE`.
fn spelling(arg: &Arg) -> String {
    let short = arg.get_short().map_or(String::new(), |letter| format!("-{letter}, "));
    short + &arg.to_string().replace(['<', '>'], "")
}

/// The help, with any default, and then the values to choose from.
fn meaning(arg: &Arg) -> String {
    let mut text = arg.get_help().unwrap_or_default().to_string().replace('*', "\\*");
    if !arg.get_action().takes_values() {
        return text;
    }
    if let [default] = arg.get_default_values() {
        text += &format!(" [default: {}]", default.display());
    }
    for value in arg.get_possible_values().iter().filter(|_| !arg.is_hide_possible_values_set()) {
        text += &format!("<br>`{}`", value.get_name());
        text.extend(value.get_help().map(|help| format!(": {help}")));
    }
    text
}
