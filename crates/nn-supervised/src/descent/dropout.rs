//! Dropout (Srivastava and others, 2014), with masks that are computed rather than drawn.

use nn_core::Real;

/// The masks of one update. Each cell's fate is a hash of its place, so it does not depend on how
/// the rows are split, and a vector of them costs a few instructions.
#[derive(Debug, Clone, Copy)]
pub(super) struct Dropout {
    /// The share of hidden outputs that are silenced.
    pub(super) share: f64,
    pub(super) key: u32,
}

impl Dropout {
    /// What multiplies a layer's output for a unit and a row: zero, or as much as keeps the mean.
    /// `first_row` is where the block starts in its batch.
    pub(super) fn mask<T: Real>(
        self,
        layer: usize,
        first_row: usize,
    ) -> impl Fn(usize, usize) -> T + Copy {
        /// `2³²` over the golden ratio, whose multiples lie as far apart as any can.
        const UNIT_STEP: u32 = 0x9e37_79b9;
        let threshold = (self.share * 2f64.powi(32)) as u32;
        let scale = T::of(1.0 / (1.0 - self.share));
        let first = hash(self.key ^ hash(layer as u32)).wrapping_add(first_row as u32);
        #[inline(always)]
        move |unit, row| {
            let place =
                first.wrapping_add(UNIT_STEP.wrapping_mul(unit as u32)).wrapping_add(row as u32);
            if hash(place) < threshold { T::zero() } else { scale }
        }
    }
}

/// The finaliser of MurmurHash3, without the last shift, which leaves the high bits as they are.
#[inline(always)]
fn hash(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_keep_the_mean_and_neighbours_are_independent() {
        let mask = |key, layer| Dropout { share: 0.25, key }.mask::<f64>(layer, 0);
        let mean = |term: &dyn Fn(usize, usize) -> f64| {
            (0..1 << 16).map(|cell| term(cell >> 8, cell & 255)).sum::<f64>() / 65_536.0
        };
        let ours = mask(1, 0);
        let means = [
            mean(&ours),
            mean(&|unit, row| 4.0 * f64::from(ours(unit, row) == 0.0)),
            mean(&|unit, row| ours(unit, row) * ours(unit, row + 1)),
            mean(&|unit, row| ours(unit, row) * ours(unit + 1, row)),
            mean(&|unit, row| ours(unit, row) * mask(1, 1)(unit, row)),
            mean(&|unit, row| ours(unit, row) * mask(2, 0)(unit, row)),
        ];
        assert!(means.iter().all(|mean| (mean - 1.0).abs() < 0.02), "{means:?}");
    }
}
