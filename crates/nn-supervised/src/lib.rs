//! Single-layer and multilayer perceptrons for regression and classes, and their trainers.
//!
//! ```
//! use nn_supervised::nalgebra::DMatrix;
//! use nn_supervised::{Fitted, MlpConfig, Samples};
//!
//! let x = DMatrix::from_fn(100, 1, |row, _| row as f64 / 20.0);
//! let y = x.map(f64::sin);
//! let Fitted { model, summary } = MlpConfig::new([6]).fit(&Samples::regression(&x, &y))?;
//! println!("stopped after {} epochs, because {}", summary.run.epochs(), summary.run.stop);
//!
//! let mut estimate = [0.0];
//! model.predict_row(&[1.0], &mut estimate)?;
//! assert!((estimate[0] - 1f64.sin()).abs() < 1e-3);
//! # Ok::<(), nn_supervised::FitError>(())
//! ```

pub use nn_core::training::{Run, Score, unobserved};
pub use nn_core::{
    Columns, Fitted, InputError, Observer, Precision, Progress, Real, RowOrder, Scaler, Stop,
    Targets, Update, nalgebra,
};
pub use nn_neuron::{Activation, Curve};

pub mod source;

mod classes;
mod config;
mod descent;
mod error;
mod fit;
mod init;
mod lm;
mod mlp;
mod network;
mod pass;
mod perceptron;
mod predict;

mod records;
mod samples;
mod wide;

pub use config::{Evidence, Init, MlpConfig, Penalty, Trainer};
pub use descent::{Adam, Backprop, Lbfgs, Loss, Rprop, Schedule, Stream};
pub use error::FitError;
pub use fit::{MlpSummary, Regularization};
pub use lm::{LevenbergMarquardt, MAX_LM_UNKNOWNS};
pub use mlp::Mlp;
pub use network::{Layer, MAX_LAYERS, MAX_WEIGHTS, Network};
pub use perceptron::{PerceptronConfig, PerceptronRule, PerceptronSummary};
pub use predict::Predictor;
pub use samples::Samples;
