//! The columns of a table that no one process holds, and the schema and encoding that follow.

use std::collections::BTreeMap;

use nn_core::Moments;
use nn_data::limits::MAX_CATEGORIES;
use nn_data::{
    Bounds, Column, Coverage, Encoding, EncodingOptions, Feature, Kind, Labels, Roles, Schema,
    Step, Table, Tag, Task, Values,
};
use serde::{Deserialize, Serialize};

use super::message::{Answer, from_bytes, misunderstood, to_bytes};
use crate::{ColumnOptions, Dataset, Error, Result};

/// How far beyond the training range, as a share of it, a row still counts as covered.
const MARGIN: f64 = 0.05;

/// What all rows together have in each column.
#[derive(Serialize, Deserialize)]
pub(super) struct Survey {
    table: String,
    pub(super) rows: usize,
    target: Option<String>,
    pub(super) weight: Option<String>,
    columns: Vec<Surveyed>,
}

#[derive(Serialize, Deserialize)]
struct Surveyed {
    name: String,
    is_categorical: bool,
    numbers: Moments,
    /// The rows that have each label.
    labels: BTreeMap<String, usize>,
}

/// How every process sees the rows.
pub(super) struct Layout {
    pub(super) schema: Schema,
    pub(super) encoding: Encoding,
    pub(super) coverage: Coverage,
    pub(super) notes: Vec<String>,
}

/// The statistics of one partition's columns, and the labels of those that hold text, to be
/// [`merge`](super::merge)d with the others'. With no `target`, the rows are for a map.
pub fn survey(table: &Table, target: Option<&str>, weight: Option<&str>) -> Result<Vec<u8>> {
    Ok(to_bytes(&Answer::Survey(Survey {
        table: table.name().to_owned(),
        rows: table.rows(),
        target: target.map(str::to_owned),
        weight: weight.map(str::to_owned),
        columns: table.columns().iter().map(Surveyed::of).collect::<Result<_>>()?,
    })))
}

impl Surveyed {
    fn of(column: &Column) -> Result<Self> {
        let counted = |labels: &Labels| {
            let mut counts = vec![0; labels.names().len()];
            let codes = labels.codes().iter().filter(|&&code| code != Labels::MISSING);
            codes.for_each(|&code| counts[code as usize] += 1);
            labels.names().iter().cloned().zip(counts).filter(|&(_, rows)| rows > 0).collect()
        };
        let (numbers, labels) = match &column.values {
            Values::Labels(labels) => (Moments::EMPTY, counted(labels)),
            _ if column.tag == Tag::Categorical => (Moments::EMPTY, counted(&column.categories())),
            Values::Numbers(numbers) => (Moments::of(numbers), BTreeMap::new()),
        };
        let is_categorical = column.tag == Tag::Categorical;
        Self { name: column.name.clone(), is_categorical, numbers, labels }.checked()
    }

    fn merge(mut self, other: Self) -> Result<Self> {
        self.numbers = self.numbers.merge(other.numbers);
        for (label, rows) in other.labels {
            *self.labels.entry(label).or_default() += rows;
        }
        self.checked()
    }

    fn checked(self) -> Result<Self> {
        let (fault, hint) = if self.labels.len() > MAX_CATEGORIES {
            (format!("over {MAX_CATEGORIES} different labels"), "drop columns of ids and dates")
        } else if self.numbers.count > 0.0 && !self.labels.is_empty() {
            let hint = "correct its cells, or name the column in --categorical";
            ("numbers in some partitions and text in others".into(), hint)
        } else {
            return Ok(self);
        };
        Err(Error::unsuitable(format!("the column {:?} has {fault}", self.name), hint))
    }

    fn present(&self) -> usize {
        self.numbers.count as usize + self.labels.values().sum::<usize>()
    }

    /// A column of `rows` cells with the same labels or extremes, and about the same share of
    /// missing cells.
    fn stand_in(&self, rows: usize, all_rows: usize) -> Result<Column> {
        let missing = ((all_rows - self.present()) * rows).div_ceil(all_rows);
        let present = (rows - missing).max(self.labels.len()).max(2).min(self.present());
        if self.labels.is_empty() {
            let extremes = [self.numbers.min, self.numbers.max];
            let cell = |row: usize| if row < present { extremes[row % 2] } else { f64::NAN };
            return Ok(Column::numbers(&self.name, (0..rows).map(cell).collect()));
        }
        let code =
            |row| if row < present { (row % self.labels.len()) as u32 } else { Labels::MISSING };
        let names = self.labels.keys().cloned().collect();
        let labels = Labels::new((0..rows).map(code).collect(), names)?;
        let tag = if self.is_categorical { Tag::Categorical } else { Tag::Plain };
        Ok(Column { tag, ..Column::labels(&self.name, labels) })
    }
}

