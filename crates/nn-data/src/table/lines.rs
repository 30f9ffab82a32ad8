//! The line of the file that each row came from.

/// Stores only the rows whose line does not follow from the rows before.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Lines {
    runs: Vec<Run>,
    rows: usize,
}

/// Rows at even steps, such as every line or, in a double-spaced file, every other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Run {
    first_row: usize,
    first_line: u64,
    step: u64,
}

impl Run {
    fn line(&self, row: usize) -> u64 {
        self.first_line + (row - self.first_row) as u64 * self.step
    }
}

impl Lines {
    pub(crate) fn consecutive(rows: usize) -> Self {
        Self { runs: vec![Run { first_row: 0, first_line: 1, step: 1 }], rows }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn line(&self, row: usize) -> u64 {
        self.runs[self.runs.partition_point(|run| run.first_row <= row) - 1].line(row)
    }

    #[inline]
    pub(crate) fn push(&mut self, line: u64) {
        match self.runs.last_mut() {
            Some(run) if run.line(self.rows) == line => {}
            Some(run) if run.first_row + 1 == self.rows => run.step = line - run.first_line,
            _ => self.runs.push(Run { first_row: self.rows, first_line: line, step: 1 }),
        }
        self.rows += 1;
    }

    pub(crate) fn pop(&mut self) {
        self.rows -= 1;
    }

    pub(crate) fn append(&mut self, later: &Self) {
        let shifted = |run: &Run| Run { first_row: run.first_row + self.rows, ..*run };
        self.runs.extend(later.runs.iter().map(shifted));
        self.rows += later.rows;
    }
}
