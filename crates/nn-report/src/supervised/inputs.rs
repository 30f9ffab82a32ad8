//! Which inputs matter, and what each does to the prediction.

use nn_model::data::{Kind, Targets};
use nn_model::picture::Scene;
use nn_model::summary::figure;
use nn_model::{Response, Result};

use crate::chart::{Axis, Bar, Color, Drawing, HALF, Key, Mark, Pen, Plot, extent, panel_layout};
use crate::page::Figure;
use crate::select::{greatest, greatest_in_order};
use crate::words::{file_name, loss_name, omission, output_names, with_unit};

/// All inputs, the most important first; or in the table's order, if that is not known.
pub(super) fn ranked(importance: &[f64], inputs: usize) -> Vec<usize> {
    greatest((0..inputs).map(|input| importance.get(input).copied().unwrap_or(0.0)), inputs)
}

pub(super) fn importance(
    targets: &Targets,
    names: &[&str],
    rises: &[f64],
    source: &str,
) -> Option<Figure> {
    const MOST_INPUTS: usize = 15;
    let bar = |input: usize| Bar {
        name: names[input].to_owned(),
        value: rises[input],
        color: Color::BLUE,
        note: figure(rises[input]),
    };
    let bars: Vec<Bar> =
        greatest(rises.iter().copied(), MOST_INPUTS).into_iter().map(bar).collect();
    let caption = format!(
        "How much the error grows when one input is shuffled. Inputs that stand in for each other share the credit.{}",
        omission(bars.len(), rises.len(), "input", "the most important")
    );
    let drawing =
        Plot::bars(HALF[0], &format!("rise in {}", loss_name(targets)), &bars).with_note(source);
    (bars.len() > 1).then(|| {
        Figure::new("importance", format!("Inputs that matter: {source}"), caption, drawing)
    })
}

/// A figure for each of the first few targets, or one for the classes.
pub(super) fn responses(scene: &Scene, ranked: &[usize], is_ranked: bool) -> Result<Vec<Figure>> {
    const MOST_TARGETS: usize = 4;
    const MOST_CLASSES: usize = 6;
    let targets = &scene.model.schema().targets;
    let (names, classifies) = (output_names(targets), scene.model.classes().is_some());
    let most_inputs = if classifies || names.len() == 1 { 12 } else { 8 };
    let mut curves =
        scene.model.responses(scene.table, &ranked[..ranked.len().min(most_inputs)])?;
    curves.retain(|curve| !curve.values.is_empty());
    if curves.is_empty() {
        return Ok(Vec::new());
    }
    let caption = format!(
        "The mean prediction for rows of {} as one input is changed and the others stay.{}",
        file_name(scene.table),
        omission(
            curves.len(),
            ranked.len(),
            "input",
            if is_ranked { "the most important" } else { "the first" }
        )
    );
    if !classifies {
        let shown = names.len().min(MOST_TARGETS);
        let caption = caption + &omission(shown, names.len(), "target", "the first");
        let of_target = |(target, name): (usize, &String)| {
            let drawing = response_panels(scene, &curves, &[target], name);
            Figure::new("responses", format!("Response of {name} to each input"), &caption, drawing)
        };
        return Ok(names.iter().enumerate().take(shown).map(of_target).collect());
    }
    let swing = |class: usize| -> f64 {
        let spans = curves.iter().map(|curve| extent(curve.outputs.column(class).iter().copied()));
        spans.map(|[low, high]| high - low).sum()
    };
    let shown = greatest_in_order((0..names.len()).map(swing), MOST_CLASSES);
    let keys = shown
        .iter()
        .enumerate()
        .map(|(series, &class)| (Key::Line(Pen::series(series)), &names[class]));
    let drawing = response_panels(scene, &curves, &shown, "probability").with_legend(keys);
    let caption = caption + &omission(shown.len(), names.len(), "class", "those that change most");
    Ok(vec![Figure::new("responses", "Response to each input", caption, drawing)])
}

/// A panel for each input with a series for each of `outputs`, all on one scale.
fn response_panels(scene: &Scene, curves: &[Response], outputs: &[usize], title: &str) -> Drawing {
    const MOST_CATEGORIES: usize = 12;
    let (columns, size) = panel_layout(curves.len());
    let of_curve = |curve: &Response| curve.outputs.select_columns(outputs).as_slice().to_vec();
    let span = extent(curves.iter().flat_map(of_curve));
    let panel = |(at, curve): (usize, &Response)| {
        let input = &scene.model.schema().inputs[curve.input];
        let name = with_unit(&input.name, input.unit.as_deref());
        let y = Axis::around(if at % columns == 0 { title } else { "" }, span);
        let Kind::Categories(labels) = &input.kind else {
            let mut plot = Plot::new(size, Axis::around(&name, curve.values.iter().copied()), y);
            for (series, &output) in outputs.iter().enumerate() {
                let points = curve
                    .values
                    .iter()
                    .zip(curve.outputs.column(output).iter())
                    .map(|(&x, &y)| [x, y])
                    .collect::<Vec<_>>();
                plot.dotted_line(&points, series);
            }
            return plot.drawing;
        };
        let first = curve.outputs.column(outputs[0]);
        let shown = greatest_in_order(
            first.iter().map(|value| (value - first.mean()).abs()),
            MOST_CATEGORIES,
        );
        let name = match shown.len() < labels.len() {
            true => format!("{name} ({} most unusual)", shown.len()),
            false => name,
        };
        let mut plot = Plot::new(size, Axis::names(&name, shown.iter().map(|&at| &labels[at])), y);
        for (series, &output) in outputs.iter().enumerate() {
            let points =
                shown.iter().enumerate().map(|(x, &at)| [x as f64, curve.outputs[(at, output)]]);
            plot.marks(points, Mark::series(series));
        }
        plot.drawing
    };
    Drawing::grid(curves.iter().enumerate().map(panel), columns)
}
