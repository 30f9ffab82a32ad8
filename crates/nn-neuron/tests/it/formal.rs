use nn_neuron::{Activation, FormalNeuron, NeuronError, Summation, Transfer};

fn outputs<const N: usize>(neuron: &mut FormalNeuron, signal: [f64; N]) -> [f64; N] {
    signal.map(|input| neuron.step(&[input]).unwrap().output)
}

#[test]
fn each_summation_combines_the_weighted_inputs() {
    let neuron = FormalNeuron::new([2.0, -1.0, 0.5], Activation::LINEAR).unwrap();
    let sum_by = |summation, inputs: [f64; 3]| {
        neuron.clone().with_summation(summation).respond(&inputs).unwrap().sum
    };
    let all = |inputs| Summation::NAMES.map(|name| sum_by(name.parse().unwrap(), inputs));
    assert_eq!(all([3.0, 4.0, 2.0]), [3.0, 1.0, 6.0, -4.0, 1.0, 0.0]);
    assert_eq!(all([1.0, -3.0, 2.0]), [6.0, 2.0, 3.0, 1.0, 1.0, 1.0]);
    assert_eq!(all([0.0; 3]), [0.0; 6]);
    let product = Summation::custom(|weighted| weighted.iter().product());
    assert_eq!(sum_by(product, [3.0, 4.0, 2.0]), -24.0);
    assert!("median".parse::<Summation>().is_err());
}

#[test]
fn the_threshold_turns_a_constant_neuron_into_an_and_gate() {
    let truth_table = |neuron: &FormalNeuron| {
        [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]].map(|x| neuron.respond(&x).unwrap().output)
    };
    let neuron = FormalNeuron::new([1.0, 1.0], Activation::STEP).unwrap();
    assert_eq!(truth_table(&neuron), [1.0; 4]);
    assert_eq!(truth_table(&neuron.with_threshold(-1.5).unwrap()), [0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_persisting_sum_decays_geometrically_until_reset() {
    let neuron = FormalNeuron::new([2.0], Activation::LINEAR).unwrap();
    let mut neuron = neuron.with_persistence(0.5).unwrap().with_threshold(10.0).unwrap();
    assert_eq!(outputs(&mut neuron, [4.0, 0.0, 0.0, 1.0]), [18.0, 14.0, 12.0, 13.0]);
    neuron.reset();
    assert_eq!(outputs(&mut neuron, [0.0]), [10.0]);
}

#[test]
fn hysteresis_keeps_its_state_between_its_two_thresholds() {
    for (name, off) in [("hysteresis:2", 0.0), ("hysteresis-bipolar:2", -1.0)] {
        let transfer: Transfer = name.parse().unwrap();
        let mut neuron = FormalNeuron::new([1.0], transfer).unwrap();
        let found = outputs(&mut neuron, [0.0, 2.0, 2.1, 0.0, -2.0, -2.1, 1.9]);
        assert_eq!(found, [off, off, 1.0, 1.0, 1.0, off, off]);
        assert_eq!((transfer.to_string().as_str(), transfer.derivative(0.0)), (name, None));
    }
}

#[test]
fn misshapen_and_infinite_values_are_refused() {
    assert!(FormalNeuron::new([], Activation::STEP).is_err());
    assert!(FormalNeuron::new([f64::NAN], Activation::STEP).is_err());
    let neuron = FormalNeuron::new([1e300], Activation::STEP).unwrap();
    assert_eq!(neuron.respond(&[1.0, 2.0]).unwrap_err().to_string(), "expected 1 inputs, got 2");
    assert_eq!(neuron.respond(&[1e300]), Err(NeuronError::Overflow));
    assert!(neuron.respond(&[f64::NAN]).is_err() && neuron.with_persistence(1.5).is_err());
}
