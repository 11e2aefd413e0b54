//! Events as SML, which can be sent again, and as single lines.

use std::iter::Peekable;
use std::slice::IterMut;

use tercet_secs::sml::{Comment, Style};
use tercet_secs::{Catalog, Header, Item, Message};

use super::text::{Clock, Fraction, put};
use super::write_json::Addresses;
use super::{Event, Labels, Variable, What};
use crate::Role;

/// Writes [`Event`]s for people and for scripts.
pub struct Writer<'a> {
    catalog: &'a Catalog,
    style: Style,
    remark: Vec<u8>,
    pub(super) clock: Clock,
    pub(super) addresses: Addresses,
}

impl Event {
    /// `H->E` from the host, `E->H` from the equipment, or `?->?`.
    pub fn direction(&self) -> &'static str {
        match self.sender {
            Some(Role::Host) => "H->E",
            Some(Role::Equipment) => "E->H",
            None => "?->?",
        }
    }
}

impl<'a> Writer<'a> {
    /// `catalog` gives the names of messages and items.
    pub fn new(catalog: &'a Catalog, style: Style) -> Self {
        Self {
            catalog,
            style,
            remark: Vec::new(),
            clock: Clock::default(),
            addresses: Addresses::default(),
        }
    }

    pub(super) fn name(&self, header: Header) -> Option<&'a str> {
        let known = self
            .catalog
            .get(header.stream(), header.function())
            .filter(|_| header.is_data());
        known.map(|definition| definition.name.as_str())
    }

    /// Appends a message as SML, with its time and direction before it, or any other event as a
    /// comment. A line end follows.
    pub fn sml(&mut self, event: &Event, out: &mut Vec<u8>) {
        let What::Message {
            message, labels, ..
        } = &event.what
        else {
            out.extend_from_slice(b"// ");
            return self.line(event, out);
        };
        self.start(event, out);
        let comments = comments(self.catalog, message, labels);
        let style = self.style;
        style.write_message(message, self.describe(event), &comments, out);
        out.push(b'\n');
    }

    /// Appends one line that leaves out any body.
    pub fn line(&mut self, event: &Event, out: &mut Vec<u8>) {
        self.start(event, out);
        match (&event.what, event.route()) {
            (What::Message { header, .. } | What::Control(header), _) => put!(out, *header),
            (
                What::Malformed {
                    header: Some(header),
                    ..
                },
                _,
            ) => put!(out, "MALFORMED ", *header),
            (What::Malformed { .. }, _) => put!(out, "MALFORMED"),
            (What::Unanswered(header), _) => put!(out, "UNANSWERED ", *header),
            (What::Lost(count), _) => put!(out, "LOST ", *count, " byte(s)"),
            (what, Some((client, server))) => {
                put!(out, what.name(), format_args!(" {client} to {server}"))
            }
            (what, None) => put!(out, what.name()),
        }
        let remark = self.describe(event);
        match remark
            .bytes()
            .fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'))
        {
            true => put!(out, " (", remark, ")\n"),
            false => put!(out, " (", &*remark.replace(char::is_control, " "), ")\n"),
        }
    }

    fn start(&mut self, event: &Event, out: &mut Vec<u8>) {
        if let Some(time) = event.time {
            self.clock.put(time, out);
            out.push(b' ');
        }
        if event.header().is_some() || event.side.is_some() {
            put!(out, event.direction(), " ");
        }
    }

    fn describe(&mut self, event: &Event) -> &str {
        let name = event.header().and_then(|header| self.name(header));
        let remark = &mut self.remark;
        remark.clear();
        if let Some(name) = name {
            put!(remark, name, "; ");
        }
        if let Some(link) = event.link {
            put!(remark, "link ", link.number, ", ");
        }
        if let Some(header) = event.header() {
            if header.is_data() {
                put!(remark, "device ", header.session_id, ", ");
            }
            put!(remark, "system ", header.system_bytes, ", ");
        }
        put!(remark, event.place);
        let is_reply = |header: Header| header.is_data() && header.function().is_multiple_of(2);
        if let Some(answer) = event.answers {
            put!(remark, "; answers ", answer.request, " of ", answer.place);
            if let Some(latency) = answer.latency {
                let microseconds = latency.as_micros() as u64;
                put!(
                    remark,
                    " after ",
                    microseconds / 1000,
                    Fraction::<3>(microseconds),
                    " ms"
                );
            }
        } else if event.header().is_some_and(is_reply) {
            put!(remark, "; no request seen");
        }
        if let What::Malformed { cause, .. } = &event.what {
            put!(remark, "; ", &**cause);
        }
        str::from_utf8(remark).expect("only text is put")
    }
}

/// The catalogue's comments, with a variable's label in place of a plain `V`.
fn comments<'e>(
    catalog: &'e Catalog,
    message: &'e Message,
    labels: &'e Labels,
) -> Vec<Comment<'e>> {
    /// The place of S6F11's CEID in wire order, after the body and its DATAID.
    const CEID: usize = 2;
    let mut comments = catalog.comments(message);
    if let Some(name) = &labels.event
        && message
            .body
            .as_ref()
            .and_then(|body| body.get(0))
            .is_some_and(|id| id.depth() == 0)
        && let Some(comment) = comments.iter_mut().find(|comment| comment.item == CEID)
    {
        comment.text = ["CEID ", name].concat().into();
    }
    let mut relabelling = Relabelling {
        lists: labels
            .lists(message)
            .map(|(_, variables, values)| (variables, values))
            .peekable(),
        comments: comments.iter_mut().peekable(),
        index: 0,
    };
    if relabelling.lists.peek().is_some() {
        relabelling.walk(message.body.as_slice());
    }
    drop(relabelling);
    comments
}

/// A walk over a body that counts its items, as comments do.
struct Relabelling<'c, 'e, L: Iterator> {
    /// The labelled lists that are yet to come.
    lists: Peekable<L>,
    comments: Peekable<IterMut<'c, Comment<'e>>>,
    index: usize,
}

impl<'e, L: Iterator<Item = (&'e [Variable], &'e [Item])>> Relabelling<'_, 'e, L> {
    fn walk(&mut self, items: &[Item]) {
        let labelled = self
            .lists
            .next_if(|(_, values)| std::ptr::eq(*values, items));
        let variables = labelled.map_or(&[][..], |(variables, _)| variables);
        for (place, item) in items.iter().enumerate() {
            let comment = self.comments.next_if(|comment| comment.item == self.index);
            if let (Some(comment), Some(variable)) = (comment, variables.get(place)) {
                comment.text = variable.comment.as_str().into();
            }
            self.index += 1;
            if let Some(children) = item.as_list() {
                self.walk(children);
            }
        }
    }
}
