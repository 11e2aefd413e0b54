//! Select, Deselect, Linktest, Reject and Separate.

use std::time::Instant;

use tercet_secs::{Header, Message, SessionType};

use super::{Control, Event, Machine, State};
use crate::error::{Error, error};

const SELECT_ALREADY_ACTIVE: u8 = 1;
const SELECT_NO_CONNECTION_LEFT: u8 = 3;
const DESELECT_NOT_ESTABLISHED: u8 = 1;

const REJECT_STYPE: u8 = 1;
const REJECT_PTYPE: u8 = 2;
const REJECT_NOT_OPEN: u8 = 3;
const REJECT_NOT_SELECTED: u8 = 4;

fn reject_reason(reason: u8) -> &'static str {
    match reason {
        REJECT_STYPE => "the SType is not supported",
        REJECT_PTYPE => "the PType is not supported",
        REJECT_NOT_OPEN => "no such request is open",
        REJECT_NOT_SELECTED => "the connection is not selected",
        _ => "a reason of the peer's own",
    }
}

fn select_status(status: u8) -> &'static str {
    match status {
        SELECT_ALREADY_ACTIVE | SELECT_NO_CONNECTION_LEFT => {
            "it is serving another connection, and HSMS-SS allows only one"
        }
        2 => "it is not ready",
        4..=6 => "it expects HSMS-GS, with several sessions",
        _ => "a reason of its own",
    }
}

impl<T> Machine<T> {
    /// Handles every frame but data on a selected connection.
    pub(super) fn on_control(&mut self, header: Header) {
        use SessionType::*;
        let selected = self.state == State::Selected;
        let kind = header.session_type();
        self.heard_frame |= kind.is_some() && header.ptype == 0;
        match kind {
            _ if header.ptype != 0 => self.reject(header, REJECT_PTYPE),
            None => self.reject(header, REJECT_STYPE),
            Some(Data) => self.reject(header, REJECT_NOT_SELECTED),
            Some(SelectReq) if selected => self.respond(header, SELECT_ALREADY_ACTIVE),
            Some(SelectReq) if self.occupied => {
                self.respond(header, SELECT_NO_CONNECTION_LEFT);
                self.close(error!(Connect, "another connection is already selected"));
            }
            Some(SelectReq) => {
                self.select();
                self.respond(header, 0);
            }
            Some(DeselectReq) if selected => {
                self.respond(header, 0);
                self.close(error!(Closed, "the peer left with Deselect.req"));
            }
            Some(DeselectReq) => self.respond(header, DESELECT_NOT_ESTABLISHED),
            Some(LinktestReq) => self.respond(header, 0),
            Some(SelectRsp | DeselectRsp | LinktestRsp) => self.on_response(header),
            Some(RejectReq) => self.on_reject(header),
            Some(SeparateReq) => self.close(error!(Closed, "the peer left with Separate.req")),
        }
    }

    /// Sends a control request, unless one is open: its response proves as much.
    pub(super) fn open_control(&mut self, kind: SessionType, now: Instant) -> &mut Control<T> {
        let control = self.control.take().unwrap_or_else(|| {
            let header = Header::control(kind, self.next_system_bytes());
            self.write_control(header);
            Control {
                header,
                deadline: now + self.config.t6,
                tokens: Vec::new(),
            }
        });
        self.control.insert(control)
    }

    pub(super) fn end_control(&mut self, result: Result<Message, Error>) {
        let tokens = self.control.take().into_iter().flat_map(|open| open.tokens);
        let replies = tokens.map(|token| Event::Reply(token, result.clone()));
        self.events.extend(replies);
    }

    fn select(&mut self) {
        if std::mem::replace(&mut self.state, State::Selected) != State::Selected {
            self.events.push_back(Event::Selected);
        }
    }

    fn open_control_for(&self, answer: Header) -> Option<Header> {
        let request = self.control.as_ref()?.header;
        (request.system_bytes == answer.system_bytes).then_some(request)
    }

    fn on_response(&mut self, header: Header) {
        let request = self.open_control_for(header);
        if request.is_none_or(|request| request.stype + 1 != header.stype) {
            return self.reject(header, REJECT_NOT_OPEN);
        }
        self.end_control(Ok(Message::default()));
        // When both sides send Select.req, ours may be answered after theirs has selected.
        match (self.state, header.byte3) {
            (State::NotSelected, 0) => self.select(),
            (State::NotSelected, status) => self.close(error!(
                Connect,
                "the peer refused Select.req with status {status}: {}",
                select_status(status)
            )),
            _ => {}
        }
    }

    fn on_reject(&mut self, header: Header) {
        let reason = header.byte3;
        let rejected = |what: &dyn std::fmt::Display| {
            let why = reject_reason(reason);
            error!(
                Rejected(reason),
                "the peer rejected {what} with reason {reason}: {why}"
            )
        };
        // Reason 3 is about a response of ours, whose system bytes the peer chose.
        let of_request = reason != REJECT_NOT_OPEN;
        if of_request && let Some(request) = self.open_control_for(header) {
            match self.state {
                State::Selected => self.end_control(Err(rejected(&request))),
                _ => self.close(rejected(&request)),
            }
        } else if of_request && let Some(open) = self.take_open(header.system_bytes, |_| true) {
            let reply = Err(rejected(&open.header));
            self.events.push_back(Event::Reply(open.token, reply));
        } else {
            self.warn(rejected(&"a frame"));
        }
    }

    fn respond(&mut self, request: Header, status: u8) {
        self.write_control(Header {
            byte2: 0,
            byte3: status,
            stype: request.stype + 1,
            ..request
        });
    }

    fn reject(&mut self, header: Header, reason: u8) {
        self.write_control(Header {
            byte2: match reason {
                REJECT_PTYPE => header.ptype,
                _ => header.stype,
            },
            byte3: reason,
            ptype: 0,
            stype: SessionType::RejectReq as u8,
            ..header
        });
        let why = reject_reason(reason);
        self.warn(error!(Protocol, "rejected the peer's {header}: {why}"));
    }
}
