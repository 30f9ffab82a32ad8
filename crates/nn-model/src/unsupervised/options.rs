//! The options of `map`, `hebb` and `hopfield`. One that does not apply is an error.

use std::convert::Infallible;
use std::path::PathBuf;
use std::str::FromStr;

use nn_unsupervised::{Clusters, Decay};

use crate::choice::choice;
use crate::{ColumnOptions, GridSize, Order, Scale};

/// Everything that can be said about a Kohonen map.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct MapOptions {
    /// The size of the map [default: about 5√rows units, at most 50x50]
    #[cfg_attr(feature = "clap", arg(long, value_name = "ROWSxCOLUMNS"))]
    pub grid: Option<GridSize>,
    /// The pattern in which the units lie [default: hex]
    #[cfg_attr(feature = "clap", arg(long))]
    pub topology: Option<Topology>,
    /// Join the grid's opposite edges
    #[cfg_attr(feature = "clap", arg(long))]
    pub toroidal: bool,
    /// How inputs are scaled [default: standard, or none with --distance cosine or dot]
    #[cfg_attr(feature = "clap", arg(long))]
    pub scale: Option<Scale>,
    /// How rows and units are compared [default: euclidean]
    #[cfg_attr(feature = "clap", arg(long))]
    pub distance: Option<Distance>,
    /// The number of clusters to group the units into [default: auto]
    #[cfg_attr(feature = "clap", arg(long, value_name = "K|auto|none"))]
    pub clusters: Option<ClusterCount>,
    /// A column, never an input, whose commonest value names each unit
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL"))]
    pub label: Option<String>,
    /// The seed of every random choice
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = 0))]
    pub seed: u64,

    /// When the weights move [default: batch, unless another option needs online]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub mode: Option<Mode>,
    /// Exactly this many passes over the rows; 0 keeps the starting weights
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Training"))]
    pub epochs: Option<usize>,
    /// Stop once the radius has shrunk and no winner changes; --epochs is then a limit
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub until_stable: bool,
    /// How the winner's neighbours move with it [default: gaussian]
    #[cfg_attr(feature = "clap", arg(long, alias = "neighborhood", help_heading = "Training"))]
    pub neighbourhood: Option<Neighbourhood>,
    /// Its σ in grid steps, in the first and last epoch [default: a quarter of the longer side, to 0.5]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FIRST[:LAST]", help_heading = "Training")
    )]
    pub radius: Option<Falling>,
    /// The online rate [default: 0.3:0.01]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FIRST[:LAST]", help_heading = "Training")
    )]
    pub rate: Option<Falling>,
    /// Handicap units that win more than their share, online; the usual strength is 10
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            value_name = "STRENGTH",
            num_args = 0..=1,
            default_missing_value = "10",
            help_heading = "Training"
        )
    )]
    pub conscience: Option<f64>,
    /// The order of the rows, online; interleaving goes by --label [default: shuffled]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub order: Option<Order>,
    /// The starting weights; a file has the form that `inspect --weights` prints [default: pca]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "pca|sample|random|FILE", help_heading = "Training")
    )]
    pub init: Option<MapStart>,

    /// Which columns are inputs.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub columns: ColumnOptions,
}

/// Everything that can be said about a Hebbian layer.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct HebbOptions {
    /// The number of units [default: 2 for sanger, else 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    pub components: Option<usize>,
    /// The learning rule [default: sanger]
    #[cfg_attr(feature = "clap", arg(long))]
    pub rule: Option<HebbRule>,
    /// How inputs are scaled; unit does not apply [default: standard]
    #[cfg_attr(feature = "clap", arg(long))]
    pub scale: Option<Scale>,
    /// Subtract each column's mean even with --scale none
    #[cfg_attr(feature = "clap", arg(long, alias = "center"))]
    pub centre: bool,
    /// The seed of every random choice
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = 0))]
    pub seed: u64,

    /// When the weights move [default: batch, or online with --rate, --order or --trace]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub mode: Option<Mode>,
    /// The passes over the rows; batch training may need fewer
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Training"))]
    pub epochs: Option<usize>,
    /// The online rate [default: it suits the size of the rows, and falls]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FIRST[:LAST]", help_heading = "Training")
    )]
    pub rate: Option<Falling>,
    /// The order of the rows, online [default: shuffled]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub order: Option<Order>,
    /// The starting weights; a file has the form that `inspect --weights` prints [default: random]
    #[cfg_attr(feature = "clap", arg(long, value_name = "random|FILE", help_heading = "Training"))]
    pub init: Option<crate::Start>,

    /// Which columns are inputs.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub columns: ColumnOptions,
}

