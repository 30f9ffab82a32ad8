//! Parsed rows, column by column.

use std::collections::TryReserveError;

use crate::table::{Coder, Lines};

pub(super) struct Rows {
    pub(super) columns: Vec<Cells>,
    pub(super) lines: Lines,
    /// Whether the first word of the last row calls it a total.
    pub(super) ends_with_total: bool,
}

pub(super) enum Cells {
    Numbers(Vec<f64>),
    Text(Coder),
}

impl Rows {
    /// Adds `later` rows, which have the same columns.
    pub(super) fn append(&mut self, later: &Self) -> Result<(), TryReserveError> {
        self.reserve(self.lines.rows() + later.lines.rows())?;
        for pair in self.columns.iter_mut().zip(&later.columns) {
            match pair {
                (Cells::Numbers(numbers), Cells::Numbers(later)) => {
                    numbers.extend_from_slice(later)
                }
                (Cells::Text(coder), Cells::Text(later)) => coder.append(later),
                _ => unreachable!("one parser made both"),
            }
        }
        self.lines.append(&later.lines);
        if later.lines.rows() > 0 {
            self.ends_with_total = later.ends_with_total;
        }
        Ok(())
    }

    /// Makes room for `rows` rows in all.
    pub(super) fn reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        /// Beyond this, doubling could ask for much more memory than the table needs.
        const DOUBLING_ROWS: usize = 1 << 22;
        fn grow<T>(column: &mut Vec<T>, rows: usize) -> Result<(), TryReserveError> {
            if column.capacity() >= rows {
                return Ok(());
            }
            let least = column.len().min(DOUBLING_ROWS).max(column.len() / 4);
            column.try_reserve_exact((rows - column.len()).max(least))
        }
        self.columns.iter_mut().try_for_each(|cells| match cells {
            Cells::Numbers(numbers) => grow(numbers, rows),
            Cells::Text(coder) => grow(&mut coder.codes, rows),
        })
    }
}
