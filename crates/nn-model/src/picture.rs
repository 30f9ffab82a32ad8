//! What pictures of a model need computed. The work is bounded, whatever the model and the table.
// Only `nn-report` needs it.
#![doc(hidden)]

use nn_core::nalgebra::{DMatrix, DVector};
use nn_data::{Column, Inputs, Kind, Labels, Table, TargetValues, position_of};
use nn_supervised::Mlp;
use rayon::prelude::*;

use crate::explain::{even_sample, importance};
use crate::metrics::loss;
use crate::model::output_count;
use crate::predict::{Tally, refuse_overflow};
use crate::weights::addresses;
use crate::{Error, HeldOut, Learner, Member, Metrics, Model, Result};

/// Multiply-adds that one picture may take.
const WORK: usize = 4_000_000_000;

/// A table that a model is drawn on. It need not have the targets.
pub struct Scene<'a> {
    /// The model.
    pub model: &'a Model,
    /// The table.
    pub table: &'a Table,
    /// The table's inputs.
    pub inputs: Inputs<'a>,
    /// The table's targets, if any row has them.
    pub truth: Option<TargetValues>,
    /// The rows that have the targets; or all rows, if none has.
    rows: Vec<u32>,
    /// Two weights of the first network that the user wants the error over.
    chosen_weights: Option<[usize; 2]>,
}

/// Values on an even grid over a rectangle, edges included.
#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// The ends of the first axis, and of the second.
    pub spans: [[f64; 2]; 2],
    /// For each quantity, steps along the first axis × steps along the second.
    pub layers: Vec<DMatrix<f64>>,
}

/// The first network's RMSE or log loss over a plane through its saved weights.
#[derive(Debug, Clone, PartialEq)]
pub struct ErrorSurface {
    /// The error. The saved weights lie at (0, 0).
    pub field: Field,
    /// What the axes are.
    pub plane: Plane,
    /// Epochs, and where their weights fall on the plane. The saved weights come last.
    pub path: Vec<(usize, [f64; 2])>,
    /// The number of rows that the error was measured on.
    pub rows: usize,
}

/// A plane in the space of a network's weights.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Plane {
    /// The two principal directions of the training path, with their share of its squared distance
    /// from the saved weights.
    Movement(f64),
    /// Two weights, by their positions in the network's list.
    Weights([usize; 2]),
}

/// Point number `point` of a grid of `steps` × `steps`, along which the first axis runs fastest.
fn grid_point(spans: [[f64; 2]; 2], steps: usize, point: usize) -> [f64; 2] {
    let along = |[low, high]: [f64; 2], step: usize| {
        let part = step as f64 / (steps - 1) as f64;
        low * (1.0 - part) + high * part
    };
    [along(spans[0], point % steps), along(spans[1], point / steps)]
}

impl<'a> Scene<'a> {
    /// Matches the table's columns to the model's.
    pub fn new(model: &'a Model, table: &'a Table) -> Result<Self> {
        if table.rows() == 0 {
            return Err(nn_data::Error::NoRows { file: table.name().to_owned() }.into());
        }
        let inputs = model.schema.bind(table)?;
        let has_targets = model.is_supervised()
            && model.schema.targets.names().iter().all(|name| table.find(name).is_ok());
        let truth = has_targets.then(|| model.schema.bind_targets(table)).transpose()?;
        let known = truth.map(|truth| (truth.complete_rows(), truth));
        let (rows, truth) = match known {
            Some((rows, truth)) if !rows.is_empty() => (rows, Some(truth)),
            _ => ((0..table.rows() as u32).collect(), None),
        };
        Ok(Self { model, table, inputs, truth, rows, chosen_weights: None })
    }

    /// Lays the error surface over two weights, each named `LAYER:UNIT:FROM`.
    pub fn choose_weights(&mut self, names: &[String; 2]) -> Result<()> {
        let spell = |(layer, unit, from)| format!("{layer}:{unit}:{from}");
        let known: Vec<String> = self.weight_addresses().into_iter().map(spell).collect();
        if known.is_empty() || self.truth.is_none() {
            let message = "--surface needs a layered network, and a table with its targets";
            return Err(Error::Usage(message.into()));
        }
        let [first, second] = names.each_ref().map(|name| {
            position_of(&known, name).ok_or_else(|| {
                Error::Usage(format!(
                    "the network has no weight {name:?}; write LAYER:UNIT:FROM as `nnbox inspect \
                     --weights` lists them, such as {:?}",
                    known[0]
                ))
            })
        });
        let pair = [first?, second?];
        if pair[0] == pair[1] {
            return Err(Error::Usage("--surface needs two different weights".into()));
        }
        self.chosen_weights = Some(pair);
        Ok(())
    }

