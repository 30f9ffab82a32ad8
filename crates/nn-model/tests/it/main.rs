//! What every learner and every model file must keep to.
#![cfg(test)]

mod contract;
mod format;
