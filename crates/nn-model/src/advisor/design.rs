//! The families of networks that the advisor tries, and each one's design for a given amount of work.

use nn_core::random::generator;
use nn_supervised::{Activation, Adam, LevenbergMarquardt, MlpConfig, Schedule};
use rand::seq::IndexedRandom;

use crate::summary::counted;
use crate::train::configure::{self, layers_in_words};
use crate::train::problem::Part;
use crate::train::recipe::{Method, Recipe};
use crate::train::size::Size;
use crate::{Result, TrainOptions, TrainerName};

/// The lengths at which a family is tried. Each rung does four times the work of the one before.
pub(super) const RUNGS: usize = 4;
/// The most encoded cells of one fit: 240 MB.
const MOST_CELLS: usize = 30_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Linear,
    /// One small tanh layer by Levenberg–Marquardt: for few rows, and smooth targets.
    Shallow,
    /// Two such layers: for smooth targets that are measured precisely.
    Deep,
    /// Two wide ReLU layers by Adam: for many inputs, and for classes.
    Wide,
    /// The same on ramps between each input's quantiles: for targets with steps.
    Ramps,
    /// Fewer ramps, few epochs, heavy dropout and decay: for noisy targets.
    Cautious,
    /// Ramps of only the inputs that a cautious network uses: for tables with idle columns.
    Selective,
    /// The same inputs without ramps: for idle columns beside a few that act together.
    Lean,
    /// One hidden layer, trained as the user says.
    Given,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Family {
    kind: Kind,
    log_target: bool,
}

pub(super) struct Design {
    pub(super) family: Family,
    pub(super) name: String,
    pub(super) recipe: Recipe,
    /// The most rows that it learns from.
    pub(super) rows: usize,
    /// About the multiply-adds of one fit.
    pub(super) work: f64,
}

/// Refuses options that no design could meet.
pub(super) fn check(options: &TrainOptions, size: Size) -> Result<()> {
    size.units_within(options.max_weights)?;
    configure::network(options, &[1], size).map(drop)
}

impl Design {
    pub(super) fn linear(size: Size) -> Self {
        let family = Family { kind: Kind::Linear, log_target: false };
        let rows = (MOST_CELLS / size.inputs).min(50_000);
        let passes = if size.classifies { 300 * size.outputs } else { size.inputs.min(rows) + 50 };
        let work = (rows.min(size.rows) * size.inputs * passes) as f64;
        Self { family, name: "linear".into(), recipe: Recipe::linear(), rows, work }
    }

    /// Those of `rows` that a fit learns from.
    pub(super) fn sample(&self, rows: &[u32], seed: u64) -> Vec<u32> {
        if rows.len() <= self.rows {
            return rows.to_vec();
        }
        let mut sample: Vec<u32> = rows.sample(&mut generator(seed), self.rows).copied().collect();
        sample.sort_unstable();
        sample
    }
}

impl Family {
    /// The families that suit `part`.
    pub(super) fn all(options: &TrainOptions, part: Part, size: Size) -> Vec<Self> {
        let plain = |kind| Self { kind, log_target: false };
        if options.fixes_training() {
            return vec![plain(Kind::Given)];
        }
        let mut families = [
            Kind::Shallow,
            Kind::Deep,
            Kind::Wide,
            Kind::Ramps,
            Kind::Cautious,
            Kind::Selective,
            Kind::Lean,
        ]
        .map(plain)
        .to_vec();
        if !size.classifies && is_positive_and_skewed(part) {
            families.extend([Kind::Deep, Kind::Ramps].map(|kind| Self { kind, log_target: true }));
        }
        families
    }

    /// The design for `rung`, where the last rung may take `top_work`; or none, if none fits.
    /// `noise` is the least error so far, relative to a constant's.
    pub(super) fn design(
        self,
        options: &TrainOptions,
        size: Size,
        rung: usize,
        top_work: f64,
        noise: f64,
    ) -> Result<Option<Design>> {
        let level = Level {
            rung,
            noise,
            work: top_work * Level::share(rung),
            most_weights: options.max_weights.unwrap_or(usize::MAX),
        };
        let design = match self.kind {
            Kind::Linear => Some(Design::linear(size)),
            Kind::Shallow => self.smooth(
                size,
                level,
                &[&[1], &[2], &[3], &[4], &[6], &[8], &[12], &[16], &[24], &[32], &[48], &[64]],
            ),
            Kind::Deep => self.smooth(
                size,
                level,
                &[
                    &[3, 2],
                    &[4, 3],
                    &[6, 4],
                    &[8, 6],
                    &[10, 8],
                    &[12, 10],
                    &[16, 12],
                    &[20, 14],
                    &[24, 16],
                    &[32, 20],
                    &[40, 28],
                ],
            ),
            Kind::Wide | Kind::Ramps | Kind::Cautious | Kind::Selective | Kind::Lean => {
                self.rectified(size, level)
            }
            Kind::Given => self.given(options, size, level)?,
        };
        Ok(design.map(|mut design| {
            if self.log_target {
                design.recipe.log_target = true;
                design.name.push_str(", on the logarithm");
            }
            design
        }))
    }

