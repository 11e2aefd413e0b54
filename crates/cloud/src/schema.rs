//! What a cloud's points consist of.

use std::collections::HashSet;

use crate::{Error, ErrorKind, MAX_COLUMNS, Result, Type};

/// How x, y and z are held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    /// `i32` indices, as in LAS: the coordinate is `index * scale + offset`.
    Grid {
        /// The step on each axis.
        scale: [f64; 3],
        /// The coordinate of index 0 on each axis.
        offset: [f64; 3],
    },
    /// `f32` coordinates.
    F32,
    /// `f64` coordinates.
    F64,
}

impl Coordinates {
    /// The type of the three axes' numbers.
    pub const fn kind(&self) -> Type {
        match self {
            Self::Grid { .. } => Type::I32,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
        }
    }

    /// The coordinate that the number `stored` stands for on `axis`.
    #[inline]
    pub fn real(&self, axis: usize, stored: f64) -> f64 {
        match self {
            Self::Grid { scale, offset } => stored * scale[axis] + offset[axis],
            Self::F32 | Self::F64 => stored,
        }
    }
}

/// The space-filling curve that decides which chunk a point belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Curve {
    /// Compact chunks, so queries read less.
    #[default]
    Hilbert,
    /// Bit interleaving.
    Morton,
}

/// What a column means. The models use it as a hint: a wrong role costs size, never data.
///
/// The numbers are the codes in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing is known.
    #[default]
    Other = 0,
    /// When the point was measured. The first such column answers time queries.
    Time = 1,
    /// A byte with the return number in bits 0-2 and the pulse's return count in bits 3-5.
    Returns3 = 2,
    /// A byte with the return number in bits 0-3 and the pulse's return count in bits 4-7.
    Returns4 = 3,
    /// Strength of the echo.
    Intensity = 4,
    /// A class label, possibly beside flag bits.
    Class = 5,
    /// The beam's angle.
    ScanAngle = 6,
    /// The red channel.
    Red = 7,
    /// The green channel.
    Green = 8,
    /// The blue channel.
    Blue = 9,
    /// The near-infrared channel.
    Infrared = 10,
    /// Four bytes holding blue, green, red and alpha from the lowest up, as in PCD.
    PackedColor = 11,
    /// One `i32` component of the curvature tensor, on the step of the column's scaling.
    ///
    /// A schema has none, or the upper triangle row by row: 6 columns, or 10 with time.
    Curvature = 12,
}

impl Role {
    /// Every role, in the order of its code.
    pub const ALL: [Self; 13] = [
        Self::Other,
        Self::Time,
        Self::Returns3,
        Self::Returns4,
        Self::Intensity,
        Self::Class,
        Self::ScanAngle,
        Self::Red,
        Self::Green,
        Self::Blue,
        Self::Infrared,
        Self::PackedColor,
        Self::Curvature,
    ];
}

/// A named group of bits in a `u8` column, such as LAS's return number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitField {
    /// The name, unique among the schema's columns and fields.
    pub name: String,
    /// The position of the lowest bit.
    pub shift: u8,
    /// The number of bits.
    pub bits: u8,
}

/// Says that a column's number `n` stands for `n * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    /// The step.
    pub scale: f64,
    /// What 0 stands for.
    pub offset: f64,
}

/// One number that every point has, besides its coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The name, unique in the schema.
    pub name: String,
    /// The type of the numbers.
    pub kind: Type,
    /// What the numbers mean.
    pub role: Role,
    /// The fields packed into each number, if any.
    pub fields: Vec<BitField>,
    /// The step and offset of the numbers, if they are indices.
    pub scaling: Option<Scaling>,
}

impl Column {
    /// A plain column with no role.
    pub fn new(name: impl Into<String>, kind: Type) -> Self {
        Self {
            name: name.into(),
            kind,
            role: Role::Other,
            fields: Vec::new(),
            scaling: None,
        }
    }

    /// A plain column whose role is inferred from customary names such as `gps_time` or `red`.
    pub fn named(name: impl Into<String>, kind: Type) -> Self {
        let column = Self::new(name, kind);
        let mut key = column.name.to_ascii_lowercase();
        key.retain(|c| c.is_ascii_alphanumeric());
        let role = match key.strip_prefix("scalar").unwrap_or(&key) {
            "t" | "time" | "gpstime" | "timestamp" => Role::Time,
            "i" | "intensity" | "reflectance" => Role::Intensity,
            "class" | "classification" | "label" => Role::Class,
            "scanangle" | "scananglerank" => Role::ScanAngle,
            "r" | "red" | "diffusered" => Role::Red,
            "g" | "green" | "diffusegreen" => Role::Green,
            "b" | "blue" | "diffuseblue" => Role::Blue,
            "nir" | "infrared" => Role::Infrared,
            "rgb" | "rgba" if kind.size() == 4 => Role::PackedColor,
            _ => Role::Other,
        };
        column.with_role(role)
    }

