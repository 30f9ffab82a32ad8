//! Maps of the prediction over two inputs, and of the error over two directions of the weights.

use nn_model::Result;
use nn_model::data::{Kind, TargetValues};
use nn_model::picture::{ErrorSurface, Field, Plane, Scene};
use nn_model::summary::percent;

use crate::chart::{
    Axis, Color, Drawing, HALF, Key, Mark, Pen, Plot, Point, Shades, extent, interpolate,
};
use crate::page::Figure;
use crate::select::{greatest_in_order, top};
use crate::words::{loss_name, omission, output_names, rows_of, with_unit};

/// The decision boundary, or the first target, over the first two of `ranked` that are numbers and
/// vary in the table.
pub(super) fn over_two_inputs(scene: &Scene, ranked: &[usize]) -> Result<Option<Figure>> {
    const MOST_POINTS: usize = 600;
    let (schema, columns) = (scene.model.schema(), scene.inputs.columns());
    let rows = scene.sample(MOST_POINTS);
    let axis = |&at: &usize| {
        let input = &schema.inputs[at];
        let span = extent(rows.iter().map(|&row| columns[at][row as usize]));
        let title = with_unit(&input.name, input.unit.as_deref());
        (input.kind == Kind::Number && span[0] < span[1]).then(|| (at, Axis::around(&title, span)))
    };
    let mut axes = ranked.iter().filter_map(axis);
    let (Some((first, x)), Some((second, y))) = (axes.next(), axes.next()) else { return Ok(None) };
    let field = scene.outputs_over([first, second], [x.ends, y.ends])?;
    let point = |&row: &u32| (row as usize, [first, second].map(|at| columns[at][row as usize]));
    let (points, mut plot): (Vec<_>, _) = (rows.iter().map(point).collect(), Plot::new(HALF, x, y));
    let others = match schema.inputs.len() {
        2 => "",
        _ => " The other inputs are held at typical values, which the rows need not have.",
    };
    let source = rows_of(scene, rows.len());
    let names = output_names(&schema.targets);
    if scene.model.classes().is_some() {
        let (drawing, omitted) = class_regions(plot, &field, &names, &points, scene.truth.as_ref());
        let caption =
            format!("Each region has the tint of the class predicted there.{others}{omitted}");
        let drawing = drawing.with_note(&format!("Marks: {source}"));
        return Ok(Some(Figure::new("decision-boundary", "Decision boundary", caption, drawing)));
    }
    let layer = &field.layers[0];
    let shades =
        Shades::ordered(Axis::exact(&format!("predicted {}", names[0]), layer.iter().copied()));
    plot.paint(|parts| shades.of(interpolate(layer, parts)));
    plot.marks(points.iter().map(|&(_, point)| point), Mark::dot(Color::PAPER, 1.4));
    let caption = format!("Colour is the prediction; trust it only near the dots.{others}");
    let drawing = plot.drawing.with_shades(&shades).with_note(&format!("Dots: {source}"));
    Ok(Some(Figure::new("two-inputs", "Prediction over two inputs", caption, drawing)))
}

