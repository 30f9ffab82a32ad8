//! How much of some rows a layer holds.

use nn_core::nalgebra::DMatrix;

use super::HebbLayer;
use super::covariance::Covariance;
use crate::principal::extend_basis;
use crate::rows::normalize;

/// A unit that turns less than this from the span of the others adds nothing to it. Under the
/// plain rule all units turn one way.
const LEAST_NOVELTY: f64 = 1e-3;

/// A Hebbian layer's scores on some scaled rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HebbScores {
    /// The variance along each unit's weights.
    pub variances: Vec<f64>,
    /// The sum of the variances of the inputs.
    pub total_variance: f64,
    /// The share of the rows' sum of squares that lies in the span of the weights.
    pub explained_variance: f64,
    /// The root-mean-square length of the rest.
    pub reconstruction_error: f64,
}

impl HebbScores {
    pub(super) fn of(layer: &HebbLayer, covariance: &Covariance) -> Self {
        let (columns, mut units, mut basis) = (layer.inputs(), layer.weights.clone(), Vec::new());
        extend_basis(&mut basis, &units, columns, LEAST_NOVELTY);
        units.chunks_exact_mut(columns).for_each(|unit| _ = normalize(unit));
        let directions = DMatrix::from_vec(
            columns,
            (units.len() + basis.len()) / columns,
            [units, basis].concat(),
        );
        let along = covariance.times(&directions).component_mul(&directions).row_sum();
        let (variances, of_basis) = along.as_slice().split_at(layer.components());
        let offset = directions.columns_range(layer.components()..).tr_mul(&covariance.mean);
        let whole = covariance.mean_square();
        let kept = (of_basis.iter().sum::<f64>() + offset.norm_squared()).min(whole).max(0.0);
        Self {
            variances: variances.iter().map(|variance| variance.max(0.0)).collect(),
            total_variance: covariance.total,
            explained_variance: if whole > 0.0 { kept / whole } else { 1.0 },
            reconstruction_error: (whole - kept).sqrt(),
        }
    }
}
