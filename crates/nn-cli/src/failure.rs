//! Why a command failed, and the exit code for that.

use nn_model::Error;

/// The exit code after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

/// What a command gives back.
pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    /// The reader of our output has gone, which is no fault.
    ClosedPipe,
    Error {
        message: String,
        hint: Option<String>,
        code: u8,
    },
}

impl Failure {
    /// Options that cannot work, whatever the data.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Error::Usage(message.into()).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Table(error) if error.is_closed_pipe() => return Self::ClosedPipe,
            Error::Interrupted => INTERRUPTED,
            error if error.is_usage() => 2,
            _ => 1,
        };
        Self::Error { message: error.to_string(), hint: error.hint(), code }
    }
}

impl From<nn_model::data::Error> for Failure {
    fn from(error: nn_model::data::Error) -> Self {
        Error::from(error).into()
    }
}
