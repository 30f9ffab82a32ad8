//! Our errors as Python's usual exceptions.

use std::io;

use nn_model::{Error, FileFault, data};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// A result whose error can be raised.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error.into()))
    }
}

fn exception(error: &Error) -> PyErr {
    let message = match error.hint() {
        Some(hint) => format!("{error}\nhint: {hint}"),
        None => error.to_string(),
    };
    match error {
        Error::Table(data::Error::Read { cause, .. } | data::Error::Write { cause, .. })
        | Error::ModelFile { fault: FileFault::Unreadable(cause), .. } => {
            io::Error::new(cause.kind(), message).into()
        }
        Error::Table(data::Error::OutOfMemory { .. }) => PyMemoryError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