    /// What the number `stored` stands for, after any scaling.
    #[inline]
    pub fn real(&self, stored: f64) -> f64 {
        self.scaling
            .map_or(stored, |scaling| stored * scaling.scale + scaling.offset)
    }

    /// The same column with `role`.
    #[must_use]
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

/// The file that a cloud came from, so that it can be written back as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The format's short name, such as `las`.
    pub format: String,
    /// The file's header, which only that format's code interprets.
    pub header: Vec<u8>,
    /// Whether the points are still all of that file's, unchanged and in order. If not, the
    /// header's counts and bounds are stale, and an export computes them again.
    pub intact: bool,
}

/// What a cloud's points consist of, and where they came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// How x, y and z are held.
    pub coordinates: Coordinates,
    /// The other numbers of each point.
    pub columns: Vec<Column>,
    /// Points per row, if the cloud is organised like an image.
    pub width: Option<u32>,
    /// The coordinate reference system, as WKT or an `EPSG:` code.
    pub crs: Option<String>,
    /// The file that the cloud came from.
    pub origin: Option<Origin>,
}

impl Schema {
    /// A schema of `coordinates` and `columns` alone.
    pub fn new(coordinates: Coordinates, columns: Vec<Column>) -> Self {
        Self {
            coordinates,
            columns,
            width: None,
            crs: None,
            origin: None,
        }
    }

    /// The index of the column called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// The index of the first column with `role`.
    pub fn find_role(&self, role: Role) -> Option<usize> {
        self.columns.iter().position(|column| column.role == role)
    }

    /// Records that the points are no longer exactly those of the origin.
    pub fn mark_changed(&mut self) {
        if let Some(origin) = &mut self.origin {
            origin.intact = false;
        }
    }

    /// Records that points were left out, added or reordered, so they form no image either.
    pub fn mark_rearranged(&mut self) {
        self.mark_changed();
        self.width = None;
    }

    /// The uncompressed size of one point in bytes.
    pub fn point_size(&self) -> usize {
        let columns: usize = self.columns.iter().map(|column| column.kind.size()).sum();
        3 * self.coordinates.kind().size() + columns
    }

    /// Checks the rules that the fields' documentation states.
    pub fn validate(&self) -> Result<()> {
        if self.columns.len() > MAX_COLUMNS {
            let count = self.columns.len();
            let message = format!("{count} columns are more than the limit of {MAX_COLUMNS}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if self.width == Some(0) {
            return Err(Error::invalid("an organised cloud cannot be 0 points wide"));
        }
        if let Coordinates::Grid { scale, offset } = self.coordinates
            && !scale.iter().chain(&offset).all(|number| number.is_finite())
        {
            let message = format!("the scale {scale:?} and offset {offset:?} must be finite");
            return Err(Error::invalid(message));
        }
        let mut names = HashSet::new();
        for column in &self.columns {
            let fields = column.fields.iter().map(|field| &field.name);
            if let Some(name) = fields.chain([&column.name]).find(|&n| !names.insert(n)) {
                return Err(Error::invalid(format!("two columns are called {name:?}")));
            }
            let fits = |field: &BitField| {
                column.kind == Type::U8
                    && field.bits > 0
                    && field.shift.saturating_add(field.bits) <= 8
            };
            if column
                .scaling
                .is_some_and(|s| !s.scale.is_finite() || !s.offset.is_finite())
            {
                let message = format!("the scaling of {:?} must be finite", column.name);
                return Err(Error::invalid(message));
            }
            if column.fields.len() > 8 || !column.fields.iter().all(fits) {
                let message = format!("the bit fields of {:?} must lie in a u8", column.name);
                return Err(Error::invalid(message));
            }
        }
        let tensor = self.columns.iter().filter(|c| c.role == Role::Curvature);
        let indexed = |column: &Column| column.kind == Type::I32 && column.scaling.is_some();
        if !matches!(tensor.clone().count(), 0 | 6 | 10) || !tensor.clone().all(indexed) {
            return Err(Error::invalid(
                "a curvature tensor is 6 or 10 columns of i32, each with a scaling",
            ));
        }
        Ok(())
    }
}
