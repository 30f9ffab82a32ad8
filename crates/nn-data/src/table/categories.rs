//! Merging the spellings of each label.

use std::cmp::Ordering;

use super::Labels;
use crate::names::{composed, key, numeric_value, trim};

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
    /// Those of `labels`, which have `counts` rows with each code.
    pub(crate) fn of(labels: &Labels, counts: &[usize], match_case: bool) -> Self {
        let name = |code: usize| labels.spellings().get(code);
        let used = (0..counts.len()).filter(|&code| counts[code] > 0);
        let (doubtful, mut kept): (Vec<_>, Vec<_>) =
            used.partition(|&code| labels.may_be_missing(name(code)));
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
