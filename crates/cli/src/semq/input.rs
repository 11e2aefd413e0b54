//! The options of `encode` and `gate` that say how to read and encode vectors.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use tercet_semq::{IdKind, Manifest, Operator};
use tercet_semq_io::EncodeOptions;

#[derive(Args)]
#[command(next_help_heading = "Encoding vectors")]
pub struct InputOptions {
    /// A file with one id a line [default: the row numbers, from 0]
    #[arg(long, value_name = "FILE")]
    pub ids: Option<PathBuf>,

    /// The type of the ids [default: u64 if all are plain numbers, else utf8]
    #[arg(long, value_name = "u64|utf8")]
    id_kind: Option<IdKind>,

    /// Keep each coordinate's sign and one of 2 to 64 magnitudes [default: 4]
    #[arg(long, value_name = "BINS", group = "operator")]
    quant: Option<u32>,

    /// Keep one of 2 to 256 angles for each pair of coordinates
    #[arg(long, value_name = "SECTORS", group = "operator")]
    phase: Option<u32>,

    /// Keep the digital root of each coordinate times SCALE [SCALE's default: 50]
    #[arg(long, value_name = "SCALE", group = "operator", num_args = 0..=1, default_missing_value = "50")]
    orbit: Option<u32>,

    /// Record a pair in the state; a change to `encoder` or `encoder_revision` fails a gate
    #[arg(long, value_name = "KEY=VALUE")]
    manifest: Vec<String>,
}

impl InputOptions {
    pub fn to_encode_options(&self) -> Result<EncodeOptions> {
        let operators = [
            (Operator::Quant, self.quant),
            (Operator::Phase, self.phase),
            (Operator::Orbit, self.orbit),
        ];
        Ok(EncodeOptions {
            operator: operators
                .into_iter()
                .find_map(|(operator, value)| Some((operator, value?))),
            ids: self.ids.clone(),
            id_kind: self.id_kind,
            manifest: self.manifest()?,
        })
    }

    fn manifest(&self) -> Result<Manifest> {
        let mut manifest = Manifest::new();
        for pair in &self.manifest {
            let Some((key, value)) = pair.split_once('=') else {
                bail!("--manifest takes KEY=VALUE, not {pair:?}");
            };
            if manifest.insert(key, value).is_some() {
                bail!("--manifest sets {key:?} twice");
            }
        }
        Ok(manifest)
    }
}
