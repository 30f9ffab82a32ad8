//! The learners, as their users meet them.

mod clusters;
mod counter;
mod hebb;
mod hopfield;
mod map_geometry;
mod map_rows;
mod map_training;
mod source;
mod tables;
