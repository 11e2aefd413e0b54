//! GEM events as lines for people and as JSON Lines.

use anyhow::Result;
use serde::{Serialize, Serializer};
use tercet_hsms::gem::{Event, Value};
use tercet_secs::json::natural;
use tercet_secs::sml::Style;
use tercet_secs::{Encoding, Id, Item};

use crate::terminal::Escaped;

/// The event on one line.
pub fn describe(event: &Event, encoding: Option<&'static Encoding>) -> String {
    let style = Style {
        one_line: true,
        encoding,
    };
    let pair = |name: &str, item: &Item| format!(" {name}={}", style.item(item));
    let values = |values: &[Value]| -> String {
        values
            .iter()
            .map(|value| pair(&value.label, &value.item))
            .collect()
    };
    let line = match event {
        Event::Communicating => "communicating".into(),
        Event::Lost(cause) => format!("link lost: {cause}"),
        Event::Warning(warning) => format!("warning: {warning}"),
        Event::Message(message) => format!("not handled: {}", style.message(message)),
        Event::Terminal(text) => format!("terminal: {text}"),
        Event::Report(report) => {
            let name = report.name.as_ref().map(|name| format!(" {name}"));
            format!(
                "event {}{}:{}",
                report.event,
                name.unwrap_or_default(),
                values(&report.values)
            )
        }
        Event::Alarm(alarm) => {
            let state = if alarm.set { "set" } else { "cleared" };
            format!("alarm {} {state}: {}", alarm.id, alarm.text)
        }
        Event::Sample(sample) => {
            format!(
                "trace {} sample {}:{}",
                sample.trace,
                sample.number,
                values(&sample.values)
            )
        }
        Event::Command { name, parameters } => {
            let parameters = parameters.iter().map(|(name, value)| pair(name, value));
            format!("command {name}{}", parameters.collect::<String>())
        }
        Event::Constant { name, value } => format!("constant{}", pair(name, value)),
        Event::Recipe { name, body: None } => format!("recipe {name} deleted"),
        Event::Recipe { name, .. } => format!("recipe {name} stored"),
        Event::Control(state) => format!("control state {}", state.name()),
    };
    Escaped(&line).to_string()
}

#[derive(Serialize)]
struct Line<'a> {
    /// When this side took the event.
    time: String,
    #[serde(flatten)]
    detail: Detail<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Detail<'a> {
    Event {
        id: Plain,
        name: Option<&'a str>,
        values: Values<'a>,
    },
    Alarm {
        id: Plain,
        set: bool,
        category: u8,
        text: &'a str,
    },
    Sample {
        id: Plain,
        number: u64,
        tool_time: &'a str,
        values: Values<'a>,
    },
    Terminal {
        text: &'a str,
    },
    Message {
        stream: u8,
        function: u8,
        body: Option<Plain>,
    },
    /// Marks a gap, in which the tool may have had events that nobody heard.
    Lost {
        cause: String,
    },
}

/// Appends a line for an event that a host's log should hold, and tells whether it was one.
pub fn json(event: &Event, encoding: Option<&'static Encoding>, out: &mut Vec<u8>) -> Result<bool> {
    let id = |id: &Id| Plain(id.to_item());
    let detail = match event {
        Event::Report(report) => Detail::Event {
            id: id(&report.event),
            name: report.name.as_deref(),
            values: Values(&report.values, encoding),
        },
        Event::Alarm(alarm) => Detail::Alarm {
            id: id(&alarm.id),
            set: alarm.set,
            category: alarm.category,
            text: &alarm.text,
        },
        Event::Sample(sample) => Detail::Sample {
            id: id(&sample.trace),
            number: sample.number,
            tool_time: &sample.time,
            values: Values(&sample.values, encoding),
        },
        Event::Terminal(text) => Detail::Terminal { text },
        Event::Message(message) => Detail::Message {
            stream: message.stream,
            function: message.function,
            body: message
                .body
                .as_ref()
                .map(|body| Plain(recoded(body, encoding))),
        },
        Event::Lost(cause) => Detail::Lost {
            cause: cause.to_string(),
        },
        _ => return Ok(false),
    };
    let time = format!("{:.6}", jiff::Timestamp::now());
    serde_json::to_writer(&mut *out, &Line { time, detail })?;
    out.push(b'\n');
    Ok(true)
}

struct Plain(Item);

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        natural(&self.0).serialize(serializer)
    }
}

/// `item` with its text in UTF-8.
fn recoded(item: &Item, encoding: Option<&'static Encoding>) -> Item {
    match (encoding, item.as_list()) {
        (None, _) => item.clone(),
        (_, Some(children)) => children
            .iter()
            .map(|child| recoded(child, encoding))
            .collect(),
        _ => match item.as_leaf().and_then(|leaf| leaf.text(encoding)) {
            Some(text) => Item::ascii(&*text),
            None => item.clone(),
        },
    }
}

/// An object by label.
struct Values<'a>(&'a [Value], Option<&'static Encoding>);

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = Value::distinct(self.0);
        serializer.collect_map(entries.map(|(label, item)| (label, Plain(recoded(item, self.1)))))
    }
}
