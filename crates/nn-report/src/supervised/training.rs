//! What the model was compared with and chosen from, and what more rows would bring.

use nn_model::data::Targets;
use nn_model::summary::{figure, percent};
use nn_model::{Estimate, Trial};

use super::verdict::headline;
use crate::chart::{Axis, Bar, Color, FULL, HALF, Key, Mark, Pen, Plot, Point};
use crate::page::Figure;
use crate::select::{greatest, spaced};
use crate::words::{loss_name, omission};

/// The title of an axis of headline scores, the factor that puts them on it, and which way is up.
fn score_scale(targets: &Targets) -> (String, f64, &'static str) {
    match targets {
        Targets::Classes { .. } => ("accuracy (%) on held-out rows".to_owned(), 100.0, "Longer"),
        _ => (format!("{} on held-out rows", loss_name(targets)), 1.0, "Shorter"),
    }
}

pub(super) fn comparison(targets: &Targets, estimate: &Estimate) -> Figure {
    let (title, factor, better) = score_scale(targets);
    let bars = [
        ("this model", estimate.metrics.headline(), Color::BLUE),
        ("a linear model", estimate.linear, Color::FAINT),
        ("a constant", estimate.constant, Color::FAINT),
    ];
    let bars = bars.map(|(name, score, color)| Bar {
        name: name.to_owned(),
        value: factor * score,
        color,
        note: headline(targets, score),
    });
    let caption = format!("{better} is better. All three were tested on the same held-out rows.");
    Figure::new("comparison", "Beside simpler models", caption, Plot::bars(HALF[0], &title, &bars))
}

pub(super) fn folds(targets: &Targets, estimate: &Estimate) -> Option<Figure> {
    const MOST_FOLDS: usize = 1_000;
    let ((title, factor, _), scores) = (score_scale(targets), &estimate.folds);
    let points: Vec<Point> =
        spaced(scores.len(), MOST_FOLDS).map(|at| [(at + 1) as f64, factor * scores[at]]).collect();
    let pooled = factor * estimate.metrics.headline();
    let x = Axis::around("fold", [0.7, scores.len() as f64 + 0.3]).whole();
    let y = Axis::around(&title, points.iter().map(|point| point[1]).chain([pooled]));
    let mut plot = Plot::new(HALF, x, y);
    plot.horizontal(pooled, Pen::GUIDE);
    plot.marks(points, Mark::series(0).among(scores.len()));
    let drawing = plot.drawing.with_legend([(Key::Line(Pen::GUIDE), "all folds together")]);
    let caption = "The scatter shows how much the score depends on which rows are tested.";
    (scores.len() > 1).then(|| Figure::new("folds", "Fold by fold", caption, drawing))
}

pub(super) fn learning_curve(targets: &Targets, curve: &[(usize, f64)]) -> Option<Figure> {
    let points: Vec<Point> = curve.iter().map(|&(rows, error)| [rows as f64, error]).collect();
    let x = Axis::from_zero("training rows", points.iter().map(|point| point[0])).whole();
    let title = format!("{} on held-out rows", loss_name(targets));
    let mut plot = Plot::new(HALF, x, Axis::from_zero(&title, points.iter().map(|point| point[1])));
    plot.dotted_line(&points, 0);
    let caption = "If the curve still falls at its right end, more rows would help.";
    (points.len() > 1)
        .then(|| Figure::new("learning-curve", "Learning curve", caption, plot.drawing))
}

pub(super) fn search(targets: &Targets, trials: &[Trial]) -> Option<Figure> {
    const MOST_DESIGNS: usize = 30;
    let chosen = trials.iter().filter(|trial| trial.share > 0.0);
    let full_rows =
        chosen.map(|trial| trial.rows).min().or(trials.iter().map(|trial| trial.rows).max())?;
    let rank = |trial: &Trial| if trial.share > 0.0 { trial.share } else { -trial.error };
    let bar = |at: usize| {
        let Trial { design, error, rows, share, .. } = &trials[at];
        let (color, note) = match *share > 0.0 {
            true => (Color::BLUE, format!("{} · {} of the model", figure(*error), percent(*share))),
            false if *rows >= full_rows => (Color::MUTED, figure(*error)),
            false => (Color::FAINT, figure(*error)),
        };
        Bar { name: design.clone(), value: *error, color, note }
    };
    let mut bars: Vec<Bar> =
        greatest(trials.iter().map(rank), MOST_DESIGNS).into_iter().map(bar).collect();
    // An error on few rows is partly luck, so it does not rank among the others.
    let is_partial = |bar: &Bar| bar.color == Color::FAINT;
    bars.sort_by(|a, b| is_partial(a).cmp(&is_partial(b)).then(a.value.total_cmp(&b.value)));
    let kinds = [
        (Color::BLUE, "in the saved model"),
        (Color::MUTED, "tested in full"),
        (Color::FAINT, "tested on fewer rows"),
    ];
    let used = kinds.into_iter().filter(|(color, _)| bars.iter().any(|bar| bar.color == *color));
    let drawing = Plot::bars(FULL, &format!("{} on held-out rows", loss_name(targets)), &bars)
        .with_legend(used.map(|(color, text)| (Key::Area(color), text)));
    let caption = format!(
        "Each design that was tried; shorter is better.{}",
        omission(bars.len(), trials.len(), "design", "the best")
    );
    Some(Figure::new("search", "The search for a design", caption, drawing))
}
