use std::io::Write;

use crate::codec::check_length;
use crate::encoding::{check_rows, gather};
use crate::file::Writer;
use crate::memory::prefer_huge_pages;
use crate::state::{block_rows, check_same_shape, ranges};
use crate::{Codec, Encoding, Header, IdKind, IdSlice, Ids, Manifest, Result};

/// Builds a state from batches in any id order, keeping only their ids and packed rows.
///
/// A refused batch leaves the encoder as it was. Errors count rows from the first batch.
///
/// ```
/// use tercet_semq::{Codec, Config, Encoder, IdKind, Manifest};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let mut encoder = Encoder::new(codec.clone(), IdKind::U64);
/// encoder.push(&[0.6, 0.8], &[9])?;
/// encoder.push(&[1.0, 0.0], &[7])?;
/// let whole = codec.encode(&[0.6, 0.8, 1.0, 0.0], &[9, 7], &Manifest::new())?;
/// assert_eq!(encoder.finish(&Manifest::new())?, whole);
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    codec: Codec,
    ids: Ids,
    rows: Vec<u8>,
}

impl Encoder {
    /// An encoder with no rows yet.
    pub fn new(codec: Codec, id_kind: IdKind) -> Self {
        Self {
            codec,
            ids: Ids::new(id_kind),
            rows: Vec::new(),
        }
    }

    /// Runs later calls on `engine`.
    pub fn set_engine(&mut self, engine: crate::Engine) {
        self.codec = self.codec.clone().with_engine(engine);
    }

    /// The ids so far, in input order.
    pub fn ids(&self) -> IdSlice<'_> {
        self.ids.as_slice()
    }

    /// Encodes and adds one vector for each id.
    pub fn push<'a>(&mut self, vectors: &[f32], ids: impl Into<IdSlice<'a>>) -> Result<()> {
        let (ids, config, start) = (ids.into(), self.codec.config(), self.rows.len());
        check_length("floats", vectors.len(), ids.len(), config.dim())?;
        let length = self.make_room(ids)?;
        self.rows.resize(start + length, 0);
        if let Err(error) = self.codec.encode_rows(vectors, &mut self.rows[start..]) {
            self.rows.truncate(start);
            return Err(match error.row() {
                Some(row) => error
                    .at_row(self.ids.len() as u64 + row)
                    .with_id(ids.get(row as usize)),
                None => error,
            });
        }
        self.ids.append(ids);
        Ok(())
    }

    /// Adds one row for each id, already packed as by [`Codec::encode_rows`].
    pub fn push_rows<'a>(&mut self, rows: &[u8], ids: impl Into<IdSlice<'a>>) -> Result<()> {
        let ids = ids.into();
        check_rows(
            self.codec.config(),
            rows,
            ids,
            self.ids.len(),
            self.codec.engine(),
        )?;
        self.make_room(ids)?;
        self.rows.extend_from_slice(rows);
        self.ids.append(ids);
        Ok(())
    }

    /// Checks a batch's ids and reserves its rows, whose length it returns.
    fn make_room(&mut self, ids: IdSlice<'_>) -> Result<usize> {
        let config = self.codec.config();
        check_same_shape((config, self.ids.kind()), (config, ids.kind()))?;
        ids.check(self.ids.len() as u64)?;
        let length = ids.len() * config.bytes_per_vector();
        if self.rows.capacity() - self.rows.len() < length {
            self.rows.reserve(length);
            prefer_huge_pages(&self.rows);
        }
        Ok(length)
    }

    /// The state of every row so far. Duplicate ids are found here.
    pub fn finish(self, manifest: &Manifest) -> Result<Encoding> {
        let (config, engine) = (self.codec.config(), self.codec.engine());
        match self.ids().order(engine)? {
            None => Encoding::seal(config, self.ids, self.rows, manifest, engine),
            order => Encoding::reorder(config, self.ids(), &self.rows, &order, manifest, engine),
        }
    }

    /// Writes the `.semq` file of every row so far, without a second copy of them in memory.
    /// Nothing is written if an id repeats or the manifest breaks a limit.
    pub fn write_to(&self, manifest: &Manifest, out: impl Write) -> Result<Header> {
        let (config, engine, width) = (
            self.codec.config(),
            self.codec.engine(),
            self.codec.config().bytes_per_vector(),
        );
        let order = self.ids().order(engine)?;
        manifest.check()?;
        let mut writer = Writer::new(out, config, self.ids.kind(), self.ids.len() as u64)?;
        let sorted = order.is_some().then(|| self.ids().in_order(&order));
        writer.write_ids(sorted.as_ref().unwrap_or(&self.ids))?;
        drop(sorted);
        engine.map_in_order(
            self.rows.len() as u64,
            ranges(self.ids.len() as u64, block_rows(config) as u64),
            |range| {
                let range = range.start as usize..range.end as usize;
                let mut block = vec![0; range.len() * width];
                gather(&self.rows, width, &order, range, &mut block);
                block
            },
            |block| {
                writer.write(&block)?;
                engine.advance((block.len() / width) as u64)
            },
        )?;
        writer.finish(manifest)
    }
}
