//! Reading many plain numbers at once.
//!
//! The end of each cell is taken as a few words of eight bytes, the earlier character in the lower
//! byte. The arithmetic on them has no branch, so the compiler does it on vectors.

use std::ops::Range;

use nn_core::vectorized;

use crate::{Decimal, number};

const BATCH: usize = 32;
/// A one in every byte.
const EACH: u64 = 0x0101_0101_0101_0101;

/// Writes the value of each of the `cells` of `text` that is a plain number, and NaN for the others.
/// Tells whether there are any others.
pub(super) fn read_plain(
    text: &str,
    mut cells: impl Iterator<Item = Range<usize>>,
    decimal: Decimal,
    values: &mut [f64],
) -> bool {
    let (mut batch, mut has_others) = (Batch::default(), false);
    for values in values.chunks_mut(BATCH) {
        let longest = batch.fill(text.as_bytes(), &mut cells);
        let mut sizes = match longest {
            ..=8 => batch.digits::<1>(text.as_bytes(), decimal).short_values(),
            9..=16 => batch.digits::<2>(text.as_bytes(), decimal).short_values(),
            _ => batch.digits::<3>(text.as_bytes(), decimal).long_values(),
        };
        for (size, &sign) in sizes.iter_mut().zip(&batch.signs) {
            *size = f64::from_bits(size.to_bits() | u64::from(sign) << 63);
        }
        values.copy_from_slice(&sizes[..values.len()]);
        if values.iter().fold(false, |any, value| any | value.is_nan()) {
            for (at, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                *value = number::plain(&text[batch.cell(at)], decimal).unwrap_or(f64::NAN);
                has_others |= value.is_nan();
            }
        }
    }
    has_others
}

/// Some cells, without their quotation marks or a space before them.
#[derive(Default)]
struct Batch {
    /// 1 for a minus sign.
    signs: [u32; BATCH],
    /// The bytes after that.
    lengths: [u32; BATCH],
    ends: [u32; BATCH],
}

impl Batch {
    /// Takes the next cells, and gives the greatest of their lengths.
    #[inline(always)]
    fn fill(&mut self, text: &[u8], cells: impl Iterator<Item = Range<usize>>) -> u32 {
        let byte = |at: usize| text.get(at).copied().unwrap_or(0);
        let mut longest = 0;
        for (at, Range { mut start, mut end }) in (0..BATCH).zip(cells) {
            if byte(start) <= b'"' {
                match text[start..end] {
                    [b'"', .., b'"'] => (start, end) = (start + 1, end - 1),
                    [b' ', ..] => start += 1,
                    _ => {}
                }
            }
            self.signs[at] = u32::from((byte(start) == b'-') & (start < end));
            self.lengths[at] = (end - start) as u32 - self.signs[at];
            self.ends[at] = end as u32;
            longest = longest.max(self.lengths[at]);
        }
        longest
    }

    fn cell(&self, at: usize) -> Range<usize> {
        (self.ends[at] - self.lengths[at] - self.signs[at]) as usize..self.ends[at] as usize
    }

    /// The digits of the cells that fit in `WORDS` words.
    #[inline(always)]
    fn digits<const WORDS: usize>(&self, text: &[u8], decimal: Decimal) -> Digits {
        let mut words = [[0; BATCH]; WORDS];
        for (at, &end) in self.ends.iter().enumerate() {
            // Too near the start of the text, the words stay zero, which is no number.
            let Some(bytes) = text.get((end as usize).wrapping_sub(8 * WORDS)..end as usize) else {
                continue;
            };
            for (words, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
                words[at] = u64::from_le_bytes(*bytes);
            }
        }
        let mark = u64::from(decimal.mark() as u8 ^ b'0');
        let mut digits = Digits::default();
        vectorized(
            #[inline(always)]
            || {
                for (at, &length) in self.lengths.iter().enumerate() {
                    let cell = std::array::from_fn(|word| words[word][at]);
                    (digits.integers[at], digits.places[at]) =
                        unmarked::<WORDS>(cell, length.into(), mark);
                }
            },
        );
        digits
    }
}

/// Numbers as integers over powers of ten.
#[derive(Default)]
struct Digits {
    integers: [u64; BATCH],
    places: [u64; BATCH],
}

