//! Naming the columns.

use std::borrow::Cow;

use foldhash::HashMap;

use super::fields::ALIGNED;
use super::layout::{Layout, is_rule};
use super::sample::{Row, Sample};
use super::units::unbracketed;
use crate::Tag;
use crate::error::quoted;
use crate::names::{composed, trim};
use crate::write::unguarded;

/// A column of the file.
pub(super) struct Heading {
    pub(super) name: String,
    pub(super) unit: Option<String>,
    pub(super) tag: Tag,
    /// Its place among the cells of a row.
    pub(super) position: usize,
}

/// The columns, without those that have neither a name nor any content.
pub(super) fn headings(
    sample: &Sample<'_>,
    layout: &Layout<'_>,
    remarks: &mut Vec<String>,
) -> Vec<Heading> {
    let data = &sample.rows[layout.first_data..];
    let has_content = |position: usize| {
        data.iter().any(|row| row.cells.len() <= sample.width && !row.cell(position).is_empty())
    };
    let by_position = |position: usize| Heading {
        name: (position + 1).to_string(),
        unit: None,
        tag: Tag::Plain,
        position,
    };
    let Some((at, names)) = &layout.header else {
        return (0..sample.width).map(by_position).collect();
    };

    let mut names = names.clone();
    if sample.rows[*at].is_comment() {
        names[0] = Cow::Owned(without_comment_mark(&names[0]).to_owned());
    }
    let shift = usize::from(
        names.len() + 1 == sample.width
            && has_content(names.len())
            && has_row_names(data, sample.rest.separator),
    );
    let mut headings: Vec<Heading> = Vec::new();
    for position in 0..names.len() + shift {
        let given = position.checked_sub(shift);
        let name = given.map_or("", |at| unguarded(&names[at]));
        if name.is_empty() && !has_content(position) {
            continue;
        }
        let unit = layout.units.zip(given).map(|(row, at)| sample.rows[row].cell(at));
        let unit =
            unit.map(|unit| trim(unbracketed(unit).unwrap_or(unit))).filter(|unit| !is_rule(unit));
        let is_index = name.starts_with("Unnamed: 0") || (name.is_empty() && headings.is_empty());
        headings.push(Heading {
            name: if name.is_empty() { by_position(position).name } else { one_line(name) },
            unit: unit.map(composed),
            tag: if is_index { Tag::Index } else { Tag::Plain },
            position,
        });
    }
    number_repeats(&mut headings, remarks);
    headings
}

/// NumPy writes its header as a comment, but `#` and `# of teeth` are names.
fn without_comment_mark(name: &str) -> &str {
    let bare = trim(name.trim_start_matches('#'));
    if bare.is_empty() || bare.starts_with("of ") { name } else { bare }
}

/// A name that was wrapped in its spreadsheet cell, as it would be typed.
fn one_line(name: &str) -> String {
    composed(&name.split(['\n', '\r']).map(str::trim).collect::<Vec<_>>().join(" "))
}

/// Whether the rows start with names of their own, for which R writes no heading. An unquoted
/// decimal comma also gives a row one cell too many, and must not pass for that.
fn has_row_names(data: &[Row<'_>], separator: u8) -> bool {
    let names: foldhash::HashSet<_> = data.iter().map(|row| row.cell(0)).collect();
    let is_name = |row: &Row<'_>| {
        row.text.starts_with('"')
            || (separator != b',' && (separator == ALIGNED || !row.cell(0).contains(['.', ','])))
    };
    names.len() == data.len() && data.iter().all(is_name)
}

/// Renames the second `x` to `x_2`, and so on.
fn number_repeats(headings: &mut [Heading], remarks: &mut Vec<String>) {
    let mut uses: HashMap<_, _> =
        headings.iter().map(|heading| (heading.name.clone(), 0)).collect();
    let mut first_repeat = None;
    for heading in headings {
        let mut count = uses[&heading.name] + 1;
        let numbered = |count: usize| format!("{}_{count}", heading.name);
        while count > 1 && uses.contains_key(&numbered(count)) {
            count += 1;
        }
        uses.insert(heading.name.clone(), count);
        if count > 1 {
            let name = numbered(count);
            first_repeat.get_or_insert_with(|| (quoted(&heading.name), quoted(&name)));
            uses.insert(name.clone(), 1);
            heading.name = name;
        }
    }
    if let Some((name, numbered)) = first_repeat {
        remarks
            .push(format!("repeated column names are numbered: the second {name} is {numbered}"));
    }
}

/// How many cells a row must have. Spreadsheets may leave off empty cells at the end, so a row
/// can stop before columns that other rows have, and mostly leave empty.
pub(super) fn required_cells(headings: &[Heading], data: &[Row<'_>], separator: u8) -> usize {
    const MOST_OPTIONAL: usize = 32;
    let is_optional = |heading: &&Heading| {
        let filled = data.iter().filter(|row| !row.cell(heading.position).is_empty()).count();
        separator != ALIGNED
            && 2 * filled < data.len()
            && data.iter().any(|row| row.cells.len() > heading.position)
    };
    let optional = headings.iter().rev().take(MOST_OPTIONAL).take_while(is_optional).count();
    headings[..headings.len() - optional].last().map_or(1, |last| last.position + 1)
}
