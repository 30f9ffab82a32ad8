//! Cutting the text into pieces of whole rows, to be parsed side by side.

use super::fields::{Cursor, NO_SEPARATOR, whole_rows};
use super::text::Text;
use crate::limits::MAX_ROW_BYTES;
use crate::{Error, Result};

/// Some whole rows.
pub(super) struct Piece {
    pub(super) text: String,
    pub(super) first_line: u64,
    pub(super) line_ends: u64,
}

impl Text {
    /// The next rows, of about `length` bytes if they are short enough, or `None` at the end.
    pub(super) fn next_piece(&mut self, mut length: usize, separator: u8) -> Result<Option<Piece>> {
        loop {
            self.fill(length)?;
            let bytes = self.buffer.as_bytes();
            // Taking all that was read leaves least to copy.
            let within = if bytes.len() < 2 * length { bytes } else { &bytes[..length] };
            let is_last = self.is_complete && within.len() == bytes.len();
            // In a file of one column a blank line is a missing cell, but only if a row follows.
            let rows = if separator == NO_SEPARATOR { within.trim_ascii_end() } else { within };
            if let Some(end) = is_last.then_some(rows.len()).or_else(|| whole_rows(rows, separator))
            {
                let first_line = self.line;
                let text = self.take(end);
                let piece = Piece { text, first_line, line_ends: self.line - first_line };
                return Ok(Some(piece).filter(|_| end > 0));
            }
            if within.len() > MAX_ROW_BYTES {
                return Err(self.endless_row(separator));
            }
            length = (2 * within.len()).min(MAX_ROW_BYTES + 1);
        }
    }

    /// The error for a buffer whose first row does not end, after which nothing more is read.
    fn endless_row(&mut self, separator: u8) -> Error {
        let place = self.place(self.line);
        let flaw = Cursor::new(&self.buffer, separator).row(0).err();
        self.abandon();
        match flaw {
            Some(flaw) => flaw.at(place),
            None => Error::PastLimit { place, what: "bytes in a row", limit: MAX_ROW_BYTES },
        }
    }
}
