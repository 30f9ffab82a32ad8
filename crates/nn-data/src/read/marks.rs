//! Finding the ends of all cells at once, 64 bytes at a step.
//!
//! The method is that of Langdale and Lemire, "Parsing Gigabytes of JSON per Second" (2019).

use nn_core::vectorized;

const STEP: usize = u64::BITS as usize;
/// A power of two above the most positions in one step.
const ROOM: usize = 2 * STEP;

/// Fills `ends` with the position of each separator and line feed outside quotation marks, plus
/// `offset`, and counts all line feeds and carriage returns. Gives up unless every quotation is
/// closed and starts its cell.
pub(super) fn cell_ends(
    bytes: &[u8],
    separator: u8,
    offset: u32,
    ends: &mut Vec<u32>,
) -> Option<usize> {
    let has_quotes = memchr::memchr(b'"', bytes).is_some();
    let (blocks, rest) = bytes.as_chunks::<STEP>();
    let mut last = [0; STEP];
    last[..rest.len()].copy_from_slice(rest);
    vectorized(
        #[inline(always)]
        || {
            let mut quotes = Quotes { is_open: false, may_open: true };
            let (mut count, mut breaks) = (0, 0);
            for (block, start) in blocks.iter().chain([&last]).zip((offset..).step_by(STEP)) {
                let is_break = |&byte: &u8| u8::from((byte == b'\n') | (byte == b'\r'));
                breaks += usize::from(block.iter().map(is_break).sum::<u8>());
                let mut marks = bits(block, |byte| (byte == separator) | (byte == b'\n'));
                if has_quotes {
                    marks = quotes.outside(bits(block, |byte| byte == b'"'), marks)?;
                }
                if ends.len() < count + ROOM {
                    ends.resize(count + 4 * ROOM, 0);
                }
                count += list_bits(marks, start, ends[count..].first_chunk_mut()?);
            }
            ends.truncate(count);
            (!quotes.is_open).then_some(breaks)
        },
    )
}

/// A bit for each byte that passes `test`.
#[inline(always)]
fn bits(block: &[u8; STEP], test: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; STEP];
    flags.iter_mut().zip(block).for_each(|(flag, &byte)| *flag = u8::from(test(byte)));
    // The product gathers eight flags in its top byte.
    let packed =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | packed(eight))
}

/// Writes `start` plus the position of each bit, and tells how many there are.
#[inline(always)]
fn list_bits(mut bits: u64, start: u32, out: &mut [u32; ROOM]) -> usize {
    const AT_ONCE: usize = 10;
    let mut count = 0;
    while bits != 0 {
        // A few idle turns cost less than a loop whose end cannot be foreseen.
        for _ in 0..AT_ONCE {
            out[count % ROOM] = start + bits.trailing_zeros();
            count += usize::from(bits != 0);
            bits &= bits.wrapping_sub(1);
        }
    }
    count
}

/// The state between two blocks.
struct Quotes {
    is_open: bool,
    /// Whether the last byte ended a cell, or was the first of a pair of quotation marks.
    may_open: bool,
}

impl Quotes {
    /// Those of `marks` that are not quoted, unless a quotation starts in the middle of a cell.
    #[inline(always)]
    fn outside(&mut self, quotes: u64, marks: u64) -> Option<u64> {
        let parity = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift);
        let inside = if self.is_open { !parity } else { parity };
        let may_open = (marks | quotes) << 1 | u64::from(self.may_open);
        *self = Self { is_open: inside >> 63 == 1, may_open: (marks | quotes) >> 63 == 1 };
        (quotes & inside & !may_open == 0).then_some(marks & !inside)
    }
}
