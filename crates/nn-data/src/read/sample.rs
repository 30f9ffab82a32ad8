//! The first rows of a file, from which its dialect and layout are settled.

use std::borrow::Cow;

use super::fields::{ALIGNED, Cursor, Flaw};
use crate::number;

/// A row that is not empty.
pub(super) struct Row<'a> {
    pub(super) cells: Vec<Cow<'a, str>>,
    /// The row as it stands in the file.
    pub(super) text: &'a str,
    /// The bytes before it.
    pub(super) start: usize,
    /// The line ends before it.
    pub(super) line: u64,
    pub(super) follows_gap: bool,
}

impl Row<'_> {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &**cell).filter(|cell| !cell.is_empty())
    }

    pub(super) fn is_comment(&self) -> bool {
        starts_comment(self.cell(0)) && !self.text.starts_with('"')
    }
}

/// Whether a row with this first cell could be a comment, or the fence around pasted text.
pub(super) fn starts_comment(cell: &str) -> bool {
    cell.starts_with("```")
        || cell.starts_with('#')
            && !number::is_default_missing(cell)
            && !number::is_spreadsheet_error(cell)
}

/// Whether a row among the data of a table of `width` columns is a comment.
pub(super) fn is_remark(cells: &[Cow<'_, str>], width: usize, separator: u8) -> bool {
    // A spreadsheet pads a comment with empty cells.
    let is_padded = cells[0].contains("# ") && cells[1..].iter().all(|cell| cell.is_empty());
    starts_comment(&cells[0])
        && (cells.len() < width || is_padded || (separator == ALIGNED && cells[0] == "#"))
}

pub(super) struct Sample<'a> {
    pub(super) rows: Vec<Row<'a>>,
    /// The commonest number of cells in the later rows.
    pub(super) width: usize,
    /// Where the sample ends.
    pub(super) rest: Cursor<'a>,
    /// What ended it early.
    pub(super) flaw: Option<Flaw>,
}

impl<'a> Sample<'a> {
    /// Takes enough rows to get well past any notes above the table.
    pub(super) fn take(text: &'a str, separator: u8) -> Self {
        const ENOUGH_ROWS: usize = 64;
        const ENOUGH_CELLS: usize = 2_000;
        let mut sample =
            Self { rows: vec![], width: 0, rest: Cursor::new(text, separator), flaw: None };
        let (mut rows, mut cells, mut follows_gap) = (0, 0, false);
        while sample.rest.peek().is_some() && (rows < ENOUGH_ROWS || cells < ENOUGH_CELLS) {
            if sample.rest.skip_empty_row() {
                follows_gap = true;
                continue;
            }
            let mut ahead = sample.rest.clone();
            let found = match ahead.row(sample.rows.last().map_or(0, |row| row.cells.len())) {
                Ok(found) => found,
                Err(flaw) => {
                    sample.flaw = Some(flaw);
                    break;
                }
            };
            let Cursor { at: start, line, .. } = sample.rest;
            let row = Row { cells: found, text: &text[start..ahead.at], start, line, follows_gap };
            if !row.is_comment() {
                (rows, cells) = (rows + 1, cells + row.cells.len());
            }
            sample.rows.push(row);
            (sample.rest, follows_gap) = (ahead, false);
        }
        sample.width = commonest(sample.later_rows().iter().map(|row| row.cells.len()).collect());
        sample
    }

    /// Forgets the comments among the rows from `first` on.
    pub(super) fn drop_remarks(&mut self, first: usize) {
        let (width, separator) = (self.width, self.rest.separator);
        let data = self.rows.split_off(first).into_iter();
        self.rows.extend(
            data.filter(|row| !(row.is_comment() && is_remark(&row.cells, width, separator))),
        );
    }

    /// The second half of the rows, which are data even where the first are notes.
    pub(super) fn later_rows(&self) -> Vec<&Row<'a>> {
        let mut rows: Vec<_> = self.rows.iter().filter(|row| !row.is_comment()).collect();
        // Rows may be numbered `#1`, `#2` and so on.
        if rows.len() < 2 && self.rows.last().is_some_and(Row::is_comment) {
            rows = self.rows.iter().collect();
        }
        rows.split_off(rows.len() / 2)
    }
}

/// The commonest value, and the largest of those that are equally common.
fn commonest(mut values: Vec<usize>) -> usize {
    values.sort_unstable();
    values.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}
