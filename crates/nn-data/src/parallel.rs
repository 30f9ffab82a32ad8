//! Work on several threads, with results in the order of the jobs.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use nn_core::parallel::map;
use rayon::Scope;

/// Does `jobs.map(work).try_for_each(take)` on all threads, with only a few jobs under way at once.
///
/// A job stays on the thread that drew it, whose cache holds it, and no thread waits for another's
/// work. So `work` may itself be parallel.
pub(crate) fn pipe<J, R: Send, E: Send>(
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> R + Sync,
    mut take: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let pipe = Pipe {
        jobs: Mutex::new(Box::new(jobs.fuse().enumerate())),
        work: &work,
        outlet: Mutex::new(Outlet {
            waiting: BTreeMap::new(),
            due: 0,
            take: Some(&mut take),
            error: None,
        }),
    };
    rayon::scope(|scope| (0..2 * rayon::current_num_threads()).for_each(|_| pipe.start_job(scope)));
    locked(&pipe.outlet).error.take().map_or(Ok(()), Err)
}

struct Pipe<'a, J, R, E> {
    jobs: Mutex<Box<dyn Iterator<Item = (usize, J)> + Send + 'a>>,
    work: &'a (dyn Fn(J) -> R + Sync),
    outlet: Mutex<Outlet<'a, R, E>>,
}

struct Outlet<'a, R, E> {
    /// Results that came before their turn, by the number of their job.
    waiting: BTreeMap<usize, R>,
    due: usize,
    /// Absent while a thread is using it, and after it has failed.
    take: Option<&'a mut (dyn FnMut(R) -> Result<(), E> + Send)>,
    error: Option<E>,
}

impl<J, R: Send, E: Send> Pipe<'_, J, R, E> {
    fn start_job<'s>(&'s self, scope: &Scope<'s>) {
        scope.spawn(|scope| {
            let Some((number, job)) = locked(&self.jobs).next() else { return };
            self.deliver(number, (self.work)(job), scope);
        });
    }

    /// Hands over all results that are due, and starts a job in place of each.
    fn deliver<'s>(&'s self, number: usize, result: R, scope: &Scope<'s>) {
        let mut outlet = locked(&self.outlet);
        outlet.waiting.insert(number, result);
        let Some(take) = outlet.take.take() else { return };
        while let due = outlet.due
            && let Some(result) = outlet.waiting.remove(&due)
        {
            drop(outlet);
            let outcome = take(result);
            outlet = locked(&self.outlet);
            if let Err(error) = outcome {
                return outlet.error = Some(error);
            }
            outlet.due += 1;
            self.start_job(scope);
        }
        outlet.take = Some(take);
    }
}

/// A panic that poisons a lock is passed on when the scope ends.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