    /// The layer, unit and source of each weight of the first member, if that is a network.
    pub fn weight_addresses(&self) -> Vec<(usize, usize, String)> {
        let Member { learner, encoding, .. } = &self.model.ensemble.members[0];
        let Learner::Network(mlp) = learner else { return Vec::new() };
        addresses(mlp.network(), &encoding.names(&self.model.schema))
    }

    /// Remarks on the rows that have missing inputs, or lie outside the range of training.
    pub fn remarks(&self) -> Vec<String> {
        let mut tally = Tally::default();
        tally.add(&self.model.coverage.flags(&self.inputs));
        tally.remarks(self.model)
    }

    /// At most `most` rows, evenly spaced. They have the targets, if any row has.
    pub fn sample(&self, most: usize) -> Vec<u32> {
        even_sample(&self.rows, most)
    }

    /// As many rows as the model can answer in a few seconds, and in little memory.
    pub fn affordable_sample(&self) -> Vec<u32> {
        const MOST_CELLS: usize = 16_000_000;
        let width = self.model.learner().inputs().max(output_count(&self.model.schema.targets));
        let most = (5 * WORK / self.model.ensemble.weight_count()).min(MOST_CELLS / width);
        self.sample(most.max(1_000))
    }

    /// Some rows as the first member takes them.
    pub fn encoded(&self, rows: &[u32]) -> DMatrix<f64> {
        self.model.ensemble.members[0].encoding.apply(&self.inputs, Some(rows))
    }

    /// The scores on an [`affordable_sample`](Self::affordable_sample), with some of its
    /// predictions. There are none without targets.
    pub fn scores(&self) -> Result<Option<(Metrics, HeldOut)>> {
        const MOST_KEPT: usize = 6_000;
        let Some(truth) = &self.truth else { return Ok(None) };
        let rows = self.affordable_sample();
        let outputs = self.model.ensemble.outputs(&self.model.schema, &self.inputs, Some(&rows))?;
        if !nn_core::check::all_finite(outputs.as_slice()) {
            // Only the whole table's outputs tell the line at fault.
            refuse_overflow(self.table, &self.model.outputs(&self.inputs)?)?;
        }
        let mut kept = HeldOut::default();
        for at in even_sample(&(0..rows.len() as u32).collect::<Vec<_>>(), MOST_KEPT) {
            let row = rows[at as usize] as usize;
            kept.predicted.extend(outputs.row(at as usize).iter());
            kept.actual.extend((0..outputs.ncols()).map(|output| match truth {
                TargetValues::Numbers(targets) => targets[(row, output)],
                TargetValues::Classes(classes) => f64::from(classes[row] as usize == output),
            }));
        }
        Ok(Some((Metrics::new(truth, &rows, &outputs), kept)))
    }

    /// For each input, the rise of the error when it is shuffled. Empty without targets, or if that
    /// would take too long.
    pub fn importance(&self) -> Result<Vec<f64>> {
        let Some(truth) = &self.truth else { return Ok(Vec::new()) };
        let Model { schema, ensemble, .. } = self.model;
        importance((schema, ensemble), (&self.inputs, truth, &self.rows), 5 * WORK)
    }

    /// Each output as two numeric inputs cross their `spans`. The other inputs stay at their median,
    /// or their commonest category.
    pub fn outputs_over(&self, pair: [usize; 2], spans: [[f64; 2]; 2]) -> Result<Field> {
        let steps = (WORK / self.model.ensemble.weight_count()).isqrt().clamp(12, 56);
        let (points, rows) = (steps * steps, self.sample(1_000));
        let column = |(at, (input, cells)): (usize, (&nn_data::Input, &[f64]))| {
            let mut known: Vec<f64> = rows.iter().map(|&row| cells[row as usize]).collect();
            known.retain(|value| !value.is_nan());
            known.sort_unstable_by(f64::total_cmp);
            Ok(match (&input.kind, pair.iter().position(|&chosen| chosen == at)) {
                (Kind::Number, Some(axis)) => {
                    let values = (0..points).map(|point| grid_point(spans, steps, point)[axis]);
                    Column::numbers(&input.name, values.collect())
                }
                (Kind::Number, None) => {
                    let median = known.get(known.len() / 2).copied().unwrap_or(f64::NAN);
                    Column::numbers(&input.name, vec![median; points])
                }
                (Kind::Categories(names), _) => {
                    let runs = known.chunk_by(|a, b| a == b).filter(|run| run[0] >= 0.0);
                    let commonest = runs.max_by_key(|run| run.len());
                    let code = commonest.map_or(Labels::MISSING, |run| run[0] as u32);
                    Column::labels(&input.name, Labels::new(vec![code; points], names.clone())?)
                }
            })
        };
        let columns = self.model.schema.inputs.iter().zip(self.inputs.columns()).enumerate();
        let grid = Table::new("the grid", columns.map(column).collect::<Result<_>>()?)?;
        let outputs = self.model.outputs(&self.model.schema.bind(&grid)?)?;
        let layer =
            |output| DMatrix::from_column_slice(steps, steps, outputs.column(output).as_slice());
        Ok(Field { spans, layers: (0..outputs.ncols()).map(layer).collect() })
    }

