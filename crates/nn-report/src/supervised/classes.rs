//! How well classes are told apart: the confusion table, ROC curves and calibration.

use nn_model::Scores;
use nn_model::summary::whole;

use super::Evidence;
use crate::chart::{Axis, Color, FULL, HALF, Key, Mark, Pen, Plot, Point, Shades};
use crate::page::Figure;
use crate::select::{greatest_in_order, spaced, top};
use crate::words::omission;

pub(super) fn confusion(evidence: &Evidence, names: &[String]) -> Option<Figure> {
    const MOST_CLASSES: usize = 30;
    let Scores::Classes(scores) = &evidence.metrics.scores else { return None };
    let counts = &scores.confusion;
    let totals: Vec<usize> = counts.iter().map(|row| row.iter().sum()).collect();
    let mistakes = |class: usize| {
        let given: usize = counts.iter().map(|row| row[class]).sum();
        (totals[class] + given - 2 * counts[class][class]) as f64
    };
    let shown = greatest_in_order((0..names.len()).map(mistakes), MOST_CLASSES);
    let axis = |title| Axis::names(title, shown.iter().map(|&class| &names[class]));
    let size = if shown.len() <= 12 { HALF } else { [FULL, 150.0 + 17.0 * shown.len() as f64] };
    let mut plot = Plot::new(size, axis("predicted class"), axis("actual class").reversed());
    let title = format!("% of the actual class; {}", evidence.key(evidence.metrics.rows));
    let shades = Shades::amount(Axis::exact(&title, [0.0, 100.0]));
    plot.table([shown.len(); 2], |column, row| {
        let (count, total) = (counts[shown[row]][shown[column]], totals[shown[row]].max(1));
        (
            shades.of(100.0 * count as f64 / total as f64),
            if count > 0 { whole(count) } else { String::new() },
        )
    });
    let caption = format!(
        "Counts off the diagonal are mistakes. {}{}",
        evidence.caveat,
        omission(shown.len(), names.len(), "class", "those most often mistaken")
    );
    Some(Figure::new(
        "confusion",
        evidence.title("Confusion"),
        caption,
        plot.drawing.with_shades(&shades),
    ))
}

/// The corners of the curve of true against false positives, from `[is a member, probability]`
/// pairs. Tied probabilities make one slanted step. There is none if all or none are members.
fn roc_curve(mut pairs: Vec<Point>) -> Option<Vec<Point>> {
    pairs.sort_unstable_by(|a, b| b[1].total_cmp(&a[1]));
    let members: f64 = pairs.iter().map(|pair| pair[0]).sum();
    let others = pairs.len() as f64 - members;
    let (mut curve, mut passed) = (vec![[0.0; 2]], [0.0; 2]);
    for tied in pairs.chunk_by(|a, b| a[1] == b[1]) {
        let found: f64 = tied.iter().map(|pair| pair[0]).sum();
        passed = [passed[0] + tied.len() as f64 - found, passed[1] + found];
        let point = [passed[0] / others, passed[1] / members];
        if let [.., before, last] = curve[..]
            && (0..2).any(|axis| before[axis] == last[axis] && last[axis] == point[axis])
        {
            curve.pop();
        }
        curve.push(point);
    }
    (members > 0.0 && others > 0.0).then_some(curve)
}

fn area_under(curve: &[Point]) -> f64 {
    curve.windows(2).map(|ends| (ends[1][0] - ends[0][0]) * (ends[0][1] + ends[1][1]) / 2.0).sum()
}

/// A plot of shares against shares, with its diagonal.
fn unit_square(x: &str, y: &str) -> Plot {
    let mut plot = Plot::new(HALF, Axis::around(x, [0.0, 1.0]), Axis::around(y, [0.0, 1.0]));
    plot.line([[0.0; 2], [1.0; 2]], Pen::GUIDE);
    plot
}

