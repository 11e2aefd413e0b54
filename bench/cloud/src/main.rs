//! Times `.sec` and its peers for `scripts/bench`.
//!
//! - `trips SIMD FILE CODEC...` prints, as JSON, each codec's size and costs on the cloud in FILE.
//! - `convert IN OUT` converts between LAS and LAZ with the `laz` crate, on every core.

mod cloud;

use anyhow::{Result, bail};
use cloud::{Cloud, Trip};
use serde_json::json;
use tercet_bench_timing::one_copy;
use tercet_cloud::WriteOptions;
use tercet_cloud_io::{Input, Job, Output};

fn trip(cloud: &Cloud, codec: &str) -> Result<Trip> {
    let mut options = WriteOptions::default();
    match codec {
        "laz" => return cloud.laz(1),
        "laz, two threads" => return cloud.laz(2),
        "pcodec" => return cloud.pcodec(),
        "zstd" => return cloud.zstd(),
        "sec" => {}
        "sec, two threads" => options.threads = 2,
        "--fast" => options.fast = true,
        "--any-order" => options.any_order = true,
        "--precision" => (options.precision, options.any_order) = (Some(0.001), true),
        _ => bail!("there is no codec {codec:?}"),
    }
    cloud.sec(options)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["trips", simd, path, codecs @ ..] => {
            tercet_cloud::hold_simd(simd)?;
            let cloud = Cloud::read(path)?;
            let mut trips = json!({"copy": one_copy(&cloud.records)});
            for codec in codecs {
                trips[codec] = json!(trip(&cloud, codec)?);
            }
            println!("{trips}");
        }
        ["convert", input, output] => {
            let job = Job::with_threads(std::thread::available_parallelism()?.get());
            job.convert([Input::path(input)], Output::path(output))?;
        }
        _ => bail!("run this through scripts/bench"),
    }
    Ok(())
}
