//! A model lowered to the operations that every format prints.
//!
//! A network encodes, scales, runs its layers and finishes; an ensemble adds its networks by their
//! shares and sharpens the sum. A search encodes, scales, finds the nearest units and may blend
//! their answers.

mod network;
mod samples;
mod search;

pub(crate) use network::{Affine, Finish, Layer, Network};
use nn_model::data::{Bounds, Input, Kind, Targets};
use nn_model::{Learner, Model, Result};
pub(crate) use samples::spreads;
pub(crate) use search::{Blend, Search};

/// What a model takes and gives.
pub(crate) struct Plan<'a> {
    pub(crate) model: &'a Model,
    /// The name of each value that it computes: a target, a class, a component, or a map's unit and
    /// distance.
    pub(crate) outputs: Vec<String>,
    /// A typical row, in round numbers.
    pub(crate) example: Vec<f64>,
}

/// What a model computes.
pub(crate) enum Body<'a> {
    Networks(Vec<Network<'a>>),
    Search(Box<Search<'a>>),
}

impl<'a> Body<'a> {
    /// `None` for a memory, whose recall is a loop that no fixed list of operations holds.
    pub(crate) fn of(model: &'a Model) -> Result<Option<Self>> {
        let mut networks = Vec::new();
        for member in &model.ensemble().members {
            let search = |search| Ok(Some(Self::Search(Box::new(search))));
            networks.push(match &member.learner {
                Learner::Network(mlp) if model.classes().is_some() => {
                    Network::of_mlp(member, &mlp.with_softmax()?)
                }
                Learner::Network(mlp) => Network::of_mlp(member, mlp),
                Learner::Hebb(layer) => Network::of_hebb(member, layer),
                Learner::Map { map, .. } => return search(Search::of_map(member, map)),
                Learner::Counter(counter) => return search(Search::of_counter(member, counter)?),
                Learner::Hopfield(_) => return Ok(None),
            });
        }
        Ok(Some(Self::Networks(networks)))
    }
}

impl<'a> Plan<'a> {
    pub(crate) fn of(model: &'a Model) -> Self {
        let schema = model.schema();
        let outputs = match (model.learner(), model.classes()) {
            (Learner::Map { .. }, _) => vec!["unit".to_owned(), "distance".to_owned()],
            (Learner::Hebb(layer), _) => {
                (1..=layer.components()).map(|at| format!("component_{at}")).collect()
            }
            (Learner::Hopfield(_), _) => {
                schema.inputs.iter().map(|input| input.name.clone()).collect()
            }
            (_, Some(classes)) => classes.to_vec(),
            (_, None) => schema.targets.names().into_iter().map(str::to_owned).collect(),
        };
        Self { model, outputs, example: samples::example(model) }
    }

    /// Each input, with the values that training covers.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = (&'a Input, Bounds)> + use<'a> {
        self.model.schema().inputs.iter().zip(self.bounds().iter().copied())
    }

    pub(crate) fn bounds(&self) -> &'a [Bounds] {
        self.model.coverage().bounds()
    }

    /// The categories of an input, which are none for a number.
    pub(crate) fn categories(&self, input: usize) -> &'a [String] {
        match &self.model.schema().inputs[input].kind {
            Kind::Categories(labels) => labels,
            Kind::Number => &[],
        }
    }

    /// The name of the column of classes, if there is one.
    pub(crate) fn class_column(&self) -> Option<&'a str> {
        match &self.model.schema().targets {
            Targets::Classes { name, .. } => Some(name),
            _ => None,
        }
    }

    pub(crate) fn output_unit(&self, output: usize) -> Option<&'a str> {
        match &self.model.schema().targets {
            Targets::Numbers(quantities) => quantities[output].unit.as_deref(),
            _ => None,
        }
    }

    /// The power that the mean probabilities are raised to, unless it is 1.
    pub(crate) fn sharpness(&self) -> Option<f64> {
        Some(self.model.ensemble().sharpness).filter(|&power| power != 1.0)
    }

    /// Each unit's label, if the model is a labelled map.
    pub(crate) fn unit_labels(&self) -> Option<Vec<&'a str>> {
        let Learner::Map { map, labels } = self.model.learner() else { return None };
        Some(map.parts().labels.as_ref()?.iter().map(|&label| labels[label].as_str()).collect())
    }

    /// The kind and size of the model, as the start of a sentence.
    pub(crate) fn title(&self) -> String {
        let ensemble = self.model.ensemble();
        let kind = match (self.model.learner(), ensemble.members.len()) {
            (Learner::Network(_), 1) => "A neural network".to_owned(),
            (Learner::Network(_), count) => format!("An ensemble of {count} neural networks"),
            (Learner::Counter(_), _) => "A counter-propagation network".to_owned(),
            (Learner::Map { .. }, _) => "A Kohonen map".to_owned(),
            (Learner::Hebb(_), _) => "A Hebbian layer".to_owned(),
            (Learner::Hopfield(_), _) => "A Hopfield memory".to_owned(),
        };
        let weights = nn_model::summary::counted(ensemble.weight_count(), "weight");
        format!("{kind} with {weights}, exported by nnbox {}", env!("CARGO_PKG_VERSION"))
    }
}

/// The covered value that is nearest to zero. Measuring from it never costs a digit, and saves
/// those that all values share.
pub(crate) fn origin(bounds: Bounds) -> f64 {
    0.0_f64.clamp(bounds.low, bounds.high)
}
