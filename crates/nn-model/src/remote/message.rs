//! What travels between a trainer and the workers, and its form as bytes.

use bincode::config::legacy;
use nn_core::Precision;
use nn_supervised::source::{ErrorSums, NormalEquations, Query, Statistics};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::survey::Survey;
use crate::self_organising::source as map;
use crate::{Error, MAX_MODEL_BYTES, Result};

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Statistics,
    Error { query: Query, output_system: bool },
    NormalEquations { query: Query, precision: Precision },
    Map(map::Request),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    /// From a partition that has no row to learn from.
    Nothing,
    Survey(Survey),
    Statistics {
        statistics: Statistics,
        rows: usize,
    },
    Error(ErrorSums),
    NormalEquations(NormalEquations),
    Map(map::Answer),
}

impl Answer {
    fn merge(self, other: Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            (Self::Survey(survey), Self::Survey(more)) => Self::Survey(survey.merge(more)?),
            (
                Self::Statistics { statistics, rows },
                Self::Statistics { statistics: more, rows: more_rows },
            ) => Self::Statistics { statistics: statistics.merge(&more), rows: rows + more_rows },
            (Self::Error(sums), Self::Error(more)) => Self::Error(sums.merge(&more)),
            (Self::NormalEquations(sums), Self::NormalEquations(more)) => {
                Self::NormalEquations(sums.merge(&more))
            }
            (Self::Map(sums), Self::Map(more)) => Self::Map(sums.merge(more)?),
            _ => return Err(misunderstood()),
        })
    }
}

/// The answer for the rows of all `answers` together. They are added in the order given.
pub fn merge<'a>(answers: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<u8>> {
    let add = |sum: Answer, bytes| sum.merge(from_bytes(bytes)?);
    Ok(to_bytes(&answers.into_iter().try_fold(Answer::Nothing, add)?))
}

pub(super) fn to_bytes(message: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(message, legacy()).expect("plain data always encodes")
}

pub(super) fn from_bytes<Message: DeserializeOwned>(bytes: &[u8]) -> Result<Message> {
    match bincode::serde::decode_from_slice(bytes, legacy().with_limit::<MAX_MODEL_BYTES>()) {
        Ok((message, used)) if used == bytes.len() => Ok(message),
        _ => Err(misunderstood()),
    }
}

pub(super) fn misunderstood() -> Error {
    Error::unsuitable(
        "a message between the trainer and a worker was not understood",
        "install the same version of nnbox on every worker",
    )
}
