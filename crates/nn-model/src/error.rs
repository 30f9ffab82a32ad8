//! What can go wrong in a job.

use nn_core::InputError;
use nn_supervised::FitError;

use crate::FileFault;

/// The result of a job.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job failed. [`Error::hint`] says what to try, in terms of the options.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A table cannot be read or written, or does not suit the model.
    #[error(transparent)]
    Table(#[from] nn_data::Error),
    /// A setting or a matrix is out of bounds.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A network could not be trained.
    #[error(transparent)]
    Network(#[from] FitError),
    /// A self-organising learner could not be trained.
    #[error(transparent)]
    Unsupervised(#[from] nn_unsupervised::Error),
    /// A decision problem could not be solved.
    #[error(transparent)]
    Decision(#[from] nn_decision::DecisionError),
    /// A model file cannot be used.
    #[error("{file} {fault}")]
    ModelFile {
        /// Its name.
        file: String,
        /// What is wrong with it.
        fault: FileFault,
    },
    /// The options contradict each other, or do not apply.
    #[error("{0}")]
    Usage(String),
    /// The data cannot serve this job.
    #[error("{message}")]
    Unsuitable {
        /// Where and what.
        message: String,
        /// What to try.
        hint: Option<String>,
    },
    /// The job was cancelled before it had anything to give.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn unsuitable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Unsuitable { message: message.into(), hint: Some(hint.into()) }
    }

    pub(crate) fn write(file: &str, cause: std::io::Error) -> Self {
        nn_data::Error::Write { file: file.to_owned(), cause }.into()
    }

    /// What to try.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Table(error) => error.hint(),
            Self::Unsuitable { hint, .. } => hint.clone(),
            Self::Network(FitError::Diverged(_))
            | Self::Unsupervised(nn_unsupervised::Error::Diverged(_)) => {
                Some("lower --rate".into())
            }
            _ => None,
        }
    }

    /// Whether the options are at fault, whatever the data.
    pub fn is_usage(&self) -> bool {
        use nn_unsupervised::Error as Unsupervised;
        matches!(
            self,
            Self::Usage(_)
                | Self::Input(InputError::Setting { .. })
                | Self::Network(
                    FitError::Input(InputError::Setting { .. })
                        | FitError::NoDerivative(_)
                        | FitError::DoesNotApply { .. }
                        | FitError::NoParameter(_)
                        | FitError::CrossEntropyOutputs
                )
                | Self::Unsupervised(
                    Unsupervised::Input(InputError::Setting { .. })
                        | Unsupervised::DoesNotApply { .. }
                )
        )
    }
}

/// Refuses the first of `options` that was given, each as its flag and whether it was.
pub(crate) fn refuse_given(options: &[(&str, bool)], subject: &str) -> Result<()> {
    match options.iter().find(|(_, given)| *given) {
        Some((flag, _)) => Err(Error::Usage(format!("{flag} does not apply to {subject}"))),
        None => Ok(()),
    }
}
