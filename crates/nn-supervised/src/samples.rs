//! The rows that a supervised learner is given.

use nn_core::nalgebra::DMatrix;
use nn_core::{Columns, Moments, Targets, check};

use crate::FitError;

/// Borrowed training data, with rows as samples. Fitting checks it.
///
/// The inputs are a [`DMatrix`], or any other [`Columns`].
#[derive(Debug, Clone, Copy)]
pub struct Samples<'a> {
    pub(crate) inputs: &'a dyn Columns,
    pub(crate) targets: Targets<'a>,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) validation: Option<&'a Samples<'a>>,
}

impl<'a> Samples<'a> {
    /// Rows of inputs with their targets.
    pub fn new(inputs: &'a dyn Columns, targets: Targets<'a>) -> Self {
        Self { inputs, targets, weights: None, validation: None }
    }

    /// Rows with one or more numbers to predict.
    pub fn regression(inputs: &'a dyn Columns, targets: &'a DMatrix<f64>) -> Self {
        Self::new(inputs, Targets::Numbers(targets))
    }

    /// Rows that each belong to one of `count` classes.
    pub fn classification(inputs: &'a dyn Columns, labels: &'a [usize], count: usize) -> Self {
        Self::new(inputs, Targets::Classes { labels, count })
    }

    /// Multiplies each row's error by its weight. Only the ratios between weights matter.
    pub fn weighted(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Watches the error on `validation`, stops when it stalls, and keeps the best weights.
    pub fn validated_by(self, validation: &'a Samples<'a>) -> Self {
        Self { validation: Some(validation), ..self }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs.shape().0
    }

    pub(crate) fn outputs(&self) -> usize {
        match self.targets {
            Targets::Numbers(targets) => targets.ncols(),
            Targets::Classes { count, .. } => count,
        }
    }

    pub(crate) fn has_classes(&self) -> bool {
        matches!(self.targets, Targets::Classes { .. })
    }

    pub(crate) fn input_count(&self) -> usize {
        self.inputs.shape().1
    }

    /// Checks the values and shapes.
    pub(crate) fn validate(&self) -> Result<(), FitError> {
        self.validate_targets()?;
        Ok(Moments::of_finite("inputs", self.inputs, None).map(drop)?)
    }

    /// Checks all but the inputs' values. There may be no rows, as in one block of a larger source.
    pub(crate) fn validate_targets(&self) -> Result<(), FitError> {
        let rows = self.rows();
        match self.targets {
            Targets::Numbers(targets) => {
                check::count("rows of targets", rows, targets.nrows())?;
                check::finite("targets", targets.as_slice(), rows)?;
            }
            Targets::Classes { labels, count } => {
                check::count("labels", rows, labels.len())?;
                if let Some(row) = labels.iter().position(|&class| class >= count) {
                    return Err(FitError::UnknownClass { row, class: labels[row], classes: count });
                }
            }
        }
        if let Some(weights) = self.weights {
            check::count("row weights", rows, weights.len())?;
            weights.iter().try_for_each(|&weight| check::not_negative("a row weight", weight))?;
        }
        Ok(())
    }
}
