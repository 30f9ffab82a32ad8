//! The settings of a map, and their defaults.

use nn_core::nalgebra::DMatrix;
use nn_core::{Precision, RowOrder, check};

use super::{Distance, Grid, Neighbourhood, Scale, Topology};
use crate::error::{one_to, refuse};
use crate::{Decay, Error, MAX_WEIGHTS, Mode};

/// Where the weights start.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Init {
    /// On the plane of the two widest directions, through the mean. It needs no random numbers.
    #[default]
    Pca,
    /// At rows drawn at random.
    Sample,
    /// At random on the unit sphere.
    Random,
    /// A row for each unit and a column for each input, in the inputs' own units.
    Weights(DMatrix<f64>),
}

/// How many clusters the units are grouped into.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clusters {
    /// As many as stand out.
    #[default]
    Auto,
    /// This many, or one for each unit that wins a row if those are fewer.
    Count(usize),
    /// The units are not grouped.
    None,
}

/// The settings of a Kohonen map. With none given, the size and the schedule suit the table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MapConfig {
    pub(crate) grid: Option<(usize, usize)>,
    topology: Topology,
    toroidal: bool,
    pub(crate) distance: Distance,
    pub(crate) scale: Option<Scale>,
    /// Takes the place of the scale.
    pub(crate) scaler: Option<nn_core::Scaler>,
    pub(crate) init: Option<Init>,
    pub(crate) mode: Option<Mode>,
    pub(crate) epochs: Option<usize>,
    until_stable: bool,
    neighbourhood: Neighbourhood,
    pub(crate) radius: Option<Decay>,
    rate: Option<Decay>,
    order: Option<RowOrder>,
    conscience: Option<f64>,
    pub(crate) clusters: Clusters,
    pub(crate) precision: Option<Precision>,
    pub(crate) seed: u64,
}

/// The settings of one training, checked and with the defaults filled in.
#[derive(Debug, Clone, Copy)]
pub(super) struct Plan {
    pub(super) grid: Grid,
    pub(super) mode: Mode,
    pub(super) epochs: usize,
    /// The epochs over which the radius and the rate fall.
    pub(super) falling_epochs: usize,
    until_stable: bool,
    pub(super) neighbourhood: Neighbourhood,
    pub(super) radius: Decay,
    pub(super) rate: Decay,
    pub(super) order: RowOrder,
    pub(super) conscience: Option<f64>,
    /// Whether training may change to double precision.
    pub(super) may_widen: bool,
    pub(super) seed: u64,
}

const FINAL_RADIUS: f64 = 0.5;
const BATCH_EPOCHS: usize = 30;
const MOST_DEFAULT_UNITS: f64 = 2500.0;

impl MapConfig {
    /// The strength of conscience that DeSieno (1988) proposed.
    pub const USUAL_CONSCIENCE: f64 = 10.0;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows and columns of units. By default about `5√rows` units, and at most 50 × 50.
    #[must_use]
    pub fn grid(mut self, rows: usize, columns: usize) -> Self {
        self.grid = Some((rows, columns));
        self
    }

    setters! {
        /// Hexagonal by default.
        topology: Topology,
        /// Whether opposite edges of the grid are joined.
        toroidal: bool,
        /// Euclidean by default.
        distance: Distance,
        /// Stops once the radius has shrunk and an epoch changes no winner. The epochs are then a
        /// limit, and the radius shrinks over at most half of them.
        until_stable: bool,
        /// Gaussian by default.
        neighbourhood: Neighbourhood,
        /// Chosen automatically by default.
        clusters: Clusters,
        /// Decides a random start and the order of shuffled rows.
        seed: u64,
        ; optional:
        /// Standard by default, or none with an angular distance.
        scale: Scale,
        /// Principal components by default.
        init: Init,
        /// Batch by default, or online if a rate, an order, a conscience or the Mexican hat asks for it.
        mode: Mode,
        /// Exactly this many passes over the rows. With 0 the map keeps its starting weights.
        epochs: usize,
        /// `σ` in grid steps. By default from a quarter of the longer side to 0.5. A constant 0
        /// lets the winner take all.
        radius: Decay,
        /// The online rate. By default from 0.3 to 0.01.
        rate: Decay,
        /// The order of the rows in online training. Interleaving goes by the labels.
        order: RowOrder,
        /// Handicaps units that win more than their share, with this strength:
        /// see [`USUAL_CONSCIENCE`](Self::USUAL_CONSCIENCE).
        conscience: f64,
        /// Single by default. Double if the observer wants each update, and from the epoch in
        /// which a batch map grows too fine for single.
        precision: Precision,
    }

    pub(crate) fn scale_or_default(&self) -> Scale {
        self.scale.unwrap_or(if self.distance.is_angular() { Scale::None } else { Scale::Standard })
    }

