//! The components that a Hebbian layer found.

use nn_model::nalgebra::DMatrix;
use nn_model::picture::Scene;
use nn_model::self_organising::HebbLayer;
use nn_model::summary::{counted, percent};
use nn_model::{Record, Result};

use super::series::is_series;
use super::{encoded_names, opening};
use crate::chart::{Axis, Bar, Color, FULL, HALF, Key, Mark, Pen, Plot, Point, Shades};
use crate::course::errors_by_epoch;
use crate::page::{Figure, Page};
use crate::select::{envelope, greatest_in_order};
use crate::words::{omission, rows_of};

const MOST_COMPONENTS: usize = 12;

fn component_name(index: usize) -> String {
    format!("component {}", index + 1)
}

pub(crate) fn page(scene: &Scene, layer: &HebbLayer) -> Result<Page> {
    let (mut page, record) =
        (opening(scene, "Hebbian layer", "The components of"), scene.model.record());
    let (names, weights) = (encoded_names(scene), layer.weights());
    let (components, inputs) =
        (counted(layer.components(), "component"), counted(names.len(), "input"));
    page.verdict = format!("The layer sums up {inputs} in {components}.");
    page.score(layer.components().to_string(), "components");
    if let Some(share) = record.score("explained_variance").map(percent) {
        page.verdict += &format!(" That keeps {share} of the variance of the training rows.");
        page.score(share, "of the variance kept");
    }
    let figures = [
        variances(record, layer.components()),
        Some(rows(scene, layer)?),
        Some(if is_series(&names) {
            weight_curves(&weights, &names)
        } else {
            weight_table(&weights, &names)
        }),
        errors_by_epoch(&record.course, "RMS length of what is missed", "the layer"),
    ];
    page.section("The components", figures.into_iter().flatten());
    Ok(page)
}

fn variances(record: &Record, components: usize) -> Option<Figure> {
    let total = record.score("total_variance").filter(|&total| total > 0.0)?;
    let bar = |at: usize| {
        let share = record.score(&format!("component_{}_variance", at + 1))? / total;
        Some(Bar {
            name: component_name(at),
            value: 100.0 * share,
            color: Color::BLUE,
            note: percent(share),
        })
    };
    let bars = (0..components.min(MOST_COMPONENTS)).map(bar).collect::<Option<Vec<_>>>()?;
    let caption = format!(
        "How much of the training rows' spread lies along each component.{}",
        omission(bars.len(), components, "component", "the first")
    );
    let drawing = Plot::bars(HALF[0], "% of the variance of the scaled inputs", &bars);
    Some(Figure::new("variance", "Variance by component", caption, drawing))
}

/// The rows on the first two components, or on the only one by their line.
fn rows(scene: &Scene, layer: &HebbLayer) -> Result<Figure> {
    const MOST_POINTS: usize = 2_000;
    let rows = scene.sample(MOST_POINTS);
    let found = layer.predict(&scene.encoded(&rows))?;
    let is_single = found.ncols() == 1;
    let point = |(at, &row): (usize, &u32)| match is_single {
        true => [scene.table.line(row as usize) as f64, found[(at, 0)]],
        false => [found[(at, 0)], found[(at, 1)]],
    };
    let points: Vec<Point> = rows.iter().enumerate().map(point).collect();
    let titles = if is_single {
        ["line of the table".to_owned(), component_name(0)]
    } else {
        [0, 1].map(component_name)
    };
    let [x, y] =
        [0, 1].map(|axis| Axis::around(&titles[axis], points.iter().map(|point| point[axis])));
    let mut plot = Plot::new(HALF, if is_single { x.whole() } else { x }, y);
    plot.marks(points, Mark::series(0).among(rows.len()));
    let caption =
        "Each dot is a row. Clumps are groups of similar rows, and lone dots are unusual ones.";
    let drawing = plot.drawing.with_note(&rows_of(scene, rows.len()));
    Ok(Figure::new("components", "The rows on the leading components", caption, drawing))
}

fn weight_table(weights: &DMatrix<f64>, names: &[String]) -> Figure {
    const MOST_INPUTS: usize = 40;
    let components = weights.nrows().min(MOST_COMPONENTS);
    let leading = weights.rows(0, components);
    let shown = greatest_in_order(leading.column_iter().map(|input| input.amax()), MOST_INPUTS);
    let x = Axis::names("component", (1..=components).map(|number| number.to_string()));
    let y = Axis::names("", shown.iter().map(|&input| &names[input])).reversed();
    let width = if components <= 6 { HALF[0] } else { FULL };
    let mut plot = Plot::new([width, 54.0 + 19.0 * shown.len() as f64], x, y);
    let shades = Shades::signed("weight on the scaled input", leading.iter().copied());
    plot.table([components, shown.len()], |component, row| {
        let weight = weights[(component, shown[row])];
        let text =
            if weight.abs() < 1e3 { format!("{weight:.2}") } else { format!("{weight:.1e}") };
        (shades.of(weight), text.replace('-', "−"))
    });
    let caption = format!(
        "Inputs of one colour in a column rise together along that component.{}{}",
        omission(shown.len(), names.len(), "input", "those with the largest weights"),
        omission(components, weights.nrows(), "component", "the first")
    );
    Figure::new(
        "weights",
        "What each component is made of",
        caption,
        plot.drawing.with_shades(&shades),
    )
}

fn weight_curves(weights: &DMatrix<f64>, names: &[String]) -> Figure {
    const MOST_CURVES: usize = 4;
    let shown = weights.nrows().min(MOST_CURVES);
    let y = Axis::around(
        "weight on the scaled input",
        weights.rows(0, shown).iter().copied().chain([0.0]),
    );
    let mut plot = Plot::new([FULL, 380.0], Axis::names("", names).sparse(10), y);
    for component in 0..shown {
        plot.line(
            envelope(names.len(), |input| [input as f64, weights[(component, input)]]),
            Pen::series(component),
        );
    }
    let keys =
        (0..shown).map(|component| (Key::Line(Pen::series(component)), component_name(component)));
    let caption = format!(
        "A component responds most to the inputs where its curve is far from zero.{}",
        omission(shown, weights.nrows(), "component", "the first")
    );
    Figure::new(
        "weights",
        "What each component is made of",
        caption,
        plot.drawing.with_legend(keys),
    )
}
