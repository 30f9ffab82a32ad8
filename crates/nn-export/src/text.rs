//! Numbers and users' names, as they stand in source text.

use std::collections::HashSet;

use nn_model::data::Bounds;

/// The shortest text that reads back as `value`, with an exponent if it is very large or small.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        1e-5..1e15 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// `value` to so many significant digits.
pub(crate) fn round_to(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The number with the fewest digits within `slack` of `value`.
pub(crate) fn round_within(value: f64, slack: f64) -> f64 {
    let mut rounded = (1..17).map(|digits| round_to(value, digits));
    rounded.find(|rounded| (rounded - value).abs() <= slack).unwrap_or(value)
}

/// A covered range, for people to read.
pub(crate) fn range(Bounds { low, high }: Bounds) -> String {
    let [low, high] = [low, high].map(|end| number(round_within(end, (high - low) / 2000.0)));
    format!("{low} to {high}")
}

/// `text` in double quotes on one line, with escapes for whatever cannot be seen.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.escape_debug().to_string().replace("\\'", "'"))
}

/// A column's quoted name, and its unit if it has one.
pub(crate) fn with_unit(name: &str, unit: Option<&str>) -> String {
    quoted(name) + &unit.map_or(String::new(), |unit| format!(" in {}", quoted(unit)))
}

/// The words of `text` that `keeps` allows, joined by underscores. A leading sign is spelt out.
pub(crate) fn words(text: &str, keeps: fn(char) -> bool) -> String {
    const LONGEST: usize = 32;
    let sign = [('-', "minus"), ('+', "plus")].into_iter().filter(|sign| text.starts_with(sign.0));
    let words = text.split(|letter| !keeps(letter)).filter(|word| !word.is_empty());
    let joined = sign.map(|sign| sign.1).chain(words).collect::<Vec<_>>().join("_");
    joined.chars().take(LONGEST).collect()
}

/// `items` with `separator` between them, on lines that start with `indent` after the first.
pub(crate) fn wrapped(
    items: impl IntoIterator<Item = String>,
    separator: &str,
    indent: &str,
) -> String {
    const WIDTH: usize = 84;
    let (mut text, mut column) = (String::new(), 0);
    for item in items {
        let length = item.chars().count() + separator.len();
        if column > 0 && column + length > WIDTH {
            text.extend([separator.trim_end(), "\n", indent]);
            column = 0;
        } else if column > 0 {
            text.push_str(separator);
        }
        text.push_str(&item);
        column += length;
    }
    text
}

/// Hands out names that differ from each other.
#[derive(Default)]
pub(crate) struct Names {
    taken: HashSet<String>,
    clashes: usize,
}

impl Names {
    /// `wanted`, with a number after it if it is taken.
    pub(crate) fn claim(&mut self, wanted: &str) -> String {
        /// Past this, numbers go on from the last clash, so that many equal names cost no more.
        const NEAR: usize = 9;
        let (mut name, mut suffix) = (wanted.to_owned(), 1);
        while !self.taken.insert(name.clone()) {
            self.clashes += 1;
            suffix = if suffix < NEAR { suffix + 1 } else { self.clashes };
            name = format!("{wanted}_{suffix}");
        }
        name
    }
}
