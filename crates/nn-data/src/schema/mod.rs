//! What a model takes and gives, by name.

mod bind;
mod infer;

pub use bind::{Inputs, TargetValues};
pub use infer::{Inferred, LeftOut, Reason, Roles, Task};

use crate::limits::MAX_CATEGORIES;
use crate::{Error, Result};

/// The columns that a model takes and gives.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    /// The inputs, in the table's order.
    pub inputs: Vec<Input>,
    /// Columns that would be inputs, had they varied.
    pub constants: Vec<Constant>,
    /// What the model predicts.
    pub targets: Targets,
}

/// One input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// The column's name.
    pub name: String,
    /// Its unit, if the table gave one.
    pub unit: Option<String>,
    /// What it holds.
    pub kind: Kind,
}

/// What an input holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// A number.
    Number,
    /// One of these labels, which are sorted.
    Categories(Vec<String>),
}

/// A column that had one value in training. It may be absent later, but another value in it is
/// out of range.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Constant {
    /// The column's name.
    pub name: String,
    /// Its value: a label, or the shortest text of a number.
    pub value: String,
}

/// What a model predicts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Targets {
    /// Nothing: the model is unsupervised.
    None,
    /// One or more numbers.
    Numbers(Vec<Quantity>),
    /// A class.
    Classes {
        /// The column's name.
        name: String,
        /// The classes, sorted: numbers by value, then text.
        classes: Vec<String>,
    },
}

/// A numeric target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quantity {
    /// The column's name.
    pub name: String,
    /// Its unit, if the table gave one.
    pub unit: Option<String>,
}

impl Targets {
    /// The names of the target columns.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::None => Vec::new(),
            Self::Numbers(quantities) => quantities.iter().map(|q| q.name.as_str()).collect(),
            Self::Classes { name, .. } => vec![name],
        }
    }
}

impl Schema {
    /// The names of the inputs, and then of the constants.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        let inputs = self.inputs.iter().map(|input| input.name.as_str());
        inputs.chain(self.constants.iter().map(|constant| constant.name.as_str()))
    }

    /// Checks a schema that came from outside, such as from a model file.
    ///
    /// # Errors
    /// If it has no inputs, a name twice, or a list that is empty, too long or has repeats.
    pub fn validate(&self) -> Result<()> {
        fn are_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
            let mut seen = foldhash::HashSet::default();
            names.all(|name| seen.insert(name))
        }
        let is_sound = |labels: &[String], least: usize| {
            (least..=MAX_CATEGORIES).contains(&labels.len())
                && are_distinct(labels.iter().map(String::as_str))
        };
        let has_sound_kind = |input: &Input| match &input.kind {
            Kind::Number => true,
            Kind::Categories(categories) => is_sound(categories, 1),
        };
        let has_sound_targets = match &self.targets {
            Targets::None => true,
            Targets::Numbers(quantities) => !quantities.is_empty(),
            Targets::Classes { classes, .. } => is_sound(classes, 2),
        };
        require(!self.inputs.is_empty(), "there are no inputs")?;
        require(
            are_distinct(self.column_names().chain(self.targets.names())),
            "a name stands twice",
        )?;
        require(self.inputs.iter().all(has_sound_kind), "a list of categories is unsound")?;
        require(has_sound_targets, "the list of targets or classes is unsound")
    }
}

pub(crate) fn require(holds: bool, reason: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid { reason }) }
}

/// Whether enough cells are missing, and enough are not, to learn what a missing one means.
pub(crate) fn is_missing_informative(missing: usize, rows: usize) -> bool {
    missing.min(rows - missing) >= (rows / 1000).max(5)
}
