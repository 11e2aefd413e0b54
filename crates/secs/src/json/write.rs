//! Writing JSON text directly, which is several times as fast as through serde.

use super::form::{Elements, Form, Scalars};
use crate::digits::{put, write_integer};
use crate::printable::is_printable;
use crate::sml::Float;
use crate::{Format, Item, Message};

/// Appends an item's JSON form.
pub fn write_item(item: &Item, out: &mut Vec<u8>) {
    exact(item, out);
}

/// Appends an item as [`natural`](super::natural) has it.
pub fn write_natural(item: &Item, out: &mut Vec<u8>) {
    match item.split() {
        Ok(leaf) => value(Form::natural(leaf), out),
        Err(children) => {
            out.push(b'[');
            for child in children {
                write_natural(child, out);
                out.push(b',');
            }
            close_array(out);
        }
    }
}

/// Appends a message's keys and values with no braces around them, so that others can be added.
pub fn write_fields(message: &Message, out: &mut Vec<u8>) {
    out.extend_from_slice(br#""stream":"#);
    write_integer(message.stream.into(), out);
    out.extend_from_slice(br#","function":"#);
    write_integer(message.function.into(), out);
    out.extend_from_slice(br#","wait":"#);
    flag(message.wait, out);
    out.extend_from_slice(br#","system_bytes":"#);
    write_integer(message.system_bytes.into(), out);
    out.extend_from_slice(br#","body":"#);
    match &message.body {
        Some(body) => write_item(body, out),
        None => out.extend_from_slice(b"null"),
    }
}

/// Appends a JSON string.
#[inline]
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    if is_printable(text.as_bytes(), *b"\"\\") {
        quoted(text, out);
    } else {
        serde_json::to_writer(out, text).expect("writing to memory cannot fail");
    }
}

#[inline(always)]
fn exact(item: &Item, out: &mut Vec<u8>) {
    match item.split() {
        Ok(leaf) => {
            let (name, form) = Form::exact(leaf);
            match (leaf.format, name.as_bytes()) {
                (Format::BOOLEAN, _) => out.extend_from_slice(br#"{"BOOLEAN":"#),
                (_, &[a]) => out.extend_from_slice(&[b'{', b'"', a, b'"', b':']),
                (_, &[a, b]) => out.extend_from_slice(&[b'{', b'"', a, b, b'"', b':']),
                _ => out.extend([br#"{""#, name.as_bytes(), br#"":"#].concat()),
            }
            value(form, out);
        }
        Err(children) => list(children, out),
    }
    out.push(b'}');
}

fn list(children: &[Item], out: &mut Vec<u8>) {
    out.extend_from_slice(br#"{"L":["#);
    for child in children {
        exact(child, out);
        out.push(b',');
    }
    close_array(out);
}

#[inline(always)]
fn value(form: Form<'_>, out: &mut Vec<u8>) {
    let mut each = |elements: Elements<'_>, in_array: bool| {
        if in_array {
            out.push(b'[');
        }
        elements.each(&mut Listing(out));
        match in_array {
            true => close_array(out),
            false => _ = out.pop(),
        }
    };
    match form {
        Form::Single(elements) | Form::Array(elements) => {
            each(elements, matches!(form, Form::Array(_)))
        }
        Form::Text(text) => write_string(&text, out),
        Form::Hex(bytes) => {
            out.push(b'"');
            crate::hex::push_digits(bytes, out);
            out.push(b'"');
        }
    }
}

/// Each value is written with a comma after it, and the bracket takes the place of the last.
#[inline(always)]
fn close_array(out: &mut Vec<u8>) {
    match out.last_mut() {
        Some(last @ b',') => *last = b']',
        _ => out.push(b']'),
    }
}

#[inline(always)]
fn quoted(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

#[inline(always)]
fn flag(value: bool, out: &mut Vec<u8>) {
    put(
        &[*b"false", *b"true "][usize::from(value)],
        5 - usize::from(value),
        out,
    );
}

struct Listing<'a>(&'a mut Vec<u8>);

impl Scalars for Listing<'_> {
    #[inline(always)]
    fn flag(&mut self, value: bool) {
        flag(value, self.0);
        self.0.push(b',');
    }

    #[inline(always)]
    fn integer(&mut self, value: i64) {
        write_integer(value, self.0);
        self.0.push(b',');
    }

    #[inline(always)]
    fn float<T: Float>(&mut self, finite: T) {
        self.0
            .extend_from_slice(zmij::Buffer::new().format_finite(finite).as_bytes());
        self.0.push(b',');
    }

    fn word(&mut self, text: &str) {
        quoted(text, self.0);
        self.0.push(b',');
    }
}
