//! The top level of SML text: a sequence of messages and items.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::{Cursor, is_quote};
use super::header::{HeaderLine, eat_wait, find_header};
use super::items::Parser;
use super::kind::Kind;
use super::{Error, ErrorKind, Options};
use crate::{Content, Item, Message};

const NO_HEADER: &str = "this item has no header: put one such as S1F3 W before it";

/// One message or item of a text.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// What was read.
    pub content: Content,
    /// The name or log prefix before the header, as it was written.
    pub prefix: &'a [u8],
    /// The bytes of the text from the prefix to the end of the entry.
    pub span: Range<usize>,
}

impl<'a> Entry<'a> {
    /// The prefix without the colon and spaces that end it.
    pub fn name(&self) -> Cow<'a, str> {
        let name = self.prefix.trim_ascii_end();
        String::from_utf8_lossy(name.strip_suffix(b":").unwrap_or(name).trim_ascii_end())
    }
}

/// An iterator over the messages and items of a text. It ends after the first error.
///
/// The text need not be UTF-8: the bytes between the quotes of an A item are kept as they are.
pub struct Reader<'a> {
    parser: Parser<'a>,
    /// Starts true, as a text with nothing in it is an error.
    expecting: bool,
}

impl<'a> Reader<'a> {
    /// Starts at the beginning of `text`.
    #[inline]
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized), options: &Options) -> Self {
        let cursor = Cursor {
            text: text.as_ref(),
            at: 0,
        };
        Self {
            parser: Parser::new(cursor, *options),
            expecting: true,
        }
    }

    /// One summary of the wrong counts read so far, placed at the first, and one each of
    /// a simulator script's placeholders and rules.
    pub fn warnings(&self) -> Vec<Error> {
        self.parser.warnings()
    }

    /// Where each item of `entry` starts in the text, in wire order.
    pub fn item_offsets(&self, entry: &Entry<'_>) -> Vec<usize> {
        let cursor = self.parser.cursor.moved_to(entry.span.start);
        let mut again = Self {
            parser: Parser::new(cursor, self.parser.options),
            expecting: true,
        };
        again.parser.offsets = Some(Vec::new());
        again.next();
        again.parser.offsets.unwrap_or_default()
    }

    /// Reads the one message or item that fills the text.
    pub fn only(&mut self) -> Result<Entry<'a>, Error> {
        let entry = self.entry()?;
        self.expect_end()?;
        Ok(entry)
    }

    /// Reads the one item, with no header, that fills the text.
    #[inline]
    pub fn only_item(&mut self) -> Result<Item, Error> {
        let mut read = Message::default();
        let (start, prefix) = self.read(&mut read)?;
        self.expect_end()?;
        let item = read.body.filter(|_| prefix.is_none());
        item.ok_or_else(|| {
            self.misplaced(start, "this is a whole message; an item alone is expected")
        })
    }

    /// Reads the one message that fills the text.
    #[inline]
    pub fn only_message(&mut self) -> Result<Message, Error> {
        let mut message = Message::default();
        let (start, prefix) = self.read(&mut message)?;
        self.expect_end()?;
        match prefix {
            Some(_) => Ok(message),
            None => Err(self.misplaced(start, NO_HEADER)),
        }
    }

    #[inline]
    fn expect_end(&mut self) -> Result<(), Error> {
        if self.parser.skip_between()?.is_none() {
            return Ok(());
        }
        let second = self.parser.cursor.at;
        self.entry()?;
        Err(self.misplaced(
            second,
            "a second message or item starts here; only one is expected",
        ))
    }

    /// Reads the message that starts the text and ignores what follows it, as in a log. Gives the
    /// offset after the message too.
    pub fn leading_message(&mut self) -> Result<(Message, usize), Error> {
        let cursor = self.parser.cursor;
        let Some(header) = find_header(cursor.rest()) else {
            return Err(cursor.error(ErrorKind::Syntax, "no header such as S1F1 is on this line"));
        };
        let mut message = Message::default();
        self.header(header, &mut message)?;
        let mut next = self.parser.cursor;
        // A log's other lines may start with `<` too, as XML does.
        if matches!(next.skip(), Ok(Some(b'<'))) {
            let mut name = next.moved_to(next.at + 1);
            name.skip_spaces();
            if Kind::read(&mut name).is_some() {
                self.parser.cursor = next;
                self.parser.root(&mut message.body)?;
            }
        }
        Ok((message, self.parser.cursor.at))
    }

    /// The message of an entry, or an error that says that its header is missing.
    #[inline]
    pub fn message_of(&self, entry: Entry<'_>) -> Result<Message, Error> {
        match entry.content {
            Content::Message(message) => Ok(message),
            Content::Item(_) => Err(self.misplaced(entry.span.start, NO_HEADER)),
        }
    }

    fn misplaced(&self, at: usize, message: &str) -> Error {
        self.parser
            .cursor
            .moved_to(at)
            .error(ErrorKind::Syntax, message)
    }

    fn entry(&mut self) -> Result<Entry<'a>, Error> {
        let mut message = Message::default();
        let (start, prefix) = self.read(&mut message)?;
        let content = match message.body.take_if(|_| prefix.is_none()) {
            Some(item) => Content::Item(item),
            None => Content::Message(message),
        };
        let Cursor { text, at } = self.parser.cursor;
        Ok(Entry {
            content,
            prefix: &text[start..][..prefix.unwrap_or(0)],
            span: start..at,
        })
    }

    /// Fills in a blank `message`, which is quicker than handing one up through each call. Gives
    /// where the entry starts and, if it has a header, the length of the prefix.
    fn read(&mut self, message: &mut Message) -> Result<(usize, Option<usize>), Error> {
        if self.parser.skip_between()?.is_none() {
            return Err(self.misplaced(self.parser.cursor.at, "no item or message was found"));
        }
        let start = self.parser.cursor.at;
        let header = self.header_here();
        match header {
            Some(header) => self.message(header, message)?,
            None if self.item_here() => self.parser.root(&mut message.body)?,
            None => return Err(self.unexpected()),
        }
        let mut next = self.parser.cursor;
        if next.skip()? == Some(b'.') {
            self.parser.cursor.at = next.at + 1;
        } else if header.is_some() {
            self.refuse_second_body(next)?;
        }
        Ok((start, header.map(|header| header.start)))
    }

    #[inline(always)]
    fn header(&mut self, header: HeaderLine, message: &mut Message) -> Result<(), Error> {
        let cursor = &mut self.parser.cursor;
        let place = cursor.moved_to(cursor.at + header.start);
        cursor.at += header.end;
        let read = header.message().ok_or_else(|| header.range_error(place))?;
        (message.stream, message.function, message.wait) = (read.stream, read.function, read.wait);
        Ok(())
    }

    #[inline(always)]
    fn message(&mut self, header: HeaderLine, message: &mut Message) -> Result<(), Error> {
        self.header(header, message)?;
        self.parser.cursor.skip()?;
        if !message.wait && eat_wait(&mut self.parser.cursor) {
            message.wait = true;
            self.parser.cursor.skip()?;
        }
        if self.item_here() && self.header_here().is_none() {
            self.parser.root(&mut message.body)?;
        }
        Ok(())
    }

    fn refuse_second_body(&mut self, next: Cursor<'a>) -> Result<(), Error> {
        let end = std::mem::replace(&mut self.parser.cursor, next);
        if self.item_here() && self.header_here().is_none() {
            let message = "a second top-level item: a body is one item, so put both in a list";
            return Err(next.error(ErrorKind::Syntax, message));
        }
        self.parser.cursor = end;
        Ok(())
    }

    #[inline(always)]
    fn header_here(&self) -> Option<HeaderLine> {
        let mut cursor = self.parser.cursor;
        let line = cursor.rest();
        // A log's `<--` starts no item, and a bare item's text may look like a header.
        if matches!(line, [b'<', next, ..] if !matches!(next, b'-' | b'=' | b'<')) {
            return None;
        }
        // No type's name starts as a header does.
        if !line.starts_with(b"S") && Kind::read(&mut cursor).is_some() {
            cursor.skip_spaces();
            if cursor
                .peek()
                .is_some_and(|b| is_quote(b) || b == b'[' || b.is_ascii_digit())
            {
                return None;
            }
        }
        let header = find_header(line)?;
        // A header that opens the line may have a bare item after it.
        (header.start == 0 || header.clean && header.is_introduced(line)).then_some(header)
    }

    #[inline(always)]
    fn item_here(&self) -> bool {
        let mut cursor = self.parser.cursor;
        match cursor.peek() {
            Some(b'<') => true,
            Some(b'.') | None => false,
            _ => Kind::read(&mut cursor).is_some(),
        }
    }

    fn unexpected(&self) -> Error {
        let cursor = self.parser.cursor;
        let message = match cursor.peek() {
            Some(b'>') => "stray >: no item is open".to_owned(),
            _ => format!(
                "expected a header such as S1F1 or an item such as <U4 1>, found {}",
                cursor.token()
            ),
        };
        cursor.error(ErrorKind::Syntax, message)
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Result<Entry<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if !std::mem::take(&mut self.expecting) && matches!(self.parser.skip_between(), Ok(None)) {
            return None;
        }
        let entry = self.entry();
        if entry.is_err() {
            self.parser.cursor.at = self.parser.cursor.text.len();
        }
        Some(entry)
    }
}
