//! Messages and their HSMS frames.

use tercet_secs::{Error, ErrorKind, Frame, Header, ItemRef, Message, Path};

use crate::call::{produce, required};
use crate::error::{Failure, Result, tercet_error_t, tercet_status_t};
use crate::memory::{slice, start, tercet_buffer_t};

/// A message's header with the bytes of its body, or the bytes of an item alone.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tercet_secs_message_t {
    /// One SECS-II item; empty for a message that has only a header.
    pub body: *const u8,
    pub body_len: usize,
    /// False for an item alone, to which the fields below do not apply.
    pub has_header: bool,
    pub stream: u8,
    pub function: u8,
    /// The W bit.
    pub wait: bool,
    pub device_id: u16,
    /// HSMS's presentation and session types. Both are 0 in a data message.
    pub ptype: u8,
    pub stype: u8,
    pub system_bytes: u32,
}

impl tercet_secs_message_t {
    pub fn new(header: Option<Header>, body: &[u8]) -> Self {
        let (has_header, header) = (header.is_some(), header.unwrap_or_default());
        Self {
            body: start(body),
            body_len: body.len(),
            has_header,
            stream: header.stream(),
            function: header.function(),
            wait: header.wait(),
            device_id: header.session_id,
            ptype: header.ptype,
            stype: header.stype,
            system_bytes: header.system_bytes,
        }
    }

    pub unsafe fn body<'a>(&self) -> Result<&'a [u8]> {
        slice(self.body, self.body_len, "body")
    }

    pub fn header(&self) -> Result<Header> {
        let Self {
            stream,
            function,
            wait,
            system_bytes,
            ptype,
            stype,
            ..
        } = *self;
        let message = Message {
            stream,
            function,
            wait,
            system_bytes,
            body: None,
        };
        Ok(Header {
            ptype,
            stype,
            ..message.header(self.device_id)?
        })
    }
}

/// Reads the HSMS frame at `*offset` in `bytes`, and moves `*offset` past it. The body is lent from
/// `bytes`, and is not checked. TERCET_TRUNCATED means that the frame is not all there yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_frame_decode(
    bytes: *const u8,
    len: usize,
    offset: *mut usize,
    out: *mut tercet_secs_message_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let at = *required(offset, "offset")?;
        let fault = |kind| Error {
            kind,
            offset: at,
            path: Path::default(),
        };
        let rest = slice(bytes, len, "bytes")?.get(at..).unwrap_or_default();
        let frame = Frame::decode(rest, u32::MAX as usize).map_err(|error| fault(error.kind))?;
        let frame = frame.ok_or_else(|| fault(ErrorKind::FrameTruncated))?;
        offset.write(at + frame.encoded_len());
        Ok(tercet_secs_message_t::new(Some(frame.header), frame.body))
    })
}

/// Checks a message's body, and gives its HSMS frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_frame_encode(
    message: *const tercet_secs_message_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let message = required(message, "message")?;
        if !message.has_header {
            return Err(Failure::invalid("a frame needs a header, such as S1F3 W"));
        }
        let body = message.body()?;
        if !body.is_empty() {
            ItemRef::decode(body)?;
        }
        let mut frame = Vec::with_capacity(Frame::PREFIX + body.len());
        message.header()?.encode_into(body.len(), &mut frame)?;
        frame.extend_from_slice(body);
        Ok(frame.into())
    })
}
