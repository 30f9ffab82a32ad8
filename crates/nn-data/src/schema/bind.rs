//! Taking a schema's columns out of a table, by name.

use std::borrow::Cow;

use nn_core::nalgebra::DMatrix;

use super::{Constant, Kind, Schema, Targets};
use crate::names::{Index, key, numeric_value};
use crate::{Column, Error, Labels, ReadAs, Reader, Result, Table, Values, parallel};

/// The inputs of a schema for some rows, each as a column of numbers.
///
/// A category is its position in the schema's list, or [`Inputs::UNSEEN`]. A missing cell is NaN.
#[derive(Debug, Clone, PartialEq)]
pub struct Inputs<'a> {
    pub(crate) columns: Vec<Cow<'a, [f64]>>,
    /// For each constant, the rows that have another value.
    pub(crate) departures: Vec<Vec<usize>>,
    rows: usize,
}

impl Inputs<'_> {
    /// The value of a label that is not among the schema's categories.
    pub const UNSEEN: f64 = -1.0;

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// A column for each input of the schema.
    pub fn columns(&self) -> Vec<&[f64]> {
        self.columns.iter().map(|column| &**column).collect()
    }
}

/// The targets of some rows.
#[derive(Debug, Clone, PartialEq)]
pub enum TargetValues {
    /// Rows × targets, with NaN for a missing cell. It has no columns if there are no targets.
    Numbers(DMatrix<f64>),
    /// Each row's position in the list of classes, or [`Labels::MISSING`].
    Classes(Vec<u32>),
}

impl TargetValues {
    /// The rows that have every target.
    pub fn complete_rows(&self) -> Vec<u32> {
        match self {
            Self::Numbers(numbers) => {
                let (cells, rows) = (numbers.as_slice(), numbers.nrows());
                let has_gaps = cells.iter().fold(false, |any, value| any | value.is_nan());
                rows_where(rows, has_gaps, |row| {
                    !numbers.row(row).iter().any(|value| value.is_nan())
                })
            }
            Self::Classes(classes) => {
                let has_gaps = classes.contains(&Labels::MISSING);
                rows_where(classes.len(), has_gaps, |row| classes[row] != Labels::MISSING)
            }
        }
    }
}

fn rows_where(rows: usize, has_gaps: bool, is_complete: impl Fn(usize) -> bool) -> Vec<u32> {
    let mut all: Vec<_> = (0..rows as u32).collect();
    if has_gaps {
        all.retain(|&row| is_complete(row as usize));
    }
    all
}

/// Where a schema's columns are in a table.
struct Positions {
    inputs: Vec<usize>,
    constants: Vec<Option<usize>>,
    /// Empty unless they were asked for.
    targets: Vec<usize>,
}

impl Schema {
    /// The columns to ask of `reader` with [`Reader::want`], so that its tables bind to this
    /// schema: the inputs, those constants that it has, and the targets if asked for.
    ///
    /// # Errors
    /// If an input or a target is absent.
    pub fn wanted(&self, reader: &Reader, with_targets: bool) -> Result<Vec<(usize, ReadAs)>> {
        let positions = self.locate(&reader.index(), reader.name(), true, with_targets)?;
        let as_numbers = |is_number: bool| if is_number { ReadAs::Numbers } else { ReadAs::Labels };
        let inputs = self.inputs.iter().map(|input| as_numbers(input.kind == Kind::Number));
        let constants =
            (positions.constants.iter().zip(&self.constants)).filter_map(|(at, constant)| {
                Some(((*at)?, as_numbers(numeric_value(&constant.value).is_some())))
            });
        let target = as_numbers(matches!(self.targets, Targets::Numbers(_)));
        let targets = positions.targets.iter().map(|&at| (at, target));
        Ok(positions.inputs.iter().copied().zip(inputs).chain(constants).chain(targets).collect())
    }

