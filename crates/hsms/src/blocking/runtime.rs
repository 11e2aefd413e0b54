//! A runtime that the waiting thread drives itself.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use tokio::runtime::{Builder, EnterGuard, Handle};
use tokio::sync::Notify;

use crate::error::{Error, error};

/// How long the sockets may go unwatched before the keeper steps in.
const GRACE: Duration = Duration::from_millis(2);

/// Runs links for code that is not async. The other types here each own one.
///
/// A thread that waits does the socket's work itself, because handing each message to another
/// thread would add two wake-ups to a round trip. When nobody waits, a keeper thread takes over,
/// so link tests are answered however busy the application is.
pub struct Runtime(Arc<Engine>);

struct Engine {
    runtime: tokio::runtime::Runtime,
    /// How often any thread has run out of work and looked at the sockets.
    turns: Arc<AtomicU64>,
    step_aside: Notify,
    stopped: AtomicBool,
}

impl Runtime {
    /// Starts the keeper thread.
    pub fn new() -> Result<Self, Error> {
        let failed = |error| error!(Connect, "cannot start a runtime: {error}");
        let turns = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&turns);
        let runtime = Builder::new_current_thread()
            .enable_all()
            .on_thread_park(move || _ = counter.fetch_add(1, Ordering::Relaxed))
            .build();
        let engine = Arc::new(Engine {
            runtime: runtime.map_err(failed)?,
            turns,
            step_aside: Notify::new(),
            stopped: AtomicBool::new(false),
        });
        let kept = Arc::clone(&engine);
        let keeper = thread::Builder::new().name("tercet-hsms".into());
        keeper.spawn(move || kept.keep()).map_err(failed)?;
        Ok(Self(engine))
    }

    /// Runs `future` to its end. Any number of threads may wait at once.
    ///
    /// # Panics
    /// Inside async code.
    pub fn wait<F: Future>(&self, future: F) -> F::Output {
        let mut future = pin!(future);
        // Most calls in a burst need not wait, and taking over the runtime costs more than they do.
        // Inside async code, going on gives the same panic whether or not this one would wait.
        if Handle::try_current().is_err()
            && let Poll::Ready(output) = self.poll(&mut future, Waker::noop())
        {
            return output;
        }
        let mut driving = false;
        self.0.runtime.block_on(poll_fn(|context| {
            let poll = future.as_mut().poll(context);
            if poll.is_pending() && !std::mem::replace(&mut driving, true) {
                self.0.step_aside.notify_one();
            }
            poll
        }))
    }

    /// Runs `future` for at most `limit`, and gives `None` if that was not enough.
    pub fn wait_for<F: Future>(&self, limit: Duration, future: F) -> Option<F::Output> {
        self.wait(async { tokio::time::timeout(limit, future).await.ok() })
    }

    /// Polls `future` once on behalf of another event loop, which `waker` wakes.
    pub fn poll<F: Future + Unpin>(&self, future: &mut F, waker: &Waker) -> Poll<F::Output> {
        let _inside: EnterGuard<'_> = self.0.runtime.enter();
        pin!(future).poll(&mut Context::from_waker(waker))
    }
}

impl Engine {
    fn keep(&self) {
        while !self.stopped.load(Ordering::Acquire) {
            let seen = self.turns.load(Ordering::Relaxed);
            thread::sleep(GRACE);
            // If a caller is in a long wait, this queues behind it and costs nothing meanwhile.
            if self.turns.load(Ordering::Relaxed) == seen {
                self.runtime.block_on(self.step_aside.notified());
            }
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.0.stopped.store(true, Ordering::Release);
        self.0.step_aside.notify_one();
    }
}
