//! How training proceeds: by rows or by tables, and with settings that change over the epochs.

use nn_core::{InputError, Observer, Precision, check};

/// When the weights change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Once an epoch, from all rows together.
    Batch,
    /// After each row.
    Online,
}

impl Mode {
    /// The mode that was `asked` for, else online just when an option is given that needs it.
    pub(crate) fn choose(
        asked: Option<Self>,
        online_options: &[(bool, &'static str)],
    ) -> Result<Self, crate::Error> {
        let needs_rows = online_options.iter().find(|(given, _)| *given);
        if let Some((_, option)) = needs_rows {
            crate::error::refuse(asked == Some(Self::Batch), option, "batch training")?;
        }
        Ok(asked.unwrap_or(if needs_rows.is_some() { Self::Online } else { Self::Batch }))
    }
}

/// A value that changes geometrically from the first epoch to the last.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decay {
    /// The value in the first epoch.
    pub first: f64,
    /// The value in the last.
    pub last: f64,
}

impl Decay {
    /// From `first` to `last`.
    pub const fn new(first: f64, last: f64) -> Self {
        Self { first, last }
    }

    /// The same value in every epoch.
    pub const fn constant(value: f64) -> Self {
        Self::new(value, value)
    }

    /// The value in `epoch` of `epochs`, counting from 1. It stays at `last` after those.
    pub fn at(self, epoch: usize, epochs: usize) -> f64 {
        if epoch <= 1 || self.first == self.last {
            self.first
        } else if epoch >= epochs {
            self.last
        } else {
            self.first * (self.last / self.first).powf((epoch - 1) as f64 / (epochs - 1) as f64)
        }
    }

    pub(crate) fn check_positive(self, name: &'static str) -> Result<Self, InputError> {
        check::positive(name, self.first)?;
        check::positive(name, self.last).map(|()| self)
    }

    /// Requires a rate that moves a weight at most all the way to its goal.
    pub(crate) fn check_share(self, name: &'static str) -> Result<Self, InputError> {
        let greatest = self.check_positive(name)?.first.max(self.last);
        check::setting(name, greatest, greatest <= 1.0, "at most 1").map(|()| self)
    }
}

/// The precision that was `asked` for, else double just when each update is to be read.
pub(crate) fn precision_for(asked: Option<Precision>, observer: &dyn Observer) -> Precision {
    asked.unwrap_or(if observer.wants_updates() { Precision::Double } else { Precision::Single })
}
