//! The layout of printed SML.

use std::borrow::Cow;

use super::spelling::write_values;
use crate::digits::{put, write_integer};
use crate::printable::is_printable;
use crate::{Encoding, Format, Item, Leaf, Message, Visitor};

/// The levels that are indented. Without a limit, an item of two bytes could print as five hundred.
const MAX_INDENT: usize = 32;

/// How SML is printed. The default is the classic form that other tools read.
///
/// ```
/// use tercet_secs::{Encoding, list, Item, sml::Style};
///
/// let item = list![Item::ascii(b"\xD6\xD0\xCE\xC4".as_slice())];
/// let style = Style { one_line: true, encoding: Encoding::for_label(b"gbk") };
/// assert_eq!(style.item(&item), r#"<L [1] <A [4] "中文">>"#);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Put everything on one line, not each item on its own.
    pub one_line: bool,
    /// Show 8-bit A items as text in this encoding, not as hex bytes. Parse with the same one.
    pub encoding: Option<&'static Encoding>,
}

/// A remark printed beside an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment<'a> {
    /// The item's place in wire order, where the outermost item is 0.
    pub item: usize,
    /// The remark.
    pub text: Cow<'a, str>,
}

impl Style {
    /// Prints an item, with no line end after it.
    #[inline]
    pub fn item(&self, item: &Item) -> String {
        let mut out = Vec::with_capacity(capacity(Some(item)));
        self.write_item(item, &[], &mut out);
        into_string(out)
    }

    /// Prints a message up to its full stop.
    pub fn message(&self, message: &Message) -> String {
        let mut out = Vec::with_capacity(capacity(message.body.as_ref()));
        self.write_message(message, "", &[], &mut out);
        into_string(out)
    }

    /// Appends an item as UTF-8, with `comments`, which are in the order of their items.
    pub fn write_item(&self, item: &Item, comments: &[Comment], out: &mut Vec<u8>) {
        let mut printer = Printer {
            out: std::mem::take(out),
            style: self,
            comments,
            index: 0,
            depth: 0,
            empty: false,
        };
        item.visit(&mut printer);
        *out = printer.out;
    }

    /// Appends a message as UTF-8, with any `remark` beside its header.
    pub fn write_message(
        &self,
        message: &Message,
        remark: &str,
        comments: &[Comment],
        out: &mut Vec<u8>,
    ) {
        out.push(b'S');
        write_integer(message.stream.into(), out);
        out.push(b'F');
        write_integer(message.function.into(), out);
        if message.wait {
            out.extend_from_slice(b" W");
        }
        if !remark.is_empty() {
            comment(remark, out);
        }
        if let Some(body) = &message.body {
            out.push(if self.one_line { b' ' } else { b'\n' });
            self.write_item(body, comments, out);
        }
        out.extend_from_slice(if self.one_line { b"." } else { b"\n." });
    }
}

/// A guess at the length of an item's text: five characters a byte is what B takes.
#[inline]
fn capacity(item: Option<&Item>) -> usize {
    let bytes = item.and_then(|item| item.encoded_len().ok()).unwrap_or(0);
    5 * bytes.min(1 << 24) + 96
}

#[inline]
fn into_string(text: Vec<u8>) -> String {
    String::from_utf8(text).expect("only ASCII and whole characters are printed")
}

struct Printer<'a> {
    out: Vec<u8>,
    style: &'a Style,
    comments: &'a [Comment<'a>],
    index: usize,
    depth: usize,
    /// The open list has no children, and was closed on its own line.
    empty: bool,
}

/// For each format, `<`, its name and ` [`, then the length of all that.
static OPENINGS: [([u8; 16], usize); 64] = {
    let mut table = [([b'<'; 16], 0); 64];
    let mut code = 0;
    while let Some(format) = Format::from_code(code) {
        let (name, entry) = (format.name().as_bytes(), &mut table[code as usize]);
        entry
            .0
            .split_at_mut(1)
            .1
            .split_at_mut(name.len())
            .0
            .copy_from_slice(name);
        (entry.0[name.len() + 1], entry.0[name.len() + 2]) = (b' ', b'[');
        entry.1 = name.len() + 3;
        code += 1;
    }
    table
};

impl Printer<'_> {
    #[inline(always)]
    fn new_line(&mut self) {
        const INDENTED: &[u8; 32] = b"\n                               ";
        let length = 1 + 2 * self.depth;
        if self.style.one_line {
            self.out.push(b' ');
        } else if length <= INDENTED.len() {
            put(INDENTED, length, &mut self.out);
        } else {
            let spaces = 2 * self.depth.min(MAX_INDENT);
            self.out.push(b'\n');
            self.out.resize(self.out.len() + spaces, b' ');
        }
    }

    #[inline(always)]
    fn start(&mut self, format: Format, count: usize) {
        let (opening, length) = &OPENINGS[usize::from(format.code() & 63)];
        put(opening, *length, &mut self.out);
        if count < 10 {
            self.out.extend_from_slice(&[b'0' + count as u8, b']']);
        } else {
            write_integer(count as i64, &mut self.out);
            self.out.push(b']');
        }
    }

    #[inline(always)]
    fn finish(&mut self) {
        while let [first, rest @ ..] = self.comments
            && first.item <= self.index
        {
            comment(&first.text, &mut self.out);
            self.comments = rest;
        }
        self.index += 1;
    }
}

impl Visitor<'_> for Printer<'_> {
    #[inline(always)]
    fn leaf(&mut self, leaf: Leaf<'_>) {
        if self.depth > 0 {
            self.new_line();
        }
        // Tools disagree on how format 22 is counted, so it gets no count.
        if leaf.format != Format::C {
            self.start(leaf.format, leaf.len());
        }
        write_values(leaf, self.style.encoding, &mut self.out);
        self.out.push(b'>');
        self.finish();
    }

    #[inline(always)]
    fn open(&mut self, count: usize) {
        if self.depth > 0 {
            self.new_line();
        }
        self.start(Format::L, count);
        self.empty = count == 0;
        if self.empty {
            self.out.push(b'>');
        }
        self.finish();
        self.depth += 1;
    }

    #[inline(always)]
    fn close(&mut self) {
        self.depth -= 1;
        if !std::mem::take(&mut self.empty) {
            if !self.style.one_line {
                self.new_line();
            }
            self.out.push(b'>');
        }
    }
}

/// A remark stays a remark: nothing in it can end the comment or the line.
fn comment(text: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(b" /* ");
    if is_printable(text.as_bytes(), *b"*") {
        out.extend_from_slice(text.as_bytes());
    } else {
        out.extend(
            text.replace("*/", "* /")
                .replace(char::is_control, " ")
                .bytes(),
        );
    }
    out.extend_from_slice(b" */");
}
