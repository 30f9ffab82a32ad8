//! A workbook's sheet as tab-separated text, with a line for each row, for the one reader to read.

use std::io::{self, BufReader, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Sheets};
use quick_xml::events::{BytesStart, Event};

use super::text::{Stream, failure};
use crate::limits::{MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, unpacked_limit};
use crate::names::position_of;
use crate::{Decimal, Error, Place, Result, number};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub(super) fn sheet_text(file: &str, stream: Stream, sheet: Option<&str>) -> Result<String> {
    let mut bytes = Vec::new();
    let read = stream.take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| failure(file, cause))?;
    let book = Book { file, limit: unpacked_limit(bytes.len()).min(MAX_UNPACKED_BYTES) };
    book.check_size(bytes.len())?;
    if bytes.starts_with(b"PK") {
        book.check_archive(&bytes)?;
    } else if let Some(records) = xls_records(&bytes) {
        book.check_xls_extent(&records)?;
    }
    // calamine indexes by numbers that it finds in the file, so a damaged one can make it panic.
    let text = catch_unwind(AssertUnwindSafe(|| book.chosen_sheet(&bytes, sheet)));
    text.unwrap_or_else(|_| Err(book.bad("it is damaged")))
}

/// The records of an .xls file.
fn xls_records(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut file, mut records) = (cfb::CompoundFile::open(Cursor::new(bytes)).ok()?, Vec::new());
    let name = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name))?;
    file.open_stream(name).ok()?.take(bytes.len() as u64).read_to_end(&mut records).ok()?;
    Some(records)
}

struct Book<'a> {
    file: &'a str,
    /// The most bytes that it may unpack to.
    limit: usize,
}

