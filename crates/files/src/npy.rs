//! The start of NumPy's `.npy` files: a magic, a version, a length, and a Python dict literal.
//!
//! ```
//! use tercet_files::npy::{Dtype, Header};
//!
//! let header = Header {
//!     dtype: Dtype::Plain("<f4".into()),
//!     shape: vec![2, 3],
//!     fortran_order: false,
//! };
//! let bytes = header.to_bytes(0);
//! assert_eq!(Header::read(&bytes[..])?, (header, bytes));
//! # Ok::<(), tercet_files::npy::Error>(())
//! ```

use std::io::{self, Read};

/// The bytes that every `.npy` file starts with.
pub const MAGIC: &[u8] = b"\x93NUMPY";

const MAX_DICT_BYTES: u64 = 1 << 20;
const MAX_DEPTH: u8 = 8;
/// NumPy starts the array at a multiple of this.
const ALIGNMENT: usize = 64;

/// Why a header could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The source failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The magic is missing.
    #[error("this is not a .npy file")]
    NotNpy,
    /// The version is not 1, 2 or 3.
    #[error("unknown .npy version {0}")]
    Version(u8),
    /// Anything else.
    #[error("the .npy header is truncated or damaged")]
    Damaged,
}

/// What the header says about the array after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The type of an element.
    pub dtype: Dtype,
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// Whether the first axis varies fastest.
    pub fortran_order: bool,
}

/// The type of an array's elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dtype {
    /// One value, by NumPy's code for it, such as `<f4`.
    Plain(String),
    /// A record.
    Record(Vec<Member>),
}

/// A part of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Empty for padding.
    pub name: String,
    /// As in [`Dtype::Plain`], or `record` for a record inside the record.
    pub code: String,
    /// Empty unless the member is an array.
    pub shape: Vec<u64>,
}

impl Header {
    /// Reads up to the array's first byte, and also returns the bytes that were read.
    pub fn read(mut source: impl Read) -> Result<(Self, Vec<u8>), Error> {
        let mut bytes = Vec::new();
        let mut take = |length: u64, bytes: &mut Vec<u8>| {
            let found = source.by_ref().take(length).read_to_end(bytes)? as u64;
            (found == length).then_some(()).ok_or(Error::Damaged)
        };
        take(MAGIC.len() as u64 + 2, &mut bytes)?;
        let version = bytes.strip_prefix(MAGIC).ok_or(Error::NotNpy)?[0];
        match version {
            1 => take(2, &mut bytes)?,
            2 | 3 => take(4, &mut bytes)?,
            _ => return Err(Error::Version(version)),
        }
        let (start, length) = (bytes.len(), &bytes[MAGIC.len() + 2..]);
        match (length.iter()).rfold(0, |length, &byte| length << 8 | u64::from(byte)) {
            length @ ..=MAX_DICT_BYTES => take(length, &mut bytes)?,
            _ => return Err(Error::Damaged),
        }
        let dict = match version {
            3 => String::from_utf8_lossy(&bytes[start..]),
            _latin_1 => bytes[start..].iter().copied().map(char::from).collect(),
        };
        Ok((Self::parse(&dict)?, bytes))
    }

    fn parse(dict: &str) -> Result<Self, Error> {
        let dict = Literal::parse(&mut dict.trim_start(), 0).ok_or(Error::Damaged)?;
        let pairs = dict.items()?.as_chunks().0;
        let value = |key: &str| {
            let pair = pairs.iter().find(|[name, _]| name.text() == Some(key));
            pair.map(|[_, value]| value).ok_or(Error::Damaged)
        };
        let member = |literal: &Literal| match literal.items()? {
            [name, code, shape @ ..] => Ok(Member {
                // A name may come after a title.
                name: (name.text())
                    .or_else(|| name.items().ok()?.last()?.text())
                    .ok_or(Error::Damaged)?
                    .into(),
                code: code.text().unwrap_or("record").into(),
                shape: shape.first().map_or(Ok(Vec::new()), Literal::lengths)?,
            }),
            _ => Err(Error::Damaged),
        };
        Ok(Self {
            dtype: match value("descr")? {
                Literal::Text(code) => Dtype::Plain(code.clone()),
                list => Dtype::Record(list.items()?.iter().map(member).collect::<Result<_, _>>()?),
            },
            shape: value("shape")?.lengths()?,
            fortran_order: match value("fortran_order")? {
                Literal::Word(word) if word == "True" || word == "False" => word == "True",
                _ => return Err(Error::Damaged),
            },
        })
    }

