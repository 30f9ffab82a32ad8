//! Columns of text, stored as a code for each row and a name for each code.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::names::{composed, key, numeric_value, trim};
use crate::{Error, Result, number};

/// A column of text, as it was spelt. [`Column::categories`](crate::Column::categories) tidies it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Labels {
    codes: Vec<u32>,
    names: Vec<String>,
    /// Whether names such as `NA` may yet turn out to mean a missing cell.
    has_default_missing: bool,
}

impl Labels {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Labels from a code for each row and a name for each code.
    ///
    /// # Errors
    /// If a code has no name and is not [`Self::MISSING`].
    pub fn new(codes: Vec<u32>, names: Vec<String>) -> Result<Self> {
        if codes.iter().any(|&code| code != Self::MISSING && code as usize >= names.len()) {
            return Err(Error::Invalid { reason: "a label's code has no name" });
        }
        Ok(Self::trusted(codes, names))
    }

    /// Labels from the text of each row. An empty text is a missing cell.
    pub fn from_cells<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut builder = LabelsBuilder::default();
        for cell in cells {
            builder.push(Some(cell).filter(|cell| !cell.is_empty()));
        }
        builder.finish(str::to_owned)
    }

    pub(crate) fn trusted(codes: Vec<u32>, names: Vec<String>) -> Self {
        Self { codes, names, has_default_missing: false }
    }

    pub(crate) fn of_numbers(numbers: &[f64]) -> Self {
        let mut builder = LabelsBuilder::default();
        for &value in numbers {
            builder.push((!value.is_nan()).then(|| (value + 0.0).to_bits()));
        }
        builder.finish(|bits| number::to_text(f64::from_bits(bits)))
    }

    pub(crate) fn with_default_missing(self, has_default_missing: bool) -> Self {
        Self { has_default_missing, ..self }
    }

    /// Each row's position in [`Self::names`], or [`Self::MISSING`].
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The text of each code.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The text of `row`, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.names.get(self.codes[row] as usize).map(String::as_str)
    }

    pub(crate) fn pop(&mut self) {
        self.codes.pop();
    }

    pub(crate) fn may_be_missing(&self, name: &str) -> bool {
        self.has_default_missing && number::is_default_missing(name)
    }

    /// The number of rows with each code.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        for &code in &self.codes {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += 1;
            }
        }
        counts
    }

    /// Each row's entry in `by_code`.
    pub(crate) fn recoded<T: Copy>(&self, by_code: &[T], missing: T) -> Vec<T> {
        self.codes.iter().map(|&code| *by_code.get(code as usize).unwrap_or(&missing)).collect()
    }

    /// Each row's `meaning`, or the first row and name that has none.
    pub(crate) fn translated<T: Copy>(
        &self,
        missing: T,
        meaning: impl Fn(&str) -> Option<T>,
    ) -> std::result::Result<Vec<T>, (usize, &str)> {
        let by_code: Vec<_> = (self.names.iter())
            .map(|name| meaning(name).or_else(|| self.may_be_missing(name).then_some(missing)))
            .collect();
        let mut values = Vec::with_capacity(self.codes.len());
        for (row, &code) in self.codes.iter().enumerate() {
            let value = *by_code.get(code as usize).unwrap_or(&Some(missing));
            values.push(value.ok_or_else(|| (row, self.names[code as usize].as_str()))?);
        }
        Ok(values)
    }
}

/// Gives each distinct cell a code, in order of appearance.
pub(crate) struct LabelsBuilder<K> {
    pub(crate) codes: Vec<u32>,
    /// The cell that each code stands for.
    pub(crate) cells: Vec<K>,
    /// The hash and code of each cell. With the hash at hand, growing touches no text.
    known: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl<K> Default for LabelsBuilder<K> {
    fn default() -> Self {
        Self { codes: vec![], cells: vec![], known: HashTable::new(), hasher: Default::default() }
    }
}

impl<K: Hash + Eq> LabelsBuilder<K> {
    #[inline]
    pub(crate) fn push(&mut self, cell: Option<K>) {
        let code = cell.map_or(Labels::MISSING, |cell| self.code_of(cell));
        self.codes.push(code);
    }

    /// Adds rows that were coded against their own list of `cells`.
    pub(crate) fn append(&mut self, codes: &[u32], cells: Vec<K>) {
        let ours: Vec<_> = cells.into_iter().map(|cell| self.code_of(cell)).collect();
        let recode = |&code: &u32| *ours.get(code as usize).unwrap_or(&Labels::MISSING);
        self.codes.extend(codes.iter().map(recode));
    }

