//! A linear model for each unit.
//!
//! One ridge regression over all rows gives the trend. Each unit then fits what the trend leaves
//! of the rows near it, with the penalty that gives the network the least leave-one-out error.
//! A unit with few rows so keeps to the trend.

use nn_core::kernels::dot;
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::{DMatrix, DVector};
use nn_core::{Moments, check};
use rayon::prelude::*;

use super::Slopes;
use super::model::{filled, project, ranks_for, shares};
use crate::principal::{self, scatter_times};
use crate::{Error, MAX_WEIGHTS, Map};

const MOST_DIRECTIONS: usize = 24;
/// A direction with less than this share of the widest's variance holds only rounding.
const NEGLIGIBLE: f64 = 1e-13;
/// About this many rows judge the penalties.
const JUDGING_ROWS: usize = 1000;
/// The weight, in rows, with which a unit's own level is drawn to the trend.
const LEVEL_PENALTY: f64 = 0.01;

/// The rows that can be mapped, along their principal directions.
struct Sample {
    /// A column for each row, about the mean.
    places: DMatrix<f64>,
    /// A column for each row: the targets, at first in standard units, and then less the trend.
    residuals: DMatrix<f64>,
    /// A column for each unit, like `places`.
    unit_places: DMatrix<f64>,
    /// For each unit, the rows that it answers for, and its share in each.
    members: Vec<Vec<(usize, f64)>>,
    variances: Vec<f64>,
}

