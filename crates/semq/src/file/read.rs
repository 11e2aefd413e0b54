//! Verifies a file, into memory or in place. Faults are reported in the order of SEMQ's `load`:
//! the structure from front to back, the digests, and only then the rows.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::layout::{IDS_START, Layout};
use super::{ReadAt, Writer};
use crate::state::ranges;
use crate::{
    DigestKind, Encoding, Engine, Error, ErrorKind, Header, IdSlice, Ids, Result, Section, State,
    kernels, rules,
};

pub(crate) fn load(source: &dyn ReadAt, engine: &Engine) -> Result<Encoding> {
    let size = isize::try_from(source.size()?)
        .map_err(|_| io::Error::from(io::ErrorKind::FileTooLarge))?;
    let layout = Layout::read(source)?;
    let mut ids = Ids::new(layout.id_kind);
    layout.read_sorted_ids(source, 0..layout.rows, &mut ids)?;
    let claimed = layout.read_header(source)?;
    let checker = Checker::new(source, layout, engine);
    let encoding = Encoding::fill(
        layout.config,
        ids,
        &claimed.manifest,
        engine,
        size as usize,
        |range, out| checker.read_rows(range.start as u64, out),
    )?;
    checker.finish(&claimed, encoding.header())?;
    Ok(encoding)
}

/// A `.semq` file that is verified once and then read in place, in constant memory.
///
/// ```
/// use tercet_semq::{Codec, Config, Engine, Manifest, State, StateFile};
///
/// let state = Codec::new(Config::quant(2, 4)?)?.encode(&[0.6, 0.8], &[7], &Manifest::new())?;
/// let file = StateFile::open(state.to_bytes(), &Engine::new())?; // or a std::fs::File
/// assert_eq!(file.header().state_id, state.state_id());
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Debug)]
pub struct StateFile<R> {
    source: R,
    layout: Layout,
    header: Header,
}

impl<R: ReadAt> StateFile<R> {
    /// Makes every check of [`Encoding::load_with`]. `source` must not change afterwards.
    pub fn open(source: R, engine: &Engine) -> Result<Self> {
        let layout = Layout::read(&source)?;
        let header = verify(&source, layout, engine)?;
        Ok(Self {
            source,
            layout,
            header,
        })
    }

    /// Opens a file that [`open`](Self::open) has verified, perhaps in another process, and found
    /// to have `state_id`. Only its first and last bytes are read.
    pub fn reopen(source: R, state_id: crate::Digest) -> Result<Self> {
        let layout = Layout::read(&source)?;
        let header = layout.read_header(&source)?;
        if header.state_id != state_id {
            let message = "the file was replaced after it was verified";
            return Err(Error::new(ErrorKind::Integrity(DigestKind::State), message));
        }
        Ok(Self {
            source,
            layout,
            header,
        })
    }
}

impl<R: ReadAt> State for StateFile<R> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read_ids<'a>(&'a self, range: Range<u64>, buffer: &'a mut Ids) -> Result<IdSlice<'a>> {
        self.layout.read_ids(&self.source, range, buffer)?;
        Ok(buffer.as_slice())
    }

    fn read_rows<'a>(&'a self, range: Range<u64>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        buffer.resize(
            (range.end - range.start) as usize * self.layout.config.bytes_per_vector(),
            0,
        );
        self.layout.read_rows(&self.source, range.start, buffer)?;
        Ok(buffer)
    }
}

fn verify(source: &dyn ReadAt, layout: Layout, engine: &Engine) -> Result<Header> {
    let mut ids = Ids::new(layout.id_kind);
    for range in ranges(layout.rows.max(1), 4096) {
        // Each block starts one id early, so that the order is checked across blocks too.
        let range = range.start.saturating_sub(1)..range.end.min(layout.rows);
        layout.read_sorted_ids(source, range, &mut ids)?;
    }
    let claimed = layout.read_header(source)?;

    let mut digests = Writer::new(io::sink(), layout.config, layout.id_kind, layout.rows)?;
    let mut bytes = Vec::new();
    for range in ranges(layout.rows_start - IDS_START, 128 << 10) {
        bytes.resize((range.end - range.start) as usize, 0);
        source.read_at(IDS_START + range.start, &mut bytes)?;
        digests.write(&bytes)?;
    }
    let checker = Checker::new(source, layout, engine);
    let width = layout.config.bytes_per_vector();
    engine.map_in_order(
        claimed.row_bytes(),
        claimed.blocks(),
        |range| {
            let mut block = vec![0; (range.end - range.start) as usize * width];
            checker.read_rows(range.start, &mut block).map(|()| block)
        },
        |block| {
            let block = block?;
            digests.write(&block)?;
            engine.advance((block.len() / width) as u64)
        },
    )?;
    checker.finish(&claimed, &digests.finish(&claimed.manifest)?)?;
    Ok(claimed)
}

/// Reads rows, and keeps the first bad one to report if the digests turn out right.
struct Checker<'a> {
    source: &'a dyn ReadAt,
    layout: Layout,
    engine: &'a Engine,
    first_bad_row: AtomicU64,
}

impl<'a> Checker<'a> {
    fn new(source: &'a dyn ReadAt, layout: Layout, engine: &'a Engine) -> Self {
        Self {
            source,
            layout,
            engine,
            first_bad_row: AtomicU64::new(u64::MAX),
        }
    }

    fn read_rows(&self, first_row: u64, out: &mut [u8]) -> Result<()> {
        self.layout.read_rows(self.source, first_row, out)?;
        if let Some(index) = kernels::first_bad_row(self.engine.simd(), self.layout.config, out) {
            self.first_bad_row
                .fetch_min(first_row + index as u64, Ordering::Relaxed);
        }
        Ok(())
    }

    fn finish(self, claimed: &Header, computed: &Header) -> Result<()> {
        let mismatch = |which, what| {
            let message = format!("the file is damaged: its {what}");
            Err(Error::new(ErrorKind::Integrity(which), message))
        };
        if claimed.content_digest != computed.content_digest {
            return mismatch(
                DigestKind::Content,
                "ids and rows do not match its content digest",
            );
        }
        if claimed.state_id != computed.state_id {
            return mismatch(DigestKind::State, "manifest does not match its state id");
        }
        let row = self.first_bad_row.into_inner();
        if row == u64::MAX {
            return Ok(());
        }
        let mut bytes = vec![0; claimed.config.bytes_per_vector()];
        let mut ids = Ids::new(claimed.id_kind);
        self.layout.read_rows(self.source, row, &mut bytes)?;
        self.layout.read_ids(self.source, row..row + 1, &mut ids)?;
        rules::check_row(claimed.config, &bytes).map_err(|error| {
            Error::format(Section::Rows, error.message())
                .at_row(row)
                .with_id(ids.get(0))
        })
    }
}
