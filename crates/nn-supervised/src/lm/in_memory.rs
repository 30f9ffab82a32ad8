//! The source of sums for rows in memory, which splits them among threads.

use std::ops::Range;

use nn_core::kernels::add_dots;
use nn_core::parallel::{Pool, Shares, blocks};
use nn_core::{Lines, Moments, Precision, Real};

use super::pairs::{PairLayout, Tables, add_weighted_gram};
use super::sensitivities::Sensitivities;
use crate::pass::Pass;
use crate::source::{ErrorSums, NormalEquations, Query, Source, SourceError, Statistics};
use crate::{FitError, Layer, Samples, Targets};

/// Bytes in a line of a block. Longer lines repay the kernels' final sums better; shorter ones
/// keep the tables in cache.
const LINE_BYTES: usize = 2048;
/// What an activation costs, in multiply-adds.
const ACTIVATION_WORK: usize = 40;

/// A [`Source`] over borrowed rows. It keeps no copy of them.
#[derive(Debug)]
pub struct InMemory<'a> {
    samples: Samples<'a>,
    /// The layout of the last request, with the layers and softmax that it is for.
    layout: Option<(Vec<Layer>, bool, PairLayout)>,
    scratch: Pool<Scratch>,
}

#[derive(Debug, Default)]
struct Scratch {
    pass: Pass<f64>,
    weighted_inputs: Lines<f64>,
    single: GramScratch<f32>,
    double: GramScratch<f64>,
}

type GramScratch<T> = (Sensitivities<T>, Tables<T>);

impl<'a> InMemory<'a> {
    /// Checks the samples. The inputs' values are checked when their statistics are asked for.
    pub fn new(samples: Samples<'a>) -> Result<Self, FitError> {
        samples.validate_targets()?;
        Ok(Self { samples, layout: None, scratch: Pool::default() })
    }

    fn run_forward(&self, pass: &mut Pass<f64>, query: &Query, rows: &Range<usize>, slopes: bool) {
        let model = &query.model;
        pass.load(model, self.samples.inputs, rows);
        pass.forward(&model.network, &model.network.weights, slopes);
        pass.load_residuals(&self.samples, &model.target_scaler, query.weight_factor, rows);
    }

    fn error_of_share(&self, query: &Query, output_system: bool, share: Range<usize>) -> ErrorSums {
        let (network, last) = (&query.model.network, query.model.network.layers.len() - 1);
        let unknowns = if output_system { network.output_layer().unit_len() } else { 0 };
        let mut sums = ErrorSums {
            total_weight: 0.0,
            errors: vec![0.0; if network.softmax { 1 } else { network.outputs() }],
            output_gram: vec![0.0; unknowns * unknowns],
            output_descent: vec![0.0; unknowns * network.outputs()],
        };
        self.scratch.with(|Scratch { pass, weighted_inputs, .. }| {
            for rows in blocks(share, LINE_BYTES / size_of::<f64>()) {
                self.run_forward(pass, query, &rows, false);
                let weights = self.samples.weights.map(|weights| &weights[rows.clone()]);
                let total = weights.map_or(rows.len() as f64, |weights| weights.iter().sum());
                sums.total_weight += total * query.weight_factor;
                match self.samples.targets {
                    Targets::Classes { labels, .. } if network.softmax => {
                        sums.errors[0] += pass.cross_entropy(&labels[rows]);
                    }
                    _ => (sums.errors.iter_mut().enumerate())
                        .for_each(|(output, error)| *error += pass.squared_error(output)),
                }
                if output_system {
                    add_output_system(&mut sums, pass, last, weighted_inputs);
                }
            }
        });
        sums
    }

