use nn_decision::Criterion::{Bayes, Minimax, PureMinimax};
use nn_decision::Problem;
use nn_decision::nalgebra::{self, DMatrix, dmatrix};

use crate::{assert_near, problem_from, proved_minimax};

fn blind() -> Problem {
    Problem::new(dmatrix![0.0, 1.0, 3.0; 5.0, 3.0, 2.0]).unwrap()
}

fn informed() -> Problem {
    blind().with_experiment(dmatrix![0.6, 0.25, 0.15; 0.2, 0.3, 0.5]).unwrap()
}

/// The minimax value, that without randomising, and the minimax regret.
fn values(problem: &Problem) -> [f64; 3] {
    let pure = problem.solve(PureMinimax).unwrap();
    [proved_minimax(problem).value, pure.value, proved_minimax(&problem.regret()).value]
}

#[test]
fn with_no_experiment_the_value_is_seven_thirds() {
    let minimax = proved_minimax(&blind());
    assert_near(minimax.rule.as_slice(), &[0.0, 1.0 / 3.0, 2.0 / 3.0]);
    assert_near(&minimax.prior.unwrap(), &[1.0 / 3.0, 2.0 / 3.0]);
    assert_near(&values(&blind()), &[7.0 / 3.0, 3.0, 1.0]);
}

#[test]
fn with_the_experiment_the_value_is_fifteen_sevenths() {
    let minimax = proved_minimax(&informed());
    let rule = dmatrix![0.0, 5.0 / 7.0, 2.0 / 7.0; 0.0, 0.0, 1.0; 0.0, 0.0, 1.0];
    assert_near(minimax.rule.as_slice(), rule.as_slice());
    assert_near(&minimax.prior.unwrap(), &[1.0 / 7.0, 6.0 / 7.0]);
    assert_near(&values(&informed()), &[15.0 / 7.0, 11.0 / 5.0, 41.0 / 50.0]);
}

#[test]
fn of_two_minimax_actions_the_admissible_one_is_chosen() {
    let problem = Problem::new(dmatrix![2.0, 2.0; 1.0, 0.0]).unwrap();
    for criterion in [Minimax, PureMinimax, Bayes(&[1.0, 0.0])] {
        let decision = problem.solve(criterion).unwrap();
        assert_eq!((decision.value, decision.rule), (2.0, dmatrix![0.0, 1.0]));
    }
    assert_eq!(problem.choose(&[1.0, 0.0]).unwrap().action, 1);
}

#[test]
fn a_repeated_action_and_a_harmless_state_change_nothing() {
    let losses = dmatrix![3.0, 1.0, 1.0; 1.0, 3.0, 3.0; 0.0, 0.0, 0.0];
    let minimax = proved_minimax(&Problem::new(losses).unwrap());
    assert_near(&[minimax.value, minimax.rule[0]], &[2.0, 0.5]);
}

#[test]
fn the_bayes_strategy_and_the_worth_match_the_hand_calculation() {
    let worth = |problem: Problem, criterion| {
        let worth = problem.worth(criterion, &problem.solve(criterion).unwrap()).unwrap();
        [worth.value_without, worth.saving]
    };
    let bayes = informed().solve(Bayes(&[0.5, 0.5])).unwrap();
    assert_eq!(bayes.rule, DMatrix::identity(3, 3));
    assert_near(&[bayes.value, bayes.risks[0], bayes.risks[1]], &[1.8, 0.7, 2.9]);
    assert_near(&worth(informed(), Bayes(&[0.5, 0.5])), &[2.0, 0.2]);
    assert_near(&worth(informed(), Minimax), &[7.0 / 3.0, 4.0 / 21.0]);
    let useless = blind().with_experiment(dmatrix![0.3, 0.7; 0.3, 0.7]).unwrap();
    assert_eq!(worth(useless, Minimax)[1], 0.0);
}

#[test]
fn the_action_of_least_expected_loss_follows_the_probabilities() {
    let choices = [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]].map(|row| blind().choose(&row).unwrap());
    assert_eq!(choices.map(|choice| choice.action), [0, 1, 2]);
    assert_near(&choices.map(|choice| choice.expected_loss), &[0.5, 2.0, 2.1]);
}

#[test]
fn pure_strategies_are_listed_in_counting_order() {
    let list = informed().pure_strategies().unwrap();
    assert_eq!((list.len(), &list[5].actions[..]), (27, &[0, 1, 2][..]));
    assert_near(&list[5].risks, &[0.7, 2.9]);
}

#[test]
fn the_wedge_touches_the_risk_set_with_its_corner_or_its_side() {
    let set = blind().risk_set().unwrap();
    assert_eq!(set.corners, [[0.0, 5.0], [1.0, 3.0], [3.0, 2.0]]);
    assert_eq!(set.admissible, set.corners);
    assert_near(&set.contact, &[7.0 / 3.0; 2]);
    let set = Problem::new(dmatrix![2.0, 2.0; 1.0, 0.0]).unwrap().risk_set().unwrap();
    assert_eq!((set.admissible, set.contact), (vec![[2.0, 0.0]], [2.0, 0.0]));
}

#[test]
fn payoffs_and_functions_state_the_same_problem() {
    let losses = blind().losses().clone();
    assert_eq!(Problem::from_fn(2, 3, |state, action| losses[(state, action)]), Ok(blind()));
    assert_eq!(Problem::from_payoffs(-losses), Ok(blind()));
}

#[test]
fn estimating_a_coin_from_nine_tosses_nears_the_risk_of_hodges_and_lehmann() {
    let chance = |step: usize| step as f64 / 120.0;
    let losses = DMatrix::from_fn(121, 121, |s, d| (chance(s) - chance(d)).powi(2));
    let ways = [1.0, 9.0, 36.0, 84.0, 126.0, 126.0, 84.0, 36.0, 9.0, 1.0];
    let binomial = DMatrix::from_fn(121, 10, |s, heads| {
        ways[heads] * chance(s).powi(heads as i32) * (1.0 - chance(s)).powi(9 - heads as i32)
    });
    // The estimate (heads + 1.5)/12 lies on the grid, and has the risk 1/(4·(1 + √9)²) everywhere.
    assert_near(&proved_minimax(&problem_from(losses, binomial)).risks, &[1.0 / 64.0; 121]);
}
