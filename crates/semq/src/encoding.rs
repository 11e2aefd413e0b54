use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use crate::codec::check_length;
use crate::file::{self, Writer};
use crate::memory::{prefer_huge_pages, prefetch, zeroed};
use crate::order::Order;
use crate::state::block_rows;
use crate::{
    Config, Diff, Digest, Engine, Header, Id, IdKind, IdSlice, Ids, Manifest, ReadAt, Result,
    State, kernels, rules,
};

/// A state in memory: sorted ids, one packed row for each, a manifest and two digests.
///
/// It never changes, and cloning it is cheap. Two are equal when their `state_id` is. Methods that
/// end in `_with` take an [`Engine`]; their short forms run on the calling thread.
#[derive(Clone)]
pub struct Encoding(Arc<Contents>);

struct Contents {
    header: Header,
    ids: Ids,
    rows: Vec<u8>,
}

impl Encoding {
    /// Builds a state from packed rows, one for each id, in any order.
    pub fn from_rows<'a>(
        config: Config,
        rows: &[u8],
        ids: impl Into<IdSlice<'a>>,
        manifest: &Manifest,
    ) -> Result<Self> {
        Self::from_rows_with(config, rows, ids.into(), manifest, &Engine::new())
    }

    /// [`from_rows`](Self::from_rows) on `engine`.
    pub fn from_rows_with(
        config: Config,
        rows: &[u8],
        ids: IdSlice<'_>,
        manifest: &Manifest,
        engine: &Engine,
    ) -> Result<Self> {
        check_rows(config, rows, ids, 0, engine)?;
        ids.check(0)?;
        Self::reorder(config, ids, rows, &ids.order(engine)?, manifest, engine)
    }

    /// Copies and verifies the bytes of a `.semq` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::load_with(bytes, &Engine::new())
    }

    /// Reads and verifies a `.semq` file from a [`File`](std::fs::File) or from bytes.
    pub fn load_with(source: &(impl ReadAt + ?Sized), engine: &Engine) -> Result<Self> {
        file::load(&source, engine)
    }

    /// Writes the `.semq` file.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        (self.file_pieces().iter()).try_for_each(|piece| out.write_all(piece))
    }

    /// The `.semq` file in pieces, for writing it without a copy: the ids and rows are borrowed.
    pub fn file_pieces(&self) -> [Cow<'_, [u8]>; 5] {
        let Contents { header, ids, rows } = &*self.0;
        [
            Cow::Owned(file::preamble(header.config, header.id_kind, header.rows).into()),
            Cow::Borrowed(bytemuck::cast_slice(&ids.words)),
            Cow::Borrowed(ids.text.as_bytes()),
            Cow::Borrowed(rows),
            Cow::Owned(file::ending(header)),
        ]
    }

    /// The length of the `.semq` file.
    pub fn file_size(&self) -> usize {
        let Contents { header, ids, rows } = &*self.0;
        let id_bytes = 8 * ids.words.len() + ids.text.len();
        let manifest_bytes = header.manifest.byte_count();
        file::PREAMBLE_BYTES + id_bytes + rows.len() + manifest_bytes + file::FOOTER_BYTES
    }

    /// The bytes of the `.semq` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.file_size());
        prefer_huge_pages(&bytes);
        self.write_to(&mut bytes)
            .expect("writing to memory cannot fail");
        bytes
    }

    /// Joins states with the same config, id kind and manifest, and no id in common.
    /// An error's field is the part at fault, where this state is 0.
    pub fn concat<'a>(&'a self, others: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        self.concat_with(others, &Engine::new())
    }

    /// [`concat`](Self::concat) on `engine`.
    pub fn concat_with<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a Self>,
        engine: &Engine,
    ) -> Result<Self> {
        let parts: Vec<_> = std::iter::once(self).chain(others).collect();
        crate::merge::concat(&parts, engine)
    }

    /// What differs in `candidate`, which needs the same config and id kind.
    pub fn diff(&self, candidate: &Self) -> Result<Diff> {
        self.diff_with(candidate, &Engine::new())
    }

    /// [`diff`](Self::diff) on `engine`.
    pub fn diff_with(&self, candidate: &Self, engine: &Engine) -> Result<Diff> {
        Diff::new(self, candidate, engine)
    }

    /// How the rows were encoded.
    pub fn config(&self) -> Config {
        self.0.header.config
    }

    /// The type of the ids.
    pub fn id_kind(&self) -> IdKind {
        self.0.header.id_kind
    }

    /// What the state's maker recorded.
    pub fn manifest(&self) -> &Manifest {
        &self.0.header.manifest
    }

    /// Identifies the config, ids and rows.
    pub fn content_digest(&self) -> Digest {
        self.0.header.content_digest
    }

    /// Identifies the content and the manifest.
    pub fn state_id(&self) -> Digest {
        self.0.header.state_id
    }

    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.0.ids.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.ids.is_empty()
    }

    /// The ids, in ascending order.
    pub fn ids(&self) -> IdSlice<'_> {
        self.0.ids.as_slice()
    }

    /// The packed rows, one after another in id order.
    pub fn rows(&self) -> &[u8] {
        &self.0.rows
    }

    /// Each id with its packed row.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Id<'_>, &[u8])> {
        self.ids()
            .iter()
            .zip(self.rows().chunks_exact(self.config().bytes_per_vector()))
    }

    /// The index of `id`, if the state has it.
    pub fn position<'a>(&self, id: impl Into<Id<'a>>) -> Option<usize> {
        self.ids().find(id.into())
    }

    /// The packed row of `id`, if the state has it.
    pub fn get<'a>(&self, id: impl Into<Id<'a>>) -> Option<&[u8]> {
        let width = self.config().bytes_per_vector();
        Some(&self.rows()[self.position(id)? * width..][..width])
    }

    /// Builds a state of sorted `ids` whose rows `fill` writes, a range at a time, hashing each
    /// block as soon as it is there. `fill` reads `source_bytes` in all.
    pub(crate) fn fill(
        config: Config,
        ids: Ids,
        manifest: &Manifest,
        engine: &Engine,
        source_bytes: usize,
        fill: impl Fn(Range<usize>, &mut [u8]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let (width, step) = (config.bytes_per_vector(), block_rows(config));
        let mut rows = zeroed(ids.len() * width);
        let mut digests = Writer::new(io::sink(), config, ids.kind(), ids.len() as u64)?;
        // The ids are hashed with the first block, so that the other threads are busy meanwhile.
        let mut unhashed_ids = Some(&ids);
        engine.map_in_order(
            (source_bytes + rows.len()) as u64,
            rows.chunks_mut(step * width).enumerate(),
            |(index, block)| {
                let first = index * step;
                fill(first..first + block.len() / width, block).map(|()| &*block)
            },
            |block| {
                let block = block?;
                unhashed_ids
                    .take()
                    .map_or(Ok(()), |ids| digests.write_ids(ids))?;
                digests.write(block)?;
                engine.advance((block.len() / width) as u64)
            },
        )?;
        unhashed_ids.map_or(Ok(()), |ids| digests.write_ids(ids))?;
        let header = digests.finish(manifest)?;
        Ok(Self(Arc::new(Contents { header, ids, rows })))
    }

    pub(crate) fn reorder(
        config: Config,
        ids: IdSlice<'_>,
        rows: &[u8],
        order: &Order,
        manifest: &Manifest,
        engine: &Engine,
    ) -> Result<Self> {
        Self::fill(
            config,
            ids.in_order(order),
            manifest,
            engine,
            rows.len(),
            |range, out| {
                gather(rows, config.bytes_per_vector(), order, range, out);
                Ok(())
            },
        )
    }

    /// Takes over valid rows that are already in id order.
    pub(crate) fn seal(
        config: Config,
        ids: Ids,
        rows: Vec<u8>,
        manifest: &Manifest,
        engine: &Engine,
    ) -> Result<Self> {
        let width = config.bytes_per_vector();
        let mut digests = Writer::new(io::sink(), config, ids.kind(), ids.len() as u64)?;
        digests.write_ids(&ids)?;
        for block in rows.chunks(block_rows(config) * width) {
            digests.write(block)?;
            engine.advance((block.len() / width) as u64)?;
        }
        let header = digests.finish(manifest)?;
        Ok(Self(Arc::new(Contents { header, ids, rows })))
    }
}

