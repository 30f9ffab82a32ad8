//! Working out what separates the cells.

use memchr::{memchr, memchr2};

use super::fields::{ALIGNED, Flaw, NO_SEPARATOR, next_line};
use super::sample::{Row, Sample};
use crate::names::trim;
use crate::{Error, Result, number};

/// The separator that an option names.
pub(super) fn checked(separator: char) -> Result<u8> {
    let is_mark = separator.is_ascii_punctuation() && !"\".+-".contains(separator);
    let is_usable = is_mark || matches!(separator, ' ' | '\t');
    is_usable.then_some(separator as u8).ok_or(Error::BadSeparator { separator })
}

/// The separator in a first line such as `sep=;`, and the length of that line.
pub(super) fn declared(text: &str) -> Option<(u8, usize)> {
    let end = next_line(text, 0)?;
    let line = text[..end].trim_start_matches('"');
    let rest = line.get(4..).filter(|_| line[..4].eq_ignore_ascii_case("sep="))?;
    let separator = checked(rest.chars().next()?).ok()?;
    rest.chars()
        .all(|c| "\"\r\n".contains(c) || c == char::from(separator))
        .then_some((separator, end))
}

/// A separator that cuts the later rows into several cells.
struct Candidate<'a> {
    sample: Sample<'a>,
    /// The share of all rows that have the commonest number of cells.
    regular: f64,
    /// The share of the last rows' cells that are numbers.
    numeric: f64,
}

impl<'a> Candidate<'a> {
    fn of(text: &'a str, separator: u8) -> Option<Self> {
        let sample = Sample::take(text, separator);
        let later = sample.later_rows();
        let cells = later.iter().rev().take(8).flat_map(|row| row.filled().take(32));
        let numeric = share(cells.map(|cell| number::parse_either(cell).is_some()));
        let rows = sample.rows.iter().filter(|row| !row.is_comment());
        let regular = share(rows.map(|row| row.cells.len() == sample.width));
        let cuts = sample.width > 1 || sample.flaw == Some(Flaw::ManyCells);
        cuts.then_some(Self { sample, regular, numeric })
    }

    fn score(&self) -> f64 {
        self.regular + self.numeric
    }

    fn regular_rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.sample.rows.iter().filter(|row| row.cells.len() == self.sample.width)
    }

    /// Whether the separator may be a decimal comma in a file of aligned columns, or the rows
    /// are so ragged that it may be no separator at all.
    fn is_doubtful(&self) -> bool {
        let inside_numbers = |row: &Row<'_>| {
            row.text.as_bytes().windows(3).all(|near| {
                near[1] != b',' || (near[0].is_ascii_digit() && near[2].is_ascii_digit())
            })
        };
        let later = self.sample.later_rows();
        share(later.iter().map(|row| row.cells.len() == self.sample.width)) < 0.9
            || (self.sample.rest.separator == b',' && self.regular_rows().all(inside_numbers))
    }

    /// Whether this cuts up a single column of numbers such as `1,5` under a name.
    fn cuts_numbers(&self) -> bool {
        let mut rows = self.sample.rows.iter().filter(|row| !row.is_comment());
        rows.next().is_some_and(|header| header.cells.len() == 1)
            && rows
                .all(|row| row.cells.len() == 1 || number::parse_either(trim(row.text)).is_some())
    }
}

fn share(cases: impl Iterator<Item = bool>) -> f64 {
    let (hits, all) = cases.fold((0, 0), |(hits, all), hit| (hits + u32::from(hit), all + 1));
    f64::from(hits) / f64::from(all.max(1))
}

/// The first rows of `text`, cut by the separator that gives the most regular rows and the most
/// numbers.
pub(super) fn detect(text: &str) -> Sample<'_> {
    // Of equals the last wins: a comma is the likeliest to be part of a cell.
    let marked = (b",|;\t".iter())
        .filter(|&&separator| memchr(separator, text.as_bytes()).is_some())
        .filter_map(|&separator| Candidate::of(text, separator))
        .max_by(|a, b| a.score().total_cmp(&b.score()));
    let may_be_aligned = memchr2(b' ', b'\t', text.as_bytes()).is_some()
        && marked.as_ref().is_none_or(Candidate::is_doubtful);
    let aligned = may_be_aligned.then(|| Candidate::of(text, ALIGNED)).flatten().filter(|spaces| {
        // A single column of names has spaces too.
        let is_table = spaces.numeric > 0.5
            || spaces.regular == 1.0
            || (spaces.sample.width > 2 && spaces.regular > 0.5);
        is_table && marked.as_ref().is_none_or(|marked| spaces.score() > marked.score())
    });
    match aligned.or(marked) {
        Some(best) if !best.cuts_numbers() => best.sample,
        _ => Sample::take(text, NO_SEPARATOR),
    }
}