    pub(crate) fn finish(self, name: impl Fn(K) -> String) -> Labels {
        Labels::trusted(self.codes, self.cells.into_iter().map(name).collect())
    }

    #[inline]
    fn code_of(&mut self, cell: K) -> u32 {
        let hash = self.hasher.hash_one(&cell) as u32;
        let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_same = |known: &(u32, u32)| known.0 == hash && self.cells[known.1 as usize] == cell;
        let entry = self.known.entry(widened(hash), is_same, |known| widened(known.0));
        let add = || {
            self.cells.push(cell);
            (hash, self.cells.len() as u32 - 1)
        };
        entry.or_insert_with(add).get().1
    }
}

/// The distinct labels of a column, once spellings are merged.
pub(crate) struct Categories {
    /// Sorted, each in its commonest spelling.
    pub(crate) names: Vec<String>,
    /// The rows that have each.
    pub(crate) counts: Vec<usize>,
    /// The category of each of the column's codes.
    pub(crate) codes: Vec<u32>,
    /// A word, such as `NA`, that was taken to mean a missing cell.
    pub(crate) missing_word: Option<String>,
    /// Two spellings that differ in letter case, and were merged.
    pub(crate) merged: Option<(String, String)>,
}

impl Categories {
    pub(crate) fn of(labels: &Labels, match_case: bool) -> Self {
        let counts = labels.counts();
        let used = (0..counts.len()).filter(|&code| counts[code] > 0);
        let (doubtful, mut kept): (Vec<_>, Vec<_>) =
            used.partition(|&code| labels.may_be_missing(&labels.names[code]));
        let name = |code: usize| labels.names[code].as_str();
        let among_codes = !kept.is_empty() && kept.iter().all(|&code| is_code(name(code)));
        let among_words = kept.iter().any(|&code| numeric_value(name(code)).is_none());
        let mut missing_word = None;
        for code in doubtful {
            // North America among regions, and sodium among elements.
            if (name(code) == "NA" && among_codes) || (name(code) == "Na" && among_words) {
                kept.push(code);
            } else {
                missing_word = Some(name(code).to_owned()).filter(|_| among_words);
            }
        }

        let identity = |name: &str| if match_case { composed(name) } else { key(name) };
        let mut kept: Vec<_> = (kept.into_iter())
            .map(|code| (numeric_value(trim(name(code))), identity(name(code)), code))
            .collect();
        kept.sort_unstable_by(|a, b| {
            by_value(a.0, b.0)
                .then_with(|| a.1.cmp(&b.1))
                .then_with(|| counts[b.2].cmp(&counts[a.2]))
                .then_with(|| name(a.2).cmp(name(b.2)))
        });

        let codes = vec![Labels::MISSING; counts.len()];
        let mut found = Self { names: vec![], counts: vec![], codes, missing_word, merged: None };
        for spellings in kept.chunk_by(|a, b| a.1 == b.1) {
            let (value, identity, commonest) = &spellings[0];
            let shown =
                composed(if match_case { name(*commonest) } else { trim(name(*commonest)) });
            for &(.., code) in spellings {
                found.codes[code] = found.names.len() as u32;
                if code != *commonest && value.is_none() && composed(trim(name(code))) != shown {
                    found.merged = Some((name(code).to_owned(), shown.clone()));
                }
            }
            found.counts.push(spellings.iter().map(|&(.., code)| counts[code]).sum());
            // `1,5` and `1.0` are named as another dialect's numbers would be.
            let is_respelt = value.is_some() && !match_case && shown.contains([',', '.']);
            found.names.push(if is_respelt { identity.clone() } else { shown });
        }
        found
    }
}

/// Numbers in order, then text.
fn by_value(a: Option<f64>, b: Option<f64>) -> Ordering {
    let rank = |value: Option<f64>| value.unwrap_or(f64::INFINITY) + 0.0;
    rank(a).total_cmp(&rank(b))
}

/// Whether `name` is a short code in capitals, such as `EU` or `APAC`, and no plain answer.
fn is_code(name: &str) -> bool {
    const ANSWERS: [&str; 12] =
        ["YES", "NO", "TRUE", "FALSE", "ON", "OFF", "OK", "PASS", "FAIL", "LOW", "HIGH", "MALE"];
    (2..=5).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_uppercase())
        && !ANSWERS.contains(&name)
}
