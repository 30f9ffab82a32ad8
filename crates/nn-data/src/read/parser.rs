//! From a piece of text to the cells of the wanted columns.

use super::ReadAs;
use super::digits::read_plain;
use super::fields::{Cursor, content};
use super::format::{Format, Missing};
use super::grid::{Grid, Shape};
use super::header::Heading;
use super::piece::Piece;
use super::recent::Recent;
use super::rows::{Cells, Rows};
use crate::table::{Coder, Lines};
use crate::write::unguarded;
use crate::{Column, Error, Place, Result, Table, Tag, Values, number};

/// So many different cells in a row are taken for ids.
const LIKELY_IDS: usize = 200;

/// All that the start of a file has settled, and what is wanted of its rows.
pub(super) struct Parser {
    pub(super) file: String,
    pub(super) shape: Shape,
    pub(super) missing: Missing,
    pub(super) headings: Vec<Heading>,
    pub(super) formats: Vec<Format>,
    pub(super) wanted: Vec<(usize, ReadAs)>,
}

impl Parser {
    /// The rows of `piece`, or its first fault.
    pub(super) fn parse(&self, piece: &Piece) -> Result<Rows> {
        let text = piece.text.as_str();
        let mut cursor =
            Cursor { line: piece.first_line, ..Cursor::new(text, self.shape.separator) };
        let mut rows = self.no_rows();
        let most_rows = (piece.line_ends as usize).min(text.len() / self.shape.width) + 1;
        rows.reserve(most_rows).map_err(|_| self.out_of_memory())?;
        let recent = |cells: &Cells| {
            Recent::new(if matches!(cells, Cells::Text(_)) { most_rows } else { 0 })
        };
        let mut recents: Vec<_> = rows.columns.iter().map(recent).collect();
        let mut grid = Grid::new(&self.shape);
        while cursor.peek().is_some() {
            let outcome = grid.refill(&mut cursor, &self.file);
            let add = |((cells, recent), &(column, read_as)): ((&mut Cells, _), _)| {
                let bad_row = match cells {
                    Cells::Numbers(numbers) => self.add_numbers(text, &grid, column, numbers),
                    Cells::Text(coder) => {
                        self.add_text(text, &grid, (column, read_as), (coder, recent))
                    }
                };
                bad_row.err().map(|row| (row, column, matches!(cells, Cells::Numbers(_))))
            };
            let columns = rows.columns.iter_mut().zip(&mut recents).zip(&self.wanted);
            if let Some(fault) = columns.filter_map(add).min() {
                return Err(self.refusal(text, &grid, fault));
            }
            outcome?;
            grid.lines.iter().for_each(|&line| rows.lines.push(line));
            if let Some(last) = grid.lines.len().checked_sub(1) {
                rows.ends_with_total = is_called_total(&text[grid.cell(last, 0).start..]);
            }
        }
        for (cells, &(_, read_as)) in rows.columns.iter_mut().zip(&self.wanted) {
            if let Cells::Text(coder) = cells {
                let is_missing =
                    |cell: &str| read_as != ReadAs::Raw && self.missing.is_listed(cell);
                coder.respell(|cell| if is_missing(cell) { "" } else { unguarded(cell) });
            }
        }
        Ok(rows)
    }

    /// The error for a cell that should have been a number, or else a label.
    fn refusal(
        &self,
        text: &str,
        grid: &Grid<'_>,
        (row, column, is_number): (usize, usize, bool),
    ) -> Error {
        let Heading { name, position, .. } = &self.headings[column];
        let place = Place::file(&self.file).line(grid.lines[row]).column(name);
        let cell = content(&text[grid.cell(row, *position)]).into_owned();
        match is_number {
            true => self.formats[column].refusal(place, &cell),
            false => Error::SpreadsheetError { place, cell },
        }
    }

    /// Adds a column of `grid` to `numbers`, or gives the first row that has no number.
    fn add_numbers(
        &self,
        text: &str,
        grid: &Grid<'_>,
        column: usize,
        numbers: &mut Vec<f64>,
    ) -> std::result::Result<(), usize> {
        let (format, position) = (&self.formats[column], self.headings[column].position);
        let before = numbers.len();
        numbers.resize(before + grid.lines.len(), f64::NAN);
        let added = &mut numbers[before..];
        if let Some(decimal) = format.plain_mark(self.shape.separator) {
            let has_others = read_plain(text, grid.column(position), decimal, added);
            self.missing.screen(added);
            if !has_others {
                return Ok(());
            }
        }
        for (row, value) in added.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
            let cell = content(&text[grid.cell(row, position)]);
            *value = format.read(&cell, &self.missing).ok_or(row)?;
        }
        Ok(())
    }

    /// Adds a column of `grid` to `coder`, or gives the first row that has a spreadsheet's error.
    fn add_text(
        &self,
        text: &str,
        grid: &Grid<'_>,
        (column, read_as): (usize, ReadAs),
        (coder, recent): (&mut Coder, &mut Recent),
    ) -> std::result::Result<(), usize> {
        for (row, span) in grid.column(self.headings[column].position).enumerate() {
            let code = recent.get_or(text.as_bytes(), span.clone(), || {
                let cell = content(&text[span]);
                let is_error = read_as != ReadAs::Raw
                    && number::is_spreadsheet_error(&cell)
                    && !self.missing.is_listed(&cell);
                (!is_error).then(|| coder.code_of(&cell))
            });
            coder.codes.push(code.ok_or(row)?);
        }
        coder.notice_ids(LIKELY_IDS);
        Ok(())
    }

    pub(super) fn no_rows(&self) -> Rows {
        let no_cells = |&(column, read_as): &(usize, ReadAs)| {
            let looks_numeric =
                self.formats[column].is_numeric && self.headings[column].tag != Tag::Categorical;
            match read_as == ReadAs::Numbers || (read_as == ReadAs::Inferred && looks_numeric) {
                true => Cells::Numbers(Vec::new()),
                false => Cells::Text(Coder::default()),
            }
        };
        let columns = self.wanted.iter().map(no_cells).collect();
        Rows { columns, lines: Lines::default(), ends_with_total: false }
    }

    pub(super) fn table(&self, rows: Rows) -> Table {
        let column = |(cells, &(column, read_as))| {
            let values = match cells {
                Cells::Numbers(numbers) => Values::Numbers(numbers),
                Cells::Text(coder) => Values::Labels(
                    coder
                        .finish()
                        .with_default_missing(read_as != ReadAs::Raw && self.missing.is_default()),
                ),
            };
            let Heading { name, tag, .. } = &self.headings[column];
            Column {
                name: name.clone(),
                unit: self.unit(column).map(str::to_owned),
                tag: *tag,
                values,
            }
        };
        let columns = rows.columns.into_iter().zip(&self.wanted).map(column).collect();
        Table { name: self.file.clone(), columns, lines: rows.lines, remarks: Vec::new() }
    }

    /// The unit of a column, from a row of units or from its cells.
    fn unit(&self, column: usize) -> Option<&str> {
        let format = &self.formats[column];
        let in_cells =
            format.unit.as_deref().filter(|_| format.is_numeric && !format.is_hundredths);
        self.headings[column].unit.as_deref().or(in_cells)
    }

    pub(super) fn out_of_memory(&self) -> Error {
        Error::OutOfMemory { file: self.file.clone() }
    }
}

fn is_called_total(row: &str) -> bool {
    let words = row.trim_start_matches(|c: char| !c.is_alphanumeric());
    let first = words.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ["total", "totals", "grand", "sum", "summe"].iter().any(|word| word.eq_ignore_ascii_case(first))
}
