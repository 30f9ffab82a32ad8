//! Jobs for the learners that need no target: Kohonen maps, Hebbian layers and Hopfield memories.
//!
//! ```
//! use nn_model::TableOptions;
//! use nn_model::data::Source;
//! use nn_model::unsupervised::{MapJob, MapOptions};
//!
//! let rows = (0..60).map(|row| format!("{},{}\n", row % 2 * 100 + row % 7, row % 5));
//! let file = Source::bytes("pumps.csv", format!("flow,head\n{}", rows.collect::<String>()));
//! let job = MapJob::read(file, &TableOptions::default(), MapOptions::default())?;
//! let units = job.fit(&(), None)?.model.units(None)?;
//! assert_eq!(units.hits.iter().sum::<u64>(), 60);
//! # Ok::<(), nn_model::Error>(())
//! ```

mod describe;
mod hebb;
mod hopfield;
mod map;
mod options;
mod outline;
mod results;
mod units;

use nn_data::Inputs;
use nn_unsupervised::Decay;

pub(crate) use self::describe::{describe, write_weights};
pub use self::hebb::HebbJob;
pub use self::hopfield::HopfieldJob;
pub use self::map::{FittedMap, MapJob};
pub use self::options::{
    ClusterCount, Distance, Falling, HebbOptions, HebbRule, HopfieldOptions, MapOptions, MapStart,
    Mode, Neighbourhood, Topology,
};
pub(crate) use self::results::{columns, evaluate};
pub use self::units::Units;
use crate::Model;
use crate::summary::figure;
use crate::train::encoded::EncodedInputs;

/// The numbers that the model's only learner takes.
fn encoded<'a>(model: &Model, inputs: &'a Inputs<'a>) -> EncodedInputs<'a> {
    EncodedInputs::on_demand(&model.ensemble.members[0].encoding, inputs, None)
}

/// Such as `0.5`, or `5 to 0.5`.
fn decay_in_words(Decay { first, last }: Decay) -> String {
    if first == last { figure(first) } else { format!("{} to {}", figure(first), figure(last)) }
}
