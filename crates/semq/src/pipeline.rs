//! A parallel map whose results are consumed in order.
//!
//! SHA-256 is one sequential stream and usually the slowest stage, so the calling thread consumes
//! whenever it can, and produces only when the next result is not ready.

use std::collections::BTreeMap;
use std::iter::{Enumerate, Fuse};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

struct Pipeline<I, U> {
    items: Mutex<Enumerate<Fuse<I>>>,
    queue: Mutex<Queue<U>>,
    result_ready: Condvar,
    room_made: Condvar,
    /// The most items that may be claimed and not yet consumed.
    window: usize,
}

struct Queue<U> {
    results: BTreeMap<usize, U>,
    in_flight: usize,
    waiting_helpers: usize,
    exhausted: bool,
    stopped: bool,
}

pub(crate) fn run<T, U: Send, E>(
    threads: usize,
    items: impl Iterator<Item = T> + Send,
    produce: impl Fn(T) -> U + Sync,
    mut consume: impl FnMut(U) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.min(items.size_hint().1.unwrap_or(usize::MAX));
    let pipeline = Pipeline {
        items: Mutex::new(items.fuse().enumerate()),
        queue: Mutex::new(Queue {
            results: BTreeMap::new(),
            in_flight: 0,
            waiting_helpers: 0,
            exhausted: false,
            stopped: false,
        }),
        result_ready: Condvar::new(),
        room_made: Condvar::new(),
        window: 12 + 2 * threads,
    };
    thread::scope(|scope| {
        let _stop = OnDrop(|| pipeline.stop());
        for _ in 1..threads {
            // If the system has no thread to give, the caller does that share too.
            let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.help(&produce));
        }
        (0..)
            .map_while(|index| pipeline.result(index, &produce))
            .try_for_each(&mut consume)
    })
}

impl<I: Iterator, U> Pipeline<I, U> {
    /// Waits for result `index`, producing others meanwhile. `None` is the end.
    fn result(&self, index: usize, produce: impl Fn(I::Item) -> U) -> Option<U> {
        let mut queue = lock(&self.queue);
        loop {
            if let Some(result) = queue.results.remove(&index) {
                queue.in_flight -= 1;
                // Waking a helper for each free slot would cost the consumer a system call each.
                if queue.waiting_helpers > 0 && queue.in_flight <= self.window / 2 {
                    self.room_made.notify_all();
                }
                return Some(result);
            }
            if queue.stopped || (queue.exhausted && queue.in_flight == 0) {
                return None;
            }
            queue = if !queue.exhausted && queue.in_flight < self.window {
                self.produce_one(queue, &produce)
            } else {
                wait(&self.result_ready, queue)
            };
        }
    }

    fn help(&self, produce: impl Fn(I::Item) -> U) {
        // The caller must not wait for a result that a panic has lost.
        let _stop = OnDrop(|| {
            if thread::panicking() {
                self.stop();
            }
        });
        let mut queue = lock(&self.queue);
        while !queue.stopped && !queue.exhausted {
            if queue.in_flight < self.window {
                queue = self.produce_one(queue, &produce);
                self.result_ready.notify_one();
            } else {
                queue.waiting_helpers += 1;
                queue = wait(&self.room_made, queue);
                queue.waiting_helpers -= 1;
            }
        }
    }

    fn produce_one<'a>(
        &'a self,
        mut queue: MutexGuard<'a, Queue<U>>,
        produce: impl Fn(I::Item) -> U,
    ) -> MutexGuard<'a, Queue<U>> {
        queue.in_flight += 1;
        drop(queue);
        let claimed = lock(&self.items).next();
        let produced = claimed.map(|(index, item)| (index, produce(item)));
        let mut queue = lock(&self.queue);
        if let Some((index, result)) = produced {
            queue.results.insert(index, result);
        } else {
            queue.in_flight -= 1;
            queue.exhausted = true;
        }
        queue
    }

    fn stop(&self) {
        lock(&self.queue).stopped = true;
        self.room_made.notify_all();
        self.result_ready.notify_one();
    }
}

// Poison is ignored: the scope passes the panic on once every thread has stopped.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    signal.wait(guard).unwrap_or_else(PoisonError::into_inner)
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::run;

    #[test]
    fn results_come_in_order_and_producers_stay_near() {
        for threads in [2, 3, 8] {
            let (produced, mut consumed) = (AtomicUsize::new(0), 0);
            let produce = |item| (item, produced.fetch_add(1, Ordering::Relaxed)).0;
            let outcome = run(threads, 0.., produce, |item| {
                assert_eq!(item, consumed);
                consumed += 1;
                assert!(produced.load(Ordering::Relaxed) <= consumed + 12 + 2 * threads);
                if item == 3000 { Err(item) } else { Ok(()) }
            });
            assert_eq!(outcome, Err(3000));
        }
    }

    #[test]
    #[should_panic]
    fn a_panic_reaches_the_caller_instead_of_hanging() {
        let _ = run(4, 0..1000, |item| assert_ne!(item, 500), Ok::<(), ()>);
    }
}
