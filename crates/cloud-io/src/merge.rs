//! Many tiles read as one cloud.

use std::collections::VecDeque;

use tercet_cloud::{
    Batch, Blob, Column, Coordinates, Error, ErrorKind, Points, Result, Scalar, Schema, Values,
};

use crate::fields::cast;
use crate::notes::Notes;
use crate::stream::{Item, Source};
use crate::{Input, Job};

/// The first tile's blobs must wait in memory for the last tile's points.
const MAX_HELD_BYTES: usize = 64 << 20;

/// The points of several inputs in turn, on the grid and under the header of the first.
pub(crate) struct Merge<'a> {
    schema: Schema,
    job: &'a Job<'a>,
    first_name: String,
    tile: Option<Tile>,
    waiting: std::vec::IntoIter<Input>,
    points: Points,
    held: VecDeque<Blob>,
    held_bytes: usize,
    notes: Notes,
}

struct Tile {
    name: String,
    is_first: bool,
    source: Box<dyn Source>,
    schema: Schema,
    scratch: Points,
}

impl Tile {
    fn open(mut input: Input, job: &Job) -> Result<Self> {
        let source = job.open(&mut input)?;
        let schema = source.schema().clone();
        Ok(Self {
            name: input.name().into(),
            is_first: false,
            scratch: Points::new(&schema),
            schema,
            source,
        })
    }

    fn is_empty(&self) -> bool {
        self.source.expected_points() == Some(0)
    }
}

impl<'a> Merge<'a> {
    pub fn open(inputs: Vec<Input>, job: &'a Job<'a>) -> Result<Self> {
        let mut waiting = inputs.into_iter();
        let first = waiting
            .next()
            .ok_or_else(|| Error::invalid("there is no input"))?;
        let mut tile = Tile::open(first, job)?;
        while tile.is_empty()
            && let Some(input) = waiting.next()
        {
            tile = Tile::open(input, job)?;
        }
        tile.is_first = true;
        let mut schema = tile.schema.clone();
        schema.mark_rearranged();
        Ok(Self {
            points: Points::new(&schema),
            schema,
            job,
            first_name: tile.name.clone(),
            tile: Some(tile),
            waiting,
            held: VecDeque::new(),
            held_bytes: 0,
            notes: Notes::default(),
        })
    }

    /// The next tile that may have points.
    fn next_tile(&mut self) -> Result<Option<Tile>> {
        while let Some(input) = self.waiting.next() {
            let tile = Tile::open(input, self.job)?;
            if !tile.is_empty() {
                self.admit(&tile.schema)
                    .map_err(|error| error.in_file(&tile.name))?;
                return Ok(Some(tile));
            }
        }
        Ok(None)
    }

