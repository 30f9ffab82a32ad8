//! Colours that colour-blind readers can tell apart, and scales of them.

use std::fmt;

use super::{Axis, extent};

/// Red, green and blue, as `0xRRGGBB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Color(u32);

/// Okabe and Ito's palette, with a dark grey for its black.
const SERIES: [u32; 8] =
    [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x444444, 0xf0e442];

impl Color {
    pub(crate) const INK: Self = Self(0x1f2933);
    pub(crate) const MUTED: Self = Self(0x5f6b78);
    pub(crate) const FAINT: Self = Self(0xb4bdc7);
    pub(crate) const GRID: Self = Self(0xe8ebef);
    pub(crate) const PAPER: Self = Self(0xffffff);
    pub(crate) const BLUE: Self = Self(SERIES[0]);
    pub(crate) const ORANGE: Self = Self(SERIES[1]);
    pub(crate) const RED: Self = Self(SERIES[5]);

    /// The number of colours before [`series`](Self::series) starts to vary them.
    pub(crate) const DISTINCT: usize = SERIES.len();

    /// The colour of series number `index`. Later rounds of the palette are lighter or darker.
    pub(crate) fn series(index: usize) -> Self {
        let base = Self(SERIES[index % Self::DISTINCT]);
        match index / Self::DISTINCT % 3 {
            0 => base,
            1 => base.mix(Self::PAPER, 0.5),
            _ => base.mix(Self(0), 0.4),
        }
    }

    fn channels(self) -> [f64; 3] {
        [16, 8, 0].map(|shift| f64::from(self.0 >> shift & 0xff))
    }

    /// The colour that lies `part` of the way to `other`.
    pub(crate) fn mix(self, other: Self, part: f64) -> Self {
        let pairs = self.channels().into_iter().zip(other.channels());
        Self(pairs.fold(0, |rgb, (from, to)| rgb << 8 | (from + (to - from) * part).round() as u32))
    }

    /// A pale form, for areas that marks and text stand on.
    pub(crate) fn tint(self) -> Self {
        self.mix(Self::PAPER, 0.68)
    }

    /// A colour for text on this one.
    pub(crate) fn contrast(self) -> Self {
        let [red, green, blue] = self.channels();
        if 0.3 * red + 0.59 * green + 0.11 * blue < 135.0 { Self::PAPER } else { Self::INK }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

/// A scale from numbers to colours. It has few steps, so that equal neighbours can be drawn as one.
pub(crate) struct Shades {
    pub(super) axis: Axis,
    stops: &'static [u32],
}

impl Shades {
    pub(super) const STEPS: usize = 21;

    /// From dark blue to yellow (viridis).
    pub(crate) fn ordered(axis: Axis) -> Self {
        Self { axis, stops: &[0x440154, 0x414487, 0x2a788e, 0x22a884, 0x7ad151, 0xfde725] }
    }

    /// From nearly white to dark blue.
    pub(crate) fn amount(axis: Axis) -> Self {
        Self { axis, stops: &[0xf4f8fc, 0xb5d4ea, 0x56a0d0, 0x1668a8, 0x08305f] }
    }

    /// From red through white, which is zero, to blue.
    pub(crate) fn signed(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [_, most] = extent(values.into_iter().map(f64::abs));
        let stops = &[0xa84300, 0xeda566, 0xf7f7f7, 0x72b0d8, 0x005a8f];
        Self { axis: Axis::exact(title, [-most, most]), stops }
    }

    pub(super) fn step(&self, step: usize) -> Color {
        let at = (step * (self.stops.len() - 1)) as f64 / (Self::STEPS - 1) as f64;
        let below = (at as usize).min(self.stops.len() - 2);
        Color(self.stops[below]).mix(Color(self.stops[below + 1]), at - below as f64)
    }

    /// The colour of `value`; grey if it is missing.
    pub(crate) fn of(&self, value: f64) -> Color {
        if value.is_nan() {
            return Color::FAINT;
        }
        let step = (self.axis.part(value) * Self::STEPS as f64) as usize;
        self.step(step.min(Self::STEPS - 1))
    }
}
