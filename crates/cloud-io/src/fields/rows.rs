//! The rows after a header, read and written a batch at a time.

use std::io::{Seek, Write};

use tercet_cloud::{Batch, Blob, Error, ErrorKind, Event, Points, Result, Schema};

use super::{Encoding, Export, Import, Piece, Printer, Scanner, Spool, row_size, swap_rows};
use crate::output::Destination;
use crate::relay::Relay;
use crate::stream::{Item, Source, batch_len, copy_records};

/// The blob of the zeros or line ends that some programs put after the last binary row.
pub(crate) const PADDING: &str = "padding";
const MAX_PADDING_BYTES: usize = 1 << 20;

/// Reads rows, as many as the header declares or else to the end of the file.
pub(crate) struct RowReader {
    pub scanner: Scanner,
    pub import: Import,
    pub encoding: Encoding,
    pub declared: Option<u64>,
    pub count: u64,
    parsed: Vec<u8>,
}

impl RowReader {
    pub fn new(
        scanner: Scanner,
        import: Import,
        encoding: Encoding,
        declared: Option<u64>,
    ) -> Self {
        Self {
            scanner,
            import,
            encoding,
            declared,
            count: 0,
            parsed: Vec::new(),
        }
    }

    /// How many rows to read next, when `wanted` are wanted.
    pub fn step(&self, wanted: usize) -> usize {
        // Padding makes a row longer than its point.
        let step = batch_len(&self.import.schema, wanted)
            .min((2 << 20) / row_size(&self.import.fields))
            .max(1);
        self.declared.map_or(step, |declared| {
            (declared - self.count).min(step as u64) as usize
        })
    }

    pub fn read(&mut self, step: usize) -> Result<Batch<'_>> {
        let size = row_size(&self.import.fields);
        let rows = if self.encoding == Encoding::Ascii {
            self.parse(step)?;
            &mut self.parsed[..]
        } else {
            self.scanner.take(step * size)?
        };
        self.count = count_rows(self.count, self.declared, step, rows.len(), size)?;
        if self.encoding == Encoding::BigEndian {
            swap_rows(rows, &self.import.fields);
        }
        self.import.convert(rows)
    }

    /// Reads `step` rows straight into `records`, which [`Source::has_records`] must allow.
    pub fn append(&mut self, step: usize, records: &mut Vec<u8>) -> Result<Event> {
        let size = row_size(&self.import.fields);
        let len = self.scanner.append(step * size, records)?;
        self.count = count_rows(self.count, self.declared, step, len, size)?;
        Ok(Event::Points(len / size))
    }

    fn has_more(&mut self) -> Result<bool> {
        Ok(match self.declared {
            Some(declared) => self.count < declared,
            None => !self.scanner.peek(1)?.is_empty(),
        })
    }

    fn parse(&mut self, step: usize) -> Result<()> {
        self.parsed.clear();
        for _ in 0..step {
            if !self.scanner.start_row()? {
                break;
            }
            for field in &self.import.fields {
                self.scanner.number(field.kind, &mut self.parsed)?;
            }
            self.scanner.end_row()?;
        }
        Ok(())
    }

    /// Checks that no more than padding is left, and returns any that is worth keeping.
    pub fn end(&mut self) -> Result<Option<Item<'static>>> {
        const PROBLEM: &str = "follows all that the header declares";
        if self.encoding == Encoding::Ascii && self.scanner.start_row()? {
            return Err(self.scanner.fault(PROBLEM));
        }
        let offset = self.scanner.offset();
        let bytes = self.scanner.take(1)?.to_vec();
        if bytes.is_empty() {
            return Ok(None);
        }
        let bytes = [&bytes[..], self.scanner.take(MAX_PADDING_BYTES)?].concat();
        if bytes.len() > MAX_PADDING_BYTES || !bytes.iter().all(|byte| b"\0\r\n".contains(byte)) {
            return Err(Error::corrupt(format!("more data {PROBLEM}")).at(offset));
        }
        Ok(Some(Item::Blob(Blob {
            name: PADDING.into(),
            by_row: false,
            bytes,
        })))
    }
}

/// The number of rows so far, when asking for `step` more of `size` bytes gave `len` bytes.
fn count_rows(
    before: u64,
    declared: Option<u64>,
    step: usize,
    len: usize,
    size: usize,
) -> Result<u64> {
    let count = before + (len / size) as u64;
    let problem = match declared {
        Some(declared) if len < step * size => {
            format!("the header declares {declared} points, and the file ends after {count}")
        }
        None if !len.is_multiple_of(size) => format!(
            "the file ends inside point {count}: it is cut short, or its points are not {size} bytes each"
        ),
        _ => return Ok(count),
    };
    Err(Error::new(ErrorKind::Truncated, problem))
}

impl Source for RowReader {
    fn schema(&self) -> &Schema {
        &self.import.schema
    }

    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>> {
        if !self.has_more()? {
            return self.end();
        }
        Ok(Some(Item::Points(self.read(self.step(wanted))?)))
    }

    fn has_records(&self) -> bool {
        self.encoding == Encoding::LittleEndian && self.import.is_identity()
    }

    fn append_records(&mut self, records: &mut Vec<u8>) -> Result<Option<Event>> {
        match self.has_records() && self.has_more()? {
            true => self.append(self.step(usize::MAX), records).map(Some),
            false => copy_records(self, records),
        }
    }

    fn expected_points(&self) -> Option<u64> {
        self.declared
    }
}

