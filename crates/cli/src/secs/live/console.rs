//! A prompt with history and completion, above which events can be printed.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Editor};
use tercet_hsms::blocking::Runtime;
use tercet_secs::catalog::Reply;
use tercet_secs::sml::{self, Counts, Reader};
use tercet_secs::{Item, Message};

use super::prompt::{Printer, Words};
use crate::secs::input::sml_options;
use crate::secs::show::Show;
use crate::{Outcome, terminal};

const SHARED_HELP: &str = "\
  S1F3 W <L <U4 10>>               send SML, on one line or several
  help, quit
Tab completes, Up recalls, Ctrl-C cancels and Ctrl-D leaves.
Names ignore case. A value is a number, true, false, text, \"quoted text\" or <U2 7>.
";

/// What a console drives.
pub trait Side {
    const NAME: &str;
    /// One line for each command, which starts with its word.
    const HELP: &str;
    /// Does a command and gives what to print, or `None` if it is unknown.
    async fn command(&self, word: &str, arguments: &[&str]) -> Result<Option<String>>;
    async fn request(&self, message: &Message) -> Result<Message, tercet_hsms::Error>;
    fn link(&self) -> &tercet_hsms::Link;
}

pub struct Console {
    editor: Editor<Words, DefaultHistory>,
    pub printer: Printer,
}

impl Console {
    pub fn new() -> Result<Self> {
        let config = rustyline::Config::builder()
            .completion_type(CompletionType::List)
            .max_history_size(1000)?;
        let editor = Editor::with_config(config.build())?;
        let printer = Printer::default();
        Ok(Self { editor, printer })
    }

    /// Reads and does commands until the input ends. From a pipe, any failure fails the run.
    pub fn run<S: Side>(
        &mut self,
        runtime: &Runtime,
        side: &S,
        show: &Show,
        names: Vec<String>,
    ) -> Result<Outcome> {
        let commands = S::HELP
            .lines()
            .filter_map(|line| line.split_whitespace().next());
        let words = commands
            .chain(["help", "quit"])
            .map(str::to_owned)
            .chain(names);
        self.editor.set_helper(Some(Words {
            words: words.collect(),
            printer: self.printer.clone(),
        }));
        let interactive = io::stdin().is_terminal();
        let history = history_file(S::NAME).filter(|_| interactive);
        if let Some(history) = &history {
            // There is none on the first run.
            let _ = self.editor.load_history(history);
        }
        let mut outcome = Outcome::Done;
        while let Some(entry) = self.read(S::NAME, show)? {
            if matches!(entry.trim().to_lowercase().as_str(), "quit" | "exit") {
                break;
            }
            if let Some(history) = &history {
                self.editor.add_history_entry(entry.trim())?;
                // A console in a read-only home still works.
                let _ = self.editor.append_history(history);
            }
            let done = runtime.wait(async {
                tokio::select! {
                    done = obey(side, &entry, show) => done,
                    _ = tokio::signal::ctrl_c(), if interactive => Err(anyhow!("no longer waiting")),
                }
            });
            match done {
                Ok(text) => terminal::print(text)?,
                Err(error) => {
                    terminal::note(format_args!("error: {error:#}"));
                    outcome = if interactive {
                        outcome
                    } else {
                        Outcome::CheckFailed
                    };
                }
            }
        }
        Ok(outcome)
    }

    /// A command, or SML up to the end of its message.
    fn read(&mut self, name: &str, show: &Show) -> Result<Option<String>> {
        let mut entry = String::new();
        loop {
            let prompt = match entry.is_empty() {
                true => format!("{name}> "),
                false => format!("{}> ", ".".repeat(name.len())),
            };
            match self
                .printer
                .during(&prompt, || self.editor.readline(&prompt))
            {
                Ok(line) if entry.is_empty() && matches!(line.trim(), "" | ".") => continue,
                Ok(line) => entry += &(line + "\n"),
                Err(ReadlineError::Interrupted) => entry.clear(),
                Err(ReadlineError::Eof) => return Ok(Some(entry).filter(|entry| !entry.is_empty())),
                Err(error) => return Err(error).context("standard input"),
            }
            if !entry.is_empty() && !needs_more(&entry, show) {
                return Ok(Some(entry));
            }
        }
    }
}

