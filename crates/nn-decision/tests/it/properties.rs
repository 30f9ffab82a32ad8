use std::ops::Range;

use nn_decision::nalgebra::DMatrix;
use nn_decision::{Criterion, Problem};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_near, oracle, problem_from, proved_minimax};

/// Whole numbers below `levels`. With few levels, ties and zeros abound.
fn table(rows: usize, columns: usize, levels: u32) -> impl Strategy<Value = DMatrix<f64>> {
    let cells = prop::collection::vec((0..levels).prop_map(f64::from), rows * columns);
    cells.prop_map(move |cells| DMatrix::from_vec(rows, columns, cells))
}

fn small_problem(states: Range<usize>) -> impl Strategy<Value = Problem> {
    let shape = (states, 1..5usize, 1..5usize, prop::sample::select(&[2, 4, 50][..]));
    let tables = shape.prop_flat_map(|(states, actions, outcomes, levels)| {
        (table(states, actions, levels), table(states, outcomes, 4))
    });
    tables.prop_map(|(losses, weights)| problem_from(losses, weights))
}

fn pure_risks(problem: &Problem) -> Vec<Vec<f64>> {
    problem.pure_strategies().unwrap().into_iter().map(|strategy| strategy.risks).collect()
}

fn dominates(risks: &[f64], rival: &[f64]) -> bool {
    let pairs = || risks.iter().zip(rival);
    pairs().all(|(a, b)| a - b < 1e-12) && pairs().any(|(a, b)| b - a > 1e-9)
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::INFINITY, f64::min)
}

fn least_weighted(points: &[impl AsRef<[f64]>], weights: &[f64]) -> f64 {
    least(points.iter().map(|point| point.as_ref().iter().zip(weights).map(|(r, w)| r * w).sum()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn minimax_matches_a_linear_program_and_is_admissible(problem in small_problem(1..7)) {
        let minimax = proved_minimax(&problem);
        assert_near(&[minimax.value], &[oracle::minimax_value(&problem)]);
        prop_assert!(oracle::is_admissible(&problem, &minimax.risks));
    }

    #[test]
    fn pure_minimax_matches_brute_force_and_is_undominated(problem in small_problem(1..7)) {
        let (pure, all) = (problem.solve(Criterion::PureMinimax).unwrap(), pure_risks(&problem));
        let worst = all.iter().map(|risks| risks.iter().copied().fold(0.0, f64::max));
        assert_near(&[pure.value], &[least(worst)]);
        prop_assert!(!all.iter().any(|risks| dominates(risks, &pure.risks)));
    }

    #[test]
    fn bayes_matches_brute_force_and_is_admissible_when_the_prior_has_zeros(
        problem in small_problem(1..7),
        weights in table(1, 6, 2),
    ) {
        let weights = weights.columns(0, problem.states()).into_owned();
        prop_assume!(weights.sum() > 0.0);
        let prior = &weights / weights.sum();
        let bayes = problem.solve(Criterion::Bayes(prior.as_slice())).unwrap();
        assert_near(&[bayes.value], &[least_weighted(&pure_risks(&problem), prior.as_slice())]);
        prop_assert!(oracle::is_admissible(&problem, &bayes.risks));
    }

    #[test]
    fn the_risk_set_is_the_hull_of_the_pure_strategies(problem in small_problem(2..3)) {
        let (set, all) = (problem.risk_set().unwrap(), pure_risks(&problem));
        for angle in (0..40).map(f64::from) {
            let toward = [angle.cos(), angle.sin()];
            assert_near(&[least_weighted(&set.corners, &toward)], &[least_weighted(&all, &toward)]);
            let prior = toward.map(f64::abs);
            assert_near(&[least_weighted(&set.admissible, &prior)], &[least_weighted(&all, &prior)]);
        }
        for turn in set.corners.windows(3) {
            let side = |at: usize| [0, 1].map(|axis| turn[at + 1][axis] - turn[at][axis]);
            prop_assert!(side(0)[0] * side(1)[1] > side(0)[1] * side(1)[0]);
        }
        prop_assert!(set.admissible.iter().all(|corner| oracle::is_admissible(&problem, corner)));
        assert_near(&set.contact, &proved_minimax(&problem).risks);
    }
}
