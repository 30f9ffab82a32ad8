//! The drawing layer that all figures share. It knows nothing of models.
//!
//! Lengths are pixels, with `y` growing downward. Every style is an attribute, so that a drawing
//! looks the same outside its page.

mod axis;
mod color;
mod drawing;
mod legend;
mod plot;
mod text;
mod tiles;

pub(crate) use axis::{Axis, extent};
pub(crate) use color::{Color, Shades};
pub(crate) use drawing::{Drawing, Mark, Pen, Point};
pub(crate) use legend::Key;
pub(crate) use plot::{Bar, Plot, interpolate};
pub(crate) use text::Text;

/// The width of a figure that fills the page.
pub(crate) const FULL: f64 = 960.0;
/// The size of a figure that stands beside another.
pub(crate) const HALF: Point = [468.0, 340.0];

/// The columns of a figure of `count` panels, and the size of each panel.
pub(crate) fn panel_layout(count: usize) -> (usize, Point) {
    match count {
        0..=2 => (count.max(1), HALF),
        3 | 5 | 6 | 9 => (3, [FULL / 3.0, 260.0]),
        _ => (4, [FULL / 4.0, 210.0]),
    }
}
