//! A log of every frame, in the form that `trace` writes and `send` replays.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use anyhow::Result;
use jiff::Timestamp;
use tercet_hsms::{Config, Direction, Role, Tap};
use tercet_secs::{Frame, Header};

use crate::secs::input::Site;
use crate::secs::show::Show;
use crate::terminal;

/// The bytes of frames that may wait to be printed. A slow reader must not stall the link.
const MAX_WAITING: usize = 64 << 20;

struct Seen {
    time: Timestamp,
    from_host: bool,
    header: Header,
    body: Vec<u8>,
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    omitted: AtomicUsize,
}

/// Prints on a thread of its own, and finishes when dropped.
pub struct Traffic {
    end: mpsc::Sender<Option<Seen>>,
    printer: Option<JoinHandle<()>>,
}

impl Traffic {
    /// A log on standard error, if one is wanted.
    pub fn if_verbose(verbose: bool, config: &mut Config, site: &Site) -> Result<Option<Self>> {
        let show = verbose.then(|| Show::new(site, false)).transpose()?;
        Ok(show.map(|show| Self::tap(config, show, |text| terminal::note(text))))
    }

    pub fn tap(config: &mut Config, show: Show, print: impl Fn(&str) + Send + 'static) -> Self {
        let (sender, frames) = mpsc::channel();
        let (end, is_host) = (sender.clone(), config.role == Role::Host);
        let backlog = Arc::new(Backlog::default());
        let waiting = Arc::clone(&backlog);
        config.tap = Some(Tap::new(move |direction, frame| {
            if waiting.bytes.load(Relaxed) > MAX_WAITING {
                waiting.omitted.fetch_add(1, Relaxed);
                return;
            }
            waiting
                .bytes
                .fetch_add(size_of::<Seen>() + frame.body.len(), Relaxed);
            // This fails only once the log has finished.
            let _ = sender.send(Some(Seen {
                time: Timestamp::now(),
                from_host: is_host == (direction == Direction::Sent),
                header: frame.header,
                body: frame.body.to_vec(),
            }));
        }));
        let printer = thread::spawn(move || {
            while let Ok(Some(seen)) = frames.recv() {
                print(&describe(&seen, &show));
                backlog
                    .bytes
                    .fetch_sub(size_of::<Seen>() + seen.body.len(), Relaxed);
                if let omitted @ 1.. = backlog.omitted.swap(0, Relaxed) {
                    print(&format!(
                        "// {omitted} frames are not shown: the log was read too slowly\n"
                    ));
                }
            }
        });
        let printer = Some(printer);
        Self { end, printer }
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        let _ = self.end.send(None);
        self.printer.take().map(JoinHandle::join);
    }
}

fn describe(seen: &Seen, show: &Show) -> String {
    let (header, body) = (seen.header, &seen.body[..]);
    let arrow = if seen.from_host { "H->E" } else { "E->H" };
    let prefix = format!("{:.6} {arrow}", seen.time);
    let system = header.system_bytes;
    let mut out = Vec::new();
    // Neither writing to memory nor printing SML can fail.
    let _ = match (Frame { header, body }).message() {
        _ if !header.is_data() => writeln!(out, "// {prefix} {header}; system {system}").is_ok(),
        Err(error) => writeln!(out, "// {prefix} {header} with a bad body: {error}").is_ok(),
        Ok(message) => {
            out.extend(format!("{prefix} ").bytes());
            show.message(&message, Some(header.session_id), &mut out)
                .is_ok()
        }
    };
    String::from_utf8_lossy(&out).into_owned()
}
