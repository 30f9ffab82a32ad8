//! Any learner but a layered network, in words and as a table of weights.

use std::io::Write;

use nn_core::nalgebra::DMatrix;
use nn_data::{CsvBuffer, Kind, write_rows};
use nn_unsupervised::{Distance, HebbLayer, Hopfield, Map, Topology};

use super::Units;
use super::hebb::{component_name, variance_name};
use crate::summary::{Summary, counted, figure, percent};
use crate::{Learner, Model};

/// Adds the learner's own facts.
pub(crate) fn describe(model: &Model, summary: &mut Summary) {
    let score = |name| model.record.score(name);
    match model.learner() {
        Learner::Map { map, labels } => {
            summary.fact("Map", map_in_words(map));
            if let (Some(near), Some(torn)) =
                (score("quantization_error"), score("topographic_error"))
            {
                describe_map_scores(near, torn, summary);
            }
            Units::of(map, labels).describe(summary);
        }
        Learner::Counter(counter) => {
            summary
                .fact("Network", format!("counter-propagation on {}", map_in_words(counter.map())));
            Units::of(counter.map(), &[]).describe(summary);
        }
        Learner::Hebb(layer) => {
            summary.fact("Layer", counted(layer.components(), "component"));
            if let (Some(share), Some(error)) =
                (score("explained_variance"), score("reconstruction_error"))
            {
                describe_retention(share, error, summary);
            }
            describe_components(model, layer, summary);
        }
        Learner::Hopfield(memory) => describe_memory(model, memory, summary),
        Learner::Network(_) => {}
    }
}

fn map_in_words(map: &Map) -> String {
    let (grid, space) = (map.grid(), &map.parts().space);
    let pattern = if grid.topology() == Topology::Hexagonal { "hexagonal" } else { "rectangular" };
    let torus = if grid.is_toroidal() { " on a torus" } else { "" };
    let distance = match space.distance {
        Distance::Euclidean => "Euclidean distance",
        Distance::Manhattan => "Manhattan distance",
        Distance::Cosine => "cosine distance",
        Distance::Dot => "the dot product",
    };
    format!("{}×{} {pattern} units{torus}, by {distance}", grid.rows(), grid.columns())
}

pub(super) fn describe_map_scores(quantization: f64, topographic: f64, summary: &mut Summary) {
    let (near, torn) = (figure(quantization), percent(topographic));
    summary.fact("Quantisation error", format!("{near}, the mean distance from a row to its unit"));
    summary.fact("Topographic error", format!("{torn} of rows have their two best units apart"));
}

pub(super) fn describe_retention(share: f64, error: f64, summary: &mut Summary) {
    let (share, error) = (percent(share), figure(error));
    summary.fact(
        "Explained",
        format!("{share} of the variance; the rest has an RMS length of {error}"),
    );
}

fn describe_components(model: &Model, layer: &HebbLayer, summary: &mut Summary) {
    const MOST_COMPONENTS: usize = 30;
    const MOST_INPUTS: usize = 3;
    let (names, weights) = (input_names(model), layer.weights());
    let total = model.record.score("total_variance").filter(|&total| total > 0.0);
    let row = |at: usize| {
        let variance = model.record.score(&variance_name(at));
        let share = variance.zip(total).map(|(variance, total)| percent(variance / total));
        let mut ranked: Vec<_> = names.iter().zip(weights.row(at).iter().copied()).collect();
        ranked.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let term = |(name, weight): &(&String, f64)| format!("{name} {}", figure(*weight));
        let terms: Vec<_> = ranked.iter().take(MOST_INPUTS).map(term).collect();
        let variance = variance.map(figure).unwrap_or_default();
        vec![component_name(at), variance, share.unwrap_or_default(), terms.join(", ")]
    };
    let rows = (0..layer.components().min(MOST_COMPONENTS)).map(row);
    summary.table("Leading components", &["", "variance", "share", "largest weights"], rows);
}

fn describe_memory(model: &Model, memory: &Hopfield, summary: &mut Summary) {
    let [off, on] = memory.symbols().map(|symbol| match &model.schema.inputs[0].kind {
        Kind::Categories(words) => format!("{:?}", words[usize::from(symbol > 0.0)]),
        Kind::Number => symbol.to_string(),
    });
    summary.fact("Memory", format!("{}, each {off} or {on}", counted(memory.cells(), "cell")));
    let count = |name| model.record.score(name).map(|count| counted(count as usize, "pattern"));
    if let (Some(patterns), Some(capacity)) = (count("patterns"), count("capacity")) {
        summary.fact("Holds", format!("{patterns}, with room for about {capacity}"));
    }
}

fn input_names(model: &Model) -> Vec<String> {
    match model.learner() {
        Learner::Hopfield(_) => {
            model.schema.inputs.iter().map(|input| input.name.clone()).collect()
        }
        _ => model.ensemble.members[0].encoding.names(&model.schema),
    }
}

/// Writes a row for each unit and a column for each input. Counter-propagation also has a column
/// for each output, which holds its Grossberg layer.
pub(crate) fn write_weights(model: &Model, out: &mut dyn Write) -> std::io::Result<()> {
    let layers: Vec<DMatrix<f64>> = match model.learner() {
        Learner::Map { map, .. } => vec![map.unscaled_weights()],
        Learner::Counter(counter) => {
            vec![counter.map().unscaled_weights(), counter.outputs().clone()]
        }
        Learner::Hebb(layer) => vec![layer.weights()],
        Learner::Hopfield(memory) => vec![memory.weights().clone()],
        Learner::Network(_) => unreachable!("a network's weights have another form"),
    };
    let targets = model.schema.targets.names().into_iter().map(str::to_owned);
    let outputs = model.classes().map_or_else(|| targets.collect(), <[String]>::to_vec);
    let mut header = CsvBuffer::default();
    header.text_row(input_names(model).into_iter().chain(outputs));
    out.write_all(header.as_bytes())?;
    write_rows(out, layers[0].nrows(), |unit, line| {
        for layer in &layers {
            layer.row(unit).iter().for_each(|&weight| line.number(weight));
        }
    })
}
