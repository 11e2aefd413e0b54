//! Events that wait for the application, bounded by the memory that they take.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use tercet_secs::Item;
use tokio::sync::Notify;

use crate::error::{Error, error};

/// Warnings that may wait, and the memory of the peer's messages in them. Further ones are counted,
/// so that a garbled peer cannot fill the queue.
const MAX_WARNINGS: usize = 1000;
const MAX_WARNING_BYTES: usize = 1 << 20;

/// Nothing here is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// About how many bytes an item holds on the heap.
pub(crate) fn footprint(item: &Item) -> usize {
    match item.as_list() {
        Some(children) => size_of_val(children) + children.iter().map(footprint).sum::<usize>(),
        None => item.as_bytes().map_or(0, <[u8]>::len),
    }
}

enum Entry<T> {
    Event(T, usize),
    Warning(Error, usize),
}

struct Contents<T> {
    entries: VecDeque<Entry<T>>,
    bytes: usize,
    warnings: usize,
    warning_bytes: usize,
    omitted: u64,
    ended: bool,
    producer: Option<Waker>,
}

pub(crate) struct Queue<T> {
    contents: Mutex<Contents<T>>,
    filled: Notify,
    limit: usize,
    warning: fn(Error) -> T,
}

impl<T> Queue<T> {
    pub fn new(limit: usize, warning: fn(Error) -> T) -> Self {
        let contents = Mutex::new(Contents {
            entries: VecDeque::new(),
            bytes: 0,
            warnings: 0,
            warning_bytes: 0,
            omitted: 0,
            ended: false,
            producer: None,
        });
        Self {
            contents,
            filled: Notify::new(),
            limit,
            warning,
        }
    }

    /// Whether the producer may go on. If not, it is woken when it may.
    pub fn has_room(&self, producer: &Waker) -> bool {
        let mut contents = lock(&self.contents);
        if contents.bytes >= self.limit {
            contents.producer = Some(producer.clone());
        }
        contents.bytes < self.limit
    }

    /// Adds an event that holds `heap` bytes. It is never refused: ask for room beforehand.
    pub fn push(&self, event: T, heap: usize) {
        let size = size_of::<Entry<T>>() + heap;
        self.add(|contents| {
            contents.bytes += size;
            contents.entries.push_back(Entry::Event(event, size));
        });
    }

    pub fn warn(&self, warning: Error) {
        let answer = warning.answer().and_then(|answer| answer.body.as_ref());
        let size = answer.map_or(0, footprint);
        self.add(|contents| {
            if contents.warnings < MAX_WARNINGS && contents.warning_bytes < MAX_WARNING_BYTES {
                contents.warnings += 1;
                contents.warning_bytes += size;
                contents.entries.push_back(Entry::Warning(warning, size));
            } else {
                contents.omitted += 1;
            }
        });
    }

    /// Says that nothing more will come. What waits can still be taken.
    pub fn end(&self) {
        self.add(|contents| contents.ended = true);
    }

    fn add(&self, change: impl FnOnce(&mut Contents<T>)) {
        let mut contents = lock(&self.contents);
        let was_empty = contents.entries.is_empty();
        change(&mut contents);
        drop(contents);
        if was_empty {
            self.filled.notify_waiters();
        }
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.contents).entries.is_empty()
    }

    fn try_pop(&self) -> Option<T> {
        let mut contents = lock(&self.contents);
        match contents.entries.pop_front() {
            Some(Entry::Event(event, size)) => {
                contents.bytes -= size;
                if contents.bytes < self.limit
                    && let Some(producer) = contents.producer.take()
                {
                    producer.wake();
                }
                Some(event)
            }
            Some(Entry::Warning(warning, size)) => {
                contents.warnings -= 1;
                contents.warning_bytes -= size;
                if contents.warnings == 0 && contents.omitted > 0 {
                    let count = std::mem::take(&mut contents.omitted);
                    let summary = error!(Limit, "{count} more warnings came and were not kept");
                    contents.warnings = 1;
                    contents.entries.push_front(Entry::Warning(summary, 0));
                }
                Some((self.warning)(warning))
            }
            None => None,
        }
    }

    /// The next event, or `None` after the end. Cancelling it loses nothing.
    pub async fn pop(&self) -> Option<T> {
        if let Some(event) = self.try_pop() {
            return Some(event);
        }
        loop {
            let filled = pin!(self.filled.notified());
            let ended = lock(&self.contents).ended;
            match self.try_pop() {
                None if !ended => filled.await,
                event => return event,
            }
        }
    }
}
