//! Networks that organise themselves: Kohonen maps, counter-propagation, Hebbian layers and
//! Hopfield memories.
//!
//! Each has a config whose `fit` takes a matrix, with a row for each sample, and gives a model
//! with a summary.
//!
//! ```
//! use nn_unsupervised::nalgebra::DMatrix;
//! use nn_unsupervised::{Clusters, Fitted, MapConfig};
//!
//! // Two clouds of points, about (0, 0) and (10, 10).
//! let rows = DMatrix::from_fn(200, 2, |row, column| {
//!     10.0 * (row % 2) as f64 + ((row * (7 + column)) as f64).sin()
//! });
//! let config = MapConfig::new().grid(4, 6).clusters(Clusters::Count(2));
//! let Fitted { model, summary } = config.fit(&rows)?;
//! assert!(summary.scores.quantization_error < 0.2);
//!
//! let place = |row: [f64; 2]| model.predict_row(&row).unwrap().unwrap();
//! assert_ne!(place([0.0, 0.0]).cluster, place([10.0, f64::NAN]).cluster);
//! assert!(place([10.0, 0.0]).unusual);
//! # Ok::<(), nn_unsupervised::Error>(())
//! ```

pub use nn_core::training::Run;
pub use nn_core::{
    Columns, Fitted, InputError, Observer, Precision, Progress, RowOrder, Scaler, Stop, Targets,
    Update, nalgebra,
};

/// Defines setters that only store. Fields after `optional:` are stored in `Some`.
macro_rules! setters {
    (
        $($(#[$doc:meta])* $name:ident: $kind:ty,)*
        $(; optional: $($(#[$optional_doc:meta])* $optional:ident: $optional_kind:ty,)*)?
    ) => {
        $($(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $name: $kind) -> Self {
            self.$name = $name;
            self
        })*
        $($($(#[$optional_doc])*
        #[must_use]
        pub fn $optional(mut self, $optional: $optional_kind) -> Self {
            self.$optional = Some($optional);
            self
        })*)?
    };
}

mod columns;
mod counter;
mod error;
mod hebb;
mod hopfield;
mod map;
mod principal;
mod rows;
mod schedule;

pub use counter::{
    CounterConfig, CounterForm, CounterNetwork, CounterParts, CounterPrediction, CounterSummary,
    Slopes,
};
pub use error::Error;
pub use hebb::{HebbConfig, HebbLayer, HebbRule, HebbScores, HebbSummary};
pub use hopfield::{Hopfield, HopfieldConfig, HopfieldSummary};
pub use map::{
    Clusters, Distance, Grid, Init, Map, MapConfig, MapParts, MapScores, MapSummary, Neighbourhood,
    Placement, Scale, Space, Topology, source,
};
pub use schedule::{Decay, Mode};

/// The most units of a map or of a counter-propagation network.
pub const MAX_UNITS: usize = 250_000;
/// The most units along one side of a grid.
pub const MAX_SIDE: usize = 4096;
/// The most weights of any model in this crate.
pub const MAX_WEIGHTS: usize = 1 << 27;
/// The most rows that a map takes from one matrix.
pub const MAX_ROWS: usize = u32::MAX as usize;
/// The most cells of a Hopfield pattern.
pub const MAX_PATTERN_CELLS: usize = 10_000;
/// The most units among which counter-propagation interpolates.
pub const MAX_NEIGHBOURS: usize = 64;
/// The most classes of a counter-propagation network.
pub const MAX_CLASSES: usize = 10_000;
/// The most that its training rows times its classes may be.
pub const MAX_CLASS_CELLS: usize = 1 << 30;
