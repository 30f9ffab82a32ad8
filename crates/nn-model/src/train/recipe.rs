//! One way to turn some rows into a member of a model: an encoding and a learner's settings.

use nn_core::{Columns, Fitted, Moments, Observer, check};
use nn_data::{Encoding, EncodingOptions, Step};
use nn_supervised::{
    Lbfgs, Mlp, MlpConfig, MlpSummary, PerceptronConfig, PerceptronSummary, Scaler,
};
use nn_unsupervised::{CounterConfig, MapConfig};

use super::configure::Given;
use super::encoded::Encoded;
use super::grow::Growth;
use super::problem::{Part, Problem};
use super::ridge;
use crate::explain::importance;
use crate::monitor::cancellable;
use crate::summary::counted;
use crate::{Course, Learner, Member, Record, Result, Snapshot, weights};

/// The most cells of encoded rows: 8 GB.
const MAX_ENCODED_CELLS: usize = 1 << 30;

#[derive(Debug, Clone)]
pub(crate) enum Method {
    /// Ridge regression, or its logistic form.
    Linear,
    Mlp(MlpConfig),
    Grown(Growth),
    Perceptron(PerceptronConfig),
    Counter(CounterConfig, MapConfig),
}

#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    pub(crate) method: Method,
    /// The learner's shape, in words.
    pub(crate) shape: String,
    /// How it is trained, in words.
    pub(crate) training: String,
    /// Ramps for each numeric input, or 0.
    pub(crate) ramps: usize,
    /// If above 0, no ramp, flag or category is divided by less than this, nor any number by less
    /// than a fifth of its range. Standardising would magnify whatever is rare.
    pub(crate) least_spread: f64,
    /// A quick fit to the same rows, which tells the inputs that can be dropped.
    pub(crate) pilot: Option<Box<Recipe>>,
    /// Whether to learn the logarithms of the targets.
    pub(crate) log_target: bool,
    /// A trained member to go on from, whose encoding is kept.
    pub(crate) resumed: Option<Member>,
}

/// A trained member, with the parts of a record that its own fit fills in.
#[derive(Debug, Clone)]
pub(crate) struct Fit {
    pub(crate) member: Member,
    pub(crate) record: Record,
}

impl Fit {
    /// Enters those of an observer's snapshots that hold this network's weights.
    pub(crate) fn keep_snapshots(&mut self, snapshots: Vec<Snapshot>) {
        if let Learner::Network(mlp) = &self.member.learner {
            let fits =
                |snapshot: &Snapshot| snapshot.weights.len() == mlp.network().weights().len();
            self.record.course.snapshots = snapshots.into_iter().filter(fits).collect();
        }
    }
}

impl Recipe {
    pub(crate) fn new(method: Method, shape: String, training: String) -> Self {
        Self {
            method,
            shape,
            training,
            ramps: 0,
            least_spread: 0.0,
            pilot: None,
            log_target: false,
            resumed: None,
        }
    }

    pub(crate) fn linear() -> Self {
        Self::new(Method::Linear, "linear".into(), "with a ridge penalty".into())
    }

    pub(crate) fn description(&self) -> String {
        format!("{}; {}", self.shape, self.training)
    }

    pub(crate) fn encoding(&self, train: Part) -> Encoding {
        let options = EncodingOptions {
            ramps: self.ramps,
            keep_missing: matches!(self.method, Method::Counter(..)),
        };
        let fit = || {
            Encoding::fit(train.problem.schema, &train.problem.inputs, train.selection(), options)
        };
        self.resumed.as_ref().map_or_else(fit, |member| member.encoding.clone())
    }

    /// The learner as it would start on `train`, which shows its shape.
    pub(crate) fn untrained(&self, train: Part) -> Result<Member> {
        let method = match self.method.clone() {
            Method::Mlp(config) => Method::Mlp(config.epochs(0)),
            Method::Perceptron(config) => Method::Perceptron(config.epochs(0)),
            Method::Counter(config, map) => Method::Counter(config, map.epochs(0)),
            other => other,
        };
        Ok(Self { method, ..self.clone() }.fit(train, None, 0, &mut cancellable(&()))?.member)
    }

    /// A name for each weight that an observer will see.
    pub(crate) fn weight_names(
        &self,
        train: Part,
        options: &super::TrainOptions,
    ) -> Result<Vec<String>> {
        let Member { encoding, learner, .. } = self.untrained(train)?;
        let (inputs, outputs) =
            (encoding.names(train.problem.schema), train.problem.output_names());
        Ok(match learner {
            Learner::Network(mlp) => {
                let connections = weights::addresses(mlp.network(), &inputs).into_iter();
                let layers = mlp.network().layers().iter().enumerate();
                let learned = layers.filter(|(_, layer)| {
                    options.learn_activation && layer.activation.has_learnable_parameter()
                });
                let parameters = learned.map(|(layer, _)| format!("{layer}:(parameter)"));
                connections
                    .map(|(layer, unit, from)| format!("{layer}:{unit}:{from}"))
                    .chain(parameters)
                    .collect()
            }
            Learner::Counter(counter) => {
                let units = counter.map().grid().units();
                match options.form == Some(super::CounterForm::Textbook) {
                    true => {
                        let answers: Vec<_> =
                            outputs.iter().map(|name| format!("{name} (output)")).collect();
                        [
                            weights::unit_names(units, &[inputs, outputs].concat()),
                            weights::unit_names(units, &answers),
                        ]
                        .concat()
                    }
                    false => weights::unit_names(units, &inputs),
                }
            }
            _ => Vec::new(),
        })
    }

