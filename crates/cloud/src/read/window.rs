//! Decodes the chunks of one window and puts their points in order.

use std::sync::Mutex;

use super::request::{Request, Scratch, Selection};
use super::{ReadOptions, Target};
use crate::container::chunk::PointChunk;
use crate::parallel::{self, lock};
use crate::positions::Coverage;
use crate::{Bounds, Error, Interval, Profile, Result, Run, Schema};

/// Between windows, only one thread keeps buffers for a chunk of more bytes than this.
const LARGE_CHUNK_BYTES: usize = 32 << 20;

pub(super) struct WindowDecoder {
    request: Request,
    threads: usize,
    scratch: Vec<Scratch>,
    scratch_is_large: bool,
}

impl WindowDecoder {
    pub fn new(profile: Profile, options: &ReadOptions) -> Result<Self> {
        Ok(Self {
            request: Request::new(profile, options)?,
            threads: options.threads,
            scratch: Vec::new(),
            scratch_is_large: false,
        })
    }

    pub fn profile(&self) -> &Profile {
        &self.request.profile
    }

    pub fn schema(&self) -> &Schema {
        &self.request.schema
    }

    /// Also compares each chunk's stated box and time range with its points.
    pub fn check_extents(&mut self) {
        self.request.check_extents = true;
    }

    /// For results that may lack points.
    pub fn mark_rearranged(&mut self) {
        self.request.schema.mark_rearranged();
    }

    pub fn is_filtered(&self) -> bool {
        self.request.filter.is_some()
    }

    pub fn may_match(&self, bounds: &Bounds, time: Interval) -> bool {
        self.request
            .filter
            .as_ref()
            .is_none_or(|filter| filter.may_match(bounds, time))
    }

    pub fn may_match_chunk(&self, chunk: &PointChunk) -> bool {
        self.may_match(
            &chunk.extent.bounds(&self.schema().coordinates),
            chunk.extent.time,
        )
    }

    /// Appends the wanted points of `chunks`, which are some or all of one window's, and counts
    /// them.
    pub fn decode(&mut self, chunks: &[PointChunk], target: &mut dyn Target) -> Result<usize> {
        let Some(window_len) = window_len(chunks)? else {
            return Ok(0);
        };
        if self.is_filtered() || chunks.iter().map(PointChunk::len).sum::<usize>() != window_len {
            return self.decode_some(chunks, target, |_, error| Err(error));
        }
        self.provide_scratch(chunks);
        target.grow(window_len);
        let (seen, target) = (Mutex::new(Coverage::new(window_len)), Mutex::new(target));
        let request = &self.request;
        parallel::map(&mut self.scratch, chunks.iter(), |scratch, chunk| {
            request
                .decode(chunk, &seen, scratch)
                .map_err(|error| chunk.chunk.blame(error))?;
            request.pick(scratch);
            lock(&target).place(&scratch.picked, &scratch.runs, window_len);
            request.give_back(scratch);
            Ok(())
        })?;
        Ok(window_len)
    }

    /// Like [`decode`](Self::decode), but `on_error` may let a chunk that fails be left out.
    pub fn decode_some(
        &mut self,
        chunks: &[PointChunk],
        target: &mut dyn Target,
        mut on_error: impl FnMut(&PointChunk, Error) -> Result<()>,
    ) -> Result<usize> {
        let seen = Mutex::new(Coverage::new(window_len(chunks)?.unwrap_or(0)));
        self.provide_scratch(chunks);
        let request = &self.request;
        let outcomes = parallel::map(&mut self.scratch, chunks.iter(), |scratch, chunk| {
            Ok(request.decode(chunk, &seen, scratch).map(|()| {
                let selection = request.select(scratch);
                request.give_back(scratch);
                selection
            }))
        })?;
        let mut selections = Vec::new();
        for (chunk, outcome) in chunks.iter().zip(outcomes) {
            match outcome {
                Ok(selection) => selections.push(selection),
                Err(error) => on_error(chunk, chunk.chunk.blame(error))?,
            }
        }
        let count = close_gaps(&mut selections);
        target.grow(count);
        for Selection { points, runs } in selections {
            target.place(&points, &runs, count);
        }
        Ok(count)
    }

    fn provide_scratch(&mut self, chunks: &[PointChunk]) {
        let longest = chunks.iter().map(PointChunk::len).max().unwrap_or(0);
        let is_large = longest * self.request.stored.point_size() > LARGE_CHUNK_BYTES;
        if std::mem::replace(&mut self.scratch_is_large, is_large) {
            self.scratch.truncate(1);
        }
        parallel::provide(&mut self.scratch, self.threads, chunks.len(), || {
            self.request.scratch()
        });
    }
}

/// The length of the window that all of `chunks` belong to, one after another.
fn window_len(chunks: &[PointChunk]) -> Result<Option<usize>> {
    match chunks.windows(2).find(|pair| !pair[1].follows(&pair[0])) {
        Some(pair) => Err(pair[1]
            .chunk
            .blame(Error::corrupt("the chunk does not belong to its window"))),
        None => Ok(chunks.first().map(|chunk| chunk.place.window_len)),
    }
}

/// Renumbers the rows of the selections from 0, keeping their order, and counts them.
fn close_gaps(selections: &mut [Selection]) -> usize {
    let mut runs: Vec<(u32, &mut Run)> = selections
        .iter_mut()
        .flat_map(|s| &mut s.runs)
        .map(|run| (run.start, run))
        .collect();
    // Each chunk's runs ascend already, which the stable sort exploits.
    runs.sort_by_key(|&(start, _)| start);
    runs.into_iter().fold(0, |start, (_, run)| {
        run.start = start;
        start + run.len
    }) as usize
}
