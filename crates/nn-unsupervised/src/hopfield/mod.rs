//! Hopfield's associative memory.

mod config;
mod storing;

use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;
use nn_core::{Columns, InputError, Scaler, check, vectorized};

pub use config::{HopfieldConfig, HopfieldSummary};

use crate::rows::{check_filled, fill_blocks, read_scaled, write_columns};
use crate::{Error, MAX_PATTERN_CELLS};

/// The energy falls with every change, so recall ends. This only bounds it for contrived weights.
const MAX_SWEEPS: usize = 1000;

/// A memory that restores damaged or partly missing patterns.
#[derive(Debug, Clone, PartialEq)]
pub struct Hopfield {
    weights: DMatrix<f64>,
    symbols: [f64; 2],
    /// A sum this near 0 is a tie that rounding has moved.
    tie: f64,
}

/// `largest` is the greatest size of a weight.
fn tie_for(largest: f64) -> f64 {
    1e-9 * largest
}

fn check_symbols([off, on]: [f64; 2]) -> Result<(), Error> {
    check::finite("symbols", &[off, on], 1)?;
    Ok(check::setting("the symbol for on", on, off != on, "unlike that for off")?)
}

/// The error that names the first cell, in reading order, that is not `allowed`.
fn third_symbol(table: &dyn Columns, allowed: impl Fn(f64) -> bool) -> Error {
    let ((rows, columns), mut room) = (table.shape(), Vec::new());
    let first_in = |column: usize| {
        let cells = table.cells(column, 0..rows, &mut room);
        cells.iter().position(|&cell| !allowed(cell)).map(|row| (row, column, cells[row]))
    };
    let first = (0..columns).filter_map(first_in).min_by_key(|&(row, ..)| row);
    let (row, column, value) = first.unwrap_or_default();
    Error::ThirdSymbol { row, column, value }
}

/// Requires a zero diagonal, and each weight to be the same in both directions.
fn check_symmetry(weights: &DMatrix<f64>) -> Result<(), InputError> {
    /// Units that are compared at a time, so that whole cache lines are read.
    const BAND: usize = 16;
    for first in (0..weights.nrows()).step_by(BAND) {
        let band = first..weights.nrows().min(first + BAND);
        for other in 0..band.end {
            for unit in band.clone() {
                let weight = weights[(unit, other)];
                check::setting(
                    "a unit's weight on itself",
                    weight,
                    unit != other || weight == 0.0,
                    "0",
                )?;
                check::setting(
                    "a weight",
                    weight,
                    weight == weights[(other, unit)],
                    "the same in both directions",
                )?;
            }
        }
    }
    Ok(())
}

/// The bits of the greatest size among some weights. Sizes have the order of their bits.
#[inline(always)]
fn largest_bits(weights: &[f64]) -> u64 {
    weights.iter().map(|weight| weight.abs().to_bits()).fold(0, u64::max)
}

impl Hopfield {
    /// A memory from symmetric weights with a zero diagonal, and the symbols for off and on.
    pub fn from_parts(weights: DMatrix<f64>, symbols: [f64; 2]) -> Result<Self, Error> {
        check_filled("weights", &weights)?;
        check::count("columns of weights", weights.nrows(), weights.ncols())?;
        check::at_most("cells in a pattern", MAX_PATTERN_CELLS, weights.nrows())?;
        check_symbols(symbols)?;
        check_symmetry(&weights)?;
        let largest = vectorized(
            #[inline(always)]
            || largest_bits(weights.as_slice()),
        );
        Ok(Self { tie: tie_for(f64::from_bits(largest)), weights, symbols })
    }

    /// The weight between each two cells.
    pub fn weights(&self) -> &DMatrix<f64> {
        &self.weights
    }

    /// The values for off and on.
    pub fn symbols(&self) -> [f64; 2] {
        self.symbols
    }

    /// The number of cells in a pattern.
    pub fn cells(&self) -> usize {
        self.weights.nrows()
    }

