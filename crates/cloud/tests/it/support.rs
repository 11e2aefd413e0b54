use std::io::Cursor;

use tercet_cloud::*;

pub const UTM: Coordinates = Coordinates::Grid {
    scale: [0.01; 3],
    offset: [500_000.0, 3_900_000.0, 0.0],
};

/// Small chunks and windows, so that a few thousand points cross many borders.
pub fn small() -> WriteOptions {
    WriteOptions {
        chunk_points: 200,
        window_points: 1500,
        ..WriteOptions::default()
    }
}

/// A zigzag scan whose `row` column numbers the points.
pub fn scan(count: usize, coordinates: Coordinates) -> (Schema, Points) {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let columns = [
        ("row", Type::U32),
        ("gps_time", Type::F64),
        ("intensity", Type::U16),
    ];
    let schema = Schema::new(
        coordinates,
        columns.map(|(name, kind)| Column::named(name, kind)).into(),
    );
    let xyz = [0, 1, 2].map(|axis| {
        let index = |row: i32| {
            [(row % 200 - 100).abs() * 90, row * 2, 3000][axis] - 4000 + random.i32(0..40)
        };
        let indices = (0..count as i32).map(index);
        match coordinates {
            Coordinates::Grid { .. } => indices.collect::<Vec<_>>().into(),
            Coordinates::F32 => indices
                .map(|i| i as f32 * 0.010_1)
                .collect::<Vec<_>>()
                .into(),
            Coordinates::F64 => indices
                .map(|i| f64::from(i) * 0.010_1)
                .collect::<Vec<_>>()
                .into(),
        }
    });
    let rows = || 0..count as u32;
    let columns = vec![
        rows().collect::<Vec<_>>().into(),
        rows()
            .map(|row| 1e5 + f64::from(row) / 64.0)
            .collect::<Vec<_>>()
            .into(),
        rows().map(|_| random.u16(..300)).collect::<Vec<_>>().into(),
    ];
    (schema, Points { xyz, columns })
}

pub fn pick(schema: &Schema, points: &Points, rows: &[u32]) -> Points {
    let mut picked = Points::new(schema);
    picked.extend_rows(points, rows);
    picked
}

pub fn shuffled(schema: &Schema, points: &Points) -> Points {
    let mut rows: Vec<u32> = (0..points.len() as u32).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    pick(schema, points, &rows)
}

/// The `row` column of points from [`scan`].
pub fn rows(points: &Points) -> Vec<u32> {
    points.columns[0].as_slice().unwrap().to_vec()
}

pub fn geometry(coordinates: Coordinates, xyz: [Values; 3]) -> (Schema, Points) {
    (
        Schema::new(coordinates, Vec::new()),
        Points {
            xyz,
            columns: Vec::new(),
        },
    )
}

pub fn read(file: &[u8]) -> Result<Points> {
    Ok(decode(file, &ReadOptions::default())?.1)
}

pub fn open(file: &[u8], query: Query) -> Result<IndexedReader<Cursor<&[u8]>>> {
    IndexedReader::open(
        Cursor::new(file),
        &ReadOptions {
            query,
            ..ReadOptions::default()
        },
    )
}

pub fn drain(reader: &mut impl Decode) -> Result<(Points, Vec<Blob>)> {
    let mut points = Points::new(reader.schema());
    let blobs = reader.read_all(&mut points)?;
    Ok((points, blobs))
}

pub fn verify(file: &[u8]) -> Result<Summary> {
    Reader::verify(file, 1, |_| Ok(()))
}

pub fn within(corners: &[f64]) -> Query {
    Query {
        region: Some(Region::box_from(corners).unwrap()),
        time: None,
    }
}

pub fn blob(name: &str, by_row: bool, bytes: Vec<u8>) -> Blob {
    Blob {
        name: name.into(),
        by_row,
        bytes,
    }
}
