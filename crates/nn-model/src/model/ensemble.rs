//! Members that answer together.

use nn_core::nalgebra::DMatrix;
use nn_data::{Encoding, Inputs, Schema};
use rayon::prelude::*;

use super::{Member, classes_of};
use crate::Result;

/// Members that answer together: their weighted mean, and for classes a calibration of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Ensemble {
    /// At least one. Only networks come in greater numbers.
    pub members: Vec<Member>,
    /// The mean probabilities are raised to this power, and divided by their sum.
    pub sharpness: f64,
}

impl From<Member> for Ensemble {
    fn from(member: Member) -> Self {
        Self { members: vec![member], sharpness: 1.0 }
    }
}

impl Ensemble {
    /// Rows × outputs for `rows` of `inputs`, or for all of them.
    pub(crate) fn outputs(
        &self,
        schema: &Schema,
        inputs: &Inputs,
        rows: Option<&[u32]>,
    ) -> Result<DMatrix<f64>> {
        /// Cells that are encoded at once, which then stay in the cache for every member.
        const BLOCK_CELLS: usize = 1 << 16;
        let count = rows.map_or(inputs.rows(), <[u32]>::len);
        let widest = self.members.iter().map(|member| member.encoding.width()).max().unwrap_or(1);
        let block_rows = (BLOCK_CELLS / widest).max(256);
        if count <= 4 * block_rows {
            return self.block_outputs(schema, inputs, rows);
        }
        let of_block = |block: std::ops::Range<usize>| {
            let rows: Vec<u32> = block.map(|at| rows.map_or(at as u32, |rows| rows[at])).collect();
            self.block_outputs(schema, inputs, Some(&rows))
        };
        let blocks: Vec<_> = nn_core::parallel::blocks(0..count, block_rows).collect();
        Ok(stacked(blocks.into_par_iter().map(of_block).collect::<Result<Vec<_>>>()?.iter()))
    }

    fn block_outputs(
        &self,
        schema: &Schema,
        inputs: &Inputs,
        rows: Option<&[u32]>,
    ) -> Result<DMatrix<f64>> {
        let classifies = classes_of(&schema.targets).is_some();
        self.blend(
            |encoding| encoding.apply(inputs, rows),
            |member, rows| member.outputs(rows, classifies),
        )
    }

    /// The weighted and calibrated mean of each member's `answer` to the same rows. Members that
    /// `encode` them alike share that work.
    pub(crate) fn blend<Rows>(
        &self,
        encode: impl Fn(&Encoding) -> Rows,
        answer: impl Fn(&Member, &Rows) -> Result<DMatrix<f64>>,
    ) -> Result<DMatrix<f64>> {
        let mut mean: Option<DMatrix<f64>> = None;
        for alike in self.members.chunk_by(|a, b| a.encoding == b.encoding) {
            let rows = encode(&alike[0].encoding);
            for member in alike {
                let term = answer(member, &rows)? * member.share;
                mean = Some(if let Some(sum) = mean { sum + term } else { term });
            }
        }
        let mut mean = mean.expect("a model has a member");
        sharpen(&mut mean, self.sharpness);
        Ok(mean)
    }

    /// The number of weights in all members.
    pub fn weight_count(&self) -> usize {
        self.members.iter().map(|member| member.learner.weight_count()).sum()
    }
}

/// The matrices one below another.
pub(crate) fn stacked<'a>(parts: impl Iterator<Item = &'a DMatrix<f64>> + Clone) -> DMatrix<f64> {
    let columns = parts.clone().next().map_or(0, DMatrix::ncols);
    let (mut all, mut start) =
        (DMatrix::zeros(parts.clone().map(DMatrix::nrows).sum(), columns), 0);
    for part in parts {
        all.rows_mut(start, part.nrows()).copy_from(part);
        start += part.nrows();
    }
    all
}

/// Raises each row of probabilities to a power, and divides it by its sum.
pub(crate) fn sharpen(probabilities: &mut DMatrix<f64>, sharpness: f64) {
    if sharpness != 1.0 {
        for mut row in probabilities.row_iter_mut() {
            row.apply(|probability| *probability = probability.powf(sharpness));
            let sum = row.sum();
            row /= sum;
        }
    }
}
