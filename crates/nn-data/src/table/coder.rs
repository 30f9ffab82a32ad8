//! Giving each distinct cell of text a code.

use std::hash::{BuildHasher, Hasher};

use foldhash::SharedSeed;
use foldhash::fast::{FixedState, SeedableRandomState};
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
pub(crate) struct Coder {
    pub(crate) codes: Vec<u32>,
    pub(crate) spellings: Spellings,
    /// The hash of each spelling. With it at hand, growing and merging read no text.
    hashes: Vec<u32>,
    known: HashTable<u32>,
    hasher: SeedableRandomState,
    /// Whether new cells are just listed, so that a spelling may stand twice.
    is_listing: bool,
}

impl Default for Coder {
    fn default() -> Self {
        Self {
            codes: Vec::new(),
            spellings: Spellings::default(),
            hashes: Vec::new(),
            known: HashTable::new(),
            is_listing: false,
            // All coders of a process share a seed, so that their hashes agree.
            hasher: SeedableRandomState::with_seed(0, SharedSeed::global_random()),
        }
    }
}

impl Coder {
    /// Stops looking cells up if they have all differed so far, as ids and times do, and are too
    /// many for categories. A table of them would cost more than all the rest of reading.
    pub(crate) fn notice_ids(&mut self) {
        let distinct = self.spellings.len();
        self.is_listing |= distinct > MAX_CATEGORIES && 100 * distinct >= 99 * self.codes.len();
    }

    /// Adds the rows of `other`.
    pub(crate) fn append(&mut self, other: &Self) {
        self.is_listing |= other.is_listing;
        let ours: Vec<_> = if self.is_listing {
            let before = self.spellings.len();
            self.spellings.append(&other.spellings);
            (before as u32..self.spellings.len() as u32).collect()
        } else {
            let theirs = other.spellings.iter().zip(&other.hashes);
            theirs.map(|(cell, &hash)| self.code_by_hash(cell, hash)).collect()
        };
        self.extend_recoded(&other.codes, &ours);
        self.notice_ids();
    }

    /// Replaces each cell by its `spelling`.
    pub(crate) fn respell(&mut self, spelling: impl Fn(&str) -> &str) {
        if self.spellings.iter().all(|cell| std::ptr::eq(spelling(cell), cell)) {
            return;
        }
        let mut new = Self::default();
        let codes: Vec<_> = self.spellings.iter().map(|cell| new.code_of(spelling(cell))).collect();
        new.extend_recoded(&self.codes, &codes);
        *self = new;
    }

    pub(crate) fn finish(self) -> Labels {
        Labels::trusted(self.codes, self.spellings)
    }

    fn extend_recoded(&mut self, codes: &[u32], by_code: &[u32]) {
        let recode = |&code: &u32| *by_code.get(code as usize).unwrap_or(&Labels::MISSING);
        self.codes.extend(codes.iter().map(recode));
    }

    #[inline]
    pub(crate) fn code_of(&mut self, cell: &str) -> u32 {
        if cell.is_empty() {
            return Labels::MISSING;
        }
        if self.is_listing {
            return self.spellings.push(cell);
        }
        let mut hasher = self.hasher.build_hasher();
        hasher.write(cell.as_bytes());
        self.code_by_hash(cell, hasher.finish() as u32)
    }

    #[inline]
    fn code_by_hash(&mut self, cell: &str, hash: u32) -> u32 {
        let Self { spellings, hashes, known, .. } = self;
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same =
            |&code: &u32| hashes[code as usize] == hash && spellings.get(code as usize) == cell;
        if let Some(&code) = known.find(widened(hash), is_same) {
            return code;
        }
        let code = spellings.push(cell);
        hashes.push(hash);
        known.insert_unique(widened(hash), code, |&code| widened(hashes[code as usize]));
        code
    }
}