impl Survey {
    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match from_bytes(bytes)? {
            Answer::Survey(survey) if survey.rows > 0 => Ok(survey),
            Answer::Survey(Self { table, .. }) => {
                Err(nn_data::Error::NoRows { file: table }.into())
            }
            _ => Err(misunderstood()),
        }
    }

    pub(super) fn merge(self, other: Self) -> Result<Self> {
        let names = |survey: &Self| survey.columns.iter().map(|own| own.name.clone()).collect();
        let (ours, theirs): (Vec<_>, Vec<_>) = (names(&self), names(&other));
        if ours != theirs {
            let message = format!("the partitions of {} differ in their columns", self.table);
            return Err(Error::Unsuitable { message, hint: None });
        }
        let pairs = self.columns.into_iter().zip(other.columns);
        let columns = pairs.map(|(ours, theirs)| ours.merge(theirs)).collect::<Result<_>>()?;
        Ok(Self { rows: self.rows + other.rows, columns, ..self })
    }

    /// A short table that calls for the same schema and encoded columns as all rows would.
    pub(super) fn stand_in(&self) -> Result<Table> {
        // Enough to show one missing cell in a thousand, and every label more than twice.
        let rows = self.rows.min(3 * MAX_CATEGORIES);
        let columns = self.columns.iter().map(|column| column.stand_in(rows, self.rows));
        Ok(Table::new(&self.table, columns.collect::<Result<_>>()?)?)
    }

    pub(super) fn layout(&self) -> Result<Layout> {
        let reserved = [&self.target, &self.weight].into_iter().filter_map(Option::as_deref);
        let columns = ColumnOptions { match_case: true, ..ColumnOptions::default() };
        let dataset = Dataset::new(self.stand_in()?, &columns, &reserved.collect::<Vec<_>>())?;
        let targets = self.target.as_deref().map(|list| dataset.table.select(list)).transpose()?;
        let targets = targets.unwrap_or_default();
        let has_labels = targets.iter().any(|&at| !self.columns[at].labels.is_empty());
        let (schema, notes) = dataset.infer_schema(Roles {
            // Two extremes are too little to tell a column of dates from one of measurements.
            named: dataset.roles.inputs.clone(),
            task: Some(if has_labels { Task::Classify } else { Task::Regress }),
            targets,
            // They count in a map of directions, and do nothing in any other.
            keep_constants: self.target.is_none(),
            ..dataset.roles.clone()
        })?;
        let surveyed =
            schema.inputs.iter().map(|input| Ok(&self.columns[dataset.table.find(&input.name)?]));
        let surveyed = surveyed.collect::<Result<Vec<_>>>()?;

        let options = EncodingOptions { keep_missing: self.target.is_none(), ramps: 0 };
        let shape = Encoding::fit(&schema, &schema.bind(&dataset.table)?, None, options);
        let refill = |&Feature { input, step }: &Feature| {
            let own = surveyed[input];
            let step = match (step, &schema.inputs[input].kind) {
                _ if options.keep_missing => step,
                // Medians do not add across partitions, so a missing number becomes the mean.
                (Step::Number { .. }, _) => Step::Number { fill: own.numbers.mean },
                (Step::Is { category, .. }, Kind::Categories(names)) => {
                    let rows = own.labels.get(&names[category as usize]).copied().unwrap_or(0);
                    Step::Is { category, fill: rows as f64 / own.present() as f64 }
                }
                _ => step,
            };
            Feature { input, step }
        };
        let encoding = Encoding::new(shape.features().iter().map(refill).collect(), &schema)?;

        let bounds = schema.inputs.iter().zip(surveyed).map(|(input, own)| match &input.kind {
            Kind::Categories(names) => Bounds { low: 0.0, high: names.len() as f64 - 1.0 },
            Kind::Number if own.present() == 0 => Bounds { low: 0.0, high: 0.0 },
            Kind::Number => {
                let Moments { min, max, .. } = own.numbers;
                let margin = MARGIN * max - MARGIN * min;
                Bounds { low: (min - margin).max(f64::MIN), high: (max + margin).min(f64::MAX) }
            }
        });
        let coverage = Coverage::new(bounds.collect(), &schema)?;
        Ok(Layout { schema, encoding, coverage, notes })
    }
}
