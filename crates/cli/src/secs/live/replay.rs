//! Choosing what to send from a file, which may be a recorded conversation.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use tercet_secs::json::{self, Record};
use tercet_secs::sml::{Counts, Reader, Style};
use tercet_secs::{Catalog, Encoding, Message};

use crate::secs::input;
use crate::{files, terminal};

/// The primary messages of a file.
pub struct Script {
    pub messages: Vec<Message>,
    /// Whether they were recorded, and not written to be sent.
    pub is_replay: bool,
}

pub fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<Script> {
    let (text, name) = (input::read_text(path)?, files::input_name(path));
    let script = match input::is_json(&text) {
        true => read_json(&text),
        false => read_sml(&text, &name, encoding),
    };
    let mut script = script.with_context(|| name.clone())?;
    let count = script.messages.len();
    script.messages.retain(Message::is_primary);
    let replies = count - script.messages.len();
    ensure!(
        !script.messages.is_empty(),
        "{name} holds no message that a host can send: a primary has an odd function"
    );
    if replies > 0 && !script.is_replay {
        terminal::note(format_args!(
            "warning: {name}: passing over {replies} with an even function, which are replies"
        ));
    }
    Ok(script)
}

fn read_json(text: &[u8]) -> Result<Script> {
    let documents = serde_json::Deserializer::from_slice(text).into_iter::<serde_json::Value>();
    ensure!(
        documents
            .map_while(Result::ok)
            .all(|document| document.get("direction").is_none()),
        "this is a conversation in JSON; to replay it, run `tercet secs trace` without --json"
    );
    let mut messages = Vec::new();
    for record in json::records(text) {
        match record?.0 {
            Record::Message { message, .. } => messages.push(message),
            Record::Item(_) => bail!("an item needs a stream and a function to be sent"),
            Record::Control(_) => {}
        }
    }
    let is_replay = false;
    Ok(Script {
        messages,
        is_replay,
    })
}

fn read_sml(text: &[u8], name: &str, encoding: Option<&'static Encoding>) -> Result<Script> {
    let mut reader = Reader::new(text, &input::sml_options(Counts::StrictLists, encoding));
    let (mut messages, mut is_replay) = (Vec::new(), false);
    while let Some(entry) = reader.next() {
        let entry = entry?;
        let arrow = ["H->E", "E->H", "?->?"]
            .into_iter()
            .find(|arrow| entry.name().ends_with(arrow));
        is_replay |= arrow.is_some();
        let message = reader.message_of(entry)?;
        match arrow {
            Some("?->?") if message.is_primary() => bail!(
                "it is not known who sent S{}F{}: change its ?->? to H->E or E->H",
                message.stream,
                message.function
            ),
            Some("H->E") | None => messages.push(message),
            Some(_) => {}
        }
    }
    input::warn(name, &reader);
    Ok(Script {
        messages,
        is_replay,
    })
}

/// A message that the catalogue does not know may do anything.
pub fn changes_state(message: &Message, catalog: &Catalog) -> bool {
    let definition = catalog.get(message.stream, message.function);
    definition.is_none_or(|definition| !definition.read_only)
}

/// Lists the messages that change a tool's state, and goes on only with the user's consent.
pub fn confirm(
    messages: &[Message],
    catalog: &Catalog,
    consented: bool,
    can_ask: bool,
) -> Result<()> {
    let changing: Vec<_> = messages
        .iter()
        .filter(|message| changes_state(message, catalog))
        .collect();
    if changing.is_empty() {
        return Ok(());
    }
    let (count, total) = (changing.len(), messages.len());
    terminal::note(format_args!(
        "{count} of {total} recorded requests can change the tool's state:"
    ));
    let style = Style {
        one_line: true,
        encoding: None,
    };
    for message in changing {
        let definition = catalog.get(message.stream, message.function);
        let name = definition.map_or("Not in the catalogue", |definition| &definition.name);
        let text = style.message(message);
        let more = if text.len() > 160 { " ..." } else { "" };
        terminal::note(format_args!("  {name}: {text:.160}{more}"));
    }
    if consented {
        return Ok(());
    }
    ensure!(
        can_ask && io::stdin().is_terminal(),
        "nothing was sent: add --yes to send these, or --read-only to leave them out"
    );
    io::stderr().write_all(b"Send them? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
        "nothing was sent"
    );
    Ok(())
}
