//! `tercet secs check`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use tercet_secs::json::{self, Record};
use tercet_secs::sml::{Counts, Error, ErrorKind, Locator, Reader};
use tercet_secs::{Catalog, Content, Message, Path};

use super::input::{self, Site};
use crate::terminal::{self, Escaped};
use crate::{Outcome, files};

/// The most faults shown for one message. A long list tends to have the same one in each child.
const MAX_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// SML in any dialect, or JSON
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,

    /// Also fail on a wrong count, and on a message that the catalogue lacks
    #[arg(long)]
    strict: bool,

    /// Write the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    site: Site,
}

#[derive(Default, Serialize)]
struct Report {
    messages: usize,
    faulty: usize,
    unknown: usize,
    wrong_counts: bool,
    findings: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    message: String,
    line: usize,
    column: usize,
    path: Option<Vec<usize>>,
    problem: String,
    #[serde(skip)]
    shown: Error,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let (text, name) = (
        input::read_text(&arguments.input)?,
        files::input_name(&arguments.input),
    );
    let catalog = arguments.site.catalog()?;
    let mut checker = Checker {
        catalog: &catalog,
        text: &text,
        locator: Locator::new(&text),
        report: Report::default(),
    };
    let checked = if input::is_json(&text) {
        checker.json()
    } else {
        checker.sml(arguments, &name)
    };
    checked.with_context(|| name.clone())?;

    let report = checker.report;
    let mut out = String::new();
    if arguments.json {
        writeln!(out, "{}", serde_json::to_string(&report)?)?;
    } else {
        for finding in &report.findings {
            writeln!(out, "{}: {}", Escaped(&name), finding.shown)?;
        }
        let Report {
            messages,
            faulty,
            unknown,
            ..
        } = report;
        let sound = messages - faulty - unknown;
        writeln!(
            out,
            "{messages} message(s): {sound} sound, {faulty} faulty, {unknown} not in the catalogue"
        )?;
    }
    terminal::print(out)?;
    let failed =
        report.faulty > 0 || arguments.strict && (report.unknown > 0 || report.wrong_counts);
    Ok(if failed {
        Outcome::CheckFailed
    } else {
        Outcome::Done
    })
}

struct Checker<'a> {
    catalog: &'a Catalog,
    text: &'a [u8],
    locator: Locator<'a>,
    report: Report,
}

impl Checker<'_> {
    fn sml(&mut self, arguments: &Arguments, name: &str) -> Result<()> {
        let options = input::sml_options(Counts::Warn, arguments.site.encoding);
        let mut reader = Reader::new(self.text, &options);
        while let Some(entry) = reader.next().transpose()? {
            let Content::Message(message) = &entry.content else {
                return reader.message_of(entry).map(drop).map_err(Into::into);
            };
            let start = entry.span.start + entry.prefix.len();
            self.message(message, start, || reader.item_offsets(&entry));
        }
        input::warn(name, &reader);
        self.report.wrong_counts = reader
            .warnings()
            .iter()
            .any(|warning| warning.kind() == ErrorKind::Count);
        Ok(())
    }

    fn json(&mut self) -> Result<()> {
        for record in json::records(self.text) {
            match record? {
                (Record::Message { message, .. }, start) => self.message(&message, start, Vec::new),
                (Record::Control(_), _) => {}
                (_, start) => Err(Error::new(
                    ErrorKind::Syntax,
                    "this item has no stream and function",
                    self.text,
                    start,
                ))?,
            }
        }
        Ok(())
    }

    fn message(
        &mut self,
        message: &Message,
        start: usize,
        item_offsets: impl FnOnce() -> Vec<usize>,
    ) {
        let title = format!("S{}F{}", message.stream, message.function);
        self.report.messages += 1;
        if self.catalog.get(message.stream, message.function).is_none() {
            self.report.unknown += 1;
            return self.note(
                &title,
                None,
                "not in the catalogue, so not checked; --catalog adds entries".into(),
                start,
            );
        }
        let mut findings = self.catalog.check(message);
        if findings.is_empty() {
            return;
        } else if findings.len() > MAX_SHOWN {
            findings.truncate(MAX_SHOWN);
            findings[MAX_SHOWN - 1].message += "; more faults follow in this message";
        }
        self.report.faulty += 1;
        let item_offsets = item_offsets();
        for finding in findings {
            let offset = finding
                .item
                .as_ref()
                .and_then(|(index, _)| item_offsets.get(*index));
            let path = finding.item.map(|(_, path)| path);
            self.note(
                &title,
                path,
                finding.message,
                offset.copied().unwrap_or(start),
            );
        }
    }

    fn note(&mut self, title: &str, path: Option<Path>, problem: String, offset: usize) {
        let place = path
            .as_ref()
            .map(|path| format!(" item {path}"))
            .unwrap_or_default();
        let words = format!("{title}{place}: {problem}");
        let shown = self.locator.error(ErrorKind::Shape, words, offset);
        let (line, column, path) = (shown.line(), shown.column(), path.map(|path| path.0));
        self.report.findings.push(Line {
            message: title.into(),
            line,
            column,
            path,
            problem,
            shown,
        });
    }
}
