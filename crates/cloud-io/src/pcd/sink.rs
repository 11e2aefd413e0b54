//! Writes PCD.

use std::io::Write;

use tercet_cloud::{Batch, Blob, Result, Type};

use super::compressed::Compressed;
use super::header::Header;
use super::{Data, ORIGIN};
use crate::fields::{self, Colors, Counted, Export, PADDING, RowWriter, Rules, Scanner};
use crate::output::Destination;
use crate::stream::{Setup, Sink};

/// Without `data`, the points are stored as in the origin, or else as `binary`.
pub(crate) fn create<'a>(
    output: &'a mut Destination,
    setup: Setup,
    data: Option<Data>,
) -> Result<Box<dyn Sink + 'a>> {
    let origin = fields::origin(setup.schema, ORIGIN);
    let mut old = origin
        .map(|origin| Scanner::reread(&origin.header, Header::read))
        .transpose()?;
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
            Body::Compressed(body) => body.add(points, &mut self.rows.export),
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

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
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
        Ok(self.rows.export.notes.take())
    }
}
