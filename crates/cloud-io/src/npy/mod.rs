//! NumPy's `.npy`: a matrix whose rows are points, or an array of records.

mod array;

use std::io::Write;

use tercet_cloud::{Batch, Error, Result};
use tercet_files::npy::Header;

use self::array::{Array, fault};
use crate::fields::{
    self, ByField, Colors, Counted, Encoding, Export, Import, RowReader, RowWriter, Rules, Scanner,
    Spool, row_size, swap_numbers,
};
use crate::input::InputFile;
use crate::output::Destination;
use crate::stream::{Setup, Sink, Source};

const ORIGIN: &str = "npy";

pub(crate) fn open(mut file: InputFile) -> Result<Box<dyn Source>> {
    let (header, bytes) = Header::read(&mut file).map_err(fault)?;
    let (array, mut scanner) = (Array::of(header)?, Scanner::new(file.into_reader()));
    let mut import = Import::new(array.fields.clone())?.with_origin(ORIGIN, bytes);
    let points = array.points;
    if let [_, .., width] = array.shape[..] {
        import.schema.width = u32::try_from(width).ok().filter(|&width| width > 0);
    }
    if !array.by_field {
        return Ok(Box::new(RowReader::new(
            scanner,
            import,
            array.encoding,
            Some(points),
        )));
    }
    let mut data = Spool::default();
    while let numbers @ [_, ..] = scanner.take(1 << 20)? {
        if array.encoding == Encoding::BigEndian {
            swap_numbers(numbers, array.fields[0].kind.size());
        }
        data.write_all(numbers)?;
    }
    if points.checked_mul(row_size(&array.fields) as u64) != Some(data.len()) {
        return Err(Error::corrupt(format!(
            "the header declares {points} points, which do not take the {} bytes after it",
            data.len()
        )));
    }
    Ok(Box::new(ByField::new(
        import,
        data,
        vec![1; array.fields.len()],
        points,
    )))
}

pub(crate) fn create<'a>(output: &'a mut Destination, setup: Setup) -> Result<Box<dyn Sink + 'a>> {
    let origin = fields::origin(setup.schema, ORIGIN);
    let parse = |bytes: &[u8]| Array::of(Header::read(bytes).map_err(fault)?.0);
    let old = origin.map(|origin| parse(&origin.header)).transpose()?;
    let rules = Rules {
        format: ORIGIN,
        colors: Colors::Either,
        has_64_bit_integers: true,
        plain_names: false,
        is_text: false,
    };
    let export = Export::new(setup, rules, old.as_ref().map(|old| old.fields.clone()))?;
    let array = old
        .filter(|_| export.is_native)
        .unwrap_or_else(|| Array::new(&export.fields));
    let kept = origin.filter(|origin| origin.intact && export.is_native && !array.by_field);
    let longest = array.header(&[]);
    let counted = Counted::start(
        output,
        kept.map(|origin| (&origin.header[..], array.points)),
        &longest,
    )?;
    let rows = RowWriter::new(export, array.encoding, setup.write.threads);
    Ok(Box::new(NpySink {
        output,
        array,
        width: setup.schema.width,
        counted,
        rows,
    }))
}

struct NpySink<'a, 'o> {
    output: &'a mut Destination<'o>,
    array: Array,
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

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        let count = self.rows.export.count;
        let width = self
            .width
            .map(u64::from)
            .filter(|&width| count.is_multiple_of(width));
        let shape = width.map_or(vec![count], |width| vec![count / width, width]);
        self.counted
            .finish(self.output, count, |_| self.array.header(&shape))?;
        Ok(self.rows.export.notes.take())
    }
}
