//! A pair of axes, and what is drawn between them in the data's own units.

use nn_model::nalgebra::DMatrix;

use super::{Axis, Color, Drawing, Mark, Pen, Point, Text};

/// The height of a line of tick text.
const LINE: f64 = 13.0;

fn widest(ticks: &[(f64, String)]) -> f64 {
    ticks.iter().map(|(_, text)| Text::minor(text).width()).fold(0.0, f64::max)
}

impl Axis {
    /// Ticks whose texts fit side by side along `length`.
    pub(super) fn spaced_ticks(&self, length: f64) -> Vec<(f64, String)> {
        let fits =
            |ticks: &Vec<(f64, String)>| ticks.len() as f64 * (widest(ticks) + 10.0) <= length;
        let tries = (2..=(length / 55.0).max(3.0) as usize).rev();
        // A single tick gives no scale, so the last resort is the outer two of many.
        let outer = || {
            let mut ticks = self.ticks(8).into_iter();
            [ticks.next(), ticks.next_back()].into_iter().flatten().collect()
        };
        tries
            .map(|most| self.ticks(most))
            .find(|ticks| ticks.len() > 1 && fits(ticks))
            .unwrap_or_else(outer)
    }
}

/// A drawing with axes.
pub(crate) struct Plot {
    pub(crate) drawing: Drawing,
    x: Axis,
    y: Axis,
    /// The top left corner of the area between the axes.
    corner: Point,
    area: Point,
}

/// One row of a bar chart.
pub(crate) struct Bar {
    pub(crate) name: String,
    pub(crate) value: f64,
    pub(crate) color: Color,
    /// What stands at the bar's end.
    pub(crate) note: String,
}

impl Plot {
    /// Draws the axes, their ticks and a grid.
    pub(crate) fn new(size: Point, x: Axis, y: Axis) -> Self {
        let title_room = |axis: &Axis| if axis.title.is_empty() { 0.0 } else { 20.0 };
        let y_ticks =
            |height: f64| y.ticks((height / if y.has_names() { LINE } else { 30.0 }) as usize);
        let y_room = widest(&y_ticks(size[1] - 50.0)).clamp(22.0, 0.42 * size[0]);
        let left = title_room(&y) + y_room + 10.0;
        let width = size[0] - left - 16.0;
        let x_ticks = if x.has_names() {
            x.ticks((width / (LINE + 1.0)) as usize)
        } else {
            x.spaced_ticks(width)
        };
        let is_slanted = x.has_names() && x_ticks.len() as f64 * (widest(&x_ticks) + 3.0) > width;
        let slanted_room = widest(&x_ticks).min(0.3 * size[1]).min(1.6 * left + 10.0);
        let x_room = if is_slanted { 0.87 * slanted_room + 6.0 } else { LINE };
        let height = size[1] - 8.0 - (x_room + 12.0 + title_room(&x));
        let y_ticks = y_ticks(height);

        let (corner, area) = ([left, 8.0], [width, height]);
        let (right, bottom) = (left + width, 8.0 + height);
        let (mut drawing, grid) = (Drawing::new(size), Pen::new(Color::GRID, 1.0));
        for (value, text) in x_ticks {
            let at = left + width * x.part(value);
            if !x.has_names() {
                drawing.line([[at, corner[1]], [at, bottom + 3.0]], grid);
            }
            match is_slanted {
                true => drawing.text(
                    [at, bottom + 7.0],
                    &Text::minor(text).ending().turned(60.0).within(slanted_room),
                ),
                false => drawing.text([at, bottom + 12.0], &Text::minor(text).centred()),
            }
        }
        for (value, text) in y_ticks {
            let at = bottom - height * y.part(value);
            let mut text = Text::minor(text).ending();
            if y.has_names() {
                text = text.color(Color::INK).within(y_room);
            } else {
                drawing.line([[left - 3.0, at], [right, at]], grid);
            }
            drawing.text([left - 6.0, at], &text);
        }
        drawing.line([corner, [left, bottom], [right, bottom]], Pen::new(Color::FAINT, 1.0));
        let title = |axis: &Axis, room: f64| Text::new(&axis.title).centred().within(room);
        drawing.text([left + width / 2.0, size[1] - 12.0], &title(&x, width + 28.0));
        drawing.text([9.0, corner[1] + height / 2.0], &title(&y, height + 16.0).turned(90.0));
        Self { drawing, x, y, corner, area }
    }

    /// Horizontal bars, which start from zero, from the top down.
    pub(crate) fn bars(width: f64, title: &str, bars: &[Bar]) -> Drawing {
        let x = Axis::from_zero(title, bars.iter().map(|bar| bar.value));
        let y = Axis::names("", bars.iter().map(|bar| &bar.name)).reversed();
        let note_room = bars.iter().map(|bar| Text::minor(&bar.note).width()).fold(0.0, f64::max);
        let rows = bars.len() as f64;
        let height = 54.0 + (36.0 * rows).min(286.0).max(21.0 * rows);
        let mut plot = Self::new([width - note_room, height], x, y);
        plot.drawing.size[0] = width;
        for (row, bar) in bars.iter().enumerate() {
            let row = row as f64;
            plot.rectangle([0.0, row - 0.34], [bar.value, row + 0.34], bar.color);
            let [x, y] = plot.at([bar.value.max(0.0), row]);
            plot.drawing.text([x + 5.0, y], &Text::minor(&bar.note));
        }
        plot.drawing
    }

