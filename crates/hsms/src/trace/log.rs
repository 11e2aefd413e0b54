//! The SML messages among the other lines of a log.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use tercet_secs::Message;
use tercet_secs::sml::{self, HeaderLine, Options, Reader, find_header};

use super::conversation::Conversation;
use super::log_context::Context;
use super::log_numbering::Numbering;
use super::{Event, Input, Place, Time, What};

/// The most text in one message: what the largest B item takes, and more.
const MAX_RECORD: usize = 128 << 20;
/// The length at which a record that has no full stop is first tried.
const FIRST_TRY: usize = 64 << 10;
const ESCAPE: u8 = 0x1B;

pub(super) struct Log<'a> {
    input: BufReader<Input<'a>>,
    line: Vec<u8>,
    line_end: u8,
    /// The line before, which in some logs has the time and direction of the message.
    previous: Vec<u8>,
    line_number: u64,
    record: Option<Record>,
    /// Records to take messages from, and where the next starts. One line may hold millions.
    ended: VecDeque<(Record, usize)>,
    numbering: Numbering,
}

/// The lines from one header up to its full stop or the next header.
struct Record {
    text: Vec<u8>,
    line_number: u64,
    header: HeaderLine,
    context: Context,
    next_try: usize,
    /// The width of a prefix that every line repeats, once the second line shows it.
    margin: Option<usize>,
}

/// Drops the `ESC [ 1;32 m` of a console's log.
fn without_colours(line: &[u8]) -> Vec<u8> {
    let mut pieces = line.split(|&byte| byte == ESCAPE);
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let codes = piece
            .iter()
            .skip(1)
            .take_while(|&&byte| byte.is_ascii_digit() || byte == b';')
            .count();
        match (piece.first(), piece.get(1 + codes..)) {
            (Some(b'['), Some([b'm', text @ ..])) => plain.extend(text),
            _ => plain.extend([ESCAPE].iter().chain(piece)),
        }
    }
    plain
}

/// The header in a line that may start a message.
fn header_in(line: &[u8]) -> Option<HeaderLine> {
    if let [b'/', b'/', ..] | [b'<', b'A'..=b'R' | b'T'..=b'Z', ..] = line.trim_ascii_start() {
        return None;
    }
    let header = find_header(line).filter(|header| header.clean)?;
    let within_item = line[..header.start]
        .windows(3)
        .any(|text| matches!(text, [b'<', b'A' | b'J' | b'B', b' ' | b'[']));
    (!within_item).then_some(header)
}

impl<'a> Log<'a> {
    pub fn new(input: Input<'a>) -> io::Result<Self> {
        let (mut text, mut first) = (BufReader::new(tercet_files::text(input)), Vec::new());
        text.by_ref().take(4096).read_until(b'\n', &mut first)?;
        // Serial terminals end their lines with a carriage return alone.
        let line_end = if first.contains(&b'\r') && !first.ends_with(b"\n") {
            b'\r'
        } else {
            b'\n'
        };
        let input = BufReader::with_capacity(
            64 << 10,
            Box::new(io::Cursor::new(first).chain(text)) as Input<'a>,
        );
        Ok(Self {
            input,
            line: Vec::new(),
            line_end,
            previous: Vec::new(),
            line_number: 0,
            record: None,
            ended: VecDeque::new(),
            numbering: Numbering::default(),
        })
    }

