//! A network's weights as a table: `layer,unit,from,weight`.

use std::io::Write;

use nn_core::nalgebra::DMatrix;
use nn_data::{CsvBuffer, ReadAs, ReadOptions, Reader, Source, Values, position_of};
use nn_supervised::Network;

use crate::{Error, Learner, Model, Result, unsupervised};

const COLUMNS: [&str; 4] = ["layer", "unit", "from", "weight"];
const BIAS: &str = "(bias)";

/// What feeds each unit of a layer, in the order of its weights.
fn sources(network: &Network, layer: usize, input_names: &[String]) -> Vec<String> {
    let earlier_units =
        || (0..network.layers()[layer].inputs).map(|unit| unit.to_string()).collect();
    [if layer == 0 { input_names.to_vec() } else { earlier_units() }, vec![BIAS.to_owned()]]
        .concat()
}

/// Each weight's layer, unit and source, in the network's order.
pub(crate) fn addresses(network: &Network, input_names: &[String]) -> Vec<(usize, usize, String)> {
    let mut all = Vec::with_capacity(network.weights().len());
    for (index, layer) in network.layers().iter().enumerate() {
        let sources = sources(network, index, input_names);
        for unit in 0..layer.units {
            all.extend(sources.iter().map(|from| (index, unit, from.clone())));
        }
    }
    all
}

impl Model {
    /// Writes the weights as CSV, in the form that `--init` reads. A network's are in scaled units,
    /// and an ensemble's have a `member` column first.
    pub fn write_weights(&self, out: &mut dyn Write) -> std::io::Result<()> {
        let members = &self.ensemble.members;
        if !matches!(self.learner(), Learner::Network(_)) {
            return unsupervised::write_weights(self, out);
        }
        let mut csv = CsvBuffer::default();
        csv.text_row((members.len() > 1).then_some("member").into_iter().chain(COLUMNS));
        for (index, member) in members.iter().enumerate() {
            let Learner::Network(mlp) = &member.learner else { continue };
            let addresses = addresses(mlp.network(), &member.encoding.names(&self.schema));
            for ((layer, unit, from), &weight) in addresses.into_iter().zip(mlp.network().weights())
            {
                if members.len() > 1 {
                    csv.integer(index);
                }
                csv.integer(layer);
                csv.integer(unit);
                csv.text(&from);
                csv.number(weight);
                csv.end_row();
            }
        }
        out.write_all(csv.as_bytes())
    }
}

/// Reads a weight for every connection of `network`, in its order.
pub(crate) fn read(source: Source, network: &Network, input_names: &[String]) -> Result<Vec<f64>> {
    const HINT: &str = "give each weight once, as `nnbox inspect --weights` prints them";
    let options =
        ReadOptions { header: Some(true), missing: Some(Vec::new()), ..ReadOptions::default() };
    let mut reader = Reader::open(source, &options)?;
    let kind =
        |name| Ok((reader.find(name)?, if name == "from" { ReadAs::Raw } else { ReadAs::Numbers }));
    reader.want(COLUMNS.into_iter().map(kind).collect::<Result<Vec<_>>>()?);
    let table = reader.read_all()?;
    let [layers, units, values] = [0, 1, 3].map(|column| table.complete_numbers(column));
    let (layers, units, values) = (layers?, units?, values?);
    let Values::Labels(froms) = &table.columns()[2].values else {
        unreachable!("raw cells are labels")
    };

    // For each layer, the position among its sources of each distinct `from`.
    let positions = |layer| {
        let sources = sources(network, layer, input_names);
        froms.names().iter().map(|name| position_of(&sources, name)).collect::<Vec<_>>()
    };
    let positions: Vec<_> = (0..network.layers().len()).map(positions).collect();
    let index = |value: f64, count: usize| {
        (value.fract() == 0.0 && (0.0..count as f64).contains(&value)).then_some(value as usize)
    };
    let mut weights = vec![f64::NAN; network.weights().len()];
    for row in 0..table.rows() {
        let fault = |column, what: &str| {
            Error::unsuitable(format!("{}: {what}", table.place(row, column)), HINT)
        };
        let at = index(layers[row], positions.len())
            .ok_or_else(|| fault(0, "the network has no such layer"))?;
        let layer = network.layers()[at];
        let unit =
            index(units[row], layer.units).ok_or_else(|| fault(1, "the layer has no such unit"))?;
        let from = positions[at].get(froms.codes()[row] as usize).copied().flatten();
        let from = from.ok_or_else(|| fault(2, "nothing of this name feeds the layer"))?;
        let weight = &mut weights[layer.weights().start + unit * layer.unit_len() + from];
        if !std::mem::replace(weight, values[row]).is_nan() {
            return Err(fault(3, "this weight was given before"));
        }
    }
    if let Some(absent) = weights.iter().position(|weight| weight.is_nan()) {
        let (layer, unit, from) = &addresses(network, input_names)[absent];
        return Err(Error::unsuitable(
            format!("{}: no weight for layer {layer}, unit {unit}, from {from:?}", table.name()),
            HINT,
        ));
    }
    Ok(weights)
}

/// A name for each weight of units that all see the same inputs, such as `3:temp`.
pub(crate) fn unit_names(units: usize, inputs: &[String]) -> Vec<String> {
    (0..units).flat_map(|unit| inputs.iter().map(move |input| format!("{unit}:{input}"))).collect()
}

/// Reads a row for each unit, with a column for each of `inputs`, matched by name.
pub(crate) fn read_units(source: Source, inputs: &[String]) -> Result<DMatrix<f64>> {
    let mut reader =
        Reader::open(source, &ReadOptions { header: Some(true), ..ReadOptions::default() })?;
    let wanted = inputs.iter().map(|name| Ok((reader.find(name)?, ReadAs::Numbers)));
    reader.want(wanted.collect::<Result<Vec<_>>>()?);
    let table = reader.read_all()?;
    let columns = (0..inputs.len()).map(|column| table.complete_numbers(column));
    Ok(DMatrix::from_vec(
        table.rows(),
        inputs.len(),
        columns.collect::<nn_data::Result<Vec<_>>>()?.concat(),
    ))
}
