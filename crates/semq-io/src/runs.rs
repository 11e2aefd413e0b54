//! Packed rows in any id order: in memory up to a limit, and then as sorted runs in a file.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::sync::Arc;

use tercet_semq::{
    Codec, Encoder, Encoding, Header, Id, IdKind, Ids, Manifest, Result, State, StateFile, merge,
};

use crate::ids::as_text;
use crate::window::Window;

/// What sorting adds for each row: a key of 16 bytes and an index of 8.
const SORT_BYTES: usize = 24;

pub(crate) struct Runs {
    codec: Codec,
    manifest: Manifest,
    encoder: Encoder,
    /// The memory that sorting `encoder` will take.
    held: usize,
    limit: usize,
    /// One file holds every run, so their number does not count against the open files.
    spill: Option<Arc<File>>,
    runs: Vec<Window>,
    /// Whether the encoder has every row, in input order.
    is_plain: bool,
}

impl Runs {
    pub fn new(codec: Codec, kind: IdKind, manifest: Manifest, limit: usize) -> Self {
        Self {
            encoder: Encoder::new(codec.clone(), kind),
            codec,
            manifest,
            held: 0,
            limit,
            spill: None,
            runs: Vec::new(),
            is_plain: true,
        }
    }

    /// Whether the rows that a repeated id's error names count from the input's first.
    pub fn counts_rows(&self) -> bool {
        self.is_plain
    }

    /// Spills and converts what is held, as far as adding these rows needs it.
    pub fn make_room(&mut self, rows: &[u8], ids: &Ids) -> Result<()> {
        if ids.kind() == IdKind::Utf8 && self.encoder.ids().kind() == IdKind::U64 {
            self.turn_ids_to_text()?;
        }
        let id_bytes = ids.iter().map(|id| match id {
            Id::Utf8(text) => 8 + text.len(),
            Id::U64(_) => 8,
        });
        // The ids are copied in sorted order.
        let bytes = rows.len() + 2 * id_bytes.sum::<usize>() + SORT_BYTES * ids.len();
        if self.held + bytes > self.limit {
            self.spill()?;
        }
        self.held += bytes;
        Ok(())
    }

    /// Adds rows after [`make_room`](Self::make_room). An error's row counts from the first of them.
    pub fn push(&mut self, rows: &[u8], ids: &Ids) -> Result<()> {
        let before = self.encoder.ids();
        let (first, kind) = (before.len() as u64, before.kind());
        let pushed = match kind == ids.kind() {
            true => self.encoder.push_rows(rows, ids),
            false => self.encoder.push_rows(rows, &as_text(ids)),
        };
        pushed.map_err(|error| match error.row() {
            Some(row) => error.at_row(row - first),
            None => error,
        })
    }

    /// Numbers sort otherwise than their digits, so every row so far is taken in again.
    fn turn_ids_to_text(&mut self) -> Result<()> {
        let fresh = Self::new(
            self.codec.clone(),
            IdKind::Utf8,
            self.manifest.clone(),
            self.limit,
        );
        let mut old = std::mem::replace(self, fresh);
        self.is_plain = old.is_plain && old.held == 0;
        let (mut id_buffer, mut row_buffer) = (Ids::new(IdKind::U64), Vec::new());
        for run in old.open_runs()? {
            for block in run.header().blocks() {
                let ids = as_text(&run.read_ids(block.clone(), &mut id_buffer)?.to_ids());
                let rows = run.read_rows(block, &mut row_buffer)?;
                self.make_room(rows, &ids)?;
                self.push(rows, &ids)?;
            }
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        if self.held == 0 {
            return Ok(());
        }
        let file = match &self.spill {
            Some(file) => file,
            None => self.spill.insert(Arc::new(temporary_file()?)),
        };
        let mut out = BufWriter::new(&**file);
        let start = out.seek(io::SeekFrom::End(0))?;
        self.is_plain = false;
        (self.encoder.write_to(&self.manifest, out)).map_err(in_temporary_folder)?;
        self.runs
            .push(Window::new(file.clone())?.slice(start, u64::MAX));
        self.encoder = Encoder::new(self.codec.clone(), self.encoder.ids().kind());
        self.held = 0;
        Ok(())
    }

    fn open_runs(&mut self) -> Result<Vec<StateFile<Window>>> {
        self.spill()?;
        let engine = self.codec.engine();
        let alone = engine.clone().with_threads(std::num::NonZeroUsize::MIN);
        let mut states = Vec::new();
        engine.map_in_order(
            u64::MAX,
            self.runs.iter().cloned(),
            |run| StateFile::open(run, &alone),
            |state| state.map(|state| states.push(state)),
        )?;
        Ok(states)
    }

    pub fn write_to(mut self, out: impl Write) -> Result<Header> {
        if self.runs.is_empty() {
            return self.encoder.write_to(&self.manifest, out);
        }
        let runs = self.open_runs()?;
        let parts: Vec<_> = runs.iter().map(|run| run as &dyn State).collect();
        merge(&parts, out, self.codec.engine())
    }

    pub fn into_encoding(self) -> Result<Encoding> {
        if self.runs.is_empty() {
            return self.encoder.finish(&self.manifest);
        }
        let engine = self.codec.engine().clone();
        Encoding::load_with(&self.into_file()?, &engine)
    }

    /// The state, which stays on disk if it has spilled.
    pub fn into_state(self) -> Result<Box<dyn State>> {
        if self.runs.is_empty() {
            return Ok(Box::new(self.encoder.finish(&self.manifest)?));
        }
        let engine = self.codec.engine().clone();
        Ok(Box::new(StateFile::open(self.into_file()?, &engine)?))
    }

    fn into_file(self) -> Result<File> {
        let file = temporary_file()?;
        self.write_to(&file).map_err(in_temporary_folder)?;
        Ok(file)
    }
}

fn temporary_file() -> Result<File> {
    tempfile::tempfile().map_err(|error| in_temporary_folder(error.into()))
}

fn in_temporary_folder(error: tercet_semq::Error) -> tercet_semq::Error {
    error.into_io().map_or_else(
        |other| other,
        |cause| {
            let folder = std::env::temp_dir();
            let message = format!("spilling to {} (set by TMPDIR): {cause}", folder.display());
            io::Error::new(cause.kind(), message).into()
        },
    )
}
