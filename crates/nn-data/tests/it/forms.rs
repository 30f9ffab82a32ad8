//! The forms in which people save a table.

use nn_data::{Decimal, ReadAs, ReadOptions, Reader, Source, Tag};

use crate::{generated, read, shown, try_read};

const CLEAN: &str = "temp=[1.5, -2.25, 1300.5] site=[north, south, north] load=[10.0, 20.0, 30.0]";
const ROWS: &str = "1.5,north,10\n-2.25,south,20\n1300.5,north,30\n";

fn clean() -> String {
    format!("temp,site,load\n{ROWS}")
}

#[track_caller]
fn assert_clean(file: &str) {
    assert_eq!(shown(&read(file)), CLEAN, "from {file:?}");
}

#[track_caller]
fn assert_reads(file: &str, expected: &str) {
    assert_eq!(shown(&read(file)), expected, "from {file:?}");
}

#[test]
fn every_separator_line_end_and_decimal_mark_gives_the_same_table() {
    for separator in [",", ", ", " , ", ";", "\t", "|", " | ", " ", "    ", " \t"] {
        for line_end in ["\n", "\r\n", "\r", "\r\r\n"] {
            let file = clean().replace(',', separator).replace('\n', line_end);
            assert_clean(&file);
            assert_clean(file.trim_end());
            if !separator.contains(',') {
                assert_clean(&file.replace('.', ","));
            }
        }
    }
}

#[test]
fn excels_separator_line_is_obeyed() {
    assert_clean(&format!("sep=~\r\n{}", clean().replace(',', "~")));
}

#[test]
fn notes_above_the_header_are_passed_over() {
    for notes in [
        "Kiln report\n\n",
        "Kiln report,,\n,,\n",
        "# Exported: 2024-01-31, by hand\n# Source: kiln 4\n",
        "# one, two, three\n",
        "Operator,Smith\nPoints,3\n",
        "Operator:,7,\nDate,2024-01-31,\n\n",
        "Details,,Values\n",
        "Kiln,Kiln,Result\n",
        "\u{feff}\n\n",
    ] {
        assert_clean(&format!("{notes}{}", clean()));
    }
    let details = generated("Export", 150, |row| format!("setting {row},{row}"));
    assert_eq!(read(details + &generated("a,b,c", 400, |row| format!("{row},1,2"))).rows(), 400);
    assert_reads(
        "Operator,Smith\nnm,signal\n400,0.5\n402,0.25\n",
        "nm=[400.0, 402.0] signal=[0.5, 0.25]",
    );
}

#[test]
fn a_header_written_as_a_comment_names_the_columns() {
    assert_clean(&format!("# {}", clean()));
    assert_clean(&format!("# {}", clean().replace(',', " ")));
    assert_reads("#,x\n1,5\n2,6\n", "#=[1.0, 2.0] x=[5.0, 6.0]");
}

#[test]
fn a_row_of_units_is_kept_apart_from_the_data() {
    for units in ["°C,,kN", "[°C],[-],[kN]", "(°C),-,(kN)"] {
        let table = read(format!("temp,site,load\n{units}\n{ROWS}"));
        assert_eq!(shown(&table), CLEAN);
        let units: Vec<_> = table.columns().iter().map(|column| column.unit.as_deref()).collect();
        assert_eq!(units, [Some("°C"), None, Some("kN")]);
    }
    assert_reads("t,x\ns,mm\n1,2\n", "t=[1.0] x=[2.0]");
}

#[test]
fn empty_rows_and_columns_and_comments_are_passed_over() {
    assert_clean(&clean().replace('\n', ",\n"));
    assert_clean(&format!("temp,site,load\n{}", ROWS.replace('\n', ",\n")));
    assert_clean(&format!("temp,site,load,\n{ROWS}"));
    assert_clean(&clean().replace('\n', "\n,,\n  \n# checked\n"));
    assert_clean(
        &clean().lines().map(|line| format!(",{}\n", line.replace(',', ",,"))).collect::<String>(),
    );
}

#[test]
fn quoted_cells_hold_separators_quotes_and_line_breaks() {
    let table = read("x,note\n\"1\",\"a, \"\"b\"\"\r\nc\"\n2,5\" pipe\n3,\"A\" grade\n");
    assert_eq!(shown(&table), "x=[1.0, 2.0, 3.0] note=[a, \"b\"\nc, 5\" pipe, \"A\" grade]");
    assert_eq!([0, 1, 2].map(|row| table.line(row)), [2, 4, 5]);
}

