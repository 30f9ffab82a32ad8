//! Work on several threads, with results in the order of the jobs.

use rayon::prelude::*;

/// The cells from which a pass over them repays waking a thread.
const PARALLEL_CELLS: usize = 1 << 17;

/// The result of `work` for each of `jobs`, which pass over `cells` cells between them.
pub(crate) fn map<J: Send, R: Send>(
    jobs: impl Iterator<Item = J>,
    cells: usize,
    work: impl Fn(J) -> R + Sync + Send,
) -> Vec<R> {
    if cells < PARALLEL_CELLS {
        return jobs.map(work).collect();
    }
    let jobs: Vec<_> = jobs.collect();
    // Columns differ in cost, so a thread takes few at a time.
    let batch = jobs.len().div_ceil(64).max(1);
    jobs.into_par_iter().with_max_len(batch).map(work).collect()
}
