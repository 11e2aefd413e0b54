//! Events as SML, which can be sent again, and as JSON.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::Write as _;
use std::time::Duration;

use serde::ser::{Serialize, SerializeMap, Serializer};
use tercet_secs::sml::{Comment, Style};
use tercet_secs::{Catalog, Header, Id, Item, Message, json};

use super::{Event, Labels, Time, Variable, What};
use crate::Role;

/// Writes [`Event`]s for people and for scripts.
pub struct Writer<'a> {
    catalog: &'a Catalog,
    style: Style,
    remark: String,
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

// Writing to memory cannot fail, so the results of `write!` are dropped.
impl<'a> Writer<'a> {
    /// `catalog` gives the names of messages and items.
    pub fn new(catalog: &'a Catalog, style: Style) -> Self {
        Self {
            catalog,
            style,
            remark: String::new(),
        }
    }

    fn name(&self, header: Header) -> Option<&'a str> {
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
        start(event, out);
        self.describe(event);
        self.style
            .write_message(message, &self.remark, &self.comments(message, labels), out);
        out.push(b'\n');
    }

    /// Appends one line that leaves out any body.
    pub fn line(&mut self, event: &Event, out: &mut Vec<u8>) {
        start(event, out);
        self.describe(event);
        let _ = match (&event.what, event.route()) {
            (What::Message { header, .. } | What::Control(header), _) => write!(out, "{header}"),
            (
                What::Malformed {
                    header: Some(header),
                    ..
                },
                _,
            ) => write!(out, "MALFORMED {header}"),
            (What::Malformed { .. }, _) => write!(out, "MALFORMED"),
            (What::Unanswered(header), _) => write!(out, "UNANSWERED {header}"),
            (What::Lost(count), _) => write!(out, "LOST {count} byte(s)"),
            (what, Some((client, server))) => write!(out, "{} {client} to {server}", what.name()),
            (what, None) => write!(out, "{}", what.name()),
        };
        let _ = writeln!(out, " ({})", self.remark.replace(char::is_control, " "));
    }

    fn describe(&mut self, event: &Event) {
        let name = event.header().and_then(|header| self.name(header));
        let remark = &mut self.remark;
        remark.clear();
        remark.extend(name.into_iter().flat_map(|name| [name, "; "]));
        if let Some(link) = event.link {
            let _ = write!(remark, "link {}, ", link.number);
        }
        let _ = match event.header() {
            Some(header) if header.is_data() => write!(
                remark,
                "device {}, system {}, ",
                header.session_id, header.system_bytes
            ),
            Some(header) => write!(remark, "system {}, ", header.system_bytes),
            None => Ok(()),
        };
        let _ = write!(remark, "{}", event.place);
        let _ = match (event.answers, event.header()) {
            (Some(answer), _) => write!(
                remark,
                "; answers {} of {}{}",
                answer.request,
                answer.place,
                After(answer.latency)
            ),
            (None, Some(header)) if header.is_data() && header.function().is_multiple_of(2) => {
                write!(remark, "; no request seen")
            }
            _ => Ok(()),
        };
        if let What::Malformed { cause, .. } = &event.what {
            remark.extend(["; ", cause]);
        }
    }

    /// The catalogue's comments, with a variable's label in place of a plain `V`.
    fn comments<'e>(&'e self, message: &'e Message, labels: &'e Labels) -> Vec<Comment<'e>> {
        let mut comments = self.catalog.comments(message);
        let mut values = labels.values(message).peekable();
        let event = labels
            .event
            .as_ref()
            .zip(message.body.as_ref().and_then(|body| body.get(1)));
        if values.peek().is_none() && event.is_none() {
            return comments;
        }
        let mut places = comments.iter_mut().peekable();
        let mut index = 0;
        let mut relabel = |item: &Item| {
            let text = match values.next_if(|(.., value)| std::ptr::eq(*value, item)) {
                Some((_, variable, _)) => Some(Cow::Borrowed(variable.comment.as_str())),
                None => event
                    .filter(|(_, id)| std::ptr::eq(*id, item))
                    .map(|(name, _)| format!("CEID {name}").into()),
            };
            if let (Some(comment), Some(text)) =
                (places.next_if(|comment| comment.item == index), text)
            {
                comment.text = text;
            }
            index += 1;
        };
        each_item(message.body.as_slice(), &mut relabel);
        comments
    }

    /// The event as one flat JSON object.
    pub fn json<'e>(&'e self, event: &'e Event) -> impl Serialize + 'e {
        Json {
            event,
            name: event.header().and_then(|header| self.name(header)),
        }
    }
}

