//! An array's header as the fields and the shape of a cloud.

use tercet_cloud::{Error, ErrorKind, MAX_COLUMNS, Result, Type};
use tercet_files::npy::{self, Dtype, Header, Member};

use crate::fields::{Encoding, Field, check_field_count, unnamed};

/// Room for any shape that is written.
const SHAPE_BYTES: usize = 40;

pub(super) fn fault(error: npy::Error) -> Error {
    let kind = match error {
        npy::Error::Io(error) => return error.into(),
        npy::Error::NotNpy => ErrorKind::WrongFormat,
        npy::Error::Version(_) => ErrorKind::Unsupported,
        npy::Error::Damaged => ErrorKind::Corrupt,
    };
    Error::new(kind, error.to_string())
}

fn product(lengths: &[u64]) -> Result<u64> {
    let product = (lengths.iter()).try_fold(1u64, |product, &length| product.checked_mul(length));
    product.ok_or_else(|| fault(npy::Error::Damaged))
}

/// NumPy's code without a byte order, such as `u2`.
fn code(kind: Type) -> String {
    format!("{}{}", &kind.name()[..1], kind.size())
}

fn parse_type(written: &str) -> Result<Type> {
    let name = written
        .trim_start_matches(['<', '>', '|', '='])
        .replace("b1", "u1");
    let kind = Type::ALL.into_iter().find(|&kind| code(kind) == name);
    kind.ok_or_else(|| {
        Error::unsupported(format!(
            "the type {written:.20?} is not an integer, float32 or float64"
        ))
    })
}

/// The fields of a matrix, which are its last axis.
fn matrix_fields(code: &str, shape: &[u64]) -> Result<Vec<Field>> {
    const MOST: u64 = 3 + MAX_COLUMNS as u64;
    let &[_, .., count @ 3..=MOST] = shape else {
        return Err(Error::unsupported(format!(
            "the array has shape {shape:?}, not (points, 3 to {MOST}); it may need transposing"
        )));
    };
    let (kind, count) = (parse_type(code)?, count as usize);
    let field = |index| Field::new(unnamed(index, count), kind);
    Ok((0..count).map(field).collect())
}

fn record_fields(members: &[Member]) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    for Member { name, code, shape } in members {
        let padding = code.strip_prefix("|V").filter(|_| name.is_empty());
        let (kind, count) = match padding.and_then(|bytes| bytes.parse().ok()) {
            Some(bytes) => (Type::U8, bytes),
            None => (parse_type(code)?, product(shape)?),
        };
        check_field_count(count.saturating_add(fields.len() as u64))?;
        fields.extend(Field::array(name, kind, count as usize));
    }
    Ok(fields)
}

fn byte_order(dtype: &Dtype) -> Result<Encoding> {
    let has = |mark: char| match dtype {
        Dtype::Plain(code) => code.starts_with(mark),
        Dtype::Record(members) => members.iter().any(|member| member.code.starts_with(mark)),
    };
    match (has('>'), has('<') || has('=')) {
        (true, true) => Err(Error::unsupported("the fields differ in byte order")),
        (true, false) => Ok(Encoding::BigEndian),
        (false, _) => Ok(Encoding::LittleEndian),
    }
}

pub(super) struct Array {
    dtype: Dtype,
    pub fields: Vec<Field>,
    /// The lengths of the axes that count points.
    pub shape: Vec<u64>,
    pub points: u64,
    pub encoding: Encoding,
    /// Whether all of one field comes before the next.
    pub by_field: bool,
}

impl Array {
    /// A matrix if that loses no name or type, and otherwise records.
    pub fn new(fields: &[Field]) -> Self {
        let is_usual = |(index, field): (usize, &Field)| {
            field.kind == fields[0].kind && field.name == unnamed(index, fields.len())
        };
        let member = |field: &Field| Member {
            name: field.name.clone(),
            code: format!("<{}", code(field.kind)),
            shape: Vec::new(),
        };
        Self {
            dtype: match fields.iter().enumerate().all(is_usual) {
                true => Dtype::Plain(member(&fields[0]).code),
                false => Dtype::Record(fields.iter().map(member).collect()),
            },
            fields: fields.to_vec(),
            shape: Vec::new(),
            points: 0,
            encoding: Encoding::LittleEndian,
            by_field: false,
        }
    }

    pub fn of(header: Header) -> Result<Self> {
        let mut shape = header.shape;
        let (fields, is_matrix) = match &header.dtype {
            Dtype::Plain(code) => (matrix_fields(code, &shape)?, true),
            Dtype::Record(members) => (record_fields(members)?, false),
        };
        shape.truncate(shape.len() - usize::from(is_matrix));
        if header.fortran_order && shape.len() > 1 {
            return Err(Error::unsupported(
                "the image is in Fortran order; save numpy.ascontiguousarray(array)",
            ));
        }
        Ok(Self {
            fields,
            points: product(&shape)?,
            shape,
            encoding: byte_order(&header.dtype)?,
            by_field: header.fortran_order && is_matrix,
            dtype: header.dtype,
        })
    }

    /// The header of such points in C order. Its length does not depend on `shape`.
    pub fn header(&self, shape: &[u64]) -> Vec<u8> {
        let fields = matches!(self.dtype, Dtype::Plain(_)).then_some(self.fields.len() as u64);
        let header = Header {
            dtype: self.dtype.clone(),
            shape: shape.iter().copied().chain(fields).collect(),
            fortran_order: false,
        };
        header.to_bytes(SHAPE_BYTES)
    }
}
