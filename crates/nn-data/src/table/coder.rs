//! Giving each distinct cell of text a code.

use std::hash::{BuildHasher, Hasher};

use foldhash::SharedSeed;
use foldhash::fast::SeedableRandomState;
use hashbrown::HashTable;

use super::Labels;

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
}

impl Default for Coder {
    fn default() -> Self {
        Self {
            codes: Vec::new(),
            spellings: Spellings::default(),
            hashes: Vec::new(),
            known: HashTable::new(),
            // All coders of a process share a seed, so that their hashes agree.
            hasher: SeedableRandomState::with_seed(0, SharedSeed::global_random()),
        }
    }
}

impl Coder {
    #[inline]
    pub(crate) fn push(&mut self, cell: &str) {
        let code = self.code_of(cell);
        self.codes.push(code);
    }

    /// Adds the rows of `other`.
    pub(crate) fn append(&mut self, other: &Self) {
        let theirs = other.spellings.iter().zip(&other.hashes);
        let ours: Vec<_> = theirs.map(|(cell, &hash)| self.code_by_hash(cell, hash)).collect();
        self.extend_recoded(&other.codes, &ours);
    }

    /// The same rows, with each cell replaced by its `spelling`.
    pub(crate) fn respelt(self, spelling: impl Fn(&str) -> &str) -> Self {
        if self.spellings.iter().all(|cell| std::ptr::eq(spelling(cell), cell)) {
            return self;
        }
        let mut new = Self::default();
        let codes: Vec<_> = self.spellings.iter().map(|cell| new.code_of(spelling(cell))).collect();
        new.extend_recoded(&self.codes, &codes);
        new
    }

    pub(crate) fn finish(self) -> Labels {
        Labels::trusted(self.codes, self.spellings)
    }

    fn extend_recoded(&mut self, codes: &[u32], by_code: &[u32]) {
        let recode = |&code: &u32| *by_code.get(code as usize).unwrap_or(&Labels::MISSING);
        self.codes.extend(codes.iter().map(recode));
    }

    #[inline]
    fn code_of(&mut self, cell: &str) -> u32 {
        if cell.is_empty() {
            return Labels::MISSING;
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
