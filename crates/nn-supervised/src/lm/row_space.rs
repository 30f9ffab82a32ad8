//! The step with an unknown for each residual, for networks with more weights than residuals.
//!
//! By the Woodbury identity, `Δw = D⁻¹·(Jᵀv − p)` where `(I + J·D⁻¹·Jᵀ)·v = r + J·D⁻¹·p`. A layer's
//! part of `J·D⁻¹·Jᵀ` is `δ·δᵀ` times `x·D⁻¹·xᵀ`, entry by entry, so `J` is not formed here either.

use std::ops::Range;

use nn_core::linalg::{Cholesky, Operand, add_gram, product};
use nn_core::nalgebra::DMatrix;
use nn_core::parallel::add_into;
use nn_core::{Precision, kernels};
use rayon::prelude::*;

use super::linearization::Linearization;
use super::sensitivities::Sensitivities;
use crate::pass::{Pass, multiply, update};
use crate::source::{Query, Source};
use crate::{FitError, Layer, Samples};

/// The two factors of one layer's part of the Jacobian. Residuals go output by output.
struct Factors {
    layer: Layer,
    /// Rows × inputs.
    inputs: DMatrix<f64>,
    /// Residuals × units.
    deltas: DMatrix<f64>,
}

impl Factors {
    /// The shift of each input's weights.
    fn input_shifts<'s>(&self, shift: &'s [f64]) -> &'s [f64] {
        &shift[self.layer.weights()][..self.layer.unit_len()]
    }

    /// `x·D^(−1/2)`, with its rows repeated until there are `height`.
    fn scaled_inputs(&self, shifts: &[f64], height: usize) -> DMatrix<f64> {
        let (rows, mut scaled) = (self.inputs.nrows(), DMatrix::zeros(height, shifts.len()));
        let columns = scaled.as_mut_slice().chunks_mut(height).zip(shifts);
        for ((out, shift), inputs) in columns.zip(self.inputs.as_slice().chunks(rows)) {
            let factor = shift.sqrt().recip();
            out.chunks_mut(rows).for_each(|out| update(out, inputs, |_, x| x * factor));
        }
        scaled
    }
}

fn outer_products(rows: &DMatrix<f64>) -> DMatrix<f64> {
    let mut products = DMatrix::zeros(rows.nrows(), rows.nrows());
    add_gram(&mut products, Operand::of(rows).transposed());
    products
}

/// The lower part of some columns of `A·Aᵀ`: the rows from the first of `columns` on.
fn panel_of_products(a: &DMatrix<f64>, columns: &Range<usize>) -> DMatrix<f64> {
    let all = Operand::of(a);
    product(all.rows(columns.start..a.nrows()), all.rows(columns.clone()).transposed())
}

pub(super) struct RowSpace<'a> {
    samples: Samples<'a>,
    layers: Vec<Factors>,
    /// The first layer's `x·D⁻¹·xᵀ`, with the shifts that it was made for, both relative to the first
    /// shift. It is the costliest part on a wide table, and under one penalty it never changes.
    first_products: (Vec<f64>, DMatrix<f64>),
    /// The lower triangle of `J·D⁻¹·Jᵀ`.
    kernel: DMatrix<f64>,
    residuals: Vec<f64>,
    descent: Vec<f64>,
    factor: Cholesky,
    pass: Pass<f64>,
    sensitivities: Sensitivities<f64>,
}

impl<'a> RowSpace<'a> {
    pub(super) fn new(samples: Samples<'a>) -> Self {
        let size = samples.rows() * samples.outputs();
        Self {
            samples,
            layers: Vec::new(),
            first_products: (Vec::new(), DMatrix::zeros(0, 0)),
            kernel: DMatrix::zeros(size, size),
            residuals: Vec::new(),
            descent: Vec::new(),
            factor: Cholesky::default(),
            pass: Pass::default(),
            sensitivities: Sensitivities::default(),
        }
    }

