//! Jobs on a single neuron: its activation, its responses, its learning and its spikes.
//!
//! ```
//! use nn_model::neuron::{CurveOptions, NeuronResult};
//!
//! let options = CurveOptions { from: Some(-1.0), to: Some(1.0), points: Some(3) };
//! let curve = options.tabulate("logistic:4".parse().unwrap())?;
//! assert_eq!(curve.outputs[1], 0.5);
//! assert_eq!(curve.to_json()["derivatives"][1], 1.0);
//! # Ok::<(), nn_model::Error>(())
//! ```

mod curve;
mod formal;
mod learn;
mod spikes;
mod stimuli;

use nn_data::Table;
use nn_neuron::NeuronError;
pub use nn_neuron::{Phase, RefractoryNeuron, Response, Simulation, Summation, Transfer};
use serde_json::Value;

pub use self::curve::{Catalogue, CurveOptions, Tabulation};
pub use self::formal::{NeuronOptions, Numbers, Responses};
pub use self::learn::{LearnOptions, Learning, Lesson, RuleName};
pub use self::spikes::{SpikeOptions, Spikes};
pub use self::stimuli::{Stimuli, StimulusColumns};
use crate::{Error, Result, Summary};

/// The most numbers in the result of a job that makes its own rows.
pub const MAX_CELLS: usize = 50_000_000;

/// What a job on a neuron found.
pub trait NeuronResult {
    /// Its numbers, with a row for each step.
    fn to_table(&self) -> Result<Table>;
    /// Its gist, in words.
    fn summary(&self) -> Summary;
    /// Both, as a JSON object.
    fn to_json(&self) -> Value;
}

fn bad_setting(error: NeuronError) -> Error {
    Error::Usage(error.to_string())
}
