//! Comma-separated text that reads back exactly, and that a spreadsheet will not run.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::{Table, Values, number};

/// Rows of CSV, formatted in memory.
#[derive(Debug, Clone, Default)]
pub struct CsvBuffer {
    /// Every cell is followed by a comma, which the end of its row replaces.
    bytes: Vec<u8>,
}

impl CsvBuffer {
    /// Adds the shortest text that reads back as `value`, or an empty cell for NaN.
    #[inline]
    pub fn number(&mut self, value: f64) {
        let digit = value as u8;
        if digit < 10 && f64::from(digit).to_bits() == value.to_bits() {
            self.bytes.push(b'0' + digit);
        } else if !value.is_nan() {
            self.bytes
                .extend_from_slice(number::shortest(&mut zmij::Buffer::new(), value).as_bytes());
        }
        self.bytes.push(b',');
    }

    /// Adds a count or an index.
    #[inline]
    pub fn integer(&mut self, value: usize) {
        self.number(value as f64);
    }

    /// Adds 1 or 0.
    #[inline]
    pub fn flag(&mut self, value: bool) {
        self.bytes.extend_from_slice(&[b'0' + u8::from(value), b',']);
    }

    /// Adds text. What a spreadsheet would take for a formula gets an apostrophe before it,
    /// which the reader takes off again.
    pub fn text(&mut self, text: &str) {
        let is_special =
            |byte: u8| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t' | b'|');
        let is_quoted = text.starts_with('#') || text.bytes().any(is_special);
        self.bytes.extend(is_quoted.then_some(b'"'));
        self.bytes.extend(needs_guard(text).then_some(b'\''));
        if is_quoted {
            self.bytes.extend_from_slice(text.replace('"', "\"\"").as_bytes());
            self.bytes.push(b'"');
        } else {
            self.bytes.extend_from_slice(text.as_bytes());
        }
        self.bytes.push(b',');
    }

    /// Adds one cell of a column.
    pub fn cell(&mut self, values: &Values, row: usize) {
        match values {
            Values::Numbers(numbers) => self.number(numbers[row]),
            Values::Labels(labels) => self.text(labels.get(row).unwrap_or_default()),
        }
    }

    /// Ends the row.
    #[inline]
    pub fn end_row(&mut self) {
        self.bytes.pop_if(|last| *last == b',');
        self.bytes.push(b'\n');
    }

    /// Adds a whole row of text, such as the header.
    pub fn text_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        cells.into_iter().for_each(|cell| self.text(cell.as_ref()));
        self.end_row();
    }

    /// The rows so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Writes `rows` rows in order, formatting many in parallel. `cells` adds the cells of one row.
///
/// # Errors
/// If `out` does.
pub fn write_rows(
    out: &mut dyn Write,
    rows: usize,
    cells: impl Fn(usize, &mut CsvBuffer) + Sync,
) -> io::Result<()> {
    const BLOCK_BYTES: usize = 1 << 16;
    const BLOCKS_AT_ONCE: usize = 32;
    let format = |start: usize, count: usize| {
        let mut buffer = CsvBuffer::default();
        for row in start..rows.min(start + count) {
            cells(row, &mut buffer);
            buffer.end_row();
        }
        buffer
    };
    let first = format(0, 1);
    out.write_all(first.as_bytes())?;
    let block = BLOCK_BYTES.div_ceil(first.bytes.len().max(16));
    if rows <= 2 * block {
        return out.write_all(format(1, rows).as_bytes());
    }
    let starts: Vec<_> = (1..rows).step_by(block).collect();
    for starts in starts.chunks(BLOCKS_AT_ONCE) {
        let buffers: Vec<_> = starts.par_iter().map(|&start| format(start, block)).collect();
        buffers.iter().try_for_each(|buffer| out.write_all(buffer.as_bytes()))?;
    }
    Ok(())
}

impl Table {
    /// Writes the names and the rows as CSV.
    ///
    /// # Errors
    /// If `out` does.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut header = CsvBuffer::default();
        header.text_row(self.columns.iter().map(|column| &column.name));
        out.write_all(header.as_bytes())?;
        write_rows(out, self.rows(), |row, buffer| {
            self.columns.iter().for_each(|column| buffer.cell(&column.values, row));
        })
    }
}

/// Whether `text` could start a formula, or is such text with apostrophes already before it.
/// A signed number cannot, and nor can signs alone.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    match text.as_bytes().first() {
        Some(b'=' | b'@') => true,
        Some(b'+' | b'-') => {
            text.contains(char::is_alphanumeric)
                && number::parse_either(text.trim_end_matches('%')).is_none()
        }
        _ => false,
    }
}

/// `cell` without the apostrophe that [`CsvBuffer::text`] put before it.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
