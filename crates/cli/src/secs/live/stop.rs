//! Leaving in good order when asked to by a signal.

use anyhow::{Context, Result};
use tercet_hsms::blocking::Runtime;
use tokio::sync::watch;

/// The shell's status for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Catches Ctrl-C and `kill`. A second signal ends the process at once.
pub struct Stop(watch::Receiver<bool>);

impl Stop {
    pub fn catch(runtime: &Runtime) -> Result<Self> {
        let (sender, receiver) = watch::channel(false);
        runtime.wait(async {
            let mut signals = Signals::new().context("cannot catch signals")?;
            tokio::spawn(async move {
                signals.next().await;
                sender.send_replace(true);
                signals.next().await;
                std::process::exit(INTERRUPTED);
            });
            Ok(Self(receiver))
        })
    }

    pub fn is_asked(&self) -> bool {
        *self.0.borrow()
    }

    /// The result of `work`, or `None` if a signal comes first.
    pub async fn unless<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut asked = self.0.clone();
        tokio::select! {
            biased;
            _ = asked.wait_for(|asked| *asked) => None,
            result = work => Some(result),
        }
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
