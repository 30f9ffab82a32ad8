//! The weight penalty, and its choice from the evidence (MacKay 1992; Foresee and Hagan 1997).
//!
//! With `γ` weights determined by `N` residuals, the noise variance is `σ² = Σr²/(N − γ)`, or 1 for
//! classes, and a group of weights gets `λ = σ²·γ_group / Σw²`.
//!
//! `γ` counts only what the linearised network fits. A real one also moves its hidden units to
//! follow the noise, so on small noisy tables that `σ²` is too low and `λ` slides toward zero. We
//! raise it by `(N/(N − γ))²`, which is nothing where rows are plentiful.

use crate::{Evidence, Network, Penalty};

/// The `λ` of a resumed model does not fall below this, so that new rows cannot erase the old.
const LEAST_RESUMED: f64 = 1.0;
const LEAST: f64 = 1e-14;
/// `λ` while warming up: too weak to silence a unit before it has found its work.
const FIRST: f64 = 0.01;
/// After that, `λ` jumps to this times the misfit and is eased from there, because a network that
/// is left to overfit confirms its own low noise.
const AFTER_WARM_UP: f64 = 10.0;
/// The greatest factor by which `λ` changes in a step, so that the weights can follow.
const MOST_CHANGE: f64 = 1.5;
/// Each group also counts this many weights of average size, which steadies the `λ` of a small one.
const POOLED_WEIGHTS: f64 = 1.0;

/// The noise variance that sets `λ`, from the squared error, `N` and `N − γ`.
pub(super) fn cautious_noise(squared_error: f64, residuals: f64, freedom: f64) -> f64 {
    squared_error / freedom * (residuals / freedom).powi(2)
}

pub(super) struct WeightPenalty {
    /// `λ` for each group.
    pub(super) strengths: Vec<f64>,
    /// The group of each weight.
    groups: Vec<u32>,
    /// What the weights are pulled toward: zero, or the weights before training resumed.
    anchor: Vec<f64>,
    /// The bounds of `λ`, if the evidence sets it.
    bounds: Option<(f64, f64)>,
}

impl WeightPenalty {
    pub(super) fn new(penalty: Penalty, network: &Network, rows: usize, resumed: bool) -> Self {
        // On a handful of rows the evidence prefers to call everything noise, and would shrink even
        // XOR to a constant. So the fewer the rows, the weaker the strongest penalty.
        let strongest = (rows as f64 / 20.0).powi(2);
        let bounds = if resumed { (LEAST_RESUMED, 1e9) } else { (LEAST, strongest) };
        let (strength, evidence) = match penalty {
            Penalty::None => (0.0, Evidence::Shared),
            Penalty::Fixed(strength) => (strength, Evidence::Shared),
            Penalty::Bayesian(evidence) => (FIRST.clamp(bounds.0, bounds.1), evidence),
        };
        let mut groups = Vec::with_capacity(network.weights.len());
        for (index, layer) in network.layers.iter().enumerate() {
            let group = |input: usize| match evidence {
                Evidence::Shared => 0,
                Evidence::PerLayer => index as u32,
                Evidence::PerInput if index == 0 => input as u32,
                Evidence::PerInput => (network.inputs() + index) as u32,
            };
            groups.extend((0..layer.units).flat_map(|_| (0..layer.unit_len()).map(group)));
        }
        Self {
            strengths: vec![strength; groups[groups.len() - 1] as usize + 1],
            anchor: if resumed { network.weights.clone() } else { vec![0.0; groups.len()] },
            groups,
            bounds: matches!(penalty, Penalty::Bayesian(_)).then_some(bounds),
        }
    }

    pub(super) fn is_bayesian(&self) -> bool {
        self.bounds.is_some()
    }

    pub(super) fn strength(&self, weight: usize) -> f64 {
        self.strengths[self.groups[weight] as usize]
    }

    pub(super) fn weakest(&self) -> f64 {
        self.strengths.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// `λ + damping` for each weight.
    pub(super) fn shift(&self, damping: f64) -> Vec<f64> {
        (0..self.groups.len()).map(|weight| self.strength(weight) + damping).collect()
    }

    /// The penalty's derivative for weight number `index`.
    pub(super) fn pull(&self, index: usize, weight: f64) -> f64 {
        self.strength(index) * (weight - self.anchor[index])
    }

    pub(super) fn value(&self, weights: &[f64]) -> f64 {
        let term = |(index, &weight): (usize, &f64)| {
            self.pull(index, weight) * (weight - self.anchor[index])
        };
        weights.iter().enumerate().map(term).sum::<f64>() / 2.0
    }

    /// Ends the warm-up, given the share of the targets' variance that is still unexplained.
    pub(super) fn restart(&mut self, misfit: f64) {
        if let Some((weakest, strongest)) = self.bounds {
            self.strengths.fill((AFTER_WARM_UP * misfit.min(1.0)).clamp(weakest, strongest));
        }
    }

    /// Moves each `λ` toward what the evidence asks for.
    pub(super) fn adapt(&mut self, weights: &[f64], determination: &[f64], noise: f64) {
        let Some((weakest, strongest)) = self.bounds else { return };
        let mut sums = vec![(0.0, 0.0); self.strengths.len()];
        for (index, &group) in self.groups.iter().enumerate() {
            sums[group as usize].0 += determination[index];
            sums[group as usize].1 += (weights[index] - self.anchor[index]).powi(2);
        }
        let all = sums.iter().fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        for (strength, (determined, size)) in self.strengths.iter_mut().zip(sums) {
            let wanted =
                noise * (determined + POOLED_WEIGHTS) / (size + POOLED_WEIGHTS * all.1 / all.0);
            if wanted.is_finite() {
                let near = wanted.clamp(*strength / MOST_CHANGE, *strength * MOST_CHANGE);
                *strength = near.clamp(weakest, strongest);
            }
        }
    }
}
