//! Maps and Hebbian layers that learn a batch of rows at a time, and their weights by column.

use nn_core::nalgebra::DMatrix;
use nn_core::training::Run;
use nn_core::{Fitted, Moments, Scaler};
use nn_data::{Bounds, Constant, Coverage, Encoding, Feature, Input, Inputs, Kind, Step, Table};
use nn_unsupervised::{Decay, HebbConfig, HebbLayer, Map, MapConfig};

use crate::monitor::cancellable;
use crate::train::configure::Given;
use crate::unsupervised::{HebbJob, HebbOptions, MapJob, MapOptions};
use crate::{Course, Error, Learner, Model, Monitor, Result};

/// The map after learning from `table`: a new one, or `earlier` moved at the final radius. The
/// rows that it met before hold it back, so nothing is forgotten.
pub fn learn_map(
    table: Table,
    options: MapOptions,
    earlier: Option<&Model>,
    monitor: &dyn Monitor,
) -> Result<Model> {
    let Some(earlier) = earlier else {
        return MapJob::new(table, options)?.fit(monitor, None)?.model.with_constants_as_inputs();
    };
    let Learner::Map { map, labels } = earlier.learner() else { return Err(earlier.is_no("map")) };
    let config = MapConfig::new()
        .seed(options.seed)
        .given(options.neighbourhood.map(Into::into), MapConfig::neighbourhood)
        .given(options.radius.map(|radius| Decay::constant(radius.0.last)), MapConfig::radius);
    let inputs = earlier.schema.bind(&table)?;
    let rows = earlier.ensemble.members[0].encoding.apply(&inputs, None);
    let Fitted { model: map, summary } = config.resume(map, &rows, &mut cancellable(monitor))?;
    let mut model =
        earlier.after(Learner::Map { map, labels: labels.clone() }, &inputs, &summary.run)?;
    for (name, score) in &mut model.record.scores {
        match name.as_str() {
            "quantization_error" => *score = summary.scores.quantization_error,
            "topographic_error" => *score = summary.scores.topographic_error,
            _ => {}
        }
    }
    Ok(model)
}

/// The layer after learning from `table`: a new one, or `earlier` after one pass at a low rate.
pub fn learn_hebb(
    table: Table,
    options: HebbOptions,
    earlier: Option<&Model>,
    monitor: &dyn Monitor,
) -> Result<Model> {
    let Some(earlier) = earlier else {
        return HebbJob::new(table, options)?.fit(monitor, None)?.with_constants_as_inputs();
    };
    let Learner::Hebb(layer) = earlier.learner() else { return Err(earlier.is_no("hebb")) };
    let config = HebbConfig::new()
        .seed(options.seed)
        .given(options.rule.map(Into::into), HebbConfig::rule)
        .given(options.rate.map(|rate| Decay::constant(rate.0.last)), HebbConfig::rate)
        .given(options.order.map(Into::into), HebbConfig::order);
    let inputs = earlier.schema.bind(&table)?;
    let rows = earlier.ensemble.members[0].encoding.apply(&inputs, None);
    let Fitted { model: layer, summary } =
        config.resume(layer, &rows, &mut cancellable(monitor))?;
    let mut model = earlier.after(Learner::Hebb(layer), &inputs, &summary.run)?;
    // They were measured on other weights.
    model.record.scores.clear();
    Ok(model)
}

/// The weights of units that all see the same inputs.
#[derive(Debug, Clone, PartialEq)]
pub struct UnitWeights {
    /// For each column of the weights, the table's column that it comes from, and its own name.
    pub columns: Vec<(String, String)>,
    /// A row for each unit.
    pub weights: DMatrix<f64>,
}

