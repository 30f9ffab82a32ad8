//! Decisions against textbook values, brute force and a general linear program.

mod awkward;
mod oracle;
mod properties;
mod refusals;
mod textbook;

use nn_decision::nalgebra::DMatrix;
use nn_decision::{Criterion, Decision, Problem};

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-9);
    assert!(near && found.len() == expected.len(), "found {found:?}, expected {expected:?}");
}

/// A problem whose likelihood is in proportion to `weights`. A row of zeros becomes even.
fn problem_from(losses: DMatrix<f64>, mut weights: DMatrix<f64>) -> Problem {
    for mut row in weights.row_iter_mut() {
        if row.sum() == 0.0 {
            row.fill(1.0);
        }
        row /= row.sum();
    }
    Problem::new(losses).unwrap().with_experiment(weights).unwrap()
}

/// The minimax decision, after checking from the definitions that both sides' guarantees meet.
#[track_caller]
fn proved_minimax(problem: &Problem) -> Decision {
    let decision = problem.solve(Criterion::Minimax).unwrap();
    let (losses, prior) = (problem.losses(), decision.prior.as_deref().unwrap());
    let rows = decision.rule.row_iter().map(|row| row.iter().copied().collect());
    for shares in rows.chain([prior.to_vec()]) {
        assert_near(&[shares.iter().sum()], &[1.0]);
        assert!(shares.iter().all(|&share| share == 0.0 || share >= 1e-12), "dust in {shares:?}");
    }
    let worst = (problem.likelihood() * &decision.rule).component_mul(losses).column_sum().max();
    let joint = problem.likelihood().map_with_location(|state, _, chance| prior[state] * chance);
    let bayes: f64 = (joint.transpose() * losses).row_iter().map(|costs| costs.min()).sum();
    let tolerance = 1e-9 * (losses.max() - losses.min()) + 1e-14 * losses.amax();
    assert!(worst - bayes <= tolerance && (decision.value - worst).abs() <= tolerance);
    decision
}
