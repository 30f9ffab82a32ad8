//! A first layer with many inputs, on rows that lie one after another.
//!
//! A [`Pass`] keeps a line for each input, and turning wide rows into such lines takes as long as
//! the layer's sums. So here the weights and the sums are turned instead, which are fewer.

use nn_core::kernels::{Coefficients, combine, transpose, transpose_from_rows};
use nn_core::{LINE_ALIGNMENT, Lines, LinesRef, Real};

use crate::pass::{Pass, update};
use crate::{Layer, Network};

/// Whether the network's first layer has so many inputs, and units enough to fill vectors.
pub(crate) fn is_wide(network: &Network) -> bool {
    let Layer { inputs, units, .. } = network.layers[0];
    inputs >= 256 && inputs >= 4 * units && 4 * units >= 3 * units.next_multiple_of(LINE_ALIGNMENT)
}

/// The first layer's weights, with a line for each input and then the biases.
#[derive(Debug, Default)]
pub(crate) struct WideLayer<T>(Lines<T>);

impl<T: Real> WideLayer<T> {
    pub(crate) fn load(&mut self, network: &Network, weights: &[T]) {
        let layer = network.layers[0];
        self.0.reshape(layer.unit_len(), layer.units);
        transpose_from_rows(self.0.all_mut(), weights, layer.units);
    }

    /// Does what [`Pass::sum`] does for the first layer, from a line for each row.
    pub(crate) fn sum(
        &self,
        layer: &Layer,
        rows: LinesRef<T>,
        room: &mut Lines<T>,
        pass: &mut Pass<T>,
    ) {
        room.reshape(rows.count(), layer.units);
        combine(room.all_mut(), Coefficients::of_lines(rows), self.0.part(0..layer.inputs));
        for row in 0..rows.count() {
            update(room.line_mut(row), self.0.line(layer.inputs), |sum, bias| sum + bias);
        }
        transpose(pass.values[1].part_mut(0..layer.units), room.all());
    }
}
