//! A trained counter-propagation network.

use nn_core::kernels::{dot, sum_pairs};
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;
use nn_core::nearest::Match;
use nn_core::{InputError, check, vectorized};

use crate::error::one_to;
use crate::rows::{by_rows, check_filled, write_columns};
use crate::{Error, MAX_NEIGHBOURS, Map, MapParts, Placement};

/// How the outputs change around each unit.
#[derive(Debug, Clone, PartialEq)]
pub struct Slopes {
    /// `P`: a row for each direction, and a column for each scaled input.
    pub directions: DMatrix<f64>,
    /// `A`: a row for each unit and output (`unit × outputs + output`), and a column for each direction.
    pub of_units: DMatrix<f64>,
}

/// All that a counter-propagation network consists of.
///
/// For a scaled row `x`, unit `j` answers `vⱼ + Aⱼ·P·(x − wⱼ)`, or `vⱼ` without slopes. There the
/// winner's weights fill the missing cells. The network's answer is the mean of those of the
/// nearest `neighbours` units, weighted by `(1 − dⱼ/R)²`. `d` is the Euclidean or Manhattan
/// distance, and `R` that of the next unit, or twice the last if there is none. The winner answers
/// alone if `neighbours` is 1, or if those weights have no positive, finite sum.
///
/// A row that cannot be mapped gets the mean of all `v`, weighted by hits.
#[derive(Debug, Clone, PartialEq)]
pub struct CounterParts {
    /// The Kohonen layer.
    pub map: MapParts,
    /// `v`: a row for each unit, and a column for each target or class, in the targets' own units.
    pub outputs: DMatrix<f64>,
    /// Whether the outputs are the probabilities of classes. They then have no slopes.
    pub classes: bool,
    /// The number of units that answer.
    pub neighbours: usize,
    /// How the outputs change around each unit.
    pub slopes: Option<Slopes>,
}

/// A counter-propagation network.
#[derive(Debug, Clone)]
pub struct CounterNetwork {
    map: Map,
    outputs: DMatrix<f64>,
    classes: bool,
    neighbours: usize,
    slopes: Option<Slopes>,
    flat: Flat,
    mean_outputs: Vec<f64>,
}

/// `v`, `P` and `A`, each row after row, and `P·w` for each unit. Without slopes, only `v`.
#[derive(Debug, Clone, Default)]
struct Flat {
    outputs: Vec<f64>,
    directions: Vec<f64>,
    slopes: Vec<f64>,
    unit_places: Vec<f64>,
}

/// A network's answers for some rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CounterPrediction {
    /// A row of targets or of class probabilities for each.
    pub outputs: DMatrix<f64>,
    /// Where each lies on the Kohonen layer.
    pub placements: Vec<Option<Placement>>,
}

impl CounterNetwork {
    /// A network from stored parts, which it checks.
    pub fn from_parts(parts: CounterParts) -> Result<Self, Error> {
        let CounterParts { map, outputs, classes, neighbours, slopes } = parts;
        Self::new(Map::from_parts(map)?, outputs, classes, neighbours, slopes)
    }

    pub(super) fn new(
        map: Map,
        outputs: DMatrix<f64>,
        classes: bool,
        neighbours: usize,
        slopes: Option<Slopes>,
    ) -> Result<Self, Error> {
        check::count("rows of outputs", map.grid().units(), outputs.nrows())?;
        check_filled("outputs", &outputs)?;
        one_to("neighbours", MAX_NEIGHBOURS.min(outputs.nrows()), neighbours)?;
        if classes {
            crate::error::refuse(slopes.is_some(), "a slope", "the probabilities of classes")?;
            check_probabilities(&outputs)?;
        }
        let mut flat = Flat { outputs: by_rows(&outputs), ..Flat::default() };
        if let Some(Slopes { directions, of_units }) = &slopes {
            check_filled("directions", directions)?;
            check_filled("slopes", of_units)?;
            check::count("columns of directions", map.inputs(), directions.ncols())?;
            check::count("rows of slopes", outputs.len(), of_units.nrows())?;
            check::count("columns of slopes", directions.nrows(), of_units.ncols())?;
            (flat.directions, flat.slopes) = (by_rows(directions), by_rows(of_units));
            let units = Operand::by_columns(map.compared_weights(), map.inputs(), outputs.nrows());
            flat.unit_places = product(Operand::of(directions), units).data.into();
        }
        let weights: Vec<f64> = map.parts().hits.iter().map(|&hits| hits as f64 + 1e-12).collect();
        let mean_of = |output: &[f64]| dot(output, &weights) / weights.iter().sum::<f64>();
        let mean_outputs = outputs.as_slice().chunks_exact(outputs.nrows()).map(mean_of).collect();
        Ok(Self { map, outputs, classes, neighbours, slopes, flat, mean_outputs })
    }

