//! Runs numbered jobs on scoped threads, with results that do not depend on the thread count.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Result;

/// Applies `work` to every job and returns the results in order, or the first job's error.
///
/// Each of `states` is the scratch space of one thread. The calling thread takes the first, so
/// one state or one job starts no thread; nor does a build without the `threads` feature.
pub fn map<S: Send, J: Send, T: Send>(
    states: &mut [S],
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(&mut S, J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let helpers = if cfg!(feature = "threads") {
        jobs.len().saturating_sub(1)
    } else {
        0
    };
    let (own, others) = states
        .split_first_mut()
        .expect("there is at least one state");
    let queue = Mutex::new(jobs.enumerate());
    let drain = |state: &mut S| -> Vec<(usize, Result<T>)> {
        std::iter::from_fn(|| lock(&queue).next())
            .map(|(number, job)| (number, work(state, job)))
            .collect()
    };
    let mut results = std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |state| {
            std::thread::Builder::new()
                .spawn_scoped(scope, || drain(state))
                .ok()
        };
        let threads: Vec<_> = others.iter_mut().take(helpers).filter_map(spawn).collect();
        let mut results = drain(own);
        for thread in threads {
            results.extend(
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_by_key(|&(number, _)| number);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Locks `mutex`. A panic elsewhere is passed on when its thread is joined, so poison adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes sure of one state for each thread that `jobs` jobs can keep busy.
pub(crate) fn provide<S>(states: &mut Vec<S>, threads: usize, jobs: usize, new: impl FnMut() -> S) {
    let wanted = threads.min(jobs).max(1);
    if states.len() < wanted {
        states.resize_with(wanted, new);
    }
}
