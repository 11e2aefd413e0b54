use std::fmt;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Arc;

use fearless_simd::Level;

use crate::{Error, ErrorKind, Result};

/// Below this much memory traffic, starting a thread costs more than it saves.
const BYTES_PER_THREAD: u64 = 1 << 20;

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(pub(crate) Level);

impl SimdLevel {
    /// The fastest level.
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// Every level that this CPU can run, the fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![Self(best)];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        levels.extend(
            [
                best.as_avx2().map(Level::Avx2),
                best.as_sse4_2().map(Level::Sse4_2),
                best.as_sse2().map(Level::Sse2),
            ]
            .into_iter()
            .flatten()
            .map(Self),
        );
        #[cfg(feature = "portable")]
        levels.push(Self(Level::fallback()));
        levels.dedup_by_key(|level| level.name());
        levels
    }

    /// `avx512`, `avx2`, `sse4.2`, `sse2`, `neon`, `simd128` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "avx512",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "avx2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "sse4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "sse2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Level::WasmSimd128(_) => "simd128",
            _ => "portable",
        }
    }

    /// Whether a shuffle of bytes is one instruction, and not a loop.
    pub(crate) fn shuffles_bytes(self) -> bool {
        !matches!(self.name(), "sse2" | "portable")
    }
}

type Observer = dyn Fn(u64) -> ControlFlow<()> + Send + Sync;

/// How work is run: threads, SIMD level and an observer. No choice here changes a result.
///
/// The default is the calling thread alone, at the fastest level. Threads live for one call, so
/// forking is safe, and small inputs never start one.
///
/// ```
/// use tercet_semq::{Codec, Config, Engine};
///
/// let engine = Engine::new().with_threads(std::thread::available_parallelism()?);
/// let codec = Codec::new(Config::quant(768, 4)?)?.with_engine(engine);
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine {
    threads: NonZeroUsize,
    simd: SimdLevel,
    observer: Option<Arc<Observer>>,
}

impl Engine {
    /// One thread at the fastest level.
    pub fn new() -> Self {
        Self {
            threads: NonZeroUsize::MIN,
            simd: SimdLevel::best(),
            observer: None,
        }
    }

    /// Uses up to `threads`, the caller's included. It needs the `threads` feature to take effect.
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// Runs the kernels at `simd`.
    pub fn with_simd(self, simd: SimdLevel) -> Self {
        Self { simd, ..self }
    }

    /// Calls `observer` on the calling thread after each block of a pass, with its number of rows.
    /// Returning `Break` ends the call with [`ErrorKind::Cancelled`].
    pub fn with_observer(
        mut self,
        observer: impl Fn(u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// The most threads that a call uses.
    pub fn threads(&self) -> NonZeroUsize {
        self.threads
    }

    /// The level that the kernels run at.
    pub fn simd(&self) -> SimdLevel {
        self.simd
    }

    /// Tells the observer that `rows` more are done, and fails if it asks to stop.
    pub fn advance(&self, rows: u64) -> Result<()> {
        match &self.observer {
            Some(observer) if observer(rows).is_break() => {
                Err(Error::new(ErrorKind::Cancelled, "cancelled"))
            }
            _ => Ok(()),
        }
    }

    /// Runs `produce` on every item, on any thread, and gives the results to `consume` in order, on
    /// the calling thread. It stops at the first error, and holds a few results a thread at most.
    ///
    /// `bytes` is about how much memory the whole job reads and writes.
    pub fn map_in_order<T, U: Send, E>(
        &self,
        bytes: u64,
        items: impl Iterator<Item = T> + Send,
        produce: impl Fn(T) -> U + Sync,
        consume: impl FnMut(U) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.threads_for(bytes) {
            #[cfg(feature = "threads")]
            threads @ 2.. => crate::pipeline::run(threads, items, produce, consume),
            _ => items.map(produce).try_for_each(consume),
        }
    }

    pub(crate) fn threads_for(&self, bytes: u64) -> usize {
        (bytes / BYTES_PER_THREAD).clamp(1, self.threads.get() as u64) as usize
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Engine")
            .field("threads", &self.threads)
            .field("simd", &self.simd.name())
            .finish_non_exhaustive()
    }
}
