//! Working out a schema from a table.

use std::fmt;

use super::{Constant, Input, Kind, Quantity, Schema, Targets, is_missing_informative};
use crate::error::quoted;
use crate::limits::MAX_CATEGORIES;
use crate::table::Categories;
use crate::{Column, Error, Labels, Result, Table, Tag, Values, dates, number};

/// Whether targets are numbers or classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// Numbers.
    Regress,
    /// Classes.
    Classify,
}

/// What the columns of a table are for, by position.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roles {
    /// The columns that may be inputs. A target among them is passed over, with a remark if it is named.
    pub inputs: Vec<usize>,
    /// Those of them that the user named, which stay though they look like row numbers or dates.
    pub named: Vec<usize>,
    /// The targets.
    pub targets: Vec<usize>,
    /// Without one, a single target of text or of two values means classes.
    pub task: Option<Task>,
    /// `--match-case`: labels differ unless they are spelt exactly alike.
    pub match_case: bool,
    /// Constant and empty columns stay inputs, as the cells of a pattern must.
    pub keep_constants: bool,
}

/// Why a column is no input.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It always has this value.
    Constant(String),
    /// It has no values.
    Empty,
    /// Its text differs in most rows, as names and ids do.
    Identifier,
    /// It holds dates or times.
    DateOrTime,
    /// It numbers the rows.
    Index,
}

/// A column that is no input.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// Why.
    pub reason: Reason,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "is constant, always {}", value.escape_debug()),
            Self::Empty => f.write_str("is empty"),
            Self::Identifier => f.write_str("differs in most rows, like a name or an id"),
            Self::DateOrTime => f.write_str("holds dates or times"),
            Self::Index => f.write_str("is an index of the rows"),
        }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", quoted(&self.name), self.reason)
    }
}

/// A schema, and what the user should know of how it came about.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Inferred {
    /// The schema.
    pub schema: Schema,
    /// The columns that are no inputs after all.
    pub left_out: Vec<LeftOut>,
    /// Choices that an option would change, in words for the user.
    pub remarks: Vec<String>,
}

impl Schema {
    /// Works out what each column holds, and leaves out those that cannot help.
    ///
    /// # Errors
    /// If no input is left, a target does not suit the task, or there are too many categories.
    ///
    /// # Panics
    /// If the table has no such columns as `roles` gives.
    pub fn infer(table: &Table, roles: &Roles) -> Result<Inferred> {
        let mut inference = Inference { table, roles, remarks: Vec::new() };
        let targets = inference.targets()?;
        let mut schema = Self { inputs: Vec::new(), constants: Vec::new(), targets };
        let mut left_out = Vec::new();
        let marked = |columns: &[usize]| {
            let mut marks = vec![false; table.columns().len()];
            columns.iter().for_each(|&at| marks[at] = true);
            marks
        };
        let (is_input, is_named, is_target) =
            (marked(&roles.inputs), marked(&roles.named), marked(&roles.targets));
        for (at, column) in table.columns().iter().enumerate() {
            if is_named[at] && is_target[at] {
                inference
                    .remarks
                    .push(format!("{} is a target, and so not an input", quoted(&column.name)));
            }
            if !is_input[at] || is_target[at] {
                continue;
            }
            let name = column.name.clone();
            match inference.input(at, is_named[at])? {
                Ok(kind) => schema.inputs.push(Input { name, unit: column.unit.clone(), kind }),
                Err(reason) => {
                    if let Reason::Constant(value) = &reason {
                        schema
                            .constants
                            .push(Constant { name: name.clone(), value: value.clone() });
                    }
                    left_out.push(LeftOut { name, reason });
                }
            }
        }
        if schema.inputs.is_empty() {
            return Err(Error::NoInputs { file: table.name().to_owned(), left_out });
        }
        schema.validate()?;
        Ok(Inferred { schema, left_out, remarks: inference.remarks })
    }
}

/// What an input holds, or why the column is none.
type Verdict = std::result::Result<Kind, Reason>;