impl Model {
    /// A Kohonen layer's weights in the inputs' own units, or those of a Hebbian layer or a
    /// memory. A constant column of numbers has its place among them.
    pub fn unit_weights(&self) -> Result<UnitWeights> {
        let (weights, is_place) = match self.learner() {
            Learner::Map { map, .. } => (map.unscaled_weights(), true),
            Learner::Counter(counter) => (counter.map().unscaled_weights(), true),
            Learner::Hebb(layer) => (layer.weights(), false),
            Learner::Hopfield(memory) => (memory.weights().clone(), false),
            Learner::Network(_) => return Err(self.is_no("single-layer")),
        };
        let encoding = &self.ensemble.members[0].encoding;
        let sources =
            encoding.features().iter().map(|own| self.schema.inputs[own.input].name.clone());
        let mut columns: Vec<_> = sources.zip(encoding.names(&self.schema)).collect();
        let (rows, mut cells) = (weights.nrows(), Vec::from(weights.data));
        for (constant, value) in numeric_constants(&self.schema.constants) {
            columns.push((constant.name.clone(), constant.name.clone()));
            cells.extend(std::iter::repeat_n(if is_place { value } else { 0.0 }, rows));
        }
        Ok(UnitWeights { weights: DMatrix::from_vec(rows, columns.len(), cells), columns })
    }

    fn is_no(&self, wanted: &str) -> Error {
        Error::Usage(format!("this takes a {wanted} model, not a {} model", self.learner().kind()))
    }

    /// This model with the `learner` that a `run` on further `inputs` has made of its own.
    fn after(&self, learner: Learner, inputs: &Inputs, run: &Run) -> Result<Self> {
        let columns = self.schema.inputs.iter().zip(inputs.columns());
        let widen = |((input, cells), &old): ((&Input, &[f64]), &Bounds)| {
            let seen = if input.kind == Kind::Number { Moments::of(cells) } else { Moments::EMPTY };
            Bounds { low: old.low.min(seen.min), high: old.high.max(seen.max) }
        };
        let bounds = columns.zip(self.coverage.bounds()).map(widen).collect();
        let mut model = Self { coverage: Coverage::new(bounds, &self.schema)?, ..self.clone() };
        model.ensemble.members[0].learner = learner;
        model.record.rows.used += inputs.rows();
        model.record.course = Course::new(run);
        Ok(model)
    }

    /// Gives the units a weight for each constant column of numbers, since later batches may vary
    /// in it. Shifted by its value, it changes no answer for the rows so far.
    fn with_constants_as_inputs(mut self) -> Result<Self> {
        let constants = std::mem::take(&mut self.schema.constants);
        let member = &mut self.ensemble.members[0];
        let (mut features, mut bounds) =
            (member.encoding.features().to_vec(), self.coverage.bounds().to_vec());
        let mut values = Vec::new();
        for (constant, value) in numeric_constants(&constants) {
            let fill = if matches!(member.learner, Learner::Hebb(_)) { value } else { f64::NAN };
            features.push(Feature { input: self.schema.inputs.len(), step: Step::Number { fill } });
            self.schema.inputs.push(Input {
                name: constant.name.clone(),
                unit: None,
                kind: Kind::Number,
            });
            bounds.push(Bounds { low: value, high: value });
            values.push(value);
            self.record.notes.retain(|note| !note.contains("constant"));
        }
        self.schema.constants =
            constants.into_iter().filter(|own| own.value.parse::<f64>().is_err()).collect();
        let wider_scaler = |scaler: &Scaler| {
            let spreads = [scaler.spreads(), &vec![1.0; values.len()]].concat();
            Scaler::new([scaler.offsets(), &values].concat(), spreads)
        };
        match &mut member.learner {
            Learner::Map { map, .. } => {
                let mut parts = map.parts().clone();
                parts.space.scaler = wider_scaler(&parts.space.scaler)?;
                parts.weights = parts.weights.resize_horizontally(features.len(), 0.0);
                *map = Map::from_parts(parts)?;
            }
            Learner::Hebb(layer) => {
                let weights = layer.weights().resize_horizontally(features.len(), 0.0);
                *layer = HebbLayer::from_parts(wider_scaler(layer.scaler())?, &weights)?;
            }
            _ => unreachable!("only maps and Hebbian layers come here"),
        }
        member.encoding = Encoding::new(features, &self.schema)?;
        self.coverage = Coverage::new(bounds, &self.schema)?;
        Ok(self)
    }
}

fn numeric_constants(constants: &[Constant]) -> impl Iterator<Item = (&Constant, f64)> {
    constants.iter().filter_map(|constant| Some((constant, constant.value.parse().ok()?)))
}
