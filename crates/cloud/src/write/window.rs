//! Turns one window of points into sealed chunks.

use std::mem::swap;
use std::ops::Range;

use crate::codec::{ChunkEncoder, Settings};
use crate::container::chunk::{ChunkHeader, Place, PointChunk};
use crate::extent::Extent;
use crate::plan::{Strided, plan_in_order, plan_window};
use crate::positions::Positions;
use crate::precision::Coarsening;
use crate::{
    Batch, Bounds, Points, Profile, Result, Role, Run, Schema, Summary, WriteOptions, parallel,
    records,
};

/// About what a stream takes beyond its numbers, which is framing rather than growth.
const STREAM_HEAD_BYTES: usize = 16;

/// The rows of a batch that make up one window.
pub(super) struct Window<'a> {
    pub batch: Batch<'a>,
    pub rows: Range<usize>,
}

impl Window<'_> {
    /// Axis or column `index`, counting the three axes first.
    fn numbers(&self, schema: &Schema, index: usize) -> Strided<'_> {
        let kinds = || {
            [schema.coordinates.kind(); 3]
                .into_iter()
                .chain(schema.columns.iter().map(|c| c.kind))
        };
        let kind = kinds().nth(index).expect("the index is the schema's");
        let (bytes, stride) = match self.batch {
            Batch::Columns(points) => (
                points
                    .iter()
                    .nth(index)
                    .expect("the points fit the schema")
                    .as_bytes(),
                kind.size(),
            ),
            Batch::Records(bytes) => (
                &bytes[kinds().take(index).map(|kind| kind.size()).sum()..],
                schema.point_size(),
            ),
        };
        Strided {
            bytes: &bytes[self.rows.start * stride..],
            stride,
            kind,
        }
    }

    /// Overwrites `chunk` with the window's points at `runs`.
    fn gather(
        &self,
        schema: &Schema,
        runs: &[Run],
        chunk: &mut Points,
        block: &mut records::Scratch,
    ) {
        match self.batch {
            Batch::Columns(points) => chunk.gather(points, self.rows.start, runs),
            Batch::Records(bytes) => {
                records::gather(
                    &bytes[self.rows.start * schema.point_size()..],
                    runs,
                    chunk,
                    block,
                );
            }
        }
    }

    /// The box around the window's finite points.
    pub fn bounds(&self, schema: &Schema) -> Bounds {
        const PIECE: usize = 4096;
        let (mut piece, mut block, mut extent) = (
            Points::new(schema),
            records::Scratch::default(),
            Extent::EMPTY,
        );
        for start in (0..self.rows.len()).step_by(PIECE) {
            let run = Run {
                start: start as u32,
                len: PIECE.min(self.rows.len() - start) as u32,
            };
            self.gather(schema, &[run], &mut piece, &mut block);
            extent = extent.union(Extent::of(&piece, schema));
        }
        extent.bounds(&schema.coordinates)
    }
}

/// What every chunk of a file is encoded with.
pub(super) struct WindowEncoder {
    pub profile: Profile,
    pub stored: Schema,
    pub options: WriteOptions,
    pub coarsening: Option<Coarsening>,
}

/// One thread's buffers.
pub(super) struct Scratch {
    encoder: ChunkEncoder,
    points: Points,
    snapped: Points,
    block: records::Scratch,
}

impl WindowEncoder {
    /// The chunks of `window`, which follows what `before` sums up. Their offsets are unset.
    pub fn encode(
        &self,
        window: &Window,
        before: &Summary,
        scratch: &mut Vec<Scratch>,
    ) -> Result<Vec<PointChunk>> {
        let schema = &self.profile.schema;
        let time = schema
            .find_role(Role::Time)
            .filter(|_| self.profile.dimension == 4);
        let axes: Vec<_> = (0..3)
            .chain(time.map(|column| 3 + column))
            .map(|index| window.numbers(schema, index))
            .collect();
        let plan = plan_window(
            &axes,
            window.rows.len(),
            self.profile.curve,
            self.options.chunk_points,
            !self.profile.any_order,
            self.options.threads,
        )?;
        let chunks = self.encode_plan(window, &plan, before, scratch)?;
        let size = |chunks: &[PointChunk]| chunks.iter().map(|c| c.streams().len()).sum::<usize>();
        let raw = window.rows.len() * self.stored.point_size();
        let stream_heads = plan.len() * STREAM_HEAD_BYTES * (3 + self.stored.columns.len());
        if plan.len() < 2 || size(&chunks) <= raw + raw / 200 + stream_heads {
            return Ok(chunks);
        }
        // Noise: grouping it by place saves less than recording its order costs.
        let plan = plan_in_order(window.rows.len(), self.options.chunk_points);
        let in_order = self.encode_plan(window, &plan, before, scratch)?;
        Ok(std::cmp::min_by_key(chunks, in_order, |chunks| {
            size(chunks)
        }))
    }

    fn encode_plan(
        &self,
        window: &Window,
        plan: &[Positions],
        before: &Summary,
        scratch: &mut Vec<Scratch>,
    ) -> Result<Vec<PointChunk>> {
        let schema = &self.profile.schema;
        let mut next = Place {
            window_start: before.points,
            window_len: window.rows.len(),
            before: 0,
        };
        let jobs = plan.iter().enumerate().map(move |(number, positions)| {
            let place = next;
            next.before += positions.len();
            (
                before.chunks.saturating_add(number as u32),
                place,
                positions,
            )
        });
        parallel::provide(scratch, self.options.threads, plan.len(), || Scratch {
            encoder: ChunkEncoder::default(),
            points: Points::new(schema),
            snapped: Points::new(&self.stored),
            block: records::Scratch::default(),
        });
        parallel::map(scratch, jobs, |scratch, (id, place, positions)| {
            window.gather(
                schema,
                positions.runs(),
                &mut scratch.points,
                &mut scratch.block,
            );
            self.encode_chunk(id, place, positions, scratch)
        })
    }

    fn encode_chunk(
        &self,
        id: u32,
        place: Place,
        positions: &Positions,
        scratch: &mut Scratch,
    ) -> Result<PointChunk> {
        let Scratch {
            encoder,
            points,
            snapped,
            ..
        } = scratch;
        let snapping = self.profile.snapping();
        if let Some(coarsening) = &self.coarsening {
            coarsening.apply(points);
        } else if let Some(snapping) = &snapping {
            snapping.snap(&mut points.xyz, snapped)?;
        }
        let extent = Extent::of(points, &self.profile.schema);
        let count = points.len();
        let stored = if snapping.is_some() {
            points
                .columns
                .iter_mut()
                .zip(&mut snapped.columns)
                .for_each(|(a, b)| swap(a, b));
            snapped
        } else {
            points
        };
        let mut bytes = place.open_chunk(&extent, &self.profile);
        let settings = Settings {
            curve: self.profile.curve,
            fast: self.options.fast,
        };
        let positions = Some(positions).filter(|_| !self.profile.any_order);
        let coding = encoder.encode(&self.stored, stored, positions, settings, &mut bytes);
        bytes.shrink_to_fit();
        let header = ChunkHeader::for_points(id, count, &coding, &extent, &self.profile);
        PointChunk::new(header.seal(bytes), &self.profile)
    }
}
