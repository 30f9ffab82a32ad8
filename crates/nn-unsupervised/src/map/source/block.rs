//! The rows of one table as a source.

use std::borrow::Cow;

use nn_core::nalgebra::DMatrix;
use nn_core::{Precision, check};

use super::{Answer, Frame, MapSource, Packed, Request};
use crate::columns::moments;
use crate::{Columns, Error, MAX_ROWS};

/// Answers for the rows of a table, in which NaN is a missing cell.
///
/// It keeps one copy of the rows in the frame last asked about, so keep it between requests.
#[derive(Debug)]
pub struct RowBlock<'a> {
    table: Table<'a>,
    labels: Option<Cow<'a, [Option<usize>]>>,
    packed: Option<AnyPacked>,
}

#[derive(Debug)]
enum Table<'a> {
    Borrowed(&'a dyn Columns),
    Owned(DMatrix<f64>),
}

impl Table<'_> {
    fn columns(&self) -> &dyn Columns {
        match self {
            Self::Borrowed(table) => *table,
            Self::Owned(matrix) => matrix,
        }
    }
}

#[derive(Debug)]
pub(crate) enum AnyPacked {
    Single(Packed<f32>),
    Double(Packed<f64>),
}

impl AnyPacked {
    fn frame(&self) -> &Frame {
        match self {
            Self::Single(packed) => &packed.frame,
            Self::Double(packed) => &packed.frame,
        }
    }
}

impl<'a> RowBlock<'a> {
    /// Borrows the rows.
    pub fn new(table: &'a dyn Columns) -> Self {
        Self { table: Table::Borrowed(table), labels: None, packed: None }
    }

    /// Owns the rows.
    pub fn owned(matrix: DMatrix<f64>) -> Self {
        Self { table: Table::Owned(matrix), labels: None, packed: None }
    }

    /// Adds each row's label, or `None`. Labels name the units and are never an input.
    #[must_use]
    pub fn with_labels(self, labels: impl Into<Cow<'a, [Option<usize>]>>) -> Self {
        Self { labels: Some(labels.into()), ..self }
    }

    /// The rows in `frame`, and their labels.
    pub(crate) fn pack(
        &mut self,
        frame: &Frame,
    ) -> Result<(&mut AnyPacked, &[Option<usize>]), Error> {
        let (rows, columns) = self.table.columns().shape();
        frame.check(columns)?;
        check::at_most("rows", MAX_ROWS, rows)?;
        if let Some(labels) = &self.labels {
            check::count("labels", rows, labels.len())?;
        }
        self.packed.take_if(|packed| packed.frame() != frame);
        let packed = match self.packed.take() {
            Some(packed) => packed,
            None if frame.precision == Precision::Single => {
                AnyPacked::Single(Packed::new(self.table.columns(), frame)?)
            }
            None => AnyPacked::Double(Packed::new(self.table.columns(), frame)?),
        };
        Ok((self.packed.insert(packed), self.labels.as_deref().unwrap_or_default()))
    }
}

impl MapSource for RowBlock<'_> {
    fn answer(&mut self, request: &Request) -> Result<Answer, Error> {
        let frame = match request {
            Request::Columns => {
                let (rows, columns) =
                    (self.table.columns().shape().0, moments(self.table.columns())?);
                return Ok(Answer::Columns { rows, columns });
            }
            Request::Scatter { frame, .. }
            | Request::Sample { frame, .. }
            | Request::Sums { frame, .. }
            | Request::Scores { frame, .. } => frame,
        };
        match self.pack(frame)? {
            (AnyPacked::Single(packed), labels) => packed.answer(request, labels),
            (AnyPacked::Double(packed), labels) => packed.answer(request, labels),
        }
    }
}
