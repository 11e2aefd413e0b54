//! Finding HSMS frames in a byte stream that may be another protocol, or start anywhere.

use tercet_secs::{ErrorKind, Format, Frame, Header, ItemRef, SessionType};

/// The longest frame that is read.
const MAX_FRAME: usize = 64 << 20;
/// The longest frame of an unknown type that is taken for a frame rather than for lost framing.
const MAX_ODD_FRAME: usize = 4096;
/// The size from which a sound frame does not arise by chance.
const CONVINCING: usize = Frame::PREFIX + 12;
/// Where the PType lies, a zero that every frame has.
const PTYPE: usize = 8;

/// What a stream holds.
pub(super) enum Found<'a> {
    Frame(Frame<'a>),
    Lost(u64),
}

#[derive(Default)]
pub(super) struct Framer {
    /// The start of a frame, or of what may be one.
    buffer: Vec<u8>,
    /// The length that `buffer` must reach before it is worth another look.
    wanted: usize,
    /// Whether `buffer` starts where a frame does.
    in_step: bool,
    /// Whether `buffer` starts in the middle of a segment.
    midway: bool,
    lost: u64,
    /// Bytes that may yet be spent on checking bodies, which keeps the search linear in time.
    credit: usize,
}

enum Verdict {
    Frame,
    No,
    Needs(usize),
}

impl Framer {
    pub fn buffered(&self) -> usize {
        self.buffer.capacity()
    }

