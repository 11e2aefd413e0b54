//! `tercet.semq`.

mod arguments;
mod cluster;
mod codec;
mod config;
mod diff;
mod encoder;
mod encoding;
mod errors;
mod floor;
mod gate;
mod ids;
mod sources;

use std::ops::ControlFlow;
use std::sync::Arc;

use pyo3::prelude::*;
use tercet_semq::{Engine, SimdLevel};

use crate::interrupt::interruptible;
use crate::threads;

/// Less than this is done within some tens of microseconds, so it need not release the interpreter.
const BRIEF_WORK_BYTES: usize = 32 << 10;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BACKEND", SimdLevel::best().name())?;
    module.add_class::<config::CodecConfig>()?;
    module.add_class::<codec::Codec>()?;
    module.add_class::<encoder::Encoder>()?;
    module.add_class::<encoding::Encoding>()?;
    module.add_class::<diff::Diff>()?;
    module.add_class::<floor::Floor>()?;
    module.add_function(wrap_pyfunction!(sources::encode, module)?)?;
    module.add_function(wrap_pyfunction!(sources::encode_to, module)?)?;
    module.add_function(wrap_pyfunction!(sources::normalize, module)?)?;
    module.add_function(wrap_pyfunction!(gate::gate, module)?)?;
    cluster::register(module)
}

/// [`on_engine`] for work on so many `bytes`. A few rows take less time than its preparations.
fn on_engine_for<T: Send>(
    py: Python<'_>,
    bytes: usize,
    work: impl FnOnce(Engine) -> T + Send,
) -> PyResult<T> {
    match bytes {
        ..BRIEF_WORK_BYTES => Ok(work(Engine::new())),
        _ => on_engine(py, work),
    }
}

/// Runs `work` without the interpreter, on an engine that stops at Ctrl-C.
fn on_engine<T: Send>(py: Python<'_>, work: impl FnOnce(Engine) -> T + Send) -> PyResult<T> {
    interruptible(py, |interrupt| {
        let interrupt = Arc::clone(interrupt);
        let observer = move |_| match interrupt.requested() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        work(
            Engine::new()
                .with_threads(threads::count())
                .with_observer(observer),
        )
    })
}
