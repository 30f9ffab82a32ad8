//! Passing between nalgebra's columns and the rows that these learners work on.

use std::array::from_fn;
use std::ops::Range;

use nalgebra::DMatrix;
use nn_core::parallel::{Shares, blocks};
use nn_core::{InputError, Moments, Scaler, check, nalgebra};
use rayon::prelude::*;

use crate::Columns;

/// Rows that are copied out of a matrix at a time.
pub(crate) const BLOCK_ROWS: usize = 192;
/// Online learners fetch shuffled rows this far ahead.
pub(crate) const ROWS_AHEAD: usize = 8;

/// Writes `rows` of `table` to `cells`, scaled, one after another.
pub(crate) fn read_scaled(
    table: &dyn Columns,
    rows: Range<usize>,
    scaler: &Scaler,
    cells: &mut Vec<f64>,
) {
    cells.resize(rows.len() * table.shape().1, 0.0);
    let mut column = 0;
    read_bands::<8>(table, &rows, scaler, &mut column, cells);
    read_bands::<3>(table, &rows, scaler, &mut column, cells);
    read_bands::<1>(table, &rows, scaler, &mut column, cells);
}

/// Takes `BAND` columns at a time, so that it reads and writes whole cache lines.
fn read_bands<const BAND: usize>(
    table: &dyn Columns,
    rows: &Range<usize>,
    scaler: &Scaler,
    column: &mut usize,
    cells: &mut [f64],
) {
    let columns = table.shape().1;
    let mut rooms = [const { Vec::new() }; BAND];
    while *column + BAND <= columns {
        let first = *column;
        let mut rooms = rooms.iter_mut().zip(first..);
        let sources: [&[f64]; BAND] = from_fn(|_| {
            let (room, column) = rooms.next().expect("a room for each column");
            &table.cells(column, rows.clone(), room)[..rows.len()]
        });
        let offsets: [f64; BAND] = from_fn(|at| scaler.offsets()[first + at]);
        let factors: [f64; BAND] = from_fn(|at| scaler.spreads()[first + at].recip());
        for (row, cells) in (0..rows.len()).zip(cells.chunks_exact_mut(columns)) {
            let band: [f64; BAND] = from_fn(|at| (sources[at][row] - offsets[at]) * factors[at]);
            cells[first..first + BAND].copy_from_slice(&band);
        }
        *column += BAND;
    }
}

/// One row of the user's, scaled. NaN passes, and infinity does not.
pub(crate) fn scale_row(row: &[f64], scaler: &Scaler) -> Result<Vec<f64>, InputError> {
    check::count("inputs", scaler.columns(), row.len())?;
    check::finite_or_missing("inputs", row, 1)?;
    Ok(row.iter().enumerate().map(|(column, &cell)| scaler.scale(column, cell)).collect())
}

/// Requires a matrix with cells, all of them finite.
pub(crate) fn check_filled(name: &'static str, matrix: &DMatrix<f64>) -> Result<(), InputError> {
    check::not_empty(name, matrix)?;
    check::finite(name, matrix.as_slice(), matrix.nrows())
}

/// Requires a scaler that [`Scaler::new`] would give, which deserialising does not ensure.
pub(crate) fn check_scaler(scaler: &Scaler) -> Result<(), InputError> {
    crate::error::one_to("inputs", crate::MAX_WEIGHTS, scaler.columns())?;
    Scaler::new(scaler.offsets().to_vec(), scaler.spreads().to_vec()).map(drop)
}

/// The cells of `matrix`, row after row.
pub(crate) fn by_rows(matrix: &DMatrix<f64>) -> Vec<f64> {
    let mut cells = vec![0.0; matrix.len()];
    let mut rows: Vec<_> = cells.chunks_exact_mut(matrix.ncols().max(1)).collect();
    write_columns(matrix.as_slice(), &mut rows);
    cells
}

/// The matrix whose rows stand one after another in `cells`.
pub(crate) fn from_rows(cells: &[f64], columns: usize) -> DMatrix<f64> {
    let mut matrix = DMatrix::zeros(cells.len() / columns, columns);
    let rows = matrix.nrows().max(1);
    write_columns(cells, &mut Vec::from_iter(matrix.as_mut_slice().chunks_exact_mut(rows)));
    matrix
}

