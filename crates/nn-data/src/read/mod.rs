//! The one way in for every table.
//!
//! Bytes become text (`text`, `gzip`, `workbook`). Its first rows (`sample`) settle the separator
//! (`dialect`), the header (`layout`, `header`) and the spelling of numbers (`format`). The rest
//! is cut into runs of whole rows (`piece`). In each, the cells are found (`grid`, by `marks` or
//! else `fields`) and then read a column at a time (`parser`, with `digits` and `recent`).

mod dialect;
mod digits;
mod fields;
mod format;
mod grid;
#[cfg(feature = "gzip")]
mod gzip;
mod header;
mod layout;
mod marks;
mod options;
mod parser;
mod piece;
mod recent;
mod rows;
mod sample;
mod settle;
mod start;
mod text;
mod units;
#[cfg(feature = "workbooks")]
mod workbook;

pub use options::{ReadAs, ReadOptions, Source};

use self::fields::count_line_ends;
use self::parser::Parser;
use self::piece::Piece;
use self::rows::Rows;
use self::text::Text;
use crate::limits::MAX_ROWS;
use crate::names::Index;
use crate::{Error, Place, Result, Table, parallel};

/// The text that one thread parses at a time, unless the table is very wide.
const PIECE_BYTES: usize = 1 << 18;

/// Reads the whole of a table, and infers what each column holds.
///
/// # Errors
/// As [`Reader::open`] and [`Reader::read_all`].
pub fn read_table(source: Source, options: &ReadOptions) -> Result<Table> {
    Reader::open(source, options)?.read_all()
}

/// An open table whose columns are known, and whose rows are still to be read.
pub struct Reader {
    text: Text,
    parser: Parser,
    remarks: Vec<String>,
}

impl Reader {
    /// What messages call the table.
    pub fn name(&self) -> &str {
        &self.text.file
    }

    /// The names of the file's columns. No two are the same.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.parser.headings.iter().map(|heading| heading.name.as_str())
    }

    /// What the reader has passed over or changed so far, in words for the user.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    pub(crate) fn index(&self) -> Index<'_> {
        Index::new(self.names())
    }

    /// As [`Table::find`], among the file's columns.
    ///
    /// # Errors
    /// If `name` means no column, or several.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.index().find(self.name(), name)
    }

    /// As [`Table::select`], among the file's columns.
    ///
    /// # Errors
    /// If an item of the list matches nothing.
    pub fn select(&self, list: &str) -> Result<Vec<usize>> {
        if list.is_empty() { Ok(Vec::new()) } else { self.index().select(self.name(), list) }
    }

    /// Reads only these columns from now on, in this order. Nothing in the others is an error.
    ///
    /// A column may be wanted twice, say as numbers and raw. Its name then means the first.
    ///
    /// # Panics
    /// If the file has no such column.
    pub fn want(&mut self, columns: impl IntoIterator<Item = (usize, ReadAs)>) {
        let Parser { wanted, headings, .. } = &mut self.parser;
        *wanted = columns.into_iter().collect();
        assert!(wanted.iter().all(|&(column, _)| column < headings.len()), "no such column");
    }

    /// From now on, a row of separators with nothing between them is a row of missing cells. A blank
    /// line is still passed over.
    pub fn keep_empty_rows(&mut self) {
        self.parser.shape.keeps_empty_rows = true;
    }

    /// Streams the rows that are left, in constant memory. Blocks of at most about `rows` rows go
    /// to `work` on all threads, and its results go to `take` in the file's order.
    ///
    /// Each block codes its labels anew, and none is empty.
    ///
    /// # Errors
    /// The first of `work`, of `take`, or of a row or a cell that does not fit the table.
    pub fn for_each_block<R: Send, E: From<Error> + Send>(
        &mut self,
        rows: usize,
        work: impl Fn(Table) -> std::result::Result<R, E> + Sync,
        mut take: impl FnMut(R) -> std::result::Result<(), E> + Send,
    ) -> std::result::Result<(), E> {
        let head = &self.text.buffer;
        let line_bytes = head.len() / (count_line_ends(head) as usize + 1);
        let length = self.piece_bytes().min(rows.saturating_mul(line_bytes).max(1));
        let Self { text, parser, .. } = self;
        let work = |piece: &Piece| {
            let block = parser.table(parser.parse(piece)?);
            (block.rows() > 0).then(|| work(block)).transpose()
        };
        let separator = parser.shape.separator;
        for_each_piece(text, (length, separator), work, |result| result.map_or(Ok(()), &mut take))
    }

    /// All the rows that are left, without a last row that totals the others.
    ///
    /// # Errors
    /// At the first row that does not fit the table, or cell that does not fit its column; and if
    /// there are no rows, or too many for the memory.
    pub fn read_all(&mut self) -> Result<Table> {
        let rows = self.gather()?;
        let may_end_with_total = rows.ends_with_total;
        let mut table = self.parser.table(rows);
        if may_end_with_total && settle::ends_with_sums(&table) {
            let line = table.line(table.rows() - 1);
            table.drop_last_row();
            self.remarks.push(format!("line {line} totals the other rows, and is left out"));
        }
        settle::find_late_numbers(&mut table, &self.parser)?;
        table.remarks.clone_from(&self.remarks);
        Ok(table)
    }

    fn gather(&mut self) -> Result<Rows> {
        let (length, expected_length) = (self.piece_bytes(), self.text.expected_length());
        let Self { text, parser, .. } = self;
        let mut all = parser.no_rows();
        let parse = |piece: &Piece| Ok((parser.parse(piece)?, piece.text.len()));
        for_each_piece(text, (length, parser.shape.separator), parse, |(rows, bytes)| {
            let (earlier, added) = (all.lines.rows(), rows.lines.rows());
            if earlier + added > MAX_ROWS {
                let place = Place::file(&parser.file).line(rows.lines.line(0));
                return Err(Error::PastLimit { place, what: "rows", limit: MAX_ROWS });
            }
            if let Some(length) = expected_length.filter(|_| earlier == 0) {
                // Only a guess: if the memory for it is refused, the real rows may still fit.
                let _ = all.reserve((1.03 * length / bytes as f64 * added as f64) as usize);
            }
            all.append(&rows).map_err(|_| parser.out_of_memory())
        })?;
        if all.lines.rows() == 0 {
            Err(Error::NoRows { file: parser.file.clone() })
        } else {
            Ok(all)
        }
    }

    fn piece_bytes(&self) -> usize {
        (512 * self.parser.shape.width).clamp(PIECE_BYTES, 32 * PIECE_BYTES)
    }
}

/// Gives `work` each piece of about `length` bytes, and `take` its results in order.
fn for_each_piece<R: Send, E: From<Error> + Send>(
    text: &mut Text,
    (length, separator): (usize, u8),
    work: impl Fn(&Piece) -> std::result::Result<R, E> + Sync,
    mut take: impl FnMut(R) -> std::result::Result<(), E> + Send,
) -> std::result::Result<(), E> {
    let is_one_piece = text.is_complete && text.buffer.len() < 2 * length;
    let pieces = std::iter::from_fn(|| text.next_piece(length, separator).transpose());
    let work = |piece: Result<Piece>| work(&piece?);
    let take = |result: std::result::Result<R, E>| take(result?);
    if is_one_piece {
        pieces.map(work).try_for_each(take)
    } else {
        parallel::pipe(pieces, work, take)
    }
}
