//! Headerless rows of `f32`, as in the KITTI and nuScenes data sets.

use std::io::Write;

use tercet_cloud::{Batch, Error, ErrorKind, Result, Type};

use crate::fields::{
    AXES, Colors, Encoding, Export, Field, Import, RowReader, RowWriter, Rules, Scanner,
};
use crate::input::InputFile;
use crate::output::Destination;
use crate::stream::{Setup, Sink, Source};

/// A format's name, and its fields after x, y and z.
#[derive(Clone, Copy)]
pub(crate) struct Sweep(&'static str, &'static [&'static str]);

pub(crate) const KITTI: Sweep = Sweep("kitti", &["intensity"]);
pub(crate) const NUSCENES: Sweep = Sweep("nuscenes", &["intensity", "ring"]);

pub(crate) fn open(file: InputFile, Sweep(format, columns): Sweep) -> Result<Box<dyn Source>> {
    let mut scanner = Scanner::new(file.into_reader());
    if scanner.peek(4)?.starts_with(b"CCB2") {
        return Err(Error::new(
            ErrorKind::WrongFormat,
            "this is CloudCompare's own .bin; save it there as PLY or LAS",
        ));
    }
    let fields = AXES
        .iter()
        .chain(columns)
        .map(|&name| Field::new(name, Type::F32));
    let import = Import::new(fields.collect())?.with_origin(format, Vec::new());
    Ok(Box::new(RowReader::new(
        scanner,
        import,
        Encoding::LittleEndian,
        None,
    )))
}

pub(crate) fn create<'a>(
    output: &'a mut Destination,
    setup: Setup,
    Sweep(format, columns): Sweep,
) -> Result<Box<dyn Sink + 'a>> {
    let rules = Rules {
        format,
        colors: Colors::Either,
        has_64_bit_integers: true,
        plain_names: false,
        is_text: false,
    };
    let mut export = Export::new(setup, rules, None)?;
    export.confine(columns)?;
    export
        .fields
        .iter_mut()
        .for_each(|field| field.kind = Type::F32);
    Ok(Box::new(SweepSink {
        output,
        rows: RowWriter::new(export, Encoding::LittleEndian, setup.write.threads),
    }))
}

struct SweepSink<'a, 'o> {
    output: &'a mut Destination<'o>,
    rows: RowWriter,
}

impl Sink for SweepSink<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        self.rows.write(points, self.output)
    }

    fn end_frame(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }

    fn prefers_records(&self) -> bool {
        self.rows.prefers_records()
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        Ok(self.rows.export.notes.take())
    }
}
