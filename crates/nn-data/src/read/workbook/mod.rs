//! A workbook's sheet as tab-separated text, with a line for each row, for the one reader to read.

mod sheet;
mod size;

use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, XlsxError};

use self::sheet::Sheet;
use self::size::Archive;
use super::text::{Stream, failure};
use crate::limits::{MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, unpacked_limit};
use crate::names::position_of;
use crate::{Error, Result, parallel};

/// The cells that one thread unpacks while another writes out those before.
const BATCH_CELLS: usize = 4096;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub(super) fn sheet_text(file: &str, stream: Stream, sheet: Option<&str>) -> Result<String> {
    let mut bytes = Vec::new();
    let read = stream.take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| failure(file, cause))?;
    let book = Book { file, limit: unpacked_limit(bytes.len()).min(MAX_UNPACKED_BYTES) };
    book.check_size(bytes.len())?;
    // calamine indexes by numbers that it finds in the file, so a damaged one can make it panic.
    let text = || {
        let text = catch_unwind(AssertUnwindSafe(|| book.chosen_sheet(&bytes, sheet)));
        text.unwrap_or_else(|_| Err(book.bad("it is damaged")))
    };
    if !bytes.starts_with(b"PK") {
        return book.check_xls_extent(&bytes).and_then(|()| text());
    }
    let mut archive = Archive::new(Cursor::new(&bytes)).map_err(|cause| book.bad(cause))?;
    book.check_archive(&mut archive)?;
    let (text, soundness) = rayon::join(text, || verify_checksums(archive));
    soundness.map_err(|cause| book.bad(cause)).and(text)
}

/// A checksum is compared at the end of its entry, which calamine never reaches.
fn verify_checksums(mut archive: Archive<'_>) -> io::Result<()> {
    (0..archive.len())
        .try_for_each(|at| io::copy(&mut archive.by_index(at)?, &mut io::sink()).map(drop))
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
            if sheet.merit() > best.merit() {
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
            let mut has_ended = false;
            let mut next_batch = || -> std::result::Result<_, XlsxError> {
                let mut batch = Vec::with_capacity(BATCH_CELLS);
                while !has_ended && batch.len() < BATCH_CELLS {
                    match cells.next_cell()? {
                        Some(cell) => batch.push(cell),
                        None => has_ended = true,
                    }
                }
                Ok(Some(batch).filter(|batch| !batch.is_empty()))
            };
            let batches = std::iter::from_fn(|| next_batch().transpose());
            parallel::pipe(batches, std::convert::identity, |batch| {
                batch.map_err(|cause| self.bad(cause))?.iter().try_for_each(|cell| {
                    let (row, column) = cell.get_position();
                    add(row as usize, column as usize, &Data::from(cell.get_value().clone()))
                })
            })?;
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