    /// Restores each row. A missing cell is NaN, or the value halfway between the symbols. A row
    /// with no cell at all comes back as NaN.
    ///
    /// One unit is updated at a time, the missing ones first, and a tie keeps its state.
    pub fn predict(&self, rows: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        self.check_rows(rows)?;
        let (cells, as_they_are) = (self.cells(), Scaler::identity(self.cells()));
        let work = cells * (cells + 256);
        let (restored, _) = fill_blocks(rows.shape(), work, |block, states: &mut Vec<f64>, out| {
            read_scaled(rows, block, &as_they_are, states);
            self.turn_into_states(states);
            let mut fields = self.fields(states);
            let fields = fields.as_mut_slice().chunks_exact_mut(cells);
            for (states, fields) in states.chunks_exact_mut(cells).zip(fields) {
                vectorized(
                    #[inline(always)]
                    || self.recall(states, fields),
                );
            }
            write_columns(states, out);
        });
        Ok(restored)
    }

    /// The same for one row.
    pub fn predict_row(&self, row: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.predict(&DMatrix::from_row_slice(1, row.len(), row))?.data.into())
    }

    /// `−xᵀWx/2`, with off as −1, on as 1 and missing as 0. Recall never raises it.
    pub fn energy(&self, row: &[f64]) -> Result<f64, Error> {
        self.check_rows(&DMatrix::from_row_slice(1, row.len(), row))?;
        let mut states = row.to_vec();
        self.turn_into_states(&mut states);
        Ok(-nn_core::kernels::dot(&states, self.fields(&states).as_slice()) / 2.0)
    }

    fn check_rows(&self, rows: &DMatrix<f64>) -> Result<(), Error> {
        check::count("inputs", self.cells(), rows.ncols())?;
        let ([off, on], halfway) = (self.symbols, self.symbols[0].midpoint(self.symbols[1]));
        let allowed = |cell: f64| cell.is_nan() | (cell == off) | (cell == on) | (cell == halfway);
        let is_sound = vectorized(
            #[inline(always)]
            || rows.as_slice().iter().fold(true, |all, &cell| all & allowed(cell)),
        );
        if is_sound { Ok(()) } else { Err(third_symbol(rows, allowed)) }
    }

    /// Writes −1 for off, 1 for on, and 0 for a missing cell.
    fn turn_into_states(&self, cells: &mut [f64]) {
        let [off, on] = self.symbols;
        cells.iter_mut().for_each(|cell| *cell = f64::from(*cell == on) - f64::from(*cell == off));
    }

    /// Each unit's weighted sum, with a column for each of the patterns in `states`.
    fn fields(&self, states: &[f64]) -> DMatrix<f64> {
        let states = Operand::by_columns(states, self.cells(), states.len() / self.cells());
        product(Operand::of(&self.weights), states)
    }

    /// Whether a unit's weighted sum calls for another state.
    #[inline(always)]
    fn is_restless(&self, state: f64, field: f64) -> bool {
        (field.abs() > self.tie) & (state * field <= 0.0)
    }

    /// Settles the states, and then writes them in the symbols.
    #[inline(always)]
    fn recall(&self, states: &mut [f64], fields: &mut [f64]) {
        let missing: Vec<usize> = (0..states.len()).filter(|&unit| states[unit] == 0.0).collect();
        if missing.len() == states.len() {
            return states.fill(f64::NAN);
        }
        for _ in 0..MAX_SWEEPS + missing.len() {
            if !self.is_at_rest(states, fields) {
                for unit in missing.iter().copied().chain(0..states.len()) {
                    if self.is_restless(states[unit], fields[unit]) {
                        self.set(unit, fields[unit].signum(), states, fields);
                    }
                }
            } else if let Some(&undecided) = missing.iter().find(|&&unit| states[unit] == 0.0) {
                // Nothing speaks for either symbol.
                self.set(undecided, -1.0, states, fields);
            } else {
                break;
            }
        }
        let [off, on] = self.symbols;
        states.iter_mut().for_each(|state| *state = if *state > 0.0 { on } else { off });
    }

    #[inline(always)]
    fn is_at_rest(&self, states: &[f64], fields: &[f64]) -> bool {
        let units = states.iter().zip(fields);
        !units.fold(false, |any, (&state, &field)| any | self.is_restless(state, field))
    }

    #[inline(always)]
    fn set(&self, unit: usize, state: f64, states: &mut [f64], fields: &mut [f64]) {
        let change = state - std::mem::replace(&mut states[unit], state);
        let weights = &self.weights.as_slice()[unit * self.cells()..];
        fields.iter_mut().zip(weights).for_each(|(field, weight)| *field += change * weight);
    }
}
