//! Finding the header, the units and the first row of data among a file's first rows.

use std::borrow::Cow;

use foldhash::HashSet;

use super::fields::ALIGNED;
use super::format::Missing;
use super::sample::{Row, Sample};
use super::units::{is_unit, split_unit, unbracketed};
use crate::{dates, number};

/// Which rows of a sample are what.
pub(super) struct Layout<'a> {
    /// The position of the header, and its cells.
    pub(super) header: Option<(usize, Vec<Cow<'a, str>>)>,
    pub(super) units: Option<usize>,
    pub(super) first_data: usize,
}

impl Layout<'_> {
    /// The table's first row.
    pub(super) fn top(&self) -> usize {
        self.header.as_ref().map_or(self.first_data, |(at, _)| *at)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Nothing,
    /// A number, a date or a time.
    Value,
    Word,
}

/// What the later rows of a sample show the table to be like.
pub(super) struct Body<'s, 'a> {
    sample: &'s Sample<'a>,
    later: Vec<&'s Row<'a>>,
    missing: &'s Missing,
    /// The columns that hold values.
    valued: Vec<usize>,
    /// The columns that hold anything.
    live: Vec<usize>,
}

impl<'s, 'a> Body<'s, 'a> {
    pub(super) fn of(sample: &'s Sample<'a>, missing: &'s Missing) -> Self {
        let later = sample.later_rows();
        let mut body = Self { sample, later, missing, valued: vec![], live: vec![] };
        for column in 0..sample.width {
            let cells = body.later.iter().rev().map(|row| row.cell(column));
            let mut filled = cells.filter(|cell| !cell.is_empty()).take(9).peekable();
            if filled.peek().is_some() {
                body.live.push(column);
            }
            let (values, words) = body.count(filled);
            if values > 0 && values >= words {
                body.valued.push(column);
            }
        }
        body
    }

