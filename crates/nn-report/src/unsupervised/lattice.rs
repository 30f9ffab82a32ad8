//! A map's grid of units on paper.

use nn_model::self_organising::{Grid, Topology};

use crate::chart::{Color, Drawing, Pen, Point, Text};
use crate::select::{greatest, spaced};

/// Below this width in pixels, a hexagon looks no different from a square and costs more bytes.
const LEAST_HEXAGON: f64 = 3.5;

pub(super) struct Lattice {
    grid: Grid,
    size: Point,
    corner: Point,
    /// The size of all units together.
    area: Point,
    /// The distance between neighbours.
    step: f64,
    /// Of a huge map, only every so many rows and columns are drawn.
    pub(super) stride: usize,
}

impl Lattice {
    /// The grid as large as `room` allows, in the middle of its width.
    pub(super) fn new(grid: Grid, room: Point) -> Self {
        const MOST_CELLS: f64 = 15_000.0;
        let (columns, rows) = (grid.columns() as f64, grid.rows() as f64);
        let steps = match grid.topology() {
            Topology::Hexagonal => [columns + 0.5, (3.0 * rows + 1.0) / 12f64.sqrt()],
            Topology::Rectangular => [columns, rows],
        };
        let step = ((room[0] - 16.0) / steps[0]).min(room[1] / steps[1]).min(90.0);
        let area = steps.map(|steps| steps * step);
        Self {
            grid,
            size: [room[0], area[1] + 6.0],
            corner: [(room[0] - area[0]) / 2.0, 3.0],
            area,
            step,
            stride: (columns * rows / MOST_CELLS).sqrt().ceil() as usize,
        }
    }

    fn is_hexagonal(&self) -> bool {
        self.grid.topology() == Topology::Hexagonal
    }

    /// The length of a unit's side.
    fn side(&self) -> f64 {
        if self.is_hexagonal() { self.step / 3f64.sqrt() } else { self.step }
    }

    fn centre(&self, unit: usize) -> Point {
        let [x, y] = self.grid.position(unit);
        let half_height = if self.is_hexagonal() { self.side() } else { self.step / 2.0 };
        [self.corner[0] + (x + 0.5) * self.step, self.corner[1] + half_height + y * self.step]
    }

    pub(super) fn paint(&self, color: impl Fn(usize) -> Color) -> Drawing {
        let counts =
            [self.grid.columns(), self.grid.rows()].map(|count| count.div_ceil(self.stride));
        let color = |column, row| color((row * self.grid.columns() + column) * self.stride);
        let mut drawing = Drawing::new(self.size);
        match self.is_hexagonal() && self.step >= LEAST_HEXAGON {
            true => drawing.hexagons(self.corner, self.step, counts, color),
            false => drawing.cells(self.corner, self.area, counts, color),
        }
        drawing
    }

    /// Writes on each unit, if there is room for all of it.
    pub(super) fn write(&self, drawing: &mut Drawing, text: impl Fn(usize) -> Option<Text>) {
        let texts =
            || (0..self.grid.units()).filter_map(|unit| Some((unit, text(unit)?.size(10.0))));
        if self.step >= 15.0 && texts().all(|(_, text)| text.width() < self.step - 2.0) {
            texts().for_each(|(unit, text)| drawing.text(self.centre(unit), &text.centred()));
        }
    }

    /// Draws the borders between groups of units, unless they would be a tangle. Says if it did.
    pub(super) fn outline(&self, drawing: &mut Drawing, groups: &[usize], color: Color) -> bool {
        const MOST_SIDES: usize = 4_000;
        if self.stride > 1 {
            return false;
        }
        let mut points = Vec::new();
        for unit in 0..groups.len() {
            for other in self.grid.neighbours(unit) {
                let ([x, y], [to_x, to_y]) = (self.centre(unit), self.centre(other));
                let [across, down] = [to_x - x, to_y - y].map(|length| length / self.step);
                // On a torus, neighbours may lie at opposite edges.
                if other > unit && groups[other] != groups[unit] && across.hypot(down) < 1.5 {
                    let end = |half: f64| {
                        [x.midpoint(to_x) - half * down, y.midpoint(to_y) + half * across]
                    };
                    points.extend([end(self.side() / 2.0), end(-self.side() / 2.0), [f64::NAN; 2]]);
                }
            }
        }
        let is_plain = points.len() <= 3 * MOST_SIDES;
        if is_plain {
            drawing.line(points, Pen::new(color, (self.step / 6.0).clamp(0.8, 2.0)));
        }
        is_plain
    }

    pub(super) fn tint(group: usize) -> Color {
        Color::series(group).mix(Color::PAPER, 0.45)
    }

    /// Each group in a tint of its own, with its name on it where that covers no larger group's.
    pub(super) fn regions(&self, groups: &[usize], names: &[String]) -> Drawing {
        const MOST_NAMED: usize = 60;
        let mut drawing = self.paint(|unit| Self::tint(groups[unit]));
        self.outline(&mut drawing, groups, Color::INK);
        let mut members = vec![Vec::new(); names.len()];
        groups.iter().enumerate().for_each(|(unit, &group)| members[group].push(self.centre(unit)));
        let mut taken: Vec<(Point, f64)> = Vec::new();
        for group in greatest(members.iter().map(|units| units.len() as f64), MOST_NAMED) {
            let Some([x, y]) = innermost(&members[group]) else { continue };
            let text = Text::new(&names[group]).size(13.0).bold().halo().centred().within(150.0);
            let half = text.width() / 2.0;
            let x = x.clamp(half, self.size[0] - half);
            let is_clear = |&(at, other): &(Point, f64)| {
                (at[0] - x).abs() > half + other + 8.0 || (at[1] - y).abs() > 14.0
            };
            if taken.iter().all(is_clear) {
                drawing.text([x, y], &text);
                taken.push(([x, y], half));
            }
        }
        drawing
    }
}

/// The point with the least total distance to the others, judged on a sample of them. Unlike their
/// mean, it lies in their largest patch.
fn innermost(points: &[Point]) -> Option<Point> {
    let sample = || spaced(points.len(), 200).map(|at| points[at]);
    let total =
        |[x, y]: Point| sample().map(|other| (other[0] - x).hypot(other[1] - y)).sum::<f64>();
    sample()
        .map(|point| (total(point), point))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, point)| point)
}