pub(super) fn roc(evidence: &Evidence, names: &[String]) -> Option<Figure> {
    const MOST_CURVES: usize = 6;
    const MOST_CORNERS: usize = 600;
    /// The curve of a class with fewer rows is mostly luck, so it gives way to the others.
    const TELLING_ROWS: f64 = 10.0;
    // The two curves of two classes are mirror images.
    let classes = usize::from(names.len() == 2)..names.len();
    let curve =
        |class| roc_curve((0..evidence.rows()).map(|row| evidence.pair(row, class)).collect());
    let curves: Vec<_> = classes.filter_map(|class| Some((class, curve(class)?))).collect();
    let hardness = |(class, curve): &(usize, Vec<Point>)| {
        let members: f64 = (0..evidence.rows()).map(|row| evidence.pair(row, *class)[0]).sum();
        f64::from(members >= TELLING_ROWS) - area_under(curve)
    };
    let shown = greatest_in_order(curves.iter().map(hardness), MOST_CURVES);
    let mut plot =
        unit_square("share of the other rows taken for the class", "share of the class found");
    let mut keys = Vec::new();
    for (series, (class, curve)) in shown.iter().map(|&at| &curves[at]).enumerate() {
        let corners = spaced(curve.len(), MOST_CORNERS).map(|at| curve[at]);
        plot.line(corners.chain([[1.0; 2]]), Pen::series(series));
        keys.push((
            Key::Line(Pen::series(series)),
            format!("{} (AUC {:.3})", names[*class], area_under(curve)),
        ));
    }
    keys.push((Key::Line(Pen::GUIDE), "guessing".to_owned()));
    let caption = format!(
        "The nearer the top left corner, the better a class stands out from the rest.{}",
        omission(shown.len(), curves.len(), "class", "the hardest of those with enough rows")
    );
    let drawing = plot.drawing.with_legend(keys).with_note(&evidence.key(evidence.rows()));
    (!shown.is_empty()).then(|| Figure::new("roc", evidence.title("ROC"), caption, drawing))
}

/// Wilson's 95% interval for a share that was seen in `count` rows.
fn share_interval(share: f64, count: f64) -> [f64; 2] {
    let spread = 1.96 * 1.96 / count;
    let half = (spread * share * (1.0 - share) + spread * spread / 4.0).sqrt();
    [-half, half].map(|offset| (share + spread / 2.0 + offset) / (1.0 + spread))
}

pub(super) fn calibration(evidence: &Evidence, names: &[String]) -> Option<Figure> {
    const BINS: usize = 10;
    let is_binary = names.len() == 2;
    let mut bins = vec![Vec::new(); BINS];
    for row in 0..evidence.rows() {
        let probabilities = (0..names.len()).map(|class| evidence.pair(row, class)[1]);
        let pair = evidence.pair(row, if is_binary { 1 } else { top(probabilities) });
        bins[((pair[1] * BINS as f64) as usize).min(BINS - 1)].push(pair);
    }
    let mut plot = match is_binary {
        true => unit_square(
            &format!("predicted probability of {}", names[1]),
            "share of rows in that class",
        ),
        false => {
            unit_square("probability given to the predicted class", "share of rows that were right")
        }
    };
    let whisker = Pen::new(Color::BLUE.tint(), 3.0);
    for bin in bins.iter().filter(|bin| !bin.is_empty()) {
        let count = bin.len() as f64;
        let [share, claimed] =
            [0, 1].map(|at| bin.iter().map(|pair| pair[at]).sum::<f64>() / count);
        plot.line(share_interval(share, count).map(|end| [claimed, end]), whisker);
        plot.marks([[claimed, share]], Mark::series(0));
    }
    let keys = [
        (Key::Mark(Mark::series(0)), "rows of similar probability"),
        (Key::Line(whisker), "95% interval"),
        (Key::Line(Pen::GUIDE), "as claimed"),
    ];
    let caption =
        "Where the intervals cover the diagonal, the probabilities can be taken at their word.";
    let drawing = plot.drawing.with_legend(keys).with_note(&evidence.key(evidence.rows()));
    (evidence.rows() > 0)
        .then(|| Figure::new("calibration", evidence.title("Calibration"), caption, drawing))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_area_under_the_curve_counts_a_tie_as_half() {
        let pairs = vec![[0.0, 0.2], [0.0, 0.4], [0.0, 0.6], [1.0, 0.6], [1.0, 0.9]];
        let curve = roc_curve(pairs).unwrap();
        assert_eq!(curve, [[0.0, 0.0], [0.0, 0.5], [1.0 / 3.0, 1.0], [1.0, 1.0]]);
        assert!((area_under(&curve) - 5.5 / 6.0).abs() < 1e-14);
        assert_eq!(roc_curve(vec![[1.0, 0.3], [1.0, 0.7]]), None);
    }

    #[test]
    fn five_of_ten_has_the_tabulated_interval() {
        let [low, high] = share_interval(0.5, 10.0);
        assert!((low - 0.2366).abs() < 1e-4 && (high - 0.7634).abs() < 1e-4);
    }
}
