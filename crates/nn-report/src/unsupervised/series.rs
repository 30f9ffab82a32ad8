//! Inputs that are numbered in a row, as the bands of a spectrum are.

/// The runs of digits in a name, read as numbers.
pub(super) fn numbers_in(name: &str) -> impl Iterator<Item = f64> {
    name.split(|c: char| !c.is_ascii_digit() && c != '.').filter_map(|run| run.parse().ok())
}

/// Whether there are enough names, which differ only in numbers, of which the first rises or falls.
pub(super) fn is_series(names: &[String]) -> bool {
    const LEAST: usize = 8;
    let stem = |name: &String| name.replace(|c: char| c.is_ascii_digit() || c == '.', "");
    let numbers: Vec<f64> = names.iter().filter_map(|name| numbers_in(name).next()).collect();
    names.len() >= LEAST
        && numbers.len() == names.len()
        && names.iter().all(|name| stem(name) == stem(&names[0]))
        && (numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_are_a_series_but_pixels_and_words_are_not() {
        let names = |name: fn(usize) -> String| (0..12).map(name).collect::<Vec<_>>();
        assert!(is_series(&names(|at| format!("nm_{}", 850.0 + 2.5 * at as f64))));
        assert!(is_series(&names(|at| format!("{}", 4000 - at))));
        assert!(!is_series(&names(|at| format!("r{}c{}", at / 4, at % 4))));
        assert!(!is_series(&names(|at| format!("{}{at}", ["flow", "head"][at % 2]))));
    }
}
