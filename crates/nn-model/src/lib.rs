//! Jobs on named tables: training, the advisor, cross-validation, prediction, decisions and model
//! files. The command line and the Python package only fill in these jobs' options.
//!
//! ```
//! use nn_model::data::Source;
//! use nn_model::{Model, TableOptions, TrainJob, TrainOptions};
//!
//! let rows = (0..40).map(|load| format!("{load},{}\n", 3 * load + 500));
//! let file = Source::bytes("beam.csv", format!("load,sag\n{}", rows.collect::<String>()));
//! let options = TrainOptions { target: Some("sag".into()), hidden: Some(vec![2]), ..Default::default() };
//! let model = TrainJob::read(file, &TableOptions::default(), options)?.train(&(), None)?;
//! println!("{}", model.summary());
//!
//! let model = Model::from_bytes(&model.to_bytes()?)?;
//! assert!((model.predict_row(&[20.5])?[0] - 561.5).abs() < 0.1);
//! # Ok::<(), nn_model::Error>(())
//! ```

pub use nn_core::{keep_freed_memory, nalgebra};
pub use {
    nn_data as data, nn_decision as decision, nn_supervised as supervised,
    nn_unsupervised as self_organising,
};

pub mod decide;
pub mod neuron;
// These two serve only `nn-report` and the Python package, and may change with them.
#[doc(hidden)]
pub mod picture;
#[doc(hidden)]
pub mod remote;
pub mod summary;
pub mod unsupervised;

mod advisor;
mod choice;
mod dataset;
mod describe;
mod error;
mod evaluate;
mod explain;
mod file;
mod interval;
mod metrics;
mod model;
mod monitor;
mod predict;
mod probe;
mod record;
mod train;
mod weights;

pub use choice::{GridSize, Order, Scale, YesNo};
pub use dataset::{ColumnOptions, Dataset, DecimalMark, TableOptions};
pub use error::{Error, Result};
pub use evaluate::Evaluation;
pub use explain::{Cost, Response};
pub use file::{FORMAT_VERSION, FileFault, MAX_MODEL_BYTES};
pub use interval::Intervals;
pub use metrics::{ClassScores, Metrics, NumberScores, Scores};
pub use model::{Ensemble, Learner, Member, Model};
pub use monitor::Monitor;
#[doc(hidden)]
pub use predict::{Array, Cell};
pub use predict::{Extension, PredictOptions, Predictions};
pub use record::{Course, EpochError, Estimate, HeldOut, Record, RowCounts, Snapshot, Trial};
pub use summary::Summary;
pub use train::{
    CounterForm, CrossValidation, CvOptions, DayOrder, Effort, ErrorFunction, ModelKind,
    OutputActivation, Regularize, Schedule, Start, Task, TrainJob, TrainOptions, TrainerName,
    Validation,
};
