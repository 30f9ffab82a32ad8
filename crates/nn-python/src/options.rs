//! A job's options from the command line's words for them, so that each is parsed in one place.

use clap::{Args, Command, ValueEnum};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Parses words such as `--hidden=24,16`.
pub(crate) fn parse<Options: Args>(words: &[String]) -> PyResult<Options> {
    let command = Options::augment_args(Command::new("nnbox").no_binary_name(true));
    let matches = command.try_get_matches_from(words);
    matches.and_then(|matches| Options::from_arg_matches(&matches)).map_err(|error| {
        // What follows the first paragraph is about using a terminal.
        let text = error.to_string();
        let fault = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        PyValueError::new_err(fault.replace("\n  ", " "))
    })
}

/// The choice that is called `name`, for a `parameter` that takes one of a few.
pub(crate) fn choose<Choice: ValueEnum>(parameter: &str, name: &str) -> PyResult<Choice> {
    Choice::from_str(name, true).map_err(|_| {
        let known = Choice::value_variants().iter().filter_map(Choice::to_possible_value);
        let known = nn_model::summary::listed(known.map(|choice| choice.get_name().to_owned()));
        PyValueError::new_err(format!("{parameter} must be one of {known}; not {name:?}"))
    })
}

/// The error for a job that the Python package should never ask for.
pub(crate) fn unknown_job(job: &str) -> PyErr {
    PyValueError::new_err(format!("there is no job {job:?} of this kind"))
}
