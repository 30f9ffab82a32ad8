//! Constructive growth: add hidden units, keeping what was learned, until overfitting shows.

use nn_core::random::derive_seed;
use nn_core::{Fitted, Observer, Stop};
use nn_data::Encoding;
use nn_supervised::{Init, Mlp, MlpConfig, MlpSummary};

use super::problem::Part;
use crate::summary::counted;
use crate::{Result, Trial};

/// The share of rows that shows overfitting, unless there are validation rows.
const WATCHED_SHARE: f64 = 0.25;
/// Sizes in a row without a gain that count as overfitting, and not as bad luck.
const PATIENCE: usize = 2;
/// A larger network must lower the error by this share to be worth its units.
const LEAST_GAIN: f64 = 0.005;

#[derive(Debug, Clone)]
pub(crate) struct Growth {
    /// The settings for every size.
    pub(crate) config: MlpConfig,
    pub(crate) first_units: usize,
    pub(crate) most_units: usize,
}

impl Growth {
    /// Grows on part of `train`, and lets the best size go on learning from all of it.
    pub(super) fn fit(
        &self,
        train: Part,
        validation: Option<Part>,
        encoding: &Encoding,
        seed: u64,
        observer: &mut dyn Observer,
        trials: &mut Vec<Trial>,
    ) -> Result<Fitted<Mlp, MlpSummary>> {
        let problem = train.problem;
        // Where no rows can be held out, growth watches its own, and ends when they gain no more.
        let split = (validation.is_none() && train.can_split())
            .then(|| problem.splitter(seed).hold_out(train.rows, WATCHED_SHARE))
            .transpose()?;
        let parts =
            split.as_ref().map(|split| (problem.part(&split.train), problem.part(&split.test)));
        let (learning, watched) = parts.unwrap_or((train, validation.unwrap_or(train)));
        let (learned, watched_inputs) = (
            learning.encode(encoding, false),
            watched.encode(encoding, false).inputs.into_matrix(),
        );
        let from = |start: &Mlp| {
            let config = self.config.clone().hidden([start.network().layers()[0].units]).seed(seed);
            config.init(Init::Weights(start.network().weights().to_vec()))
        };

        let mut units = self.first_units;
        let mut fitted = self
            .config
            .clone()
            .hidden([units])
            .seed(seed)
            .fit_observed(&learned.samples(), observer)?;
        let (mut best, mut best_trial) = (fitted.clone(), 0);
        loop {
            let outputs = match problem.classifies() {
                true => fitted.model.with_softmax()?.predict(&watched_inputs)?,
                false => fitted.model.predict(&watched_inputs)?,
            };
            let error = watched.loss(&outputs);
            if trials.get(best_trial).is_some_and(|best| error < (1.0 - LEAST_GAIN) * best.error) {
                (best, best_trial) = (fitted.clone(), trials.len());
            }
            trials.push(Trial {
                design: counted(units, "hidden unit"),
                error,
                rows: watched.rows.len(),
                share: 0.0,
            });
            let is_done = matches!(fitted.summary.run.stop, Stop::Cancelled | Stop::Goal);
            if is_done || units >= self.most_units || trials.len() > best_trial + PATIENCE {
                break;
            }
            units = (units + units.div_ceil(2)).min(self.most_units);
            let wider = fitted.model.widened(&[units], derive_seed(seed, units as u64))?;
            fitted = from(&wider).fit_observed(&learned.samples(), observer)?;
        }
        trials[best_trial].share = 1.0;
        if validation.is_some() || fitted.summary.run.stop == Stop::Cancelled {
            return Ok(best);
        }
        Ok(from(&best.model).fit_observed(&train.encode(encoding, false).samples(), observer)?)
    }
}
