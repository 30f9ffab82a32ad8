//! The settings of counter-propagation, and its fitting.

use nn_core::nalgebra::DMatrix;
use nn_core::training::{Run, unobserved};
use nn_core::{Fitted, Observer, Targets, check};

use super::wanted::Wanted;
use super::{CounterNetwork, refit, relevance, slopes, textbook};
use crate::error::{one_to, refuse};
use crate::rows::from_rows;
use crate::{Clusters, Decay, Error, MAX_NEIGHBOURS, MAX_WEIGHTS, MapConfig, Scale};

/// How the two layers learn and answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CounterForm {
    /// The most accurate form. It interpolates among the nearest units, and for numeric targets
    /// each unit also learns how they change around it (Ritter's local linear map).
    #[default]
    Refined,
    /// The inputs alone choose the winner, whose output is the mean target of the rows it wins.
    Means,
    /// Inputs and targets are joined and scaled to length 1 to choose the winner, online, and the
    /// winner's outputs learn by `v ← v + β·(d − v)` from a start at the mean. In prediction the
    /// inputs are compared with each unit's input part, both at length 1.
    ///
    /// Starting weights have a column for each input and then for each output. Observers see
    /// those joined weights, unit after unit, and then the outputs.
    Textbook,
}

/// The settings of a counter-propagation network.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CounterConfig {
    map: MapConfig,
    form: CounterForm,
    neighbours: Option<usize>,
    output_rate: Option<Decay>,
}

/// How the training of a counter-propagation network went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CounterSummary {
    /// The Kohonen layer's training, as in a [`MapSummary`](crate::MapSummary).
    pub run: Run,
    /// Its scores on the training inputs.
    pub scores: crate::MapScores,
}

type FittedNetwork = Fitted<CounterNetwork, CounterSummary>;

const USUAL_NEIGHBOURS: usize = 12;
const USUAL_EPOCHS: usize = 12;
/// Small enough that each unit ends at the mean of its own rows.
const FINAL_RADIUS: f64 = 0.3;

impl CounterConfig {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The Kohonen layer, with the seed. What it leaves open is chosen for accuracy: a larger
        /// grid and a shorter schedule than a map's, and a scaling by range in which the inputs that
        /// tell most about the targets count most. The textbook form scales no column unless told to.
        map: MapConfig,
        /// The refined form by default.
        form: CounterForm,
        ; optional:
        /// The nearest units among which to interpolate. By default several in the refined form,
        /// and just the winner in the others.
        neighbours: usize,
        /// `β` of the textbook form. By default from 0.1 to 0.01.
        output_rate: Decay,
    }

    /// Fits a network to `inputs`, in which NaN is a missing cell.
    pub fn fit(&self, inputs: &DMatrix<f64>, targets: Targets) -> Result<FittedNetwork, Error> {
        self.fit_observed(inputs, targets, &mut unobserved)
    }

    /// Like [`fit`](Self::fit), with an observer of the Kohonen layer's epochs.
    pub fn fit_observed(
        &self,
        inputs: &DMatrix<f64>,
        targets: Targets,
        observer: &mut dyn Observer,
    ) -> Result<FittedNetwork, Error> {
        check::not_empty("inputs", inputs)?;
        let wanted = Wanted::new(targets, inputs.nrows())?;
        let (count, classes) = (wanted.count, matches!(targets, Targets::Classes { .. }));

        let mut config = self.map_config(inputs.nrows(), count);
        let units = config.checked_grid(inputs.nrows())?.units();
        check::at_most("outputs of all units", MAX_WEIGHTS, units.saturating_mul(count))?;
        let neighbours = self.neighbours.unwrap_or(match self.form {
            CounterForm::Refined => (units.min(inputs.nrows()) / 4).clamp(1, USUAL_NEIGHBOURS),
            CounterForm::Means | CounterForm::Textbook => 1,
        });
        one_to("neighbours", MAX_NEIGHBOURS, neighbours)?;
        let (Fitted { model: map, summary }, learned) = if self.form == CounterForm::Textbook {
            let rate =
                self.output_rate.unwrap_or(Decay::new(0.1, 0.01)).check_share("the output rate")?;
            let (map, outputs) = textbook::fit(config, rate, inputs, wanted, observer)?;
            (map, Some(outputs))
        } else {
            refuse(self.output_rate.is_some(), "an output rate", "any form but the textbook's")?;
            if config.scale.is_none() && !config.distance.is_angular() {
                config.scaler = Some(relevance::scaler(inputs, wanted)?);
            }
            (config.fit_observed(inputs, observer)?, None)
        };
        let neighbours = neighbours.min(units);
        let (outputs, slopes) = match learned {
            Some(outputs) => (outputs, None),
            None if self.form == CounterForm::Refined && !classes => {
                let (outputs, slopes) = slopes::fit(&map, neighbours, inputs, &wanted.to_matrix())?;
                (outputs, Some(slopes))
            }
            None => (refit::mean_targets(&map, inputs, wanted)?, None),
        };
        let model =
            CounterNetwork::new(map, from_rows(&outputs, count), classes, neighbours, slopes)?;
        Ok(Fitted { model, summary: CounterSummary { run: summary.run, scores: summary.scores } })
    }

    /// The Kohonen layer's settings, with the defaults that suit prediction.
    fn map_config(&self, rows: usize, outputs: usize) -> MapConfig {
        let mut config = self.map.clone().clusters(Clusters::None);
        let rows = rows as f64;
        if self.form == CounterForm::Textbook {
            config.scale.get_or_insert(Scale::None);
            return config;
        }

        // About three rows for each unit, but room for every class.
        let units = (15.0 * rows.sqrt()).min(rows / 3.0).max(rows.min(12.0 + 4.0 * outputs as f64));
        let (height, width) = *config.grid.get_or_insert(self.map.shape_for(units));
        config.or_schedule(
            USUAL_EPOCHS,
            Decay::new((height.max(width) as f64 / 4.0).max(1.0), FINAL_RADIUS),
        )
    }
}
