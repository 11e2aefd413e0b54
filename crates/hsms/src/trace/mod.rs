//! Captures and logs as a conversation: who said what and when, and what answered it.
//!
//! A [`Trace`] reads a pcap, a pcapng or a text log of any size in bounded memory.
//!
//! ```
//! use tercet_hsms::Role;
//! use tercet_hsms::trace::{Trace, What};
//! use tercet_secs::Catalog;
//!
//! let log = "08:15:00.120 sent: S1F1 W.\n08:15:00.135 received: S1F2 <L <A 'ETCH-9'> <A '1'>>.";
//! let events: Vec<_> = Trace::new(log.as_bytes(), Catalog::standard())?.collect::<Result<_, _>>()?;
//! assert!(matches!(events[0].what, What::Message { .. }));
//! assert_eq!(events[0].sender, Some(Role::Host));
//! assert_eq!(events[1].answers.unwrap().latency.unwrap().as_millis(), 15);
//! # Ok::<(), std::io::Error>(())
//! ```

mod capture;
mod connections;
mod conversation;
mod event;
mod exchange;
mod framing;
mod labels;
mod log;
mod log_context;
mod log_numbering;
mod tcp;
mod text;
mod time;
mod write;
mod write_json;

use std::io::{self, Read};

use tercet_secs::Catalog;

pub use connections::tcp_payload;
pub use event::{Answer, Event, Link, Place, What};
pub use labels::{Labels, Variable};
pub use time::Time;
pub use write::Writer;

use capture::Capture;
use connections::Connections;
use conversation::Conversation;
use log::Log;

/// An iterator over the [`Event`]s of a capture or a log. It ends after an error, which comes
/// after every event that could be read.
pub struct Trace<'a> {
    source: Option<Source<'a>>,
    conversation: Conversation<'a>,
    error: Option<io::Error>,
}

type Input<'a> = Box<dyn Read + Send + 'a>;

enum Source<'a> {
    Capture(Capture<'a>, Connections),
    Log(Log<'a>),
}

impl<'a> Trace<'a> {
    /// Tells a capture from a log by its first bytes. `catalog` says who sends which message.
    pub fn new(mut input: impl Read + Send + 'a, catalog: &'a Catalog) -> io::Result<Self> {
        let mut magic = Vec::new();
        input.by_ref().take(4).read_to_end(&mut magic)?;
        if let [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD] | [b'P', b'K', 3, 4] = magic[..] {
            return Err(invalid(
                "this file is compressed: unpack it, or pipe it in from zcat".into(),
            ));
        }
        let is_capture = capture::is_magic(&magic);
        let input: Input<'a> = Box::new(io::Cursor::new(magic).chain(input));
        let source = if is_capture {
            Source::Capture(Capture::new(input), Connections::default())
        } else {
            Source::Log(Log::new(input)?)
        };
        Ok(Self {
            source: Some(source),
            conversation: Conversation::new(catalog),
            error: None,
        })
    }

    /// Whether the next event needs more input, which on a pipe may be long in coming. That is the
    /// moment to flush what has been written.
    pub fn needs_input(&self) -> bool {
        self.source.is_some() && !self.conversation.has_ready()
    }

    fn advance(&mut self) {
        let conversation = &mut self.conversation;
        let more = match &mut self.source {
            Some(Source::Capture(capture, connections)) => {
                capture.read(|packet| connections.packet(&packet, conversation))
            }
            Some(Source::Log(log)) => log.read(conversation),
            None => return,
        };
        if !matches!(more, Ok(true)) {
            self.error = more.err();
            match self.source.take() {
                Some(Source::Capture(capture, connections)) => {
                    let cut = capture.cut_short();
                    let unread = connections.finish(conversation);
                    self.error = self.error.take().or(unread.map(invalid));
                    cut.into_iter().for_each(|event| conversation.push(event));
                }
                Some(Source::Log(log)) => log.finish(conversation),
                None => {}
            }
        }
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

impl Iterator for Trace<'_> {
    type Item = io::Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.needs_input() {
            self.advance();
        }
        self.conversation
            .pop()
            .map(Ok)
            .or_else(|| self.error.take().map(Err))
    }
}
