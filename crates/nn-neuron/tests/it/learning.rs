use nn_core::kernels::dot;
use nn_core::random::{generator, normal};
use nn_neuron::{Activation, FormalNeuron, NeuronError, Rule, Summation, rules};

use crate::{assert_near, central_difference};

const CORNERS: [[f64; 2]; 4] = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];

/// A neuron of two inputs from `[w₁, w₂, T]`.
fn neuron([first, second, threshold]: [f64; 3], activation: Activation) -> FormalNeuron {
    FormalNeuron::new([first, second], activation).unwrap().with_threshold(threshold).unwrap()
}

fn learned(neuron: &FormalNeuron) -> [f64; 3] {
    [neuron.weights()[0], neuron.weights()[1], neuron.threshold().unwrap()]
}

/// Centred rows with a spread of 3 along (0.6, 0.8) and 1 along (−0.8, 0.6).
fn tilted_cloud() -> impl Iterator<Item = [f64; 2]> {
    let mut source = generator(1);
    (0..40_000).map(move |_| {
        let (long, short) = (3.0 * normal(&mut source), normal(&mut source));
        [0.6 * long - 0.8 * short, 0.8 * long + 0.6 * short]
    })
}

#[test]
fn one_pass_of_supervised_hebb_learns_the_bipolar_and() {
    let mut neuron = neuron([0.0; 3], Activation::SIGN);
    for x in CORNERS {
        neuron.learn(Rule::SupervisedHebb { wanted: x[0].min(x[1]) }, &x, 1.0).unwrap();
    }
    assert_eq!(learned(&neuron), [2.0, 2.0, -2.0]);
}

#[test]
fn one_step_of_each_rule_matches_the_hand_calculation() {
    // The sum is 2·3 − 1·0 − 4 = 2, and the output 4.
    for (rule, expected) in [
        (Rule::Hebb, [8.0, -1.0, -2.0]),
        (Rule::Oja, [-8.0, 7.0, 30.0]),
        (Rule::Hopfield, [2.5, -1.5, -3.5]),
        (Rule::Perceptron { wanted: 4.0 }, [2.0, -1.0, -4.0]),
        (Rule::Perceptron { wanted: 0.0 }, [-4.0, -1.0, -6.0]),
        (Rule::Delta { wanted: 0.0 }, [-1.0, -1.0, -5.0]),
        (Rule::Competition, [2.5, -0.5, -4.0]),
    ] {
        let mut neuron = neuron([2.0, -1.0, -4.0], Activation::LINEAR.with_parameter(2.0));
        neuron.learn(rule, &[3.0, 0.0], 0.5).unwrap();
        assert_eq!(learned(&neuron), expected, "{rule:?}");
    }
}

#[test]
fn oja_and_sanger_reach_the_principal_components() {
    let (mut single, mut layer) = ([0.1, 0.0], [[0.1, 0.0], [-0.1, 0.1]]);
    for row in tilted_cloud() {
        let output = dot(&single, &row);
        rules::oja(&mut single, &row, output, 3e-4);
        let mut residual = row;
        for unit in &mut layer {
            let output = dot(unit, &row);
            rules::sanger(unit, &mut residual, output, 3e-4);
        }
    }
    assert_eq!(single, layer[0]);
    assert_near(layer.as_flattened(), &[0.6, 0.8, -0.8, 0.6], 0.04);
}

#[test]
fn hopfield_weights_count_agreements_in_either_coding() {
    for off in [0.0, -1.0f32] {
        let mut weights = [0.0; 3];
        rules::hopfield(&mut weights, &[1.0, off, off], 1.0, 1.0);
        rules::hopfield(&mut weights, &[off, 1.0, off], off, 1.0);
        assert_eq!(weights, [2.0, -2.0, 0.0]);
    }
}

