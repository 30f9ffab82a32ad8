//! Dropout (Srivastava and others, 2014), with masks that are computed rather than drawn.

use nn_core::{Lines, Real, vectorized};

/// The masks of one update. Each cell's fate is a hash of its place, so it does not depend on how
/// the rows are split, and a vector of them costs a few instructions.
#[derive(Debug, Clone, Copy)]
pub(super) struct Dropout {
    /// The share of hidden outputs that are silenced.
    pub(super) share: f64,
    pub(super) key: u32,
}

impl Dropout {
    /// Silences some of a layer's outputs, and scales the others to keep their mean. `first_row`
    /// is where the block starts in its batch.
    pub(super) fn apply<T: Real>(
        self,
        layer: usize,
        first_row: usize,
        values: &mut Lines<T>,
        slopes: &mut Lines<T>,
    ) {
        let (threshold, scale) =
            ((self.share * 2f64.powi(32)) as u32, T::of(1.0 / (1.0 - self.share)));
        let layer_key = hash(self.key.wrapping_add(hash(layer as u32 + 1)));
        vectorized(
            #[inline(always)]
            || {
                for unit in 0..slopes.count() {
                    let start = hash(layer_key ^ unit as u32).wrapping_add(first_row as u32);
                    let cells = values.line_mut(unit).iter_mut().zip(slopes.line_mut(unit));
                    let mut place = start;
                    for (value, slope) in cells {
                        let factor = if hash(place) < threshold { T::zero() } else { scale };
                        (*value, *slope) = (*value * factor, *slope * factor);
                        place = place.wrapping_add(1);
                    }
                }
            },
        );
    }
}

/// The finaliser of MurmurHash3, without the last shift, which leaves the high bits as they are.
#[inline(always)]
fn hash(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35)
}
