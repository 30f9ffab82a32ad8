//! A model of a named table: its schema, its members and the record of its training.

use nn_core::check;
use nn_core::nalgebra::DMatrix;
use nn_data::{Coverage, Encoding, Inputs, Kind, Reader, Schema, Source, Table, Targets};
use nn_supervised::Mlp;
use nn_unsupervised::{CounterNetwork, HebbLayer, Hopfield, Map};

use rayon::prelude::*;

use crate::{Error, Record, Result, TableOptions};

/// A trained learner, which works on encoded numbers.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "a model has few, and their weights dwarf them")]
pub enum Learner {
    /// A multilayer network, or a perceptron, which is one without hidden layers.
    Network(Mlp),
    /// A counter-propagation network.
    Counter(CounterNetwork),
    /// A Kohonen map.
    Map {
        /// The map.
        map: Map,
        /// The text of the labels that its units have.
        labels: Vec<String>,
    },
    /// A Hebbian layer.
    Hebb(HebbLayer),
    /// A Hopfield memory.
    Hopfield(Hopfield),
}

impl Learner {
    /// The number of encoded inputs.
    pub fn inputs(&self) -> usize {
        match self {
            Self::Network(mlp) => mlp.network().inputs(),
            Self::Counter(counter) => counter.map().inputs(),
            Self::Map { map, .. } => map.inputs(),
            Self::Hebb(layer) => layer.inputs(),
            Self::Hopfield(memory) => memory.cells(),
        }
    }

    /// The name of its kind, as the command line has it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Network(mlp) if mlp.network().layers().len() == 1 => "perceptron",
            Self::Network(_) => "mlp",
            Self::Counter(_) => "cpn",
            Self::Map { .. } => "map",
            Self::Hebb(_) => "hebb",
            Self::Hopfield(_) => "hopfield",
        }
    }

    /// The number of its weights.
    pub fn weight_count(&self) -> usize {
        match self {
            Self::Network(mlp) => mlp.network().weights().len(),
            Self::Counter(counter) => counter.map().parts().weights.len() + counter.outputs().len(),
            Self::Map { map, .. } => map.parts().weights.len(),
            Self::Hebb(layer) => layer.inputs() * layer.components(),
            Self::Hopfield(memory) => memory.weights().len(),
        }
    }
}

/// One learner of a model, with its own view of the inputs.
#[derive(Debug, Clone)]
pub struct Member {
    /// Its part in the model's answer. The members' shares add up to 1.
    pub share: f64,
    /// How the table's inputs become its numbers.
    pub encoding: Encoding,
    /// The learner.
    pub learner: Learner,
    /// If it learned the targets' logarithms, its answer is `exp(min(output, this))`.
    pub log_ceiling: Option<f64>,
}

impl Member {
    /// The only member of a model.
    pub(crate) fn alone(encoding: Encoding, learner: Learner) -> Self {
        Self { share: 1.0, encoding, learner, log_ceiling: None }
    }

    /// Its network, if that network's outputs are the member's answer as they stand.
    pub(crate) fn plain_network(&self, classifies: bool) -> Option<&Mlp> {
        let Learner::Network(mlp) = &self.learner else { return None };
        (self.log_ceiling.is_none() && mlp.network().has_softmax() == classifies).then_some(mlp)
    }

    /// A supervised member's estimates or probabilities for encoded rows.
    pub(crate) fn outputs(&self, encoded: &DMatrix<f64>, classifies: bool) -> Result<DMatrix<f64>> {
        let mut outputs = match &self.learner {
            Learner::Network(mlp) if classifies && !mlp.network().has_softmax() => {
                mlp.with_softmax()?.predict(encoded)?
            }
            Learner::Network(mlp) => mlp.predict(encoded)?,
            Learner::Counter(counter) => counter.predict(encoded)?.outputs,
            other => return Err(Error::Usage(format!("a {} model has no targets", other.kind()))),
        };
        if let Some(ceiling) = self.log_ceiling {
            outputs.apply(|output| *output = output.min(ceiling).exp());
        }
        Ok(outputs)
    }
}

/// Members that answer together: their weighted mean, and for classes a calibration of it.
#[derive(Debug, Clone)]
pub struct Ensemble {
    /// At least one. Only networks come in greater numbers.
    pub members: Vec<Member>,
    /// The mean probabilities are raised to this power, and divided by their sum.
    pub sharpness: f64,
}

impl From<Member> for Ensemble {
    fn from(member: Member) -> Self {
        Self { members: vec![member], sharpness: 1.0 }
    }
}

impl Ensemble {
    /// Rows × outputs for `rows` of `inputs`, or for all of them.
    pub(crate) fn outputs(
        &self,
        schema: &Schema,
        inputs: &Inputs,
        rows: Option<&[u32]>,
    ) -> Result<DMatrix<f64>> {
        /// Cells that are encoded at once, which then stay in the cache for every member.
        const BLOCK_CELLS: usize = 1 << 16;
        let count = rows.map_or(inputs.rows(), <[u32]>::len);
        let widest = self.members.iter().map(|member| member.encoding.width()).max().unwrap_or(1);
        let block_rows = (BLOCK_CELLS / widest).max(256);
        if count <= 4 * block_rows {
            return self.block_outputs(schema, inputs, rows);
        }
        let of_block = |block: std::ops::Range<usize>| {
            let rows: Vec<u32> = block.map(|at| rows.map_or(at as u32, |rows| rows[at])).collect();
            self.block_outputs(schema, inputs, Some(&rows))
        };
        let blocks: Vec<_> = nn_core::parallel::blocks(0..count, block_rows).collect();
        Ok(stacked(blocks.into_par_iter().map(of_block).collect::<Result<Vec<_>>>()?.iter()))
    }

