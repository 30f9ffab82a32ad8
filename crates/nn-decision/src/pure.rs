//! Strategies that never randomise: the list of all, and the minimax one by branch and bound.

use nn_core::kernels::dot;
use nn_core::{check, vectorized};

use crate::problem::{greatest, least, least_by};
use crate::{DecisionError, MAX_TABLE_CELLS, Problem, minimax};

/// The most strategies that [`Problem::pure_strategies`] lists.
pub const MAX_LISTED_STRATEGIES: usize = 100_000;
/// The most outcomes for the best pure strategy. With more than one, states × actions × outcomes
/// must also be within [`MAX_TABLE_CELLS`].
pub const MAX_PURE_OUTCOMES: usize = 1_000;
/// The additions, about a second's worth, after which the search for the best pure strategy gives
/// up. That is enough for any problem of 20 states and a million strategies, and for most that
/// are far larger.
pub const MAX_PURE_WORK: usize = 4_000_000_000;

/// What visiting a branch costs, counted in additions.
const BRANCH_WORK: usize = 40;
/// Risks that differ by this fraction of themselves are equal but for rounding.
const TIE_TOLERANCE: f64 = 1e-13;
/// The weights of one state in the priors that bound a branch; the rest is least favourable.
const LEANINGS: [f64; 3] = [1.0, 0.3, 0.05];

/// A strategy that never randomises.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PureStrategy {
    /// The action after each outcome.
    pub actions: Vec<usize>,
    /// The risk in each state.
    pub risks: Vec<f64>,
}

impl Problem {
    /// All pure strategies in a textbook's order, where the last outcome's action changes fastest.
    pub fn pure_strategies(&self) -> Result<Vec<PureStrategy>, DecisionError> {
        let (actions, outcomes) = (self.actions(), self.outcomes());
        let count = actions.checked_pow(outcomes as u32).filter(|&n| n <= MAX_LISTED_STRATEGIES);
        let count = count.ok_or(DecisionError::TooManyToList { actions, outcomes })?;
        check::at_most("listed risks", MAX_TABLE_CELLS, count.saturating_mul(self.states()))?;
        let numbered = |number: usize| {
            let digit = |outcome| number / actions.pow((outcomes - 1 - outcome) as u32) % actions;
            let actions: Vec<_> = (0..outcomes).map(digit).collect();
            PureStrategy { risks: self.pure_risks(&actions), actions }
        };
        Ok((0..count).map(numbered).collect())
    }

    /// The action after each outcome in an admissible pure strategy of least greatest risk.
    pub(crate) fn pure_minimax(&self) -> Result<Vec<usize>, DecisionError> {
        if self.outcomes() == 1 {
            let worst = |action| greatest(self.losses_of(action));
            let value = worst(least_by(0..self.actions(), worst));
            let tied = (0..self.actions()).filter(|&action| worst(action) == value);
            return Ok(self.best_on_average(tied, self.chances_of(0)).into_iter().collect());
        }
        check::at_most("outcomes for a pure strategy", MAX_PURE_OUTCOMES, self.outcomes())?;
        let cells = self.losses.len().saturating_mul(self.outcomes());
        check::at_most("states × actions × outcomes for a pure strategy", MAX_TABLE_CELLS, cells)?;
        let (_, prior) = minimax::solve(self)?;
        // Risks are measured from a bound below the value, so that a tie is relative to what varies.
        let centred = self.rescaled(self.least_losses().max(), 1.0);
        let actions = Search::run(&centred, &prior).ok_or(DecisionError::PureSearchTooLong {
            actions: self.actions(),
            outcomes: self.outcomes(),
        })?;
        let improved = |(outcome, action)| self.undominated(action, self.chances_of(outcome));
        Ok(actions.into_iter().enumerate().map(improved).collect())
    }
}

/// One action after an outcome.
struct Branch {
    action: usize,
    /// What it adds to each bound, beyond the least that any action adds.
    excess: Vec<f64>,
}

/// The choice after one outcome.
struct Level {
    outcome: usize,
    branches: Vec<Branch>,
    /// Whether the level before has the same likelihoods, so that their order does not matter.
    repeats: bool,
}

/// A depth-first search with a level for each outcome.
///
/// The mean risk under any prior is a bound below the greatest risk, and its least value over the
/// choices still open is a plain sum. A node holds that sum for several priors. The first of them
/// is uniform, and breaks ties in a second search.
struct Search<'a> {
    levels: &'a [Level],
    /// The branch taken at each level.
    path: Vec<usize>,
    best_path: Vec<usize>,
    /// A strategy must keep its greatest risk below this.
    worst_limit: f64,
    /// In the second search, it must also keep its mean risk below this.
    mean_limit: Option<f64>,
    best_worst: f64,
    /// The size of the numbers that the bounds start from.
    size: f64,
    work_left: usize,
}

