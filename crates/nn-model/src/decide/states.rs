//! Tables whose first column names a state.

use std::collections::HashMap;

use nn_core::nalgebra::DMatrix;
use nn_data::{Column, Labels, ReadAs, Reader, Source, Table, Values};
use nn_decision::{DecisionError, Distribution, MAX_LOSS, Problem};

use crate::summary::listed;
use crate::{Error, Result, TableOptions};

/// Reads the states as names and the other columns as numbers.
///
/// The states are in the column `state`, or else the first. If the table has the column `only`, its
/// other columns are passed over.
pub(super) fn read_states(
    source: Source,
    reading: &TableOptions,
    only: Option<&str>,
) -> Result<Table> {
    let mut options = reading.to_read_options()?;
    // Actions and outcomes are often numbered, and such a header looks like a row of data.
    options.header.get_or_insert(true);
    let mut reader = Reader::open(source, &options)?;
    let states = reader.find("state").unwrap_or(0);
    let numbers = match only.and_then(|name| reader.find(name).ok()) {
        Some(at) => at..at + 1,
        None => 0..reader.names().len(),
    };
    let numbers = numbers.filter(|&at| at != states).map(|at| (at, ReadAs::Numbers));
    reader.want([(states, ReadAs::Raw)].into_iter().chain(numbers));
    reader.read_all().map_err(|error| match error {
        nn_data::Error::NotANumber { .. } => Error::unsuitable(
            error.to_string(),
            "the column `state`, or else the first, names the states; the others must hold numbers",
        ),
        other => other.into(),
    })
}

/// The reader's remarks on a table, each under the table's name.
pub(super) fn remarks_on(table: &Table) -> impl Iterator<Item = String> {
    table.remarks().iter().map(|remark| format!("{}: {remark}", table.name()))
}

/// A table's rows as states, in some order.
pub(super) struct StateTable<'a> {
    pub(super) table: &'a Table,
    pub(super) states: Vec<String>,
    /// Each state's row in the table.
    rows: Vec<usize>,
}

impl<'a> StateTable<'a> {
    /// Checks that each row names a state of its own. `heading` is what the other columns stand for.
    pub(super) fn new(table: &'a Table, heading: &str) -> Result<Self> {
        let [first, _, ..] = table.columns() else {
            return Err(Error::unsuitable(
                format!("{} has no column after that of the states", table.name()),
                format!("name the state in the first column, and add a column for each {heading}"),
            ));
        };
        let names = match &first.values {
            Values::Labels(labels) => labels.clone(),
            Values::Numbers(_) => first.categories(),
        };
        let (mut states, mut seen) = (Vec::new(), HashMap::new());
        for row in 0..table.rows() {
            let fault = |what: String| {
                let hint = "the first column must name each state once";
                Err(Error::unsuitable(format!("{}: {what}", table.place(row, 0)), hint))
            };
            let Some(state) = names.get(row).map(str::trim).filter(|name| !name.is_empty()) else {
                return fault("the state has no name".into());
            };
            if let Some(earlier) = seen.insert(state, table.line(row)) {
                return fault(format!("the state {state:?} is also on line {earlier}"));
            }
            states.push(state.to_owned());
        }
        let states = Self { table, states, rows: (0..table.rows()).collect() };
        states.refuse_totals().map(|()| states)
    }

    /// In a short table the reader cannot tell a last row of totals, which would be the worst state.
    fn refuse_totals(&self) -> Result<()> {
        let is_total = |name: &String| ["total", "totals", "sum"].contains(&&*name.to_lowercase());
        if self.states.len() < 3 || !self.states.last().is_some_and(is_total) {
            return Ok(());
        }
        let (numbers, last) = (self.numbers()?, self.states.len() - 1);
        let (sums, totals) = (numbers.rows(0, last).row_sum(), numbers.row(last));
        if (&sums - totals).amax() > 0.01 * sums.amax() {
            return Ok(());
        }
        let message = format!("{}: this row totals the others", self.table.place(last, 0));
        Err(Error::unsuitable(message, "remove it, or rename it if it is a state"))
    }

