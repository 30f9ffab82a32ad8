//! Fitting a Hebbian layer to a table, and scoring one.

use std::io::Write;

use nn_core::Fitted;
use nn_core::nalgebra::{DMatrix, RowDVector};
use nn_data::{Source, Table};
use nn_unsupervised::{HebbConfig, HebbLayer};

use super::outline::{Needs, Outline, check_start, record};
use super::{HebbOptions, HebbRule, Mode, decay_in_words};
use crate::error::refuse_given;
use crate::monitor::{Trace, Watcher};
use crate::train::configure::Given;
use crate::{Dataset, Learner, Model, Monitor, Order, Result, Scale, Start, TableOptions};

/// A table and the options for a Hebbian layer on it.
#[derive(Debug, Clone)]
pub struct HebbJob {
    dataset: Dataset,
    options: HebbOptions,
}

impl HebbJob {
    /// Reads the columns of `source` that `options` call for.
    pub fn read(source: Source, reading: &TableOptions, options: HebbOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { dataset: Dataset::read(source, reading, &options.columns, &[])?, options })
    }

    /// A job on a table in memory.
    pub fn new(table: Table, options: HebbOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { dataset: Dataset::new(table, &options.columns, &[])?, options })
    }

    /// The table that was read.
    pub fn table(&self) -> &Table {
        &self.dataset.table
    }

    /// Fits the layer. If `monitor` cancels, the result is the layer so far.
    ///
    /// `trace` gets the weights after each update, as CSV.
    pub fn fit(
        self,
        monitor: &dyn Monitor,
        trace: Option<&mut (dyn Write + Send)>,
    ) -> Result<Model> {
        let Self { dataset, options } = self;
        let init = options.init_file().map(AsRef::as_ref);
        let constants = options.scale == Some(Scale::None) && !options.centre;
        let (outline, rows, start) =
            Outline::new(dataset, &Needs { constants, keep_missing: false, init })?;
        if let (Some(path), Some(start), Some(units)) = (init, &start, options.components) {
            check_start(path, start.nrows(), units, "give a row for each of --components")?;
        }
        let config = options.config(start);
        let trace = trace.map(|out| {
            let units = config.clone().epochs(0).fit(&rows)?.model.components();
            Result::Ok(Trace::new(out, &crate::weights::unit_names(units, &outline.input_names())))
        });
        let mut watcher = Watcher::new(monitor, trace.transpose()?);
        let Fitted { model: layer, summary } = config.fit_observed(&rows, &mut watcher)?;
        watcher.finish()?;

        let method = options.in_words(summary.mode);
        let mut scores = Retention::of(&layer, &rows)?.scores().to_vec();
        scores.push(("total_variance", summary.total_variance));
        let mut record = record(method, rows.nrows(), &summary.run, &scores);
        let variances = summary.variances.iter().enumerate();
        record.scores.extend(variances.map(|(at, &variance)| (variance_name(at), variance)));
        Ok(outline.into_model(Learner::Hebb(layer), record))
    }
}

/// The name of a component's column.
pub(super) fn component_name(at: usize) -> String {
    format!("component_{}", at + 1)
}

/// The name of the score that holds a component's variance.
pub(super) fn variance_name(at: usize) -> String {
    component_name(at) + "_variance"
}

impl HebbOptions {
    fn check(&self) -> Result<()> {
        let unfit = [
            ("--init zeros", self.init == Some(Start::Zeros)),
            ("--order interleaved", self.order == Some(Order::Interleaved)),
            ("--scale unit", self.scale == Some(Scale::Unit)),
        ];
        refuse_given(&unfit, "a Hebbian layer")?;
        let is_centred = self.centre && self.scale != Some(Scale::None);
        refuse_given(&[("--centre", is_centred)], "scaled inputs, which are always centred")?;
        let online = [("--rate", self.rate.is_some()), ("--order", self.order.is_some())];
        refuse_given(if self.mode == Some(Mode::Batch) { &online } else { &[] }, "--mode batch")
    }

    fn config(&self, start: Option<DMatrix<f64>>) -> HebbConfig {
        HebbConfig::new()
            .centre(self.centre)
            .seed(self.seed)
            .given(self.rule.map(Into::into), HebbConfig::rule)
            .given(self.components, HebbConfig::components)
            .given(self.scale.map(Into::into), HebbConfig::scale)
            .given(self.mode.map(Into::into), HebbConfig::mode)
            .given(self.epochs, HebbConfig::epochs)
            .given(self.rate.map(|rate| rate.0), HebbConfig::rate)
            .given(self.order.map(Into::into), HebbConfig::order)
            .given(start, HebbConfig::init)
    }

    fn in_words(&self, mode: nn_unsupervised::Mode) -> String {
        let name = match self.rule.unwrap_or(HebbRule::Sanger) {
            HebbRule::Plain => "Hebb",
            HebbRule::Oja => "Oja",
            HebbRule::Sanger => "Sanger",
        };
        match (mode, self.rate) {
            (nn_unsupervised::Mode::Batch, _) => format!("{name}'s rule, batch"),
            (_, None) => format!("{name}'s rule, online"),
            (_, Some(rate)) => format!("{name}'s rule, online, rate {}", decay_in_words(rate.0)),
        }
    }
}

/// How much of some scaled rows lies in the span of a layer's weights.
pub(super) struct Retention {
    /// The share of their sum of squares that does.
    pub(super) share: f64,
    /// The root-mean-square length of the rest.
    pub(super) error: f64,
}

impl Retention {
    pub(super) fn of(layer: &HebbLayer, rows: &DMatrix<f64>) -> Result<Self> {
        let scaler = layer.scaler();
        let squares = |(column, cells): (usize, &[f64])| -> f64 {
            cells.iter().map(|&cell| scaler.scale(column, cell).powi(2)).sum()
        };
        let total: f64 = rows.as_slice().chunks(rows.nrows().max(1)).enumerate().map(squares).sum();
        let kept = match orthonormal_rows(&layer.weights()).as_slice() {
            [] => 0.0,
            basis => {
                let projection = HebbLayer::from_parts(scaler.clone(), &DMatrix::from_rows(basis))?;
                projection.predict(rows)?.iter().map(|y| y * y).sum::<f64>().min(total)
            }
        };
        let share = if total > 0.0 { kept / total } else { 1.0 };
        Ok(Self { share, error: ((total - kept) / rows.nrows() as f64).sqrt() })
    }

    pub(super) fn scores(&self) -> [(&'static str, f64); 2] {
        [("explained_variance", self.share), ("reconstruction_error", self.error)]
    }
}

/// Gram–Schmidt. Under the plain rule all units turn one way, so those that add nothing are dropped.
fn orthonormal_rows(weights: &DMatrix<f64>) -> Vec<RowDVector<f64>> {
    const LEAST_NOVELTY: f64 = 1e-3;
    let mut basis: Vec<RowDVector<f64>> = Vec::new();
    for unit in weights.row_iter().filter(|unit| unit.amax() > 0.0) {
        let mut rest = (unit / unit.amax()).normalize();
        for axis in &basis {
            rest -= axis * axis.dot(&rest);
        }
        basis.extend(rest.try_normalize(LEAST_NOVELTY));
    }
    basis
}