#[test]
fn the_perceptron_rule_settles_on_or_but_never_on_xor() {
    let mistakes_in_last_pass = |target: fn(f64, f64) -> f64| {
        let mut neuron = neuron([0.0; 3], Activation::SIGN);
        let mut is_wrong = |x: &&[f64; 2]| {
            let wanted = target(x[0], x[1]);
            neuron.learn(Rule::Perceptron { wanted }, *x, 0.1).unwrap().output != wanted
        };
        let mistakes = [(); 50].map(|()| CORNERS.iter().filter(&mut is_wrong).count());
        mistakes[49]
    };
    assert_eq!(mistakes_in_last_pass(f64::max), 0);
    assert!(mistakes_in_last_pass(|a, b| -a * b) > 0);
}

#[test]
fn the_delta_rule_nears_the_least_squares_solution() {
    let mut neuron = neuron([0.0; 3], Activation::LINEAR);
    for x in CORNERS.iter().cycle().take(20_000) {
        neuron.learn(Rule::Delta { wanted: x[0].min(x[1]) }, x, 0.002).unwrap();
    }
    // The inputs are orthogonal, so each weight is the mean of its input times the target.
    assert_near(&learned(&neuron), &[0.5, 0.5, -0.5], 2e-3);
}

#[test]
fn a_gradient_step_matches_central_differences_of_the_error() {
    let (start, inputs, wanted) = ([0.3, -0.2, 0.1, 1.5], [0.7, -1.1], 0.2);
    for curve in [Activation::LOGISTIC, Activation::TANH, Activation::RATIONAL] {
        let built = |[w1, w2, t, a]: [f64; 4]| neuron([w1, w2, t], curve.with_parameter(a));
        let expected = [0, 1, 2, 3].map(|at| {
            let error = |value| {
                let mut moved = start;
                moved[at] = value;
                (built(moved).respond(&inputs).unwrap().output - wanted).powi(2) / 2.0
            };
            start[at] - 0.1 * central_difference(error, start[at])
        });
        let (mut fixed, mut free) = (built(start), built(start));
        fixed.learn(Rule::Gradient { wanted }, &inputs, 0.1).unwrap();
        free.learn(Rule::GradientWithParameter { wanted }, &inputs, 0.1).unwrap();
        assert_near(&learned(&fixed), &expected[..3], 1e-9);
        assert_eq!((learned(&free), fixed.transfer()), (learned(&fixed), built(start).transfer()));
        let value_at_one = curve.with_parameter(expected[3]).value(1.0);
        assert_near(&[free.transfer().value(1.0, false)], &[value_at_one], 1e-9);
    }
}

#[test]
fn competing_units_settle_on_cluster_centres() {
    let mut units = [[-1.0, 0.0], [1.0, 0.0]];
    for ([x, y], centre) in tilted_cloud().zip([-20.0, 20.0].into_iter().cycle()) {
        let row = [x + centre, y + 5.0];
        let distances = units.map(|unit| f64::hypot(unit[0] - row[0], unit[1] - row[1]));
        rules::competition(&mut units[usize::from(distances[1] < distances[0])], &row, 1e-3);
    }
    assert_near(units.as_flattened(), &[-20.0, 5.0, 20.0, 5.0], 0.2);
}

#[test]
fn a_refused_lesson_names_its_cause_and_changes_nothing() {
    let refusal = |mut neuron: FormalNeuron, rule, rate| {
        let error = neuron.learn(rule, &[9.0, 9.0], rate).unwrap_err();
        assert_eq!(learned(&neuron), [1.0; 3]);
        error
    };
    let with = |activation| neuron([1.0; 3], activation);
    let gradient = Rule::GradientWithParameter { wanted: 0.0 };
    assert!(refusal(with(Activation::STEP), gradient, 0.1).to_string().contains("perceptron"));
    let no_parameter = NeuronError::NoLearnableParameter("relu");
    assert_eq!(refusal(with(Activation::RELU), gradient, 0.1), no_parameter);
    let gate = with(Activation::TANH).with_summation(Summation::Or);
    assert_eq!(refusal(gate, gradient, 0.1), NeuronError::NotWeightedSum);
    assert_eq!(refusal(with(Activation::LINEAR), Rule::Hebb, 1e308), NeuronError::Diverged);
}
