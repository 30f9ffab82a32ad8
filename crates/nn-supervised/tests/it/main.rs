//! The crate as its users see it.

mod by_hand;
mod gradient_trainers;
mod gradients;
mod levenberg_marquardt;
mod oracle;
mod perceptron;
mod prediction;

use std::ops::ControlFlow;

use nn_core::random::generator;
use nn_supervised::nalgebra::DMatrix;
use nn_supervised::{Mlp, Observer, Progress, Update};
use rand::RngExt;

/// Rows drawn evenly from −1 to 1.
fn uniform(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut source = generator(seed);
    DMatrix::from_fn(rows, columns, |_, _| source.random_range(-1.0..1.0))
}

/// One target for each row of `inputs`.
fn targets(inputs: &DMatrix<f64>, mut rule: impl FnMut(&[f64]) -> f64) -> DMatrix<f64> {
    DMatrix::from_fn(inputs.nrows(), 1, |row, _| rule(inputs.row(row).transpose().as_slice()))
}

fn rmse(found: &DMatrix<f64>, wanted: &DMatrix<f64>) -> f64 {
    ((found - wanted).norm_squared() / wanted.len() as f64).sqrt()
}

/// The four rows of a truth table, with `off` for false and 1 for true.
fn truth_table(off: f64) -> DMatrix<f64> {
    DMatrix::from_row_slice(4, 2, &[off, off, off, 1.0, 1.0, off, 1.0, 1.0])
}

/// Each row's most probable class.
fn classes(model: &Mlp, inputs: &DMatrix<f64>) -> Vec<usize> {
    let probabilities = model.with_softmax().unwrap().predict(inputs).unwrap();
    probabilities.row_iter().map(|row| row.transpose().imax()).collect()
}

#[track_caller]
fn assert_near(found: &[f64], wanted: &[f64], tolerance: f64) {
    let is_near =
        found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() <= tolerance);
    assert!(is_near && found.len() == wanted.len(), "{found:?} is not {wanted:?}");
}

/// The row and the weights of every update.
#[derive(Default)]
struct Trace {
    rows: Vec<Option<usize>>,
    weights: Vec<Vec<f64>>,
}

impl Observer for Trace {
    fn epoch(&mut self, _: &Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn wants_updates(&self) -> bool {
        true
    }

    fn update(&mut self, update: &Update) {
        self.rows.push(update.row);
        self.weights.push(update.weights.to_vec());
    }
}
