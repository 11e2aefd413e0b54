//! NumPy's `.npy`: a matrix whose rows are points, or an array of records.

mod header;

use std::io::{Cursor, Write};

use tercet_cloud::{Batch, Error, Result};

use self::header::Header;
use crate::fields::{
    self, ByField, Colors, Counted, Encoding, Export, Import, RowReader, RowWriter, Rules, Scanner,
    Spool, row_size, swap_numbers,
};
use crate::input::InputFile;
use crate::output::Destination;
use crate::stream::{Setup, Sink, Source};

pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";
const ORIGIN: &str = "npy";
/// Room for any shape that is written.
const SHAPE_BYTES: usize = 40;

pub(crate) fn open(file: InputFile) -> Result<Box<dyn Source>> {
    let (mut scanner, mut bytes) = (Scanner::new(file), Vec::new());
    let header = Header::read(&mut scanner, &mut bytes)?;
    let (mut import, points) = (
        Import::new(header.fields.clone())?.with_origin(ORIGIN, bytes),
        header.points(),
    );
    if let [_, .., width] = header.shape[..] {
        import.schema.width = u32::try_from(width).ok().filter(|&width| width > 0);
    }
    if !header.by_field {
        return Ok(Box::new(RowReader::new(
            scanner,
            import,
            header.encoding,
            Some(points),
        )));
    }
    let mut data = Spool::default();
    while let numbers @ [_, ..] = scanner.take(1 << 20)? {
        if header.encoding == Encoding::BigEndian {
            swap_numbers(numbers, header.fields[0].kind.size());
        }
        data.write_all(numbers)?;
    }
    if points.checked_mul(row_size(&header.fields) as u64) != Some(data.len()) {
        return Err(Error::corrupt(format!(
            "the header declares {points} points, which do not take the {} bytes after it",
            data.len()
        )));
    }
    Ok(Box::new(ByField::new(
        import,
        data,
        vec![1; header.fields.len()],
        points,
    )))
}

pub(crate) fn create<'a>(output: &'a mut Destination, setup: Setup) -> Result<Box<dyn Sink + 'a>> {
    let origin = fields::origin(setup.schema, ORIGIN);
    let parse = |bytes: &Vec<u8>| {
        Header::read(
            &mut Scanner::new(Cursor::new(bytes.clone())),
            &mut Vec::new(),
        )
    };
    let old = origin.map(|origin| parse(&origin.header)).transpose()?;
    let rules = Rules {
        format: ORIGIN,
        colors: Colors::Either,
        has_64_bit_integers: true,
        plain_names: false,
        is_text: false,
    };
    let export = Export::new(setup, rules, old.as_ref().map(|old| old.fields.clone()))?;
    let header = old
        .filter(|_| export.is_native)
        .unwrap_or_else(|| Header::new(&export.fields));
    let kept = origin.filter(|origin| origin.intact && export.is_native && !header.by_field);
    let longest = header.to_bytes(&[], SHAPE_BYTES);
    let counted = Counted::start(
        output,
        kept.map(|origin| (&origin.header[..], header.points())),
        &longest,
    )?;
    let rows = RowWriter::new(export, header.encoding, 1);
    Ok(Box::new(NpySink {
        output,
        header,
        width: setup.schema.width,
        counted,
        rows,
    }))
}

struct NpySink<'a, 'o> {
    output: &'a mut Destination<'o>,
    header: Header,
    width: Option<u32>,
    counted: Counted,
    rows: RowWriter,
}

impl Sink for NpySink<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        self.rows.write(points, self.output)
    }

    fn prefers_records(&self) -> bool {
        self.rows.prefers_records()
    }

    fn finish(self: Box<Self>) -> Result<Vec<String>> {
        let count = self.rows.export.count;
        let width = self
            .width
            .map(u64::from)
            .filter(|&width| count.is_multiple_of(width));
        let shape = width.map_or(vec![count], |width| vec![count / width, width]);
        self.counted.finish(self.output, count, |_| {
            self.header.to_bytes(&shape, SHAPE_BYTES)
        })?;
        Ok(self.rows.export.notes)
    }
}
