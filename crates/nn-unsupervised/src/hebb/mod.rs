//! A layer of linear neurons that learns by Hebb's rule or a bounded form of it.

mod batch;
mod config;
mod covariance;
mod online;
mod scores;

use std::ops::Range;

use nn_core::kernels::{Coefficients, combine, dot};
use nn_core::nalgebra::DMatrix;
use nn_core::{Lines, Scaler, check};

pub use config::{HebbConfig, HebbRule, HebbSummary};
pub use scores::HebbScores;

use self::covariance::Covariance;
use crate::columns::{check_width, moments_of_filled};
use crate::rows::{by_rows, check_filled, check_scaler, fill_blocks, from_rows, scale_row};
use crate::{Columns, Error, MAX_WEIGHTS};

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
        let weights = Coefficients::by_rows(&self.weights, self.inputs());
        let (shape, work) =
            ((rows.nrows(), self.components()), self.weights.len() + 32 * self.inputs());
        let (outputs, _) =
            fill_blocks(shape, work, |block, (lines, sums): &mut (_, Lines<f64>), out| {
                read_lines(rows, block.clone(), &self.scaler, lines);
                sums.reshape(out.len(), block.len());
                combine(sums.all_mut(), weights, lines.all());
                for (component, out) in out.iter_mut().enumerate() {
                    out.copy_from_slice(&sums.line(component)[..block.len()]);
                }
            });
        Ok(outputs)
    }

    /// The components of one row.
    pub fn predict_row(&self, row: &[f64]) -> Result<Vec<f64>, Error> {
        let cells = scale_row(row, &self.scaler)?;
        check::finite("inputs", row, 1)?;
        Ok(self.weights.chunks_exact(cells.len()).map(|unit| dot(unit, &cells)).collect())
    }

    /// The layer's scores on `rows`.
    pub fn evaluate(&self, rows: &dyn Columns) -> Result<HebbScores, Error> {
        check_width(rows, self.inputs())?;
        Ok(HebbScores::of(self, &Covariance::new(rows, &moments_of_filled(rows)?, &self.scaler)?))
    }
}

/// Writes some `rows` of `table`, scaled, with a line for each column.
fn read_lines(table: &dyn Columns, rows: Range<usize>, scaler: &Scaler, lines: &mut Lines<f64>) {
    let mut room = Vec::new();
    lines.reshape(scaler.columns(), rows.len());
    for column in 0..scaler.columns() {
        scaler.scale_into(
            column,
            table.cells(column, rows.clone(), &mut room),
            lines.line_mut(column),
        );
    }
}
