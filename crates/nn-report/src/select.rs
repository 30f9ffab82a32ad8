//! Choosing what to show of many things.

/// At most `most` positions below `count`, evenly spaced.
pub(crate) fn spaced(count: usize, most: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let kept = count.min(most);
    (0..kept).map(move |at| at * count / kept)
}

/// The positions of the `most` greatest scores, greatest first. Ties keep their order.
pub(crate) fn greatest(scores: impl IntoIterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut ranked: Vec<(usize, f64)> = scores.into_iter().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(most).map(|(at, _)| at).collect()
}

/// The position of the greatest score, the first in a tie.
pub(crate) fn top(scores: impl IntoIterator<Item = f64>) -> usize {
    scores.into_iter().enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |(at, _)| at)
}

/// The positions of the `most` greatest scores, in rising order.
pub(crate) fn greatest_in_order(scores: impl IntoIterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut chosen = greatest(scores, most);
    chosen.sort_unstable();
    chosen
}

/// The points of a line. Of a long one, only each stretch's lowest and highest, so that no peak is lost.
pub(crate) fn envelope(count: usize, point: impl Fn(usize) -> [f64; 2]) -> Vec<[f64; 2]> {
    const STRETCHES: usize = 1_000;
    let length = count.div_ceil(STRETCHES).max(1);
    let extremes = |start: usize| {
        let known = (start..count.min(start + length)).filter(|&at| !point(at)[1].is_nan());
        let by_height = |a: &usize, b: &usize| point(*a)[1].total_cmp(&point(*b)[1]);
        let [low, high] = [known.clone().min_by(by_height), known.max_by(by_height)]
            .map(|at| at.unwrap_or(start));
        [low.min(high), low.max(high)]
    };
    let mut kept: Vec<usize> = (0..count).step_by(length).flat_map(extremes).collect();
    kept.dedup();
    kept.into_iter().map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_keeps_its_one_peak_and_a_short_one_everything() {
        let line = envelope(100_000, |at| [at as f64, f64::from(at == 54_321)]);
        assert!(line.len() <= 2_000 && line.contains(&[54_321.0, 1.0]));
        assert_eq!(envelope(3, |at| [at as f64, 5.0]), [[0.0, 5.0], [1.0, 5.0], [2.0, 5.0]]);
    }
}
