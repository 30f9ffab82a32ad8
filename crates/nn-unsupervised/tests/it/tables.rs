//! Generated tables, and what several tests do with them.

use std::ops::ControlFlow;

use nn_core::random::{generator, normal};
use nn_unsupervised::nalgebra::DMatrix;
use nn_unsupervised::{Init, Map, MapConfig, Observer, Progress, Scale, Update};

pub(crate) type Matrix = DMatrix<f64>;

/// Standard normal cells.
pub(crate) fn noise(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut source = generator(seed);
    Matrix::from_fn(rows, columns, |_, _| normal(&mut source))
}

/// Rows that take turns among the `centres`, with normal noise of this `spread`.
pub(crate) fn clouds(rows: usize, centres: &Matrix, spread: f64, seed: u64) -> Matrix {
    let offset = |row: usize, column, x: f64| centres[(row % centres.nrows(), column)] + spread * x;
    noise(rows, centres.ncols(), seed).map_with_location(offset)
}

/// The map that has just these weights, and scales no column.
pub(crate) fn map_with(config: MapConfig, weights: &Matrix) -> Map {
    let config = config.scale(Scale::None).init(Init::Weights(weights.clone())).epochs(0);
    config.fit(weights).unwrap().model
}

pub(crate) fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub(crate) fn message<T>(outcome: Result<T, nn_unsupervised::Error>) -> String {
    outcome.err().expect("a refusal").to_string()
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    let close = found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close && found.len() == wanted.len(), "{found:?} is not {wanted:?}");
}

/// The row and the weights of each update.
#[derive(Default)]
pub(crate) struct Trace(pub(crate) Vec<(Option<usize>, Vec<f64>)>);

impl Observer for Trace {
    fn epoch(&mut self, _: &Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn wants_updates(&self) -> bool {
        true
    }

    fn update(&mut self, update: &Update) {
        self.0.push((update.row, update.weights.to_vec()));
    }
}
