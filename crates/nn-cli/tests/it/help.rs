//! The help, the man page and the shells' completions.

use std::collections::HashSet;
use std::process::Command;

use crate::export::tools::can_run;
use crate::sandbox::{Sandbox, assert_says, noise};

/// The words of a command and of all below it, each with its `--help`.
fn helps(sandbox: &Sandbox, words: &str) -> Vec<(String, String)> {
    let help = sandbox.run(&format!("{words} --help")).out;
    // Lines that are indented further go on describing a command.
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = list.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    let below: Vec<_> = names.flat_map(|name| helps(sandbox, &format!("{words} {name}"))).collect();
    [vec![(words.to_owned(), help)], below].concat()
}

/// The long options that a command's help describes.
fn options(help: &str) -> impl Iterator<Item = &str> {
    let is_entry = |line: &&str| line.starts_with("  -") || line.starts_with("      --");
    let names = help.lines().filter(is_entry);
    let names = names.filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
    names.filter(|name| !["--help", "--version"].contains(name))
}

/// The tables that the examples speak of.
fn example_tables() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["kilns.csv", "new.csv", "test.csv", "spectra.csv"] {
        sandbox.table(name, "batch,temp,strength", 24, |row| {
            format!("{},{},{}", row % 3, noise(row, 0), noise(row, 0) + 0.1 * noise(row, 1))
        });
    }
    sandbox
        .table("wines.csv", "acid,sugar,grower", 20, |row| {
            format!("{},{},{}", noise(row, 0), noise(row, 1), ["north", "south"][row % 2])
        })
        .write("letters.csv", "a,b,c,d\n1,1,0,0\n1,0,1,0\n")
        .write("smudged.csv", "a,b,c,d\n1,?,0,0\n")
        .write("loss.csv", "state,run,repair\nsound,0,1\nworn,5,3\n")
        .write("experiment.csv", "state,low,high\nsound,0.8,0.2\nworn,0.3,0.7\n")
        .write("and.csv", "a,b,d\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n");
    sandbox
}

#[test]
fn each_help_opens_with_an_example_of_its_command_that_runs() {
    let (sandbox, mut done) = (example_tables(), HashSet::new());
    for (words, help) in helps(&sandbox, "") {
        let opening = format!("Example:\n  nnbox{words} ");
        assert!(help.replace('\n', " \n").starts_with(&opening.replace('\n', " \n")), "{help}");
        for line in help.lines().skip(1).take_while(|line| !line.is_empty()) {
            let example = line.strip_prefix("  nnbox ").expect("an example fits one line");
            let arguments = example.split(" > ").next().unwrap();
            if done.insert(arguments.to_owned()) {
                sandbox.run(arguments);
            }
        }
    }
    assert!(done.len() > 20, "only {} examples were found", done.len());
}

#[test]
fn the_man_page_and_the_reference_have_every_command_and_option() {
    let sandbox = Sandbox::new();
    let (man, markdown) = (sandbox.run("man").out, sandbox.run("man --markdown").out);
    let man = man.replace("\\-", "-");
    for (words, help) in helps(&sandbox, "") {
        assert_says(&markdown, &[&format!("## `nnbox{words}`")]);
        assert_says(&man, &[&format!("\\fBnnbox{words} ")]);
        for option in options(&help) {
            assert_says(&man, &[&format!("\\fB{option}\\fR")]);
            assert_says(&markdown, &[option]);
        }
    }
    for shared in ["--threads", "--pad-rows", "--momentum"] {
        assert_eq!(markdown.matches(&format!("| `{shared}")).count(), 1, "{shared}");
        assert_eq!(man.matches(&format!("\\fB{shared}\\fR")).count(), 1, "{shared}");
    }
}

#[test]
fn every_shell_gets_a_script_that_knows_commands_and_options() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).out;
        assert_says(&script, &["hopfield", "spikes", "leave-one-out"]);
    }
    Sandbox::new().fails(2, "completions bash --json", &["--json"]);
}

#[test]
fn bash_completes_a_command_an_option_and_a_value() {
    if cfg!(windows) || !can_run("completions in bash", &[("bash", &["--version"])]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("nnbox.bash", sandbox.run("completions bash").out);
    for (typed, wanted) in [
        ("nnbox hop", "hopfield"),
        ("nnbox cv --fol", "--folds"),
        ("nnbox train --trainer rp", "rprop"),
    ] {
        let script = format!(
            ". ./nnbox.bash; COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _nnbox nnbox ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}
            echo ${{COMPREPLY[@]}}"
        );
        let mut bash = Command::new("bash");
        let ran = bash.args(["-c", &script]).current_dir(sandbox.path("")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&ran.stdout).trim(), wanted, "{ran:?}");
    }
}
