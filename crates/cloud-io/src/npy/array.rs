//! The start of a `.npy` file: a magic, a length, and a Python dict literal.

use tercet_cloud::{Error, ErrorKind, MAX_COLUMNS, Result, Type};

use super::SIGNATURE;
use crate::fields::{Encoding, Field, Scanner, unnamed};

const MAX_BYTES: usize = 1 << 20;

/// A Python literal. A dict is a list of its keys and values in turn.
enum Literal {
    Text(String),
    Word(String),
    List(Vec<Literal>),
}

impl Literal {
    fn parse(text: &mut &str, depth: u8) -> Option<Self> {
        let is_filler = |c: char| c.is_whitespace() || ",:".contains(c);
        if let Some(rest) = text.strip_prefix(['(', '[', '{']).filter(|_| depth < 8) {
            let mut items = Vec::new();
            *text = rest.trim_start_matches(is_filler);
            while !text.starts_with([')', ']', '}']) {
                items.push(Self::parse(text, depth + 1)?);
                *text = text.trim_start_matches(is_filler);
            }
            *text = &text[1..];
            return Some(Self::List(items));
        }
        if let Some(quote) = text.chars().next().filter(|c| "'\"".contains(*c)) {
            let inside;
            (inside, *text) = text[1..].split_once(quote)?;
            return Some(Self::Text(inside.into()));
        }
        let word;
        (word, *text) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric())?);
        (!word.is_empty()).then(|| Self::Word(word.into()))
    }

    fn lengths(&self) -> Result<Vec<u64>> {
        let length = |item: &Self| match item {
            Self::Word(word) => word.trim_end_matches('L').parse().map_err(|_| damaged()),
            _ => Err(damaged()),
        };
        match self {
            Self::List(items) => items.iter().map(length).collect(),
            _ => Err(damaged()),
        }
    }
}

fn damaged() -> Error {
    Error::corrupt("the .npy header is truncated or damaged")
}

fn product(lengths: &[u64]) -> Result<u64> {
    lengths
        .iter()
        .try_fold(1u64, |product, &length| product.checked_mul(length))
        .ok_or_else(damaged)
}

fn code(kind: Type) -> String {
    format!("{}{}", &kind.name()[..1], kind.size())
}

#[derive(Clone)]
pub(super) struct Header {
    /// The element's type, as written.
    descr: String,
    pub fields: Vec<Field>,
    /// Whether the fields are the array's last axis, as opposed to those of a record.
    is_matrix: bool,
    /// The lengths of the other axes.
    pub shape: Vec<u64>,
    pub encoding: Encoding,
    pub by_field: bool,
}

impl Header {
    /// A matrix if that loses no name or type, and otherwise records.
    pub fn new(fields: &[Field]) -> Self {
        let is_usual = |(index, field): (usize, &Field)| {
            field.kind == fields[0].kind && field.name == unnamed(index, fields.len())
        };
        let is_matrix = fields.iter().enumerate().all(is_usual);
        let record = |field: &Field| format!("({:?}, '<{}'), ", field.name, code(field.kind));
        let descr = match is_matrix {
            true => format!("'<{}'", code(fields[0].kind)),
            false => format!("[{}]", fields.iter().map(record).collect::<String>()),
        };
        Self {
            descr,
            fields: fields.to_vec(),
            is_matrix,
            shape: Vec::new(),
            encoding: Encoding::LittleEndian,
            by_field: false,
        }
    }

    /// Reads the header, and appends it to `bytes`.
    pub fn read(scanner: &mut Scanner, bytes: &mut Vec<u8>) -> Result<Self> {
        bytes.extend_from_slice(scanner.take(8)?);
        let Some(&[version, _]) = bytes.strip_prefix(SIGNATURE) else {
            return Err(Error::new(
                ErrorKind::WrongFormat,
                "this is not a .npy file",
            ));
        };
        bytes.extend_from_slice(scanner.take(if version == 1 { 2 } else { 4 })?);
        let len = bytes[8..]
            .iter()
            .rev()
            .fold(0, |len, &byte| len << 8 | usize::from(byte));
        let dict = Some(&*scanner.take(len.min(MAX_BYTES))?)
            .filter(|dict| dict.len() == len)
            .ok_or_else(damaged)?;
        bytes.extend_from_slice(dict);
        Self::parse(&match version {
            1 | 2 => dict.iter().copied().map(char::from).collect(),
            _ => String::from_utf8_lossy(dict),
        })
    }

