//! The refractory neuron's answer to a signal.

use nn_core::check;
use nn_data::{Column, Labels, Table};
use nn_neuron::{Phase, RefractoryNeuron, Simulation};
use serde_json::{Value, json};

use super::{MAX_CELLS, NeuronResult, Stimuli, bad_setting};
use crate::predict::flag_column;
use crate::summary::{Summary, counted, figure, listed};
use crate::{Error, Result};

/// A refractory neuron. All times share one unit, such as milliseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Neuron"))]
pub struct SpikeOptions {
    /// The time for which each value of the signal lasts [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub time_step: Option<f64>,
    /// The time in which the potential leaks to 1/e of itself [default: 5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub time_constant: Option<f64>,
    /// The potential at which the neuron fires from rest [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "V"))]
    pub threshold: Option<f64>,
    /// How long after a spike it cannot fire at all [default: 2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub absolute: Option<f64>,
    /// How long it then needs more input than at rest [default: 6]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub relative: Option<f64>,
    /// How long it then needs less [default: 12]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME"))]
    pub exaltation: Option<f64>,
    /// The threshold as the relative phase starts, as a multiple of that at rest [default: 3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FACTOR"))]
    pub peak: Option<f64>,
    /// The deepest dip of the exaltation phase, as a share of the threshold [default: 0.2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub dip: Option<f64>,
}

/// A refractory neuron's course under a signal.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Spikes {
    /// The neuron.
    pub neuron: RefractoryNeuron,
    /// The input during each time step.
    pub signal: Vec<f64>,
    /// Its potential, threshold, phase and spikes.
    pub course: Simulation,
}

impl SpikeOptions {
    /// Runs the neuron from rest on `signal`, which gives the input during each time step.
    pub fn simulate(&self, signal: Vec<f64>) -> Result<Spikes> {
        let usual = RefractoryNeuron::default();
        let neuron = RefractoryNeuron {
            time_step: self.time_step.unwrap_or(usual.time_step),
            time_constant: self.time_constant.unwrap_or(usual.time_constant),
            threshold: self.threshold.unwrap_or(usual.threshold),
            absolute: self.absolute.unwrap_or(usual.absolute),
            relative: self.relative.unwrap_or(usual.relative),
            exaltation: self.exaltation.unwrap_or(usual.exaltation),
            peak: self.peak.unwrap_or(usual.peak),
            dip: self.dip.unwrap_or(usual.dip),
        };
        Ok(Spikes { course: neuron.simulate(&signal).map_err(bad_setting)?, neuron, signal })
    }

    /// The same for a signal that stays at `level` for a number of `steps`.
    pub fn simulate_constant(&self, level: f64, steps: usize) -> Result<Spikes> {
        check::setting("--constant", level, level.is_finite(), "finite")?;
        check::positive("--steps", steps as f64)?;
        check::at_most("steps", MAX_CELLS / 5, steps)?;
        self.simulate(vec![level; steps])
    }

    /// The same for the signal in the only input of `stimuli`.
    pub fn simulate_table(&self, stimuli: &Stimuli) -> Result<Spikes> {
        let [only] = stimuli.inputs[..] else {
            let (file, names) = (stimuli.table.name(), listed(stimuli.names()));
            let message = format!("{file} has several columns that could be the signal: {names}");
            return Err(Error::unsuitable(message, "choose one with --inputs"));
        };
        self.simulate(stimuli.numbers(only)?.into_owned())
    }
}

impl Spikes {
    fn times(&self) -> Vec<f64> {
        (0..self.signal.len()).map(|step| self.course.time(step)).collect()
    }
}

fn phase_name(phase: &Phase) -> &'static str {
    match phase {
        Phase::Absolute => "absolute",
        Phase::Relative => "relative",
        Phase::Exaltation => "exaltation",
        Phase::Rest => "rest",
    }
}

impl NeuronResult for Spikes {
    /// The threshold's cell is empty in the absolute phase, where nothing reaches it.
    fn to_table(&self) -> Result<Table> {
        let course = &self.course;
        let finite = |&level: &f64| if level.is_finite() { level } else { f64::NAN };
        let columns = vec![
            Column::numbers("time", self.times()),
            Column::numbers("input", self.signal.clone()),
            Column::numbers("potential", course.potentials.clone()),
            Column::numbers("threshold", course.thresholds.iter().map(finite).collect()),
            Column::labels("phase", Labels::from_cells(course.phases.iter().map(phase_name))),
            flag_column("spike", &course.spikes),
        ];
        Ok(Table::new("the simulation", columns)?)
    }

    fn summary(&self) -> Summary {
        let (course, mut summary) = (&self.course, Summary::default());
        let times: Vec<_> = course.spike_times().map(figure).collect();
        let span = figure(self.signal.len() as f64 * course.time_step);
        let (rate, spikes) = (figure(course.pulse_rate()), counted(times.len(), "spike"));
        summary.fact("Pulse rate", format!("{rate}, from {spikes} in a time of {span}"));
        if !times.is_empty() {
            summary.fact("Spike times", listed(times));
        }
        summary
    }

    fn to_json(&self) -> Value {
        json!({
            "pulse_rate": self.course.pulse_rate(),
            "spike_times": self.course.spike_times().collect::<Value>(),
            "neuron": self.neuron,
            "times": self.times(),
            "inputs": self.signal,
            "potentials": self.course.potentials,
            "thresholds": self.course.thresholds,
            "phases": self.course.phases,
        })
    }
}
