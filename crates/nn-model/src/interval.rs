//! Prediction intervals from the errors on held-out rows (split conformal prediction).

use nn_core::check;

use crate::model::output_count;
use crate::{Error, Model, Result};

/// Errors often grow with the target, so rows are banded by their prediction; but a band needs this
/// many rows for its quantile to be steady.
const BAND_ROWS: usize = 250;
const MAX_BANDS: usize = 6;

/// For each target, bands of predictions: the greatest prediction of each, and its half-width.
#[derive(Debug, Clone)]
pub struct Intervals {
    bands: Vec<Vec<(f64, f64)>>,
    /// If the half-widths are those of the logarithms: the least that an estimate counts as.
    floor: Option<f64>,
}

impl Intervals {
    /// The ends of the interval around `estimate` of target number `target`.
    pub fn around(&self, target: usize, estimate: f64) -> (f64, f64) {
        let bands = &self.bands[target];
        let (_, half) =
            bands[bands.partition_point(|&(top, _)| top < estimate).min(bands.len() - 1)];
        match self.floor.map(|floor| estimate.max(floor)) {
            Some(centre) => (estimate.min(centre / half.exp()), centre * half.exp()),
            None => (estimate - half, estimate + half),
        }
    }
}

impl Model {
    /// Intervals that hold the true value for about the share `level` of rows like the training ones.
    pub fn intervals(&self, level: f64) -> Result<Intervals> {
        check::setting("--interval", level, level > 0.0 && level < 1.0, "between 0 and 1")?;
        if !self.is_supervised() || self.classes().is_some() {
            return Err(Error::Usage(
                "--interval applies only to a model of numeric targets".into(),
            ));
        }
        let (held_out, targets) = (&self.record.held_out, output_count(&self.schema.targets));
        let rows = held_out.actual.len() / targets;
        // A new error is as likely to take any rank among the known ones.
        let rank = |rows: usize| ((rows + 1) as f64 * level - 1e-9).ceil().max(1.0) as usize;
        let Some(bands) = (1..=(rows / BAND_ROWS).clamp(1, MAX_BANDS))
            .rfind(|bands| rank(rows / bands) <= rows / bands)
        else {
            let message =
                format!("the model has {rows} held-out errors, too few for an interval of {level}");
            return Err(Error::unsuitable(
                message,
                "train on more rows and without --validation 0, or lower --interval",
            ));
        };
        let on_logarithms =
            self.ensemble.members.iter().filter(|member| member.log_ceiling.is_some());
        let is_relative = on_logarithms.map(|member| member.share).sum::<f64>() >= 0.5;
        let least = held_out.actual.iter().copied().fold(f64::INFINITY, f64::min);
        let floor = (is_relative && least > 0.0).then_some(least / 2.0);
        let gap = |estimate: f64, actual: f64| {
            floor.map_or(actual - estimate, |floor| (actual / estimate.max(floor)).ln())
        };
        let of_target = |target: usize| {
            let pairs =
                held_out.predicted.iter().zip(&held_out.actual).skip(target).step_by(targets);
            let mut errors: Vec<_> =
                pairs.map(|(&estimate, &actual)| (estimate, gap(estimate, actual).abs())).collect();
            errors.sort_by(|a, b| a.0.total_cmp(&b.0));
            let band = |index: usize| {
                let band = &mut errors[index * rows / bands..(index + 1) * rows / bands];
                let top = band[band.len() - 1].0;
                (
                    top,
                    band.select_nth_unstable_by(rank(band.len()) - 1, |a, b| a.1.total_cmp(&b.1))
                        .1
                        .1,
                )
            };
            (0..bands).map(band).collect()
        };
        Ok(Intervals { bands: (0..targets).map(of_target).collect(), floor })
    }
}
