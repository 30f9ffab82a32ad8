//! The edges that leave a vertex: the inverse of the simplex basis, as directions among priors.

use nn_core::kernels::dot;
use nn_core::vectorized;

use super::game::add_scaled;

/// A change of the prior, as `(state, move)` pairs.
pub(super) type Direction = Vec<(usize, f64)>;

/// One of the equations that fix a vertex.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Constraint {
    /// This state's probability stays where it is.
    Pinned(usize),
    /// This action costs as much as the outcome's leading one. `size` is the most by which the two
    /// differ in any state's risk.
    Tie { outcome: usize, action: usize, size: f64 },
}

/// An edge for each constraint: the direction that raises it at rate 1, and keeps the others and
/// the sum of the probabilities as they are.
///
/// A pinned state moves along its own edge alone, so only the free states' moves are stored.
pub(super) struct Edges {
    pub(super) constraints: Vec<Constraint>,
    pub(super) squared_lengths: Vec<f64>,
    /// The states that are not pinned.
    pub(super) free: Vec<usize>,
    /// For each free state, its move along every edge.
    moves: Vec<Vec<f64>>,
}

impl Edges {
    /// The edges where all of `states` but one are pinned.
    pub(super) fn new(states: usize, free: usize) -> Self {
        Self {
            constraints: (0..states).filter(|&s| s != free).map(Constraint::Pinned).collect(),
            squared_lengths: vec![2.0; states - 1],
            free: vec![free],
            moves: vec![vec![-1.0; states - 1]],
        }
    }

    /// One unit along `edge`, with the free states first.
    pub(super) fn direction(&self, edge: usize) -> Direction {
        let free = self.free.iter().zip(&self.moves).map(|(&state, moves)| (state, moves[edge]));
        match self.constraints[edge] {
            Constraint::Pinned(state) => free.chain([(state, 1.0)]).collect(),
            Constraint::Tie { .. } => free.collect(),
        }
    }

    /// The rate at which `Σₛ π(s)·function[s]` changes along each edge.
    pub(super) fn rates_of(&self, function: &[f64]) -> Vec<f64> {
        let own = |constraint: &Constraint| match *constraint {
            Constraint::Pinned(state) => function[state],
            Constraint::Tie { .. } => 0.0,
        };
        let mut rates: Vec<f64> = self.constraints.iter().map(own).collect();
        for (&state, moves) in self.free.iter().zip(&self.moves) {
            if function[state] != 0.0 {
                add_scaled(&mut rates, function[state], moves);
            }
        }
        rates
    }

    /// Adds `Σ amounts[e]·(edge e) + extra(state)` to the free states' moves along `edge`.
    pub(super) fn adjust(&mut self, edge: usize, amounts: &[f64], extra: impl Fn(usize) -> f64) {
        let (mut length, pinned) = (0.0, self.constraints[edge].own_move());
        for (&state, moves) in self.free.iter().zip(&mut self.moves) {
            moves[edge] += dot(moves, amounts) + extra(state);
            length += moves[edge] * moves[edge];
        }
        self.squared_lengths[edge] = length + pinned;
    }

    /// Puts `entering` in the place of the constraint of `edge`, by one Gauss–Jordan step.
    ///
    /// `rates` are the entering constraint's along the old edges. `slopes`, those of any other
    /// function, are carried over to the new edges.
    pub(super) fn exchange(
        &mut self,
        edge: usize,
        entering: Constraint,
        mut rates: Vec<f64>,
        slopes: &mut [f64],
    ) {
        if let Constraint::Pinned(state) = std::mem::replace(&mut self.constraints[edge], entering)
        {
            self.free.push(state);
            self.moves.push((0..rates.len()).map(|other| f64::from(other == edge)).collect());
        }
        if let Some(slot) = self.free.iter().position(|&s| entering == Constraint::Pinned(s)) {
            self.free.swap_remove(slot);
            self.moves.swap_remove(slot);
        }
        // With the old entry taken out, a rate of −1 makes the loop below write the new one.
        let pivot = std::mem::replace(&mut rates[edge], -1.0);
        let slope = std::mem::take(&mut slopes[edge]) / pivot;
        add_scaled(slopes, -slope, &rates);
        self.squared_lengths = self.constraints.iter().map(|c| c.own_move()).collect();
        vectorized(
            #[inline(always)]
            || {
                // Backwards, to start with the rows that `rates_of` left in the cache.
                for moves in self.moves.iter_mut().rev() {
                    let factor = std::mem::take(&mut moves[edge]) / pivot;
                    let cells = moves.iter_mut().zip(&rates).zip(&mut self.squared_lengths);
                    for ((cell, rate), length) in cells {
                        *cell -= factor * rate;
                        *length += *cell * *cell;
                    }
                }
            },
        );
    }
}

impl Constraint {
    /// The part of an edge that [`Edges`] does not store.
    fn own_move(self) -> f64 {
        f64::from(matches!(self, Self::Pinned(_)))
    }
}
