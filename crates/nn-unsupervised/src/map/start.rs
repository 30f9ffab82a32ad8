//! The weights with which a map starts.

use nn_core::nalgebra::DMatrix;
use nn_core::random::derive_seed;
use nn_core::{Moments, check};

use super::source::{Answer, Frame, MapSource, Request};
use super::{Grid, Init};
use crate::Error;
use crate::principal;
use crate::rows::{check_filled, random_directions, read_scaled};

/// The starting weights, unit after unit, in the map's space.
pub(super) fn weights(
    (init, seed): (&Init, u64),
    grid: Grid,
    frame: &Frame,
    source: &mut dyn MapSource,
) -> Result<Vec<f64>, Error> {
    let seed = derive_seed(seed, 0);
    let mut weights = match init {
        Init::Pca => frame.leave(&on_principal_plane(grid, frame, source)?),
        Init::Sample => frame.leave(&at_samples(grid.units(), seed, frame, source)?),
        Init::Random => random_directions(grid.units(), frame.columns(), seed),
        Init::Weights(given) => {
            check::count("rows of starting weights", grid.units(), given.nrows())?;
            check::count("columns of starting weights", frame.columns(), given.ncols())?;
            check_filled("starting weights", given)?;
            let mut weights = Vec::new();
            read_scaled(given, 0..given.nrows(), &frame.space.scaler, &mut weights);
            weights
        }
    };
    frame.space.normalize_units(&mut weights);
    Ok(weights)
}

/// The mean of the rows, and their number.
fn mean(frame: &Frame, source: &mut dyn MapSource) -> Result<(Vec<f64>, f64), Error> {
    let mut mean = vec![0.0; frame.columns()];
    let sums = source.sums(frame, mean.clone())?;
    sums.write_means(&mut mean);
    Ok((mean, sums.hits().sum()))
}

/// The grid's longer side follows the widest direction, and the units spread as the rows do.
fn on_principal_plane(
    grid: Grid,
    frame: &Frame,
    source: &mut dyn MapSource,
) -> Result<Vec<f64>, Error> {
    let (mean, rows) = mean(frame, source)?;
    let components = principal::leading(mean.len(), 2, |basis| {
        let directions = basis.as_slice().to_vec();
        match source.answer(&Request::Scatter {
            frame: frame.clone(),
            mean: mean.clone(),
            directions,
        })? {
            Answer::Scatter(sums) if sums.len() == basis.len() => {
                Ok(DMatrix::from_vec(basis.nrows(), basis.ncols(), sums) / rows)
            }
            _ => Err(Error::WrongAnswer),
        }
    })?;
    let mut weights = mean.repeat(grid.units());
    let axes = if grid.columns() >= grid.rows() { [0, 1] } else { [1, 0] };
    let along = components.directions.column_iter().zip(&components.variances);
    for (axis, (direction, variance)) in axes.into_iter().zip(along) {
        let places: Vec<f64> = (0..grid.units()).map(|unit| grid.position(unit)[axis]).collect();
        let spread = Moments::of(&places);
        if [grid.columns(), grid.rows()][axis] > 1 {
            for (unit, place) in weights.chunks_exact_mut(mean.len()).zip(places) {
                let step = (place - spread.mean) / spread.deviation * variance.sqrt();
                unit.iter_mut()
                    .zip(direction.as_slice())
                    .for_each(|(weight, part)| *weight += step * part);
            }
        }
    }
    Ok(weights)
}

/// A row serves again if there are too few, and the mean fills its missing cells.
fn at_samples(
    count: usize,
    seed: u64,
    frame: &Frame,
    source: &mut dyn MapSource,
) -> Result<Vec<f64>, Error> {
    let (mean, _) = mean(frame, source)?;
    match source.answer(&Request::Sample { frame: frame.clone(), count, seed })? {
        Answer::Sample { rows, .. }
            if !rows.is_empty() && rows.iter().all(|(_, row)| row.len() == mean.len()) =>
        {
            let cells = rows.iter().cycle().take(count).flat_map(|(_, row)| row.iter().zip(&mean));
            Ok(cells.map(|(&cell, &mean)| if cell.is_nan() { mean } else { cell }).collect())
        }
        _ => Err(Error::WrongAnswer),
    }
}
