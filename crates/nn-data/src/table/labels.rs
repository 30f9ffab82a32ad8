//! Columns of text, stored as a code for each row and a name for each code.

use std::sync::OnceLock;

use super::coder::{Coder, Spellings, recoded};
use crate::{Error, Result, number};

/// A column of text, as it was spelt. [`Column::categories`](crate::Column::categories) tidies it.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    codes: Vec<u32>,
    spellings: Spellings,
    /// The same as separate strings, which a column of ids is seldom asked for.
    names: OnceLock<Vec<String>>,
    /// Whether names such as `NA` may yet turn out to mean a missing cell.
    has_default_missing: bool,
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        (&self.codes, &self.spellings, self.has_default_missing)
            == (&other.codes, &other.spellings, other.has_default_missing)
    }
}

impl Eq for Labels {}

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
        let labels = Self::trusted(codes, names.iter().collect());
        Ok(Self { names: names.into(), ..labels })
    }

    /// Labels from the text of each row. An empty text is a missing cell.
    pub fn from_cells<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut coder = Coder::default();
        coder.codes = cells.into_iter().map(|cell| coder.code_of(cell)).collect();
        coder.finish()
    }

    pub(crate) fn trusted(codes: Vec<u32>, spellings: Spellings) -> Self {
        Self { codes, spellings, ..Self::default() }
    }

    pub(crate) fn of_numbers(numbers: &[f64]) -> Self {
        let (mut known, mut spellings) = (foldhash::HashMap::default(), Spellings::default());
        let code = |&value: &f64| match value.is_nan() {
            true => Self::MISSING,
            false => *known
                .entry((value + 0.0).to_bits())
                .or_insert_with(|| spellings.push(&number::to_text(value))),
        };
        Self::trusted(numbers.iter().map(code).collect(), spellings)
    }

    pub(crate) fn with_default_missing(self, has_default_missing: bool) -> Self {
        Self { has_default_missing, ..self }
    }

    /// Each row's position in [`Self::names`], or [`Self::MISSING`].
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The text of each code. In a long column whose cells seldom repeat, two codes may share one.
    pub fn names(&self) -> &[String] {
        self.names.get_or_init(|| self.spellings.iter().map(str::to_owned).collect())
    }

    /// The text of `row`, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        let code = self.codes[row];
        (code != Self::MISSING).then(|| self.spellings.get(code as usize))
    }

    pub(crate) fn spellings(&self) -> &Spellings {
        &self.spellings
    }

    /// The same rows, with one code for each text.
    pub(crate) fn merged(&self) -> Self {
        let by_code = Self::from_cells(self.spellings.iter());
        Self { codes: self.recoded(&by_code.codes, Self::MISSING), ..by_code }
            .with_default_missing(self.has_default_missing)
    }

    pub(crate) fn pop(&mut self) {
        self.codes.pop();
    }

    pub(crate) fn may_be_missing(&self, name: &str) -> bool {
        self.has_default_missing && number::is_default_missing(name)
    }

    /// The number of rows with each code.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.spellings.len()];
        for &code in &self.codes {
            if let Some(count) = counts.get_mut(code as usize) {
                *count += 1;
            }
        }
        counts
    }

    /// Each row's entry in `by_code`.
    pub(crate) fn recoded<T: Copy>(&self, by_code: &[T], missing: T) -> Vec<T> {
        recoded(&self.codes, by_code, missing).collect()
    }

    /// Each row's `meaning`, or the first row and name that has none.
    pub(crate) fn translated<T: Copy>(
        &self,
        missing: T,
        meaning: impl Fn(&str) -> Option<T>,
    ) -> std::result::Result<Vec<T>, (usize, &str)> {
        let by_code: Vec<_> = (self.spellings.iter())
            .map(|name| meaning(name).or_else(|| self.may_be_missing(name).then_some(missing)))
            .collect();
        let is_meaningless = |&code: &u32| matches!(by_code.get(code as usize), Some(None));
        if by_code.iter().any(Option::is_none)
            && let Some(row) = self.codes.iter().position(is_meaningless)
        {
            return Err((row, self.spellings.get(self.codes[row] as usize)));
        }
        let by_code: Vec<_> = by_code.iter().map(|value| value.unwrap_or(missing)).collect();
        Ok(self.recoded(&by_code, missing))
    }
}
