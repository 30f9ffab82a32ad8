//! The pictures of a Kohonen layer, for maps and for counter-propagation.

use nn_model::Result;
use nn_model::nalgebra::DMatrix;
use nn_model::picture::Scene;
use nn_model::self_organising::{CounterNetwork, Map, MapScores};
use nn_model::summary::{counted, figure, percent};

use super::lattice::Lattice;
use super::series::{is_series, numbers_in};
use super::{encoded_names, opening};
use crate::chart::{Axis, Color, Drawing, FULL, HALF, Key, Pen, Plot, Shades, Text, extent};
use crate::course::errors_by_epoch;
use crate::page::{Figure, Page};
use crate::select::{greatest, spaced, top};
use crate::words::{file_name, omission, output_names, rows_of};

/// What the errors of a Kohonen layer's epochs measure.
pub(crate) const EPOCH_ERROR: &str = "RMS distance to the winning unit";

const MOST_VARIED: &str = "those that vary most over the map";

/// A group for each unit, and the groups' names.
type Groups<'a> = (&'a [usize], &'a [String]);

pub(crate) fn page(scene: &Scene, map: &Map, labels: &[String]) -> Result<Page> {
    /// Beyond this share of rows whose two best units lie apart, nearness on the map means little.
    const TORN: f64 = 0.2;
    let mut page = opening(scene, "Kohonen map", "A map of");
    let (layer, grid) = (Layer::new(scene, map)?, map.grid());
    let MapScores { rows, quantization_error, topographic_error, .. } = layer.scores;
    let clusters =
        map.cluster_count().filter(|&count| count > 1).map(|count| counted(count, "cluster"));
    page.is_doubtful = topographic_error > TORN;
    page.verdict = format!(
        "The map spreads {} over {}{}. For {} of them the two best units are neighbours, so {}.",
        rows_of(scene, rows),
        counted(grid.units(), "unit"),
        clusters.map_or(String::new(), |clusters| format!(", in {clusters}")),
        percent(1.0 - topographic_error),
        if page.is_doubtful {
            "the map is folded, and similar rows may lie far apart"
        } else {
            "similar rows lie close together"
        },
    );
    let file = file_name(scene.table);
    page.score(format!("{} × {}", grid.rows(), grid.columns()), "units");
    page.score(figure(quantization_error), format!("quantisation error on {file}"));
    page.score(percent(topographic_error), format!("topographic error on {file}"));
    let labels = map.parts().labels.as_deref().map(|of_units| (of_units, labels));
    let mut figures = layer.overview(labels);
    figures.extend(errors_by_epoch(&scene.model.record().course, EPOCH_ERROR, "the map"));
    page.section("The map", figures);
    page.section("What the units hold", layer.inputs());
    Ok(page)
}

/// The figures of both layers of a counter-propagation network.
pub(crate) fn counter_figures(scene: &Scene, counter: &CounterNetwork) -> Result<Vec<Figure>> {
    /// The outputs' planes may take this many bytes.
    const BYTES: usize = 400_000;
    let layer = Layer::new(scene, counter.map())?;
    let (names, outputs) = (output_names(&scene.model.schema().targets), counter.outputs());
    let likeliest: Option<Vec<usize>> = counter
        .classifies()
        .then(|| outputs.row_iter().map(|unit| top(unit.iter().copied())).collect());
    let mut figures = layer.overview(likeliest.as_deref().map(|classes| (classes, &names[..])));
    let (drawing, shown) = layer.planes(outputs, outputs, &names, BYTES);
    let caption = format!(
        "{} Compare them with the inputs below.{}",
        if counter.classifies() {
            "Each class's probability at each unit."
        } else {
            "What each unit answers."
        },
        omission(shown, names.len(), "output", MOST_VARIED)
    );
    figures.push(Figure::new("output-planes", "A plane for each output", caption, drawing));
    figures.extend(layer.inputs());
    Ok(figures)
}

/// A Kohonen layer with a table's rows on it.
struct Layer<'a> {
    scene: &'a Scene<'a>,
    map: &'a Map,
    scores: MapScores,
}

