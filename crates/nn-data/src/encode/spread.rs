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

/// All `values`, or enough from all over the column for about `most` not to be missing.
pub(super) fn sample(values: &[f64], missing: usize, most: usize) -> Cow<'_, [f64]> {
    let present = values.len() - missing;
    if present > most {
        let draws = most as u64 * values.len() as u64 / present as u64;
        let sample: Vec<_> = (0..draws).map(|draw| drawn(values, draw)).collect();
        if sample.iter().any(|value| !value.is_nan()) {
            return sample.into();
        }
    }
    values.into()
}

/// Steps of the golden ratio cover the rows evenly, and keep time with no period in them.
fn drawn(values: &[f64], draw: u64) -> f64 {
    let share = u128::from(draw.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    values[((share * values.len() as u128) >> 64) as usize]
}

/// The median of those `values` that are not missing, or 0 if there are none.
pub(super) fn median(values: &[f64]) -> f64 {
    let Some(last) = count(values, |value| !value.is_nan()).checked_sub(1) else { return 0.0 };
    let (lower, upper) = (last / 2, last.div_ceil(2));
    // Counting uses vectors, so it pays to bracket the middle before any value is moved.
    let rank = |pivot: f64| count(values, |value| value < pivot);
    let (mut low, mut high, mut below) = (f64::NEG_INFINITY, f64::INFINITY, 0);
    for pivot in (0..values.len().min(2048) as u64 / 16).map(|draw| drawn(values, draw)) {
        if (low < pivot) & (pivot < high) {
            match rank(pivot) {
                rank if rank <= lower => (low, below) = (pivot, rank),
                rank if rank > upper => high = pivot,
                _ => {}
            }
        }
    }
    let mut middle = between(values, low, high);
    let (before, &mut above, _) = middle.select_nth_unstable_by(upper - below, f64::total_cmp);
    let under = before.iter().copied().reduce(f64::max).filter(|_| lower < upper);
    under.map_or(above, |under| under.midpoint(above))
}

/// The `values` from `low` up to, but without, `high`.
fn between(values: &[f64], low: f64, high: f64) -> Vec<f64> {
    let is_inside = |value: f64| (low <= value) & (value < high);
    // Every value is written, and only those inside are kept, so there is no branch.
    let (mut kept, mut end) = (vec![0.0; count(values, is_inside) + 1], 0);
    for &value in values {
        kept[end] = value;
        end += usize::from(is_inside(value));
    }
    kept.truncate(end);
    kept
}

/// The quantile of `sorted` at `share`, interpolated between its values.
pub(super) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + rank.fract() * (above - below)
}