    /// The largest of `shapes` that the rows support, and for which enough steps are affordable.
    fn smooth(self, size: Size, level: Level, shapes: &[&[usize]]) -> Option<Design> {
        const LEAST_EPOCHS: [f64; RUNGS] = [20.0, 35.0, 60.0, 100.0];
        const MOST_EPOCHS: [f64; RUNGS] = [60.0, 120.0, 250.0, 500.0];
        const WEIGHTS_PER_ROW: [f64; RUNGS] = [0.12, 0.3, 0.7, 1.5];
        /// Rows for each weight beyond which more steps help more than more rows.
        const ENOUGH_ROWS: usize = 100;
        /// What a unit's activation and slopes cost in an epoch, for each row.
        const UNIT_WORK: f64 = 100.0;
        let plan = |(index, &hidden): (usize, &&[usize])| {
            let weights = size.weights(hidden);
            let rows = (ENOUGH_ROWS * weights).min(MOST_CELLS / size.inputs);
            let epoch = LevenbergMarquardt::epoch_work(weights, rows.min(size.rows), size.outputs)?
                + UNIT_WORK * (rows.min(size.rows) * hidden.iter().sum::<usize>()) as f64;
            // On a precise target the damping falls so low that the sums need double precision.
            let epoch = if level.noise < 0.02 { 1.7 * epoch } else { epoch };
            let epochs = (level.work / epoch).min(MOST_EPOCHS[level.rung]).floor();
            // Bayesian regularisation lets even few rows carry the smallest shapes.
            let is_supported = index <= level.rung + 1
                || weights as f64 <= WEIGHTS_PER_ROW[level.rung] * size.rows as f64;
            // A layer of fewer units than this cannot tell many classes or targets apart.
            let is_roomy =
                2 * hidden[hidden.len() - 1] >= size.outputs || level.most_weights < usize::MAX;
            let fits = is_supported
                && is_roomy
                && weights <= level.most_weights
                && epochs >= LEAST_EPOCHS[level.rung];
            fits.then_some((hidden.to_vec(), rows, epochs as usize, epochs * epoch))
        };
        let (hidden, rows, epochs, work) = shapes.iter().enumerate().rev().find_map(plan)?;
        let (shape, training) = (
            layers_in_words(&hidden, "tanh"),
            format!("Bayesian LM, {}", counted(epochs, "epoch")),
        );
        Some(self.named(
            Recipe::new(Method::Mlp(MlpConfig::new(hidden).epochs(epochs)), shape, training),
            rows,
            work,
        ))
    }

    /// Two ReLU layers, for as many epochs as are affordable.
    fn rectified(self, size: Size, level: Level) -> Option<Design> {
        const LEAST_EPOCHS: [f64; RUNGS] = [2.0, 3.0, 4.0, 6.0];
        /// Ramps of all inputs together, beyond which each input gets fewer.
        const ALL_RAMPS: usize = 400;
        let style = Style::of(self.kind, level.noise);
        let selects = matches!(self.kind, Kind::Selective | Kind::Lean);
        let ramps = (ALL_RAMPS / size.numbers.max(1)).min(style.ramps).min(size.rows / 12);
        let ramps = if ramps < 3 || size.numbers == 0 { 0 } else { ramps };
        if (self.kind == Kind::Ramps && ramps == 0)
            || (selects
                && !(if self.kind == Kind::Lean { 12 } else { 6 }..=400).contains(&size.inputs))
        {
            return None;
        }
        let encoded = Size { inputs: size.inputs + size.numbers * ramps.saturating_sub(1), ..size };
        let units = if size.rows > 10_000 && level.rung == RUNGS - 1 {
            style.units * 3 / 2
        } else {
            style.units
        };
        let mut shapes = (0..5).map(|halvings| [units >> halvings; 2]);
        let hidden = shapes.find(|hidden| encoded.weights(hidden) <= level.most_weights)?;
        let batch = [(200, 32), (50_000, 128)]
            .iter()
            .find(|&&(rows, _)| size.rows < rows)
            .map_or(256, |&(_, batch)| batch);
        // Forward, backward and the gradient take a multiply-add a weight each; the rest is overhead.
        let row_work = encoded.weights(&hidden) as f64 * (3.0 + 40.0 / batch as f64) + 5_000.0;
        let rows = (MOST_CELLS / encoded.inputs)
            .min((level.work / row_work / LEAST_EPOCHS[level.rung]) as usize)
            .max(1_000);
        let used = rows.min(size.rows);
        // Very few rows make very short epochs, and need more of them.
        let most_epochs = style.epochs[level.rung] * (6.0 / used.div_ceil(batch) as f64).max(1.0);
        let epochs = (level.work / (row_work * used as f64)).min(most_epochs).max(2.0) as usize;

        let adam = Adam::default()
            .rate(style.rate)
            .schedule(Schedule::Cosine)
            .batch(batch)
            .dropout(style.dropout);
        let config = MlpConfig::new(hidden)
            .activation(Activation::RELU)
            .trainer(adam)
            .weight_decay(style.decay)
            .beside_others(true)
            .epochs(epochs);
        let on = if ramps > 0 { format!(" on {ramps} ramps") } else { String::new() };
        let of = if selects { ", useful inputs only" } else { "" };
        let shape = format!("{}{on}{of}", layers_in_words(&hidden, "relu"));
        let training = format!("Adam, {}, dropout {:.2}", counted(epochs, "epoch"), style.dropout);
        let mut recipe = Recipe {
            ramps,
            least_spread: style.least_spread,
            ..Recipe::new(Method::Mlp(config), shape, training)
        };
        let mut work = row_work * (used * epochs) as f64;
        if selects {
            let pilot = Self { kind: Kind::Cautious, ..self }.rectified(
                size,
                Level { rung: level.rung.min(2), work: level.work / 2.0, ..level },
            )?;
            work = 0.7 * work + pilot.work;
            recipe.pilot = Some(Box::new(pilot.recipe));
        }
        Some(self.named(recipe, rows, work))
    }

