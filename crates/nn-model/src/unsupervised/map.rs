//! Fitting a Kohonen map to a table.

use std::io::Write;

use nn_core::nalgebra::DMatrix;
use nn_core::training::unobserved;
use nn_core::{Columns, Fitted, InputError};
use nn_data::{Labels, Source, Table, Values};
use nn_unsupervised::{Clusters, Decay, Init, Map, MapConfig, MapParts, MapSummary};

use super::outline::{Needs, Prepared, check_start, record};
use super::{ClusterCount, Distance, MapOptions, MapStart, Neighbourhood, decay_in_words};
use crate::error::refuse_given;
use crate::monitor::{Trace, Watcher};
use crate::summary::counted;
use crate::train::configure::Given;
use crate::train::encoded::EncodedInputs;
use crate::{Dataset, Error, Learner, Model, Monitor, Order, Record, Result, Scale, TableOptions};

/// A table and the options for a map of it.
#[derive(Debug, Clone)]
pub struct MapJob {
    dataset: Dataset,
    options: MapOptions,
}

/// A map, and the time that it took.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FittedMap {
    /// The map.
    pub model: Model,
    /// The time for encoding and training, without the scores and the clusters.
    pub seconds: f64,
}

impl MapJob {
    /// Reads the columns of `source` that `options` call for.
    pub fn read(source: Source, reading: &TableOptions, options: MapOptions) -> Result<Self> {
        let label = options.label.as_deref();
        options.check()?;
        let dataset = Dataset::read(source, reading, &options.columns, label.as_slice())?;
        Self::of(dataset, options)
    }

    /// A job on a table in memory.
    pub fn new(table: Table, options: MapOptions) -> Result<Self> {
        options.check()?;
        let dataset = Dataset::new(table, &options.columns, options.label.as_deref().as_slice())?;
        Self::of(dataset, options)
    }

    /// The column of `--label` ceases to be an input, even if `--inputs` names it.
    fn of(mut dataset: Dataset, options: MapOptions) -> Result<Self> {
        let label = options.label.as_ref().map(|name| dataset.table.find(name)).transpose()?;
        dataset.roles.inputs.retain(|&input| Some(input) != label);
        Ok(Self { dataset, options })
    }

    /// The table that was read.
    pub fn table(&self) -> &Table {
        &self.dataset.table
    }

    /// Fits the map.
    ///
    /// If `monitor` cancels, the result is the map so far. `trace` gets the scaled weights after
    /// each update, as CSV.
    pub fn fit(
        &self,
        monitor: &dyn Monitor,
        trace: Option<&mut (dyn Write + Send)>,
    ) -> Result<FittedMap> {
        let labels = self.labels()?;
        let Self { dataset, options } = self;
        let needs = Needs {
            constants: options.keeps_numbers(),
            keep_missing: true,
            init: options.init_file().map(AsRef::as_ref),
        };
        let Prepared { outline, inputs, start, time } = Prepared::new(dataset, &needs)?;
        let (config, rows) =
            (options.config(start), EncodedInputs::on_demand(&outline.encoding, &inputs, None));

        let explain = |error| options.explain(error);
        let trace = trace.map(|out| {
            let untrained = config.clone().epochs(0).fit_observed(&rows, &mut unobserved);
            let units = untrained.map_err(explain)?.model.grid().units();
            Result::Ok(Trace::new(out, &crate::weights::unit_names(units, &outline.input_names())))
        });
        let mut watcher = Watcher::new(monitor, trace.transpose()?);
        let fitted = fit(&config, &rows, labels.as_ref(), &mut watcher);
        let Fitted { model: map, summary } = fitted.map_err(explain)?;
        watcher.finish()?;

        let record = options.record(&map, &summary);
        let learner = with_labels(map, labels.as_ref().map_or(&[], Labels::names))?;
        let seconds = (time + summary.training_time).as_secs_f64();
        Ok(FittedMap { model: outline.into_model(learner, record), seconds })
    }

    /// The column of `--label`.
    fn labels(&self) -> Result<Option<Labels>> {
        let Some(name) = &self.options.label else { return Ok(None) };
        let Dataset { table, roles, .. } = &self.dataset;
        let at = table.find(name)?;
        let labels = match &table.columns()[at].values {
            Values::Labels(labels) if roles.match_case => labels.clone(),
            _ => table.columns()[at].categories(),
        };
        if labels.names().is_empty() {
            let message = format!("{}: the column {name:?} has no labels", table.name());
            return Err(Error::unsuitable(message, "give --label a column that has values"));
        }
        Ok(Some(labels))
    }
}

fn fit(
    config: &MapConfig,
    rows: &dyn Columns,
    labels: Option<&Labels>,
    watcher: &mut Watcher,
) -> std::result::Result<Fitted<Map, MapSummary>, nn_unsupervised::Error> {
    let Some(labels) = labels else { return config.fit_observed(rows, watcher) };
    let label = |&code: &u32| (code != Labels::MISSING).then_some(code as usize);
    config.fit_labelled(rows, &labels.codes().iter().map(label).collect::<Vec<_>>(), watcher)
}

