//! A piece of SVG with a size, and the shapes that go on it.

use std::fmt;

use maud::{Markup, html};

use super::{Color, Text};

/// `[x, y]`.
pub(crate) type Point = [f64; 2];

/// A length that prints to a tenth of a pixel.
pub(super) struct Px(pub(super) f64);

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (self.0 * 10.0).round() / 10.0 + 0.0)
    }
}

/// How a line is drawn.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    color: Color,
    width: f64,
    dashes: Option<&'static str>,
}

impl Pen {
    /// For a line to compare the data with.
    pub(crate) const GUIDE: Self = Self { color: Color::MUTED, width: 1.0, dashes: Some("5 4") };

    pub(crate) fn new(color: Color, width: f64) -> Self {
        Self { color, width, dashes: None }
    }

    /// The pen of series number `index`, whose dashes tell it apart in grey too.
    pub(crate) fn series(index: usize) -> Self {
        let dashes = [None, Some("7 4"), Some("1 4"), Some("9 4 1 4")][index % 4];
        Self { color: Color::series(index), width: 2.0, dashes }
    }
}

/// How a point is drawn.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    color: Color,
    /// The corners of its polygon, or 0 for a circle.
    corners: usize,
    /// The direction of its first corner, in turns from straight up.
    tilt: f64,
    radius: f64,
    opacity: f64,
}

impl Mark {
    pub(crate) fn dot(color: Color, radius: f64) -> Self {
        Self { color, corners: 0, tilt: 0.0, radius, opacity: 1.0 }
    }

    /// The mark of series number `index`, whose shape tells it apart in grey too.
    pub(crate) fn series(index: usize) -> Self {
        let (corners, tilt) = [(0, 0.0), (3, 0.0), (4, 0.125), (4, 0.0), (3, 0.5)][index % 5];
        Self { corners, tilt, ..Self::dot(Color::series(index), 4.0) }
    }

    /// Smaller and fainter, the more points there are.
    pub(crate) fn among(self, points: usize) -> Self {
        let (radius, opacity) = match points {
            0..60 => (4.0, 0.9),
            60..500 => (3.2, 0.7),
            _ => (2.5, 0.55),
        };
        Self { radius, opacity, ..self }
    }

    fn at(&self, [x, y]: Point) -> Markup {
        let corner = |corner: usize| {
            let angle = std::f64::consts::TAU * (self.tilt + corner as f64 / self.corners as f64);
            [x + 1.3 * self.radius * angle.sin(), y - 1.3 * self.radius * angle.cos()]
        };
        match self.corners {
            0 => html! { circle cx=(Px(x)) cy=(Px(y)) r=(Px(self.radius)) {} },
            corners => html! { path d={ (path_through((0..corners).map(corner))) "z" } {} },
        }
    }
}

fn is_finite(point: &Point) -> bool {
    point.iter().all(|value| value.is_finite())
}

/// Path data, with a gap at each point that is not finite.
fn path_through(points: impl IntoIterator<Item = Point>) -> String {
    let (mut data, mut command) = (String::new(), 'M');
    for point in points {
        if is_finite(&point) {
            data += &format!("{command}{} {}", Px(point[0]), Px(point[1]));
        }
        command = if is_finite(&point) { ' ' } else { 'M' };
    }
    data
}

/// Shapes within a rectangle whose top left corner is (0, 0).
#[derive(Default)]
pub(crate) struct Drawing {
    pub(crate) size: Point,
    parts: Vec<Markup>,
}

impl Drawing {
    pub(crate) fn new(size: Point) -> Self {
        Self { size, parts: Vec::new() }
    }

    pub(super) fn add(&mut self, part: Markup) {
        self.parts.push(part);
    }

    /// What it adds to a file.
    pub(crate) fn bytes(&self) -> usize {
        self.parts.iter().map(|part| part.0.len()).sum()
    }

    pub(crate) fn text(&mut self, at: Point, text: &Text) {
        self.add(text.at(at));
    }

    /// A line through `points`, with a gap at each that is not finite.
    pub(crate) fn line(&mut self, points: impl IntoIterator<Item = Point>, pen: Pen) {
        self.add(html! {
            path d=(path_through(points)) fill="none" stroke=(pen.color)
                stroke-width=(Px(pen.width)) stroke-dasharray=[pen.dashes] {}
        });
    }

    pub(crate) fn polygon(&mut self, corners: impl IntoIterator<Item = Point>, fill: Color) {
        self.add(html! { path d={ (path_through(corners)) "z" } fill=(fill) {} });
    }

    /// The rectangle between two opposite corners.
    pub(crate) fn rectangle(&mut self, [left, top]: Point, [right, bottom]: Point, fill: Color) {
        self.polygon([[left, top], [right, top], [right, bottom], [left, bottom]], fill);
    }

    pub(crate) fn marks(&mut self, points: impl IntoIterator<Item = Point>, mark: Mark) {
        self.add(html! {
            g fill=(mark.color) fill-opacity=(mark.opacity) stroke=(Color::PAPER)
                stroke-width="0.6" stroke-opacity=(mark.opacity)
            {
                @for point in points.into_iter().filter(is_finite) { (mark.at(point)) }
            }
        });
    }

    /// Puts `other` with its top left corner at a point, and grows to hold it.
    pub(crate) fn place(&mut self, [x, y]: Point, other: Self) {
        self.size = [self.size[0].max(x + other.size[0]), self.size[1].max(y + other.size[1])];
        self.add(html! {
            g transform={ "translate(" (Px(x)) " " (Px(y)) ")" } {
                @for part in &other.parts { (part) }
            }
        });
    }

    /// This drawing with `other` below it.
    pub(crate) fn above(mut self, other: Self) -> Self {
        self.place([0.0, self.size[1]], other);
        self
    }

    /// This drawing under a heading.
    pub(crate) fn headed(self, heading: &str) -> Self {
        let mut top = Self::new([self.size[0], 22.0]);
        let heading = Text::new(heading).bold().centred().within(self.size[0] - 12.0);
        top.text([self.size[0] / 2.0, 13.0], &heading);
        top.above(self)
    }

    /// Panels in rows of `columns`.
    pub(crate) fn grid(panels: impl IntoIterator<Item = Self>, columns: usize) -> Self {
        let (mut all, mut at) = (Self::default(), [0.0; 2]);
        for (index, panel) in panels.into_iter().enumerate() {
            if index % columns == 0 {
                at = [0.0, all.size[1]];
            }
            let width = panel.size[0];
            all.place(at, panel);
            at[0] += width;
        }
        all
    }

    /// A whole image, which is well-formed XML. It brings its own white ground.
    pub(crate) fn to_svg(&self, label: &str) -> Markup {
        const MARGIN: f64 = 6.0;
        let [width, height] = self.size.map(|length| (length + 2.0 * MARGIN).ceil());
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
                viewBox={ (-MARGIN) " " (-MARGIN) " " (width) " " (height) } role="img"
                aria-label=(label) stroke-linejoin="round" stroke-linecap="round"
                font-family="Helvetica, Arial, 'Liberation Sans', sans-serif"
            {
                rect x=(-MARGIN) y=(-MARGIN) width=(width) height=(height) rx="6" fill=(Color::PAPER) {}
                @for part in &self.parts { (part) }
            }
        }
    }
}
