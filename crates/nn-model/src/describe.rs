//! A model in words and as JSON, for `train` and `inspect`.

use nn_data::{Kind, Targets};
use nn_supervised::{Activation, Mlp};
use serde_json::{Value, json};

use crate::summary::{Summary, counted, figure, listed, percent, whole};
use crate::{Cost, Estimate, Learner, Model, RowCounts, unsupervised};

/// Such as `8-16-1, tanh`.
pub(crate) fn network_in_words(mlp: &Mlp) -> String {
    let (network, layers) = (mlp.network(), mlp.network().layers());
    let sizes: Vec<_> = [network.inputs()]
        .into_iter()
        .chain(layers.iter().map(|layer| layer.units))
        .map(|size| size.to_string())
        .collect();
    let mut parts = vec![sizes.join("-")];
    let name = |activation: Activation| match activation.parameter {
        1.0 => activation.to_string(),
        a => format!("{}:{}", activation.name(), figure(a)),
    };
    if let Some((output, hidden)) = layers.split_last() {
        parts.extend(hidden.iter().map(|layer| name(layer.activation)));
        parts.dedup();
        if network.has_softmax() {
            parts.push("softmax outputs".into());
        } else if hidden.is_empty() || output.activation != Activation::LINEAR {
            parts.push(format!("{} outputs", name(output.activation)));
        }
    }
    parts.join(", ")
}

/// The name of the error that choices between models go by.
fn loss_name(targets: &Targets) -> &'static str {
    if matches!(targets, Targets::Classes { .. }) { "log loss" } else { "RMSE" }
}

/// Adds the inputs that matter most, from each one's name and importance.
pub(crate) fn add_importance<'a>(
    targets: &Targets,
    importance: impl Iterator<Item = (&'a str, f64)>,
    summary: &mut Summary,
) {
    const MOST: usize = 8;
    let mut ranked: Vec<_> = importance.collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    if ranked.len() > 1 {
        let inputs =
            ranked.iter().take(MOST).map(|&(name, rise)| vec![name.to_owned(), figure(rise)]);
        summary.table(
            "Inputs that matter most",
            &["", &format!("rise in {} when shuffled", loss_name(targets))],
            inputs,
        );
    }
}

pub(crate) fn add_learning_curve(targets: &Targets, curve: &[(usize, f64)], summary: &mut Summary) {
    if !curve.is_empty() {
        let points = curve
            .iter()
            .map(|&(rows, error)| format!("{} from {}", figure(error), counted(rows, "row")));
        summary.fact("Learning curve", format!("{} {}", loss_name(targets), listed(points)));
    }
}

impl RowCounts {
    pub(crate) fn in_words(&self) -> String {
        let others = [
            (self.validation, "held out for validation"),
            (self.repeated, "repeated"),
            (self.left_out, "left out"),
        ];
        let others = others.into_iter().filter(|&(count, _)| count > 0);
        let parts = [(self.used, "used")].into_iter().chain(others);
        parts.map(|(count, what)| format!("{} {what}", whole(count))).collect::<Vec<_>>().join(", ")
    }
}

impl Estimate {
    pub(crate) fn describe(&self, targets: &Targets, summary: &mut Summary) {
        let metrics = &self.metrics;
        summary.fact("On new rows", metrics.in_words(targets));
        let spread = self.spread().map_or(String::new(), |spread| match targets {
            Targets::Classes { .. } => format!("; the folds differ by ±{}", percent(spread)),
            _ => format!("; the folds differ by ±{}", figure(spread)),
        });
        summary.fact("Measured by", format!("{}{spread}", self.method));
        let (linear, constant) = (metrics.quote(self.linear), metrics.quote(self.constant));
        summary.fact("Compared with", format!("a linear model, {linear}; a constant, {constant}"));
        metrics.add_tables(targets, summary);
        summary.notes.extend(self.warning().map(str::to_owned));
    }

