//! The search: successive halving (Jamieson and Talwalkar 2016) over families of designs.

use std::sync::atomic::{AtomicU64, Ordering};

use nn_core::nalgebra::DMatrix;
use nn_core::random::derive_seed;
use nn_data::Split;
use rayon::prelude::*;

use super::Advisor;
use super::blend::calibration;
use super::design::{Design, Family, RUNGS};
use crate::explain::even_sample;
use crate::model::{sharpen, stacked};
use crate::monitor::Watcher;

use crate::train::problem::Part;
use crate::train::recipe::Fit;
use crate::train::size::Size;
use crate::{Error, Monitor, Result};

/// With many folds, each fit learns from nearly all rows, and is fit to be a member of the model.
const FOLDS: usize = 8;
/// Held-out rows that are enough to tell families apart.
const SCREENING_ROWS: usize = 230;
/// Held-out rows that are enough for the blend, the estimate and the intervals.
const TESTING_ROWS: usize = 1_800;
/// The most rows that one fold tests.
const MOST_TEST_ROWS: usize = 20_000;
/// How many families go on to each rung.
const SURVIVORS: [usize; RUNGS] = [usize::MAX, usize::MAX, 5, 2];
/// The most designs that are tested on all folds.
const FINALISTS: usize = 6;
/// A design whose error is more than this times the best adds nothing to a blend.
const HOPELESS: f64 = 1.25;

/// A fit, and its predictions for its fold's test rows.
pub(super) type TestedFit = (Fit, DMatrix<f64>);

/// A design, with its fits so far.
pub(super) struct Candidate {
    pub(super) design: Design,
    /// Its fits on the first folds.
    pub(super) tested: Vec<TestedFit>,
    /// Its error on the screening folds, and infinity until it has one.
    screened: f64,
}

/// One fit to make: of which candidate, on which fold or on all rows, and which of its kind.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub(super) candidate: usize,
    pub(super) fold: Option<usize>,
    pub(super) copy: usize,
}

