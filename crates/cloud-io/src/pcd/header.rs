//! The lines before a PCD file's points.

use std::collections::HashMap;
use std::str::FromStr;

use tercet_cloud::{Error, Result, Type};

use super::Data;
use crate::fields::{Field, Scanner, check_field_count};

const KEYWORDS: [&str; 10] = [
    "VERSION",
    "FIELDS",
    "SIZE",
    "TYPE",
    "COUNT",
    "WIDTH",
    "HEIGHT",
    "VIEWPOINT",
    "POINTS",
    "DATA",
];
/// The name of a field that only aligns the next.
const PADDING: &str = "_";
const NO_VIEWPOINT: &str = "0 0 0 1 0 0 0";
const DATA_NAMES: [(Data, &str); 3] = [
    (Data::Ascii, "ascii"),
    (Data::Binary, "binary"),
    (Data::Compressed, "binary_compressed"),
];

#[derive(Clone)]
pub(super) struct Header {
    /// Each field with its `COUNT`.
    pub arrays: Vec<(Field, usize)>,
    pub width: u64,
    pub height: u64,
    pub viewpoint: String,
    pub data: Data,
}

fn letter(kind: Type) -> &'static str {
    match kind {
        _ if kind.is_float() => "F",
        _ if kind.is_signed() => "I",
        _ => "U",
    }
}

/// The words after each keyword.
struct Lines(HashMap<String, Vec<String>>);

impl Lines {
    fn read(scanner: &mut Scanner, bytes: &mut Vec<u8>) -> Result<Self> {
        let mut lines = HashMap::new();
        while !lines.contains_key("DATA") {
            let line = scanner.header_line(bytes)?;
            let mut words = line.split_whitespace().map(String::from);
            let Some(keyword) = words.next().filter(|word| !word.starts_with('#')) else {
                continue;
            };
            let keyword = keyword.to_ascii_uppercase().replace("COLUMNS", "FIELDS");
            if !KEYWORDS.contains(&keyword.as_str()) {
                return Err(scanner.header_fault(&line, "this is not a line of a PCD header"));
            }
            lines.insert(keyword, words.collect());
        }
        Ok(Self(lines))
    }

    /// The `count` values after `keyword`, if the line is there.
    fn values<T: FromStr>(&self, keyword: &str, count: usize) -> Result<Option<Vec<T>>> {
        let parse = |words: &Vec<String>| {
            let values: Option<Vec<T>> = words.iter().map(|word| word.parse().ok()).collect();
            values
                .filter(|values| values.len() == count)
                .ok_or_else(|| {
                    Error::corrupt(format!(
                        "{keyword} should have {count} valid values, and has {:.80?}",
                        words.join(" ")
                    ))
                })
        };
        self.0.get(keyword).map(parse).transpose()
    }

    fn number(&self, keyword: &str) -> Result<Option<u64>> {
        Ok(self.values(keyword, 1)?.map(|numbers| numbers[0]))
    }

    fn arrays(&self) -> Result<Vec<(Field, usize)>> {
        let names = self
            .0
            .get("FIELDS")
            .ok_or_else(|| Error::corrupt("the header has no FIELDS"))?;
        let count = names.len();
        let sizes = self.values("SIZE", count)?.unwrap_or(vec![4; count]);
        let letters = self
            .values("TYPE", count)?
            .unwrap_or(vec!["F".to_owned(); count]);
        let counts: Vec<u32> = self.values("COUNT", count)?.unwrap_or(vec![1; count]);
        check_field_count(counts.iter().copied().map(u64::from).sum())?;
        let array = |index: usize| {
            let (name, size, given) = (&names[index], sizes[index], &letters[index]);
            let kind = Type::ALL
                .into_iter()
                .find(|&kind| kind.size() == size && letter(kind).eq_ignore_ascii_case(given));
            let kind = kind.ok_or_else(|| {
                Error::unsupported(format!(
                    "{name:?} has the unknown TYPE {given} of SIZE {size}"
                ))
            })?;
            Ok((Field::new(name, kind), counts[index] as usize))
        };
        (0..count)
            .filter(|&index| counts[index] > 0)
            .map(array)
            .collect()
    }
}

impl Header {
    pub fn new(arrays: Vec<(Field, usize)>, data: Data) -> Self {
        Self {
            arrays,
            width: 0,
            height: 1,
            viewpoint: NO_VIEWPOINT.into(),
            data,
        }
    }

    /// Reads the header, and appends its text to `bytes`.
    pub fn read(scanner: &mut Scanner, bytes: &mut Vec<u8>) -> Result<Self> {
        let lines = Lines::read(scanner, bytes)?;
        let data = lines.0["DATA"].join(" ");
        let known = DATA_NAMES
            .iter()
            .find(|(_, name)| name.eq_ignore_ascii_case(&data));
        let known = known.ok_or_else(|| {
            Error::unsupported(format!(
                "DATA {data:.40?} is not ascii, binary or binary_compressed"
            ))
        })?;
        let mut header = Self::new(lines.arrays()?, known.0);
        if header.data == Data::Ascii {
            header.drop_padding();
        }
        let (points, height) = (
            lines.number("POINTS")?,
            lines.number("HEIGHT")?.unwrap_or(1),
        );
        let width = lines
            .number("WIDTH")?
            .or(points)
            .ok_or_else(|| Error::corrupt("the header has neither WIDTH nor POINTS"))?;
        if width
            .checked_mul(height)
            .is_none_or(|product| points.is_some_and(|points| points != product))
        {
            return Err(Error::corrupt(format!(
                "WIDTH {width} times HEIGHT {height} is not the number of POINTS"
            )));
        }
        (header.width, header.height) = (width, height);
        if let Some(words) = lines.0.get("VIEWPOINT") {
            header.viewpoint = words.join(" ");
        }
        Ok(header)
    }

    pub fn points(&self) -> u64 {
        self.width * self.height
    }

    /// Only `binary` rows have a use for padding.
    pub fn drop_padding(&mut self) {
        self.arrays.retain(|(field, _)| field.name != PADDING);
    }

    pub fn fields(&self) -> Vec<Field> {
        let fields = self
            .arrays
            .iter()
            .flat_map(|(Field { name, kind }, count)| {
                Field::array(if name == PADDING { "" } else { name }, *kind, *count)
            });
        fields.collect()
    }

    pub fn counts(&self) -> Vec<usize> {
        self.arrays.iter().map(|&(_, count)| count).collect()
    }

    /// The header's text, with `padding` spaces at the end of its comment.
    pub fn to_bytes(&self, padding: usize) -> Vec<u8> {
        let line = |word: &dyn Fn(&(Field, usize)) -> String| {
            self.arrays.iter().map(word).collect::<Vec<_>>().join(" ")
        };
        let values = [
            "0.7".into(),
            line(&|(field, _)| field.name.clone()),
            line(&|(field, _)| field.kind.size().to_string()),
            line(&|(field, _)| letter(field.kind).into()),
            line(&|(_, count)| count.to_string()),
            self.width.to_string(),
            self.height.to_string(),
            self.viewpoint.clone(),
            self.points().to_string(),
            DATA_NAMES
                .iter()
                .filter(|(data, _)| *data == self.data)
                .map(|(_, name)| *name)
                .collect(),
        ];
        let mut text = format!(
            "# .PCD v0.7 - Point Cloud Data file format{:padding$}\n",
            ""
        );
        text.extend(
            KEYWORDS
                .iter()
                .zip(values)
                .map(|(keyword, value)| format!("{keyword} {value}\n")),
        );
        text.into_bytes()
    }
}
