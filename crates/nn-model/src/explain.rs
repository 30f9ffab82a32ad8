//! What a supervised model does with its inputs, and what it costs.

use nn_core::nalgebra::DMatrix;
use nn_core::random::generator;
use nn_data::{Column, Inputs, Kind, Labels, Schema, Table, TargetValues};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use crate::metrics::loss;
use crate::model::output_count;
use crate::predict::output_columns;
use crate::probe::Probe;
use crate::{Ensemble, Error, Evaluation, Learner, Model, Result};

/// Multiply-adds that one explanation may take.
const WORK: usize = 20_000_000_000;

/// A network's capacity, and the cost of one prediction.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The weights of all members.
    pub weights: usize,
    /// Multiplications, additions and activations.
    pub operations: usize,
    /// The bytes of the weights in double precision.
    pub bytes: usize,
    /// The classic bound `mQ/(1 + log₂Q) ≤ W ≤ m(Q/n + 1)(n + m + 1) + m` for `n` inputs, `m`
    /// outputs and `Q` rows. It asks for far too many on large tables, so nothing steers by it.
    pub classic_weights: (usize, usize),
}

/// The mean prediction as one input is set to each of some values (its partial dependence).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Response {
    /// The input's position in the schema.
    pub input: usize,
    /// Numbers in rising order, or positions in the list of categories.
    pub values: Vec<f64>,
    /// Values × outputs.
    pub outputs: DMatrix<f64>,
}

/// At most `most` of `rows`, evenly spaced.
pub(crate) fn even_sample(rows: &[u32], most: usize) -> Vec<u32> {
    let count = rows.len().min(most);
    (0..count).map(|at| rows[at * rows.len() / count]).collect()
}

/// How many rows the work allows when each is predicted `times` times for every input.
fn affordable_rows(schema: &Schema, ensemble: &Ensemble, work: usize, times: usize) -> usize {
    // Copying and scaling an encoded cell costs about as much as twenty multiply-adds.
    let cells: usize = ensemble.members.iter().map(|member| member.encoding.width()).sum();
    work / ((ensemble.weight_count() + 20 * cells) * schema.inputs.len() * times)
}

/// For each input, the rise of the RMSE or log loss on `rows` when its values are shuffled among
/// them. Empty if `work` multiply-adds would cover too few rows.
pub(crate) fn importance(
    (schema, ensemble): (&Schema, &Ensemble),
    (inputs, truth, rows): (&Inputs, &TargetValues, &[u32]),
    work: usize,
) -> Result<Vec<f64>> {
    let affordable = affordable_rows(schema, ensemble, work, 1).min(2_000);
    if affordable < rows.len().min(50) {
        return Ok(Vec::new());
    }
    // Few rows are shuffled several times over, or the luck of one shuffle would show.
    let rows = even_sample(rows, affordable).repeat((affordable.min(60) / rows.len()).max(1));
    let mut donors = rows.clone();
    donors.shuffle(&mut generator(0));
    let (probe, columns) = (Probe::new(schema, ensemble, inputs, &rows)?, inputs.columns());
    let error_with = |input: usize, from: &[u32]| {
        Ok(loss(
            truth,
            &rows,
            &probe.outputs_with(input, |row| columns[input][from[row] as usize])?,
            None,
        ))
    };
    let intact: f64 = error_with(0, &rows)?;
    (0..columns.len())
        .into_par_iter()
        .map(|input| error_with(input, &donors).map(|error| error - intact))
        .collect()
}

impl Model {
    /// The capacity and cost of a model made of layered networks.
    pub fn cost(&self) -> Option<Cost> {
        let operations = |member: &crate::Member| match &member.learner {
            Learner::Network(mlp) => {
                Some(2 * (mlp.network().weights().len() + mlp.network().inputs()))
            }
            _ => None,
        };
        let (q, n) = (self.record.rows.used.max(1) as f64, self.schema.inputs.len() as f64);
        let (m, weights) =
            (output_count(&self.schema.targets) as f64, self.ensemble.weight_count());
        Some(Cost {
            weights,
            operations: self.ensemble.members.iter().map(operations).sum::<Option<usize>>()?,
            bytes: weights * size_of::<f64>(),
            classic_weights: (
                (m * q / (1.0 + q.log2())) as usize,
                (m * (q / n + 1.0) * (n + m + 1.0) + m) as usize,
            ),
        })
    }

