//! The terminal: results on standard output; progress, remarks and errors on standard error.

use std::io::Write;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use nn_model::data::Output;
use nn_model::summary::figure;
use nn_model::{Monitor, Summary};
use serde_json::Value;

use crate::failure::{Failure, INTERRUPTED, Outcome};

static CANCELLED: AtomicBool = AtomicBool::new(false);

/// What has standard output to itself, so that another program can read it.
static STDOUT_HOLDER: OnceLock<Holder> = OnceLock::new();

#[derive(PartialEq)]
enum Holder {
    Json,
    Table,
}

/// Gives standard output to a table. The summary then goes to standard error.
pub(crate) fn claim_stdout() -> Outcome {
    STDOUT_HOLDER.set(Holder::Table).map_err(|_| {
        let rival =
            if STDOUT_HOLDER.get() == Some(&Holder::Json) { "--json" } else { "another table" };
        Failure::usage(format!("a table and {rival} would both print; name a file in place of -"))
    })
}

#[derive(clap::Args)]
#[command(next_help_heading = "General")]
pub(crate) struct ConsoleFlags {
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress or remarks, nor the summary of a saved model
    #[arg(long, short, global = true)]
    quiet: bool,
    /// The number of threads; results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub(crate) struct Console {
    flags: ConsoleFlags,
    bar: ProgressBar,
}

impl Console {
    /// A job that `is_brief` would not repay the start of more threads.
    pub(crate) fn new(flags: ConsoleFlags, is_brief: bool) -> Self {
        // With this thread in the pool, handing work to it and back costs no wake-up. If threads
        // cannot be started here, rayon tries again on first use.
        let threads = if is_brief { 1 } else { flags.threads.map_or(0, usize::from) };
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .use_current_thread()
            .build_global();
        if flags.json {
            STDOUT_HOLDER.get_or_init(|| Holder::Json);
        }
        let bar = if flags.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style =
            ProgressStyle::with_template("{prefix:9} {wide_bar} {pos}/{len} {elapsed} {msg:16}");
        Self { flags, bar: bar.with_style(style.expect("the template is valid")) }
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.flags.json
    }

    /// Fails under `--json`, for a command whose `product` has another form.
    pub(crate) fn refuse_json(&self, product: &str) -> Outcome {
        if self.flags.json {
            return Err(Failure::usage(format!("--json does not apply to {product}")));
        }
        Ok(())
    }

    /// Runs the computing part of a command, and returns its result with its seconds.
    ///
    /// From here on, Ctrl-C asks the job to finish with what it has. A second one ends the program.
    pub(crate) fn compute<T>(
        &self,
        job: impl FnOnce(&dyn Monitor) -> nn_model::Result<T>,
    ) -> Outcome<(T, f64)> {
        // Without the handler, Ctrl-C still ends the program.
        let _ = ctrlc::set_handler(|| {
            if CANCELLED.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED.into());
            }
        });
        let start = Instant::now();
        let result = job(self);
        let seconds = start.elapsed().as_secs_f64();
        self.bar.finish_and_clear();
        Ok((result?, seconds))
    }

    /// Prints the result of a command, in words or as JSON.
    pub(crate) fn print(&self, summary: &Summary, json: &Value) -> Outcome {
        let text = if self.flags.json { format!("{json:#}\n") } else { summary.to_string() };
        if STDOUT_HOLDER.get() == Some(&Holder::Table) {
            self.tell(&text);
            return Ok(());
        }
        Ok(Output::stdout().save(text.as_bytes())?)
    }

    /// Prints the account of a command whose result is a file.
    pub(crate) fn print_account(&self, summary: &Summary, json: &Value) -> Outcome {
        if self.flags.quiet && !self.flags.json { Ok(()) } else { self.print(summary, json) }
    }

    fn tell(&self, text: &str) {
        // If standard error is closed, there is nobody left to tell.
        let _ = self.bar.suspend(|| std::io::stderr().write_all(text.as_bytes()));
    }

    fn say(&self, label: &str, text: &str) {
        self.tell(&format!("{label}: {text}\n"));
    }

    pub(crate) fn finish(&self, outcome: Outcome) -> ExitCode {
        self.bar.finish_and_clear();
        match outcome {
            Ok(()) if self.is_cancelled() => INTERRUPTED.into(),
            Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
            Err(Failure::Error { message, hint, code }) => {
                self.say("error", &message);
                hint.inspect(|hint| self.say("hint", hint));
                code.into()
            }
        }
    }
}

impl Monitor for Console {
    fn progress(&self, stage: &str, done: usize, total: usize, error: Option<f64>) {
        if !self.bar.is_hidden() {
            self.bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
            self.bar.set_prefix(stage.to_owned());
            self.bar.set_message(
                error.map_or(String::new(), |error| format!("error {}", figure(error))),
            );
        }
    }

    fn remark(&self, text: &str) {
        if !self.flags.quiet {
            self.say("note", text);
        }
    }

    fn is_cancelled(&self) -> bool {
        CANCELLED.load(Ordering::Relaxed)
    }
}
