//! Legends and colour bars, which go below a drawing.

use super::{Color, Drawing, Mark, Pen, Shades, Text};

/// The sample beside a legend's text.
pub(crate) enum Key {
    Line(Pen),
    Mark(Mark),
    Area(Color),
}

impl Drawing {
    /// Adds a legend, in as many centred lines as it needs.
    pub(crate) fn with_legend<S: AsRef<str>>(
        self,
        keys: impl IntoIterator<Item = (Key, S)>,
    ) -> Self {
        let width = self.size[0];
        let mut lines: Vec<Self> = Vec::new();
        for (key, text) in keys {
            let text = Text::new(text).size(11.0).within(width.min(400.0) - 50.0);
            let indent = if matches!(key, Key::Line(_)) { 30.0 } else { 17.0 };
            let mut entry = Self::new([indent + text.width() + 12.0, 18.0]);
            entry.text([indent, 10.0], &text);
            match key {
                Key::Line(pen) => entry.line([[1.0, 10.0], [24.0, 10.0]], pen),
                Key::Mark(mark) => entry.marks([[7.0, 10.0]], mark),
                Key::Area(color) => entry.rectangle([1.0, 4.5], [12.0, 15.5], color),
            }
            match lines.last_mut().filter(|line| line.size[0] + entry.size[0] <= width) {
                Some(line) => line.place([line.size[0], 0.0], entry),
                None => lines.push(entry),
            }
        }
        lines.into_iter().fold(self, |mut all, line| {
            all.place([(width - line.size[0]) / 2.0, all.size[1]], line);
            all
        })
    }

    /// Adds a line of small print.
    pub(crate) fn with_note(self, note: &str) -> Self {
        let width = self.size[0];
        let mut line = Self::new([width, 18.0]);
        line.text([width / 2.0, 10.0], &Text::minor(note).centred().within(width));
        self.above(line)
    }

    /// Adds a bar that shows the value of each colour.
    pub(crate) fn with_shades(self, shades: &Shades) -> Self {
        let (width, axis) = (self.size[0], &shades.axis);
        let length = (0.75 * width).min(280.0);
        let x = |part: f64| (width - length) / 2.0 + part * length;
        let mut bar = Self::new([width, if axis.title.is_empty() { 38.0 } else { 50.0 }]);
        for step in 0..Shades::STEPS {
            // Each step runs to the end, under the later ones, so that no seams show.
            let start = x(step as f64 / Shades::STEPS as f64);
            bar.rectangle([start, 6.0], [x(1.0), 15.0], shades.step(step));
        }
        for (value, text) in axis.spaced_ticks(length) {
            let x = x(axis.part(value));
            bar.line([[x, 15.0], [x, 18.0]], Pen::new(Color::MUTED, 1.0));
            bar.text([x, 26.0], &Text::minor(text).centred());
        }
        bar.text([width / 2.0, 42.0], &Text::new(&axis.title).size(11.0).centred().within(width));
        self.above(bar)
    }
}
