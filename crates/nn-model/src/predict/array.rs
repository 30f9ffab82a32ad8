//! Predictions straight from a caller's array, a block of rows at a time, with no table between.

use std::borrow::Cow;
use std::ops::Range;

use nn_core::Real;
use nn_core::check::all_finite;
use nn_core::nalgebra::{DMatrix, Scalar};
use nn_data::{Encoding, Kind, Step};
use nn_supervised::Mlp;
use rayon::prelude::*;

use crate::model::output_count;
use crate::{Learner, Member, Model, Result};

/// Encoded cells in a block, which should stay in the cache, and the bounds on its rows.
const BLOCK_CELLS: usize = 1 << 15;
const BLOCK_ROWS: (usize, usize) = (256, 2_048);

/// A number that an [`Array`] can hold. Networks predict in the precision of the cells.
pub trait Cell: Real + Scalar {
    /// A member's estimates or probabilities for encoded rows.
    fn outputs(member: &Member, rows: &DMatrix<Self>, classifies: bool) -> Result<DMatrix<f64>>;
}

impl Cell for f64 {
    fn outputs(member: &Member, rows: &DMatrix<f64>, classifies: bool) -> Result<DMatrix<f64>> {
        member.outputs(rows, classifies)
    }
}

impl Cell for f32 {
    fn outputs(member: &Member, rows: &DMatrix<f32>, classifies: bool) -> Result<DMatrix<f64>> {
        let widened = |cells: &DMatrix<f32>| {
            let wide = cells.as_slice().iter().map(|&cell| f64::from(cell));
            DMatrix::from_vec(cells.nrows(), cells.ncols(), wide.collect())
        };
        match member.plain_network(classifies).filter(|mlp| suits_single_precision(mlp)) {
            Some(mlp) => Ok(widened(&mlp.predict_f32(rows)?)),
            None => member.outputs(&widened(rows), classifies),
        }
    }
}

/// A target far from zero for its spread, such as a time stamp, needs more than seven digits.
fn suits_single_precision(mlp: &Mlp) -> bool {
    let scaler = mlp.target_scaler();
    let mut targets = scaler.offsets().iter().zip(scaler.spreads());
    targets.all(|(offset, spread)| offset.abs() <= 100.0 * spread && (1e-20..1e20).contains(spread))
}

/// A matrix that the caller owns, with NaN for a missing cell.
#[derive(Debug, Clone, Copy)]
pub struct Array<'a, T> {
    /// Rows × columns of cells.
    pub cells: &'a [T],
    /// The number of rows.
    pub rows: usize,
    /// Whether the cells stand row after row, or column after column.
    pub by_rows: bool,
}

impl<T: Cell> Array<'_, T> {
    fn gather(&self, rows: Range<usize>, columns: &[usize]) -> DMatrix<T> {
        /// Cells that stay in the nearest cache while each column takes its own from them.
        const BAND_CELLS: usize = 2_048;
        let width = self.cells.len() / self.rows;
        let mut cells = vec![T::zero(); rows.len() * columns.len()];
        if self.by_rows {
            let band_rows = (BAND_CELLS / width).max(16);
            let bands = self.cells[rows.start * width..rows.end * width].chunks(band_rows * width);
            for (at, band) in bands.enumerate() {
                for (out, &column) in cells.chunks_exact_mut(rows.len()).zip(columns) {
                    let pairs = out[at * band_rows..].iter_mut().zip(band.chunks_exact(width));
                    pairs.for_each(|(out, row)| *out = row[column]);
                }
            }
        } else {
            for (out, &column) in cells.chunks_exact_mut(rows.len()).zip(columns) {
                out.copy_from_slice(&self.cells[column * self.rows..][rows.clone()]);
            }
        }
        DMatrix::from_vec(rows.len(), columns.len(), cells)
    }
}