    pub(crate) fn fit(
        &self,
        train: Part,
        validation: Option<Part>,
        seed: u64,
        observer: &mut dyn Observer,
    ) -> Result<Fit> {
        let mut encoding = self.encoding(train);
        if let Some(pilot) = &self.pilot {
            encoding = pilot.keep_inputs_that_matter(encoding, train, seed, observer)?;
        }
        check_room(train.rows.len(), encoding.width())?;
        let encoded = train.encode(&encoding, self.log_target);
        let held_out = validation.map(|part| part.encode(&encoding, self.log_target));
        let held_out = held_out.as_ref().map(Encoded::samples);
        let samples = held_out
            .as_ref()
            .map_or(encoded.samples(), |rows| encoded.samples().validated_by(rows));
        let start = self.resumed.as_ref().and_then(|member| match &member.learner {
            Learner::Network(mlp) => Some(mlp),
            _ => None,
        });

        let mut record = Record { method: self.training.clone(), ..Record::default() };
        let mlp = match &self.method {
            Method::Linear => {
                let member =
                    Member::alone(encoding, Learner::Network(fit_linear(encoded, &mut record)?));
                return Ok(Fit { member, record });
            }
            Method::Mlp(config) => {
                let scaler = (self.least_spread > 0.0)
                    .then(|| self.gentle_scaler(&encoding, &encoded))
                    .transpose()?;
                let config = config.clone().seed(seed).given(scaler, MlpConfig::input_scaler);
                let fitted = match start {
                    Some(start) => config.resume(start, &samples, observer)?,
                    None => config.fit_observed(&samples, observer)?,
                };
                enter_network(fitted, &encoded, &mut record)?
            }
            Method::Grown(growth) => {
                let fitted =
                    growth.fit(train, validation, &encoding, seed, observer, &mut record.search)?;
                enter_network(fitted, &encoded, &mut record)?
            }
            Method::Perceptron(config) => {
                let config = config.clone().seed(seed);
                let Fitted { model, summary } = match start {
                    Some(start) => config.resume(start, &samples, observer)?,
                    None => config.fit_observed(&samples, observer)?,
                };
                enter_perceptron(&summary, &mut record);
                model
            }
            Method::Counter(config, map) => {
                let targets = encoded.targets();
                let config = config.clone().map(map.clone().seed(seed));
                let Fitted { model, summary } =
                    config.fit_observed(&encoded.inputs.matrix(), targets, observer)?;
                record.course = Course::new(&summary.run);
                return Ok(Fit {
                    member: Member::alone(encoding, Learner::Counter(model)),
                    record,
                });
            }
        };
        let member = match self.log_target {
            true => {
                record.scores.retain(|(name, _)| name != "noise");
                self.undo_log_bias(encoding, mlp, &encoded)?
            }
            false => Member::alone(encoding, Learner::Network(mlp)),
        };
        Ok(Fit { member, record })
    }

    fn gentle_scaler(&self, encoding: &Encoding, encoded: &Encoded) -> Result<Scaler> {
        let mut columns = Moments::of_finite("inputs", &encoded.inputs, None)?;
        for (column, feature) in columns.iter_mut().zip(encoding.features()) {
            let share =
                if matches!(feature.step, Step::Number { .. }) { 0.2 } else { self.least_spread };
            column.deviation = column.deviation.max(share * column.max - share * column.min);
        }
        Ok(Scaler::standard(&columns))
    }

    /// `encoding` without the inputs that this recipe's fit hardly uses. It sees only `train`, so the
    /// choice cannot flatter a held-out error.
    fn keep_inputs_that_matter(
        &self,
        encoding: Encoding,
        train: Part,
        seed: u64,
        observer: &mut dyn Observer,
    ) -> Result<Encoding> {
        /// The share of the summed importance that the dropped inputs may have together.
        const DROPPED: f64 = 0.04;
        const WORK: usize = 1_000_000_000;
        /// On its own rows, a fit also leans on the inputs by which it has learned the noise.
        const JUDGING_SHARE: f64 = 0.3;
        if !train.can_split() {
            return Ok(encoding);
        }
        let (problem, Problem { schema, inputs, truth, .. }) = (train.problem, train.problem);
        let split = problem.splitter(seed).hold_out(train.rows, JUDGING_SHARE)?;
        let pilot = self.fit(problem.part(&split.train), None, seed, observer)?;
        let rises = importance((schema, &pilot.member.into()), (inputs, truth, &split.test), WORK)?;
        let mut rising: Vec<f64> = rises.iter().map(|rise| rise.max(0.0)).collect();
        rising.sort_by(f64::total_cmp);
        let mut allowance = DROPPED * rising.iter().sum::<f64>();
        let least_kept = rising.into_iter().find(|rise| {
            allowance -= rise;
            allowance < 0.0
        });
        let Some(least) = least_kept else { return Ok(encoding) };
        let kept = encoding.features().iter().filter(|feature| rises[feature.input] >= least);
        Ok(Encoding::new(kept.copied().collect(), schema)?)
    }

