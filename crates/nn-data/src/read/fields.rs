//! Cutting text into rows and cells.
//!
//! The rules are RFC 4180's, and looser in three ways: any line end will do, spaces may surround
//! a quoted cell, and a quotation mark inside a bare cell is just a character. Numbers are parsed
//! where they stand, with no search for the end of their cell, which is why this is not the `csv`
//! crate.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr2_iter};

use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::names::trim;
use crate::{Decimal, Error, Place, number};

/// The separator that stands for any run of spaces and tabs.
pub(super) const ALIGNED: u8 = b' ';
/// The separator of a file with one column.
pub(super) const NO_SEPARATOR: u8 = b'\n';

/// A reason why text cannot be cut into cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Flaw {
    OpenQuote,
    LongCell,
    ManyCells,
}

impl Flaw {
    pub(super) fn at(self, place: Place) -> Error {
        match self {
            Self::OpenQuote => Error::OpenQuote { place },
            Self::LongCell => {
                Error::PastLimit { place, what: "bytes in a cell", limit: MAX_CELL_BYTES }
            }
            Self::ManyCells => Error::PastLimit { place, what: "columns", limit: MAX_COLUMNS },
        }
    }
}

/// A position in text that starts at the start of a row.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
    /// The line ends passed.
    pub(super) line: u64,
    pub(super) separator: u8,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { text, at: 0, line: 0, separator }
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Takes the next cell if it is a plain number, and tells whether it ended its row.
    #[inline(always)]
    pub(super) fn number(&mut self, decimal: Decimal) -> Option<(f64, bool)> {
        let bytes = self.text.as_bytes();
        let open = self.after_padding(self.at);
        if bytes.get(open) == Some(&b'"') {
            let (value, length) = number::leading(&bytes[open + 1..], decimal)?;
            bytes.get(open + 1 + length).filter(|&&byte| byte == b'"')?;
            return Some((value, self.close_cell(open + length + 2)?));
        }
        let (value, length) = number::leading(&bytes[open..], decimal)?;
        Some((value, self.close_cell(open + length)?))
    }

    /// Takes the next cell, trimmed, and tells whether it ended its row.
    #[inline]
    pub(super) fn cell(&mut self) -> Result<(Cow<'a, str>, bool), Flaw> {
        let start = self.after_padding(self.at);
        if self.text.as_bytes().get(start) == Some(&b'"') {
            return self.quoted_cell(start);
        }
        self.bare_cell(start, start)
    }

    /// Takes all the cells of the next row.
    pub(super) fn row(&mut self, expected: usize) -> Result<Vec<Cow<'a, str>>, Flaw> {
        let mut cells = Vec::with_capacity(expected);
        // One more than the limit, for a trailing separator.
        while cells.len() <= MAX_COLUMNS {
            let (cell, is_last) = self.cell()?;
            cells.push(cell);
            if is_last {
                return Ok(cells);
            }
        }
        Err(Flaw::ManyCells)
    }

    /// Takes the next row if all its cells are empty.
    pub(super) fn skip_empty_row(&mut self) -> bool {
        let mut ahead = self.clone();
        while let Ok((cell, is_last)) = ahead.cell()
            && cell.is_empty()
        {
            if is_last {
                *self = ahead;
                return true;
            }
        }
        false
    }

    /// Takes the cell that starts at `start`, and ends at the first separator from `search` on.
    #[inline]
    fn bare_cell(&mut self, start: usize, search: usize) -> Result<(Cow<'a, str>, bool), Flaw> {
        let rest = &self.text.as_bytes()[search..];
        let ends_cell =
            |&byte: &u8| matches!(byte, b'\n' | b'\r') || separates(byte, self.separator);
        let end = search + rest.iter().position(ends_cell).unwrap_or(rest.len());
        if end - start > MAX_CELL_BYTES {
            return Err(Flaw::LongCell);
        }
        let is_last = self.close_cell(end).unwrap_or(true);
        Ok((Cow::Borrowed(trim(&self.text[start..end])), is_last))
    }

    fn quoted_cell(&mut self, open: usize) -> Result<(Cow<'a, str>, bool), Flaw> {
        let close = closing_quote(self.text.as_bytes(), open).ok_or(Flaw::OpenQuote)?;
        let inside = &self.text[open + 1..close];
        let is_simple = !inside.bytes().any(|byte| matches!(byte, b'"' | b'\n' | b'\r'));
        let lines = if is_simple { 0 } else { count_line_ends(inside) };
        if inside.len() > MAX_CELL_BYTES {
            return Err(if lines > 0 { Flaw::OpenQuote } else { Flaw::LongCell });
        }
        let after =
            if self.separator == ALIGNED { close + 1 } else { self.after_padding(close + 1) };
        match self.close_cell(after) {
            Some(is_last) if is_simple => Ok((Cow::Borrowed(trim(inside)), is_last)),
            Some(is_last) => {
                self.line += lines;
                Ok((Cow::Owned(trim(inside).replace("\"\"", "\"").replace("\r\n", "\n")), is_last))
            }
            // Text such as `"A" grade` merely starts with a quotation.
            None if lines == 0 => self.bare_cell(open, close),
            None => Err(Flaw::OpenQuote),
        }
    }

    #[inline]
    fn after_padding(&self, mut at: usize) -> usize {
        while self.text.as_bytes().get(at).is_some_and(|&byte| pads(byte, self.separator)) {
            at += 1;
        }
        at
    }

    /// If a cell can end at `end`, moves past that, and tells whether the row ends too.
    #[inline(always)]
    fn close_cell(&mut self, end: usize) -> Option<bool> {
        let bytes = self.text.as_bytes();
        let next = if self.separator == ALIGNED { self.after_padding(end) } else { end };
        match bytes.get(next) {
            None => self.at = next,
            Some(b'\n' | b'\r') => {
                self.at = after_line_end(bytes, next);
                self.line += 1;
            }
            Some(&byte) if byte == self.separator || next > end => {
                self.at = next.max(end + 1);
                return Some(false);
            }
            Some(_) => return None,
        }
        Some(true)
    }
}

