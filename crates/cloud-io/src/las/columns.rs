//! The fields of a point record as columns, under the names that laspy uses.

use tercet_cloud::{BitField, Column, MAX_COLUMNS, Role, Scaling, Type};

use super::header::{EXTRA_BYTES, Header, field, set_field, text};
use crate::fields::Names;

pub(crate) const WAVEFORM_OFFSET: &str = "wavepacket_offset";
pub(super) const NAME_BYTES: usize = 32;

const XYZ_BYTES: usize = 12;
const DESCRIPTOR_BYTES: usize = 192;
/// The extra-byte data types 1 to 10.
const EXTRA_TYPES: [Type; 10] = [
    Type::U8,
    Type::I8,
    Type::U16,
    Type::I16,
    Type::U32,
    Type::I32,
    Type::U64,
    Type::I64,
    Type::F32,
    Type::F64,
];
const HAS_SCALE: u8 = 1 << 3;
const HAS_OFFSET: u8 = 1 << 4;
const SCALE_AT: usize = 112;
const OFFSET_AT: usize = 136;

fn plain(name: &str, kind: Type, role: Role) -> Column {
    Column::new(name, kind).with_role(role)
}

/// A byte of fields with the given widths, from the lowest bit up.
fn packed(name: &str, role: Role, widths: &[(&str, u8)]) -> Column {
    let mut shift = 0;
    let place = |&(name, bits): &(&str, u8)| {
        shift += bits;
        BitField {
            name: name.into(),
            shift: shift - bits,
            bits,
        }
    };
    Column {
        fields: widths.iter().map(place).collect(),
        ..plain(name, Type::U8, role)
    }
}

/// The columns of point format 0 to 10.
pub(super) fn standard(format: u8) -> Vec<Column> {
    let other = |name, kind| Column::new(name, kind);
    let mut columns = vec![plain("intensity", Type::U16, Role::Intensity)];
    if format < 6 {
        columns.extend([
            packed(
                "bit_fields",
                Role::Returns3,
                &[
                    ("return_number", 3),
                    ("number_of_returns", 3),
                    ("scan_direction_flag", 1),
                    ("edge_of_flight_line", 1),
                ],
            ),
            packed(
                "raw_classification",
                Role::Class,
                &[
                    ("classification", 5),
                    ("synthetic", 1),
                    ("key_point", 1),
                    ("withheld", 1),
                ],
            ),
            plain("scan_angle_rank", Type::I8, Role::ScanAngle),
            other("user_data", Type::U8),
        ]);
    } else {
        columns.extend([
            packed(
                "bit_fields",
                Role::Returns4,
                &[("return_number", 4), ("number_of_returns", 4)],
            ),
            packed(
                "classification_flags",
                Role::Other,
                &[
                    ("synthetic", 1),
                    ("key_point", 1),
                    ("withheld", 1),
                    ("overlap", 1),
                    ("scanner_channel", 2),
                    ("scan_direction_flag", 1),
                    ("edge_of_flight_line", 1),
                ],
            ),
            plain("classification", Type::U8, Role::Class),
            other("user_data", Type::U8),
            plain("scan_angle", Type::I16, Role::ScanAngle),
        ]);
    }
    columns.push(other("point_source_id", Type::U16));
    if !matches!(format, 0 | 2) {
        columns.push(plain("gps_time", Type::F64, Role::Time));
    }
    if matches!(format, 2 | 3 | 5 | 7 | 8 | 10) {
        columns.extend(["red", "green", "blue"].map(|name| Column::named(name, Type::U16)));
    }
    if matches!(format, 8 | 10) {
        columns.push(plain("nir", Type::U16, Role::Infrared));
    }
    if matches!(format, 4 | 5 | 9 | 10) {
        columns.extend([
            other("wavepacket_index", Type::U8),
            other(WAVEFORM_OFFSET, Type::U64),
            other("wavepacket_size", Type::U32),
        ]);
        columns.extend(
            ["return_point_wave_location", "x_t", "y_t", "z_t"].map(|name| other(name, Type::F32)),
        );
    }
    columns
}