    fn normal_equations_in<T: Real>(
        &self,
        query: &Query,
        layout: &PairLayout,
        room: fn(&mut Scratch) -> (&mut Pass<f64>, &mut GramScratch<T>),
    ) -> NormalEquations {
        /// Partial sums wait in memory until they are merged, so large ones must be few.
        const SUMS_IN_MEMORY: usize = 1 << 24;
        let network = &query.model.network;
        let weights = query.model.weights_in::<T>();
        let (rows, block_rows) = (self.samples.rows(), LINE_BYTES / size_of::<T>());
        let most_shares = (SUMS_IN_MEMORY / layout.len()).max(2);
        let min_rows = (rows / most_shares).max((rows / 4).clamp(block_rows / 4, 4 * block_rows));
        let of_share = |share| {
            let mut sums = NormalEquations {
                pair_sums: vec![0.0; layout.len()],
                descent: vec![0.0; weights.len()],
            };
            self.scratch.with(|scratch| {
                let (pass, (sensitivities, tables)) = room(scratch);
                for rows in blocks(share, block_rows) {
                    self.run_forward(pass, query, &rows, true);
                    pass.weigh_residuals();
                    pass.backward(network, &network.weights);
                    pass.add_descent(network, &mut sums.descent);
                    sensitivities.take_inputs(pass);
                    sensitivities.compute(network, &weights, pass, layout.as_one_output);
                    layout.add(&mut sums.pair_sums, sensitivities, tables);
                }
            });
            sums
        };
        Shares::new(rows, layout.len(), min_rows).reduce(of_share, |early, late| early.merge(&late))
    }
}

/// Adds a block's terms to the least-squares problem of the last layer.
fn add_output_system(
    sums: &mut ErrorSums,
    pass: &Pass<f64>,
    last: usize,
    weighted: &mut Lines<f64>,
) {
    let (inputs, unknowns) = (pass.values[last].all(), pass.values[last].count());
    let ErrorSums { output_gram, output_descent, .. } = sums;
    add_weighted_gram(output_gram, inputs, &pass.row_weights, weighted, |first, weighted| {
        add_dots(&mut output_descent[first..], unknowns, pass.deltas[last].all(), weighted);
    });
}

impl Source for InMemory<'_> {
    fn statistics(&mut self) -> Result<Statistics, SourceError> {
        let Samples { inputs, targets, weights, .. } = self.samples;
        let rows = self.samples.rows();
        Ok(Statistics {
            rows: weights.map_or(rows, |all| all.iter().filter(|&&weight| weight > 0.0).count()),
            total_weight: weights.map_or(rows as f64, |all| all.iter().sum()),
            inputs: Moments::of_finite("inputs", inputs, weights)?,
            targets: match targets {
                Targets::Numbers(targets) => Moments::of_finite("targets", targets, weights)?,
                Targets::Classes { .. } => Vec::new(),
            },
            outputs: self.samples.outputs(),
        })
    }

    fn error(&mut self, query: &Query, output_system: bool) -> Result<ErrorSums, SourceError> {
        query.model.check_shape(&self.samples)?;
        let network = &query.model.network;
        let units: usize = network.layers.iter().map(|layer| layer.units).sum();
        let system = if output_system { network.output_layer().unit_len().pow(2) } else { 0 };
        let work = 2 * (network.weights.len() + ACTIVATION_WORK * units) + system;
        Ok(Shares::new(self.samples.rows(), work, 256).reduce(
            |share| self.error_of_share(query, output_system, share),
            |early, late| early.merge(&late),
        ))
    }

    fn normal_equations(
        &mut self,
        query: &Query,
        precision: Precision,
    ) -> Result<NormalEquations, SourceError> {
        query.model.check_shape(&self.samples)?;
        let network = &query.model.network;
        let kept = self
            .layout
            .take()
            .filter(|kept| (&kept.0, kept.1) == (&network.layers, network.softmax));
        let kept = kept
            .unwrap_or_else(|| (network.layers.clone(), network.softmax, PairLayout::new(network)));
        let sums = match precision {
            Precision::Single => {
                self.normal_equations_in(query, &kept.2, |s| (&mut s.pass, &mut s.single))
            }
            Precision::Double => {
                self.normal_equations_in(query, &kept.2, |s| (&mut s.pass, &mut s.double))
            }
        };
        self.layout = Some(kept);
        Ok(sums)
    }
}
