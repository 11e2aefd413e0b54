//! From a schema to the fields that a format can hold.

use tercet_cloud::{Column, Coordinates, Points, Result, Role, Scaling, Schema, Type};

use super::feed::{Feed, decimals};
use super::{AXES, Field, Import, Names, Style};
use crate::notes::Notes;
use crate::stream::Setup;

/// How a format's usual readers expect colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Colors {
    Channels,
    /// Channels of 8 bits in one word, as in PCD.
    Packed,
    Either,
}

/// What a format can hold.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// The format's name, for messages.
    pub format: &'static str,
    pub colors: Colors,
    pub has_64_bit_integers: bool,
    /// Whether names are words of printable ASCII.
    pub plain_names: bool,
    /// Whether numbers are written as text.
    pub is_text: bool,
}

/// Turns points into rows of a file's fields.
pub(crate) struct Export {
    pub fields: Vec<Field>,
    /// Whether the fields are exactly those of the origin.
    pub is_native: bool,
    pub notes: Notes,
    pub(super) feeds: Vec<Feed>,
    pub(super) schema: Schema,
    pub(super) rules: Rules,
    /// How many points have been converted.
    pub count: u64,
}

impl Export {
    /// `native` are the fields of the file that the cloud came from, if it is in this format.
    /// Those that the cloud still has keep their order, names and types.
    pub fn new(setup: Setup, rules: Rules, native: Option<Vec<Field>>) -> Result<Self> {
        let schema = setup.schema;
        let mut export = Self {
            fields: Vec::new(),
            is_native: false,
            notes: Notes::new(setup.accept_loss),
            feeds: Vec::new(),
            schema: schema.clone(),
            rules,
            count: 0,
        };
        let mut unplaced: Vec<usize> = (0..schema.columns.len()).collect();
        let native = native.map(Import::new).transpose()?;
        match &native {
            Some(native) => export.add_native(native, setup.precision, &mut unplaced),
            None => (0..3).for_each(|axis| export.add_axis(axis, AXES[axis])),
        }
        if rules.colors == Colors::Packed {
            export.add_packed(&mut unplaced);
        }
        for index in unplaced {
            export.add_column(3 + index, &schema.columns[index]);
        }
        export.is_native = native.is_some_and(|native| native.fields == export.fields);
        if !export.is_native {
            export.retain(|field| !field.name.is_empty());
            export.mend_names();
        }
        if schema.crs.is_some() {
            export.notes.add(format!(
                "{} has no place for the reference system",
                rules.format
            ));
        }
        Ok(export)
    }

    fn add(&mut self, name: &str, kind: Type, feed: Feed) {
        self.fields.push(Field::new(name, kind));
        self.feeds.push(feed);
    }

    fn add_scaled(&mut self, name: &str, from: usize, scaling: Scaling) {
        let decimals = decimals(scaling).filter(|_| self.rules.is_text);
        self.add(name, Type::F64, Feed::Scaled(from, scaling, decimals));
    }

    fn add_axis(&mut self, axis: usize, name: &str) {
        match self.schema.coordinates {
            Coordinates::Grid { scale, offset } => self.add_scaled(
                name,
                axis,
                Scaling {
                    scale: scale[axis],
                    offset: offset[axis],
                },
            ),
            floats => self.add(name, floats.kind(), Feed::Copy(axis)),
        }
    }

    fn add_native(&mut self, native: &Import, precision: Option<f64>, unplaced: &mut Vec<usize>) {
        let same_axes = native.schema.coordinates == self.schema.coordinates && precision.is_none();
        for (field, &slot) in native.fields.iter().zip(&native.slots) {
            match slot {
                None => self.add("", field.kind, Feed::Zero),
                Some(axis @ ..3) if same_axes => {
                    self.add(&field.name, field.kind, Feed::Copy(axis))
                }
                Some(axis @ ..3) => self.add_axis(axis, &field.name),
                Some(slot) => {
                    let column = &native.schema.columns[slot - 3];
                    let found = unplaced
                        .iter()
                        .position(|&index| self.schema.columns[index] == *column);
                    if let Some(found) = found {
                        self.add(
                            &field.name,
                            field.kind,
                            Feed::Copy(3 + unplaced.remove(found)),
                        );
                    }
                }
            }
        }
    }

    fn add_packed(&mut self, unplaced: &mut Vec<usize>) {
        let columns = &self.schema.columns;
        let find = |wanted: &dyn Fn(&Column) -> bool| {
            let is_channel = |column: &Column| {
                column.kind == Type::U8 && column.scaling.is_none() && wanted(column)
            };
            unplaced
                .iter()
                .find(|&&index| is_channel(&columns[index]))
                .map(|index| 3 + index)
        };
        let [blue, green, red] =
            [Role::Blue, Role::Green, Role::Red].map(|role| find(&|column| column.role == role));
        let alpha = find(&|column| column.name.eq_ignore_ascii_case("alpha"));
        if blue.and(green).and(red).is_none() || self.schema.find_role(Role::PackedColor).is_some()
        {
            return;
        }
        let channels = [blue, green, red, alpha];
        unplaced.retain(|index| !channels.contains(&Some(3 + index)));
        match alpha {
            Some(_) => self.add("rgba", Type::U32, Feed::Pack(channels)),
            None => self.add("rgb", Type::F32, Feed::Pack(channels)),
        }
    }

