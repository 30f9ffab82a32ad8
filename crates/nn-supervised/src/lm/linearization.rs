//! The network as a linear function of its weights, near the present ones.

use nn_core::linalg::Cholesky;
use nn_core::nalgebra::DMatrix;
use nn_core::{Precision, check};

use super::pairs::PairLayout;
use crate::source::{Query, Source};
use crate::{FitError, Network};

/// Solves `(JᵀJ + D)·Δw = Jᵀ(d − y) − p` for a diagonal `D`, the shift, and a pull `p`.
///
/// The shift is the same for all weights that leave one input of one layer.
pub(super) trait Linearization {
    /// Linearises at the query's weights.
    fn update(
        &mut self,
        source: &mut dyn Source,
        query: &Query,
        precision: Precision,
    ) -> Result<(), FitError>;

    /// `Jᵀ(d − y)`
    fn descent(&self) -> &[f64];

    /// The largest diagonal entry of `JᵀJ`, if single precision would speed up an update.
    fn largest_curvature(&self) -> Option<f64>;

    /// `Δw`, unless the matrix is not positive definite within rounding.
    fn solve(&mut self, shift: &[f64], pull: &[f64]) -> Option<Vec<f64>>;

    /// The diagonal of `(JᵀJ + D)⁻¹·JᵀJ` after a successful [`solve`](Self::solve) with `shift`: how
    /// far the data determine each weight, from 0 to 1. Weights that must share a shift may each be
    /// given their mean.
    fn determination(&self, shift: &[f64]) -> Vec<f64>;

    /// The sum of the [`determination`](Self::determination), which may be quicker to find.
    fn determined(&self, shift: &[f64]) -> f64 {
        self.determination(shift).iter().sum()
    }
}

/// The usual form, with an unknown for each weight.
pub(super) struct WeightSpace {
    layout: PairLayout,
    pub(super) gram: DMatrix<f64>,
    descent: Vec<f64>,
    factor: Cholesky,
}

impl WeightSpace {
    pub(super) fn new(network: &Network) -> Self {
        let size = network.weights.len();
        Self {
            layout: PairLayout::new(network),
            gram: DMatrix::zeros(size, size),
            descent: Vec::new(),
            factor: Cholesky::default(),
        }
    }
}

impl Linearization for WeightSpace {
    fn update(
        &mut self,
        source: &mut dyn Source,
        query: &Query,
        precision: Precision,
    ) -> Result<(), FitError> {
        let sums = source.normal_equations(query, precision).map_err(FitError::Source)?;
        check::count("Gram sums from the source", self.layout.len(), sums.pair_sums.len())?;
        self.layout.assemble(&query.model.network, &sums.pair_sums, &mut self.gram);
        self.descent = sums.descent;
        Ok(())
    }

    fn descent(&self) -> &[f64] {
        &self.descent
    }

    fn largest_curvature(&self) -> Option<f64> {
        Some((0..self.gram.nrows()).map(|i| self.gram[(i, i)]).fold(0.0, f64::max))
    }

    fn solve(&mut self, shift: &[f64], pull: &[f64]) -> Option<Vec<f64>> {
        self.factor.factor(&self.gram, |i| shift[i]).ok()?;
        let mut step: Vec<f64> = self.descent.iter().zip(pull).map(|(g, p)| g - p).collect();
        self.factor.solve(&mut step);
        Some(step)
    }

    fn determination(&self, shift: &[f64]) -> Vec<f64> {
        let inverse = self.factor.inverse_diagonal();
        inverse.iter().zip(shift).map(|(inverse, shift)| 1.0 - shift * inverse).collect()
    }
}