/// The places of a cell that is not just digits with at most one mark.
const NOT_PLAIN: u64 = 64;

impl Digits {
    /// Beside a mark, two words hold at most 15 digits. They are exact, as is their power of ten,
    /// so one division rounds correctly.
    #[inline(always)]
    fn short_values(&self) -> [f64; BATCH] {
        let mut values = [0.0; BATCH];
        vectorized(
            #[inline(always)]
            || {
                for ((value, &integer), &places) in
                    values.iter_mut().zip(&self.integers).zip(&self.places)
                {
                    let factor = |bit: u64, power: f64| if places & bit == 0 { 1.0 } else { power };
                    let power = factor(1, 1e1) * factor(2, 1e2) * (factor(4, 1e4) * factor(8, 1e8));
                    *value =
                        if places == NOT_PLAIN { f64::NAN } else { integer as i64 as f64 / power };
                }
            },
        );
        values
    }

    /// `10ᵖ` is `5ᵖ·2ᵖ`. The quotient by `5ᵖ` is taken to over 60 bits, with the last one set if
    /// anything is left over, so that converting it rounds as the exact quotient would.
    fn long_values(&self) -> [f64; BATCH] {
        const FIVES: [u64; 24] = {
            let (mut powers, mut at) = ([1; 24], 1);
            while at < powers.len() {
                (powers[at], at) = (5 * powers[at - 1], at + 1);
            }
            powers
        };
        std::array::from_fn(|at| {
            let (integer, places) = (self.integers[at], self.places[at]);
            let Some(&divisor) = FIVES.get(places as usize) else { return f64::NAN };
            let shift = 62 + integer.leading_zeros() - divisor.leading_zeros();
            let dividend = u128::from(integer) << shift;
            let quotient = (dividend / u128::from(divisor)) as u64;
            let is_inexact = quotient.wrapping_mul(divisor) != dividend as u64;
            let scale = f64::from_bits((1023 - u64::from(shift) - places) << 52);
            (quotient | u64::from(is_inexact)) as i64 as f64 * scale
        })
    }
}

/// The last `length` bytes of `words` as an integer, and how many of its digits follow the `mark`.
#[inline(always)]
fn unmarked<const WORDS: usize>(mut words: [u64; WORDS], length: u64, mark: u64) -> (u64, u64) {
    let (mut marks, mut strays, mut staying) = (0, 0, 0);
    let mut stays = [0; WORDS];
    for (from_end, (word, stays)) in (0..).zip(words.iter_mut().zip(&mut stays).rev()) {
        let count = length.saturating_sub(8 * from_end);
        let before = if count < 8 { u64::MAX >> (8 * count) } else { 0 };
        *word = (*word ^ (EACH * u64::from(b'0'))) & !before;
        // A one in each byte that is no digit.
        let others = (*word | word.wrapping_add(EACH * (0x80 - 10))) >> 7 & EACH;
        strays |= (*word ^ (EACH * mark)) & (others << 8).wrapping_sub(others);
        // The digits after the mark stay, and those before it will move up into its place.
        let after = if others == 0 { u64::MAX } else { (others << 8).wrapping_neg() };
        *stays = if marks == 0 { after } else { 0 };
        (marks, staying) = (marks + others, staying + (*stays & EACH));
    }
    let (mut integer, mut carried, mut overflows) = (0_u64, 0, false);
    for (word, stays) in words.into_iter().zip(stays) {
        // The result must stay below 2⁶³.
        overflows |= integer >= 90_000_000_000;
        let digits = eight_digits(word & stays | (word << 8 | carried) & !stays);
        (integer, carried) = (integer.wrapping_mul(100_000_000).wrapping_add(digits), word >> 56);
    }
    let [marks, staying] = [marks, staying].map(|ones: u64| ones.wrapping_mul(EACH) >> 56);
    let is_plain = (strays == 0) & (marks <= 1) & (marks < length) & (length <= 8 * WORDS as u64);
    let places = if marks == 0 { 0 } else { staying };
    (integer, if is_plain & !overflows { places } else { NOT_PLAIN })
}

/// The number that has a digit in each byte. Each step joins neighbours.
#[inline(always)]
fn eight_digits(ones: u64) -> u64 {
    let twos = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}
