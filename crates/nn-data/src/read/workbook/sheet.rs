//! Writing a sheet's cells as text.

use calamine::{Data, ExcelDateTime};

use crate::{Decimal, number};

/// The text of a sheet so far.
#[derive(Default)]
pub(super) struct Sheet {
    pub(super) text: String,
    /// The row and column of the last cell written.
    at: Option<(usize, usize)>,
    pub(super) width: usize,
    numbers: usize,
    /// The rows with more than one entry.
    full_rows: usize,
    entries_in_row: usize,
    /// Whether some text could pass for a number with a decimal comma.
    has_decimal_commas: bool,
}

impl Sheet {
    /// Whether it has more than notes: several rows of several cells, and some numbers.
    pub(super) fn is_table(&self) -> bool {
        self.full_rows > 1 && self.numbers + 1 >= self.full_rows
    }

    /// Among a workbook's sheets, the greatest is likeliest to be meant.
    pub(super) fn merit(&self) -> (bool, usize, usize) {
        (self.is_table(), self.numbers, self.text.len())
    }

    /// Moves on to a cell, unless that lies behind.
    pub(super) fn move_to(&mut self, row: usize, column: usize) -> bool {
        if self.at >= Some((row, column)) {
            return false;
        }
        let (last_row, mut last_column) = self.at.unwrap_or_default();
        if row > last_row {
            self.text.extend(std::iter::repeat_n('\n', row - last_row));
            (last_column, self.entries_in_row) = (0, 0);
        }
        self.text.extend(std::iter::repeat_n('\t', column - last_column));
        self.entries_in_row += 1;
        self.full_rows += usize::from(self.entries_in_row == 2);
        (self.at, self.width) = (Some((row, column)), self.width.max(column + 1));
        true
    }

    pub(super) fn write(&mut self, value: &Data) {
        let start = self.text.len();
        match value {
            Data::Float(value) => {
                self.text += number::shortest(&mut zmij::Buffer::new(), value + 0.0)
            }
            Data::String(text) => self.write_text(text),
            Data::Bool(value) => self.text += if *value { "TRUE" } else { "FALSE" },
            Data::DateTime(time) => self.text += &time_text(time),
            Data::DurationIso(text) => {
                self.text += &text.replace("PT", "").replace(['H', 'M'], ":").replace('S', "");
            }
            other => self.text += &other.to_string(),
        }
        let first = self.text[start..].bytes().find(|byte| !b"\"-".contains(byte));
        self.numbers += usize::from(first.is_some_and(|byte| byte.is_ascii_digit()));
    }

    fn write_text(&mut self, text: &str) {
        self.has_decimal_commas |=
            text.starts_with(|c: char| !c.is_alphabetic()) && text.contains([',', '.']);
        self.text.push('"');
        for c in text.chars() {
            match c {
                '"' => self.text.push_str("\"\""),
                '\n' | '\r' | '\t' => self.text.push(' '),
                _ => self.text.push(c),
            }
        }
        self.text.push('"');
    }

    /// Gives every row the same number of cells, as a saved sheet has.
    pub(super) fn squared(self) -> Self {
        let mut text = String::with_capacity(self.text.len());
        for line in self.text.lines() {
            if self.has_decimal_commas {
                for cell in line.split('\t') {
                    // A fourth decimal keeps the true number 1.234 from being read as thousands.
                    let is_unclear =
                        cell.contains('.') && number::parse(cell, Decimal::Comma).is_some();
                    text.extend([cell, if is_unclear { "0\t" } else { "\t" }]);
                }
                text.pop();
            } else {
                text.push_str(line);
            }
            let cells = memchr::memchr_iter(b'\t', line.as_bytes()).count() + 1;
            text.extend(std::iter::repeat_n('\t', self.width.saturating_sub(cells)));
            text.push('\n');
        }
        Self { text, ..self }
    }
}

fn time_text(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400e3).round() / 1e3;
        let (hours, minutes) = ((seconds / 3600.0) as i64, (seconds / 60.0) as i64 % 60);
        return format!("{hours:02}:{minutes:02}:{}", two_digits(seconds % 60.0));
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            let second = two_digits(f64::from(second) + f64::from(milli) / 1e3);
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second}")
        }
    }
}

fn two_digits(seconds: f64) -> String {
    if seconds.fract() == 0.0 { format!("{seconds:02}") } else { format!("{seconds:06.3}") }
}
