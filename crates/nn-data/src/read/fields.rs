//! Cutting text into rows and cells.
//!
//! The rules are RFC 4180's, and looser in three ways: any line end will do, spaces may surround
//! a quoted cell, and a quotation mark inside a bare cell is just a character. The `csv` crate
//! has neither the second nor aligned columns.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memrchr, memrchr2};

use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::names::trim;
use crate::{Error, Place};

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

    /// Passes the next cell. Tells where it stands, with any quotation marks, and whether it ended
    /// its row.
    #[inline]
    pub(super) fn span(&mut self) -> Result<(Range<usize>, bool), Flaw> {
        let start = self.after_padding(self.at);
        if self.text.as_bytes().get(start) == Some(&b'"') {
            return self.quoted_span(start);
        }
        self.bare_span(start, start)
    }

    /// Takes the [`content`] of the next cell, and tells whether it ended its row.
    pub(super) fn cell(&mut self) -> Result<(Cow<'a, str>, bool), Flaw> {
        self.span().map(|(span, is_last)| (content(&self.text[span]), is_last))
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

    /// Passes the cell that starts at `start`, and ends at the first separator from `search` on.
    #[inline]
    fn bare_span(&mut self, start: usize, search: usize) -> Result<(Range<usize>, bool), Flaw> {
        let rest = &self.text.as_bytes()[search..];
        let ends_cell = |&byte: &u8| is_line_end(byte) || separates(byte, self.separator);
        let end = search + rest.iter().position(ends_cell).unwrap_or(rest.len());
        if end - start > MAX_CELL_BYTES {
            return Err(Flaw::LongCell);
        }
        let is_last = self.close_cell(end).unwrap_or(true);
        Ok((start..end, is_last))
    }

    fn quoted_span(&mut self, open: usize) -> Result<(Range<usize>, bool), Flaw> {
        let close = closing_quote(self.text.as_bytes(), open).ok_or(Flaw::OpenQuote)?;
        let inside = &self.text[open + 1..close];
        let has_lines = inside.bytes().any(is_line_end);
        let lines = if has_lines { count_line_ends(inside) } else { 0 };
        if inside.len() > MAX_CELL_BYTES {
            return Err(if lines > 0 { Flaw::OpenQuote } else { Flaw::LongCell });
        }
        let after =
            if self.separator == ALIGNED { close + 1 } else { self.after_padding(close + 1) };
        match self.close_cell(after) {
            Some(is_last) => {
                self.line += lines;
                Ok((open..close + 1, is_last))
            }
            // Text such as `"A" grade` merely starts with a quotation.
            None if lines == 0 => self.bare_span(open, close),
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

/// What a cell says, without its padding and its quotation marks.
#[inline(always)]
pub(super) fn content(cell: &str) -> Cow<'_, str> {
    match cell.as_bytes().first() {
        Some(b'"' | b' ' | b'\t') => unquoted(cell.trim_matches([' ', '\t'])),
        _ => Cow::Borrowed(trim(cell)),
    }
}

fn unquoted(cell: &str) -> Cow<'_, str> {
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if !inside.bytes().any(|byte| matches!(byte, b'"' | b'\r')) => {
            Cow::Borrowed(trim(inside))
        }
        Some(inside) if closing_quote(cell.as_bytes(), 0) == Some(cell.len() - 1) => {
            Cow::Owned(trim(inside).replace("\"\"", "\"").replace("\r\n", "\n"))
        }
        _ => Cow::Borrowed(trim(cell)),
    }
}

#[inline]
fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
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
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| after_line_end(bytes, at) == at + 1);
    (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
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

/// The length of the whole rows in `bytes`, which start with a row, unless there are none.
pub(super) fn whole_rows(bytes: &[u8], separator: u8) -> Option<usize> {
    let last_line = |span: Range<usize>| {
        memrchr2(b'\n', b'\r', &bytes[span.clone()]).map(|at| span.start + at + 1)
    };
    // The other half of a Windows line end may be still to come.
    let bytes = &bytes[..last_line(0..bytes.strip_suffix(b"\r").unwrap_or(bytes).len())?];
    let opens_cell = |&quote: &usize| {
        let mut before = bytes[..quote].iter().rev();
        let previous = before.find(|&&byte| separates(byte, separator) || !pads(byte, separator));
        previous.is_none_or(|&byte| is_line_end(byte) || separates(byte, separator))
    };
    // Inside a quoted cell marks come in pairs, so the last odd one would be the one that opens it.
    if !last_unpaired_quote(bytes).as_ref().is_some_and(opens_cell) {
        return Some(bytes.len());
    }
    let (mut at, mut length) = (0, None);
    loop {
        let open = memchr_iter(b'"', &bytes[at..]).map(|offset| at + offset).find(opens_cell);
        length = last_line(at..open.unwrap_or(bytes.len())).or(length);
        match open.and_then(|open| closing_quote(bytes, open)) {
            Some(close) => at = close + 1,
            None => return length,
        }
    }
}

/// The start of the last run of an odd number of quotation marks.
fn last_unpaired_quote(mut bytes: &[u8]) -> Option<usize> {
    loop {
        let end = memrchr(b'"', bytes)? + 1;
        let run = bytes[..end].iter().rev().take_while(|&&byte| byte == b'"').count();
        bytes = &bytes[..end - run];
        if run % 2 == 1 {
            return Some(bytes.len());
        }
    }
}
