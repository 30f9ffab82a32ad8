//! Text in drawings. No font is at hand, so widths are estimates that err on the wide side.

use maud::{Markup, html};

use super::drawing::Px;
use super::{Color, Point};

/// One line of text, and how to set it.
#[derive(Clone)]
pub(crate) struct Text {
    content: String,
    size: f64,
    color: Color,
    anchor: Option<&'static str>,
    is_bold: bool,
    has_halo: bool,
    angle: f64,
    room: f64,
}

/// A character's width, as a share of the font's size.
fn advance(character: char) -> f64 {
    match character {
        ' ' | '.' | ',' | ':' | ';' | '\'' | '(' | ')' | 'i' | 'j' | 'l' | 't' | 'f' | 'r' => 0.36,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.95,
        '\u{2e80}'.. => 1.02,
        _ if character.is_uppercase() => 0.74,
        _ if character.is_ascii_lowercase() => 0.6,
        _ => 0.64,
    }
}

impl Text {
    pub(crate) fn new(content: impl AsRef<str>) -> Self {
        // XML forbids most of these, and a saved figure with one would not open.
        let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        Self {
            content: content.as_ref().replace(is_forbidden, " "),
            size: 12.0,
            color: Color::INK,
            anchor: None,
            is_bold: false,
            has_halo: false,
            angle: 0.0,
            room: f64::INFINITY,
        }
    }

    /// Small and grey, as for a tick.
    pub(crate) fn minor(content: impl AsRef<str>) -> Self {
        Self::new(content).size(11.0).color(Color::MUTED)
    }

    pub(crate) fn size(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub(crate) fn color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    pub(crate) fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    /// Outlines the letters in white, so that they read on anything.
    pub(crate) fn halo(self) -> Self {
        Self { has_halo: true, ..self }
    }

    pub(crate) fn centred(self) -> Self {
        Self { anchor: Some("middle"), ..self }
    }

    /// Makes the text end at its place.
    pub(crate) fn ending(self) -> Self {
        Self { anchor: Some("end"), ..self }
    }

    /// Turns it anticlockwise.
    pub(crate) fn turned(self, degrees: f64) -> Self {
        Self { angle: degrees, ..self }
    }

    /// Limits the width. Longer text loses its middle, and shows whole under the pointer.
    pub(crate) fn within(self, room: f64) -> Self {
        Self { room, ..self }
    }

    fn em(&self) -> f64 {
        if self.is_bold { 1.07 * self.size } else { self.size }
    }

    fn full_width(&self) -> f64 {
        self.content.chars().map(advance).sum::<f64>() * self.em()
    }

    pub(crate) fn width(&self) -> f64 {
        self.full_width().min(self.room)
    }

    /// Both ends stay, because names in a series differ at the end, and units stand there.
    fn shortened(&self) -> Option<String> {
        let half = (self.room / self.em() - advance('…')) / 2.0;
        let fitting = || {
            let mut used = 0.0;
            move |&character: &char| {
                used += advance(character);
                used <= half
            }
        };
        (self.full_width() > self.room + 1e-6).then(|| {
            let head = self.content.chars().take_while(fitting());
            let tail: Vec<char> = self.content.chars().rev().take_while(fitting()).collect();
            head.chain(['…']).chain(tail.into_iter().rev()).collect()
        })
    }

    /// The element, with the middle of its height at `y`.
    pub(super) fn at(&self, [x, y]: Point) -> Markup {
        let turn =
            (self.angle != 0.0).then(|| format!("rotate({} {} {})", -self.angle, Px(x), Px(y)));
        let shortened = self.shortened();
        html! {
            text x=(Px(x)) y=(Px(y + 0.35 * self.size)) font-size=(Px(self.size)) fill=(self.color)
                text-anchor=[self.anchor] font-weight=[self.is_bold.then_some("600")] transform=[turn]
                stroke=[self.has_halo.then_some(Color::PAPER)]
                stroke-width=[self.has_halo.then_some(3)]
                paint-order=[self.has_halo.then_some("stroke")]
            {
                @match shortened {
                    Some(short) => { (short) title { (self.content) } }
                    None => (self.content),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_keeps_both_ends_and_wide_letters_count_for_more() {
        let short = |content: &str| Text::new(content).size(10.0).within(52.0).shortened();
        assert_eq!(short("abcde"), None);
        assert_eq!(short("abcdeghknop123").as_deref(), Some("abc…123"));
        assert_eq!(short("圧縮強度試験結果").as_deref(), Some("圧縮…結果"));
    }
}
