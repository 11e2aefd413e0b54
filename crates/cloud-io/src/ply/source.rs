//! Reads PLY.

use std::io::{Read, Write};

use tercet_cloud::{Blob, Event, Result, Schema};

use super::header::{Element, Header};
use super::{ORIGIN, REST, truncated};
use crate::fields::{Encoding, Import, RowReader, Scanner, Spool};
use crate::input::InputFile;
use crate::stream::{Item, Source, copy_records};

const PIECE_BYTES: usize = 1 << 20;

pub(crate) fn open(file: InputFile) -> Result<Box<dyn Source>> {
    let (mut scanner, mut bytes) = (Scanner::new(file.into_text()), Vec::new());
    let header = Header::read(&mut scanner, &mut bytes)?;
    let import = Import::new(header.fields())?.with_origin(ORIGIN, bytes);
    let refers_to_points = |element: &Element| {
        let names_vertex = element
            .properties
            .iter()
            .any(|property| property.field.name.starts_with("vertex"));
        element.count > 0
            && (element.has_lists() || (names_vertex && element.name != header.vertices().name))
    };
    Ok(Box::new(PlySource {
        rows: RowReader::new(
            scanner,
            import,
            header.encoding,
            Some(header.vertices().count),
        ),
        by_row: header.elements.iter().any(refers_to_points),
        header,
        element: 0,
        row: 0,
        early: Spool::default(),
        replay: None,
        scalars: Vec::new(),
    }))
}

struct PlySource {
    header: Header,
    rows: RowReader,
    by_row: bool,
    /// The next row to read, outside the vertices.
    element: usize,
    row: u64,
    /// The part of the rest that comes before the last point, which waits for it.
    early: Spool,
    replay: Option<Box<dyn Read + Send>>,
    scalars: Vec<u8>,
}

/// Reads a row. What is not a list goes to `scalars` if there are any, and all else to `rest`.
#[inline(always)]
fn read_row(
    rows: &mut RowReader,
    element: &Element,
    mut scalars: Option<&mut Vec<u8>>,
    rest: &mut Vec<u8>,
) -> Result<()> {
    let (scanner, is_text) = (&mut rows.scanner, rows.encoding == Encoding::Ascii);
    if is_text && !scanner.start_row()? {
        return Err(truncated(element));
    }
    for property in &element.properties {
        let bytes = scalars
            .as_deref_mut()
            .filter(|_| property.length.is_none())
            .unwrap_or(rest);
        property.read(scanner, rows.encoding, element, bytes)?;
    }
    if is_text { scanner.end_row() } else { Ok(()) }
}

impl PlySource {
    /// The next piece of the elements before `end`; empty after the last.
    fn read_elements(&mut self, end: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.element < end && bytes.len() < PIECE_BYTES {
            let element = &self.header.elements[self.element];
            if self.element == self.header.vertex || self.row == element.rows() {
                (self.element, self.row) = (self.element + 1, 0);
            } else {
                read_row(&mut self.rows, element, None, &mut bytes)?;
                self.row += 1;
            }
        }
        Ok(bytes)
    }

    fn read_vertices_with_lists(&mut self, step: usize) -> Result<()> {
        self.scalars.clear();
        for _ in 0..step {
            read_row(
                &mut self.rows,
                self.header.vertices(),
                Some(&mut self.scalars),
                &mut self.early.newest,
            )?;
            self.early.spill(0)?;
        }
        self.rows.count += step as u64;
        Ok(())
    }

    fn read_rest(&mut self) -> Result<Vec<u8>> {
        let early = match &mut self.replay {
            Some(early) => early,
            none => none.insert(std::mem::take(&mut self.early).into_reader()?),
        };
        let mut bytes = Vec::new();
        match early.take(PIECE_BYTES as u64).read_to_end(&mut bytes)? {
            0 => self.read_elements(self.header.elements.len()),
            _ => Ok(bytes),
        }
    }
}

impl Source for PlySource {
    fn schema(&self) -> &Schema {
        self.rows.schema()
    }

    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>> {
        while self.element < self.header.vertex {
            let bytes = self.read_elements(self.header.vertex)?;
            self.early.write_all(&bytes)?;
        }
        let step = self.rows.step(wanted);
        if step > 0 && self.header.vertices().has_lists() {
            self.read_vertices_with_lists(step)?;
            return Ok(Some(Item::Points(self.rows.import.convert(&self.scalars)?)));
        } else if step > 0 {
            return Ok(Some(Item::Points(self.rows.read(step)?)));
        }
        let (bytes, by_row) = (self.read_rest()?, self.by_row);
        if bytes.is_empty() {
            return self.rows.end();
        }
        Ok(Some(Item::Blob(Blob {
            name: REST[usize::from(!by_row)].into(),
            by_row,
            bytes,
        })))
    }

    fn has_records(&self) -> bool {
        self.header.is_plain() && self.rows.has_records()
    }

    fn append_records(&mut self, records: &mut Vec<u8>) -> Result<Option<Event>> {
        match self.rows.step(usize::MAX) {
            step @ 1.. if self.has_records() => self.rows.append(step, records).map(Some),
            _ => copy_records(self, records),
        }
    }

    fn expected_points(&self) -> Option<u64> {
        self.rows.declared
    }
}
