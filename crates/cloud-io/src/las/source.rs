//! Reads LAS and LAZ.

use std::collections::VecDeque;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use tercet_cloud::{Batch, Blob, Error, ErrorKind, Event, RangeSource, Result, Schema};

use super::decompress::Decompressor;
use super::header::{COPC_HIERARCHY, COPC_INFO, Header, LASZIP, at, field, has_id, text};
use super::{TAIL, crs};
use crate::input::{InputFile, Seekable};
use crate::stream::{Item, Source, batch_len, copy_records};

pub(super) const EVLR_HEAD: usize = 60;
const TAIL_PIECE: u64 = 1 << 20;

pub(crate) fn open(mut input: InputFile, threads: usize) -> Result<Box<dyn Source>> {
    let mut header = Header::read(&mut input)?;
    let (count, mut crs) = (header.point_count(), None);
    let body = if header.is_compressed() || input.is_seekable() {
        let mut file = input.into_file(header.bytes())?;
        let evlrs = list_evlrs(&mut file, &header)?;
        let wkt = evlrs.iter().find(|evlr| {
            has_id(&evlr.head, crs::WKT) && evlr.place.end - evlr.place.start < TAIL_PIECE
        });
        crs = wkt
            .map(|evlr| file.read_range(evlr.place.clone()))
            .transpose()?
            .map(|record| text(&record[EVLR_HEAD..]));
        if header.is_compressed() {
            let decompressor = Decompressor::new(&mut file, &header, threads)?;
            let tail =
                as_uncompressed(&mut header, &evlrs, decompressor.points_end()..file.size()?)?;
            Body::Compressed {
                file,
                decompressor,
                tail,
            }
        } else {
            file.seek(SeekFrom::Start(header.bytes().len() as u64))?;
            Body::Plain(file)
        }
    } else {
        Body::Plain(input.into_reader())
    };
    let mut schema = header.schema()?;
    schema.crs = schema.crs.or(crs);
    let tail_is_explained = !header.tail_pointers().is_empty();
    Ok(Box::new(LasSource {
        schema,
        body,
        count,
        done: 0,
        start: header.bytes().len() as u64,
        records: Vec::new(),
        batches: VecDeque::new(),
        tail_len: 0,
        tail_is_explained,
    }))
}

struct Evlr {
    head: [u8; EVLR_HEAD],
    place: Range<u64>,
}

/// The EVLRs, as far as they lie within the file.
fn list_evlrs(file: &mut Seekable, header: &Header) -> Result<Vec<Evlr>> {
    const MOST: u32 = 1 << 16;
    let (size, mut evlrs) = (file.size()?, Vec::<Evlr>::new());
    for _ in 0..header.evlr_count().min(MOST) {
        let start = evlrs
            .last()
            .map_or(header.get(at::EVLR_START), |last| last.place.end);
        let Some(room) = size.checked_sub(start.saturating_add(EVLR_HEAD as u64)) else {
            break;
        };
        let mut head = [0; EVLR_HEAD];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut head)?;
        match field::<u64>(&head, 20) {
            len if len <= room => evlrs.push(Evlr {
                head,
                place: start..start + EVLR_HEAD as u64 + len,
            }),
            _ => break,
        }
    }
    Ok(evlrs)
}

/// Turns a LAZ header into that of the LAS file that it stands for, without LASzip's and COPC's
/// records, and returns the parts of `after_points` that make up that file's tail.
fn as_uncompressed(
    header: &mut Header,
    evlrs: &[Evlr],
    after_points: Range<u64>,
) -> Result<Vec<Range<u64>>> {
    if evlrs.len() as u64 != u64::from(header.evlr_count())
        || evlrs
            .iter()
            .any(|evlr| evlr.place.start < after_points.start)
    {
        let message = format!(
            "only {} of the {} EVLRs lie after the points",
            evlrs.len(),
            header.evlr_count()
        );
        return Err(Error::new(ErrorKind::Truncated, message).at(after_points.end));
    }
    let mut pointers = header.tail_pointers();
    pointers.retain(|(_, target)| after_points.contains(target));
    header.remove_vlrs(LASZIP);
    header.remove_vlrs(COPC_INFO);
    header.set_compressed(false);

    let mut start = pointers
        .iter()
        .map(|&(_, target)| target)
        .min()
        .unwrap_or(after_points.end);
    let mut kept = Vec::new();
    for dropped in evlrs
        .iter()
        .filter(|evlr| has_id(&evlr.head, COPC_HIERARCHY))
    {
        kept.push(start..dropped.place.start);
        start = dropped.place.end;
        header.set(at::EVLR_COUNT, header.evlr_count() - 1);
    }
    kept.push(start..after_points.end);
    for (field, target) in pointers {
        let before: u64 = kept
            .iter()
            .map(|part| target.min(part.end).saturating_sub(part.start))
            .sum();
        let is_gone = field == at::EVLR_START && header.evlr_count() == 0;
        header.set(
            field,
            if is_gone {
                0
            } else {
                header.points_end().saturating_add(before)
            },
        );
    }
    kept.retain(|part| !part.is_empty());
    Ok(kept)
}

