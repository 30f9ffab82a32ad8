//! Exchanging lines and positions.

use crate::{LINE_ALIGNMENT as SIDE, LinesMut, LinesRef, Real, vectorized};

type Tile<T> = [[T; SIDE]; SIDE];

/// Sets cell `i` of `out[j]` to cell `j` of `lines[i]`, or to zero where there is no such line.
///
/// # Panics
/// If `out` has more lines than `lines` are wide.
pub fn transpose<T: Real>(out: LinesMut<T>, lines: LinesRef<T>) {
    assert!(out.shape.count <= lines.width(), "more lines than cells to fill them from");
    vectorized(
        #[inline(always)]
        move || {
            for first_line in (0..out.shape.width).step_by(SIDE) {
                for first_cell in (0..out.shape.count).step_by(SIDE) {
                    let mut tile = [[T::zero(); SIDE]; SIDE];
                    // Loops of a fixed length unroll, and leave the tile in registers.
                    for (offset, row) in tile.iter_mut().enumerate() {
                        if first_line + offset < lines.count() {
                            let start = (first_line + offset) * lines.shape.stride + first_cell;
                            row.copy_from_slice(&lines.cells[start..start + SIDE]);
                        }
                    }
                    let tile = riffle(&riffle(&riffle(&riffle(&tile))));
                    for (offset, row) in tile.iter().enumerate() {
                        if first_cell + offset < out.shape.count {
                            let start = (first_cell + offset) * out.shape.stride + first_line;
                            out.cells[start..start + SIDE].copy_from_slice(row);
                        }
                    }
                }
            }
        },
    );
}

/// Interleaves the two halves of a tile. That rotates the eight bits of each cell's index by one,
/// so four riffles exchange row and column.
#[inline(always)]
fn riffle<T: Real>(tile: &Tile<T>) -> Tile<T> {
    let mut mixed = [[T::zero(); SIDE]; SIDE];
    let (early, late) = tile.as_flattened().split_at(SIDE * SIDE / 2);
    let pairs = mixed.as_flattened_mut().as_chunks_mut::<2>().0;
    for ((pair, &early), &late) in pairs.iter_mut().zip(early).zip(late) {
        *pair = [early, late];
    }
    mixed
}
