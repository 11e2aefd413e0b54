//! The open requests of one link, and which of its ends is the host.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use tercet_secs::{Header, Message, SessionType};

use super::conversation::LOOKAHEAD;
use super::labels::Question;
use super::{Event, Link, Place, Time, What};
use crate::Role;

/// Primary messages without W that are remembered, since some peers answer them anyway.
const UNASKED: usize = 16;

/// The state of one link.
#[derive(Default)]
pub(super) struct Exchange {
    host_side: Option<usize>,
    open: HashMap<Key, Request>,
    unasked: VecDeque<Request>,
    link: Option<Link>,
    /// The sum of the weights of `open` and `unasked`.
    pub weight: usize,
}

/// Each side numbers its own requests, and may number control requests apart from messages.
pub(super) type Key = (Option<usize>, bool, u32);

pub(super) struct Request {
    pub header: Header,
    pub time: Option<Time>,
    pub place: Place,
    pub side: Option<usize>,
    pub sender: Option<Role>,
    pub question: Option<Box<Question>>,
}

impl Request {
    /// Its memory, in units of a plain request's.
    fn weight(&self) -> usize {
        1 + self
            .question
            .as_ref()
            .map_or(0, |question| question.id_count() / 4)
    }
}

pub(super) fn other(role: Role) -> Role {
    match role {
        Role::Host => Role::Equipment,
        Role::Equipment => Role::Host,
    }
}

impl Exchange {
    pub fn new(link: Option<Link>) -> Self {
        Self {
            link,
            ..Self::default()
        }
    }

    /// Where each open request is, and its key.
    pub fn open(&self) -> impl Iterator<Item = (Place, Key)> {
        self.open.iter().map(|(&key, request)| (request.place, key))
    }

    pub fn role_of(&self, side: Option<usize>) -> Option<Role> {
        Some(if self.host_side? == side? {
            Role::Host
        } else {
            Role::Equipment
        })
    }

    /// Fills in the senders of earlier events that this one reveals.
    pub fn note_sender(
        &mut self,
        event: &Event,
        request: Option<&Request>,
        queue: &mut VecDeque<Event>,
    ) {
        let Some(sender) = event.sender else { return };
        let same_link = queue
            .iter_mut()
            .rev()
            .take(4 * LOOKAHEAD)
            .filter(|earlier| earlier.link == event.link && earlier.sender.is_none());
        if let (None, Some(side)) = (self.host_side, event.side) {
            self.host_side = Some(if sender == Role::Host { side } else { 1 - side });
            same_link.for_each(|earlier| earlier.sender = self.role_of(earlier.side));
        } else if let Some(request) =
            request.filter(|request| request.sender.is_none() && request.side.is_none())
        {
            let own_timeout = event
                .header()
                .is_some_and(|header| (header.stream(), header.function()) == (9, 9));
            let asked = same_link.filter(|earlier| {
                earlier.place == request.place && earlier.header() == Some(request.header)
            });
            asked.take(1).for_each(|earlier| {
                earlier.sender = Some(if own_timeout { sender } else { other(sender) })
            });
        }
    }

    /// The request that a frame from `side` ends.
    pub fn take_request(
        &mut self,
        header: Header,
        message: Option<&Message>,
        side: Option<usize>,
    ) -> Option<Request> {
        use SessionType as Type;
        let peer = side.map(|side| 1 - side);
        let (asker, is_data, about) = match header.session_type()? {
            Type::Data if header.function().is_multiple_of(2) => (peer, true, header),
            // A stream 9 report quotes a header: S9F9 the sender's own, the others the peer's.
            Type::Data if header.stream() == 9 => {
                let quoted = message?.body.as_ref()?.as_bytes()?.try_into().ok()?;
                (
                    if header.function() == 9 { side } else { peer },
                    true,
                    Header::from_bytes(quoted),
                )
            }
            Type::SelectRsp | Type::DeselectRsp | Type::LinktestRsp => (peer, false, header),
            Type::RejectReq => (peer, header.byte2 == 0 || header.byte3 == 2, header),
            _ => return None,
        };
        let fits =
            |request: &Request| !about.is_data() || request.header.stream() == about.stream();
        // A log may mark the direction of only some messages.
        let sides = [asker, None, Some(0), Some(1)];
        for &side in &sides[..if asker.is_some() { 2 } else { 4 }] {
            if let Entry::Occupied(entry) = self.open.entry((side, is_data, about.system_bytes))
                && fits(entry.get())
            {
                let request = entry.remove();
                self.weight -= request.weight();
                self.release_room();
                return Some(request);
            }
        }
        let unasked = self.unasked.iter().rposition(|request| {
            (request.side, request.header.system_bytes) == (asker, about.system_bytes)
                && fits(request)
        });
        let request = self.unasked.remove(unasked.filter(|_| is_data)?)?;
        self.weight -= request.weight();
        Some(request)
    }

    pub fn remember(&mut self, request: Request, queue: &mut VecDeque<Event>) {
        use SessionType as Type;
        let header = request.header;
        match header.session_type() {
            Some(Type::Data) if header.function().is_multiple_of(2) => {}
            Some(Type::Data) if !header.wait() => {
                if self.unasked.len() == UNASKED {
                    self.weight -= self.unasked.pop_front().map_or(0, |old| old.weight());
                }
                self.weight += request.weight();
                self.unasked.push_back(request);
            }
            Some(Type::Data | Type::SelectReq | Type::DeselectReq | Type::LinktestReq) => {
                self.weight += request.weight();
                let replaced = self.open.insert(
                    (request.side, header.is_data(), header.system_bytes),
                    request,
                );
                queue.extend(replaced.map(|request| self.unanswered(&request)));
            }
            _ => {}
        }
    }

    /// Reports an open request as unanswered.
    pub fn give_up(&mut self, key: Key) -> Option<Event> {
        let request = self.open.remove(&key)?;
        self.release_room();
        Some(self.unanswered(&request))
    }

    pub fn forget_unasked(&mut self) {
        self.weight -= self
            .unasked
            .drain(..)
            .map(|request| request.weight())
            .sum::<usize>();
    }

    /// A burst on each of many links must not leave each with a large table.
    fn release_room(&mut self) {
        if self.open.capacity() > 8 * self.open.len() + 128 {
            self.open.shrink_to(2 * self.open.len());
        }
    }

    fn unanswered(&mut self, request: &Request) -> Event {
        self.weight -= request.weight();
        let event = Event::new(
            request.time,
            request.place,
            What::Unanswered(request.header),
        );
        Event {
            link: self.link,
            side: request.side,
            sender: request.sender.or(self.role_of(request.side)),
            ..event
        }
    }
}
