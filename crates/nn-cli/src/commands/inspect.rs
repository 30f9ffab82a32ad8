//! `nnbox inspect`

use std::path::PathBuf;

use nn_model::Model;
use nn_model::data::Output;

use crate::console::Console;
use crate::failure::{Failure, Outcome};

/// Describe a model, or print its weights
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox inspect kilns.nnbox")]
pub(crate) struct Inspect {
    /// The model
    model: PathBuf,
    /// Print the weights as CSV, in the form that --init reads
    #[arg(long)]
    weights: bool,
}

impl Inspect {
    pub(super) fn run(self, console: &Console) -> Outcome {
        if self.weights && console.wants_json() {
            return Err(Failure::usage("--weights prints CSV; for JSON, use export --format json"));
        }
        let model = Model::load(&self.model)?;
        if !self.weights {
            return console.print(&model.full_summary(), &model.to_json());
        }
        let mut output = Output::stdout();
        model.write_weights(&mut output).map_err(|cause| output.failure(cause))?;
        Ok(output.commit()?)
    }
}
