//! Many coloured cells in few bytes: one path for each colour, in whole-number coordinates.

use std::collections::BTreeMap;

use maud::html;

use super::drawing::Px;
use super::{Color, Drawing, Point};

/// For each colour, its path data and where its pen stands.
#[derive(Default)]
struct Paths(BTreeMap<Color, (String, [i64; 2])>);

impl Paths {
    /// Adds a `shape` that starts at `start`, and leaves the pen `advance` further right.
    fn add(&mut self, color: Color, start: [usize; 2], shape: &str, advance: usize) {
        let (data, pen) = self.0.entry(color).or_default();
        let [x, y] = start.map(|place| place as i64);
        *data += &format!("m{} {}{shape}", x - pen[0], y - pen[1]);
        *pen = [x + advance as i64, y];
    }
}

fn transform([x, y]: Point, [across, down]: Point) -> String {
    format!("translate({} {})scale({across:.5} {down:.5})", Px(x), Px(y))
}

impl Drawing {
    /// Fills a rectangle with `[columns, rows]` cells, coloured by column and row from the top left.
    pub(crate) fn cells(
        &mut self,
        corner: Point,
        size: Point,
        [columns, rows]: [usize; 2],
        color: impl Fn(usize, usize) -> Color,
    ) {
        let mut paths = Paths::default();
        for row in 0..rows {
            let (colors, mut start): (Vec<Color>, _) =
                ((0..columns).map(|column| color(column, row)).collect(), 0);
            for run in colors.chunk_by(|a, b| a == b) {
                paths.add(run[0], [start, row], &format!("h{}", run.len()), run.len());
                start += run.len();
            }
        }
        let cell = [size[0] / columns as f64, size[1] / rows as f64];
        // A run is a line one cell thick. A slight overlap hides the seams between rows.
        self.add(html! {
            g transform=(transform([corner[0], corner[1] + cell[1] / 2.0], cell)) fill="none"
                stroke-width=(format!("{:.3}", 1.0 + 0.4 / cell[1].max(1.0)))
                stroke-linecap="butt" shape-rendering="crispEdges"
            {
                @for (color, (data, _)) in &paths.0 { path stroke=(color) d=(data) {} }
            }
        });
    }

    /// The same with regular hexagons `step` apart, whose odd rows lie half a step to the right.
    pub(crate) fn hexagons(
        &mut self,
        corner: Point,
        step: f64,
        [columns, rows]: [usize; 2],
        color: impl Fn(usize, usize) -> Color,
    ) {
        let mut paths = Paths::default();
        // In halves of a hexagon's width and of its side, starting from its top.
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |at| (row, at))) {
            let top = [2 * column + 1 + row % 2, 3 * row];
            paths.add(color(column, row), top, "l1 1v2l-1 1-1-1v-2z", 0);
        }
        self.add(html! {
            g transform=(transform(corner, [step / 2.0, step / 12f64.sqrt()]))
                stroke-width=(format!("{:.3}", 1.5 / step))
            {
                @for (color, (data, _)) in &paths.0 { path fill=(color) stroke=(color) d=(data) {} }
            }
        });
    }
}
