//! Finds and reads the sections of a file. Nothing is allocated that the file's length does not back.

use std::ops::Range;

use super::{FOOTER_BYTES, PREAMBLE_BYTES, ReadAt, SIGNATURE};
use crate::ids::MAX_ID_BYTES;
use crate::manifest::{self, MAX_MANIFEST_BYTES};
use crate::{Config, Digest, Error, Header, IdKind, Ids, Manifest, Result, Section};

/// An empty manifest and the footer.
const LEAST_ENDING: u64 = 4 + FOOTER_BYTES as u64;
pub(super) const IDS_START: u64 = PREAMBLE_BYTES as u64;

/// Where each section starts. They are known to fit in the file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub config: Config,
    pub id_kind: IdKind,
    pub rows: u64,
    text_start: u64,
    pub rows_start: u64,
    manifest_start: u64,
    size: u64,
}

impl Layout {
    pub fn read(source: &dyn ReadAt) -> Result<Self> {
        let size = source.size()?;
        let mut preamble = [0; PREAMBLE_BYTES];
        source.read_at(0, &mut preamble[..size.min(IDS_START) as usize])?;
        check_framing(&preamble, size)?;
        let config = Config::from_bytes(&preamble[6..19]).map_err(|error| {
            Error::format(Section::Config, format!("the config is damaged: {error}"))
        })?;
        let id_kind = match preamble[19] {
            0 => IdKind::U64,
            1 => IdKind::Utf8,
            code => {
                return Err(Error::format(
                    Section::Sizes,
                    format!("unknown id kind {code}"),
                ));
            }
        };
        let rows = u64::from_le_bytes(preamble[20..].as_chunks().0[0]);

        let fitting = |end: u128| match u64::try_from(end) {
            Ok(end) if end <= size - LEAST_ENDING => Ok(end),
            _ => Err(Error::format(
                Section::Sizes,
                format!(
                    "the file is truncated or damaged: its {size} bytes cannot hold the {rows} rows it declares"
                ),
            )),
        };
        let words = u128::from(rows) + u128::from(id_kind == IdKind::Utf8);
        let text_start = fitting(u128::from(IDS_START) + 8 * words)?;
        let mut text_bytes = [0; 8];
        if id_kind == IdKind::Utf8 {
            source.read_at(text_start - 8, &mut text_bytes)?;
        }
        let rows_start =
            fitting(u128::from(text_start) + u128::from(u64::from_le_bytes(text_bytes)))?;
        let row_bytes = u128::from(rows) * config.bytes_per_vector() as u128;
        Ok(Self {
            config,
            id_kind,
            rows,
            text_start,
            rows_start,
            manifest_start: fitting(u128::from(rows_start) + row_bytes)?,
            size,
        })
    }

    /// Reads the ids in `range` and checks each, but not their order.
    pub fn read_ids(&self, source: &dyn ReadAt, range: Range<u64>, ids: &mut Ids) -> Result<()> {
        // If this fails, `ids` must still be a valid list.
        let Ids {
            mut words, text, ..
        } = std::mem::replace(ids, Ids::new(self.id_kind));
        words.resize((range.end - range.start) as usize + ids.words.len(), 0);
        source.read_at(
            IDS_START + 8 * range.start,
            bytemuck::cast_slice_mut(&mut words),
        )?;
        if self.id_kind == IdKind::U64 {
            ids.words = words;
            return Ok(());
        }
        let (first, last) = (words[0], words[words.len() - 1]);
        let is_length =
            |pair: &[u64]| (1..=MAX_ID_BYTES as u64).contains(&pair[1].saturating_sub(pair[0]));
        if (range.start == 0 && first != 0)
            || last > self.rows_start - self.text_start
            || !words.windows(2).all(is_length)
        {
            return Err(damaged_ids("their offsets are wrong"));
        }
        let mut bytes = text.into_bytes();
        bytes.resize((last - first) as usize, 0);
        source.read_at(self.text_start + first, &mut bytes)?;
        words.iter_mut().for_each(|offset| *offset -= first);
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| {
                words
                    .iter()
                    .all(|&offset| text.is_char_boundary(offset as usize))
            })
            .ok_or_else(|| damaged_ids("one is not UTF-8"))?;
        if text.as_bytes().contains(&0) {
            return Err(damaged_ids("one holds a NUL"));
        }
        (ids.words, ids.text) = (words, text);
        Ok(())
    }

    /// Reads the ids in `range` and checks that they ascend.
    pub fn read_sorted_ids(
        &self,
        source: &dyn ReadAt,
        range: Range<u64>,
        ids: &mut Ids,
    ) -> Result<()> {
        self.read_ids(source, range.clone(), ids)?;
        match ids.as_slice().first_out_of_order() {
            None => Ok(()),
            Some(index) => {
                let (row, id) = (range.start + index as u64, ids.get(index).quoted());
                Err(damaged_ids(&format!("row {row} (id {id}) is out of order")))
            }
        }
    }

    pub fn read_rows(&self, source: &dyn ReadAt, first_row: u64, out: &mut [u8]) -> Result<()> {
        let offset = self.rows_start + first_row * self.config.bytes_per_vector() as u64;
        Ok(source.read_at(offset, out)?)
    }

    /// The header, with the digests that the file claims.
    pub fn read_header(&self, source: &dyn ReadAt) -> Result<Header> {
        let length = self.size - self.manifest_start;
        if length > (MAX_MANIFEST_BYTES + FOOTER_BYTES) as u64 {
            return Err(manifest::damaged("it is larger than 16 MiB"));
        }
        let mut ending = vec![0; length as usize];
        source.read_at(self.manifest_start, &mut ending)?;
        let (manifest, footer) = ending.split_at(ending.len() - FOOTER_BYTES);
        let digests = footer.as_chunks().0;
        Ok(Header {
            config: self.config,
            id_kind: self.id_kind,
            rows: self.rows,
            content_digest: Digest(digests[0]),
            state_id: Digest(digests[1]),
            manifest: Manifest::from_bytes(manifest)?,
        })
    }
}

fn check_framing(preamble: &[u8; PREAMBLE_BYTES], size: u64) -> Result<()> {
    let message = if size == 0 {
        "the file is empty".into()
    } else if preamble[..4] != SIGNATURE[..4] {
        "not a .semq file: it does not start with SEMQ".into()
    } else if size < IDS_START + LEAST_ENDING {
        format!("the file is truncated: it has {size} bytes, and the smallest state has 96")
    } else if preamble[4..6] != SIGNATURE[4..] {
        let version = u16::from_le_bytes([preamble[4], preamble[5]]);
        format!("the file has format version {version}, and only 2 is known")
    } else {
        return Ok(());
    };
    Err(Error::format(Section::Framing, message))
}

fn damaged_ids(cause: &str) -> Error {
    Error::format(Section::Ids, format!("the ids are damaged: {cause}"))
}
