use std::fmt;
use std::ops::RangeInclusive;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::{Error, Result};

/// The rule that turns a unit of a vector into a symbol, with its code in the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// The signed digital root of each scaled and rounded coordinate.
    Orbit = 0,
    /// The sector of the angle of each pair of coordinates.
    Phase = 1,
    /// The sign and magnitude bin of each coordinate.
    Quant = 2,
}

impl Operator {
    /// Every operator, in the order of their codes.
    pub const ALL: [Self; 3] = [Self::Orbit, Self::Phase, Self::Quant];

    /// `orbit`, `phase` or `quant`.
    pub fn name(self) -> &'static str {
        ["orbit", "phase", "quant"][self as usize]
    }

    /// `scale`, `sectors` or `bins`.
    pub fn parameter_name(self) -> &'static str {
        ["scale", "sectors", "bins"][self as usize]
    }

    fn parameter_range(self) -> RangeInclusive<u32> {
        match self {
            Self::Orbit => 1..=1 << 30,
            Self::Phase => 2..=256,
            Self::Quant => 2..=64,
        }
    }
}

/// An operator, its parameter and the number of coordinates in a vector. Always valid.
///
/// ```
/// let config = tercet_semq::Config::quant(768, 4)?;
/// assert_eq!(config.bytes_per_vector(), 288);
/// assert_eq!(config.to_string(), "quant(dim=768, bins=4)");
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    operator: Operator,
    dim: u32,
    parameter: u32,
}

const OPERATOR_FIELD: u64 = 0;
const DIM_FIELD: u64 = 1;
const PARAMETER_FIELD: u64 = 2;
const REVISION_FIELD: u64 = 3;

impl Config {
    /// The most coordinates that a vector may have.
    pub const MAX_DIM: u32 = 65_536;
    /// The usual scale for [`Operator::Orbit`].
    pub const DEFAULT_SCALE: u32 = 50;
    /// The only revision of the operators' rules.
    pub const RULE_REVISION: u32 = 0;

    /// Checks the operator's rules for `dim` and `parameter`.
    pub fn new(operator: Operator, dim: u32, parameter: u32) -> Result<Self> {
        Self::with_revision(operator, dim, parameter, Self::RULE_REVISION)
    }

    /// `bins` (2 to 64) magnitudes for each sign.
    pub fn quant(dim: u32, bins: u32) -> Result<Self> {
        Self::new(Operator::Quant, dim, bins)
    }

    /// `sectors` (2 to 256) angles. `dim` is even, and a multiple of 4 up to 16 sectors.
    pub fn phase(dim: u32, sectors: u32) -> Result<Self> {
        Self::new(Operator::Phase, dim, sectors)
    }

    /// Steps of `1 / scale`, with `scale` from 1 to 2^30.
    pub fn orbit(dim: u32, scale: u32) -> Result<Self> {
        Self::new(Operator::Orbit, dim, scale)
    }

    pub(crate) fn with_revision(
        operator: Operator,
        dim: u32,
        parameter: u32,
        revision: u32,
    ) -> Result<Self> {
        let refuse = |field, message: String| Err(Error::invalid(message).at_field(field));
        let (name, range) = (operator.parameter_name(), operator.parameter_range());
        if !(1..=Self::MAX_DIM).contains(&dim) {
            let most = Self::MAX_DIM;
            return refuse(DIM_FIELD, format!("dim must be 1 to {most}, not {dim}"));
        }
        if revision != Self::RULE_REVISION {
            return refuse(REVISION_FIELD, format!("unknown rule revision {revision}"));
        }
        if !range.contains(&parameter) {
            let (least, most) = range.into_inner();
            let message = format!("{name} must be {least} to {most}, not {parameter}");
            return refuse(PARAMETER_FIELD, message);
        }
        let multiple = if parameter <= 16 { 4 } else { 2 };
        if operator == Operator::Phase && !dim.is_multiple_of(multiple) {
            let message = format!(
                "phase with {parameter} sectors needs a dim that is a multiple of {multiple}, not {dim}"
            );
            return refuse(DIM_FIELD, message);
        }
        Ok(Self {
            operator,
            dim,
            parameter,
        })
    }

    /// Reads the 13 bytes that [`to_bytes`](Self::to_bytes) writes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.len() != 13 {
            let found = bytes.len();
            return Err(Error::invalid(format!(
                "a config has 13 bytes, not {found}"
            )));
        }
        let operator = Operator::ALL.get(usize::from(bytes[0])).ok_or_else(|| {
            Error::invalid(format!("unknown operator {}", bytes[0])).at_field(OPERATOR_FIELD)
        })?;
        let word = |index: usize| u32::from_le_bytes(bytes[1..].as_chunks().0[index]);
        Self::with_revision(*operator, word(0), word(1), word(2))
    }

    /// The config as a `.semq` file holds it.
    pub fn to_bytes(self) -> [u8; 13] {
        let mut bytes = [0; 13];
        bytes[0] = self.operator as u8;
        bytes[1..5].copy_from_slice(&self.dim.to_le_bytes());
        bytes[5..9].copy_from_slice(&self.parameter.to_le_bytes());
        bytes[9..].copy_from_slice(&Self::RULE_REVISION.to_le_bytes());
        bytes
    }

    /// The operator.
    pub fn operator(self) -> Operator {
        self.operator
    }

    /// Coordinates in a vector.
    pub fn dim(self) -> usize {
        self.dim as usize
    }

    /// The bins, sectors or scale.
    pub fn parameter(self) -> u32 {
        self.parameter
    }

    /// Symbols in a row: one per coordinate, or per pair for phase.
    pub fn units_per_row(self) -> usize {
        self.dim() / self.coordinates_per_unit()
    }

    /// Bytes in a packed row.
    pub fn bytes_per_vector(self) -> usize {
        (self.units_per_row() * self.bits_per_unit()).div_ceil(8)
    }

    /// For quant, the magnitude at which the last bin would end.
    pub fn max_magnitude(self) -> Option<f32> {
        (self.operator == Operator::Quant).then(|| self.quant_range())
    }

    pub(crate) fn coordinates_per_unit(self) -> usize {
        match self.operator {
            Operator::Phase => 2,
            Operator::Orbit | Operator::Quant => 1,
        }
    }

    pub(crate) fn quant_range(self) -> f32 {
        (2.0 / f64::from(self.dim).sqrt()) as f32
    }

    pub(crate) fn alphabet(self) -> u32 {
        match self.operator {
            Operator::Orbit => 19,
            Operator::Phase => self.parameter,
            Operator::Quant => 2 * self.parameter,
        }
    }

    pub(crate) fn bits_per_unit(self) -> usize {
        match self.operator {
            Operator::Phase if self.parameter <= 16 => 4,
            Operator::Phase | Operator::Orbit => 8,
            Operator::Quant => self.alphabet().next_power_of_two().ilog2() as usize,
        }
    }
}

impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (operator, name) = (self.operator.name(), self.operator.parameter_name());
        write!(
            out,
            "{operator}(dim={}, {name}={})",
            self.dim, self.parameter
        )
    }
}

impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Config", 4)?;
        object.serialize_field("operator", self.operator.name())?;
        object.serialize_field("dim", &self.dim)?;
        object.serialize_field(self.operator.parameter_name(), &self.parameter)?;
        object.serialize_field("rule_revision", &Self::RULE_REVISION)?;
        object.end()
    }
}
