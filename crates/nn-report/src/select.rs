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

/// The same positions in rising order.
pub(crate) fn greatest_in_order(scores: impl IntoIterator<Item = f64>, most: usize) -> Vec<usize> {
    let mut chosen = greatest(scores, most);
    chosen.sort_unstable();
    chosen
}