impl<'a> Layer<'a> {
    fn new(scene: &'a Scene, map: &'a Map) -> Result<Self> {
        Ok(Self { scene, map, scores: map.evaluate(&scene.encoded(&scene.affordable_sample()))? })
    }

    /// The U-matrix, the hits, the clusters and the labels.
    fn overview(&self, labels: Option<Groups>) -> Vec<Figure> {
        const MOST_KEYS: usize = 12;
        let lattice = Lattice::new(self.map.grid(), [HALF[0], 420.0]);
        let figure = |id, title: &str, caption: &str, drawing| {
            let thinned = match lattice.stride {
                1 => String::new(),
                stride => format!(" One row and column of units in {stride} is drawn."),
            };
            Figure::new(id, title, format!("{caption}{thinned}"), drawing)
        };
        let gaps = self.map.u_matrix();
        let clusters = self.map.parts().clusters.as_deref().zip(self.map.cluster_count());
        let clusters = clusters.filter(|&(_, count)| count > 1);
        let shades = Shades::ordered(Axis::exact(
            "mean distance to the neighbouring units",
            gaps.iter().copied(),
        ));
        let mut ridges = lattice.paint(|unit| shades.of(gaps[unit]));
        let mut caption =
            "Dark valleys are groups of similar rows; bright ridges part them.".to_owned();
        if let Some((clusters, _)) = clusters
            && lattice.outline(&mut ridges, clusters, Color::PAPER)
        {
            caption += " White lines bound the clusters.";
        }
        let mut figures = vec![
            figure("u-matrix", "U-matrix", &caption, ridges.with_shades(&shades)),
            figure(
                "hits",
                "Hits",
                "How many rows each unit wins. Unit 0 is at the top left.",
                self.hits(&lattice),
            ),
        ];
        if let Some((clusters, count)) = clusters {
            let names: Vec<String> = (0..count).map(|cluster| cluster.to_string()).collect();
            let caption =
                "Units with similar weights, under the numbers that predictions give them.";
            figures.push(figure(
                "clusters",
                "Clusters",
                caption,
                lattice.regions(clusters, &names),
            ));
        }
        if let Some((of_units, names)) = labels {
            let keys = names
                .iter()
                .enumerate()
                .filter(|(label, _)| names.len() <= MOST_KEYS && of_units.contains(label));
            let drawing = lattice
                .regions(of_units, names)
                .with_legend(keys.map(|(label, name)| (Key::Area(Lattice::tint(label)), name)));
            let caption = "The label that each unit took from the training rows. A label in one piece is easy to tell from the inputs.";
            figures.push(figure("labels", "Labels", caption, drawing));
        }
        figures
    }

    fn hits(&self, lattice: &Lattice) -> Drawing {
        let hits = &self.scores.hits;
        let title = format!("hits among {}", rows_of(self.scene, self.scores.rows));
        let shades = Shades::amount(
            Axis::exact(&title, hits.iter().map(|&rows| rows as f64).chain([0.0])).whole(),
        );
        let color = |unit: usize| shades.of(hits[unit] as f64);
        let mut drawing = lattice.paint(color);
        lattice.write(&mut drawing, |unit| {
            (hits[unit] > 0)
                .then(|| Text::new(hits[unit].to_string()).color(color(unit).contrast()))
        });
        drawing.with_shades(&shades)
    }

    /// A plane for each column of `values`, and their number. Of many, it draws those that vary most
    /// in `comparable`, as far as they fit in `bytes`.
    fn planes(
        &self,
        values: &DMatrix<f64>,
        comparable: &DMatrix<f64>,
        names: &[String],
        mut bytes: usize,
    ) -> (Drawing, usize) {
        const MOST_PLANES: usize = 64;
        let columns = match names.len() {
            0..=3 | 5 | 6 | 9 => 3,
            4..=24 => 4,
            _ => 6,
        };
        let lattice = Lattice::new(self.map.grid(), [FULL / columns as f64; 2]);
        let mut panels = Vec::new();
        for at in greatest(comparable.column_iter().map(|column| column.variance()), MOST_PLANES) {
            let (name, column) = (&names[at], values.column(at));
            let shades = Shades::ordered(Axis::exact("", column.iter().copied()));
            let panel =
                lattice.paint(|unit| shades.of(column[unit])).with_shades(&shades).headed(name);
            let Some(left) = bytes.checked_sub(panel.bytes()) else { break };
            bytes = left;
            panels.push((at, panel));
        }
        let shown = panels.len();
        panels.sort_by_key(|&(at, _)| at);
        (Drawing::grid(panels.into_iter().map(|(_, panel)| panel), columns), shown)
    }

