use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{Error, Result};

pub(crate) const MAX_ID_BYTES: usize = 4096;

/// The type of a state's ids, with its code in the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum IdKind {
    /// Unsigned 64-bit numbers.
    U64 = 0,
    /// Text of 1 to 4096 bytes with no NUL, ordered by its bytes.
    Utf8 = 1,
}

impl IdKind {
    /// `u64` or `utf8`.
    pub fn name(self) -> &'static str {
        ["u64", "utf8"][self as usize]
    }
}

impl fmt::Display for IdKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for IdKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::U64, Self::Utf8]
            .into_iter()
            .find(|kind| kind.name() == name)
            .ok_or_else(|| Error::invalid(format!("the id kind is u64 or utf8, not {name:?}")))
    }
}

/// One id. In JSON it is always a string, since JavaScript cannot hold every u64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id<'a> {
    /// A number.
    U64(u64),
    /// A text.
    Utf8(&'a str),
}

impl Id<'_> {
    /// This id's type.
    pub fn kind(self) -> IdKind {
        match self {
            Self::U64(_) => IdKind::U64,
            Self::Utf8(_) => IdKind::Utf8,
        }
    }

    /// For a message: text is quoted, escaped and cut short.
    pub(crate) fn quoted(self) -> String {
        match self {
            Self::U64(number) => number.to_string(),
            Self::Utf8(text) => match text.char_indices().nth(200) {
                Some((end, _)) => format!("{:?}...", &text[..end]),
                None => format!("{text:?}"),
            },
        }
    }
}

impl From<u64> for Id<'_> {
    fn from(number: u64) -> Self {
        Self::U64(number)
    }
}

impl<'a> From<&'a str> for Id<'a> {
    fn from(text: &'a str) -> Self {
        Self::Utf8(text)
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::U64(number) => number.fmt(out),
            Self::Utf8(text) => text.fmt(out),
        }
    }
}

impl Serialize for Id<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A list of ids of one kind, stored compactly. They are checked when a state is built from them.
///
/// ```
/// use tercet_semq::{Id, Ids};
///
/// let mut ids = Ids::from_iter(["b", "a"]);
/// ids.push("c");
/// assert_eq!(ids.get(2), Id::Utf8("c"));
/// assert_eq!(Ids::from(vec![3, 1]).len(), 2);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ids {
    pub(crate) kind: IdKind,
    /// The ids themselves, or the offsets into `text`, of which there is one more than ids.
    pub(crate) words: Vec<u64>,
    pub(crate) text: String,
}

/// A borrowed run of ids. `&Ids` and `&[u64]` convert into it.
#[derive(Clone, Copy, Debug)]
pub struct IdSlice<'a> {
    kind: IdKind,
    pub(crate) words: &'a [u64],
    text: &'a str,
}

impl Ids {
    /// An empty list.
    pub fn new(kind: IdKind) -> Self {
        Self {
            kind,
            words: vec![0; usize::from(kind == IdKind::Utf8)],
            text: String::new(),
        }
    }

    /// Appends an id.
    ///
    /// # Panics
    /// If it is of the other kind.
    #[inline]
    pub fn push<'a>(&mut self, id: impl Into<Id<'a>>) {
        match (self.kind, id.into()) {
            (IdKind::U64, Id::U64(number)) => self.words.push(number),
            (IdKind::Utf8, Id::Utf8(text)) => {
                self.text.push_str(text);
                self.words.push(self.text.len() as u64);
            }
            (kind, id) => panic!("{id:?} in a list of {kind} ids"),
        }
    }

    /// Appends a run of ids.
    ///
    /// # Panics
    /// If they are of the other kind.
    pub fn append(&mut self, ids: IdSlice<'_>) {
        assert_eq!(self.kind, ids.kind);
        if self.kind == IdKind::U64 {
            return self.words.extend_from_slice(ids.words);
        }
        let (start, first) = (self.text.len() as u64, ids.words[0]);
        let ends = ids.words[1..].iter().map(|end| end - first + start);
        self.words.extend(ends);
        self.text.push_str(ids.text());
    }

    /// Removes every id, keeping the memory.
    pub fn clear(&mut self) {
        self.words.truncate(usize::from(self.kind == IdKind::Utf8));
        self.text.clear();
    }

    /// Borrows the whole list.
    #[inline]
    pub fn as_slice(&self) -> IdSlice<'_> {
        IdSlice {
            kind: self.kind,
            words: &self.words,
            text: &self.text,
        }
    }

    /// The ids' type.
    pub fn kind(&self) -> IdKind {
        self.kind
    }

    /// How many ids there are.
    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The id at `index`, which must exist.
    #[inline]
    pub fn get(&self, index: usize) -> Id<'_> {
        self.as_slice().get(index)
    }

    /// Every id, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Id<'_>> + Clone {
        self.as_slice().iter()
    }
}

