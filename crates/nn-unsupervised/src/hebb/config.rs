//! The settings of a Hebbian layer, and its fitting.

use nn_core::nalgebra::DMatrix;
use nn_core::random::derive_seed;
use nn_core::training::{Limits, Run, train, unobserved};
use nn_core::{Fitted, Moments, Observer, RowOrder, RowSequence, Scaler, check};

use super::batch::Batch;
use super::covariance::Covariance;
use super::online::{Online, Rate};
use super::{HebbLayer, HebbScores};
use crate::columns::{check_width, moments_of_filled};
use crate::error::{one_to, refuse};
use crate::rows::{by_rows, check_filled, random_directions};
use crate::{Columns, Decay, Error, MAX_WEIGHTS, Mode, Scale};

/// How a unit's weights `w` change with the inputs `x` and its output `y`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HebbRule {
    /// `Δw = r·y·x`. Every unit turns to the first principal component. With a given rate the
    /// weights grow without bound; otherwise they are kept at length 1.
    Plain,
    /// `Δw = r·y·(x − y·w)`. Several units subtract all their `y·w`, and so come to span the
    /// leading principal components.
    Oja,
    /// `Δwᵢ = r·yᵢ·(x − Σ yₖ·wₖ)` over `k ≤ i`: the leading principal components, in order.
    #[default]
    Sanger,
}

/// The settings of a Hebbian layer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct HebbConfig {
    rule: HebbRule,
    centre: bool,
    seed: u64,
    components: Option<usize>,
    scale: Option<Scale>,
    mode: Option<Mode>,
    epochs: Option<usize>,
    rate: Option<Decay>,
    order: Option<RowOrder>,
    init: Option<DMatrix<f64>>,
}

/// How the training of a Hebbian layer went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HebbSummary {
    /// Why it ended, and for each epoch the root-mean-square length of the part of a row that the
    /// components miss. Observers saw the weights, component after component.
    pub run: Run,
    /// The mode that was used.
    pub mode: Mode,
    /// The scores on the training rows.
    pub scores: HebbScores,
}

type FittedLayer = Fitted<HebbLayer, HebbSummary>;

const BATCH_EPOCH_LIMIT: usize = 2000;
/// The updates that online training makes by default.
const ONLINE_STEPS: usize = 200_000;

