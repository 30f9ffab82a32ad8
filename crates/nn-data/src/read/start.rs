//! Opening a file: everything that is settled from its start.

use super::fields::{Flaw, count_line_ends, next_line};
use super::format::{Missing, formats};
use super::grid::Shape;
use super::header::{headings, required_cells};
use super::layout::{Body, Layout};
use super::parser::Parser;
use super::sample::Sample;
use super::text::Text;
use super::{ReadAs, ReadOptions, Reader, Source, dialect};
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES};
use crate::{Error, Result, Tag, number};

/// How much text dialect and layout are settled from.
const HEAD_BYTES: usize = 1 << 20;

impl Reader {
    /// Opens a table, and settles its dialect and layout from the first megabyte.
    ///
    /// # Errors
    /// If it cannot be read, is not text, is empty or is past a [limit](crate::limits).
    pub fn open(source: Source, options: &ReadOptions) -> Result<Self> {
        let mut text = Text::open(source, options)?;
        skip_lines(&mut text, options.skip.unwrap_or(0))?;
        fill_head(&mut text)?;
        let separator = given_separator(&mut text, options)?;
        let whole_lines = text.buffer.rfind(['\n', '\r']).filter(|_| !text.is_complete);
        let head = &text.buffer[..whole_lines.unwrap_or(text.buffer.len())];
        let mut sample = match separator {
            Some(separator) => Sample::take(head, separator),
            None => dialect::detect(head),
        };
        // A later flaw is met again when its row is read, unless the head merely ends inside it.
        if let Some(flaw) = sample.flaw.filter(|_| sample.rows.len() < 2) {
            return Err(flaw.at(text.place(text.line + sample.rest.line)));
        }
        if sample.rows.is_empty() {
            return Err(Error::NoRows { file: text.file });
        }

        let missing = Missing::new(options.missing.as_deref());
        let layout = Body::of(&sample, &missing).layout(options.header, options.skip.is_some());
        let top_line = text.line + sample.rows[layout.top()].line;
        let mut remarks = layout_remarks(&sample, &layout, top_line, options);
        sample.drop_remarks(layout.first_data);
        let headings = headings(&sample, &layout, &mut remarks);
        if headings.len() > MAX_COLUMNS {
            return Err(Flaw::ManyCells.at(text.place(top_line)));
        }
        let data = &sample.rows[layout.first_data..];
        let separator = sample.rest.separator;
        let formats = formats(&sample, data, &headings, &missing, options.decimal);

        let required_cells =
            if options.pad_rows { 1 } else { required_cells(&headings, data, separator) };
        // Empty rows under the header may count, so the rows start right there.
        let above = layout.header.as_ref().map(|_| &sample.rows[layout.first_data - 1]);
        let first = data.first().map_or(sample.rest.at, |row| row.start);
        text.take(above.map_or(first, |row| row.start + row.text.len()));

        let shape = Shape {
            separator,
            width: headings.last().map_or(1, |last| last.position + 1),
            required_cells,
            allows_margin_notes: text.is_sheet,
            // In a table of one column, `""` is how other programs write a missing cell.
            keeps_empty_rows: headings.len() == 1,
        };
        let wanted = (0..headings.len()).map(|column| (column, ReadAs::Inferred)).collect();
        let parser = Parser { file: text.file.clone(), shape, missing, headings, formats, wanted };
        let mut reader = Self { text, parser, remarks };
        for column in reader.select(options.categorical.as_deref().unwrap_or_default())? {
            reader.parser.headings[column].tag = Tag::Categorical;
        }
        Ok(reader)
    }
}

/// What was guessed about the layout of a table that starts on `line`.
fn layout_remarks(
    sample: &Sample<'_>,
    layout: &Layout<'_>,
    line: u64,
    options: &ReadOptions,
) -> Vec<String> {
    let mut remarks = Vec::new();
    if sample.rows[..layout.top()].iter().any(|row| !row.is_comment()) {
        remarks.push(format!("the table starts on line {line}; --skip sets another start"));
    }
    match (options.header, &layout.header) {
        (None, None) => {
            remarks.push("no header was found, so the columns are named 1, 2 and so on".to_owned())
        }
        (None, Some((_, names)))
            if names.iter().all(|name| number::parse_either(name).is_some()) =>
        {
            remarks.push(format!(
                "the numbers on line {line} name the columns; --header no makes them data"
            ));
        }
        _ => {}
    }
    remarks
}

fn skip_lines(text: &mut Text, mut lines: usize) -> Result<()> {
    while lines > 0 {
        fill_head(text)?;
        let starts = std::iter::successors(Some(0), |&at| next_line(&text.buffer, at));
        let (skipped, length) =
            starts.enumerate().take(lines.saturating_add(1)).last().unwrap_or_default();
        if skipped == 0 {
            return Err(Error::NoRows { file: text.file.clone() });
        }
        text.take(length);
        lines -= skipped;
    }
    Ok(())
}

/// Reads the head, and more where its lines are so long that it holds only a few.
fn fill_head(text: &mut Text) -> Result<()> {
    text.fill(HEAD_BYTES)?;
    // UTF-16 with no byte-order mark passes for UTF-8, with every other character a NUL.
    if text.buffer.bytes().take(4).any(|byte| byte == 0) {
        return Err(text.not_text(text.line));
    }
    while !text.is_complete
        && count_line_ends(&text.buffer) < 8
        && text.buffer.len() < MAX_ROW_BYTES
    {
        text.fill(2 * text.buffer.len())?;
    }
    Ok(())
}

/// The separator that the kind of file, an option or Excel's `sep=` line gives.
fn given_separator(text: &mut Text, options: &ReadOptions) -> Result<Option<u8>> {
    if text.is_sheet {
        return Ok(Some(b'\t'));
    }
    let declared = dialect::declared(&text.buffer).map(|(separator, length)| {
        text.take(length);
        separator
    });
    Ok(options.separator.map(dialect::checked).transpose()?.or(declared))
}
