//! The rows that one worker holds, and its answers about them.

use nn_data::Table;
use nn_supervised::FitError;
use nn_supervised::source::{InMemory, Source};

use super::message::{Answer, Request, from_bytes, misunderstood, to_bytes};
use super::survey::{Layout, Survey};
use crate::self_organising::source::{self as map, MapSource, RowBlock};
use crate::train::encoded::Encoded;
use crate::train::problem::Problem;
use crate::{Result, TrainOptions};

/// Some rows of a table that is spread over a cluster, encoded as all the others are.
pub struct Partition(Rows);

enum Rows {
    None,
    Supervised(Encoded<'static>),
    Map(Box<RowBlock<'static>>),
}

impl Partition {
    /// Encodes `table` as the merged `survey` of all partitions calls for.
    pub fn new(table: &Table, survey: &[u8]) -> Result<Self> {
        let survey = Survey::from_bytes(survey)?;
        let Layout { schema, encoding, .. } = survey.layout()?;
        if table.rows() == 0 {
            return Ok(Self(Rows::None));
        }
        if schema.targets == nn_data::Targets::None {
            let rows = encoding.apply(&schema.bind(table)?, None);
            return Ok(Self(Rows::Map(Box::new(RowBlock::owned(rows)))));
        }
        let weights = survey.weight.as_deref().map(|name| table.numbers(table.find(name)?));
        let weights = weights.transpose()?;
        let has_weight = |&row: &u32| weights.as_ref().is_none_or(|all| all[row as usize] != 0.0);
        if !schema.bind_targets(table)?.complete_rows().iter().any(has_weight) {
            return Ok(Self(Rows::None));
        }
        let options = TrainOptions { weight: survey.weight, ..TrainOptions::default() };
        let problem = Problem::new(&schema, table, &options)?;
        Ok(Self(Rows::Supervised(problem.part(&problem.rows).encode(&encoding, false).into_held())))
    }

    /// The sums over these rows that a trainer's `request` asks for.
    pub fn answer(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        Ok(to_bytes(&match (&mut self.0, from_bytes(request)?) {
            (Rows::None, _) => Answer::Nothing,
            // A sample is the one answer that would carry rows away.
            (Rows::Map(block), Request::Map(request))
                if !matches!(request, map::Request::Sample { .. }) =>
            {
                Answer::Map(block.answer(&request)?)
            }
            (Rows::Supervised(rows), request) => sums(rows, request)?,
            _ => return Err(misunderstood()),
        }))
    }
}

fn sums(encoded: &Encoded, request: Request) -> Result<Answer> {
    let (mut source, rows) = (InMemory::new(encoded.samples())?, encoded.samples().rows());
    let answer = match request {
        Request::Statistics => {
            source.statistics().map(|statistics| Answer::Statistics { statistics, rows })
        }
        Request::Error { query, output_system } => {
            source.error(&query, output_system).map(Answer::Error)
        }
        Request::NormalEquations { query, precision } => {
            source.normal_equations(&query, precision).map(Answer::NormalEquations)
        }
        Request::Map(_) => return Err(misunderstood()),
    };
    Ok(answer.map_err(FitError::Source)?)
}
