//! Outputs from the winners that the inputs alone choose.

use nn_core::nalgebra::DMatrix;

use super::wanted::Wanted;
use crate::map::nearest_among;
use crate::{Error, Map};

/// The mean target of the rows that each unit wins, unit after unit.
pub(super) fn mean_targets(
    map: &Map,
    inputs: &DMatrix<f64>,
    wanted: Wanted,
) -> Result<Vec<f64>, Error> {
    let (units, count) = (map.grid().units(), wanted.count);
    let (mut outputs, mut wins) = (vec![0.0; units * count], vec![0usize; units]);
    for (row, placement) in map.predict(inputs)?.into_iter().enumerate() {
        if let Some(placement) = placement {
            wanted.add_to(row, &mut outputs[placement.unit * count..]);
            wins[placement.unit] += 1;
        }
    }
    for (outputs, &wins) in outputs.chunks_exact_mut(count).zip(&wins) {
        outputs.iter_mut().for_each(|output| *output /= wins.max(1) as f64);
    }
    Ok(lend_to_idle_units(map, &outputs, |unit| wins[unit] > 0))
}

/// Gives a unit that won no row the outputs of the nearest that did. Some unit must have won.
pub(super) fn lend_to_idle_units(
    map: &Map,
    outputs: &[f64],
    won: impl Fn(usize) -> bool,
) -> Vec<f64> {
    let units = map.grid().units();
    let (winners, count): (Vec<usize>, _) =
        ((0..units).filter(|&unit| won(unit)).collect(), outputs.len() / units);
    let lenders = nearest_among(map.compared_weights(), &map.parts().space, &winners);
    lenders.into_iter().flat_map(|at| &outputs[winners[at] * count..][..count]).copied().collect()
}
