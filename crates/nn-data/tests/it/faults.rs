//! Files that are refused, and what is said about them.

use nn_data::limits::{MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES};
use nn_data::{Column, Error, Labels, ReadOptions, Source, Table, read_table};

use crate::{generated, read, refusal, shown};

#[track_caller]
fn assert_refused(file: impl Into<Vec<u8>>, message: &str, option: &str) {
    let error = refusal(file);
    assert!(error.to_string().contains(message), "{error}");
    assert!(error.hint().unwrap_or_default().contains(option), "{:?}", error.hint());
}

#[test]
fn a_mistyped_cell_is_named_with_its_place_wherever_it_is() {
    for bad in 0..3 {
        let cell = |row: usize| if row == bad { "9O0".to_owned() } else { format!("90{row}") };
        let message = format!("t.csv, line {}, column \"temp\": \"9O0\" is not a number", bad + 2);
        assert_refused(
            generated("volt,temp", 3, |row| format!("{row},{}", cell(row))),
            &message,
            "--categorical",
        );
        assert_refused(
            generated("site,temp", 3, |row| format!("s{row},{}", cell(row))),
            &message,
            "--categorical",
        );
        assert_refused(generated("temp", 3, cell), &message, "--categorical");
    }
}

#[test]
fn a_word_among_many_numbers_does_not_make_categories() {
    let line =
        |row: usize| format!("{row},{}", if row < 1500 { "Bad".into() } else { row.to_string() });
    assert_refused(
        generated("n,flow", 2000, line),
        "line 2, column \"flow\": \"Bad\"",
        "--missing",
    );
    assert_refused("a,b\nBad,Bad\n1,2\n3,4\n", "line 2, column \"a\": \"Bad\"", "--missing");
}

#[test]
fn a_bad_first_row_never_replaces_the_header() {
    assert_refused("name x y\nNew York 1 2\nParis 3 4\nRome 5 6\n", "line 2", "");
    assert_refused(",x,y\n0,Bad,Off\n1,3,4\n2,5,6\n", "line 2", "--missing");
}

#[test]
fn infinities_and_spreadsheet_errors_are_named() {
    for cell in ["inf", "-Infinity", "1e999", "∞"] {
        assert_refused(
            format!("x,y\n1,{cell}\n"),
            &format!("line 2, column \"y\": \"{cell}\" is infinite"),
            "--missing",
        );
    }
    for cell in ["#DIV/0!", "#NAME?", "#####", "Err:502"] {
        assert_refused(format!("x,y\n1,2\n{cell},3\n"), "is a spreadsheet error", "--missing");
    }
    assert_refused("x,y\na,2\nb,3\n#REF!,3\n", "line 4, column \"x\"", "--missing");
}

#[test]
fn an_unclear_decimal_mark_is_never_guessed() {
    assert_refused("a;b\n1.234;5\n2.500;6\n", "\"1.234\" may be a decimal mark", "--decimal");
    assert_refused("a\tb\n1,234\t5\n", "\"1,234\" may be a decimal mark", "--decimal");
    assert_refused("a;b\n1,5;1\n2,5;2\n3.5;3\n", "line 4", "--decimal");
}

#[test]
fn a_column_has_one_unit() {
    assert_refused(
        "n,m\n1,2 kg\n2,500 g\n",
        "line 3, column \"m\": \"500 g\" has another unit",
        "one unit",
    );
    assert_refused("n,m\n1,45%\n2,50\n", "\"50\" has another unit", "one unit");
}

#[test]
fn rows_of_the_wrong_length_are_refused() {
    assert_refused(
        "a,b,c\n1,2,3\n4,5,6\n7,8",
        "line 4: the row is cut short, with 2 of 3",
        "--pad-rows",
    );
    assert_refused("a,b,c\n1,2\n4,5,6\n7,8,9\n", "line 2: the row is cut short", "--pad-rows");
    assert_refused("a,b,c\n1\n4,5,6\n7,8,9\n", "line 2: the row is cut short", "--pad-rows");
    assert_refused(
        "a,b\n1,2\n3,4,5\n6,7\n",
        "line 3: the row has more than 2 cells",
        "--separator",
    );
    assert_refused("a,b\n1,2,5\n3,4,5\n", "line 2: the row has more than 2 cells", "--separator");
}

#[test]
fn an_open_quotation_does_not_swallow_rows() {
    assert_refused("x,s\n1,a\n2,\"b\n3,c\n", "line 3: a quotation mark", "close");
    assert_refused("x,s\n1,a\n2,\"b\n3,\"c\"\n", "line 3: a quotation mark", "close");
}

#[test]
fn text_in_another_encoding_names_the_option() {
    assert_refused(*b"x,s\n1,a\n2,Gr\xf6\xdfe\n", "line 3: this is not UTF-8 text", "--encoding");
    assert_refused(*b"x\0,\0y\0\n\0", "not UTF-8", "--encoding");
}

#[test]
fn a_file_with_no_data_or_no_file_is_refused() {
    for file in ["", "\n\n", "a,b\n", ",,\n"] {
        assert!(matches!(refusal(file), Error::NoRows { .. }), "{file:?}");
    }
    let error = read_table(Source::path("no/such.csv"), &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().starts_with("cannot read no/such.csv"));
}

#[test]
fn sizes_past_the_limits_are_refused() {
    assert_refused(format!("x,y\n1,{}\n", "a".repeat(MAX_CELL_BYTES + 1)), "bytes in a cell", "");
    assert_refused(("1,".repeat(MAX_COLUMNS + 1) + "1\n").repeat(2), "limit of 200000 columns", "");
    assert_refused(
        format!("x,y\n1,2\n3,4{}", ",".repeat(2 * MAX_ROW_BYTES)),
        "line 3: past the limit",
        "",
    );
}

#[test]
fn a_table_in_memory_is_checked_too() {
    let numbers = |values: &[f64]| Column::numbers("x", values.to_vec());
    let uneven = Table::new("X", vec![numbers(&[1.0]), numbers(&[1.0, 2.0])]);
    assert!(matches!(uneven, Err(Error::UnevenColumns { .. })));
    assert!(matches!(
        Table::new("X", vec![numbers(&[f64::INFINITY])]),
        Err(Error::Infinite { .. })
    ));
    assert!(Labels::new(vec![1], vec!["a".into()]).is_err());
}

#[test]
fn a_single_column_keeps_its_first_row_and_loses_the_blank_lines_at_its_end() {
    assert_refused("current\nabout 2.96\n3.41\n4.58\n5.1\n", "line 2", "--missing");
    assert_eq!(shown(&read("current\n\"\"\n3.5\n\n4.5\n\n\n")), "current=[NaN, 3.5, NaN, 4.5]");
}
