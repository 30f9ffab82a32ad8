//! What the options come to for one table: a fixed recipe, or a search by the advisor.

use nn_core::random::derive_seed;
use nn_data::Split;

use super::assess::each;
use super::configure;
use super::estimate::can_test;
use super::problem::{Part, Problem};
use super::recipe::{Fit, Recipe};
use super::size::Size;
use super::{ModelKind, TrainJob, TrainOptions, Validation};
use crate::advisor::Advisor;
use crate::error::refuse_given;
use crate::monitor::{Trace, Watcher, cancellable};
use crate::{Ensemble, Member, Monitor, Record, Result};

pub(super) enum Plan<'a> {
    /// A recipe for each member with its share, and the share of rows that tell when to stop.
    Fixed { members: Vec<(f64, Recipe)>, sharpness: f64, validation: Option<f64> },
    /// The advisor, and the recipe for a fold that is too small to search in.
    Search(Advisor<'a>, Box<Recipe>),
}

impl<'a> Plan<'a> {
    /// `single_fit` names an option of the caller's that needs one fit of one network.
    pub(super) fn new(
        job: &'a TrainJob,
        problem: &Problem,
        single_fit: Option<&str>,
    ) -> Result<Self> {
        let (options, resumed) = (&job.options, job.resumed.as_ref());
        let size = Size::of(problem, options);
        let kind = options.kind(resumed);
        let is_open = kind == ModelKind::Mlp
            && options.hidden.is_none()
            && resumed.is_none()
            && !options.grow;
        let is_single =
            single_fit.is_some() || options.validation.is_some() || options.init.is_some();
        if is_open && !is_single && can_test(problem.part(&problem.rows)) {
            let modest = configure::fresh(options, kind, problem, size)?;
            return Ok(Self::Search(Advisor::new(options, size)?, Box::new(modest)));
        }
        if !is_open || is_single {
            refuse_given(&options.advisor_options(), "a model that the advisor does not choose")?;
        }
        let members = match resumed {
            Some(model) => {
                let resume = |member: &Member| {
                    Ok((member.share, configure::resumed(options, kind, member, size)?))
                };
                model.ensemble.members.iter().map(resume).collect::<Result<_>>()?
            }
            None => {
                let count = options.ensemble.unwrap_or(1);
                vec![(1.0 / count as f64, configure::fresh(options, kind, problem, size)?); count]
            }
        };
        refuse_given(
            &[(
                single_fit.unwrap_or_default(),
                single_fit.is_some() && (members.len() > 1 || options.grow),
            )],
            "several networks",
        )?;
        let validation = match options.validation {
            Some(Validation::Share(share)) if share > 0.0 => Some(share),
            _ => None,
        };
        Ok(Self::Fixed {
            members,
            sharpness: resumed.map_or(1.0, |model| model.ensemble.sharpness),
            validation,
        })
    }

    pub(super) fn is_search(&self) -> bool {
        matches!(self, Self::Search(..))
    }

    /// About how long one search of the advisor takes.
    pub(super) fn search_seconds(&self) -> Option<f64> {
        if let Self::Search(advisor, _) = self { Some(advisor.expected_seconds()) } else { None }
    }

    pub(super) fn description(&self) -> String {
        match self {
            Self::Search(..) => "chosen by the advisor in each fold".into(),
            Self::Fixed { members, .. } if members.len() == 1 => members[0].1.description(),
            Self::Fixed { members, .. } => {
                format!("{} networks, the first: {}", members.len(), members[0].1.description())
            }
        }
    }

    /// The rows of `part` that train, and those that tell when to stop, if the plan has such.
    pub(super) fn hold_out(&self, part: Part, seed: u64) -> Result<Option<Split>> {
        let Self::Fixed { validation: Some(share), .. } = self else { return Ok(None) };
        Ok(Some(part.problem.splitter(seed).hold_out(part.rows, *share)?))
    }

    /// A name for each weight that a trace will hold.
    pub(super) fn weight_names(&self, train: Part, options: &TrainOptions) -> Result<Vec<String>> {
        let Self::Fixed { members, .. } = self else { return Ok(Vec::new()) };
        members[0].1.weight_names(train, options)
    }

    /// Makes the model that will be saved.
    pub(super) fn fit<'w>(
        &self,
        train: Part,
        validation: Option<Part>,
        seed: u64,
        monitor: &'w dyn Monitor,
        trace: Option<Trace<'w>>,
    ) -> Result<(Ensemble, Record)> {
        let (members, sharpness) = match self {
            Self::Search(advisor, _) => return advisor.fit(train, seed, monitor, true),
            Self::Fixed { members, sharpness, .. } => (members, *sharpness),
        };
        let mut watcher = Watcher::new(monitor, trace);
        let mut first = members[0].1.fit(train, validation, seed, &mut watcher)?;
        first.keep_snapshots(watcher.finish()?);
        let Fit { member, mut record } = first;
        let others =
            fit_members(&members[1..], train, validation, derive_seed(seed, u64::MAX), monitor)?;
        if !others.is_empty() {
            record.scores.clear();
        }
        let members =
            [Member { share: members[0].0, ..member }].into_iter().chain(others).collect();
        Ok((Ensemble { members, sharpness }, record))
    }

    /// Makes a model only to test it.
    pub(super) fn fit_quietly(
        &self,
        part: Part,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Ensemble> {
        let (members, sharpness) = match self {
            Self::Search(advisor, _) if part.can_split() => {
                return Ok(advisor.fit(part, seed, monitor, false)?.0);
            }
            Self::Search(_, modest) => {
                return Ok(modest.fit(part, None, seed, &mut cancellable(monitor))?.member.into());
            }
            Self::Fixed { members, sharpness, .. } => (members, *sharpness),
        };
        let split = if part.can_split() { self.hold_out(part, seed)? } else { None };
        let train = split.as_ref().map_or(part, |split| part.problem.part(&split.train));
        let validation = split.as_ref().map(|split| part.problem.part(&split.test));
        Ok(Ensemble { members: fit_members(members, train, validation, seed, monitor)?, sharpness })
    }
}

fn fit_members(
    members: &[(f64, Recipe)],
    train: Part,
    validation: Option<Part>,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Vec<Member>> {
    each(train.problem, members.len(), |index| {
        let (share, recipe) = &members[index];
        let fit = recipe.fit(
            train,
            validation,
            derive_seed(seed, index as u64),
            &mut cancellable(monitor),
        )?;
        Ok(Member { share: *share, ..fit.member })
    })
}
