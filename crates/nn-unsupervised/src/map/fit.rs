//! From rows to a finished map: start, training, scores, clusters and labels.

use std::time::{Duration, Instant};

use nn_core::nalgebra::DMatrix;
use nn_core::training::{Limits, Run, train, unobserved};
use nn_core::{Fitted, Observer};

use super::batch::Batch;
use super::config::Plan;
use super::online::Online;
use super::scores::{Coverage, frame_for_scores};
use super::source::{AnyPacked, Frame, MapSource, RowBlock};
use super::{Follower, Grid, Init, Map, MapConfig, MapParts, MapScores, Space, clusters, start};
use crate::columns::check_width;
use crate::error::refuse;
use crate::rows::{by_rows, from_rows};
use crate::schedule::precision_for;
use crate::{Columns, Decay, Error, Mode};

/// How the training of a map went.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MapSummary {
    /// Why it ended, and for each epoch the root-mean-square distance between a row and its
    /// nearest unit before that moved. Observers saw the scaled weights, unit after unit.
    pub run: Run,
    /// The mode that was used.
    pub mode: Mode,
    /// The radius that was used.
    pub radius: Decay,
    /// The time for the scaling, the start and the epochs, without the scores and the clusters.
    pub training_time: Duration,
    /// The scores on the training rows.
    pub scores: MapScores,
}

type FittedMap = Fitted<Map, MapSummary>;

/// A map whose epochs are done.
pub(crate) struct Trained {
    pub(crate) grid: Grid,
    pub(crate) frame: Frame,
    /// Unit after unit, in the map's space.
    pub(crate) weights: Vec<f64>,
    pub(crate) run: Run,
    plan: Plan,
    rows: usize,
    time: Duration,
}

/// A map that is ready for its epochs.
struct Started {
    frame: Frame,
    weights: Vec<f64>,
    plan: Plan,
    rows: usize,
    since: Instant,
}

impl Started {
    fn train_batch(
        mut self,
        source: &mut dyn MapSource,
        past_hits: Option<&[u64]>,
        observer: &mut dyn Observer,
    ) -> Result<Trained, Error> {
        let weights = std::mem::take(&mut self.weights);
        let mut batch = Batch::new((source, &mut self.frame), self.plan, weights, past_hits);
        let outcome = train(&mut batch, Limits::epochs(self.plan.epochs), observer)?;
        Ok(self.end(outcome))
    }

    fn train<'a>(
        mut self,
        block: &'a mut RowBlock,
        past_hits: Option<&[u64]>,
        follower: Option<&'a mut dyn Follower>,
        observer: &mut dyn Observer,
    ) -> Result<Trained, Error> {
        if self.plan.mode == Mode::Batch {
            return self.train_batch(block, past_hits, observer);
        }
        let (plan, weights) = (self.plan, std::mem::take(&mut self.weights));
        let limits = Limits::epochs(plan.epochs);
        let outcome = match block.pack(&self.frame)? {
            (AnyPacked::Single(rows), labels) => {
                train(&mut Online::new((rows, labels), plan, weights, follower)?, limits, observer)
            }
            (AnyPacked::Double(rows), labels) => {
                train(&mut Online::new((rows, labels), plan, weights, follower)?, limits, observer)
            }
        };
        Ok(self.end(outcome?))
    }

    fn end(self, (mut weights, run): (Vec<f64>, Run)) -> Trained {
        let Self { frame, plan, rows, since, .. } = self;
        weights.truncate(plan.grid.units() * frame.columns());
        let (time, frame) = (since.elapsed(), frame_for_scores(frame, plan.grid, &weights, rows));
        Trained { grid: plan.grid, frame, weights, run, plan, rows, time }
    }
}

impl Trained {
    pub(crate) fn measure(&self, source: &mut dyn MapSource) -> Result<Coverage, Error> {
        Coverage::measure(source, &self.frame, &self.weights)
    }

    /// The map with its hits, labels and limit of the usual, but no clusters.
    pub(crate) fn parts(
        &self,
        coverage: &Coverage,
        source: &mut dyn MapSource,
    ) -> Result<MapParts, Error> {
        Ok(MapParts {
            grid: self.grid,
            space: self.frame.space.clone(),
            weights: from_rows(&self.weights, self.frame.columns()),
            hits: coverage.hits.clone(),
            unusual_above: coverage.limit_of_usual(source, &self.frame)?,
            clusters: None,
            labels: coverage.labels(&self.frame),
        })
    }

    fn fitted(self, parts: MapParts, coverage: &Coverage) -> Result<FittedMap, Error> {
        let summary = MapSummary {
            run: self.run,
            mode: self.plan.mode,
            radius: self.plan.radius,
            training_time: self.time,
            scores: coverage.scores(self.grid, self.rows),
        };
        Ok(Fitted { model: Map::from_parts(parts)?, summary })
    }
}

