//! The one way in for every table.
//!
//! Bytes become text (`text`, `gzip`, `workbook`). Its first rows (`sample`) settle the separator
//! (`dialect`), the header (`layout`, `header`) and the spelling of numbers (`format`). The rest
//! is cut into runs of whole rows (`blocks`), which are parsed (`piece`) and joined (`gather`).

mod blocks;
mod dialect;
mod fields;
mod format;
mod gather;
#[cfg(feature = "gzip")]
mod gzip;
mod header;
mod layout;
mod options;
mod piece;
mod sample;
mod settle;
mod start;
mod text;
mod units;
#[cfg(feature = "workbooks")]
mod workbook;

pub use options::{ReadAs, ReadOptions, Source};

use self::format::{Format, Missing};
use self::gather::Gathered;
use self::header::Heading;
use self::piece::{Plan, Slot};
use self::text::Text;

use crate::names::Index;
use crate::{Column, Error, Result, Table, Tag, Values};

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
    separator: u8,
    required_cells: usize,
    missing: Missing,
    headings: Vec<Heading>,
    formats: Vec<Format>,
    wanted: Vec<(usize, ReadAs)>,
    keeps_empty_rows: bool,
    remarks: Vec<String>,
}

/// Where the cells of a wanted column are gathered.
#[derive(Clone, Copy)]
enum Store {
    Numbers(usize),
    Text(usize),
}

impl Reader {
    /// What messages call the table.
    pub fn name(&self) -> &str {
        &self.text.file
    }

    /// The names of the file's columns. No two are the same.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.headings.iter().map(|heading| heading.name.as_str())
    }

    /// The unit of a column, from a row of units or from its cells.
    pub fn unit(&self, column: usize) -> Option<&str> {
        let format = &self.formats[column];
        let in_cells =
            format.unit.as_deref().filter(|_| format.is_numeric && !format.is_hundredths);
        self.headings[column].unit.as_deref().or(in_cells)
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
        self.wanted = columns.into_iter().collect();
        assert!(
            self.wanted.iter().all(|&(column, _)| column < self.headings.len()),
            "no such column"
        );
    }

    /// From now on, a row of separators with nothing between them is a row of missing cells. A blank
    /// line is still passed over.
    pub fn keep_empty_rows(&mut self) {
        self.keeps_empty_rows = true;
    }

    /// The next few megabytes of rows, or `None` at the end. Each block codes its labels anew.
    ///
    /// # Errors
    /// At the first row that does not fit the table, or cell that does not fit its column.
    pub fn next_block(&mut self) -> Result<Option<Table>> {
        let (gathered, stores) = self.gather(false)?;
        Ok((gathered.lines.rows() > 0).then(|| self.table(gathered, &stores)))
    }

    /// All the rows that are left, without a last row that totals the others.
    ///
    /// # Errors
    /// As [`Self::next_block`], and if there are no rows, or too many for the memory.
    pub fn read_all(&mut self) -> Result<Table> {
        let (gathered, stores) = self.gather(true)?;
        if gathered.lines.rows() == 0 {
            return Err(Error::NoRows { file: self.name().to_owned() });
        }
        let total_line = gathered.total_line;
        let mut table = self.table(gathered, &stores);
        if let Some(line) = total_line.filter(|_| settle::ends_with_sums(&table)) {
            table.drop_last_row();
            self.remarks.push(format!("line {line} totals the other rows, and is left out"));
        }
        for (at, &(column, read_as)) in self.wanted.iter().enumerate() {
            let (format, missing) = (&self.formats[column], &self.missing);
            if let Values::Labels(labels) = &table.columns[at].values
                && read_as == ReadAs::Inferred
                && self.headings[column].tag != Tag::Categorical
                && settle::holds_numbers(labels, format, missing)
            {
                let numbers = labels.translated(f64::NAN, |cell| format.read(cell, missing));
                let numbers =
                    numbers.map_err(|(row, cell)| format.refusal(table.place(row, at), cell))?;
                table.columns[at].values = Values::Numbers(numbers);
            }
        }
        table.remarks.clone_from(&self.remarks);
        Ok(table)
    }

    /// Parses one block that has rows, or all blocks.
    fn gather(&mut self, takes_all: bool) -> Result<(Gathered, Vec<Store>)> {
        let (slots, is_raw, stores) = self.slots();
        let plan = Plan {
            numbers: slots.iter().filter(|slot| slot.number.is_some()).count(),
            slots,
            is_raw,
            headings: &self.headings,
            formats: &self.formats,
            missing: &self.missing,
            separator: self.separator,
            required_cells: self.required_cells,
            allows_margin_notes: self.text.is_sheet,
            // In a table of one column, `""` is how other programs write a missing cell.
            keeps_empty_rows: self.keeps_empty_rows || self.headings.len() == 1,
        };
        Ok((blocks::gather(&mut self.text, &plan, takes_all)?, stores))
    }

    /// What to do with each cell, which lists of text are raw, and where each wanted column goes.
    fn slots(&self) -> (Vec<Slot>, Vec<bool>, Vec<Store>) {
        let mut slots =
            vec![Slot::default(); self.headings.last().map_or(0, |last| last.position + 1)];
        let (mut is_raw, mut stores) = (Vec::new(), Vec::new());
        for &(column, read_as) in &self.wanted {
            let Heading { position, tag, .. } = self.headings[column];
            let looks_numeric = self.formats[column].is_numeric && tag != Tag::Categorical;
            if read_as == ReadAs::Numbers || (read_as == ReadAs::Inferred && looks_numeric) {
                slots[position].number = Some(column);
                stores.push(Store::Numbers(position));
            } else {
                slots[position].texts.push(is_raw.len());
                stores.push(Store::Text(is_raw.len()));
                is_raw.push(read_as == ReadAs::Raw);
            }
        }
        // Numbers are gathered in the order of their cells.
        let mut numbers_before = Vec::with_capacity(slots.len());
        let mut count = 0;
        for slot in &mut slots {
            let only_number = slot.number.filter(|_| slot.texts.is_empty());
            slot.quick =
                only_number.and_then(|column| self.formats[column].plain_mark(self.separator));
            numbers_before.push(count);
            count += usize::from(slot.number.is_some());
        }
        for store in &mut stores {
            if let Store::Numbers(at) = store {
                *at = numbers_before[*at];
            }
        }
        (slots, is_raw, stores)
    }

    fn table(&self, mut gathered: Gathered, stores: &[Store]) -> Table {
        let mut columns: Vec<Column> = Vec::with_capacity(stores.len());
        let mut first_use: Vec<Option<usize>> = vec![None; gathered.numbers.len()];
        for (&(column, read_as), &store) in self.wanted.iter().zip(stores) {
            let values =
                match store {
                    Store::Numbers(at) => match first_use[at].replace(columns.len()) {
                        Some(earlier) => columns[earlier].values.clone(),
                        None => Values::Numbers(std::mem::take(&mut gathered.numbers[at])),
                    },
                    Store::Text(at) => {
                        let labels = std::mem::take(&mut gathered.texts[at]).finish();
                        Values::Labels(labels.with_default_missing(
                            read_as != ReadAs::Raw && self.missing.is_default(),
                        ))
                    }
                };
            let Heading { name, tag, .. } = &self.headings[column];
            let unit = self.unit(column).map(str::to_owned);
            columns.push(Column { name: name.clone(), unit, tag: *tag, values });
        }
        Table { name: self.name().to_owned(), columns, lines: gathered.lines, remarks: Vec::new() }
    }
}
