//! Decodes the chunks of one window and puts their points in order.

use std::mem::swap;
use std::sync::Mutex;

use super::{ReadOptions, Target};
use crate::codec::ChunkDecoder;
use crate::container::chunk::PointChunk;
use crate::extent::Extent;
use crate::parallel::{self, lock};
use crate::positions::Coverage;
use crate::query::Filter;
use crate::{Bounds, Error, Interval, Points, Profile, Result, Role, Run, Schema};

/// Between windows, only one thread keeps buffers for a chunk of more bytes than this.
const LARGE_CHUNK_BYTES: usize = 32 << 20;

/// What is wanted of every chunk.
struct Request {
    profile: Profile,
    stored: Schema,
    /// The schema of the result.
    schema: Schema,
    /// The file's columns that make up the result.
    picks: Vec<usize>,
    /// The stored columns that must be decoded.
    wanted: Vec<bool>,
    filter: Option<Filter>,
    check_extents: bool,
}

/// One thread's buffers. The columns pass from `stored` to `whole` to `picked` by swapping, and
/// back again, so that every chunk reuses the memory that is in the cache.
struct Scratch {
    decoder: ChunkDecoder,
    stored: Points,
    /// The chunk in the file's schema, with the unwanted columns empty.
    whole: Points,
    /// The chunk in the schema of the result.
    picked: Points,
    runs: Vec<Run>,
}

/// The points of one chunk that passed, and their rows in the window.
struct Selection {
    points: Points,
    runs: Vec<Run>,
}

pub(super) struct WindowDecoder {
    request: Request,
    threads: usize,
    scratch: Vec<Scratch>,
    scratch_is_large: bool,
}

impl WindowDecoder {
    pub fn new(profile: Profile, options: &ReadOptions) -> Result<Self> {
        let filter = Filter::new(&options.query, &profile.schema)?;
        let picks = pick_columns(&profile.schema, options.columns.as_deref())?;
        let mut schema = profile.schema.clone();
        schema.columns = picks
            .iter()
            .map(|&pick| profile.schema.columns[pick].clone())
            .collect();
        if schema.validate().is_err() {
            // Part of a curvature tensor is just numbers.
            let parts = schema
                .columns
                .iter_mut()
                .filter(|column| column.role == Role::Curvature);
            parts.for_each(|column| column.role = Role::Other);
        }
        if filter.is_some() {
            schema.mark_rearranged();
        } else if schema.columns != profile.schema.columns {
            schema.mark_changed();
        }
        let stored = profile.stored_schema();
        let is_needed = |column| {
            column >= profile.schema.columns.len()
                || picks.contains(&column)
                || filter.as_ref().and_then(Filter::column) == Some(column)
        };
        let wanted = (0..stored.columns.len()).map(is_needed).collect();
        let request = Request {
            profile,
            stored,
            schema,
            picks,
            wanted,
            filter,
            check_extents: false,
        };
        Ok(Self {
            request,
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
        let Request {
            profile,
            stored,
            schema,
            ..
        } = &self.request;
        parallel::provide(&mut self.scratch, self.threads, chunks.len(), || Scratch {
            decoder: ChunkDecoder::default(),
            stored: Points::new(stored),
            whole: Points::new(&profile.schema),
            picked: Points::new(schema),
            runs: Vec::new(),
        });
    }
}

impl Request {
    /// Fills `scratch.whole` and `scratch.runs`, and claims the chunk's rows in `seen`.
    fn decode(
        &self,
        chunk: &PointChunk,
        seen: &Mutex<Coverage>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Scratch {
            decoder,
            stored,
            whole,
            runs,
            ..
        } = scratch;
        let coding = chunk.chunk.header.coding();
        let positions = decoder.decode(
            &self.stored,
            &coding,
            chunk.len(),
            chunk.streams(),
            &self.wanted,
            stored,
        )?;
        runs.clear();
        match (positions, self.profile.any_order) {
            (Some(positions), false) => {
                positions.claim(&mut lock(seen))?;
                runs.extend_from_slice(positions.runs());
            }
            (None, true) => runs.push(Run {
                start: chunk.place.before as u32,
                len: chunk.len() as u32,
            }),
            _ => {
                return Err(Error::corrupt(
                    "the chunk and the header disagree on whether order is kept",
                ));
            }
        }
        if let Some(snapping) = self.profile.snapping() {
            snapping.restore(stored, &mut whole.xyz)?;
        }
        self.swap_stored(stored, whole);
        if self.check_extents && Extent::of(whole, &self.profile.schema) != chunk.extent {
            return Err(Error::corrupt(
                "the chunk's box or time range is not that of its points",
            ));
        }
        Ok(())
    }

    fn swap_stored(&self, stored: &mut Points, whole: &mut Points) {
        if self.profile.snapping().is_none() {
            swap(&mut stored.xyz, &mut whole.xyz);
        }
        let shared = whole.columns.len();
        whole.columns.swap_with_slice(&mut stored.columns[..shared]);
    }

    /// Undoes the swaps of [`decode`](Self::decode) and [`pick`](Self::pick).
    fn give_back(&self, scratch: &mut Scratch) {
        self.pick(scratch);
        self.swap_stored(&mut scratch.stored, &mut scratch.whole);
    }

    /// Moves the wanted columns of `scratch.whole` to `scratch.picked`.
    fn pick(&self, Scratch { whole, picked, .. }: &mut Scratch) {
        swap(&mut whole.xyz, &mut picked.xyz);
        for (column, &pick) in picked.columns.iter_mut().zip(&self.picks) {
            swap(column, &mut whole.columns[pick]);
        }
    }

    fn select(&self, scratch: &mut Scratch) -> Selection {
        let rows = self
            .filter
            .as_ref()
            .map(|filter| filter.select(&scratch.whole, &self.profile.schema));
        self.pick(scratch);
        let Some(rows) = rows.filter(|rows| rows.len() < scratch.picked.len()) else {
            return Selection {
                points: scratch.picked.clone(),
                runs: scratch.runs.clone(),
            };
        };
        let mut selection = Selection {
            points: Points::new(&self.schema),
            runs: Vec::new(),
        };
        selection.points.extend_rows(&scratch.picked, &rows);
        let (mut source, mut first) = (&scratch.runs[..], 0);
        for row in rows {
            while row >= first + source[0].len {
                first += source[0].len;
                source = &source[1..];
            }
            let start = source[0].start + row - first;
            match selection.runs.last_mut() {
                Some(run) if run.start + run.len == start => run.len += 1,
                _ => selection.runs.push(Run { start, len: 1 }),
            }
        }
        selection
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

fn pick_columns(schema: &Schema, names: Option<&[String]>) -> Result<Vec<usize>> {
    let Some(names) = names else {
        return Ok((0..schema.columns.len()).collect());
    };
    let mut picks = Vec::new();
    for name in names {
        let holder = || {
            schema
                .columns
                .iter()
                .position(|c| c.fields.iter().any(|field| field.name == *name))
        };
        match schema.find(name).or_else(holder) {
            Some(pick) if picks.contains(&pick) => {}
            Some(pick) => picks.push(pick),
            None if ["x", "y", "z"].contains(&name.as_str()) => {}
            None => {
                let known: Vec<_> = schema
                    .unpacked()
                    .columns
                    .iter()
                    .map(|c| c.name.clone())
                    .collect();
                return Err(Error::invalid(format!(
                    "there is no column {name:?}; the cloud has {known:?}"
                )));
            }
        }
    }
    Ok(picks)
}
