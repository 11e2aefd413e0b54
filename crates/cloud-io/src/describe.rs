//! A `.sec` file in plain facts, for people and for JSON.

use serde::Serialize;
use tercet_cloud::{Coordinates, Curve, Decode, IndexedReader, RangeSource, Type};

/// What a `.sec` file holds, and what each part of it costs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    /// The number of points.
    pub points: u64,
    /// The file's length.
    pub bytes: u64,
    /// The file's length in bits per point, if there are points.
    pub bits_per_point: Option<f64>,
    /// Whether the file has a table of contents, as opposed to being a saved stream.
    pub indexed: bool,
    /// The format that the cloud came from.
    pub source: Option<String>,
    /// Whether the points are in their original order.
    pub order_kept: bool,
    /// The step that coordinates were rounded to, if they were.
    pub precision: Option<f64>,
    /// `grid`, `f32` or `f64`.
    pub coordinates: &'static str,
    /// The grid's steps.
    pub scale: Option<[f64; 3]>,
    /// The grid's offsets.
    pub offset: Option<[f64; 3]>,
    /// The least x, y and z of the finite points.
    pub min: Option<[f64; 3]>,
    /// The greatest x, y and z of the finite points.
    pub max: Option<[f64; 3]>,
    /// The first and last time.
    pub time: Option<[f64; 2]>,
    /// The coordinate reference system.
    pub crs: Option<String>,
    /// Points per row of an organised cloud.
    pub width: Option<u32>,
    /// `hilbert` or `morton`.
    pub curve: &'static str,
    /// 3, or 4 if time is part of the curve.
    pub dimension: u8,
    /// The least of 10, 16, 21 and 32 bits that holds the extent.
    pub bit_depth: u8,
    /// The number of chunks of points.
    pub chunks: u32,
    /// The number of windows.
    pub windows: u64,
    /// The number of frame ends.
    pub frames: u64,
    /// The cost of x, y and z.
    pub geometry: Share,
    /// The cost of each column.
    pub columns: Vec<Share>,
    /// The cost of the point order, the blobs, and the headers and index.
    pub overhead: [Share; 3],
}

/// One part of a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    /// The column's name, or what the part is.
    pub name: String,
    /// The type of the numbers, for a column.
    #[serde(rename = "type")]
    pub kind: Option<&'static str>,
    /// The bit fields packed into the column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The part's length.
    pub bytes: u64,
    /// The part's length in bits per point, if there are points.
    pub bits_per_point: Option<f64>,
}

impl Description {
    /// Describes the file that `reader` has open, without reading any more of it.
    pub fn of(reader: &IndexedReader<impl RangeSource>) -> Self {
        let (profile, summary) = (reader.profile(), reader.summary());
        let schema = &profile.schema;
        let bits =
            |bytes: u64| (summary.points > 0).then(|| bytes as f64 * 8.0 / summary.points as f64);
        let share = |name: &str, kind: Option<Type>, bytes| Share {
            name: name.into(),
            kind: kind.map(Type::name),
            fields: Vec::new(),
            bytes,
            bits_per_point: bits(bytes),
        };
        let columns = schema
            .columns
            .iter()
            .zip(&summary.column_bytes)
            .map(|(column, &bytes)| Share {
                fields: column
                    .fields
                    .iter()
                    .map(|field| field.name.clone())
                    .collect(),
                ..share(&column.name, Some(column.kind), bytes)
            });
        let counted = [
            summary.geometry_bytes,
            summary.order_bytes,
            summary.blob_bytes,
        ];
        let framing = counted
            .iter()
            .chain(&summary.column_bytes)
            .fold(reader.size(), |rest, &bytes| rest.saturating_sub(bytes));
        let (coordinates, scale, offset) = match schema.coordinates {
            Coordinates::Grid { scale, offset } => ("grid", Some(scale), Some(offset)),
            floats => (floats.kind().name(), None, None),
        };
        let bounds = Some(summary.bounds).filter(|bounds| !bounds[0].is_empty());
        Self {
            points: summary.points,
            bytes: reader.size(),
            bits_per_point: bits(reader.size()),
            indexed: reader.has_toc(),
            source: schema.origin.as_ref().map(|origin| origin.format.clone()),
            order_kept: !profile.any_order,
            precision: profile.precision,
            coordinates,
            scale,
            offset,
            min: bounds.map(|bounds| bounds.map(|range| range.min)),
            max: bounds.map(|bounds| bounds.map(|range| range.max)),
            time: (!summary.time.is_empty()).then_some([summary.time.min, summary.time.max]),
            crs: schema.crs.clone(),
            width: schema.width,
            curve: match profile.curve {
                Curve::Hilbert => "hilbert",
                Curve::Morton => "morton",
            },
            dimension: profile.dimension,
            bit_depth: summary.bit_depth,
            chunks: summary.chunks,
            windows: summary.windows,
            frames: summary.frames,
            geometry: share(
                "xyz",
                Some(schema.coordinates.kind()),
                summary.geometry_bytes,
            ),
            columns: columns.collect(),
            overhead: [
                share("(order)", None, summary.order_bytes),
                share("(blobs)", None, summary.blob_bytes),
                share("(headers and index)", None, framing),
            ],
        }
    }
}
