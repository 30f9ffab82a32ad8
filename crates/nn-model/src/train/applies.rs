//! Which options apply to which model and trainer. One that does not is an error, never ignored.

use nn_core::check;
use nn_supervised::Penalty;

use super::TrainerName::{self, Adam, Backprop, Delta, Hebb, Lbfgs, Lm, Perceptron, Rprop};
use super::{
    CounterForm, ErrorFunction, ModelKind, Regularize, Schedule, TrainOptions, Validation,
};
use crate::error::refuse_given;
use crate::{Error, Learner, Model, Result, Scale};

/// The most networks in an ensemble.
const MAX_ENSEMBLE: usize = 1_000;

const NETWORK: &[TrainerName] = &[Lm, Backprop, Rprop, Lbfgs, Adam];
const FIRST_ORDER: &[TrainerName] = &[Backprop, Rprop, Lbfgs, Adam];
const ROW_BY_ROW: &[TrainerName] = &[Backprop, Adam, Perceptron, Delta, Hebb];

impl TrainOptions {
    /// The kind of model that the options ask for, or that a resumed model is.
    pub(crate) fn kind(&self, resumed: Option<&Model>) -> ModelKind {
        let is_single_layer = match resumed {
            Some(model) => {
                model.learner().kind() == "perceptron"
                    && self.trainer.is_none_or(|name| !NETWORK.contains(&name))
            }
            None => {
                self.hidden.is_none() && self.trainer.is_some_and(|name| !NETWORK.contains(&name))
            }
        };
        self.model.unwrap_or(if is_single_layer { ModelKind::Perceptron } else { ModelKind::Mlp })
    }

    /// Each option that only some trainers take: its flag, whether it was given, and those trainers.
    fn trainer_options(&self) -> [(&'static str, bool, &'static [TrainerName]); 14] {
        let is_bayesian = matches!(self.regularize, Some(Regularize(Penalty::Bayesian(_))));
        [
            ("--regularize bayes", is_bayesian, &[Lm]),
            ("--regularize", self.regularize.is_some(), NETWORK),
            ("--output-activation softmax", self.asks_for_softmax(), NETWORK),
            ("--error", self.error.is_some(), FIRST_ORDER),
            ("--learn-activation", self.learn_activation, FIRST_ORDER),
            ("--batch", self.batch.is_some(), &[Backprop, Adam]),
            ("--rate", self.rate.is_some(), ROW_BY_ROW),
            (
                "a --rate for each layer",
                self.rate.as_ref().is_some_and(|rates| rates.len() != 1),
                &[Backprop],
            ),
            ("--schedule", self.schedule.is_some(), &[Backprop, Adam]),
            (
                "this --schedule",
                matches!(self.schedule, Some(Schedule::Adaptive | Schedule::LineSearch)),
                &[Backprop],
            ),
            ("--momentum or --guard", self.momentum.is_some() || self.guard.is_some(), &[Backprop]),
            ("--dropout", self.dropout.is_some(), &[Adam]),
            ("--order", self.order.is_some(), ROW_BY_ROW),
            ("--pocket", self.pocket, &[Perceptron]),
        ]
    }

    /// Refuses any option that `trainer` does not take.
    pub(crate) fn check_trainer(&self, trainer: TrainerName) -> Result<()> {
        match self
            .trainer_options()
            .into_iter()
            .find(|(_, given, takers)| *given && !takers.contains(&trainer))
        {
            Some((flag, _, takers)) => {
                let takers = crate::summary::listed(takers.iter().map(TrainerName::to_string));
                Err(Error::Usage(format!(
                    "{flag} does not apply to the {trainer} trainer; it is for --trainer {takers}"
                )))
            }
            None => Ok(()),
        }
    }

    /// Whether the user has said how to train, so that the advisor may only choose the size.
    pub(crate) fn fixes_training(&self) -> bool {
        let others = [
            self.trainer.is_some(),
            self.activation.is_some(),
            self.output_activation.is_some(),
            self.scale.is_some(),
        ];
        let limits = [self.epochs.is_some(), self.goal.is_some()];
        self.trainer_options()
            .iter()
            .map(|option| option.1)
            .chain(others)
            .chain(limits)
            .any(|given| given)
    }

