//! The error that a gradient trainer lowers.

use nn_core::kernels::sum_pairs;
use nn_core::{Real, check, vectorized};
use nn_neuron::Curve;

use crate::pass::{Pass, update};
use crate::{FitError, Network};

/// The error of one row, summed over its outputs, in scaled units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// `(d − y)²/2`
    Squared,
    /// `−ln p` of the row's class under softmax, or `−d·ln y − (1 − d)·ln(1 − y)` on logistic
    /// outputs.
    CrossEntropy,
    /// `(d − y)²/2` up to this gap, and growing in a straight line beyond, so that outliers pull
    /// no harder than a row at the gap does.
    Huber(f64),
}

impl Loss {
    /// The loss for `network`: the one asked for, if it suits, or else the usual one.
    pub(super) fn choose(asked: Option<Self>, network: &Network) -> Result<Self, FitError> {
        let is_logistic = network.output_layer().activation.curve == Curve::Logistic;
        match asked {
            None | Some(Self::CrossEntropy) if network.softmax => Ok(Self::CrossEntropy),
            Some(_) if network.softmax => Err(FitError::SoftmaxNeedsCrossEntropy),
            Some(Self::CrossEntropy) if !is_logistic => Err(FitError::CrossEntropyOutputs),
            Some(Self::Huber(gap)) => {
                check::positive("the Huber gap", gap)?;
                Ok(Self::Huber(gap))
            }
            _ => Ok(asked.unwrap_or(Self::Squared)),
        }
    }

    /// `−∂E/∂y` for a residual `d − y`; under cross-entropy, `−∂E/∂s` for a steepness of 1.
    #[inline(always)]
    pub(super) fn pull<T: Real>(self, residual: T) -> T {
        if let Self::Huber(gap) = self { within(T::of(gap), residual) } else { residual }
    }

    /// One output's weighted loss in a network without softmax, given its weighted squares.
    /// Turns its residuals into what [`Pass::backward`] starts from.
    pub(super) fn settle<T: Real>(self, pass: &mut Pass<T>, output: usize, squares: f64) -> f64 {
        let last = pass.deltas.len() - 1;
        let (residuals, weights) = (pass.deltas[last].line_mut(output), &pass.row_weights);
        match self {
            Self::Squared => squares / 2.0,
            Self::Huber(gap) => {
                let (gap, half) = (T::of(gap), T::of(0.5));
                let pull = move |residual: T| within(gap, residual).abs();
                let term = |r: T, weight: T| weight * pull(r) * (r.abs() - half * pull(r));
                let loss = vectorized(
                    #[inline(always)]
                    || sum_pairs(residuals, weights, term),
                );
                update(residuals, weights, |residual, _| within(gap, residual));
                loss.widen()
            }
            Self::CrossEntropy => {
                let surprise = |p: T| -p.max(T::min_positive_value()).widen().ln();
                let rows = pass.values[last + 1].line(output).iter().zip(&*residuals).zip(weights);
                let term = |((&y, &residual), weight): ((&T, &T), &T)| {
                    let d = (y + residual).widen();
                    weight.widen() * (d * surprise(y) + (1.0 - d) * surprise(T::one() - y))
                };
                rows.map(term).sum()
            }
        }
    }
}

#[inline(always)]
fn within<T: Real>(gap: T, residual: T) -> T {
    if residual.abs() > gap { gap.copysign(residual) } else { residual }
}

/// Weighted sums over some rows.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Errors {
    pub(super) rows: usize,
    /// What training lowers.
    pub(super) loss: f64,
    /// What users see: the cross-entropy, or the squared residuals in units of the widest target.
    pub(super) shown: f64,
}

impl Errors {
    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            loss: self.loss + other.loss,
            shown: self.shown + other.shown,
        }
    }

    pub(super) fn mean_loss(self) -> f64 {
        self.loss / self.rows as f64
    }
}
