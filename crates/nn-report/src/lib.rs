//! Reports as self-contained HTML: the verdict in plain words, then figures in SVG.
//!
//! A report loads nothing, prints well, and stays small however long the table is.
//!
//! ```
//! use nn_report::model::data::Source;
//! use nn_report::model::{TableOptions, TrainJob, TrainOptions};
//!
//! let rows = (0..40).map(|load| format!("{load},{}\n", load * load));
//! let file = Source::bytes("beam.csv", format!("load,sag\n{}", rows.collect::<String>()));
//! let options = TrainOptions { target: Some("sag".into()), hidden: Some(vec![2]), ..Default::default() };
//! let job = TrainJob::read(file, &TableOptions::default(), options)?;
//! let html = nn_report::model_report(&job.train(&(), None)?, job.table())?;
//! assert!(html.contains("Predicted against actual"));
//! # Ok::<(), nn_report::model::Error>(())
//! ```

pub use nn_model::{self as model, nalgebra};

mod chart;
mod course;
mod decision;
mod neuron;
mod page;
mod select;
mod supervised;
mod unsupervised;
mod words;

use nn_model::data::Table;
use nn_model::decide::Advice;
use nn_model::picture::Scene;
use nn_model::{CrossValidation, Learner, Model, Result};

pub use crate::neuron::NeuronReport;

/// The report on a model of any kind, drawn on the rows of `table`.
///
/// # Errors
/// If `table` has no rows, lacks an input, or has cells that do not suit the model. It may lack the
/// targets.
pub fn model_report(model: &Model, table: &Table) -> Result<String> {
    ReportOptions::default().model_report(model, table)
}

/// The choices in a report on a model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Two weights to draw the error surface over, each named `LAYER:UNIT:FROM` as
    /// [`Model::write_weights`] lists them. By default the plane is that in which training moved.
    pub surface: Option<[String; 2]>,
}

impl ReportOptions {
    /// Like [`model_report`], with these choices.
    ///
    /// # Errors
    /// Also if the choices do not suit the model or the table.
    pub fn model_report(&self, model: &Model, table: &Table) -> Result<String> {
        let mut scene = Scene::new(model, table)?;
        if let Some(names) = &self.surface {
            scene.choose_weights(names)?;
        }
        let mut page = match model.learner() {
            Learner::Network(_) | Learner::Counter(_) => supervised::model_page(&scene),
            Learner::Map { map, labels } => unsupervised::map::page(&scene, map, labels),
            Learner::Hebb(layer) => unsupervised::hebb::page(&scene, layer),
            Learner::Hopfield(memory) => unsupervised::hopfield::page(&scene, memory),
        }?;
        let file = words::file_name(table);
        page.summary
            .notes
            .extend(scene.remarks().iter().map(|remark| format!("in {file}, {remark}")));
        Ok(page.render())
    }
}

/// The report on a cross-validation.
pub fn cv_report(result: &CrossValidation) -> String {
    supervised::cv_page(result).render()
}

/// The report on a decision.
///
/// # Errors
/// If the risk set of a problem with two states cannot be found.
pub fn decision_report(advice: &Advice) -> Result<String> {
    Ok(decision::page(advice)?.render())
}