    /// `Jᵀ·v`
    fn to_weights(&self, v: &[f64]) -> Vec<f64> {
        let rows = self.samples.rows();
        let of_layer = |Factors { inputs, deltas, .. }: &Factors| {
            let by_row = DMatrix::from_fn(rows, deltas.ncols(), |row, unit| {
                (row..v.len()).step_by(rows).map(|at| v[at] * deltas[(at, unit)]).sum()
            });
            Vec::from(product(Operand::of(inputs).transposed(), Operand::of(&by_row)).data)
        };
        self.layers.iter().flat_map(of_layer).collect()
    }

    /// Adds `J·u` to `out`.
    fn add_to_residuals(&self, out: &mut [f64], u: &[f64]) {
        for Factors { layer, inputs, deltas } in &self.layers {
            let weights = Operand::by_columns(&u[layer.weights()], layer.unit_len(), layer.units);
            let sums = product(Operand::of(inputs), weights);
            for (deltas, sums) in deltas.column_iter().zip(sums.column_iter()) {
                let terms = deltas.iter().zip(sums.as_slice().iter().cycle());
                out.iter_mut().zip(terms).for_each(|(out, (delta, sum))| *out += delta * sum);
            }
        }
    }

    fn fill_kernel(&mut self, shift: &[f64]) {
        /// Columns whose terms stay in the cache.
        const PANEL: usize = 64;
        let (rows, size) = (self.samples.rows(), self.residuals.len());
        let (first, later) = self.layers.split_first().expect("a network has a layer");
        let relative: Vec<f64> = first.input_shifts(shift).iter().map(|s| s / shift[0]).collect();
        if relative != self.first_products.0 {
            let mut products = outer_products(&first.scaled_inputs(&relative, rows));
            products.fill_upper_triangle_with_lower_triangle();
            self.first_products = (relative, products);
        }
        let scaled = |factors: &Factors| factors.scaled_inputs(factors.input_shifts(shift), size);
        let later_inputs: Vec<_> = later.iter().map(scaled).collect();
        let first_products = self.first_products.1.as_slice();
        let fill = |(index, cells): (usize, &mut [f64])| {
            let columns = index * PANEL..index * PANEL + cells.len() / size;
            let (start, height) = (columns.start, size - columns.start);
            let deltas = panel_of_products(&first.deltas, &columns);
            let outs = cells.chunks_mut(size).zip(columns.clone());
            for ((out, column), deltas) in outs.zip(deltas.as_slice().chunks(height)) {
                update(&mut out[start..], deltas, |_, delta| delta * shift[0].recip());
                let inputs = &first_products[column % rows * rows..][..rows];
                out.chunks_mut(rows).for_each(|out| multiply(out, inputs));
            }
            for (factors, inputs) in later.iter().zip(&later_inputs) {
                let mut terms = panel_of_products(&factors.deltas, &columns);
                multiply(terms.as_mut_slice(), panel_of_products(inputs, &columns).as_slice());
                for (out, terms) in cells.chunks_mut(size).zip(terms.as_slice().chunks(height)) {
                    add_into(&mut out[start..], terms);
                }
            }
        };
        let panels = self.kernel.as_mut_slice().par_chunks_mut(PANEL * size);
        panels.enumerate().with_min_len(2).for_each(fill);
    }
}