    /// Where a point of data is drawn.
    pub(crate) fn at(&self, [x, y]: Point) -> Point {
        let [across, up] = [self.x.part(x), self.y.part(y)];
        [self.corner[0] + self.area[0] * across, self.corner[1] + self.area[1] * (1.0 - up)]
    }

    fn all_at(&self, points: impl IntoIterator<Item = Point>) -> Vec<Point> {
        points.into_iter().map(|point| self.at(point)).collect()
    }

    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen) {
        self.drawing.line(self.all_at(points), pen);
    }

    pub(crate) fn marks(&mut self, points: impl IntoIterator<Item = Point>, mark: Mark) {
        self.drawing.marks(self.all_at(points), mark);
    }

    /// A line with a dot at each point, if those are few.
    pub(crate) fn dotted_line(&mut self, points: &[Point], series: usize) {
        self.line(points.iter().copied(), Pen::series(series));
        if points.len() <= 12 {
            self.marks(points.iter().copied(), Mark::dot(Color::series(series), 3.5));
        }
    }

    pub(crate) fn rectangle(&mut self, from: Point, to: Point, fill: Color) {
        self.drawing.rectangle(self.at(from), self.at(to), fill);
    }

    pub(crate) fn polygon(&mut self, corners: impl IntoIterator<Item = Point>, fill: Color) {
        self.drawing.polygon(self.all_at(corners), fill);
    }

    pub(crate) fn horizontal(&mut self, y: f64, pen: Pen) {
        self.line(self.x.ends.map(|x| [x, y]), pen);
    }

    pub(crate) fn vertical(&mut self, x: f64, pen: Pen) {
        self.line(self.y.ends.map(|y| [x, y]), pen);
    }

    /// Text a little above a point, on the side that has more room.
    pub(crate) fn label(&mut self, point: Point, text: &str) {
        let ([x, y], text) = (self.at(point), Text::new(text).size(11.0).halo());
        let (y, text) = ((y - 12.0).max(self.corner[1] + 6.0), text.within(0.45 * self.area[0]));
        match self.x.part(point[0]) < 0.6 {
            true => self.drawing.text([x + 7.0, y], &text),
            false => self.drawing.text([x - 7.0, y], &text.ending()),
        }
    }

    /// Fills the area with `[columns, rows]` cells, coloured by column and row from the top left.
    pub(crate) fn cells(&mut self, counts: [usize; 2], color: impl Fn(usize, usize) -> Color) {
        self.drawing.cells(self.corner, self.area, counts, color);
    }

    /// The same with a text in each cell, which shrinks to fit.
    pub(crate) fn table(
        &mut self,
        counts: [usize; 2],
        cell: impl Fn(usize, usize) -> (Color, String),
    ) {
        self.cells(counts, |column, row| cell(column, row).0);
        let [width, height] = [0, 1].map(|axis| self.area[axis] / counts[axis] as f64);
        for (row, column) in (0..counts[1]).flat_map(|row| (0..counts[0]).map(move |at| (row, at)))
        {
            let (color, content) = cell(column, row);
            if !content.is_empty() {
                let text = Text::new(content).centred().color(color.contrast());
                let size =
                    (12.0 * (width - 2.0) / text.width()).min((0.5 * height).clamp(10.0, 14.0));
                self.drawing.text(self.at([column as f64, row as f64]), &text.size(size));
            }
        }
    }

    /// Colours the area by how far along each axis a place is, from 0 to 1.
    pub(crate) fn paint(&mut self, color: impl Fn(Point) -> Color) {
        let counts = self.area.map(|length| (length / 1.5) as usize);
        let part = |cell: usize, axis: usize| (cell as f64 + 0.5) / counts[axis] as f64;
        self.cells(counts, |column, row| color([part(column, 0), 1.0 - part(row, 1)]));
    }
}

/// The value between the points of a grid of at least 2 × 2. `parts` run from 0 to 1.
pub(crate) fn interpolate(grid: &DMatrix<f64>, parts: Point) -> f64 {
    let split = |part: f64, points: usize| {
        let at = part * (points - 1) as f64;
        let below = (at as usize).min(points - 2);
        (below, at - below as f64)
    };
    let ((row, down), (column, across)) =
        (split(parts[0], grid.nrows()), split(parts[1], grid.ncols()));
    let (cells, rows) = (grid.as_slice(), grid.nrows());
    let along = |at: usize| cells[at] * (1.0 - down) + cells[at + 1] * down;
    along(column * rows + row) * (1.0 - across) + along((column + 1) * rows + row) * across
}