enum Body {
    Plain(Box<dyn Read + Send>),
    Compressed {
        file: Seekable,
        decompressor: Decompressor,
        tail: Vec<Range<u64>>,
    },
}

struct LasSource {
    schema: Schema,
    body: Body,
    count: u64,
    done: u64,
    start: u64,
    records: Vec<u8>,
    /// The parts of the records that are yet to be handed on.
    batches: VecDeque<Range<usize>>,
    tail_len: u64,
    tail_is_explained: bool,
}

impl LasSource {
    /// Appends the next records, and returns their lengths in batches that do not follow the threads.
    fn read_records(&mut self, wanted: usize, records: &mut Vec<u8>) -> Result<Vec<usize>> {
        let size = self.schema.point_size() as u64;
        let lengths = match &mut self.body {
            Body::Compressed {
                file, decompressor, ..
            } => decompressor.read(file, records)?,
            Body::Plain(input) => {
                let len =
                    size * (self.count - self.done).min(batch_len(&self.schema, wanted) as u64);
                records.reserve(len as usize);
                let found = input.take(len).read_to_end(records)? as u64;
                if found < len {
                    let (whole, count) = (self.done + found / size, self.count);
                    let message =
                        format!("the file is cut short after {whole} of its {count} points");
                    let offset = self.start + self.done * size + found;
                    return Err(Error::new(ErrorKind::Truncated, message).at(offset));
                }
                vec![len as usize]
            }
        };
        self.done += lengths.iter().sum::<usize>() as u64 / size;
        Ok(lengths)
    }

    fn read_tail(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match &mut self.body {
            Body::Plain(input) => drop(input.take(TAIL_PIECE).read_to_end(&mut bytes)?),
            Body::Compressed { file, tail, .. } => {
                if let Some(part) = tail.first_mut() {
                    bytes = file.read_range(part.start..part.end.min(part.start + TAIL_PIECE))?;
                    part.start += bytes.len() as u64;
                    tail.retain(|part| !part.is_empty());
                }
            }
        }
        self.tail_len += bytes.len() as u64;
        Ok(bytes)
    }
}

impl Source for LasSource {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>> {
        if self.batches.is_empty() && self.done < self.count {
            let (mut records, mut end) = (std::mem::take(&mut self.records), 0);
            records.clear();
            for len in self.read_records(wanted, &mut records)? {
                self.batches.push_back(end..end + len);
                end += len;
            }
            self.records = records;
        }
        if let Some(batch) = self.batches.pop_front() {
            return Ok(Some(Item::Points(Batch::Records(&self.records[batch]))));
        }
        let bytes = Some(self.read_tail()?).filter(|bytes| !bytes.is_empty());
        Ok(bytes.map(|bytes| {
            Item::Blob(Blob {
                name: TAIL.into(),
                by_row: false,
                bytes,
            })
        }))
    }

    fn has_records(&self) -> bool {
        true
    }

    fn append_records(&mut self, records: &mut Vec<u8>) -> Result<Option<Event>> {
        let before = self.done;
        if before == self.count || !self.batches.is_empty() {
            return copy_records(self, records);
        }
        self.read_records(usize::MAX, records)?;
        Ok(Some(Event::Points((self.done - before) as usize)))
    }

    fn expected_points(&self) -> Option<u64> {
        Some(self.count)
    }

    fn notes(&mut self) -> Vec<String> {
        let (len, count) = (self.tail_len, self.count);
        let may_be_points = !self.tail_is_explained && len >= self.schema.point_size() as u64;
        let note = || {
            format!(
                "{len} bytes follow the {count} points that the header counts; they were not read as points"
            )
        };
        may_be_points.then(note).into_iter().collect()
    }
}