impl HebbConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sanger's by default.
        rule: HebbRule,
        /// Subtracts each column's mean even with [`Scale::None`]. Other scalings always do.
        centre: bool,
        /// Decides the starting weights and the order of shuffled rows.
        seed: u64,
        ; optional:
        /// The number of units. By default 2 for Sanger's rule, and 1 for the others.
        components: usize,
        /// Standard by default. Rows cannot be scaled to length 1.
        scale: Scale,
        /// Batch by default: the rule averaged over the rows, with steps of the best length,
        /// until nothing changes. A rate, an order or an observer of updates asks for online.
        mode: Mode,
        /// The passes over the rows. Batch training may need fewer.
        epochs: usize,
        /// The online rate. By default it suits the size of the rows, and falls.
        rate: Decay,
        /// The order of the rows in online training.
        order: RowOrder,
        /// Starting weights: a row for each component, and a column for each scaled input.
        init: DMatrix<f64>,
    }

    /// Fits a layer to `rows`.
    pub fn fit(&self, rows: &DMatrix<f64>) -> Result<FittedLayer, Error> {
        self.fit_observed(rows, &mut unobserved)
    }

    /// Like [`fit`](Self::fit), with an observer, and for any [`Columns`].
    pub fn fit_observed(
        &self,
        rows: &dyn Columns,
        observer: &mut dyn Observer,
    ) -> Result<FittedLayer, Error> {
        let columns = moments_of_filled(rows)?;
        let mut layer =
            HebbLayer { scaler: self.scaler(&columns)?, weights: self.start(columns.len())? };
        let online_options =
            [(self.rate.is_some(), "a rate"), (self.order.is_some(), "an order of rows")];
        let asked = self.mode.or(observer.wants_updates().then_some(Mode::Online));
        let mode = Mode::choose(asked, &online_options)?;
        let mut covariance = Covariance::new(rows, &columns, &layer.scaler)?;
        let run;
        if mode == Mode::Batch {
            covariance.prepare(layer.components());
            let limits = Limits::epochs(self.epochs.unwrap_or(BATCH_EPOCH_LIMIT));
            (layer.weights, run) =
                train(&mut Batch::new(&covariance, &layer, self.rule), limits, observer)?;
        } else {
            let epochs = ONLINE_STEPS.div_ceil(rows.shape().0).clamp(5, 1000);
            run =
                self.train_online(&mut layer, rows, (epochs, Decay::new(0.2, 0.0005)), observer)?;
        }
        let scores = HebbScores::of(&layer, &covariance);
        Ok(Fitted { model: layer, summary: HebbSummary { run, mode, scores } })
    }

    /// Lets `layer` go on learning from more `rows`, online and with its own scaling. By default
    /// that is one pass at a low rate.
    pub fn resume(
        &self,
        layer: &HebbLayer,
        rows: &dyn Columns,
        observer: &mut dyn Observer,
    ) -> Result<FittedLayer, Error> {
        let subject = "a layer that is already trained";
        refuse(self.init.is_some(), "a start", subject)?;
        refuse(self.mode == Some(Mode::Batch), "batch training", subject)?;
        check::count(
            "components",
            layer.components(),
            self.components.unwrap_or(layer.components()),
        )?;
        check_width(rows, layer.inputs())?;
        let covariance = Covariance::new(rows, &moments_of_filled(rows)?, &layer.scaler)?;
        let mut layer = layer.clone();
        let run = self.train_online(&mut layer, rows, (1, Decay::constant(0.005)), observer)?;
        let summary =
            HebbSummary { run, mode: Mode::Online, scores: HebbScores::of(&layer, &covariance) };
        Ok(Fitted { model: layer, summary })
    }

    fn scaler(&self, columns: &[Moments]) -> Result<Scaler, Error> {
        let scale = self.scale.unwrap_or(Scale::Standard);
        refuse(scale == Scale::Unit, "scaling rows to length 1", "a Hebbian layer")?;
        let scaler = scale.scaler(columns);
        if scale == Scale::None && !self.centre {
            return Ok(scaler);
        }
        Ok(Scaler::new(
            columns.iter().map(|column| column.mean).collect(),
            scaler.spreads().to_vec(),
        )?)
    }

    fn start(&self, columns: usize) -> Result<Vec<f64>, Error> {
        let usual = if self.rule == HebbRule::Sanger { columns.min(2) } else { 1 };
        let components =
            self.components.or(self.init.as_ref().map(DMatrix::nrows)).unwrap_or(usual);
        one_to("components for these inputs", columns, components)?;
        check::at_most("weights", MAX_WEIGHTS, components.saturating_mul(columns))?;
        let Some(given) = &self.init else {
            return Ok(random_directions(components, columns, derive_seed(self.seed, 0)));
        };
        check::count("rows of starting weights", components, given.nrows())?;
        check::count("columns of starting weights", columns, given.ncols())?;
        check_filled("starting weights", given)?;
        Ok(by_rows(given))
    }

    /// The defaults are the epochs, and the rate for rows of mean squared length 1.
    fn train_online(
        &self,
        layer: &mut HebbLayer,
        rows: &dyn Columns,
        (usual_epochs, usual_rate): (usize, Decay),
        observer: &mut dyn Observer,
    ) -> Result<Run, Error> {
        let rate = match self.rate {
            Some(rate) => Rate::Given(rate.check_positive("the rate")?),
            None => Rate::Relative(usual_rate),
        };
        let order = self.order.unwrap_or_default();
        let sequence = RowSequence::new(order, rows.shape().0, None, derive_seed(self.seed, 1));
        let epochs = self.epochs.unwrap_or(usual_epochs);
        let mut online = Online::new(rows, layer, self.rule, (rate, epochs), sequence);
        let (weights, run) = train(&mut online, Limits::epochs(epochs), observer)?;
        layer.weights = weights;
        Ok(run)
    }
}
