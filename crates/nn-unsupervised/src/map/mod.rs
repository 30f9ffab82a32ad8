//! Kohonen's self-organising map.

pub mod source;

mod batch;
mod clusters;
mod config;
mod conscience;
mod fit;
mod grid;
mod model;
mod neighbourhood;
mod online;
mod scores;
mod space;
mod start;

pub use config::{Clusters, Init, MapConfig};
pub use fit::MapSummary;
pub use grid::{Grid, Topology};
pub use model::{Map, MapParts, Placement};
pub use neighbourhood::Neighbourhood;
pub use scores::MapScores;
pub use space::{Distance, Scale, Space};

pub(crate) use model::nearest_among;
pub(crate) use online::Follower;
use scores::Coverage;
