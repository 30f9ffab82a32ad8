//! A linear model for each unit.
//!
//! One ridge regression over all rows gives the trend. Each unit then fits what the trend leaves
//! of the rows near it, with the penalty that gives the network the least leave-one-out error.
//! A unit with few rows so keeps to the trend.

use nn_core::check;
use nn_core::kernels::dot;
use nn_core::linalg::{Cholesky, Operand, product};
use nn_core::nalgebra::DMatrix;
use rayon::prelude::*;

use super::Slopes;
use super::sample::{MOST_DIRECTIONS, Sample};
use crate::{Error, MAX_WEIGHTS, Map};

/// About this many rows judge the penalties.
const JUDGING_ROWS: usize = 1000;
/// The weight, in rows, with which a unit's own level is drawn to the trend.
const LEVEL_PENALTY: f64 = 0.01;

/// Returns the outputs, unit after unit, and their slopes.
pub(super) fn fit(
    map: &Map,
    neighbours: usize,
    inputs: &DMatrix<f64>,
    wanted: &DMatrix<f64>,
) -> Result<(Vec<f64>, Slopes), Error> {
    let (units, count) = (map.grid().units(), wanted.ncols());
    check::at_most("slopes", MAX_WEIGHTS, units * count * MOST_DIRECTIONS.min(map.inputs()))?;
    let (mut sample, directions) = Sample::gather(map, neighbours, inputs, wanted)?;
    let targets = sample.standardize();
    let trend = sample.remove_trend();
    let penalty = sample.best_penalty();
    let local: Vec<DMatrix<f64>> =
        (0..units).into_par_iter().map(|unit| sample.local_fit(unit, &penalty)).collect();
    let mut outputs = Vec::new();
    let mut of_units = DMatrix::zeros(units * count, directions.nrows());
    for (unit, local) in local.iter().enumerate() {
        for (output, target) in targets.iter().enumerate() {
            let (trend, local) = (trend.column(output), local.column(output));
            outputs.push(
                target.mean
                    + target.deviation * (trend.dot(&sample.unit_places.column(unit)) + local[0]),
            );
            let slopes = (trend + local.rows(1, trend.len())) * target.deviation;
            of_units.row_mut(unit * count + output).tr_copy_from(&slopes);
        }
    }
    Ok((outputs, Slopes { directions, of_units }))
}

impl Sample {
    /// A unit's weighted least-squares problem. Its features are 1 and the place less the unit's.
    fn problem(&self, unit: usize) -> Problem {
        let (members, size) = (&self.members[unit], self.variances.len() + 1);
        // Scaled by the root of its share, each member counts alike. Its residuals follow its features.
        let (width, unit_place) = (size + self.residuals.nrows(), self.unit_places.column(unit));
        let mut cells = Vec::with_capacity(width * members.len());
        for &(row, share) in members {
            let (root, place) = (share.sqrt(), self.places.column(row));
            cells.push(root);
            let pairs = place.as_slice().iter().zip(unit_place.as_slice());
            cells.extend(pairs.map(|(row, unit)| root * (row - unit)));
            cells.extend(
                self.residuals.column(row).as_slice().iter().map(|residual| root * residual),
            );
        }
        let scaled = DMatrix::from_vec(width, members.len(), cells);
        let sums = product(Operand::of(&scaled), Operand::of(&scaled).transposed());
        let gram = sums.view((0, 0), (size, size)).into_owned();
        Problem { gram, moments: sums.view((0, size), (size, width - size)).into_owned(), scaled }
    }

    /// A column for each target: the unit's level, and then its slopes.
    fn local_fit(&self, unit: usize, penalty: &[f64]) -> DMatrix<f64> {
        let (Problem { gram, mut moments, .. }, mut cholesky) =
            (self.problem(unit), Cholesky::default());
        match cholesky.factor(&gram, |feature| penalty[feature]) {
            Ok(()) => moments
                .as_mut_slice()
                .chunks_exact_mut(gram.nrows())
                .for_each(|target| cholesky.solve(target)),
            // Zeros keep the trend.
            Err(_) => moments.fill(0.0),
        }
        moments
    }