impl<'a> IdSlice<'a> {
    /// The ids' type.
    pub fn kind(self) -> IdKind {
        self.kind
    }

    /// How many ids there are.
    #[inline]
    pub fn len(self) -> usize {
        self.words.len() - usize::from(self.kind == IdKind::Utf8)
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The id at `index`, which must exist.
    #[inline]
    pub fn get(self, index: usize) -> Id<'a> {
        match self.kind {
            IdKind::U64 => Id::U64(self.words[index]),
            IdKind::Utf8 => Id::Utf8(&self.text[self.span(index)]),
        }
    }

    /// Every id, in order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Id<'a>> + Clone {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// The ids in `range`, which must exist.
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        let end = range.end + usize::from(self.kind == IdKind::Utf8);
        let words = &self.words[range.start..end];
        Self { words, ..self }
    }

    /// The numbers, if these are u64 ids.
    pub fn as_u64(self) -> Option<&'a [u64]> {
        (self.kind == IdKind::U64).then_some(self.words)
    }

    /// An owned copy.
    pub fn to_ids(self) -> Ids {
        let mut ids = Ids::new(self.kind);
        ids.append(self);
        ids
    }

    #[inline]
    fn span(self, index: usize) -> Range<usize> {
        self.words[index] as usize..self.words[index + 1] as usize
    }

    /// The bytes of a text id, without the cost of checking character boundaries.
    #[inline]
    pub(crate) fn bytes(self, index: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.span(index)]
    }

    /// All the text ids, joined.
    pub(crate) fn text(self) -> &'a str {
        match self.kind {
            IdKind::U64 => "",
            IdKind::Utf8 => &self.text[self.words[0] as usize..self.words[self.len()] as usize],
        }
    }

    /// Refuses the first text id that breaks a rule. Rows are counted from `first_row`.
    pub(crate) fn check(self, first_row: u64) -> Result<()> {
        if self.kind == IdKind::U64 {
            return Ok(());
        }
        let any_nul = self.text().as_bytes().contains(&0);
        for index in 0..self.len() {
            let fault = match self.span(index).len() {
                0 => "the id is empty",
                length if length > MAX_ID_BYTES => "the id is longer than 4096 bytes",
                _ if any_nul && self.bytes(index).contains(&0) => "the id holds a NUL",
                _ => continue,
            };
            let error = Error::invalid(fault).at_row(first_row + index as u64);
            return Err(error.with_id(self.get(index)));
        }
        Ok(())
    }
}

impl From<Vec<u64>> for Ids {
    fn from(words: Vec<u64>) -> Self {
        Self {
            words,
            ..Self::new(IdKind::U64)
        }
    }
}

impl<T: AsRef<str>> FromIterator<T> for Ids {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut ids = Self::new(IdKind::Utf8);
        texts.into_iter().for_each(|text| ids.push(text.as_ref()));
        ids
    }
}

impl<'a> From<&'a Ids> for IdSlice<'a> {
    fn from(ids: &'a Ids) -> Self {
        ids.as_slice()
    }
}

impl<'a> From<&'a [u64]> for IdSlice<'a> {
    fn from(words: &'a [u64]) -> Self {
        Self {
            kind: IdKind::U64,
            words,
            text: "",
        }
    }
}

impl<'a, const N: usize> From<&'a [u64; N]> for IdSlice<'a> {
    fn from(numbers: &'a [u64; N]) -> Self {
        numbers.as_slice().into()
    }
}

impl Serialize for Ids {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
