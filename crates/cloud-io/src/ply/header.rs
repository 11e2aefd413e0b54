//! The lines before a PLY file's elements.

use std::io::Write;

use tercet_cloud::{Error, ErrorKind, Result, Type};

use crate::fields::{Encoding, Field, Scanner};

/// Each type's names. The 64-bit integers are not standard, but some programs write them.
const TYPES: [(Type, [&str; 2]); 10] = [
    (Type::I8, ["char", "int8"]),
    (Type::U8, ["uchar", "uint8"]),
    (Type::I16, ["short", "int16"]),
    (Type::U16, ["ushort", "uint16"]),
    (Type::I32, ["int", "int32"]),
    (Type::U32, ["uint", "uint32"]),
    (Type::I64, ["int64", "long"]),
    (Type::U64, ["uint64", "ulong"]),
    (Type::F32, ["float", "float32"]),
    (Type::F64, ["double", "float64"]),
];
const ENCODINGS: [(Encoding, &str); 3] = [
    (Encoding::Ascii, "ascii"),
    (Encoding::LittleEndian, "binary_little_endian"),
    (Encoding::BigEndian, "binary_big_endian"),
];
const NEW_COMMENT: &str = "comment Written by Tercet";

#[derive(Clone)]
pub(super) struct Property {
    pub field: Field,
    /// The type of the length, if this is a list.
    pub length: Option<Type>,
}

#[derive(Clone)]
pub(super) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

impl Element {
    pub fn has_lists(&self) -> bool {
        self.properties
            .iter()
            .any(|property| property.length.is_some())
    }

    /// The rows that take any room.
    pub fn rows(&self) -> u64 {
        if self.properties.is_empty() {
            0
        } else {
            self.count
        }
    }
}

#[derive(Clone)]
pub(super) struct Header {
    pub encoding: Encoding,
    /// The `comment` and `obj_info` lines, in their own character set.
    comments: Vec<Vec<u8>>,
    pub elements: Vec<Element>,
    /// Which element holds the points.
    pub vertex: usize,
}

fn parse_type(word: &str) -> Option<Type> {
    let found = TYPES
        .iter()
        .find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(word)));
    found.map(|&(kind, _)| kind)
}

fn type_name(kind: Type) -> String {
    TYPES
        .iter()
        .filter(|(known, _)| *known == kind)
        .map(|(_, names)| names[0])
        .collect()
}

fn parse_property(words: &[&str]) -> Option<Property> {
    let (length, kind, name) = match words {
        [list, length, kind, name @ ..] if list.eq_ignore_ascii_case("list") => (
            Some(parse_type(length).filter(|kind| !kind.is_float())?),
            kind,
            name,
        ),
        [kind, name @ ..] => (None, kind, name),
        [] => return None,
    };
    let field = Field::new(name.join(" "), parse_type(kind)?);
    (!name.is_empty()).then_some(Property { field, length })
}

impl Header {
    pub fn new() -> Self {
        let vertex = Element {
            name: "vertex".into(),
            count: 0,
            properties: Vec::new(),
        };
        Self {
            encoding: Encoding::LittleEndian,
            comments: Vec::new(),
            elements: vec![vertex],
            vertex: 0,
        }
    }

