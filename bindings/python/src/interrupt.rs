//! Long calls that release the interpreter and still answer Ctrl-C.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// Taking the interpreter back can cost a 5 ms wait behind another Python thread.
const CHECK_EVERY: Duration = Duration::from_millis(50);

/// Lets work that runs without the interpreter notice a signal.
pub struct Interrupt {
    caller: ThreadId,
    last_check: Mutex<Instant>,
    raised: OnceLock<PyErr>,
}

impl Interrupt {
    /// Whether to stop. Any thread may ask, but only the calling one can run signal handlers, so
    /// it must be among those that do.
    pub fn requested(&self) -> bool {
        if thread::current().id() == self.caller
            && let Ok(mut last_check) = self.last_check.lock()
            && last_check.elapsed() >= CHECK_EVERY
        {
            if let Err(raised) = Python::attach(|py| py.check_signals()) {
                self.raised.get_or_init(|| raised);
            }
            *last_check = Instant::now();
        }
        self.raised.get().is_some()
    }
}

/// Runs `work` without the interpreter. If a signal handler raised meanwhile, its exception
/// replaces the result.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Arc<Interrupt>) -> T + Send,
) -> PyResult<T> {
    let interrupt = Arc::new(Interrupt {
        caller: thread::current().id(),
        last_check: Mutex::new(Instant::now()),
        raised: OnceLock::new(),
    });
    let result = py.detach(|| work(&interrupt));
    match interrupt.raised.get() {
        Some(raised) => Err(raised.clone_ref(py)),
        None => Ok(result),
    }
}
