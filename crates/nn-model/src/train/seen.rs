//! Recognising rows that a model has learned from, so that they are never called new.
//!
//! A sketch is the least few hashes of a set of rows. Those are an even sample of the set, and the
//! same sample in every table that holds it.

use super::problem::Part;

const SKETCH_LEN: usize = 64;

/// A hash of each row's inputs and targets. Sketches are saved, so this formula is part of the format.
fn hashes(part: Part) -> Vec<u32> {
    let mut states = vec![0u64; part.rows.len()];
    part.problem.with_all_columns(|columns| {
        for column in columns {
            for (state, &row) in states.iter_mut().zip(part.rows) {
                let value = column[row as usize];
                let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
                let mixed = (*state ^ bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                *state = mixed ^ mixed >> 29;
            }
        }
    });
    states.into_iter().map(|state| (state >> 32) as u32).collect()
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
