//! Prints the least seconds that encoding takes, and the state's id.
//!
//! Usage, as for encode.c and go/: `PROGRAM VECTORS.f32 DIM THREADS REPEATS`

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::time::Instant;

use tercet_semq::{Codec, Config, Engine, Manifest};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, dim, threads, repeats] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("run this through bench/bindings/run".into());
    };
    let mut file = File::open(path)?;
    let mut vectors = vec![0_f32; file.metadata()?.len() as usize / 4];
    file.read_exact(bytemuck::cast_slice_mut(&mut vectors))?;
    let engine = Engine::new().with_threads(threads.parse()?);
    let codec = Codec::new(Config::quant(dim.parse()?, 4)?)?.with_engine(engine);
    let ids: Vec<u64> = (0..(vectors.len() / codec.config().dim()) as u64).collect();

    let (mut best, mut id) = (f64::INFINITY, String::new());
    for _ in 0..repeats.parse()? {
        let start = Instant::now();
        let state = codec.encode(&vectors, &ids[..], &Manifest::new())?;
        best = best.min(start.elapsed().as_secs_f64());
        id = state.state_id().to_string();
    }
    println!("{best} {id}");
    Ok(())
}
