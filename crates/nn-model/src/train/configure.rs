//! From the options to the settings of a learner.

use nn_data::Source;
use nn_supervised::{
    Adam, Backprop, Init, Lbfgs, LevenbergMarquardt, Loss, MlpConfig, Penalty, PerceptronConfig,
    PerceptronRule, Rprop, Trainer,
};
use nn_unsupervised::{CounterConfig, Decay, MapConfig};

use super::grow::Growth;
use super::problem::{Part, Problem};
use super::recipe::{Method, Recipe};
use super::size::Size;
use super::{
    CounterForm, ErrorFunction, ModelKind, Regularize, Schedule, Start, TrainOptions, TrainerName,
};
use crate::error::refuse_given;
use crate::summary::figure;
use crate::{Error, Learner, Member, Result, Scale, weights};

/// Where Huber's error turns linear, in standard deviations of the target.
const HUBER_GAP: f64 = 0.25;

/// Applies a setter if its option was given.
pub(crate) trait Given: Sized {
    fn given<T>(self, option: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match option {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<Config> Given for Config {}

/// The recipe for a new model.
pub(super) fn fresh(
    options: &TrainOptions,
    kind: ModelKind,
    problem: &Problem,
    size: Size,
) -> Result<Recipe> {
    let is_misplaced = options.asks_for_softmax() && !size.classifies;
    refuse_given(&[("--output-activation softmax", is_misplaced)], "a numeric target")?;
    let mut recipe = match kind {
        ModelKind::Mlp if options.grow => grown(options, size)?,
        ModelKind::Mlp => {
            let modest = (size.rows / (4 * size.inputs))
                .clamp(6, 16)
                .min(size.units_within(options.max_weights)?);
            network(options, options.hidden.as_deref().unwrap_or(&[modest]), size)?
        }
        ModelKind::Perceptron => single_layer(options, size)?,
        ModelKind::Cpn => counter(options),
    };
    if let Some(start) = &options.init {
        recipe.method = with_start(&recipe, start, options, problem.part(&problem.rows))?;
    }
    Ok(recipe)
}

/// The recipe that goes on training `member`.
pub(super) fn resumed(
    options: &TrainOptions,
    kind: ModelKind,
    member: &Member,
    size: Size,
) -> Result<Recipe> {
    let Learner::Network(mlp) = &member.learner else { unreachable!("only networks are resumed") };
    let layers = mlp.network().layers();
    let hidden: Vec<usize> = layers[..layers.len() - 1].iter().map(|layer| layer.units).collect();
    let size = Size { inputs: member.encoding.width(), ..size };
    let is_coded = size.classifies && !mlp.network().has_softmax();
    let recipe = match kind {
        ModelKind::Perceptron if !mlp.network().has_softmax() => {
            let is_smooth = layers[0].activation.is_differentiable();
            let rule = if is_smooth { TrainerName::Delta } else { TrainerName::Perceptron };
            single_layer(
                &TrainOptions { trainer: options.trainer.or(Some(rule)), ..options.clone() },
                size,
            )?
        }
        _ => network(
            &TrainOptions {
                trainer: options.trainer.or(is_coded.then_some(TrainerName::Lbfgs)),
                ..options.clone()
            },
            &hidden,
            size,
        )?,
    };
    Ok(Recipe {
        shape: crate::describe::network_in_words(mlp),
        training: format!("{}, going on from an earlier model", recipe.training),
        log_target: member.log_ceiling.is_some(),
        resumed: Some(member.clone()),
        ..recipe
    })
}

/// The trainer that the user named, or else the one that suits the size and takes their options.
pub(crate) fn trainer_name(options: &TrainOptions, hidden: &[usize], size: Size) -> TrainerName {
    use TrainerName::{Adam, Backprop, Lbfgs, Lm};
    options.trainer.unwrap_or_else(|| {
        let suited = match Trainer::suited_to(size.weights(hidden), size.rows, size.outputs) {
            // A rate means the textbook's, which would be far too high for Adam.
            _ if options.rate.is_some() => Backprop,
            Trainer::LevenbergMarquardt(_)
                if size.classifies && options.output_curve().is_some() =>
            {
                Lbfgs
            }
            suited => suited.name().parse().unwrap_or(Adam),
        };
        let takes_options = |&name: &TrainerName| options.check_trainer(name).is_ok();
        [suited, Lbfgs, Adam, Backprop, Lm].into_iter().find(takes_options).unwrap_or(suited)
    })
}

/// A multilayer network with the user's options.
pub(crate) fn network(options: &TrainOptions, hidden: &[usize], size: Size) -> Result<Recipe> {
    let name = trainer_name(options, hidden, size);
    options.check_trainer(name)?;
    let (trainer, mut training) = trainer(options, name);
    if options.trainer.is_none() {
        training.push_str(" (chosen for the job)");
    }
    let decay =
        options.regularize.filter(|_| name != TrainerName::Lm).map(|Regularize(penalty)| {
            match penalty {
                Penalty::Fixed(decay) => decay,
                _ => 0.0,
            }
        });
    let loss = options.error.map(|error| match error {
        ErrorFunction::Squared => Loss::Squared,
        ErrorFunction::CrossEntropy => Loss::CrossEntropy,
        ErrorFunction::Huber => {
            Loss::Huber(if options.scale == Some(Scale::None) { 1.0 } else { HUBER_GAP })
        }
    });
    let config = MlpConfig::new(hidden)
        .trainer(trainer)
        .scale(options.scale != Some(Scale::None))
        .learn_activation(options.learn_activation)
        .given(options.activation, MlpConfig::activation)
        .given(options.output_curve(), MlpConfig::output_activation)
        .given(options.epochs, MlpConfig::epochs)
        .given(options.goal, MlpConfig::goal)
        .given(options.patience, MlpConfig::patience)
        .given(options.order.map(Into::into), MlpConfig::order)
        .given(decay, MlpConfig::weight_decay)
        .given(loss, MlpConfig::loss);
    let activation = options.activation.unwrap_or(nn_neuron::Activation::TANH);
    Ok(Recipe::new(Method::Mlp(config), layers_in_words(hidden, activation.name()), training))
}

/// Such as `24-16 tanh`.
pub(crate) fn layers_in_words(hidden: &[usize], activation: &str) -> String {
    match hidden {
        [] => "a single layer".into(),
        _ => format!(
            "{} {activation} units",
            hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
        ),
    }
}

fn trainer(options: &TrainOptions, name: TrainerName) -> (Trainer, String) {
    let rate = options
        .rate
        .as_deref()
        .and_then(|rates| if let &[rate] = rates { Some(rate) } else { None });
    let batch = options.batch.map(|rows| if rows == 0 { usize::MAX } else { rows });
    let schedule = options.schedule.map(|schedule| match schedule {
        Schedule::Constant => nn_supervised::Schedule::Constant,
        Schedule::Decay => nn_supervised::Schedule::Decaying,
        Schedule::Adaptive => nn_supervised::Schedule::Adaptive,
        Schedule::LineSearch => nn_supervised::Schedule::LineSearch,
        Schedule::Cosine => nn_supervised::Schedule::Cosine,
    });
    match name {
        TrainerName::Backprop => {
            let settings = Backprop::default()
                .given(rate, Backprop::rate)
                .given(options.rate.clone().filter(|_| rate.is_none()), Backprop::layer_rates)
                .given(schedule, Backprop::schedule)
                .given(batch, Backprop::batch)
                .given(options.momentum, Backprop::momentum)
                .given(options.guard, Backprop::guard);
            (settings.into(), "backpropagation".into())
        }
        TrainerName::Adam => {
            let settings = Adam::default()
                .given(rate, Adam::rate)
                .given(schedule, Adam::schedule)
                .given(batch, Adam::batch);
            (settings.given(options.dropout, Adam::dropout).into(), "Adam".into())
        }
        TrainerName::Rprop => (Rprop::default().into(), "Rprop".into()),
        TrainerName::Lbfgs => (Lbfgs::default().into(), "L-BFGS".into()),
        _ => {
            let penalty = options.regularize.map(|Regularize(penalty)| penalty);
            let how = match penalty {
                Some(Penalty::None) => "no penalty".into(),
                Some(Penalty::Fixed(strength)) => format!("a penalty of {}", figure(strength)),
                _ => "Bayesian regularisation".into(),
            };
            let settings =
                LevenbergMarquardt::default().given(penalty, LevenbergMarquardt::penalty);
            (settings.into(), format!("Levenberg–Marquardt with {how}"))
        }
    }
}

/// One hidden layer that grows, with the user's options.
pub(crate) fn grown(options: &TrainOptions, size: Size) -> Result<Recipe> {
    /// Growth ends here if nothing ends it sooner.
    const MOST_WEIGHTS: usize = 1_500;
    let first_units = options.hidden.as_ref().map_or(1, |hidden| hidden[0]);
    let roomy = (MOST_WEIGHTS / (size.inputs + size.outputs)).max(12);
    let most_units = roomy.max(first_units).min(size.units_within(options.max_weights)?);
    if first_units > most_units {
        return Err(Error::Usage(format!(
            "--hidden {first_units} already has more weights than --max-weights"
        )));
    }
    let Recipe { method: Method::Mlp(config), training, .. } =
        network(options, &[most_units], size)?
    else {
        unreachable!("a network has a network's settings")
    };
    let growth = Growth { config, first_units, most_units };
    Ok(Recipe::new(
        Method::Grown(growth),
        "one hidden layer, grown until overfitting showed".into(),
        training,
    ))
}

fn single_layer(options: &TrainOptions, size: Size) -> Result<Recipe> {
    if options.asks_for_softmax() {
        return network(options, &[], size);
    }
    let usual = if size.classifies { TrainerName::Perceptron } else { TrainerName::Delta };
    let is_stepped = options.output_curve().map(|activation| !activation.is_differentiable());
    let by_activation = is_stepped
        .map(|is_stepped| if is_stepped { TrainerName::Perceptron } else { TrainerName::Delta });
    let name = options.trainer.or(by_activation).unwrap_or(usual);
    let (rule, training) = match name {
        TrainerName::Perceptron => (PerceptronRule::Perceptron, "the perceptron rule"),
        TrainerName::Delta => (PerceptronRule::Delta, "the delta rule"),
        TrainerName::Hebb => (PerceptronRule::Hebb, "Hebb's rule with a teacher"),
        _ => return network(options, &[], size),
    };
    options.check_trainer(name)?;
    let config = PerceptronConfig::default()
        .rule(rule)
        .scale(options.scale != Some(Scale::None))
        .given(options.output_curve(), PerceptronConfig::activation)
        .given(options.rate.as_ref().map(|rates| rates[0]), PerceptronConfig::rate)
        .given(options.pocket.then_some(true), PerceptronConfig::pocket)
        // Someone who follows the rule by hand wants its last weights.
        .given(
            (!options.pocket && options.validation == Some(super::Validation::Share(0.0)))
                .then_some(false),
            PerceptronConfig::pocket,
        )
        .given(options.epochs, PerceptronConfig::epochs)
        .given(options.goal, PerceptronConfig::goal)
        .given(options.patience, PerceptronConfig::patience)
        .given(options.order.map(Into::into), PerceptronConfig::order);
    Ok(Recipe::new(Method::Perceptron(config), layers_in_words(&[], ""), training.into()))
}

fn counter(options: &TrainOptions) -> Recipe {
    let map = MapConfig::new()
        .given(options.grid, |map, grid| map.grid(grid.rows, grid.columns))
        .given(options.scale.map(Into::into), MapConfig::scale)
        .given(options.epochs, MapConfig::epochs)
        .given(options.rate.as_ref().map(|rates| Decay::constant(rates[0])), MapConfig::rate)
        .given(options.order.map(Into::into), MapConfig::order);
    let form = options.form.unwrap_or(CounterForm::Refined);
    let output_rate = options.rate.as_ref().and_then(|rates| rates.get(1));
    let config = CounterConfig::new()
        .given(options.neighbours, CounterConfig::neighbours)
        .given(output_rate.map(|&rate| Decay::constant(rate)), CounterConfig::output_rate)
        .form(match form {
            CounterForm::Refined => nn_unsupervised::CounterForm::Refined,
            CounterForm::Means => nn_unsupervised::CounterForm::Means,
            CounterForm::Textbook => nn_unsupervised::CounterForm::Textbook,
        });
    Recipe::new(
        Method::Counter(config, map),
        "counter-propagation".into(),
        format!("a Kohonen and a Grossberg layer, in the {form} form"),
    )
}

/// The recipe's method with the starting weights of `--init`.
fn with_start(recipe: &Recipe, start: &Start, options: &TrainOptions, all: Part) -> Result<Method> {
    let names = recipe.encoding(all).names(all.problem.schema);
    let network_start = || match start {
        Start::Zeros => Ok(Init::Zeros),
        Start::Random => Ok(Init::Random),
        Start::File(path) => {
            let Learner::Network(mlp) = recipe.untrained(all)?.learner else {
                unreachable!("it is a network's start")
            };
            weights::read(Source::path(path), mlp.network(), &names).map(Init::Weights)
        }
    };
    Ok(match recipe.method.clone() {
        Method::Mlp(config) => Method::Mlp(config.init(network_start()?)),
        Method::Perceptron(config) => Method::Perceptron(config.init(network_start()?)),
        Method::Counter(config, map) => {
            let joined = if options.form == Some(CounterForm::Textbook) {
                all.problem.output_names()
            } else {
                Vec::new()
            };
            let init = match start {
                Start::File(path) => nn_unsupervised::Init::Weights(weights::read_units(
                    Source::path(path),
                    &[names, joined].concat(),
                )?),
                _ => nn_unsupervised::Init::Random,
            };
            Method::Counter(config, map.init(init))
        }
        other => other,
    })
}