    /// The advisor's own options.
    pub(crate) fn advisor_options(&self) -> [(&'static str, bool); 2] {
        [("--effort", self.effort.is_some()), ("--time-limit", self.time_limit.is_some())]
    }
}

/// Checks all that can be checked before the table is read.
pub(super) fn check(options: &TrainOptions, resumed: Option<&Model>) -> Result<()> {
    let o = options;
    check_values(o)?;
    let is_early_stopping =
        o.validation.as_ref().is_some_and(|rows| *rows != Validation::Share(0.0));
    refuse_given(
        &[("--patience", o.patience.is_some() && !is_early_stopping)],
        "training without --validation",
    )?;
    refuse_given(&[("--dates", o.dates.is_some() && o.time.is_none())], "a table without --time")?;
    refuse_given(
        &[("--learning-curve", o.learning_curve && o.validation.is_some())],
        "training with --validation",
    )?;
    let is_other_error = o.error.is_some_and(|error| error != ErrorFunction::CrossEntropy);
    refuse_given(&[("this --error", is_other_error && o.asks_for_softmax())], "softmax")?;
    let shape = [
        ("--hidden", o.hidden.is_some()),
        ("--activation", o.activation.is_some()),
        ("--grow", o.grow),
        ("--max-weights", o.max_weights.is_some()),
        ("--ensemble", o.ensemble.is_some()),
    ];
    let counter = [
        ("--grid", o.grid.is_some()),
        ("--form", o.form.is_some()),
        ("--neighbours", o.neighbours.is_some()),
    ];
    let map_scale = [("this --scale", matches!(o.scale, Some(Scale::Range | Scale::Unit)))];
    if let Some(model) = resumed {
        if !matches!(model.learner(), Learner::Network(_)) {
            return Err(Error::Usage(format!(
                "--from takes an mlp or a perceptron, not a {} model",
                model.learner().kind()
            )));
        }
        let stored = [
            ("--model", o.model.is_some_and(|kind| kind.to_string() != model.learner().kind())),
            (
                "--task",
                o.task.is_some_and(|task| {
                    (task == super::Task::Classify) != model.classes().is_some()
                }),
            ),
            ("--output-activation", o.output_activation.is_some()),
            ("--scale", o.scale.is_some()),
            ("--init", o.init.is_some()),
            ("a choice of columns", o.columns != crate::ColumnOptions::default()),
        ];
        refuse_given(
            &[&shape[..], &stored].concat(),
            "--from, which keeps the model's own design",
        )?;
    }
    match o.kind(resumed) {
        ModelKind::Mlp => {
            refuse_given(&[&counter[..], &map_scale].concat(), "--model mlp")?;
            let fixed = [("--max-weights", o.max_weights.is_some() && !o.grow)];
            refuse_given(
                if o.hidden.is_some() { &fixed } else { &[] },
                "a network whose size --hidden gives",
            )?;
            let not_grown = [
                ("--init", o.init.is_some()),
                (
                    "more than one hidden layer",
                    o.hidden.as_ref().is_some_and(|layers| layers.len() != 1),
                ),
            ];
            refuse_given(if o.grow { &not_grown } else { &[] }, "--grow")?;
            refuse_given(
                &[("--ensemble", o.ensemble > Some(1) && o.max_weights.is_some())],
                "--max-weights, which asks for one network",
            )?;
            if let Some(name) = o.trainer.filter(|name| !NETWORK.contains(name)) {
                return Err(Error::Usage(format!(
                    "--trainer {name} is for --model perceptron, which has no hidden layer"
                )));
            }
        }
        ModelKind::Perceptron => {
            refuse_given(&[&shape[..], &counter, &map_scale].concat(), "--model perceptron")?
        }
        ModelKind::Cpn => {
            let network = [
                ("--trainer", o.trainer.is_some()),
                ("--output-activation", o.output_activation.is_some()),
                ("--goal", o.goal.is_some()),
                ("early stopping by --validation", is_early_stopping),
                ("--weight", o.weight.is_some()),
                ("--class-weights", o.class_weights.is_some()),
                ("--init zeros", o.init == Some(super::Start::Zeros)),
            ];
            let own = ["--rate", "a --rate for each layer", "--order"];
            let trainers =
                o.trainer_options().map(|(flag, given, _)| (flag, given && !own.contains(&flag)));
            let layers = if o.form == Some(CounterForm::Textbook) { 2 } else { 1 };
            let has_spare_rates = o.rate.as_ref().is_some_and(|rates| rates.len() > layers);
            refuse_given(
                &[("a further --rate", has_spare_rates)],
                "--model cpn, whose second layer has a rate only in --form textbook",
            )?;
            refuse_given(&[&shape[..], &network, &trainers].concat(), "--model cpn")?;
        }
    }
    o.trainer.map_or(Ok(()), |trainer| o.check_trainer(trainer))
}

fn check_values(options: &TrainOptions) -> Result<()> {
    for &units in options.hidden.iter().flatten() {
        check::positive("the size of a hidden layer", units as f64)?;
    }
    if let Some(count) = options.ensemble {
        check::setting(
            "--ensemble",
            count as f64,
            (1..=MAX_ENSEMBLE).contains(&count),
            "from 1 to 1,000",
        )?;
    }
    if let Some(Validation::Share(share)) = options.validation {
        check::fraction("--validation", share)?;
    }
    Ok(options.time_limit.map_or(Ok(()), |seconds| check::positive("--time-limit", seconds))?)
}
