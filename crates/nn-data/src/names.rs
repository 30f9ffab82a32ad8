//! Matching names and labels as people type them.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use crate::number::{self, Decimal};
use crate::{Error, Result};

/// `text` without the spaces, control codes and invisible marks at its ends.
pub(crate) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim_matches(|c: char| {
            c <= ' ' || c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
        }),
    }
}

/// `text` with each accent joined to its letter.
pub(crate) fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// The value of a name or label that is a plain number.
pub(crate) fn numeric_value(text: &str) -> Option<f64> {
    let value =
        number::plain(text, Decimal::Point).or_else(|| number::plain(text, Decimal::Comma))?;
    // Two such codes could round to one value.
    let is_long_code = text.len() > 15 && text.bytes().all(|byte| byte.is_ascii_digit());
    (!is_long_code).then_some(value)
}

/// What all spellings of a name or label share: `400` and `400.0`, or `Air temp.` and `air_temp`.
pub(crate) fn key(text: &str) -> String {
    let text = trim(text);
    if let Some(value) = numeric_value(text) {
        return number::to_text(value);
    }
    let word = text.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphabetic));
    let text = word.unwrap_or(text).replace('_', " ");
    if text.is_ascii() { text } else { text.nfkc().collect() }.to_lowercase()
}

/// A list of names to look things up in: by exact spelling first, and then by [`key`].
pub(crate) struct Index<'a> {
    names: Vec<&'a str>,
    exact: HashMap<&'a str, usize>,
    by_key: OnceLock<HashMap<String, Vec<usize>>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.into_iter().collect();
        // In reverse, so that the first of two equal names stays.
        let exact = names.iter().enumerate().rev().map(|(at, &name)| (name, at)).collect();
        Self { names, exact, by_key: OnceLock::new() }
    }

    pub(crate) fn name(&self, at: usize) -> &str {
        self.names[at]
    }

    /// The positions that `name` could mean.
    pub(crate) fn matches(&self, name: &str) -> &[usize] {
        let exact = self.exact.get(name).or_else(|| self.exact.get(&*composed(trim(name))));
        if let Some(at) = exact {
            return std::slice::from_ref(at);
        }
        let by_key = self.by_key.get_or_init(|| {
            let mut by_key = HashMap::<_, Vec<_>>::default();
            for (at, name) in self.names.iter().enumerate() {
                if self.exact[name] == at {
                    by_key.entry(key(name)).or_default().push(at);
                }
            }
            by_key
        });
        by_key.get(&key(name)).map_or(&[], Vec::as_slice)
    }

    /// The one column of `file` that `name` means.
    pub(crate) fn find(&self, file: &str, name: &str) -> Result<usize> {
        match self.matches(name) {
            [] => Err(self.absent(file, name)),
            [at] => Ok(*at),
            several => Err(Error::UnclearColumn {
                file: file.to_owned(),
                name: name.to_owned(),
                columns: several.iter().map(|&at| self.names[at].to_owned()).collect(),
            }),
        }
    }

    /// A column for each of `names`, if it has one. No column serves two names.
    pub(crate) fn assign(&self, names: &[&str]) -> Vec<Option<usize>> {
        let mut taken = vec![false; self.names.len()];
        for &at in names.iter().filter_map(|name| self.exact.get(name)) {
            taken[at] = true;
        }
        let column_for = |&name: &&str| match *self.matches(name) {
            [at] if self.names[at] == name || !std::mem::replace(&mut taken[at], true) => Some(at),
            _ => None,
        };
        names.iter().map(column_for).collect()
    }

    /// Why [`Self::assign`] found no column for `name`.
    pub(crate) fn unassigned(&self, file: &str, name: &str) -> Error {
        self.find(file, name).err().unwrap_or_else(|| self.absent(file, name))
    }

    /// The columns that a comma-separated list of names, ranges and patterns means, each once.
    pub(crate) fn select(&self, file: &str, list: &str) -> Result<Vec<usize>> {
        let items: Vec<_> = list.split(',').collect();
        let mut chosen = Vec::new();
        let mut next = 0;
        while next < items.len() {
            // A name may itself hold commas, so the longest run of items that is a name wins.
            let longest = (items.len() - next).min(4);
            let (count, item) = (2..=longest)
                .rev()
                .map(|count| (count, Cow::Owned(items[next..next + count].join(","))))
                .find(|(_, joined)| {
                    self.matches(joined).len() == 1 && numeric_value(joined).is_none()
                })
                .unwrap_or((1, Cow::Borrowed(items[next])));
            if !trim(&item).is_empty() {
                chosen.extend(self.expand(file, &item)?);
            }
            next += count;
        }
        let mut seen = vec![false; self.names.len()];
        chosen.retain(|&at| !std::mem::replace(&mut seen[at], true));
        Ok(chosen)
    }

    fn expand(&self, file: &str, item: &str) -> Result<Vec<usize>> {
        if self.matches(item).is_empty() {
            if item.contains('*') {
                let pattern = WildMatch::new(&key(item));
                let fits = |name: &str| pattern.matches(name) || pattern.matches(&key(name));
                let all = 0..self.names.len();
                let found: Vec<_> = all.filter(|&at| fits(self.names[at])).collect();
                return if found.is_empty() { Err(self.absent(file, item)) } else { Ok(found) };
            }
            let mut cuts = item.match_indices(':').map(|(at, _)| (&item[..at], &item[at + 1..]));
            let named = cuts.clone().find(|(first, _)| !self.matches(first).is_empty());
            if let Some((first, last)) = named.or_else(|| cuts.next()) {
                let (first, last) = (self.find(file, first)?, self.find(file, last)?);
                return Ok((first.min(last)..=first.max(last)).collect());
            }
        }
        Ok(vec![self.find(file, item)?])
    }

    fn absent(&self, file: &str, name: &str) -> Error {
        let start = |text: &str| key(text).chars().take(64).collect::<String>();
        let wanted = start(name);
        let likeness = |other: &str| {
            let other = start(other);
            let is_part = wanted.len() > 2 && other.contains(&wanted);
            let spelling = strsim::normalized_damerau_levenshtein(&wanted, &other);
            if is_part { 0.5 + spelling / 2.0 } else { spelling }
        };
        let nearest = (self.names.iter().rev())
            .map(|&other| (likeness(other), other))
            .filter(|&(likeness, _)| likeness > 0.5)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        Error::NoSuchColumn {
            file: file.to_owned(),
            name: name.to_owned(),
            nearest: nearest.map(|(_, name)| name.to_owned()),
            columns: self.names.iter().map(|&name| name.to_owned()).collect(),
        }
    }
}

/// The position in `names` that `name` means, despite letter case, outer spaces, Unicode
/// composition and the spelling of a number. An exact spelling wins.
pub fn position_of(names: &[String], name: &str) -> Option<usize> {
    match Index::new(names.iter().map(String::as_str)).matches(name) {
        [at] => Some(*at),
        _ => None,
    }
}
