//! Training data as a source of sums.
//!
//! Levenberg–Marquardt never sees a row. It asks a [`Source`] for sums, and the answers of any two
//! blocks of rows add. So the same trainer runs on threads, by [`InMemory`], and on a cluster
//! whose workers each answer for their own rows.

use nn_core::parallel::add_into;
use nn_core::{Moments, Precision};
use serde::{Deserialize, Serialize};

use crate::Mlp;
pub use crate::lm::InMemory;

/// A failure of whatever holds the rows.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// Answers a trainer's requests about one fixed set of rows.
pub trait Source {
    /// The statistics of the columns.
    fn statistics(&mut self) -> Result<Statistics, SourceError>;

    /// The error of a model. With `output_system`, also the least-squares problem of its last layer.
    fn error(&mut self, query: &Query, output_system: bool) -> Result<ErrorSums, SourceError>;

    /// The normal equations at a model, with the Gram sums computed in `precision`.
    fn normal_equations(
        &mut self,
        query: &Query,
        precision: Precision,
    ) -> Result<NormalEquations, SourceError>;
}

/// The model that a request is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub(crate) model: Mlp,
    /// Multiplies every row's weight, so that their mean over all blocks is 1.
    pub(crate) weight_factor: f64,
}

/// The size and the column statistics of some rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// Rows whose weight is not zero.
    pub(crate) rows: usize,
    pub(crate) total_weight: f64,
    pub(crate) inputs: Vec<Moments>,
    /// Empty for classes.
    pub(crate) targets: Vec<Moments>,
    pub(crate) outputs: usize,
}

impl Statistics {
    /// The statistics of both sets of rows together.
    pub fn merge(mut self, other: &Self) -> Self {
        self.rows += other.rows;
        self.total_weight += other.total_weight;
        let theirs = other.inputs.iter().chain(&other.targets);
        for (ours, &theirs) in self.inputs.iter_mut().chain(&mut self.targets).zip(theirs) {
            *ours = ours.merge(theirs);
        }
        self
    }

    pub(crate) fn has_classes(&self) -> bool {
        self.targets.is_empty()
    }
}

/// A model's error, summed over some rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ErrorSums {
    pub(crate) total_weight: f64,
    /// Each output's squared residuals in scaled units, or for classes the one cross-entropy.
    pub(crate) errors: Vec<f64>,
    /// With `a` the inputs of the last layer, `Σ a·aᵀ`, of which one triangle is complete.
    pub(crate) output_gram: Vec<f64>,
    /// `Σ (d − y)·a` for each output.
    pub(crate) output_descent: Vec<f64>,
}

impl ErrorSums {
    /// The sums over both sets of rows.
    pub fn merge(mut self, other: &Self) -> Self {
        self.total_weight += other.total_weight;
        add_into(&mut self.errors, &other.errors);
        add_into(&mut self.output_gram, &other.output_gram);
        add_into(&mut self.output_descent, &other.output_descent);
        self
    }

    /// What training minimises: half the squared residuals, or the cross-entropy.
    pub(crate) fn loss(&self, model: &Mlp) -> f64 {
        self.errors.iter().sum::<f64>() * if model.network.softmax { 1.0 } else { 0.5 }
    }

    /// What users see: the RMSE in the targets' units, or the mean cross-entropy.
    pub(crate) fn score(&self, model: &Mlp) -> f64 {
        if model.network.softmax {
            return self.errors[0] / self.total_weight;
        }
        let residuals = self.total_weight * self.errors.len() as f64;
        let by_output = self.errors.iter().zip(model.target_scaler.spreads());
        by_output.map(|(error, spread)| (error / residuals).sqrt() * spread).fold(0.0, f64::hypot)
    }
}

/// `JᵀJ` and `Jᵀ(d − y)`, summed over some rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NormalEquations {
    /// The distinct sums that `JᵀJ` is made of.
    pub(crate) pair_sums: Vec<f64>,
    pub(crate) descent: Vec<f64>,
}

impl NormalEquations {
    /// The sums over both sets of rows.
    pub fn merge(mut self, other: &Self) -> Self {
        add_into(&mut self.pair_sums, &other.pair_sums);
        add_into(&mut self.descent, &other.descent);
        self
    }
}
