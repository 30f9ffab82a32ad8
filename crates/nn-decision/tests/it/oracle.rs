//! The same questions put to a general solver, with a variable for each `p(action | outcome)`.

use microlp::{ComparisonOp, OptimizationDirection, Problem as Program};
use nn_decision::Problem;

/// Minimises `v + weight·Σₛ R(s)` subject to `R(s) ≤ ceilings[s] + v`, with `v` in `slack`.
fn minimise(problem: &Problem, weight: f64, ceilings: &[f64], slack: (f64, f64)) -> f64 {
    let mut program = Program::new(OptimizationDirection::Minimize);
    let value = program.add_var(1.0, slack);
    let mut risks = vec![vec![(value, -1.0)]; problem.states()];
    for chances in problem.likelihood().column_iter() {
        let mut shares = Vec::new();
        for losses in problem.losses().column_iter() {
            let share = program.add_var(weight * chances.dot(&losses), (0.0, 1.0));
            shares.push((share, 1.0));
            for (state, risk) in risks.iter_mut().enumerate() {
                risk.push((share, chances[state] * losses[state]));
            }
        }
        program.add_constraint(shares, ComparisonOp::Eq, 1.0);
    }
    for (risk, &ceiling) in risks.into_iter().zip(ceilings) {
        program.add_constraint(risk, ComparisonOp::Le, ceiling);
    }
    program.solve().unwrap().solution().unwrap().objective()
}

pub(crate) fn minimax_value(problem: &Problem) -> f64 {
    minimise(problem, 0.0, &vec![0.0; problem.states()], (f64::NEG_INFINITY, f64::INFINITY))
}

/// Whether no strategy has a clearly lower total risk without a higher risk in some state.
pub(crate) fn is_admissible(problem: &Problem, risks: &[f64]) -> bool {
    let ceilings: Vec<_> = risks.iter().map(|risk| risk + 1e-13).collect();
    risks.iter().sum::<f64>() - minimise(problem, 1.0, &ceilings, (0.0, 0.0)) < 1e-7
}