    /// A sentence on a model that does not earn its complexity.
    pub fn warning(&self) -> Option<&'static str> {
        let ours = self.metrics.headline();
        // A gain must exceed about one standard error of the score to count.
        let rows = self.metrics.rows.max(1) as f64;
        let beats = |other: f64| match self.metrics.scores {
            crate::Scores::Numbers(_) => {
                ours < other * (1.0 - (0.5 / rows).sqrt().clamp(0.005, 0.03))
            }
            crate::Scores::Classes(_) => ours > other + (other * (1.0 - other) / rows).sqrt(),
        };
        // With a rare class, a model can rank the rows well and still not raise the accuracy.
        let ranks_well = match &self.metrics.scores {
            crate::Scores::Classes(scores) => {
                let fewest = scores
                    .confusion
                    .iter()
                    .map(|counts| {
                        counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count))
                    })
                    .filter(|&count| count > 0)
                    .min();
                scores
                    .auc
                    .zip(fewest)
                    .is_some_and(|(auc, fewest)| auc > 0.5 + 0.9 / (fewest as f64).sqrt())
            }
            crate::Scores::Numbers(_) => false,
        };
        if !beats(self.constant) && !ranks_well {
            return Some("the model is no better than a constant answer on new rows");
        }
        (!beats(self.linear)).then_some("a linear model is as good on new rows, or better")
    }

    pub(crate) fn to_json(&self, targets: &Targets) -> Value {
        let (mut object, name) = (self.metrics.to_json(targets), self.metrics.headline_name());
        object["method"] = json!(self.method);
        object["folds"] = json!(self.folds);
        object["spread"] = json!(self.spread());
        object["linear"] = json!({ name: self.linear });
        object["constant"] = json!({ name: self.constant });
        object
    }
}

impl Model {
    /// What the model is, how it was trained, and how good it is.
    pub fn summary(&self) -> Summary {
        let (record, mut summary) = (&self.record, Summary::default());
        summary.fact("Rows", record.rows.in_words());
        let input = |input: &nn_data::Input| match &input.kind {
            Kind::Number => input.name.clone(),
            Kind::Categories(labels) => {
                format!("{} ({})", input.name, counted(labels.len(), "label"))
            }
        };
        summary.fact("Inputs", listed(self.schema.inputs.iter().map(input)));
        match &self.schema.targets {
            Targets::Classes { name, classes } => {
                summary.fact("Target", format!("{name}: {}", listed(classes)))
            }
            Targets::Numbers(_) => summary.fact("Target", listed(self.schema.targets.names())),
            Targets::None => {}
        }
        match (self.learner(), self.ensemble.members.len()) {
            (Learner::Network(mlp), members) => {
                let shape = if members == 1 {
                    network_in_words(mlp)
                } else {
                    format!("the weighted mean of {members} networks")
                };
                let effective = record
                    .score("effective_weights")
                    .map_or(String::new(), |count| format!(", {count:.0} of them effective"));
                summary.fact(
                    "Network",
                    format!(
                        "{shape}; {}{effective}",
                        counted(self.ensemble.weight_count(), "weight")
                    ),
                );
            }
            _ => unsupervised::describe(self, &mut summary),
        }
        summary.fact("Training", &record.method);
        let course = &record.course;
        if self.ensemble.members.len() == 1 && !course.stop.is_empty() {
            let kept = if course.kept_epoch < course.epochs {
                format!("; epoch {} was kept", course.kept_epoch)
            } else {
                String::new()
            };
            summary.fact(
                "Stopped",
                format!(
                    "after {}, because {}{kept}",
                    counted(course.epochs, "epoch"),
                    course.reason
                ),
            );
        }
        self.describe_errors(&mut summary);
        self.describe_search(&mut summary);
        summary.notes.extend(record.notes.iter().cloned());
        summary
    }

