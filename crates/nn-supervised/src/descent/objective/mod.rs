//! The error of a network on a batch of rows, and its gradient.

mod block;
mod row;

use std::borrow::Cow;

use nn_core::kernels::dot;
use nn_core::parallel::{Pool, Shares};
use nn_core::{Real, check};
use nn_neuron::{Activation, Curve};

use self::block::Scratch;
pub(super) use self::row::RowSignals;
use super::dropout::Dropout;
use super::loss::{Errors, Loss};
use crate::classes::Coding;
use crate::pass::{BLOCK_ROWS, block_rows, update};
use crate::records::{Record, Records};
use crate::{FitError, Mlp, MlpConfig, Network};

/// The rational curve's `a` must stay above zero, so it keeps this share of its starting value.
/// Only `w/a` matters, so the weights can make up for that.
const LEAST_RATIONAL_SHARE: f64 = 0.5;

/// Some rows to measure.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a, T> {
    pub(super) records: &'a Records<T>,
    /// Which of them, unless all.
    pub(super) chosen: Option<&'a [usize]>,
    pub(super) dropout: Option<Dropout>,
    /// The rows of the next batch, to be fetched from memory while this one is worked on.
    pub(super) upcoming: &'a [usize],
}

impl<'a, T: Real> Batch<'a, T> {
    pub(super) fn all(records: &'a Records<T>) -> Self {
        Self { records, chosen: None, dropout: None, upcoming: &[] }
    }

    pub(super) fn of(records: &'a Records<T>, chosen: &'a [usize]) -> Self {
        Self { chosen: Some(chosen), ..Self::all(records) }
    }

    fn len(&self) -> usize {
        self.chosen.map_or(self.records.len(), <[usize]>::len)
    }
}

/// A network's mean error as a function of its parameters: the weights, and then the `a` of each
/// layer that learns it.
#[derive(Debug)]
pub(super) struct Objective<T> {
    /// The layers, without their weights.
    pub(super) shape: Network,
    /// The layers that learn their `a`.
    pub(super) learning: Vec<usize>,
    loss: Loss,
    /// For classes without softmax.
    coding: Option<Coding>,
    /// Each target's spread, as a share of the widest.
    spreads: Vec<f64>,
    widest_spread: f64,
    has_classes: bool,
    /// Whether other fits keep the threads busy.
    pub(super) beside_others: bool,
    scratch: Pool<Scratch<T>>,
}

impl<T: Real> Objective<T> {
    pub(super) fn new(config: &MlpConfig, model: &Mlp, classes: bool) -> Result<Self, FitError> {
        let Network { layers, softmax, .. } = &model.network;
        let last = layers.len() - 1;
        let learns = |&index: &usize| {
            let activation = layers[index].activation;
            let is_plain_output = index == last && activation.curve == Curve::Linear;
            config.learn_activation && activation.has_learnable_parameter() && !is_plain_output
        };
        let learning: Vec<usize> = (0..=last).filter(learns).collect();
        if config.learn_activation && learning.is_empty() {
            return Err(FitError::NoParameter(layers[0].activation));
        }
        for a in learning.iter().map(|&index| layers[index].activation.parameter) {
            check::setting("a learned activation parameter", a, a != 0.0, "other than 0")?;
        }
        let spreads = model.target_scaler.spreads();
        let widest_spread = spreads.iter().copied().fold(0.0, f64::max);
        Ok(Self {
            shape: Network { layers: layers.clone(), softmax: *softmax, weights: Vec::new() },
            learning,
            loss: Loss::choose(config.loss, &model.network)?,
            coding: (classes && !softmax)
                .then(|| Coding::of(layers[last].activation))
                .transpose()?,
            spreads: spreads.iter().map(|spread| spread / widest_spread).collect(),
            widest_spread,
            has_classes: classes,
            beside_others: config.beside_others,
            scratch: Pool::default(),
        })
    }

    pub(super) fn weight_count(&self) -> usize {
        self.shape.output_layer().weights().end
    }

    pub(super) fn parameters_of(&self, network: &Network) -> Vec<T> {
        let learned = self.learning.iter().map(|&index| network.layers[index].activation.parameter);
        network.weights.iter().copied().chain(learned).map(T::of).collect()
    }

