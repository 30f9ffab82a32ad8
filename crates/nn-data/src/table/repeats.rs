//! Finding repeated rows.

/// For each row, the first row that equals it in all of `columns`; itself, if it is no repeat.
///
/// Missing cells equal each other. The result can serve as the groups of a
/// [`Splitter`](crate::Splitter), to keep repeats on one side of each split.
///
/// # Panics
/// If the columns differ in length.
pub fn first_equal_rows(columns: &[&[f64]]) -> Vec<u32> {
    const EMPTY: u32 = u32::MAX;
    let rows = columns.first().map_or(0, |column| column.len());
    let mut hashes = vec![0_u64; rows];
    for column in columns {
        assert_eq!(column.len(), rows, "columns differ in length");
        for (hash, &value) in hashes.iter_mut().zip(*column) {
            // Folding the product carries the high bits, where round numbers differ, downwards.
            let product =
                u128::from(*hash ^ identity(value) ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
            *hash = product as u64 ^ (product >> 64) as u64;
        }
    }
    let equal = |a: usize, b: usize| {
        hashes[a] == hashes[b]
            && columns.iter().all(|column| identity(column[a]) == identity(column[b]))
    };

    // Open addressing over row numbers takes a quarter of the memory of a map from hashes to rows.
    let mut slots = vec![EMPTY; (2 * rows).next_power_of_two().max(2)];
    let (mask, shift) = (slots.len() - 1, 64 - slots.len().ilog2());
    let first_equal = |row: usize| {
        let mut slot = (hashes[row].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
        while slots[slot] != EMPTY && !equal(slots[slot] as usize, row) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = slots[slot].min(row as u32);
        slots[slot]
    };
    (0..rows).map(first_equal).collect()
}

/// The bits of `value`, with one pattern for both zeros and one for every NaN.
#[inline]
fn identity(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}