#[inline]
fn separates(byte: u8, separator: u8) -> bool {
    byte == separator || (byte == b'\t' && separator == ALIGNED)
}

#[inline]
fn pads(byte: u8, separator: u8) -> bool {
    byte == b' ' || (byte == b'\t' && separator != b'\t')
}

#[inline]
fn after_line_end(bytes: &[u8], at: usize) -> usize {
    at + 1 + usize::from(bytes[at] == b'\r' && bytes.get(at + 1) == Some(&b'\n'))
}

/// The start of the line after the one that holds position `at`.
pub(super) fn next_line(text: &str, at: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let end = at + memchr2(b'\n', b'\r', bytes.get(at..)?)?;
    // The other half of a Windows line end may not have been read yet.
    (bytes[end..] != *b"\r").then(|| after_line_end(bytes, end))
}

pub(super) fn count_line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let ends = memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&at| after_line_end(bytes, at) == at + 1).count() as u64
}

#[inline]
fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// The start of the first row after position `target` of `text`, which starts with a row.
pub(super) fn next_row(text: &str, target: usize, separator: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    let opens_cell = |quote: usize| {
        let mut before = bytes[..quote].iter().rev();
        let previous = before.find(|&&byte| separates(byte, separator) || !pads(byte, separator));
        previous.is_none_or(|&byte| matches!(byte, b'\n' | b'\r') || separates(byte, separator))
    };
    let mut at = 0;
    let mut end = next_line(text, target)?;
    while let Some(offset) = memchr(b'"', &bytes[at..end]) {
        let quote = at + offset;
        at = 1 + if opens_cell(quote) { closing_quote(bytes, quote)? } else { quote };
        if at >= end {
            end = next_line(text, at)?;
        }
    }
    Some(end)
}
