//! Predictions for many rows that lie one after another.

use nn_core::kernels::{find_leaders, prefetch, transpose, transpose_from_rows};
use nn_core::nalgebra::DMatrix;
use nn_core::parallel::blocks;
use nn_core::{InputError, Lines, Real, check, vectorized};

use super::{all_parts, refuse, scale_finite};
use crate::pass::{Pass, block_rows};
use crate::wide::{WideLayer, is_wide};
use crate::{FitError, Mlp};

/// Room for a block whose rows lie one after another.
#[derive(Default)]
struct RowRoom<T> {
    pass: Pass<T>,
    scaled: Lines<T>,
    turned: Lines<T>,
}

impl Mlp {
    /// Like [`predict`](Self::predict), for `inputs` and `outputs` that are stored row after row.
    /// It computes in the precision of the inputs.
    pub fn predict_rows<T: Real>(
        &self,
        inputs: &[T],
        outputs: &mut [f64],
    ) -> Result<(), InputError> {
        self.answer_rows(inputs, outputs, self.network.outputs(), |room, cells| {
            self.write_rows(room, cells)
        })
    }

    /// A classifier's likeliest class for each row. It takes `inputs` as
    /// [`predict_rows`](Self::predict_rows) does, and is quicker.
    pub fn classify_rows<T: Real>(
        &self,
        inputs: &[T],
        classes: &mut [u32],
    ) -> Result<(), FitError> {
        // Softmax keeps the order of its sums.
        let mut sums = self.with_softmax()?;
        sums.network.softmax = false;
        Ok(sums.answer_rows(inputs, classes, 1, |room, classes| {
            let outputs = room.pass.outputs();
            find_leaders(classes, (0..outputs.count()).map(|output| outputs.line(output)));
        })?)
    }

    /// Passes each block through the network, and has `write` give `count` answers for each row.
    fn answer_rows<T: Real, A: Send>(
        &self,
        inputs: &[T],
        mut answers: &mut [A],
        count: usize,
        write: impl Fn(&mut RowRoom<T>, &mut [A]) + Sync,
    ) -> Result<(), InputError> {
        let (width, weights) = (self.network.inputs(), self.weights_in::<T>());
        let rows = inputs.len().div_ceil(width);
        check::count("input cells", rows * width, inputs.len())?;
        check::count("cells for the answers", rows * count, answers.len())?;
        let parts = self.shares(rows).map(|share| {
            let cells = answers.split_off_mut(..share.len() * count);
            (share, cells.expect("the shares cover the rows"))
        });
        let wide = is_wide(&self.network).then(|| {
            let mut layer = WideLayer::default();
            layer.load(&self.network, &weights);
            (
                layer,
                self.input_scaler.spreads().iter().map(|spread| spread.recip()).collect::<Vec<_>>(),
            )
        });
        let all_finite = all_parts(parts.collect(), |(share, cells), room: &mut RowRoom<T>| {
            blocks(share.clone(), block_rows(&self.network)).all(|block| {
                let inputs = &inputs[block.start * width..];
                room.pass.prepare(&self.network, block.len());
                let are_finite = match &wide {
                    Some((layer, factors)) => {
                        self.sum_wide(layer, factors, &inputs[..block.len() * width], room)
                    }
                    None => self.sum_narrow(&weights, inputs, block.len(), &mut room.pass),
                };
                room.pass.forward_from_sums(&self.network, &weights, false);
                let first = (block.start - share.start) * count;
                write(room, &mut cells[first..][..block.len() * count]);
                let outputs = room.pass.outputs();
                let is_finite = |output| check::all_finite(&outputs.line(output)[..block.len()]);
                are_finite && (0..outputs.count()).all(is_finite)
            })
        });
        if !all_finite {
            refuse(DMatrix::from_row_iterator(rows, width, inputs.iter().map(|x| x.widen())))?;
            return Err(InputError::Overflow);
        }
        Ok(())
    }

    /// Scales `rows`, and makes the first layer's sums. Returns whether every cell was finite.
    fn sum_wide<T: Real>(
        &self,
        layer: &WideLayer<T>,
        factors: &[f64],
        rows: &[T],
        room: &mut RowRoom<T>,
    ) -> bool {
        let (offsets, first) = (self.input_scaler.offsets(), &self.network.layers[0]);
        room.scaled.reshape(rows.len() / first.inputs, first.inputs);
        let are_finite = rows.chunks_exact(first.inputs).enumerate().all(|(at, row)| {
            let scalings = offsets.iter().copied().zip(factors.iter().copied());
            let cells = room.scaled.line_mut(at).iter_mut().zip(row).zip(scalings);
            scale_finite(cells.map(|((cell, &value), scaling)| (cell, value, scaling)))
        });
        layer.sum(first, room.scaled.all(), &mut room.turned, &mut room.pass);
        are_finite
    }

    /// The same for the first `rows` of `cells`, which are few enough to be turned into lines.
    fn sum_narrow<T: Real>(
        &self,
        weights: &[T],
        cells: &[T],
        rows: usize,
        pass: &mut Pass<T>,
    ) -> bool {
        let width = self.network.inputs();
        transpose_from_rows(pass.values[0].part_mut(0..width), cells, rows);
        let mut upcoming = cells[rows * width..].chunks(rows);
        let are_finite = (0..width).all(|input| {
            prefetch(upcoming.next().unwrap_or_default());
            let (line, scaling) =
                (&mut pass.values[0].line_mut(input)[..rows], self.scaling(input));
            scale_finite(line.iter_mut().map(move |cell| {
                let value = *cell;
                (cell, value, scaling)
            }))
        });
        pass.sum(&self.network, 0, weights);
        are_finite
    }

    /// Writes a block's outputs row after row, in the targets' units.
    fn write_rows<T: Real>(&self, room: &mut RowRoom<T>, cells: &mut [f64]) {
        /// From this many outputs on, they fill vectors along a row.
        const MANY: usize = 8;
        let (outputs, count) = (room.pass.outputs(), self.network.outputs());
        if count < MANY {
            for output in 0..count {
                let unscale = self.unscaling(output);
                let rows = cells.chunks_exact_mut(count).zip(outputs.line(output));
                rows.for_each(|(row, &y)| row[output] = unscale(y));
            }
            return;
        }
        let (turned, scaler) = (&mut room.turned, &self.target_scaler);
        turned.reshape(cells.len() / count, count);
        transpose(turned.all_mut(), outputs.all());
        vectorized(
            #[inline(always)]
            || {
                for (at, row) in cells.chunks_exact_mut(count).enumerate() {
                    let scaling = scaler.spreads().iter().zip(scaler.offsets());
                    for ((cell, y), (spread, offset)) in
                        row.iter_mut().zip(turned.line(at)).zip(scaling)
                    {
                        *cell = y.widen() * spread + offset;
                    }
                }
            },
        );
    }
}
