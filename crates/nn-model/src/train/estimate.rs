//! The error to expect of the model that will be saved, and when no honest one can be given.

use nn_core::check;
use nn_data::Split;

use super::assess::{Assessment, Tested, fit_linear, learning_curve, test_splits};
use super::plan::Plan;
use super::problem::{Part, Problem};
use super::{TrainJob, Validation, seen};
use crate::metrics::headline;
use crate::summary::counted;
use crate::{Ensemble, Monitor, Record, Result};

/// With fewer rows, a held-out error would be mostly chance.
const LEAST_ROWS_TO_TEST: usize = 10;
const FOLDS: usize = 5;
pub(super) const SEEN_BEFORE: &str =
    "the earlier model has already learned from rows of this table";
/// From this many rows on, one fold's test rows are plenty.
const ROWS_FOR_ONE_FOLD: usize = 50_000;

impl TrainJob {
    /// Whether the model of `--from` has learned from rows of `part`.
    pub(super) fn has_seen(&self, part: Part) -> bool {
        self.resumed.as_ref().is_some_and(|model| seen::has_seen(&model.record.seen, part))
    }

    /// Why an estimate that was asked for would mislead.
    pub(super) fn obstacle_to_estimate(
        &self,
        train: Part,
        validation: Option<Part>,
        record: &Record,
    ) -> Option<&'static str> {
        let tested = validation.unwrap_or(train);
        match self.options.validation {
            Some(Validation::Share(0.0)) => None,
            _ if self.has_seen(tested) => Some(SEEN_BEFORE),
            Some(Validation::File(_)) if seen::has_seen(&record.seen, tested) => {
                Some("the validation rows repeat training rows")
            }
            Some(_) if tested.rows.len() < LEAST_ROWS_TO_TEST / 2 => {
                Some("so few validation rows say little, even of when to stop")
            }
            _ => None,
        }
    }

    pub(super) fn estimate_by_folds(
        &self,
        problem: &Problem,
        plan: &Plan,
        monitor: &dyn Monitor,
        record: &mut Record,
    ) -> Result<()> {
        let (seed, rows) = (self.options.seed, &problem.rows);

        if !can_test(problem.part(rows)) {
            record.notes.push("too few rows, groups or times to hold any out: there is no held-out estimate, and no search".into());
            return Ok(());
        }
        let folds = problem.part(rows).folds_up_to(FOLDS, nn_core::random::derive_seed(seed, 0))?;
        let count = if rows.len() < ROWS_FOR_ONE_FOLD { folds.count() } else { 1 };
        let split = |index| -> Split { folds.split(folds.count() - count + index) };
        let fitter = |train: Part, seed| plan.fit_quietly(train, seed, monitor);
        let tests = test_splits(problem, (count, &split), &fitter, seed, monitor)?;
        let method = match count {
            1 => format!("a separate fit that held out {}", counted(tests[0].rows.len(), "row")),
            _ => format!("{count}-fold cross-validation"),
        };
        Assessment::new(problem, &tests, method + &problem.split_rule).enter(record);
        if self.options.learning_curve {
            let last = &tests[count - 1];
            let whole = problem.part(&last.rows).loss(&last.outputs);
            record.learning_curve =
                learning_curve(problem, &split(count - 1), &fitter, seed, Some(whole))?;
        }
        Ok(())
    }
}

pub(super) fn can_test(part: Part) -> bool {
    part.rows.len() >= LEAST_ROWS_TO_TEST && part.can_split()
}

/// Enters the score on the training rows, and says so if it is no better than a constant's.
pub(super) fn score_training(train: Part, ensemble: &Ensemble, record: &mut Record) -> Result<()> {
    /// Multiply-adds after which a sample of the rows must do.
    const WORK: usize = 20_000_000_000;
    let sample =
        crate::explain::even_sample(train.rows, (WORK / ensemble.weight_count()).max(1_000));
    let train = train.problem.part(&sample);
    let outputs = train.outputs(ensemble)?;
    check::finite("predictions for the training rows", outputs.as_slice(), outputs.nrows())?;
    let ((name, score), moments) =
        (headline(&train.problem.truth, train.rows, &outputs), train.target_moments());
    let has_learned = match train.problem.classifies() {
        // The plain scores do not show what a weighted fit was asked for.
        _ if train.is_weighted() => true,
        true => {
            let constant: f64 = moments
                .iter()
                .filter(|class| class.mean > 0.0)
                .map(|class| -class.mean * class.mean.ln())
                .sum();
            moments.iter().all(|class| score > class.mean + 1e-9)
                || train.loss(&outputs) < 0.95 * constant
                || constant == 0.0
        }
        false => {
            score * (moments.len() as f64).sqrt()
                < 0.99 * moments.iter().map(|target| target.deviation).fold(0.0, f64::hypot)
        }
    };
    if !has_learned {
        record
            .notes
            .push("the model is no better than a constant answer on its own training rows".into());
    }
    record.scores.push((format!("training_{name}"), score));
    Ok(())
}

pub(super) fn estimate_by_validation(
    train: Part,
    validation: Part,
    ensemble: &Ensemble,
    record: &mut Record,
) -> Result<()> {
    let tested = Tested::new(train, validation, ensemble, &fit_linear(train)?, 1)?;
    let rows = counted(validation.rows.len(), "validation row");
    let method = format!("the {rows}; they also chose when to stop, which flatters it a little");
    Assessment::new(validation.problem, &[tested], method).enter(record);
    Ok(())
}
