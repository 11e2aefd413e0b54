//! Times the library on the inputs that `library.py` wrote, and prints seconds as JSON.
//!
//! Usage: `tercet-semq-bench FOLDER DIM SIMD OPERATOR PARAMETER [OPERATION]...`

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Read;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::json;
use sha2::{Digest, Sha256};
use tercet_semq::{Codec, Config, Encoding, Engine, Ids, Manifest, Operator, SimdLevel};

/// The least time of one call among five samples. A quick call is repeated to fill a sample.
fn best<T>(mut call: impl FnMut() -> T) -> f64 {
    let mut sample = || {
        let (start, mut calls) = (Instant::now(), 0);
        loop {
            let _result = black_box(call());
            calls += 1;
            if start.elapsed() > Duration::from_millis(2) {
                return start.elapsed().as_secs_f64() / f64::from(calls);
            }
        }
    };
    (0..5).map(|_| sample()).fold(f64::INFINITY, f64::min)
}

fn floats(path: &Path) -> Result<Vec<f32>> {
    let mut file = File::open(path)?;
    let mut values = vec![0.0; file.metadata()?.len() as usize / 4];
    file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn ids(folder: &Path, rows: usize) -> Ids {
    match fs::read_to_string(folder.join("ids.txt")) {
        Ok(text) => text.lines().collect(),
        Err(_) => (0..rows as u64).collect::<Vec<_>>().into(),
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, dim, simd, operator, parameter, operations @ ..] = &arguments[..] else {
        bail!("run this through bench/semq/run");
    };
    let operator = Operator::ALL
        .into_iter()
        .find(|known| known.name() == operator)
        .context("no such operator")?;
    let simd = (SimdLevel::available().into_iter())
        .find(|level| simd == "best" || level.name() == simd)
        .context("this CPU lacks that level")?;
    let (folder, config) = (
        Path::new(folder),
        Config::new(operator, dim.parse()?, parameter.parse()?)?,
    );
    let vectors = floats(&folder.join("reference.f32"))?;
    let ids = ids(folder, vectors.len() / config.dim());
    let manifest = Manifest::new();

    let file = fs::read(folder.join("reference.semq"))?;
    let load = |name: &str| -> Result<Encoding> {
        Ok(Encoding::load_with(
            &File::open(folder.join(name))?,
            &Engine::new(),
        )?)
    };
    let (state, candidate) = (load("reference.semq")?, load("candidate.semq")?);
    let halves = [load("half-0.semq")?, load("half-1.semq")?];
    let mut packed = state.rows().to_vec();

    let mut times = json!({"sha256": best(|| Sha256::digest(&file))});
    let mut floats = vectors.clone();
    times["fill"] = json!(best(|| black_box(&mut floats).fill(1.5)));
    drop(floats);
    for threads in [1, 2] {
        let engine = Engine::new()
            .with_simd(simd)
            .with_threads(NonZeroUsize::new(threads).context("no threads")?);
        let codec = Codec::new(config)?.with_engine(engine.clone());
        anyhow::ensure!(
            codec.encode(&vectors, &ids, &manifest)? == state,
            "the states differ"
        );
        if threads == 1 {
            times["kernel"] = json!(best(|| codec.encode_rows(&vectors, &mut packed).unwrap()));
        }
        for operation in operations {
            times[operation][threads.to_string()] = json!(match operation.as_str() {
                "encode" => best(|| codec.encode(&vectors, &ids, &manifest).unwrap()),
                "load" => best(|| Encoding::load_with(&file, &engine).unwrap()),
                "diff" => best(|| state.diff_with(&candidate, &engine).unwrap()),
                "decode" => best(|| codec.decode(&state).unwrap()),
                "decode-into" => {
                    let mut out = codec.decode(&state)?;
                    best(|| codec.decode_rows(state.rows(), &mut out).unwrap())
                }
                "unpack" => best(|| codec.unpack(&state).unwrap()),
                "concat" => best(|| halves[0].concat_with(&halves[1..], &engine).unwrap()),
                other => bail!("no operation {other}"),
            });
        }
    }
    println!("{times}");
    Ok(())
}
