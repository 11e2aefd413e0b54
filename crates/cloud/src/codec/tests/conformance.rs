//! The published files in `conformance/cloud`: they regenerate, decode, and use every model.

use std::{fs, io::Cursor, path::PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{clouds, clouds::Cloud, reference::Reference};
use crate::{
    Batch, Blob, Curve, Decode, IndexedReader, Points, Query, ReadOptions, Region, Schema,
    WriteOptions, Writer,
    codec::ChunkDecoder,
    container::chunk::{Chunk, PointChunk},
};

const REFRESH: &str = "TERCET_REGENERATE=1 cargo test -p tercet-cloud --lib conformance";

/// Each case's name, cloud and the options that differ from the default.
fn cases() -> Vec<(&'static str, Cloud, Value)> {
    vec![
        ("empty", clouds::airborne(0), json!({})),
        ("one-point", clouds::airborne(1), json!({})),
        ("airborne", clouds::airborne(8200), json!({})),
        (
            "airborne-windows",
            clouds::airborne(1500),
            json!({"chunk_points": 300, "window_points": 1000}),
        ),
        (
            "airborne-fast",
            clouds::airborne(600),
            json!({"fast": true}),
        ),
        (
            "airborne-4d",
            clouds::airborne(900),
            json!({"dimension": 4, "chunk_points": 250}),
        ),
        (
            "airborne-shuffled",
            clouds::airborne(2100).shuffled(),
            json!({"chunk_points": 1100}),
        ),
        (
            "airborne-riffled",
            clouds::airborne(2100).riffled(),
            json!({}),
        ),
        (
            "airborne-coarse",
            clouds::airborne(500),
            json!({"precision": 0.05}),
        ),
        ("object", clouds::object(2100), json!({})),
        (
            "object-morton",
            clouds::object(2100),
            json!({"any_order": true, "curve": "morton"}),
        ),
        ("curvature", clouds::object(300).with_curvature(), json!({})),
        ("spinning", clouds::spinning(2100, true), json!({})),
        ("depth-frame", clouds::depth_frame(2112), json!({})),
        ("survey", clouds::survey(700), json!({})),
        (
            "survey-rounded",
            clouds::survey(300),
            json!({"precision": 0.01}),
        ),
        ("splats", clouds::splats(400), json!({})),
        ("noise", clouds::noise(100), json!({})),
    ]
}

fn write(schema: &Schema, points: &Points, options: &Value) -> Vec<u8> {
    let default = WriteOptions::default();
    let count =
        |name: &str, usual: usize| options[name].as_u64().map_or(usual, |count| count as usize);
    let options = WriteOptions {
        any_order: options["any_order"] == true,
        fast: options["fast"] == true,
        precision: options["precision"].as_f64(),
        curve: if options["curve"] == "morton" {
            Curve::Morton
        } else {
            Curve::Hilbert
        },
        dimension: count("dimension", 3) as u8,
        chunk_points: count("chunk_points", default.chunk_points),
        window_points: count("window_points", default.window_points),
        ..default
    };
    crate::encode(schema, points, options).unwrap()
}

/// A stream of two frames and a blob.
fn write_stream() -> Vec<u8> {
    let Cloud { schema, points } = clouds::spinning(80, false);
    let mut writer = Writer::stream(Vec::new(), schema, WriteOptions::default()).unwrap();
    for _ in 0..2 {
        writer.write(&points).unwrap();
        writer.end_frame().unwrap();
    }
    writer
        .write_blob(&Blob {
            name: "note".into(),
            by_row: false,
            bytes: b"two frames".to_vec(),
        })
        .unwrap();
    writer.finish().unwrap().0
}

fn read(file: &[u8], region: Option<Region>) -> crate::Result<(Schema, Points)> {
    crate::decode(
        file,
        &ReadOptions {
            query: Query { region, time: None },
            ..ReadOptions::default()
        },
    )
}

fn digest(points: &Points) -> String {
    hex::encode(Sha256::digest(
        Batch::Columns(points).to_records(&mut Vec::new()),
    ))
}

/// What `file` must decode to: `points`, and those of them in the lower half of their box in x.
fn expectation(id: &str, schema: &Schema, points: &Points, options: &Value) -> Value {
    let [x, y, z] = points.bounds(&schema.coordinates);
    let (min, max) = (
        [x.min, y.min, z.min].map(f64::floor),
        [x.min.midpoint(x.max), y.max, z.max].map(f64::ceil),
    );
    let inside = |&row: &u32| {
        (0..3).all(|a| (min[a]..=max[a]).contains(&points.position(schema, row as usize)[a]))
    };
    let mut matches = Points::new(schema);
    matches.extend_rows(
        points,
        &Vec::from_iter((0..points.len() as u32).filter(inside)),
    );
    let query = json!({"min": min, "max": max, "points": matches.len(), "records_sha256": digest(&matches)});
    // Other numbers might not pass through every JSON parser unchanged.
    let is_plain = min.iter().chain(&max).all(|bound| bound.abs() < 1e9);
    json!({
        "id": id, "file": format!("{id}.sec"), "options": options,
        "points": points.len(), "record_bytes": schema.point_size(), "records_sha256": digest(points),
        "queries": Vec::from_iter(is_plain.then_some(query)),
    })
}

fn refusal(id: &str, file: &[u8]) -> Value {
    let error = read(file, None).unwrap_err();
    json!({"id": id, "hex": hex::encode(file), "error": {"kind": format!("{:?}", error.kind()), "offset": error.offset()}})
}

fn generate() -> Vec<(String, Vec<u8>)> {
    let (mut files, mut lines) = (Vec::new(), Vec::new());
    for (id, Cloud { schema, points }, options) in cases() {
        let mut file = write(&schema, &points, &options);
        lines.push(if options["precision"].is_f64() {
            let (schema, rounded) = read(&file, None).unwrap();
            expectation(id, &schema, &rounded, &Value::Null)
        } else if options["any_order"] == true {
            // Points that are in the encoder's order already stay in it.
            let (_, reordered) = read(&file, None).unwrap();
            file = write(&schema, &reordered, &options);
            expectation(id, &schema, &reordered, &options)
        } else {
            expectation(id, &schema, &points, &options)
        });
        files.push((format!("{id}.sec"), file));
    }
    let (stream, mut frames) = (write_stream(), clouds::spinning(80, false));
    frames.points.extend_from(&frames.points.clone(), 0..80);
    lines.push(expectation(
        "stream",
        &frames.schema,
        &frames.points,
        &Value::Null,
    ));
    files.push(("stream.sec".into(), stream));

    let Cloud { schema, points } = clouds::object(4);
    let good = write(&schema, &points, &json!({}));
    let chunk = IndexedReader::open(Cursor::new(&good), &ReadOptions::default())
        .unwrap()
        .chunks()[0]
        .bytes
        .end as usize;
    let flipped = |at: usize| {
        Vec::from_iter(
            good.iter()
                .enumerate()
                .map(|(i, &byte)| byte ^ u8::from(i == at)),
        )
    };
    lines.push(refusal("wrong-magic", &flipped(0)));
    lines.push(refusal("damaged-header", &flipped(20)));
    lines.push(refusal("damaged-chunk", &flipped(chunk - 1)));
    lines.push(refusal("cut-in-a-chunk", &good[..chunk - 1]));
    lines.push(refusal("cut-after-a-chunk", &good[..chunk]));
    files.push((
        "cases.jsonl".into(),
        lines
            .iter()
            .flat_map(|line| format!("{line}\n").into_bytes())
            .collect(),
    ));
    files
}

fn published(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../../conformance/cloud")
        .join(name)
}

fn check_case(case: &Value, file: &[u8]) {
    let id = &case["id"];
    let (schema, points) = read(file, None).unwrap();
    assert_eq!(digest(&points), case["records_sha256"], "{id}");
    if !case["options"].is_null() {
        assert!(write(&schema, &points, &case["options"]) == file, "{id}");
    }
    for query in case["queries"].as_array().unwrap() {
        let corners =
            ["min", "max"].map(|end| [0, 1, 2].map(|axis| query[end][axis].as_f64().unwrap()));
        let (_, points) = read(
            file,
            Some(Region::box_from(corners.as_flattened()).unwrap()),
        )
        .unwrap();
        assert_eq!(digest(&points), query["records_sha256"], "{id}");
    }
}

/// Decodes each chunk with the reference and with the real decoder.
fn check_against(reference: &mut Reference, file: &[u8]) {
    let reader = IndexedReader::open(Cursor::new(file), &ReadOptions::default()).unwrap();
    let schema = reader.profile().stored_schema();
    for info in reader.chunks() {
        let bytes = file[info.bytes.start as usize..info.bytes.end as usize].to_vec();
        let chunk = PointChunk::new(Chunk::parse(0, bytes).unwrap(), reader.profile()).unwrap();
        let (coding, mut points, mut decoder) = (
            chunk.chunk.header.coding(),
            Points::new(&schema),
            ChunkDecoder::default(),
        );
        let wanted = vec![true; schema.columns.len()];
        let positions = decoder
            .decode(
                &schema,
                &coding,
                chunk.len(),
                chunk.streams(),
                &wanted,
                &mut points,
            )
            .unwrap();
        let rows = positions
            .iter()
            .flat_map(|p| p.runs())
            .flat_map(|run| run.rows())
            .map(|row| row as u64)
            .collect();
        assert!(reference.decode(&schema, &coding, chunk.len(), chunk.streams()) == (points, rows));
    }
}

#[test]
fn conformance_files_regenerate_decode_and_use_every_model() {
    if std::env::var_os("TERCET_REGENERATE").is_some() {
        generate()
            .iter()
            .for_each(|(name, bytes)| fs::write(published(name), bytes).unwrap());
    }
    let manifest = fs::read_to_string(published("cases.jsonl")).unwrap();
    let cases = manifest
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases = Vec::from_iter(
        cases.filter_map(|case| Some((fs::read(published(case["file"].as_str()?)).unwrap(), case))),
    );
    // The best comes last, for the other tests of this process.
    for (level, _) in crate::level::available().into_iter().rev() {
        println!("checking {level}");
        crate::hold_simd(level).unwrap();
        for (name, bytes) in generate() {
            assert!(
                fs::read(published(&name)).unwrap() == bytes,
                "{name} differs; if that is meant, run {REFRESH}"
            );
        }
        cases.iter().for_each(|(file, case)| check_case(case, file));
    }

    assert!(crate::hold_simd("mmx").is_err());

    let mut reference = Reference::default();
    cases
        .iter()
        .for_each(|(file, _)| check_against(&mut reference, file));
    let parts = [
        ("flag", 0..5),
        ("order", 0..3),
        ("curve", 0..2),
        ("form", 0..8),
        ("outside the bins", 0..2),
        ("sign lowest", 0..2),
        ("recipe", 0..4),
        ("direct low bits", 0..2),
        ("steps low bits", 0..2),
        ("sequence", 0..3),
        ("predictor", 0..5),
        ("mean by return", 0..2),
        ("inputs", 1..4),
        ("source", 0..8),
        ("precision", 0..3),
        ("states", 4..5),
        ("states", 16..17),
        ("states", 32..33),
    ];
    let parts = parts
        .into_iter()
        .flat_map(|(what, codes)| codes.map(move |code| format!("{what} {code}")));
    assert_eq!(
        Vec::from_iter(parts.filter(|part| !reference.seen.contains(part))),
        [""; 0],
        "no file uses these"
    );
}
