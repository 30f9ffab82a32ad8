//! `nnbox export`

use std::path::{Path, PathBuf};

use nn_export::{ExportOptions, Format, Precision};
use nn_model::Model;
use serde_json::json;

use super::files::Outputs;
use crate::console::Console;
use crate::failure::{Failure, Outcome};

/// Write a model as C, ONNX, a workbook, a formula or JSON
#[derive(clap::Args)]
#[command(before_help = "Example:\n  nnbox export kilns.nnbox -o kilns.c")]
pub(crate) struct Export {
    /// The model
    model: PathBuf,
    /// What to write [default: by the file's extension]
    #[arg(long, short)]
    format: Option<Format>,
    /// Where to write it; - is standard output
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// What c or onnx computes in [default: double for c, float for onnx]
    #[arg(long)]
    precision: Option<Precision>,
    /// The start of every name in c [default: nnbox]
    #[arg(long, value_name = "NAME")]
    prefix: Option<String>,
}

impl Export {
    pub(super) fn run(self, console: &Console) -> Outcome {
        let usage = |message: String| Err(Failure::usage(message));
        let Some(format) = self.format.or_else(|| Format::of_path(&self.output)) else {
            return usage(
                "give --format, or -o with a name that ends in .c, .onnx, .xlsx, .txt or .json"
                    .into(),
            );
        };
        let is_printed = self.output == Path::new("-");
        if is_printed && format.is_binary() {
            return usage(format!("{format} is binary, so -o must name a file"));
        }
        if is_printed && console.wants_json() && format != Format::Json {
            return usage(format!(
                "--json and {format} cannot both be printed; name a file with -o"
            ));
        }
        let output = Outputs::beside([&self.model]).create(&self.output)?;
        let options = ExportOptions { format, precision: self.precision, prefix: self.prefix };
        let bytes = nn_export::export(&Model::load(&self.model)?, &options)?;
        output.save(&bytes)?;
        if is_printed || !console.wants_json() {
            return Ok(());
        }
        let file = self.output.to_string_lossy();
        let account = json!({ "file": file, "format": format.to_string(), "bytes": bytes.len() });
        console.print(&Default::default(), &account)
    }
}
