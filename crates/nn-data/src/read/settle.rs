//! What only the whole of a table shows.

use super::ReadAs;
use super::format::{Format, Missing};
use super::parser::Parser;
use crate::{Labels, Result, Table, Tag, Values};

/// Makes numbers of the columns that only their first rows made look like text.
pub(super) fn find_late_numbers(table: &mut Table, parser: &Parser) -> Result<()> {
    for (at, &(column, read_as)) in parser.wanted.iter().enumerate() {
        let (format, missing) = (&parser.formats[column], &parser.missing);
        if let Values::Labels(labels) = &table.columns[at].values
            && read_as == ReadAs::Inferred
            && table.columns[at].tag != Tag::Categorical
            && holds_numbers(labels, format, missing)
        {
            let numbers = labels.translated(f64::NAN, |cell| format.read(cell, missing));
            let numbers =
                numbers.map_err(|(row, cell)| format.refusal(table.place(row, at), cell))?;
            table.columns[at].values = Values::Numbers(numbers);
        }
    }
    Ok(())
}

/// Whether a column that started with words, or with nothing, holds numbers after all: most of
/// its cells do, or a few words such as `Bad` stand among many different numbers.
fn holds_numbers(labels: &Labels, format: &Format, missing: &Missing) -> bool {
    const CLEARLY_TEXT: usize = 1000;
    let first = labels.spellings().iter().take(CLEARLY_TEXT);
    let mut first = first.filter(|name| !missing.is_word(name)).peekable();
    if first.peek().is_some() && first.all(|name| format.read(name, missing).is_none()) {
        return false;
    }
    let (mut cells, mut distinct) = ([0, 0], [0, 0]);
    for (name, count) in labels.spellings().iter().zip(labels.counts()) {
        if !missing.is_word(name) {
            let is_number = usize::from(format.read(name, missing).is_some());
            cells[is_number] += count;
            distinct[is_number] += 1;
        }
    }
    cells[1] >= cells[0] || distinct[1] > 3 * distinct[0]
}

/// Whether most numbers in the last row are the sums of their columns, to the half percent that
/// rounding may cost.
pub(super) fn ends_with_sums(table: &Table) -> bool {
    let vote = |values: &Values| match values {
        Values::Numbers(numbers) => match numbers.split_last() {
            Some((last, above)) if above.len() >= 3 && last.abs() > 0.0 => {
                let sum: f64 = above.iter().filter(|value| !value.is_nan()).sum();
                if (sum - last).abs() <= 0.005 * last.abs() { 1 } else { -1 }
            }
            _ => 0,
        },
        Values::Labels(_) => 0,
    };
    table.columns().iter().map(|column| vote(&column.values)).sum::<i64>() > 0
}
