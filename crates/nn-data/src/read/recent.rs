//! Remembering the codes of short cells, so that most need no trimming, hashing or comparing.

use std::ops::Range;

use crate::Labels;

/// A cache with one place for each cell of up to 15 bytes.
pub(super) struct Recent {
    /// A cell's bytes and length, and its code. Zero is an empty cell.
    entries: Vec<(u128, u32)>,
}

impl Recent {
    /// A cache whose size suits so many rows. With none, it must not be used.
    pub(super) fn new(rows: usize) -> Self {
        Self { entries: vec![(0, Labels::MISSING); rows.div_ceil(4).min(512)] }
    }

    /// The code that was last given to the `cell` of `text`, or else the result of `code`.
    #[inline(always)]
    pub(super) fn get_or(
        &mut self,
        text: &[u8],
        cell: Range<usize>,
        code: impl FnOnce() -> Option<u32>,
    ) -> Option<u32> {
        let length = cell.len();
        let Some(bytes) = text[cell.start..].first_chunk().filter(|_| length < 16) else {
            return code();
        };
        let key = u128::from_le_bytes(*bytes) & ((1 << (8 * length)) - 1) | (length as u128) << 120;
        let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(29);
        let hash = (folded ^ folded >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let place = (hash * self.entries.len() as u64) >> 32;
        let entry = &mut self.entries[place as usize];
        if entry.0 != key {
            *entry = (key, code()?);
        }
        Some(entry.1)
    }
}
