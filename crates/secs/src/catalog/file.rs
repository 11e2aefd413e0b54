//! Catalogue files.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::{Catalog, DataItem, Definition, Reply, Sender, Shape};
use crate::Format;
use crate::sml::{Error, ErrorKind, find_header};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    items: BTreeMap<Spanned<String>, ItemEntry>,
    #[serde(default)]
    messages: BTreeMap<Spanned<String>, MessageEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ItemEntry {
    formats: Option<Spanned<String>>,
    single: Option<bool>,
    length: Option<[usize; 2]>,
    #[serde(default)]
    codes: BTreeMap<Spanned<String>, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MessageEntry {
    name: Option<String>,
    from: Option<Sender>,
    reply: Option<Reply>,
    read_only: Option<bool>,
    body: Option<Spanned<String>>,
}

/// Where in the file something is wrong, and what.
type Fault = (Range<usize>, String);

impl Catalog {
    /// Adds the entries of a TOML file laid out like [`Catalog::STANDARD_TOML`]. For an entry that
    /// exists, the keys given replace the old ones. An error leaves the catalogue unchanged.
    pub fn load(&mut self, toml: &str) -> Result<(), Error> {
        let mut changed = self.clone();
        let fault = |(span, message): Fault| {
            Error::new(ErrorKind::Syntax, message, toml.as_bytes(), span.start)
        };
        changed.merge(toml).map_err(fault)?;
        *self = changed;
        Ok(())
    }

    fn merge(&mut self, toml: &str) -> Result<(), Fault> {
        let file: File = toml::from_str(toml)
            .map_err(|error| (error.span().unwrap_or_default(), error.message().to_owned()))?;
        for (name, entry) in file.items {
            self.merge_item(name.get_ref(), entry)?;
        }
        file.messages
            .into_iter()
            .try_for_each(|(key, entry)| self.merge_message(&key, entry))
    }

    fn merge_item(&mut self, name: &str, entry: ItemEntry) -> Result<(), Fault> {
        let index = self.index_of(name).unwrap_or(self.items.len());
        if index == self.items.len() {
            let (formats, codes) = Default::default();
            self.items.push(DataItem {
                name: name.into(),
                formats,
                single: false,
                length: None,
                codes,
            });
        }
        let item = &mut self.items[index];
        if let Some(names) = entry.formats {
            item.formats = formats(names.get_ref()).map_err(|message| (names.span(), message))?;
        }
        item.single = entry.single.unwrap_or(item.single);
        item.length = entry.length.or(item.length);
        for (code, meaning) in entry.codes {
            let number = code
                .get_ref()
                .parse()
                .map_err(|_| (code.span(), "a code is a number from 0 to 255".to_owned()))?;
            item.codes.insert(number, meaning);
        }
        Ok(())
    }

    fn merge_message(&mut self, key: &Spanned<String>, entry: MessageEntry) -> Result<(), Fault> {
        let text = key.get_ref();
        let header = find_header(text.as_bytes())
            .filter(|header| (header.start, header.end) == (0, text.len()));
        let message = header
            .and_then(|header| header.message())
            .filter(|message| !message.wait);
        let message = message.ok_or_else(|| {
            (
                key.span(),
                format!("{text} is not a message from S0F0 to S127F255"),
            )
        })?;
        let body = entry.body.map(|body| {
            Shape::parse(body.get_ref(), self).map_err(|message| (body.span(), message))
        });
        let body = body.transpose()?;
        let known = self
            .messages
            .entry((message.stream, message.function))
            .or_insert_with(|| Definition {
                name: text.clone(),
                from: Sender::Both,
                reply: if message.is_primary() {
                    Reply::Required
                } else {
                    Reply::None
                },
                read_only: false,
                body: Shape::NONE,
            });
        if let Some(name) = entry.name {
            known.name = name;
        }
        if let Some(body) = body {
            known.body = body;
        }
        known.from = entry.from.unwrap_or(known.from);
        known.reply = entry.reply.unwrap_or(known.reply);
        known.read_only = entry.read_only.unwrap_or(known.read_only);
        Ok(())
    }
}

fn formats(names: &str) -> Result<Vec<Format>, String> {
    use Format as F;
    let mut formats = Vec::new();
    for name in names.split([' ', ',']).filter(|name| !name.is_empty()) {
        match name {
            "any" => return Ok(Vec::new()),
            "int" => formats.extend([F::U1, F::U2, F::U4, F::U8, F::I1, F::I2, F::I4, F::I8]),
            "float" => formats.extend([F::F4, F::F8]),
            _ => formats.push(F::from_name(name).ok_or_else(|| {
                format!("{name} is not a format such as U4 or A, nor int, float or any")
            })?),
        }
    }
    Ok(formats)
}