    /// The inputs of `table`'s rows. Columns of numbers are borrowed.
    ///
    /// # Errors
    /// If an input is absent, or has text where the schema has a number.
    pub fn bind<'a>(&self, table: &'a Table) -> Result<Inputs<'a>> {
        let positions = self.locate(&table.index(), table.name(), true, false)?;
        let coded = self.inputs.iter().filter(|input| input.kind != Kind::Number).count();
        let jobs = self.inputs.iter().zip(positions.inputs);
        let columns = parallel::map(jobs, coded * table.rows(), |(input, at)| match &input.kind {
            Kind::Number => table.numbers(at),
            Kind::Categories(names) => Ok(Cow::Owned(category_values(&table.columns()[at], names))),
        });
        let departures = (self.constants.iter().zip(positions.constants)).map(|(constant, at)| {
            at.map_or(Vec::new(), |at| departures(&table.columns()[at], constant))
        });
        Ok(Inputs {
            columns: columns.into_iter().collect::<Result<_>>()?,
            departures: departures.collect(),
            rows: table.rows(),
        })
    }

    /// The targets of `table`'s rows.
    ///
    /// # Errors
    /// If a target is absent, has text where the schema has a number, or has an unknown class.
    pub fn bind_targets(&self, table: &Table) -> Result<TargetValues> {
        let positions = self.locate(&table.index(), table.name(), false, true)?.targets;
        if let Targets::Classes { classes, .. } = &self.targets {
            let index = Index::new(classes.iter().map(String::as_str));
            let labels = table.columns()[positions[0]].as_labels();
            let codes = labels.translated(Labels::MISSING, |name| category(&index, &labels, name));
            return codes.map(TargetValues::Classes).map_err(|(row, cell)| Error::UnknownClass {
                place: table.place(row, positions[0]),
                cell: cell.to_owned(),
                classes: classes.clone(),
            });
        }
        let mut values = Vec::with_capacity(table.rows() * positions.len());
        for &at in &positions {
            values.extend_from_slice(&table.numbers(at)?);
        }
        Ok(TargetValues::Numbers(DMatrix::from_vec(table.rows(), positions.len(), values)))
    }

    fn locate(
        &self,
        index: &Index<'_>,
        file: &str,
        with_inputs: bool,
        with_targets: bool,
    ) -> Result<Positions> {
        // All names take part, so that an input `t` never falls back on the target `T`.
        let names: Vec<_> = self.column_names().chain(self.targets.names()).collect();
        let found = index.assign(&names);
        let required = |range: std::ops::Range<usize>, is_asked_for: bool| {
            let asked_for = range.filter(|_| is_asked_for);
            asked_for
                .map(|at| found[at].ok_or_else(|| index.unassigned(file, names[at])))
                .collect::<Result<_>>()
        };
        let (inputs, columns) = (self.inputs.len(), self.inputs.len() + self.constants.len());
        Ok(Positions {
            inputs: required(0..inputs, with_inputs)?,
            constants: found[inputs..columns].to_vec(),
            targets: required(columns..names.len(), with_targets)?,
        })
    }
}

/// The position of a label among the categories. `NA` is one only where it is spelt just so.
fn category(categories: &Index<'_>, labels: &Labels, name: &str) -> Option<u32> {
    match categories.matches(name) {
        &[at] if !labels.may_be_missing(name) || categories.name(at) == name => Some(at as u32),
        _ => None,
    }
}

fn category_values(column: &Column, categories: &[String]) -> Vec<f64> {
    let index = Index::new(categories.iter().map(String::as_str));
    let labels = column.as_labels();
    let value = |name: &str| match category(&index, &labels, name) {
        Some(at) => f64::from(at),
        None if labels.may_be_missing(name) => f64::NAN,
        None => Inputs::UNSEEN,
    };
    labels.recoded(&labels.spellings().iter().map(value).collect::<Vec<_>>(), f64::NAN)
}

/// The rows in which `column` has a value other than the constant.
fn departures(column: &Column, constant: &Constant) -> Vec<usize> {
    let departs: Vec<_> = match &column.values {
        Values::Numbers(numbers) => {
            let expected = numeric_value(&constant.value).unwrap_or(f64::INFINITY);
            // Spreadsheets keep 15 digits, so a value may come back a little changed.
            numbers.iter().map(|value| (value - expected).abs() > 1e-14 * value.abs()).collect()
        }
        Values::Labels(labels) => {
            let expected = key(&constant.value);
            let differs = |name: &str| !labels.may_be_missing(name) && key(name) != expected;
            labels.recoded(&labels.spellings().iter().map(differs).collect::<Vec<_>>(), false)
        }
    };
    (0..departs.len()).filter(|&row| departs[row]).collect()
}
