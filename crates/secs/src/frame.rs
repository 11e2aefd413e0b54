//! HSMS (SEMI E37) frames: a length, a ten-byte header and a body.

use std::fmt;

use crate::{Error, ErrorKind, Item, Message};

const LENGTH_SIZE: usize = 4;

/// What a frame is for: its SType.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs, reason = "the names are those of the standard")]
pub enum SessionType {
    Data = 0,
    SelectReq = 1,
    SelectRsp = 2,
    DeselectReq = 3,
    DeselectRsp = 4,
    LinktestReq = 5,
    LinktestRsp = 6,
    RejectReq = 7,
    SeparateReq = 9,
}

impl SessionType {
    /// The type with this number, if HSMS defines one.
    #[inline]
    pub const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            0 => Self::Data,
            1 => Self::SelectReq,
            2 => Self::SelectRsp,
            3 => Self::DeselectReq,
            4 => Self::DeselectRsp,
            5 => Self::LinktestReq,
            6 => Self::LinktestRsp,
            7 => Self::RejectReq,
            9 => Self::SeparateReq,
            _ => return None,
        })
    }

    /// The name in the standard, such as `Select.req`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Data => "Data",
            Self::SelectReq => "Select.req",
            Self::SelectRsp => "Select.rsp",
            Self::DeselectReq => "Deselect.req",
            Self::DeselectRsp => "Deselect.rsp",
            Self::LinktestReq => "Linktest.req",
            Self::LinktestRsp => "Linktest.rsp",
            Self::RejectReq => "Reject.req",
            Self::SeparateReq => "Separate.req",
        }
    }
}

/// A frame's ten header bytes, valid or not. `Display` gives `S1F1 W` or `Select.req`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Header {
    /// The device id in a data message; usually `0xFFFF` in a control message.
    pub session_id: u16,
    /// The W bit and the stream, or the type that a Reject refuses.
    pub byte2: u8,
    /// The function, or a control message's status or reason.
    pub byte3: u8,
    /// The presentation type: 0 for SECS-II.
    pub ptype: u8,
    /// The session type: see [`SessionType`].
    pub stype: u8,
    /// The number that pairs a reply with its request.
    pub system_bytes: u32,
}

impl Header {
    /// Bytes in a header.
    pub const SIZE: usize = 10;

    /// A control message's header, with session id `0xFFFF` and status 0.
    pub fn control(stype: SessionType, system_bytes: u32) -> Self {
        Self {
            session_id: 0xFFFF,
            stype: stype as u8,
            system_bytes,
            ..Self::default()
        }
    }

    /// Reads a header from the wire, or from the MHEAD or SHEAD of a stream 9 report.
    #[inline]
    pub fn from_bytes(bytes: [u8; Self::SIZE]) -> Self {
        let [high, low, byte2, byte3, ptype, stype, system @ ..] = bytes;
        let session_id = u16::from_be_bytes([high, low]);
        let system_bytes = u32::from_be_bytes(system);
        Self {
            session_id,
            byte2,
            byte3,
            ptype,
            stype,
            system_bytes,
        }
    }

    /// The header as it is on the wire.
    #[inline]
    pub fn to_bytes(self) -> [u8; Self::SIZE] {
        let [high, low] = self.session_id.to_be_bytes();
        let [a, b, c, d] = self.system_bytes.to_be_bytes();
        [
            high, low, self.byte2, self.byte3, self.ptype, self.stype, a, b, c, d,
        ]
    }

    /// The session type, if HSMS defines it.
    #[inline]
    pub fn session_type(self) -> Option<SessionType> {
        SessionType::from_code(self.stype)
    }

    /// Whether the frame carries a SECS-II message.
    #[inline]
    pub fn is_data(self) -> bool {
        self.stype == 0 && self.ptype == 0
    }

    /// A data message's stream.
    #[inline]
    pub fn stream(self) -> u8 {
        self.byte2 & 0x7F
    }

    /// A data message's function.
    #[inline]
    pub fn function(self) -> u8 {
        self.byte3
    }

    /// A data message's W bit.
    #[inline]
    pub fn wait(self) -> bool {
        self.byte2 & 0x80 != 0
    }

    /// The message that a data frame with this header and `body` carries.
    #[inline]
    pub fn message(self, body: impl Into<Option<Item>>) -> Message {
        Message {
            stream: self.stream(),
            function: self.function(),
            wait: self.wait(),
            system_bytes: self.system_bytes,
            body: body.into(),
        }
    }