    fn parse(dict: &str) -> Result<Self> {
        let Some(Literal::List(items)) = Literal::parse(&mut dict.trim_start(), 0) else {
            return Err(damaged());
        };
        let value = |key: &str| {
            let pair = items
                .chunks_exact(2)
                .find(|pair| matches!(&pair[0], Literal::Text(found) if found == key));
            pair.map(|pair| &pair[1]).ok_or_else(damaged)
        };
        let mut header = Self {
            descr: String::new(),
            fields: Vec::new(),
            is_matrix: false,
            shape: value("shape")?.lengths()?,
            encoding: Encoding::Ascii,
            by_field: matches!(value("fortran_order")?, Literal::Word(word) if word == "True"),
        };
        match value("descr")? {
            Literal::Text(code) => header.describe_matrix(code)?,
            Literal::List(records) => header.describe_records(records)?,
            Literal::Word(_) => return Err(damaged()),
        }
        if header.encoding == Encoding::Ascii {
            header.encoding = Encoding::LittleEndian;
        }
        if header.by_field && header.shape.len() > 1 {
            return Err(Error::unsupported(
                "the image is in Fortran order; save numpy.ascontiguousarray(array)",
            ));
        }
        header.by_field &= header.is_matrix;
        product(&header.shape).map(|_| header)
    }

    fn describe_matrix(&mut self, code: &str) -> Result<()> {
        let (shape, most) = (self.shape.clone(), 3 + MAX_COLUMNS as u64);
        let count = self
            .shape
            .pop()
            .filter(|count| shape.len() > 1 && (3..=most).contains(count));
        let count = count.ok_or_else(|| {
            Error::unsupported(format!(
                "the array has shape {shape:?}, not (points, 3 to {most}); it may need transposing"
            ))
        })?;
        let kind = self.parse_type(code)?;
        self.fields = (0..count as usize)
            .map(|index| Field::new(unnamed(index, count as usize), kind))
            .collect();
        (self.descr, self.is_matrix) = (format!("'{code}'"), true);
        Ok(())
    }

    fn describe_records(&mut self, records: &[Literal]) -> Result<()> {
        for record in records {
            let Literal::List(parts) = record else {
                return Err(damaged());
            };
            let [Literal::Text(name), Literal::Text(code), shape @ ..] = &parts[..] else {
                return Err(Error::unsupported("records inside records are not read"));
            };
            let shape = shape.first().map_or(Ok(Vec::new()), Literal::lengths)?;
            let (kind, count) = match code.strip_prefix("|V").filter(|_| name.is_empty()) {
                Some(padding) => (Type::U8, padding.parse().map_err(|_| damaged())?),
                None => (self.parse_type(code)?, product(&shape)?),
            };
            if count.saturating_add(self.fields.len() as u64) > 2 * MAX_COLUMNS as u64 {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("a point has more than {MAX_COLUMNS} values"),
                ));
            }
            self.fields.extend(Field::array(name, kind, count as usize));
            let quote = if name.contains('\'') { '"' } else { '\'' };
            let shape = if shape.is_empty() {
                String::new()
            } else {
                format!(", {}", tuple(&shape))
            };
            self.descr += &format!("({quote}{name}{quote}, '{code}'{shape}), ");
        }
        self.descr = format!("[{}]", self.descr);
        Ok(())
    }

    /// Also notes the byte order, which is `Ascii` until a type has one.
    fn parse_type(&mut self, written: &str) -> Result<Type> {
        let name = written
            .trim_start_matches(['<', '>', '|', '='])
            .replace("b1", "u1");
        let kind = Type::ALL.into_iter().find(|&kind| code(kind) == name);
        let kind = kind.ok_or_else(|| {
            Error::unsupported(format!(
                "the type {written:.20?} is not an integer, float32 or float64"
            ))
        })?;
        let order = if written.starts_with('>') {
            Encoding::BigEndian
        } else {
            Encoding::LittleEndian
        };
        if kind.size() > 1
            && ![Encoding::Ascii, order].contains(&std::mem::replace(&mut self.encoding, order))
        {
            return Err(Error::unsupported("the fields differ in byte order"));
        }
        Ok(kind)
    }

    pub fn points(&self) -> u64 {
        product(&self.shape).unwrap_or(u64::MAX)
    }

    /// The header of an array in C order, padded as if its shape took `shape_bytes`.
    pub fn to_bytes(&self, shape: &[u64], shape_bytes: usize) -> Vec<u8> {
        let last = self.is_matrix.then_some(self.fields.len() as u64);
        let shape = tuple(&shape.iter().copied().chain(last).collect::<Vec<_>>());
        let dict = format!(
            "{{'descr': {}, 'fortran_order': False, 'shape': {shape}, }}",
            self.descr
        );
        let longest = dict.len() - shape.len() + shape_bytes;
        let (version, length_bytes) = if dict.is_ascii() && longest < 60_000 {
            (1, 2)
        } else {
            (3, 4)
        };
        let end = (9 + length_bytes + longest).next_multiple_of(64);
        let length = ((end - 8 - length_bytes) as u32).to_le_bytes();
        let mut bytes = [
            SIGNATURE,
            &[version, 0],
            &length[..length_bytes],
            dict.as_bytes(),
        ]
        .concat();
        bytes.resize(end - 1, b' ');
        bytes.push(b'\n');
        bytes
    }
}

fn tuple(lengths: &[u64]) -> String {
    let items: Vec<_> = lengths.iter().map(u64::to_string).collect();
    format!(
        "({}{})",
        items.join(", "),
        if items.len() == 1 { "," } else { "" }
    )
}
