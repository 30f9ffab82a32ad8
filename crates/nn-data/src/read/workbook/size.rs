//! Refusing a small workbook that would fill the memory, before calamine opens it.

use std::io::{BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::Book;
use crate::limits::MAX_SHEET_CELLS;
use crate::{Error, Place, Result};

pub(super) type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

impl Book<'_> {
    pub(super) fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.limit {
            return Err(Error::UnpacksTooLarge { file: self.file.to_owned(), limit: self.limit });
        }
        Ok(())
    }

    pub(super) fn check_extent(&self, rows: usize, columns: usize, limit: usize) -> Result<()> {
        if rows.saturating_mul(columns) > limit {
            let place = Place::file(self.file).line(rows as u64);
            let what = "cells from the corner of a sheet to its furthest entry";
            return Err(Error::PastLimit { place, what, limit });
        }
        Ok(())
    }

    /// Adds up the sizes that an archive states. The `zip` crate unpacks no more than those.
    pub(super) fn check_archive(&self, archive: &mut Archive<'_>) -> Result<()> {
        let mut unpacked = 0_u64;
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(|cause| self.bad(cause))?;
            unpacked = unpacked.saturating_add(entry.size());
        }
        self.check_size(unpacked.try_into().unwrap_or(usize::MAX))?;
        archive.by_name("content.xml").map_or(Ok(()), |content| self.check_ods_extent(content))
    }

    /// calamine makes a full grid of every sheet of an .xls file as it opens it. By [MS-XLS], a record
    /// is its kind, its length and its data, and that of a cell starts with its row and its column.
    pub(super) fn check_xls_extent(&self, bytes: &[u8]) -> Result<()> {
        /// Formula, MulRk, RString, LabelSst, Number, Label, BoolErr and Rk.
        const CELLS: [usize; 8] = [0x006, 0x0BD, 0x0D6, 0x0FD, 0x203, 0x204, 0x205, 0x27E];
        const END_OF_SHEET: usize = 0x00A;
        let word = |bytes: &[u8], at: usize| {
            Some(usize::from(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?)))
        };
        let mut records = &xls_records(bytes).unwrap_or_default()[..];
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
}

/// The records of an .xls file.
fn xls_records(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut file, mut records) = (cfb::CompoundFile::open(Cursor::new(bytes)).ok()?, Vec::new());
    let name = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name))?;
    file.open_stream(name).ok()?.take(bytes.len() as u64).read_to_end(&mut records).ok()?;
    Some(records)
}
