//! Fitting a Hebbian layer to a table.

use std::io::Write;

use nn_core::Fitted;
use nn_core::nalgebra::DMatrix;
use nn_core::training::unobserved;
use nn_data::{Source, Table};
use nn_unsupervised::{HebbConfig, HebbScores};

use super::outline::{Needs, Prepared, check_start, record};
use super::{HebbOptions, HebbRule, Mode, decay_in_words};
use crate::error::refuse_given;
use crate::monitor::{Trace, Watcher};
use crate::train::configure::Given;
use crate::train::encoded::EncodedInputs;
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
        &self,
        monitor: &dyn Monitor,
        trace: Option<&mut (dyn Write + Send)>,
    ) -> Result<Model> {
        let Self { dataset, options } = self;
        let init = options.init_file().map(AsRef::as_ref);
        let constants = options.scale == Some(Scale::None) && !options.centre;
        let Prepared { outline, inputs, start, .. } =
            Prepared::new(dataset, &Needs { constants, keep_missing: false, init })?;
        let rows = EncodedInputs::on_demand(&outline.encoding, &inputs, None);
        if let (Some(path), Some(start), Some(units)) = (init, &start, options.components) {
            check_start(path, start.nrows(), units, "give a row for each of --components")?;
        }
        let config = options.config(start);
        let trace = trace.map(|out| {
            let units =
                config.clone().epochs(0).fit_observed(&rows, &mut unobserved)?.model.components();
            Result::Ok(Trace::new(out, &crate::weights::unit_names(units, &outline.input_names())))
        });
        let mut watcher = Watcher::new(monitor, trace.transpose()?);
        let Fitted { model: layer, summary } = config.fit_observed(&rows, &mut watcher)?;
        watcher.finish()?;

        let method = options.in_words(summary.mode);
        let mut scores = retention(&summary.scores).to_vec();
        scores.push(("total_variance", summary.scores.total_variance));
        let mut record = record(method, inputs.rows(), &summary.run, &scores);
        let variances = summary.scores.variances.iter().enumerate();
        record.scores.extend(variances.map(|(at, &variance)| (variance_name(at), variance)));
        Ok(outline.into_model(Learner::Hebb(layer), record))
    }
}

/// The scores that tell how much of the rows a layer holds, by name.
pub(super) fn retention(scores: &HebbScores) -> [(&'static str, f64); 2] {
    [
        ("explained_variance", scores.explained_variance),
        ("reconstruction_error", scores.reconstruction_error),
    ]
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
