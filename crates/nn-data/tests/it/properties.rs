//! The reader against other writers, and against anything at all.

use nn_data::{
    Column, Coverage, Decimal, Encoding, EncodingOptions, Labels, ReadAs, ReadOptions, Reader,
    Schema, Source, Table, Values,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{roles, seeded, try_read};

const FRAGMENTS: &[&str] = &[
    ",",
    ",",
    ";",
    "\t",
    "|",
    " ",
    "  ",
    "\n",
    "\n",
    "\r",
    "\r\n",
    "\"",
    "\"\"",
    "#",
    "1",
    "0",
    "400",
    ".",
    "1,234",
    "1e308",
    "-1e308",
    "1e-320",
    "-",
    "e",
    "%",
    "NA",
    "x",
    "é",
    "\0",
    "kg",
    "sep=",
    "Total",
    "2024-01-31",
    "12:30",
    "(",
    ")",
    "'",
    "=",
    "\u{feff}",
    "#REF!",
    "−",
];

/// Cells as they are written, and what they say.
const AWKWARD_CELLS: &[(&str, &str)] = &[
    ("plain", "plain"),
    ("\"\"", ""),
    ("3\" pipe", "3\" pipe"),
    ("\"A\" grade", "\"A\" grade"),
    (" \"a, b\" ", "a, b"),
    ("\"a,\"", "a,"),
    ("\"a\n1,\"\"b\"\"\nc\"", "a\n1,\"b\"\nc"),
    ("\"\"\"a\n\"", "\"a"),
];

const SAMPLES: &[&str] = &[
    "Report\n\nwhen;temp;site\n;°C;\n31.01.2024 10:00;1,5;\"a;b\"\n01.02.2024 11:00;1.234,5;c\n",
    ",400,402,404\n0,0.1,0.2,0.3\n1,0.2,NA,0.1\n2,0.2,0.5,0.1\nTotal,0.5,0.7,0.5\n",
    "# x y\n 1.0D+00  2%\n 3.0D+00  4%\n",
];

/// Takes `bytes` as far as they go. Whatever is accepted must encode to finite numbers.
fn exercise(bytes: Vec<u8>, header: Option<bool>) -> Result<(), TestCaseError> {
    let table = match try_read(bytes, &ReadOptions { header, ..ReadOptions::default() }) {
        Ok(table) => table,
        Err(error) => {
            prop_assert!(error.to_string().contains("t.csv"), "{error}");
            return Ok(());
        }
    };
    for column in 0..table.columns().len() {
        let rows: Vec<_> = (0..table.rows() as u32).collect();
        prop_assert!(
            table.times_for(column, &rows, None).iter().flatten().all(|time| time.is_finite())
        );
    }
    if let Ok(inferred) = Schema::infer(&table, &roles(&table, "")) {
        let (schema, options) =
            (inferred.schema, EncodingOptions { ramps: table.rows() % 3, keep_missing: false });
        let inputs = schema.bind(&table)?;
        let encoding = Encoding::new(
            Encoding::fit(&schema, &inputs, None, options).features().to_vec(),
            &schema,
        )?;
        prop_assert!(encoding.apply(&inputs, None).iter().all(|value| value.is_finite()));
        let coverage =
            Coverage::new(Coverage::fit(&schema, &inputs, None).bounds().to_vec(), &schema)?;
        prop_assert!(!coverage.flags(&inputs).out_of_range.contains(&true));
    }
    Ok(())
}

fn rows() -> impl Strategy<Value = Vec<(f64, String)>> {
    let number = any::<f64>().prop_filter("finite", |value| value.is_finite());
    prop::collection::vec((number, "[a-c=@'+#\",é-]([a-c0-9 ,;|\t\n\"]{0,5}[a-c\"])?"), 1..20)
}

/// The numbers and the text of a file with those two columns.
fn read_back(bytes: Vec<u8>) -> nn_data::Result<Vec<(f64, String)>> {
    let mut reader = Reader::open(Source::bytes("t.csv", bytes), &ReadOptions::default())?;
    reader.want([(reader.find("x")?, ReadAs::Numbers), (reader.find("note")?, ReadAs::Raw)]);
    let table = reader.read_all()?;
    let Values::Labels(notes) = &table.columns()[1].values else { panic!("not labels") };
    let numbers = table.numbers(0)?;
    Ok((0..table.rows())
        .map(|row| (numbers[row], notes.get(row).unwrap_or_default().to_owned()))
        .collect())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn arbitrary_bytes_give_a_table_or_an_error(bytes in prop::collection::vec(any::<u8>(), 0..40)) {
        exercise(bytes, None)?;
    }

    #[test]
    fn jumbled_fragments_give_a_table_or_an_error(
        fragments in prop::collection::vec(select(FRAGMENTS), 0..40),
        header: Option<bool>,
    ) {
        exercise(fragments.concat().into_bytes(), header)?;
    }

    #[test]
    fn mutated_files_give_a_table_or_an_error(
        sample in select(SAMPLES),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(FRAGMENTS)), 1..4),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for (at, cut, fragment) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + cut), fragment.bytes());
        }
        exercise(bytes, None)?;
    }

    #[test]
    fn what_the_csv_crate_writes_is_read_exactly(rows in rows(), separator in select(&b",;\t|"[..]), quote_all: bool) {
        let rows: Vec<_> = rows.into_iter().map(|(x, note)| (x, note.replace('\'', "a"))).collect();
        let style = if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer = csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(vec![]);
        writer.write_record(["x", "note"])?;
        for (x, note) in &rows {
            writer.write_record([&format!("{x:e}"), note])?;
        }
        prop_assert_eq!(read_back(writer.into_inner()?)?, rows);
    }

    #[test]
    fn decimals_are_rounded_as_the_standard_library_rounds_them(
        cells in prop_oneof![
            prop::collection::vec("-?[0-9]{1,4}(\\.[0-9]{0,3})?", 1..40),
            prop::collection::vec("-?[0-9]{0,8}[0-9]\\.?[0-9]{0,7}", 1..40),
            prop::collection::vec("-?[0-9]{1,10}(\\.0{0,5}[0-9]{0,15})?(e-?[0-9])?", 1..40),
            prop::collection::vec("[89][0-9]{17,19}", 1..40),
            // Halfway between two floats, or nearly so.
            prop::collection::vec("450359962737049[6-9]\\.(5|499|501)|90071992547409[0-9]{2}\\.0[01]", 1..40),
        ],
        decimal in select(&[Decimal::Point, Decimal::Comma][..]),
    ) {
        let mark = if decimal == Decimal::Point { "." } else { "," };
        let file = format!("x;n\n{};1\n", cells.join(";1\n").replace('.', mark));
        let table = try_read(file, &ReadOptions { decimal: Some(decimal), ..Default::default() })?;
        let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
        prop_assert_eq!(table.numbers(0)?, expected);
    }

    #[test]
    fn a_cell_among_numbers_is_read_as_the_standard_library_reads_it_or_refused(cell in "[0-9]{0,9}[.:/x][0-9./]{0,12}") {
        let file = format!("n,x\n{}1,{cell}\n", "1,2.5\n".repeat(8));
        let last = try_read(file, &ReadOptions::default()).ok().map(|table| table.numbers(1).unwrap()[8]);
        prop_assert_eq!(last, cell.parse().ok());
    }

    #[test]
    fn blocks_of_any_size_hold_the_rows_that_the_whole_file_does(
        cells in prop::collection::vec(select(AWKWARD_CELLS), 1..30),
        line_end in select(&["\n", "\r\n", "\r"][..]),
        rows in 1..4_usize,
    ) {
        let lines = cells.iter().enumerate().map(|(row, (written, _))| format!("{row},{written}\n"));
        let file = format!("n,note\n{}", lines.collect::<String>()).replace('\n', line_end);
        let options = ReadOptions { separator: Some(','), skip: Some(0), header: Some(true), ..Default::default() };
        let mut reader = Reader::open(Source::bytes("t.csv", file), &options)?;
        reader.want([(1, ReadAs::Raw)]);
        let mut notes = Vec::new();
        reader.for_each_block(rows, Ok::<_, nn_data::Error>, |block| {
            let Values::Labels(labels) = &block.columns()[0].values else { panic!("not labels") };
            notes.extend((0..block.rows()).map(|row| labels.get(row).unwrap_or_default().replace('\r', "\n")));
            Ok(())
        })?;
        prop_assert_eq!(notes, cells.iter().map(|cell| cell.1).collect::<Vec<_>>());
    }

    #[test]
    fn what_we_write_is_read_exactly(rows in rows()) {
        let numbers = Column::numbers("x", rows.iter().map(|row| row.0).collect());
        let notes = Column::labels("note", Labels::from_cells(rows.iter().map(|row| row.1.as_str())));
        let mut bytes = Vec::new();
        Table::new("X", vec![notes, numbers])?.write_csv(&mut bytes)?;
        prop_assert_eq!(read_back(bytes)?, rows);
    }
}
