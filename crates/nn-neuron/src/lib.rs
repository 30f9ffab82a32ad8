//! Single neurons, and the activations that networks share with them.
//!
//! ```
//! use nn_neuron::Activation;
//!
//! let steep: Activation = "logistic:4".parse()?;
//! assert_eq!((steep.value(0.0), steep.derivative(0.0)), (0.5, Some(1.0)));
//! # Ok::<(), nn_neuron::ActivationError>(())
//! ```

pub use nn_core::nalgebra;

mod activation;
mod activation_name;

pub use activation::{Activation, Curve, softmax};
pub use activation_name::ActivationError;