impl Linearization for RowSpace<'_> {
    fn update(&mut self, _: &mut dyn Source, query: &Query, _: Precision) -> Result<(), FitError> {
        let (model, network, rows) = (&query.model, &query.model.network, self.samples.rows());
        let (pass, found) = (&mut self.pass, &mut self.sensitivities);
        // The first layer's inputs are the same at every step.
        let mut first_inputs = self.layers.drain(..).next().map(|factors| factors.inputs);
        if first_inputs.is_none() {
            pass.load(model, self.samples.inputs, &(0..rows));
        }
        pass.forward(network, &network.weights, true);
        pass.load_residuals(&self.samples, &model.target_scaler, query.weight_factor, &(0..rows));
        found.compute(network, &network.weights, pass, false);

        let size = rows * network.outputs();
        let factors = |(index, &layer): (usize, &Layer)| Factors {
            layer,
            inputs: first_inputs.take().unwrap_or_else(|| {
                let line = |input| &pass.values[index].line(input)[..rows];
                let columns: Vec<_> = (0..layer.unit_len()).map(line).collect();
                DMatrix::from_vec(rows, layer.unit_len(), columns.concat())
            }),
            deltas: DMatrix::from_fn(size, layer.units, |at, unit| {
                found.delta(pass, (at / rows, at % rows), (index, unit))
            }),
        };
        self.layers = network.layers.iter().enumerate().map(factors).collect();
        let residual = |at: usize| {
            let (output, row) = (at / rows, at % rows);
            // Softmax's sensitivities carry a factor of √p, which the gradient must not have.
            let p = if network.softmax { pass.outputs().line(output)[row] } else { 1.0 };
            let gap = pass.deltas[network.layers.len() - 1].line(output)[row];
            if p > 0.0 { gap * pass.row_weights[row].sqrt() / p.sqrt() } else { 0.0 }
        };
        self.residuals = (0..size).map(residual).collect();
        self.descent = self.to_weights(&self.residuals);
        Ok(())
    }

    fn descent(&self) -> &[f64] {
        &self.descent
    }

    fn largest_curvature(&self) -> Option<f64> {
        None
    }

    fn solve(&mut self, shift: &[f64], pull: &[f64]) -> Option<Vec<f64>> {
        self.fill_kernel(shift);
        self.factor.factor(&self.kernel, |_| 1.0).ok()?;
        let eased: Vec<f64> = pull.iter().zip(shift).map(|(pull, shift)| pull / shift).collect();
        let mut v = self.residuals.clone();
        self.add_to_residuals(&mut v, &eased);
        self.factor.solve(&mut v);
        let moves = self.to_weights(&v).into_iter().zip(shift).zip(eased);
        Some(moves.map(|((toward, shift), eased)| toward / shift - eased).collect())
    }

    fn determined(&self, _: &[f64]) -> f64 {
        self.factor.inverse_diagonal().iter().map(|inverse| 1.0 - inverse).sum()
    }

    fn determination(&self, shift: &[f64]) -> Vec<f64> {
        let (rows, size) = (self.samples.rows(), self.residuals.len());
        let mut inverse = DMatrix::zeros(size, size);
        add_gram(&mut inverse, Operand::of(&self.factor.inverse_factor()));
        // Only the lower triangle is filled, so the entries off the diagonal count twice.
        (0..size).for_each(|at| inverse[(at, at)] /= 2.0);
        let of_layer = |factors: &Factors| {
            let (deltas, mut by_rows) =
                (outer_products(&factors.deltas), DMatrix::zeros(rows, rows));
            let terms = inverse.as_slice().chunks(rows).zip(deltas.as_slice().chunks(rows));
            for (part, (inverse, deltas)) in terms.enumerate() {
                let sums =
                    &mut by_rows.as_mut_slice()[(part * rows / size) % rows * rows..][..rows];
                sums.iter_mut()
                    .zip(inverse.iter().zip(deltas))
                    .for_each(|(s, (a, b))| *s += 2.0 * a * b);
            }
            let mixed = product(Operand::of(&by_rows), Operand::of(&factors.inputs));
            let columns = mixed.as_slice().chunks(rows).zip(factors.inputs.as_slice().chunks(rows));
            let units = factors.layer.units;
            let by_input = columns.zip(factors.input_shifts(shift));
            let shares =
                by_input.map(|((a, b), shift)| kernels::dot(a, b) / (shift * units as f64));
            shares.collect::<Vec<_>>().repeat(units)
        };
        self.layers.iter().flat_map(of_layer).collect()
    }
}
