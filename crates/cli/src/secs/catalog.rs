//! `tercet secs catalog`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tercet_secs::Catalog;
use tercet_secs::catalog::{Definition, Reply, Sender};

use super::input;
use crate::Outcome;
use crate::terminal::{self, Escaped};

#[derive(clap::Args)]
pub struct Arguments {
    /// A message such as S2F41, a stream such as S6, a data item such as HCACK, or a word of a
    /// name [default: everything]
    what: Option<String>,

    /// Add or override entries from a TOML file; may be repeated
    #[arg(long = "catalog", alias = "catalogue", value_name = "FILE")]
    catalogs: Vec<PathBuf>,

    /// Print the standard catalogue's own file, as a model for yours
    #[arg(long, conflicts_with_all = ["what", "catalogs"])]
    toml: bool,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    if arguments.toml {
        terminal::print(Catalog::STANDARD_TOML)?;
        return Ok(Outcome::Done);
    }
    let catalog = input::load_catalog(&arguments.catalogs)?;
    let what = arguments.what.as_deref().unwrap_or_default().to_uppercase();
    let (mut out, mut items) = (String::new(), BTreeSet::new());
    for (stream, function, definition) in catalog.iter() {
        let body = definition.body.to_string();
        let names: Vec<_> = body
            .split(['{', '}', '*', '|', ' '])
            .map(str::to_owned)
            .collect();
        // A request brings its reply along.
        let keys = [
            format!("S{stream}"),
            format!("S{stream}F{function}"),
            format!("S{stream}F{}", function.saturating_sub(1) | 1),
        ];
        if keys.contains(&what)
            || names.contains(&what) && !what.is_empty()
            || definition.name.to_uppercase().contains(&what)
        {
            writeln!(out, "{}  {body}", heading(&keys[1], definition))?;
            items.extend(names);
        }
    }
    ensure!(
        !out.is_empty(),
        "nothing in the catalogue matches {what}; `tercet secs catalog` lists it all"
    );
    for item in items.iter().filter(|_| arguments.what.is_some()) {
        let codes = (0..=u8::MAX).filter_map(|code| {
            Some(format!(
                "  {code:3} {}\n",
                Escaped(catalog.meaning(item, code)?)
            ))
        });
        let codes: String = codes.collect();
        if !codes.is_empty() {
            write!(out, "\n{item}\n{codes}")?;
        }
    }
    terminal::print(out)?;
    Ok(Outcome::Done)
}

fn heading(key: &str, definition: &Definition) -> String {
    let wait = match definition.reply {
        Reply::Required => "W",
        Reply::Optional => "[W]",
        Reply::None => "",
    };
    let direction = match definition.from {
        Sender::Host => "H->E",
        Sender::Equipment => "E->H",
        Sender::Both => "both",
    };
    format!(
        "{key:6} {wait:3} {direction}  {:34}",
        Escaped(&definition.name).to_string()
    )
}