/// Paints where each class wins, and marks the rows. Of many classes, those with the largest regions
/// get colours. Also returns a sentence on the others.
fn class_regions(
    mut plot: Plot,
    field: &Field,
    names: &[String],
    points: &[(usize, Point)],
    truth: Option<&TargetValues>,
) -> (Drawing, String) {
    const MOST_CLASSES: usize = 10;
    let mut wins = vec![0.0; names.len()];
    for point in 0..field.layers[0].len() {
        wins[top(field.layers.iter().map(|layer| layer[point]))] += 1.0;
    }
    let classes = match truth {
        Some(TargetValues::Classes(classes)) => Some(classes),
        _ => None,
    };
    // The colours that the regions leave go to the classes with the most marks.
    let mut claims = wins.clone();
    for class in points.iter().filter_map(|&(row, _)| Some(classes?[row] as usize)) {
        claims[class] += 0.5 / points.len() as f64;
    }
    let shown = greatest_in_order(claims, MOST_CLASSES);
    let series_of = |class: usize| shown.iter().position(|&other| other == class);
    let winners: Vec<usize> = (0..names.len()).filter(|&class| wins[class] > 0.0).collect();
    plot.paint(|parts| {
        let scored = winners.iter().map(|&class| (class, interpolate(&field.layers[class], parts)));
        let series =
            scored.max_by(|a, b| a.1.total_cmp(&b.1)).and_then(|(class, _)| series_of(class));
        series.map_or(Color::PAPER, |series| Color::series(series).tint())
    });

    let of_series = |series: Option<usize>| {
        let is_member =
            move |row: usize| classes.and_then(|all| series_of(all[row] as usize)) == series;
        points.iter().filter(move |(row, _)| is_member(*row)).map(|&(_, point)| point)
    };
    plot.marks(of_series(None), Mark::dot(Color::MUTED, 1.8));
    for series in 0..shown.len() {
        plot.marks(of_series(Some(series)), Mark::series(series).among(points.len().min(400)));
    }
    let key = |series: usize| match classes {
        Some(_) => Key::Mark(Mark::series(series)),
        None => Key::Area(Color::series(series).tint()),
    };
    let keys = shown.iter().enumerate().map(|(series, &class)| (key(series), &names[class]));
    let omitted = omission(shown.len(), names.len(), "class", "those with the largest regions");
    (plot.drawing.with_legend(keys), omitted)
}

/// Names two weights of the first network as `inspect --weights` lists them.
fn weight_titles(scene: &Scene, pair: [usize; 2]) -> [String; 2] {
    let addresses = scene.weight_addresses();
    pair.map(|at| {
        let (layer, unit, from) = &addresses[at];
        format!("change: layer {layer}, unit {unit}, from {from}")
    })
}

pub(super) fn error_surface(scene: &Scene, whose: &str) -> Result<Option<Figure>> {
    let Some(ErrorSurface { field, plane, path, rows }) = scene.error_surface()? else {
        return Ok(None);
    };
    let (titles, caption) = match plane {
        Plane::Movement(share) => (
            ["main direction of the weights' movement", "second direction"].map(str::to_owned),
            format!(
                "The error of {whose} on the plane that holds {} of its movement in training. Only the path's end lies exactly on it.",
                percent(share)
            ),
        ),
        Plane::Weights(pair) => (
            weight_titles(scene, pair),
            format!("The error of {whose} as two of its weights change and the others stay."),
        ),
    };
    let [x, y] = [0, 1].map(|axis| Axis::exact(&titles[axis], field.spans[axis]));
    let (mut plot, errors) = (Plot::new(HALF, x, y), &field.layers[0]);
    let span = extent(errors.iter().copied());
    let name = loss_name(&scene.model.schema().targets);
    let shades = Shades::ordered(Axis::exact(&name, span).or_logarithmic(span));
    plot.paint(|parts| shades.of(interpolate(errors, parts)));
    let places = || path.iter().map(|&(_, place)| place);
    plot.line(places(), Pen::new(Color::PAPER, 1.8));
    plot.marks(places(), Mark::dot(Color::PAPER, 2.5));
    let saved = Mark::dot(Color::RED, 5.0);
    plot.marks([[0.0; 2]], saved);
    if let [(epoch, start), _, ..] = path[..] {
        plot.label(start, &format!("epoch {epoch}"));
    }
    let keys = [(Key::Mark(saved), "the saved weights, where the path of training ends")];
    let source = format!("Measured on {}", rows_of(scene, rows));
    let drawing = plot.drawing.with_legend(keys).with_shades(&shades).with_note(&source);
    Ok(Some(Figure::new("error-surface", "Error surface", caption, drawing)))
}