    /// The error surface of the first member, if that is a network and the table has targets. A
    /// large network gets one only over chosen weights.
    pub fn error_surface(&self) -> Result<Option<ErrorSurface>> {
        const STEPS: usize = 33;
        const LEAST_ROWS: usize = 40;
        let member = &self.model.ensemble.members[0];
        let (Learner::Network(mlp), Some(truth)) = (&member.learner, &self.truth) else {
            return Ok(None);
        };
        let saved = DVector::from_column_slice(mlp.network().weights());
        let affordable = WORK / (STEPS * STEPS * saved.len());
        if affordable < LEAST_ROWS && self.chosen_weights.is_none() {
            return Ok(None);
        }
        let course = &self.model.record.course;
        let earlier: Vec<_> =
            course.snapshots.iter().filter(|shot| shot.epoch < course.kept_epoch).collect();
        let moves = DMatrix::from_fn(saved.len(), earlier.len(), |weight, shot| {
            f64::from(earlier[shot].weights[weight]) - saved[weight]
        });
        let (plane, axes) = match self.chosen_weights {
            Some(pair) => weight_plane(pair, saved.len()),
            None => principal_plane(&moves)
                .unwrap_or_else(|| weight_plane(two_largest(&saved), saved.len())),
        };
        let place = |shot: usize| [0, 1].map(|axis| axes[axis].dot(&moves.column(shot)));
        let mut path: Vec<_> =
            (0..earlier.len()).map(|at| (earlier[at].epoch, place(at))).collect();
        path.push((course.kept_epoch, [0.0; 2]));
        let spans = [0, 1].map(|axis| {
            let along: Vec<f64> = path.iter().map(|(_, at)| at[axis]).collect();
            let nn_core::Moments { min, max, .. } = nn_core::Moments::of(&along);
            let margin = match plane {
                Plane::Movement(_) => 0.3 * (max - min),
                Plane::Weights(pair) => (max - min).max(saved[pair[axis]].abs()).max(0.5),
            };
            [min - margin, max + margin]
        });

        let rows = self.sample(affordable.clamp(LEAST_ROWS, 300));
        let encoded = self.encoded(&rows);
        let error_at = |point: usize| {
            let [first, second] = grid_point(spans, STEPS, point);
            let weights = &saved + &axes[0] * first + &axes[1] * second;
            let network = mlp.network().clone().with_weights(weights.data.into())?;
            let moved = Mlp::new(network, mlp.input_scaler().clone(), mlp.target_scaler().clone())?;
            let moved = Member {
                log_ceiling: member.log_ceiling,
                ..Member::alone(member.encoding.clone(), Learner::Network(moved))
            };
            Ok(loss(truth, &rows, &moved.outputs(&encoded, self.model.classes().is_some())?, None))
        };
        let errors = (0..STEPS * STEPS).into_par_iter().map(error_at).collect::<Result<_>>()?;
        let field = Field { spans, layers: vec![DMatrix::from_vec(STEPS, STEPS, errors)] };
        Ok(Some(ErrorSurface { field, plane, path, rows: rows.len() }))
    }
}

