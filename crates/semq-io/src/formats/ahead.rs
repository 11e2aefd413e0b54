//! Decompression on several threads, for formats whose rows cannot be told apart before it.
//!
//! A source gives its batches to one thread at a time. So it also gives out batches without rows,
//! whose work is to decompress a piece of the file that it will soon need.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::guard::guarded;
use crate::Result;
use crate::source::{Pending, pending};

/// The pieces that are read ahead are in memory together, so no further one is taken beyond this.
const MOST_BYTES: u64 = 128 << 20;
/// Batches are collected in order, so one that takes long stalls the threads behind it. Larger
/// pieces than this wait until there is nothing else to do, and then start together.
const BRIEF_BYTES: u64 = 4 << 20;

/// A piece of a file, which the first thread to get to it reads.
pub(super) struct Piece<T> {
    bytes: u64,
    stage: Mutex<Stage<T>>,
}

/// The work until it is done, and then its result.
struct Stage<T> {
    work: Option<Box<dyn FnOnce() -> Result<T> + Send>>,
    result: Option<Result<T>>,
}

impl<T> Piece<T> {
    /// `bytes` is about the size of what `read` returns.
    pub fn new(bytes: u64, read: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self {
            bytes,
            stage: Mutex::new(Stage {
                work: Some(Box::new(read)),
                result: None,
            }),
        }
    }

    /// Reads the piece, or waits for the thread that does.
    fn read(&self, format: &str) -> MutexGuard<'_, Stage<T>> {
        let mut stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(work) = stage.work.take() {
            stage.result = Some(guarded(format, work));
        }
        stage
    }

    fn is_read(&self) -> bool {
        self.stage
            .try_lock()
            .is_ok_and(|stage| stage.result.is_some())
    }
}

/// A file's pieces in order.
pub(super) struct ReadAhead<T> {
    format: &'static str,
    threads: usize,
    later: Box<dyn Iterator<Item = Piece<T>> + Send>,
    next: VecDeque<Arc<Piece<T>>>,
    /// How many of `next` have been given to a thread.
    given: usize,
}

impl<T: Send + 'static> ReadAhead<T> {
    pub fn new(
        format: &'static str,
        threads: usize,
        pieces: impl Iterator<Item = Piece<T>> + Send + 'static,
    ) -> Self {
        Self {
            format,
            threads,
            later: Box::new(pieces),
            next: VecDeque::new(),
            given: 0,
        }
    }

    /// A batch without rows that reads a piece, if it is time for one.
    pub fn errand(&mut self) -> Option<Pending> {
        if self.given == self.next.len() {
            let bytes: u64 = self.next.iter().map(|piece| piece.bytes).sum();
            if self.given >= 2 * (self.threads - 1) || bytes >= MOST_BYTES {
                return None;
            }
            self.next.push_back(Arc::new(self.later.next()?));
        }
        let (piece, format) = (Arc::clone(&self.next[self.given]), self.format);
        if piece.bytes > BRIEF_BYTES && self.next[0].is_read() {
            return None;
        }
        self.given += 1;
        Some(pending(move |_| {
            drop(piece.read(format));
            Ok(())
        }))
    }

    pub fn next(&mut self) -> Result<Option<T>> {
        self.given = self.given.saturating_sub(1);
        let piece = (self.next.pop_front()).or_else(|| self.later.next().map(Arc::new));
        let result = piece.and_then(|piece| piece.read(self.format).result.take());
        result.transpose()
    }
}
