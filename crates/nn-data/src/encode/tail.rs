//! How far a column's outermost values stand from the rest.

use nn_core::vectorized;

use super::spread::LANES;

/// The most values that describe a tail.
const MOST: usize = 10;

/// The lower end of a column, or of its negative.
pub(super) struct Tail {
    pub(super) extreme: f64,
    /// The row that has the extreme.
    pub(super) row: usize,
    /// How far the few outermost values lie, on average, beyond the next.
    pub(super) scale: f64,
    /// How many scales that row lies beyond the tail of the other rows.
    pub(super) leap: f64,
}

impl Tail {
    /// The tail of `values` times `sign`, given their extreme in each lane. At least two values
    /// are `present`.
    pub(super) fn of(values: &[f64], present: usize, sign: f64, lanes: [f64; LANES]) -> Self {
        let few = (present / 4).clamp(1, MOST - 2);
        let count = present.min(few + 2);
        // That many lanes reach this value, so nothing beyond it is in the tail.
        let mut lanes = lanes.map(|extreme| sign * extreme);
        let bound = lanes.select_nth_unstable_by(count - 1, f64::total_cmp).1.next_up();
        let least = &mut [bound; MOST][..count];
        let row = keep_least(values, sign, least);
        let scale = |tail: &[f64]| {
            tail.iter().map(|value| tail[tail.len() - 1] - value).sum::<f64>() / few as f64
        };
        let leap = (least[1] - least[0]) / scale(&least[1..]);
        // Ties, or too few rows, leave no scale to measure a leap by.
        let leap = if leap.is_finite() && few >= 4 { leap } else { 0.0 };
        Self { extreme: least[0], row, scale: scale(&least[..=few]), leap }
    }
}

/// Merges `values` times `sign` into the sorted list `least`, and gives the row of the very least.
fn keep_least(values: &[f64], sign: f64, least: &mut [f64]) -> usize {
    const BLOCK: usize = 16;
    let last = least.len() - 1;
    let mut row = 0;
    let mut merge = |least: &mut [f64], first_row: usize, block: &[f64]| {
        for (at, value) in (first_row..).zip(block.iter().map(|value| sign * value)) {
            if value < least[last] {
                row = if value < least[0] { at } else { row };
                least.iter_mut().fold(value, |carried, kept| {
                    std::mem::replace(kept, kept.min(carried)).max(carried)
                });
            }
        }
    };
    let (blocks, rest) = values.as_chunks::<BLOCK>();
    vectorized(
        #[inline(always)]
        || {
            for (index, block) in blocks.iter().enumerate() {
                let bound = least[last];
                if block.iter().fold(false, |any, value| any | (sign * value < bound)) {
                    merge(least, index * BLOCK, block);
                }
            }
        },
    );
    merge(least, values.len() - rest.len(), rest);
    row
}