/// Refuses rows that no vector encodes to. They are counted from `first_row`.
pub(crate) fn check_rows(
    config: Config,
    rows: &[u8],
    ids: IdSlice<'_>,
    first_row: usize,
    engine: &Engine,
) -> Result<()> {
    let width = config.bytes_per_vector();
    check_length("bytes", rows.len(), ids.len(), width)?;
    let Some(row) = kernels::first_bad_row(engine.simd(), config, rows) else {
        return Ok(());
    };
    rules::check_row(config, &rows[row * width..][..width])
        .map_err(|error| error.at_row((first_row + row) as u64).with_id(ids.get(row)))
}

/// Copies the rows that come at `range` in `order`.
pub(crate) fn gather(
    rows: &[u8],
    width: usize,
    order: &Order,
    range: Range<usize>,
    out: &mut [u8],
) {
    let Some(order) = order else {
        return out.copy_from_slice(&rows[range.start * width..range.end * width]);
    };
    for (place, out) in range.zip(out.chunks_exact_mut(width)) {
        if let Some(ahead) = order.get(place + 8) {
            for line in (0..width.min(512) + 63).step_by(64) {
                prefetch(rows.as_ptr().wrapping_add(ahead * width + line));
            }
        }
        out.copy_from_slice(&rows[order[place] * width..][..width]);
    }
}

impl State for Encoding {
    fn header(&self) -> &Header {
        &self.0.header
    }

    fn read_ids<'a>(&'a self, range: Range<u64>, _: &'a mut Ids) -> Result<IdSlice<'a>> {
        Ok(self.ids().slice(range.start as usize..range.end as usize))
    }

    fn read_rows<'a>(&'a self, range: Range<u64>, _: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let width = self.config().bytes_per_vector();
        Ok(&self.rows()[range.start as usize * width..range.end as usize * width])
    }
}

impl PartialEq for Encoding {
    fn eq(&self, other: &Self) -> bool {
        self.state_id() == other.state_id()
    }
}

impl Eq for Encoding {}

impl Hash for Encoding {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state_id().hash(hasher);
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, config, state_id) = (self.len(), self.config(), self.state_id());
        write!(
            out,
            "Encoding({rows} rows, {config}, state_id {state_id:.12}...)"
        )
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
