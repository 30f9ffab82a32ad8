//! Hopfield's associative memory.

use nn_core::nalgebra::DMatrix;
use nn_core::training::{Limits, Run, Score, Step, Trainer, train, unobserved};
use nn_core::{Fitted, Observer, RowOrder, RowSequence, Update, check, vectorized};
use nn_neuron::rules;
use rustc_hash::FxHashSet;

use crate::rows::{answer_blocks, check_filled, check_inputs, from_rows};
use crate::{Error, MAX_PATTERN_CELLS};

/// Random patterns that a memory holds for each of its cells (Amit, Gutfreund and Sompolinsky).
const PATTERNS_PER_CELL: f64 = 0.138;
/// The energy falls with every change, so recall ends. This only bounds it for contrived weights.
const MAX_SWEEPS: usize = 1000;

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
    /// the weights row after row.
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

    /// Like [`fit`](Self::fit), with an observer.
    pub fn fit_observed(
        &self,
        patterns: &DMatrix<f64>,
        observer: &mut dyn Observer,
    ) -> Result<Fitted<Hopfield, HopfieldSummary>, Error> {
        let cells = patterns.ncols();
        check_filled("patterns", patterns)?;
        check::at_most("cells in a pattern", MAX_PATTERN_CELLS, cells)?;
        check::positive("the rate", self.rate)?;
        let symbols = self.symbols.unwrap_or_else(|| symbols_of(patterns));
        let weights = self.init.clone().unwrap_or_else(|| DMatrix::zeros(cells, cells));
        let memory = Hopfield::from_parts(weights, symbols)?;
        check::count("cells in a pattern", memory.cells(), cells)?;
        let states = memory.states_of(patterns, false)?;
        let sequence = RowSequence::new(self.order, patterns.nrows(), None, self.seed);
        let mut storing =
            Storing { memory, states, sequence, rate: self.rate, unstable: Vec::new() };
        let (_, run) = train(&mut storing, Limits::epochs(1), observer)?;
        let signs = |pattern: &[f64]| pattern.iter().map(|&state| state > 0.0).collect::<Vec<_>>();
        let summary = HopfieldSummary {
            run,
            patterns: storing.states.chunks_exact(cells).map(signs).collect::<FxHashSet<_>>().len(),
            capacity: (PATTERNS_PER_CELL * cells as f64).ceil() as usize,
            unstable: storing.unstable,
        };
        Ok(Fitted { model: storing.memory, summary })
    }
}

