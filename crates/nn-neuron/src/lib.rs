//! Single neurons, and the activations and learning rules that networks share with them.
//!
//! ```
//! use nn_neuron::{Activation, FormalNeuron, Rule};
//!
//! let steep: Activation = "logistic:4".parse()?;
//! assert_eq!((steep.value(0.0), steep.derivative(0.0)), (0.5, Some(1.0)));
//!
//! // One pass of Hebb's rule learns the bipolar AND.
//! let mut neuron = FormalNeuron::new([0.0, 0.0], Activation::SIGN)?.with_threshold(0.0)?;
//! for (a, b) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
//!     neuron.learn(Rule::SupervisedHebb { wanted: f64::min(a, b) }, &[a, b], 1.0)?;
//! }
//! assert_eq!((neuron.weights(), neuron.threshold()), (&[2.0, 2.0][..], Some(-2.0)));
//! assert_eq!(neuron.respond(&[1.0, -1.0])?.output, -1.0);
//! # Ok::<(), nn_neuron::NeuronError>(())
//! ```

pub use nn_core::nalgebra;

pub mod rules;

mod activation;
mod activation_name;
mod error;
mod formal;
mod refractory;
mod summation;
mod transfer;

pub use activation::{Activation, Curve, softmax};
pub use activation_name::ActivationError;
pub use error::NeuronError;
pub use formal::{FormalNeuron, Response, Rule};
pub use refractory::{Phase, RefractoryNeuron, Simulation};
pub use summation::{CustomSummation, Summation};
pub use transfer::{Hysteresis, Transfer};
