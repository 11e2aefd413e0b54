//! A link's settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tercet_secs::{Frame, Header};

use crate::error::{Error, error};

/// Which side of the conversation this is. Either may connect or listen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The factory's side.
    Host,
    /// The tool's side, which checks device ids and sends stream 9 reports.
    Equipment,
}

/// A link's settings. Start from [`Config::host`] or [`Config::equipment`].
///
/// ```
/// use std::time::Duration;
/// use tercet_hsms::Config;
///
/// let config = Config { device_id: 1, t3: Duration::from_secs(10), ..Config::host() };
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    /// Host or equipment.
    pub role: Role,
    /// The session id of data messages, 0 to 32767. Both sides must use the same. Default 0.
    pub device_id: u16,
    /// The wait for a reply, and for a peer that takes no bytes. Default 45 s.
    pub t3: Duration,
    /// The pause between attempts to connect. Default 10 s.
    pub t5: Duration,
    /// The wait for a TCP connection, a Select.rsp or a Linktest.rsp. Default 5 s.
    pub t6: Duration,
    /// The wait for a connected peer to select. Default 10 s.
    pub t7: Duration,
    /// The longest gap between the bytes of one frame. Default 5 s.
    pub t8: Duration,
    /// The silence after which the link is tested, or `None` for never. Default 30 s.
    pub linktest: Option<Duration>,
    /// The most bytes in a frame's header and body, either way. Default 32 MiB.
    pub max_frame: usize,
    /// The most requests that may be open; the next waits for room. Default 10,000.
    pub max_open: usize,
    /// The memory that messages may take while they wait to be received. When it is used up the
    /// link stops reading, so that the peer waits and nothing is lost. Default 64 MiB.
    pub max_queue: usize,
    /// Sees every frame, for logging.
    pub tap: Option<Tap>,
}

impl Config {
    /// The usual settings for a host.
    pub fn host() -> Self {
        Self {
            role: Role::Host,
            device_id: 0,
            t3: Duration::from_secs(45),
            t5: Duration::from_secs(10),
            t6: Duration::from_secs(5),
            t7: Duration::from_secs(10),
            t8: Duration::from_secs(5),
            linktest: Some(Duration::from_secs(30)),
            max_frame: 32 << 20,
            max_open: 10_000,
            max_queue: 64 << 20,
            tap: None,
        }
    }

    /// The usual settings for an equipment.
    pub fn equipment() -> Self {
        Self {
            role: Role::Equipment,
            ..Self::host()
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let timers = [
            ("T3", self.t3),
            ("T5", self.t5),
            ("T6", self.t6),
            ("T7", self.t7),
            ("T8", self.t8),
        ];
        let linktest = self.linktest.map(|time| ("the link test interval", time));
        for (name, time) in timers.into_iter().chain(linktest) {
            if time.is_zero() || time > LONGEST_WAIT {
                return Err(error!(
                    Invalid,
                    "{name} is {time:?}; it must be above zero and at most a day"
                ));
            }
        }
        if self.device_id > 0x7FFF {
            let id = self.device_id;
            return Err(error!(Invalid, "device id {id} is outside 0 to 32767"));
        }
        if self.max_frame < Header::SIZE || self.max_open == 0 || self.max_queue == 0 {
            return Err(error!(
                Invalid,
                "max_frame must be at least 10, and max_open and max_queue at least 1"
            ));
        }
        Ok(())
    }
}

/// Keeps every deadline far from the end of the clock's range.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// Which way a frame goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the peer.
    Sent,
    /// From the peer.
    Received,
}

/// A function that sees each frame. It runs inside the link, so it must neither wait nor use it.
#[derive(Clone)]
pub struct Tap(pub(crate) Arc<TapFunction>);

type TapFunction = dyn Fn(Direction, Frame<'_>) + Send + Sync;

impl Tap {
    /// Wraps `see`.
    pub fn new(see: impl Fn(Direction, Frame<'_>) + Send + Sync + 'static) -> Self {
        Self(Arc::new(see))
    }
}

impl fmt::Debug for Tap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tap")
    }
}
