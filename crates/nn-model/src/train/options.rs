//! The options of `train` and `cv`.

use std::convert::Infallible;
use std::path::PathBuf;
use std::str::FromStr;

use nn_neuron::Activation;
use nn_supervised::{Evidence, Penalty};

use crate::choice::choice;
use crate::{ColumnOptions, GridSize, Order, Scale};

/// Everything that can be said about a supervised model. One that does not apply is an error.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct TrainOptions {
    /// The columns to predict: one of classes, or any number of numeric ones
    #[cfg_attr(
        feature = "clap",
        arg(long, short, value_name = "COLS", required_unless_present = "from")
    )]
    pub target: Option<String>,
    /// Whether the target holds numbers or classes [default: classes, if it is text or has two values]
    #[cfg_attr(feature = "clap", arg(long))]
    pub task: Option<Task>,
    /// The kind of model [default: mlp]
    #[cfg_attr(feature = "clap", arg(long))]
    pub model: Option<ModelKind>,
    /// The units of each hidden layer, such as 24,16 [default: the advisor chooses]
    #[cfg_attr(feature = "clap", arg(long, value_name = "UNITS", value_delimiter = ','))]
    pub hidden: Option<Vec<usize>>,
    /// The seed of every random choice
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = 0))]
    pub seed: u64,

    /// Which columns are inputs.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub columns: ColumnOptions,
    /// A column that weighs each row's error in training
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = "Columns"))]
    pub weight: Option<String>,
    /// A column whose equal rows, such as replicates, are never split between training and testing
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = "Columns"))]
    pub group: Option<String>,
    /// A column of dates, times or numbers; testing then only looks forward
    #[cfg_attr(feature = "clap", arg(long, value_name = "COL", help_heading = "Columns"))]
    pub time: Option<String>,
    /// Whether 01/02/2024 in that column has its day or its month first
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Columns"))]
    pub dates: Option<DayOrder>,

    /// How much work the advisor does [default: normal]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Advisor"))]
    pub effort: Option<Effort>,
    /// Cut the advisor short after this many seconds
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", help_heading = "Advisor"))]
    pub time_limit: Option<f64>,
    /// Ask for one network with at most this many weights
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Advisor"))]
    pub max_weights: Option<usize>,
    /// Instead of the advisor, add hidden units to one layer until overfitting shows
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Advisor"))]
    pub grow: bool,
    /// Average this many networks from different starts
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Advisor"))]
    pub ensemble: Option<usize>,
    /// Also measure the error after learning from an eighth, a quarter and half of the rows
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Advisor"))]
    pub learning_curve: bool,

    /// The hidden units' activation; `nnbox neuron` lists them [default: tanh]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME[:PARAM]", help_heading = "Network"))]
    pub activation: Option<Activation>,
    /// The output units' activation [default: linear, softmax for classes, step for a perceptron]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME[:PARAM]", help_heading = "Network"))]
    pub output_activation: Option<OutputActivation>,
    /// Learn each layer's activation parameter along with the weights
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Network"))]
    pub learn_activation: bool,
    /// How inputs and targets are scaled; range and unit are for cpn [default: standard]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Network"))]
    pub scale: Option<Scale>,
    /// The starting weights; a file has the form that `inspect --weights` prints [default: random]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "zeros|random|FILE", help_heading = "Network")
    )]
    pub init: Option<Start>,
    /// Go on training this model, gently, with its own columns and scaling
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL", help_heading = "Network"))]
    pub from: Option<PathBuf>,

    /// The learning rule [default: the one that suits the size]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub trainer: Option<TrainerName>,
    /// The most epochs; for lm, an epoch is one accepted step
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Training"))]
    pub epochs: Option<usize>,
    /// Stop at this RMSE on the training rows; for classes, this log loss, or a perceptron's share of errors
    #[cfg_attr(feature = "clap", arg(long, value_name = "RMSE", help_heading = "Training"))]
    pub goal: Option<f64>,
    /// Stop early by these held-out rows, in place of the folds; 0 makes one fit and no estimate
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FRACTION|FILE", help_heading = "Training")
    )]
    pub validation: Option<Validation>,
    /// The epochs to wait for a better validation error
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Training"))]
    pub patience: Option<usize>,
    /// The penalty on weights: bayes, bayes-layers, bayes-inputs (lm only), none, or a weight decay
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            alias = "weight-decay",
            value_name = "bayes|none|NUMBER",
            help_heading = "Training"
        )
    )]
    pub regularize: Option<Regularize>,
    /// Weigh classes: "balanced", or a list of LABEL=WEIGHT
    #[cfg_attr(feature = "clap", arg(long, value_name = "LIST", help_heading = "Training"))]
    pub class_weights: Option<String>,
    /// The error to minimise [default: squared, or cross-entropy for classes]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub error: Option<ErrorFunction>,
    /// Rows for each update; 0 means all of them
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Training"))]
    pub batch: Option<usize>,
    /// The learning rate; for backprop and cpn, also a list with one for each layer
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "R", value_delimiter = ',', help_heading = "Training")
    )]
    pub rate: Option<Vec<f64>>,
    /// How the rate changes [default: a given --rate stays constant]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub schedule: Option<Schedule>,
    /// The share of the last step that backprop adds to the next
    #[cfg_attr(feature = "clap", arg(long, value_name = "A", help_heading = "Training"))]
    pub momentum: Option<f64>,
    /// With momentum, undo an epoch that multiplies the error by this or more [default: 1.05]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FACTOR", help_heading = "Training"))]
    pub guard: Option<f64>,
    /// The share of hidden units that adam silences for each row
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE", help_heading = "Training"))]
    pub dropout: Option<f64>,
    /// The order of the rows [default: shuffled]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub order: Option<Order>,
    /// Keep the perceptron's best weights rather than its last
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Training"))]
    pub pocket: bool,

    /// The size of the Kohonen layer
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "ROWSxCOLUMNS", help_heading = "Counter-propagation")
    )]
    pub grid: Option<GridSize>,
    /// How the two layers learn and answer [default: refined]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Counter-propagation"))]
    pub form: Option<CounterForm>,
    /// Interpolate among this many of the nearest units
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "N", help_heading = "Counter-propagation")
    )]
    pub neighbours: Option<usize>,
}

