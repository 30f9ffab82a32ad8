//! The checks on a model that comes from a file.

use nn_core::check;
use nn_data::Kind;

use super::{Ensemble, Learner, Member, Model, output_count};
use crate::{Error, Record, Result};

impl Model {
    /// Checks that the parts of a model from outside fit together, so that no use of it can panic.
    pub(crate) fn validate(&self) -> Result<()> {
        let Ensemble { members, sharpness } = &self.ensemble;
        let total: f64 = members.iter().map(|member| member.share).sum();
        check::setting("the sum of the shares", total, (total - 1.0).abs() < 1e-9, "1")?;
        let range = if self.classes().is_some() { 0.01..=20.0 } else { 1.0..=1.0 };
        check::setting(
            "the sharpness",
            *sharpness,
            range.contains(sharpness),
            "within its bounds",
        )?;
        for member in members {
            check::positive("a share", member.share)?;
            check::count("encoded inputs", member.encoding.width(), member.learner.inputs())?;
            if !self.admits(member) {
                return Err(Error::Usage("a learner does not suit the columns".into()));
            }
        }
        self.validate_record()
    }

    fn admits(&self, member: &Member) -> bool {
        let (outputs, classifies) = (output_count(&self.schema.targets), self.classes().is_some());
        let is_network = matches!(member.learner, Learner::Network(_));
        let is_filled = !member.encoding.keeps_missing();
        let suits = match &member.learner {
            Learner::Network(mlp) if classifies => {
                is_filled && mlp.with_softmax().is_ok_and(|mlp| mlp.network().outputs() == outputs)
            }
            Learner::Network(mlp) => {
                is_filled && mlp.network().outputs() == outputs && !mlp.network().has_softmax()
            }
            Learner::Counter(counter) => {
                counter.outputs().ncols() == outputs && counter.classifies() == classifies
            }
            Learner::Map { map, labels } => {
                outputs == 0
                    && map.parts().labels.iter().flatten().all(|&label| label < labels.len())
            }
            Learner::Hebb(_) => outputs == 0 && is_filled,
            Learner::Hopfield(memory) => {
                let has_two_symbols = |input: &nn_data::Input| match &input.kind {
                    Kind::Categories(symbols) => symbols.len() == 2,
                    Kind::Number => true,
                };
                outputs == 0
                    && memory.cells() == self.schema.inputs.len()
                    && self.schema.inputs.iter().all(has_two_symbols)
            }
        };
        let log_suits = member
            .log_ceiling
            .is_none_or(|ceiling| is_network && !classifies && ceiling.abs() < 709.0);
        suits && log_suits && (is_network || self.ensemble.members.len() == 1)
    }

    fn validate_record(&self) -> Result<()> {
        let Record { course, estimate, held_out, importance, .. } = &self.record;
        let outputs = output_count(&self.schema.targets);
        check::count("held-out predictions", held_out.actual.len(), held_out.predicted.len())?;
        check::count(
            "spare held-out cells",
            0,
            held_out.actual.len().checked_rem(outputs).unwrap_or(held_out.actual.len()),
        )?;
        check::finite("held-out targets", &held_out.actual, 1)?;
        check::finite("held-out predictions", &held_out.predicted, 1)?;
        if !importance.is_empty() {
            check::count("importances", self.schema.inputs.len(), importance.len())?;
        }
        for snapshot in &course.snapshots {
            check::count(
                "weights in a snapshot",
                self.learner().weight_count(),
                snapshot.weights.len(),
            )?;
        }
        let (numbers, classes) = if self.classes().is_some() { (0, outputs) } else { (outputs, 0) };
        match estimate.as_ref().map(|estimate| &estimate.metrics.scores) {
            Some(crate::Scores::Numbers(scores)) => {
                check::count("scored targets", numbers.max(1), scores.len() * numbers.min(1))?
            }
            Some(crate::Scores::Classes(scores)) => {
                for cells in scores.confusion.iter().map(Vec::len).chain([scores.confusion.len()]) {
                    check::count("scored classes", classes.max(1), cells * classes.min(1))?;
                }
            }
            None => {}
        }
        Ok(())
    }
}