    /// The [`summary`](Self::summary), with the figures of capacity and cost.
    pub fn full_summary(&self) -> Summary {
        let mut summary = self.summary();
        if let Some(Cost { operations, bytes, classic_weights: (least, most), .. }) = self.cost() {
            summary.fact(
                "One prediction",
                format!(
                    "{} and {} of weights in double precision",
                    counted(operations, "operation"),
                    counted(bytes, "byte")
                ),
            );
            summary.fact(
                "Classic bound",
                format!(
                    "{} to {} weights for this many rows (a rough guide only)",
                    whole(least),
                    whole(most)
                ),
            );
        }
        summary
    }

    fn describe_errors(&self, summary: &mut Summary) {
        if let Some(rmse) = self.record.score("training_rmse") {
            let noise = self
                .record
                .score("noise")
                .map_or(String::new(), |noise| format!("; the noise is about {}", figure(noise)));
            summary.fact("On its own rows", format!("RMSE {}{noise}", figure(rmse)));
        } else if let Some(accuracy) = self.record.score("training_accuracy") {
            summary.fact("On its own rows", format!("accuracy {}", percent(accuracy)));
        }
        match &self.record.estimate {
            Some(estimate) => estimate.describe(&self.schema.targets, summary),
            None if self.is_supervised() => summary.fact("On new rows", "no held-out estimate"),
            None => {}
        }
    }

    fn describe_search(&self, summary: &mut Summary) {
        let record = &self.record;
        let error_name = loss_name(&self.schema.targets);
        if !record.search.is_empty() {
            let row = |trial: &crate::Trial| {
                let share = if trial.share > 0.0 { percent(trial.share) } else { String::new() };
                vec![trial.design.clone(), figure(trial.error), whole(trial.rows), share]
            };
            summary.table(
                "Designs tried",
                &["", error_name, "held-out rows", "share of the model"],
                record.search.iter().map(row),
            );
        }
        self.describe_importance(&record.importance, summary);
        add_learning_curve(&self.schema.targets, &record.learning_curve, summary);
    }

    pub(crate) fn describe_importance(&self, importance: &[f64], summary: &mut Summary) {
        let names = self.schema.inputs.iter().map(|input| input.name.as_str());
        add_importance(&self.schema.targets, names.zip(importance.iter().copied()), summary);
    }

    /// Each input's name with its value.
    pub(crate) fn by_input(&self, values: &[f64]) -> Value {
        self.schema
            .inputs
            .iter()
            .map(|input| input.name.as_str())
            .zip(values.iter().copied())
            .collect()
    }

    /// The facts of the summary as a JSON object.
    pub fn to_json(&self) -> Value {
        let (record, targets) = (&self.record, &self.schema.targets);
        let member = |member: &crate::Member| match &member.learner {
            Learner::Network(mlp) => Some(json!({
                "share": member.share,
                "inputs": mlp.network().inputs(),
                "layers": mlp.network().layers().iter().map(|layer| json!({ "units": layer.units, "activation": layer.activation.to_string() })).collect::<Value>(),
                "log_target": member.log_ceiling.is_some(),
            })),
            _ => None,
        };
        let mut object = json!({
            "model": self.learner().kind(),
            "rows": record.rows.used,
            "repeated_rows": record.rows.repeated,
            "left_out_rows": record.rows.left_out,
            "validation_rows": record.rows.validation,
            "inputs": self.schema.inputs.iter().map(|input| input.name.as_str()).collect::<Value>(),
            "targets": targets.names(),
            "classes": self.classes(),
            "weights": self.ensemble.weight_count(),
            "networks": self.ensemble.members.iter().filter_map(member).collect::<Value>(),
            "cost": self.cost(),
            "method": record.method,
            "epochs": record.course.epochs,
            "stop": record.course.stop,
            "estimate": record.estimate.as_ref().map(|estimate| estimate.to_json(targets)),
            "search": record.search,
            "importance": self.by_input(&record.importance),
            "learning_curve": record.learning_curve,
            "notes": self.summary().notes,
        });
        if let Ok(units) = self.units(None) {
            units.add_json(&mut object);
        }
        for (name, value) in &record.scores {
            object[name] = json!(value);
        }
        object
    }
}
