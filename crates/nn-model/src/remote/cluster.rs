//! The trainer's side of a cluster: from sums to an ordinary model.

use nn_core::{Fitted, Precision};
use nn_supervised::source::{ErrorSums, NormalEquations, Query, Source, SourceError, Statistics};

use super::message::{Answer, Request, from_bytes, misunderstood, to_bytes};
use super::survey::{Layout, Survey};
use crate::error::refuse_given;
use crate::model::{classes_of, output_count};
use crate::monitor::Watcher;
use crate::self_organising::source::{self as map, MapSource};
use crate::train::configure;
use crate::train::recipe::{Fit, Method};
use crate::train::size::Size;
use crate::unsupervised::{MapJob, MapOptions, MapStart, Mode};
use crate::{
    Course, Error, Learner, Member, Model, ModelKind, Monitor, Record, Result, RowCounts, Start,
    TrainJob, TrainOptions, TrainerName, Validation,
};

const SUBJECT: &str = "training on a cluster";

/// Has every [`Partition`](super::Partition) answer a request, and gives the merged answer.
pub type Cluster<'a> = &'a dyn Fn(Vec<u8>) -> std::result::Result<Vec<u8>, SourceError>;

/// Trains one network by Levenberg–Marquardt on the rows whose merged `survey` is given.
pub fn train(
    survey: &[u8],
    options: &TrainOptions,
    cluster: Cluster,
    monitor: &dyn Monitor,
) -> Result<Model> {
    let survey = Survey::from_bytes(survey)?;
    let layout = survey.layout()?;
    let options =
        TrainOptions { trainer: options.trainer.or(Some(TrainerName::Lm)), ..options.clone() };
    let no_layers = (options.model == Some(ModelKind::Perceptron)).then_some(&[][..]);
    let Some(hidden) = options.hidden.as_deref().or(no_layers) else {
        return Err(Error::Usage(format!("{SUBJECT} needs --hidden: the advisor needs the rows")));
    };
    refuse_what_needs_rows(&options)?;
    // For its checks of the options.
    TrainJob::new(survey.stand_in()?, options.clone(), None)?;
    let (inputs, targets) = (layout.encoding.width(), &layout.schema.targets);
    let (outputs, classifies) = (output_count(targets), classes_of(targets).is_some());
    let size = Size { rows: survey.rows, inputs, numbers: inputs, outputs, classifies };
    let recipe = configure::network(&options, hidden, size)?;
    let Method::Mlp(config) = recipe.method else { unreachable!("it is a network's recipe") };

    let (mut source, mut watcher) = (Sums { cluster, rows: 0 }, Watcher::new(monitor, None));
    let Fitted { model, summary } =
        config.seed(options.seed).fit_source(&mut source, &mut watcher)?;
    let found = summary.regularization.as_ref();
    let kept = summary.run.kept_epoch.checked_sub(1).and_then(|at| summary.run.history.get(at));
    let scores = [
        ("effective_weights", found.map(|found| found.effective_weights)),
        ("noise", found.and_then(|found| found.noise)),
        ("training_rmse", kept.filter(|_| !classifies).map(|score| score.training)),
    ];
    let record = Record {
        method: format!("{}, on a cluster", recipe.training),
        rows: RowCounts {
            used: source.rows,
            left_out: survey.rows - source.rows,
            ..Default::default()
        },
        course: Course::new(&summary.run),
        scores: named_scores(scores),
        ..Record::default()
    };
    let member = Member::alone(layout.encoding.clone(), Learner::Network(model));
    let mut fit = Fit { member, record };
    fit.keep_snapshots(watcher.finish()?);
    Ok(layout.into_model(fit))
}