/// Returns the outputs, unit after unit, and their slopes.
pub(super) fn fit(
    map: &Map,
    neighbours: usize,
    inputs: &DMatrix<f64>,
    wanted: &[f64],
) -> Result<(Vec<f64>, Slopes), Error> {
    let (units, count) = (map.grid().units(), wanted.len() / inputs.nrows());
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
    /// Also returns the directions, a row for each, scaled so that the widest has variance 1.
    fn gather(
        map: &Map,
        neighbours: usize,
        inputs: &DMatrix<f64>,
        wanted: &[f64],
    ) -> Result<(Self, DMatrix<f64>), Error> {
        let (columns, count) = (map.inputs(), wanted.len() / inputs.nrows());
        let answers =
            map.visit_rows(inputs, ranks_for(map, neighbours), |row, nearest, answers| {
                let answer = |_| {
                    (
                        filled(map, row, nearest[0].unit),
                        shares(nearest, neighbours).collect::<Vec<_>>(),
                    )
                };
                answers.push(map.place(row, nearest[0]).map(answer));
            })?;
        let (mut cells, mut targets) = (Vec::with_capacity(inputs.len()), Vec::new());
        let mut members = vec![Vec::new(); map.grid().units()];
        for (answer, wanted) in answers.into_iter().zip(wanted.chunks_exact(count)) {
            if let Some((row, shares)) = answer {
                shares
                    .into_iter()
                    .for_each(|(unit, share)| members[unit].push((targets.len() / count, share)));
                cells.extend(row);
                targets.extend(wanted);
            }
        }
        let rows = targets.len() / count;
        let mut cells = DMatrix::from_vec(columns, rows, cells);
        let mean = cells.column_mean();
        cells.column_iter_mut().for_each(|mut row| row -= &mean);
        let covariance_times =
            |basis: &DMatrix<f64>| Ok(scatter_times(cells.as_slice(), basis) / rows as f64);
        let components = principal::leading(columns, MOST_DIRECTIONS, covariance_times)?;
        let widest = components.variances[0].max(f64::MIN_POSITIVE);
        let mut variances: Vec<f64> =
            components.variances.iter().map(|variance| variance / widest).collect();
        variances[0] = 1.0;
        variances.retain(|&variance| variance > NEGLIGIBLE);
        let size = if components.variances[0] > 0.0 { widest.sqrt().recip() } else { 0.0 };
        let directions = components.directions.columns(0, variances.len()) * size;
        let places = product(Operand::of(&directions).transposed(), Operand::of(&cells));
        let place_of = |unit: &[f64]| {
            let offset = DVector::from_column_slice(unit) - &mean;
            project(directions.as_slice(), offset.as_slice()).collect::<Vec<_>>()
        };
        let unit_places = map.compared_weights().chunks_exact(columns).flat_map(place_of);
        let unit_places = DMatrix::from_iterator(variances.len(), members.len(), unit_places);
        let residuals = DMatrix::from_vec(count, rows, targets);
        Ok((Self { places, residuals, unit_places, members, variances }, directions.transpose()))
    }

    /// Brings each target to mean 0 and deviation 1, and returns its statistics.
    fn standardize(&mut self) -> Vec<Moments> {
        let targets = Moments::of_columns(&self.residuals.transpose());
        let scaler = nn_core::Scaler::standard(&targets);
        self.residuals =
            self.residuals.map_with_location(|target, _, value| scaler.scale(target, value));
        targets
    }

    /// Subtracts a ridge regression, and returns its slopes, a column for each target.
    ///
    /// The directions are uncorrelated, so each slope stands alone. Generalised cross-validation
    /// (Golub, Heath and Wahba, 1979) sets each target's penalty.
    fn remove_trend(&mut self) -> DMatrix<f64> {
        let rows = self.places.ncols() as f64;
        let mut slopes =
            product(Operand::of(&self.places), Operand::of(&self.residuals).transposed()) / rows;
        for mut covariances in slopes.column_iter_mut() {
            let error = |penalty: &f64| {
                let (mut unexplained, mut freedom) = (1.0, rows - 1.0);
                for (covariance, variance) in covariances.iter().zip(&self.variances) {
                    let kept = variance / (variance + penalty);
                    unexplained -= covariance * covariance / variance * kept * (2.0 - kept);
                    // Counting each slope somewhat dearer guards against interpolating few rows.
                    freedom -= 1.4 * kept;
                }
                if freedom > 0.0 {
                    unexplained.max(1e-15) / (freedom * freedom)
                } else {
                    f64::INFINITY
                }
            };
            let penalties = (0..34).map(|step| 1e3 * 10f64.powf(-0.5 * f64::from(step)));
            let penalty =
                penalties.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or_default();
            covariances
                .iter_mut()
                .zip(&self.variances)
                .for_each(|(slope, variance)| *slope /= variance + penalty);
        }
        self.residuals -= product(Operand::of(&slopes).transposed(), Operand::of(&self.places));
        slopes
    }

    /// A unit's weighted least-squares problem. Its features are 1 and the place less the unit's.
    fn problem(&self, unit: usize) -> Problem {
        let (members, size) = (&self.members[unit], self.variances.len() + 1);
        let features = DMatrix::from_fn(size, members.len(), |feature, member| match feature {
            0 => 1.0,
            _ => {
                self.places[(feature - 1, members[member].0)]
                    - self.unit_places[(feature - 1, unit)]
            }
        });
        let mut weighted = features.clone();
        weighted.column_iter_mut().zip(members).for_each(|(mut row, &(_, share))| row *= share);
        let residuals = self.residuals.select_columns(members.iter().map(|(row, _)| row));
        let times =
            |other: &DMatrix<f64>| product(Operand::of(&weighted), Operand::of(other).transposed());
        Problem { gram: times(&features), moments: times(&residuals), features }
    }

    /// A column for each target: the unit's level, and then its slopes.
    fn local_fit(&self, unit: usize, penalty: &[f64]) -> DMatrix<f64> {
        let problem = self.problem(unit);
        problem.inverse(penalty) * problem.moments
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
            let problem = self.problem(unit);
            let features = problem.features.select_columns(&judges);
            for (at, penalty) in penalties.iter().enumerate() {
                let solved =
                    product(Operand::of(&problem.inverse(penalty)), Operand::of(&features));
                for (judge, &member) in judges.iter().enumerate() {
                    let ((row, share), solved) = (members[member], solved.column(judge));
                    let leverage =
                        share * dot(solved.as_slice(), features.column(judge).as_slice());
                    for target in 0..count {
                        let fitted =
                            dot(solved.as_slice(), problem.moments.column(target).as_slice());
                        let error =
                            (self.residuals[(target, row)] - fitted) / (1.0 - leverage).max(1e-9);
                        errors[(at * count + target, judge)] = share * error;
                    }
                }
            }
        }
        (judges.into_iter().map(|member| members[member].0).collect(), errors)
    }
}

struct Problem {
    /// A column for each member.
    features: DMatrix<f64>,
    gram: DMatrix<f64>,
    /// The weighted sums of each feature times each target.
    moments: DMatrix<f64>,
}

impl Problem {
    /// The inverse of the penalised Gram matrix, or zeros, which keep the trend, if it has none.
    fn inverse(&self, penalty: &[f64]) -> DMatrix<f64> {
        let mut cholesky = nn_core::linalg::Cholesky::default();
        if cholesky.factor(&self.gram, |feature| penalty[feature]).is_err() {
            return DMatrix::zeros(penalty.len(), penalty.len());
        }
        let factor = cholesky.inverse_factor();
        product(Operand::of(&factor).transposed(), Operand::of(&factor))
    }
}
