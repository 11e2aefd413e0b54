//! Writes LAS from a cloud that does not have the columns of a LAS record.
//!
//! A column goes to the standard field of its name or role if that holds its values, and
//! otherwise to extra bytes. The first batch decides; a later value that does not fit is a loss.

use tercet_cloud::{
    Batch, Blob, Column, Points, Result, Role, Scalar, Schema, Type, Values, with_values,
};

use super::columns::{self, NAME_BYTES};
use super::grid::Grid;
use super::header::{EXTRA_BYTES, Header, at};
use super::sink::{LasSink, Options};
use super::{TAIL, crs};
use crate::notes::Notes;
use crate::output::Destination;
use crate::stream::{Setup, Sink};

/// The most extra-byte descriptors that one VLR holds.
const MAX_EXTRAS: usize = 341;

pub(super) struct Adapter<'a, 'o> {
    schema: Schema,
    precision: Option<f64>,
    rows: u64,
    notes: Notes,
    waiting: Option<(&'a mut Destination<'o>, Option<Header>, Options)>,
    running: Option<(LasSink<'a, 'o>, Plan)>,
}

struct Plan {
    grid: Option<Grid>,
    /// The standard columns, each with the loose column that feeds it or each of its fields.
    standard: Vec<(Column, Vec<Option<usize>>)>,
    /// The loose columns that become extra bytes.
    extras: Vec<usize>,
}

/// The columns of `points` with bit fields and packed colours taken apart.
fn loosen(schema: &Schema, columns: Vec<Values>) -> Vec<(Column, Values)> {
    let mut loose = Vec::new();
    for (column, values) in schema.columns.iter().zip(columns) {
        let part = |name: &str, first: usize, shift: u8, bits: u8| {
            let bytes = values
                .as_bytes()
                .iter()
                .skip(first)
                .step_by(column.kind.size());
            let numbers: Vec<u8> = bytes
                .map(|byte| byte >> shift & u8::MAX >> (8 - bits))
                .collect();
            (Column::named(name, Type::U8), numbers.into())
        };
        if column.role == Role::PackedColor && column.kind.size() == 4 {
            loose.extend(
                [("red", 2), ("green", 1), ("blue", 0), ("alpha", 3)]
                    .map(|(name, byte)| part(name, byte, 0, 8)),
            );
        } else if column.fields.is_empty() {
            loose.push((column.clone(), values));
        } else {
            loose.extend(
                column
                    .fields
                    .iter()
                    .map(|field| part(&field.name, 0, field.shift, field.bits)),
            );
        }
    }
    loose
}

/// `values` as `kind` in at most `bits` bits, and whether every one kept its value.
fn narrow(values: &Values, kind: Type, bits: Option<u8>) -> (Values, bool) {
    if values.kind() == kind && bits.is_none() {
        return (values.clone(), true);
    }
    let (reals, most) = (
        values.to_f64(),
        bits.map_or(f64::INFINITY, |bits| f64::from((1u32 << bits) - 1)),
    );
    macro_rules! cast {
        ($($variant:ident $rust:ty),*) => {
            match kind { $(Type::$variant => Values::from(reals.iter().map(|&n| n.min(most) as $rust).collect::<Vec<_>>())),* }
        };
    }
    let narrowed =
        cast!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64);
    // Beyond 2^53 the way through `f64` has already rounded an integer.
    let is_safe = |real: f64| values.kind().is_float() || real.abs() < 2f64.powi(53);
    let is_exact = with_values!(&narrowed, numbers => numbers.iter().zip(&reals).all(|(n, &real)| n.to_f64() == real && is_safe(real)));
    (narrowed, is_exact)
}

fn key(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_ascii_lowercase()
}

