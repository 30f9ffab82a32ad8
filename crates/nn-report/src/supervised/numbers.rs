//! How well numeric targets are predicted.

use super::Evidence;
use crate::chart::{Axis, Color, Drawing, Key, Mark, Pen, Plot, Point, panel_layout};
use crate::page::Figure;
use crate::select::spaced;
use crate::words::omission;

const MOST_TARGETS: usize = 12;
/// In all the panels of one figure.
const MOST_POINTS: usize = 3_600;

/// A scatter plot for each target. `frame` makes the plot for some `[actual, predicted]` pairs, and
/// `place` turns a pair into a point.
fn panels(
    evidence: &Evidence,
    names: &[String],
    guide: &str,
    place: fn(Point) -> Point,
    frame: impl Fn(Point, &str, &[Point]) -> Plot,
) -> Option<(Drawing, String)> {
    let shown = names.len().min(MOST_TARGETS);
    let rows = spaced(evidence.rows(), MOST_POINTS / shown.max(2));
    let ((columns, size), count) = (panel_layout(shown), rows.len());
    let panel = |(target, name): (usize, &String)| {
        let points: Vec<Point> =
            rows.clone().map(|row| place(evidence.pair(row, target))).collect();
        // Small panels have no room for the name on both axes.
        let mut plot = frame(size, if shown == 1 { name } else { "" }, &points);
        plot.marks(points, Mark::series(0).among(count));
        if shown == 1 { plot.drawing } else { plot.drawing.headed(name) }
    };
    let keys = [
        (Key::Mark(Mark::dot(Color::BLUE, 3.5)), evidence.key(count)),
        (Key::Line(Pen::GUIDE), guide.to_owned()),
    ];
    let drawing = Drawing::grid(names.iter().enumerate().take(shown).map(panel), columns);
    let remarks = evidence.caveat.to_owned() + &omission(shown, names.len(), "target", "the first");
    (count > 0).then(|| (drawing.with_legend(keys), remarks))
}

pub(super) fn predicted_against_actual(evidence: &Evidence, names: &[String]) -> Option<Figure> {
    let frame = |size, name: &str, points: &[Point]| {
        let axis = |role: &str| {
            Axis::around(format!("{role} {name}").trim_end(), points.iter().flatten().copied())
        };
        let diagonal = axis("").ends.map(|end| [end; 2]);
        let mut plot = Plot::new(size, axis("actual"), axis("predicted"));
        plot.line(diagonal, Pen::GUIDE);
        plot
    };
    let (drawing, remarks) = panels(evidence, names, "a perfect prediction", |pair| pair, frame)?;
    let caption = format!("The nearer the diagonal, the better. {remarks}");
    Some(Figure::new(
        "predicted-against-actual",
        evidence.title("Predicted against actual"),
        caption,
        drawing,
    ))
}

pub(super) fn residuals(evidence: &Evidence, names: &[String]) -> Option<Figure> {
    let frame = |size, name: &str, points: &[Point]| {
        let x = Axis::around(
            format!("predicted {name}").trim_end(),
            points.iter().map(|point| point[0]),
        );
        let y = Axis::around(
            "actual − predicted",
            points.iter().flat_map(|point| [point[1], -point[1]]),
        );
        let mut plot = Plot::new(size, x, y);
        plot.horizontal(0.0, Pen::GUIDE);
        plot
    };
    let place = |[actual, predicted]: Point| [predicted, actual - predicted];
    let (drawing, remarks) = panels(evidence, names, "no error", place, frame)?;
    let caption =
        format!("An even band is good; a curve is a pattern that the model missed. {remarks}");
    Some(Figure::new("residuals", evidence.title("Residuals"), caption, drawing))
}