pub(super) fn record_size(columns: &[Column]) -> usize {
    XYZ_BYTES
        + columns
            .iter()
            .map(|column| column.kind.size())
            .sum::<usize>()
}

/// The size of a record without extra bytes, if the format exists.
pub(super) fn standard_size(format: u8) -> Option<usize> {
    (format <= 10).then(|| record_size(&standard(format)))
}

/// Columns that cover every byte of a record: typed as far as the header describes them.
pub(super) fn of(header: &Header) -> Vec<Column> {
    let mut columns = standard(header.point_format());
    let mut names = names_in(&columns);
    let mut room = header.record_size() - record_size(&columns);
    let descriptors = header
        .vlrs(EXTRA_BYTES)
        .flat_map(|vlr| vlr.as_chunks::<DESCRIPTOR_BYTES>().0);
    for column in descriptors.map_while(described).flatten().take(MAX_COLUMNS) {
        let Some(left) = room.checked_sub(column.kind.size()) else {
            break;
        };
        room = left;
        columns.push(Column {
            name: names.claim(&column.name),
            ..column
        });
    }
    // Single bytes model best, but a schema has room for only so many columns.
    let words = if room > 512 { room / 8 } else { 0 };
    let kinds = std::iter::repeat_n(Type::U64, words)
        .chain(std::iter::repeat_n(Type::U8, room - 8 * words));
    columns.extend(
        kinds
            .enumerate()
            .map(|(n, kind)| Column::new(names.claim(&format!("extra_bytes_{n}")), kind)),
    );
    columns
}

/// The columns of one extra-bytes descriptor, unless its type is unknown.
fn described(descriptor: &[u8; DESCRIPTOR_BYTES]) -> Option<Vec<Column>> {
    let (code, options, name) = (
        usize::from(descriptor[2]),
        descriptor[3],
        text(&descriptor[4..][..NAME_BYTES]),
    );
    let (kind, count, options) = match code {
        // Untyped: the options byte is the length.
        0 => (Type::U8, options.into(), 0),
        // 11 to 30 are pairs and triples, deprecated but in use.
        1..=30 => (EXTRA_TYPES[(code - 1) % 10], (code - 1) / 10 + 1, options),
        _ => return None,
    };
    let member = |n: usize| {
        let number = |flag: u8, at: usize| {
            (options & flag != 0).then(|| field::<f64>(descriptor, at + 8 * n))
        };
        let scaling = Scaling {
            scale: number(HAS_SCALE, SCALE_AT).unwrap_or(1.0),
            offset: number(HAS_OFFSET, OFFSET_AT).unwrap_or(0.0),
        };
        let is_usable = scaling.scale.is_normal()
            && scaling.offset.is_finite()
            && (scaling.scale, scaling.offset) != (1.0, 0.0);
        let name = if count == 1 {
            name.clone()
        } else {
            format!("{name}_{n}")
        };
        Column {
            scaling: is_usable.then_some(scaling),
            ..Column::new(name, kind)
        }
    };
    Some((0..count).map(member).collect())
}

/// The extra-bytes descriptor of `column`, whose name fits.
pub(super) fn descriptor(column: &Column) -> [u8; DESCRIPTOR_BYTES] {
    let mut descriptor = [0; DESCRIPTOR_BYTES];
    descriptor[2] = EXTRA_TYPES
        .iter()
        .take_while(|&&kind| kind != column.kind)
        .count() as u8
        + 1;
    descriptor[4..][..column.name.len()].copy_from_slice(column.name.as_bytes());
    if let Some(Scaling { scale, offset }) = column.scaling {
        descriptor[3] = HAS_SCALE | HAS_OFFSET;
        set_field(&mut descriptor, SCALE_AT, scale);
        set_field(&mut descriptor, OFFSET_AT, offset);
    }
    descriptor
}

/// The names in use in a record.
pub(super) fn names_in(columns: &[Column]) -> Names {
    let fields = columns.iter().flat_map(|column| &column.fields);
    let names = columns.iter().map(|column| column.name.as_str());
    let names = names.chain(fields.map(|field| field.name.as_str()));
    Names::taken(names.chain(["", "x", "y", "z", "X", "Y", "Z"]))
}
