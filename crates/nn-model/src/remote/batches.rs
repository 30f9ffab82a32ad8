//! Supervised learning from rows that arrive a batch at a time.

use nn_data::{Column, Labels, Table, Tag, Values};
use nn_supervised::Stream;

use crate::train::configure;
use crate::train::problem::Problem;
use crate::train::recipe::Method;
use crate::train::size::Size;
use crate::{
    EpochError, Learner, Model, ModelKind, Monitor, Record, Result, RowCounts, TrainJob,
    TrainOptions, TrainerName, Validation,
};

/// The hidden layer of a stream that is given none. One batch is too little for the advisor.
const USUAL_UNITS: usize = 100;
/// The latest batches whose errors a model keeps.
const KEPT_ERRORS: usize = 400;

/// What a trainer carries from one batch to the next: its momentum, or Adam's means.
#[derive(Debug, Default)]
pub struct Batches {
    /// The stream, and the options that it was made with.
    stream: Option<(TrainOptions, Stream)>,
}

impl TrainOptions {
    /// These options without those that a trained model has settled, to go on training it.
    #[must_use]
    pub fn for_resuming(self) -> Self {
        Self {
            hidden: None,
            columns: Default::default(),
            activation: None,
            output_activation: None,
            scale: None,
            init: None,
            ensemble: None,
            grow: false,
            max_weights: None,
            effort: None,
            time_limit: None,
            ..self
        }
    }
}

impl Batches {
    /// The model after learning from `table`. What was carried over counts only if `earlier` is
    /// what the last call gave.
    ///
    /// Adam, which is the default, backpropagation and the single-layer rules make one pass. Other
    /// trainers, and ensembles, go on gently as `--from` does. A new model takes its scaling from
    /// the first batch, and its classes from all the names of the target's labels, used or not.
    pub fn learn(
        &mut self,
        table: Table,
        options: TrainOptions,
        earlier: Option<&Model>,
        monitor: &dyn Monitor,
    ) -> Result<Model> {
        let mut options = TrainOptions { validation: Some(Validation::Share(0.0)), ..options };
        if earlier.is_some() {
            options = options.for_resuming();
        }
        let streams = can_stream(&options, earlier);
        if streams {
            options.trainer.get_or_insert(TrainerName::Adam);
            options.hidden = options.hidden.or(earlier.is_none().then(|| vec![USUAL_UNITS]));
            options.epochs = Some(0);
        } else if options.kind(earlier) == ModelKind::Perceptron {
            options.epochs = Some(1);
        }
        let rows = table.rows();
        let table = if earlier.is_none() { primed(table, &mut options)? } else { table };
        let job = TrainJob::new(table, options.clone(), earlier.cloned())?;
        let mut model = job.train(monitor, None)?;
        let past = earlier.map_or_else(Record::default, |model| model.record.clone());
        if streams {
            self.pass(&mut model, job.table(), options, earlier.map(Model::record))?;
        } else {
            self.stream = None;
        }
        // Scores and notes would speak of the last batch alone.
        let record = &mut model.record;
        let used = past.rows.used + record.rows.used;
        let left_out = past.rows.left_out + rows - record.rows.used;
        record.rows = RowCounts { used, left_out, ..RowCounts::default() };
        (record.scores, record.notes) = Default::default();
        record.method += ", one batch of rows at a time";
        Ok(model)
    }

    /// Makes one pass over `table` with the only network of `model`.
    fn pass(
        &mut self,
        model: &mut Model,
        table: &Table,
        options: TrainOptions,
        past: Option<&Record>,
    ) -> Result<()> {
        let problem = Problem::new(&model.schema, table, &options)?;
        let member = &mut model.ensemble.members[0];
        let encoded = problem.part(&problem.rows).encode(&member.encoding, false);
        let settings = TrainOptions { weight: None, ..options.clone().for_resuming() };
        let Learner::Network(mlp) = &member.learner else { unreachable!("only networks stream") };
        let mut stream = match self.stream.take() {
            Some((own, stream)) if own == settings && stream.model() == mlp => stream,
            _ => {
                let hidden = options.hidden.as_deref().unwrap_or_default();
                let recipe = configure::network(&options, hidden, Size::of(&problem, &options))?;
                let Method::Mlp(config) = recipe.method else { unreachable!("it is a network's") };
                let config = config.seed(options.seed);
                match past {
                    Some(_) => config.resume_stream(mlp, &encoded.samples())?,
                    None => config.stream(&encoded.samples())?,
                }
            }
        };
        let training = stream.partial_fit(&encoded.samples())?.training;
        member.learner = Learner::Network(stream.model().clone());
        self.stream = Some((settings, stream));

        let course = &mut model.record.course;
        course.epochs = past.map_or(0, |past| past.course.epochs) + 1;
        course.kept_epoch = course.epochs;
        let errors = past.map_or(&[][..], |past| &past.course.errors);
        course.errors = errors[errors.len().saturating_sub(KEPT_ERRORS - 1)..].to_vec();
        course.errors.push(EpochError { epoch: course.epochs, training, validation: None });
        Ok(())
    }
}

fn can_stream(options: &TrainOptions, earlier: Option<&Model>) -> bool {
    let is_one_plain_network = match earlier.map(|model| &model.ensemble.members[..]) {
        Some(members) => matches!(members, [only] if only.log_ceiling.is_none()),
        None => options.ensemble.is_none_or(|count| count == 1) && !options.grow,
    };
    is_one_plain_network
        && options.kind(earlier) == ModelKind::Mlp
        && matches!(options.trainer, None | Some(TrainerName::Adam | TrainerName::Backprop))
}

/// `table` with some rows of weight 0 below it, in which every class and declared category occurs
/// and every number varies. The schema then keeps what only later batches will show.
fn primed(table: Table, options: &mut TrainOptions) -> Result<Table> {
    let targets = table.select(options.target.as_deref().unwrap_or_default())?;
    let weight = options.weight.as_deref().map(|name| table.find(name)).transpose()?;
    let (name, rows, mut columns) = (table.name().to_owned(), table.rows(), table.into_columns());
    let weight = weight.unwrap_or_else(|| {
        columns.push(Column::numbers(&*options.weight.insert("(weight)".into()), vec![1.0; rows]));
        columns.len() - 1
    });
    let declared = |at: usize, column: &Column| match &column.values {
        Values::Labels(labels) if targets.contains(&at) || column.tag == Tag::Categorical => {
            labels.names().len() as u32
        }
        _ => 0,
    };
    let shown: Vec<_> = columns.iter().enumerate().map(|(at, own)| declared(at, own)).collect();
    let added = 0..shown.iter().copied().fold(2, u32::max);
    for (at, column) in columns.iter_mut().enumerate() {
        match &mut column.values {
            Values::Numbers(numbers) => numbers.extend(added.clone().map(|row| match column.tag {
                _ if at == weight => 0.0,
                Tag::Categorical => f64::NAN,
                _ => f64::from(row),
            })),
            Values::Labels(labels) => {
                let more =
                    added.clone().map(|row| if row < shown[at] { row } else { Labels::MISSING });
                let codes = labels.codes().iter().copied().chain(more).collect();
                *labels = Labels::new(codes, labels.names().to_vec())?;
            }
        }
    }
    Ok(Table::new(name, columns)?)
}