    /// The exponential of a mean logarithm is below the mean. So the outputs are shifted until their
    /// exponentials add up to the targets' sum (after Duan 1983).
    fn undo_log_bias(&self, encoding: Encoding, mlp: Mlp, encoded: &Encoded) -> Result<Member> {
        /// No answer may exceed the largest target by more than `exp` of this.
        const HEADROOM: f64 = 3.0;
        let earlier = self.resumed.as_ref().and_then(|member| member.log_ceiling);
        let ceiling = (encoded.numbers.max() + HEADROOM).max(earlier.unwrap_or(-700.0)).min(700.0);
        let (outputs, scaler) = (mlp.predict(&encoded.inputs.matrix())?, mlp.target_scaler());
        let total =
            |logs: &[f64]| logs.iter().map(|log| (log.min(ceiling) - ceiling).exp()).sum::<f64>();
        let offset = |at: usize| {
            let shift = (total(encoded.numbers.column(at).as_slice())
                / total(outputs.column(at).as_slice()))
            .ln();
            scaler.offsets()[at] + if earlier.is_none() && shift.is_finite() { shift } else { 0.0 }
        };
        let scaler =
            Scaler::new((0..outputs.ncols()).map(offset).collect(), scaler.spreads().to_vec())?;
        let mlp = Mlp::new(mlp.network().clone(), mlp.input_scaler().clone(), scaler)?;
        Ok(Member { log_ceiling: Some(ceiling), ..Member::alone(encoding, Learner::Network(mlp)) })
    }
}

/// Refuses encoded rows past the limit, or past what the system will grant. Many categories can make
/// them far larger than the table.
fn check_room(rows: usize, columns: usize) -> Result<()> {
    const SURELY_FITS: usize = 1 << 24;
    let cells = rows.saturating_mul(columns);
    check::at_most("cells of encoded inputs", MAX_ENCODED_CELLS, cells)?;
    // A trainer may keep a copy in single precision. Memory that is never touched costs nothing.
    let mut probe = Vec::<f64>::new();
    if cells > SURELY_FITS
        && std::hint::black_box(&mut probe).try_reserve_exact(cells + cells / 2).is_err()
    {
        let message = format!(
            "{} of {} do not fit in memory",
            counted(rows, "row"),
            counted(columns, "encoded input")
        );
        return Err(crate::Error::unsuitable(
            message,
            "use fewer rows, or --ignore columns with many categories",
        ));
    }
    Ok(())
}

fn fit_linear(encoded: Encoded, record: &mut Record) -> Result<Mlp> {
    let (rows, columns) = encoded.inputs.shape();
    if encoded.classes.is_none() && rows.min(columns) <= ridge::MAX_SIZE {
        return ridge::fit(encoded);
    }
    // A penalty of 1 on the summed error: a standard normal prior on each weight.
    let config = MlpConfig::new([])
        .trainer(Lbfgs::default().tolerance(1e-3))
        .weight_decay(1.0 / rows as f64);
    enter_network(
        config.init(nn_supervised::Init::Zeros).epochs(100).fit(&encoded.samples())?,
        &encoded,
        record,
    )
}

fn enter_network(
    fitted: Fitted<Mlp, MlpSummary>,
    encoded: &Encoded,
    record: &mut Record,
) -> Result<Mlp> {
    let Fitted { model, summary } = fitted;
    record.course = Course::new(&summary.run);
    if let Some(found) = summary.regularization {
        record.scores.push(("effective_weights".into(), found.effective_weights));
        record.scores.extend(found.noise.map(|noise| ("noise".into(), noise)));
    }
    let dead = model.dead_units(&encoded.inputs)?;
    if dead > 0 {
        record.notes.push(format!(
            "the network has {}: constant or unheard, so a smaller one would do",
            counted(dead, "dead unit")
        ));
    }
    Ok(model)
}

fn enter_perceptron(summary: &PerceptronSummary, record: &mut Record) {
    record.course = Course::new(&summary.run);
    if let Some(mistakes) = summary.mistakes.filter(|&mistakes| mistakes > 0) {
        record.notes.push(format!(
            "the perceptron found no separating line or plane: it gets {} wrong",
            counted(mistakes, "training row")
        ));
    }
}
