//! Workbooks and gzip.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use nn_data::limits::FREE_UNPACKED_BYTES;
use nn_data::{Error, ReadOptions};
use proptest::prelude::*;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::{read, refusal, seeded, shown, try_read};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A workbook with a sheet of notes, and then a table on each of `sheets`, set off from the corner.
fn workbook(sheets: &[&str]) -> Workbook {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_column(0, 0, ["Read me", "Measured in May"]).unwrap();
    let date = Format::new().set_num_format("dd/mm/yyyy");
    for (&name, mass) in sheets.iter().zip([1.234, 5.678]) {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write_row(1, 1, ["day", "mass", "typed", "note"]).unwrap();
        for (row, typed) in [(2, "1,5"), (3, "2,5")] {
            let day = ExcelDateTime::from_ymd(2024, 2, row as u8).unwrap();
            sheet.write_with_format(row, 1, &day, &date).unwrap();
            sheet.write(row, 2, mass).unwrap().write(row, 3, typed).unwrap();
        }
        sheet.write(3, 4, "a \"b\"").unwrap();
    }
    workbook
}

fn ods(rows: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet><table:table table:name=\"S\">\
         {rows}</table:table></office:spreadsheet></office:body></office:document-content>"
    );
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn ods_rows(rows: usize, columns: usize) -> String {
    format!(
        "<table:table-row table:number-rows-repeated=\"{rows}\"><table:table-cell office:value-type=\"float\" \
         office:value=\"2.5\" table:number-columns-repeated=\"{columns}\"/></table:table-row>"
    )
}

#[test]
fn gzip_is_unpacked_and_a_cut_file_is_refused() {
    let packed = [gzip(b"x,y\n1,2\n"), gzip(b"3,4\n")].concat();
    assert_eq!(shown(&read(packed.clone())), "x=[1.0, 3.0] y=[2.0, 4.0]");
    assert!(matches!(refusal(&packed[..packed.len() - 5]), Error::Read { .. }));
}

#[test]
fn a_workbooks_only_table_is_found_and_its_rows_keep_their_numbers() {
    let table = read(workbook(&["May"]).save_to_buffer().unwrap());
    assert_eq!(
        shown(&table),
        "day=[2024-02-02, 2024-02-03] mass=[1.234, 1.234] typed=[1.5, 2.5] note=[, a \"b\"]"
    );
    assert_eq!(table.line(0), 3);
    assert_eq!(shown(&read(ods(&ods_rows(2, 2)))), "1=[2.5, 2.5] 2=[2.5, 2.5]");
}

#[test]
fn among_several_tables_the_sheet_must_be_named() {
    let bytes = workbook(&["May", "June"]).save_to_buffer().unwrap();
    assert!(refusal(bytes.clone()).hint().unwrap().contains("--sheet"));
    let on = |sheet: &str| {
        try_read(bytes.clone(), &ReadOptions { sheet: Some(sheet.into()), ..Default::default() })
    };
    assert_eq!(on("june").unwrap().numbers(1).unwrap()[0], 5.678);
    assert_eq!(on("2").unwrap().numbers(1).unwrap()[0], 1.234);
    assert!(matches!(on("July"), Err(Error::NoSuchSheet { .. })));
}

#[test]
fn small_files_that_would_fill_the_memory_are_refused() {
    let megabyte = gzip(format!("1{}\n", " ".repeat(1022)).repeat(1024).as_bytes());
    assert!(matches!(refusal(megabyte.repeat(100)), Error::UnpacksTooLarge { .. }));
    assert!(matches!(
        refusal(ods(&" ".repeat(FREE_UNPACKED_BYTES))),
        Error::UnpacksTooLarge { .. }
    ));
    assert!(matches!(refusal(ods(&ods_rows(1_000_000, 90))), Error::PastLimit { .. }));
    let mut far_off = workbook(&["May"]);
    far_off.worksheet_from_index(1).unwrap().write(1_000_000, 16_000, 1).unwrap();
    assert!(matches!(refusal(far_off.save_to_buffer().unwrap()), Error::PastLimit { .. }));
}

#[test]
fn an_archive_that_understates_its_size_is_refused() {
    let mut bytes = ods(&ods_rows(2, 2));
    // The last record of the directory has the unpacked size at its byte 24.
    let record = bytes.windows(4).rposition(|start| start == b"PK\x01\x02").unwrap();
    bytes[record + 24..record + 28].copy_from_slice(&10_u32.to_le_bytes());
    assert!(matches!(refusal(bytes), Error::BadWorkbook { .. }));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_damaged_workbook_is_refused_or_reads_as_before(at: prop::sample::Index, flip in 1..=u8::MAX) {
        let mut bytes = ods(&ods_rows(2, 1));
        *at.get_mut(&mut bytes[4..]) ^= flip;
        if let Ok(table) = try_read(bytes, &ReadOptions::default()) {
            prop_assert_eq!(shown(&table), "1=[2.5, 2.5]");
        }
    }
}

/// An .xls file with one sheet of numbers, each at a row and a column, by [MS-XLS].
fn old_workbook(cells: &[(u16, u16, f64)]) -> Vec<u8> {
    let record = |kind: u16, data: &[u8]| {
        [&kind.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat()
    };
    let begin = |part: u8| record(0x0809, &[[0, 6, part, 0], [0; 4], [0; 4], [0; 4]].concat());
    let end = record(0x000A, &[]);
    // The sheet starts after the 37 bytes of these three records.
    let mut stream =
        [begin(0x05), record(0x0085, &[37, 0, 0, 0, 0, 0, 1, 0, b'S']), end.clone(), begin(0x10)]
            .concat();
    for (row, column, value) in cells {
        stream.extend(record(
            0x0203,
            &[&row.to_le_bytes()[..], &column.to_le_bytes(), &[0, 0], &value.to_le_bytes()]
                .concat(),
        ));
    }
    stream.extend(end);
    stream.resize(4096, 0);
    let mut file = cfb::CompoundFile::create(std::io::Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
    file.into_inner().into_inner()
}

#[test]
fn an_xls_file_is_read_unless_a_far_off_cell_would_fill_the_memory() {
    let read = |cells: &[(u16, u16, f64)]| {
        nn_data::read_table(
            nn_data::Source::bytes("old.xls", old_workbook(cells)),
            &Default::default(),
        )
    };
    let table = read(&[(0, 0, 1.5), (0, 1, 2.25), (1, 0, -3.5), (1, 1, 4.75)]).unwrap();
    assert_eq!(*table.numbers(1).unwrap(), [2.25, 4.75]);
    assert!(matches!(
        read(&[(0, 0, 1.5), (60_000, 1_600, 2.0)]),
        Err(nn_data::Error::PastLimit { .. })
    ));
}
