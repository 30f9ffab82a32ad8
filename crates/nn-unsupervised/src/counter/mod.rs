//! Counter-propagation: a Grossberg layer of outputs on a Kohonen layer.

mod config;
mod model;
mod refit;
mod relevance;
mod sample;
mod slopes;
mod textbook;
mod wanted;

pub use config::{CounterConfig, CounterForm, CounterSummary};
pub use model::{CounterNetwork, CounterParts, CounterPrediction, Slopes};
