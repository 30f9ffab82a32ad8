//! Neurons and their rules against textbook values.

mod activations;
mod formal;
mod learning;
mod refractory;

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "found {found:?}, expected {expected:?}");
}

fn central_difference(function: impl Fn(f64) -> f64, at: f64) -> f64 {
    (function(at + 1e-6) - function(at - 1e-6)) / 2e-6
}
