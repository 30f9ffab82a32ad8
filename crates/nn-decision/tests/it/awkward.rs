//! Degenerate, badly scaled and large problems.

use nn_core::random::generator;
use nn_decision::nalgebra::{self, DMatrix, dmatrix};
use nn_decision::{Criterion, Problem};
use rand::RngExt;

use crate::{assert_near, problem_from, proved_minimax};

#[test]
fn constant_repeated_and_single_rows_and_columns_have_their_plain_values() {
    for (losses, value) in [
        (dmatrix![2.0, 2.0; 2.0, 2.0], 2.0),
        (dmatrix![1.0, 1.0, 0.0; 1.0, 1.0, 0.0; 0.0, 0.0, 1.0], 0.5),
        (dmatrix![4.0, -1.0, 3.0], -1.0),
        (dmatrix![4.0; -1.0; 3.0], 4.0),
        (dmatrix![0.0], 0.0),
    ] {
        assert_near(&[proved_minimax(&Problem::new(losses).unwrap()).value], &[value]);
    }
}

#[test]
fn the_unit_and_the_origin_of_the_losses_do_not_change_the_strategy() {
    for (unit, origin) in [(1e-12, 0.0), (1e12, 0.0), (1e-300, 0.0), (1e299, 0.0), (1.0, 1e12)] {
        let losses = (dmatrix![0.0, 1.0, 3.0; 5.0, 3.0, 2.0] * unit).add_scalar(origin);
        let problem = Problem::new(losses).unwrap();
        assert_near(proved_minimax(&problem).rule.as_slice(), &[0.0, 1.0 / 3.0, 2.0 / 3.0]);
    }
}

#[test]
fn a_prohibitive_loss_does_not_blur_the_others() {
    for prohibitive in [1e6, 1e12, 1e30] {
        let losses = dmatrix![0.0, 1.0, 3.0, prohibitive; 5.0, 3.0, 2.0, 0.0];
        assert_near(&[proved_minimax(&Problem::new(losses).unwrap()).value], &[7.0 / 3.0]);
    }
}

#[test]
fn prohibitive_losses_anywhere_leave_a_gap_that_is_small_beside_the_others() {
    let mut source = generator(2);
    for prohibitive in [1e12, 1e15, 1e30, 1e99].repeat(200) {
        let [states, actions, outcomes] = [8, 8, 3].map(|most| source.random_range(2..=most));
        let losses = DMatrix::from_fn(states, actions, |_, action| {
            let is_forbidden = action > 0 && source.random_bool(0.25);
            if is_forbidden { prohibitive } else { f64::from(source.random_range(0..10)) }
        });
        let weights = DMatrix::from_fn(states, outcomes, |_, _| source.random_range(0..4).into());
        let decision = proved_minimax(&problem_from(losses, weights));
        assert!(decision.value <= 9.0 + 1e-9 && decision.gap.unwrap() < 1e-5, "{decision:?}");
    }
}

#[test]
fn an_action_that_only_a_mixture_dominates_is_left_out() {
    let losses = dmatrix![9.0, 9.0, 9.0; 3.0, 0.0, 4.0; 3.0, 4.0, 0.0];
    let problem = Problem::new(losses).unwrap();
    assert_eq!(proved_minimax(&problem).rule[0], 0.0);
    assert_eq!(problem.solve(Criterion::Bayes(&[1.0, 0.0, 0.0])).unwrap().rule[0], 0.0);
}

#[test]
fn an_outcome_that_cannot_occur_gets_no_foolish_advice() {
    let problem = problem_from(dmatrix![9.0, 0.0, 1.0; 9.0, 1.0, 0.0], DMatrix::identity(2, 3));
    for criterion in [Criterion::Minimax, Criterion::PureMinimax, Criterion::Bayes(&[1.0, 0.0])] {
        let decision = problem.solve(criterion).unwrap();
        assert_eq!((decision.risks, decision.rule.column(0).sum()), (vec![0.0, 0.0], 0.0));
    }
}

#[test]
fn large_problems_of_every_shape_and_texture_are_proved() {
    let losses: [fn(f64) -> f64; 3] = [|u| u, |u| (3.0 * u).floor(), |u| 1e12f64.powf(u) - 1e3];
    let chances: [fn(f64) -> f64; 3] = [|u| u, |u| f64::from(u < 0.1), |u| 1e-20f64.powf(u)];
    let mut source = generator(1);
    for (states, actions, outcomes) in [(120, 120, 1), (2_000, 5, 2), (5, 2_000, 2), (40, 20, 60)] {
        for (loss, chance) in losses.iter().flat_map(|loss| chances.map(|chance| (loss, chance))) {
            let losses = DMatrix::from_fn(states, actions, |_, _| loss(source.random()));
            let weights = DMatrix::from_fn(states, outcomes, |_, _| chance(source.random()));
            proved_minimax(&problem_from(losses, weights));
        }
    }
}

#[test]
fn the_best_pure_strategy_shares_forty_useless_outcomes_out_evenly() {
    let losses = DMatrix::from_fn(3, 3, |state, action| f64::from(state != action));
    let problem = problem_from(losses, DMatrix::zeros(3, 40));
    assert_near(&[problem.solve(Criterion::PureMinimax).unwrap().value], &[1.0 - 13.0 / 40.0]);
}

#[test]
fn very_unlikely_outcomes_do_not_cut_the_admissible_edge_short() {
    let bell =
        |state: usize, x: usize| (-(x as f64 - 49.0 - 2.0 * state as f64).powi(2) / 8.0).exp();
    let problem = problem_from(dmatrix![0.0, 1.0; 1.0, 0.0], DMatrix::from_fn(2, 101, bell));
    let set = problem.risk_set().unwrap();
    let ends = [set.admissible[0], set.admissible[set.admissible.len() - 1]];
    assert_near(ends.as_flattened(), &[0.0, 1.0, 1.0, 0.0]);
    assert_near(&set.contact, &proved_minimax(&problem).risks);
}
