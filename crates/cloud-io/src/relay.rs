//! Work on several threads whose results are taken up in order, while the rest is still being done.

use std::collections::BTreeMap;
use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, MutexGuard};
use std::thread;

use tercet_cloud::Result;
use tercet_cloud::parallel::lock;

/// How many results of each helper may wait for a caller that is slow to take them up.
const BACKLOG: usize = 8;
/// About 0.1 ms.
const SPINS: usize = 4000;

/// Threads, and the places where their results are left, whose memory is used again.
pub(crate) struct Relay<T> {
    threads: usize,
    spare: Mutex<Vec<T>>,
}

/// Taking a job may mean reading a block, which still takes less time than sleeping and waking.
fn lock_soon<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let attempt = |_| {
        mutex
            .try_lock()
            .inspect_err(|_| std::hint::spin_loop())
            .ok()
    };
    (0..SPINS).find_map(attempt).unwrap_or_else(|| lock(mutex))
}

impl<T: Default + Send> Relay<T> {
    pub fn new(threads: usize) -> Self {
        Self {
            threads: threads.max(1),
            spare: Mutex::default(),
        }
    }

    /// Lets `work` do each job on any thread, and `finish` take up the results in order on this
    /// one. The first error in that order ends it. A single job starts no thread.
    pub fn run<J: Send>(
        &self,
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(J, &mut T) -> Result<()> + Sync,
        mut finish: impl FnMut(&mut T) -> Result<()>,
    ) -> Result<()> {
        let mut jobs = jobs.fuse();
        let first: Vec<J> = jobs.by_ref().take(self.threads).collect();
        let helpers = first.len().saturating_sub(1);
        let queue = Mutex::new(first.into_iter().chain(jobs).enumerate());
        let do_next = || {
            let (number, job) = lock_soon(&queue).next()?;
            let mut result = lock(&self.spare).pop().unwrap_or_default();
            Some((number, work(job, &mut result).map(|()| result)))
        };
        thread::scope(|scope| {
            let (sender, receiver) = sync_channel(BACKLOG * helpers);
            for sender in std::iter::repeat_n(sender, helpers) {
                let help =
                    move || std::iter::from_fn(do_next).all(|done| sender.send(done).is_ok());
                // If the system refuses a thread, the others do its share.
                _ = thread::Builder::new().spawn_scoped(scope, help);
            }
            let (mut early, mut turn) = (BTreeMap::new(), 0);
            while let Some((number, result)) = (receiver.try_recv().ok())
                .or_else(do_next)
                .or_else(|| receiver.recv().ok())
            {
                early.insert(number, result);
                while let Some(mut result) = early.remove(&turn).transpose()? {
                    finish(&mut result)?;
                    lock(&self.spare).push(result);
                    turn += 1;
                }
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use tercet_cloud::Error;

    use super::*;

    #[test]
    fn results_and_the_first_error_come_in_order() {
        for threads in [1, 2, 7] {
            let work = |job: u32, result: &mut u32| {
                *result = job;
                match job {
                    ..1000 => Ok(()),
                    _ => Err(Error::invalid(job.to_string())),
                }
            };
            let mut seen = Vec::new();
            let outcome = Relay::new(threads).run(0..2000, work, |result| {
                seen.push(*result);
                Ok(())
            });
            assert_eq!(outcome.unwrap_err().message(), "1000");
            assert!(seen.into_iter().eq(0..1000));
        }
    }
}
