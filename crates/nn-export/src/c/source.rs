//! C text as it is written: our code under the user's prefix, tables of numbers, and users' text.

use nn_model::Result;

use crate::Precision;
use crate::text::wrapped;

pub(super) struct Source<'a> {
    pub(super) text: String,
    pub(super) precision: Precision,
    prefix: &'a str,
}

impl<'a> Source<'a> {
    pub(super) fn new(precision: Precision, prefix: &'a str) -> Self {
        Self { text: String::new(), precision, prefix }
    }

    /// Our own code, with the prefix in place of `nnbox`. Users' text never passes through here.
    pub(super) fn prefixed(&self, code: &str) -> String {
        let (lower, upper) = (format!("{}_", self.prefix), self.prefix.to_uppercase() + "_");
        let parts: Vec<_> =
            code.split("nnbox_").map(|part| part.replace("NNBOX_", &upper)).collect();
        parts.join(&lower)
    }

    /// Adds our own code, and a blank line after it.
    pub(super) fn code(&mut self, code: &str) {
        self.verbatim(&self.prefixed(code));
    }

    pub(super) fn verbatim(&mut self, text: &str) {
        self.text.extend([text.trim_end(), "\n\n"]);
    }

    /// Defines the array `declaration`.
    pub(super) fn array(&mut self, declaration: &str, items: impl IntoIterator<Item = String>) {
        let (declaration, items) = (self.prefixed(declaration), wrapped(items, ", ", "    "));
        self.verbatim(&format!("{declaration}[] = {{\n    {items}\n}};"));
    }

    pub(super) fn doubles(&mut self, name: &str, values: impl IntoIterator<Item = f64>) {
        self.array(&format!("static const double nnbox_{name}"), values.into_iter().map(double));
    }

    /// A table in the precision that the model computes in.
    pub(super) fn reals(&mut self, name: &str, values: &[f64]) -> Result<()> {
        let items: Vec<_> = match self.precision {
            Precision::Double => values.iter().copied().map(double).collect(),
            Precision::Float => {
                let float = |&value| Ok(format!("{:?}f", crate::narrow(value)?));
                values.iter().map(float).collect::<Result<_>>()?
            }
        };
        self.array(&format!("static const nnbox_real nnbox_{name}"), items);
        Ok(())
    }
}

pub(super) fn double(value: f64) -> String {
    match value {
        f64::INFINITY => "HUGE_VAL".to_owned(),
        f64::NEG_INFINITY => "-HUGE_VAL".to_owned(),
        _ if value.is_nan() => "(double)NAN".to_owned(),
        _ => format!("{value:?}"),
    }
}

/// One line of text as a comment that it can neither end, nest nor continue by a trigraph.
pub(super) fn comment(line: &str) -> String {
    /// Keeps the line within the 4,095 characters that every compiler takes.
    const LONGEST: usize = 400;
    let mut safe = String::new();
    for letter in line.chars().take(LONGEST) {
        if matches!(
            (safe.chars().last(), letter),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push('\\');
        }
        safe.push(letter);
    }
    format!("/* {safe} */")
}

/// An expression for exactly these UTF-8 bytes, whatever the compiler's character set.
pub(super) fn string(text: &str) -> String {
    /// Even with every byte escaped, a literal of this length fits a line.
    const LONGEST_LITERAL: usize = 1000;
    if text.len() > LONGEST_LITERAL {
        let bytes = text.bytes().chain([0]).map(|byte| format!("'\\{byte:o}'"));
        return format!("(const char[]){{{}}}", wrapped(bytes, ", ", "    "));
    }
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
