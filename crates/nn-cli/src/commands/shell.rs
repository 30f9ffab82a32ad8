//! `nnbox completions` and `nnbox man`

use clap::CommandFactory;
use clap_complete::Shell;
use nn_model::data::Output;

use crate::console::Console;
use crate::failure::Outcome;
use crate::{Cli, reference};

/// Print a script that lets a shell complete commands and options
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox completions bash > nnbox.bash")]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, console: &Console) -> Outcome {
        console.refuse_json("a shell's script")?;
        // Into memory, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "nnbox", &mut script);
        Ok(Output::stdout().save(&script)?)
    }
}

/// Print the man page, which covers every command
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox man > nnbox.1")]
pub(crate) struct Man {
    /// Print it as Markdown
    #[arg(long)]
    markdown: bool,
}

impl Man {
    pub(super) fn run(self, console: &Console) -> Outcome {
        console.refuse_json("the man page")?;
        let write = if self.markdown { reference::markdown::write } else { reference::man::write };
        let mut output = Output::stdout();
        write(&mut output).map_err(|cause| output.failure(cause))?;
        Ok(output.commit()?)
    }
}
