//! The owned item.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use crate::leaf::leaf_readers;
use crate::list::{Extent, List};
use crate::long::Long;
use crate::short::Short;
use crate::{Error, ErrorKind, Format, Leaf, MAX_DEPTH, MAX_LENGTH, Visitor};

/// A SECS-II value: a list of items, or a leaf that holds text, bytes or an array of numbers.
///
/// Items are equal when their formats and bits are, so NaN equals itself, -0.0 differs from 0.0
/// and U1 5 differs from U2 5. `Display` prints SML and `FromStr` parses it.
///
/// ```
/// use tercet_secs::{Item, list};
///
/// let reply = list![Item::binary([0]), list!["ETCH-9", "1.4.2"]];
/// let Some([code, identity]) = reply.as_list() else { panic!("not a pair") };
/// assert_eq!(code.as_code(), Some(0));
/// assert_eq!(identity[0].as_str(), Some("ETCH-9"));
/// ```
#[derive(Clone)]
pub struct Item(pub(crate) Repr);

#[derive(Clone)]
pub(crate) enum Repr {
    Short(Short),
    Long { format: Format, bytes: Long },
    List(List),
}

const _: () = assert!(size_of::<Item>() <= 32, "the manual states this size");

/// Bytes that the shortest header takes to state `length`.
#[inline]
pub(crate) fn header_size(length: usize) -> usize {
    2 + usize::from(length > 0xFF) + usize::from(length > 0xFFFF)
}

impl Item {
    /// A list of `items`. The [`list!`](crate::list) macro takes children of mixed types.
    ///
    /// # Panics
    /// If lists would nest deeper than [`MAX_DEPTH`]. A decoded item may be that deep already, so
    /// wrap one that came from outside with [`Item::try_list`], or look at its [`Item::depth`].
    pub fn list<T: Into<Item>>(items: impl IntoIterator<Item = T>) -> Self {
        let items = items.into_iter().map(Into::into).collect();
        Self::try_list(items).unwrap_or_else(|error| panic!("{}", error.kind))
    }

    /// A list of `items`, unless lists would nest deeper than [`MAX_DEPTH`].
    pub fn try_list(items: Vec<Item>) -> Result<Self, Error> {
        let mut extent = Extent::EMPTY;
        items.iter().for_each(|item| extent.add(item));
        if extent.depth() > MAX_DEPTH {
            return Err(Error::new(ErrorKind::TooDeep, 0));
        }
        Ok(Self(Repr::List(List { items, extent })))
    }

    /// A leaf of any format from its big-endian body.
    pub fn from_bytes(format: Format, bytes: &[u8]) -> Result<Self, Error> {
        let leaf = Leaf::new(format, bytes).map_err(|kind| Error::new(kind, 0))?;
        Ok(leaf.into())
    }

    /// The caller vouches that the bytes suit the format.
    pub(crate) fn from_vec(format: Format, bytes: Vec<u8>) -> Self {
        if bytes.len() <= Short::CAPACITY {
            return Leaf {
                format,
                bytes: &bytes,
            }
            .into();
        }
        Self(Repr::Long {
            format,
            bytes: bytes.into(),
        })
    }

    /// A leaf of one number, whose bits are the low ones of `bits`.
    #[inline(always)]
    pub(crate) fn scalar(format: Format, size: usize, bits: u64) -> Self {
        Self(Repr::Short(Short::scalar(format, size, bits)))
    }

    /// The format.
    #[inline]
    pub fn format(&self) -> Format {
        self.as_leaf().map_or(Format::L, Leaf::format)
    }

    /// The count of children, numbers or bytes, as the format has it.
    pub fn len(&self) -> usize {
        self.split().map_or_else(<[Item]>::len, Leaf::len)
    }

    /// Whether the item holds nothing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many lists enclose one another here: 0 for a leaf, 1 for a list of leaves.
    #[inline]
    pub fn depth(&self) -> usize {
        match &self.0 {
            Repr::List(list) => list.extent.depth(),
            _ => 0,
        }
    }

    /// The children, if this is a list.
    #[inline]
    pub fn as_list(&self) -> Option<&[Item]> {
        self.split().err()
    }

    /// The children, if this is a list. To change a list, edit them and build a new one.
    pub fn into_list(self) -> Option<Vec<Item>> {
        match self.0 {
            Repr::List(mut list) => Some(std::mem::take(&mut list.items)),
            _ => None,
        }
    }

    /// The format and bytes, unless this is a list.
    #[inline]
    pub fn as_leaf(&self) -> Option<Leaf<'_>> {
        self.split().ok()
    }

    /// The child at `index`, if this is a list that has one.
    pub fn get(&self, index: usize) -> Option<&Item> {
        self.as_list()?.get(index)
    }

    /// The item reached by taking each index of `path` in turn.
    pub fn at(&self, path: &[usize]) -> Option<&Item> {
        path.iter().try_fold(self, |item, &index| item.get(index))
    }

    leaf_readers!('_);

    /// Shows `visitor` this item and everything in it, in wire order.
    pub fn visit<'a>(&'a self, visitor: &mut impl Visitor<'a>) {
        visit_all(std::slice::from_ref(self), visitor);
    }

    /// The format and count, for a message about the item.
    pub(crate) fn outline(&self) -> String {
        format!("<{} [{}]>", self.format(), self.len())
    }

    /// The leaf, or else the children.
    #[inline(always)]
    pub(crate) fn split(&self) -> Result<Leaf<'_>, &[Item]> {
        match &self.0 {
            Repr::Short(short) => Ok(short.leaf()),
            Repr::Long { format, bytes } => Ok(Leaf {
                format: *format,
                bytes,
            }),
            Repr::List(list) => Err(&list.items),
        }
    }

    #[inline(always)]
    pub(crate) fn encoded_size(&self) -> u32 {
        let (length, body) = match &self.0 {
            Repr::Short(short) => return short.encoded_len() as u32,
            Repr::Long { bytes, .. } => (bytes.len(), bytes.len() as u32),
            Repr::List(list) => (list.items.len(), list.extent.size()),
        };
        if length > MAX_LENGTH {
            return Extent::UNKNOWN;
        }
        body.saturating_add(header_size(length) as u32)
    }
}

fn visit_all<'a>(items: &'a [Item], visitor: &mut impl Visitor<'a>) {
    for item in items {
        match item.split() {
            Ok(leaf) => visitor.leaf(leaf),
            Err(children) => {
                visitor.open(children.len());
                visit_all(children, visitor);
                visitor.close();
            }
        }
    }
}

impl From<Leaf<'_>> for Item {
    #[inline(always)]
    fn from(leaf: Leaf<'_>) -> Self {
        Self(match Short::new(leaf) {
            Some(short) => Repr::Short(short),
            None => Repr::Long {
                format: leaf.format,
                bytes: leaf.bytes.to_vec().into(),
            },
        })
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.split() == other.split()
    }
}

impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.split().hash(state);
    }
}

/// Panics where [`Item::get`] gives `None`.
impl Index<usize> for Item {
    type Output = Item;

    #[track_caller]
    fn index(&self, index: usize) -> &Item {
        match self.get(index) {
            Some(child) => child,
            None => panic!("no child {index} in {}", self.outline()),
        }
    }
}
