//! Our minimum against that of MINPACK's QR-based algorithm, in the `levenberg-marquardt` crate.

use levenberg_marquardt::{LeastSquaresProblem, differentiate_numerically};
use nalgebra_oracle::{DMatrix, DVector, Dyn, Owned};
use nn_supervised::{Init, LevenbergMarquardt, MlpConfig, Penalty, Samples};

use crate::{targets, uniform};

/// A 2-`H`-1 tanh network, written out by hand.
fn by_hand(weights: &[f64], x: &[f64]) -> f64 {
    let (hidden, output) = weights.split_at((weights.len() - 1) / 4 * 3);
    let units = hidden.chunks(3).map(|w| (w[0] * x[0] + w[1] * x[1] + w[2]).tanh());
    units.chain([1.0]).zip(output).map(|(unit, weight)| unit * weight).sum()
}

#[derive(Clone)]
struct Fit {
    rows: Vec<([f64; 2], f64)>,
    weights: DVector<f64>,
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Fit {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, weights: &DVector<f64>) {
        self.weights.copy_from(weights);
    }

    fn params(&self) -> DVector<f64> {
        self.weights.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        let gaps = self.rows.iter().map(|(x, y)| by_hand(self.weights.as_slice(), x) - y);
        Some(gaps.collect::<Vec<_>>().into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        differentiate_numerically(&mut self.clone())
    }
}

#[test]
fn we_reach_the_minimum_that_minpack_reaches() {
    let teachers: [&[f64]; 2] =
        [&[1.5, -1.0, 0.3, 2.0, 0.5], &[2.0, 0.5, 0.4, -0.6, 2.5, -0.5, 1.0, -1.5, 0.2]];
    for teacher in teachers {
        let x = uniform(80, 2, 1);
        let y = targets(&x, |x| by_hand(teacher, x)) + uniform(80, 1, 2) * 0.02;
        let start: Vec<f64> = teacher.iter().map(|weight| 0.7 * weight + 0.1).collect();

        let rows = (0..80).map(|row| ([x[(row, 0)], x[(row, 1)]], y[row])).collect();
        let problem = Fit { rows, weights: start.clone().into() };
        let (theirs, report) = levenberg_marquardt::LevenbergMarquardt::new().minimize(problem);
        assert!(report.termination.was_successful());

        let config = MlpConfig::new([teacher.len() / 4]).scale(false).init(Init::Weights(start));
        let config = config.trainer(LevenbergMarquardt::default().penalty(Penalty::None));
        let ours = config.fit(&Samples::regression(&x, &y)).unwrap().model;
        let gap = (DVector::from_column_slice(ours.network().weights()) - theirs.weights).amax();
        assert!(gap < 1e-6, "the weights differ by {gap}");
    }
}