struct Inference<'a> {
    table: &'a Table,
    roles: &'a Roles,
    remarks: Vec<String>,
}

impl Inference<'_> {
    fn targets(&mut self) -> Result<Targets> {
        let (table, targets) = (self.table, self.roles.targets.as_slice());
        let holds_classes = |&&at: &&usize| match (self.roles.task, &table.columns()[at]) {
            (Some(task), _) => task == Task::Classify,
            (None, Column { values: Values::Numbers(numbers), tag, .. }) => {
                *tag == Tag::Categorical
                    || (targets.len() == 1 && first_distinct(numbers, 3).len() == 2)
            }
            (None, _) => true,
        };
        match (targets, targets.iter().find(holds_classes)) {
            ([], _) => Ok(Targets::None),
            ([_], Some(&at)) => self.classes(at),
            (_, Some(&at)) => Err(Error::SeveralClassTargets { place: table.column_place(at) }),
            (_, None) => targets
                .iter()
                .map(|&at| self.quantity(at))
                .collect::<Result<_>>()
                .map(Targets::Numbers),
        }
    }

    fn quantity(&mut self, at: usize) -> Result<Quantity> {
        const FEW: usize = 12;
        let Column { name, unit, .. } = &self.table.columns()[at];
        let numbers = self.table.numbers(at)?;
        let values = first_distinct(&numbers, FEW + 1);
        if values.is_empty() {
            return Err(Error::EmptyTarget { place: self.table.column_place(at) });
        }
        let may_be_classes = self.roles.task.is_none()
            && self.roles.targets.len() == 1
            && (3..=FEW.min(numbers.len() / 2)).contains(&values.len())
            && values.iter().all(|value| value.fract() == 0.0);
        if may_be_classes {
            self.remarks.push(format!(
                "{} holds only {} whole numbers; if they are classes, give --task classify",
                quoted(name),
                values.len()
            ));
        }
        Ok(Quantity { name: name.clone(), unit: unit.clone() })
    }

    fn classes(&mut self, at: usize) -> Result<Targets> {
        let column = &self.table.columns()[at];
        let labels = column.as_labels();
        let categories = Categories::of(&labels, &labels.counts(), self.roles.match_case);
        let place = self.table.column_place(at);
        let classes = self.accept(at, categories, "classes")?;
        match classes.as_slice() {
            [] => Err(Error::EmptyTarget { place }),
            [class] => Err(Error::OneClass { place, class: class.clone() }),
            _ => Ok(Targets::Classes { name: column.name.clone(), classes }),
        }
    }

    fn input(&mut self, at: usize, is_named: bool) -> Result<Verdict> {
        let column = &self.table.columns()[at];
        let is_declared = column.tag == Tag::Categorical;
        if column.tag == Tag::Index && !is_named {
            return Ok(Err(Reason::Index));
        }
        if let Values::Numbers(numbers) = &column.values
            && !is_declared
        {
            return Ok(self.numeric_input(&column.name, numbers, is_named));
        }
        let labels = column.as_labels();
        let counts = labels.counts();
        if !is_declared && let Some(reason) = unfit_text(&labels, &counts) {
            return Ok(Err(reason));
        }
        let categories = Categories::of(&labels, &counts, self.roles.match_case);
        let missing = self.table.rows() - categories.counts.iter().sum::<usize>();
        Ok(match categories.names.as_slice() {
            [] => Err(Reason::Empty),
            [only] if self.is_constant(missing) => Err(Reason::Constant(only.clone())),
            _ => Ok(Kind::Categories(self.accept(at, categories, "categories")?)),
        })
    }

    /// Whether a column with one value is constant. A mark in some rows and none in others is not.
    fn is_constant(&self, missing: usize) -> bool {
        !self.roles.keep_constants && !is_missing_informative(missing, self.table.rows())
    }

    fn numeric_input(&self, name: &str, numbers: &[f64], is_named: bool) -> Verdict {
        let present = || numbers.iter().copied().filter(|value| !value.is_nan());
        match first_distinct(numbers, 2)[..] {
            [] if !self.roles.keep_constants => return Err(Reason::Empty),
            [only] if self.is_constant(numbers.len() - present().count()) => {
                return Err(Reason::Constant(number::to_text(only)));
            }
            [_, _] if !is_named => {}
            _ => return Ok(Kind::Number),
        }
        let name = name.to_lowercase();
        let has_word = |words: &[&str]| {
            name.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
        };
        // Spreadsheets count days from 1900, and clocks count seconds from 1970.
        let is_named_as_date = name == "day"
            || (has_word(&["date", "datetime", "timestamp"]) && !has_word(&["to", "per"]));
        let is_serial_date = is_named_as_date
            && present().all(|value| (20_000.0..80_000.0).contains(&value) || value > 1e8);
        let is_row_number = (has_word(&["id"]) || ["index", "row", "#"].contains(&name.as_str()))
            && numbers.is_sorted_by(|a, b| a < b)
            && present().all(|value| value.fract() == 0.0);
        if is_serial_date || present().all(dates::is_compact_date) {
            Err(Reason::DateOrTime)
        } else if is_row_number {
            Err(Reason::Index)
        } else {
            Ok(Kind::Number)
        }
    }

    /// The names of `categories`, with a remark on whatever was merged or dropped.
    fn accept(
        &mut self,
        at: usize,
        categories: Categories,
        what: &'static str,
    ) -> Result<Vec<String>> {
        if categories.names.len() > MAX_CATEGORIES {
            return Err(Error::PastLimit {
                place: self.table.column_place(at),
                what,
                limit: MAX_CATEGORIES,
            });
        }
        let name = quoted(&self.table.columns()[at].name);
        if let Some(word) = &categories.missing_word {
            let word = quoted(word);
            self.remarks.push(format!(
                "in {name}, {word} means a missing cell; --missing \"\" keeps it as a label"
            ));
        }
        if let Some((one, other)) = &categories.merged {
            let (one, other) = (quoted(one), quoted(other));
            self.remarks
                .push(format!("in {name}, {one} counts as {other}; --match-case keeps them apart"));
        }
        Ok(categories.names)
    }
}