/// Writes the rows that stand one after another in `cells` to the `columns`.
pub(crate) fn write_columns(cells: &[f64], columns: &mut [&mut [f64]]) {
    /// These rows stay in the nearest cache, and fill whole cache lines of a column.
    const BAND: usize = 16;
    let width = columns.len().max(1);
    for (band, rows) in cells.chunks(BAND * width).enumerate() {
        for (at, column) in columns.iter_mut().enumerate() {
            let pairs = column[band * BAND..].iter_mut().zip(rows.chunks_exact(width));
            pairs.for_each(|(cell, row)| *cell = row[at]);
        }
    }
}

pub(crate) fn merge_moments(early: Vec<Moments>, late: Vec<Moments>) -> Vec<Moments> {
    early.into_iter().zip(late).map(|(early, late)| early.merge(late)).collect()
}

/// Lets `answer` fill one block of a matrix after another, on all threads. It gets the block's
/// rows and their cells in each column. Also returns what it gave for each block, in order.
pub(crate) fn fill_blocks<Scratch: Default, Answer: Send>(
    (rows, columns): (usize, usize),
    work_per_row: usize,
    answer: impl Fn(Range<usize>, &mut Scratch, &mut [&mut [f64]]) -> Answer + Sync,
) -> (DMatrix<f64>, Vec<Answer>) {
    let (shares, mut cells) = (Shares::new(rows, work_per_row, 1), vec![0.0; rows * columns]);
    let mut rests: Vec<&mut [f64]> = cells.chunks_exact_mut(rows.max(1)).collect();
    let mut take = |block: Range<usize>| {
        let parts = rests.iter_mut().filter_map(|rest| rest.split_off_mut(..block.len()));
        (Vec::from_iter(parts), block)
    };
    let of_share = |share| Vec::from_iter(blocks(shares.rows(share), BLOCK_ROWS).map(&mut take));
    let tasks: Vec<_> = (0..shares.count()).map(of_share).collect();
    let run = |blocks: Vec<(Vec<&mut [f64]>, Range<usize>)>| {
        let mut scratch = Scratch::default();
        Vec::from_iter(
            blocks.into_iter().map(|(mut out, block)| answer(block, &mut scratch, &mut out)),
        )
    };
    // A small job does not start the threads.
    let answers = match tasks.len() {
        1 => tasks.into_iter().flat_map(run).collect(),
        _ => tasks.into_par_iter().flat_map_iter(run).collect(),
    };
    (DMatrix::from_vec(rows, columns, cells), answers)
}

/// What `answer` gives for each block of `rows` rows, in order.
pub(crate) fn answer_blocks<Scratch: Default, Answer: Send>(
    rows: usize,
    work_per_row: usize,
    answer: impl Fn(Range<usize>, &mut Scratch) -> Answer + Sync,
) -> Vec<Answer> {
    fill_blocks((rows, 0), work_per_row, |block, scratch, _| answer(block, scratch)).1
}

pub(crate) fn joined<V>(mut early: Vec<V>, late: Vec<V>) -> Vec<V> {
    early.extend(late);
    early
}

/// Scales `row` to length 1 over the cells that it has. Returns false if it has no length.
pub(crate) fn normalize(row: &mut [f64]) -> bool {
    nn_core::vectorized(
        #[inline(always)]
        || {
            let length_of = |row: &[f64]| {
                let square = |x: f64, _| if x.is_nan() { 0.0 } else { x * x };
                nn_core::kernels::sum_pairs(row, row, square).sqrt()
            };
            let mut length = length_of(row);
            if !(1e-150..1e150).contains(&length) {
                let largest = row.iter().fold(0.0, |most, cell| cell.abs().max(most));
                if largest == 0.0 {
                    return false;
                }
                row.iter_mut().for_each(|cell| *cell /= largest);
                length = length_of(row);
            }
            row.iter_mut().for_each(|cell| *cell /= length);
            true
        },
    )
}

/// `count` directions, one after another, spread evenly at random over the unit sphere.
pub(crate) fn random_directions(count: usize, columns: usize, seed: u64) -> Vec<f64> {
    let mut source = nn_core::random::generator(seed);
    let mut cells: Vec<f64> =
        (0..count * columns).map(|_| nn_core::random::normal(&mut source)).collect();
    for direction in cells.chunks_exact_mut(columns) {
        normalize(direction);
    }
    cells
}