    fn add_column(&mut self, from: usize, column: &Column) {
        if !column.fields.is_empty() {
            for field in &column.fields {
                self.add(
                    &field.name,
                    Type::U8,
                    Feed::Bits {
                        from,
                        shift: field.shift,
                        bits: field.bits,
                    },
                );
            }
        } else if let Some(scaling) = column.scaling {
            self.add_scaled(&column.name, from, scaling);
        } else if self.is_unpacked(column) {
            let channels = [("red", 16), ("green", 8), ("blue", 0), ("alpha", 24)];
            for &(name, shift) in &channels[..3 + usize::from(has_alpha(column))] {
                self.add(
                    name,
                    Type::U8,
                    Feed::Bits {
                        from,
                        shift,
                        bits: 8,
                    },
                );
            }
        } else if matches!(column.kind, Type::U64 | Type::I64) && !self.rules.has_64_bit_integers {
            self.add(&column.name, Type::F64, Feed::Copy(from));
        } else {
            self.add(&column.name, column.kind, Feed::Copy(from));
        }
    }

    pub(super) fn is_unpacked(&self, column: &Column) -> bool {
        column.role == Role::PackedColor
            && column.kind.size() == 4
            && self.rules.colors == Colors::Channels
    }

    fn mend_names(&mut self) {
        // PCD reads this name as padding.
        let mut names = Names::taken(self.rules.plain_names.then_some("_"));
        for field in &mut self.fields {
            let is_allowed = |c: char| {
                if self.rules.plain_names {
                    c.is_ascii_graphic()
                } else {
                    !c.is_control()
                }
            };
            let name = names.claim(&field.name.replace(|c| !is_allowed(c), "_"));
            if name != field.name {
                self.notes.add(format!(
                    "{:?} is called {name:?} in {}",
                    field.name, self.rules.format
                ));
                field.name = name;
            }
        }
    }

    fn retain(&mut self, keep: impl Fn(&Field) -> bool) {
        let both = self.fields.drain(..).zip(self.feeds.drain(..));
        (self.fields, self.feeds) = both.filter(|(field, _)| keep(field)).unzip();
    }

    /// Keeps only the axes and `wanted`, for a format whose fields are fixed. Each is the field of
    /// its name or role, or else zero.
    pub fn confine(&mut self, wanted: &[&str]) -> Result<()> {
        let mut others: Vec<_> = self.fields.drain(3..).zip(self.feeds.drain(3..)).collect();
        for name in wanted {
            match Self::find(others.iter().map(|(field, _)| field), name) {
                Some(found) => {
                    let (field, feed) = others.remove(found);
                    self.add(name, field.kind, feed);
                }
                None => self.add(name, Type::U8, Feed::Zero),
            }
        }
        let lost: Vec<_> = others
            .iter()
            .map(|(field, _)| field.name.as_str())
            .collect();
        if !lost.is_empty() {
            self.notes.lose(format!(
                "{} has no place for {}",
                self.rules.format,
                lost.join(", ")
            ))?;
        }
        Ok(())
    }

    /// The field called `name`, or else one with the role that `name` stands for.
    pub fn find<'a>(
        mut fields: impl Iterator<Item = &'a Field> + Clone,
        name: &str,
    ) -> Option<usize> {
        let role = |name: &str| Column::named(name, Type::U8).role;
        let by_name = fields
            .clone()
            .position(|field| field.name.eq_ignore_ascii_case(name));
        by_name.or_else(|| {
            fields.position(|field| role(name) != Role::Other && role(&field.name) == role(name))
        })
    }

    /// How each field is written as text.
    pub fn styles(&self) -> Vec<Style> {
        let style = |feed: &Feed| match *feed {
            Feed::Scaled(_, _, Some(decimals)) => Style::Decimals(decimals),
            _ => Style::Shortest,
        };
        self.feeds.iter().map(style).collect()
    }

    /// Whether the schema's records are already the file's little-endian rows.
    pub fn is_identity(&self) -> bool {
        let points = Points::new(&self.schema);
        let copies = points
            .iter()
            .enumerate()
            .map(|(index, values)| (Feed::Copy(index), values.kind()));
        copies.eq(self
            .feeds
            .iter()
            .copied()
            .zip(self.fields.iter().map(|field| field.kind)))
    }
}

pub(super) fn has_alpha(packed: &Column) -> bool {
    packed.name.ends_with(['a', 'A'])
}
