//! Quick summaries of a column.

/// The extremes of a column, and how much of it is missing.
pub(super) struct Spread {
    pub(super) least: f64,
    pub(super) greatest: f64,
    pub(super) missing: usize,
}

impl Spread {
    pub(super) fn of(values: &[f64]) -> Self {
        // Separate lanes and plain comparisons, which skip NaN, let the loop use vectors.
        const LANES: usize = 8;
        let (mut least, mut greatest) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        let mut add = |block: &[f64]| {
            for ((least, greatest), &value) in least.iter_mut().zip(&mut greatest).zip(block) {
                *least = if value < *least { value } else { *least };
                *greatest = if value > *greatest { value } else { *greatest };
            }
        };
        let (blocks, rest) = values.as_chunks::<LANES>();
        blocks.iter().for_each(|block| add(block));
        add(rest);
        Self {
            least: least.into_iter().fold(f64::INFINITY, f64::min),
            greatest: greatest.into_iter().fold(f64::NEG_INFINITY, f64::max),
            missing: count_missing(values),
        }
    }
}

pub(super) fn count_missing(values: &[f64]) -> usize {
    values.iter().filter(|value| value.is_nan()).count()
}

/// The values that are not missing: all, or about `most` from all over the column.
pub(super) fn present_sample(values: &[f64], missing: usize, most: usize) -> Vec<f64> {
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
            return sample;
        }
    }
    if missing == 0 { values.to_vec() } else { values.iter().copied().filter(is_present).collect() }
}

/// The median of `values`, which it reorders, or 0 if there are none.
pub(super) fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let is_odd = values.len() % 2 == 1;
    let (below, &mut middle, _) = values.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if is_odd { middle } else { Spread::of(below).greatest.midpoint(middle) }
}

/// The quantile of `sorted` at `share`, interpolated between its values.
pub(super) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + rank.fract() * (above - below)
}
