//! Which vector instructions the codec uses.

use std::sync::Mutex;

use fearless_simd::Level;

use crate::parallel::lock;
use crate::{Error, Result};

static HELD: Mutex<Option<Level>> = Mutex::new(None);

/// Holds the whole process's readers and writers, from the next one made, to the vector
/// instructions called `name`: `best`, or on x86-64 `avx2`, `sse4.2` or `sse2`.
///
/// The bytes are the same at every level, so this is for measuring.
pub fn hold_simd(name: &str) -> Result<()> {
    let levels = available();
    let Some(&(_, level)) = levels.iter().find(|(known, _)| *known == name) else {
        let names = Vec::from_iter(levels.iter().map(|(known, _)| known));
        let message = format!("there is no SIMD level {name:?}; this CPU has {names:?}");
        return Err(Error::invalid(message));
    };
    *lock(&HELD) = Some(level);
    Ok(())
}

/// The level to work at.
pub(crate) fn current() -> Level {
    lock(&HELD).unwrap_or_else(Level::new)
}

/// Every level that this CPU has, best first, with its name.
pub(crate) fn available() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let levels = [
        ("best", Some(best)),
        #[cfg(target_arch = "x86_64")]
        ("avx2", best.as_avx2().map(Level::Avx2)),
        #[cfg(target_arch = "x86_64")]
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        #[cfg(target_arch = "x86_64")]
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    let present = |(name, level): (_, Option<_>)| Some((name, level?));
    levels.into_iter().filter_map(present).collect()
}