/// Everything that can be said about a Hopfield memory.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct HopfieldOptions {
    /// The two symbols, numbers or text [default: the two in the table]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "OFF,ON", value_delimiter = ',', allow_hyphen_values = true)
    )]
    pub symbols: Option<Vec<String>>,
    /// What a pattern adds to a weight or takes from it [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "R"))]
    pub rate: Option<f64>,
    /// The order of the patterns, which shows only in --trace [default: given]
    #[cfg_attr(feature = "clap", arg(long))]
    pub order: Option<Order>,
    /// Weights to add to, such as `inspect --weights` prints of another memory [default: zeros]
    #[cfg_attr(feature = "clap", arg(long, value_name = "zeros|FILE"))]
    pub init: Option<crate::Start>,
    /// The seed of a shuffled order
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = 0))]
    pub seed: u64,

    /// Which columns are the cells of a pattern.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub columns: ColumnOptions,
}

impl MapOptions {
    /// The file of starting weights, if there is one.
    pub fn init_file(&self) -> Option<&PathBuf> {
        if let Some(MapStart::File(path)) = &self.init { Some(path) } else { None }
    }
}

impl HebbOptions {
    /// The file of starting weights, if there is one.
    pub fn init_file(&self) -> Option<&PathBuf> {
        file_of(self.init.as_ref())
    }
}

impl HopfieldOptions {
    /// The file of starting weights, if there is one.
    pub fn init_file(&self) -> Option<&PathBuf> {
        file_of(self.init.as_ref())
    }
}

fn file_of(start: Option<&crate::Start>) -> Option<&PathBuf> {
    if let Some(crate::Start::File(path)) = start { Some(path) } else { None }
}

/// Declares a [`choice!`] that converts to the learner's own enum of that name.
macro_rules! learner_choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident => $own:ident,)* }) => {
        choice! { $(#[$doc])* $name { $($(#[$variant_doc])* $variant),* } }

        impl From<$name> for nn_unsupervised::$name {
            fn from(choice: $name) -> Self {
                match choice { $($name::$variant => Self::$own),* }
            }
        }
    };
}

learner_choice! {
    /// The pattern in which a map's units lie.
    Topology {
        /// Six neighbours
        Hex => Hexagonal,
        /// Four neighbours
        Rect => Rectangular,
    }
}

learner_choice! {
    /// When weights change.
    Mode {
        /// Once an epoch, from all rows together
        Batch => Batch,
        /// After each row
        Online => Online,
    }
}

learner_choice! {
    /// How near a unit is to a row.
    Distance {
        /// The straight line
        Euclidean => Euclidean,
        /// The sum of the differences
        Manhattan => Manhattan,
        /// One less the cosine of the angle
        Cosine => Cosine,
        /// The classic form: the largest dot product at length 1
        Dot => Dot,
    }
}

learner_choice! {
    /// How a winner's neighbours move.
    Neighbourhood {
        /// Less with distance, as a bell curve
        Gaussian => Gaussian,
        /// All within the radius, alike
        Bubble => Bubble,
        /// Near units are drawn, and farther ones pushed away (online)
        MexicanHat => MexicanHat,
        /// The winner takes all
        None => WinnerOnly,
    }
}

learner_choice! {
    /// How a Hebbian layer learns.
    HebbRule {
        /// Δw = r·y·x
        Plain => Plain,
        /// Bounded; the units span the leading principal components
        Oja => Oja,
        /// Bounded; the units are the leading principal components, in order
        Sanger => Sanger,
    }
}

/// A value for each epoch. It parses from `FIRST:LAST`, or from one number that stays.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Falling(pub Decay);

impl FromStr for Falling {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) => Ok(Self(Decay::new(first, last))),
            _ => Err("write one number, or FIRST:LAST such as 5:0.5"),
        }
    }
}

/// How many clusters a map has. It parses from a number, `auto` or `none`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ClusterCount(pub Clusters);

impl FromStr for ClusterCount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text {
            "auto" => Clusters::Auto,
            "none" => Clusters::None,
            _ => Clusters::Count(text.parse().or(Err("write a whole number, auto or none"))?),
        }))
    }
}

/// Where a map's weights start. It parses from `pca`, `sample`, `random`, or else a path.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum MapStart {
    /// On the plane of the two widest directions, through the mean.
    Pca,
    /// At rows drawn at random.
    Sample,
    /// At random on the unit sphere.
    Random,
    /// At the values in a table, which has a row for each unit.
    File(PathBuf),
}

impl FromStr for MapStart {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text {
            "pca" => Self::Pca,
            "sample" => Self::Sample,
            "random" => Self::Random,
            _ => Self::File(text.into()),
        })
    }
}
