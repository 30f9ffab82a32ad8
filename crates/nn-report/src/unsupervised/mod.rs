//! Reports on Kohonen maps, Hebbian layers and Hopfield memories.

pub(crate) mod hebb;
pub(crate) mod hopfield;
pub(crate) mod map;

mod lattice;
mod series;

use nn_model::data::Feature;
use nn_model::picture::Scene;

use crate::page::Page;
use crate::words::{file_name, with_unit};

/// A page with the model's facts, and as yet no verdict.
fn opening(scene: &Scene, kind: &str, subject: &str) -> Page {
    Page {
        kind: kind.to_owned(),
        title: format!("{subject} {}", file_name(scene.table)),
        summary: scene.model.full_summary(),
        ..Page::default()
    }
}

/// The name of each number that the learner takes.
fn encoded_names(scene: &Scene) -> Vec<String> {
    let (schema, encoding) = (scene.model.schema(), &scene.model.ensemble().members[0].encoding);
    let named = |(name, feature): (String, &Feature)| {
        let input = &schema.inputs[feature.input];
        with_unit(&name, input.unit.as_deref().filter(|_| name == input.name))
    };
    encoding.names(schema).into_iter().zip(encoding.features()).map(named).collect()
}
