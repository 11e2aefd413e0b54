//! The one parser of item bytes. The view, the owned item and visitors are all its sinks.

use crate::item::Repr;
use crate::list::List;
use crate::long::Long;
use crate::place::Place;
use crate::short::Short;
use crate::{Bytes, Error, ErrorKind, Format, Item, LARGE, Leaf, MAX_DEPTH};

const PUT: &str = "the parser has put an item";

/// Receives an item and everything in it, in wire order.
pub trait Visitor<'a> {
    /// An item that is not a list.
    fn leaf(&mut self, leaf: Leaf<'a>);

    /// The start of a list of `count` children.
    fn open(&mut self, count: usize) {
        let _ = count;
    }

    /// The end of the list opened last.
    fn close(&mut self) {}
}

/// A closure visits the leaves.
impl<'a, F: FnMut(Leaf<'a>)> Visitor<'a> for F {
    #[inline(always)]
    fn leaf(&mut self, leaf: Leaf<'a>) {
        self(leaf);
    }
}

/// Checks and walks the item that fills `bytes` in one pass, without allocating: the fastest way
/// to read every value. On an error, `visitor` has seen the items before the fault.
///
/// ```
/// use tercet_secs::Leaf;
///
/// let mut total = 0;
/// let mut add = |leaf: Leaf| total += leaf.integers().sum::<i128>();
/// tercet_secs::visit(b"\x01\x02\xA5\x01\x05\xA9\x02\x01\x2C", &mut add)?;
/// assert_eq!(total, 305);
/// # Ok::<(), tercet_secs::Error>(())
/// ```
#[inline]
pub fn visit<'a>(bytes: &'a [u8], visitor: &mut impl Visitor<'a>) -> Result<(), Error> {
    expect_end(bytes, visit_at(bytes, 0, visitor)?)
}

#[inline]
pub(crate) fn visit_at<'a>(
    bytes: &'a [u8],
    offset: usize,
    visitor: &mut impl Visitor<'a>,
) -> Result<usize, Error> {
    parse(bytes, offset, &mut Visiting(visitor), &mut ())
}

#[inline]
pub(crate) fn expect_end(bytes: &[u8], end: usize) -> Result<(), Error> {
    match bytes.len() - end {
        0 => Ok(()),
        count => Err(Error::new(ErrorKind::TrailingBytes { count }, end)),
    }
}

impl Item {
    /// Decodes the item that fills `bytes`.
    #[inline]
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Building(None).whole(bytes)
    }

    /// Decodes the item that starts at `offset`, and gives the offset after it.
    #[inline]
    pub fn decode_at(bytes: &[u8], offset: usize) -> Result<(Self, usize), Error> {
        let mut root = None;
        let end = parse(bytes, offset, &mut Building(None), &mut root)?;
        Ok((root.expect(PUT), end))
    }

    /// As [`Item::decode`], but a [`LARGE`] leaf that is most of `bytes` shares their memory.
    pub fn decode_sharing(bytes: &Bytes) -> Result<Self, Error> {
        Building(Some(bytes)).whole(bytes)
    }
}

/// What the parser makes of the items in a `Parent`.
trait Sink<'a, Parent> {
    type List;
    /// `rest` starts at the leaf's format byte and runs to the end of the input.
    fn leaf(&mut self, parent: &mut Parent, leaf: Leaf<'a>, rest: &'a [u8]);
    fn list<R>(
        &mut self,
        parent: &mut Parent,
        count: usize,
        fill: impl FnOnce(&mut Self, &mut Self::List) -> Option<R>,
    ) -> Option<R>;
}

struct Visiting<'v, V>(&'v mut V);

impl<'a, V: Visitor<'a>> Sink<'a, ()> for Visiting<'_, V> {
    type List = ();

    #[inline(always)]
    fn leaf(&mut self, (): &mut (), leaf: Leaf<'a>, _: &'a [u8]) {
        self.0.leaf(leaf);
    }

    #[inline(always)]
    fn list<R>(
        &mut self,
        (): &mut (),
        count: usize,
        fill: impl FnOnce(&mut Self, &mut ()) -> Option<R>,
    ) -> Option<R> {
        self.0.open(count);
        let rest = fill(self, &mut ())?;
        self.0.close();
        Some(rest)
    }
}

/// Makes owned items. It holds the input if that may be shared.
struct Building<'s>(Option<&'s Bytes>);

impl Building<'_> {
    #[inline]
    fn whole(mut self, bytes: &[u8]) -> Result<Item, Error> {
        let mut root = None;
        expect_end(bytes, parse(bytes, 0, &mut self, &mut root)?)?;
        Ok(root.expect(PUT))
    }

    /// Kept out of the loop over short leaves, whose registers it would take.
    #[inline(never)]
    fn other_leaf(&self, parent: &mut impl Place, format: Format, bytes: &[u8]) {
        if let Some(short) = Short::new(Leaf { format, bytes }) {
            return parent.put(Item(Repr::Short(short)));
        }
        // A leaf that is a small part of the input would keep the rest alive, and so is copied.
        match self
            .0
            .filter(|input| bytes.len() >= LARGE && bytes.len() > input.len() / 2)
        {
            Some(input) => {
                let bytes = Long::Shared(input.slice_ref(bytes).into());
                parent.put(Item(Repr::Long { format, bytes }));
            }
            None => parent.put_long(format, bytes),
        }
    }
}