    /// Appends the start of a frame whose body has `body_len` bytes: all of a control frame.
    #[inline]
    pub fn encode_into(self, body_len: usize, out: &mut Vec<u8>) -> Result<(), Error> {
        let length = body_len.saturating_add(Self::SIZE);
        let too_long = ErrorKind::FrameLength {
            length,
            limit: u32::MAX as usize,
        };
        let length = u32::try_from(length).map_err(|_| Error::new(too_long, 0))?;
        out.extend_from_slice(&length.to_be_bytes());
        out.extend_from_slice(&self.to_bytes());
        Ok(())
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.session_type() {
            _ if self.ptype != 0 => write!(f, "PType {}", self.ptype),
            None => write!(f, "SType {}", self.stype),
            Some(SessionType::Data) => {
                let wait = if self.wait() { " W" } else { "" };
                write!(f, "S{}F{}{wait}", self.stream(), self.function())
            }
            Some(kind @ (SessionType::SelectRsp | SessionType::DeselectRsp)) => {
                write!(f, "{} status {}", kind.name(), self.byte3)
            }
            Some(SessionType::RejectReq) => write!(f, "Reject.req reason {}", self.byte3),
            Some(kind) => f.write_str(kind.name()),
        }
    }
}

/// A frame read in place. Its body is not checked until it is asked for.
///
/// ```
/// use tercet_secs::{Frame, Message};
///
/// let mut bytes = Vec::new();
/// Message::request(1, 1, None).encode_frame_into(0, &mut bytes)?;
/// assert_eq!(Frame::decode(&bytes[..13], 1 << 24)?, None);
/// let frame = Frame::decode(&bytes, 1 << 24)?.expect("a whole frame");
/// assert_eq!((frame.header.to_string().as_str(), frame.encoded_len()), ("S1F1 W", 14));
/// # Ok::<(), tercet_secs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The header.
    pub header: Header,
    /// The bytes after the header.
    pub body: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Bytes before the body: the length and the header.
    pub const PREFIX: usize = LENGTH_SIZE + Header::SIZE;

    /// Reads the frame that starts `bytes`, or gives `None` if more bytes are needed.
    ///
    /// A length under 10 or over `limit` is an error as soon as its four bytes are there.
    #[inline]
    pub fn decode(bytes: &'a [u8], limit: usize) -> Result<Option<Self>, Error> {
        let Some((length, rest)) = bytes.split_first_chunk::<LENGTH_SIZE>() else {
            return Ok(None);
        };
        let length = u32::from_be_bytes(*length) as usize;
        if !(Header::SIZE..=limit).contains(&length) {
            return Err(Error::new(ErrorKind::FrameLength { length, limit }, 0));
        }
        let parts = rest.get(..length).and_then(<[u8]>::split_first_chunk);
        Ok(parts.map(|(header, body)| Self {
            header: Header::from_bytes(*header),
            body,
        }))
    }

    /// Bytes in the whole frame.
    #[inline]
    pub fn encoded_len(&self) -> usize {
        Self::PREFIX + self.body.len()
    }

    /// The message in a data frame. An error's offset counts from the start of the body.
    #[inline]
    pub fn message(&self) -> Result<Message, Error> {
        let body = (!self.body.is_empty()).then(|| Item::decode(self.body));
        Ok(self.header.message(body.transpose()?))
    }
}

impl Message {
    /// The header of this message's frame. Fails if the stream is above 127.
    #[inline]
    pub fn header(&self, device_id: u16) -> Result<Header, Error> {
        let stream = self.stream;
        if stream > Self::MAX_STREAM {
            return Err(Error::new(
                ErrorKind::StreamRange { stream },
                LENGTH_SIZE + 2,
            ));
        }
        Ok(Header {
            session_id: device_id,
            byte2: u8::from(self.wait) << 7 | stream,
            byte3: self.function,
            system_bytes: self.system_bytes,
            ..Header::default()
        })
    }

    /// Appends this message's whole HSMS frame to `out`, which an error leaves unchanged.
    #[inline]
    pub fn encode_frame_into(&self, device_id: u16, out: &mut Vec<u8>) -> Result<(), Error> {
        let body_len = self.body.as_ref().map_or(Ok(0), Item::encoded_len)?;
        self.header(device_id)?.encode_into(body_len, out)?;
        self.body
            .as_ref()
            .map_or(Ok(()), |body| body.encode_into(out))
    }
}