    /// Takes the stream's next bytes. `known` says that the connection has carried HSMS.
    pub fn push(&mut self, bytes: &[u8], known: bool, each: &mut impl FnMut(Found<'_>)) {
        self.credit = self.credit.saturating_add(8 * bytes.len());
        if self.buffer.is_empty() {
            self.midway = false;
            let rest = self.scan(bytes, 0, known, false, each);
            return self.buffer.extend_from_slice(rest);
        }
        let segment = self.buffer.len();
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= self.wanted {
            let mut buffer = std::mem::take(&mut self.buffer);
            let used = buffer.len() - self.scan(&buffer, segment, known, false, each).len();
            buffer.drain(..used);
            buffer.shrink_to(buffer.len().max(4096));
            self.buffer = buffer;
        }
    }

    /// Gives up on the frame in progress, because `missing` bytes follow or the stream has ended.
    pub fn interrupt(&mut self, missing: u64, known: bool, each: &mut impl FnMut(Found<'_>)) {
        let buffer = std::mem::take(&mut self.buffer);
        let rest = self.scan(&buffer, 0, known, true, each);
        self.lost += rest.len() as u64 + missing;
        self.in_step = false;
    }

    /// The bytes passed over since the last frame.
    pub fn take_lost(&mut self) -> u64 {
        std::mem::take(&mut self.lost)
    }

    /// Gives what is left for later. The newest segment starts at offset `segment`.
    fn scan<'b>(
        &mut self,
        all: &'b [u8],
        segment: usize,
        mut known: bool,
        last: bool,
        each: &mut impl FnMut(Found<'_>),
    ) -> &'b [u8] {
        let mut rest = all;
        self.wanted = 0;
        while let Some((size, header)) = prefix(rest) {
            let at = all.len() - rest.len();
            let aligned = at == segment || at == 0 && !self.midway;
            let is_odd = header.ptype != 0 || header.session_type().is_none();
            self.in_step &=
                (Frame::PREFIX..=if is_odd { MAX_ODD_FRAME } else { MAX_FRAME }).contains(&size);
            let verdict = match self.in_step {
                true if rest.len() < size => Verdict::Needs(size),
                true => Verdict::Frame,
                false => self.judge(rest, aligned, known),
            };
            match verdict {
                Verdict::Frame => {
                    if self.lost > 0 {
                        each(Found::Lost(self.take_lost()));
                    }
                    each(Found::Frame(Frame {
                        header,
                        body: &rest[Frame::PREFIX..size],
                    }));
                    (rest, self.in_step, known) = (&rest[size..], true, true);
                }
                Verdict::Needs(size) if !last || self.in_step => {
                    self.wanted = size;
                    break;
                }
                _ => {
                    // No frame's length is zero, and every frame's PType is.
                    let zeros = rest.iter().take_while(|&&byte| byte == 0).count();
                    let tail = &rest[PTYPE + 1..];
                    let step = zeros
                        .saturating_sub(3)
                        .max(1 + memchr::memchr(0, tail).unwrap_or(tail.len()));
                    self.lost += step as u64;
                    rest = &rest[step..];
                }
            }
        }
        if rest.len() < all.len() {
            self.midway = all.len() - rest.len() != segment;
        }
        rest
    }

    /// Whether a frame starts `bytes`. A long, sound body is proof enough. Other data can resemble
    /// a short frame, so that must also lie where frames do.
    fn judge(&mut self, bytes: &[u8], aligned: bool, known: bool) -> Verdict {
        let usual = |bytes| prefix(bytes).filter(|&(size, header)| is_usual(size, header));
        let Some((size, header)) = usual(bytes) else {
            return Verdict::No;
        };
        let verdict = self.judge_body(bytes, size);
        let distinctive = size >= CONVINCING || !header.is_data() && header.session_id == 0xFFFF;
        if distinctive || !matches!(verdict, Verdict::Frame) {
            return verdict;
        }
        let after = &bytes[size..];
        match (after.len(), usual(after)) {
            (0, _) if aligned || known => Verdict::Frame,
            (0..Frame::PREFIX, _) => Verdict::Needs(size + Frame::PREFIX),
            (_, Some((next, _))) if !matches!(self.judge_body(after, next), Verdict::No) => {
                Verdict::Frame
            }
            _ => Verdict::No,
        }
    }

    fn judge_body(&mut self, bytes: &[u8], size: usize) -> Verdict {
        if size == Frame::PREFIX {
            return Verdict::Frame;
        }
        let body = &bytes[Frame::PREFIX..size.min(bytes.len())];
        let Some(credit) = self.credit.checked_sub(body.len()) else {
            return Verdict::No;
        };
        self.credit = credit;
        let missing = size - Frame::PREFIX - body.len();
        match ItemRef::decode(body).map_err(|error| (error.kind, error.path.0.is_empty())) {
            Ok(_) if missing == 0 => Verdict::Frame,
            // Looking again at twice the length exposes a false start without much waiting.
            Err((kind, outermost)) if may_complete(kind, outermost, missing) => {
                Verdict::Needs(size.min(2 * bytes.len()))
            }
            _ => Verdict::No,
        }
    }
}

/// Whether `missing` more bytes could make a body with this fault sound.
fn may_complete(kind: ErrorKind, outermost: bool, missing: usize) -> bool {
    match kind {
        ErrorKind::Truncated => missing > 0,
        ErrorKind::Overrun {
            format: Format::L,
            length,
            available,
        } => 2 * length <= available + missing,
        ErrorKind::Overrun {
            length, available, ..
        } if outermost => length == available + missing,
        ErrorKind::Overrun {
            length, available, ..
        } => length <= available + missing,
        _ => false,
    }
}

/// The size and header of the frame that `bytes` would start.
#[inline]
fn prefix(bytes: &[u8]) -> Option<(usize, Header)> {
    let [a, b, c, d, header @ ..] = *bytes.first_chunk::<{ Frame::PREFIX }>()?;
    Some((
        (u32::from_be_bytes([a, b, c, d]) as usize).saturating_add(4),
        Header::from_bytes(header),
    ))
}

fn is_usual(size: usize, header: Header) -> bool {
    use SessionType as Type;
    let bare = size == Frame::PREFIX;
    header.ptype == 0
        && (header.session_id < 0x8000 || header.session_id == 0xFFFF)
        && match header.session_type() {
            Some(Type::Data) => {
                (Frame::PREFIX..=MAX_FRAME).contains(&size)
                    && header.stream() > 0
                    && (header.function() % 2 == 1 || !header.wait())
            }
            Some(Type::RejectReq) => bare && (1..=4).contains(&header.byte3),
            Some(Type::SelectRsp | Type::DeselectRsp) => {
                bare && header.byte2 == 0 && header.byte3 < 8
            }
            Some(_) => bare && (header.byte2, header.byte3) == (0, 0),
            None => false,
        }
}
