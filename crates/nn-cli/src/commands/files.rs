//! A command's output files, all checked before its work starts.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use nn_model::data::{Output, Source, Table};
use nn_model::{Model, Monitor};
use serde_json::json;

use crate::console::{Console, claim_stdout};
use crate::failure::{Failure, Outcome};

/// Makes outputs that overwrite no input and no other output.
pub(super) struct Outputs {
    inputs: Vec<Source>,
    taken: Vec<Output>,
}

impl Outputs {
    pub(super) fn beside<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self { inputs: inputs.into_iter().map(Source::path).collect(), taken: Vec::new() }
    }

    pub(super) fn create(&mut self, path: &Path) -> Outcome<Output> {
        let create = || Output::create(path, &self.inputs.iter().collect::<Vec<_>>());
        let output = create()?;
        if self.taken.iter().any(|taken| taken.collides_with(&output)) {
            return Err(Failure::usage(format!(
                "two outputs would both be written to {}",
                path.display()
            )));
        }
        self.taken.push(create()?);
        Ok(output)
    }

    /// A table beside the command's result, if one was asked for.
    pub(super) fn optional(&mut self, path: Option<&PathBuf>) -> Outcome<Option<Output>> {
        if path.is_some_and(|path| path == Path::new("-")) {
            claim_stdout()?;
        }
        path.map(|path| self.create(path)).transpose()
    }
}

pub(super) fn save_table(table: &Table, mut output: Output) -> Outcome {
    table.write_csv(&mut output).map_err(|cause| output.failure(cause))?;
    Ok(output.commit()?)
}

/// Where a command that fits a model puts it.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct ModelFiles {
    /// Where to save the model
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// Write the weights after each update, as CSV
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

/// The same, checked and open.
pub(super) struct ModelOutputs {
    model: Output,
    trace: Option<BufWriter<Output>>,
}

impl ModelFiles {
    pub(super) fn open(&self, outputs: &mut Outputs) -> Outcome<ModelOutputs> {
        if self.output == Path::new("-") {
            return Err(Failure::usage("a model is binary, so -o must name a file"));
        }
        let model = outputs.create(&self.output)?;
        Ok(ModelOutputs {
            model,
            trace: outputs.optional(self.trace.as_ref())?.map(BufWriter::new),
        })
    }
}

/// Discards what follows once the reader has gone, so that `--trace - | head` still gives a model.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            other => other,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl ModelOutputs {
    /// Runs `fit`, saves its model, and prints the summary. `fit` may give its own seconds.
    pub(super) fn fit_and_save(
        mut self,
        console: &Console,
        fit: impl FnOnce(
            &dyn Monitor,
            Option<&mut (dyn Write + Send)>,
        ) -> nn_model::Result<(Model, Option<f64>)>,
    ) -> Outcome<Model> {
        let mut trace = self.trace.as_mut().map(UntilClosed);
        let trace = trace.as_mut().map(|out| out as &mut (dyn Write + Send));
        let ((model, own_seconds), seconds) = console.compute(|monitor| fit(monitor, trace))?;
        self.model.save(&model.to_bytes()?)?;
        if let Some(mut trace) = self.trace {
            let flushed = trace.flush().map_err(|cause| trace.get_ref().failure(cause));
            match flushed.and_then(|()| trace.into_parts().0.commit()).map_err(Failure::from) {
                Err(Failure::ClosedPipe) => {}
                other => other?,
            }
        }
        let mut json = model.to_json();
        json["seconds"] = json!(own_seconds.unwrap_or(seconds));
        console.print_account(&model.summary(), &json).map(|()| model)
    }
}
