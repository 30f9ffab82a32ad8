//! Seeded inputs of any shape.

use nn_core::nalgebra::DMatrix;
use nn_core::random::generator;
use rand::RngExt;

/// Numbers from 0 to 1.
pub(crate) fn uniform(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut source = generator(seed);
    DMatrix::from_fn(rows, columns, |_, _| source.random())
}

/// Numbers from −1 to 1.
fn centred(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    uniform(rows, columns, seed).map(|draw| 2.0 * draw - 1.0)
}

/// Inputs, and targets that mix more waves than a benchmark's network can fit exactly.
pub(crate) fn regression(
    rows: usize,
    inputs: usize,
    outputs: usize,
) -> (DMatrix<f64>, DMatrix<f64>) {
    const WAVES: usize = 50;
    let x = centred(rows, inputs, 0);
    let phases = &x * centred(inputs, WAVES, 1) * (3.0 / (inputs as f64).sqrt());
    (x, phases.map(f64::sin) * centred(WAVES, outputs, 2))
}

/// Rows near a curved surface of five dimensions.
pub(crate) fn manifold(rows: usize, columns: usize) -> DMatrix<f64> {
    (centred(rows, 5, 0) * centred(5, columns, 1)).map(f64::tanh) + 0.05 * centred(rows, columns, 2)
}

/// The text of a CSV file with a header.
pub(crate) fn csv(cells: &DMatrix<f64>) -> String {
    let line = |cell: &dyn Fn(usize) -> String| {
        (0..cells.ncols()).map(cell).collect::<Vec<_>>().join(",") + "\n"
    };
    let rows = cells.row_iter().map(|row| line(&|column| format!("{:.6}", row[column])));
    line(&|column| format!("x{column}")) + &rows.collect::<String>()
}