    fn block_outputs(
        &self,
        schema: &Schema,
        inputs: &Inputs,
        rows: Option<&[u32]>,
    ) -> Result<DMatrix<f64>> {
        let classifies = classes_of(&schema.targets).is_some();
        let mut mean =
            DMatrix::zeros(rows.map_or(inputs.rows(), <[u32]>::len), output_count(&schema.targets));
        for alike in self.members.chunk_by(|a, b| a.encoding == b.encoding) {
            let encoded = alike[0].encoding.apply(inputs, rows);
            for member in alike {
                mean.zip_apply(&member.outputs(&encoded, classifies)?, |sum, output| {
                    *sum += member.share * output
                });
            }
        }
        sharpen(&mut mean, self.sharpness);
        Ok(mean)
    }

    /// The number of weights in all members.
    pub fn weight_count(&self) -> usize {
        self.members.iter().map(|member| member.learner.weight_count()).sum()
    }
}

/// The matrices one below another.
pub(crate) fn stacked<'a>(parts: impl Iterator<Item = &'a DMatrix<f64>> + Clone) -> DMatrix<f64> {
    let columns = parts.clone().next().map_or(0, DMatrix::ncols);
    let (mut all, mut start) =
        (DMatrix::zeros(parts.clone().map(DMatrix::nrows).sum(), columns), 0);
    for part in parts {
        all.rows_mut(start, part.nrows()).copy_from(part);
        start += part.nrows();
    }
    all
}

/// Raises each row of probabilities to a power, and divides it by its sum.
pub(crate) fn sharpen(probabilities: &mut DMatrix<f64>, sharpness: f64) {
    if sharpness != 1.0 {
        for mut row in probabilities.row_iter_mut() {
            row.apply(|probability| *probability = probability.powf(sharpness));
            let sum = row.sum();
            row /= sum;
        }
    }
}

/// The class list, if the targets are classes.
pub(crate) fn classes_of(targets: &Targets) -> Option<&[String]> {
    match targets {
        Targets::Classes { classes, .. } => Some(classes),
        _ => None,
    }
}

/// The number of targets, or of classes.
pub(crate) fn output_count(targets: &Targets) -> usize {
    classes_of(targets).map_or(targets.names().len(), <[String]>::len)
}

/// A trained model of a table. It takes columns by name, and answers in the table's own units.
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) schema: Schema,
    pub(crate) coverage: Coverage,
    pub(crate) missing: Option<Vec<String>>,
    pub(crate) ensemble: Ensemble,
    pub(crate) record: Record,
}

impl Model {
    /// The columns that it takes and gives.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The values of each input that training covers.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The words for a missing cell, if training was given its own.
    pub fn missing_words(&self) -> Option<&[String]> {
        self.missing.as_deref()
    }

    /// Its members.
    pub fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    /// The first member's learner, which tells the kind of model.
    pub fn learner(&self) -> &Learner {
        &self.ensemble.members[0].learner
    }

    /// The account of its training.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The classes, in the order of the probabilities, if it is a classifier.
    pub fn classes(&self) -> Option<&[String]> {
        classes_of(&self.schema.targets)
    }

    /// Whether it has targets.
    pub fn is_supervised(&self) -> bool {
        self.schema.targets != Targets::None
    }

    /// Rows × outputs of a supervised model: its estimates, or each class's probability.
    pub fn outputs(&self, inputs: &Inputs) -> Result<DMatrix<f64>> {
        self.ensemble.outputs(&self.schema, inputs, None)
    }

    /// The same for one row, which has a value for each input of the schema: a number, a category's
    /// position in its list, or NaN for a missing cell.
    pub fn predict_row(&self, row: &[f64]) -> Result<Vec<f64>> {
        check::count("inputs", self.schema.inputs.len(), row.len())?;
        check::finite_or_missing("inputs", row, 1)?;
        let mut mean = DMatrix::zeros(1, output_count(&self.schema.targets));
        let (classifies, mut encoded, mut outputs) =
            (self.classes().is_some(), Vec::new(), mean.clone());
        for member in &self.ensemble.members {
            encoded.resize(member.encoding.width(), 0.0);
            member.encoding.apply_row(row, &mut encoded);
            match member.plain_network(classifies) {
                Some(mlp) => mlp.predict_row(&encoded, outputs.as_mut_slice())?,
                None => {
                    outputs = member
                        .outputs(&DMatrix::from_row_slice(1, encoded.len(), &encoded), classifies)?
                }
            }
            mean.zip_apply(&outputs, |sum, output| *sum += member.share * output);
        }
        sharpen(&mut mean, self.ensemble.sharpness);
        Ok(mean.data.into())
    }

    /// Opens a table with the model's words for a missing cell, unless `options` give others.
    pub fn open(&self, source: Source, options: &TableOptions) -> Result<Reader> {
        let mut options = options.to_read_options()?;
        options.missing = options.missing.or_else(|| self.missing.clone());
        Ok(Reader::open(source, &options)?)
    }

    /// Reads the model's inputs and targets from a table.
    pub fn read(&self, source: Source, options: &TableOptions) -> Result<Table> {
        let mut reader = self.open(source, options)?;
        reader.want(self.schema.wanted(&reader, true)?);
        Ok(reader.read_all()?)
    }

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
