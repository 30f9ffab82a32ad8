//! Results in words: labelled lines, small tables and notes.

use std::fmt;

/// What a job has to say, for any medium to lay out. It prints as aligned plain text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    /// Each fact's label and text.
    pub facts: Vec<(String, String)>,
    /// Tables that follow the facts.
    pub tables: Vec<TextTable>,
    /// Sentences that deserve attention.
    pub notes: Vec<String>,
}

/// A small table of text, whose first row is its header.
#[derive(Debug, Clone, PartialEq)]
pub struct TextTable {
    /// What it shows.
    pub title: String,
    /// The cells.
    pub rows: Vec<Vec<String>>,
}

impl Summary {
    pub(crate) fn fact(&mut self, label: &str, text: impl Into<String>) {
        self.facts.push((label.to_owned(), text.into()));
    }

    pub(crate) fn table(
        &mut self,
        title: &str,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let header = header.iter().map(|&cell| cell.to_owned()).collect();
        self.tables.push(TextTable {
            title: title.to_owned(),
            rows: [header].into_iter().chain(rows).collect(),
        });
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts: Vec<_> =
            self.facts.iter().map(|(label, text)| vec![label.clone(), text.clone()]).collect();
        write_aligned(f, "", &facts)?;
        for table in &self.tables {
            writeln!(f, "\n{}", printable(&table.title))?;
            write_aligned(f, "  ", &table.rows)?;
        }
        if !self.notes.is_empty() && !self.facts.is_empty() {
            writeln!(f)?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {}", printable(note)))
    }
}

fn write_aligned(f: &mut fmt::Formatter<'_>, indent: &str, rows: &[Vec<String>]) -> fmt::Result {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        widths
            .iter_mut()
            .zip(row)
            .for_each(|(width, cell)| *width = cell.chars().count().clamp(*width, 80));
    }
    for row in rows {
        let cells =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}", printable(cell)));
        writeln!(f, "{indent}{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

/// Users' names may hold line breaks or escape codes, which must not reach a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `value` to four significant digits, with an exponent only if it is very large or small.
pub fn figure(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-4..1e7).contains(&size) {
        return format!("{value:.3e}");
    }
    let decimals = if size == 0.0 { 0 } else { (3 - size.log10().floor() as i32).max(0) as usize };
    let text = format!("{:.decimals$}", value + 0.0);
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A share as a percentage with one decimal.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A number with commas between its thousands.
pub fn whole(count: usize) -> String {
    match count {
        0..1_000 => count.to_string(),
        _ => format!("{},{:03}", whole(count / 1_000), count % 1_000),
    }
}

/// A number of things, such as `1 row` or `1,030 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 {
        ""
    } else if noun.ends_with('s') {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{ending}", whole(count))
}

/// Names separated by commas; of many, the first few and the last.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const MOST: usize = 12;
    let names: Vec<S> = names.into_iter().collect();
    let join = |names: &[S]| names.iter().map(S::as_ref).collect::<Vec<_>>().join(", ");
    match names.len() {
        0..=MOST => join(&names),
        count => format!(
            "{}, … {} ({} in all)",
            join(&names[..4]),
            names[count - 1].as_ref(),
            whole(count)
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_four_digits() {
        let values = [0.0, -0.0, 100.0, 4.56789, -0.00123456, 123456.7, 1.5e-7];
        assert_eq!(
            values.map(figure),
            ["0", "0", "100", "4.568", "-0.001235", "123457", "1.500e-7"]
        );
        assert_eq!(
            [counted(1, "row"), counted(1_002_030, "class")],
            ["1 row", "1,002,030 classes"]
        );
    }
}
