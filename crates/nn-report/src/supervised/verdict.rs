//! How good a model is, in plain words and a few numbers.

use nn_model::data::Targets;
use nn_model::picture::Scene;
use nn_model::summary::{counted, figure, percent};
use nn_model::{Estimate, Metrics, Scores};

use crate::page::{Page, sentence};
use crate::words::{file_name, rows_of};

/// An RMSE with its unit, or an accuracy.
pub(super) fn headline(targets: &Targets, score: f64) -> String {
    match targets {
        Targets::Classes { .. } => percent(score),
        Targets::Numbers(all) if all.len() == 1 => amount(score, all[0].unit.as_deref()),
        _ => figure(score),
    }
}

fn amount(value: f64, unit: Option<&str>) -> String {
    unit.map_or(figure(value), |unit| format!("{} {unit}", figure(value)))
}

fn score_name(metrics: &Metrics) -> &'static str {
    if matches!(metrics.scores, Scores::Classes(_)) { "accuracy" } else { "RMSE" }
}

pub(super) fn of_estimate(page: &mut Page, targets: &Targets, estimate: Option<&Estimate>) {
    const MOST_NAMED: usize = 4;
    let Some(estimate) = estimate else {
        page.verdict = "No rows were held out in training, so the model has no estimate of its error on new rows.".to_owned();
        page.is_doubtful = true;
        return;
    };
    let metrics = &estimate.metrics;
    let [ours, linear, constant] = [metrics.headline(), estimate.linear, estimate.constant]
        .map(|score| headline(targets, score));
    page.score(&ours, format!("{} on new rows", score_name(metrics)));
    page.verdict = match (&metrics.scores, targets) {
        (Scores::Numbers(scores), Targets::Numbers(quantities)) => {
            if let [nn_model::NumberScores { r2: Some(r2), .. }] = scores[..] {
                page.score(format!("{r2:.4}"), "R² on new rows");
            }
            let each = quantities.iter().zip(scores).map(|(target, scores)| {
                format!("{} by about {}", target.name, amount(scores.rmse, target.unit.as_deref()))
            });
            let misses = match scores.len() {
                ..=MOST_NAMED => each.collect::<Vec<_>>().join(", "),
                count => format!("its {count} targets by about {ours}"),
            };
            let together = if scores.len() > 1 {
                format!("Over all targets that is {ours}; a")
            } else {
                "A".to_owned()
            };
            format!(
                "On new rows, expect the model to miss {misses} (RMSE). {together} linear model misses by {linear}, and always answering the mean by {constant}."
            )
        }
        _ => format!(
            "The model named the right class for {ours} of {} that it had not learned from. A linear model gets {linear}, and always answering the commonest class {constant}.",
            counted(metrics.rows, "row")
        ),
    };
    page.score(linear, format!("{} of a linear model", score_name(metrics)));
    if let Some(warning) = estimate.warning() {
        page.verdict = format!("{} {}", sentence(warning), page.verdict);
        page.summary.notes.retain(|note| note != warning);
        page.is_doubtful = true;
    }
}

/// Adds the score on the table that the report was given.
pub(super) fn of_table(page: &mut Page, scene: &Scene, metrics: Option<&Metrics>) {
    let file = file_name(scene.table);
    let Some(metrics) = metrics else {
        let note = format!("no row of {file} has the target, so the model is not scored on it");
        return page.summary.notes.push(note);
    };
    let (name, score) =
        (score_name(metrics), headline(&scene.model.schema().targets, metrics.headline()));
    let rows = rows_of(scene, metrics.rows);
    page.verdict += &format!(" On {rows}, which may have trained it, its {name} is {score}.");
    page.score(score, format!("{name} on {file}"));
}