impl Book<'_> {
    fn bad(&self, cause: impl ToString) -> Error {
        Error::BadWorkbook { file: self.file.to_owned(), cause: cause.to_string() }
    }

    fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.limit {
            return Err(Error::UnpacksTooLarge { file: self.file.to_owned(), limit: self.limit });
        }
        Ok(())
    }

    fn check_extent(&self, rows: usize, columns: usize, limit: usize) -> Result<()> {
        if rows.saturating_mul(columns) > limit {
            let place = Place::file(self.file).line(rows as u64);
            let what = "cells from the corner of a sheet to its furthest entry";
            return Err(Error::PastLimit { place, what, limit });
        }
        Ok(())
    }

    /// Unpacks everything once without keeping it, since the sizes that an archive states may lie.
    fn check_archive(&self, bytes: &[u8]) -> Result<()> {
        let mut archive =
            zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| self.bad(cause))?;
        let mut unpacked = 0;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(|cause| self.bad(cause))?;
            let copied = io::copy(&mut entry.take(self.limit as u64 + 1), &mut io::sink());
            unpacked += copied.map_err(|cause| self.bad(cause))? as usize;
            self.check_size(unpacked)?;
        }
        archive.by_name("content.xml").map_or(Ok(()), |content| self.check_ods_extent(content))
    }

    /// calamine makes a full grid of every sheet of an .xls file as it opens it. By [MS-XLS], a record
    /// is its kind, its length and its data, and that of a cell starts with its row and its column.
    fn check_xls_extent(&self, mut records: &[u8]) -> Result<()> {
        /// Formula, MulRk, RString, LabelSst, Number, Label, BoolErr and Rk.
        const CELLS: [usize; 8] = [0x006, 0x0BD, 0x0D6, 0x0FD, 0x203, 0x204, 0x205, 0x27E];
        const END_OF_SHEET: usize = 0x00A;
        let word = |bytes: &[u8], at: usize| {
            Some(usize::from(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?)))
        };
        let (mut earlier_rows, mut rows, mut width) = (0, 0, 0);
        while let Some((kind, length)) = word(records, 0).zip(word(records, 2)) {
            if kind == END_OF_SHEET {
                earlier_rows += std::mem::take(&mut rows);
            } else if let Some((row, column)) =
                word(records, 4).zip(word(records, 6)).filter(|_| CELLS.contains(&kind))
            {
                // Only a run of numbers is wider than a cell, with six bytes for each.
                let run = if kind == CELLS[1] { length / 6 } else { 1 };
                (rows, width) = (rows.max(row + 1), width.max(column + run));
                self.check_extent(earlier_rows + rows, width, MAX_SHEET_CELLS / 2)?;
            }
            records = records.get(4 + length..).unwrap_or_default();
        }
        Ok(())
    }

    /// An .ods file gives runs of equal rows and cells as counts, which calamine expands for all
    /// sheets as it opens the file.
    fn check_ods_extent(&self, content: impl Read) -> Result<()> {
        let repeats = |tag: &BytesStart<'_>, name: &str| {
            let count = tag.try_get_attribute(name).ok().flatten();
            count.and_then(|count| count.value.parse::<u32>().ok()).unwrap_or(1) as usize
        };
        let mut xml = quick_xml::Reader::from_reader(BufReader::new(content));
        let mut buffer = Vec::new();
        let (mut earlier_rows, mut used_rows, mut width) = (0, 0, 0);
        let (mut row, mut column, mut row_repeats, mut copies, mut text) = (0, 0, 1, 1, 0_usize);
        loop {
            buffer.clear();
            let tag = match xml.read_event_into(&mut buffer).map_err(|cause| self.bad(cause))? {
                Event::Eof => return Ok(()),
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::Text(words) => {
                    text = text.saturating_add(words.len().saturating_mul(copies));
                    self.check_size(text)?;
                    continue;
                }
                _ => continue,
            };
            match tag.name().as_ref() {
                "table:table" => (earlier_rows, row) = (used_rows, 0),
                "table:table-row" => {
                    row_repeats = repeats(&tag, "table:number-rows-repeated");
                    (row, column) = (row + row_repeats, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let count = repeats(&tag, "table:number-columns-repeated");
                    (column, copies) = (column + count, count.saturating_mul(row_repeats));
                    let mut names = tag.attributes().flatten().map(|attribute| attribute.key.0);
                    if names.any(|name| name.contains("value") || name == "table:formula") {
                        (used_rows, width) = (earlier_rows + row, width.max(column));
                        self.check_extent(used_rows, width, MAX_SHEET_CELLS / 4)?;
                    }
                }
                _ => {}
            }
        }
    }

    /// The sheet that `name` means, or else the only visible one that holds a table.
    fn chosen_sheet(&self, bytes: &[u8], name: Option<&str>) -> Result<String> {
        let file = self.file.to_owned();
        let opened = calamine::open_workbook_auto_from_rs(Cursor::new(bytes));
        let mut workbook =
            opened.map_err(|_| self.bad("it is no .xlsx, .xls or .ods file, or is damaged"))?;
        if let Some(name) = name {
            let sheets = workbook.sheet_names();
            let by_position = || name.parse::<usize>().ok()?.checked_sub(1);
            return match position_of(&sheets, name)
                .or_else(by_position)
                .and_then(|at| sheets.get(at))
            {
                Some(sheet) => Ok(self.sheet(&mut workbook, sheet)?.text),
                None => Err(Error::NoSuchSheet { file, name: name.to_owned(), sheets }),
            };
        }
        let visible: Vec<_> = (workbook.sheets_metadata().iter())
            .filter(|sheet| {
                sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
            })
            .map(|sheet| sheet.name.clone())
            .collect();
        let mut best = Sheet::default();
        for name in &visible {
            let sheet = self.sheet(&mut workbook, name)?;
            if sheet.is_table() && best.is_table() {
                return Err(Error::SeveralSheets { file, sheets: visible });
            }
            if (sheet.is_table(), sheet.numbers, sheet.text.len())
                > (best.is_table(), best.numbers, best.text.len())
            {
                best = sheet;
            }
        }
        Ok(best.text)
    }

    fn sheet(&self, workbook: &mut Workbook<'_>, name: &str) -> Result<Sheet> {
        let mut sheet = Sheet::default();
        let mut add = |row: usize, column: usize, value: &Data| {
            if *value == Data::Empty {
                return Ok(());
            }
            self.check_extent(row + 1, sheet.width.max(column + 1), MAX_SHEET_CELLS)?;
            if !sheet.move_to(row, column) {
                return Err(self.bad("its cells are out of order"));
            }
            sheet.write(value);
            self.check_size(sheet.text.len())
        };
        if let Sheets::Xlsx(xlsx) = workbook {
            // Cell by cell, because a whole range takes 32 bytes even for each empty cell.
            let mut cells = xlsx.worksheet_cells_reader(name).map_err(|cause| self.bad(cause))?;
            while let Some(cell) = cells.next_cell().map_err(|cause| self.bad(cause))? {
                let (row, column) = cell.get_position();
                add(row as usize, column as usize, &DataRef::clone(cell.get_value()).into())?;
            }
        } else {
            let range = workbook.worksheet_range(name).map_err(|cause| self.bad(cause))?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                add(top as usize + row, left as usize + column, value)?;
            }
        }
        Ok(sheet.squared())
    }
}