    /// Finds the layout. `starts_at_top` says that nothing stands above the table.
    pub(super) fn layout(&self, has_header: Option<bool>, starts_at_top: bool) -> Layout<'a> {
        let rows = &self.sample.rows;
        let first_values = rows.iter().position(|row| self.holds_data(row));
        let first_full = || {
            let is_full = |row: &Row<'_>| self.names_in(row).is_some();
            let plain = rows.iter().position(|row| !row.is_comment() && is_full(row));
            // A header may start with a column named `#`.
            let hashed = rows.iter().position(|row| row.cell(0) == "#" && is_full(row));
            plain.into_iter().chain(hashed).min().unwrap_or(0)
        };
        let wordy = first_values.and_then(|end| {
            let insists = has_header == Some(true);
            self.header_above(end).or((0..end).rfind(|&at| insists && self.could_name_columns(at)))
        });
        let top = match (starts_at_top, wordy, first_values) {
            (true, ..) => 0,
            (_, Some(header), _) => header,
            (_, None, Some(data)) => self.start_of_data(data),
            (_, None, None) => first_full(),
        };
        let is_header = has_header.unwrap_or_else(|| {
            first_values != Some(top) && !self.is_data(top) || self.is_numeric_header(top)
        });
        if !is_header {
            return Layout { header: None, units: None, first_data: top };
        }
        let names = self.names_in(&rows[top]).unwrap_or_else(|| rows[top].cells.clone());
        let below = rows[top + 1..].iter().take(3);
        let notes = below.take_while(|row| self.describes_columns(row)).count();
        let units =
            (top + 1..=top + notes).find(|&at| rows[at].filled().any(|cell| !is_rule(cell)));
        Layout { header: Some((top, names)), units, first_data: top + 1 + notes }
    }

    fn content(&self, cell: &str) -> Content {
        if self.missing.is_word(cell) {
            Content::Nothing
        } else if number::parse_either(split_unit(cell).map_or(cell, |(number, _)| number))
            .is_some()
            || number::is_failed_number(cell)
            || dates::is_date_or_time(cell)
        {
            Content::Value
        } else {
            Content::Word
        }
    }

    /// The numbers of values and of words.
    fn count<'c>(&self, cells: impl Iterator<Item = &'c str>) -> (usize, usize) {
        cells.map(|cell| self.content(cell)).fold((0, 0), |(values, words), content| {
            (
                values + usize::from(content == Content::Value),
                words + usize::from(content == Content::Word),
            )
        })
    }

    fn valued_cells<'r>(&self, row: &'r Row<'_>) -> impl Iterator<Item = &'r str> {
        self.valued.iter().map(|&column| row.cell(column))
    }

    /// Whether `row` is about as wide as the table, and mostly has values where the table does.
    fn holds_data(&self, row: &Row<'_>) -> bool {
        let is_note = row.is_comment() && !self.later[0].is_comment();
        if is_note || 2 * row.cells.len() <= self.sample.width {
            return false;
        }
        let (values, words) = self.count(self.valued_cells(row));
        // An export's detail, such as `Operator:,7` or `Points,500,,,`.
        let is_detail = row.filled().next().is_some_and(|first| first.ends_with([':', '=']))
            || (2 * row.filled().count() <= self.live.len() && !self.repeats_a_label(row));
        values > words && !is_detail
    }

    /// Whether `row` has, in a column of text, a label that the later rows have there too.
    fn repeats_a_label(&self, row: &Row<'_>) -> bool {
        let mut texts =
            self.live.iter().filter(|column| self.valued.binary_search(column).is_err());
        texts.any(|&column| {
            let is_same = |other: &&Row<'_>| {
                other.start != row.start && other.cell(column) == row.cell(column)
            };
            !row.cell(column).is_empty() && self.later.iter().any(is_same)
        })
    }

    /// Whether the row at `at` has no word where the table has values.
    fn is_data(&self, at: usize) -> bool {
        let row = &self.sample.rows[at];
        !self.valued.is_empty()
            && row.cells.len() == self.sample.width
            && !row.is_comment()
            && self.count(self.valued_cells(row)).1 == 0
    }

    /// In a table with no header, rows that are mostly missing may precede the first full one.
    fn start_of_data(&self, first_values: usize) -> usize {
        let is_sparse = |&at: &usize| {
            let row = &self.sample.rows[at];
            self.is_data(at) && row.filled().all(|cell| self.content(cell) != Content::Word)
        };
        (0..first_values).rev().take_while(is_sparse).last().unwrap_or(first_values)
    }

    /// The cells of `row` as names, if it has enough of them to be the header.
    fn names_in(&self, row: &Row<'a>) -> Option<Vec<Cow<'a, str>>> {
        let width = self.sample.width;
        let mut names = row.cells.clone();
        if self.sample.rest.separator == ALIGNED {
            if names.len() > width && names[0] == "#" {
                names.remove(0);
            }
            if names.len() > width {
                // Names with spaces in them are set off by wider gaps.
                let parts = row.text.split("  ").flat_map(|part| part.split('\t')).map(str::trim);
                names = parts.filter(|part| !part.is_empty()).map(Cow::Borrowed).collect();
            }
            // R and pandas leave out the name of the first column, which names the rows.
            let lacks_index = names.len() + 1 == width && row.text.starts_with(['"', ' ']);
            return (names.len() == width || lacks_index).then_some(names);
        }
        let filled = row.filled().count();
        let is_corner = filled == 1 && self.live.len() == 2 && row.cell(self.live[0]).is_empty();
        let is_full = 2 * filled > self.live.len() && (!row.is_comment() || names.len() >= width);
        (is_full || is_corner).then_some(names)
    }

    fn could_name_columns(&self, at: usize) -> bool {
        !self.is_data(at) && self.names_in(&self.sample.rows[at]).is_some()
    }

    /// The header among the rows above the data, where titles, names of groups of columns and
    /// units may stand as well.
    fn header_above(&self, end: usize) -> Option<usize> {
        let rows = &self.sample.rows;
        let could_be_header = |&at: &usize| {
            // A column's name can be one of its labels, such as `control`, by chance.
            let cells = || self.valued_cells(&rows[at]);
            let words: HashSet<_> =
                cells().filter(|cell| self.content(cell) == Content::Word).collect();
            let is_all_names =
                words.len() > 1 && words.len() == cells().count() && !is_mistyped_data(cells());
            self.could_name_columns(at) && (is_all_names || !self.repeats_a_label(&rows[at]))
        };
        let mut candidates = (0..end).rev().filter(could_be_header);
        let mut best = candidates.next()?;
        while let Some(at) =
            candidates.next().filter(|&at| at + 1 == best && !rows[best].follows_gap)
            && self.heads(&rows[at], &rows[best])
        {
            best = at;
        }
        Some(best)
    }

    /// Whether `upper` is likelier to be the header than the row just below it.
    fn heads(&self, upper: &Row<'a>, lower: &Row<'a>) -> bool {
        if looks_like_units(lower) || is_mistyped_data(self.valued_cells(lower)) {
            return true;
        }
        let is_reading =
            |word: &str| word.contains(['.', ',']) && number::parse_either(word).is_some();
        if self.live.len() == 1 && lower.filled().flat_map(str::split_whitespace).any(is_reading) {
            return true;
        }
        let has_values = |row: &Row<'_>| self.count(self.valued_cells(row)).0 > 0;
        let is_as_wide = upper.cells.len().abs_diff(lower.cells.len()) <= 1;
        if !is_as_wide || has_values(upper) != has_values(lower) {
            return is_as_wide && has_values(lower);
        }
        let distinct = |row: &Row<'a>| {
            let names = self.names_in(row).unwrap_or_default();
            names.iter().filter(|name| !is_rule(name)).collect::<HashSet<_>>().len()
        };
        // `Operator,Smith` above two columns, or any title above aligned ones, can be as full as
        // a header.
        let is_no_title = self.live.len() > 2
            && (self.sample.rest.separator != ALIGNED
                || lower.filled().any(|cell| cell.len() > 1 && is_unit(cell)));
        let wins_tie = !upper.is_comment() && (is_no_title || lower.is_comment());
        distinct(upper) + usize::from(wins_tie) > distinct(lower)
    }

    /// Whether a row under the header holds units or other notes on the columns, and no data.
    fn describes_columns(&self, row: &Row<'_>) -> bool {
        let is_word = |cell: &str| self.content(cell) == Content::Word;
        let has_values =
            row.filled().any(|cell| cell != "1" && self.content(cell) == Content::Value);
        // One word among the values is more likely a bad cell, unless it is a known unit.
        let words: HashSet<_> = self.valued_cells(row).filter(|cell| is_word(cell)).collect();
        let is_plain = words.len() > 1 || (!words.is_empty() && looks_like_units(row));
        is_plain
            && !has_values
            && !is_mistyped_data(self.valued_cells(row))
            && !self.repeats_a_label(row)
    }

    /// Whether the row at `at`, though mostly numbers, names the columns as wavelengths do.
    fn is_numeric_header(&self, at: usize) -> bool {
        let (row, below) = (&self.sample.rows[at], &self.sample.rows[at + 1..]);
        let Some(next) = below.first() else { return false };
        let is_name = |cell: &str| {
            self.content(cell) == Content::Word && cell.starts_with(char::is_alphabetic)
        };
        let has_units =
            |row: &Row<'_>| self.valued_cells(row).any(|cell| split_unit(cell).is_some());
        if self.valued_cells(row).any(is_name) || (has_units(row) && !below.iter().any(has_units)) {
            return true;
        }
        let numbered = self
            .valued
            .iter()
            .filter_map(|&column| Some((column, number::parse_either(row.cell(column))?)));
        let (columns, names): (Vec<_>, Vec<_>) = numbered.unzip();
        let value = |row: &Row<'_>, column: usize| number::parse_either(row.cell(column));
        let is_monotone = names.is_sorted_by(|a, b| a < b) || names.is_sorted_by(|a, b| a > b);
        if names.len() < 2 || !is_monotone {
            return false;
        }
        let has_corner = row.cell(0).is_empty() && below.iter().all(|row| !row.cell(0).is_empty());
        let stands_out = columns.iter().zip(&names).all(|(&column, name)| {
            below
                .iter()
                .filter_map(|row| value(row, column))
                .all(|cell| 10.0 * cell.abs() < name.abs())
        });
        let next: Vec<_> = columns.iter().filter_map(|&column| value(next, column)).collect();
        let counts_columns =
            names[..2] == [0.0, 1.0] && next.iter().any(|cell| cell.fract() != 0.0);
        let is_scale = (names.len() >= 5 || counts_columns) && is_even(&names) && !is_even(&next);
        let are_years = is_even(&names)
            && names.iter().all(|year| (1900.0..2100.0).contains(year) && year.fract() == 0.0);
        has_corner
            || is_scale
            || (are_years && !is_even(&next))
            || (stands_out && (names.len() >= 3 || below.len() >= 3))
    }
}

