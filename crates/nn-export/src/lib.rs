//! A trained model as C, ONNX, a workbook, equations or JSON. Each takes and gives the table's own
//! units. The model is lowered once to a short list of operations, which each format only prints.
//!
//! ```
//! use nn_export::{ExportOptions, Format, export};
//! use nn_export::model::data::Source;
//! use nn_export::model::{TableOptions, TrainJob, TrainOptions};
//!
//! let rows = (0..40).map(|load| format!("{load},{}\n", 3 * load + 500));
//! let file = Source::bytes("beam.csv", format!("load,sag\n{}", rows.collect::<String>()));
//! let options = TrainOptions { target: Some("sag".into()), hidden: Some(vec![2]), ..Default::default() };
//! let model = TrainJob::read(file, &TableOptions::default(), options)?.train(&(), None)?;
//!
//! let source = export(&model, &ExportOptions::new(Format::C))?;
//! assert!(String::from_utf8_lossy(&source).contains("int nnbox_predict(const double *in, double *out)"));
//! # Ok::<(), nn_export::model::Error>(())
//! ```

pub use nn_model::{self as model, nalgebra};

mod c;
mod curve;
mod formula;
mod json;
mod onnx;
mod options;
mod plan;
mod text;
mod xlsx;

use nn_model::summary::whole;
use nn_model::{Error, Model, Result};
pub use options::{ExportOptions, Format, Precision};
use plan::{Body, Plan};

/// The most weights that a formula may have.
pub const MAX_FORMULA_WEIGHTS: usize = 1_000;

/// The most weights that a workbook may have.
pub const MAX_WORKBOOK_WEIGHTS: usize = 50_000;

/// The bytes of a file that holds `model` in another format.
///
/// # Errors
/// If an option does not apply to the format, or the format cannot hold this kind or size of model.
pub fn export(model: &Model, options: &ExportOptions) -> Result<Vec<u8>> {
    options.validate()?;
    let (plan, format) = (Plan::of(model), options.format);
    let Some(body) = Body::of(model)? else {
        return match format {
            Format::Json => Ok(json::print(&plan, None)),
            _ => Err(cannot_hold(model, format, "json")),
        };
    };
    match (format, body) {
        (Format::C, body) => {
            c::print(&plan, body, options.precision.unwrap_or(Precision::Double), options.prefix())
        }
        (Format::Onnx, Body::Networks(networks)) => {
            onnx::print(&plan, networks, options.precision.unwrap_or(Precision::Float))
        }
        (Format::Onnx, Body::Search(_)) => Err(cannot_hold(model, format, "c, xlsx or json")),
        (Format::Xlsx, body) => {
            require_at_most(MAX_WORKBOOK_WEIGHTS, model, &body, "a workbook")?;
            xlsx::print(&plan, &body)
        }
        (Format::Formula, body) => {
            require_at_most(MAX_FORMULA_WEIGHTS, model, &body, "a formula")?;
            Ok(formula::print(&plan, &body)?.into_bytes())
        }
        (Format::Json, body) => Ok(json::print(&plan, Some(&body))),
    }
}

fn refusal(message: String, hint: impl Into<String>) -> Error {
    Error::Unsuitable { message, hint: Some(hint.into()) }
}

fn cannot_hold(model: &Model, format: Format, others: &str) -> Error {
    let message = format!("a {} model cannot be exported as {format}", model.learner().kind());
    refusal(message, format!("export it as {others}"))
}

fn require_at_most(limit: usize, model: &Model, body: &Body, medium: &str) -> Result<()> {
    let weights = model.ensemble().weight_count();
    if weights <= limit {
        return Ok(());
    }
    let remedy = match body {
        Body::Networks(_) if model.is_supervised() => format!("--max-weights {limit} or fewer"),
        Body::Networks(_) => "fewer --components".to_owned(),
        Body::Search(_) if model.is_supervised() => {
            format!("a smaller --grid, or as a network with --max-weights {limit}")
        }
        Body::Search(_) => "a smaller --grid".to_owned(),
    };
    Err(refusal(
        format!("the model has {} weights, and {medium} may have {}", whole(weights), whole(limit)),
        format!("train it again with {remedy}, or export it as c or json"),
    ))
}

/// `value` as a float, unless it is too large for one.
fn narrow(value: f64) -> Result<f32> {
    Some(value as f32).filter(|narrow| !narrow.is_infinite()).ok_or_else(beyond_float)
}

fn beyond_float() -> Error {
    refusal("the model's numbers are beyond the range of a float".into(), "add --precision double")
}
