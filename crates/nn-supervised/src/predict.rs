//! Predictions for many rows at once.

use std::ops::Range;

use nn_core::kernels::prefetch;
use nn_core::nalgebra::{DMatrix, Scalar};
use nn_core::parallel::{Shares, blocks};
use nn_core::{InputError, Real, check, vectorized};
use rayon::prelude::*;

use crate::Mlp;
use crate::pass::{FORWARD_ROWS, Pass, update};

impl Mlp {
    /// Rows × outputs: the estimates, or under softmax each class's probability.
    pub fn predict(&self, inputs: &DMatrix<f64>) -> Result<DMatrix<f64>, InputError> {
        self.predict_in(&self.network.weights, inputs)
    }

    /// Like [`predict`](Self::predict), in single precision and about twice as fast.
    pub fn predict_f32(&self, inputs: &DMatrix<f32>) -> Result<DMatrix<f32>, InputError> {
        let weights: Vec<f32> = self.network.weights.iter().map(|&weight| weight as f32).collect();
        self.predict_in(&weights, inputs)
    }

    fn predict_in<T: Real + Scalar>(
        &self,
        weights: &[T],
        inputs: &DMatrix<T>,
    ) -> Result<DMatrix<T>, InputError> {
        let (rows, outputs) = (inputs.nrows(), self.network.outputs());
        check::count("input columns", self.network.inputs(), inputs.ncols())?;
        let mut cells = vec![T::zero(); rows * outputs];
        let shares = Shares::new(rows, 4 * weights.len(), FORWARD_ROWS);
        let mut parts: Vec<_> =
            (0..shares.count()).map(|at| (shares.rows(at), Vec::new())).collect();
        for mut column in cells.chunks_exact_mut(rows.max(1)) {
            for (share, columns) in &mut parts {
                columns.extend(column.split_off_mut(..share.len()));
            }
        }
        let fill = |(share, columns): &mut (Range<usize>, Vec<&mut [T]>)| {
            self.predict_share(weights, inputs, share.clone(), columns)
        };
        let all_finite = match &mut parts[..] {
            [only] => fill(only),
            many => many.par_iter_mut().all(fill),
        };
        if !all_finite {
            check::finite("inputs", inputs.map(Real::widen).as_slice(), rows)?;
        }
        Ok(DMatrix::from_vec(rows, outputs, cells))
    }

    /// Fills one share of each output column. Stops with `false` at an input that is not finite.
    fn predict_share<T: Real + Scalar>(
        &self,
        weights: &[T],
        inputs: &DMatrix<T>,
        share: Range<usize>,
        columns: &mut [&mut [T]],
    ) -> bool {
        let mut pass = Pass::default();
        for rows in blocks(share.clone(), FORWARD_ROWS) {
            pass.prepare(&self.network, rows.len());
            for input in 0..inputs.ncols() {
                let column = &inputs.as_slice()[input * inputs.nrows()..][..share.end];
                prefetch(&column[rows.end..share.end.min(rows.end + FORWARD_ROWS)]);
                let scaling =
                    (self.input_scaler.offsets()[input], self.input_scaler.spreads()[input]);
                if !scale_finite(&column[rows.clone()], scaling, pass.values[0].line_mut(input)) {
                    return false;
                }
            }
            pass.forward(&self.network, weights, false);
            for (output, column) in columns.iter_mut().enumerate() {
                let (offset, spread) =
                    (self.target_scaler.offsets()[output], self.target_scaler.spreads()[output]);
                let cells = &mut column[rows.start - share.start..][..rows.len()];
                update(cells, pass.outputs().line(output), move |_, y| {
                    T::of(y.widen() * spread + offset)
                });
            }
        }
        true
    }
}

/// Writes `(value − offset)/spread` to `line`. Returns whether every value is finite.
fn scale_finite<T: Real>(values: &[T], (offset, spread): (f64, f64), line: &mut [T]) -> bool {
    let factor = spread.recip();
    vectorized(
        #[inline(always)]
        move || {
            let mut finite = 0u32;
            for (cell, &value) in line.iter_mut().zip(values) {
                finite += u32::from(value.abs() < T::infinity());
                *cell = T::of((value.widen() - offset) * factor);
            }
            finite as usize == values.len()
        },
    )
}
