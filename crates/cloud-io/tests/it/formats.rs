//! What the tests of the formats other than LAS share.

use std::io::Cursor;

use tercet_cloud::{Column, Coordinates, Error, Points, Result, Schema, Type, Values};
use tercet_cloud_io::{Format, Input, Job, Memory, Output};

use crate::support::load;

pub fn input(bytes: impl AsRef<[u8]>, format: &str) -> Input {
    Input::stream("input", Cursor::new(bytes.as_ref().to_vec()))
        .with_format(Some(format.parse().unwrap()))
}

pub fn read(bytes: impl AsRef<[u8]>, format: &str) -> (Schema, Points) {
    load(input(bytes, format)).unwrap()
}

pub fn read_error(bytes: impl AsRef<[u8]>, format: &str) -> Error {
    load(input(bytes, format)).unwrap_err()
}

fn output<'a>(bytes: &'a mut Vec<u8>, format: &str) -> Output<'a> {
    Output::stream("output", bytes).with_format(Some(format.parse::<Format>().unwrap()))
}

pub fn convert_with(job: Job, bytes: impl AsRef<[u8]>, from: &str, to: &str) -> Result<Vec<u8>> {
    let mut converted = Vec::new();
    job.convert([input(bytes, from)], output(&mut converted, to))?;
    Ok(converted)
}

/// Converts `bytes` from each format to the next.
pub fn chain(bytes: impl AsRef<[u8]>, formats: &[&str]) -> Vec<u8> {
    formats
        .windows(2)
        .fold(bytes.as_ref().to_vec(), |bytes, pair| {
            convert_with(Job::with_threads(2), bytes, pair[0], pair[1]).unwrap()
        })
}

pub fn accepting_loss() -> Job<'static> {
    Job {
        accept_loss: true,
        ..Job::default()
    }
}

pub fn write(schema: &Schema, points: &Points, format: &str) -> Result<Vec<u8>> {
    let (mut bytes, mut source) = (Vec::new(), Memory::new(schema.clone(), points, Vec::new())?);
    Job::with_threads(2).write(&mut source, output(&mut bytes, format))?;
    Ok(bytes)
}

pub fn names(schema: &Schema) -> Vec<&str> {
    schema
        .columns
        .iter()
        .map(|column| column.name.as_str())
        .collect()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// `f32` points with a column of each of `kinds`: random bits, but only the usual NaN.
pub fn noise(count: usize, kinds: &[Type]) -> (Schema, Points) {
    let columns = kinds
        .iter()
        .map(|&kind| Column::new(format!("a_{kind}"), kind));
    let schema = Schema::new(Coordinates::F32, columns.collect());
    let (mut points, mut random) = (Points::new(&schema), fastrand::Rng::with_seed(1));
    points.resize(count);
    for values in points.iter_mut() {
        random.fill(values.as_bytes_mut());
        match values {
            Values::F32(floats) => floats
                .iter_mut()
                .filter(|n| n.is_nan())
                .for_each(|n| *n = f32::NAN),
            Values::F64(floats) => floats
                .iter_mut()
                .filter(|n| n.is_nan())
                .for_each(|n| *n = f64::NAN),
            _ => {}
        }
    }
    (schema, points)
}

/// Damages `file` in seeded ways. Each result must be refused, or be read and written back.
pub fn mutate(file: &[u8], format: &str) {
    const WORDS: [&str; 9] = [
        "0",
        "-1",
        "4294967295",
        "18446744073709551615",
        "99999999999999999999999",
        " ",
        "\n",
        "\"",
        "nan",
    ];
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let mut bytes = file.to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            let span = at..bytes.len().min(at + random.usize(..4));
            match random.u8(..8) {
                0 => bytes.truncate(at + 1),
                1..4 => bytes[at] ^= 1 << random.u8(..8),
                4 => drop(bytes.splice(
                    span,
                    file[random.usize(..file.len())..].iter().copied().take(12),
                )),
                _ => drop(bytes.splice(span, random.choice(WORDS).unwrap().bytes())),
            }
        }
        match load(input(&bytes, format)) {
            Ok((_, points)) => {
                let again = convert_with(Job::default(), &bytes, format, format)
                    .and_then(|again| load(input(again, format)));
                let count = again
                    .map(|(_, again)| again.len())
                    .map_err(|error| error.to_string());
                assert_eq!(count, Ok(points.len()), "{:?}", text(&bytes));
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 400 / 20, "the damage should reach the parser");
}
