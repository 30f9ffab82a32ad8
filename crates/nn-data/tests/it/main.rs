//! Tests of the public interface.

mod encoding;
mod faults;
mod forms;
mod large;
mod names;
#[cfg(all(feature = "gzip", feature = "workbooks"))]
mod packed;
mod properties;
mod schema;
mod splits;
mod writing;

use nn_data::{Error, ReadOptions, Roles, Schema, Source, Table, Values, read_table};
use proptest::test_runner::{Config, RngSeed};

fn try_read(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> nn_data::Result<Table> {
    read_table(Source::bytes("t.csv", bytes), options)
}

#[track_caller]
fn read(bytes: impl Into<Vec<u8>>) -> Table {
    try_read(bytes, &ReadOptions::default()).unwrap()
}

#[track_caller]
fn refusal(bytes: impl Into<Vec<u8>>) -> Error {
    try_read(bytes, &ReadOptions::default()).unwrap_err()
}

/// A table on one line, such as `x=[1.0, NaN] site=[north, ]`.
fn shown(table: &Table) -> String {
    let columns = table.columns().iter().map(|column| match &column.values {
        Values::Numbers(numbers) => format!("{}={numbers:?}", column.name),
        Values::Labels(labels) => {
            let cells = (0..table.rows()).map(|row| labels.get(row).unwrap_or_default());
            format!("{}=[{}]", column.name, cells.collect::<Vec<_>>().join(", "))
        }
    });
    columns.collect::<Vec<_>>().join(" ")
}

/// The roles in which `targets` are predicted from all other columns.
fn roles(table: &Table, targets: &str) -> Roles {
    let inputs = (0..table.columns().len()).collect();
    Roles { inputs, targets: table.select(targets).unwrap(), ..Roles::default() }
}

fn schema_of(table: &Table, targets: &str) -> Schema {
    Schema::infer(table, &roles(table, targets)).unwrap().schema
}

/// A file with `header` and a line for each of `rows`.
fn generated(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, row| text + &line(row) + "\n")
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
