//! What only the whole of a table shows.

use super::format::{Format, Missing};
use crate::{Labels, Table, Values};

/// Whether a column that started with words, or with nothing, holds numbers after all: most of
/// its cells do, or a few words such as `Bad` stand among many different numbers.
pub(super) fn holds_numbers(labels: &Labels, format: &Format, missing: &Missing) -> bool {
    const CLEARLY_TEXT: usize = 1000;
    let (mut cells, mut distinct) = ([0, 0], [0, 0]);
    for (name, count) in labels.spellings().iter().zip(labels.counts()) {
        if distinct == [CLEARLY_TEXT, 0] {
            return false;
        }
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