/// Whether the steps between `values` are all within a fifth of the first, which is not zero.
fn is_even(values: &[f64]) -> bool {
    let [first, second, _, ..] = values else { return false };
    let step = second - first;
    values.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 0.2 * step.abs())
}

/// Whether `cell` is empty or a line, such as `-` for no unit or `-----` under a header.
pub(super) fn is_rule(cell: &str) -> bool {
    cell.chars().all(|c| "-–—=:".contains(c))
}

fn looks_like_units(row: &Row<'_>) -> bool {
    let is_one = |cell: &&str| is_rule(cell) || is_unit(cell) || unbracketed(cell).is_some();
    2 * row.filled().filter(is_one).count() > row.filled().count()
}

/// Whether most of the cells start like numbers, as `9O0` and `<0.1` do.
fn is_mistyped_data<'c>(cells: impl Iterator<Item = &'c str>) -> bool {
    let starts_like_number = |cell: &str| {
        cell.trim_start_matches(['-', '<', '>', '~', ' ']).starts_with(|c: char| c.is_ascii_digit())
            && cell != "1"
            && !is_unit(cell)
    };
    let votes = cells
        .filter(|cell| !cell.is_empty())
        .map(|cell| if starts_like_number(cell) { 1 } else { -1 });
    votes.sum::<i64>() >= 0
}