impl TrainOptions {
    /// The lists of columns that have other roles than input.
    pub(crate) fn reserved(&self) -> Vec<&str> {
        [&self.target, &self.weight, &self.group, &self.time]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }

    /// The activation of each output unit by itself, if one was given.
    pub(crate) fn output_curve(&self) -> Option<Activation> {
        match self.output_activation? {
            OutputActivation::Each(activation) => Some(activation),
            OutputActivation::Softmax => None,
        }
    }

    pub(crate) fn asks_for_softmax(&self) -> bool {
        self.output_activation == Some(OutputActivation::Softmax)
    }

    /// The files that these options will have read.
    pub fn input_files(&self) -> Vec<&PathBuf> {
        let validation = self
            .validation
            .iter()
            .filter_map(|rows| if let Validation::File(path) = rows { Some(path) } else { None });
        validation.chain(self.init.iter().filter_map(Start::file)).collect()
    }
}

choice! {
    /// What a target holds.
    Task {
        /// Numbers
        Regress,
        /// Classes
        Classify,
    }
}

choice! {
    /// A kind of supervised model.
    ModelKind {
        /// Multilayer perceptron
        Mlp,
        /// Single-layer perceptron
        Perceptron,
        /// Counter-propagation
        Cpn,
    }
}

choice! {
    /// A learning rule.
    TrainerName {
        /// Levenberg–Marquardt
        Lm,
        /// Backpropagation
        Backprop,
        /// Resilient backpropagation
        Rprop,
        /// Limited-memory BFGS
        Lbfgs,
        /// Adam
        Adam,
        /// The perceptron rule, for a single layer
        Perceptron,
        /// The delta rule, for a single layer
        Delta,
        /// Hebb's rule with a teacher, for a single layer
        Hebb,
    }
}

