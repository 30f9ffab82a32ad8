//! Predictions for many rows that lie one after another.

use nn_core::kernels::{prefetch, transpose, transpose_from_rows};
use nn_core::nalgebra::DMatrix;
use nn_core::parallel::blocks;
use nn_core::{InputError, Lines, Real, check, vectorized};

use super::{all_parts, refuse, scale_finite};
use crate::Mlp;
use crate::pass::{Pass, block_rows};
use crate::wide::{WideLayer, is_wide};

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
        let (width, count) = (self.network.inputs(), self.network.outputs());
        let rows = inputs.len().div_ceil(width);
        check::count("input cells", rows * width, inputs.len())?;
        check::count("output cells", rows * count, outputs.len())?;
        let (weights, mut rest) = (self.weights_in::<T>(), outputs);
        let parts = self.shares(rows).map(|share| {
            let cells = rest.split_off_mut(..share.len() * count);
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
                self.write_rows(room, &mut cells[first..][..block.len() * count]);
                are_finite
            })
        });
        match all_finite {
            true => Ok(()),
            false => {
                refuse(DMatrix::from_row_iterator(rows, width, inputs.iter().map(|x| x.widen())))
            }
        }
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
