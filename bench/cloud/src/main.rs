//! Prints Markdown tables of `.sec` beside its peers: `tercet-bench-cloud TABLE FILE...`.

mod cloud;

use std::{io::Write, path::Path};

use anyhow::{Result, bail};
use cloud::{Cloud, Trip};
use tercet_cloud::{Coordinates, Schema, WriteOptions};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [table, paths @ ..] = &arguments[..] else {
        bail!("name a table and some files")
    };
    if let ("millimetres", [path]) = (table.as_str(), paths) {
        return millimetres(Path::new(path));
    }
    let clouds = paths
        .iter()
        .map(|path| Cloud::read(Path::new(path)))
        .collect::<Result<Vec<_>>>()?;
    match table.as_str() {
        "laz" => beside_laz(&clouds),
        "threads" => on_two_threads(&clouds),
        "options" => options(&clouds),
        "shuffled" => {
            let shuffle = |cloud: &Cloud| {
                let mut rows = cloud.rows();
                fastrand::Rng::with_seed(1).shuffle(&mut rows);
                cloud.with(rows)
            };
            plain(&clouds.iter().map(shuffle).collect::<Vec<_>>())
        }
        "plain" => plain(&clouds),
        "floats" => floats(&clouds),
        "positions" => clouds.iter().try_for_each(positions),
        _ => bail!("there is no table {table:?}"),
    }
}

/// Prints a row of figures for each cloud, and their geometric means.
fn print_table<const N: usize>(
    clouds: &[Cloud],
    heads: [&str; N],
    row: impl Fn(&Cloud) -> Result<[f64; N]>,
) -> Result<()> {
    let print_row = |name: &str, figures: [f64; N]| {
        let digits = |figure: f64| {
            if figure < 2.0 {
                2
            } else {
                usize::from(figure < 100.0)
            }
        };
        println!(
            "| {name} | {} |",
            figures.map(|f| format!("{f:.*}", digits(f))).join(" | ")
        );
    };
    println!(
        "| File | {} |\n|---|{}",
        heads.join(" | "),
        "--:|".repeat(N)
    );
    let mut logs = [0.0; N];
    for cloud in clouds {
        let figures = row(cloud)?;
        print_row(&cloud.name, figures);
        logs.iter_mut()
            .zip(figures)
            .for_each(|(sum, figure)| *sum += figure.ln());
    }
    print_row(
        "**Geometric mean**",
        logs.map(|sum| (sum / clouds.len() as f64).exp()),
    );
    Ok(())
}

/// Size as a fraction of `bytes`, then how many times faster than `peer` each way.
fn ratios(trip: Trip, bytes: usize, peer: Trip) -> [f64; 3] {
    [
        trip.bytes as f64 / bytes as f64,
        peer.encode / trip.encode,
        peer.decode / trip.decode,
    ]
}

fn millions_a_second(cloud: &Cloud, seconds: f64) -> f64 {
    cloud.count() as f64 / seconds / 1e6
}

fn bits_a_point(cloud: &Cloud, bytes: usize) -> f64 {
    bytes as f64 * 8.0 / cloud.count() as f64
}

/// The LAZ file as it came, or the `laz` crate's output if that is smaller, as it is for COPC.
fn laz_bytes(cloud: &Cloud, laz: Trip) -> usize {
    cloud.file_bytes.min(laz.bytes)
}

fn beside_laz(clouds: &[Cloud]) -> Result<()> {
    let heads = [
        "LAZ bits/point",
        "Size",
        "Encode",
        "Decode",
        "Encode, Mpoints/s",
        "Decode, Mpoints/s",
        "pcodec size",
        "pcodec encode",
        "pcodec decode",
    ];
    print_table(clouds, heads, |cloud| {
        let (laz, sec) = (cloud.laz(1)?, cloud.sec(WriteOptions::default())?);
        let bytes = laz_bytes(cloud, laz);
        let ([size, encode, decode], [a, b, c]) =
            (ratios(sec, bytes, laz), ratios(cloud.pcodec()?, bytes, laz));
        let [encoded, decoded] =
            [sec.encode, sec.decode].map(|seconds| millions_a_second(cloud, seconds));
        Ok([
            bits_a_point(cloud, bytes),
            size,
            encode,
            decode,
            encoded,
            decoded,
            a,
            b,
            c,
        ])
    })
}

