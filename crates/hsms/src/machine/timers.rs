//! T3, T6, T7, T8 and the link test, each with the likely cause of its expiry.

use std::time::{Duration, Instant};

use tercet_secs::{Header, SessionType};

use super::{Event, Fault, Machine, State};
use crate::Timer;
use crate::error::{Error, error};

/// How SECS-I opens a transfer.
const ENQ: u8 = 5;

/// The silence after which a large output buffer is given back.
const TRIM_AFTER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Due {
    Reply,
    Response,
    Selection,
    NextByte,
    Drain,
    Linktest,
    Trim,
}

impl<T> Machine<T> {
    /// When to call [`Machine::tick`] next.
    pub fn deadline(&self) -> Option<Instant> {
        self.next_due().map(|(time, _)| time)
    }

    /// Acts on every timer that has run out.
    pub fn tick(&mut self, now: Instant) {
        while let Some((_, due)) = self.next_due().filter(|(time, _)| *time <= now) {
            match due {
                Due::Reply => self.expire_request(),
                Due::Response => self.close(self.no_response()),
                Due::Selection => self.close(self.no_selection()),
                Due::NextByte => self.close(self.no_next_byte()),
                Due::Drain => self.abandon(error!(
                    Timeout(Timer::T3),
                    "T3 ran out: the peer took no bytes for {:?}; it may have hung or lost its \
                     network",
                    self.config.t3
                )),
                Due::Linktest => _ = self.open_control(SessionType::LinktestReq, now),
                Due::Trim => self.output.trim(),
            }
        }
    }

    /// A Linktest.rsp may be behind a long message, so any byte restarts its wait.
    pub(super) fn note_life(&mut self, now: Instant) {
        self.last_received = now;
        if self.state == State::Selected
            && let Some(control) = &mut self.control
        {
            control.deadline = now + self.config.t6;
        }
    }

    fn next_due(&self) -> Option<(Instant, Due)> {
        let config = &self.config;
        let selected = match self.state {
            State::Closed => return None,
            state => state == State::Selected,
        };
        let mut next: Option<(Instant, Due)> = None;
        let mut consider = |time: Instant, due| {
            if next.is_none_or(|(earliest, _)| time < earliest) {
                next = Some((time, due));
            }
        };
        if let Some((_, oldest)) = self.open.first_key_value() {
            consider(oldest.deadline, Due::Reply);
        }
        if !selected && self.control.is_none() {
            consider(self.connected + config.t7, Due::Selection);
        }
        if let Some(last_written) = self.last_written {
            consider(last_written + config.t3, Due::Drain);
        }
        if self.output.is_oversized() {
            consider(self.last_received + TRIM_AFTER, Due::Trim);
        }
        if !self.paused {
            if let Some(control) = &self.control {
                consider(control.deadline, Due::Response);
            } else if let Some(interval) = config.linktest
                && selected
                && self.last_written.is_none()
            {
                consider(self.last_received + interval, Due::Linktest);
            }
            if self.mid_frame() {
                consider(self.last_received + config.t8, Due::NextByte);
            }
        }
        next
    }

    fn expire_request(&mut self) {
        if let Some((_, open)) = self.open.pop_first() {
            let error = self.no_reply(open.header);
            self.refuse_quietly(open.header, Fault::Timeout);
            self.events.push_back(Event::Reply(open.token, Err(error)));
        }
    }

    fn no_reply(&self, request: Header) -> Error {
        let ours = self.config.device_id;
        let cause = match self.other_device_id {
            _ if self.paused => "this side has stopped reading, as its queue of received messages \
                                 is full"
                .to_owned(),
            Some(theirs) => format!("device id mismatch: the peer uses {theirs}, this side {ours}"),
            None if self.heard_reply => "the peer has answered others, so it may be busy, or may \
                                         not know this message or its body"
                .to_owned(),
            None => format!(
                "the peer has answered nothing yet, so its device id may not be {ours}, or it may \
                 be waiting for S1F13"
            ),
        };
        let t3 = self.config.t3;
        error!(
            Timeout(Timer::T3),
            "T3 ran out: no reply to {request} in {t3:?}; {cause}"
        )
    }

    fn no_response(&self) -> Error {
        let t6 = self.config.t6;
        match self.state {
            State::Selected => error!(
                Timeout(Timer::T6),
                "T6 ran out: no Linktest.rsp in {t6:?}; the peer may have hung or lost its network"
            ),
            _ => error!(
                Timeout(Timer::T6),
                "T6 ran out: no Select.rsp in {t6:?}; {}",
                self.why_not_selected()
            ),
        }
    }

    fn no_selection(&self) -> Error {
        error!(
            Timeout(Timer::T7),
            "T7 ran out: no Select.req in {:?}; {}",
            self.config.t7,
            self.why_not_selected()
        )
    }

    fn no_next_byte(&self) -> Error {
        let cause = match self.state {
            State::Selected => "the peer may have stated a wrong length or lost its network",
            _ => self.why_not_selected(),
        };
        error!(
            Timeout(Timer::T8),
            "T8 ran out: a frame stopped halfway for {:?}; {cause}", self.config.t8
        )
    }

    fn why_not_selected(&self) -> &'static str {
        match (self.partial.first(), self.heard_frame) {
            (_, true) => "the peer speaks HSMS, but may be waiting for this side to select",
            (Some(&ENQ), _) => {
                "the peer may not speak HSMS: it sent 05, as SECS-I behind a terminal server does"
            }
            (Some(_), _) => "the peer may not speak HSMS: what it sent is not a frame",
            (None, _) => {
                "the peer may not speak HSMS (SECS-I behind a terminal server is as silent), or \
                 may be serving another connection"
            }
        }
    }
}
