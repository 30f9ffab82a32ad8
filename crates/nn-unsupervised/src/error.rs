//! What can go wrong in fitting, loading or applying a model.

use nn_core::InputError;
use nn_core::training::Diverged;

/// Why a learner of this crate gave no model or no answer. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("{0}; try a lower rate")]
    Diverged(#[from] Diverged),
    #[error("{option} does not apply to {subject}")]
    DoesNotApply { option: &'static str, subject: &'static str },
    #[error("no row can be mapped: each is empty, or all zeros where rows are scaled to length 1")]
    NoUsableRows,
    #[error("row {row}, column {column} holds {value}, but patterns have just two symbols")]
    ThirdSymbol { row: usize, column: usize, value: f64 },
    #[error("the source of rows failed: {0}")]
    Source(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error("the source of rows gave an answer that does not fit the request")]
    WrongAnswer,
}

/// Refuses an `option` that was `given`.
pub(crate) fn refuse(
    given: bool,
    option: &'static str,
    subject: &'static str,
) -> Result<(), Error> {
    if given { Err(Error::DoesNotApply { option, subject }) } else { Ok(()) }
}

/// Requires one thing or more, and at most `limit`. `name` is their plural.
pub(crate) fn one_to(name: &'static str, limit: usize, found: usize) -> Result<(), InputError> {
    nn_core::check::setting(name, found as f64, found > 0, "at least 1")?;
    nn_core::check::at_most(name, limit, found)
}