    /// The header, padded as if its shape took at least `shape_bytes`, so that another shape can
    /// later take its place.
    pub fn to_bytes(&self, shape_bytes: usize) -> Vec<u8> {
        let member = |Member { name, code, shape }: &Member| match shape[..] {
            [] => format!("({}, {})", quoted(name), quoted(code)),
            _ => format!("({}, {}, {})", quoted(name), quoted(code), tuple(shape)),
        };
        let descr = match &self.dtype {
            Dtype::Plain(code) => quoted(code),
            Dtype::Record(members) => {
                let members: Vec<_> = members.iter().map(member).collect();
                format!("[{}]", members.join(", "))
            }
        };
        let order = if self.fortran_order { "True" } else { "False" };
        let shape = tuple(&self.shape);
        let dict = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
        let room = dict.len() + shape_bytes.saturating_sub(shape.len()) + "\n".len();
        let (version, length_bytes) = match dict.is_ascii() && room + ALIGNMENT < 1 << 16 {
            true => (1, 2),
            false => (3, 4),
        };
        let start = MAGIC.len() + 2 + length_bytes;
        let end = (start + room).next_multiple_of(ALIGNMENT);
        let length = &((end - start) as u32).to_le_bytes()[..length_bytes];
        let mut bytes = [MAGIC, &[version, 0], length, dict.as_bytes()].concat();
        bytes.resize(end - 1, b' ');
        bytes.push(b'\n');
        bytes
    }
}

fn tuple(lengths: &[u64]) -> String {
    let items: Vec<_> = lengths.iter().map(u64::to_string).collect();
    let comma = if items.len() == 1 { "," } else { "" };
    format!("({}{comma})", items.join(", "))
}

fn quoted(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '\'' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

/// A Python literal. A dict is a list of its keys and values in turn.
enum Literal {
    Text(String),
    Word(String),
    List(Vec<Literal>),
}

impl Literal {
    /// Takes the literal that `text` starts with.
    fn parse(text: &mut &str, depth: u8) -> Option<Self> {
        let is_filler = |letter: char| letter.is_whitespace() || ",:".contains(letter);
        if depth < MAX_DEPTH
            && let Some(rest) = text.strip_prefix(['(', '[', '{'])
        {
            let mut items = Vec::new();
            *text = rest.trim_start_matches(is_filler);
            while !text.starts_with([')', ']', '}']) {
                items.push(Self::parse(text, depth + 1)?);
                *text = text.trim_start_matches(is_filler);
            }
            *text = &text[1..];
            return Some(Self::List(items));
        }
        if text.starts_with(['\'', '"']) {
            return Self::parse_text(text).map(Self::Text);
        }
        let word;
        (word, *text) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric())?);
        (!word.is_empty()).then(|| Self::Word(word.into()))
    }

    /// Takes a string with its quotes, and undoes the escapes that Python's `repr` writes.
    fn parse_text(text: &mut &str) -> Option<String> {
        let mut letters = text.chars();
        let (quote, mut inside) = (letters.next()?, String::new());
        let by_number = |digits: String| char::from_u32(u32::from_str_radix(&digits, 16).ok()?);
        loop {
            inside.push(match letters.next()? {
                letter if letter == quote => break,
                '\\' => match letters.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'x' => by_number(letters.by_ref().take(2).collect())?,
                    'u' => by_number(letters.by_ref().take(4).collect())?,
                    'U' => by_number(letters.by_ref().take(8).collect())?,
                    letter => letter,
                },
                letter => letter,
            });
        }
        *text = letters.as_str();
        Some(inside)
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    fn items(&self) -> Result<&[Self], Error> {
        match self {
            Self::List(items) => Ok(items),
            _ => Err(Error::Damaged),
        }
    }

    fn lengths(&self) -> Result<Vec<u64>, Error> {
        let length = |item: &Self| match item {
            // Python 2 marked long integers.
            Self::Word(word) => word.trim_end_matches('L').parse().ok(),
            _ => None,
        };
        let lengths: Option<_> = self.items()?.iter().map(length).collect();
        lengths.ok_or(Error::Damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_comes_back() {
        let member = |name: &str| Member {
            name: name.into(),
            code: "<f4".into(),
            shape: vec![3],
        };
        let names = ["", "it's \"x\"", "a\\b", "two\nlines", "höhe"];
        let header = Header {
            dtype: Dtype::Record(names.map(member).into()),
            shape: vec![7],
            fortran_order: true,
        };
        let bytes = header.to_bytes(40);
        assert!(bytes.len().is_multiple_of(ALIGNMENT));
        assert_eq!(Header::read(&bytes[..]).unwrap().0, header);
        assert!((0..bytes.len()).all(|length| Header::read(&bytes[..length]).is_err()));
    }

    #[test]
    fn reads_what_python_writes() {
        let dict = r#"{"shape": (2L, 3L), 'fortran_order': False, 'descr': [("a'\t\xa0", '|u1')]}"#;
        let header = Header::parse(dict).unwrap();
        assert_eq!(header.shape, [2, 3]);
        assert!(matches!(header.dtype, Dtype::Record(members) if members[0].name == "a'\t\u{a0}"));
    }
}
