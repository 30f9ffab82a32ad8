//! Sizes past which a file is refused.

/// The most columns in a table.
pub const MAX_COLUMNS: usize = 200_000;

/// The most rows in a table that is held whole.
pub const MAX_ROWS: usize = 4_000_000_000;

/// The longest cell, in bytes.
pub const MAX_CELL_BYTES: usize = 1 << 20;

/// The longest row, in bytes.
pub const MAX_ROW_BYTES: usize = 32 << 20;

/// The most categories of one input, and the most classes of a target.
pub const MAX_CATEGORIES: usize = 2_000;

/// The most cells in the rectangle that holds everything on a workbook's sheet. The sheets of an
/// .ods file, which is held whole, may have a quarter of this between them.
pub const MAX_SHEET_CELLS: usize = 50_000_000;

/// The most bytes that a workbook may unpack to.
pub const MAX_UNPACKED_BYTES: usize = 1 << 30;

/// How many times its packed size a gzip file or a workbook may unpack to, beyond
/// [`FREE_UNPACKED_BYTES`]. Tables of measurements come to between 2 and 20.
pub const MAX_PACKING_RATIO: usize = 100;

/// The bytes that any file may unpack to, however small it is.
pub const FREE_UNPACKED_BYTES: usize = 64 << 20;

/// The most bytes that `packed` bytes may unpack to.
#[cfg(any(feature = "gzip", feature = "workbooks"))]
pub(crate) fn unpacked_limit(packed: usize) -> usize {
    packed.saturating_mul(MAX_PACKING_RATIO).max(FREE_UNPACKED_BYTES)
}
