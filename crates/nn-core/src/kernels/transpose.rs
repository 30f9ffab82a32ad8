//! Exchanging lines and positions.

use crate::{LINE_ALIGNMENT as SIDE, LinesMut, LinesRef, Real, vectorized};

type Tile<T> = [[T; SIDE]; SIDE];

/// Sets cell `i` of `out[j]` to cell `j` of `lines[i]`, or to zero where there is no such line.
///
/// # Panics
/// If `out` has more lines than `lines` are wide.
pub fn transpose<T: Real>(out: LinesMut<T>, lines: LinesRef<T>) {
    assert!(out.shape.count <= lines.width(), "more lines than cells to fill them from");
    transpose_spaced(out, lines.cells, lines.shape.stride, lines.count());
}

/// Like [`transpose`], from `rows` rows that lie one after another, with a cell for each line.
///
/// # Panics
/// If `cells` is too short for them. It may go on after them, which spares a copy.
pub fn transpose_from_rows<T: Real>(out: LinesMut<T>, cells: &[T], rows: usize) {
    let width = out.shape.count;
    match cells.len() >= rows * width + SIDE {
        true => transpose_spaced(out, cells, width, rows),
        false => transpose_spaced(
            out,
            &[&cells[..rows * width], &[T::zero(); SIDE]].concat(),
            width,
            rows,
        ),
    }
}

/// Rows start `stride` cells apart. Each is read in whole tiles, even past its end.
fn transpose_spaced<T: Real>(out: LinesMut<T>, cells: &[T], stride: usize, rows: usize) {
    vectorized(
        #[inline(always)]
        move || {
            for first_row in (0..out.shape.width).step_by(SIDE) {
                for first_cell in (0..out.shape.count).step_by(SIDE) {
                    let mut tile = [[T::zero(); SIDE]; SIDE];
                    // Loops of a fixed length unroll, and leave the tile in registers.
                    for (offset, row) in tile.iter_mut().enumerate() {
                        if first_row + offset < rows {
                            let start = (first_row + offset) * stride + first_cell;
                            row.copy_from_slice(&cells[start..start + SIDE]);
                        }
                    }
                    let tile = riffle(&riffle(&riffle(&riffle(&tile))));
                    for (offset, line) in tile.iter().enumerate() {
                        if first_cell + offset < out.shape.count {
                            let start = (first_cell + offset) * out.shape.stride + first_row;
                            out.cells[start..start + SIDE].copy_from_slice(line);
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
