//! Jobs for the learners that need no target.

mod results;

pub(crate) use results::{columns, describe, evaluate, write_weights};
