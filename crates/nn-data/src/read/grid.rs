//! Where the cells of some rows stand in the text.

use std::ops::Range;

use memchr::memchr;

use super::fields::{ALIGNED, Cursor, content, next_line};
use super::marks::cell_ends;
use super::sample::is_remark;
use crate::limits::MAX_CELL_BYTES;
use crate::{Error, Place, Result};

/// The text of one grid, unless the table is very wide. It stays in the nearest cache.
const GRID_BYTES: usize = 1 << 14;

/// What a row of the table must be like.
pub(super) struct Shape {
    pub(super) separator: u8,
    /// The cells up to the last column.
    pub(super) width: usize,
    pub(super) required_cells: usize,
    /// Whether cells beyond the last column are passed over.
    pub(super) allows_margin_notes: bool,
    /// Whether a row that is written out, but has nothing in its cells, counts as a row.
    pub(super) keeps_empty_rows: bool,
}

impl Shape {
    /// Passes the next row if it is empty or a comment.
    #[inline(always)]
    fn skip_non_row(&self, cursor: &mut Cursor<'_>) -> bool {
        let starts_value =
            |&byte: &u8| (b'-'..=b'z').contains(&byte) & (byte != b'`') & (byte != self.separator);
        match &cursor.text.as_bytes()[cursor.at..] {
            [first, ..] | [b'"', first, ..] if starts_value(first) => false,
            [b'"', ..] if self.keeps_empty_rows => false,
            [first, ..] if self.keeps_empty_rows && *first == self.separator && *first != b' ' => {
                false
            }
            _ => cursor.skip_empty_row() || self.skip_remark(cursor),
        }
    }

    fn skip_remark(&self, cursor: &mut Cursor<'_>) -> bool {
        if !cursor.text[cursor.at..].trim_start_matches(' ').starts_with(['#', '`']) {
            return false;
        }
        let mut ahead = cursor.clone();
        let cells = ahead.row(self.width);
        let found = cells.is_ok_and(|cells| is_remark(&cells, self.width, self.separator));
        if found {
            *cursor = ahead;
        }
        found
    }
}

/// The bounds of each cell, row by row, and the line of each row.
pub(super) struct Grid<'a> {
    shape: &'a Shape,
    starts: Vec<u32>,
    ends: Vec<u32>,
    pub(super) lines: Vec<u64>,
}

impl<'a> Grid<'a> {
    pub(super) fn new(shape: &'a Shape) -> Self {
        Self { shape, starts: Vec::new(), ends: Vec::new(), lines: Vec::new() }
    }

    /// The cell of each row at `position`, with any padding and quotation marks.
    #[inline(always)]
    pub(super) fn column(&self, position: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let Self { starts, ends, shape, lines } = self;
        let width = shape.width;
        let (starts, ends) = (&starts[..lines.len() * width], &ends[..lines.len() * width]);
        (position..starts.len()).step_by(width).map(|at| starts[at] as usize..ends[at] as usize)
    }

    #[inline(always)]
    pub(super) fn cell(&self, row: usize, position: usize) -> Range<usize> {
        let at = row * self.shape.width + position;
        self.starts[at] as usize..self.ends[at] as usize
    }

    /// Takes the next few rows in place of its own. After an error it holds those before the fault.
    pub(super) fn refill(&mut self, cursor: &mut Cursor<'_>, file: &str) -> Result<()> {
        let length = GRID_BYTES.max(128 * self.shape.width);
        let end = next_line(cursor.text, cursor.at + length).unwrap_or(cursor.text.len());
        self.lines.clear();
        if let Some(rows) = self.fill_at_once(cursor, end) {
            self.lines.extend(cursor.line..cursor.line + rows);
            (cursor.at, cursor.line) = (end, cursor.line + rows);
            return Ok(());
        }
        self.starts.clear();
        self.ends.clear();
        while cursor.at < end && self.ends.len() < length {
            if !self.shape.skip_non_row(cursor) {
                self.add_row(cursor, file)?;
            }
        }
        Ok(())
    }

    /// Finds the cells up to `end` and counts their rows, if each line is just one full row.
    fn fill_at_once(&mut self, cursor: &Cursor<'_>, end: usize) -> Option<u64> {
        let Self { shape, starts, ends, .. } = self;
        let (all, width) = (cursor.text.as_bytes(), shape.width);
        let bytes = Some(&all[cursor.at..end]).filter(|bytes| bytes.ends_with(b"\n"))?;
        let breaks = cell_ends(bytes, shape.separator, cursor.at as u32, ends)?;
        let rows = ends.len() / width;
        if !ends.len().is_multiple_of(width) {
            return None;
        }
        starts.clear();
        starts.push(cursor.at as u32);
        starts.extend(ends[..ends.len() - 1].iter().map(|end| end + 1));

        let mut returns = 0;
        for (starts, ends) in starts.chunks(width).zip(ends.chunks_mut(width)) {
            let (first, last) = (starts[0] as usize, ends[width - 1] as usize);
            if all[last] != b'\n' || shape.skip_non_row(&mut Cursor { at: first, ..*cursor }) {
                return None;
            }
            let has_return = all[first..last].ends_with(b"\r");
            ends[width - 1] -= u32::from(has_return);
            returns += usize::from(has_return);
        }
        let mut lengths = starts.iter().zip(&*ends).map(|(start, end)| (end - start) as usize);
        let is_sound = breaks == rows + returns
            && (bytes.len() <= MAX_CELL_BYTES
                || lengths.clone().all(|length| length <= MAX_CELL_BYTES))
            && (shape.separator != ALIGNED
                || (memchr(b'\t', bytes).is_none() && lengths.all(|length| length > 0)));
        is_sound.then_some(rows as u64)
    }

    fn add_row(&mut self, cursor: &mut Cursor<'_>, file: &str) -> Result<()> {
        let (line, expected) = (cursor.line, self.shape.width);
        let place = || Place::file(file).line(line);
        let (mut found, mut has_ended) = (0, false);
        while !has_ended {
            let span;
            (span, has_ended) = cursor.span().map_err(|flaw| flaw.at(place()))?;
            if found < expected {
                self.starts.push(span.start as u32);
                self.ends.push(span.end as u32);
                found += 1;
            } else if !self.shape.allows_margin_notes {
                let cell = content(&cursor.text[span]).into_owned();
                if !cell.is_empty() {
                    return Err(Error::LongRow { place: place(), cell, expected });
                }
            }
        }
        if found < self.shape.required_cells {
            return Err(Error::ShortRow { place: place(), found, expected });
        }
        self.lines.push(line);
        self.starts.resize(self.lines.len() * expected, 0);
        self.ends.resize(self.lines.len() * expected, 0);
        Ok(())
    }
}
