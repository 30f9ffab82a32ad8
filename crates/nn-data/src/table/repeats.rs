//! Finding repeated rows.

use std::ops::Range;

use nn_core::vectorized;

use crate::parallel;

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
/// The columns that are read in full. Measurements tell most rows apart by so few.
const TELLING_COLUMNS: usize = 4;
/// The rows whose hashes stay in the cache from one column to the next.
const BLOCK_ROWS: usize = 4096;

/// For each row, the first row that equals it in all of `columns`; itself, if it is no repeat.
///
/// Missing cells equal each other. The result can serve as the groups of a
/// [`Splitter`](crate::Splitter), to keep repeats on one side of each split.
///
/// # Panics
/// If the columns differ in length.
pub fn first_equal_rows(columns: &[&[f64]]) -> Vec<u32> {
    let rows = columns.first().map_or(0, |column| column.len());
    assert!(columns.iter().all(|column| column.len() == rows), "columns differ in length");
    let step = columns.len().div_ceil(TELLING_COLUMNS).max(1);
    let telling: Vec<_> = columns.iter().copied().step_by(step).collect();
    let rough = hashes(&telling, rows, |column, block| column[block].iter().copied());
    let suspects = possible_repeats(&rough);
    let exact = hashes(columns, suspects.len(), |column, block| {
        suspects[block].iter().map(|&row| column[row as usize])
    });

    let mut firsts = rough;
    firsts.iter_mut().zip(0..).for_each(|(first, row)| *first = row);
    let mut distinct = hashbrown::HashTable::with_capacity(suspects.len());
    let widened = |hash: u32| u64::from(hash).wrapping_mul(GOLDEN_RATIO);
    for (&row, hash) in suspects.iter().zip(exact) {
        let is_equal = |&(other_hash, other): &(u32, u32)| {
            let cell = |column: &[f64], row: u32| identity(column[row as usize]);
            other_hash == hash && columns.iter().all(|c| cell(c, other) == cell(c, row))
        };
        let entry = distinct.entry(widened(hash), is_equal, |&(hash, _)| widened(hash));
        firsts[row as usize] = entry.or_insert((hash, row)).get().1;
    }
    firsts
}

/// A hash of each of `count` rows, of which `cells` gives a block from one column.
fn hashes<'a, I: Iterator<Item = f64>>(
    columns: &[&'a [f64]],
    count: usize,
    cells: impl Fn(&'a [f64], Range<usize>) -> I + Sync,
) -> Vec<u32> {
    let mut hashes = vec![0; count];
    let blocks = hashes.chunks_mut(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS));
    parallel::map(blocks, count * columns.len(), |(hashes, start): (&mut [u32], usize)| {
        for column in columns {
            let cells = cells(column, start..start + hashes.len());
            vectorized(
                #[inline(always)]
                || {
                    for (hash, bits) in hashes.iter_mut().zip(cells.map(identity)) {
                        // Round numbers differ only in their high bits, which a product would lose.
                        let folded = (bits ^ bits >> 32).wrapping_add(u64::from(*hash));
                        *hash = (folded.wrapping_mul(GOLDEN_RATIO) >> 32) as u32;
                    }
                },
            );
        }
    });
    hashes
}

/// The rows whose hash stands twice, and about one in fifty of the others.
///
/// Two Bloom filters, of a byte a row, stay in the cache where a table of the hashes would not.
fn possible_repeats(hashes: &[u32]) -> Vec<u32> {
    let words = hashes.len().div_ceil(8);
    let place = |hash: u32| {
        let mixed = u64::from(hash).wrapping_mul(GOLDEN_RATIO);
        let bits = 1_u64 << (mixed >> 58) | 1 << (mixed >> 52 & 63) | 1 << (mixed >> 46 & 63);
        (((u64::from(hash) * words as u64) >> 32) as usize, bits)
    };
    let (mut once, mut twice) = (vec![0; words], vec![0; words]);
    for (word, bits) in hashes.iter().copied().map(place) {
        if once[word] & bits == bits {
            twice[word] |= bits;
        }
        once[word] |= bits;
    }
    let is_suspect = |&row: &u32| {
        let (word, bits) = place(hashes[row as usize]);
        twice[word] & bits == bits
    };
    let blocks = nn_core::parallel::blocks(0..hashes.len(), BLOCK_ROWS);
    let suspects = |rows: Range<usize>| {
        (rows.start as u32..rows.end as u32).filter(is_suspect).collect::<Vec<_>>()
    };
    parallel::map(blocks, hashes.len(), suspects).concat()
}

/// The bits of `value`, with one pattern for both zeros and one for every NaN.
#[inline(always)]
fn identity(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}
