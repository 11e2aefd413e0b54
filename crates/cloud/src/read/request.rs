//! Decodes one chunk, and picks the points and columns that were asked for.

use std::mem::swap;
use std::sync::Mutex;

use super::ReadOptions;
use crate::codec::ChunkDecoder;
use crate::container::chunk::PointChunk;
use crate::extent::Extent;
use crate::parallel::lock;
use crate::positions::Coverage;
use crate::query::Filter;
use crate::{Error, Points, Profile, Result, Role, Run, Schema};

/// What is wanted of every chunk.
pub(super) struct Request {
    pub profile: Profile,
    pub stored: Schema,
    /// The schema of the result.
    pub schema: Schema,
    /// The file's columns that make up the result.
    picks: Vec<usize>,
    /// The stored columns that must be decoded.
    wanted: Vec<bool>,
    pub filter: Option<Filter>,
    pub check_extents: bool,
}

/// One thread's buffers. The columns pass from `stored` to `whole` to `picked` by swapping, and
/// back again, so that every chunk reuses the memory that is in the cache.
pub(super) struct Scratch {
    decoder: ChunkDecoder,
    stored: Points,
    /// The chunk in the file's schema, with the unwanted columns empty.
    whole: Points,
    /// The chunk in the schema of the result.
    pub picked: Points,
    pub runs: Vec<Run>,
}

/// The points of one chunk that passed, and their rows in the window.
pub(super) struct Selection {
    pub points: Points,
    pub runs: Vec<Run>,
}

impl Request {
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
        Ok(Self {
            profile,
            stored,
            schema,
            picks,
            wanted,
            filter,
            check_extents: false,
        })
    }

    pub fn scratch(&self) -> Scratch {
        Scratch {
            decoder: ChunkDecoder::default(),
            stored: Points::new(&self.stored),
            whole: Points::new(&self.profile.schema),
            picked: Points::new(&self.schema),
            runs: Vec::new(),
        }
    }

    /// Fills `scratch.whole` and `scratch.runs`, and claims the chunk's rows in `seen`.
    pub fn decode(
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
    pub fn give_back(&self, scratch: &mut Scratch) {
        self.pick(scratch);
        self.swap_stored(&mut scratch.stored, &mut scratch.whole);
    }

    /// Moves the wanted columns of `scratch.whole` to `scratch.picked`.
    pub fn pick(&self, Scratch { whole, picked, .. }: &mut Scratch) {
        swap(&mut whole.xyz, &mut picked.xyz);
        for (column, &pick) in picked.columns.iter_mut().zip(&self.picks) {
            swap(column, &mut whole.columns[pick]);
        }
    }

    pub fn select(&self, scratch: &mut Scratch) -> Selection {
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