/// Fits a batch map to the rows whose merged `survey` is given.
pub fn fit_map(
    survey: &[u8],
    options: &MapOptions,
    cluster: Cluster,
    monitor: &dyn Monitor,
) -> Result<Model> {
    let survey = Survey::from_bytes(survey)?;
    let layout = survey.layout()?;
    let needs_rows = [
        ("--mode online", options.mode == Some(Mode::Online)),
        ("--label", options.label.is_some()),
        ("this --init", matches!(options.init, Some(MapStart::Sample | MapStart::File(_)))),
    ];
    refuse_given(&needs_rows, SUBJECT)?;
    // For its checks of the options.
    MapJob::new(survey.stand_in()?, MapOptions { mode: Some(Mode::Batch), ..options.clone() })?;
    let (mut sums, mut watcher) = (Sums { cluster, rows: 0 }, Watcher::new(monitor, None));
    let Fitted { model: map, summary } =
        options.config(None).fit_source(&mut sums, &mut watcher)?;
    let mut record = options.record(&map, &summary);
    record.method.push_str(", on a cluster");
    let member = Member::alone(layout.encoding.clone(), Learner::Map { map, labels: Vec::new() });
    Ok(layout.into_model(Fit { member, record }))
}

fn named_scores(scores: [(&str, Option<f64>); 3]) -> Vec<(String, f64)> {
    scores.into_iter().filter_map(|(name, score)| Some((name.to_owned(), score?))).collect()
}

fn refuse_what_needs_rows(options: &TrainOptions) -> Result<()> {
    let needs_rows = [
        ("a --trainer other than lm", options.trainer != Some(TrainerName::Lm)),
        ("an estimate of the error", options.validation.is_none()),
        ("early stopping", options.validation != Some(Validation::Share(0.0))),
        ("--ensemble", options.ensemble > Some(1)),
        ("--grow", options.grow),
        ("--group", options.group.is_some()),
        ("--time", options.time.is_some()),
        ("--class-weights", options.class_weights.is_some()),
        ("this --init", options.init.as_ref().is_some_and(|start| *start != Start::Random)),
    ];
    refuse_given(&[&options.advisor_options()[..], &needs_rows].concat(), SUBJECT)
}

impl Layout {
    fn into_model(self, Fit { member, mut record }: Fit) -> Model {
        record.notes.splice(..0, self.notes);
        let (schema, coverage) = (self.schema, self.coverage);
        Model { schema, coverage, missing: None, ensemble: member.into(), record }
    }
}

/// A cluster as the source of sums that the trainers take.
struct Sums<'a> {
    cluster: Cluster<'a>,
    /// The rows that Levenberg–Marquardt learns from, once it has asked for their statistics.
    rows: usize,
}

type Sourced<T> = std::result::Result<T, SourceError>;

impl Sums<'_> {
    fn ask(&self, request: &Request) -> Sourced<Answer> {
        match from_bytes(&(self.cluster)(to_bytes(request))?)? {
            Answer::Nothing => Err("no row has every target and a weight above 0".into()),
            answer => Ok(answer),
        }
    }
}

impl Source for Sums<'_> {
    fn statistics(&mut self) -> Sourced<Statistics> {
        let Answer::Statistics { statistics, rows } = self.ask(&Request::Statistics)? else {
            return Err(misunderstood().into());
        };
        self.rows = rows;
        Ok(statistics)
    }

    fn error(&mut self, query: &Query, output_system: bool) -> Sourced<ErrorSums> {
        match self.ask(&Request::Error { query: query.clone(), output_system })? {
            Answer::Error(sums) => Ok(sums),
            _ => Err(misunderstood().into()),
        }
    }

    fn normal_equations(
        &mut self,
        query: &Query,
        precision: Precision,
    ) -> Sourced<NormalEquations> {
        match self.ask(&Request::NormalEquations { query: query.clone(), precision })? {
            Answer::NormalEquations(sums) => Ok(sums),
            _ => Err(misunderstood().into()),
        }
    }
}

impl MapSource for Sums<'_> {
    fn answer(
        &mut self,
        request: &map::Request,
    ) -> std::result::Result<map::Answer, nn_unsupervised::Error> {
        match self.ask(&Request::Map(request.clone())).map_err(nn_unsupervised::Error::Source)? {
            Answer::Map(answer) => Ok(answer),
            _ => Err(nn_unsupervised::Error::WrongAnswer),
        }
    }
}
