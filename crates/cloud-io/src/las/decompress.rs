//! LAZ chunks to point records, in parallel, with the `laz` crate's failures contained.

use std::collections::VecDeque;
use std::io::{BufReader, Cursor, Seek, SeekFrom};
use std::ops::Range;

use laz::laszip::ChunkTable;
use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{LazItemType, LazVlr};
use tercet_cloud::{Error, ErrorKind, RangeSource, Result, parallel};

use super::header::{Header, LASZIP, field};
use crate::input::Seekable;

/// The most record bytes that one thread produces at a time. A larger chunk takes several turns.
const TURN_BYTES: usize = 16 << 20;
/// The compressor of LASzip 1.x, which has one chunk and no table.
const POINTWISE: u16 = 1;

/// Runs a call into `laz`, which panics on some files, and makes any failure an error.
pub(super) fn contain<T>(what: &str, call: impl FnOnce() -> laz::Result<T>) -> Result<T> {
    let fault = |cause: &dyn std::fmt::Display| Error::corrupt(format!("cannot {what}: {cause}"));
    let outcome =
        tercet_files::catch_panic(call).ok_or_else(|| fault(&"the LAZ library fails on it"));
    outcome?.map_err(|cause| fault(&cause))
}

type Decoder = Box<dyn RecordDecompressor<Cursor<Vec<u8>>> + Send>;

struct Chunk {
    bytes: Range<u64>,
    points_left: u64,
    /// Until the chunk's first turn, its bytes once they are loaded.
    loaded: Vec<u8>,
    decoder: Option<Decoder>,
}

pub(super) struct Decompressor {
    vlr: LazVlr,
    record_size: usize,
    threads: usize,
    chunks: VecDeque<Chunk>,
    points_end: u64,
}

impl Decompressor {
    pub fn new(file: &mut Seekable, header: &Header, threads: usize) -> Result<Self> {
        let description = header.vlrs(LASZIP).next();
        let description = description.ok_or_else(|| {
            Error::corrupt("the points are marked as compressed, but there is no LASzip VLR")
        })?;
        let vlr = contain("read the LASzip VLR", || LazVlr::from_buffer(description))?;
        let (record_size, start) = (header.record_size(), header.bytes().len() as u64);
        let item_sizes: usize = vlr
            .items()
            .iter()
            .map(|item| usize::from(item.size()))
            .sum();
        if item_sizes != record_size {
            return Err(Error::corrupt(format!(
                "the LASzip VLR describes records of {item_sizes} bytes, the header of {record_size}"
            )));
        }
        let spans = match (header.point_count(), field(description, 0)) {
            (0, _) => Vec::new(),
            (count, POINTWISE) => vec![(start..file.size()?, count)],
            (count, _) => read_table(file, start, count, &vlr)?,
        };
        let points_end = spans.last().map_or(start, |(bytes, _)| bytes.end);
        let chunk = |(bytes, points_left)| Chunk {
            bytes,
            points_left,
            loaded: Vec::new(),
            decoder: None,
        };
        Ok(Self {
            vlr,
            record_size,
            threads: threads.max(1),
            chunks: spans.into_iter().map(chunk).collect(),
            points_end,
        })
    }

    pub fn points_end(&self) -> u64 {
        self.points_end
    }

    /// Appends the next few chunks' points to `records`, and returns the length of each one's.
    pub fn read(&mut self, file: &mut Seekable, records: &mut Vec<u8>) -> Result<Vec<usize>> {
        let turn_points = (TURN_BYTES / self.record_size) as u64;
        let (mut turns, mut total) = (Vec::new(), 0);
        for chunk in &mut self.chunks {
            if chunk.decoder.is_none() {
                chunk.loaded = file.read_range(chunk.bytes.clone())?;
            }
            let points = chunk.points_left.min(turn_points);
            chunk.points_left -= points;
            total += points as usize * self.record_size;
            let is_last = chunk.points_left > 0 || total >= self.threads.min(16) * TURN_BYTES / 2;
            turns.push((chunk, points as usize * self.record_size));
            if is_last {
                break;
            }
        }
        let (before, lengths) = (records.len(), turns.iter().map(|&(_, len)| len).collect());
        records.resize(before + total, 0);
        let mut rest = &mut records[before..];
        let jobs = turns
            .into_iter()
            .map(|(chunk, len)| (chunk, rest.split_off_mut(..len).unwrap_or_default()));
        parallel::map(&mut vec![(); self.threads], jobs, |(), (chunk, records)| {
            chunk
                .take_turn(&self.vlr, records)
                .map_err(|error| error.at(chunk.bytes.start))
        })?;
        while self
            .chunks
            .pop_front_if(|chunk| chunk.points_left == 0)
            .is_some()
        {}
        Ok(lengths)
    }
}