#[test]
fn numbers_are_read_in_every_spelling() {
    let spellings = [
        ("-1,234.5", -1234.5),
        ("1 234 567,5", 1_234_567.5),
        ("1\u{a0}234,5", 1234.5),
        ("1.234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567.5", 1_234_567.5),
        ("\u{2212}2.5", -2.5),
        ("(2.5)", -2.5),
        ("2.5-", -2.5),
        ("1.5E+03", 1500.0),
        ("1,5e-3", 0.0015),
        ("1.5D-03", 0.0015),
        ("12.3%", 0.123),
        ("12,3 %", 0.123),
        ("-$1,200.50", -1200.5),
        ("12.5 kg", 12.5),
        ("１２.５", 12.5),
        ("  +.5 ", 0.5),
    ];
    for (cell, value) in spellings {
        assert_reads(&format!("n;x\n1;{cell}\n"), &format!("n=[1.0] x=[{value:?}]"));
    }
    assert_reads("n,yield %\n1,12.3%\n2,14\n", "n=[1.0, 2.0] yield %=[12.3, 14.0]");
}

#[test]
fn other_numbers_in_the_file_settle_thousands_or_decimals() {
    assert_reads("a;b\n1.234;0,5\n", "a=[1234.0] b=[0.5]");
    assert_reads("a;b\n1.234;0.5\n", "a=[1.234] b=[0.5]");
    assert_reads("a\tb\n1,234\t0.5\n", "a=[1234.0] b=[0.5]");
    assert_reads("a,b\n\"1,234\",\"0,5\"\n", "a=[1.234] b=[0.5]");
    let comma = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(shown(&try_read("a;b\n1.234;5\n", &comma).unwrap()), "a=[1234.0] b=[5.0]");
}

#[test]
fn the_default_words_mean_a_missing_number() {
    for word in ["", "NA", "n/a", "NaN", "NULL", "?", "#N/A"] {
        assert_reads(
            &format!("x,y\n{word},1\n2,{word}\n3,4\n"),
            "x=[NaN, 2.0, 3.0] y=[1.0, NaN, 4.0]",
        );
    }
}

#[test]
fn a_list_of_missing_words_replaces_the_default() {
    let options =
        ReadOptions { missing: Some(vec!["Bad".into(), "-9999".into()]), ..Default::default() };
    let table = try_read("x,site\nBad,NA\n-9999.0,Bad\n3,?\n", &options).unwrap();
    assert_eq!(shown(&table), "x=[NaN, NaN, 3.0] site=[NA, , ?]");
    assert!(try_read("x,y\n1,2\nNA,3\n4,5\n", &options).is_err());
}

#[test]
fn without_a_header_columns_are_named_by_position() {
    let expected = CLEAN.replace("temp", "1").replace("site", "2").replace("load", "3");
    assert_reads(ROWS, &expected);
    assert_reads(&format!("Kiln report\n{ROWS}"), &expected);
    assert_reads("1,2,3\n", "1=[1.0] 2=[2.0] 3=[3.0]");
    assert_reads("NA,,7\n1,2,3\n4,5,6\n", "1=[NaN, 1.0, 4.0] 2=[NaN, 2.0, 5.0] 3=[7.0, 3.0, 6.0]");
    assert_eq!(read("1,1,1,0,0,0\n1,0,1,0,1,0\n").rows(), 2);
}

#[test]
fn options_overrule_the_layout() {
    let options = |header, skip| ReadOptions { header: Some(header), skip, ..Default::default() };
    let with = |file: &str, options| shown(&try_read(file, &options).unwrap());
    assert_eq!(with("1,2\n3,4\n", options(true, None)), "1=[3.0] 2=[4.0]");
    assert_eq!(with("a,b\nc,d\n", options(false, None)), "1=[a, c] 2=[b, d]");
    assert_eq!(with(&format!("7,\"x,9\n{}", clean()), options(true, Some(1))), CLEAN);
}

#[test]
fn wavelengths_are_a_header() {
    for header in ["400,402,404,406,408", "412,443,490,510,555", "0,1,2,3,4", "400,402,404,406,fat"]
    {
        let table = read(format!("{header}\n0.1,0.2,0.4,0.7,0.8\n0.3,0.1,0.4,0.2,0.5\n"));
        assert_eq!(table.rows(), 2, "{header}");
    }
}

#[test]
fn years_and_wavelengths_with_units_are_a_header() {
    assert_eq!(read("region,2019,2020,2021\nEU,1500,2500,1800\nUS,3000,2000,100\n").rows(), 2);
    assert_reads("400 nm,410 nm\n0.1,0.2\n", "400 nm=[0.1] 410 nm=[0.2]");
}

#[test]
fn a_title_as_wide_as_the_table_is_not_its_header() {
    assert_clean(&format!("Kiln test results\n{}", clean().replace(',', " ")));
    assert_clean(&format!("Range,400,700\n{}", clean()));
    assert_clean(&format!("```csv\n{}```\n", clean()));
}

