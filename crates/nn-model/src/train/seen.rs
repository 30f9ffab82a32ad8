//! Recognising rows that a model has learned from, so that they are never called new.
//!
//! A sketch is the least few hashes of a set of rows. Those are an even sample of the set, and the
//! same sample in every table that holds it.

use nn_core::parallel::blocks;
use nn_core::vectorized;

use super::encoded::selected;
use super::problem::Part;

const SKETCH_LEN: usize = 64;

/// A hash of each row's inputs and targets. Sketches are saved, so this formula is part of the format.
fn hashes(part: Part) -> Vec<u32> {
    /// Rows whose states stay in the nearest cache while every column passes.
    const BLOCK_ROWS: usize = 2_048;
    let (mut hashes, selection) = (Vec::with_capacity(part.rows.len()), part.selection());
    part.problem.with_all_columns(|columns| {
        for block in blocks(0..part.rows.len(), BLOCK_ROWS) {
            let (mut states, mut room) = (vec![0u64; block.len()], vec![0.0; block.len()]);
            for column in columns {
                let values = selected(column, selection, block.clone(), &mut room);
                vectorized(
                    #[inline(always)]
                    || {
                        states
                            .iter_mut()
                            .zip(values)
                            .for_each(|(state, &x)| *state = mix(*state, x))
                    },
                );
            }
            hashes.extend(states.iter().map(|state| (state >> 32) as u32));
        }
    });
    hashes
}

#[inline(always)]
fn mix(state: u64, value: f64) -> u64 {
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let mixed = (state ^ bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

/// The sketch of `part`, and of the rows of an `earlier` sketch.
pub(super) fn sketch(part: Part, earlier: &[u32]) -> Vec<u32> {
    let mut least = hashes(part);
    least.extend(earlier);
    if least.len() > SKETCH_LEN {
        least.select_nth_unstable(SKETCH_LEN);
        least.truncate(SKETCH_LEN);
    }
    least.sort_unstable();
    least.dedup();
    least
}

/// Whether more than a few of `part`'s rows are among those of `sketch`, as far as that can tell.
pub(super) fn has_seen(sketch: &[u32], part: Part) -> bool {
    /// A share of repeats that hardly flatters an error.
    const FEW: f64 = 0.25;
    let Some(&greatest) = sketch.last() else { return false };
    let comparable: Vec<u32> = hashes(part).into_iter().filter(|&hash| hash <= greatest).collect();
    comparable.iter().filter(|hash| sketch.contains(hash)).count() as f64
        > FEW * comparable.len() as f64
}
