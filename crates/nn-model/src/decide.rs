//! Decisions on named tables: the best strategy for a table of losses, and the best action for a
//! classifier's answer.
//!
//! Each table has a row for each state, which its first column names, or one headed `state`.
//!
//! ```
//! use nn_model::TableOptions;
//! use nn_model::data::Source;
//! use nn_model::decide::{DecideJob, DecideOptions};
//!
//! let losses = Source::bytes("loss.csv", "state,run,repair,replace\nsound,0,1,3\nworn,5,3,2\n");
//! let (reading, options) = (TableOptions::default(), DecideOptions::default());
//! let advice = DecideJob::read(losses, None, None, &reading, options)?.solve()?;
//! assert!((advice.best.value - 7.0 / 3.0).abs() < 1e-12);
//! assert!(advice.summary().to_string().contains("replace 67%, repair 33%"));
//! # Ok::<(), nn_model::Error>(())
//! ```

mod advice;
mod classifier;
mod states;
mod words;

use nn_data::{Source, Table};
use nn_decision::{Criterion, Problem};

pub use self::advice::Advice;
pub use self::classifier::{ActionChooser, likelihood_table};
use self::states::{StateTable, read_states, remarks_on};
use crate::error::refuse_given;
use crate::{Error, Result, TableOptions};

/// How to read a decision problem, and what to find beside its best strategy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct DecideOptions {
    /// The table holds gains, so that more is better
    #[cfg_attr(feature = "clap", arg(long, alias = "payoff"))]
    pub payoffs: bool,
    /// Also find the strategy of minimax regret
    #[cfg_attr(feature = "clap", arg(long))]
    pub regret: bool,
    /// Also find the minimax strategy among those that never randomise
    #[cfg_attr(feature = "clap", arg(long))]
    pub pure: bool,
    /// Also find what the experiment is worth, against deciding without it
    #[cfg_attr(feature = "clap", arg(long))]
    pub worth: bool,
    /// Also list every strategy that never randomises, with its risks
    #[cfg_attr(feature = "clap", arg(long))]
    pub list: bool,
}

/// A decision problem, with the user's names for its parts.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DecideJob {
    /// The states, in the order of the table of losses.
    pub states: Vec<String>,
    /// The actions.
    pub actions: Vec<String>,
    /// The outcomes, if there is an experiment.
    pub outcomes: Option<Vec<String>>,
    /// The numbers. Payoffs stand here as negative losses.
    pub problem: Problem,
    /// The probability of each state, if it is known.
    pub prior: Option<Vec<f64>>,
    /// What to find.
    pub options: DecideOptions,
    /// What the user should know of how the tables were read.
    pub notes: Vec<String>,
}

impl DecideJob {
    /// Reads the losses, and any likelihood and prior.
    pub fn read(
        losses: Source,
        likelihood: Option<Source>,
        prior: Option<Source>,
        reading: &TableOptions,
        options: DecideOptions,
    ) -> Result<Self> {
        let read = |source, only| read_states(source, reading, only);
        let losses = read(losses, None)?;
        let likelihood = likelihood.map(|source| read(source, None)).transpose()?;
        let prior = prior.map(|source| read(source, Some("probability"))).transpose()?;
        Self::new(&losses, likelihood.as_ref(), prior.as_ref(), options)
    }

    /// A job on tables in memory. The states of the other two are matched to the losses' by name.
    pub fn new(
        losses: &Table,
        likelihood: Option<&Table>,
        prior: Option<&Table>,
        options: DecideOptions,
    ) -> Result<Self> {
        let is_blind = options.worth && likelihood.is_none();
        refuse_given(&[("--worth", is_blind)], "a decision without --likelihood")?;
        let remarks = [Some(losses), likelihood, prior].into_iter().flatten().flat_map(remarks_on);
        let losses = StateTable::new(losses, "action")?;
        let (mut problem, mut outcomes) = (losses.problem(options.payoffs)?, None);
        let matched = |table, heading| {
            StateTable::new(table, heading)?.in_order_of(&losses.states, losses.table.name())
        };
        if let Some(table) = likelihood {
            let likelihood = matched(table, "outcome")?;
            let with_experiment = problem.with_experiment(likelihood.numbers()?);
            problem = with_experiment.map_err(|error| likelihood.explain(error))?;
            outcomes = Some(likelihood.headings());
        }
        let prior = prior.map(|table| checked_prior(&matched(table, "probability")?, &problem));
        Ok(Self {
            actions: losses.headings(),
            prior: prior.transpose()?,
            notes: losses.note_on_names().into_iter().chain(remarks).collect(),
            states: losses.states,
            outcomes,
            problem,
            options,
        })
    }

    /// Finds the minimax strategy, or with a prior the Bayes strategy, and all else that the
    /// options ask for.
    pub fn solve(self) -> Result<Advice> {
        let Self { problem, options, .. } = &self;
        // First, because it may be refused at once.
        let strategies = options.list.then(|| problem.pure_strategies()).transpose()?;
        let criterion = self.prior.as_deref().map_or(Criterion::Minimax, Criterion::Bayes);
        let best = problem.solve(criterion)?;
        let regret = options.regret.then(|| problem.regret().solve(Criterion::Minimax));
        let pure = options.pure.then(|| problem.solve(Criterion::PureMinimax)).transpose()?;
        let worth = options.worth.then(|| problem.worth(criterion, &best)).transpose()?;
        Ok(Advice { regret: regret.transpose()?, job: self, best, pure, worth, strategies })
    }
}

fn checked_prior(table: &StateTable, problem: &Problem) -> Result<Vec<f64>> {
    let probabilities = table.numbers()?;
    if probabilities.ncols() != 1 {
        let (file, columns) = (table.table.name(), probabilities.ncols());
        return Err(Error::unsuitable(
            format!("{file} has {columns} columns after the states, but a prior has one"),
            "write the header state,probability and a row for each state",
        ));
    }
    problem.choose(probabilities.as_slice()).map_err(|error| table.explain(error))?;
    Ok(probabilities.data.into())
}
