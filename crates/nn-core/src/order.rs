//! The order in which a learner that goes row by row meets its rows.

use rand::seq::SliceRandom;

use crate::random::{Generator, generator};

/// The order of the rows within an epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RowOrder {
    /// A new random order in each epoch, because sorted rows make a network forget.
    #[default]
    Shuffled,
    /// As they stand in the data.
    Given,
    /// One row of each class in turn. Without classes, as given.
    Interleaved,
}

/// The rows of each epoch, in a [`RowOrder`].
#[derive(Debug)]
pub struct RowSequence {
    rows: Vec<usize>,
    shuffler: Option<Generator>,
}

impl RowSequence {
    /// A sequence over `rows` rows. `classes`, if given, holds each row's class.
    pub fn new(order: RowOrder, rows: usize, classes: Option<&[usize]>, seed: u64) -> Self {
        let rows = match (order, classes) {
            (RowOrder::Interleaved, Some(classes)) => interleave(classes),
            _ => (0..rows).collect(),
        };
        Self { rows, shuffler: (order == RowOrder::Shuffled).then(|| generator(seed)) }
    }

    /// The rows of the next epoch.
    pub fn next_epoch(&mut self) -> &[usize] {
        if let Some(shuffler) = &mut self.shuffler {
            self.rows.shuffle(shuffler);
        }
        &self.rows
    }
}

fn interleave(classes: &[usize]) -> Vec<usize> {
    let mut seen = vec![0usize; classes.iter().max().map_or(0, |last| last + 1)];
    let turn = |(row, &class): (usize, &usize)| {
        seen[class] += 1;
        (seen[class], class, row)
    };
    let mut turns: Vec<_> = classes.iter().enumerate().map(turn).collect();
    turns.sort_unstable();
    turns.into_iter().map(|(_, _, row)| row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaving_takes_one_of_each_class_in_turn() {
        let mut rows = RowSequence::new(RowOrder::Interleaved, 6, Some(&[0, 0, 0, 1, 1, 2]), 0);
        assert_eq!(rows.next_epoch(), [0, 3, 5, 1, 4, 2]);
    }

    #[test]
    fn shuffling_gives_a_new_permutation_in_each_epoch() {
        let mut rows = RowSequence::new(RowOrder::Shuffled, 50, None, 0);
        let mut first = rows.next_epoch().to_vec();
        assert_ne!(first, rows.next_epoch());
        first.sort_unstable();
        assert_eq!(first, (0..50).collect::<Vec<_>>());
    }
}
