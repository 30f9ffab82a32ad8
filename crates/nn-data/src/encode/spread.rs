//! Quick summaries of a column.

use std::borrow::Cow;

use nn_core::vectorized;

/// Row `r` belongs to lane `r % LANES`. Separate lanes let a loop use vectors.
pub(super) const LANES: usize = 32;

/// The extremes in each lane of a column. Those of a lane with no value are infinite.
pub(super) struct Spread {
    pub(super) lows: [f64; LANES],
    pub(super) highs: [f64; LANES],
}

impl Spread {
    pub(super) fn of(values: &[f64]) -> Self {
        let (blocks, rest) = values.as_chunks::<LANES>();
        vectorized(
            #[inline(always)]
            || {
                let mut spread =
                    Self { lows: [f64::INFINITY; LANES], highs: [f64::NEG_INFINITY; LANES] };
                for block in blocks {
                    spread.add(block);
                }
                let mut last = [f64::NAN; LANES];
                last[..rest.len()].copy_from_slice(rest);
                spread.add(&last);
                spread
            },
        )
    }

    #[inline(always)]
    fn add(&mut self, block: &[f64; LANES]) {
        // Plain comparisons skip NaN.
        for ((low, high), &value) in self.lows.iter_mut().zip(&mut self.highs).zip(block) {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }

    pub(super) fn least(&self) -> f64 {
        self.lows.into_iter().fold(f64::INFINITY, f64::min)
    }

    pub(super) fn greatest(&self) -> f64 {
        self.highs.into_iter().fold(f64::NEG_INFINITY, f64::max)
    }
}

/// The number of `values` that pass `test`.
pub(super) fn count(values: &[f64], test: impl Fn(f64) -> bool) -> usize {
    vectorized(
        #[inline(always)]
        || values.iter().map(|&value| usize::from(test(value))).sum(),
    )
}

/// The values that are not missing: all, or about `most` from all over the column.
pub(super) fn present_sample(values: &[f64], missing: usize, most: usize) -> Cow<'_, [f64]> {
    let present = values.len() - missing;
    let is_present = |value: &f64| !value.is_nan();
    if present > most {
        // Steps of the golden ratio cover the rows evenly, and keep time with no period in them.
        let draws = most as u64 * values.len() as u64 / present as u64;
        let row = |draw: u64| {
            (u128::from(draw.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * values.len() as u128) >> 64
        };
        let sample: Vec<_> =
            (0..draws).map(|draw| values[row(draw) as usize]).filter(is_present).collect();
        if !sample.is_empty() {
            return sample.into();
        }
    }
    if missing == 0 { values.into() } else { values.iter().copied().filter(is_present).collect() }
}

/// The median of `values`, or 0 if there are none.
pub(super) fn median(values: &[f64]) -> f64 {
    // Integers compare faster. This mapping keeps the order, and is its own inverse.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let value = |key: i64| f64::from_bits(flip(key) as u64);
    let mut keys: Vec<_> = values.iter().map(|value| flip(value.to_bits() as i64)).collect();
    if keys.is_empty() {
        return 0.0;
    }
    let (below, &mut middle, _) = keys.select_nth_unstable(values.len() / 2);
    let lower = values.len().is_multiple_of(2).then(|| below.iter().copied().max()).flatten();
    lower.map_or(value(middle), |lower| value(lower).midpoint(value(middle)))
}

/// The quantile of `sorted` at `share`, interpolated between its values.
pub(super) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + rank.fract() * (above - below)
}
