//! The largest of several lines, at each position along them.

use crate::{Real, vectorized};

/// Sets each of `leaders` to the number of the line with the largest value at its position; the
/// first, in a tie. The lines must be at least as long.
pub fn find_leaders<'a, T: Real>(
    leaders: &mut [u32],
    lines: impl Iterator<Item = &'a [T]> + Clone,
) {
    const STRETCH: usize = 256;
    for (index, leaders) in leaders.chunks_mut(STRETCH).enumerate() {
        let mut largest = [T::neg_infinity(); STRETCH];
        leaders.fill(0);
        for (number, line) in (0..).zip(lines.clone()) {
            let cells = leaders.iter_mut().zip(&mut largest).zip(&line[index * STRETCH..]);
            vectorized(
                #[inline(always)]
                move || {
                    for ((leader, largest), &value) in cells {
                        (*leader, *largest) =
                            if value > *largest { (number, value) } else { (*leader, *largest) };
                    }
                },
            );
        }
    }
}
