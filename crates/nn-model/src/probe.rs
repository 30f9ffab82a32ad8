//! A model's answers for some rows, when one input at a time is changed.

use nn_core::Scaler;
use nn_core::nalgebra::{DMatrix, DVector};
use nn_data::{Inputs, Schema};
use nn_supervised::{Activation, Mlp, Network};

use crate::model::{classes_of, output_count, sharpen};
use crate::{Ensemble, Learner, Member, Result};

pub(crate) struct Probe<'a> {
    schema: &'a Schema,
    sharpness: f64,
    members: Vec<Probed<'a>>,
}

/// A member, with the rows as it encodes them.
struct Probed<'a> {
    member: &'a Member,
    encoded: DMatrix<f64>,
    shortcut: Option<Shortcut<'a>>,
}

/// An input only adds its own terms to a network's first sums. Starting from those spares a wide
/// table a pass over all its columns for each one of them.
struct Shortcut<'a> {
    whole: &'a Mlp,
    /// Rows × units of the first layer.
    sums: DMatrix<f64>,
    /// The member with those sums as its inputs.
    rest: Member,
}

impl<'a> Probe<'a> {
    pub(crate) fn new(
        schema: &'a Schema,
        ensemble: &'a Ensemble,
        inputs: &Inputs,
        rows: &[u32],
    ) -> Result<Self> {
        let probed = |member: &'a Member| {
            let encoded = member.encoding.apply(inputs, Some(rows));
            let shortcut = match &member.learner {
                Learner::Network(mlp) if encoded.ncols() > 2 * mlp.network().layers()[0].units => {
                    Some(Shortcut::new(member, mlp, &encoded)?)
                }
                _ => None,
            };
            Ok(Probed { member, encoded, shortcut })
        };
        let members = ensemble.members.iter().map(probed).collect::<Result<_>>()?;
        Ok(Self { schema, sharpness: ensemble.sharpness, members })
    }

    /// The outputs when `input` takes the value `value(row)`.
    pub(crate) fn outputs_with(
        &self,
        input: usize,
        value: impl Fn(usize) -> f64,
    ) -> Result<DMatrix<f64>> {
        let (targets, rows) = (&self.schema.targets, self.members[0].encoded.nrows());
        let mut mean = DMatrix::zeros(rows, output_count(targets));
        for Probed { member, encoded, shortcut } in &self.members {
            let (answering, mut changed) = match shortcut {
                Some(shortcut) => (&shortcut.rest, shortcut.sums.clone()),
                None => (*member, encoded.clone()),
            };
            let features = member.encoding.features().iter().enumerate();
            for (column, feature) in features.filter(|(_, feature)| feature.input == input) {
                let cells = DVector::from_fn(rows, |row, _| feature.step.apply(value(row)));
                match shortcut {
                    Some(shortcut) => {
                        shortcut.add(column, &(cells - encoded.column(column)), &mut changed)
                    }
                    None => changed.set_column(column, &cells),
                }
            }
            mean += answering.outputs(&changed, classes_of(targets).is_some())? * member.share;
        }
        sharpen(&mut mean, self.sharpness);
        Ok(mean)
    }
}

impl<'a> Shortcut<'a> {
    fn new(member: &Member, whole: &'a Mlp, encoded: &DMatrix<f64>) -> Result<Self> {
        let (network, first) = (whole.network(), whole.network().layers()[0]);
        let (own, later) = network.weights().split_at(first.weights().end);
        let unscaled = Scaler::identity(first.units);
        let head = Network::zeros(first.inputs, &[(first.units, Activation::LINEAR)], false)?;
        let head = Mlp::new(
            head.with_weights(own.into())?,
            whole.input_scaler().clone(),
            unscaled.clone(),
        )?;

        let shape: Vec<_> =
            network.layers().iter().map(|layer| (layer.units, layer.activation)).collect();
        let passing = DMatrix::<f64>::identity(first.units + 1, first.units);
        let rest = Network::zeros(first.units, &shape, network.has_softmax())?
            .with_weights([passing.as_slice(), later].concat())?;
        let learner = Learner::Network(Mlp::new(rest, unscaled, whole.target_scaler().clone())?);
        Ok(Self { whole, sums: head.predict(encoded)?, rest: Member { learner, ..member.clone() } })
    }

    /// Adds to `sums` what these `changes` of an encoded column do to them.
    fn add(&self, column: usize, changes: &DVector<f64>, sums: &mut DMatrix<f64>) {
        let (network, spread) = (self.whole.network(), self.whole.input_scaler().spreads()[column]);
        let units = network.weights().chunks(network.layers()[0].unit_len());
        for (mut sums, weights) in sums.column_iter_mut().zip(units) {
            sums.axpy(weights[column] / spread, changes, 1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use nn_data::{Column, Table};

    use super::*;
    use crate::{TrainJob, TrainOptions, Validation};

    #[test]
    fn a_wide_network_answers_a_changed_input_as_it_does_a_changed_table() {
        let table = |changed: Option<f64>| {
            let column = |at: usize| {
                let usual =
                    |row: usize| ((row * row + 7 * row * at) as f64).sin() * (1 + at) as f64;
                let cells = (0..40).map(|row| changed.filter(|_| at == 3).unwrap_or(usual(row)));
                Column::numbers(format!("x{at}"), cells.collect())
            };
            Table::new("wide", (0..12).map(column).collect()).unwrap()
        };
        let (target, validation) = (Some("x11".into()), Some(Validation::Share(0.0)));
        let options = TrainOptions {
            target,
            validation,
            hidden: Some(vec![3, 2]),
            epochs: Some(3),
            ..Default::default()
        };
        let model = TrainJob::new(table(None), options, None).unwrap().train(&(), None).unwrap();

        let (intact, changed, rows) = (table(None), table(Some(0.7)), Vec::from_iter(0..40));
        let inputs = model.schema.bind(&intact).unwrap();
        let probe = Probe::new(&model.schema, &model.ensemble, &inputs, &rows).unwrap();
        assert!(probe.members[0].shortcut.is_some());
        let wanted = model.outputs(&model.schema.bind(&changed).unwrap()).unwrap();
        assert!((probe.outputs_with(3, |_| 0.7).unwrap() - wanted).amax() < 1e-10);
    }
}
