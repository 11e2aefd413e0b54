//! The borrowed item.

use crate::decode::{expect_end, split_header, visit_at};
use crate::leaf::leaf_readers;
use crate::{Error, Format, Item, Leaf, Visitor};

const CHECKED: &str = "a view's bytes were checked when it was made";

/// An item read in place from bytes that were checked once. Nothing about it allocates.
///
/// Reaching a child steps over the ones before it, so iterate rather than index in a loop.
///
/// ```
/// use tercet_secs::ItemRef;
///
/// let view = ItemRef::decode(b"\x01\x02\x41\x02Hi\xA5\x01\x05")?;
/// let [greeting, count] = view.unpack().expect("a pair");
/// assert_eq!((greeting.as_str(), count.as_int()), (Some("Hi"), Some(5)));
/// # Ok::<(), tercet_secs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct ItemRef<'a> {
    /// Starts at the item's format byte, and may run past its end.
    bytes: &'a [u8],
}

impl<'a> ItemRef<'a> {
    /// Checks the item that fills `bytes`.
    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        let (item, end) = Self::decode_at(bytes, 0)?;
        expect_end(bytes, end)?;
        Ok(item)
    }

    /// Checks the item that starts at `offset`, and gives the offset after it.
    #[inline]
    pub fn decode_at(bytes: &'a [u8], offset: usize) -> Result<(Self, usize), Error> {
        let end = visit_at(bytes, offset, &mut |_: Leaf<'_>| {})?;
        let bytes = &bytes[offset..end];
        Ok((Self { bytes }, end))
    }

    #[inline(always)]
    fn header(&self) -> (Format, usize, &'a [u8]) {
        checked_header(self.bytes)
    }

    /// The format.
    #[inline]
    pub fn format(&self) -> Format {
        self.header().0
    }

    /// The count of children, numbers or bytes, as the format has it.
    pub fn len(&self) -> usize {
        self.as_leaf().map_or(self.header().1, Leaf::len)
    }

    /// Whether the item holds nothing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The format and bytes, unless this is a list.
    #[inline(always)]
    pub fn as_leaf(&self) -> Option<Leaf<'a>> {
        let (format, length, rest) = self.header();
        (format != Format::L).then(|| Leaf {
            format,
            bytes: &rest[..length],
        })
    }

    /// The children, if this is a list.
    #[inline]
    pub fn as_list(&self) -> Option<Children<'a>> {
        let (format, remaining, bytes) = self.header();
        (format == Format::L).then_some(Children {
            bytes,
            remaining,
            unread: 0,
        })
    }

    /// The children of a list, and none for a leaf.
    #[inline]
    pub fn children(&self) -> Children<'a> {
        self.as_list().unwrap_or_default()
    }

    /// The children, if this is a list of exactly `N`.
    pub fn unpack<const N: usize>(&self) -> Option<[Self; N]> {
        let mut children = self.as_list().filter(|children| children.len() == N)?;
        Some(std::array::from_fn(|_| children.next().expect(CHECKED)))
    }

    /// The child at `index`, if this is a list that has one.
    pub fn get(&self, index: usize) -> Option<Self> {
        self.as_list()?.nth(index)
    }

    /// The item reached by taking each index of `path` in turn.
    pub fn at(&self, path: &[usize]) -> Option<Self> {
        path.iter().try_fold(*self, |item, &index| item.get(index))
    }

    leaf_readers!('a);

    /// Shows `visitor` this item and everything in it, in wire order.
    pub fn visit(&self, visitor: &mut impl Visitor<'a>) {
        visit_at(self.bytes, 0, visitor).expect(CHECKED);
    }

    /// The bytes that the item was read from, header included.
    pub fn wire_bytes(&self) -> &'a [u8] {
        &self.bytes[..self.bytes.len() - skip(self.bytes, 1).len()]
    }

    /// An owned copy.
    pub fn to_item(&self) -> Item {
        Item::decode_at(self.bytes, 0).expect(CHECKED).0
    }
}

#[inline(always)]
fn checked_header(bytes: &[u8]) -> (Format, usize, &[u8]) {
    #[inline(never)]
    fn long_length(bytes: &[u8]) -> usize {
        split_header(bytes).expect(CHECKED).1
    }
    let format = Format::of_format_byte(bytes[0]);
    match bytes[0] & 3 {
        1 => (format, usize::from(bytes[1]), &bytes[2..]),
        size => (format, long_length(bytes), &bytes[1 + usize::from(size)..]),
    }
}

/// The bytes after `count` checked items.
#[inline(always)]
fn skip(mut bytes: &[u8], mut count: usize) -> &[u8] {
    while count > 0 {
        let (format, length, rest) = checked_header(bytes);
        count -= 1;
        if format == Format::L {
            (count, bytes) = (count + length, rest);
        } else {
            bytes = &rest[length..];
        }
    }
    bytes
}

/// An iterator over the children of an [`ItemRef`].
#[derive(Clone, Default)]
pub struct Children<'a> {
    bytes: &'a [u8],
    remaining: usize,
    /// The children of the list given last, which are stepped over only if another is wanted.
    unread: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = ItemRef<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<ItemRef<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let bytes = skip(self.bytes, self.unread);
        (self.bytes, self.unread) = match checked_header(bytes) {
            (Format::L, count, rest) => (rest, count),
            (_, length, rest) => (&rest[length..], 0),
        };
        Some(ItemRef { bytes })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Children<'_> {}

impl From<ItemRef<'_>> for Item {
    fn from(view: ItemRef<'_>) -> Self {
        view.to_item()
    }
}