    /// Reads the header, and appends its text to `bytes`.
    pub fn read(scanner: &mut Scanner, bytes: &mut Vec<u8>) -> Result<Self> {
        let start = scanner.peek(16)?.trim_ascii_start();
        if !start
            .get(..3)
            .is_some_and(|word| word.eq_ignore_ascii_case(b"ply"))
        {
            return Err(Error::new(
                ErrorKind::WrongFormat,
                "this is not PLY, which starts with \"ply\"",
            ));
        }
        let (mut encoding, mut comments, mut elements) = (None, Vec::new(), Vec::<Element>::new());
        loop {
            let start = bytes.len();
            let line = scanner.header_line(bytes)?;
            let words: Vec<&str> = line.split_whitespace().collect();
            let fault = |problem| scanner.header_fault(&line, problem);
            match (
                words.first().unwrap_or(&"").to_ascii_lowercase().as_str(),
                &words[..],
            ) {
                ("" | "ply", _) => {}
                ("end_header", _) => break,
                ("comment" | "obj_info", _) if line == NEW_COMMENT => {}
                ("comment" | "obj_info", _) => comments.push(bytes[start..].trim_ascii().to_vec()),
                ("format", [_, name, ..]) => {
                    let known = ENCODINGS
                        .iter()
                        .find(|(_, known)| known.eq_ignore_ascii_case(name));
                    encoding = Some(known.ok_or_else(|| fault("the format is unknown"))?.0);
                }
                ("element", [_, name, count]) => elements.push(Element {
                    name: name.to_string(),
                    count: count
                        .parse()
                        .map_err(|_| fault("the count is not a whole number"))?,
                    properties: Vec::new(),
                }),
                ("property", [_, words @ ..]) => {
                    let property = parse_property(words)
                        .ok_or_else(|| fault("a known type and a name should follow"))?;
                    elements
                        .last_mut()
                        .ok_or_else(|| fault("no element came before"))?
                        .properties
                        .push(property);
                }
                _ => return Err(fault("this is not a line of a PLY header")),
            }
        }
        let vertex = elements
            .iter()
            .position(|element| element.name.eq_ignore_ascii_case("vertex"));
        Ok(Self {
            encoding: encoding.ok_or_else(|| Error::corrupt("the header has no format line"))?,
            vertex: vertex.ok_or_else(|| Error::unsupported("the file has no vertex element"))?,
            comments,
            elements,
        })
    }

    pub fn vertices(&self) -> &Element {
        &self.elements[self.vertex]
    }

    /// The properties of a vertex that are not lists.
    pub fn fields(&self) -> Vec<Field> {
        let scalars = self
            .vertices()
            .properties
            .iter()
            .filter(|property| property.length.is_none());
        scalars.map(|property| property.field.clone()).collect()
    }

    /// Replaces [`fields`](Self::fields); any lists come after them.
    pub fn set_fields(&mut self, fields: &[Field]) {
        let properties = &mut self.elements[self.vertex].properties;
        properties.retain(|property| property.length.is_some());
        properties.splice(
            ..0,
            fields.iter().map(|field| Property {
                field: field.clone(),
                length: None,
            }),
        );
    }

    /// Whether the vertices come first, and are plain rows.
    pub fn is_plain(&self) -> bool {
        self.elements[..self.vertex]
            .iter()
            .all(|element| element.rows() == 0)
            && !self.vertices().has_lists()
    }

    /// Leaves only the points.
    pub fn drop_rest(&mut self) {
        let mut vertices = self.elements.swap_remove(self.vertex);
        vertices
            .properties
            .retain(|property| property.length.is_none());
        (self.elements, self.vertex) = (vec![vertices], 0);
    }

    /// The header's text. Comments at its start take `padding` more bytes.
    pub fn to_bytes(&self, padding: usize) -> Vec<u8> {
        let encoding: String = ENCODINGS
            .iter()
            .filter(|(known, _)| *known == self.encoding)
            .map(|(_, name)| *name)
            .collect();
        // Some readers have no room for a line of over 256 bytes.
        let blank_lines = format!("{:199}\n", "comment").repeat(padding / 200);
        let spaces = " ".repeat(padding % 200);
        let mut text = format!("ply\nformat {encoding} 1.0\n{NEW_COMMENT}{spaces}\n{blank_lines}")
            .into_bytes();
        for comment in &self.comments {
            text.extend(comment.iter().chain(b"\n"));
        }
        for Element {
            name,
            count,
            properties,
        } in &self.elements
        {
            _ = writeln!(text, "element {name} {count}");
            for Property { field, length } in properties {
                let list = length.map_or(String::new(), |length| {
                    format!("list {} ", type_name(length))
                });
                _ = writeln!(
                    text,
                    "property {list}{} {}",
                    type_name(field.kind),
                    field.name
                );
            }
        }
        text.extend(b"end_header\n");
        text
    }
}
