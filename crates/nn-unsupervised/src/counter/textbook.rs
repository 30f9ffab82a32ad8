//! Hecht-Nielsen's form, in which both layers learn at once from joined inputs and targets.

use nn_core::nalgebra::DMatrix;
use nn_core::{Fitted, Moments, Observer, Scaler, Targets};
use nn_neuron::rules;

use super::refit::lend_to_idle_units;
use super::wanted::Wanted;
use crate::error::refuse;
use crate::map::Follower;
use crate::source::RowBlock;
use crate::{Clusters, Decay, Distance, Error, Init, Map, MapConfig, MapSummary, Mode, Scale};

/// Grossberg's layer: only the winner's outputs learn.
struct Grossberg<'a> {
    wanted: Wanted<'a>,
    /// The outputs of the row at hand.
    goal: Vec<f64>,
    outputs: Vec<f64>,
    rate: Decay,
    /// The last epoch in which each unit won, or 0.
    last_wins: Vec<usize>,
}

impl Follower for Grossberg<'_> {
    fn follow(&mut self, row: usize, unit: usize, epoch: usize, epochs: usize) {
        self.goal.fill(0.0);
        self.wanted.add_to(row, &mut self.goal);
        let outputs = &mut self.outputs[unit * self.goal.len()..][..self.goal.len()];
        rules::competition(outputs, &self.goal, self.rate.at(epoch, epochs));
        self.last_wins[unit] = epoch;
    }

    fn weights(&self) -> &[f64] {
        &self.outputs
    }
}

/// Returns the map of the inputs, and each unit's outputs. `config` names its scale.
pub(super) fn fit(
    config: MapConfig,
    rate: Decay,
    inputs: &DMatrix<f64>,
    wanted: Wanted,
    observer: &mut dyn Observer,
) -> Result<(Fitted<Map, MapSummary>, Vec<f64>), Error> {
    refuse(config.mode == Some(Mode::Batch), "batch training", "the textbook form")?;

    let (columns, count) = (inputs.ncols(), wanted.count);
    let mut joined = inputs.clone().resize_horizontally(columns + count, 0.0);
    joined.columns_mut(columns, count).copy_from(&wanted.to_matrix());
    let moments = crate::columns::moments(&joined)?;
    let scale = config.scale_or_default();
    let scaler = scale.scaler(&moments);
    let mut joint = config.clone().scale(Scale::Unit).mode(Mode::Online);
    scale_columns(&mut joined, &scaler);
    if let Some(Init::Weights(given)) = &mut joint.init {
        scale_columns(given, &scaler);
    }
    let mut block = RowBlock::new(&joined);
    if let Targets::Classes { labels, .. } = wanted.targets {
        block = block.with_labels(labels.iter().copied().map(Some).collect::<Vec<_>>());
    }
    let units = config.checked_grid(inputs.nrows())?.units();
    let means: Vec<f64> = moments[columns..].iter().map(|column: &Moments| column.mean).collect();
    let mut layer = Grossberg {
        wanted,
        goal: vec![0.0; count],
        outputs: means.repeat(units),
        rate,
        last_wins: vec![0; units],
    };
    let trained = joint.train(&mut block, Some(&mut layer), observer)?;

    let grid = trained.grid;
    let input_parts = DMatrix::from_fn(units, columns, |unit, column| {
        scaler.unscale(column, trained.weights[unit * (columns + count) + column])
    });
    let settled = MapConfig::new().grid(grid.rows(), grid.columns()).topology(grid.topology());
    let settled = settled.toroidal(grid.is_toroidal()).scale(scale).distance(Distance::Dot);
    let mut map =
        settled.init(Init::Weights(input_parts)).epochs(0).clusters(Clusters::None).fit(inputs)?;
    let epochs = trained.run.epochs();
    map.summary.run = trained.run;
    let outputs =
        lend_to_idle_units(&map.model, &layer.outputs, |unit| layer.last_wins[unit] == epochs);
    Ok((map, outputs))
}

fn scale_columns(matrix: &mut DMatrix<f64>, scaler: &Scaler) {
    for (at, mut column) in matrix.column_iter_mut().enumerate().take(scaler.columns()) {
        column.apply(|cell| *cell = scaler.scale(at, *cell));
    }
}
