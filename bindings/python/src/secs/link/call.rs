//! A Rust future that a thread can wait for, or an asyncio loop can poll.
//!
//! The link's own thread never takes the interpreter, so busy Python code cannot stall it.

use std::io::Write;
use std::net::TcpStream;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Wake, Waker};
use std::time::{Duration, Instant};

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyRuntimeError, PyTimeoutError};
use pyo3::prelude::*;
use tercet_hsms::Error;
use tercet_hsms::blocking::Runtime;

use super::convert::{exception, seconds};

/// How often a waiting thread looks for Ctrl-C.
const SLICE: Duration = Duration::from_millis(50);

type Object = PyResult<Py<PyAny>>;
/// Makes the Python result, once the interpreter is held again.
type Finish = Box<dyn FnOnce(Python<'_>) -> Object + Send>;
type Work = Pin<Box<dyn Future<Output = Finish> + Send>>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A link's runtime, and the process that its thread lives in.
#[derive(Clone)]
pub struct Engine {
    runtime: Arc<Runtime>,
    process: u32,
}

impl Engine {
    pub fn new() -> PyResult<Self> {
        Ok(Self {
            runtime: Arc::new(Runtime::new().map_err(exception)?),
            process: std::process::id(),
        })
    }

    pub fn runtime(&self) -> PyResult<&Runtime> {
        if self.process != std::process::id() {
            return Err(PyRuntimeError::new_err(
                "a link cannot be used after fork: open one in this process",
            ));
        }
        Ok(&self.runtime)
    }

    /// A call whose result converts by itself.
    pub fn call<T>(&self, work: impl Future<Output = Result<T, Error>> + Send + 'static) -> Call
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        self.call_then(work, |py, value| value.into_py_any(py))
    }

    pub fn call_then<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
        convert: impl FnOnce(Python<'_>, T) -> Object + Send + 'static,
    ) -> Call {
        let work = async move {
            let result = work.await;
            Box::new(move |py: Python<'_>| convert(py, result.map_err(exception)?)) as Finish
        };
        Call {
            work: Mutex::new(Some(Box::pin(work))),
            engine: self.clone(),
        }
    }
}

/// An operation that runs while it is waited for or polled.
#[pyclass(module = "tercet._native.hsms", frozen, generic)]
pub struct Call {
    work: Mutex<Option<Work>>,
    engine: Engine,
}

impl Call {
    fn take(&self) -> PyResult<Work> {
        let taken = || PyRuntimeError::new_err("this result has already been taken");
        lock(&self.work).take().ok_or_else(taken)
    }
}

#[pymethods]
impl Call {
    /// Wait without the interpreter. Running out of time or Ctrl-C cancels the operation.
    #[pyo3(signature = (timeout=None))]
    fn wait(&self, py: Python<'_>, timeout: Option<f64>) -> Object {
        let (runtime, mut work) = (self.engine.runtime()?, self.take()?);
        let limit = timeout.map_or(Ok(Duration::MAX), |time| seconds("timeout", time))?;
        let start = Instant::now();
        loop {
            let left = limit.saturating_sub(start.elapsed());
            if let Some(finish) = py.detach(|| runtime.wait_for(left.min(SLICE), &mut work)) {
                return finish(py);
            }
            py.check_signals()?;
            if left <= SLICE {
                return Err(PyTimeoutError::new_err(format!(
                    "nothing came in {limit:?}"
                )));
            }
        }
    }

    /// The result in a tuple, or `None`, in which case `bell` will ring with `token`.
    fn poll(&self, py: Python<'_>, bell: &Bell, token: u64) -> PyResult<Option<(Py<PyAny>,)>> {
        let (runtime, mut work) = (self.engine.runtime()?, self.take()?);
        let waker = Waker::from(Arc::new(Pull(Arc::clone(&bell.0), token)));
        match runtime.poll(&mut work, &waker) {
            Poll::Ready(finish) => Ok(Some((finish(py)?,))),
            Poll::Pending => {
                *lock(&self.work) = Some(work);
                Ok(None)
            }
        }
    }

    /// Give up the operation.
    fn cancel(&self) {
        lock(&self.work).take();
    }
}

/// Wakes an event loop by writing to a socket that it watches.
#[pyclass(module = "tercet._native.hsms", frozen)]
pub struct Bell(Arc<Ring>);

struct Ring {
    socket: TcpStream,
    tokens: Mutex<Vec<u64>>,
}

struct Pull(Arc<Ring>, u64);

impl Wake for Pull {
    fn wake(self: Arc<Self>) {
        let mut tokens = lock(&self.0.tokens);
        tokens.push(self.1);
        let is_first = tokens.len() == 1;
        drop(tokens);
        if is_first {
            // This fails only when the loop has gone.
            let _ = (&self.0.socket).write(&[0]);
        }
    }
}

#[pymethods]
impl Bell {
    /// Take over one end of a `socket.socketpair()`.
    #[new]
    fn new(socket: &Bound<'_, PyAny>) -> PyResult<Self> {
        let raw = socket.call_method0("detach")?.extract()?;
        #[cfg(unix)]
        // SAFETY: `detach` has given up the descriptor, which is that of an open stream socket.
        let socket = unsafe { std::os::fd::FromRawFd::from_raw_fd(raw) };
        #[cfg(windows)]
        // SAFETY: as above.
        let socket = unsafe { std::os::windows::io::FromRawSocket::from_raw_socket(raw) };
        let tokens = Mutex::default();
        Ok(Self(Arc::new(Ring { socket, tokens })))
    }

    /// The tokens that have rung since the last time.
    fn take(&self) -> Vec<u64> {
        std::mem::take(&mut lock(&self.0.tokens))
    }
}