impl Search<'_> {
    /// Returns the action after each outcome, unless the work runs out.
    fn run(problem: &Problem, prior: &[f64]) -> Option<Vec<usize>> {
        let mut work_left = MAX_PURE_WORK;
        let (levels, root) = plant(problem, prior, &mut work_left)?;
        let mut search = Search {
            levels: &levels,
            path: Vec::new(),
            best_path: Vec::new(),
            worst_limit: f64::INFINITY,
            mean_limit: None,
            best_worst: f64::INFINITY,
            size: greatest(&root).abs(),
            work_left,
        };
        search.descend(&root)?;
        search.worst_limit = search.best_worst + search.rounding(search.best_worst);
        search.mean_limit = Some(f64::INFINITY);
        search.descend(&root)?;
        let mut actions = vec![0; levels.len()];
        for (level, &branch) in levels.iter().zip(&search.best_path) {
            actions[level.outcome] = level.branches[branch].action;
        }
        Some(actions)
    }

    fn rounding(&self, risk: f64) -> f64 {
        TIE_TOLERANCE * (risk.abs() + self.size) + f64::MIN_POSITIVE
    }

    fn descend(&mut self, bounds: &[f64]) -> Option<()> {
        let Some(level) = self.levels.get(self.path.len()) else {
            self.accept(bounds);
            return Some(());
        };
        let first = self.path.last().copied().filter(|_| level.repeats).unwrap_or(0);
        let work = (level.branches.len() - first + 2) * (bounds.len() + BRANCH_WORK);
        self.work_left = self.work_left.checked_sub(work)?;
        let mut open = Vec::new();
        for (index, branch) in level.branches.iter().enumerate().skip(first) {
            let worst = greatest_sum(bounds, &branch.excess);
            if worst < self.worst_limit {
                open.push((worst, bounds[0] + branch.excess[0], index));
            }
        }
        let promise = |&(worst, mean, _): &_| if self.mean_limit.is_some() { mean } else { worst };
        open.sort_by(|a, b| f64::total_cmp(&promise(a), &promise(b)));
        for (worst, mean, index) in open {
            if worst < self.worst_limit && self.mean_limit.is_none_or(|limit| mean < limit) {
                let excess = &level.branches[index].excess;
                self.path.push(index);
                self.descend(&bounds.iter().zip(excess).map(|(a, b)| a + b).collect::<Vec<_>>())?;
                self.path.pop();
            }
        }
        Some(())
    }

    /// Keeps the strategy on the path, whose bounds are exact, and asks for a better one.
    fn accept(&mut self, risks: &[f64]) {
        self.best_path.clone_from(&self.path);
        if self.mean_limit.is_some() {
            self.mean_limit = Some(risks[0] - self.rounding(risks[0]));
        } else {
            self.best_worst = greatest(risks);
            self.worst_limit = self.best_worst - self.rounding(self.best_worst);
        }
    }
}

fn greatest_sum(left: &[f64], right: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || left.iter().zip(right).map(|(a, b)| a + b).fold(f64::NEG_INFINITY, f64::max),
    )
}

/// The levels, likeliest outcome first, and the bounds at the root.
fn plant(
    problem: &Problem,
    prior: &[f64],
    work_left: &mut usize,
) -> Option<(Vec<Level>, Vec<f64>)> {
    let mut outcomes: Vec<_> = (0..problem.outcomes()).collect();
    let weight = |outcome| (greatest(problem.chances_of(outcome)), problem.chances_of(outcome));
    outcomes.sort_by(|&a, &b| weight(b).partial_cmp(&weight(a)).expect("likelihoods are finite"));
    let mut root = vec![0.0; 2 + LEANINGS.len() * problem.states()];
    let mut levels: Vec<Level> = Vec::new();
    for outcome in outcomes {
        let chances = problem.chances_of(outcome);
        let branch = |action| {
            let terms: Vec<_> = problem.risk_terms(outcome, action).collect();
            Branch { action, excess: means_under_priors(&terms, prior) }
        };
        let actions = admissible_actions(problem, chances, work_left)?;
        let mut branches: Vec<_> = actions.into_iter().map(branch).collect();
        for (at, bound) in root.iter_mut().enumerate() {
            let lowest = least(&branches.iter().map(|b| b.excess[at]).collect::<Vec<_>>());
            branches.iter_mut().for_each(|branch| branch.excess[at] -= lowest);
            *bound += lowest;
        }
        let repeats = levels.last().is_some_and(|last| problem.chances_of(last.outcome) == chances);
        levels.push(Level { outcome, branches, repeats });
    }
    Some((levels, root))
}

/// The mean of `terms` under the uniform prior, under `prior`, and under each of its leanings.
fn means_under_priors(terms: &[f64], prior: &[f64]) -> Vec<f64> {
    let mean = dot(terms, prior);
    let mut means = vec![terms.iter().sum::<f64>() / terms.len() as f64, mean];
    for leaning in LEANINGS {
        means.extend(terms.iter().map(|term| leaning * term + (1.0 - leaning) * mean));
    }
    means
}

/// The actions that no other dominates or repeats, in the states that `chances` allows.
fn admissible_actions(
    problem: &Problem,
    chances: &[f64],
    work_left: &mut usize,
) -> Option<Vec<usize>> {
    let mut kept: Vec<usize> = Vec::new();
    for action in 0..problem.actions() {
        *work_left = work_left.checked_sub(kept.len() * (chances.len() + BRANCH_WORK))?;
        if !kept.iter().any(|&other| problem.is_as_good(other, action, chances)) {
            kept.retain(|&other| !problem.is_as_good(action, other, chances));
            kept.push(action);
        }
    }
    Some(kept)
}
