//! The verbs that write a file: `encode`, `concat` and `decode`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tercet_semq::{ErrorKind, Header};
use tercet_semq_io::{Input, blame, decode_to_npy, encode, open_state, open_states};

use super::Work;
use super::input::InputOptions;
use crate::files::Output;
use crate::terminal;

#[derive(Args)]
pub struct Encode {
    /// A file, `-` or a postgresql:// URL; or shards, as files, a folder or a quoted pattern
    #[arg(required = true)]
    vectors: Vec<PathBuf>,

    /// The .semq file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    input: InputOptions,
}

impl Encode {
    pub fn run(self, work: &Work) -> Result<()> {
        let options = self.input.to_encode_options()?;
        let input = Input::Shards(self.input.inputs(&self.vectors)?);
        let mut output =
            Output::create(&self.output, input.files()?.iter().chain(&self.input.ids))?;
        let written = encode(&input, &options, &work.engine)?.write_to(&mut output);
        finish_state(written, output, work)
    }
}

#[derive(Args)]
pub struct Concat {
    /// States with the same config, id kind and manifest
    #[arg(required = true, value_name = "STATE")]
    parts: Vec<PathBuf>,

    /// The .semq file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Concat {
    pub fn run(self, work: &Work) -> Result<()> {
        let mut output = Output::create(&self.output, &self.parts)?;
        let inputs: Vec<_> = self.parts.iter().map(Input::from).collect();
        let states = open_states(&inputs, &work.engine)?;
        let parts: Vec<_> = states.iter().map(Box::as_ref).collect();
        let written = tercet_semq::merge(&parts, &mut output, &work.engine);
        finish_state(written.map_err(|error| blame(error, &inputs)), output, work)
    }
}

#[derive(Args)]
pub struct Decode {
    /// A .semq file
    state: PathBuf,

    /// The .npy file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Decode {
    pub fn run(self, work: &Work) -> Result<()> {
        let mut output = Output::create(&self.output, [&self.state])?;
        let state = open_state(&Input::from(&self.state), &work.engine)?;
        let written = decode_to_npy(&*state, &mut output, &work.engine);
        finish(written, output)
    }
}

fn finish<T>(written: tercet_semq_io::Result<T>, output: Output) -> Result<T> {
    let value = written.map_err(|mut error| {
        if error.cause.kind() == ErrorKind::Io {
            error.input.get_or_insert_with(|| output.name().into());
        }
        error
    })?;
    output.finish().map(|()| value)
}

fn finish_state(
    written: tercet_semq_io::Result<Header>,
    output: Output,
    work: &Work,
) -> Result<()> {
    let name = output.name().to_owned();
    let Header {
        rows,
        id_kind,
        config,
        state_id,
        ..
    } = finish(written, output)?;
    work.finish();
    terminal::note(format_args!(
        "{name}: {rows} rows, {id_kind} ids, {config}, state_id {state_id:.12}..."
    ));
    Ok(())
}
