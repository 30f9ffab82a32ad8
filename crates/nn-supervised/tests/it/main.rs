//! The crate as its users see it.

mod levenberg_marquardt;
mod oracle;

use nn_core::random::generator;
use nn_supervised::nalgebra::DMatrix;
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
