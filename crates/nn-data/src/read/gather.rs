//! Joining parsed pieces into columns.

use std::collections::TryReserveError;

use rayon::prelude::*;

use super::piece::Piece;
use crate::table::{Coder, Lines};

/// The rows read so far, column by column.
pub(super) struct Gathered {
    pub(super) numbers: Vec<Vec<f64>>,
    pub(super) texts: Vec<Coder>,
    pub(super) lines: Lines,
    /// The line of the last row, if its first word calls it a total.
    pub(super) total_line: Option<u64>,
}

impl Gathered {
    pub(super) fn new(numbers: usize, texts: usize) -> Self {
        Self {
            numbers: vec![Vec::new(); numbers],
            texts: (0..texts).map(|_| Coder::default()).collect(),
            lines: Lines::default(),
            total_line: None,
        }
    }

    /// Adds `pieces`, of which the first starts on `line`.
    pub(super) fn add(
        &mut self,
        mut pieces: Vec<Piece<'_>>,
        mut line: u64,
    ) -> Result<(), TryReserveError> {
        let mut lists = self.texts.iter().map(|_| Vec::new()).collect::<Vec<_>>();
        for piece in &mut pieces {
            lists.iter_mut().zip(piece.texts.drain(..)).for_each(|(list, part)| list.push(part));
            self.lines.append(&piece.lines, line);
            line += piece.line_ends;
        }
        let rows = self.lines.rows();
        if let Some(last) = pieces.iter().rev().find_map(|piece| piece.last_row) {
            self.total_line = is_called_total(last).then(|| self.lines.line(rows - 1));
        }
        self.reserve(rows)?;

        let width = self.numbers.len();
        // Neighbouring columns share the cache lines of a piece, so they are copied together.
        let band = width.div_ceil(2).clamp(1, 16);
        let add_numbers = |(index, columns): (usize, &mut [Vec<f64>])| {
            for piece in &pieces {
                for (offset, column) in columns.iter_mut().enumerate() {
                    let at = index * band + offset;
                    column.extend(piece.numbers.chunks_exact(width).map(|row| row[at]));
                }
            }
        };
        let add_text = |(builder, parts): (&mut Coder, Vec<Coder>)| {
            parts.iter().for_each(|part| builder.append(part));
        };
        if pieces.len() > 1 {
            rayon::join(
                || self.numbers.par_chunks_mut(band).enumerate().for_each(add_numbers),
                || self.texts.par_iter_mut().zip(lists).for_each(add_text),
            );
        } else {
            self.numbers.chunks_mut(band).enumerate().for_each(add_numbers);
            self.texts.iter_mut().zip(lists).for_each(add_text);
        }
        Ok(())
    }

    /// Makes room for `rows` rows in all.
    pub(super) fn reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        // Doubling could ask for twice the memory that a large table needs.
        fn grow<T>(column: &mut Vec<T>, rows: usize) -> Result<(), TryReserveError> {
            if column.capacity() >= rows {
                return Ok(());
            }
            column.try_reserve_exact((rows - column.len()).max(column.len() / 4))
        }
        self.numbers.iter_mut().try_for_each(|column| grow(column, rows))?;
        self.texts.iter_mut().try_for_each(|list| grow(&mut list.codes, rows))
    }
}

fn is_called_total(row: &str) -> bool {
    let words = row.trim_start_matches(|c: char| !c.is_alphanumeric());
    let first = words.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ["total", "totals", "grand", "sum", "summe"].iter().any(|word| word.eq_ignore_ascii_case(first))
}