impl Model {
    /// The [`outputs`](Self::outputs) or a Hebbian layer's components, row after row, for an array
    /// whose `columns` are the schema's inputs.
    ///
    /// `None` means that the rows need [`predict`](Self::predict): the model has categories or is of
    /// another kind, or a cell or an answer is infinite, for which `predict` has the message.
    /// A single row is answered on the calling thread, in double precision.
    ///
    /// # Panics
    /// If the array has no such columns.
    #[doc(hidden)]
    pub fn array_outputs<T: Cell>(&self, array: Array<T>, columns: &[usize]) -> Option<Vec<f64>> {
        // A network checks its inputs as it reads them, which spares the usual model several passes.
        if let Some(mlp) = self.network_for(array, columns) {
            let mut answers = vec![0.0; array.rows * mlp.network().outputs()];
            if mlp.predict_rows(array.cells, &mut answers).is_ok() {
                return (self.classes().is_some() || all_finite(&answers)).then_some(answers);
            }
        }
        if !(self.is_supervised() && self.takes_numbers(columns)) {
            return None;
        }
        if array.rows == 1 {
            let row: Vec<f64> = columns.iter().map(|&column| array.cells[column].widen()).collect();
            return self.predict_row(&row).ok().filter(|outputs| all_finite(outputs));
        }
        let outputs = output_count(&self.schema.targets);
        let widths = self.ensemble.members.iter().map(|member| member.encoding.width());
        let block_rows = (BLOCK_CELLS / widths.max()?).clamp(BLOCK_ROWS.0, BLOCK_ROWS.1);
        let mut answers = vec![0.0; array.rows * outputs];
        let fill = |(block, answers): (usize, &mut [f64])| {
            let rows = block * block_rows..block * block_rows + answers.len() / outputs;
            let mean = self.block_outputs(&array.gather(rows, columns))?;
            for (output, column) in mean.as_slice().chunks_exact(mean.nrows()).enumerate() {
                answers.chunks_exact_mut(outputs).zip(column).for_each(|(row, &y)| row[output] = y);
            }
            all_finite(answers).then_some(())
        };
        answers.par_chunks_mut(block_rows * outputs).enumerate().try_for_each(fill)?;
        Some(answers)
    }

    /// Each row's likeliest class or its unit on a map, if there is a quicker way to those than
    /// through [`array_outputs`](Self::array_outputs) or [`predict`](Self::predict).
    #[doc(hidden)]
    pub fn array_winners<T: Cell>(&self, array: Array<T>, columns: &[usize]) -> Option<Vec<u32>> {
        if let Learner::Map { map, .. } = self.learner() {
            let features = self.member_for(array, columns)?.encoding.features();
            features.iter().all(|own| own.step.apply(f64::NAN).is_nan()).then_some(())?;
            let places = map.predict_rows(array.cells).ok()?;
            return places.into_iter().map(|place| Some(place?.unit as u32)).collect();
        }
        let (mlp, mut classes) = (self.network_for(array, columns)?, vec![0; array.rows]);
        mlp.classify_rows(array.cells, &mut classes).ok().map(|()| classes)
    }

    fn takes_numbers(&self, columns: &[usize]) -> bool {
        let inputs = &self.schema.inputs;
        columns.len() == inputs.len() && inputs.iter().all(|input| input.kind == Kind::Number)
    }

    /// The member that gives the model's answers for the array's rows as they are, if one does.
    fn member_for<T: Cell>(&self, array: Array<T>, columns: &[usize]) -> Option<&Member> {
        let [only] = &self.ensemble.members[..] else { return None };
        let is_direct = array.by_rows
            && array.rows > 1
            && columns.iter().copied().eq(0..array.cells.len() / array.rows)
            && self.takes_numbers(columns)
            && self.ensemble.sharpness == 1.0
            && changes_nothing(&only.encoding, columns.len());
        is_direct.then_some(only)
    }

    /// That member as a network, if the array's precision is enough for it.
    fn network_for<T: Cell>(&self, array: Array<T>, columns: &[usize]) -> Option<Cow<'_, Mlp>> {
        let network = self.member_for(array, columns)?.as_network(self.classes().is_some())?;
        (size_of::<T>() == size_of::<f64>() || suits_single_precision(&network)).then_some(network)
    }

    fn block_outputs<T: Cell>(&self, inputs: &DMatrix<T>) -> Option<DMatrix<f64>> {
        let is_complete = all_finite(inputs.as_slice());
        if !is_complete && inputs.iter().any(|cell| cell.is_infinite()) {
            return None;
        }
        let encode =
            |encoding: &Encoding| match is_complete && changes_nothing(encoding, inputs.ncols()) {
                true => Cow::Borrowed(inputs),
                false => Cow::Owned(encode(encoding, inputs)),
            };
        let answer =
            |member: &Member, rows: &Cow<_>| T::outputs(member, rows, self.classes().is_some());
        self.ensemble.blend(encode, answer).ok()
    }
}

/// Whether rows with no missing cell are their own encoding.
fn changes_nothing(encoding: &Encoding, inputs: usize) -> bool {
    let mut features = encoding.features().iter().enumerate();
    encoding.width() == inputs
        && features.all(|(at, own)| own.input == at && matches!(own.step, Step::Number { .. }))
}

fn encode<T: Cell>(encoding: &Encoding, inputs: &DMatrix<T>) -> DMatrix<T> {
    let rows = inputs.nrows();
    let mut cells = Vec::with_capacity(rows * encoding.width());
    for feature in encoding.features() {
        let column = &inputs.as_slice()[feature.input * rows..][..rows];
        cells.extend(column.iter().map(|cell| T::of(feature.step.apply(cell.widen()))));
    }
    DMatrix::from_vec(rows, encoding.width(), cells)
}
