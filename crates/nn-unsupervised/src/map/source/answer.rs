//! What a block of rows answers, and how the answers of two blocks add.

use nn_core::Moments;
use nn_core::parallel::add_into;
use serde::{Deserialize, Serialize};

use super::{Tally, UnitSums};
use crate::Error;
use crate::rows::{joined, merge_moments};

/// The answer to the [`Request`](super::Request) of the same name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the requests explain the variants")]
pub enum Answer {
    Columns {
        rows: usize,
        columns: Vec<Moments>,
    },
    Scatter(Vec<f64>),
    /// Each row comes with a random lot, and the `count` least lots are kept.
    Sample {
        count: usize,
        rows: Vec<(f64, Vec<f64>)>,
    },
    Sums(UnitSums),
    Scores(UnitSums, Tally),
}

impl Answer {
    /// The answer for this block's rows and those of `other` together.
    pub fn merge(self, other: Self) -> Result<Self, Error> {
        Ok(match (self, other) {
            (Self::Columns { rows, columns }, Self::Columns { rows: more, columns: others }) => {
                nn_core::check::count("inputs", columns.len(), others.len())?;
                Self::Columns { rows: rows + more, columns: merge_moments(columns, others) }
            }
            (Self::Scatter(mut sums), Self::Scatter(more)) if sums.len() == more.len() => {
                add_into(&mut sums, &more);
                Self::Scatter(sums)
            }
            (Self::Sample { count, rows }, Self::Sample { rows: more, .. }) => {
                let mut rows = joined(rows, more);
                rows.sort_by(|a, b| a.0.total_cmp(&b.0));
                rows.truncate(count);
                Self::Sample { count, rows }
            }
            (Self::Sums(sums), Self::Sums(more)) if sums.is_like(&more) => {
                Self::Sums(sums.merge(more))
            }
            (Self::Scores(sums, tally), Self::Scores(more, other)) if sums.is_like(&more) => {
                Self::Scores(sums.merge(more), tally.merge(other))
            }
            _ => return Err(Error::WrongAnswer),
        })
    }
}
