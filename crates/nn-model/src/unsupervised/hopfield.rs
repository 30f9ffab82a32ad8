//! Storing a table's rows in a Hopfield memory, and recalling them in the table's own symbols.

use std::collections::BTreeMap;
use std::io::Write;

use nn_core::Fitted;
use nn_core::nalgebra::DMatrix;
use nn_data::{
    Column, Coverage, Encoding, Feature, Inputs, Kind, Labels, Schema, Source, Step, Table, Values,
    position_of,
};
use nn_unsupervised::{Hopfield, HopfieldConfig, HopfieldSummary};
use rayon::prelude::*;

use super::HopfieldOptions;
use super::outline::{Outline, check_start, infer_schema, record};
use crate::error::refuse_given;
use crate::monitor::{Trace, Watcher};
use crate::summary::{counted, listed, whole};
use crate::train::configure::Given;
use crate::train::encoded::EncodedInputs;
use crate::{
    Dataset, Error, Learner, Model, Monitor, Order, Record, Result, Start, TableOptions, weights,
};

/// Cells whose symbols one task counts.
const TASK_CELLS: usize = 1 << 17;

/// A table of patterns, one in each row, and the options for a memory of them.
#[derive(Debug, Clone)]
pub struct HopfieldJob {
    dataset: Dataset,
    options: HopfieldOptions,
}