/// Takes from `unplaced` the loose column that feeds the standard `column`, or each of its fields.
fn find_feeds(
    column: &Column,
    loose: &[(Column, Values)],
    unplaced: &mut Vec<usize>,
) -> Vec<Option<usize>> {
    let mut take = |name: &str, role: Role, kind: Type, bits: Option<u8>| {
        let find = |suits: &dyn Fn(&Column) -> bool| {
            (unplaced.iter().map(|&index| &loose[index])).position(|(column, values)| {
                suits(column) && column.scaling.is_none() && narrow(values, kind, bits).1
            })
        };
        // The two scan angles have one role and different units.
        let role_tells = !matches!(role, Role::Other | Role::ScanAngle);
        let found = find(&|column| key(&column.name) == key(name))
            .or_else(|| find(&|column| role_tells && column.role == role))?;
        Some(unplaced.remove(found))
    };
    if column.fields.is_empty() {
        return vec![take(&column.name, column.role, column.kind, None)];
    }
    (column.fields.iter())
        .map(|field| take(&field.name, Role::Other, Type::U8, Some(field.bits)))
        .collect()
}

impl<'a, 'o> Adapter<'a, 'o> {
    /// `header` is that of the LAS file that the cloud came from, if it did.
    pub fn new(
        output: &'a mut Destination<'o>,
        setup: Setup,
        header: Option<Header>,
        options: Options,
    ) -> Self {
        Self {
            schema: setup.schema.clone(),
            precision: setup.precision,
            rows: 0,
            notes: Notes::new(setup.accept_loss),
            waiting: Some((output, header, options)),
            running: None,
        }
    }

    fn blank_header(&self, loose: &[(Column, Values)]) -> Result<Header> {
        let has = |role| {
            loose
                .iter()
                .any(|(column, values)| column.role == role && narrow(values, Type::U16, None).1)
        };
        let mut header = Header::blank(if has(Role::Infrared) {
            8
        } else {
            6 + u8::from(has(Role::Red))
        });
        if let Some(crs) = &self.schema.crs {
            crs::add(&mut header, crs)?;
        }
        Ok(header)
    }

    fn start(&mut self, first: &Points) -> Result<()> {
        let Some((output, header, options)) = self.waiting.take() else {
            return Ok(());
        };
        let loose = loosen(&self.schema, first.columns.clone());
        let mut header = header.map_or_else(|| self.blank_header(&loose), Ok)?;
        let mut record = columns::standard(header.point_format());
        let mut unplaced: Vec<usize> = (0..loose.len()).collect();
        let standard = (record.iter())
            .map(|column| (column.clone(), find_feeds(column, &loose, &mut unplaced)))
            .collect();
        if unplaced.len() > MAX_EXTRAS {
            self.notes.lose(format!(
                "LAS describes {MAX_EXTRAS} extra columns, and the cloud has {}",
                unplaced.len()
            ))?;
            unplaced.truncate(MAX_EXTRAS);
        }
        let extras = unplaced.iter().map(|&index| &loose[index].0);
        let descriptors = self.add_extras(extras, &mut record)?;

        let coordinates = self.schema.coordinates;
        let grid = coordinates
            .kind()
            .is_float()
            .then(|| Grid::choose(first, &coordinates, self.precision));
        let old_end = header.points_end();
        header.set_coordinates(&grid.map_or(coordinates, |grid| grid.coordinates()));
        header.set(at::RECORD_SIZE, columns::record_size(&record) as u16);
        header.remove_vlrs(EXTRA_BYTES);
        if !descriptors.is_empty() {
            header.add_vlr(EXTRA_BYTES, &descriptors)?;
        }
        for (field, target) in header.tail_pointers() {
            header.set(
                field,
                target
                    .checked_sub(old_end)
                    .map_or(0, |offset| offset.saturating_add(header.points_end())),
            );
        }
        self.running = Some((
            LasSink::start(output, header, options)?,
            Plan {
                grid,
                standard,
                extras: unplaced,
            },
        ));
        Ok(())
    }

