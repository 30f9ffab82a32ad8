//! Reports on models that predict a target, and on their cross-validation.

mod classes;
mod inputs;
mod network;
mod numbers;
mod surfaces;
mod training;
mod verdict;

use nn_model::data::Targets;
use nn_model::picture::Scene;
use nn_model::summary::{listed, whole};
use nn_model::{CrossValidation, Estimate, HeldOut, Learner, Metrics, Result, Scores};

use crate::course::errors_by_epoch;
use crate::page::{Figure, Page};
use crate::unsupervised::map;
use crate::words::{file_name, loss_name, output_names};

/// Predictions beside the truth, and where their rows come from.
struct Evidence<'a> {
    metrics: &'a Metrics,
    /// Some of the predictions that were scored.
    sample: &'a HeldOut,
    outputs: usize,
    /// Such as `held-out rows`.
    source: String,
    /// A sentence on how far these rows can be trusted.
    caveat: &'static str,
}

impl<'a> Evidence<'a> {
    fn held_out(estimate: &'a Estimate, sample: &'a HeldOut, targets: &Targets) -> Self {
        Self {
            metrics: &estimate.metrics,
            sample,
            outputs: output_names(targets).len(),
            source: "held-out rows".to_owned(),
            caveat: "Each row was predicted by a fit that had not learned from it.",
        }
    }

    fn rows(&self) -> usize {
        self.sample.actual.len() / self.outputs
    }

    /// The truth and the prediction for one output of one row.
    fn pair(&self, row: usize, output: usize) -> [f64; 2] {
        let at = row * self.outputs + output;
        [self.sample.actual[at], self.sample.predicted[at]]
    }

    fn title(&self, subject: &str) -> String {
        format!("{subject}: {}", self.source)
    }

    /// What a figure of `shown` rows says of them inside itself, so that a saved one still does.
    fn key(&self, shown: usize) -> String {
        match shown < self.metrics.rows {
            true => format!("{} of {} {}", whole(shown), whole(self.metrics.rows), self.source),
            false => format!("{} {}", whole(shown), self.source),
        }
    }
}

/// Each kind of figure for every source of rows, so that they stand side by side.
fn fit_figures(targets: &Targets, sources: &[Evidence]) -> Vec<Figure> {
    type Draw = fn(&Evidence, &[String]) -> Option<Figure>;
    let kinds: &[Draw] = match targets {
        Targets::Classes { .. } => &[classes::confusion, classes::roc, classes::calibration],
        _ => &[numbers::predicted_against_actual, numbers::residuals],
    };
    let (names, mut figures) = (output_names(targets), Vec::new());
    for draw in kinds {
        figures.extend(sources.iter().filter_map(|source| draw(source, &names)));
    }
    figures
}

pub(crate) fn model_page(scene: &Scene) -> Result<Page> {
    let (model, file) = (scene.model, file_name(scene.table));
    let (record, targets) = (model.record(), &model.schema().targets);
    let is_ensemble = model.ensemble().members.len() > 1;
    let kind = match model.learner() {
        Learner::Counter(_) => "Counter-propagation network",
        _ if is_ensemble => "Ensemble of neural networks",
        learner if learner.kind() == "perceptron" => "Perceptron",
        _ => "Neural network",
    };
    let mut page = Page {
        kind: format!("{kind} · {file}"),
        title: format!("Predicting {}", listed(targets.names())),
        summary: model.full_summary(),
        ..Page::default()
    };
    let scored = scene.scores()?;
    verdict::of_estimate(&mut page, targets, record.estimate.as_ref());
    verdict::of_table(&mut page, scene, scored.as_ref().map(|(metrics, _)| metrics));

    let mut sources = Vec::new();
    if let Some(estimate) = &record.estimate {
        let mut held_out = Evidence::held_out(estimate, &record.held_out, targets);
        if is_ensemble && matches!(estimate.metrics.scores, Scores::Numbers(_)) {
            held_out.caveat = "Each row was predicted by fits that had not learned from it. On a large table, the errors allow for the saved model averaging more fits.";
        }
        sources.push(held_out);
    }
    sources.extend(scored.iter().map(|(metrics, sample)| Evidence {
        metrics,
        sample,
        outputs: output_names(targets).len(),
        source: format!("rows of {file}"),
        caveat: "If these rows trained the model, they flatter it.",
    }));
    page.section("How well it predicts", fit_figures(targets, &sources));

    let (importance, source) = match record.importance.is_empty() {
        true => (scene.importance()?, format!("rows of {file}")),
        false => (record.importance.clone(), "held-out rows".to_owned()),
    };
    let names: Vec<&str> = model.schema().inputs.iter().map(|input| input.name.as_str()).collect();
    let ranked = inputs::ranked(&importance, names.len());
    let mut figures = Vec::from_iter(inputs::importance(targets, &names, &importance, &source));
    figures.extend(surfaces::over_two_inputs(scene, &ranked)?);
    figures.extend(inputs::responses(scene, &ranked, !importance.is_empty())?);
    page.section("What it has learned", figures);

    if let Learner::Counter(counter) = model.learner() {
        page.section("The map inside it", map::counter_figures(scene, counter)?);
    }

    let whose = if is_ensemble { "the first network" } else { "the network" };
    let error_name = match model.learner() {
        Learner::Counter(_) => map::EPOCH_ERROR.to_owned(),
        // The single-neuron rules count mistakes, and end in no softmax.
        Learner::Network(mlp)
            if model.classes().is_some()
                && !mlp.network().has_softmax()
                && mlp.network().layers().len() == 1 =>
        {
            "share of rows wrong".to_owned()
        }
        _ => loss_name(targets),
    };
    let figures = [
        errors_by_epoch(&record.course, &error_name, whose),
        surfaces::error_surface(scene, whose)?,
        record.estimate.as_ref().map(|estimate| training::comparison(targets, estimate)),
        training::learning_curve(targets, &record.learning_curve),
        training::search(targets, &record.search),
        network::diagram(model),
    ];
    page.section("How it was made", figures.into_iter().flatten());
    Ok(page)
}

pub(crate) fn cv_page(result: &CrossValidation) -> Page {
    let CrossValidation { targets, estimate, held_out, .. } = result;
    let mut page = Page {
        kind: "Cross-validation".to_owned(),
        title: format!("Predicting {}", listed(targets.names())),
        summary: result.summary(),
        ..Page::default()
    };
    verdict::of_estimate(&mut page, targets, Some(estimate));
    let mut figures = fit_figures(targets, &[Evidence::held_out(estimate, held_out, targets)]);
    figures.push(training::comparison(targets, estimate));
    figures.extend(training::folds(targets, estimate));
    page.section("How well it predicts", figures);
    let (names, rises): (Vec<&str>, Vec<f64>) =
        result.importance.iter().map(|(name, rise)| (name.as_str(), *rise)).unzip();
    let figures = [
        inputs::importance(targets, &names, &rises, "held-out rows"),
        training::learning_curve(targets, &result.learning_curve),
    ];
    page.section("What it depends on", figures.into_iter().flatten());
    page
}