    fn admit(&mut self, schema: &Schema) -> Result<()> {
        let first = &self.first_name;
        // The types of text follow its values, so they may differ from tile to tile.
        let is_alike = |(own, theirs): (&Column, &Column)| {
            *theirs
                == Column {
                    kind: theirs.kind,
                    ..own.clone()
                }
        };
        let (columns, first_columns) = (&schema.columns, &self.schema.columns);
        if columns.len() != first_columns.len() || !columns.iter().zip(first_columns).all(is_alike)
        {
            let list = |schema: &Schema| {
                schema
                    .columns
                    .iter()
                    .map(|c| format!("{} {}", c.name, c.kind))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let (own, theirs) = (list(schema), list(&self.schema));
            return Err(Error::invalid(format!(
                "its columns ({own}) are not those of {first} ({theirs}), so the two cannot be one cloud"
            )));
        }
        if schema.crs.is_some() && self.schema.crs.is_some() && schema.crs != self.schema.crs {
            self.lose(format!("its CRS is not that of {first}"))?;
        }
        if schema.find(crate::las::WAVEFORM_OFFSET).is_some() {
            self.lose(format!(
                "its points refer to waveforms that are not those of {}",
                self.first_name
            ))?;
        }
        Ok(())
    }

    fn lose(&mut self, what: String) -> Result<()> {
        if !self.job.accept_loss {
            return Err(Error::new(
                ErrorKind::Lossy,
                format!("{what}; keep the two apart, or accept the loss"),
            ));
        }
        self.notes.add(format!("a tile was merged though {what}"));
        Ok(())
    }

    fn copy_columns(&mut self, points: &Points) -> Result<()> {
        let pairs = self.points.columns.iter_mut().zip(&points.columns);
        for ((into, from), Column { name, kind, .. }) in pairs.zip(&self.schema.columns) {
            if let Some(row) = cast(from, into) {
                let (value, first) = (from.get_f64(row), &self.first_name);
                return Err(Error::invalid(format!(
                    "its {name} has {value}, which the {kind} of {first} cannot hold; give this tile first"
                )));
            }
        }
        Ok(())
    }

    /// Takes one item of `tile`. Returns whether it put points in `self.points`, if there was one.
    fn take(&mut self, tile: &mut Tile, wanted: usize) -> Result<Option<bool>> {
        match tile.source.next(wanted)? {
            None => return Ok(None),
            Some(Item::Points(batch)) => {
                let points = batch.to_columns(&mut tile.scratch);
                self.points.clear();
                self.copy_columns(points)?;
                let (from, to) = (tile.schema.coordinates, self.schema.coordinates);
                for axis in 0..3 {
                    if !convert_axis(
                        axis,
                        &points.xyz[axis],
                        &from,
                        &mut self.points.xyz[axis],
                        &to,
                    )? {
                        self.lose(format!(
                            "its coordinates are finer than, or off, the grid of {}",
                            self.first_name
                        ))?;
                    }
                }
                return Ok(Some(true));
            }
            Some(Item::Blob(blob)) if blob.by_row => {
                self.lose(format!("{} cannot be merged", blob.name))?
            }
            Some(Item::Blob(blob)) if !tile.is_first => self
                .notes
                .add(format!("only the first tile's {} is kept", blob.name)),
            Some(Item::Blob(blob)) if self.held_bytes > MAX_HELD_BYTES => {
                self.lose(format!("{} is too large to merge", blob.name))?;
            }
            Some(Item::Blob(blob)) => {
                self.held_bytes += size_of::<Blob>() + blob.name.len() + blob.bytes.len();
                self.held.push_back(blob);
            }
            Some(Item::FrameEnd) => {}
        }
        Ok(Some(false))
    }
}

impl Source for Merge<'_> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>> {
        while let Some(mut tile) = self.tile.take() {
            let Some(has_points) = self
                .take(&mut tile, wanted)
                .map_err(|error| error.in_file(&tile.name))?
            else {
                tile.source
                    .notes()
                    .into_iter()
                    .for_each(|note| self.notes.add(format!("{}: {note}", tile.name)));
                drop(tile);
                self.tile = self.next_tile()?;
                continue;
            };
            self.tile = Some(tile);
            if has_points {
                return Ok(Some(Item::Points(Batch::Columns(&self.points))));
            }
        }
        Ok(self.held.pop_front().map(Item::Blob))
    }

    fn notes(&mut self) -> Vec<String> {
        self.notes.take()
    }
}

/// Appends `numbers` to `into` in other coordinates, and says whether all kept their value.
fn convert_axis(
    axis: usize,
    numbers: &Values,
    from: &Coordinates,
    into: &mut Values,
    to: &Coordinates,
) -> Result<bool> {
    if from == to {
        into.extend_from(numbers, 0..numbers.len());
        return Ok(true);
    }
    let reals = numbers
        .to_f64()
        .into_iter()
        .map(|number| from.real(axis, number));
    let mut exact = true;
    match *to {
        Coordinates::F64 => *into = reals.collect::<Vec<_>>().into(),
        Coordinates::F32 => {
            let narrow = |real: f64| {
                exact &= f64::from(real as f32) == real || real.is_nan();
                real as f32
            };
            *into = reals.map(narrow).collect::<Vec<_>>().into();
        }
        Coordinates::Grid { scale, offset } => {
            let indices = i32::vec_mut(into).expect("a grid has i32 indices");
            let far = offset[axis].abs() + from.real(axis, 0.0).abs();
            for real in reals {
                let index = crate::las::nearest_index(real, scale[axis], offset[axis]).ok_or_else(
                    || {
                        Error::new(
                            ErrorKind::Limit,
                            format!(
                                "the coordinate {real} is beyond the 32-bit grid of the first tile"
                            ),
                        )
                    },
                )?;
                exact &= (to.real(axis, index.into()) - real).abs()
                    <= 4.0 * f64::EPSILON * (far + real.abs());
                indices.push(index);
            }
        }
    }
    Ok(exact)
}
