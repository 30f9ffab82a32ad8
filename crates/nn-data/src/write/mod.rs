//! Writing tables and files.

mod csv;
mod output;

pub(crate) use csv::unguarded;
pub use csv::{CsvBuffer, write_rows};
pub use output::Output;
