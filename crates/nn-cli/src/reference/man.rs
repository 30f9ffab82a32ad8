//! The reference as one man page.

use std::io::{Result, Write};

use clap::Arg;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::{EXIT_CODES, Section, sections};

pub(crate) fn write(out: &mut dyn Write) -> Result<()> {
    let sections = sections();
    // An empty date would drop out of the title line, and the fields after it would move up.
    let page = Man::new(sections[0].command.clone()).title("NNBOX").date(" ");
    page.render_title(out)?;
    page.render_name_section(out)?;
    for (at, section) in sections.iter().enumerate() {
        let title = if at == 0 { "SYNOPSIS".to_owned() } else { section.name.to_uppercase() };
        opening(section, &title).to_writer(out)?;
        out.write_all(options(section)?.as_bytes())?;
    }
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(EXIT_CODES)]).to_writer(out)
}

fn opening(section: &Section, title: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", [title]).text([bold(section.usage())]);
    roff.control("PP", []).text([roman(section.about())]);
    if let Some(pointers) = section.pointers(str::to_owned) {
        roff.control("PP", []).text([roman(pointers)]);
    }
    roff.control("PP", []).control("RS", ["4"]).control("nf", []);
    for example in section.examples() {
        roff.text([roman(example)]);
    }
    roff.control("fi", []).control("RE", []);
    roff
}

/// The section's own options, with their headings one level below its title.
fn options(section: &Section) -> Result<String> {
    let own: Vec<&Arg> = section.groups.iter().flat_map(|group| &group.args).collect();
    let command = section.command.clone().mut_args(|arg| {
        let is_own = own.iter().any(|own| own.get_id() == arg.get_id());
        arg.hide(!is_own)
    });
    let mut roff = Vec::new();
    Man::new(command).render_options_section(&mut roff)?;
    Ok(String::from_utf8_lossy(&roff).replace("\n.SH ", "\n.SS "))
}