    fn given(self, options: &TrainOptions, size: Size, level: Level) -> Result<Option<Design>> {
        /// The epochs that a trainer is assumed to take, if the user gives none.
        const USUAL_EPOCHS: usize = 200;
        let hidden = [(4 << level.rung).min(size.units_within(options.max_weights)?)];
        let weights = size.weights(&hidden);
        let epoch = match configure::trainer_name(options, &hidden, size) {
            TrainerName::Lm => {
                LevenbergMarquardt::epoch_work(weights, size.rows, size.outputs).unwrap_or(f64::MAX)
            }
            _ => 10.0 * weights as f64 * size.rows as f64,
        };
        let work = epoch * options.epochs.unwrap_or(USUAL_EPOCHS) as f64;
        let is_affordable = level.rung == 0 || work <= level.work / Level::share(level.rung);
        let recipe =
            is_affordable.then(|| configure::network(options, &hidden, size)).transpose()?;
        Ok(recipe.map(|recipe| self.named(recipe, usize::MAX, work.min(1e15))))
    }

    fn named(self, recipe: Recipe, rows: usize, work: f64) -> Design {
        Design { family: self, name: recipe.description(), recipe, rows, work }
    }
}

/// The settings of a family of ReLU networks.
struct Style {
    units: usize,
    /// The most ramps for an input.
    ramps: usize,
    least_spread: f64,
    rate: f64,
    decay: f64,
    dropout: f64,
    /// The most epochs on each rung.
    epochs: [f64; RUNGS],
}

impl Style {
    fn of(kind: Kind, noise: f64) -> Self {
        // Dropout's own noise is harmless only where the target has more.
        let dropout = (30.0 * (noise - 0.06)).clamp(0.0, 12.0).round() / 100.0;
        let epochs = [15.0, 60.0, 250.0, 1_000.0];
        let wide = Self {
            units: 128,
            ramps: 0,
            least_spread: 1.0,
            rate: 8e-3,
            decay: 0.1,
            dropout,
            epochs,
        };
        match kind {
            Kind::Ramps => Self { units: 80, ramps: 48, least_spread: 0.4, ..wide },
            Kind::Cautious => Self {
                units: 64,
                ramps: 16,
                rate: 1e-2,
                decay: 1.0,
                dropout: 0.3,
                epochs: [10.0, 25.0, 60.0, 150.0],
                ..wide
            },
            Kind::Selective => Self {
                units: 64,
                ramps: 24,
                rate: 1e-2,
                decay: 0.4,
                dropout: 1.5 * dropout,
                epochs: [10.0, 30.0, 100.0, 400.0],
                ..wide
            },
            Kind::Lean => {
                Self { units: 64, decay: 0.3, epochs: [20.0, 60.0, 200.0, 700.0], ..wide }
            }
            _ => wide,
        }
    }
}

/// What a design must fit into.
#[derive(Clone, Copy)]
struct Level {
    rung: usize,
    noise: f64,
    work: f64,
    most_weights: usize,
}

impl Level {
    /// A rung's work relative to the last one's.
    fn share(rung: usize) -> f64 {
        0.25f64.powi((RUNGS - 1 - rung) as i32)
    }
}

/// Whether every target is above zero, with a long tail to the right.
fn is_positive_and_skewed(part: Part) -> bool {
    let wanted = part.wanted();
    part.target_moments().iter().zip(wanted.column_iter()).all(|(moments, values)| {
        let cubes = values.iter().map(|value| ((value - moments.mean) / moments.deviation).powi(3));
        moments.min > 0.0 && cubes.sum::<f64>() > moments.count
    })
}