/// Reads a file that holds all of one field, then all of the next.
pub(crate) struct ByField {
    import: Import,
    data: Spool,
    /// How many consecutive fields are stored together, point by point, in each part of the data.
    groups: Vec<usize>,
    declared: u64,
    count: u64,
    rows: Vec<u8>,
}

impl ByField {
    /// `data` holds exactly the little-endian numbers of `declared` points.
    pub fn new(import: Import, data: Spool, groups: Vec<usize>, declared: u64) -> Self {
        Self {
            import,
            data,
            groups,
            declared,
            count: 0,
            rows: Vec::new(),
        }
    }
}

impl Source for ByField {
    fn schema(&self) -> &Schema {
        &self.import.schema
    }

    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>> {
        let step = (self.declared - self.count)
            .min(batch_len(self.schema(), wanted).min(1 << 15) as u64) as usize;
        if step == 0 {
            return Ok(None);
        }
        let (mut fields, mut start) = (self.import.rows.iter_mut(), 0);
        for &group in &self.groups {
            let mut members: Vec<_> = fields.by_ref().take(group).collect();
            members.iter_mut().for_each(|values| values.resize(step));
            let size = members[0].kind().size();
            let offset = start + self.count * (group * size) as u64;
            start += self.declared * (group * size) as u64;
            if let [only] = &mut members[..] {
                self.data.read_at(offset, only.as_bytes_mut())?;
                continue;
            }
            self.rows.resize(step * group * size, 0);
            self.data.read_at(offset, &mut self.rows)?;
            for (member, values) in members.into_iter().enumerate() {
                let numbers = self.rows.chunks_exact(size).skip(member).step_by(group);
                for (into, number) in values.as_bytes_mut().chunks_exact_mut(size).zip(numbers) {
                    into.copy_from_slice(number);
                }
            }
        }
        drop(fields);
        self.count += step as u64;
        Ok(Some(Item::Points(self.import.arrange()?)))
    }

    fn expected_points(&self) -> Option<u64> {
        Some(self.declared)
    }
}

/// Writes points as rows.
pub(crate) struct RowWriter {
    pub export: Export,
    pub printer: Printer,
    pub encoding: Encoding,
    relay: Relay<Piece<Vec<u8>>>,
}

impl RowWriter {
    pub fn new(export: Export, encoding: Encoding, threads: usize) -> Self {
        // Merely transposing is so much quicker than writing that helpers would only wait.
        let is_light = encoding != Encoding::Ascii && export.is_identity();
        Self {
            printer: Printer::new(export.styles()),
            export,
            encoding,
            relay: Relay::new(if is_light { 1 } else { threads }),
        }
    }

    /// Whether records pass through untouched.
    pub fn prefers_records(&self) -> bool {
        self.encoding == Encoding::LittleEndian && self.export.is_identity()
    }

    pub fn write(&mut self, batch: Batch, output: &mut dyn Write) -> Result<()> {
        if let (Batch::Records(records), true) = (batch, self.prefers_records()) {
            self.export.count += (records.len() / row_size(&self.export.fields)) as u64;
            return Ok(output.write_all(records)?);
        }
        let swapped = (self.encoding == Encoding::BigEndian).then(|| self.export.fields.clone());
        let encode = |rows: &Points, bytes: &mut Vec<u8>| {
            if self.encoding == Encoding::Ascii {
                return self.printer.print(rows, bytes);
            }
            Batch::Columns(rows).to_records(bytes);
            if let Some(fields) = &swapped {
                swap_rows(bytes, fields);
            }
        };
        let write = |bytes: &Vec<u8>| Ok(output.write_all(bytes)?);
        self.export.convert(batch, &self.relay, encode, write)
    }
}

/// A header that counts the points after it.
#[derive(Clone, Copy)]
pub(crate) enum Counted {
    /// The origin's header, which counts this many.
    Kept(u64),
    /// So many bytes were left for it.
    Reserved(usize),
}

impl Counted {
    /// Writes the `kept` header and its count, or else leaves room for the `longest` new one.
    pub fn start(
        output: &mut Destination,
        kept: Option<(&[u8], u64)>,
        longest: &[u8],
    ) -> Result<Self> {
        if let Some((header, count)) = kept {
            output.write_all(header)?;
            return Ok(Self::Kept(count));
        }
        output.make_seekable()?;
        output.write_all(longest)?;
        Ok(Self::Reserved(longest.len()))
    }

    /// Completes the file. `header` makes a header with so many bytes of padding.
    pub fn finish(
        self,
        output: &mut Destination,
        count: u64,
        header: impl Fn(usize) -> Vec<u8>,
    ) -> Result<()> {
        match self {
            Self::Kept(counted) if counted == count => Ok(()),
            Self::Kept(counted) => Err(Error::corrupt(format!(
                "the cloud has {count} points, but its header, marked intact, counts {counted}"
            ))),
            Self::Reserved(room) => {
                output.rewind()?;
                Ok(output.write_all(&header(room - header(0).len()))?)
            }
        }
    }

    /// Writes [`PADDING`] where the rest of the file is as it was, and says whether `blob` is that.
    pub fn pad(self, output: &mut Destination, blob: &Blob) -> Result<bool> {
        if blob.name == PADDING && matches!(self, Self::Kept(_)) {
            output.write_all(&blob.bytes)?;
        }
        Ok(blob.name == PADDING)
    }
}
