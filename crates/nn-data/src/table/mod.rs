//! Named columns of numbers or labels.

mod categories;
mod coder;
mod labels;
mod lines;
mod ordering;
mod repeats;

use std::borrow::Cow;

pub(crate) use categories::Categories;
pub(crate) use coder::Coder;
pub use labels::Labels;
pub(crate) use lines::Lines;
pub use repeats::first_equal_rows;

use crate::limits::MAX_ROWS;
use crate::names::Index;
use crate::number::{self, Decimal};
use crate::{Error, Place, Result};

/// The cells of a column.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Finite numbers, with NaN for a missing cell.
    Numbers(Vec<f64>),
    /// Text.
    Labels(Labels),
}

/// What is known of a column beyond its cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tag {
    /// Nothing.
    #[default]
    Plain,
    /// It comes first, and has no name in the header: it numbers or names the rows.
    Index,
    /// The user says that it holds categories, whatever it looks like.
    Categorical,
}

/// One column of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// Its name in the header, or its position counted from 1.
    pub name: String,
    /// Its unit, where the file gives one.
    pub unit: Option<String>,
    /// What else is known of it.
    pub tag: Tag,
    /// Its cells.
    pub values: Values,
}

impl Column {
    /// A column of numbers, with NaN for a missing cell.
    pub fn numbers(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self { name: name.into(), unit: None, tag: Tag::Plain, values: Values::Numbers(values) }
    }

    /// A column of text.
    pub fn labels(name: impl Into<String>, labels: Labels) -> Self {
        Self { name: name.into(), unit: None, tag: Tag::Plain, values: Values::Labels(labels) }
    }

    /// The cells as labels, with a sorted list of names in which the spellings of one label
    /// are merged and words for a missing cell are gone. Numbers sort by value.
    pub fn categories(&self) -> Labels {
        let labels = self.as_labels().merged();
        let categories = Categories::of(&labels, &labels.counts(), false);
        Labels::trusted(
            labels.recoded(&categories.codes, Labels::MISSING),
            categories.names.iter().collect(),
        )
    }

    pub(crate) fn as_labels(&self) -> Cow<'_, Labels> {
        match &self.values {
            Values::Numbers(numbers) => Cow::Owned(Labels::of_numbers(numbers)),
            Values::Labels(labels) => Cow::Borrowed(labels),
        }
    }

    fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Labels(labels) => labels.codes().len(),
        }
    }
}

/// Columns of one length, and the line of the file that each row came from.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    pub(crate) name: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) lines: Lines,
    pub(crate) remarks: Vec<String>,
}

impl Table {
    /// A table in memory. Messages call it `name`, and count its rows from 1.
    ///
    /// # Errors
    /// If the columns differ in length, or a number is infinite.
    pub fn new(name: impl Into<String>, columns: Vec<Column>) -> Result<Self> {
        let rows = columns.first().map_or(0, Column::len);
        let table = Self {
            name: name.into(),
            columns,
            lines: Lines::consecutive(rows),
            remarks: Vec::new(),
        };
        if rows > MAX_ROWS {
            let place = Place::file(&table.name);
            return Err(Error::PastLimit { place, what: "rows", limit: MAX_ROWS });
        }
        for (at, column) in table.columns.iter().enumerate() {
            if column.len() != rows {
                let place = table.column_place(at);
                return Err(Error::UnevenColumns { place, found: column.len(), expected: rows });
            }
            if let Values::Numbers(numbers) = &column.values
                && let Some(row) = numbers.iter().position(|value| value.is_infinite())
            {
                let cell = numbers[row].to_string();
                return Err(Error::Infinite { place: table.place(row, at), cell });
            }
        }
        Ok(table)
    }

    /// What messages call the table.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.lines.rows()
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// What the reader passed over or changed, in words for the user.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// Gives up the columns.
    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// The line of the file on which `row` starts, counted from 1.
    pub fn line(&self, row: usize) -> u64 {
        self.lines.line(row)
    }

    /// Where a cell is, for a message.
    pub fn place(&self, row: usize, column: usize) -> Place {
        self.column_place(column).line(self.line(row))
    }

    pub(crate) fn column_place(&self, column: usize) -> Place {
        Place::file(&self.name).column(&self.columns[column].name)
    }

    pub(crate) fn index(&self) -> Index<'_> {
        Index::new(self.columns.iter().map(|column| column.name.as_str()))
    }

    /// The column that `name` means, despite letter case, outer spaces, Unicode composition
    /// and the spelling of a number. An exact spelling wins.
    ///
    /// # Errors
    /// If there is none, with the nearest name; or if there are several.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.index().find(&self.name, name)
    }

    /// The columns in a comma-separated list of names, ranges (`first:last`) and `*` patterns,
    /// in the list's order and each once.
    ///
    /// # Errors
    /// If an item of the list matches nothing.
    pub fn select(&self, list: &str) -> Result<Vec<usize>> {
        self.index().select(&self.name, list)
    }

    /// A column as numbers, with NaN for a missing cell.
    ///
    /// # Errors
    /// At the first cell that is not a number.
    pub fn numbers(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        match &self.columns[column].values {
            Values::Numbers(numbers) => Ok(Cow::Borrowed(numbers)),
            Values::Labels(labels) => labels
                .translated(f64::NAN, |name| number::parse(name, Decimal::Point))
                .map(Cow::Owned)
                .map_err(|(row, cell)| number::refusal(self.place(row, column), cell)),
        }
    }

    /// A column as numbers, none of them missing.
    ///
    /// # Errors
    /// At the first cell that is missing or not a number.
    pub fn complete_numbers(&self, column: usize) -> Result<Cow<'_, [f64]>> {
        let numbers = self.numbers(column)?;
        self.require_cells(column, 0..self.rows(), |row| numbers[row].is_nan())?;
        Ok(numbers)
    }

    fn require_cells(
        &self,
        column: usize,
        rows: impl IntoIterator<Item = usize>,
        is_missing: impl Fn(usize) -> bool,
    ) -> Result<()> {
        match rows.into_iter().find(|&row| is_missing(row)) {
            Some(row) => Err(Error::EmptyCell { place: self.place(row, column) }),
            None => Ok(()),
        }
    }

    pub(crate) fn drop_last_row(&mut self) {
        self.lines.pop();
        for column in &mut self.columns {
            match &mut column.values {
                Values::Numbers(numbers) => drop(numbers.pop()),
                Values::Labels(labels) => labels.pop(),
            }
        }
    }
}
