//! `nnbox decide`

use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Args)]
#[command(hide = true)]
pub(crate) struct Decide {}

impl Decide {
    pub(super) fn run(self, _: &Console) -> Outcome {
        Err(nn_model::Error::Usage("this command is not built yet".into()).into())
    }
}
