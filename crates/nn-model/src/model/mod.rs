//! A model of a named table: its schema, its members and the record of its training.

mod ensemble;
mod member;
mod validate;

use nn_core::check;
use nn_core::nalgebra::DMatrix;
use nn_data::{Coverage, Inputs, Reader, Schema, Source, Table, Targets};

pub use self::ensemble::Ensemble;
pub(crate) use self::ensemble::{sharpen, stacked};
pub(crate) use self::member::linear_network;
pub use self::member::{Learner, Member};
use crate::{Record, Result, TableOptions};

/// The class list, if the targets are classes.
pub(crate) fn classes_of(targets: &Targets) -> Option<&[String]> {
    match targets {
        Targets::Classes { classes, .. } => Some(classes),
        _ => None,
    }
}

/// The number of targets, or of classes.
pub(crate) fn output_count(targets: &Targets) -> usize {
    classes_of(targets).map_or(targets.names().len(), <[String]>::len)
}

/// A trained model of a table. It takes columns by name, and answers in the table's own units.
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) schema: Schema,
    pub(crate) coverage: Coverage,
    pub(crate) missing: Option<Vec<String>>,
    pub(crate) ensemble: Ensemble,
    pub(crate) record: Record,
}

impl Model {
    /// The columns that it takes and gives.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The values of each input that training covers.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The words for a missing cell, if training was given its own.
    pub fn missing_words(&self) -> Option<&[String]> {
        self.missing.as_deref()
    }

    /// Its members.
    pub fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    /// The first member's learner, which tells the kind of model.
    pub fn learner(&self) -> &Learner {
        &self.ensemble.members[0].learner
    }

    /// The account of its training.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The classes, in the order of the probabilities, if it is a classifier.
    pub fn classes(&self) -> Option<&[String]> {
        classes_of(&self.schema.targets)
    }

    /// Whether it has targets.
    pub fn is_supervised(&self) -> bool {
        self.schema.targets != Targets::None
    }

    /// Rows × outputs of a supervised model: its estimates, or each class's probability.
    pub fn outputs(&self, inputs: &Inputs) -> Result<DMatrix<f64>> {
        self.ensemble.outputs(&self.schema, inputs, None)
    }

    /// The same for one row, which has a value for each input of the schema: a number, a category's
    /// position in its list, or NaN for a missing cell.
    pub fn predict_row(&self, row: &[f64]) -> Result<Vec<f64>> {
        check::count("inputs", self.schema.inputs.len(), row.len())?;
        check::finite_or_missing("inputs", row, 1)?;
        let mut mean = DMatrix::zeros(1, output_count(&self.schema.targets));
        let (classifies, mut encoded, mut outputs) =
            (self.classes().is_some(), Vec::new(), mean.clone());
        for member in &self.ensemble.members {
            encoded.resize(member.encoding.width(), 0.0);
            member.encoding.apply_row(row, &mut encoded);
            match member.plain_network(classifies) {
                Some(mlp) => mlp.predict_row(&encoded, outputs.as_mut_slice())?,
                None => {
                    outputs = member
                        .outputs(&DMatrix::from_row_slice(1, encoded.len(), &encoded), classifies)?
                }
            }
            mean.zip_apply(&outputs, |sum, output| *sum += member.share * output);
        }
        sharpen(&mut mean, self.ensemble.sharpness);
        Ok(mean.data.into())
    }

    /// Opens a table with the model's words for a missing cell, unless `options` give others.
    pub fn open(&self, source: Source, options: &TableOptions) -> Result<Reader> {
        let mut options = options.to_read_options()?;
        options.missing = options.missing.or_else(|| self.missing.clone());
        Ok(Reader::open(source, &options)?)
    }

    /// Reads the model's inputs and targets from a table.
    pub fn read(&self, source: Source, options: &TableOptions) -> Result<Table> {
        let mut reader = self.open(source, options)?;
        reader.want(self.schema.wanted(&reader, true)?);
        Ok(reader.read_all()?)
    }
}
