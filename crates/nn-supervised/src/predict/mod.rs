//! Predictions: here for the columns of a matrix, and in the modules for rows.

mod by_rows;
mod one_row;

use std::ops::Range;

use nn_core::kernels::prefetch;
use nn_core::nalgebra::{DMatrix, Scalar};
use nn_core::parallel::{Pool, Shares, blocks};
use nn_core::{InputError, Real, check, vectorized};
use rayon::prelude::*;

pub use self::one_row::Predictor;
pub(crate) use self::one_row::softmax_of_row;
use crate::Mlp;
use crate::pass::{BLOCK_ROWS, Pass, block_rows, update};

impl Mlp {
    /// Rows × outputs: the estimates, or under softmax each class's probability.
    pub fn predict(&self, inputs: &DMatrix<f64>) -> Result<DMatrix<f64>, InputError> {
        self.predict_columns(inputs)
    }

    /// Like [`predict`](Self::predict), in single precision and about twice as fast.
    pub fn predict_f32(&self, inputs: &DMatrix<f32>) -> Result<DMatrix<f32>, InputError> {
        self.predict_columns(inputs)
    }

    fn predict_columns<T: Real + Scalar>(
        &self,
        inputs: &DMatrix<T>,
    ) -> Result<DMatrix<T>, InputError> {
        let (rows, outputs) = (inputs.nrows(), self.network.outputs());
        check::count("input columns", self.network.inputs(), inputs.ncols())?;
        let (weights, mut cells) = (self.weights_in::<T>(), vec![T::zero(); rows * outputs]);
        let mut parts: Vec<_> = self.shares(rows).map(|share| (share, Vec::new())).collect();
        for mut column in cells.chunks_exact_mut(rows.max(1)) {
            for (share, columns) in &mut parts {
                columns.extend(column.split_off_mut(..share.len()));
            }
        }
        let all_finite = all_parts(parts, |(share, mut columns), pass: &mut Pass<T>| {
            blocks(share.clone(), block_rows(&self.network)).all(|block| {
                pass.prepare(&self.network, block.len());
                for input in 0..inputs.ncols() {
                    let column = &inputs.as_slice()[input * rows..][..share.end];
                    prefetch(&column[block.end..share.end.min(block.end + block.len())]);
                    let cells =
                        pass.values[0].line_mut(input).iter_mut().zip(&column[block.clone()]);
                    let scaling = self.scaling(input);
                    if !scale_finite(cells.map(move |(cell, &value)| (cell, value, scaling))) {
                        return false;
                    }
                }
                pass.forward(&self.network, &weights, false);
                for (output, column) in columns.iter_mut().enumerate() {
                    let cells = &mut column[block.start - share.start..][..block.len()];
                    let unscale = self.unscaling(output);
                    update(cells, pass.outputs().line(output), move |_, y| unscale(y));
                }
                true
            })
        });
        if !all_finite {
            refuse(inputs.map(Real::widen))?;
        }
        Ok(DMatrix::from_vec(rows, outputs, cells))
    }

    pub(crate) fn weights_in<T: Real>(&self) -> Vec<T> {
        self.network.weights.iter().map(|&weight| T::of(weight)).collect()
    }

    fn shares(&self, rows: usize) -> impl Iterator<Item = Range<usize>> {
        let shares = Shares::new(rows, 4 * self.network.weights.len(), BLOCK_ROWS);
        (0..shares.count()).map(move |share| shares.rows(share))
    }

    /// An input's offset, and what it is then multiplied by.
    fn scaling(&self, input: usize) -> (f64, f64) {
        (self.input_scaler.offsets()[input], self.input_scaler.spreads()[input].recip())
    }

    fn unscaling<T: Real, U: Real>(&self, output: usize) -> impl Fn(T) -> U + Copy + use<T, U> {
        let scaler = &self.target_scaler;
        let (offset, spread) = (scaler.offsets()[output], scaler.spreads()[output]);
        move |y| U::of(y.widen() * spread + offset)
    }
}

/// Writes `(value − offset)·factor` to each cell. Returns whether every value is finite.
#[inline(always)]
fn scale_finite<'a, T: Real>(cells: impl Iterator<Item = (&'a mut T, T, (f64, f64))>) -> bool {
    vectorized(
        #[inline(always)]
        move || {
            let mut faults = 0u32;
            for (cell, value, (offset, factor)) in cells {
                faults |= u32::from(!value.is_finite());
                *cell = T::of((value.widen() - offset) * factor);
            }
            faults == 0
        },
    )
}

/// Whether `work` succeeds on every part. Each thread has its room, and a single part wakes none.
fn all_parts<P: Send, Room: Default + Send>(
    parts: Vec<P>,
    work: impl Fn(P, &mut Room) -> bool + Sync,
) -> bool {
    let rooms = Pool::default();
    let work = |part| rooms.with(|room| work(part, room));
    if parts.len() == 1 { parts.into_iter().all(work) } else { parts.into_par_iter().all(work) }
}

/// Names a cell that is not finite.
fn refuse(inputs: DMatrix<f64>) -> Result<(), InputError> {
    check::finite("inputs", inputs.as_slice(), inputs.nrows())
}