/// Keeps only the `names` that some unit has: a column of ids has one for every row.
fn with_labels(map: Map, names: &[String]) -> Result<Learner> {
    let Some(of_units) = &map.parts().labels else {
        return Ok(Learner::Map { map, labels: Vec::new() });
    };
    let mut used = of_units.clone();
    used.sort_unstable();
    used.dedup();
    let renumbered = of_units.iter().map(|label| used.partition_point(|other| other < label));
    let parts = MapParts { labels: Some(renumbered.collect()), ..map.parts().clone() };
    let labels = used.into_iter().map(|label| names[label].clone()).collect();
    Ok(Learner::Map { map: Map::from_parts(parts)?, labels })
}

impl MapOptions {
    fn check(&self) -> Result<()> {
        let interleaves = self.order == Some(Order::Interleaved) && self.label.is_none();
        refuse_given(&[("--order interleaved", interleaves)], "a map without --label")?;
        let online = [
            ("--rate", self.rate.is_some()),
            ("--order", self.order.is_some()),
            ("--conscience", self.conscience.is_some()),
            ("--neighbourhood mexican-hat", self.neighbourhood == Some(Neighbourhood::MexicanHat)),
        ];
        let is_batch = self.mode == Some(super::Mode::Batch);
        refuse_given(if is_batch { &online } else { &[] }, "--mode batch")?;
        let is_alone = self.neighbourhood == Some(Neighbourhood::None);
        refuse_given(&[("--radius", is_alone && self.radius.is_some())], "--neighbourhood none")
    }

    /// Whether no column is shifted, so that a constant one has a part in lengths and weights.
    fn keeps_numbers(&self) -> bool {
        let is_angular = matches!(self.distance, Some(Distance::Cosine | Distance::Dot));
        self.scale.map_or(is_angular, |scale| matches!(scale, Scale::None | Scale::Unit))
    }

    pub(crate) fn config(&self, start: Option<DMatrix<f64>>) -> MapConfig {
        let init = match self.init {
            Some(MapStart::Sample) => Some(Init::Sample),
            Some(MapStart::Random) => Some(Init::Random),
            _ => start.map(Init::Weights),
        };
        MapConfig::new()
            .toroidal(self.toroidal)
            .until_stable(self.until_stable)
            .seed(self.seed)
            .given(self.grid, |config, grid| config.grid(grid.rows, grid.columns))
            .given(self.topology.map(Into::into), MapConfig::topology)
            .given(self.scale.map(Into::into), MapConfig::scale)
            .given(self.distance.map(Into::into), MapConfig::distance)
            .given(self.clusters.map(|count| count.0), MapConfig::clusters)
            .given(self.mode.map(Into::into), MapConfig::mode)
            .given(self.epochs, MapConfig::epochs)
            .given(self.neighbourhood.map(Into::into), MapConfig::neighbourhood)
            .given(self.radius.map(|radius| radius.0), MapConfig::radius)
            .given(self.rate.map(|rate| rate.0), MapConfig::rate)
            .given(self.conscience, MapConfig::conscience)
            .given(self.order.map(Into::into), MapConfig::order)
            .given(init, MapConfig::init)
    }

    /// Names the file of starting weights, if it does not fit the grid.
    fn explain(&self, error: nn_unsupervised::Error) -> Error {
        if let nn_unsupervised::Error::Input(InputError::Count { expected, found, .. }) = error
            && let Some(path) = self.init_file()
            && let Err(misfit) = check_start(path, found, expected, "give the --grid that it fills")
        {
            return misfit;
        }
        error.into()
    }

    pub(crate) fn record(&self, map: &Map, summary: &MapSummary) -> Record {
        let mode = if summary.mode == nn_unsupervised::Mode::Batch { "batch" } else { "online" };
        let neighbourhood = match self.neighbourhood.unwrap_or(Neighbourhood::Gaussian) {
            _ if summary.radius == Decay::constant(0.0) => "the winner takes all".to_owned(),
            kind => format!("{kind} neighbourhood of radius {}", decay_in_words(summary.radius)),
        };
        let mut method = vec![mode.to_owned(), neighbourhood];
        method.extend(self.rate.map(|rate| format!("rate {}", decay_in_words(rate.0))));
        method.extend(self.conscience.map(|_| "with a conscience".to_owned()));

        let found = &summary.scores;
        let mut scores = vec![
            ("quantization_error", found.quantization_error),
            ("topographic_error", found.topographic_error),
        ];
        scores.extend(map.cluster_count().map(|count| ("clusters", count as f64)));
        let mut record = record(method.join(", "), found.rows, &summary.run, &scores);
        record.rows.left_out = found.unmapped;
        record.notes.extend(super::results::unmapped_note(found.unmapped));
        if let Some(ClusterCount(Clusters::Count(asked))) = self.clusters
            && let Some(count) = map.cluster_count().filter(|&count| count < asked)
        {
            let count = counted(count, "cluster");
            record.notes.push(format!("the units that win rows make only {count}, not {asked}"));
        }
        record
    }
}