    /// Penalties of several strengths: equal for all directions, or less for the narrow ones.
    fn penalties(&self) -> Vec<Vec<f64>> {
        let forms = [0.0, 0.5, 1.0]
            .into_iter()
            .flat_map(|power| [10.0, 0.3, 0.03, 0.003, 1e-4].map(|s| (s, power)));
        let penalty = |(strength, power): (f64, f64)| {
            let slopes = self.variances.iter().map(|variance| strength * variance.powf(power));
            std::iter::once(LEVEL_PENALTY).chain(slopes).collect()
        };
        forms.map(penalty).collect()
    }

    fn best_penalty(&self) -> Vec<f64> {
        let (mut penalties, (count, rows)) = (self.penalties(), self.residuals.shape());
        let stride = rows.div_ceil(JUDGING_ROWS);
        let by_unit: Vec<_> = (0..self.members.len())
            .into_par_iter()
            .map(|unit| self.left_out_errors(unit, &penalties, stride))
            .collect();
        let mut errors = DMatrix::<f64>::zeros(count * penalties.len(), rows.div_ceil(stride));
        for (judges, unit_errors) in by_unit {
            for (row, error) in judges.into_iter().zip(unit_errors.column_iter()) {
                errors.column_mut(row / stride).axpy(1.0, &error, 1.0);
            }
        }
        let total = |at: usize| errors.rows(at * count, count).norm_squared();
        let best = (0..penalties.len()).min_by(|&a, &b| total(a).total_cmp(&total(b)));
        penalties.swap_remove(best.unwrap_or_default())
    }

    /// The judging rows among the unit's members, and a column for each: the unit's share of the
    /// error of each penalty and target, had the row been left out.
    fn left_out_errors(
        &self,
        unit: usize,
        penalties: &[Vec<f64>],
        stride: usize,
    ) -> (Vec<usize>, DMatrix<f64>) {
        let (members, count) = (&self.members[unit], self.residuals.nrows());
        let judges: Vec<usize> =
            (0..members.len()).filter(|&at| members[at].0 % stride == 0).collect();
        let mut errors = DMatrix::zeros(count * penalties.len(), judges.len());
        if !judges.is_empty() {
            let (problem, mut cholesky) = (self.problem(unit), Cholesky::default());
            let size = problem.gram.nrows();
            let mut sides = problem.moments.resize_horizontally(count + judges.len(), 0.0);
            for (judge, &member) in judges.iter().enumerate() {
                sides
                    .column_mut(count + judge)
                    .copy_from(&problem.scaled.column(member).rows(0, size));
            }
            for (at, penalty) in penalties.iter().enumerate() {
                // With `L·Lᵀ` the penalised Gram matrix, each `aᵀ(L·Lᵀ)⁻¹b` is `(L⁻¹a)·(L⁻¹b)`.
                let halves = match cholesky.factor(&problem.gram, |feature| penalty[feature]) {
                    Ok(()) => product(Operand::of(&cholesky.inverse_factor()), Operand::of(&sides)),
                    Err(_) => DMatrix::zeros(size, sides.ncols()),
                };
                let (moments, features) = halves.as_slice().split_at(count * size);
                for (judge, (features, &member)) in
                    features.chunks_exact(size).zip(&judges).enumerate()
                {
                    let factor =
                        members[member].1.sqrt() / (1.0 - dot(features, features)).max(1e-9);
                    for (target, moments) in moments.chunks_exact(size).enumerate() {
                        let error =
                            problem.scaled[(size + target, member)] - dot(features, moments);
                        errors[(at * count + target, judge)] = factor * error;
                    }
                }
            }
        }
        (judges.into_iter().map(|member| members[member].0).collect(), errors)
    }
}

struct Problem {
    /// A column for each member: its features and then its residuals, times the root of its share.
    scaled: DMatrix<f64>,
    gram: DMatrix<f64>,
    /// The weighted sums of each feature times each target.
    moments: DMatrix<f64>,
}
