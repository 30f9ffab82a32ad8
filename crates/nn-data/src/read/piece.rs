//! Parsing a run of whole rows. Pieces of one file are parsed side by side.

use std::borrow::Cow;

use super::fields::{Cursor, Flaw};
use super::format::{Format, Missing};
use super::header::Heading;
use super::sample::is_remark;
use crate::table::{Coder, Lines};
use crate::write::unguarded;
use crate::{Decimal, Error, Place, number};

/// What to do with one cell of each row.
#[derive(Clone, Default)]
pub(super) struct Slot {
    /// The file's column, if the cell is to be read as a number.
    pub(super) number: Option<usize>,
    /// The decimal mark, if a plain number is all that is wanted of it.
    pub(super) quick: Option<Decimal>,
    /// The lists of text that it joins.
    pub(super) texts: Vec<usize>,
}

/// What to do with each row.
pub(super) struct Plan<'a> {
    pub(super) slots: Vec<Slot>,
    /// The number of slots that are read as numbers.
    pub(super) numbers: usize,
    /// For each list of text, whether its cells are kept just as they are.
    pub(super) is_raw: Vec<bool>,
    pub(super) headings: &'a [Heading],
    pub(super) formats: &'a [Format],
    pub(super) missing: &'a Missing,
    pub(super) separator: u8,
    pub(super) required_cells: usize,
    /// Whether cells beyond the last column are passed over.
    pub(super) allows_margin_notes: bool,
    /// Whether a row that is written out, but has nothing in its cells, counts as a row.
    pub(super) keeps_empty_rows: bool,
}

/// What is wrong with a row.
pub(super) enum Fault {
    Flaw(Flaw),
    Short { found: usize },
    Long { cell: String },
    Number { column: usize, cell: String },
    SpreadsheetError { position: usize, cell: String },
}

/// The rows of one piece. Lines count from 0 at its start.
pub(super) struct Piece<'a> {
    /// Row by row.
    pub(super) numbers: Vec<f64>,
    /// The codes and names of each list of text.
    pub(super) texts: Vec<Coder>,
    pub(super) lines: Lines,
    pub(super) line_ends: u64,
    /// The text from the last row on.
    pub(super) last_row: Option<&'a str>,
}

impl Plan<'_> {
    /// Parses `text`, or gives the first fault and its line.
    pub(super) fn parse<'a>(&self, text: &'a str) -> Result<Piece<'a>, (u64, Fault)> {
        let mut cursor = Cursor::new(text, self.separator);
        let mut numbers = Vec::with_capacity(if self.numbers > 0 { text.len() / 6 } else { 0 });
        let mut texts: Vec<_> = self.is_raw.iter().map(|_| Coder::default()).collect();
        let (mut lines, mut last_start) = (Lines::default(), None);
        while let Some(first) = cursor.peek() {
            let starts_value = first.is_ascii_alphanumeric() | (first == b'-');
            let is_kept = self.keeps_empty_rows
                && (first == b'"' || (first == self.separator && first != b' '));
            if !starts_value
                && !is_kept
                && (cursor.skip_empty_row() || self.skip_remark(&mut cursor))
            {
                continue;
            }
            let line = cursor.line;
            last_start = Some(cursor.at);
            self.row(&mut cursor, &mut numbers, &mut texts).map_err(|fault| (line, fault))?;
            lines.push(line);
        }
        let texts = texts.into_iter().zip(&self.is_raw);
        Ok(Piece {
            numbers,
            texts: texts.map(|(list, &is_raw)| self.finish(list, is_raw)).collect(),
            lines,
            line_ends: cursor.line,
            last_row: last_start.map(|start| &text[start..]),
        })
    }

    pub(super) fn describe(&self, fault: Fault, place: Place) -> Error {
        let (headings, expected) = (self.headings, self.slots.len());
        match fault {
            Fault::Flaw(flaw) => flaw.at(place),
            Fault::Short { found } => Error::ShortRow { place, found, expected },
            Fault::Long { cell } => Error::LongRow { place, cell, expected },
            Fault::Number { column, cell } => {
                self.formats[column].refusal(place.column(&headings[column].name), &cell)
            }
            Fault::SpreadsheetError { position, cell } => {
                let column = headings.partition_point(|heading| heading.position < position);
                Error::SpreadsheetError { place: place.column(&headings[column].name), cell }
            }
        }
    }

    fn skip_remark(&self, cursor: &mut Cursor<'_>) -> bool {
        if !cursor.text[cursor.at..].trim_start_matches(' ').starts_with(['#', '`']) {
            return false;
        }
        let mut ahead = cursor.clone();
        let width = self.slots.len();
        let found = ahead.row(width).is_ok_and(|cells| is_remark(&cells, width, self.separator));
        if found {
            *cursor = ahead;
        }
        found
    }

    #[inline]
    fn row<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        numbers: &mut Vec<f64>,
        texts: &mut [Coder],
    ) -> Result<(), Fault> {
        let mut has_ended = false;
        for (position, slot) in self.slots.iter().enumerate() {
            let cell = if has_ended {
                if position < self.required_cells {
                    return Err(Fault::Short { found: position });
                }
                Cow::Borrowed("")
            } else if let Some(decimal) = slot.quick
                && let Some((value, is_last)) = cursor.number(decimal)
            {
                numbers.push(self.missing.screened(value));
                has_ended = is_last;
                continue;
            } else {
                let (cell, is_last) = cursor.cell().map_err(Fault::Flaw)?;
                has_ended = is_last;
                cell
            };
            if let Some(column) = slot.number {
                match self.formats[column].read(&cell, self.missing) {
                    Some(value) => numbers.push(value),
                    None => return Err(self.bad_number(column, cell, has_ended, position)),
                }
            }
            for &list in &slot.texts {
                if !self.is_raw[list]
                    && number::is_spreadsheet_error(&cell)
                    && !self.missing.is_listed(&cell)
                {
                    return Err(Fault::SpreadsheetError { position, cell: cell.into_owned() });
                }
                texts[list].push(&cell);
            }
        }
        while !has_ended {
            let (cell, is_last) = cursor.cell().map_err(Fault::Flaw)?;
            if !cell.is_empty() && !self.allows_margin_notes {
                return Err(Fault::Long { cell: cell.into_owned() });
            }
            has_ended = is_last;
        }
        Ok(())
    }

    /// A line of text under the table is better described as a short row than as a bad number.
    #[cold]
    fn bad_number(
        &self,
        column: usize,
        cell: Cow<'_, str>,
        has_ended: bool,
        position: usize,
    ) -> Fault {
        if has_ended && position + 1 < self.required_cells {
            return Fault::Short { found: position + 1 };
        }
        Fault::Number { column, cell: cell.into_owned() }
    }

    /// Does what is needed once for each distinct cell, not once for each row.
    fn finish(&self, list: Coder, is_raw: bool) -> Coder {
        list.respelt(
            |cell| if !is_raw && self.missing.is_listed(cell) { "" } else { unguarded(cell) },
        )
    }
}
