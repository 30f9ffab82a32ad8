//! The checks and statistics of a table's columns.

use nn_core::parallel::{self, blocks};
use nn_core::{Columns, InputError, Moments, check};

/// The statistics of each column. A cell may be missing, but not infinite.
pub(crate) fn moments(table: &dyn Columns) -> Result<Vec<Moments>, InputError> {
    /// Cells that stay in the cache between the passes over them.
    const BLOCK_CELLS: usize = 1 << 13;
    let (rows, columns) = table.shape();
    let of_column = |column: usize| {
        let mut room = Vec::new();
        let blocks = blocks(0..rows, BLOCK_CELLS)
            .map(|rows| Moments::of(table.cells(column, rows, &mut room)));
        blocks.fold(Moments::EMPTY, Moments::merge)
    };
    let moments = parallel::map(0..columns, rows.saturating_mul(columns), of_column);
    if !moments.iter().all(|column| column.min.is_finite() && column.max.is_finite()) {
        refuse_infinite(table)?;
    }
    Ok(moments)
}

/// The same for a table that must have cells, and none missing.
pub(crate) fn moments_of_filled(table: &dyn Columns) -> Result<Vec<Moments>, InputError> {
    if table.shape().0 == 0 || table.shape().1 == 0 {
        return Err(InputError::Empty { name: "inputs" });
    }
    Moments::of_finite("inputs", table, None)
}

/// Requires `columns` columns.
pub(crate) fn check_width(table: &dyn Columns, columns: usize) -> Result<(), InputError> {
    check::count("inputs", columns, table.shape().1)
}

/// Refuses the first infinite cell, if there is one.
pub(crate) fn refuse_infinite(table: &dyn Columns) -> Result<(), InputError> {
    let ((rows, columns), mut room) = (table.shape(), Vec::new());
    for column in 0..columns {
        let cells = table.cells(column, 0..rows, &mut room);
        if let Some(row) = cells.iter().position(|cell| cell.is_infinite()) {
            return Err(InputError::NotFinite { name: "inputs", row, column, value: cells[row] });
        }
    }
    Ok(())
}
