//! The learning rules of one neuron, each a single update of its weights `w` from inputs `x`.
//!
//! `y` is the neuron's output, `d` the wanted output and `r` the rate. A threshold is a weight on
//! a constant input of 1: append that input, or call the rule again on the threshold and `&[1]`.
//! Weights and inputs have one length. The rules inline, so call a loop over them inside
//! [`vectorized`](nn_core::vectorized).

use nn_core::Real;

/// Sets each weight to `update(weight, input)`.
#[inline(always)]
fn update_each<T: Real>(weights: &mut [T], inputs: &[T], update: impl Fn(T, T) -> T) {
    debug_assert_eq!(weights.len(), inputs.len(), "one weight for each input");
    for (weight, &input) in weights.iter_mut().zip(inputs) {
        *weight = update(*weight, input);
    }
}

/// Hebb's rule, `Δw = r·x·y`. With a teacher, pass the wanted output as `output`.
#[inline(always)]
pub fn hebb<T: Real>(weights: &mut [T], inputs: &[T], output: T, rate: T) {
    let gain = rate * output;
    update_each(weights, inputs, |w, x| w + gain * x);
}

/// Oja's rule, `Δw = r·y·(x − y·w)`: Hebb's, with weights that tend to length 1.
#[inline(always)]
pub fn oja<T: Real>(weights: &mut [T], inputs: &[T], output: T, rate: T) {
    let gain = rate * output;
    update_each(weights, inputs, |w, x| w + gain * (x - output * w));
}

/// Sanger's rule for unit `i` of a layer: `Δwᵢ = r·yᵢ·(x − Σ yₖ·wₖ)` over `k ≤ i`.
///
/// Compute every output from the inputs, copy the inputs to `residual`, and call this for the
/// units in order. Each takes its own `yᵢ·wᵢ` out of `residual`.
#[inline(always)]
pub fn sanger<T: Real>(weights: &mut [T], residual: &mut [T], output: T, rate: T) {
    debug_assert_eq!(weights.len(), residual.len(), "one weight for each input");
    let gain = rate * output;
    for (weight, rest) in weights.iter_mut().zip(residual) {
        *rest -= output * *weight;
        *weight += gain * *rest;
    }
}

/// Hopfield's rule: `+r` where input and output are both on or both off, else `−r`.
///
/// On means above 0, so the states may be 0 and 1, or −1 and 1.
#[inline(always)]
pub fn hopfield<T: Real>(weights: &mut [T], inputs: &[T], output: T, rate: T) {
    let gain = if output > T::zero() { rate } else { -rate };
    update_each(weights, inputs, |w, x| w + if x > T::zero() { gain } else { -gain });
}

/// Rosenblatt's rule, `Δw = r·(d − y)·x`. Returns whether the answer was wrong: after a right
/// one it does not touch the weights.
#[inline(always)]
pub fn perceptron<T: Real>(weights: &mut [T], inputs: &[T], wanted: T, output: T, rate: T) -> bool {
    let wrong = wanted != output;
    if wrong {
        delta(weights, inputs, wanted, output, rate);
    }
    wrong
}

/// The delta rule of Widrow and Hoff (LMS) for a linear output, `Δw = r·(d − y)·x`.
#[inline(always)]
pub fn delta<T: Real>(weights: &mut [T], inputs: &[T], wanted: T, output: T, rate: T) {
    hebb(weights, inputs, wanted - output, rate);
}

/// Gradient descent on `(y − d)²/2`: `Δw = r·(d − y)·f′(s)·x`, where `slope` is `f′(s)`.
#[inline(always)]
pub fn gradient<T: Real>(weights: &mut [T], inputs: &[T], wanted: T, output: T, slope: T, rate: T) {
    hebb(weights, inputs, (wanted - output) * slope, rate);
}

/// Competition, `w ← w + r·(x − w)`, for the winner. A map passes `r·h` for a neighbour.
#[inline(always)]
pub fn competition<T: Real>(weights: &mut [T], inputs: &[T], rate: T) {
    update_each(weights, inputs, |w, x| w + rate * (x - w));
}
