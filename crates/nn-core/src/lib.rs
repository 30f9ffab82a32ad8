//! The numerical ground that every nnbox learner stands on.

pub use nalgebra;

pub mod random;
