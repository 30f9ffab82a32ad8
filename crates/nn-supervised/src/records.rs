//! Samples packed row after row in scaled units, for learners that take rows in any order.

use nn_core::kernels::{prefetch, transpose};
use nn_core::parallel::{Shares, blocks};
use nn_core::{Columns, Lines, Real, RowOrder, RowSequence};
use rayon::prelude::*;

use crate::{Mlp, Samples, Targets};

/// Shuffled rows are fetched from memory this many turns ahead.
pub(crate) const READ_AHEAD: usize = 12;
/// The rows that the starting error is judged on, when only its size matters.
pub(crate) const GLANCE_ROWS: usize = 512;
const BLOCK_ROWS: usize = 128;
/// What packing a cell costs, in multiply-adds.
const CELL_WORK: usize = 40;

/// Each row's inputs, a 1 for the bias, its weight, and its targets or its class.
#[derive(Debug)]
pub(crate) struct Records<T> {
    cells: Vec<T>,
    inputs: usize,
    record_len: usize,
    pub(crate) has_classes: bool,
}

/// One row of [`Records`].
pub(crate) struct Record<'a, T> {
    /// The inputs, and last a 1.
    pub(crate) inputs: &'a [T],
    /// The row's weight. Their mean is 1.
    pub(crate) weight: T,
    pub(crate) targets: &'a [T],
}

impl<T: Real> Record<'_, T> {
    /// The class, if the rows have classes.
    #[inline(always)]
    pub(crate) fn label(&self) -> usize {
        self.targets[0].widen() as usize
    }
}

impl<T: Real> Records<T> {
    /// Packs valid samples that fit `model`.
    pub(crate) fn new(model: &Mlp, samples: &Samples) -> Self {
        let (rows, inputs) = (samples.rows(), samples.input_count());
        let has_classes = samples.has_classes();
        let record_len = inputs + 2 + if has_classes { 1 } else { samples.outputs() };
        let mean_weight = samples.weights.map_or(1.0, |all| all.iter().sum::<f64>() / rows as f64);
        let pack = |first: usize, packed: &mut [T]| {
            let (mut columns, mut turned) = (Lines::default(), Lines::default());
            let mut room = Vec::new();
            let mut records = packed.chunks_exact_mut(record_len);
            for rows in blocks(first..first + records.len(), BLOCK_ROWS) {
                columns.reshape(record_len, rows.len());
                for input in 0..inputs {
                    let values = samples.inputs.cells(input, rows.clone(), &mut room);
                    model.input_scaler.scale_into(input, values, columns.line_mut(input));
                }
                columns.line_mut(inputs).fill(T::one());
                for (cell, row) in columns.line_mut(inputs + 1).iter_mut().zip(rows.clone()) {
                    *cell = T::of(samples.weights.map_or(1.0, |all| all[row] / mean_weight));
                }
                for (output, line) in (inputs + 2..record_len).enumerate() {
                    let line = columns.line_mut(line);
                    match samples.targets {
                        Targets::Numbers(all) => {
                            let values = all.cells(output, rows.clone(), &mut room);
                            model.target_scaler.scale_into(output, values, line);
                        }
                        Targets::Classes { labels, .. } => (line.iter_mut())
                            .zip(&labels[rows.clone()])
                            .for_each(|(cell, &label)| *cell = T::of(label as f64)),
                    }
                }
                turned.reshape(rows.len(), record_len);
                transpose(turned.all_mut(), columns.all());
                for (row, record) in (0..rows.len()).zip(&mut records) {
                    // A row without weight had no say in the scaling, and might overflow.
                    if turned.line(row)[inputs + 1] > T::zero() {
                        record.copy_from_slice(&turned.line(row)[..record_len]);
                    }
                }
            }
        };
        let mut cells = vec![T::zero(); rows * record_len];
        match rows.div_ceil(Shares::new(rows, CELL_WORK * record_len, BLOCK_ROWS).count()) {
            share if share == rows => pack(0, &mut cells),
            share => (cells.par_chunks_mut(share * record_len).enumerate())
                .for_each(|(index, packed)| pack(index * share, packed)),
        }
        Self { cells, inputs, record_len, has_classes }
    }

    pub(crate) fn len(&self) -> usize {
        self.cells.len() / self.record_len
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Record<'_, T> {
        let record = &self.cells[row * self.record_len..][..self.record_len];
        let (inputs, rest) = record.split_at(self.inputs + 1);
        Record { inputs, weight: rest[0], targets: &rest[1..] }
    }

    /// Starts a row on its way from memory.
    #[inline(always)]
    pub(crate) fn prefetch(&self, row: usize) {
        prefetch(&self.cells[row * self.record_len..][..self.record_len]);
    }

    /// The rows of each epoch.
    pub(crate) fn sequence(&self, order: RowOrder, seed: u64) -> RowSequence {
        let labels: Option<Vec<_>> = (self.has_classes && order == RowOrder::Interleaved)
            .then(|| (0..self.len()).map(|row| self.get(row).label()).collect());
        RowSequence::new(order, self.len(), labels.as_deref(), seed)
    }
}
