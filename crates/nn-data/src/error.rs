//! Everything that can be wrong with a table, and what to try.

use std::{fmt, io};

/// The result of work on a table.
pub type Result<T> = std::result::Result<T, Error>;

/// Where a fault is, as far as that is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The name of the file or table.
    pub file: String,
    /// The line of the file, or the row of the sheet, counted from 1.
    pub line: Option<u64>,
    /// The column's name.
    pub column: Option<String>,
}

impl Place {
    pub(crate) fn file(file: &str) -> Self {
        Self { file: file.to_owned(), line: None, column: None }
    }

    pub(crate) fn line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn column(self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        match &self.column {
            Some(column) => write!(f, ", column {}", quoted(column)),
            None => Ok(()),
        }
    }
}

/// A fault in a table, or in what was asked of it. [`Error::hint`] says what to try.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message explains its variant and its fields")]
pub enum Error {
    #[error("cannot read {file}: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: io::Error },
    #[error("{file} is also an input, and would be lost")]
    OverwritesInput { file: String },
    #[error("{} is not the name of a text encoding", quoted(name))]
    UnknownEncoding { name: String },
    #[error("{separator:?} cannot separate cells")]
    BadSeparator { separator: char },
    #[error("{place}: this is not {encoding} text")]
    NotText { place: Place, encoding: &'static str },
    #[error("{file}: this build of nn-data lacks the feature `{feature}`")]
    NeedsFeature { file: String, feature: &'static str },
    #[error("{file} cannot be read as a workbook: {cause}")]
    BadWorkbook { file: String, cause: String },
    #[error("{file} has no sheet named {}", quoted(name))]
    NoSuchSheet { file: String, name: String, sheets: Vec<String> },
    #[error("{file} has tables on several sheets")]
    SeveralSheets { file: String, sheets: Vec<String> },
    #[error("{place}: past the limit of {limit} {what}")]
    PastLimit { place: Place, what: &'static str, limit: usize },
    #[error("{file} unpacks to over {limit} bytes, the limit for a file of its size")]
    UnpacksTooLarge { file: String, limit: usize },
    #[error("{file} does not fit in memory")]
    OutOfMemory { file: String },
    #[error("{file} has no rows of data")]
    NoRows { file: String },
    #[error("{place}: a quotation mark opens a cell and is not closed at its end")]
    OpenQuote { place: Place },
    #[error("{place}: the row is cut short, with {found} of {expected} cells")]
    ShortRow { place: Place, found: usize, expected: usize },
    #[error("{place}: the row has more than {expected} cells; {} is left over", quoted(cell))]
    LongRow { place: Place, cell: String, expected: usize },
    #[error("{place}: {} is not a number", quoted(cell))]
    NotANumber { place: Place, cell: String },
    #[error("{place}: {} is infinite", quoted(cell))]
    Infinite { place: Place, cell: String },
    #[error("{place}: {} is a spreadsheet error", quoted(cell))]
    SpreadsheetError { place: Place, cell: String },
    #[error("{place}: the mark in {} may be a decimal mark or separate thousands", quoted(cell))]
    UnclearDecimal { place: Place, cell: String },
    #[error("{place}: {} has another unit than the rest of the column", quoted(cell))]
    MixedUnits { place: Place, cell: String },
    #[error("{place}: {} is not a date, a time or a number", quoted(cell))]
    NotATime { place: Place, cell: String },
    #[error("{place}: {} may have the day or the month first", quoted(cell))]
    UnclearDate { place: Place, cell: String },
    #[error("{place}: the cell is empty or missing, but every row needs a value here")]
    EmptyCell { place: Place },
    #[error("{file} has no column {}", quoted(name))]
    NoSuchColumn { file: String, name: String, nearest: Option<String>, columns: Vec<String> },
    #[error("{file}: {} matches the columns {}", quoted(name), listed(columns))]
    UnclearColumn { file: String, name: String, columns: Vec<String> },
    #[error("{place}: {found} rows, where the first column has {expected}")]
    UnevenColumns { place: Place, found: usize, expected: usize },
    #[error("{file} has no column that can serve as an input{}", reasons(left_out))]
    NoInputs { file: String, left_out: Vec<crate::LeftOut> },
    #[error("{place}: the target has no values")]
    EmptyTarget { place: Place },
    #[error("{place}: every row has the class {}", quoted(class))]
    OneClass { place: Place, class: String },
    #[error("{place}: a target of classes must be the only target")]
    SeveralClassTargets { place: Place },
    #[error("{place}: {} is not one of the model's classes", quoted(cell))]
    UnknownClass { place: Place, cell: String, classes: Vec<String> },
    #[error("cannot split {found} {what} into {parts} parts")]
    CannotSplit { found: usize, what: &'static str, parts: usize },
    #[error("the share of rows to hold out must lie between 0 and 1, got {share}")]
    BadShare { share: f64 },
    #[error("no rows are left to train on: the groups of the earlier rows all come again later")]
    GroupsSpanTime,
    #[error("the description of the columns is not valid: {reason}")]
    Invalid { reason: &'static str },
}

impl Error {
    /// What to try, in terms of the command line's options.
    pub fn hint(&self) -> Option<String> {
        let fixed = match self {
            Self::NoSuchColumn { nearest: Some(name), .. } => {
                return Some(format!("did you mean {}?", quoted(name)));
            }
            Self::NoSuchColumn { columns, .. } if columns.first().is_some_and(|c| c == "1") => {
                "the columns are named by position; if the first row holds names, give --header yes"
            }
            Self::NoSuchColumn { columns, .. } => {
                return Some(format!("its columns are {}", listed(columns)));
            }
            Self::NoSuchSheet { sheets, .. } | Self::SeveralSheets { sheets, .. } => {
                return Some(format!("choose with --sheet among {}", listed(sheets)));
            }
            Self::UnknownClass { classes, .. } => {
                return Some(format!("its classes are {}", listed(classes)));
            }
            Self::OverwritesInput { .. } => "choose another name for the output",
            Self::UnknownEncoding { .. } | Self::NotText { .. } => {
                "save the table as UTF-8, or name its encoding, such as --encoding windows-1252 \
                 or --encoding utf-16le"
            }
            Self::BadSeparator { .. } => "give --separator a tab, a space or a punctuation mark",
            Self::BadWorkbook { .. } => "save it again, without a password, or export it as CSV",
            Self::UnpacksTooLarge { .. } => "unpack it yourself, or export it as CSV",
            Self::OpenQuote { .. } => "close the quotation, or remove the mark",
            Self::ShortRow { .. } => {
                "complete or remove the row; if only its last cells are absent, give --pad-rows"
            }
            Self::LongRow { .. } => {
                "put quotation marks around a cell that holds the separator; if the table was \
                 misread, give --separator, or --skip for the lines above it"
            }
            Self::NotANumber { .. } => {
                "correct the cell or list it in --missing; in training, --categorical makes labels of a column"
            }
            Self::Infinite { .. } | Self::SpreadsheetError { .. } => {
                "correct the cell, or list it in --missing"
            }
            Self::UnclearDecimal { .. } => "give --decimal point or --decimal comma",
            Self::MixedUnits { .. } => "write the whole column in one unit",
            Self::NotATime { .. } => "write dates like 2024-01-31 or 2024-01-31 14:30:00",
            Self::UnclearDate { .. } => "give --dates dmy or --dates mdy",
            Self::UnclearColumn { .. } => "spell the name exactly as the table does",
            Self::NoInputs { .. } => "--categorical makes an input of a column of labels",
            Self::SeveralClassTargets { .. } => "train one model for each such target",
            Self::CannotSplit { .. } => "give --folds from 2 up to that number",
            Self::GroupsSpanTime => "give only one of --group and --time",
            _ => return None,
        };
        Some(fixed.to_owned())
    }

    /// Whether the reader at the other end of a pipe has gone, which calls for no message.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// A user's text for a message: in quotation marks, cut if long, with control codes spelt out.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// The first few of `names`, for a message.
pub(crate) fn listed(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown = names.iter().take(SHOWN).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn reasons(left_out: &[crate::LeftOut]) -> String {
    left_out.iter().take(5).map(|column| format!("; {column}")).collect()
}