    /// A copy of all that the network consists of.
    pub fn to_parts(&self) -> CounterParts {
        CounterParts {
            map: self.map.parts().clone(),
            outputs: self.outputs.clone(),
            classes: self.classes,
            neighbours: self.neighbours,
            slopes: self.slopes.clone(),
        }
    }

    /// The Kohonen layer.
    pub fn map(&self) -> &Map {
        &self.map
    }

    /// The Grossberg layer: a row for each unit, and a column for each target or class.
    pub fn outputs(&self) -> &DMatrix<f64> {
        &self.outputs
    }

    /// Whether the outputs are the probabilities of classes.
    pub fn classifies(&self) -> bool {
        self.classes
    }

    /// The answers for `rows`, in which NaN is a missing cell.
    pub fn predict(&self, rows: &DMatrix<f64>) -> Result<CounterPrediction, Error> {
        let ranks = ranks_for(&self.map, self.neighbours);
        let count = self.outputs.ncols();
        let (outputs, placements) =
            self.map.visit_blocks(rows, (ranks, count), |rows, columns| {
                let mut outputs = vec![0.0; rows.len() * count];
                let answer = |((row, nearest), out)| self.answer(row, nearest, out);
                let placements =
                    Vec::from_iter(rows.zip(outputs.chunks_exact_mut(count)).map(answer));
                write_columns(&outputs, columns);
                placements
            })?;
        Ok(CounterPrediction { outputs, placements: placements.concat() })
    }

    /// Writes the answer for one row to `outputs`, and returns where the row lies.
    pub fn predict_row(
        &self,
        row: &[f64],
        outputs: &mut [f64],
    ) -> Result<Option<Placement>, Error> {
        check::count("outputs", self.outputs.ncols(), outputs.len())?;
        let ranks = ranks_for(&self.map, self.neighbours);
        self.map.visit_row(row, ranks, |row, nearest| self.answer(row, nearest, outputs))
    }

    fn answer(&self, row: &[f64], nearest: &[Match], out: &mut [f64]) -> Option<Placement> {
        let Some(placement) = self.map.place(row, nearest[0]) else {
            out.copy_from_slice(&self.mean_outputs);
            return None;
        };
        let Flat { outputs, directions, slopes, unit_places } = &self.flat;
        let mut place = Vec::new();
        if self.slopes.is_some() {
            let mut cells = row.to_vec();
            fill_gaps(&mut cells, &self.map, placement.unit);
            place.extend(directions.chunks_exact(cells.len()).map(|along| dot(along, &cells)));
        }
        out.fill(0.0);
        let (count, size, mut steps) = (out.len(), place.len(), place.clone());
        vectorized(
            #[inline(always)]
            || {
                for (unit, share) in shares(nearest, self.neighbours) {
                    out.iter_mut()
                        .zip(&outputs[unit * count..])
                        .for_each(|(out, v)| *out += share * v);
                    if size == 0 {
                        continue;
                    }
                    for ((step, row), unit) in
                        steps.iter_mut().zip(&place).zip(&unit_places[unit * size..])
                    {
                        *step = row - unit;
                    }
                    for (out, slopes) in
                        out.iter_mut().zip(slopes[unit * count * size..].chunks_exact(size))
                    {
                        *out += share * sum_pairs(slopes, &steps, |slope, step| slope * step);
                    }
                }
            },
        );
        Some(placement)
    }
}

fn check_probabilities(outputs: &DMatrix<f64>) -> Result<(), InputError> {
    check::not_negative("a probability", outputs.min())?;
    let is_one = |&sum: &f64| {
        check::setting("the sum of a unit's probabilities", sum, (sum - 1.0).abs() < 1e-6, "1")
    };
    outputs.column_sum().iter().try_for_each(is_one)
}

/// The nearest units that interpolation among `neighbours` must know.
pub(super) fn ranks_for(map: &Map, neighbours: usize) -> usize {
    if neighbours == 1 { 1 } else { map.grid().units().min(neighbours + 1) }
}

/// The units that answer, each with its share of the answer.
pub(super) fn shares(nearest: &[Match], neighbours: usize) -> impl Iterator<Item = (usize, f64)> {
    let last = nearest[neighbours - 1].distance;
    let reach = nearest.get(neighbours).map_or(2.0 * last, |next| next.distance);
    let weight = move |near: &Match| (1.0 - near.distance / reach).powi(2);
    let total: f64 = nearest[..neighbours].iter().map(weight).sum();
    let alone = !(total > 0.0 && total.is_finite());
    let answering = &nearest[..if alone { 1 } else { neighbours }];
    answering.iter().map(move |near| (near.unit, if alone { 1.0 } else { weight(near) / total }))
}

/// Writes its winner's weights in the missing cells of a scaled row.
pub(super) fn fill_gaps(row: &mut [f64], map: &Map, winner: usize) {
    let weights = &map.compared_weights()[winner * row.len()..];
    row.iter_mut()
        .zip(weights)
        .for_each(|(cell, &weight)| *cell = if cell.is_nan() { weight } else { *cell });
}
