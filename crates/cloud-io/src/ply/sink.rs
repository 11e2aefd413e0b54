//! Writes PLY.

use std::io::Write;

use tercet_cloud::{Batch, Blob, Error, ErrorKind, Result, Type};

use super::header::{Element, Header};
use super::{ORIGIN, REST};
use crate::fields::{
    self, Colors, Counted, Encoding, Export, PADDING, RowWriter, Rules, Scanner, Spool,
    print_bytes, swap_numbers,
};
use crate::output::Destination;
use crate::stream::{Setup, Sink};

/// Without `encoding`, the file is written as its origin was, or else little-endian.
pub(crate) fn create<'a>(
    output: &'a mut Destination,
    setup: Setup,
    encoding: Option<Encoding>,
) -> Result<Box<dyn Sink + 'a>> {
    let origin = fields::origin(setup.schema, ORIGIN);
    let old = origin
        .map(|origin| Scanner::reread(&origin.header, Header::read))
        .transpose()?;
    let native = old.as_ref().map(Header::fields);
    let mut header = old.unwrap_or_else(Header::new);
    let encoding = encoding.unwrap_or(header.encoding);
    let is_recoded = std::mem::replace(&mut header.encoding, encoding) != encoding;
    let rules = Rules {
        format: "PLY",
        colors: Colors::Channels,
        has_64_bit_integers: false,
        plain_names: true,
        is_text: encoding == Encoding::Ascii,
    };
    let export = Export::new(setup, rules, native)?;
    if !export.is_native {
        header.set_fields(&export.fields);
    }
    let kept = origin.filter(|origin| origin.intact && export.is_native && !is_recoded);
    let old_count = header.vertices().count;
    let mut sink = PlySink {
        rows: RowWriter::new(
            export,
            if header.is_plain() {
                encoding
            } else {
                Encoding::LittleEndian
            },
            setup.write.threads,
        ),
        kept: kept.map(|origin| origin.header.clone()),
        counted: None,
        old_count,
        header,
        output,
        vertices: Spool::default(),
        rest: Spool::default(),
        padding: None,
    };
    if sink.header.is_plain() {
        sink.counted = Some(sink.start()?);
    }
    Ok(Box::new(sink))
}

struct PlySink<'a, 'o> {
    output: &'a mut Destination<'o>,
    header: Header,
    /// The origin's header and number of points, the first if it still holds.
    kept: Option<Vec<u8>>,
    old_count: u64,
    rows: RowWriter,
    /// The header, once it is written. If the points need the rest first, they wait in `vertices`.
    counted: Option<Counted>,
    vertices: Spool,
    rest: Spool,
    padding: Option<Blob>,
}

impl PlySink<'_, '_> {
    fn start(&mut self) -> Result<Counted> {
        let mut longest = self.header.clone();
        longest.elements[longest.vertex].count = u64::MAX;
        Counted::start(
            self.output,
            self.kept.as_deref().map(|bytes| (bytes, self.old_count)),
            &longest.to_bytes(0),
        )
    }

    /// Writes every element that has not been written.
    fn write_rest(&mut self, with_vertices: bool) -> Result<()> {
        let scan = |spool: &mut Spool| std::mem::take(spool).into_reader().map(Scanner::new);
        let (mut vertices, mut rest) = (scan(&mut self.vertices)?, scan(&mut self.rest)?);
        for (index, element) in self.header.elements.iter().enumerate() {
            let is_vertex = index == self.header.vertex;
            if !is_vertex || with_vertices {
                write_element(
                    element,
                    is_vertex.then_some(&mut vertices),
                    &mut rest,
                    self.header.encoding,
                    self.output,
                )?;
            }
        }
        Ok(())
    }
}

/// Writes the rows of `element`, whose scalars are in `scalars` if there are any.
fn write_element(
    element: &Element,
    mut scalars: Option<&mut Scanner>,
    rest: &mut Scanner,
    encoding: Encoding,
    output: &mut dyn Write,
) -> Result<()> {
    let (mut numbers, mut bytes) = (Vec::new(), Vec::new());
    for _ in 0..element.rows() {
        for property in &element.properties {
            let scanner = scalars
                .as_deref_mut()
                .filter(|_| property.length.is_none())
                .unwrap_or(rest);
            let into = if encoding == Encoding::LittleEndian {
                &mut bytes
            } else {
                &mut numbers
            };
            property
                .read(scanner, Encoding::LittleEndian, element, into)
                .map_err(incomplete)?;
            if !numbers.is_empty() {
                let (length, items) = numbers.split_at_mut(property.length.map_or(0, Type::size));
                property
                    .length
                    .inspect(|&kind| recode(length, kind, encoding, &mut bytes));
                recode(items, property.field.kind, encoding, &mut bytes);
                numbers.clear();
            }
        }
        if let (Encoding::Ascii, Some(space)) = (encoding, bytes.last_mut()) {
            *space = b'\n';
        }
        if bytes.len() >= 1 << 18 {
            output.write_all(&bytes)?;
            bytes.clear();
        }
    }
    Ok(output.write_all(&bytes)?)
}

fn recode(numbers: &mut [u8], kind: Type, encoding: Encoding, bytes: &mut Vec<u8>) {
    if encoding == Encoding::BigEndian {
        swap_numbers(numbers, kind.size());
        return bytes.extend_from_slice(numbers);
    }
    for number in numbers.chunks_exact(kind.size()) {
        print_bytes(kind, number, bytes);
        bytes.push(b' ');
    }
}

fn incomplete(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Io => error,
        _ => Error::corrupt(
            "the faces or other elements of the cloud are incomplete; a format without faces can take its points",
        ),
    }
}

impl Sink for PlySink<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        match self.counted {
            Some(_) => self.rows.write(points, self.output),
            None => self.rows.write(points, &mut self.vertices),
        }
    }

    fn write_blob(&mut self, blob: &Blob) -> Result<bool> {
        let is_described = self.header.elements.len() > 1 || self.header.vertices().has_lists();
        if blob.name == PADDING {
            self.padding = Some(blob.clone());
        } else if is_described && REST.contains(&blob.name.as_str()) {
            self.rest.write_all(&blob.bytes)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn prefers_records(&self) -> bool {
        self.rows.prefers_records()
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        let (count, with_vertices) = (self.rows.export.count, self.counted.is_none());
        let counted = self.counted.map_or_else(|| self.start(), Ok)?;
        if self.rest.len() == 0 && self.kept.is_none() {
            self.header.drop_rest();
        }
        self.header.elements[self.header.vertex].count = count;
        self.write_rest(with_vertices)?;
        if let Some(padding) = &self.padding {
            counted.pad(self.output, padding)?;
        }
        counted.finish(self.output, count, |padding| self.header.to_bytes(padding))?;
        Ok(self.rows.export.notes.take())
    }
}
