//! Giving each distinct cell of text a code.

use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;

use super::Labels;
use crate::limits::MAX_CATEGORIES;

/// A list of texts in one allocation.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Spellings {
    text: String,
    ends: Vec<usize>,
}

impl Spellings {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[at]]
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    /// A count of the different texts that is at most a few percent too low.
    pub(crate) fn least_distinct(&self) -> usize {
        let mut seen = vec![0_u64; self.len() / 4 + 1];
        for hash in self.iter().map(|text| FixedState::default().hash_one(text)) {
            let word = (u128::from(hash) * seen.len() as u128) >> 64;
            seen[word as usize] |= 1 << (hash % 64);
        }
        seen.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn append(&mut self, later: &Self) {
        self.ends.extend(later.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&later.text);
    }

    /// Adds `text`, and gives its position.
    #[inline]
    pub(crate) fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }
}

impl<S: AsRef<str>> FromIterator<S> for Spellings {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut all = Self::default();
        for text in texts {
            all.push(text.as_ref());
        }
        all
    }
}

/// Codes cells in order of appearance. An empty cell is missing.
#[derive(Default)]
pub(crate) struct Coder {
    pub(crate) codes: Vec<u32>,
    spellings: Spellings,
    /// The hash and code of each spelling. With the hash at hand, growing reads no text.
    known: HashTable<(u32, u32)>,
    hasher: RandomState,
    /// Whether new cells are just listed, so that a spelling may stand twice.
    is_listing: bool,
}

impl Coder {
    #[inline]
    pub(crate) fn code_of(&mut self, cell: &str) -> u32 {
        if cell.is_empty() {
            return Labels::MISSING;
        }
        if self.is_listing {
            return self.spellings.push(cell);
        }
        let Self { spellings, known, hasher, .. } = self;
        let hash = hasher.hash_one(cell) as u32;
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same =
            |&(other, code): &(u32, u32)| other == hash && spellings.get(code as usize) == cell;
        let entry = known.entry(widened(hash), is_same, |&(hash, _)| widened(hash));
        entry.or_insert_with(|| (hash, spellings.push(cell))).get().1
    }

    /// Stops looking cells up once over `least` have all but differed, as ids and times do. A table
    /// of them would cost more than all the rest of reading.
    pub(crate) fn notice_ids(&mut self, least: usize) {
        let distinct = self.spellings.len();
        self.is_listing |= distinct > least && 100 * distinct >= 99 * self.codes.len();
    }

    /// Adds the rows of `other`. Spellings stay distinct while they are few enough for categories.
    pub(crate) fn append(&mut self, other: &Self) {
        let ours: Vec<_> = if self.is_listing {
            let before = self.spellings.len();
            self.spellings.append(&other.spellings);
            (before as u32..self.spellings.len() as u32).collect()
        } else {
            other.spellings.iter().map(|cell| self.code_of(cell)).collect()
        };
        self.codes.extend(recoded(&other.codes, &ours, Labels::MISSING));
        self.notice_ids(MAX_CATEGORIES);
    }

    /// Replaces each cell by its `spelling`.
    pub(crate) fn respell(&mut self, spelling: impl Fn(&str) -> &str) {
        if self.spellings.iter().all(|cell| std::ptr::eq(spelling(cell), cell)) {
            return;
        }
        let mut new = Self::default();
        let by_code: Vec<_> =
            self.spellings.iter().map(|cell| new.code_of(spelling(cell))).collect();
        new.codes.extend(recoded(&self.codes, &by_code, Labels::MISSING));
        *self = new;
    }

    pub(crate) fn finish(self) -> Labels {
        Labels::trusted(self.codes, self.spellings)
    }
}

/// The entry of each of `codes` in `by_code`.
pub(super) fn recoded<T: Copy>(
    codes: &[u32],
    by_code: &[T],
    missing: T,
) -> impl Iterator<Item = T> {
    codes.iter().map(move |&code| *by_code.get(code as usize).unwrap_or(&missing))
}
