//! The checks that every learner makes of its settings and data.

use nalgebra::DMatrix;

use crate::kernels::sum_pairs;
use crate::{Real, vectorized};

/// A setting or a matrix that a learner cannot use. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum InputError {
    #[error("{name} must be {wanted}, got {value}")]
    Setting { name: &'static str, wanted: &'static str, value: f64 },
    #[error("the {name} have no rows or no columns")]
    Empty { name: &'static str },
    #[error("the {name} hold {value} in row {row}, column {column}")]
    NotFinite { name: &'static str, row: usize, column: usize, value: f64 },
    #[error("the inputs are so large that the outputs overflow")]
    Overflow,
    #[error("expected {expected} {name}, got {found}")]
    Count { name: &'static str, expected: usize, found: usize },
    #[error("the limit is {limit} {name}, and this needs {found}")]
    Limit { name: &'static str, limit: usize, found: usize },
}

/// Requires `holds` of a setting. Ask for the good case, so that NaN fails.
pub fn setting(
    name: &'static str,
    value: f64,
    holds: bool,
    wanted: &'static str,
) -> Result<(), InputError> {
    if holds { Ok(()) } else { Err(InputError::Setting { name, wanted, value }) }
}

/// Requires a finite number above zero.
pub fn positive(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, value.is_finite() && value > 0.0, "positive and finite")
}

/// Requires a finite number that is zero or more.
pub fn not_negative(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, value.is_finite() && value >= 0.0, "finite and not negative")
}

/// Requires `0 ≤ value < 1`.
pub fn fraction(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, (0.0..1.0).contains(&value), "at least 0 and below 1")
}

/// Requires `found` things, where `name` is their plural.
pub fn count(name: &'static str, expected: usize, found: usize) -> Result<(), InputError> {
    if expected == found { Ok(()) } else { Err(InputError::Count { name, expected, found }) }
}

/// Requires at most `limit` things, where `name` is their plural.
pub fn at_most(name: &'static str, limit: usize, found: usize) -> Result<(), InputError> {
    if found <= limit { Ok(()) } else { Err(InputError::Limit { name, limit, found }) }
}

/// Requires a row and a column at least.
pub fn not_empty(name: &'static str, matrix: &DMatrix<f64>) -> Result<(), InputError> {
    if matrix.is_empty() { Err(InputError::Empty { name }) } else { Ok(()) }
}

/// Whether no value is infinite or NaN.
pub fn all_finite<T: Real>(values: &[T]) -> bool {
    // Zero times a value is NaN just when the value is not finite.
    vectorized(
        #[inline(always)]
        || sum_pairs(values, values, |value, _| T::zero() * value) == T::zero(),
    )
}

/// The position of the first value that is infinite or NaN.
pub(crate) fn first_not_finite(values: &[f64]) -> Option<usize> {
    if all_finite(values) { None } else { values.iter().position(|value| !value.is_finite()) }
}

/// Requires finite cells in a matrix with `rows` rows, stored column after column.
pub fn finite(name: &'static str, cells: &[f64], rows: usize) -> Result<(), InputError> {
    if all_finite(cells) { Ok(()) } else { refuse(name, cells, rows, |value| !value.is_finite()) }
}

/// Like [`finite`], but lets NaN stand for a missing cell.
pub fn finite_or_missing(name: &'static str, cells: &[f64], rows: usize) -> Result<(), InputError> {
    if all_finite(cells) { Ok(()) } else { refuse(name, cells, rows, f64::is_infinite) }
}

fn refuse(
    name: &'static str,
    cells: &[f64],
    rows: usize,
    is_bad: impl Fn(f64) -> bool,
) -> Result<(), InputError> {
    cells.iter().position(|&value| is_bad(value)).map_or(Ok(()), |at| {
        Err(InputError::NotFinite { name, row: at % rows, column: at / rows, value: cells[at] })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_cell_is_named_by_row_and_column() {
        let mut cells = vec![1.0; 60];
        cells[7] = f64::NAN;
        assert_eq!(finite_or_missing("inputs", &cells, 20), Ok(()));
        let message = finite("inputs", &cells, 20).unwrap_err().to_string();
        assert_eq!(message, "the inputs hold NaN in row 7, column 0");
        cells[59] = f64::INFINITY;
        let message = finite_or_missing("inputs", &cells, 20).unwrap_err().to_string();
        assert_eq!(message, "the inputs hold inf in row 19, column 2");
    }

    #[test]
    fn nan_is_no_valid_setting() {
        for check in [positive, not_negative, fraction] {
            assert!(check("rate", f64::NAN).is_err() && check("rate", 0.5).is_ok());
        }
    }
}