fn on_two_threads(clouds: &[Cloud]) -> Result<()> {
    print_table(
        clouds,
        ["Encode", "Decode", "Encode, Mpoints/s", "Decode, Mpoints/s"],
        |cloud| {
            let (laz, sec) = (
                cloud.laz(2)?,
                cloud.sec(WriteOptions {
                    threads: 2,
                    ..WriteOptions::default()
                })?,
            );
            let [_, encode, decode] = ratios(sec, laz.bytes, laz);
            Ok([
                encode,
                decode,
                millions_a_second(cloud, sec.encode),
                millions_a_second(cloud, sec.decode),
            ])
        },
    )
}

fn options(clouds: &[Cloud]) -> Result<()> {
    print_table(
        clouds,
        [
            "`--any-order` size",
            "encode",
            "decode",
            "`--fast` size",
            "encode",
            "decode",
        ],
        |cloud| {
            let laz = cloud.laz(1)?;
            let with = |options| {
                cloud
                    .sec(options)
                    .map(|sec| ratios(sec, laz_bytes(cloud, laz), laz))
            };
            let [a, b, c] = with(WriteOptions {
                any_order: true,
                ..WriteOptions::default()
            })?;
            let [d, e, f] = with(WriteOptions {
                fast: true,
                ..WriteOptions::default()
            })?;
            Ok([a, b, c, d, e, f])
        },
    )
}

/// For clouds that are in no LAZ file.
fn plain(clouds: &[Cloud]) -> Result<()> {
    print_table(clouds, ["Points", "Size", "Encode", "Decode"], |cloud| {
        let laz = cloud.laz(1)?;
        let [size, encode, decode] = ratios(cloud.sec(WriteOptions::default())?, laz.bytes, laz);
        Ok([cloud.count() as f64, size, encode, decode])
    })
}

fn floats(clouds: &[Cloud]) -> Result<()> {
    let heads = [
        "pcodec bits/point",
        "zstd -3",
        ".sec",
        "Size / better peer",
        "Encode / pcodec",
        "Decode / pcodec",
        "Encode, ms",
        "Decode, ms",
    ];
    print_table(clouds, heads, |cloud| {
        let (pcodec, zstd, sec) = (
            cloud.pcodec()?,
            cloud.zstd()?,
            cloud.sec(WriteOptions::default())?,
        );
        let [a, b, c] = [pcodec, zstd, sec].map(|trip| bits_a_point(cloud, trip.bytes));
        let [size, encode, decode] = ratios(sec, pcodec.bytes.min(zstd.bytes), pcodec);
        Ok([
            a,
            b,
            c,
            size,
            encode,
            decode,
            sec.encode * 1e3,
            sec.decode * 1e3,
        ])
    })
}

/// The real coordinates as `f64`, for `draco.py`.
fn positions(cloud: &Cloud) -> Result<()> {
    let points = cloud.columns();
    let numbers = (0..points.len()).flat_map(|row| points.position(&cloud.schema, row));
    Ok(std::io::stdout().write_all(&Vec::from_iter(numbers.flat_map(f64::to_le_bytes)))?)
}

/// Bytes and seconds for bare `f32` coordinates with `--precision 0.001 --any-order`, for `draco.py`.
fn millimetres(path: &Path) -> Result<()> {
    let (schema, records) = (
        Schema::new(Coordinates::F32, Vec::new()),
        std::fs::read(path)?,
    );
    let cloud = Cloud {
        name: path.display().to_string(),
        schema,
        records,
        file_bytes: 0,
    };
    let sec = cloud.sec(WriteOptions {
        precision: Some(0.001),
        any_order: true,
        ..WriteOptions::default()
    })?;
    println!("{} {} {}", sec.bytes, sec.encode, sec.decode);
    Ok(())
}
