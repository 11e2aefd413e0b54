//! Reading SML, JSON and catalogue files.

use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tercet_secs::json::{self, Record};
use tercet_secs::sml::{Counts, Options, Reader};
use tercet_secs::{Catalog, Encoding};

use crate::files::{self, Output};
use crate::terminal;

/// The files of a verb that turns one into another. Each verb gives `input` its own help.
#[derive(clap::Args)]
pub struct Paths {
    #[arg(default_value = "-", value_name = "FILE")]
    pub input: PathBuf,

    /// Where to write
    #[arg(short, long, default_value = "-", value_name = "FILE")]
    pub output: PathBuf,
}

impl Paths {
    pub fn create(&self) -> Result<Output> {
        Output::create(&self.output, [&self.input])
    }
}

/// How to read a site's messages.
#[derive(clap::Args)]
pub struct Site {
    /// The encoding of 8-bit text in A items, such as utf-8, gbk, shift_jis or latin1
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// Add or override catalogue entries from a TOML file; may be repeated
    #[arg(long = "catalog", alias = "catalogue", value_name = "FILE")]
    catalogs: Vec<PathBuf>,
}

impl Site {
    pub fn catalog(&self) -> Result<SiteCatalog> {
        load_catalog(&self.catalogs)
    }
}

/// A site's catalogue, or else the standard one, which is not parsed until a message needs it.
pub struct SiteCatalog(Option<Catalog>);

impl Deref for SiteCatalog {
    type Target = Catalog;

    fn deref(&self) -> &Catalog {
        self.0.as_ref().unwrap_or_else(|| Catalog::standard())
    }
}

pub fn load_catalog(paths: &[PathBuf]) -> Result<SiteCatalog> {
    let mut own = None;
    for path in paths {
        let name = || files::input_name(path);
        let text = String::from_utf8(read_text(path)?).with_context(name)?;
        let catalog = own.get_or_insert_with(|| Catalog::standard().clone());
        catalog.load(&text).with_context(name)?;
    }
    Ok(SiteCatalog(own))
}

pub fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    let known = Encoding::for_label(name.as_bytes()).filter(|found| found.is_ascii_compatible());
    known.ok_or("try utf-8, latin1, gbk, big5, shift_jis, euc-jp or euc-kr")
}

pub fn read_text(path: &Path) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    let size = std::fs::metadata(path).map_or(0, |file| file.len());
    text.try_reserve_exact(size.try_into()?)
        .with_context(|| files::input_name(path))?;
    tercet_files::text(files::open(path)?)
        .read_to_end(&mut text)
        .with_context(|| files::input_name(path))?;
    Ok(text)
}

/// Options that know the local time.
pub fn sml_options(counts: Counts, encoding: Option<&'static Encoding>) -> Options {
    let digits = tercet_hsms::gem::local_time();
    Options {
        counts,
        encoding,
        now: digits.as_bytes().try_into().ok(),
    }
}

/// An array of documents counts too, so that its error is about JSON.
pub fn is_json(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    text.strip_prefix(b"[")
        .unwrap_or(text)
        .trim_ascii_start()
        .starts_with(b"{")
}

pub fn warn(name: &str, reader: &Reader<'_>) {
    for warning in reader.warnings() {
        terminal::note(format_args!("warning: {name}: {warning}"));
    }
}

/// Gives `each` the messages and items of an SML or JSON file in turn.
pub fn for_each_record(
    path: &Path,
    options: &Options,
    mut each: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let (text, name) = (read_text(path)?, files::input_name(path));
    let mut all = || {
        if is_json(&text) {
            return json::records(&text).try_for_each(|record| each(record?.0));
        }
        let mut reader = Reader::new(&text, options);
        reader.try_for_each(|entry| each(entry?.content.into()))?;
        warn(&name, &reader);
        Ok(())
    };
    all().with_context(|| name.clone())
}
