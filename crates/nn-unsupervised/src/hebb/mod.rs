//! A layer of linear neurons that learns by Hebb's rule or a bounded form of it.

mod batch;
mod config;
mod online;

use nn_core::nalgebra::DMatrix;
use nn_core::{Scaler, check};

pub use config::{HebbConfig, HebbRule, HebbSummary};

use crate::map::check_scaler;
use crate::rows::{answer_blocks, by_rows, check_filled, from_rows, read_scaled, scale_row};
use crate::{Error, MAX_WEIGHTS};

/// A Hebbian layer: each component is a weighted sum of the scaled inputs.
#[derive(Debug, Clone, PartialEq)]
pub struct HebbLayer {
    scaler: Scaler,
    /// Component after component.
    weights: Vec<f64>,
}

impl HebbLayer {
    /// A layer from stored parts, which it checks. `weights` has a row for each component.
    pub fn from_parts(scaler: Scaler, weights: &DMatrix<f64>) -> Result<Self, Error> {
        check_scaler(&scaler)?;
        check::count("columns of weights", scaler.columns(), weights.ncols())?;
        check::at_most("weights", MAX_WEIGHTS, weights.len())?;
        check_filled("weights", weights)?;
        Ok(Self { scaler, weights: by_rows(weights) })
    }

    /// What is done to the inputs first.
    pub fn scaler(&self) -> &Scaler {
        &self.scaler
    }

    /// A row for each component, and a column for each scaled input.
    pub fn weights(&self) -> DMatrix<f64> {
        from_rows(&self.weights, self.inputs())
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.scaler.columns()
    }

    /// The number of components.
    pub fn components(&self) -> usize {
        self.weights.len() / self.inputs()
    }

    /// The components of each row.
    pub fn predict(&self, rows: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        check::count("inputs", self.inputs(), rows.ncols())?;
        check::finite("inputs", rows.as_slice(), rows.nrows())?;
        let work = 4 * (self.weights.len() + 8 * self.inputs());
        let outputs = answer_blocks(rows.nrows(), work, |block, cells: &mut Vec<f64>, outputs| {
            read_scaled(rows, block, &self.scaler, cells);
            append_outputs(&self.weights, self.inputs(), cells, outputs);
        });
        Ok(from_rows(&outputs, self.components()))
    }

    /// The components of one row.
    pub fn predict_row(&self, row: &[f64]) -> Result<Vec<f64>, Error> {
        let (cells, mut outputs) = (scale_row(row, &self.scaler)?, Vec::new());
        check::finite("inputs", row, 1)?;
        append_outputs(&self.weights, self.inputs(), &cells, &mut outputs);
        Ok(outputs)
    }
}

/// Appends each unit's weighted sum, for each row in `cells`.
fn append_outputs(weights: &[f64], columns: usize, cells: &[f64], outputs: &mut Vec<f64>) {
    nn_core::vectorized(
        #[inline(always)]
        || {
            for row in cells.chunks_exact(columns) {
                for unit in weights.chunks_exact(columns) {
                    outputs.push(nn_core::kernels::sum_pairs(unit, row, |w, x| w * x));
                }
            }
        },
    );
}
