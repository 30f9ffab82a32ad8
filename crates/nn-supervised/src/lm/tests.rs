//! The sums of both spaces against a Jacobian from central differences.

use nn_core::nalgebra::{DMatrix, DVector};
use nn_core::random::{generator, normal};
use nn_core::{Precision, Scaler};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::InMemory;
use super::linearization::{Linearization, WeightSpace};
use super::row_space::RowSpace;
use crate::source::Query;
use crate::{Activation, Curve, Mlp, Network, Samples};

#[derive(Debug)]
struct Problem {
    query: Query,
    inputs: DMatrix<f64>,
    targets: DMatrix<f64>,
    labels: Vec<usize>,
    row_weights: Vec<f64>,
}

impl Problem {
    fn new(rows: usize, inputs: usize, layers: &[(usize, Activation)], softmax: bool) -> Self {
        let mut source = generator(rows as u64);
        let mut network = Network::zeros(inputs, layers, softmax).unwrap();
        network.weights.fill_with(|| 0.4 * normal(&mut source));
        let outputs = network.outputs();
        let model = Mlp::new(network, Scaler::identity(inputs), Scaler::identity(outputs)).unwrap();
        let labels: Vec<usize> = (0..rows).map(|row| row * 7 / 3 % outputs).collect();
        Self {
            query: Query { model, weight_factor: 1.0 },
            inputs: DMatrix::from_fn(rows, inputs, |_, _| normal(&mut source)),
            targets: DMatrix::from_fn(rows, outputs, |row, output| {
                f64::from(labels[row] == output)
            }),
            row_weights: (0..rows).map(|row| [1.0, 0.3, 2.5, 0.0][row % 4]).collect(),
            labels,
        }
    }

    fn samples(&self) -> Samples<'_> {
        let samples = match self.query.model.network.softmax {
            true => Samples::classification(&self.inputs, &self.labels, self.targets.ncols()),
            false => Samples::regression(&self.inputs, &self.targets),
        };
        samples.weighted(&self.row_weights)
    }

    /// `JᵀJ` and `Jᵀr`, dense. For classes, the Fisher matrix `Σ ∇p·∇pᵀ/p` and the score.
    fn reference(&self) -> (DMatrix<f64>, DVector<f64>) {
        const STEP: f64 = 1e-5;
        let (model, rows) = (&self.query.model, self.inputs.nrows());
        let moved = |index: usize, by: f64| {
            let mut model = model.clone();
            model.network.weights[index] += by;
            model.predict(&self.inputs).unwrap()
        };
        let outputs = moved(0, 0.0);
        let scales = DVector::from_fn(outputs.len(), |at, _| {
            (self.row_weights[at % rows] / if model.network.softmax { outputs[at] } else { 1.0 })
                .sqrt()
        });
        let scaled =
            |matrix: DMatrix<f64>| DVector::from(Vec::from(matrix.data)).component_mul(&scales);
        let slope = |index| scaled((moved(index, STEP) - moved(index, -STEP)) / (2.0 * STEP));
        let columns: Vec<_> = (0..model.network.weights.len()).map(slope).collect();
        let jacobian = DMatrix::from_columns(&columns);
        (jacobian.transpose() * &jacobian, jacobian.transpose() * scaled(&self.targets - &outputs))
    }

    fn check_gram(&self) {
        let (gram, descent) = self.reference();
        for (precision, tolerance) in [(Precision::Double, 1e-7), (Precision::Single, 2e-6)] {
            let mut space = WeightSpace::new(&self.query.model.network);
            space
                .update(&mut InMemory::new(self.samples()).unwrap(), &self.query, precision)
                .unwrap();
            let gap = (&space.gram - &gram).lower_triangle().amax();
            assert!(gap <= tolerance * gram.amax() + 1e-12, "{precision:?} Gram is off by {gap}");
            let gap = (DVector::from_column_slice(space.descent()) - &descent).amax();
            assert!(gap <= 1e-7 * (1.0 + descent.amax()), "the gradient is off by {gap}");
        }
    }
}

fn problems(most_rows: usize) -> impl Strategy<Value = Problem> {
    let smooth = || {
        let others = [Curve::Logistic, Curve::Sine, Curve::Linear].map(Activation::new);
        prop::sample::select([&others[..], &[Activation::TANH.with_parameter(0.7)]].concat())
    };
    let hidden = prop::collection::vec((1..8usize, smooth()), 0..4);
    (1..most_rows, 1..7usize, hidden, 1..5usize, 0..4usize, smooth()).prop_map(
        |(rows, inputs, mut layers, outputs, kind, curve)| {
            layers.push((outputs, if kind < 2 { curve } else { Activation::LINEAR }));
            Problem::new(rows, inputs, &layers, kind % 2 == 1)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0), failure_persistence: None, cases: 150, ..ProptestConfig::default()
    })]

    #[test]
    fn pair_sums_give_the_dense_gram_matrix(problem in problems(600)) {
        problem.check_gram();
    }

    #[test]
    fn both_spaces_take_the_step_of_a_dense_solve(problem in problems(20)) {
        let network = &problem.query.model.network;
        let by_input = |layer: &crate::Layer| {
            (0..layer.unit_len()).map(|input| 0.05 * (1 + input) as f64).collect::<Vec<_>>().repeat(layer.units)
        };
        let shift: Vec<f64> = network.layers.iter().flat_map(by_input).collect();
        let pull = DVector::from_column_slice(&network.weights) * 0.1;
        let (gram, descent) = problem.reference();
        let inverse = (&gram + DMatrix::from_diagonal(&DVector::from(shift.clone()))).try_inverse().unwrap();
        let gram_of_even = (&gram + DMatrix::identity(shift.len(), shift.len()) * 0.3).try_inverse().unwrap() * &gram;
        let (wanted, determined) = (&inverse * (descent - &pull), (inverse * gram).diagonal());

        let even = vec![0.3; shift.len()];

        let spaces: [Box<dyn Linearization>; 2] =
            [Box::new(WeightSpace::new(network)), Box::new(RowSpace::new(problem.samples()))];
        for mut space in spaces {
            let mut source = InMemory::new(problem.samples()).unwrap();
            space.update(&mut source, &problem.query, Precision::Double).unwrap();
            let step = DVector::from(space.solve(&shift, pull.as_slice()).unwrap());
            prop_assert!((step - &wanted).amax() < 1e-6 * (1.0 + wanted.amax()));
            // Weighting by the shift tells the inputs apart, though not the units.
            let found = DVector::from(space.determination(&shift));
            prop_assert!((found - &determined).dot(&DVector::from(shift.clone())).abs() < 1e-6);
            space.solve(&even, pull.as_slice()).unwrap();
            prop_assert!((space.determined(&even) - gram_of_even.trace()).abs() < 1e-6);
        }
    }
}

#[test]
fn tables_larger_than_the_cache_and_several_shares_give_the_dense_gram_matrix() {
    let layers = [(19, Activation::TANH), (2, Activation::LINEAR)];
    Problem::new(1_100, 18, &layers, false).check_gram();
}