    /// The layers with the activations that `parameters` hold.
    pub(super) fn shape_at<U: Real>(&self, parameters: &[U]) -> Cow<'_, Network> {
        let mut shape = Cow::Borrowed(&self.shape);
        for (&index, a) in self.learning.iter().zip(&parameters[self.weight_count()..]) {
            let activation = &mut shape.to_mut().layers[index].activation;
            activation.parameter = match activation.curve {
                Curve::Rational { .. } => {
                    a.widen().max(LEAST_RATIONAL_SHARE * activation.parameter)
                }
                _ => a.widen(),
            };
        }
        shape
    }

    /// The RMSE in the targets' units, or the mean cross-entropy.
    pub(super) fn score(&self, errors: Errors) -> f64 {
        let mean = errors.shown / errors.rows as f64;
        match self.has_classes {
            true => mean,
            false => (mean / self.spreads.len() as f64).sqrt() * self.widest_spread,
        }
    }

    pub(super) fn errors(&self, parameters: &[T], batch: Batch<T>) -> Errors {
        let shape = self.shape_at(parameters);
        Shares::new(batch.len(), 2 * parameters.len(), block_rows(&shape))
            .reduce(|share| self.of_share(&shape, parameters, batch, share, None), Errors::merge)
    }

    /// How threads divide the gradient of so many rows.
    pub(super) fn descent_shares(&self, rows: usize) -> Shares {
        /// Multiply-adds in a row from which half a block is worth handing to another thread.
        const HEAVY_ROW: usize = 40_000;
        let (weights, block) = (self.weight_count(), BLOCK_ROWS);
        let is_worth_halving = 3 * weights >= HEAVY_ROW && !self.beside_others;
        let least_rows = if is_worth_halving { block / 2 } else { block };
        // Each share's gradient costs a pass over the weights to add, so many weights make few shares.
        Shares::new(rows, 3 * weights, least_rows.max(rows.min(weights / 32) / 4))
    }

    /// Also writes the mean over the batch of `−∂E/∂p` to `descent`.
    pub(super) fn descent(&self, parameters: &[T], batch: Batch<T>, descent: &mut [T]) -> Errors {
        let shape = self.shape_at(parameters);
        let shares = self.descent_shares(batch.len());
        let errors = if shares.count() == 1 {
            self.of_share(&shape, parameters, batch, 0..batch.len(), Some(descent))
        } else {
            let of_share = |share| {
                let mut part = vec![T::zero(); parameters.len()];
                (self.of_share(&shape, parameters, batch, share, Some(&mut part)), part)
            };
            let (errors, sum) = shares.reduce(of_share, |mut early, late| {
                update(&mut early.1, &late.1, |sum, term| sum + term);
                (early.0.merge(late.0), early.1)
            });
            descent.copy_from_slice(&sum);
            errors
        };
        self.add_parameter_slopes(&shape, parameters, descent);
        errors
    }

    /// Writes `−∂E/∂p` for one row to `descent`.
    pub(super) fn descent_of_row(
        &self,
        parameters: &[T],
        record: &Record<T>,
        signals: &mut RowSignals<T>,
        descent: &mut [T],
    ) {
        let shape = self.shape_at(parameters);
        self.of_row(&shape, parameters, record, signals, descent);
        self.add_parameter_slopes(&shape, parameters, descent);
    }

    /// What an output unit should give for a row of another class, and of its own.
    fn codes(&self) -> (T, T) {
        self.coding.map_or((T::zero(), T::one()), |coding| (T::of(coding.no), T::of(coding.yes)))
    }

    /// The output unit that should say yes to a row of class `label`.
    fn unit_for(&self, label: usize) -> Option<usize> {
        let outputs = self.shape.outputs();
        let unit = label.min(outputs - 1);
        (self.coding.is_none() || Coding::is_for(unit, outputs, label)).then_some(unit)
    }

    /// A layer sees only `a·w`, or `w/a` on the rational curve. So the slope in `a` follows from
    /// the slopes in its weights, as `±Σ w·∂E/∂w / a`.
    fn add_parameter_slopes(&self, shape: &Network, parameters: &[T], descent: &mut [T]) {
        for (at, &index) in (self.weight_count()..).zip(&self.learning) {
            let layer = shape.layers[index];
            let along = dot(&parameters[layer.weights()], &descent[layer.weights()]).widen();
            descent[at] = T::of(match layer.activation {
                Activation { parameter: 0.0, .. } => 0.0,
                Activation { parameter, .. } if parameters[at].widen() < parameter => 0.0,
                Activation { curve: Curve::Rational { .. }, parameter } => -along / parameter,
                Activation { parameter, .. } => along / parameter,
            });
        }
    }
}
