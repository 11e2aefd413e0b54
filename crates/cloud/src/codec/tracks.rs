//! The streams of a payload: which there are, in what order, and the directory that finds them.

use super::bits::{BitReader, BitWriter, ensure};
use super::numbers::Field;
use crate::{Points, Result, Role, Schema};

/// The streams that come before the tracks'.
pub(super) const POSITIONS: usize = 0;
pub(super) const GEOMETRY: usize = 1;
pub(super) const FIRST_TRACK: usize = 2;

/// A column, or one channel of a packed colour, with a stream of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Track {
    pub(super) column: usize,
    pub(super) byte: Option<usize>,
    pub(super) role: Role,
}

impl Track {
    pub(super) fn field(self, chunk: &Points) -> Field<'_> {
        Field {
            values: &chunk.columns[self.column],
            byte: self.byte,
        }
    }
}

/// A schema's tracks. The returns and the clock lie last in a payload, and are coded first.
pub(super) struct Tracks {
    pub(super) all: Vec<Track>,
    /// How many tracks are coded after the geometry.
    pub(super) attributes: usize,
    pub(super) returns: Option<usize>,
    pub(super) clock: Option<usize>,
}

impl Tracks {
    pub(super) fn of(schema: &Schema) -> Self {
        let is_returns = |role| matches!(role, Role::Returns3 | Role::Returns4);
        let returns = schema
            .columns
            .iter()
            .position(|c| is_returns(c.role) && c.kind.size() == 1);
        let clock = schema.find_role(Role::Time);
        let track = |column: usize| Track {
            column,
            byte: None,
            role: schema.columns[column].role,
        };
        let others = (0..schema.columns.len()).filter(|&c| ![returns, clock].contains(&Some(c)));
        let mut attributes: Vec<_> = others.map(track).collect();
        attributes.sort_by_key(|track| match track.role {
            Role::Curvature => 0,
            Role::Red | Role::Green | Role::Blue | Role::PackedColor => 1,
            Role::Infrared => 2,
            Role::Intensity => 3,
            _ => 4,
        });

        let mut all = Vec::new();
        for track in attributes {
            if track.role == Role::PackedColor && schema.columns[track.column].kind.size() == 4 {
                let channels = [
                    (2, Role::Red),
                    (1, Role::Green),
                    (0, Role::Blue),
                    (3, Role::Other),
                ];
                all.extend(channels.map(|(byte, role)| Track {
                    byte: Some(byte),
                    role,
                    ..track
                }));
            } else {
                all.push(track);
            }
        }
        let attributes = all.len();
        let [returns, clock] = [returns, clock].map(|column| {
            all.push(track(column?));
            Some(all.len() - 1)
        });
        Self {
            all,
            attributes,
            returns,
            clock,
        }
    }
}

/// One stream of a payload.
#[derive(Clone, Copy, Default)]
pub(super) struct Stream<'a> {
    pub(super) bytes: &'a [u8],
    /// The set of sources that it may use.
    pub(super) sources: u8,
}

/// Appends the directory and the streams.
pub(super) fn write_streams(streams: &[Stream], out: &mut Vec<u8>) {
    let mut directory = BitWriter::default();
    directory.list(streams.iter().map(|stream| stream.bytes.len() as u64));
    directory.list(streams.iter().map(|stream| stream.sources.into()));
    out.append(directory.aligned());
    streams
        .iter()
        .for_each(|stream| out.extend_from_slice(stream.bytes));
}

pub(super) fn read_streams<'a>(tracks: &Tracks, payload: &'a [u8]) -> Result<Vec<Stream<'a>>> {
    let mut input = BitReader::new(payload);
    let (mut lengths, mut sources) = (Vec::new(), Vec::new());
    input.list(FIRST_TRACK + tracks.all.len(), &mut lengths);
    input.list(lengths.len(), &mut sources);
    let stream = |(&length, &sources): (&u64, &u64)| {
        ensure(
            length <= payload.len() as u64 && sources <= 0xFF,
            "the stream directory is impossible",
        )?;
        Ok(Stream {
            bytes: input.bytes(length as usize)?,
            sources: sources as u8,
        })
    };
    let streams = lengths
        .iter()
        .zip(&sources)
        .map(stream)
        .collect::<Result<_>>()?;
    input.finish()?;
    Ok(streams)
}