pub(super) struct Search<'a> {
    pub(super) advisor: &'a Advisor<'a>,
    pub(super) part: Part<'a>,
    pub(super) seed: u64,
    pub(super) monitor: &'a dyn Monitor,
    pub(super) splits: Vec<Split>,
    /// Whether the splits test every row.
    pub(super) tests_all: bool,
    /// How many of the splits every design is tested on.
    screening: usize,
    /// The first is the linear model.
    pub(super) candidates: Vec<Candidate>,
    /// The work of the fits that were started, in millions.
    spent: AtomicU64,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        advisor: &'a Advisor,
        part: Part<'a>,
        seed: u64,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let rows = part.rows.len();
        let wanted =
            if part.problem.times.is_some() { FOLDS } else { FOLDS.max(rows / MOST_TEST_ROWS) };
        let folds = part.folds_up_to(wanted, seed)?;
        // The last folds come first, as in time order they have the most to learn from.
        let (mut splits, mut tested, mut screening) = (Vec::new(), 0, 0);
        for fold in (0..folds.count()).rev() {
            if tested < TESTING_ROWS {
                screening += usize::from(tested < SCREENING_ROWS);
                let Split { train, test } = folds.split(fold);
                tested += test.len();
                splits.push(Split { train, test: even_sample(&test, MOST_TEST_ROWS) });
            }
        }
        let tests_all = splits.len() == folds.count();
        Ok(Self {
            advisor,
            part,
            seed,
            monitor,
            splits,
            tests_all,
            screening,
            candidates: Vec::new(),
            spent: AtomicU64::new(0),
        })
    }

    /// The work that is left.
    pub(super) fn remaining(&self) -> f64 {
        self.advisor.budget - 1e6 * self.spent.load(Ordering::Relaxed) as f64
    }

    /// The work of one fit on the last rung, such that a usual search spends the budget.
    fn top_work(&self) -> f64 {
        let (screening, others) =
            (self.screening as f64, (self.splits.len() - self.screening) as f64);
        let final_fits = self.advisor.options.ensemble.map_or(4.0, |count| count as f64 + 1.0);
        self.advisor.budget / (3.8 * screening + 1.5 * others + final_fits)
    }

    /// Tries the families, and tests the best designs on all splits.
    pub(super) fn explore(&mut self) -> Result<()> {
        let size = Size { rows: self.splits[0].train.len(), ..self.advisor.size };
        self.test_new(vec![Design::linear(size)], self.splits.len())?;
        let families = Family::all(self.advisor.options, self.part, size);
        // For each family that is still in the race, its candidates so far.
        let mut racing: Vec<(Family, Vec<usize>)> =
            families.into_iter().map(|family| (family, Vec::new())).collect();
        for (rung, survivors) in SURVIVORS.into_iter().enumerate() {
            if rung >= 2 {
                racing.retain(|(_, tried)| self.promise(tried).is_some());
                racing.sort_by(|a, b| {
                    self.promise(&a.1)
                        .partial_cmp(&self.promise(&b.1))
                        .expect("promises are finite")
                });
                racing.truncate(survivors);
            }
            let (mut designs, noise) = (Vec::new(), self.relative_error());
            for (family, tried) in &mut racing {
                let design =
                    family.design(self.advisor.options, size, rung, self.top_work(), noise)?;
                let is_new = |design: &Design| {
                    tried
                        .last()
                        .is_none_or(|&last| self.candidates[last].design.name != design.name)
                };
                if let Some(design) = design.filter(is_new) {
                    tried.push(self.candidates.len() + designs.len());
                    designs.push(design);
                }
            }
            self.test_new(designs, self.screening)?;
        }
        let finalists = self.finalists();
        self.test(&finalists, self.splits.len())
    }

    /// The least error so far as a share of a constant's, on the scale of an RMSE.
    fn relative_error(&self) -> f64 {
        let (rows, moments) = (self.test_rows(self.screening), self.part.target_moments());
        let constant =
            DMatrix::from_fn(rows.len(), moments.len(), |_, output| moments[output].mean);
        let share = (self.least_error() / self.part.problem.part(&rows).loss(&constant)).min(1.0);
        if self.part.problem.classifies() { share.sqrt() } else { share }
    }

    /// [`HOPELESS`] on this task's scale: a log loss goes with the square of an RMSE.
    fn hopeless(&self) -> f64 {
        HOPELESS.powi(if self.part.problem.classifies() { 2 } else { 1 })
    }

    /// The error that a family may reach on its next rung, if it is worth one.
    fn promise(&self, tried: &[usize]) -> Option<f64> {
        let errors: Vec<f64> = tried.iter().map(|&at| self.screened_error(at)).collect();
        let best = self.least_error();
        let hope = match errors[..] {
            [] => best,
            [only] => only,
            // Gains shrink from rung to rung. A slight loss may be chance.
            [.., before, last] if last < 1.02 * before => last * (last / before).sqrt(),
            _ => return None,
        };
        (hope.is_finite() && hope <= self.hopeless() * best).then_some(hope)
    }

    /// The best design of each of the best families, and others that are cheap, as far as the budget goes.
    fn finalists(&self) -> Vec<usize> {
        let mut ranked: Vec<usize> =
            (1..self.candidates.len()).filter(|&at| self.screened_error(at).is_finite()).collect();
        ranked.sort_by(|&a, &b| self.screened_error(a).total_cmp(&self.screened_error(b)));
        let (mut chosen, mut affordable): (Vec<usize>, f64) =
            (Vec::new(), self.remaining() - 2.0 * self.top_work());
        for at in ranked {
            let design = &self.candidates[at].design;
            let work = design.work * (self.splits.len() - self.screening) as f64;
            let is_cheap = work <= affordable / 6.0;
            let is_rival =
                chosen.iter().all(|&other| self.candidates[other].design.family != design.family);
            let is_close = |&best: &usize| {
                self.screened_error(at)
                    <= self.hopeless().powi(if is_cheap { 2 } else { 1 })
                        * self.screened_error(best)
            };
            if chosen.first().is_none_or(|best| {
                (is_rival || is_cheap) && is_close(best) && work <= affordable.max(0.0)
            }) {
                chosen.push(at);
                affordable -= work;
            }
        }
        chosen.truncate(FINALISTS);
        chosen
    }

    fn screened_error(&self, candidate: usize) -> f64 {
        self.candidates[candidate].screened
    }

    fn least_error(&self) -> f64 {
        self.candidates.iter().map(|candidate| candidate.screened).fold(f64::INFINITY, f64::min)
    }

    /// The test rows of the first `folds` splits.
    pub(super) fn test_rows(&self, folds: usize) -> Vec<u32> {
        self.splits[..folds].iter().flat_map(|split| split.test.iter().copied()).collect()
    }

    /// A candidate's predictions for those rows.
    pub(super) fn predictions(&self, candidate: usize, folds: usize) -> DMatrix<f64> {
        stacked(self.candidates[candidate].tested[..folds].iter().map(|(_, outputs)| outputs))
    }

    /// A candidate's RMSE on those rows, or its log loss once calibrated.
    pub(super) fn error(&self, candidate: usize, folds: usize) -> f64 {
        let (rows, mut outputs) = (self.test_rows(folds), self.predictions(candidate, folds));
        let part = self.part.problem.part(&rows);
        let sharpness = calibration(part, &outputs);
        sharpen(&mut outputs, sharpness);
        part.loss(&outputs)
    }

    fn test_new(&mut self, designs: Vec<Design>, folds: usize) -> Result<()> {
        let first = self.candidates.len();
        self.candidates.extend(designs.into_iter().map(|design| Candidate {
            design,
            tested: Vec::new(),
            screened: f64::INFINITY,
        }));
        self.test(&(first..self.candidates.len()).collect::<Vec<_>>(), folds)?;
        for at in first..self.candidates.len() {
            if self.candidates[at].tested.len() >= self.screening {
                self.candidates[at].screened = self.error(at, self.screening);
            }
        }
        Ok(())
    }

    /// Brings each of `candidates` up to `folds` tested folds, unless time runs out.
    fn test(&mut self, candidates: &[usize], folds: usize) -> Result<()> {
        let missing = |&candidate: &usize| {
            (self.candidates[candidate].tested.len()..folds).map(move |fold| Order {
                candidate,
                fold: Some(fold),
                copy: 0,
            })
        };
        let orders: Vec<Order> = candidates.iter().flat_map(missing).collect();
        for (order, result) in orders.iter().zip(self.run(&orders)?) {
            let tested = &mut self.candidates[order.candidate].tested;
            tested.extend(result.filter(|_| order.fold == Some(tested.len())));
        }
        Ok(())
    }

    /// Makes the fits side by side. Each comes with its predictions for its fold's test rows; one that
    /// was cut short, or whose predictions overflow, is `None`.
    pub(super) fn run(&self, orders: &[Order]) -> Result<Vec<Option<TestedFit>>> {
        // Long fits start first, so that no thread is left with one at the end.
        let mut queue: Vec<usize> = (0..orders.len()).collect();
        let work = |&at: &usize| self.candidates[orders[at].candidate].design.work;
        queue.sort_by(|a, b| work(b).total_cmp(&work(a)));
        let mut results: Vec<_> =
            queue.into_iter().par_bridge().map(|at| (at, self.run_one(orders[at]))).collect();
        results.sort_by_key(|&(at, _)| at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn run_one(&self, Order { candidate, fold, copy }: Order) -> Result<Option<TestedFit>> {
        // The linear model is always finished on one fold, so that there is a model to give.
        let monitor =
            if candidate == 0 && fold.is_none_or(|fold| fold == 0) { &() } else { self.monitor };
        if monitor.is_cancelled() {
            return Ok(None);
        }
        let (design, problem) = (&self.candidates[candidate].design, self.part.problem);
        let millions = (design.work / 1e6).ceil() as u64;
        let spent = 1e6 * self.spent.fetch_add(millions, Ordering::Relaxed) as f64;
        self.monitor.progress(
            "searching",
            (100.0 * spent / self.advisor.budget).min(99.0) as usize,
            100,
            None,
        );
        let seed = [candidate, fold.map_or(0, |fold| fold + 1), copy]
            .iter()
            .fold(self.seed, |seed, &part| derive_seed(seed, part as u64));
        let rows =
            design.sample(fold.map_or(self.part.rows, |fold| &self.splits[fold].train), seed);
        let mut watcher = Watcher::silent(monitor);
        let mut fit = match design.recipe.fit(problem.part(&rows), None, seed, &mut watcher) {
            Err(Error::Network(nn_supervised::FitError::Diverged(_)))
                if !self.advisor.options.fixes_training() =>
            {
                return Ok(None);
            }
            other => other?,
        };
        fit.keep_snapshots(watcher.finish()?);
        let test = problem.part(fold.map_or(&[], |fold| &self.splits[fold].test));
        let outputs = test.outputs(&fit.member.clone().into())?;
        Ok((!monitor.is_cancelled() && nn_core::check::all_finite(outputs.as_slice()))
            .then_some((fit, outputs)))
    }
}
