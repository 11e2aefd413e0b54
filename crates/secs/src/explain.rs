//! Each byte beside its meaning.

use std::fmt::Write;

use crate::decode::split_header;
use crate::sml::{Comment, write_values};
use crate::text::Localized;
use crate::{Encoding, Error, Format, Frame, Leaf, Visitor};

/// Bytes on one row.
const WIDTH: usize = 8;

/// Appends a row to `out` for each header and value of the item that fills `bytes`: its offset
/// from `base`, its bytes and their meaning. On an error, the rows go as far as the fault.
///
/// ```
/// let mut rows = String::new();
/// tercet_secs::explain(b"\xA9\x02\x01\x2C", 0, &[], None, &mut rows)?;
/// assert!(rows.ends_with("000002  01 2C                      300\n"));
/// # Ok::<(), tercet_secs::Error>(())
/// ```
pub fn explain(
    bytes: &[u8],
    base: usize,
    comments: &[Comment],
    encoding: Option<&'static Encoding>,
    out: &mut String,
) -> Result<(), Error> {
    let rows = Rows {
        rest: bytes,
        offset: base,
        depth: 0,
        out,
    };
    let mut explainer = Explainer {
        rows,
        comments,
        encoding,
        index: 0,
    };
    let result = crate::visit(bytes, &mut explainer);
    if let Err(error) = &result {
        let shown = explainer.rows.rest.len().min(WIDTH);
        explainer
            .rows
            .row(shown, format_args!("error: {}", error.kind));
    }
    result
}

/// Appends rows like those of [`explain`] for a frame's length and header.
pub fn explain_frame(frame: &Frame<'_>, base: usize, out: &mut String) {
    let (header, length) = (frame.header, frame.encoded_len() - 4);
    let prefix = [&(length as u32).to_be_bytes()[..], &header.to_bytes()].concat();
    let mut rows = Rows {
        rest: &prefix,
        offset: base,
        depth: 0,
        out,
    };
    rows.row(4, format_args!("frame of {length} bytes: {header}"));
    if header.is_data() {
        rows.row(2, format_args!("device id {}", header.session_id));
        let wait = if header.wait() {
            "W (reply wanted), "
        } else {
            ""
        };
        rows.row(1, format_args!("{wait}stream {}", header.stream()));
        rows.row(1, format_args!("function {}", header.function()));
    } else {
        rows.row(2, format_args!("session id {}", header.session_id));
        rows.row(
            1,
            format_args!("refused type, in a Reject: {}", header.byte2),
        );
        rows.row(1, format_args!("status or reason {}", header.byte3));
    }
    rows.row(1, format_args!("PType {}", header.ptype));
    let kind = header
        .session_type()
        .map_or("unassigned", |kind| kind.name());
    rows.row(1, format_args!("SType {} ({kind})", header.stype));
    rows.row(4, format_args!("system bytes {}", header.system_bytes));
}

struct Rows<'a> {
    rest: &'a [u8],
    offset: usize,
    depth: usize,
    out: &'a mut String,
}

impl Rows<'_> {
    fn row(&mut self, count: usize, meaning: impl std::fmt::Display) {
        let bytes = self.rest.split_off(..count).unwrap_or_default();
        // Writing to a `String` cannot fail.
        let _ = write!(self.out, "{:06} ", self.offset);
        for byte in bytes {
            let _ = write!(self.out, " {byte:02X}");
        }
        let gap = 3 * (WIDTH - count) + 2 + 2 * self.depth;
        let _ = writeln!(self.out, "{:gap$}{meaning}", "");
        self.offset += count;
    }
}

struct Explainer<'a> {
    rows: Rows<'a>,
    comments: &'a [Comment<'a>],
    encoding: Option<&'static Encoding>,
    index: usize,
}

impl Explainer<'_> {
    fn header(&mut self, unit: &str) {
        let (format, length, rest) = split_header(self.rows.rest).expect("the parser has read it");
        let size = self.rows.rest.len() - rest.len();
        let mut meaning = format!(
            "{format} (code {:02o}, {} length byte(s)), {length} {unit}",
            format.code(),
            size - 1
        );
        while let Some(comment) = self
            .comments
            .first()
            .filter(|comment| comment.item <= self.index)
        {
            meaning.extend([": ", &comment.text.replace(char::is_control, " ")]);
            self.comments = &self.comments[1..];
        }
        self.index += 1;
        self.rows.row(size, meaning);
        self.rows.depth += 1;
    }
}

impl Visitor<'_> for Explainer<'_> {
    fn leaf(
        &mut self,
        Leaf {
            mut format,
            mut bytes,
        }: Leaf<'_>,
    ) {
        self.header("byte(s)");
        let mut encoding = self.encoding;
        if format == Format::C {
            let text = Localized::of(bytes);
            if let Some(number) = text.number {
                self.rows.row(2, format_args!("encoding number {number}"));
            }
            (format, bytes, encoding) = (Format::A, text.bytes, text.encoding());
        }
        let is_number = format.is_integer() || format.is_float() || format == Format::BOOLEAN;
        for bytes in bytes.chunks(if is_number {
            format.element_size()
        } else {
            WIDTH
        }) {
            let leaf = Leaf { format, bytes };
            let wide = encoding
                .filter(|&encoding| format == Format::A && encoding == encoding_rs::UTF_16BE);
            match wide.and_then(|encoding| leaf.text(Some(encoding))) {
                Some(text) => self.rows.row(bytes.len(), format_args!("{text:?}")),
                None => {
                    let mut values = Vec::new();
                    write_values(leaf, encoding, &mut values);
                    self.rows
                        .row(bytes.len(), String::from_utf8_lossy(&values).trim_start());
                }
            }
        }
        self.close();
    }

    fn open(&mut self, _: usize) {
        self.header("item(s)");
    }

    fn close(&mut self) {
        self.rows.depth -= 1;
    }
}
