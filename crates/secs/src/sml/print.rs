//! Printing SML.

use crate::array::{QUIET_NAN_F4, QUIET_NAN_F8};
use crate::text::{self, Localized};
use crate::{Array, Encoding, Format, Item, Leaf, Message, Number, Value, Visitor};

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
pub struct Comment {
    /// The item's place in wire order, where the outermost item is 0.
    pub item: usize,
    /// The remark.
    pub text: String,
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
        integer(message.stream, out);
        out.push(b'F');
        integer(message.function, out);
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
    comments: &'a [Comment],
    index: usize,
    depth: usize,
    /// The open list has no children, and was closed on its own line.
    empty: bool,
}

/// Appends the first `length` bytes of `padded`: a copy of fixed size needs no call.
#[inline(always)]
fn put<const N: usize>(padded: &[u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(padded);
    out.truncate(end);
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

/// Each byte as ` 0xAB`.
static HEX_BYTES: [[u8; 5]; 256] = {
    let (mut table, digits) = ([*b" 0x00"; 256], b"0123456789ABCDEF");
    let mut byte = 0;
    while byte < 256 {
        (table[byte][3], table[byte][4]) = (digits[byte >> 4], digits[byte & 15]);
        byte += 1;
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
            self.out.push(b'\n');
            self.out.resize(self.out.len() + length - 1, b' ');
        }
    }

    #[inline(always)]
    fn start(&mut self, format: Format, count: usize) {
        let (opening, length) = &OPENINGS[usize::from(format.code() & 63)];
        put(opening, *length, &mut self.out);
        if count < 10 {
            self.out.extend_from_slice(&[b'0' + count as u8, b']']);
        } else {
            integer(count, &mut self.out);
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

    #[inline(always)]
    fn values(&mut self, leaf: Leaf<'_>) {
        let out = &mut self.out;
        match leaf.value() {
            Value::Binary(bytes) | Value::Unknown(bytes) => hex_bytes(bytes, out),
            Value::Boolean(_) => leaf.bytes.iter().for_each(|&byte| match byte {
                0 | 1 => put(
                    &[*b" False", *b" True "][usize::from(byte)],
                    6 - usize::from(byte),
                    out,
                ),
                _ => hex_bytes(&[byte], out),
            }),
            Value::Ascii(bytes) if is_plain(bytes) => {
                out.extend_from_slice(b" \"");
                out.extend_from_slice(bytes);
                out.push(b'"');
            }
            Value::Ascii(bytes) => encoded(bytes, self.style.encoding, out),
            Value::Jis8(bytes) => runs(
                bytes.iter().map(|&b| {
                    text::jis8_char(b)
                        .filter(|&c| is_quotable(c))
                        .ok_or(b.into())
                }),
                2,
                out,
            ),
            Value::Localized(bytes) => localized(Localized::of(bytes), out),
            Value::I1(numbers) => integers(numbers, out),
            Value::I2(numbers) => integers(numbers, out),
            Value::I4(numbers) => integers(numbers, out),
            Value::I8(numbers) => integers(numbers, out),
            Value::U1(numbers) => integers(numbers, out),
            Value::U2(numbers) => integers(numbers, out),
            Value::U4(numbers) => integers(numbers, out),
            Value::U8(numbers) => integers(numbers, out),
            Value::F4(numbers) => floats(numbers, out),
            Value::F8(numbers) => floats(numbers, out),
        }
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
        self.values(leaf);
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
    if is_plain(text.as_bytes()) && !text.contains('*') {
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

#[inline(always)]
fn integer(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

#[inline(always)]
fn integers<T: Number + itoa::Integer>(numbers: Array<'_, T>, out: &mut Vec<u8>) {
    for number in numbers {
        out.push(b' ');
        integer(number, out);
    }
}

#[inline(always)]
fn floats<T: Float>(numbers: Array<'_, T>, out: &mut Vec<u8>) {
    for number in numbers {
        out.push(b' ');
        match number.special() {
            None => out.extend_from_slice(zmij::Buffer::new().format_finite(number).as_bytes()),
            Some(text) => out.extend_from_slice(text.as_bytes()),
        }
    }
}

pub(crate) trait Float: Number + zmij::Float {
    /// How an infinity or a NaN is spelt.
    fn special(self) -> Option<String>;
}

macro_rules! float {
    ($float:ty, $quiet_nan:expr) => {
        impl Float for $float {
            #[inline(always)]
            fn special(self) -> Option<String> {
                (!self.is_finite()).then(|| match self.to_bits() {
                    _ if self.is_infinite() => if self > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
                    bits if bits == $quiet_nan => "NaN".to_owned(),
                    bits => format!("NaN(0x{bits:X})"),
                })
            }
        }
    };
}

float!(f32, QUIET_NAN_F4);
float!(f64, QUIET_NAN_F8);

#[inline(always)]
fn hex_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    if let [only] = bytes {
        return out.extend_from_slice(&HEX_BYTES[usize::from(*only)]);
    }
    out.extend(bytes.iter().flat_map(|&byte| HEX_BYTES[usize::from(byte)]));
}

#[inline(always)]
fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |plain, &byte| {
        plain & matches!(byte, b' '..=b'~') & (byte != b'"')
    })
}

fn is_quotable(character: char) -> bool {
    character != '"' && !character.is_control()
}

/// Characters go between quotes, and other units as hex numbers of `digits` digits.
fn runs(pieces: impl Iterator<Item = Result<char, u16>>, digits: usize, out: &mut Vec<u8>) {
    let (start, mut quoting) = (out.len(), false);
    for piece in pieces {
        if quoting != piece.is_ok() {
            out.extend_from_slice(if quoting { b"\"" } else { b" \"" });
            quoting = !quoting;
        }
        match piece {
            Ok(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(byte) if digits == 2 => hex_bytes(&[byte as u8], out),
            Err(unit) => out.extend(format!(" 0x{unit:04X}").bytes()),
        }
    }
    if quoting {
        out.push(b'"');
    } else if out.len() == start {
        out.extend_from_slice(b" \"\"");
    }
}

/// Bytes are shown as text only if encoding that text gives them back.
fn encoded(bytes: &[u8], encoding: Option<&'static Encoding>, out: &mut Vec<u8>) {
    let text = encoding
        .filter(|encoding| encoding.is_ascii_compatible())
        .and_then(|encoding| {
            let text = text::decode(bytes, encoding)?;
            let hides_wide = text.chars().any(|c| !c.is_ascii() && !is_quotable(c));
            (!hides_wide && text::encode(&text, encoding)? == bytes).then_some(text)
        });
    let piece = |c: char, shown: bool| {
        if shown && is_quotable(c) {
            Ok(c)
        } else {
            Err(c as u16)
        }
    };
    match text {
        Some(text) => runs(text.chars().map(|c| piece(c, true)), 2, out),
        None => runs(
            bytes
                .iter()
                .map(|&byte| piece(byte.into(), byte.is_ascii())),
            2,
            out,
        ),
    }
}

fn localized(text: Localized<'_>, out: &mut Vec<u8>) {
    match text.number {
        None => out.extend_from_slice(b"<C"),
        Some(Localized::UTF8) => out.extend_from_slice(b"<W"),
        Some(number) => out.extend(format!("<W{number}").bytes()),
    }
    if text.unit_size() == 1 {
        return encoded(text.bytes, text.encoding(), out);
    }
    let pieces = char::decode_utf16(Array::<u16>::new(text.bytes)).map(|unit| match unit {
        Ok(character) if is_quotable(character) => Ok(character),
        Ok(control) => Err(control as u16),
        Err(lone) => Err(lone.unpaired_surrogate()),
    });
    runs(pieces, 4, out);
}
