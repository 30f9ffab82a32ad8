//! `nnbox neuron`

use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Neuron {}

impl Neuron {
    pub(super) fn run(self, _: &Console) -> Outcome {
        Err(nn_model::Error::Usage("this command is not built yet".into()).into())
    }
}
