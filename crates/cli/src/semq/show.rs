//! `show` and `version`.

use std::env::consts::{ARCH, OS};
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;
use tercet_semq::{Header, Ids, Operator, State};
use tercet_semq_io::{Input, open_state};

use super::{Work, json};
use crate::terminal::{self, Escaped};

#[derive(Args)]
pub struct Show {
    /// A .semq file
    file: PathBuf,

    /// Print JSON, with every id
    #[arg(long)]
    json: bool,

    /// The most ids to print
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u64,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    header: &'a Header,
    #[serde(serialize_with = "stream_ids")]
    ids: &'a dyn State,
}

fn stream_ids<S: Serializer>(state: &&dyn State, serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    let mut buffer = Ids::new(state.header().id_kind);
    for block in state.header().blocks() {
        let ids = state
            .read_ids(block, &mut buffer)
            .map_err(S::Error::custom)?;
        ids.iter().try_for_each(|id| list.serialize_element(&id))?;
    }
    list.end()
}

impl Show {
    pub fn run(self, work: &Work) -> Result<()> {
        let state = open_state(&Input::from(&self.file), &work.engine)?;
        work.finish();
        let header = state.header();
        if self.json {
            return json::print(&Shown {
                header,
                ids: &*state,
            });
        }
        let (config, operator) = (header.config, header.config.operator());
        let (name, parameter) = (operator.name(), operator.parameter_name());
        let mut text = String::new();
        writeln!(
            text,
            "config:         {name} dim={} {parameter}={}",
            config.dim(),
            config.parameter()
        )?;
        writeln!(text, "id_kind:        {}", header.id_kind)?;
        writeln!(text, "rows:           {}", header.rows)?;
        writeln!(text, "content_digest: {}", header.content_digest)?;
        writeln!(text, "state_id:       {}", header.state_id)?;
        writeln!(text, "manifest:       {} pair(s)", header.manifest.len())?;
        for (key, value) in header.manifest.iter() {
            writeln!(text, "  {} = {}", Escaped(key), Escaped(value))?;
        }
        let shown = self.limit.min(header.rows);
        writeln!(text, "ids:            first {shown} of {}", header.rows)?;
        for id in state
            .read_ids(0..shown, &mut Ids::new(header.id_kind))?
            .iter()
        {
            writeln!(text, "  {}", Escaped(&id.to_string()))?;
        }
        terminal::print(text)
    }
}

#[derive(Args)]
pub struct Version {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Version {
    pub fn run(self, work: &Work) -> Result<()> {
        let (version, simd) = (env!("CARGO_PKG_VERSION"), work.engine.simd().name());
        let fields: [(&str, Value); 7] = [
            ("sdk_version", version.into()),
            ("core_version", version.into()),
            (
                "backend",
                Operator::ALL
                    .iter()
                    .map(|operator| (operator.name(), simd))
                    .collect(),
            ),
            ("build_id", format!("tercet-{version}.{OS}-{ARCH}").into()),
            ("platform", OS.into()),
            ("architecture", ARCH.into()),
            ("runtime", "rust".into()),
        ];
        if self.json {
            return json::print(&InOrder(&fields));
        }
        let line = |(key, value): (&str, Value)| match value {
            Value::String(text) => format!("{key}: {text}\n"),
            other => format!("{key}: {other}\n"),
        };
        terminal::print(fields.map(line).concat())
    }
}

struct InOrder<'a>(&'a [(&'a str, Value)]);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}
