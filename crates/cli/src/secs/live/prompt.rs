//! The line that is being typed: completing it, and printing events above it.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustyline::Context;
use rustyline::completion::Completer;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;

use crate::terminal;

const CLEAR_LINE: &str = "\r\x1b[K";

/// Prints from any thread, and then draws the prompt again.
///
/// rustyline's own printer is not used: with it, keys that arrive together wait for the next key.
#[derive(Clone, Default)]
pub struct Printer(Arc<Mutex<Option<Typing>>>);

#[derive(Default)]
struct Typing {
    prompt: String,
    line: String,
    cursor: usize,
}

impl Printer {
    pub fn print(&self, text: &str) {
        let typing = self.typing();
        let text = match &*typing {
            None => text.to_owned(),
            Some(Typing {
                prompt,
                line,
                cursor,
            }) => {
                let back = "\x08".repeat(line[*cursor..].chars().count());
                format!("{CLEAR_LINE}{text}{prompt}{line}{back}")
            }
        };
        // With the terminal gone there is nowhere left to report to.
        let _ = terminal::print(text);
    }

    /// Runs `read`, which shows `prompt`.
    pub fn during<T>(&self, prompt: &str, read: impl FnOnce() -> T) -> T {
        let is_shown = io::stdin().is_terminal() && io::stdout().is_terminal();
        *self.typing() = is_shown.then(|| Typing {
            prompt: prompt.into(),
            ..Typing::default()
        });
        let result = read();
        *self.typing() = None;
        result
    }

    fn note(&self, line: &str, cursor: usize) {
        if let Some(typing) = &mut *self.typing() {
            (typing.line, typing.cursor) = (line.into(), cursor);
        }
    }

    fn typing(&self) -> MutexGuard<'_, Option<Typing>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Completes commands and names, and tells the printer of each change to the line.
pub struct Words {
    pub words: Vec<String>,
    pub printer: Printer,
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind([' ', '=']).map_or(0, |gap| gap + 1);
        let typed = line[start..end].to_lowercase();
        let fitting = self
            .words
            .iter()
            .filter(|word| word.to_lowercase().starts_with(&typed));
        Ok((start, fitting.cloned().collect()))
    }
}

impl Hinter for Words {
    type Hint = String;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<String> {
        self.printer.note(line, cursor);
        None
    }
}

impl Highlighter for Words {
    fn highlight_char(&self, line: &str, cursor: usize, _: CmdKind) -> bool {
        self.printer.note(line, cursor);
        false
    }
}

impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}
