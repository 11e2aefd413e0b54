//! Pairing replies with requests, and working out which side is the host.

use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, SocketAddr};

use tercet_secs::catalog::Sender;
use tercet_secs::{Catalog, Item, Message};

use super::exchange::{Exchange, Request, other};
use super::labels::Knowledge;
use super::{Answer, Event, Link, What};
use crate::Role;

/// How many events may wait for a later message to show who sent the first of them.
pub(super) const LOOKAHEAD: usize = 1024;
const LOOKAHEAD_BYTES: usize = 4 << 20;
/// Beyond this weight of open requests on all links, the older half count as unanswered.
const MAX_OPEN: usize = 1 << 17;
/// Beyond this many variable ids and names, what has been learnt is forgotten.
const MAX_KNOWLEDGE: usize = 1 << 20;

/// A tool keeps its reports from one connection to the next: this is what those have in common.
type Tool = Option<(SocketAddr, IpAddr)>;

pub(super) struct Conversation<'a> {
    catalog: &'a Catalog,
    queue: VecDeque<Event>,
    queued_bytes: usize,
    /// By number. A log is link 0.
    links: HashMap<u64, Exchange>,
    tools: HashMap<Tool, Knowledge>,
    links_found: u64,
    open: usize,
    knowledge: usize,
}

impl<'a> Conversation<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            queue: VecDeque::new(),
            queued_bytes: 0,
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
        self.queue.len() > LOOKAHEAD
            || self.queued_bytes > LOOKAHEAD_BYTES
            || self.queue.front().is_some_and(|first| !undecided(first))
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.queue
            .pop_front()
            .inspect(|event| self.queued_bytes -= body_size(event))
    }

    /// Reports a link's open requests as unanswered, and forgets the link.
    pub fn end_link(&mut self, number: u64) {
        if let Some(mut exchange) = self.links.remove(&number) {
            self.open -= exchange.weight;
            let mut requests: Vec<_> = exchange.open().collect();
            requests.sort_unstable();
            let unanswered = requests
                .into_iter()
                .filter_map(|(_, key)| exchange.give_up(key));
            self.queue.extend(unanswered);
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
            .or_insert_with(|| Exchange::new(event.link));
        let was_open = exchange.weight;
        let message = match &event.what {
            What::Message { message, .. } => Some(message),
            _ => None,
        };
        let request = exchange.take_request(header, message, event.side);
        let by_request = request
            .as_ref()
            .filter(|_| header.stream() != 9)
            .and_then(|request| request.sender.map(other));
        // A connection's ends are certain, but a log's words for them may mislead.
        let by_side = exchange.role_of(event.side);
        let by_content = || message.and_then(|message| sender_of(message, self.catalog));
        event.sender = event
            .sender
            .or(by_side.filter(|_| event.link.is_some()))
            .or_else(by_content)
            .or(by_request)
            .or(by_side);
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
        self.open = self.open + exchange.weight - was_open;
        self.queued_bytes += body_size(&event);
        self.queue.push_back(event);
        if self.open > MAX_OPEN {
            self.give_up_older_half();
        }
    }

    fn give_up_older_half(&mut self) {
        self.links.values_mut().for_each(Exchange::forget_unasked);
        self.open = self.links.values().map(|exchange| exchange.weight).sum();
        let requests = self.links.iter().flat_map(|(&number, exchange)| {
            exchange
                .open()
                .map(move |(place, key)| (place, number, key))
        });
        let mut requests: Vec<_> = requests.collect();
        requests.sort_unstable();
        for (_, number, key) in requests {
            if self.open > MAX_OPEN / 2
                && let Some(exchange) = self.links.get_mut(&number)
            {
                self.open -= exchange.weight;
                self.queue.extend(exchange.give_up(key));
                self.open += exchange.weight;
            }
        }
    }
}

fn body_size(event: &Event) -> usize {
    match &event.what {
        What::Message {
            message: Message {
                body: Some(body), ..
            },
            ..
        } => body.encoded_len().unwrap_or(0),
        _ => 0,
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