    /// A grid of about that many units, a little wider than high.
    pub(crate) fn shape_for(&self, units: f64) -> (usize, usize) {
        let units = units.clamp(1.0, MOST_DEFAULT_UNITS);
        let mut rows = ((0.8 * units).sqrt().round() as usize).max(1);
        if units == MOST_DEFAULT_UNITS {
            rows = units.sqrt() as usize;
        }
        if self.toroidal {
            rows = rows.next_multiple_of(2);
        }
        (rows, ((units / rows as f64).round() as usize).max(1))
    }

    /// The grid for a table with this many rows.
    pub(crate) fn checked_grid(&self, rows: usize) -> Result<Grid, Error> {
        let wanted = (5.0 * (rows as f64).sqrt()).min(rows as f64);
        let (height, width) = self.grid.unwrap_or_else(|| self.shape_for(wanted));
        Ok(Grid::new(height, width, self.topology, self.toroidal)?)
    }

    /// Supplies the epochs and the radius, unless they are given or do not apply.
    pub(crate) fn or_schedule(mut self, epochs: usize, radius: Decay) -> Self {
        if !self.until_stable {
            self.epochs.get_or_insert(epochs);
        }
        if self.neighbourhood != Neighbourhood::WinnerOnly {
            self.radius.get_or_insert(radius);
        }
        self
    }

    /// The plan for a new map of a table of this shape.
    pub(super) fn plan(&self, rows: usize, columns: usize) -> Result<Plan, Error> {
        let grid = self.checked_grid(rows)?;
        check::at_most("weights", MAX_WEIGHTS, grid.units().saturating_mul(columns))?;
        if let Clusters::Count(count) = self.clusters {
            one_to("clusters on this grid", grid.units(), count)?;
        }
        let radius =
            Decay::new((grid.rows().max(grid.columns()) as f64 / 4.0).max(1.0), FINAL_RADIUS);
        // Kohonen's rule of thumb asks for some hundred online steps for each unit.
        let online_epochs = (200 * grid.units()).div_ceil(rows).clamp(10, 200);
        self.plan_with(grid, [BATCH_EPOCHS, online_epochs], radius, Decay::new(0.3, 0.01))
    }

    /// The plan for going on with a trained map.
    pub(super) fn plan_to_resume(&self, grid: Grid) -> Result<Plan, Error> {
        let subject = "a map that is already trained";
        refuse(self.init.is_some(), "a start", subject)?;
        refuse(
            self.grid.is_some_and(|shape| shape != (grid.rows(), grid.columns())),
            "another grid",
            subject,
        )?;
        self.plan_with(grid, [3, 1], Decay::constant(FINAL_RADIUS), Decay::constant(0.02))
    }

    /// `epochs` holds the defaults for batch and for online training.
    fn plan_with(
        &self,
        grid: Grid,
        epochs: [usize; 2],
        radius: Decay,
        rate: Decay,
    ) -> Result<Plan, Error> {
        let online_options = [
            (self.rate.is_some(), "a rate"),
            (self.order.is_some(), "an order of rows"),
            (self.conscience.is_some(), "a conscience"),
            (self.neighbourhood == Neighbourhood::MexicanHat, "the Mexican hat"),
        ];
        let mode = Mode::choose(self.mode, &online_options)?;
        self.conscience.map(|strength| check::positive("the conscience", strength)).transpose()?;
        let alone = Decay::constant(0.0);
        let (neighbourhood, radius) = match (self.neighbourhood, self.radius) {
            (_, Some(radius)) if radius == alone => (Neighbourhood::WinnerOnly, alone),
            (Neighbourhood::WinnerOnly, given) => {
                refuse(given.is_some(), "a radius", "winner-takes-all training")?;
                (Neighbourhood::WinnerOnly, alone)
            }
            (kind, given) => (kind, given.unwrap_or(radius).check_positive("the radius")?),
        };
        let usual = epochs[usize::from(mode == Mode::Online)];
        let epochs = self.epochs.unwrap_or(if self.until_stable { 10 * usual } else { usual });
        Ok(Plan {
            grid,
            mode,
            epochs,
            falling_epochs: if self.until_stable { usual.min(epochs.div_ceil(2)) } else { epochs },
            until_stable: self.until_stable,
            neighbourhood,
            radius,
            rate: self.rate.unwrap_or(rate).check_share("the rate")?,
            order: self.order.unwrap_or_default(),
            conscience: self.conscience,
            may_widen: self.precision.is_none(),
            seed: self.seed,
        })
    }
}

impl Plan {
    pub(super) fn radius_in(&self, epoch: usize) -> f64 {
        self.radius.at(epoch, self.falling_epochs)
    }

    /// Whether training ends if `epoch` changes no winner.
    pub(super) fn may_stop_in(&self, epoch: usize) -> bool {
        self.until_stable && self.radius_in(epoch) == self.radius.last
    }
}
