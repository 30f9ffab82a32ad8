//! What the user should know of the rows that were answered.

use nn_data::{Flags, Table};

use crate::summary::{counted, listed, whole};
use crate::{Learner, Model};

/// The lines of some rows. Answers pasted beside the table would be shifted after a gap.
#[derive(Clone, Copy)]
pub(super) struct Alignment {
    first_line: u64,
    last_line: u64,
    /// The first line between two rows that starts none.
    first_gap: Option<u64>,
}

impl Alignment {
    pub(super) fn of(block: &Table) -> Self {
        let (rows, first_line) = (block.rows(), block.line(0));
        let last_line = block.line(rows - 1);
        let suspects = if last_line - first_line < rows as u64 { 0 } else { rows };
        let gap = (0..suspects).zip(first_line..).find(|&(row, line)| block.line(row) != line);
        Self { first_line, last_line, first_gap: gap.map(|(_, line)| line) }
    }

    pub(super) fn followed_by(self, later: Self) -> Self {
        let between = Some(self.last_line + 1).filter(|&line| line != later.first_line);
        let first_gap = self.first_gap.or(between).or(later.first_gap);
        Self { first_gap, last_line: later.last_line, ..self }
    }

    pub(super) fn remark(self) -> Option<String> {
        let line = self.first_gap?;
        Some(format!(
            "line {line} is empty or starts no row, so later answers do not line up with the \
             file's lines; --keep copies columns beside them"
        ))
    }
}

/// Flagged rows and cells, over all blocks.
#[derive(Default)]
pub(crate) struct Tally {
    rows: usize,
    /// For filled and then for out-of-range cells: the rows that have any, and each column's count.
    kinds: [(usize, Vec<usize>); 2],
}

impl Tally {
    pub(crate) fn add(&mut self, flags: &Flags) {
        self.rows += flags.filled.len();
        let found = [
            (&flags.filled, &flags.filled_by_column),
            (&flags.out_of_range, &flags.out_of_range_by_column),
        ];
        for ((rows, columns), (by_row, by_column)) in self.kinds.iter_mut().zip(found) {
            *rows += by_row.iter().filter(|&&flag| flag).count();
            columns.resize(by_column.len(), 0);
            columns.iter_mut().zip(by_column).for_each(|(sum, count)| *sum += count);
        }
    }

    pub(crate) fn remarks(&self, model: &Model) -> Vec<String> {
        let remark = |((rows, columns), what): (&(usize, Vec<usize>), &str)| {
            let at_fault =
                model.schema.column_names().zip(columns).filter(|&(_, &count)| count > 0);
            let names = listed(at_fault.map(|(name, &count)| format!("{name} ({})", whole(count))));
            (*rows > 0).then(|| {
                format!("{what} in {} of {}: {names}", whole(*rows), counted(self.rows, "row"))
            })
        };
        // A memory's inputs are meant to be damaged.
        let kinds =
            if matches!(model.learner(), Learner::Hopfield(_)) { &[] } else { &self.kinds[..] };
        kinds
            .iter()
            .zip(["missing inputs", "inputs outside the range of training"])
            .filter_map(remark)
            .collect()
    }
}
