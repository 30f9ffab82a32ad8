//! A step of plain descent against central differences of errors that are written out here.

use nn_supervised::nalgebra::DMatrix;
use nn_supervised::{
    Activation, Backprop, Curve, Init, Loss, Mlp, MlpConfig, Network, Samples, Scaler,
};

use crate::{Trace, assert_near, uniform};

const DECAY: f64 = 0.03;

struct Case {
    rows: usize,
    /// The inputs, each hidden layer's units, and the outputs.
    sizes: &'static [usize],
    hidden: Activation,
    output: Activation,
    loss: Loss,
    learns: bool,
}

const PLAIN: Case = Case {
    rows: 21,
    sizes: &[3, 5, 4, 2],
    hidden: Activation::TANH,
    output: Activation::LINEAR,
    loss: Loss::Squared,
    learns: false,
};

impl Case {
    fn has_softmax(&self) -> bool {
        self.loss == Loss::CrossEntropy && self.output == Activation::LINEAR
    }

    fn network(&self, parameters: &[f64]) -> Network {
        let mut layers: Vec<_> =
            self.sizes[1..].iter().map(|&units| (units, self.hidden)).collect();
        layers.last_mut().unwrap().1 = self.output;
        layers.iter_mut().zip(parameters).for_each(|(layer, &a)| layer.1.parameter = a);
        Network::zeros(self.sizes[0], &layers, self.has_softmax()).unwrap()
    }

    fn error(&self, wanted: f64, output: f64) -> f64 {
        let gap = (wanted - output).abs();
        match self.loss {
            Loss::Huber(most) if gap > most => most * (gap - most / 2.0),
            Loss::CrossEntropy if self.has_softmax() => -wanted * output.ln(),
            Loss::CrossEntropy => -wanted * output.ln() - (1.0 - wanted) * (1.0 - output).ln(),
            _ => gap * gap / 2.0,
        }
    }

    /// A single row takes another way through the network than a block does.
    fn check(&self) {
        self.check_on(1);
        self.check_on(self.rows);
    }

    fn check_on(&self, rows: usize) {
        let last = self.sizes.len() - 1;
        let (x, outputs) = (uniform(rows, self.sizes[0], 1), self.sizes[last]);
        let labels: Vec<usize> = (0..rows).map(|row| row * 7 / 3 % outputs).collect();
        let y = DMatrix::from_fn(rows, outputs, |row, output| f64::from(labels[row] == output));
        let row_weights: Vec<f64> = (0..rows).map(|row| [1.0, 0.3, 2.5, 0.0][row % 4]).collect();
        let count = self.network(&[]).weights().len();
        let weights = (uniform(count, 1, 2) * 0.6).as_slice().to_vec();
        let mean_error = |parameters: &[f64]| {
            let (weights, learned) = parameters.split_at(count);
            let network = self.network(learned).with_weights(weights.to_vec()).unwrap();
            let model = Mlp::new(network, Scaler::identity(x.ncols()), Scaler::identity(outputs));
            let errors = y.zip_map(&model.unwrap().predict(&x).unwrap(), |d, y| self.error(d, y));
            let total: f64 =
                errors.row_iter().zip(&row_weights).map(|(row, w)| row.sum() * w).sum();
            total / row_weights.iter().sum::<f64>()
                + DECAY * weights.iter().map(|w| w * w / 2.0).sum::<f64>()
        };

        let config = MlpConfig::new(&self.sizes[1..last]).activation(self.hidden);
        let config = config.output_activation(self.output).loss(self.loss).weight_decay(DECAY);
        let config = config.scale(false).init(Init::Weights(weights.clone())).epochs(1);
        let descent = Backprop::default().rate(0.01).momentum(0.0).batch(usize::MAX);
        let samples = match self.has_softmax() {
            true => Samples::classification(&x, &labels, outputs),
            false => Samples::regression(&x, &y),
        };
        let (config, mut trace) =
            (config.learn_activation(self.learns).trainer(descent), Trace::default());
        let fitted = config.fit_observed(&samples.weighted(&row_weights), &mut trace).unwrap();

        let mut start = weights;
        if self.learns {
            start.extend(self.network(&[]).layers().iter().map(|layer| layer.activation.parameter));
            let layers = fitted.model.network().layers().iter();
            let kept: Vec<f64> = layers.map(|layer| layer.activation.parameter).collect();
            assert_eq!(kept, trace.weights[0][count..]);
        }
        let stepped = (0..start.len()).map(|index| {
            let moved = |by: f64| {
                let mut parameters = start.clone();
                parameters[index] += by;
                mean_error(&parameters)
            };
            start[index] - 0.01 * (moved(1e-6) - moved(-1e-6)) / 2e-6
        });
        assert_near(&trace.weights[0], &stepped.collect::<Vec<_>>(), 1e-9);
    }
}

#[test]
fn every_error_has_the_gradient_of_its_formula() {
    let logistic = Activation::LOGISTIC.with_parameter(1.5);
    for (output, loss) in [
        (Activation::LINEAR, Loss::Squared),
        (logistic, Loss::Squared),
        (Activation::LINEAR, Loss::Huber(0.4)),
        (Activation::LINEAR, Loss::CrossEntropy),
        (logistic, Loss::CrossEntropy),
    ] {
        Case { output, loss, ..PLAIN }.check();
    }
}

#[test]
fn every_activation_passes_its_gradient_back_and_learns_its_parameter() {
    let rational = Curve::Rational { gain: 1.3, offset: 0.2 };
    for curve in [Curve::Logistic, Curve::Tanh, rational, Curve::Sine, Curve::SaturatingBipolar] {
        let hidden = Activation::new(curve).with_parameter(0.8);
        Case { hidden, output: hidden, learns: true, ..PLAIN }.check();
    }
    for curve in [Curve::Relu, Curve::Quadratic, Curve::Linear] {
        Case { hidden: Activation::new(curve), ..PLAIN }.check();
    }
}

#[test]
fn the_gradient_holds_across_blocks_shares_and_whole_vectors() {
    Case { rows: 9, sizes: &[256, 13, 2], ..PLAIN }.check();
    Case { rows: 300, sizes: &[16, 16, 3], ..PLAIN }.check();
    Case { rows: 30_000, sizes: &[17, 4, 1], ..PLAIN }.check();
}