impl MapConfig {
    /// Fits a map to `rows`, in which NaN is a missing cell.
    pub fn fit(&self, rows: &DMatrix<f64>) -> Result<FittedMap, Error> {
        self.fit_observed(rows, &mut unobserved)
    }

    /// Like [`fit`](Self::fit), with an observer, and for any [`Columns`].
    pub fn fit_observed(
        &self,
        rows: &dyn Columns,
        observer: &mut dyn Observer,
    ) -> Result<FittedMap, Error> {
        self.fit_block(RowBlock::new(rows), observer)
    }

    /// Also gives each unit the commonest label of the rows that it wins, or of the nearest unit
    /// that wins any. Labels are never an input.
    pub fn fit_labelled(
        &self,
        rows: &dyn Columns,
        labels: &[Option<usize>],
        observer: &mut dyn Observer,
    ) -> Result<FittedMap, Error> {
        self.fit_block(RowBlock::new(rows).with_labels(labels), observer)
    }

    /// Fits a batch map to rows that may lie elsewhere.
    pub fn fit_source(
        &self,
        source: &mut dyn MapSource,
        observer: &mut dyn Observer,
    ) -> Result<FittedMap, Error> {
        let started = self.start(source, observer)?;
        refuse(
            started.plan.mode == Mode::Online,
            "online training",
            "rows that are not in memory",
        )?;
        self.finish(started.train_batch(source, None, observer)?, source)
    }

    /// Lets `map` go on learning from more `rows`, with its own grid, scaling and distance.
    ///
    /// By default a few batch epochs at the final radius weigh the new rows against the hits so
    /// far, so that nothing is forgotten. Units keep their clusters and labels. The summary's
    /// scores are those of the new rows.
    pub fn resume(
        &self,
        map: &Map,
        rows: &dyn Columns,
        observer: &mut dyn Observer,
    ) -> Result<FittedMap, Error> {
        let (since, old, mut block) = (Instant::now(), map.parts(), RowBlock::new(rows));
        let plan = self.plan_to_resume(old.grid)?;
        check_width(rows, map.inputs())?;
        let (rows, columns) = <dyn MapSource>::columns(&mut block)?;
        let frame = map.frame(rows, columns, precision_for(self.precision, observer));
        let mut weights = by_rows(&old.weights);
        old.space.normalize_units(&mut weights);
        let started = Started { frame, weights, plan, rows, since };
        let trained = started.train(&mut block, Some(&old.hits), None, observer)?;
        let coverage = trained.measure(&mut block)?;
        let mut parts = trained.parts(&coverage, &mut block)?;
        let count = |hits: &[u64]| hits.iter().map(|&hits| hits as f64).sum::<f64>();
        let kept = count(&old.hits) / (count(&old.hits) + count(&parts.hits));
        parts.unusual_above = kept * old.unusual_above + (1.0 - kept) * parts.unusual_above;
        parts
            .hits
            .iter_mut()
            .zip(&old.hits)
            .for_each(|(hits, &old)| *hits = hits.saturating_add(old));
        (parts.clusters, parts.labels) = (old.clusters.clone(), old.labels.clone());
        trained.fitted(parts, &coverage)
    }

    fn fit_block(
        &self,
        mut block: RowBlock,
        observer: &mut dyn Observer,
    ) -> Result<FittedMap, Error> {
        let trained = self.train(&mut block, None, observer)?;
        self.finish(trained, &mut block)
    }

    /// Runs the epochs and no more. A `follower` needs online training.
    pub(crate) fn train<'a>(
        &self,
        block: &'a mut RowBlock,
        follower: Option<&'a mut dyn Follower>,
        observer: &mut dyn Observer,
    ) -> Result<Trained, Error> {
        self.start(block, observer)?.train(block, None, follower, observer)
    }

    fn start(&self, source: &mut dyn MapSource, observer: &dyn Observer) -> Result<Started, Error> {
        let since = Instant::now();
        let (rows, columns) = source.columns()?;
        let plan = self.plan(rows, columns.len())?;
        let mut space = Space::new(self.scale_or_default(), self.distance, &columns);
        space.scaler = self.scaler.clone().unwrap_or(space.scaler);
        let frame = Frame::new(
            space,
            &columns,
            Frame::gappy_columns(rows, &columns),
            precision_for(self.precision, observer),
        );
        let init = self.init.as_ref().unwrap_or(&Init::Pca);
        let weights = start::weights((init, self.seed), plan.grid, &frame, source)?;
        Ok(Started { frame, weights, plan, rows, since })
    }

    fn finish(&self, trained: Trained, source: &mut dyn MapSource) -> Result<FittedMap, Error> {
        let coverage = trained.measure(source)?;
        let clusters = clusters::of_units(self.clusters, &coverage, &trained.frame);
        let parts = MapParts { clusters, ..trained.parts(&coverage, source)? };
        trained.fitted(parts, &coverage)
    }
}
