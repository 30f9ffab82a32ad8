//! The options of `train` and `cv`.

use std::path::PathBuf;

use nn_neuron::Activation;

use super::{
    CounterForm, DayOrder, Effort, ErrorFunction, ModelKind, OutputActivation, Regularize,
    Schedule, Start, Task, TrainerName, Validation,
};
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
