//! What maps, Hebbian layers and memories answer, score and say of themselves.

use std::io::Write;

use nn_core::nalgebra::DMatrix;
use nn_data::{Column, CsvBuffer, Inputs, Table};
use serde_json::json;

use crate::summary::{Summary, counted, figure, percent, whole};
use crate::{Error, Evaluation, Learner, Model, Result};

fn encoded(model: &Model, inputs: &Inputs) -> DMatrix<f64> {
    model.ensemble.members[0].encoding.apply(inputs, None)
}

fn unsupported(model: &Model) -> Error {
    Error::Usage(format!("this does not apply to a {} model", model.learner().kind()))
}

/// The columns that `predict` writes.
pub(crate) fn columns(model: &Model, _table: &Table, inputs: &Inputs) -> Result<Vec<Column>> {
    let Learner::Hebb(layer) = model.learner() else { return Err(unsupported(model)) };
    let components = layer.predict(&encoded(model, inputs))?;
    let column = |at: usize| {
        Column::numbers(format!("component_{}", at + 1), components.column(at).as_slice().to_vec())
    };
    Ok((0..components.ncols()).map(column).collect())
}

pub(crate) fn evaluate(model: &Model, _table: &Table, inputs: &Inputs) -> Result<Evaluation> {
    let Learner::Map { map, .. } = model.learner() else { return Err(unsupported(model)) };
    let (scores, mut summary) = (map.evaluate(&encoded(model, inputs))?, Summary::default());
    summary.fact("Rows", whole(scores.rows));
    summary.fact("Quantisation error", figure(scores.quantization_error));
    summary.fact("Topographic error", percent(scores.topographic_error));
    let json = json!({ "rows": scores.rows, "quantization_error": scores.quantization_error, "topographic_error": scores.topographic_error });
    Ok(Evaluation { metrics: None, summary, json })
}

/// Adds the facts of any learner but a layered network.
pub(crate) fn describe(model: &Model, summary: &mut Summary) {
    if let Learner::Counter(counter) = model.learner() {
        let grid = counter.map().grid();
        let weights = counted(model.learner().weight_count(), "weight");
        summary.fact(
            "Network",
            format!("counter-propagation on {}×{} units; {weights}", grid.rows(), grid.columns()),
        );
    }
}

/// Writes the weights of any learner but a layered network.
pub(crate) fn write_weights(model: &Model, out: &mut dyn Write) -> std::io::Result<()> {
    let weights = match model.learner() {
        Learner::Map { map, .. } => map.unscaled_weights(),
        Learner::Counter(counter) => counter.map().unscaled_weights(),
        Learner::Hebb(layer) => layer.weights(),
        Learner::Hopfield(memory) => memory.weights().clone(),
        Learner::Network(_) => DMatrix::zeros(0, 0),
    };
    let mut csv = CsvBuffer::default();
    csv.text_row(model.ensemble.members[0].encoding.names(&model.schema));
    for row in weights.row_iter() {
        row.iter().for_each(|&weight| csv.number(weight));
        csv.end_row();
    }
    out.write_all(csv.as_bytes())
}