impl Chunk {
    fn take_turn(&mut self, vlr: &LazVlr, records: &mut [u8]) -> Result<()> {
        const WHAT: &str = "decompress the LAZ chunk";
        let mut decoder = match self.decoder.take() {
            Some(decoder) => decoder,
            None => {
                let input = Cursor::new(std::mem::take(&mut self.loaded));
                let mut decoder: Decoder = if vlr.items()[0].version() < 3 {
                    Box::new(SequentialPointRecordDecompressor::new(input))
                } else {
                    check_layers(input.get_ref(), vlr)?;
                    Box::new(LayeredPointRecordDecompressor::new(input))
                };
                contain(WHAT, || decoder.set_fields_from(vlr.items()))?;
                if decoder.record_size() as u64 != vlr.items_size() {
                    return Err(Error::corrupt(
                        "the LASzip VLR gives its items the wrong sizes",
                    ));
                }
                decoder
            }
        };
        contain(WHAT, || Ok(decoder.decompress_many(records)?))?;
        self.decoder = (self.points_left > 0).then_some(decoder);
        Ok(())
    }
}

/// `laz` allocates each layer at its stated size, so the sizes are checked first.
fn check_layers(chunk: &[u8], vlr: &LazVlr) -> Result<()> {
    let layers_of = |item: &laz::LazItem| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => usize::from(count),
        _ => 1,
    };
    let layers: usize = vlr.items().iter().map(layers_of).sum();
    // The first record and the point count come before the sizes.
    let sizes = chunk
        .get(vlr.items_size() as usize + 4..)
        .and_then(|rest| rest.as_chunks::<4>().0.get(..layers));
    match sizes.map(|sizes| {
        sizes
            .iter()
            .map(|&size| u64::from(u32::from_le_bytes(size)))
            .sum::<u64>()
    }) {
        Some(total) if total <= chunk.len() as u64 => Ok(()),
        _ => Err(Error::corrupt("the LAZ chunk is shorter than its layers")),
    }
}

/// The bytes and the number of points of each chunk that has any.
fn read_table(
    file: &mut Seekable,
    start: u64,
    count: u64,
    vlr: &LazVlr,
) -> Result<Vec<(Range<u64>, u64)>> {
    let (size, first) = (file.size()?, start + 8);
    let missing = || {
        Error::new(
            ErrorKind::Truncated,
            "the LAZ chunk table is missing: the file is cut short or was never finished",
        )
        .at(size)
    };
    if size < first + 8 {
        return Err(missing());
    }
    let mut word_at = |offset: u64| {
        file.read_range(offset..offset + 8)
            .map(|word| field::<u64>(&word, 0))
    };
    let table_start = match word_at(start)? {
        // A writer that could not seek put the offset at the end instead.
        u64::MAX => word_at(size - 8)?,
        offset => offset,
    };
    if !(first..=size - 8).contains(&table_start) {
        return Err(missing());
    }
    // `laz` allocates the table at its stated length. A chunk starts with a whole record.
    let entries = word_at(table_start)? >> 32;
    if entries > (table_start - first) / 20 + 1024 {
        return Err(
            Error::corrupt(format!("the LAZ chunk table claims {entries} chunks")).at(table_start),
        );
    }
    file.seek(SeekFrom::Start(table_start))?;
    let is_variable = vlr.uses_variable_size_chunks();
    let table = contain("read the LAZ chunk table", || {
        Ok(ChunkTable::read(&mut BufReader::new(file), is_variable)?)
    });
    let (mut spans, mut offset, mut left) = (Vec::new(), first, count);
    for entry in &table.map_err(|error| error.at(table_start))? {
        let points = if is_variable {
            entry.point_count
        } else {
            left.min(vlr.chunk_size().into())
        };
        let end = offset.saturating_add(entry.byte_count);
        // An entry of no bytes and no points closes the table of some writers.
        if end > table_start || points > left || (left == 0 && entry.byte_count >= vlr.items_size())
        {
            return Err(Error::corrupt(format!(
                "the LAZ chunk table does not fit the file and its {count} points"
            ))
            .at(table_start));
        }
        spans.extend((points > 0).then_some((offset..end, points)));
        (offset, left) = (end, left - points);
    }
    if left > 0 {
        return Err(Error::corrupt(format!(
            "the LAZ chunks hold {left} points fewer than the header counts"
        ))
        .at(table_start));
    }
    Ok(spans)
}
