//! The choices in an export.

use std::path::Path;

use nn_model::{Error, Result};

/// What a model is exported as.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// One C99 file that needs only libm (.c, .h)
    C,
    /// A graph for onnxruntime and its like (.onnx)
    Onnx,
    /// A workbook with live formulas (.xlsx)
    Xlsx,
    /// Equations to work by hand (.txt)
    Formula,
    /// The whole model, for other programs (.json)
    Json,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "h" => Some(Self::C),
            "txt" => Some(Self::Formula),
            name => name.parse().ok(),
        }
    }

    /// Whether its files are no text.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Onnx | Self::Xlsx)
    }
}

/// The numbers that exported code computes in.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Precision {
    /// 64 bits
    Double,
    /// 32 bits
    Float,
}

/// A format, and the choices that it has.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExportOptions {
    /// The format.
    pub format: Format,
    /// For C, where it is double unless given, and for ONNX, where it is float.
    pub precision: Option<Precision>,
    /// For C: the start of every name, `nnbox` unless given.
    pub prefix: Option<String>,
}

impl ExportOptions {
    /// The format with its defaults.
    pub fn new(format: Format) -> Self {
        Self { format, precision: None, prefix: None }
    }

    pub(crate) fn prefix(&self) -> &str {
        let prefix = self.prefix.as_deref().unwrap_or("nnbox");
        prefix.strip_suffix('_').unwrap_or(prefix)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        /// With `_predict`, this fits the 31 characters that every C99 linker tells apart.
        const LONGEST_PREFIX: usize = 23;
        let (format, prefix) = (self.format, self.prefix());
        let is_name = prefix.starts_with(|first: char| first.is_ascii_alphabetic())
            && prefix.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            && prefix.len() <= LONGEST_PREFIX;
        let fault = if self.precision.is_some() && !matches!(format, Format::C | Format::Onnx) {
            format!("--precision does not apply to {format}, only to c and onnx")
        } else if self.prefix.is_some() && format != Format::C {
            format!("--prefix does not apply to {format}, only to c")
        } else if !is_name {
            format!(
                "--prefix must start with a letter, and have at most {LONGEST_PREFIX} ASCII \
                 letters, digits and underscores; got {prefix:?}"
            )
        } else {
            return Ok(());
        };
        Err(Error::Usage(fault))
    }
}
