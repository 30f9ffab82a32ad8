//! The reference to all commands, drawn from their help. A group of options that several commands
//! take stands once, and the others point to it.

pub(crate) mod man;
pub(crate) mod markdown;

use clap::{Arg, Args, Command, CommandFactory};
use nn_model::TableOptions;

use crate::Cli;

const EXIT_CODES: &str = "The exit code is 0 when done, 1 for bad data or a failed job, 2 for bad \
    usage, and 130 when interrupted.";

/// One command's part of the reference.
struct Section {
    /// Such as `nnbox neuron curve`.
    name: String,
    command: Command,
    /// The arguments and options that are described here.
    groups: Vec<Group>,
    /// The headings of its other options, under the name of the section that describes them.
    borrowed: Vec<(String, Vec<String>)>,
}

/// The options under one heading of a command's help.
struct Group {
    heading: String,
    args: Vec<Arg>,
}

impl Group {
    fn all_of(command: &Command) -> Vec<Self> {
        let is_listed = |arg: &&Arg| !["help", "version"].contains(&arg.get_id().as_str());
        let mut groups: Vec<Self> = Vec::new();
        for arg in command.get_arguments().filter(is_listed) {
            let usual = if arg.is_positional() { "Arguments" } else { "Options" };
            let heading = arg.get_help_heading().unwrap_or(usual);
            match groups.iter_mut().find(|group| group.heading == heading) {
                Some(group) => group.args.push(arg.clone()),
                None => groups.push(Self { heading: heading.to_owned(), args: vec![arg.clone()] }),
            }
        }
        groups
    }

    /// Whether both list the same options in the same words. Arguments are never shared.
    fn repeats(&self, other: &Self) -> bool {
        let words = |arg: &Arg| (arg.to_string(), arg.get_help().cloned());
        !self.args[0].is_positional()
            && self.args.iter().map(words).eq(other.args.iter().map(words))
    }
}

impl Section {
    fn about(&self) -> String {
        format!("{}.", self.command.get_about().unwrap_or_default())
    }

    fn usage(&self) -> String {
        self.command.clone().render_usage().to_string().replacen("Usage: ", "", 1)
    }

    /// A sentence on where its other options are described. `refer` spells a section's name.
    fn pointers(&self, refer: fn(&str) -> String) -> Option<String> {
        let pointer = |(home, headings): &(String, Vec<String>)| {
            format!("{} under {}", headings.join(", "), refer(home))
        };
        let pointers: Vec<String> = self.borrowed.iter().map(pointer).collect();
        (!pointers.is_empty()).then(|| format!("More options: {}.", pointers.join("; ")))
    }

    /// The commands that its help opens with.
    fn examples(&self) -> Vec<String> {
        let text = self.command.get_before_help().unwrap_or_default().to_string();
        text.lines().skip(1).map(|line| line.trim().to_owned()).collect()
    }
}

/// The program's own section, and then one for each command.
fn sections() -> Vec<Section> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    // Most commands read a table, so the options for that stand in the program's section.
    let about = program.get_about().cloned().unwrap_or_default();
    let mut opening = TableOptions::augment_args(Cli::command()).about(about);
    opening.build();
    let mut sections = Vec::new();
    add_section("nnbox".to_owned(), &opening, &mut sections);
    add_subcommands("nnbox", &program, &mut sections);
    sections
}

fn add_subcommands(parent: &str, command: &Command, sections: &mut Vec<Section>) {
    for command in command.get_subcommands() {
        let name = format!("{parent} {}", command.get_name());
        add_section(name.clone(), command, sections);
        add_subcommands(&name, command, sections);
    }
}

fn add_section(name: String, command: &Command, sections: &mut Vec<Section>) {
    let (mut groups, mut borrowed) = (Vec::new(), Vec::<(String, Vec<String>)>::new());
    for group in Group::all_of(command) {
        let describes = |section: &&Section| section.groups.iter().any(|own| own.repeats(&group));
        match sections.iter().find(describes) {
            None => groups.push(group),
            Some(home) => match borrowed.iter_mut().find(|(name, _)| *name == home.name) {
                Some((_, headings)) => headings.push(group.heading),
                None => borrowed.push((home.name.clone(), vec![group.heading])),
            },
        }
    }
    sections.push(Section { name, command: command.clone(), groups, borrowed });
}
