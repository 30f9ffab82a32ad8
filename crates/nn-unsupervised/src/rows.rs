//! Passing between nalgebra's columns and the rows that these learners work on.

use std::array::from_fn;
use std::ops::Range;

use nalgebra::DMatrix;
use nn_core::parallel::{Shares, blocks};
use nn_core::{InputError, Moments, Scaler, check, nalgebra};

/// Rows that are copied out of a matrix at a time.
pub(crate) const BLOCK_ROWS: usize = 192;

/// Writes `rows` of `matrix` to `cells`, scaled, one after another.
pub(crate) fn read_scaled(
    matrix: &DMatrix<f64>,
    rows: Range<usize>,
    scaler: &Scaler,
    cells: &mut Vec<f64>,
) {
    cells.resize(rows.len() * matrix.ncols(), 0.0);
    let mut column = 0;
    read_bands::<8>(matrix, &rows, scaler, &mut column, cells);
    read_bands::<3>(matrix, &rows, scaler, &mut column, cells);
    read_bands::<1>(matrix, &rows, scaler, &mut column, cells);
}

/// Takes `BAND` columns at a time, so that it reads and writes whole cache lines.
fn read_bands<const BAND: usize>(
    matrix: &DMatrix<f64>,
    rows: &Range<usize>,
    scaler: &Scaler,
    column: &mut usize,
    cells: &mut [f64],
) {
    while *column + BAND <= matrix.ncols() {
        let first = *column;
        let sources: [&[f64]; BAND] =
            from_fn(|at| &matrix.as_slice()[(first + at) * matrix.nrows()..][rows.clone()]);
        let offsets: [f64; BAND] = from_fn(|at| scaler.offsets()[first + at]);
        let factors: [f64; BAND] = from_fn(|at| scaler.spreads()[first + at].recip());
        for (row, cells) in (0..rows.len()).zip(cells.chunks_exact_mut(matrix.ncols())) {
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

/// Requires `columns` columns with no infinite cell.
pub(crate) fn check_inputs(matrix: &DMatrix<f64>, columns: usize) -> Result<(), InputError> {
    check::count("inputs", columns, matrix.ncols())?;
    check::finite_or_missing("inputs", matrix.as_slice(), matrix.nrows())
}

/// Requires a matrix with cells, all of them finite.
pub(crate) fn check_filled(name: &'static str, matrix: &DMatrix<f64>) -> Result<(), InputError> {
    check::not_empty(name, matrix)?;
    check::finite(name, matrix.as_slice(), matrix.nrows())
}

/// The cells of `matrix`, row after row.
pub(crate) fn by_rows(matrix: &DMatrix<f64>) -> Vec<f64> {
    matrix.transpose().data.into()
}

/// The matrix whose rows stand one after another in `cells`.
pub(crate) fn from_rows(cells: &[f64], columns: usize) -> DMatrix<f64> {
    DMatrix::from_row_slice(cells.len() / columns, columns, cells)
}

/// The statistics of each column.
pub(crate) fn column_moments(matrix: &DMatrix<f64>) -> Vec<Moments> {
    let part = |rows: Range<usize>| {
        let cells = |column: usize| &matrix.as_slice()[column * matrix.nrows()..][rows.clone()];
        (0..matrix.ncols()).map(|column| Moments::of(cells(column))).collect()
    };
    Shares::new(matrix.nrows(), 32 * matrix.ncols(), 2048).reduce(part, merge_moments)
}

pub(crate) fn merge_moments(early: Vec<Moments>, late: Vec<Moments>) -> Vec<Moments> {
    early.into_iter().zip(late).map(|(early, late)| early.merge(late)).collect()
}

/// Lets `answer` append the answers for each block of `rows` rows, and returns all in order.
pub(crate) fn answer_blocks<Scratch: Default, Answer: Send>(
    rows: usize,
    work_per_row: usize,
    answer: impl Fn(Range<usize>, &mut Scratch, &mut Vec<Answer>) + Sync,
) -> Vec<Answer> {
    let part = |share: Range<usize>| {
        let (mut scratch, mut answers) = (Scratch::default(), Vec::with_capacity(share.len()));
        blocks(share, BLOCK_ROWS).for_each(|block| answer(block, &mut scratch, &mut answers));
        vec![answers]
    };
    let parts = Shares::new(rows, work_per_row, 1).reduce(part, joined);
    let mut answers = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| answers.extend(part));
    answers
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