    /// Adds `extras` to `record` under names that LAS allows, and returns their descriptors.
    fn add_extras<'c>(
        &mut self,
        extras: impl Iterator<Item = &'c Column>,
        record: &mut Vec<Column>,
    ) -> Result<Vec<u8>> {
        let (mut names, mut descriptors) = (columns::names_in(record), Vec::new());
        for column in extras {
            let mut name = names.claim(&column.name.replace(char::is_control, "_"));
            if name.len() > NAME_BYTES {
                self.notes.lose(format!(
                    "LAS allows names of {NAME_BYTES} bytes, and {name:?} is longer"
                ))?;
                name = names.claim(&name[..name.floor_char_boundary(NAME_BYTES - 4)]);
            } else if name != column.name {
                let old = &column.name;
                self.notes.add(format!("{old:?} does not fit the LAS field of that name, so it is the extra field {name:?}"));
            }
            let extra = Column {
                name,
                ..column.clone()
            };
            descriptors.extend(columns::descriptor(&extra));
            record.push(extra);
        }
        Ok(descriptors)
    }

    fn running(&mut self) -> Result<&mut (LasSink<'a, 'o>, Plan)> {
        self.start(&Points::new(&self.schema))?;
        self.running
            .as_mut()
            .ok_or_else(|| tercet_cloud::Error::invalid("the LAS output failed earlier"))
    }
}

impl Plan {
    /// The columns of a record, and the names of the loose columns that lost a value in them.
    fn arrange(&self, loose: &[(Column, Values)], count: usize) -> (Vec<Values>, Vec<String>) {
        let mut misfits = Vec::new();
        let mut take = |feed: Option<usize>, name: &str, kind: Type, bits: Option<u8>| {
            let Some((column, values)) = feed.map(|index| &loose[index]) else {
                // A point whose return is unknown counts as the only return of its pulse.
                let mut filler = Values::new(kind);
                filler.resize(count);
                filler
                    .as_bytes_mut()
                    .fill(matches!(name, "return_number" | "number_of_returns").into());
                return filler;
            };
            let (narrowed, is_exact) = narrow(values, kind, bits);
            misfits.extend((!is_exact).then(|| column.name.clone()));
            narrowed
        };
        let build = |(column, feeds): &(Column, Vec<Option<usize>>)| {
            if column.fields.is_empty() {
                return take(feeds[0], &column.name, column.kind, None);
            }
            let mut bytes = vec![0u8; count];
            for (field, &feed) in column.fields.iter().zip(feeds) {
                let part = take(feed, &field.name, Type::U8, Some(field.bits));
                bytes
                    .iter_mut()
                    .zip(part.as_bytes())
                    .for_each(|(byte, part)| *byte |= part << field.shift);
            }
            bytes.into()
        };
        let extras = self.extras.iter().map(|&index| loose[index].1.clone());
        let columns = self.standard.iter().map(build).chain(extras).collect();
        (columns, misfits)
    }
}

impl Sink for Adapter<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        let mut points = match points {
            Batch::Columns(points) => points.clone(),
            records => {
                let mut points = Points::new(&self.schema);
                records.to_columns(&mut points);
                points
            }
        };
        if points.is_empty() {
            return Ok(());
        }
        self.start(&points)?;
        let first_row = self.rows;
        self.rows += points.len() as u64;
        if let Some(grid) = self.running()?.1.grid {
            grid.apply(&mut points, first_row, &mut self.notes)?;
        }
        let (count, loose) = (points.len(), loosen(&self.schema, points.columns));
        let (columns, misfits) = self.running()?.1.arrange(&loose, count);
        for name in misfits {
            self.notes.lose(format!(
                "{name:?} has values that do not fit the LAS field that its first points did"
            ))?;
        }
        self.running()?.0.write(Batch::Columns(&Points {
            xyz: points.xyz,
            columns,
        }))
    }

    fn write_blob(&mut self, blob: &Blob) -> Result<bool> {
        Ok(blob.name == TAIL && self.running()?.0.write_blob(blob)?)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        self.running()?;
        if let Some((sink, _)) = self.running {
            Box::new(sink).finish()?;
        }
        Ok(self.notes.take())
    }
}
