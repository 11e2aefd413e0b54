//! XYZ, CSV and PTS: a point a line. One reader serves them all.

mod parse;
mod sink;
mod source;

pub(crate) use sink::create;
pub(crate) use source::open;
use tercet_cloud::Type;

use crate::fields::{Field, unnamed};

/// What tells the text formats apart when they are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Spaces, and a header only if the columns are not the usual ones.
    Xyz,
    /// Commas and a header.
    Csv,
    /// Spaces and fixed columns, below the number of points.
    Pts,
}

impl Dialect {
    fn name(self) -> &'static str {
        match self {
            Self::Xyz => "xyz",
            Self::Csv => "csv",
            Self::Pts => "pts",
        }
    }
}

/// The customary names of columns that have no header.
fn usual_names(kinds: &[Type]) -> Vec<String> {
    let ends_in_color = kinds
        .iter()
        .rev()
        .take(3)
        .all(|kind| matches!(kind, Type::U8 | Type::U16));
    let others: &[&str] = match kinds.len() {
        6 if ends_in_color => &["red", "green", "blue"],
        7 if ends_in_color => &["intensity", "red", "green", "blue"],
        _ => &[],
    };
    let name = |index: usize| {
        let known = index.checked_sub(3).and_then(|other| others.get(other));
        known.map_or_else(|| unnamed(index, kinds.len()), |&name| name.into())
    };
    (0..kinds.len()).map(name).collect()
}

/// How a file was written, which is its origin's header.
struct Manner {
    separator: u8,
    decimal_comma: bool,
    crlf: bool,
    /// Each field, and its decimals if they are always as many.
    fields: Vec<(Field, Option<u8>)>,
    /// The text above the first point.
    preamble: Vec<u8>,
}

impl Manner {
    /// Three bytes of settings, a line for each field, an empty line, and the preamble.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![self.separator, self.decimal_comma.into(), self.crlf.into()];
        for (Field { name, kind }, decimals) in &self.fields {
            let decimals = decimals.map_or("-".into(), |decimals| decimals.to_string());
            bytes.extend(format!("{kind} {decimals} {name}\n").bytes());
        }
        [&bytes[..], b"\n", &self.preamble].concat()
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (&[separator, comma, crlf], rest) = bytes.split_first_chunk()?;
        let end = rest.windows(2).position(|pair| pair == b"\n\n")?;
        let field = |line: &str| {
            let (kind, line) = line.split_once(' ')?;
            let (decimals, name) = line.split_once(' ')?;
            Some((
                Field::new(
                    name,
                    Type::ALL.into_iter().find(|known| known.name() == kind)?,
                ),
                decimals.parse().ok(),
            ))
        };
        let fields = str::from_utf8(&rest[..end])
            .ok()?
            .lines()
            .map(field)
            .collect::<Option<_>>()?;
        Some(Self {
            separator,
            decimal_comma: comma != 0,
            crlf: crlf != 0,
            fields,
            preamble: rest[end + 2..].to_vec(),
        })
    }
}