/// The text of a sheet so far.
#[derive(Default)]
struct Sheet {
    text: String,
    /// The row and column of the last cell written.
    at: Option<(usize, usize)>,
    width: usize,
    numbers: usize,
    /// The rows with more than one entry.
    full_rows: usize,
    entries_in_row: usize,
    /// Whether some text could pass for a number with a decimal comma.
    has_decimal_commas: bool,
}

impl Sheet {
    /// Whether it has more than notes: several rows of several cells, and some numbers.
    fn is_table(&self) -> bool {
        self.full_rows > 1 && self.numbers + 1 >= self.full_rows
    }

    /// Moves on to a cell, unless that lies behind.
    fn move_to(&mut self, row: usize, column: usize) -> bool {
        if self.at >= Some((row, column)) {
            return false;
        }
        let (last_row, mut last_column) = self.at.unwrap_or_default();
        if row > last_row {
            self.text.extend(std::iter::repeat_n('\n', row - last_row));
            (last_column, self.entries_in_row) = (0, 0);
        }
        self.text.extend(std::iter::repeat_n('\t', column - last_column));
        self.entries_in_row += 1;
        self.full_rows += usize::from(self.entries_in_row == 2);
        (self.at, self.width) = (Some((row, column)), self.width.max(column + 1));
        true
    }

    fn write(&mut self, value: &Data) {
        self.has_decimal_commas |= matches!(value, Data::String(text) if text.contains([',', '.']) && text.starts_with(|c: char| !c.is_alphabetic()));
        let text = match value {
            Data::Float(value) => number::to_text(*value),
            Data::String(text) => {
                format!("\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r', '\t'], " "))
            }
            Data::Bool(value) => value.to_string().to_uppercase(),
            Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
                let seconds = (time.as_f64() * 86_400e3).round() / 1e3;
                format!(
                    "{:02}:{:02}:{}",
                    (seconds / 3600.0) as i64,
                    (seconds / 60.0) as i64 % 60,
                    two_digits(seconds % 60.0)
                )
            }
            Data::DateTime(time) => match time.to_ymd_hms_milli() {
                (year, month, day, 0, 0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
                (year, month, day, hour, minute, second, milli) => {
                    let second = two_digits(f64::from(second) + f64::from(milli) / 1e3);
                    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second}")
                }
            },
            Data::DurationIso(text) => {
                text.replace("PT", "").replace(['H', 'M'], ":").replace('S', "")
            }
            other => other.to_string(),
        };
        self.numbers += usize::from(
            text.trim_start_matches(['"', '-']).starts_with(|c: char| c.is_ascii_digit()),
        );
        self.text.push_str(&text);
    }

    /// Gives every row the same number of cells, as a saved sheet has.
    fn squared(self) -> Self {
        let mut text = String::with_capacity(self.text.len());
        for line in self.text.lines() {
            for cell in line.split('\t').chain(std::iter::repeat("")).take(self.width) {
                text.push_str(cell);
                // A fourth decimal keeps the true number 1.234 from being read as thousands.
                let is_unclear = self.has_decimal_commas
                    && cell.contains('.')
                    && number::parse(cell, Decimal::Comma).is_some();
                text.push_str(if is_unclear { "0\t" } else { "\t" });
            }
            text.pop();
            text.push('\n');
        }
        Self { text, ..self }
    }
}

fn two_digits(seconds: f64) -> String {
    if seconds.fract() == 0.0 { format!("{seconds:02}") } else { format!("{seconds:06.3}") }
}
