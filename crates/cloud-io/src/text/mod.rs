//! XYZ, CSV, PTS and surveyors' lists: a point a line. One reader serves them all.

mod parse;
mod rows;
mod sink;
mod source;

pub(crate) use sink::create;
pub(crate) use source::open;
use tercet_cloud::Type;

use crate::fields::{Field, unnamed};

const SURVEY_ADVICE: &str = "give the format as pnezd or penzd, or add a header";

/// What tells the text formats apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Spaces, and a header only if the columns are not the usual ones.
    Xyz,
    /// Commas and a header.
    Csv,
    /// Spaces and fixed columns, below the number of points.
    Pts,
    /// Point, northing, easting, elevation and description. Only read.
    Pnezd,
    /// As that, with the easting first.
    Penzd,
}

impl Dialect {
    /// The format that a cloud from such a file is written back in.
    fn name(self) -> &'static str {
        match self {
            Self::Xyz => "xyz",
            Self::Csv | Self::Pnezd | Self::Penzd => "csv",
            Self::Pts => "pts",
        }
    }

    /// The names of the columns, if they are always the same.
    fn fixed_names(self) -> Option<Vec<String>> {
        let [first, second] = match self {
            Self::Pnezd => ["northing", "easting"],
            Self::Penzd => ["easting", "northing"],
            Self::Xyz | Self::Csv | Self::Pts => return None,
        };
        let names = ["point", first, second, "elevation", "description"];
        Some(names.map(String::from).into())
    }
}

fn header_line(fields: &[Field], separator: u8, line_end: &str) -> String {
    let cell = |Field { name, .. }: &Field| {
        // A spreadsheet would run a name that starts like a formula.
        let is_formula = name.starts_with(['=', '+', '-', '@']);
        let guard = if is_formula { "'" } else { "" };
        match name.contains([' ', ',', ';', '|', '"', '[', '{']) {
            true => format!("\"{guard}{}\"", name.replace('"', "\"\"")),
            false => format!("{guard}{name}"),
        }
    };
    let cells: Vec<_> = fields.iter().map(cell).collect();
    cells.join(&char::from(separator).to_string()) + line_end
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