#[test]
fn rows_numbered_with_a_hash_are_no_comments() {
    assert_reads(
        "n,x,y\n#1,,\n#2,3,4\n#3,5,6\n",
        "n=[#1, #2, #3] x=[NaN, 3.0, 5.0] y=[NaN, 4.0, 6.0]",
    );
}

#[test]
fn an_unnamed_first_column_is_an_index() {
    for file in
        [",x,y\n0,5,6\n1,7,8\n", "\"x\",\"y\"\n\"a\",5,6\n\"b\",7,8\n", "x\ty\n1\t5\t6\n2\t7\t8\n"]
    {
        let table = read(file);
        assert_eq!(table.columns()[0].tag, Tag::Index);
        assert!(shown(&table).ends_with(" x=[5.0, 7.0] y=[6.0, 8.0]"), "{file}");
    }
}

#[test]
fn repeated_names_are_numbered() {
    assert_reads("x,x,x_2\n1,2,3\n", "x=[1.0] x_3=[2.0] x_2=[3.0]");
}

#[test]
fn a_row_may_leave_off_cells_that_are_mostly_empty() {
    assert_reads(
        "x,y,note\n1,2\n3,4,late\n5,6\n",
        "x=[1.0, 3.0, 5.0] y=[2.0, 4.0, 6.0] note=[, late, ]",
    );
    let padded = ReadOptions { pad_rows: true, ..ReadOptions::default() };
    assert_eq!(
        shown(&try_read("x,y\n1,2\n3\n5,6\n", &padded).unwrap()),
        "x=[1.0, 3.0, 5.0] y=[2.0, NaN, 6.0]"
    );
}

#[test]
fn a_last_row_of_totals_is_left_out_only_if_it_adds_up() {
    assert_eq!(read("part,x,y\na,1,5\nb,2,6\nc,3,7\nTotal,6,18\n").rows(), 3);
    assert_eq!(read("damage,x,y\nnone,1,5\nlight,2,6\nheavy,3,7\ntotal,9,40\n").rows(), 4);
}

#[test]
fn small_tables_are_read_whole() {
    assert_reads("wind speed\n1,5\n2,5\n", "wind speed=[1.5, 2.5]");
    assert_reads("city\nNew York\nSan Jose\n", "city=[New York, San Jose]");
    assert_reads("x,y\nNA,\n", "x=[NaN] y=[NaN]");
    assert_reads("state,go,stay\ndry,0,5\n", "state=[dry] go=[0.0] stay=[5.0]");
    assert_reads("colour,size\nred,big\nblue,small\n", "colour=[red, blue] size=[big, small]");
    assert_reads(
        "wind speed   air temp\n  1.5   20\n  2.5   21\n",
        "wind speed=[1.5, 2.5] air temp=[20.0, 21.0]",
    );
}

#[test]
fn a_column_can_be_wanted_as_labels_or_raw_and_others_may_hold_anything() {
    let file = "layer,from,weight,junk\n0,1,1.50,1\n1,0,NA,9O0\n1,(bias),2,3\n";
    let mut reader = Reader::open(Source::bytes("w.csv", file), &ReadOptions::default()).unwrap();
    reader.want([(2, ReadAs::Numbers), (1, ReadAs::Labels), (2, ReadAs::Raw)]);
    let table = reader.read_all().unwrap();
    assert_eq!(shown(&table), "weight=[1.5, NaN, 2.0] from=[1, 0, (bias)] weight=[1.50, NA, 2]");
    assert_eq!(table.find("Weight").unwrap(), 0);
}

#[test]
fn utf16_needs_its_mark_and_other_encodings_their_name() {
    let text = "Größe\tx\r\n1\t2\r\n";
    let marked = || format!("\u{feff}{text}").encode_utf16().collect::<Vec<_>>().into_iter();
    let expected = "Größe=[1.0] x=[2.0]";
    assert_eq!(shown(&read(marked().flat_map(u16::to_le_bytes).collect::<Vec<_>>())), expected);
    assert_eq!(shown(&read(marked().flat_map(u16::to_be_bytes).collect::<Vec<_>>())), expected);
    let latin = ReadOptions { encoding: Some("latin1".into()), ..ReadOptions::default() };
    assert_eq!(shown(&try_read(*b"Gr\xf6\xdfe,x\n1,2\n", &latin).unwrap()), expected);
}

#[test]
fn a_column_may_be_named_as_one_of_its_labels() {
    assert_reads("x,y,c\n1,2,a\n2,3,c\n3,5,c\n", "x=[1.0, 2.0, 3.0] y=[2.0, 3.0, 5.0] c=[a, c, c]");
    let insisting = ReadOptions { header: Some(true), ..ReadOptions::default() };
    let table = crate::try_read("x,c\n1,a\n2,c\n3,c\n", &insisting).unwrap();
    assert_eq!(shown(&table), "x=[1.0, 2.0, 3.0] c=[a, c, c]");
}