/// The two commonest values, so that a slip is named as the third. A lone value pairs with 0 or 1.
fn symbols_of(patterns: &DMatrix<f64>) -> [f64; 2] {
    let mut counts = rustc_hash::FxHashMap::<u64, usize>::default();
    patterns.iter().for_each(|cell| *counts.entry((cell + 0.0).to_bits()).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().map(|(bits, count)| (count, bits)).collect();
    counts.sort_unstable();
    let mut commonest = counts.into_iter().rev().map(|(_, bits)| f64::from_bits(bits));
    let first = commonest.next().unwrap_or_default();
    let second = commonest.next().unwrap_or(f64::from(first <= 0.0));
    [first.min(second), first.max(second)]
}

struct Storing {
    memory: Hopfield,
    states: Vec<f64>,
    sequence: RowSequence,
    rate: f64,
    unstable: Vec<usize>,
}

impl Trainer for Storing {
    type Error = Error;

    fn step(&mut self, epoch: usize, observer: &mut dyn Observer) -> Result<Step, Error> {
        let (cells, rows) = (self.memory.cells(), self.sequence.next_epoch());
        let weights = self.memory.weights.as_mut_slice();
        // Unobserved, a unit learns many patterns while its weights are in the nearest cache.
        for group in rows.chunks(if observer.wants_updates() { 1 } else { 32 }) {
            vectorized(
                #[inline(always)]
                || {
                    for (unit, weights) in weights.chunks_exact_mut(cells).enumerate() {
                        for row in group {
                            let pattern = &self.states[row * cells..][..cells];
                            rules::hopfield(weights, pattern, pattern[unit], self.rate);
                        }
                        weights[unit] = 0.0;
                    }
                },
            );
            if observer.wants_updates() {
                observer.update(&Update { epoch, row: Some(group[0]), weights });
            }
        }
        self.memory.tie = tie_for(&self.memory.weights);
        self.unstable =
            answer_blocks(rows.len(), cells * cells, |block, fields: &mut Vec<f64>, out| {
                out.extend(block.filter(|row| {
                    let pattern = &self.states[row * cells..][..cells];
                    self.memory.write_fields(pattern, fields);
                    pattern
                        .iter()
                        .zip(&*fields)
                        .any(|(state, field)| state * field < -self.memory.tie)
                }));
            });
        Ok(Step::Moved(Score {
            training: self.unstable.len() as f64 / rows.len() as f64,
            validation: None,
        }))
    }

    fn weights(&mut self) -> &[f64] {
        self.memory.weights.as_slice()
    }
}

/// A memory that restores damaged or partly missing patterns.
#[derive(Debug, Clone, PartialEq)]
pub struct Hopfield {
    weights: DMatrix<f64>,
    symbols: [f64; 2],
    /// A sum this near 0 is a tie that rounding has moved.
    tie: f64,
}

fn tie_for(weights: &DMatrix<f64>) -> f64 {
    1e-9 * weights.amax()
}

impl Hopfield {
    /// A memory from symmetric weights with a zero diagonal, and the symbols for off and on.
    pub fn from_parts(weights: DMatrix<f64>, symbols: [f64; 2]) -> Result<Self, Error> {
        check_filled("weights", &weights)?;
        check::count("columns of weights", weights.nrows(), weights.ncols())?;
        check::at_most("cells in a pattern", MAX_PATTERN_CELLS, weights.nrows())?;
        check::finite("symbols", &symbols, 1)?;
        check::setting(
            "the symbol for on",
            symbols[1],
            symbols[0] != symbols[1],
            "unlike that for off",
        )?;
        for (unit, column) in weights.column_iter().enumerate() {
            check::setting("a unit's weight on itself", column[unit], column[unit] == 0.0, "0")?;
            if let Some(other) = (0..unit).find(|&other| column[other] != weights[(unit, other)]) {
                check::setting("a weight", column[other], false, "the same in both directions")?;
            }
        }
        Ok(Self { tie: tie_for(&weights), weights, symbols })
    }

    /// The weight between each two cells.
    pub fn weights(&self) -> &DMatrix<f64> {
        &self.weights
    }

    /// The values for off and on.
    pub fn symbols(&self) -> [f64; 2] {
        self.symbols
    }

    /// The number of cells in a pattern.
    pub fn cells(&self) -> usize {
        self.weights.nrows()
    }

    /// Restores each row. A missing cell is NaN, or the value halfway between the symbols. A row
    /// with no cell at all comes back as NaN.
    ///
    /// One unit is updated at a time, the missing ones first, and a tie keeps its state.
    pub fn predict(&self, rows: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        check_inputs(rows, self.cells())?;
        let (cells, states) = (self.cells(), self.states_of(rows, true)?);
        let restored =
            answer_blocks(rows.nrows(), 4 * cells * cells, |block, fields: &mut Vec<f64>, out| {
                for row in block {
                    let start = out.len();
                    out.extend_from_slice(&states[row * cells..][..cells]);
                    self.recall(&mut out[start..], fields);
                }
            });
        Ok(from_rows(&restored, cells))
    }

    /// The same for one row.
    pub fn predict_row(&self, row: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(self.predict(&DMatrix::from_row_slice(1, row.len(), row))?.data.into())
    }

    /// `−xᵀWx/2`, with off as −1, on as 1 and missing as 0. Recall never raises it.
    pub fn energy(&self, row: &[f64]) -> Result<f64, Error> {
        check::count("inputs", self.cells(), row.len())?;
        let (states, mut fields) =
            (self.states_of(&DMatrix::from_row_slice(1, row.len(), row), true)?, Vec::new());
        self.write_fields(&states, &mut fields);
        Ok(-nn_core::kernels::dot(&states, &fields) / 2.0)
    }

    /// −1, 1 or 0 for each cell, row after row.
    fn states_of(&self, rows: &DMatrix<f64>, may_lack: bool) -> Result<Vec<f64>, Error> {
        let [off, on] = self.symbols;
        let state = |at: usize| {
            let (row, column) = (at / rows.ncols(), at % rows.ncols());
            match rows[(row, column)] {
                value if value == on => Ok(1.0),
                value if value == off => Ok(-1.0),
                value if may_lack && (value.is_nan() || value == off.midpoint(on)) => Ok(0.0),
                value => Err(Error::ThirdSymbol { row, column, value }),
            }
        };
        (0..rows.len()).map(state).collect()
    }

    fn weights_of(&self, unit: usize) -> &[f64] {
        &self.weights.as_slice()[unit * self.cells()..][..self.cells()]
    }

    /// Each unit's weighted sum.
    fn write_fields(&self, states: &[f64], fields: &mut Vec<f64>) {
        fields.clear();
        fields.extend(
            (0..self.cells()).map(|unit| nn_core::kernels::dot(self.weights_of(unit), states)),
        );
    }

    /// Settles the states, and then writes them in the symbols.
    fn recall(&self, states: &mut [f64], fields: &mut Vec<f64>) {
        if states.iter().all(|&state| state == 0.0) {
            return states.fill(f64::NAN);
        }
        self.write_fields(states, fields);
        let missing: Vec<usize> = (0..states.len()).filter(|&unit| states[unit] == 0.0).collect();
        for _ in 0..MAX_SWEEPS + missing.len() {
            let mut changed = false;
            for unit in missing.iter().copied().chain(0..states.len()) {
                if fields[unit].abs() > self.tie && states[unit] != fields[unit].signum() {
                    self.set(unit, fields[unit].signum(), states, fields);
                    changed = true;
                }
            }
            match missing.iter().find(|&&unit| states[unit] == 0.0) {
                _ if changed => {}
                // Nothing speaks for either symbol.
                Some(&undecided) => self.set(undecided, -1.0, states, fields),
                None => break,
            }
        }
        states.iter_mut().for_each(|state| *state = self.symbols[usize::from(*state > 0.0)]);
    }

    fn set(&self, unit: usize, state: f64, states: &mut [f64], fields: &mut [f64]) {
        let change = state - std::mem::replace(&mut states[unit], state);
        vectorized(
            #[inline(always)]
            || {
                fields
                    .iter_mut()
                    .zip(self.weights_of(unit))
                    .for_each(|(field, w)| *field += change * w)
            },
        );
    }
}
