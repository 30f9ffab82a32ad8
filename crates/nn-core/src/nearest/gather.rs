//! Sorting rows so that those which are alike stand together.

use rayon::prelude::*;

use super::panel::Panel;
use super::{Metric, Table, UnitLanes};
use crate::Real;

/// The rows that a pivot should gather, to repay the filtering of the units for them.
const ROWS_PER_PIVOT: usize = 320;
/// Fewer balls are too wide to rule much out.
pub(super) const MIN_ROWS: usize = 8 * ROWS_PER_PIVOT;
/// The rows that must agree in a flag, to repay a panel without it.
const ROWS_PER_KIND: usize = 48;
const SAMPLE_ROWS: usize = 256;
/// The rows of one task.
const CHUNK: usize = 2048;

/// Sorts `rows` by their flags, and those of each kind by the nearest of some pivots among them.
/// Returns the sizes of the runs.
pub(super) fn gather<T: Real>(
    table: Table<T>,
    (rows, have_gaps): (&mut [u32], bool),
    units: usize,
) -> Vec<usize> {
    let mut rest = rows;
    let kinds = by_flags(table, rest);
    let kinds: Vec<_> = kinds.into_iter().filter_map(|size| rest.split_off_mut(..size)).collect();
    kinds.into_par_iter().flat_map_iter(|rows| by_pivots(table, (rows, have_gaps), units)).collect()
}

/// A flag is a column with two values, such as each that a category is encoded in. Rows that agree
/// in it need not be measured along it.
fn by_flags<T: Real>(table: Table<T>, rows: &mut [u32]) -> Vec<usize> {
    if rows.len() < SAMPLE_ROWS {
        return vec![rows.len()];
    }
    let sample = table.sample(rows, SAMPLE_ROWS);
    let as_flag = |column: usize| {
        let mut cells = sample[column..].iter().step_by(table.columns).filter(|x| !x.is_nan());
        let one = *cells.next()?;
        let other = *cells.find(|&&cell| cell != one)?;
        cells.all(|&cell| cell == one || cell == other).then_some((column, one))
    };
    let flags: Vec<_> = (0..table.columns).filter_map(as_flag).take(u64::BITS as usize).collect();
    // A few among many columns save too little.
    if 8 * flags.len() < table.columns {
        return vec![rows.len()];
    }
    let key = |&row: &u32| {
        let cells = table.row(row);
        (
            flags.iter().fold(0, |key, &(column, one)| key << 1 | u64::from(cells[column] == one)),
            row,
        )
    };
    let mut keyed: Vec<(u64, u32)> = rows.par_iter().with_min_len(CHUNK).map(key).collect();
    let sizes = split(&mut keyed, flags.len());
    rows.iter_mut().zip(keyed).for_each(|(row, keyed)| *row = keyed.1);
    sizes
}

/// Parts the rows by each of the lowest `bits` of their keys that leaves enough on both sides.
fn split(keyed: &mut [(u64, u32)], bits: usize) -> Vec<usize> {
    for bit in (0..bits).rev() {
        let is_set = |entry: &(u64, u32)| entry.0 >> bit & 1 == 1;
        let set = keyed.iter().filter(|entry| is_set(entry)).count();
        if set.min(keyed.len() - set) >= ROWS_PER_KIND {
            let mut next = 0;
            for at in 0..keyed.len() {
                keyed.swap(next, at);
                next += usize::from(is_set(&keyed[next]));
            }
            let (early, late) = keyed.split_at_mut(set);
            let (early, late) = rayon::join(|| split(early, bit), || split(late, bit));
            return [early, late].concat();
        }
    }
    vec![keyed.len()]
}

/// Sorts `rows` by the nearest of some pivots among them, and returns the number that each got.
pub(super) fn by_pivots<T: Real>(
    table: Table<T>,
    (rows, have_gaps): (&mut [u32], bool),
    units: usize,
) -> Vec<usize> {
    let count = (rows.len() / ROWS_PER_PIVOT).min(units / 4);
    if count < 2 {
        return vec![rows.len()];
    }
    let pivots: Vec<T> = table.sample(rows, count).into_iter().map(super::known).collect();
    let panel = Panel::of(&UnitLanes::new(&pivots, table.columns), Metric::Squares);
    let mut owners = vec![0; rows.len()];
    let chunks = rows.par_chunks(CHUNK).zip(owners.par_chunks_mut(CHUNK));
    chunks.for_each_init(Default::default, |scores, (rows, owners)| {
        panel.rank(table, (rows, have_gaps), scores, owners);
    });
    let mut sizes = vec![0; count];
    owners.iter().for_each(|&owner| sizes[owner as usize] += 1);
    let start_of = |next: &mut usize, size: &usize| Some(std::mem::replace(next, *next + size));
    let mut places: Vec<usize> = sizes.iter().scan(0, start_of).collect();
    let unsorted = rows.to_vec();
    for (row, owner) in unsorted.into_iter().zip(owners) {
        rows[places[owner as usize]] = row;
        places[owner as usize] += 1;
    }
    sizes
}
