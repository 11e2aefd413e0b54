//! A message: what an item travels in.

use crate::Item;

/// A SECS-II message. `Display` prints SML and `FromStr` parses it.
///
/// ```
/// use tercet_secs::{Message, list};
///
/// let request: Message = "S1F1 W.".parse()?;
/// assert_eq!(request, Message::request(1, 1, None));
/// let reply = request.reply(list!["ETCH-9", "1.4.2"]);
/// assert_eq!((reply.stream, reply.function, reply.wait), (1, 2, false));
/// # Ok::<(), tercet_secs::sml::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message {
    /// The subject, 0 to 127.
    pub stream: u8,
    /// Odd for a primary message, the next even number for its reply, 0 for an abort.
    pub function: u8,
    /// The W bit: the sender wants a reply.
    pub wait: bool,
    /// The number that pairs a reply with its request. SML does not carry it.
    pub system_bytes: u32,
    /// `None` for a header-only message, which is not the same as an empty list.
    pub body: Option<Item>,
}

impl Message {
    /// The highest stream that a header can hold.
    pub const MAX_STREAM: u8 = 127;

    /// A message that wants no reply.
    pub fn new(stream: u8, function: u8, body: impl Into<Option<Item>>) -> Self {
        let body = body.into();
        Self {
            stream,
            function,
            body,
            ..Self::default()
        }
    }

    /// A message with the W bit set.
    pub fn request(stream: u8, function: u8, body: impl Into<Option<Item>>) -> Self {
        Self {
            wait: true,
            ..Self::new(stream, function, body)
        }
    }

    /// The reply to this message: the next function, with the same system bytes.
    pub fn reply(&self, body: impl Into<Option<Item>>) -> Self {
        let reply = Self::new(self.stream, self.function.wrapping_add(1), body);
        Self {
            system_bytes: self.system_bytes,
            ..reply
        }
    }

    /// The SxF0 that ends this message's transaction in place of a reply.
    pub fn abort(&self) -> Self {
        Self {
            function: 0,
            ..self.reply(None)
        }
    }

    /// Whether this message opens a transaction, as an odd function does.
    pub fn is_primary(&self) -> bool {
        self.function % 2 == 1
    }
}

/// What a piece of SML or JSON holds: a whole message, or an item with no header.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    /// A header and perhaps a body.
    Message(Message),
    /// An item alone.
    Item(Item),
}

impl Content {
    /// The item, or the message's body.
    pub fn body(&self) -> Option<&Item> {
        match self {
            Self::Message(message) => message.body.as_ref(),
            Self::Item(item) => Some(item),
        }
    }

    /// The item, or the message's body.
    pub fn into_body(self) -> Option<Item> {
        match self {
            Self::Message(message) => message.body,
            Self::Item(item) => Some(item),
        }
    }
}
