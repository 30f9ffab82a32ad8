use nn_decision::nalgebra::{self, DMatrix, dmatrix};
use nn_decision::{Criterion, DecisionError, Distribution, MAX_PURE_OUTCOMES, Problem};

use crate::{assert_near, problem_from};

fn pennies() -> Problem {
    Problem::new(DMatrix::identity(2, 2)).unwrap()
}

#[test]
fn likelihoods_that_do_not_sum_to_one_name_their_state_but_rounding_passes() {
    let of = Distribution::Likelihood { state: 1 };
    let short = pennies().with_experiment(dmatrix![0.5, 0.5; 0.6, 0.3]);
    assert_eq!(short, Err(DecisionError::Sum { of, sum: 0.9 }));
    let negative = pennies().with_experiment(dmatrix![0.5, 0.5; 1.5, -0.5]);
    assert_eq!(negative, Err(DecisionError::Probability { of, index: 1, value: -0.5 }));
    let rounded = pennies().with_experiment(dmatrix![0.333, 0.333, 0.333; 0.33, 0.33, 0.33]);
    assert_near(rounded.unwrap().likelihood().as_slice(), &[1.0 / 3.0; 6]);
}

#[test]
fn misshapen_and_missing_values_are_refused() {
    let missing = Problem::new(dmatrix![0.0, 1.0, f64::NAN; 1.0, 0.0, 0.0]);
    assert!(matches!(missing, Err(DecisionError::Loss { state: 0, action: 2, .. })));
    assert!(Problem::new(DMatrix::zeros(0, 3)).is_err());
    assert!(pennies().with_experiment(dmatrix![1.0]).is_err());
    assert!(Problem::new(DMatrix::zeros(3, 2)).unwrap().risk_set().is_err());
    for prior in [&[1.0][..], &[0.7, 0.7], &[f64::NAN, 1.0], &[f64::INFINITY, 0.0]] {
        assert!(
            pennies().solve(Criterion::Bayes(prior)).is_err() && pennies().choose(prior).is_err()
        );
    }
}

#[test]
fn problems_past_a_limit_are_refused_before_any_work() {
    assert!(Problem::from_fn(10, usize::MAX, |_, _| unreachable!()).is_err());
    let even = |states, actions, outcomes| {
        problem_from(DMatrix::zeros(states, actions), DMatrix::zeros(states, outcomes))
    };
    let unlisted = DecisionError::TooManyToList { actions: 3, outcomes: 50 };
    assert_eq!(even(2, 3, 50).pure_strategies(), Err(unlisted));
    for (problem, criterion) in [
        (even(2, 2, MAX_PURE_OUTCOMES + 1), Criterion::PureMinimax),
        (even(600, 600, 600), Criterion::Minimax),
    ] {
        assert!(problem.solve(criterion).unwrap_err().to_string().starts_with("the limit is"));
    }
}

#[test]
fn a_hopeless_search_for_a_pure_strategy_gives_up() {
    // A useless experiment whose outcomes must be split into nine parts of equal probability.
    let losses = DMatrix::from_fn(9, 9, |state, action| f64::from(state != action));
    let problem = problem_from(losses, DMatrix::from_fn(9, 60, |_, x| 2.0 + (x as f64).sin()));
    let too_long = DecisionError::PureSearchTooLong { actions: 9, outcomes: 60 };
    assert_eq!(problem.solve(Criterion::PureMinimax), Err(too_long));
}
