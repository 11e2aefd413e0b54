//! Data messages: pairing replies and stream 9 reports with the requests that they end.

use tercet_secs::{Bytes, Frame, Header, Item, Message};

use super::{Event, Fault, Machine, Open};
use crate::Role;
use crate::error::{Error, error};

impl<T> Machine<T> {
    pub(super) fn on_data(&mut self, frame: Frame<'_>, owner: Option<&Bytes>) {
        let header = frame.header;
        if header.session_id != self.config.device_id && !self.tolerates_device_id(header) {
            return;
        }
        let message = match owner {
            None => frame.message(),
            Some(owner) => {
                Item::decode_sharing(&owner.slice_ref(frame.body)).map(|body| header.message(body))
            }
        };
        match message {
            Ok(message) if !message.is_primary() => self.on_reply(header, message),
            Ok(message) if message.stream == 9 => self.on_report(header, message),
            Ok(message) => self.events.push_back(Event::Primary(header, message)),
            Err(fault) => {
                let error = error!(Protocol, "the peer's {header} has a bad body: {fault}");
                self.on_unreadable(header, Fault::IllegalData, error);
            }
        }
    }

    pub(super) fn on_unreadable(&mut self, header: Header, fault: Fault, error: Error) {
        self.refuse_quietly(header, fault);
        let is_reply = header.function().is_multiple_of(2);
        match self.take_open(header.system_bytes, |_| is_reply) {
            Some(open) => self.events.push_back(Event::Reply(open.token, Err(error))),
            None => self.warn(error),
        }
    }

    /// A report can fail only under a frame limit too small for it, and then there is no other way.
    pub(super) fn refuse_quietly(&mut self, header: Header, fault: Fault) {
        let _ = self.refuse(header, fault);
    }

    pub(super) fn take_open(
        &mut self,
        system_bytes: u32,
        matches: impl FnOnce(Header) -> bool,
    ) -> Option<Open<T>> {
        let age = (self.serial as u32).wrapping_sub(system_bytes);
        let serial = self.serial.checked_sub(age.into())?;
        match self.open.entry(serial) {
            std::collections::btree_map::Entry::Occupied(open) if matches(open.get().header) => {
                Some(open.remove())
            }
            _ => None,
        }
    }

    fn tolerates_device_id(&mut self, header: Header) -> bool {
        let (theirs, ours) = (header.session_id, self.config.device_id);
        if self.other_device_id.replace(theirs) != Some(theirs) {
            self.warn(error!(
                DeviceId(theirs),
                "device id mismatch: the peer's {header} has device id {theirs}, and this side \
                 is set to {ours}"
            ));
        }
        let tolerated = self.config.role == Role::Host || header.stream() == 9;
        if !tolerated {
            self.refuse_quietly(header, Fault::UnknownDevice);
        }
        tolerated
    }

    fn on_reply(&mut self, header: Header, message: Message) {
        let Some(open) = self.take_open(header.system_bytes, |_| true) else {
            return self.warn(error!(
                Protocol,
                "dropped {header} with system bytes {}: it came after T3, or answers no request",
                header.system_bytes
            ));
        };
        self.heard_reply = true;
        let request = open.header;
        let expected = (request.stream(), request.function().wrapping_add(1));
        let reply = if message.function == 0 {
            let cause = match self.config.role {
                Role::Host => {
                    "it may be off-line (S1F17 asks it on-line) or not communicating (S1F13)"
                }
                Role::Equipment => "it may not handle this message",
            };
            let error = error!(Aborted, "the peer aborted {request} with {header}: {cause}");
            Err(error.with_answer(message))
        } else if (message.stream, message.function) == expected {
            Ok(message)
        } else {
            Err(error!(Protocol, "the peer answered {request} with {header}").with_answer(message))
        };
        self.events.push_back(Event::Reply(open.token, reply));
    }

    fn on_report(&mut self, header: Header, message: Message) {
        // S9F9 quotes the peer's own request, whose system bytes say nothing about ours.
        let open = quoted_header(&message)
            .filter(|_| message.function != Fault::Timeout as u8)
            .and_then(|quoted| {
                self.take_open(quoted.system_bytes, |ours| {
                    (ours.stream(), ours.function()) == (quoted.stream(), quoted.function())
                })
            });
        let Some(open) = open else {
            return self.events.push_back(Event::Primary(header, message));
        };
        let error = report_error(header, message, Some(open.header));
        self.events.push_back(Event::Reply(open.token, Err(error)));
    }
}

fn quoted_header(report: &Message) -> Option<Header> {
    let bytes = report.body.as_ref()?.as_bytes()?;
    Some(Header::from_bytes(bytes.try_into().ok()?))
}

/// Puts a stream 9 report into words.
pub(crate) fn report_error(header: Header, report: Message, about: Option<Header>) -> Error {
    let function = report.function;
    let Some(about) = about.or_else(|| quoted_header(&report)) else {
        let expected = report.body.as_ref().and_then(|body| body.get(0)?.as_str());
        let meaning = match (function, expected) {
            (13, Some(name)) => format!(": it waited in vain for {name:.8}"),
            _ => String::new(),
        };
        return error!(Reported(function), "the peer sent {header}{meaning}").with_answer(report);
    };
    let (theirs, ours) = (header.session_id, about.session_id);
    let meaning = match function {
        1 if theirs != ours => format!("device id mismatch: it uses {theirs} and was sent {ours}"),
        1 => format!("device id mismatch: it does not know device id {ours}"),
        3 => format!("it does not know stream {}", about.stream()),
        5 => format!("it does not know function {}", about.function()),
        7 => "it does not accept the body".to_owned(),
        9 => "its T3 ran out before the reply came".to_owned(),
        11 => "the body is too long for it".to_owned(),
        _ => "a report of its own".to_owned(),
    };
    error!(
        Reported(function),
        "the peer sent {header} about {about}: {meaning}"
    )
    .with_answer(report)
}
