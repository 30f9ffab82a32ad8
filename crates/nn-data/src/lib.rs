//! Tables for nnbox: reading them as people really save them, describing and encoding their
//! columns, splitting their rows, and writing results.
//!
//! ```
//! use nn_data::{Encoding, ReadOptions, Roles, Schema, Source, read_table};
//!
//! let file = "kiln;temp;strength\nold;900,5;31\nnew;;35\nold;950,5;38\n";
//! let table = read_table(Source::bytes("kilns.csv", file), &ReadOptions::default())?;
//! let roles = Roles {
//!     inputs: table.select("kiln:temp")?,
//!     targets: vec![table.find("Strength")?],
//!     ..Roles::default()
//! };
//! let schema = Schema::infer(&table, &roles)?.schema;
//! let inputs = schema.bind(&table)?;
//! let encoding = Encoding::fit(&schema, &inputs, None, Default::default());
//!
//! assert_eq!(encoding.names(&schema), ["kiln=old", "temp"]);
//! assert_eq!(encoding.apply(&inputs, None).as_slice(), [1.0, 0.0, 1.0, 900.5, 925.5, 950.5]);
//! # Ok::<(), nn_data::Error>(())
//! ```
//!
//! The features `workbooks` and `gzip` add those kinds of file.

pub use nn_core::nalgebra;

mod dates;
mod encode;
mod error;
pub mod limits;
mod names;
mod number;
mod parallel;
mod read;
mod schema;
mod split;
mod table;
mod write;

pub use dates::DateOrder;
pub use encode::{Bounds, Coverage, Encoding, EncodingOptions, Feature, Flags, Step};
pub use error::{Error, Place, Result};
pub use names::position_of;
pub use number::{DEFAULT_MISSING, Decimal};
pub use read::{ReadAs, ReadOptions, Reader, Source, read_table};
pub use schema::{
    Constant, Inferred, Input, Inputs, Kind, LeftOut, Quantity, Reason, Roles, Schema,
    TargetValues, Targets, Task,
};
pub use split::{Folds, Split, Splitter};
pub use table::{Column, Labels, Table, Tag, Values, first_equal_rows};
pub use write::{CsvBuffer, Output, write_rows};
