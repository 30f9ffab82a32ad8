//! The settings of a Hopfield memory, and its fitting.

use nn_core::nalgebra::DMatrix;
use nn_core::training::{Limits, Run, Score, Step, Trainer, train, unobserved};
use nn_core::{
    Columns, Fitted, InputError, Moments, Observer, RowOrder, RowSequence, Update, check,
};
use nn_neuron::rules;
use rustc_hash::FxHashMap;

use super::storing::Patterns;
use super::{Hopfield, check_symbols, third_symbol, tie_for};
use crate::{Error, MAX_PATTERN_CELLS};

/// Random patterns that a memory holds for each of its cells (Amit, Gutfreund and Sompolinsky).
const PATTERNS_PER_CELL: f64 = 0.138;

/// The settings of a Hopfield memory.
#[derive(Debug, Clone, PartialEq)]
pub struct HopfieldConfig {
    rate: f64,
    order: RowOrder,
    seed: u64,
    symbols: Option<[f64; 2]>,
    init: Option<DMatrix<f64>>,
}

/// What a memory made of its patterns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HopfieldSummary {
    /// Its one epoch, whose score is the share of patterns that are not recalled. Observers saw
    /// the weights, row after row, only if they asked for updates.
    pub run: Run,
    /// The number of different patterns.
    pub patterns: usize,
    /// About how many unrelated patterns a memory of this size restores.
    pub capacity: usize,
    /// The rows that recall changes even when they are given undamaged.
    pub unstable: Vec<usize>,
}

impl HopfieldSummary {
    /// Whether the memory holds more, or more similar, patterns than it can be trusted to recall.
    pub fn is_overloaded(&self) -> bool {
        self.patterns > self.capacity || !self.unstable.is_empty()
    }
}

impl Default for HopfieldConfig {
    fn default() -> Self {
        Self { rate: 1.0, order: RowOrder::Given, seed: 0, symbols: None, init: None }
    }
}

impl HopfieldConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// What a pattern adds to a weight or takes from it. 1 by default.
        rate: f64,
        /// As given by default. It shows only in the updates that an observer sees.
        order: RowOrder,
        /// Decides a shuffled order.
        seed: u64,
        ; optional:
        /// The values for off and on. By default the lesser and the greater in the patterns.
        symbols: [f64; 2],
        /// Weights to add to, such as another memory's. Zeros by default.
        init: DMatrix<f64>,
    }

    /// Stores `patterns`, one in each row, written in two symbols.
    pub fn fit(&self, patterns: &DMatrix<f64>) -> Result<Fitted<Hopfield, HopfieldSummary>, Error> {
        self.fit_observed(patterns, &mut unobserved)
    }

    /// Like [`fit`](Self::fit), with an observer, and for any [`Columns`].
    pub fn fit_observed(
        &self,
        table: &dyn Columns,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Hopfield, HopfieldSummary>, Error> {
        let (rows, cells) = table.shape();
        if rows == 0 || cells == 0 {
            return Err(InputError::Empty { name: "patterns" }.into());
        }
        check::at_most("cells in a pattern", MAX_PATTERN_CELLS, cells)?;
        check::positive("the rate", self.rate)?;
        let (patterns, symbols) = self.patterns(table)?;
        let start = self.init.clone().map(|weights| Hopfield::from_parts(weights, symbols));
        let start = start.transpose()?.map(|memory| memory.weights);
        check::count("cells in a pattern", start.as_ref().map_or(cells, DMatrix::nrows), cells)?;
        if observer.wants_updates() {
            self.show_updates(&patterns, start.as_ref(), observer);
        }

        let is_fresh = start.is_none();
        let (weights, largest) = patterns.store(self.rate, start);
        check::setting(
            "the rate",
            self.rate,
            largest.is_finite(),
            "small enough for finite weights",
        )?;
        let memory = Hopfield { weights, symbols, tie: tie_for(largest) };
        let (distinct, unstable) = patterns.review(&memory, is_fresh.then_some(self.rate));

        let training = unstable.len() as f64 / patterns.count() as f64;
        let (_, run) =
            train(&mut OnePass(Score { training, validation: None }), Limits::epochs(1), observer)?;
        let summary = HopfieldSummary {
            run,
            patterns: distinct,
            capacity: (PATTERNS_PER_CELL * cells as f64).ceil() as usize,
            unstable,
        };
        Ok(Fitted { model: memory, summary })
    }

    /// The patterns in `table`, and their symbols.
    fn patterns(&self, table: &dyn Columns) -> Result<(Patterns, [f64; 2]), Error> {
        // The first rows nearly always show both symbols, and spare a count of all cells.
        let rows = table.shape().0;
        let guess = self.symbols.unwrap_or_else(|| symbols_of(table, rows.min(16)));
        if check_symbols(guess).is_ok()
            && let Some(patterns) = Patterns::new(table, guess)
        {
            return Ok((patterns, guess));
        }
        Moments::of_finite("patterns", table, None)?;
        let symbols = self.symbols.unwrap_or_else(|| symbols_of(table, rows));
        check_symbols(symbols)?;
        let third = || third_symbol(table, |cell| symbols.contains(&cell));
        Ok((Patterns::new(table, symbols).ok_or_else(third)?, symbols))
    }

    /// Applies the rule to one pattern after another, for an observer to follow.
    fn show_updates(
        &self,
        patterns: &Patterns,
        start: Option<&DMatrix<f64>>,
        observer: &mut dyn Observer,
    ) {
        let cells = patterns.cells();
        let mut weights = start.cloned().unwrap_or_else(|| DMatrix::zeros(cells, cells));
        for &row in RowSequence::new(self.order, patterns.count(), None, self.seed).next_epoch() {
            let pattern = patterns.states(&[row]);
            for (unit, weights) in weights.as_mut_slice().chunks_exact_mut(cells).enumerate() {
                rules::hopfield(weights, &pattern, pattern[unit], self.rate);
                weights[unit] = 0.0;
            }
            observer.update(&Update { epoch: 1, row: Some(row), weights: weights.as_slice() });
        }
    }
}

/// Tells the training loop of the one pass. It keeps back the weights, which the loop would copy.
struct OnePass(Score);

impl Trainer for OnePass {
    type Error = Error;

    fn step(&mut self, _: usize, _: &mut dyn Observer) -> Result<Step, Error> {
        Ok(Step::Moved(self.0))
    }

    fn weights(&mut self) -> &[f64] {
        &[]
    }
}

/// The two commonest values in the first `rows`, so that a slip is named as the third. A lone value
/// pairs with 0 or 1.
fn symbols_of(table: &dyn Columns, rows: usize) -> [f64; 2] {
    let (mut counts, mut room) = (FxHashMap::<u64, usize>::default(), Vec::new());
    for column in 0..table.shape().1 {
        for cell in table.cells(column, 0..rows, &mut room) {
            *counts.entry((cell + 0.0).to_bits()).or_default() += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().map(|(bits, count)| (count, bits)).collect();
    counts.sort_unstable();
    let mut commonest = counts.into_iter().rev().map(|(_, bits)| f64::from_bits(bits));
    let first = commonest.next().unwrap_or_default();
    let second = commonest.next().unwrap_or(f64::from(first <= 0.0));
    [first.min(second), first.max(second)]
}
