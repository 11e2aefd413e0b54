//! Pairing replies with requests, and working out which side is the host.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, SocketAddr};

use tercet_secs::catalog::Sender;
use tercet_secs::{Catalog, Header, Item, Message, SessionType};

use super::labels::{Knowledge, Question};
use super::{Answer, Event, Link, Place, Time, What};
use crate::Role;

/// How many events may wait for a later message to show who sent the first of them.
const LOOKAHEAD: usize = 1024;
/// Beyond this many open requests, the older half of a link's count as unanswered.
const MAX_OPEN: usize = 1 << 17;
/// Primary messages without W that are remembered, since some peers answer them anyway.
const UNASKED: usize = 16;
/// Beyond this many variable ids and names, what has been learnt is forgotten.
const MAX_KNOWLEDGE: usize = 1 << 20;

/// A tool keeps its reports from one connection to the next: this is what those have in common.
type Tool = Option<(SocketAddr, IpAddr)>;

pub(super) struct Conversation<'a> {
    catalog: &'a Catalog,
    queue: VecDeque<Event>,
    /// By number. A log is link 0.
    links: HashMap<u64, Exchange>,
    tools: HashMap<Tool, Knowledge>,
    links_found: u64,
    open: usize,
    knowledge: usize,
}

/// The state of one link.
#[derive(Default)]
struct Exchange {
    host_side: Option<usize>,
    open: HashMap<Key, Request>,
    unasked: VecDeque<Request>,
    link: Option<Link>,
}

/// Each side numbers its own requests, and may number control requests apart from messages.
type Key = (Option<usize>, bool, u32);

struct Request {
    header: Header,
    time: Option<Time>,
    place: Place,
    side: Option<usize>,
    sender: Option<Role>,
    question: Option<Box<Question>>,
}

fn other(role: Role) -> Role {
    match role {
        Role::Host => Role::Equipment,
        Role::Equipment => Role::Host,
    }
}

impl<'a> Conversation<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            queue: VecDeque::new(),
            links: HashMap::new(),
            tools: HashMap::new(),
            links_found: 0,
            open: 0,
            knowledge: 0,
        }
    }

    pub fn new_link(&mut self) -> u64 {
        self.links_found += 1;
        self.links_found
    }

    pub fn links_found(&self) -> u64 {
        self.links_found
    }

    pub fn has_ready(&self) -> bool {
        let undecided = |event: &Event| {
            event.sender.is_none()
                && event.header().is_some()
                && self.links.contains_key(&number(event.link))
        };
        self.queue.len() > LOOKAHEAD || self.queue.front().is_some_and(|first| !undecided(first))
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.queue.pop_front()
    }

    /// Reports a link's open requests as unanswered, and forgets the link.
    pub fn end_link(&mut self, number: u64) {
        if let Some(mut exchange) = self.links.remove(&number) {
            self.open -= exchange.open.len();
            exchange.give_up(usize::MAX, &mut self.queue);
        }
    }

    pub fn push(&mut self, mut event: Event) {
        let Some(header) = event.header() else {
            event.sender = self
                .links
                .get(&number(event.link))
                .and_then(|known| known.role_of(event.side));
            return self.queue.push_back(event);
        };
        let exchange = self
            .links
            .entry(number(event.link))
            .or_insert_with(|| Exchange {
                link: event.link,
                ..Exchange::default()
            });
        let was_open = exchange.open.len();
        let message = match &event.what {
            What::Message { message, .. } => Some(message),
            _ => None,
        };
        let request = exchange.take_request(header, message, event.side);
        let by_request = request
            .as_ref()
            .filter(|_| header.stream() != 9)
            .and_then(|request| request.sender.map(other));
        let by_content = || message.and_then(|message| sender_of(message, self.catalog));
        event.sender = event
            .sender
            .or(exchange.role_of(event.side))
            .or_else(by_content)
            .or(by_request);
        exchange.note_sender(&event, request.as_ref(), &mut self.queue);
        event.answers = request.as_ref().map(|request| Answer {
            request: request.header,
            place: request.place,
            latency: event
                .time
                .zip(request.time)
                .and_then(|(end, start)| end.since(start)),
        });

        let mut question = None;
        if let What::Message {
            message, labels, ..
        } = &mut event.what
            && Knowledge::concerns(message)
        {
            let tool = self
                .tools
                .entry(event.link.map(|link| (link.server, link.client.ip())))
                .or_default();
            self.knowledge -= tool.size();
            (*labels, question) =
                tool.observe(message, request.and_then(|request| request.question));
            self.knowledge += tool.size();
            if self.knowledge + 16 * self.tools.len() > MAX_KNOWLEDGE {
                (self.tools, self.knowledge) = (HashMap::new(), 0);
            }
        }
        let Event {
            time,
            place,
            side,
            sender,
            ..
        } = event;
        exchange.remember(
            Request {
                header,
                time,
                place,
                side,
                sender,
                question,
            },
            &mut self.queue,
        );
        if self.open >= MAX_OPEN {
            exchange.give_up(exchange.open.len() / 2, &mut self.queue);
        }
        self.open = self.open + exchange.open.len() - was_open;
        self.queue.push_back(event);
    }
}