/// The two leading left singular vectors of `moves`, unless its columns lie along one line.
fn principal_plane(moves: &DMatrix<f64>) -> Option<(Plane, [DVector<f64>; 2])> {
    if moves.ncols() < 2 {
        return None;
    }
    let eigen = moves.tr_mul(moves).try_symmetric_eigen(f64::EPSILON, 10_000)?;
    let mut order: Vec<usize> = (0..moves.ncols()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let [first, second] = [0, 1].map(|rank| eigen.eigenvalues[order[rank]]);
    let axes = [0, 1].map(|rank| (moves * eigen.eigenvectors.column(order[rank])).normalize());
    let share = (first + second) / eigen.eigenvalues.sum();
    (second > 1e-10 * first).then_some((Plane::Movement(share), axes))
}

/// The positions of the two largest weights. Every network has two: an input's, and a bias.
fn two_largest(weights: &DVector<f64>) -> [usize; 2] {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_by(|&a, &b| weights[b].abs().total_cmp(&weights[a].abs()));
    [order[0], order[1]]
}

/// The axes of two among `count` weights.
fn weight_plane(pair: [usize; 2], count: usize) -> (Plane, [DVector<f64>; 2]) {
    let axis = |chosen: usize| DVector::from_fn(count, |at, _| f64::from(at == chosen));
    (Plane::Weights(pair), pair.map(axis))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{TrainJob, TrainOptions, Validation};

    /// A network that has learned `z = 2x − y`, and its table.
    fn plane_model() -> (Model, Table) {
        let column = |name: &str, value: fn(f64, f64) -> f64| {
            let cells = (0..64).map(|row| value(f64::from(row % 8), f64::from(row / 8)));
            Column::numbers(name, cells.collect())
        };
        let columns =
            vec![column("x", |x, _| x), column("y", |_, y| y), column("z", |x, y| 2.0 * x - y)];
        let table = Table::new("plane", columns).unwrap();
        let options = TrainOptions {
            target: Some("z".into()),
            hidden: Some(vec![2]),
            validation: Some("0".parse::<Validation>().unwrap()),
            ..TrainOptions::default()
        };
        (TrainJob::new(table.clone(), options, None).unwrap().train(&(), None).unwrap(), table)
    }

    #[test]
    fn a_field_has_its_first_input_down_the_rows() {
        let (model, table) = plane_model();
        let scene = Scene::new(&model, &table).unwrap();
        let field = scene.outputs_over([1, 0], [[0.0, 7.0], [1.0, 5.0]]).unwrap();
        let (z, last) = (&field.layers[0], field.layers[0].nrows() - 1);
        for (found, wanted) in [(z[(0, 0)], 2.0), (z[(last, 0)], -5.0), (z[(0, last)], 10.0)] {
            assert!((found - wanted).abs() < 0.1, "{found} for {wanted}");
        }
    }

    #[test]
    fn the_error_surface_is_lowest_near_the_saved_weights() {
        let (model, table) = plane_model();
        let surface = Scene::new(&model, &table).unwrap().error_surface().unwrap().unwrap();
        let errors = &surface.field.layers[0];
        let distance = |point: &usize| {
            let [first, second] = grid_point(surface.field.spans, errors.nrows(), *point);
            first.hypot(second)
        };
        let nearest = (0..errors.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        assert!(errors[nearest.unwrap()] < 0.2 * errors.mean());
        assert_eq!((surface.path[0].0, surface.path.last().unwrap().1), (1, [0.0; 2]));
    }

    #[test]
    fn the_squared_error_is_a_parabola_in_the_output_bias() {
        let (model, table) = plane_model();
        let mut scene = Scene::new(&model, &table).unwrap();
        scene.choose_weights(&["1:0:(bias)", "0:1:y"].map(String::from)).unwrap();
        let surface = scene.error_surface().unwrap().unwrap();
        assert_eq!(surface.plane, Plane::Weights([8, 4]));
        // The bias is in deviations of z, whose variance is (4 + 1) × 5.25.
        let (errors, [low, high]) = (&surface.field.layers[0], surface.field.spans[0]);
        let step = (high - low) / (errors.nrows() - 1) as f64;
        let [a, b, c] = [0, 1, 2].map(|at| errors[(at, 0)].powi(2));
        let bend = (a - 2.0 * b + c) / (2.0 * step * step);
        assert!((bend - 26.25).abs() < 0.5, "{bend}");
    }

    #[test]
    fn the_principal_plane_holds_the_two_longest_moves() {
        let moves = DMatrix::from_diagonal(&DVector::from_vec(vec![1.0, 3.0, 2.0]));
        let (plane, [first, second]) = principal_plane(&moves).unwrap();
        assert!(matches!(plane, Plane::Movement(share) if (share - 13.0 / 14.0).abs() < 1e-12));
        assert!((first[1].abs() - 1.0).abs() < 1e-12 && (second[2].abs() - 1.0).abs() < 1e-12);
    }
}
