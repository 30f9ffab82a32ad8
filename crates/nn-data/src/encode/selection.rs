//! The rows that an encoding is fitted or applied to.

use std::borrow::Cow;
use std::ops::Range;

use crate::Inputs;

pub(super) enum Selection<'a> {
    /// Consecutive rows, whose values need no gathering.
    Run(Range<usize>),
    Listed(&'a [u32]),
}

impl<'a> Selection<'a> {
    /// `rows` of `inputs`, or all of them.
    pub(super) fn new(inputs: &Inputs<'_>, rows: Option<&'a [u32]>) -> Self {
        match rows {
            None => Self::Run(0..inputs.rows()),
            Some(rows @ &[first, ..]) if rows.is_sorted_by(|&a, &b| b.wrapping_sub(a) == 1) => {
                Self::Run(first as usize..first as usize + rows.len())
            }
            Some(rows) => Self::Listed(rows),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Run(rows) => rows.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    /// The values of these rows.
    pub(super) fn of<'c>(&self, column: &'c [f64]) -> Cow<'c, [f64]> {
        match self {
            Self::Run(rows) => Cow::Borrowed(&column[rows.clone()]),
            Self::Listed(rows) => rows.iter().map(|&row| column[row as usize]).collect(),
        }
    }
}
