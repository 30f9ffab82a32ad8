//! The payload of format 1, field by field, and its conversion to and from a model.
//!
//! The order of fields and of variants here is the format. The learners' own types may change freely.

mod learner;

use nn_data as data;
use serde::{Deserialize, Serialize};

use self::learner::StoredLearner;
use crate::{Ensemble, Member, Model, Record, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredModel {
    inputs: Vec<Input>,
    /// Each name and value.
    constants: Vec<(String, String)>,
    targets: Targets,
    missing: Option<Vec<String>>,
    members: Vec<StoredMember>,
    sharpness: f64,
    record: Record,
}

#[derive(Serialize, Deserialize)]
struct Input {
    name: String,
    unit: Option<String>,
    /// `None` for a number.
    categories: Option<Vec<String>>,
    covered: (f64, f64),
}

#[derive(Serialize, Deserialize)]
enum Targets {
    None,
    /// Each name and unit.
    Numbers(Vec<(String, Option<String>)>),
    Classes {
        name: String,
        classes: Vec<String>,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredMember {
    share: f64,
    /// Each encoded column's input and step.
    features: Vec<(usize, Step)>,
    learner: StoredLearner,
    log_ceiling: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Step(#[serde(with = "StepLayout")] data::Step);

#[derive(Serialize, Deserialize)]
#[serde(remote = "data::Step")]
enum StepLayout {
    Number { fill: f64 },
    WasMissing,
    Is { category: u32, fill: f64 },
    Ramp { low: f64, high: f64, fill: f64 },
}

impl From<&Model> for StoredModel {
    fn from(model: &Model) -> Self {
        let data::Schema { inputs, constants, targets } = model.schema.clone();
        let input = |(input, bounds): (data::Input, &data::Bounds)| Input {
            name: input.name,
            unit: input.unit,
            categories: match input.kind {
                data::Kind::Number => None,
                data::Kind::Categories(names) => Some(names),
            },
            covered: (bounds.low, bounds.high),
        };
        let member = |member: &Member| StoredMember {
            share: member.share,
            features: member
                .encoding
                .features()
                .iter()
                .map(|feature| (feature.input, Step(feature.step)))
                .collect(),
            learner: StoredLearner::from(&member.learner),
            log_ceiling: member.log_ceiling,
        };
        Self {
            inputs: inputs.into_iter().zip(model.coverage.bounds()).map(input).collect(),
            constants: constants
                .into_iter()
                .map(|constant| (constant.name, constant.value))
                .collect(),
            targets: match targets {
                data::Targets::None => Targets::None,
                data::Targets::Numbers(all) => {
                    Targets::Numbers(all.into_iter().map(|one| (one.name, one.unit)).collect())
                }
                data::Targets::Classes { name, classes } => Targets::Classes { name, classes },
            },
            missing: model.missing.clone(),
            members: model.ensemble.members.iter().map(member).collect(),
            sharpness: model.ensemble.sharpness,
            record: model.record.clone(),
        }
    }
}

impl StoredModel {
    pub(super) fn into_model(self) -> Result<Model> {
        let input = |Input { name, unit, categories, covered: (low, high) }| {
            let kind = categories.map_or(data::Kind::Number, data::Kind::Categories);
            (data::Input { name, unit, kind }, data::Bounds { low, high })
        };
        let (inputs, bounds) = self.inputs.into_iter().map(input).unzip();
        let schema = data::Schema {
            inputs,
            constants: self
                .constants
                .into_iter()
                .map(|(name, value)| data::Constant { name, value })
                .collect(),
            targets: match self.targets {
                Targets::None => data::Targets::None,
                Targets::Numbers(all) => data::Targets::Numbers(
                    all.into_iter().map(|(name, unit)| data::Quantity { name, unit }).collect(),
                ),
                Targets::Classes { name, classes } => data::Targets::Classes { name, classes },
            },
        };
        schema.validate()?;
        let member = |stored: StoredMember| {
            let features = stored
                .features
                .into_iter()
                .map(|(input, Step(step))| data::Feature { input, step });
            Ok(Member {
                share: stored.share,
                encoding: data::Encoding::new(features.collect(), &schema)?,
                learner: stored.learner.into_learner()?,
                log_ceiling: stored.log_ceiling,
            })
        };
        let members = self.members.into_iter().map(member).collect::<Result<_>>()?;
        let model = Model {
            coverage: data::Coverage::new(bounds, &schema)?,
            schema,
            missing: self.missing,
            ensemble: Ensemble { members, sharpness: self.sharpness },
            record: self.record,
        };
        model.validate().map(|()| model)
    }
}
