//! Times the library on the inputs that `library.py` wrote to the working folder, and prints JSON.
//!
//! Usage: `tercet-bench-semq`, through `scripts/bench`.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Read;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};
use tercet_bench_timing::{cost, one_copy};
use tercet_semq::{Codec, Encoding, Engine, Ids, Manifest, SimdLevel};

fn floats(path: &str) -> Result<Vec<f32>> {
    let mut file = File::open(path)?;
    let mut values = vec![0.0; file.metadata()?.len() as usize / 4];
    file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn ids(rows: usize) -> Ids {
    match fs::read_to_string("ids.txt") {
        Ok(text) => text.lines().collect(),
        Err(_) => (0..rows as u64).collect::<Vec<_>>().into(),
    }
}

fn load(name: &str) -> Result<Encoding> {
    Ok(Encoding::from_bytes(&fs::read(format!("{name}.semq"))?)?)
}

fn engines() -> Vec<(&'static str, Engine)> {
    let on =
        |threads: usize| Engine::new().with_threads(NonZeroUsize::MIN.saturating_add(threads - 1));
    let mut engines = vec![("one thread", on(1)), ("two threads", on(2))];
    let mut levels = SimdLevel::available().into_iter();
    let avx2 = levels.find(|level| level.name() == "avx2");
    engines.extend(avx2.map(|level| ("avx2", on(1).with_simd(level))));
    engines
}

fn main() -> Result<()> {
    let (file, state) = (fs::read("reference.semq")?, load("reference")?);
    let (candidate, halves) = (load("candidate")?, [load("half-0")?, load("half-1")?]);
    let mut vectors = floats("reference.f32")?;
    let (ids, manifest) = (ids(state.len()), Manifest::new());

    let mut costs = json!({});
    for (name, engine) in engines() {
        let codec = Codec::new(state.config())?.with_engine(engine.clone());
        let encode = || codec.encode(&vectors, &ids, &manifest).unwrap();
        ensure!(encode() == state, "the state differs from the peer's");
        costs[name] = json!({
            "encode": cost(encode),
            "load": cost(|| Encoding::load_with(&file, &engine).unwrap()),
            "diff": cost(|| state.diff_with(&candidate, &engine).unwrap()),
            "decode": cost(|| codec.decode(&state).unwrap()),
            "unpack": cost(|| codec.unpack(&state).unwrap()),
            "concat": cost(|| halves[0].concat_with(&halves[1..], &engine).unwrap()),
        });
    }
    let codec = Codec::new(state.config())?.with_engine(engines().remove(0).1);
    let mut packed = state.rows().to_vec();
    let mut symbols = codec.unpack(&state)?;
    costs["limits"] = json!({
        "kernel": cost(|| codec.encode_rows(&vectors, &mut packed).unwrap()),
        "sha256": cost(|| Sha256::digest(black_box(&file))),
        "copy": one_copy(&file),
        "store floats": cost(|| black_box(&mut vectors).fill(1.5)),
        "store symbols": cost(|| black_box(&mut symbols).fill(1)),
    });
    println!("{costs}");
    Ok(())
}
