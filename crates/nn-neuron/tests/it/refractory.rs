use nn_neuron::{Phase, RefractoryNeuron};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::assert_near;

#[test]
fn below_the_threshold_the_potential_follows_the_charging_curve() {
    let course = RefractoryNeuron::default().simulate(&[0.9; 50]).unwrap();
    let curve: Vec<_> = (1..=50).map(|t| 0.9 * (1.0 - (-f64::from(t) / 5.0).exp())).collect();
    assert_near(&course.potentials, &curve, 1e-14);
    assert_eq!(course.pulse_rate(), 0.0);
}

#[test]
fn the_threshold_passes_through_the_three_phases_to_rest() {
    let curve = [1.0, 2.0, 5.0, 14.0, 20.0].map(|t| RefractoryNeuron::default().threshold_after(t));
    let phases =
        [Phase::Absolute, Phase::Relative, Phase::Relative, Phase::Exaltation, Phase::Rest];
    assert_eq!(curve.map(|point| point.0), phases);
    assert_eq!(curve.map(|point| point.1), [f64::INFINITY, 3.0, 2.0, 0.8, 1.0]);
}

#[test]
fn the_pulse_rate_rises_with_a_constant_input() {
    let neuron = RefractoryNeuron { time_step: 0.1, ..Default::default() };
    let rate_at = |input| neuron.simulate(&[input; 5_000]).unwrap().pulse_rate();
    let rates = [0.5, 1.1, 1.5, 3.0, 10.0, 100.0].map(rate_at);
    assert!(rates.is_sorted_by(|a, b| a < b) && rates[5] < 1.0 / neuron.absolute, "{rates:?}");
}

#[test]
fn a_pulse_just_too_weak_at_rest_fires_during_exaltation() {
    // One step of this input lifts the potential to 0.95.
    let weak = 0.95 / (1.0 - (-0.2f64).exp());
    let spikes_with_pulse_at = |step: usize| {
        let mut signal = [0.0; 60];
        (signal[0], signal[step]) = (10.0, weak);
        RefractoryNeuron::default().simulate(&signal).unwrap().spike_times().collect::<Vec<_>>()
    };
    assert_eq!([5, 14, 50].map(spikes_with_pulse_at), [vec![1.0], vec![1.0, 15.0], vec![1.0]]);
}

#[test]
fn bad_settings_and_signals_are_refused() {
    let neuron = RefractoryNeuron::default();
    assert!(neuron.simulate(&[]).is_err() && neuron.simulate(&[f64::NAN]).is_err());
    let message = RefractoryNeuron { dip: 1.0, ..neuron }.simulate(&[1.0]).unwrap_err().to_string();
    assert_eq!(message, "the dip must be at least 0 and below 1, got 1");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_input_makes_two_spikes_closer_than_the_absolute_phase(
        signal in prop::collection::vec(prop_oneof![-5.0..50.0, Just(f64::MAX)], 1..200),
        absolute in 0.0..7.0,
        time_step in 0.05..3.0,
    ) {
        let neuron = RefractoryNeuron { absolute, time_step, ..Default::default() };
        let times: Vec<_> = neuron.simulate(&signal).unwrap().spike_times().collect();
        prop_assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= absolute));
    }
}
