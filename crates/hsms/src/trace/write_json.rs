//! Events as JSON.

use std::net::SocketAddr;

use tercet_secs::{Id, Item, Message, json};

use super::text::{Piece, put};
use super::{Event, Labels, Time, What, Writer};

/// The addresses written last, with their text. Most events are on the link of the one before.
#[derive(Default)]
pub(super) struct Addresses([Option<(SocketAddr, String)>; 2]);

impl Addresses {
    fn text(&mut self, side: usize, address: SocketAddr) -> &str {
        self.0[side].take_if(|(known, _)| *known != address);
        &self.0[side]
            .get_or_insert_with(|| (address, address.to_string()))
            .1
    }
}

/// A string or null.
struct Text<'a>(Option<&'a str>);

impl Piece for Text<'_> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        match self.0 {
            Some(text) => json::write_string(text, out),
            None => put!(out, "null"),
        }
    }
}

/// Any value, through serde.
struct Any<T>(T);

impl<T: serde::Serialize> Piece for Any<T> {
    fn put(self, out: &mut Vec<u8>) {
        serde_json::to_writer(out, &self.0).expect("numbers and strings can be written to memory");
    }
}

impl Piece for &Id {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        if let Id::Int(number) = self
            && let Ok(number) = i64::try_from(*number)
        {
            json::write_integer(number, out);
        } else {
            put!(out, Any(self));
        }
    }
}

impl Writer<'_> {
    /// Appends the event as one flat JSON object, and a line end.
    pub fn json(&mut self, event: &Event, out: &mut Vec<u8>) {
        put!(out, r#"{"event":""#, event.what.name(), r#"","time":"#);
        match event.time {
            Some(time) => {
                put!(out, "\"");
                self.clock.put(time, out);
                put!(out, "\"");
            }
            None => put!(out, "null"),
        }
        if let Some(Time::Utc(nanoseconds)) = event.time {
            put!(
                out,
                r#","seconds":"#,
                Any((nanoseconds / 1000) as f64 / 1e6)
            );
        }
        let (unit, number) = event.place.parts();
        put!(
            out,
            ",\"",
            unit,
            "\":",
            number,
            r#","direction":""#,
            event.direction(),
            "\""
        );
        if let (Some(link), Some((source, destination))) = (event.link, event.route()) {
            let side = event.side.unwrap_or(0);
            put!(out, r#","link":"#, link.number);
            put!(out, r#","source":""#, self.addresses.text(side, source));
            put!(
                out,
                r#"","destination":""#,
                self.addresses.text(1 - side, destination),
                "\""
            );
        }
        if let Some(header) = event.header() {
            put!(
                out,
                r#","stype":"#,
                header.stype,
                r#","device_id":"#,
                header.session_id
            );
            put!(out, r#","system_bytes":"#, header.system_bytes);
            if header.is_data() {
                put!(
                    out,
                    r#","stream":"#,
                    header.stream(),
                    r#","function":"#,
                    header.function()
                );
                put!(
                    out,
                    r#","wait":"#,
                    Any(header.wait()),
                    r#","name":"#,
                    Text(self.name(header))
                );
            } else {
                put!(out, r#","name":""#, header, "\"");
            }
        }
        if let Some(answer) = event.answers {
            let latency = answer.latency.map(|latency| latency.as_secs_f64());
            put!(
                out,
                r#","answers":"#,
                answer.place.parts().1,
                r#","latency":"#,
                Any(latency)
            );
        }
        match &event.what {
            What::Message {
                message, labels, ..
            } => contents(message, labels, out),
            What::Malformed { cause, .. } => put!(out, r#","cause":"#, Text(Some(cause))),
            What::Lost(count) => put!(out, r#","bytes":"#, *count),
            _ => {}
        }
        put!(out, "}\n");
    }
}

fn contents(message: &Message, labels: &Labels, out: &mut Vec<u8>) {
    put!(out, r#","body":"#);
    match &message.body {
        Some(body) => json::write_item(body, out),
        None => put!(out, "null"),
    }
    if let Some(name) = &labels.event {
        put!(out, r#","event_name":"#, Text(Some(name)));
    }
    let mut any = false;
    for (report, variables, values) in labels.lists(message) {
        let report = report.and_then(Item::as_id);
        for (variable, value) in variables.iter().zip(values) {
            match std::mem::replace(&mut any, true) {
                true => put!(out, r#",{"rptid":"#),
                false => put!(out, r#","values":[{"rptid":"#),
            }
            match &report {
                Some(report) => put!(out, report),
                None => put!(out, "null"),
            }
            put!(
                out,
                r#","vid":"#,
                &variable.id,
                r#","name":"#,
                Text(variable.name.as_deref()),
                r#","value":"#
            );
            json::write_natural(value, out);
            put!(out, "}");
        }
    }
    if any {
        put!(out, "]");
    }
}