impl<'a, P: Place> Sink<'a, P> for Building<'_> {
    type List = List;

    #[inline(always)]
    fn leaf(&mut self, parent: &mut P, leaf: Leaf<'a>, rest: &'a [u8]) {
        match rest.first_chunk() {
            Some(wire) if wire[0] & 3 == 1 && leaf.bytes.len() <= Short::CAPACITY => {
                parent.put(Item(Repr::Short(Short::from_wire(wire))));
            }
            _ => self.other_leaf(parent, leaf.format, leaf.bytes),
        }
    }

    #[inline(always)]
    fn list<R>(
        &mut self,
        parent: &mut P,
        count: usize,
        fill: impl FnOnce(&mut Self, &mut List) -> Option<R>,
    ) -> Option<R> {
        parent.put_list(count, |list| fill(self, list))
    }
}

/// For each format byte, the bits of `0x100 | length` that rule out the quick path. That path takes
/// a leaf with one length byte and whole elements, which is nearly every item.
static NOT_QUICK: [u16; 256] = {
    let mut table = [0x100; 256];
    let mut code = 1;
    while let Some(format) = Format::from_code(code) {
        table[format.format_byte(1) as usize] = format.element_size() as u16 - 1;
        code += 1;
    }
    table[Format::C.format_byte(1) as usize] = 1;
    table
};

/// Splits the format and the length off the item that starts `bytes`.
#[inline(always)]
pub(crate) fn split_header(bytes: &[u8]) -> Result<(Format, usize, &[u8]), ErrorKind> {
    if let [format_byte, length, rest @ ..] = bytes
        && format_byte & 3 == 1
    {
        return Ok((
            Format::of_format_byte(*format_byte),
            usize::from(*length),
            rest,
        ));
    }
    let (&format_byte, rest) = bytes.split_first().ok_or(ErrorKind::Truncated)?;
    let (length, rest) = match (format_byte & 3, rest) {
        (2, [a, b, rest @ ..]) => (u32::from_be_bytes([0, 0, *a, *b]), rest),
        (3, [a, b, c, rest @ ..]) => (u32::from_be_bytes([0, *a, *b, *c]), rest),
        (0, _) => return Err(ErrorKind::ZeroLengthBytes { format_byte }),
        _ => return Err(ErrorKind::Truncated),
    };
    Ok((Format::of_format_byte(format_byte), length as usize, rest))
}

#[inline(always)]
fn parse<'a, P, L, S>(
    bytes: &'a [u8],
    at: usize,
    sink: &mut S,
    root: &mut P,
) -> Result<usize, Error>
where
    S: Sink<'a, P, List = L> + Sink<'a, L, List = L>,
{
    let mut fault = Error::new(ErrorKind::Truncated, 0);
    match item(
        bytes.get(at..).unwrap_or_default(),
        0,
        sink,
        root,
        &mut fault,
    ) {
        Some(rest) => Ok(bytes.len() - rest.len()),
        None => {
            fault.offset = bytes.len() - fault.offset;
            fault.path.0.reverse();
            Err(fault)
        }
    }
}

/// Parses one item and gives the bytes after it. A fault's offset counts from the end of the input
/// and its path from the inside; it travels apart so that the result stays in registers.
#[inline(always)]
fn item<'a, P, L, S>(
    bytes: &'a [u8],
    depth: usize,
    sink: &mut S,
    parent: &mut P,
    fault: &mut Error,
) -> Option<&'a [u8]>
where
    S: Sink<'a, P, List = L> + Sink<'a, L, List = L>,
{
    let (leaf, rest) = if let [format_byte, length, rest @ ..] = bytes
        && (0x100 | u16::from(*length)) & NOT_QUICK[usize::from(*format_byte)] == 0
        && let Some((body, rest)) = rest.split_at_checked(usize::from(*length))
    {
        let format = Format::of_format_byte(*format_byte);
        (
            Leaf {
                format,
                bytes: body,
            },
            rest,
        )
    } else {
        match checked_start(bytes, depth) {
            Ok((Start::Leaf(leaf), rest)) => (leaf, rest),
            Ok((Start::List(count), rest)) => {
                return sink.list(parent, count, |sink, list| {
                    children(rest, count, depth + 1, sink, list, fault)
                });
            }
            Err(kind) => {
                (fault.kind, fault.offset) = (kind, bytes.len());
                return None;
            }
        }
    };
    sink.leaf(parent, leaf, bytes);
    Some(rest)
}

fn children<'a, L, S: Sink<'a, L, List = L>>(
    mut bytes: &'a [u8],
    count: usize,
    depth: usize,
    sink: &mut S,
    list: &mut L,
    fault: &mut Error,
) -> Option<&'a [u8]> {
    for index in 0..count {
        let Some(rest) = item(bytes, depth, sink, list, fault) else {
            fault.path.0.push(index);
            return None;
        };
        bytes = rest;
    }
    Some(bytes)
}

/// A whole leaf, or else a list's count.
enum Start<'a> {
    Leaf(Leaf<'a>),
    List(usize),
}

#[inline(always)]
fn checked_start(bytes: &[u8], depth: usize) -> Result<(Start<'_>, &[u8]), ErrorKind> {
    let (format, length, rest) = split_header(bytes)?;
    let available = rest.len();
    let overrun = ErrorKind::Overrun {
        format,
        length,
        available,
    };
    if format != Format::L {
        let (body, rest) = rest.split_at_checked(length).ok_or(overrun)?;
        Ok((Start::Leaf(Leaf::new(format, body)?), rest))
    } else if length > available / 2 {
        // The smallest child takes two bytes.
        Err(overrun)
    } else if depth == MAX_DEPTH {
        Err(ErrorKind::TooDeep)
    } else {
        Ok((Start::List(length), rest))
    }
}
