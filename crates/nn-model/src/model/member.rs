//! One learner of a model.

use std::borrow::Cow;

use nn_core::Scaler;
use nn_core::nalgebra::DMatrix;
use nn_data::Encoding;
use nn_supervised::{Activation, Mlp, Network};
use nn_unsupervised::{CounterNetwork, HebbLayer, Hopfield, Map};

use crate::{Error, Result};

/// A trained learner, which works on encoded numbers.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "a model has few, and their weights dwarf them")]
pub enum Learner {
    /// A multilayer network, or a perceptron, which is one without hidden layers.
    Network(Mlp),
    /// A counter-propagation network.
    Counter(CounterNetwork),
    /// A Kohonen map.
    Map {
        /// The map.
        map: Map,
        /// The text of the labels that its units have.
        labels: Vec<String>,
    },
    /// A Hebbian layer.
    Hebb(HebbLayer),
    /// A Hopfield memory.
    Hopfield(Hopfield),
}

impl Learner {
    /// The number of encoded inputs.
    pub fn inputs(&self) -> usize {
        match self {
            Self::Network(mlp) => mlp.network().inputs(),
            Self::Counter(counter) => counter.map().inputs(),
            Self::Map { map, .. } => map.inputs(),
            Self::Hebb(layer) => layer.inputs(),
            Self::Hopfield(memory) => memory.cells(),
        }
    }

    /// The name of its kind, as the command line has it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Network(mlp) if mlp.network().layers().len() == 1 => "perceptron",
            Self::Network(_) => "mlp",
            Self::Counter(_) => "cpn",
            Self::Map { .. } => "map",
            Self::Hebb(_) => "hebb",
            Self::Hopfield(_) => "hopfield",
        }
    }

    /// The number of its weights.
    pub fn weight_count(&self) -> usize {
        match self {
            Self::Network(mlp) => mlp.network().weights().len(),
            Self::Counter(counter) => counter.map().parts().weights.len() + counter.outputs().len(),
            Self::Map { map, .. } => map.parts().weights.len(),
            Self::Hebb(layer) => layer.inputs() * layer.components(),
            Self::Hopfield(memory) => memory.weights().len(),
        }
    }
}

/// One learner of a model, with its own view of the inputs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Member {
    /// Its part in the model's answer. The members' shares add up to 1.
    pub share: f64,
    /// How the table's inputs become its numbers.
    pub encoding: Encoding,
    /// The learner.
    pub learner: Learner,
    /// If it learned the targets' logarithms, its answer is `exp(min(output, this))`.
    pub log_ceiling: Option<f64>,
}

impl Member {
    /// The only member of a model.
    pub(crate) fn alone(encoding: Encoding, learner: Learner) -> Self {
        Self { share: 1.0, encoding, learner, log_ceiling: None }
    }

    /// Its network, if that network's outputs are the member's answer as they stand.
    pub(crate) fn plain_network(&self, classifies: bool) -> Option<&Mlp> {
        let Learner::Network(mlp) = &self.learner else { return None };
        (self.log_ceiling.is_none() && mlp.network().has_softmax() == classifies).then_some(mlp)
    }

    /// A network whose outputs are the member's answer, if there can be one.
    pub(crate) fn as_network(&self, classifies: bool) -> Option<Cow<'_, Mlp>> {
        match (&self.learner, self.plain_network(classifies)) {
            (_, Some(mlp)) => Some(Cow::Borrowed(mlp)),
            (Learner::Network(mlp), _) if classifies => mlp.with_softmax().ok().map(Cow::Owned),
            (Learner::Hebb(layer), _) => {
                let (weights, scaler) = (layer.weights().transpose(), layer.scaler().clone());
                linear_network(weights, scaler, Scaler::identity(layer.components()))
                    .ok()
                    .map(Cow::Owned)
            }
            _ => None,
        }
    }

    /// A supervised member's estimates or probabilities for encoded rows.
    pub(crate) fn outputs(&self, encoded: &DMatrix<f64>, classifies: bool) -> Result<DMatrix<f64>> {
        let mut outputs = match &self.learner {
            Learner::Network(mlp) if classifies && !mlp.network().has_softmax() => {
                mlp.with_softmax()?.predict(encoded)?
            }
            Learner::Network(mlp) => mlp.predict(encoded)?,
            Learner::Counter(counter) => counter.predict(encoded)?.outputs,
            other => return Err(Error::Usage(format!("a {} model has no targets", other.kind()))),
        };
        if let Some(ceiling) = self.log_ceiling {
            outputs.apply(|output| *output = output.min(ceiling).exp());
        }
        Ok(outputs)
    }
}

/// A layer of linear units without biases, from inputs × units of `weights`.
pub(crate) fn linear_network(
    weights: DMatrix<f64>,
    inputs: Scaler,
    targets: Scaler,
) -> Result<Mlp> {
    let (count, units) = weights.shape();
    let network = Network::zeros(count, &[(units, Activation::LINEAR)], false)?;
    let with_biases = weights.insert_row(count, 0.0);
    Ok(Mlp::new(network.with_weights(with_biases.data.into())?, inputs, targets)?)
}