fn number(link: Option<Link>) -> u64 {
    link.map_or(0, |link| link.number)
}

/// Who sends such a message. Where both may, only an equipment gives its model and revision.
fn sender_of(message: &Message, catalog: &Catalog) -> Option<Role> {
    let identity = match (message.stream, message.function) {
        (1, 2 | 13) => message.body.as_ref(),
        (1, 14) => message.body.as_ref().and_then(|body| body.get(1)),
        _ => None,
    };
    match (
        catalog.get(message.stream, message.function)?.from,
        identity.and_then(Item::as_list),
    ) {
        (Sender::Host, _) | (Sender::Both, Some([])) => Some(Role::Host),
        (Sender::Equipment, _) | (Sender::Both, Some([_, _])) => Some(Role::Equipment),
        _ => None,
    }
}

impl Exchange {
    fn role_of(&self, side: Option<usize>) -> Option<Role> {
        Some(if self.host_side? == side? {
            Role::Host
        } else {
            Role::Equipment
        })
    }

    /// Fills in the senders of earlier events that this one reveals.
    fn note_sender(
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
    fn take_request(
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
            if let std::collections::hash_map::Entry::Occupied(entry) =
                self.open.entry((side, is_data, about.system_bytes))
                && fits(entry.get())
            {
                return Some(entry.remove());
            }
        }
        let unasked = self.unasked.iter().rposition(|request| {
            (request.side, request.header.system_bytes) == (asker, about.system_bytes)
                && fits(request)
        });
        self.unasked.remove(unasked.filter(|_| is_data)?)
    }

    fn remember(&mut self, request: Request, queue: &mut VecDeque<Event>) {
        use SessionType as Type;
        let header = request.header;
        match header.session_type() {
            Some(Type::Data) if header.function().is_multiple_of(2) => {}
            Some(Type::Data) if !header.wait() => {
                if self.unasked.len() == UNASKED {
                    self.unasked.pop_front();
                }
                self.unasked.push_back(request);
            }
            Some(Type::Data | Type::SelectReq | Type::DeselectReq | Type::LinktestReq) => {
                let replaced = self.open.insert(
                    (request.side, header.is_data(), header.system_bytes),
                    request,
                );
                queue.extend(replaced.map(|request| self.unanswered(&request)));
            }
            _ => {}
        }
    }

    /// Reports the oldest `count` open requests as unanswered.
    fn give_up(&mut self, count: usize, queue: &mut VecDeque<Event>) {
        let mut oldest: Vec<_> = self
            .open
            .iter()
            .map(|(&key, request)| (request.place, key))
            .collect();
        oldest.sort_unstable();
        for (_, key) in oldest.into_iter().take(count) {
            queue.extend(
                self.open
                    .remove(&key)
                    .map(|request| self.unanswered(&request)),
            );
        }
    }

    fn unanswered(&self, request: &Request) -> Event {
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
