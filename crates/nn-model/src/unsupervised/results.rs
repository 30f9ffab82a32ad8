//! What maps, Hebbian layers and memories answer, and how they score.

use nn_data::{Column, Inputs, Labels, Table};
use nn_unsupervised::{HebbLayer, Hopfield, Map, Placement};
use serde_json::{Value, json};

use super::describe::{describe_map_scores, describe_retention};
use super::hebb::{component_name, retention};
use super::{Units, encoded, hopfield};
use crate::predict::{flag_column, refuse_overflow};
use crate::summary::{Summary, counted, percent, whole};
use crate::{Evaluation, Learner, Model, Result};

/// The columns that `predict` writes.
pub(crate) fn columns(model: &Model, table: &Table, inputs: &Inputs) -> Result<Vec<Column>> {
    match model.learner() {
        Learner::Map { map, labels } => placements(model, map, labels, inputs),
        Learner::Hebb(layer) => {
            let components = layer.predict(&encoded(model, inputs).into_matrix())?;
            refuse_overflow(table, &components)?;
            let column = |at: usize| {
                Column::numbers(component_name(at), components.column(at).as_slice().to_vec())
            };
            Ok((0..components.ncols()).map(column).collect())
        }
        Learner::Hopfield(memory) => {
            let [_, restored] = hopfield::recall(model, memory, table, inputs)?;
            hopfield::in_symbols(&model.schema, &restored)
        }
        Learner::Network(_) | Learner::Counter(_) => unreachable!("these have targets"),
    }
}

/// A row that cannot be mapped is unusual, and its other cells are empty.
fn placements(model: &Model, map: &Map, labels: &[String], inputs: &Inputs) -> Result<Vec<Column>> {
    let (places, grid) = (map.predict(&encoded(model, inputs).into_matrix())?, map.grid());
    let column = |name: &str, value: &dyn Fn(&Placement) -> f64| {
        let cell = |place: &Option<Placement>| place.as_ref().map_or(f64::NAN, value);
        Column::numbers(name, places.iter().map(cell).collect())
    };
    // A new category, or a new value in a constant column, adds nothing to the distance.
    let mut unusual = model.coverage.flags(inputs).out_of_range;
    for (flag, place) in unusual.iter_mut().zip(&places) {
        *flag |= place.is_none_or(|place| place.unusual);
    }
    let mut columns = vec![
        column("unit", &|place| place.unit as f64),
        column("unit_row", &|place| grid.row_and_column(place.unit).0 as f64),
        column("unit_column", &|place| grid.row_and_column(place.unit).1 as f64),
        column("distance", &|place| place.distance),
        flag_column("unusual", &unusual),
    ];
    if let Some(clusters) = &map.parts().clusters {
        columns.push(column("cluster", &|place| clusters[place.unit] as f64));
    }
    if let Some(of_units) = &map.parts().labels {
        let code = |place: &Option<Placement>| {
            place.map_or(Labels::MISSING, |place| of_units[place.unit] as u32)
        };
        let labels = Labels::new(places.iter().map(code).collect(), labels.to_vec())?;
        columns.push(Column::labels("label", labels));
    }
    Ok(columns)
}

pub(crate) fn evaluate(model: &Model, table: &Table, inputs: &Inputs) -> Result<Evaluation> {
    let mut summary = Summary::default();
    let json = match model.learner() {
        Learner::Map { map, labels } => score_map(model, map, labels, inputs, &mut summary)?,
        Learner::Hebb(layer) => score_layer(model, layer, inputs, &mut summary)?,
        Learner::Hopfield(memory) => score_memory(model, memory, table, inputs, &mut summary)?,
        Learner::Network(_) | Learner::Counter(_) => unreachable!("these have targets"),
    };
    Ok(Evaluation { metrics: None, summary, json })
}

pub(super) fn unmapped_note(rows: usize) -> Option<String> {
    let why = "all cells missing, or all zero where a direction is needed";
    (rows > 0).then(|| format!("left out: {} with {why}", counted(rows, "row")))
}

fn score_map(
    model: &Model,
    map: &Map,
    labels: &[String],
    inputs: &Inputs,
    summary: &mut Summary,
) -> Result<Value> {
    let scores = map.evaluate(&encoded(model, inputs))?;
    let mut json = json!({
        "rows": scores.rows,
        "left_out_rows": scores.unmapped,
        "quantization_error": scores.quantization_error,
        "topographic_error": scores.topographic_error,
    });
    summary.fact("Rows", whole(scores.rows));
    describe_map_scores(scores.quantization_error, scores.topographic_error, summary);
    summary.notes.extend(unmapped_note(scores.unmapped));
    let units = Units { hits: scores.hits, ..Units::of(map, labels) };
    units.describe(summary);
    units.add_json(&mut json);
    Ok(json)
}

fn score_layer(
    model: &Model,
    layer: &HebbLayer,
    inputs: &Inputs,
    summary: &mut Summary,
) -> Result<Value> {
    let scores = layer.evaluate(&encoded(model, inputs))?;
    summary.fact("Rows", whole(inputs.rows()));
    describe_retention(scores.explained_variance, scores.reconstruction_error, summary);
    let mut json = json!({ "rows": inputs.rows() });
    retention(&scores).into_iter().for_each(|(name, score)| json[name] = json!(score));
    Ok(json)
}

fn score_memory(
    model: &Model,
    memory: &Hopfield,
    table: &Table,
    inputs: &Inputs,
    summary: &mut Summary,
) -> Result<Value> {
    let [given, restored] = hopfield::recall(model, memory, table, inputs)?;
    let (mut flipped, mut filled, mut is_kept) = (0, 0, vec![true; table.rows()]);
    for (at, (before, after)) in given.iter().zip(&restored).enumerate() {
        if before != after {
            is_kept[at % table.rows()] = false;
            let was_present = memory.symbols().contains(before);
            flipped += usize::from(was_present);
            filled += usize::from(!was_present && !after.is_nan());
        }
    }
    let kept = is_kept.iter().filter(|&&is_kept| is_kept).count();
    let share = kept as f64 / table.rows() as f64;
    summary.fact("Rows", whole(table.rows()));
    summary.fact("Unchanged", format!("{} ({})", counted(kept, "row"), percent(share)));
    let changes = format!("{} flipped, {} filled in", counted(flipped, "cell"), whole(filled));
    summary.fact("In the others", changes);
    Ok(json!({
        "rows": table.rows(),
        "unchanged": share,
        "flipped_cells": flipped,
        "filled_cells": filled,
    }))
}
