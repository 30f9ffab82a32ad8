//! Rows as a source of sums, so that threads and a cluster run the same batch map.
//!
//! The trainer sends a [`MapSource`] one [`Request`] after another. A [`RowBlock`] answers for the
//! rows of one table, and the answers of several blocks [`merge`](Answer::merge). Both types
//! serialise, and neither grows with the number of rows. Only a start from samples moves any rows.

mod answer;
mod block;
mod frame;
mod packed;
mod sums;
mod tally;

use nn_core::Moments;
use serde::{Deserialize, Serialize};

pub use answer::Answer;
pub use block::RowBlock;
pub use frame::Frame;
pub use sums::UnitSums;
pub use tally::Tally;

pub(super) use block::AnyPacked;
pub(super) use frame::narrow;
pub(super) use packed::Packed;

use crate::Error;

/// Anything that can answer for all the rows of a table.
pub trait MapSource {
    /// The merged answer of all blocks of rows. A failure of one's own is [`Error::Source`].
    fn answer(&mut self, request: &Request) -> Result<Answer, Error>;
}

/// A question about some rows. Weights stand unit after unit, in the frame's coordinates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Request {
    /// The number of rows, and the statistics of each column.
    Columns,
    /// `Σ(x − mean)(x − mean)ᵀ` times each of the `directions`, for principal components.
    Scatter { frame: Frame, mean: Vec<f64>, directions: Vec<f64> },
    /// At most `count` rows, drawn at random.
    Sample { frame: Frame, count: usize, seed: u64 },
    /// The sum of the rows that each unit wins.
    Sums { frame: Frame, weights: Vec<f64> },
    /// The same, with a [`Tally`]. A row's novelty is its distance from the nearest unit, had it
    /// been left out of the `hits` whose mean its winner is.
    Scores { frame: Frame, weights: Vec<f64>, hits: Vec<u64> },
}

/// Typed questions, which check that the answer fits.
impl dyn MapSource + '_ {
    pub(super) fn columns(&mut self) -> Result<(usize, Vec<Moments>), Error> {
        match self.answer(&Request::Columns)? {
            Answer::Columns { rows, columns } if rows > 0 && !columns.is_empty() => {
                Ok((rows, columns))
            }
            Answer::Columns { .. } => Err(nn_core::InputError::Empty { name: "inputs" }.into()),
            _ => Err(Error::WrongAnswer),
        }
    }

    pub(super) fn sums(&mut self, frame: &Frame, weights: Vec<f64>) -> Result<UnitSums, Error> {
        let units = weights.len() / frame.columns();
        match self.answer(&Request::Sums { frame: frame.clone(), weights })? {
            Answer::Sums(sums) => sums.checked(units, frame),
            _ => Err(Error::WrongAnswer),
        }
    }

    pub(super) fn scores(
        &mut self,
        frame: &Frame,
        weights: Vec<f64>,
        hits: Vec<u64>,
    ) -> Result<(UnitSums, Tally), Error> {
        let units = hits.len();
        match self.answer(&Request::Scores { frame: frame.clone(), weights, hits })? {
            Answer::Scores(sums, tally) if tally.fits(units) => {
                Ok((sums.checked(units, frame)?, tally))
            }
            _ => Err(Error::WrongAnswer),
        }
    }
}