    fn require_targets(&self) -> Result<()> {
        let refusal =
            || Error::Usage(format!("a {} model has no target to explain", self.learner().kind()));
        self.is_supervised().then_some(()).ok_or_else(refusal)
    }

    /// For each input, the rise of the RMSE or log loss on `table` when its values are shuffled.
    pub fn importance(&self, table: &Table) -> Result<Vec<f64>> {
        self.require_targets()?;
        let (truth, rows) = self.known_targets(table)?;
        importance(
            (&self.schema, &self.ensemble),
            (&self.schema.bind(table)?, &truth, &rows),
            usize::MAX,
        )
    }

    /// Adds the [`importance`](Self::importance) of the inputs to an evaluation on the same table.
    pub fn add_importance(&self, table: &Table, evaluation: &mut Evaluation) -> Result<()> {
        let importance = self.importance(table)?;
        self.describe_importance(&importance, &mut evaluation.summary);
        evaluation.json["importance"] = self.by_input(&importance);
        Ok(())
    }

    /// The response curves of the `chosen` inputs, averaged over a sample of `table`'s rows. A number
    /// goes in even steps from its 1st to its 99th percentile there.
    pub fn responses(&self, table: &Table, chosen: &[usize]) -> Result<Vec<Response>> {
        const STEPS: usize = 25;
        self.require_targets()?;
        let inputs = self.schema.bind(table)?;
        let all: Vec<u32> = (0..table.rows() as u32).collect();
        let rows = even_sample(
            &all,
            affordable_rows(&self.schema, &self.ensemble, WORK, STEPS).clamp(10, 200),
        );
        let (probe, columns) =
            (Probe::new(&self.schema, &self.ensemble, &inputs, &rows)?, inputs.columns());
        let response = |&input: &usize| {
            nn_core::check::at_most("inputs", columns.len(), input.saturating_add(1))?;
            let values: Vec<f64> = match &self.schema.inputs[input].kind {
                Kind::Categories(labels) => (0..labels.len()).map(|at| at as f64).collect(),
                Kind::Number => even_steps(
                    even_sample(&all, 10_000).iter().map(|&row| columns[input][row as usize]),
                    STEPS,
                ),
            };
            let mut outputs = DMatrix::zeros(values.len(), output_count(&self.schema.targets));
            for (mut row, &value) in outputs.row_iter_mut().zip(&values) {
                row.copy_from(&probe.outputs_with(input, |_| value)?.row_mean());
            }
            Ok(Response { input, values, outputs })
        };
        chosen.par_iter().map(response).collect()
    }

    /// Every input's response curve as one table: `input`, `value` or `label`, and the predictions.
    pub fn response_table(&self, table: &Table) -> Result<Table> {
        let responses =
            self.responses(table, &(0..self.schema.inputs.len()).collect::<Vec<_>>())?;
        let points: Vec<_> = responses
            .iter()
            .flat_map(|curve| (0..curve.values.len()).map(move |at| (curve, at)))
            .collect();
        let label = |&(curve, at): &(&Response, usize)| match &self.schema.inputs[curve.input].kind
        {
            Kind::Categories(labels) => labels[at].as_str(),
            Kind::Number => "",
        };
        let number = |point: &(&Response, usize)| {
            if label(point).is_empty() { point.0.values[point.1] } else { f64::NAN }
        };
        let names = points.iter().map(|(curve, _)| self.schema.inputs[curve.input].name.as_str());
        let outputs =
            DMatrix::from_fn(points.len(), output_count(&self.schema.targets), |row, output| {
                points[row].0.outputs[(points[row].1, output)]
            });
        let mut columns = vec![
            Column::labels("input", Labels::from_cells(names)),
            Column::numbers("value", points.iter().map(number).collect()),
            Column::labels("label", Labels::from_cells(points.iter().map(label))),
        ];
        columns.extend(output_columns(&self.schema.targets, &outputs, None)?);
        Ok(Table::new("the responses", columns)?)
    }
}

fn even_steps(values: impl Iterator<Item = f64>, steps: usize) -> Vec<f64> {
    let mut known: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    known.sort_unstable_by(f64::total_cmp);
    let tail = known.len() / 100;
    let Some((&low, &high)) = known.get(tail).zip(known.iter().nth_back(tail)) else {
        return Vec::new();
    };
    let at = |step: usize| step as f64 / (steps - 1) as f64;
    let mut values: Vec<f64> = (0..steps).map(|step| low + (high - low) * at(step)).collect();
    values.dedup();
    values
}