    /// The same table with its rows in the order of `states`, which are those of `owner`.
    pub(super) fn in_order_of(self, states: &[String], owner: &str) -> Result<Self> {
        let mut rows = vec![None; states.len()];
        let hint = format!(
            "the states of {owner} are {}",
            listed(states.iter().map(|state| format!("{state:?}")))
        );
        for (row, found) in positions(&self.states, states).into_iter().enumerate() {
            let what = match found {
                Some(at) if rows[at].replace(row).is_none() => continue,
                Some(_) => "is given twice".to_owned(),
                None => format!("is not a state of {owner}"),
            };
            let (place, state) = (self.table.place(row, 0), &self.states[row]);
            return Err(Error::unsuitable(format!("{place}: {state:?} {what}"), hint));
        }
        if let Some(absent) = rows.iter().position(Option::is_none) {
            let (file, state) = (self.table.name(), &states[absent]);
            return Err(Error::unsuitable(
                format!("{file} has no row for the state {state:?}"),
                hint,
            ));
        }
        Ok(Self { states: states.to_vec(), rows: rows.into_iter().flatten().collect(), ..self })
    }

    /// The names of the columns after the first.
    pub(super) fn headings(&self) -> Vec<String> {
        self.table.columns()[1..].iter().map(|column| column.name.clone()).collect()
    }

    /// A table that lacks its column of states would lose its first action to that role.
    pub(super) fn note_on_names(&self) -> Option<String> {
        let (file, name) = (self.table.name(), &self.table.columns()[0].name);
        let are_numbers = self.states.iter().all(|state| state.parse::<f64>().is_ok());
        (are_numbers && !name.eq_ignore_ascii_case("state")).then(|| {
            format!("{file}: the numbers under {name:?} are the states' names, not an action")
        })
    }

    /// States × headings.
    pub(super) fn numbers(&self) -> Result<DMatrix<f64>> {
        let headings = self.table.columns().len() - 1;
        let mut cells = Vec::with_capacity(self.rows.len() * headings);
        for at in 1..=headings {
            let numbers = self.table.complete_numbers(at)?;
            cells.extend(self.rows.iter().map(|&row| numbers[row]));
        }
        Ok(DMatrix::from_vec(self.rows.len(), headings, cells))
    }

    /// The problem whose losses, or payoffs, these are.
    pub(super) fn problem(&self, are_payoffs: bool) -> Result<Problem> {
        let state = if are_payoffs { Problem::from_payoffs } else { Problem::new };
        state(self.numbers()?).map_err(|error| self.explain(error))
    }

    /// A fault in this table's numbers, with its place and its state's name.
    pub(super) fn explain(&self, error: DecisionError) -> Error {
        let file = self.table.name();
        let cell = |state: usize, heading: usize| {
            (self.table.place(self.rows[state], heading + 1), &self.states[state])
        };
        let message = match error {
            DecisionError::Loss { state, action, .. } => {
                let (place, state) = cell(state, action);
                let message = format!("{place}: the number for {state:?} is beyond ±{MAX_LOSS:e}");
                return Error::unsuitable(message, "a far smaller loss forbids an action as well");
            }
            DecisionError::Probability { of, index, value } => {
                let (place, state) = match of {
                    Distribution::Likelihood { state } => cell(state, index),
                    Distribution::Prior => cell(index, 0),
                };
                format!("{place}: the probability {value} for the state {state:?} is negative")
            }
            DecisionError::Sum { of: Distribution::Likelihood { state }, sum } => {
                let (line, state) = (self.table.line(self.rows[state]), &self.states[state]);
                format!("{file}, line {line}: the likelihoods of {state:?} sum to {sum}, not to 1")
            }
            _ => format!("{file}: {error}"),
        };
        let hint = match error {
            DecisionError::Sum { of: Distribution::Likelihood { .. }, .. } => {
                Some("each row gives the probability of every outcome in its state".to_owned())
            }
            _ => None,
        };
        Error::Unsuitable { message, hint }
    }
}

/// Where each of `names` is among `known`: by its exact spelling, or else as labels match.
fn positions(names: &[String], known: &[String]) -> Vec<Option<usize>> {
    let exact: HashMap<_, _> = known.iter().zip(0..).collect();
    let both = Labels::from_cells(known.iter().chain(names).map(String::as_str));
    let merged = Column::labels("", both).categories();
    let (of_known, of_names) = merged.codes().split_at(known.len());
    // Known states that differ only in their spelling, such as `Aa` and `aa`, need the exact one.
    let mut loose = HashMap::new();
    for (at, code) in of_known.iter().enumerate() {
        loose.entry(code).and_modify(|only| *only = None).or_insert(Some(at));
    }
    let position = |(name, code)| exact.get(name).copied().or_else(|| *loose.get(code)?);
    names.iter().zip(of_names).map(position).collect()
}