choice! {
    /// What training minimises.
    ErrorFunction {
        /// Half the squared difference
        Squared,
        /// For classes
        CrossEntropy,
        /// Squared near the target and linear far from it, against outliers
        Huber,
    }
}

choice! {
    /// How a learning rate changes.
    Schedule {
        /// Not at all
        Constant,
        /// It falls steadily to a tenth
        Decay,
        /// It grows while the error falls, and shrinks when it rises (backprop)
        Adaptive,
        /// It is searched for at each step (backprop)
        LineSearch,
        /// A warm-up, then half a cosine down to zero
        Cosine,
    }
}

choice! {
    /// How much work the advisor does.
    Effort {
        /// A fifth of normal
        Quick,
        /// Seconds for a small table, and a minute or two for a million rows
        Normal,
        /// Six times normal
        Thorough,
    }
}

choice! {
    /// A form of counter-propagation.
    CounterForm {
        /// The most accurate: it interpolates between units
        Refined,
        /// Each unit answers the mean target of the rows that it wins
        Means,
        /// Inputs and targets choose the winner together
        Textbook,
    }
}

choice! {
    /// Which comes first in a date.
    DayOrder {
        /// The day
        Dmy,
        /// The month
        Mdy,
    }
}

impl From<DayOrder> for nn_data::DateOrder {
    fn from(order: DayOrder) -> Self {
        if order == DayOrder::Dmy { Self::DayFirst } else { Self::MonthFirst }
    }
}

/// What the output units do with their sums. It parses from `softmax`, or as an [`Activation`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OutputActivation {
    /// Together they turn them into the probabilities of classes.
    Softmax,
    /// Each applies this to its own.
    Each(Activation),
}

impl FromStr for OutputActivation {
    type Err = <Activation as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "softmax" { Ok(Self::Softmax) } else { text.parse().map(Self::Each) }
    }
}

/// The rows that tell when to stop. It parses from a number or a percentage, or else a path.
#[derive(Debug, Clone, PartialEq)]
pub enum Validation {
    /// This share of the table. With 0 there is one fit, and no estimate.
    Share(f64),
    /// The rows of another table.
    File(PathBuf),
}

impl FromStr for Validation {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let percent = || Some(text.strip_suffix('%')?.parse::<f64>().ok()? / 100.0);
        Ok(text.parse().ok().or_else(percent).map_or_else(|| Self::File(text.into()), Self::Share))
    }
}

/// Where weights start. It parses from `zeros`, `random`, or else a path.
#[derive(Debug, Clone, PartialEq)]
pub enum Start {
    /// At zero.
    Zeros,
    /// At small random values.
    Random,
    /// At the values in a table.
    File(PathBuf),
}

impl Start {
    fn file(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl FromStr for Start {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text {
            "zeros" => Self::Zeros,
            "random" => Self::Random,
            _ => Self::File(text.into()),
        })
    }
}

/// A penalty on the weights. It parses from `bayes`, `bayes-layers`, `bayes-inputs`, `none` or a number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Regularize(pub Penalty);

impl FromStr for Regularize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(match text {
            "bayes" => Penalty::Bayesian(Evidence::Shared),
            "bayes-layers" => Penalty::Bayesian(Evidence::PerLayer),
            "bayes-inputs" => Penalty::Bayesian(Evidence::PerInput),
            "none" => Penalty::None,
            _ => Penalty::Fixed(
                text.parse()
                    .or(Err("choose bayes, bayes-layers, bayes-inputs, none or a number"))?,
            ),
        }))
    }
}