    fn next_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.line_number += 1;
        self.input
            .by_ref()
            .take(MAX_RECORD as u64)
            .read_until(self.line_end, &mut self.line)?;
        let Some(last) = self.line.last_mut() else {
            return Ok(false);
        };
        if *last == self.line_end {
            *last = b'\n';
        }
        if memchr::memchr(ESCAPE, &self.line).is_some() {
            self.line = without_colours(&self.line);
        }
        Ok(true)
    }

    /// Takes one message or reads one line, and says whether more may follow.
    pub fn read(&mut self, talk: &mut Conversation<'_>) -> io::Result<bool> {
        if self.take_message(talk) {
            return Ok(true);
        }
        if !self.next_line()? {
            // A terminal would wait again after its end.
            *self.input.get_mut() = Box::new(io::empty());
            self.end_record();
            return Ok(!self.ended.is_empty());
        }
        if let Some(header) = header_in(&self.line) {
            let mut context = Context::read(&self.line[..header.start], &self.line[header.end..]);
            // "Sending S1F1 W", with the message itself on the next line.
            let announced = self.record.take_if(|open| {
                header.start == 0
                    && open.header.start > 0
                    && open.line_number + 1 == self.line_number
                    && open.header.message() == header.message()
                    && open.text[open.header.end..].trim_ascii().is_empty()
            });
            if let Some(announcement) = announced {
                context = context.or(announcement.context);
            } else if context.time.is_none()
                && header_in(&self.previous).is_none()
                && !self.previous.starts_with(b"//")
            {
                let above = Context::read(&self.previous, b"");
                if above.time.is_some() || above.system_bytes.is_some() {
                    context = context.or(above);
                }
            }
            self.end_record();
            let (text, line_number) = (self.line.clone(), self.line_number);
            self.record = Some(Record {
                text,
                line_number,
                header,
                context,
                next_try: FIRST_TRY,
                margin: None,
            });
        } else if let Some(record) = &mut self.record {
            record.append(&self.line);
        }
        let stopped = self.line.trim_ascii_end().ends_with(b".");
        if self
            .record
            .as_mut()
            .is_some_and(|record| record.is_complete(stopped))
        {
            self.end_record();
        }
        if !self.line.trim_ascii().is_empty() {
            std::mem::swap(&mut self.line, &mut self.previous);
        }
        Ok(true)
    }

    pub fn finish(mut self, talk: &mut Conversation<'_>) {
        self.end_record();
        while self.take_message(talk) {}
        talk.end_link(0);
    }

    fn end_record(&mut self) {
        self.ended
            .extend(self.record.take().map(|record| (record, 0)));
    }

    /// Gives `talk` the next message of the records that have ended, if any is left.
    fn take_message(&mut self, talk: &mut Conversation<'_>) -> bool {
        let Some((mut record, start)) = self.ended.pop_front() else {
            return false;
        };
        let (rest, header, context) = (&record.text[start..], record.header, record.context);
        let event = |what| Event {
            side: context.side,
            sender: context.sender,
            ..Event::new(context.time, Place::Line(record.line_number), what)
        };
        let (mut message, end) = match parse(rest) {
            Ok(parsed) => parsed,
            Err(error) => {
                let header = header
                    .message()
                    .and_then(|mut message| self.numbering.header(&mut message, &context));
                let line = record.line_number + error.line() as u64 - 1;
                let cause = format!("line {line}: {}", error.message());
                talk.push(event(What::Malformed { header, cause }));
                return true;
            }
        };
        if (message.body.is_some() || is_bare_message(rest, header, &message, &context))
            && let Some(header) = self.numbering.header(&mut message, &context)
        {
            let labels = Default::default();
            talk.push(event(What::Message {
                header,
                message,
                labels,
            }));
        }
        // Another message may follow on the same line.
        if let [b'.', rest @ ..] = rest[end..].trim_ascii_start()
            && let Some(next) = header_in(rest)
        {
            let start = record.text.len() - rest.len();
            record.header = next;
            record.context = Context {
                time: context.time,
                ..Context::default()
            };
            self.ended.push_front((record, start));
        }
        true
    }
}

fn parse(text: &[u8]) -> Result<(Message, usize), sml::Error> {
    Reader::new(text, &Options::default()).leading_message()
}

/// Tells a header-only message from a remark that ends in a header, as "no reply to S1F3." does.
fn is_bare_message(text: &[u8], header: HeaderLine, message: &Message, context: &Context) -> bool {
    let (prefix, after) = (text[..header.start].trim_ascii_end(), &text[header.end..]);
    let mut lines = after[..after.len().min(1024)]
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_end);
    let (rest_of_line, next_line) = (lines.next().unwrap_or_default(), lines.next());
    // No sentence has its full stop apart from its last word.
    if rest_of_line.ends_with(b" .") || next_line.is_some_and(|line| line.trim_ascii() == b".") {
        return true;
    }
    let last_word = prefix.rsplit(|byte| !byte.is_ascii_alphabetic()).next();
    let is_remark = matches!(last_word, Some(b"for" | b"to" | b"of" | b"on" | b"after"));
    let is_labelled = matches!(prefix, [.., b':' | b'>' | b']' | b'-'])
        || matches!(text[header.start], b'\'' | b'"');
    let looks_sent = is_labelled || context.has_direction() || rest_of_line.ends_with(b".");
    prefix.is_empty() || !is_remark && looks_sent && (message.wait || message.function == 0)
}

impl Record {
    fn append(&mut self, line: &[u8]) {
        let margin = *self.margin.get_or_insert_with(|| {
            let start = line
                .iter()
                .position(|&byte| byte == b'<')
                .unwrap_or(line.trim_ascii_end().len().saturating_sub(1));
            let continues = matches!(line.get(start), Some(b'<'))
                || line[..start].ends_with(b" ") && line.get(start) == Some(&b'.');
            let prefix = &line[..start];
            if continues && Time::find(prefix).is_some() {
                prefix.trim_ascii_end().len()
            } else {
                0
            }
        });
        // Only indentation or an item can stand at the margin; any other line is a remark.
        let text = match line.get(margin..) {
            Some(text)
                if margin == 0 || matches!(text.trim_ascii_start(), [b'<' | b'>' | b'.', ..]) =>
            {
                text
            }
            _ => b"\n",
        };
        self.text.extend_from_slice(text);
    }

    /// A line that ends in a full stop nearly always ends the message, so that is worth a try.
    fn is_complete(&mut self, stopped: bool) -> bool {
        let length = self.text.len();
        if stopped
            && self
                .text
                .trim_ascii_end()
                .strip_suffix(b".")
                .is_some_and(|text| matches!(text.trim_ascii_end(), [.., b'>' | b'W' | b'/']))
        {
            return true;
        }
        if length < self.next_try {
            return false;
        }
        self.next_try = 2 * length;
        length > MAX_RECORD
            || !parse(&self.text).is_err_and(|error| error.kind() == sml::ErrorKind::Unclosed)
    }
}
