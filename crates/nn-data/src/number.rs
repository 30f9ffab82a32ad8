//! Numbers as people and their programs write them.

use crate::Error;
use crate::error::Place;

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    pub(crate) fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    /// The mark that separates thousands beside this one.
    pub(crate) fn other_mark(self) -> char {
        match self {
            Self::Point => ',',
            Self::Comma => '.',
        }
    }
}

/// The words that mean a missing cell, in any letter case, unless others are given.
pub const DEFAULT_MISSING: [&str; 6] = ["NA", "N/A", "NaN", "null", "?", "#N/A"];

pub(crate) fn is_default_missing(cell: &str) -> bool {
    DEFAULT_MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A finite number with nothing but a sign, a decimal mark and an exponent.
#[inline]
pub(crate) fn plain(cell: &str, decimal: Decimal) -> Option<f64> {
    let value: f64 = match decimal {
        Decimal::Point => fast_float2::parse(cell).ok()?,
        Decimal::Comma => {
            let mut buffer = [0; 32];
            let swapped = buffer.get_mut(..cell.len())?;
            for (to, from) in swapped.iter_mut().zip(cell.bytes()) {
                *to = match from {
                    b',' => b'.',
                    b'.' => b',',
                    other => other,
                };
            }
            fast_float2::parse(swapped).ok()?
        }
    };
    value.is_finite().then_some(value)
}

/// A finite number in any accepted spelling.
pub(crate) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    plain(cell, decimal).or_else(|| parse_shifted(cell, decimal, 0))
}

/// The same, with either decimal mark.
pub(crate) fn parse_either(cell: &str) -> Option<f64> {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma))
}

/// A number in any accepted spelling times `10^shift`, rounded once.
pub(crate) fn parse_shifted(cell: &str, decimal: Decimal, shift: i32) -> Option<f64> {
    if cell.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let ascii: String = cell.chars().map(to_ascii).collect::<Option<_>>()?;
    let (sign, unsigned) = split_sign(&ascii);
    let (mantissa, exponent) = match unsigned.find(['e', 'E', 'd', 'D']) {
        None => (unsigned, 0),
        Some(at) => {
            let (mantissa, exponent) = (&unsigned[..at], &unsigned[at + 1..]);
            // Fortran always writes a mark or a sign; `3D2` is somebody's label.
            let is_label = unsigned[at..].starts_with(['d', 'D'])
                && !mantissa.contains(decimal.mark())
                && !exponent.starts_with(['+', '-']);
            (mantissa, exponent.parse::<i32>().ok().filter(|_| !is_label)?)
        }
    };
    let (whole, fraction) = mantissa.split_once(decimal.mark()).unwrap_or((mantissa, ""));
    let whole = ungrouped(whole, decimal)?;
    if !all_digits(fraction) {
        return None;
    }
    plain(&format!("{sign}{whole}.{fraction}e{}", exponent.saturating_add(shift)), Decimal::Point)
}

/// The ASCII twin of a character that may stand in a number. Every currency becomes `$`.
fn to_ascii(c: char) -> Option<char> {
    match c {
        '\u{2212}' | '\u{2013}' => Some('-'),
        '\u{a0}' | '\u{2009}' | '\u{202f}' => Some(' '),
        '\u{2019}' => Some('\''),
        '€' | '£' | '¥' | '₹' => Some('$'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        _ => c.is_ascii().then_some(c),
    }
}

/// Takes off the currency and the sign, which accountants write as `(5)` or `5-`.
fn split_sign(text: &str) -> (char, &str) {
    fn bare(text: &str) -> &str {
        text.trim_matches(['$', ' '])
    }
    let text = bare(text);
    let negative = (text.strip_prefix('-').or_else(|| text.strip_suffix('-')))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    match negative {
        Some(rest) => ('-', bare(rest)),
        None => ('+', bare(text.strip_prefix('+').unwrap_or(text))),
    }
}

/// The digits of a whole part, whose groups must be of three, or of two as in `12,34,567`.
fn ungrouped(whole: &str, decimal: Decimal) -> Option<String> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.to_owned());
    };
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let is_indian = separator == ',' && middle.iter().all(|group| group.len() == 2);
    let is_grouped = [decimal.other_mark(), ' ', '\''].contains(&separator)
        && groups.iter().all(|group| all_digits(group))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && (is_indian || middle.iter().all(|group| group.len() == 3))
        && last.len() == 3;
    is_grouped.then(|| groups.concat())
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_infinite(cell: &str) -> bool {
    cell.trim_start_matches(['+', '-', '\u{2212}']) == "∞"
        || fast_float2::parse(cell).is_ok_and(f64::is_infinite)
}

/// Whether `cell` is `#DIV/0!` or one of its kin, in any language.
pub(crate) fn is_spreadsheet_error(cell: &str) -> bool {
    let is_excels = cell.len() > 2
        && cell.starts_with('#')
        && !cell.contains(|c: char| c.is_lowercase() || c == ' ')
        && (cell.ends_with(['!', '?']) || cell.bytes().all(|byte| byte == b'#'));
    is_excels || cell.strip_prefix("Err:").is_some_and(|code| code.len() == 3 && all_digits(code))
}

/// Whether `cell` is what a failed calculation leaves in place of a number.
pub(crate) fn is_failed_number(cell: &str) -> bool {
    is_infinite(cell) || is_spreadsheet_error(cell)
}

/// The error for a cell that should have been a number.
pub(crate) fn refusal(place: Place, cell: &str) -> Error {
    let cell = cell.to_owned();
    if is_infinite(&cell) {
        Error::Infinite { place, cell }
    } else if is_spreadsheet_error(&cell) {
        Error::SpreadsheetError { place, cell }
    } else if parse_either(&cell).is_some() {
        Error::UnclearDecimal { place, cell }
    } else {
        Error::NotANumber { place, cell }
    }
}

/// The shortest text that reads back as `value`.
#[inline]
pub(crate) fn shortest(buffer: &mut zmij::Buffer, value: f64) -> &str {
    let text = buffer.format(value);
    text.strip_suffix(".0").unwrap_or(text)
}

/// A number as a label. Zero has one spelling.
pub(crate) fn to_text(value: f64) -> String {
    shortest(&mut zmij::Buffer::new(), value + 0.0).to_owned()
}
