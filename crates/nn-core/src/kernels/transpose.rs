//! Exchanging lines and positions.

use crate::{LINE_ALIGNMENT as SIDE, LinesMut, LinesRef, Real, vectorized};

type Tile<T> = [[T; SIDE]; SIDE];

/// Sets cell `i` of `out[j]` to cell `j` of `lines[i]`, or to zero where there is no such line.
///
/// # Panics
/// If `out` has more lines than `lines` are wide.
pub fn transpose<T: Real>(out: LinesMut<T>, lines: LinesRef<T>) {
    assert!(out.shape.count <= lines.width(), "more lines than cells to fill them from");
    let (count, stride) = (lines.count(), lines.shape.stride);
    transpose_from(
        out,
        count,
        #[inline(always)]
        move |line| &lines.cells[line * stride..],
    );
}

/// Like [`transpose`], from `rows` rows that lie one after another, with a cell for each line.
pub fn transpose_from_rows<T: Real>(out: LinesMut<T>, cells: &[T], rows: usize) {
    let width = out.shape.count;
    transpose_from(
        out,
        rows,
        #[inline(always)]
        move |row| &cells[row * width..],
    );
}

/// `row` gives the cells from a row's first on. A tile may read past the row's end.
#[inline(always)]
fn transpose_from<'a, T: Real>(out: LinesMut<T>, rows: usize, row: impl Fn(usize) -> &'a [T]) {
    vectorized(
        #[inline(always)]
        move || {
            for first_row in (0..out.shape.width).step_by(SIDE) {
                for first_cell in (0..out.shape.count).step_by(SIDE) {
                    let mut tile = [[T::zero(); SIDE]; SIDE];
                    // Loops of a fixed length unroll, and leave the tile in registers.
                    for (offset, cells) in tile.iter_mut().enumerate() {
                        if first_row + offset < rows {
                            *cells = first_cells(&row(first_row + offset)[first_cell..]);
                        }
                    }
                    let tile = riffle(&riffle(&riffle(&riffle(&tile))));
                    for (offset, cells) in tile.iter().enumerate() {
                        if first_cell + offset < out.shape.count {
                            let start = (first_cell + offset) * out.shape.stride + first_row;
                            out.cells[start..start + SIDE].copy_from_slice(cells);
                        }
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn first_cells<T: Real>(cells: &[T]) -> [T; SIDE] {
    #[cold]
    fn padded<T: Real>(cells: &[T]) -> [T; SIDE] {
        std::array::from_fn(|at| cells.get(at).copied().unwrap_or_default())
    }
    cells.first_chunk().copied().unwrap_or_else(|| padded(cells))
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
