//! What to read, and how.

use std::path::PathBuf;

use crate::Decimal;

/// Where a table comes from. Its content, not its name, tells what kind of file it is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// A file.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// The content of a file.
    Bytes {
        /// What messages call it.
        name: String,
        /// The content.
        bytes: Vec<u8>,
    },
}

impl Source {
    /// The file at `path`, or standard input for `-`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path) }
    }

    /// The content of a file that messages call `name`.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::Bytes { name: name.into(), bytes: bytes.into() }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "standard input".to_owned(),
            Self::Bytes { name, .. } => name.clone(),
        }
    }
}

/// Settles what the reader would otherwise work out from the start of the file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// `--header`: whether a row names the columns.
    pub header: Option<bool>,
    /// `--skip`: the number of lines above the table. The next row is its header or first row.
    pub skip: Option<usize>,
    /// `--separator`: what stands between cells. A space means any run of spaces and tabs.
    pub separator: Option<char>,
    /// `--decimal`: the decimal mark.
    pub decimal: Option<Decimal>,
    /// `--missing`: words and numbers that mean a missing cell, in place of
    /// [`DEFAULT_MISSING`](crate::DEFAULT_MISSING). An empty cell is always missing.
    pub missing: Option<Vec<String>>,
    /// `--encoding`: a label of the WHATWG Encoding Standard. A byte-order mark overrules it.
    pub encoding: Option<String>,
    /// `--sheet`: the name of a workbook's sheet, or its position counted from 1.
    pub sheet: Option<String>,
    /// `--categorical`: columns to read as categories, as for [`Table::select`](crate::Table::select).
    pub categorical: Option<String>,
    /// `--pad-rows`: take the absent cells of a short row as its last, and as missing.
    pub pad_rows: bool,
}

/// What to read a column as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReadAs {
    /// Numbers if it mostly holds numbers, and labels otherwise.
    Inferred,
    /// Numbers. Any other cell that is not missing is an error.
    Numbers,
    /// Labels, even if they are all numbers.
    Labels,
    /// Labels in which only an empty cell is missing, for copying through.
    Raw,
}
