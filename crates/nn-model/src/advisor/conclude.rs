//! From a finished search to a model, with an estimate of its error that the choice does not flatter.

use nn_core::nalgebra::DMatrix;

use super::blend::Blend;
use super::search::{Order, Search};
use crate::model::stacked;
use crate::monitor::cancellable;
use crate::summary::{counted, percent};
use crate::train::assess::{Assessment, Tested, learning_curve};
use crate::train::problem::Part;
use crate::train::recipe::Fit;
use crate::{Ensemble, Error, Member, Record, Result, Trial};

/// More fits on all rows than this gain next to nothing.
const MOST_COPIES: usize = 20;

/// A design with a share in the model.
struct Chosen {
    candidate: usize,
    share: f64,
    /// Its fits on all rows.
    full: Vec<Fit>,
    /// For each output, the variance between fits that differ only in their seed, if it was measured.
    variance: Option<Vec<f64>>,
}

impl Search<'_> {
    pub(super) fn conclude(self, is_saved: bool) -> Result<(Ensemble, Record)> {
        let (finalists, folds) = self.comparable()?;
        let blend = self.blend(&finalists, (0..folds).collect());
        let shares = finalists.iter().zip(&blend.shares).filter(|&(_, &share)| share > 0.0);
        let mut chosen: Vec<_> = shares
            .map(|(&candidate, &share)| Chosen {
                candidate,
                share,
                full: Vec::new(),
                variance: None,
            })
            .collect();
        chosen.sort_by(|a, b| b.share.total_cmp(&a.share));
        self.fit_final(&mut chosen, is_saved)?;

        let mut members = Vec::new();
        for design in &chosen {
            let fits = self.members(design);
            members.extend(fits.iter().map(|fit| Member {
                share: design.share / fits.len() as f64,
                ..fit.member.clone()
            }));
        }
        members.truncate(self.given_count().unwrap_or(usize::MAX));
        let total: f64 = members.iter().map(|member| member.share).sum();
        members.iter_mut().for_each(|member| member.share /= total);
        let ensemble = Ensemble { members, sharpness: blend.sharpness };
        let record = if is_saved {
            self.record(&ensemble, &chosen, &finalists, folds)?
        } else {
            Record::default()
        };
        Ok((ensemble, record))
    }

    /// The designs that have been tested on the most folds, and the number of those.
    fn comparable(&self) -> Result<(Vec<usize>, usize)> {
        let tested = |at: usize| self.candidates[at].tested.len();
        let networks = (1..self.candidates.len()).map(tested).max().filter(|&folds| folds > 0);
        let folds = networks.unwrap_or(usize::MAX).min(tested(0));
        if folds == 0 {
            return Err(Error::unsuitable(
                "no model gave finite predictions for held-out rows",
                "look for extreme values in the table",
            ));
        }
        // Someone who says how to train wants a network that was trained so.
        let first = usize::from(
            networks.is_some()
                && (self.advisor.options.fixes_training() || self.linear_is_too_large()),
        );
        Ok(((first..self.candidates.len()).filter(|&at| tested(at) >= folds).collect(), folds))
    }

    fn linear_is_too_large(&self) -> bool {
        let weights = self.candidates[0].tested[0].0.member.learner.weight_count();
        self.advisor.options.max_weights.is_some_and(|most| weights > most)
    }

    /// The blend of `finalists` that does best on `folds`.
    fn blend(&self, finalists: &[usize], folds: Vec<usize>) -> Blend {
        let rows: Vec<u32> =
            folds.iter().flat_map(|&fold| self.splits[fold].test.iter().copied()).collect();
        let predictions =
            |&at: &usize| stacked(folds.iter().map(|&fold| &self.candidates[at].tested[fold].1));
        let options = self.advisor.options;
        let single =
            options.max_weights.is_some() || options.ensemble.is_some_and(|count| count < 4);
        Blend::fit(
            self.part.problem.part(&rows),
            &finalists.iter().map(predictions).collect::<Vec<_>>(),
            single,
        )
    }

    /// The number of members that the user has asked for.
    fn given_count(&self) -> Option<usize> {
        let options = self.advisor.options;
        options.ensemble.or(options.max_weights.map(|_| 1))
    }

    /// Whether the fits on folds are members too. In time order they lack the latest rows.
    fn keeps_fold_fits(&self, candidate: usize) -> bool {
        candidate > 0 && self.given_count().is_none() && self.part.problem.times.is_none()
    }

    fn members<'s>(&'s self, design: &'s Chosen) -> Vec<&'s Fit> {
        let on_folds = self.candidates[design.candidate].tested.iter().map(|(fit, _)| fit);
        let wanted = match design.full.is_empty() {
            _ if self.keeps_fold_fits(design.candidate)
                && design.full.len() < self.splits.len() =>
            {
                usize::MAX
            }
            // Time ran out, and a fit on most of the rows is the best there is.
            true if self.monitor.is_cancelled()
                || self.given_count().is_none_or(|count| count == 1) =>
            {
                1
            }
            _ => 0,
        };
        design.full.iter().chain(on_folds.take(wanted)).collect()
    }

    /// Spends what is left on fits of the chosen designs to all rows, by their shares.
    fn fit_final(&self, chosen: &mut [Chosen], is_saved: bool) -> Result<()> {
        let work = |design: &Chosen| self.candidates[design.candidate].design.work;
        let measures = is_saved && !self.tests_all && !self.part.problem.classifies();
        let mut orders = Vec::new();
        if measures && chosen[0].candidate > 0 && self.given_count() != Some(1) {
            orders.push(Order { candidate: chosen[0].candidate, fold: Some(0), copy: 1 });
        }
        // The learning curve takes most of one more fit.
        let mut left =
            self.remaining() - work(&chosen[0]) * (orders.len() + usize::from(is_saved)) as f64;
        let mut copies = vec![0; chosen.len()];
        for count in 0..self.given_count().unwrap_or(usize::MAX) {
            let is_due = |&at: &usize| {
                let design = &chosen[at];
                let is_needed =
                    copies[at] == 0 && (at == 0 || !self.keeps_fold_fits(design.candidate));
                let is_useful = design.candidate > 0 && count < MOST_COPIES && work(design) <= left;
                is_needed
                    || is_useful
                    || (self.given_count().is_some() && (design.candidate > 0 || count == 0))
            };
            let claim = |at: usize| chosen[at].share / (copies[at] as f64 + 0.5);
            let Some(at) = (0..chosen.len())
                .rev()
                .filter(is_due)
                .max_by(|&a, &b| claim(a).total_cmp(&claim(b)))
            else {
                break;
            };
            orders.push(Order { candidate: chosen[at].candidate, fold: None, copy: copies[at] });
            copies[at] += 1;
            left -= work(&chosen[at]);
        }
        for (order, (fit, outputs)) in
            orders.iter().zip(self.run(&orders)?).filter_map(|(order, done)| Some((order, done?)))
        {
            let design = chosen
                .iter_mut()
                .find(|design| design.candidate == order.candidate)
                .expect("it was ordered");
            if order.fold.is_some() {
                let gaps = outputs - &self.candidates[order.candidate].tested[0].1;
                design.variance = Some(
                    gaps.column_iter()
                        .map(|gaps| gaps.norm_squared() / (2 * gaps.len()) as f64)
                        .collect(),
                );
            }
            if order.fold.is_none() || self.keeps_fold_fits(order.candidate) {
                design.full.push(fit);
            }
        }
        Ok(())
    }

    fn record(
        &self,
        ensemble: &Ensemble,
        chosen: &[Chosen],
        finalists: &[usize],
        folds: usize,
    ) -> Result<Record> {
        let problem = self.part.problem;
        let lead = chosen
            .iter()
            .find_map(|design| self.members(design).first().copied())
            .expect("a model has a member");
        let mut record = Record { course: lead.record.course.clone(), ..Record::default() };
        if ensemble.members.len() == 1 {
            record.scores.clone_from(&lead.record.scores);
        }
        record.method =
            format!("chosen by the advisor among {}", counted(self.candidates.len(), "design"));
        let trial = |at: usize| {
            let folds = self.candidates[at].tested.len();
            (folds > 0).then(|| Trial {
                design: self.candidates[at].design.name.clone(),
                error: self.error(at, folds),
                rows: self.test_rows(folds).len(),
                share: chosen
                    .iter()
                    .find(|design| design.candidate == at)
                    .map_or(0.0, |design| design.share),
            })
        };
        record.search = (0..self.candidates.len()).filter_map(trial).collect();
        record.notes.push(match chosen {
            [only] => format!("the advisor chose \"{}\", which did best on held-out rows", self.candidates[only.candidate].design.name),
            _ => format!("the advisor blends {}, which together did best on held-out rows; {} goes to \"{}\"",
                counted(chosen.len(), "design"), percent(chosen[0].share), self.candidates[chosen[0].candidate].design.name),
        });

        let mut tests = (0..folds)
            .map(|fold| self.test_blend(finalists, fold, folds))
            .collect::<Result<Vec<_>>>()?;
        self.allow_for_averaging(&mut tests, &chosen[0]);
        let method = match self.tests_all && folds == self.splits.len() {
            true => format!("{folds}-fold cross-validation inside the search"),
            false => format!(
                "{} held out inside the search",
                counted(self.test_rows(folds).len(), "row")
            ),
        };
        Assessment::new(problem, &tests, method + &problem.split_rule).enter(&mut record);

        let lead = &self.candidates[chosen[0].candidate];
        let fitter = |train: Part, seed| {
            let rows = lead.design.sample(train.rows, seed);
            Ok(lead
                .design
                .recipe
                .fit(problem.part(&rows), None, seed, &mut cancellable(self.monitor))?
                .member
                .into())
        };
        if !self.monitor.is_cancelled() && lead.design.rows >= self.splits[0].train.len() / 2 {
            let whole = Some(self.error(chosen[0].candidate, 1));
            record.learning_curve =
                learning_curve(problem, &self.splits[0], &fitter, self.seed, whole)?;
        }
        if self.monitor.is_cancelled() {
            record.learning_curve.clear();
            record.notes.push(
                "the search was cut short, and this is the best model that it had found".into(),
            );
        }
        Ok(record)
    }

    /// Tests on one fold the blend that the other folds choose.
    fn test_blend(&self, finalists: &[usize], fold: usize, folds: usize) -> Result<Tested> {
        // A single fold has so many rows that choosing among a few designs cannot flatter it.
        let blend = self
            .blend(finalists, (0..folds).filter(|&other| other != fold || folds == 1).collect());
        let fit = |at: usize| &self.candidates[at].tested[fold];
        let shares = finalists.iter().zip(&blend.shares).filter(|&(_, &share)| share > 0.0);
        let members =
            shares.map(|(&at, &share)| Member { share, ..fit(at).0.member.clone() }).collect();
        let (problem, split) = (self.part.problem, &self.splits[fold]);
        let ensemble = Ensemble { members, sharpness: blend.sharpness };
        Tested::new(
            problem.part(&split.train),
            problem.part(&split.test),
            &ensemble,
            &fit(0).0.member.clone().into(),
            folds,
        )
    }

    /// The tests hold one fit of each design, while the model averages `M` of the leading one. That
    /// takes `share²·v·(1 − 1/M)` off the squared error, where `v` is the variance between its fits
    /// (Krogh and Vedelsby 1995). The held-out errors are shrunk to match, so that intervals fit.
    fn allow_for_averaging(&self, tests: &mut [Tested], lead: &Chosen) {
        /// Fits that disagree most on a few odd rows gain less than their variance says.
        const LEAST_RATIO: f64 = 0.6;
        let Some(variance) = &lead.variance else { return };
        let wanted: Vec<DMatrix<f64>> =
            tests.iter().map(|test| self.part.problem.part(&test.rows).wanted()).collect();
        for (output, variance) in variance.iter().enumerate() {
            let error = (tests[0].outputs.column(output) - wanted[0].column(output)).norm_squared()
                / wanted[0].nrows() as f64;
            let gain = lead.share.powi(2)
                * variance
                * (1.0 - 1.0 / self.members(lead).len().max(1) as f64);
            let ratio = if gain.is_finite() && error.is_normal() {
                (1.0 - gain / error).sqrt().max(LEAST_RATIO)
            } else {
                1.0
            };
            for (test, wanted) in tests.iter_mut().zip(&wanted) {
                test.outputs.column_mut(output).axpy(1.0 - ratio, &wanted.column(output), ratio);
            }
        }
    }
}
