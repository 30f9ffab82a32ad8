//! Parallel work on rows whose result does not depend on the number of threads.
//!
//! Floating-point addition depends on its order. So rows are cut into shares by the shape of the
//! job alone, and the shares' sums are added along one fixed tree.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::LINE_ALIGNMENT;

/// Multiply-adds in the smallest share: about 50 µs, several times the cost of waking a thread.
const SHARE_WORK: usize = 3_000_000;
/// Multiply-adds from which two halves pay, if the second thread is awake and at hand.
const HALVING_WORK: usize = 1_000_000;
const MAX_SHARES: usize = 64;

/// A division of rows into equal shares, each a task for one thread.
#[derive(Debug, Clone, Copy)]
pub struct Shares {
    rows: usize,
    count: usize,
    is_small: bool,
}

impl Shares {
    /// Divides `rows` that cost about `work_per_row` multiply-adds each.
    ///
    /// A share has at least `min_rows`, which should repay the cost of starting and merging its
    /// sum. A small job never starts the thread pool.
    pub fn new(rows: usize, work_per_row: usize, min_rows: usize) -> Self {
        let work = rows.saturating_mul(work_per_row);
        let by_work = (work / SHARE_WORK).max(if work >= HALVING_WORK { 2 } else { 1 });
        let most = by_work.min(rows / min_rows.max(LINE_ALIGNMENT)).clamp(1, MAX_SHARES);
        // A power of two spreads evenly over the usual numbers of cores.
        Self { rows, count: 1 << most.ilog2(), is_small: work < 2 * SHARE_WORK }
    }

    /// The number of shares.
    pub fn count(self) -> usize {
        self.count
    }

    /// The rows of one share.
    pub fn rows(self, share: usize) -> Range<usize> {
        let vectors = self.rows.div_ceil(LINE_ALIGNMENT);
        let edge = |share: usize| (vectors * share / self.count * LINE_ALIGNMENT).min(self.rows);
        edge(share)..edge(share + 1)
    }

    /// Computes `part` on the rows of every share, and merges the results, earlier rows first.
    pub fn reduce<R: Send>(
        self,
        part: impl Fn(Range<usize>) -> R + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> R {
        if self.count != 2 || rayon::current_thread_index().is_some() {
            return reduce_tree(0..self.count, &|share| part(self.rows(share)), &merge);
        }
        // From outside the pool, each hand-over takes a wake-up, which a small job does not repay.
        if self.is_small {
            return merge(part(self.rows(0)), part(self.rows(1)));
        }
        let mut late = None;
        let early = rayon::in_place_scope(|scope| {
            scope.spawn(|_| late = Some(part(self.rows(1))));
            part(self.rows(0))
        });
        merge(early, late.expect("the scope has waited for it"))
    }
}

fn reduce_tree<R: Send>(
    leaves: Range<usize>,
    leaf: &(dyn Fn(usize) -> R + Sync),
    merge: &(dyn Fn(R, R) -> R + Sync),
) -> R {
    if leaves.len() == 1 {
        return leaf(leaves.start);
    }
    let middle = leaves.start + leaves.len() / 2;
    let (early, late) = rayon::join(
        || reduce_tree(leaves.start..middle, leaf, merge),
        || reduce_tree(middle..leaves.end, leaf, merge),
    );
    merge(early, late)
}

/// Runs `work`, while another thread waits actively for tasks from it.
///
/// Learning in batches alternates between a short sum and a short update on one thread. Rayon's
/// threads would fall asleep in each update, and waking one can take longer than its half of a sum.
pub fn with_a_thread_awake<R>(work: impl FnOnce() -> R) -> R {
    /// The wait ends for good after so long without a task, so it can hold nothing up.
    const PATIENCE: Duration = Duration::from_micros(500);
    let owner = rayon::current_thread_index();
    if rayon::current_num_threads() == 1 {
        return work();
    }
    let is_done = AtomicBool::new(false);
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| {
            let mut last_task = Instant::now();
            while rayon::current_thread_index() != owner
                && !is_done.load(Ordering::Relaxed)
                && last_task.elapsed() < PATIENCE
            {
                match rayon::yield_now() {
                    Some(rayon::Yield::Executed) => last_task = Instant::now(),
                    _ => std::hint::spin_loop(),
                }
            }
        });
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

/// The cells from which a pass over them repays waking a thread.
const PARALLEL_CELLS: usize = 1 << 17;

/// The result of `work` for each of `jobs`, which pass over `cells` cells between them.
pub fn map<J: Send, R: Send>(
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

/// Cuts `rows` into consecutive blocks of nearly one size, with at most `most` rows in each.
pub fn blocks(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = rows.len().div_ceil(most).max(1);
    let size = rows.len().div_ceil(count).next_multiple_of(LINE_ALIGNMENT).clamp(1, most);
    rows.clone().step_by(size).map(move |start| start..(start + size).min(rows.end))
}

/// Scratch values that tasks borrow and give back, so that later passes allocate nothing.
#[derive(Debug, Default)]
pub struct Pool<T> {
    /// Each value, with the thread that used it last.
    idle: Mutex<Vec<(Option<usize>, T)>>,
}

impl<T: Default> Pool<T> {
    /// Lends `work` a value that an earlier task on this thread may have used.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        // Another thread's value lies in another core's cache, and would be slow to write.
        let thread = rayon::current_thread_index();
        let own = |idle: &mut Vec<(Option<usize>, T)>| {
            idle.iter().rposition(|(user, _)| *user == thread).map(|at| idle.swap_remove(at).1)
        };
        let mut value = own(&mut idle()).unwrap_or_default();
        let result = work(&mut value);
        idle().push((thread, value));
        result
    }
}

/// Adds `other` to `sums`, element by element.
pub fn add_into(sums: &mut [f64], other: &[f64]) {
    crate::vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(other).for_each(|(sum, term)| *sum += term),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_and_blocks_cover_every_row_once_in_order() {
        for rows in [0, 1, 17, 1_000, 100_003] {
            let listed = Shares::new(rows, 50_000, 100).reduce(
                |share| blocks(share, 96).inspect(|b| assert!(b.len() <= 96)).flatten().collect(),
                |early: Vec<usize>, late| [early, late].concat(),
            );
            assert_eq!(listed, (0..rows).collect::<Vec<_>>());
        }
    }

    #[test]
    fn jobs_that_each_keep_a_thread_awake_do_not_hold_each_other_up() {
        let sum = || Shares::new(128, 50_000, 64).reduce(|rows| rows.sum::<usize>(), |a, b| a + b);
        let job = || with_a_thread_awake(|| (0..200).map(|_| sum()).sum::<usize>());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let wanted = 200 * (127 * 128 / 2);
        assert_eq!((job(), pool.install(|| rayon::join(job, job))), (wanted, (wanted, wanted)));
    }

    #[test]
    fn a_sum_has_the_same_bits_on_any_number_of_threads() {
        let sum_on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let part = |rows: Range<usize>| rows.map(|row| (row as f64).sin()).sum::<f64>();
            pool.install(|| Shares::new(100_000, 10_000, 1).reduce(part, |a, b| a + b)).to_bits()
        };
        assert_eq!([sum_on(2), sum_on(7)], [sum_on(1); 2]);
    }
}
