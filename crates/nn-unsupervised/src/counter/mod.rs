//! Counter-propagation: a Grossberg layer of outputs on a Kohonen layer.

mod config;
mod model;
mod refit;
mod relevance;
mod slopes;
mod textbook;

pub use config::{CounterConfig, CounterForm, CounterSummary, Targets};
pub use model::{CounterNetwork, CounterParts, CounterPrediction, Slopes};