impl HopfieldJob {
    /// Reads the columns of `source` that `options` call for.
    pub fn read(source: Source, reading: &TableOptions, options: HopfieldOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { dataset: Dataset::read(source, reading, &options.columns, &[])?, options })
    }

    /// A job on a table in memory.
    pub fn new(table: Table, options: HopfieldOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { dataset: Dataset::new(table, &options.columns, &[])?, options })
    }

    /// The table that was read.
    pub fn table(&self) -> &Table {
        &self.dataset.table
    }

    /// Stores the patterns. `trace` gets the weights after each one, as CSV.
    pub fn fit(
        &self,
        monitor: &dyn Monitor,
        trace: Option<&mut (dyn Write + Send)>,
    ) -> Result<Model> {
        let (table, options) = (self.table(), &self.options);
        let (outline, symbols) = self.outline()?;
        let inputs = outline.schema.bind(table)?;
        let names: Vec<_> = outline.schema.column_names().map(str::to_owned).collect();
        nn_core::check::at_most(
            "cells in a pattern",
            nn_unsupervised::MAX_PATTERN_CELLS,
            names.len(),
        )?;
        let start = options.init_file().map(|path| {
            let start = weights::read_units(Source::path(path), &names)?;
            check_start(path, start.nrows(), names.len(), "give a row for each cell")?;
            Result::Ok(start)
        });
        let config = HopfieldConfig::new()
            .symbols(symbols)
            .seed(options.seed)
            .given(options.rate, HopfieldConfig::rate)
            .given(options.order.map(Into::into), HopfieldConfig::order)
            .given(start.transpose()?, HopfieldConfig::init);
        let trace = trace.map(|out| Trace::new(out, &weights::unit_names(names.len(), &names)));
        let mut watcher = Watcher::new(monitor, trace);
        let fitted = config.fit_observed(
            &EncodedInputs::on_demand(&outline.encoding, &inputs, None),
            &mut watcher,
        );
        let Fitted { model: memory, summary } = fitted.or_else(|error| {
            check_cells(&outline.schema, table, &inputs, |cell| symbols.contains(&cell))?;
            Err(Error::from(error))
        })?;
        watcher.finish()?;
        Ok(outline.into_model(Learner::Hopfield(memory), account(table, &summary)))
    }

    /// The outline, and the encoded symbols for off and on.
    fn outline(&self) -> Result<(Outline, [f64; 2])> {
        let table = self.table();
        let (mut schema, mut notes) = infer_schema(&self.dataset, true)?;
        let by_name: BTreeMap<_, _> =
            table.columns().iter().map(|column| (column.name.as_str(), column)).collect();
        let columns: Vec<_> = schema.column_names().map(|name| by_name[name]).collect();
        let per_task = TASK_CELLS.div_ceil(table.rows().max(1));
        let columns: Vec<_> = columns.into_par_iter().with_min_len(per_task).map(tally).collect();
        let words = self.options.symbols.clone().unwrap_or_else(|| self.commonest(&columns));
        let (kind, symbols) = self.kind_of(&words)?;

        // A column of text without either symbol names the patterns.
        let mut columns = columns.iter();
        schema.inputs.retain_mut(|input| {
            let labels = columns.next().map_or(&[][..], Vec::as_slice);
            let is_name = input.kind != Kind::Number
                && self.dataset.roles.named.is_empty()
                && labels.iter().all(|(label, _)| position_of(&words, label).is_none());
            if is_name {
                notes.push(format!("left out: {:?} holds neither symbol", input.name));
            }
            input.kind = kind.clone();
            !is_name
        });
        if schema.inputs.is_empty() {
            let message = format!("{} does not hold the symbols {}", table.name(), listed(&words));
            return Err(Error::unsuitable(message, "correct or leave out --symbols"));
        }
        let step = match kind {
            Kind::Number => Step::Number { fill: f64::NAN },
            Kind::Categories(_) => Step::Is { category: 1, fill: f64::NAN },
        };
        let features = (0..schema.inputs.len()).map(|input| Feature { input, step });
        let encoding = Encoding::new(features.collect(), &schema)?;
        let coverage = Coverage::fit(&schema, &schema.bind(table)?, None);
        let missing = self.dataset.missing.clone();
        Ok((Outline { schema, coverage, encoding, missing, notes }, symbols))
    }

    /// The two commonest labels, so that a slip is named as the third. The background, which is
    /// the lesser number or the commoner word, comes first.
    fn commonest(&self, columns: &[Vec<(String, usize)>]) -> Vec<String> {
        let match_case = self.options.columns.match_case;
        let mut counts = BTreeMap::<String, (usize, &str)>::new();
        for (name, rows) in columns.iter().flatten() {
            let key = if match_case { name.clone() } else { name.to_lowercase() };
            counts.entry(key).or_insert((0, name)).0 += rows;
        }
        let mut ranked: Vec<_> = counts.into_values().collect();
        ranked.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        let words: Vec<_> = ranked.iter().take(2).map(|&(_, word)| word.to_owned()).collect();
        let mut values = match numbers_of(&words).as_deref() {
            Some(&[only]) => [only, f64::from(only <= 0.0)],
            Some(&[one, other]) => [one, other],
            _ => return words,
        };
        values.sort_by(f64::total_cmp);
        values.map(|value| value.to_string()).into()
    }

    /// What each input holds if `words` are off and on, and the encoded values of those.
    fn kind_of(&self, words: &[String]) -> Result<(Kind, [f64; 2])> {
        let table = self.table();
        if let Some(&[off, on]) = numbers_of(words).as_deref() {
            return Ok((Kind::Number, [off, on]));
        }
        let [off, on] = words else {
            let message = format!("{} has only the symbol {}", table.name(), listed(words));
            return Err(Error::unsuitable(message, "write the other symbol in the empty cells"));
        };
        let is_symbol = |column: &Column| {
            let name = column.name.rsplit_once('_').map_or(&*column.name, |(name, _)| name);
            name == off || name == on
        };
        if table.columns().iter().all(is_symbol) {
            let message = format!("{}: the first row is a pattern, not a header", table.name());
            return Err(Error::unsuitable(message, "give --header no, here and to predict"));
        }
        let (sorted, symbols) =
            if off < on { ([off, on], [0.0, 1.0]) } else { ([on, off], [1.0, 0.0]) };
        Ok((Kind::Categories(sorted.map(String::clone).into()), symbols))
    }
}

/// The symbols in a column, each with its number of rows.
fn tally(column: &Column) -> Vec<(String, usize)> {
    // Two numbers are counted without turning each cell into a label.
    if let Values::Numbers(cells) = &column.values {
        let mut found: Vec<(f64, usize)> = Vec::new();
        while found.len() < 2
            && let Some(&new) = cells.iter().find(|&&x| found.iter().all(|&(old, _)| x != old))
        {
            let count = nn_core::vectorized(
                #[inline(always)]
                || cells.iter().map(|&cell| usize::from(cell == new)).sum(),
            );
            found.push((new, count));
        }
        if found.iter().map(|(_, rows)| rows).sum::<usize>() == cells.len() {
            return found.into_iter().map(|(x, rows)| ((x + 0.0).to_string(), rows)).collect();
        }
    }
    let labels = column.categories();
    let mut rows = vec![0; labels.names().len()];
    let codes = labels.codes().iter().filter(|&&code| code != Labels::MISSING);
    codes.for_each(|&code| rows[code as usize] += 1);
    labels.names().iter().cloned().zip(rows).collect()
}

