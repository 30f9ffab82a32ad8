//! The ten digits on a grid of 7 rows and 5 columns, with pixels flipped at random.

use rand::RngExt;

use super::{Generator, csv};

const SAMPLES_OF_EACH: usize = 20;
const FLIP_CHANCE: f64 = 0.05;

const GLYPHS: [&str; 7] = [
    ".###. ..#.. .###. ####. #..#. ##### ..##. ##### .###. .###.",
    "#...# .##.. #...# ....# #..#. #.... .#... ....# #...# #...#",
    "#...# #.#.. ....# ....# #..#. ####. #.... ...#. #...# #...#",
    "#...# ..#.. ...#. ..##. ##### ....# ####. ..#.. .###. .####",
    "#...# ..#.. ..#.. ....# ...#. ....# #...# ..#.. #...# ....#",
    "#...# ..#.. .#... ....# ...#. #...# #...# ..#.. #...# ...#.",
    ".###. ##### ##### ####. ...#. .###. .###. ..#.. .###. .##..",
];

/// Twenty samples of each digit, sorted by digit. Ink is 1 and paper is 0.
pub(super) fn table(source: &mut Generator) -> String {
    let pixels = (1..=7).flat_map(|row| (1..=5).map(move |column| format!("r{row}c{column},")));
    let rows = (0..10 * SAMPLES_OF_EACH).map(|row| {
        let digit = row / SAMPLES_OF_EACH;
        let cells = glyph(digit)
            .map(|ink| if ink != source.random_bool(FLIP_CHANCE) { "1," } else { "0," });
        format!("{}{digit}", cells.collect::<String>())
    });
    csv(&(pixels.collect::<String>() + "digit"), rows)
}

/// Which pixels of a clean digit have ink, row by row.
fn glyph(digit: usize) -> impl Iterator<Item = bool> {
    GLYPHS.iter().flat_map(move |line| line[6 * digit..][..5].chars()).map(|pixel| pixel == '#')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_two_clean_digits_differ_in_five_pixels_or_more() {
        for (a, b) in (0..10).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert!(glyph(a).zip(glyph(b)).filter(|(a, b)| a != b).count() >= 5, "{a} and {b}");
        }
    }
}