/// The first `limit` different values.
fn first_distinct(numbers: &[f64], limit: usize) -> Vec<f64> {
    let mut found = Vec::with_capacity(limit);
    for block in numbers.chunks(256) {
        // Counting has no branch to mispredict, and passes quickly over a column of few values.
        let count = |known: &f64| block.iter().filter(|&value| value == known).count();
        if found.iter().map(count).sum::<usize>() == block.len() {
            continue;
        }
        for &value in block {
            if !value.is_nan() && !found.contains(&value) {
                found.push(value);
                if found.len() == limit {
                    return found;
                }
            }
        }
    }
    found
}

/// Why a column of text, with `counts` rows for each code, makes no categories, if it does not.
fn unfit_text(labels: &Labels, counts: &[usize]) -> Option<Reason> {
    let used = labels.spellings().iter().zip(counts);
    let used = used.filter(|&(name, &count)| count > 0 && !labels.may_be_missing(name));
    let vote = |(name, _)| if dates::is_date_or_time(name) { 1 } else { -1 };
    if used.clone().take(100).map(vote).sum::<i32>() > 0 {
        return Some(Reason::DateOrTime);
    }
    let (distinct, rows) =
        used.fold((0, 0), |(distinct, rows), (_, count)| (distinct + 1, rows + count));
    // Such a long list may hold repeats.
    let distinct = match distinct > MAX_CATEGORIES {
        true => distinct.min(labels.spellings().least_distinct()),
        false => distinct,
    };
    // In a tiny table even a true category has few repeats.
    let is_identifier = if rows < 12 { rows >= 4 && distinct == rows } else { 2 * distinct > rows };
    is_identifier.then_some(Reason::Identifier)
}
