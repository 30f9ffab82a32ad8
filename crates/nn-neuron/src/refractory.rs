//! A spiking neuron whose threshold depends on the time since its last spike.

use std::f64::consts::PI;

use nn_core::{InputError, check};

use crate::NeuronError;

/// A leaky integrator, `τ·dv/dt = input − v`, that fires when `v` reaches its threshold.
///
/// A spike resets `v` to 0, where it stays through the absolute phase. In the relative phase the
/// threshold falls in a straight line from its peak to the resting value, and in the exaltation
/// phase it dips below that by half a sine wave. All times share one unit, such as milliseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RefractoryNeuron {
    /// The time for which each value of the signal lasts.
    pub time_step: f64,
    /// `τ`: the time in which the potential leaks to `1/e` of itself.
    pub time_constant: f64,
    /// The threshold at rest.
    pub threshold: f64,
    /// How long the absolute phase lasts.
    pub absolute: f64,
    /// How long the relative phase lasts.
    pub relative: f64,
    /// How long the exaltation phase lasts.
    pub exaltation: f64,
    /// The threshold at the start of the relative phase, as a multiple of that at rest.
    pub peak: f64,
    /// The deepest dip of the exaltation phase, as a fraction of the threshold at rest.
    pub dip: f64,
}

impl Default for RefractoryNeuron {
    fn default() -> Self {
        Self {
            time_step: 1.0,
            time_constant: 5.0,
            threshold: 1.0,
            absolute: 2.0,
            relative: 6.0,
            exaltation: 12.0,
            peak: 3.0,
            dip: 0.2,
        }
    }
}

/// How ready a neuron is to fire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Phase {
    /// It cannot fire at all.
    Absolute,
    /// It needs more input than at rest.
    Relative,
    /// It needs less input than at rest.
    Exaltation,
    /// It has not fired lately.
    Rest,
}

/// A neuron's course under a signal. Each list has an entry for the end of each time step.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Simulation {
    /// The length of a step.
    pub time_step: f64,
    /// The potential, before a spike resets it.
    pub potentials: Vec<f64>,
    /// The threshold, which is infinite in the absolute phase.
    pub thresholds: Vec<f64>,
    /// The phase.
    pub phases: Vec<Phase>,
    /// Whether the neuron fired.
    pub spikes: Vec<bool>,
}

impl Simulation {
    /// The time at the end of step number `step`, counting from 0.
    pub fn time(&self, step: usize) -> f64 {
        (step + 1) as f64 * self.time_step
    }

    /// The time of each spike.
    pub fn spike_times(&self) -> impl Iterator<Item = f64> {
        (0..self.spikes.len()).filter(|&step| self.spikes[step]).map(|step| self.time(step))
    }

    /// The neuron's message: spikes per unit of time, over the whole signal.
    pub fn pulse_rate(&self) -> f64 {
        self.spike_times().count() as f64 / (self.spikes.len() as f64 * self.time_step)
    }
}

impl RefractoryNeuron {
    /// The phase and the threshold when `elapsed` time has passed since a spike.
    pub fn threshold_after(&self, elapsed: f64) -> (Phase, f64) {
        let in_relative = elapsed - self.absolute;
        let in_exaltation = in_relative - self.relative;
        let (phase, multiple) = if in_relative < 0.0 {
            (Phase::Absolute, f64::INFINITY)
        } else if in_exaltation < 0.0 {
            (Phase::Relative, self.peak + (1.0 - self.peak) * in_relative / self.relative)
        } else if in_exaltation < self.exaltation {
            (Phase::Exaltation, 1.0 - self.dip * (PI * in_exaltation / self.exaltation).sin())
        } else {
            (Phase::Rest, 1.0)
        };
        (phase, multiple * self.threshold)
    }

    /// Runs the neuron from rest on `signal`, which gives the input during each time step.
    pub fn simulate(&self, signal: &[f64]) -> Result<Simulation, NeuronError> {
        self.validate()?;
        if signal.is_empty() {
            return Err(InputError::Empty { name: "inputs" }.into());
        }
        check::finite("inputs", signal, signal.len())?;
        let (potentials, thresholds, phases, spikes) = Default::default();
        let mut course =
            Simulation { time_step: self.time_step, potentials, thresholds, phases, spikes };
        let (mut potential, mut steps_since_spike) = (0.0, f64::INFINITY);
        for &input in signal {
            steps_since_spike += 1.0;
            let elapsed = steps_since_spike * self.time_step;
            let (phase, threshold) = self.threshold_after(elapsed);
            // The exact solution for a constant input, so that no step is too long to be stable.
            let charging = (elapsed - self.absolute).clamp(0.0, self.time_step);
            let kept = (-charging / self.time_constant).exp();
            potential = kept * potential + (1.0 - kept) * input;
            let fires = potential >= threshold;
            course.potentials.push(potential);
            course.thresholds.push(threshold);
            course.phases.push(phase);
            course.spikes.push(fires);
            if fires {
                (potential, steps_since_spike) = (0.0, 0.0);
            }
        }
        Ok(course)
    }

    fn validate(&self) -> Result<(), InputError> {
        check::positive("the time step", self.time_step)?;
        check::positive("the time constant", self.time_constant)?;
        check::positive("the threshold", self.threshold)?;
        check::not_negative("the absolute phase", self.absolute)?;
        check::not_negative("the relative phase", self.relative)?;
        check::not_negative("the exaltation phase", self.exaltation)?;
        let raises = self.peak.is_finite() && self.peak >= 1.0;
        check::setting("the peak", self.peak, raises, "finite and at least 1")?;
        check::fraction("the dip", self.dip)
    }
}
