//! A good place to start the walk, found by letting both sides play and learn.

use nn_core::kernels::sum_pairs;
use nn_core::linalg::{Operand, product};
use nn_core::nalgebra::DMatrix;
use nn_core::vectorized;

use crate::Problem;

/// A round costs about as much as two steps of the walk. More than these save no more steps.
const MOST_ROUNDS: usize = 120;

/// A prior near the least favourable one, with at most `support` states in it.
///
/// Nature and the decider take turns at predictive regret matching (Farina, Kroer and Sandholm,
/// 2021), which needs no step size. Nature's mean play, with late rounds counting most, is good
/// to a few digits, and spares a large problem about four steps in five.
pub(super) fn guess_prior(problem: &Problem, support: usize) -> Vec<f64> {
    let mut nature = Player::new(problem.states(), 1);
    let mut decider = Player::new(problem.actions(), problem.outcomes());
    let mut mean = vec![0.0; problem.states()];
    for round in 1..=(support / 2).clamp(1, MOST_ROUNDS) {
        decider.learn(&problem.costs(nature.shares.as_slice()));
        let mut terms = product(Operand::of(&problem.losses), Operand::of(&decider.shares));
        terms.component_mul_assign(&problem.likelihood);
        nature.learn(&DMatrix::from_column_slice(mean.len(), 1, (-terms.column_sum()).as_slice()));
        for (mean, &share) in mean.iter_mut().zip(&nature.shares) {
            // A state that nature gives up loses its past too, or the walk would have to remove it.
            *mean = if share > 0.0 { *mean + (round * round) as f64 * share } else { 0.0 };
        }
    }
    let mut ranking: Vec<_> = (0..mean.len()).collect();
    ranking.sort_by(|&a, &b| mean[b].total_cmp(&mean[a]));
    ranking[support..].iter().for_each(|&state| mean[state] = 0.0);
    let total: f64 = mean.iter().sum();
    mean.into_iter().map(|weight| weight / total).collect()
}

/// One side of the game, with a row for each choice and a column for each occasion to choose.
struct Player {
    shares: DMatrix<f64>,
    /// What each choice would have saved so far, never counted below 0.
    regrets: DMatrix<f64>,
}

impl Player {
    fn new(choices: usize, occasions: usize) -> Self {
        let shares = DMatrix::from_element(choices, occasions, 1.0 / choices as f64);
        Self { shares, regrets: DMatrix::zeros(choices, occasions) }
    }

    /// Plays each choice in proportion to its regret, as it will be if `costs` come again.
    fn learn(&mut self, costs: &DMatrix<f64>) {
        let choices = costs.nrows();
        let shares = self.shares.as_mut_slice().chunks_mut(choices);
        let regrets = self.regrets.as_mut_slice().chunks_mut(choices);
        vectorized(
            #[inline(always)]
            || {
                for ((shares, regrets), costs) in
                    shares.zip(regrets).zip(costs.as_slice().chunks(choices))
                {
                    let paid = sum_pairs(shares, costs, |share, cost| share * cost);
                    for ((share, regret), cost) in shares.iter_mut().zip(regrets).zip(costs) {
                        *regret = (*regret + (paid - cost)).max(0.0);
                        *share = (*regret + (paid - cost)).max(0.0);
                    }
                    let total = sum_pairs(shares, shares, |share, _| share);
                    if total > 0.0 {
                        shares.iter_mut().for_each(|share| *share /= total);
                    } else {
                        shares.fill(1.0 / choices as f64);
                    }
                }
            },
        );
    }
}
