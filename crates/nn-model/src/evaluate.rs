//! Scoring a model on a table.

use nn_data::Table;
use serde_json::Value;

use crate::predict::{Tally, refuse_overflow};
use crate::summary::{Summary, counted, whole};
use crate::{Error, Metrics, Model, Result, unsupervised};

/// A model's scores on a table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// The scores of a supervised model.
    pub metrics: Option<Metrics>,
    /// The scores in words, with notes on the table.
    pub summary: Summary,
    /// The scores as a JSON object.
    pub json: Value,
}

impl Model {
    /// Scores the model on `table`. Rows without a target are left out, and counted.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let inputs = self.schema.bind(table)?;
        let mut evaluation = match self.is_supervised() {
            true => self.evaluate_targets(table, &inputs)?,
            false => unsupervised::evaluate(self, table, &inputs)?,
        };
        evaluation.summary.notes.splice(..0, table.remarks().iter().cloned());
        let mut tally = Tally::default();
        tally.add(&self.coverage.flags(&inputs));
        evaluation.summary.notes.extend(tally.remarks(self));
        evaluation.json["notes"] = evaluation.summary.notes.clone().into();
        Ok(evaluation)
    }

    /// The targets of `table`, and the rows that have all of them.
    pub(crate) fn known_targets(&self, table: &Table) -> Result<(nn_data::TargetValues, Vec<u32>)> {
        let truth = self.schema.bind_targets(table)?;
        let rows = truth.complete_rows();
        if rows.is_empty() {
            let message = format!("{}: no row has a value for every target", table.name());
            return Err(Error::unsuitable(
                message,
                "to apply a model to rows without targets, use predict",
            ));
        }
        Ok((truth, rows))
    }

    fn evaluate_targets(&self, table: &Table, inputs: &nn_data::Inputs) -> Result<Evaluation> {
        let (truth, rows) = self.known_targets(table)?;
        let mut outputs = self.outputs(inputs)?;
        refuse_overflow(table, &outputs)?;
        let unscored = table.rows() - rows.len();
        let mut summary = Summary::default();
        if unscored > 0 {
            outputs =
                outputs.select_rows(&rows.iter().map(|&row| row as usize).collect::<Vec<_>>());
            summary.notes.push(format!("left out: {} without a target", counted(unscored, "row")));
        }
        let (metrics, targets) = (Metrics::new(&truth, &rows, &outputs), &self.schema.targets);
        summary.fact("Rows", whole(rows.len()));
        summary.fact("Scores", metrics.in_words(targets));
        metrics.add_tables(targets, &mut summary);
        Ok(Evaluation { json: metrics.to_json(targets), metrics: Some(metrics), summary })
    }
}