    /// Curves for a series of inputs, and planes unless that series is a long spectrum.
    fn inputs(&self) -> Vec<Figure> {
        /// The inputs' planes may take this many bytes.
        const BYTES: usize = 1_000_000;
        const MOST_BANDS_WITH_PLANES: usize = 24;
        let (names, weights) = (encoded_names(self.scene), self.map.unscaled_weights());
        let mut figures = Vec::from_iter(is_series(&names).then(|| self.curves(&weights, &names)));
        if figures.is_empty() || names.len() <= MOST_BANDS_WITH_PLANES || !is_smooth(&weights) {
            let scaled = DMatrix::from_row_slice(
                weights.nrows(),
                weights.ncols(),
                self.map.compared_weights(),
            );
            let (drawing, shown) = self.planes(&weights, &scaled, &names, BYTES);
            let caption = format!(
                "Each input's value across the map. Planes that look alike are inputs that go together.{}",
                omission(shown, names.len(), "input", MOST_VARIED)
            );
            figures.push(Figure::new("input-planes", "A plane for each input", caption, drawing));
        }
        figures
    }

    /// The weights of units from all over the map, each panel where its unit lies.
    fn curves(&self, weights: &DMatrix<f64>, names: &[String]) -> Figure {
        const MOST_POINTS: usize = 400;
        let grid = self.map.grid();
        let across = |count: usize| {
            let shown = count.min(4);
            (0..shown).map(move |at| at * (count - 1) / (shown - 1).max(1))
        };
        let places: Vec<_> = across(grid.rows())
            .flat_map(|row| across(grid.columns()).map(move |column| (row, column)))
            .collect();
        let curve = |value: &dyn Fn(usize) -> f64| -> Vec<_> {
            spaced(names.len(), MOST_POINTS).map(|input| [input as f64, value(input)]).collect()
        };
        let mean = curve(&|input| weights.column(input).mean());
        let of_place = |&(row, column): &(usize, usize)| {
            curve(&|input| weights[(row * grid.columns() + column, input)])
        };
        let curves: Vec<_> = places.iter().map(of_place).collect();
        let span = extent(curves.iter().flatten().chain(&mean).map(|point| point[1]));
        let numbers: Vec<String> = names
            .iter()
            .filter_map(|name| numbers_in(name).next())
            .map(|number| number.to_string())
            .collect();
        let ends = format!("{} to {}", names[0], names[names.len() - 1]);
        let panel = |(&(row, column), curve): (&(usize, usize), Vec<_>)| {
            let x = Axis::names("", &numbers).sparse(4);
            let mut plot = Plot::new([FULL / 4.0, 150.0], x, Axis::around("", span));
            plot.line(mean.iter().copied(), Pen::GUIDE);
            plot.line(curve, Pen::series(0));
            plot.drawing.headed(&format!("row {row}, column {column}"))
        };
        let keys = [
            (Key::Line(Pen::series(0)), "the unit"),
            (Key::Line(Pen::GUIDE), "the mean of all units"),
        ];
        let drawing = Drawing::grid(places.iter().zip(curves).map(panel), grid.columns().min(4))
            .with_legend(keys)
            .with_note(&format!("From left to right: {ends}"));
        let caption = "The weights of units from all over the map, in the inputs' own units, each where it lies.";
        Figure::new("curves", "The units as curves", caption, drawing)
    }
}

/// Whether neighbouring columns rise and fall together, as the bands of a spectrum do.
fn is_smooth(weights: &DMatrix<f64>) -> bool {
    let direction =
        |input| weights.column(input).add_scalar(-weights.column(input).mean()).normalize();
    let alike =
        (1..weights.ncols()).filter(|&input| direction(input - 1).dot(&direction(input)) > 0.9);
    2 * alike.count() > weights.ncols()
}
