//! Files of several blocks, which are parsed in parallel.

use nn_data::{Error, ReadOptions, Reader, Reason, Roles, Schema, Source, Table, Values};

use crate::{generated, read, refusal};

const ROWS: usize = 150_000;

fn note(row: usize) -> String {
    if row.is_multiple_of(7) {
        format!("two\nlines, \"{}\"", row % 5)
    } else {
        format!("{}\" pipe", row % 3)
    }
}

fn file() -> String {
    generated("n,note,half", ROWS, |row| {
        let quoted = format!("\"{}\"", note(row).replace('"', "\"\""));
        format!(
            "{row},{},{}",
            if row.is_multiple_of(7) { quoted } else { note(row) },
            row as f64 / 2.0
        )
    })
}

#[test]
fn blocks_give_every_row_once_in_order_with_its_line() {
    for line_end in ["\n", "\r\n"] {
        let source = Source::bytes("t.csv", file().replace('\n', line_end));
        let mut reader = Reader::open(source, &ReadOptions::default()).unwrap();
        let (mut row, mut blocks) = (0, 0);
        let check = |block: Table| {
            let Values::Labels(notes) = &block.columns()[1].values else { panic!("not labels") };
            for (at, &half) in block.numbers(2).unwrap().iter().enumerate() {
                assert_eq!(half, row as f64 / 2.0);
                assert_eq!(notes.get(at).unwrap(), note(row));
                assert_eq!(block.line(at) as usize, 2 + row + row.div_ceil(7));
                row += 1;
            }
            blocks += 1;
            Ok::<_, Error>(())
        };
        reader.for_each_block(1000, Ok, check).unwrap();
        assert_eq!(row, ROWS);
        assert!(blocks > 100);
    }
}

#[test]
fn the_first_late_fault_is_reported_with_its_line() {
    let line = 2 + ROWS + ROWS.div_ceil(7);
    let error = refusal(file() + "1,a,9O0\n" + &"1,a,x\n".repeat(50_000));
    assert_eq!(
        error.to_string(),
        format!("t.csv, line {line}, column \"half\": \"9O0\" is not a number")
    );
    let error = refusal([file().as_bytes(), b"1,\xff,2\n"].concat());
    assert!(error.to_string().starts_with(&format!("t.csv, line {line}:")), "{error}");
}

#[test]
fn a_column_that_starts_empty_takes_the_kind_of_its_later_cells() {
    let table = read(generated("n,flow,note", ROWS, |row| {
        if row + 1 < ROWS { format!("{row},,") } else { format!("{row},2.5,late") }
    }));
    assert!(matches!(&table.columns()[1].values, Values::Numbers(flow) if flow[ROWS - 1] == 2.5));
    assert!(
        matches!(&table.columns()[2].values, Values::Labels(notes) if notes.names() == ["late"])
    );
}

#[test]
fn a_table_whose_rows_are_longer_than_a_piece_is_read() {
    let line =
        |row: usize| (0..30_000).map(|at| format!("{}.25", at * row)).collect::<Vec<_>>().join(",");
    let header = (0..30_000).map(|at| format!("c{at}")).collect::<Vec<_>>().join(",");
    let table = read(generated(&header, 6, line));
    assert_eq!(table.numbers(table.find("C29999").unwrap()).unwrap()[5], 149_995.25);
}

#[test]
fn categories_that_come_in_turn_each_get_one_code() {
    let table = read(generated("x,site", 3000, |row| format!("{},s{}", row % 9, row % 1900)));
    assert!(
        matches!(&table.columns()[1].values, Values::Labels(sites) if sites.names().len() == 1900)
    );
}

#[test]
fn ids_are_left_out_but_many_groups_that_come_in_turn_are_no_ids() {
    let table =
        read(generated("x,id,sensor", 60_000, |row| format!("{},p{row},s{}", row % 9, row % 5000)));
    let Values::Labels(ids) = &table.columns()[1].values else { panic!("not labels") };
    assert!((0..60_000).all(|row| ids.get(row) == Some(&format!("p{row}"))));
    let infer = |inputs| Schema::infer(&table, &Roles { inputs, ..Roles::default() });
    assert_eq!(infer(vec![0, 1]).unwrap().left_out[0].reason, Reason::Identifier);
    assert!(matches!(infer(vec![0, 2]), Err(Error::PastLimit { .. })));
    let groups = table.columns()[2].categories();
    assert_eq!((groups.names().len(), groups.codes()[7]), (5000, groups.codes()[55_007]));
}
