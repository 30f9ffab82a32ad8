//! The numerical ground that every nnbox learner stands on: vector kernels chosen at run time,
//! sums that do not depend on the number of threads, one scaler and one training loop.
//!
//! ```
//! use nn_core::nalgebra::{self, dmatrix};
//! use nn_core::{Moments, Scaler};
//!
//! let rows = dmatrix![10.0, 0.1; 30.0, 0.3];
//! let scaler = Scaler::standard(&Moments::of_columns(&rows));
//! assert_eq!(scaler.scale(0, 30.0), 1.0);
//! ```

pub use nalgebra;

pub mod check;
pub mod kernels;
pub mod linalg;
pub mod nearest;
pub mod parallel;
pub mod random;
pub mod training;

mod columns;
mod lines;
mod memory;
mod order;
mod real;
mod scaler;
mod simd;

pub use check::InputError;
pub use columns::{Columns, Targets};
pub use lines::{LINE_ALIGNMENT, Lines, LinesMut, LinesRef};
pub use memory::keep_freed_memory;
pub use order::{RowOrder, RowSequence};
pub use real::{Precision, Real};
pub use scaler::{Moments, Scaler};
pub use simd::vectorized;
pub use training::{Fitted, Observer, Progress, Stop, Update};
