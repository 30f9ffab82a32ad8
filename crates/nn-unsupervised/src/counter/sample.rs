//! The training rows along their principal directions, and the targets' trend over those.

use std::ops::Range;

use nn_core::Moments;
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::{DMatrix, DVector};
use nn_core::nearest::Match;

use super::model::{fill_gaps, ranks_for, shares};
use crate::principal::{self, scatter_times};
use crate::rows::answer_blocks;
use crate::{Error, Map};

pub(super) const MOST_DIRECTIONS: usize = 24;
/// A direction with less than this share of the widest's variance holds only rounding.
const NEGLIGIBLE: f64 = 1e-13;

/// The rows that a unit answers for, and its share in each.
type Members = Vec<(usize, f64)>;

/// The rows that can be mapped, along their principal directions.
pub(super) struct Sample {
    /// A column for each row, about the mean.
    pub(super) places: DMatrix<f64>,
    /// A column for each row: the targets, at first in standard units, and then less the trend.
    pub(super) residuals: DMatrix<f64>,
    /// A column for each unit, like `places`.
    pub(super) unit_places: DMatrix<f64>,
    pub(super) members: Vec<Members>,
    pub(super) variances: Vec<f64>,
}

/// Rows as the network sees them: scaled, with their winners' weights in the missing cells.
struct Filled<'a> {
    map: &'a Map,
    inputs: &'a DMatrix<f64>,
    /// `None` for a row that cannot be mapped.
    winners: Vec<Option<usize>>,
    /// The point about which the rows are given.
    centre: DVector<f64>,
}

impl<'a> Filled<'a> {
    /// The rows about their mean. Also returns each unit's members, as a [`Sample`] has them.
    fn new(
        map: &'a Map,
        neighbours: usize,
        inputs: &'a DMatrix<f64>,
    ) -> Result<(Self, Vec<Members>), Error> {
        let answer = |(row, nearest): (&[f64], &[Match])| {
            map.place(row, nearest[0]).map(|_| Vec::from_iter(shares(nearest, neighbours)))
        };
        let ranks = ranks_for(map, neighbours);
        let (_, answers) =
            map.visit_blocks(inputs, (ranks, 0), |rows, _| Vec::from_iter(rows.map(answer)))?;
        let winners: Vec<_> =
            answers.iter().flatten().map(|units| Some(units.as_ref()?[0].0)).collect();
        let mut members = vec![Vec::new(); map.grid().units()];
        for (row, units) in answers.into_iter().flatten().flatten().enumerate() {
            units.into_iter().for_each(|(unit, share)| members[unit].push((row, share)));
        }
        let mut filled = Self { map, inputs, winners, centre: DVector::zeros(map.inputs()) };
        let ones = |rows: usize| DMatrix::from_element(rows, 1, 1.0);
        let sums = filled.blocks(|cells, rows| product(cells, Operand::of(&ones(rows))));
        filled.centre += sums.into_iter().sum::<DMatrix<f64>>() / filled.mapped().len() as f64;
        Ok((filled, members))
    }

    fn mapped(&self) -> Vec<usize> {
        (0..self.winners.len()).filter(|&row| self.winners[row].is_some()).collect()
    }

    /// Writes those of some `rows` that can be mapped, one after another.
    fn read(&self, rows: Range<usize>, cells: &mut Vec<f64>) {
        self.map.parts().space.read(self.inputs, rows.clone(), cells);
        let (columns, mut end) = (self.centre.len(), 0);
        for (at, &winner) in self.winners[rows].iter().enumerate() {
            let Some(winner) = winner else { continue };
            cells.copy_within(at * columns..(at + 1) * columns, end);
            let row = &mut cells[end..][..columns];
            fill_gaps(row, self.map, winner);
            row.iter_mut().zip(self.centre.as_slice()).for_each(|(cell, centre)| *cell -= centre);
            end += columns;
        }
        cells.truncate(end);
    }

    /// What `answer` gives for each block, which has a column for each of so many rows.
    fn blocks<Answer: Send>(
        &self,
        answer: impl Fn(Operand, usize) -> Answer + Sync,
    ) -> Vec<Answer> {
        let columns = self.centre.len();
        answer_blocks(self.winners.len(), 64 * columns, |block, cells: &mut Vec<f64>| {
            self.read(block, cells);
            answer(
                Operand::by_columns(cells, columns, cells.len() / columns),
                cells.len() / columns,
            )
        })
    }
}

impl Sample {
    /// Also returns the directions, a row for each, scaled so that the widest has variance 1.
    pub(super) fn gather(
        map: &Map,
        neighbours: usize,
        inputs: &DMatrix<f64>,
        wanted: &DMatrix<f64>,
    ) -> Result<(Self, DMatrix<f64>), Error> {
        let (filled, members) = Filled::new(map, neighbours, inputs)?;
        let (columns, mapped) = (map.inputs(), filled.mapped());
        let covariance_times = |basis: &DMatrix<f64>| {
            let scatter =
                scatter_times(inputs.nrows(), basis, |rows, cells| filled.read(rows, cells));
            Ok(scatter / mapped.len() as f64)
        };
        let components = principal::leading(columns, MOST_DIRECTIONS, covariance_times)?;
        let widest = components.variances[0].max(f64::MIN_POSITIVE);
        let mut variances: Vec<f64> =
            components.variances.iter().map(|variance| variance / widest).collect();
        variances[0] = 1.0;
        variances.retain(|&variance| variance > NEGLIGIBLE);
        let size = if components.variances[0] > 0.0 { widest.sqrt().recip() } else { 0.0 };
        let directions = components.directions.columns(0, variances.len()) * size;
        let place = |points: Operand| product(Operand::of(&directions).transposed(), points);
        let places: Vec<Vec<f64>> = filled.blocks(|cells, _| place(cells).data.into());
        let places = DMatrix::from_vec(variances.len(), mapped.len(), places.concat());
        let mut units = DMatrix::from_column_slice(columns, members.len(), map.compared_weights());
        units.column_iter_mut().for_each(|mut unit| unit -= &filled.centre);
        let unit_places = place(Operand::of(&units));
        let residuals = wanted.select_rows(&mapped).transpose();
        Ok((Self { places, residuals, unit_places, members, variances }, directions.transpose()))
    }

    /// Brings each target to mean 0 and deviation 1, and returns its statistics.
    pub(super) fn standardize(&mut self) -> Vec<Moments> {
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
    pub(super) fn remove_trend(&mut self) -> DMatrix<f64> {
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
}
