//! Writes PCD.

use std::io::{Cursor, Write};

use tercet_cloud::{Batch, Blob, Error, ErrorKind, Points, Result, Type, Values, parallel};

use super::header::Header;
use super::{Data, ORIGIN, lzf};
use crate::fields::{self, Colors, Counted, Export, PADDING, RowWriter, Rules, Scanner, Spool};
use crate::output::Destination;
use crate::stream::{Setup, Sink};

/// Without `data`, the points are stored as in the origin, or else as `binary`.
pub(crate) fn create<'a>(
    output: &'a mut Destination,
    setup: Setup,
    data: Option<Data>,
) -> Result<Box<dyn Sink + 'a>> {
    let origin = fields::origin(setup.schema, ORIGIN);
    let parse = |bytes: &Vec<u8>| {
        Header::read(
            &mut Scanner::new(Cursor::new(bytes.clone())),
            &mut Vec::new(),
        )
    };
    let mut old = origin.map(|origin| parse(&origin.header)).transpose()?;
    let old_data = old.as_ref().map(|old| old.data);
    let data = data.or(old_data).unwrap_or(Data::Binary);
    let is_recoded = old_data != Some(data);
    if let Some(old) = old.as_mut().filter(|_| is_recoded) {
        old.drop_padding();
    }
    let rules = Rules {
        format: "PCD",
        colors: Colors::Packed,
        has_64_bit_integers: true,
        plain_names: true,
        is_text: data == Data::Ascii,
    };
    let export = Export::new(setup, rules, old.as_ref().map(Header::fields))?;
    let mut header = old.unwrap_or(Header::new(Vec::new(), data));
    header.data = data;
    if !export.is_native {
        header.arrays = export
            .fields
            .iter()
            .map(|field| (field.clone(), 1))
            .collect();
    }
    let kept = origin.filter(|origin| origin.intact && export.is_native && !is_recoded);
    let kept = kept.map(|origin| (&origin.header[..], header.points()));
    let mut rows = RowWriter::new(export, data.encoding(), setup.write.threads);
    if data == Data::Ascii && is_recoded {
        print_colors_as_integers(&mut header, &mut rows);
    }
    let longest = Header {
        width: u64::MAX / 10,
        height: 10,
        ..header.clone()
    };
    let longest = longest.to_bytes(1);
    let body = match data {
        Data::Compressed => Body::Compressed(Compressed::new(&header, setup.write.threads)),
        _ => Body::Rows(Counted::start(output, kept, &longest)?),
    };
    Ok(Box::new(PcdSink {
        output,
        header,
        width: setup.schema.width,
        rows,
        body,
    }))
}

/// As a float, an opaque colour may be a NaN, which text would not bring back.
fn print_colors_as_integers(header: &mut Header, rows: &mut RowWriter) {
    let mut first = 0;
    for (field, count) in &mut header.arrays {
        if field.kind == Type::F32 && *count == 1 && matches!(field.name.as_str(), "rgb" | "rgba") {
            (field.kind, rows.printer.styles[first]) = (Type::U32, fields::Style::Bits);
        }
        first += *count;
    }
}

struct PcdSink<'a, 'o> {
    output: &'a mut Destination<'o>,
    header: Header,
    width: Option<u32>,
    rows: RowWriter,
    body: Body,
}

enum Body {
    Rows(Counted),
    Compressed(Compressed),
}

