//! A classifier as an experiment, and as the source of each row's probabilities.

use nn_core::nalgebra::DMatrix;
use nn_data::{Column, Labels, Source, Table, Targets};
use nn_decision::Problem;

use super::states::{StateTable, read_states, remarks_on};
use crate::{Error, Evaluation, Model, Result, Scores, TableOptions};

/// Gives each row of a classifier's answers the action of least expected loss.
#[derive(Debug, Clone)]
pub struct ActionChooser {
    /// Its states are the classes, in the model's order.
    problem: Problem,
    actions: Vec<String>,
    payoffs: bool,
    remarks: Vec<String>,
}

impl ActionChooser {
    /// Reads a table of losses, or of payoffs, that has a row for each of the model's classes.
    pub fn read(
        model: &Model,
        losses: Source,
        reading: &TableOptions,
        payoffs: bool,
    ) -> Result<Self> {
        Self::new(model, &read_states(losses, reading, None)?, payoffs)
    }

    /// The same from a table in memory.
    pub fn new(model: &Model, losses: &Table, payoffs: bool) -> Result<Self> {
        let classes = model.classes().ok_or_else(|| needs_classes("--loss"))?;
        let losses = StateTable::new(losses, "action")?.in_order_of(classes, "the model")?;
        let remarks = remarks_on(losses.table).collect();
        Ok(Self { problem: losses.problem(payoffs)?, actions: losses.headings(), payoffs, remarks })
    }

    /// What the reader passed over or changed in the table.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The columns `action` and `expected_loss` (or `expected_payoff`) for rows × classes of
    /// probabilities. It serves as an [`Extension`](crate::Extension).
    pub fn columns(&self, probabilities: &DMatrix<f64>) -> Result<Vec<Column>> {
        let (mut actions, mut expected) = (Vec::new(), Vec::new());
        for row in probabilities.transpose().column_iter() {
            let choice = self.problem.choose(row.as_slice())?;
            actions.push(choice.action as u32);
            expected.push(super::advice::as_given(choice.expected_loss, self.payoffs));
        }
        let name = if self.payoffs { "expected_payoff" } else { "expected_loss" };
        let actions = Labels::new(actions, self.actions.clone())?;
        Ok(vec![Column::labels("action", actions), Column::numbers(name, expected)])
    }
}

fn needs_classes(flag: &str) -> Error {
    Error::Usage(format!("{flag} applies only to a model that predicts classes"))
}

/// The confusion table of `evaluation` as a likelihood: a row for each true class, with the share
/// of its rows that were given each class.
pub fn likelihood_table(model: &Model, evaluation: &Evaluation) -> Result<Table> {
    let scores = evaluation.metrics.as_ref().map(|metrics| &metrics.scores);
    let (Targets::Classes { name, classes }, Some(Scores::Classes(scores))) =
        (&model.schema.targets, scores)
    else {
        return Err(needs_classes("--likelihood"));
    };
    let totals: Vec<usize> = scores.confusion.iter().map(|row| row.iter().sum()).collect();
    if let Some(absent) = totals.iter().position(|&rows| rows == 0) {
        return Err(Error::unsuitable(
            format!("no row has the class {:?}, so its likelihoods are unknown", classes[absent]),
            "evaluate on held-out rows of every class",
        ));
    }
    let mut heading = name.clone();
    while classes.contains(&heading) {
        heading.insert_str(0, "true_");
    }
    let states = Column::labels(heading, Labels::from_cells(classes.iter().map(String::as_str)));
    let outcome = |(answer, class): (usize, &String)| {
        let rows = scores.confusion.iter().zip(&totals);
        Column::numbers(
            class,
            rows.map(|(row, &total)| row[answer] as f64 / total as f64).collect(),
        )
    };
    let columns = [states].into_iter().chain(classes.iter().enumerate().map(outcome));
    Ok(Table::new("the likelihood", columns.collect())?)
}
