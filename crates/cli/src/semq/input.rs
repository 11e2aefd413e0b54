//! The options of `encode` and `gate` that say how to read and encode vectors.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use tercet_semq::{IdKind, Manifest, Operator};
use tercet_semq_io::{EncodeOptions, Format, IdList, Input};

#[derive(Args)]
#[command(next_help_heading = "Encoding vectors")]
pub struct InputOptions {
    /// The format, if the extension does not tell: npy, npz, parquet, arrow, safetensors, jsonl,
    /// json, csv, fvecs, fbin or f16bin
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,

    /// What to select from a postgresql:// input; give one for all of them, or one each
    #[arg(long, value_name = "SQL")]
    query: Vec<String>,

    /// The column, key or tensor with the vectors [default: the only one that could be]
    #[arg(long, value_name = "NAME")]
    vector_column: Option<String>,

    /// The one with the ids [default: the only one that could be; without any, the row numbers]
    #[arg(long, value_name = "NAME", conflicts_with = "row_numbers")]
    id_column: Option<String>,

    /// A file with one id a line, for vectors that come without
    #[arg(long, value_name = "FILE", conflicts_with = "row_numbers")]
    pub ids: Option<PathBuf>,

    /// Use the row numbers, from 0, though a column could hold ids
    #[arg(long)]
    row_numbers: bool,

    /// The type of the ids [default: u64 if all are plain numbers, else utf8]
    #[arg(long, value_name = "u64|utf8")]
    id_kind: Option<IdKind>,

    /// Convert each vector to float32 of unit length, and record that in the manifest
    #[arg(long)]
    normalize: bool,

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

    /// The memory for ids and packed rows, above which sorted runs go to TMPDIR
    #[arg(long, value_name = "MIB", default_value_t = EncodeOptions::DEFAULT_MEMORY_LIMIT >> 20)]
    memory_limit: usize,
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
            format: self.from,
            vector_column: self.vector_column.clone(),
            id_column: self.id_column.clone(),
            ids: self.ids.as_ref().map(IdList::open).transpose()?,
            row_numbers: self.row_numbers,
            normalize: self.normalize,
            memory_limit: self.memory_limit.saturating_mul(1 << 20),
            id_kind: self.id_kind,
            manifest: self.manifest()?,
        })
    }

    /// The inputs that `names` stand for, each database with its query.
    pub fn inputs<'a>(&self, names: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<Input>> {
        let mut inputs: Vec<_> = names.into_iter().map(Input::from).collect();
        let databases: Vec<_> = (inputs.iter_mut())
            .filter_map(|input| match input {
                Input::Database(database) => Some(database),
                _ => None,
            })
            .collect();
        match (self.query.len(), databases.len()) {
            (1.., 0) => bail!("--query is for a postgresql:// input, and there is none"),
            (queries @ 2.., count) if queries != count => {
                bail!("there are {queries} queries for {count} databases: give one, or one each")
            }
            _ => {}
        }
        for (database, query) in databases.into_iter().zip(self.query.iter().cycle()) {
            database.query = Some(query.clone());
        }
        Ok(inputs)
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