impl Sink for PcdSink<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        match &mut self.body {
            Body::Rows(_) => self.rows.write(points, self.output),
            Body::Compressed(body) => {
                self.rows
                    .export
                    .convert(points, body.threads.len(), |rows| body.add(rows))
            }
        }
    }

    fn write_blob(&mut self, blob: &Blob) -> Result<bool> {
        match self.body {
            Body::Rows(counted) => counted.pad(self.output, blob),
            Body::Compressed(_) => Ok(blob.name == PADDING),
        }
    }

    fn prefers_records(&self) -> bool {
        self.header.data == Data::Binary && self.rows.prefers_records()
    }

    fn finish(self: Box<Self>) -> Result<Vec<String>> {
        let (mut header, count) = (self.header, self.rows.export.count);
        let width = self
            .width
            .map(u64::from)
            .filter(|&width| count > 0 && count.is_multiple_of(width));
        (header.width, header.height) = width.map_or((count, 1), |width| (width, count / width));
        match self.body {
            Body::Rows(counted) => {
                counted.finish(self.output, count, |padding| header.to_bytes(padding))?
            }
            Body::Compressed(body) => {
                self.output.write_all(&header.to_bytes(0))?;
                body.finish(self.output)?;
            }
        }
        Ok(self.rows.export.notes)
    }
}

/// Compresses each field as its pieces come, and puts them in order at the end.
struct Compressed {
    counts: Vec<usize>,
    threads: Vec<()>,
    spool: Spool,
    /// The offset and length in the spool of each array's pieces.
    pieces: Vec<Vec<(u64, usize)>>,
    size: u64,
}

impl Compressed {
    fn new(header: &Header, threads: usize) -> Self {
        let counts = header.counts();
        Self {
            pieces: vec![Vec::new(); counts.len()],
            counts,
            threads: vec![(); threads.max(1)],
            spool: Spool::default(),
            size: 0,
        }
    }

    fn add(&mut self, rows: &Points) -> Result<()> {
        let mut fields = rows.iter();
        let arrays: Vec<Vec<&Values>> = self
            .counts
            .iter()
            .map(|&count| fields.by_ref().take(count).collect())
            .collect();
        let packed = parallel::map(&mut self.threads, arrays.iter(), |(), members| {
            let size = members[0].kind().size();
            let row = |row: usize| {
                members
                    .iter()
                    .flat_map(move |values| &values.as_bytes()[row * size..][..size])
            };
            Ok(match members[..] {
                [only] => lzf::compress(only.as_bytes()),
                _ => lzf::compress(&(0..rows.len()).flat_map(row).copied().collect::<Vec<_>>()),
            })
        })?;
        for (pieces, bytes) in self.pieces.iter_mut().zip(packed) {
            pieces.push((self.spool.len(), bytes.len()));
            self.spool.write_all(&bytes)?;
        }
        self.size += rows
            .iter()
            .map(|values| values.as_bytes().len() as u64)
            .sum::<u64>();
        self.sizes().map(drop)
    }

    fn sizes(&self) -> Result<[u32; 2]> {
        match [self.spool.len(), self.size].map(u32::try_from) {
            [Ok(packed), Ok(size)] => Ok([packed, size]),
            _ => Err(Error::new(
                ErrorKind::Limit,
                "compressed PCD holds at most 4 GiB of points; choose the format pcd-binary",
            )),
        }
    }

    fn finish(mut self, output: &mut Destination) -> Result<()> {
        output.write_all(self.sizes()?.map(u32::to_le_bytes).as_flattened())?;
        let mut bytes = Vec::new();
        for (offset, len) in self.pieces.into_iter().flatten() {
            bytes.resize(len, 0);
            self.spool.read_at(offset, &mut bytes)?;
            output.write_all(&bytes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fields::Field;

    #[test]
    fn more_than_4_gib_is_refused_rather_than_wrapped() {
        let header = Header::new(vec![(Field::new("xyz", Type::F32), 3)], Data::Compressed);
        let point = Points {
            xyz: [(); 3].map(|()| vec![0f32].into()),
            columns: Vec::new(),
        };
        let mut body = Compressed {
            size: u64::from(u32::MAX) - 12,
            ..Compressed::new(&header, 1)
        };
        body.add(&point).unwrap();
        assert_eq!(body.add(&point).unwrap_err().kind(), ErrorKind::Limit);
    }
}