fn each_item(items: &[Item], each: &mut impl FnMut(&Item)) {
    for item in items {
        each(item);
        if let Some(children) = item.as_list() {
            each_item(children, each);
        }
    }
}

fn start(event: &Event, out: &mut Vec<u8>) {
    if let Some(time) = event.time {
        let _ = write!(out, "{time} ");
    }
    if event.header().is_some() || event.side.is_some() {
        out.extend_from_slice(event.direction().as_bytes());
        out.push(b' ');
    }
}

struct After(Option<Duration>);

impl std::fmt::Display for After {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let microseconds = self.0.map(|latency| latency.as_micros() as u64);
        microseconds.map_or(Ok(()), |count| {
            write!(f, " after {}.{:03} ms", count / 1000, count % 1000)
        })
    }
}

struct Json<'a> {
    event: &'a Event,
    name: Option<&'a str>,
}

struct Text<T>(T);

impl<T: std::fmt::Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

#[derive(serde::Serialize)]
struct Labelled<'a, V> {
    rptid: Option<Id>,
    vid: &'a Id,
    name: Option<&'a str>,
    value: V,
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let event = self.event;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("event", event.what.name())?;
        map.serialize_entry("time", &event.time.map(Text))?;
        if let Some(Time::Utc(nanoseconds)) = event.time {
            map.serialize_entry("seconds", &((nanoseconds / 1000) as f64 / 1e6))?;
        }
        let (unit, number) = event.place.parts();
        map.serialize_entry(unit, &number)?;
        map.serialize_entry("direction", event.direction())?;
        if let (Some(link), Some((source, destination))) = (event.link, event.route()) {
            map.serialize_entry("link", &link.number)?;
            map.serialize_entry("source", &source)?;
            map.serialize_entry("destination", &destination)?;
        }
        if let Some(header) = event.header() {
            map.serialize_entry("stype", &header.stype)?;
            map.serialize_entry("device_id", &header.session_id)?;
            map.serialize_entry("system_bytes", &header.system_bytes)?;
            if header.is_data() {
                map.serialize_entry("stream", &header.stream())?;
                map.serialize_entry("function", &header.function())?;
                map.serialize_entry("wait", &header.wait())?;
                map.serialize_entry("name", &self.name)?;
            } else {
                map.serialize_entry("name", &Text(header))?;
            }
        }
        if let Some(answer) = event.answers {
            map.serialize_entry("answers", &answer.place.parts().1)?;
            map.serialize_entry(
                "latency",
                &answer.latency.map(|latency| latency.as_secs_f64()),
            )?;
        }
        match &event.what {
            What::Message {
                message, labels, ..
            } => {
                map.serialize_entry("body", &message.body)?;
                if let Some(name) = &labels.event {
                    map.serialize_entry("event_name", &**name)?;
                }
                let values =
                    labels
                        .values(message)
                        .map(|(report, Variable { id, name, .. }, value)| Labelled {
                            rptid: report.and_then(Item::as_id),
                            vid: id,
                            name: name.as_deref(),
                            value: json::natural(value),
                        });
                let values: Vec<_> = values.collect();
                if !values.is_empty() {
                    map.serialize_entry("values", &values)?;
                }
            }
            What::Malformed { cause, .. } => map.serialize_entry("cause", cause)?,
            What::Lost(count) => map.serialize_entry("bytes", count)?,
            _ => {}
        }
        map.end()
    }
}