fn numbers_of(words: &[String]) -> Option<Vec<f64>> {
    words.iter().map(|word| word.parse().ok().filter(|value: &f64| value.is_finite())).collect()
}

impl HopfieldOptions {
    fn check(&self) -> Result<()> {
        let unfit = [
            ("--init random", self.init == Some(Start::Random)),
            ("--order interleaved", self.order == Some(Order::Interleaved)),
        ];
        refuse_given(&unfit, "a Hopfield memory")?;
        match self.symbols.as_deref() {
            Some([off, on]) if off != on && !off.is_empty() && !on.is_empty() => Ok(()),
            Some(_) => Err(Error::Usage("--symbols takes two different symbols, OFF,ON".into())),
            None => Ok(()),
        }
    }
}

fn account(table: &Table, summary: &HopfieldSummary) -> Record {
    let HopfieldSummary { run, patterns, capacity, unstable, .. } = summary;
    let scores = [
        ("patterns", *patterns as f64),
        ("capacity", *capacity as f64),
        ("unstable_patterns", unstable.len() as f64),
    ];
    let mut record = record("Hopfield's rule".into(), table.rows(), run, &scores);
    record.rows.repeated = table.rows() - patterns;
    record.course.reason = "one pass stores every pattern".into();
    if patterns > capacity {
        record.notes.push(format!(
            "the memory holds more than it can be trusted to recall: {}, where its capacity is about {}",
            counted(*patterns, "pattern"),
            whole(*capacity)
        ));
    }
    if !unstable.is_empty() {
        let lines = listed(unstable.iter().map(|&row| table.line(row).to_string()));
        record.notes.push(format!(
            "recall changes {} even undamaged (line {lines}); store fewer or less similar ones",
            counted(unstable.len(), "stored pattern")
        ));
    }
    record
}

/// Refuses the first cell that is not `allowed`, with its place.
fn check_cells(
    schema: &Schema,
    table: &Table,
    inputs: &Inputs,
    allowed: impl Fn(f64) -> bool,
) -> Result<()> {
    let faults = inputs.columns().into_iter().enumerate().filter_map(|(input, cells)| {
        cells.iter().position(|&cell| !allowed(cell)).map(|row| (row, input))
    });
    let Some((row, input)) = faults.min() else { return Ok(()) };
    let at = table.find(&schema.inputs[input].name)?;
    let place = table.place(row, at);
    Err(match table.columns()[at].categories().get(row) {
        Some(cell) => Error::unsuitable(
            format!("{place}: {cell:?} is a third symbol, but patterns have just two"),
            "correct the cell, list it in --missing, or leave a column of names out with --ignore",
        ),
        None => Error::unsuitable(
            format!("{place}: the cell is missing, but a pattern to store must be whole"),
            "fill it in; only predict takes missing cells",
        ),
    })
}

/// The encoded rows of `table`, and what the memory makes of them.
pub(super) fn recall(
    model: &Model,
    memory: &Hopfield,
    table: &Table,
    inputs: &Inputs,
) -> Result<[DMatrix<f64>; 2]> {
    let [off, on] = memory.symbols();
    let allowed = |cell: f64| cell.is_nan() || [off, on, off.midpoint(on)].contains(&cell);
    check_cells(&model.schema, table, inputs, allowed)?;
    let given = super::encoded(model, inputs).into_matrix();
    let restored = memory.predict(&given)?;
    Ok([given, restored])
}

/// Restored patterns under the inputs' names, and in their symbols.
pub(super) fn in_symbols(schema: &Schema, restored: &DMatrix<f64>) -> Result<Vec<Column>> {
    let column = |(at, input): (usize, &nn_data::Input)| {
        let cells = restored.column(at);
        let Kind::Categories(symbols) = &input.kind else {
            return Ok(Column::numbers(&input.name, cells.as_slice().to_vec()));
        };
        let code = |cell: &f64| if cell.is_nan() { Labels::MISSING } else { *cell as u32 };
        let labels = Labels::new(cells.iter().map(code).collect(), symbols.clone())?;
        Ok(Column::labels(&input.name, labels))
    };
    schema.inputs.iter().enumerate().map(column).collect()
}
