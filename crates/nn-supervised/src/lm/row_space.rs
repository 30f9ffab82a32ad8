//! The step with an unknown for each residual, for networks with more weights than residuals.
//!
//! By the Woodbury identity, `Δw = D⁻¹·(Jᵀv − p)` where `(I + J·D⁻¹·Jᵀ)·v = r + J·D⁻¹·p`. A layer's
//! part of `J·D⁻¹·Jᵀ` is `δ·δᵀ` times `x·D⁻¹·xᵀ`, entry by entry, so `J` is not formed here either.

use nn_core::linalg::{Cholesky, Operand, add_gram, product};
use nn_core::nalgebra::DMatrix;
use nn_core::{Precision, kernels};

use super::linearization::Linearization;
use super::sensitivities::Sensitivities;
use crate::pass::Pass;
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
    /// The lower triangle of `δ·δᵀ`.
    fn delta_products(&self) -> DMatrix<f64> {
        outer_products(&self.deltas)
    }

    /// The shift of each input's weights.
    fn input_shifts<'s>(&self, shift: &'s [f64]) -> &'s [f64] {
        &shift[self.layer.weights()][..self.layer.unit_len()]
    }
}

fn outer_products(rows: &DMatrix<f64>) -> DMatrix<f64> {
    let mut products = DMatrix::zeros(rows.nrows(), rows.nrows());
    add_gram(&mut products, Operand::of(rows).transposed());
    products
}

pub(super) struct RowSpace<'a> {
    samples: Samples<'a>,
    layers: Vec<Factors>,
    residuals: Vec<f64>,
    descent: Vec<f64>,
    factor: Cholesky,
    pass: Pass<f64>,
    sensitivities: Sensitivities<f64>,
}

impl<'a> RowSpace<'a> {
    pub(super) fn new(samples: Samples<'a>) -> Self {
        Self {
            samples,
            layers: Vec::new(),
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

    /// The lower triangle of `J·D⁻¹·Jᵀ`.
    fn kernel(&self, shift: &[f64]) -> DMatrix<f64> {
        let (rows, size) = (self.samples.rows(), self.residuals.len());
        let mut kernel = DMatrix::zeros(size, size);
        for factors in &self.layers {
            let mut scaled = factors.inputs.clone();
            for (mut column, shift) in scaled.column_iter_mut().zip(factors.input_shifts(shift)) {
                column *= shift.sqrt().recip();
            }
            let (mut inputs, deltas) = (outer_products(&scaled), factors.delta_products());
            inputs.fill_upper_triangle_with_lower_triangle();
            let columns =
                kernel.as_mut_slice().chunks_exact_mut(size).zip(deltas.as_slice().chunks(size));
            for ((kernel, deltas), inputs) in columns.zip(inputs.as_slice().chunks(rows).cycle()) {
                for (kernel, deltas) in kernel.chunks_exact_mut(rows).zip(deltas.chunks_exact(rows))
                {
                    let terms = deltas.iter().zip(inputs);
                    kernel.iter_mut().zip(terms).for_each(|(sum, (delta, x))| *sum += delta * x);
                }
            }
        }
        kernel
    }
}

impl Linearization for RowSpace<'_> {
    fn update(&mut self, _: &mut dyn Source, query: &Query, _: Precision) -> Result<(), FitError> {
        let (model, network, rows) = (&query.model, &query.model.network, self.samples.rows());
        let (pass, found) = (&mut self.pass, &mut self.sensitivities);
        pass.load(model, self.samples.inputs, &(0..rows));
        pass.forward(network, &network.weights, true);
        pass.load_residuals(&self.samples, &model.target_scaler, query.weight_factor, &(0..rows));
        found.compute(network, &network.weights, pass, false);

        let size = rows * network.outputs();
        let factors = |(index, &layer): (usize, &Layer)| Factors {
            layer,
            inputs: DMatrix::from_fn(rows, layer.unit_len(), |row, input| {
                found.inputs[index].line(input)[row]
            }),
            deltas: DMatrix::from_fn(size, layer.units, |at, unit| {
                found.deltas(index, at / rows).line(unit)[at % rows]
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
        self.factor.factor(&self.kernel(shift), |_| 1.0).ok()?;
        let eased: Vec<f64> = pull.iter().zip(shift).map(|(pull, shift)| pull / shift).collect();
        let mut v = self.residuals.clone();
        self.add_to_residuals(&mut v, &eased);
        self.factor.solve(&mut v);
        let moves = self.to_weights(&v).into_iter().zip(shift).zip(eased);
        Some(moves.map(|((toward, shift), eased)| toward / shift - eased).collect())
    }

    fn determination(&self, shift: &[f64]) -> Vec<f64> {
        let (rows, size) = (self.samples.rows(), self.residuals.len());
        let mut inverse = DMatrix::zeros(size, size);
        add_gram(&mut inverse, Operand::of(&self.factor.inverse_factor()));
        // Only the lower triangle is filled, so the entries off the diagonal count twice.
        (0..size).for_each(|at| inverse[(at, at)] /= 2.0);
        let of_layer = |factors: &Factors| {
            let (deltas, mut by_rows) = (factors.delta_products(), DMatrix::zeros(rows, rows));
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