fn history_file(name: &str) -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let folder = state
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?
        .join("tercet");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join(format!("{name}-history")))
}

fn messages(entry: &str, show: &Show) -> Result<Vec<Message>, sml::Error> {
    let mut reader = Reader::new(
        entry,
        &sml_options(Counts::StrictLists, show.style.encoding),
    );
    std::iter::from_fn(|| Some(reader.next()?.and_then(|entry| reader.message_of(entry)))).collect()
}

/// SML starts with a header, or with the name or the time that a log puts before one.
fn is_sml(entry: &str) -> bool {
    let first = entry.split_whitespace().next().unwrap_or_default();
    !first
        .bytes()
        .all(|letter| letter.is_ascii_alphabetic() || letter == b'?')
}

/// A header alone is whole only if the message is known to have no body.
fn needs_more(entry: &str, show: &Show) -> bool {
    if !is_sml(entry) || entry.ends_with("\n\n") {
        return false;
    }
    match messages(entry, show) {
        Err(error) => error.kind() == sml::ErrorKind::Unclosed,
        Ok(messages) => messages.last().is_some_and(|last| {
            let known = show.catalog.get(last.stream, last.function).is_some();
            let lacks_body = show.catalog.check(&Message {
                wait: true,
                ..last.clone()
            });
            last.body.is_none()
                && !entry.trim_end().ends_with('.')
                && (!known || !lacks_body.is_empty())
        }),
    }
}

async fn obey<S: Side>(side: &S, entry: &str, show: &Show) -> Result<String> {
    if is_sml(entry) {
        for message in messages(entry, show)? {
            let known = show.catalog.get(message.stream, message.function);
            if message.wait || known.is_some_and(|known| known.reply == Reply::Required) {
                let mut out = Vec::new();
                show.message(&side.request(&message).await?, None, &mut out)?;
                terminal::print(out)?;
            } else {
                side.link().send(&message).await?;
            }
        }
        return Ok(String::new());
    }
    let words = split(entry);
    let word = words[0].to_lowercase();
    if matches!(word.as_str(), "help" | "?") {
        return Ok(format!("{}  {SHARED_HELP}", S::HELP));
    }
    if let Some(text) = side.command(&word, &words[1..]).await? {
        return Ok(text);
    }
    match S::HELP
        .lines()
        .find(|line| line.split_whitespace().next() == Some(&word))
    {
        Some(usage) => bail!("usage:{usage}"),
        None => bail!("there is no command {word}; try help"),
    }
}

/// Cuts at spaces, except within quotes and SML's brackets.
fn split(entry: &str) -> Vec<&str> {
    let (mut quoted, mut depth) = (false, 0_usize);
    let is_gap = |letter: char| {
        match letter {
            '"' => quoted = !quoted,
            '<' if !quoted => depth += 1,
            '>' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter.is_whitespace() && !quoted && depth == 0
    };
    entry
        .trim()
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .collect()
}

pub fn unquoted(word: &str) -> &str {
    let inner = word
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inner.unwrap_or(word)
}

/// A typed value as an item. A whole number is U4 if it can be, and one like 007 is text.
pub fn value(word: &str) -> Result<Item> {
    let integer = word.parse::<i64>().ok();
    Ok(match (integer, word.parse::<f64>()) {
        _ if word.starts_with('<') => word.parse()?,
        (Some(number), _) if number.to_string() != word => word.into(),
        (Some(number), _) => u32::try_from(number).map_or(number.into(), Item::from),
        (_, Ok(number)) if word.contains('.') => number.into(),
        _ => word
            .to_lowercase()
            .parse::<bool>()
            .map_or_else(|_| unquoted(word).into(), Item::from),
    })
}
