//! `tercet secs trace`.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tercet_hsms::trace::{Event, Trace, What, Writer};
use tercet_secs::sml::Style;
use tercet_secs::{Catalog, Header};

use super::input::{Paths, Site};
use crate::Outcome;
use crate::files;
use crate::terminal::{self, Escaped};

#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.help("A pcap, a pcapng, or a text log with SML among its lines")))]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// Write JSON, one line for each event
    #[arg(long, group = "form")]
    json: bool,

    /// Write one line for each event, without bodies
    #[arg(long, group = "form")]
    brief: bool,

    /// Write only a table of counts and latencies for each kind of request
    #[arg(long, group = "form")]
    summary: bool,

    /// Show only the link with this number
    #[arg(long, value_name = "N")]
    link: Option<u64>,

    /// Show only links that use this TCP port
    #[arg(long)]
    port: Option<u16>,

    #[command(flatten)]
    site: Site,
}

impl Arguments {
    fn selects(&self, event: &Event) -> bool {
        event.link.is_none_or(|link| {
            self.link.is_none_or(|number| number == link.number)
                && self
                    .port
                    .is_none_or(|port| port == link.client.port() || port == link.server.port())
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let (name, catalog) = (
        files::input_name(&arguments.paths.input),
        arguments.site.catalog()?,
    );
    let size = std::fs::metadata(&arguments.paths.input)
        .ok()
        .filter(|file| file.is_file())
        .map(|file| file.len());
    let mut input = files::open(&arguments.paths.input)?;
    // A bar would be drawn across the conversation if that went to the terminal too.
    if arguments.summary || !files::is_standard(&arguments.paths.output) {
        input = Box::new(terminal::progress(size, "bytes").wrap_read(input));
    }
    let mut trace = Trace::new(input, &catalog).with_context(|| name.clone())?;
    let mut output = arguments.paths.create()?;
    let mut writer = Writer::new(
        &catalog,
        Style {
            encoding: arguments.site.encoding,
            ..Style::default()
        },
    );
    let (mut text, mut tally) = (Vec::new(), Tally::default());
    let ended = loop {
        let from_pipe = size.is_none() && trace.needs_input();
        if text.len() > 128 << 10 || from_pipe && !text.is_empty() {
            output
                .write_all(&text)
                .and_then(|()| output.flush())
                .with_context(|| output.name().to_owned())?;
            text.clear();
        }
        let event = match trace.next().transpose() {
            Ok(Some(event)) if arguments.selects(&event) => event,
            Ok(Some(_)) => continue,
            end => break end,
        };
        tally.add(&event, arguments.summary);
        if arguments.json {
            serde_json::to_writer(&mut text, &writer.json(&event))?;
            text.push(b'\n');
        } else if arguments.brief {
            writer.line(&event, &mut text);
        } else if !arguments.summary {
            writer.sml(&event, &mut text);
        }
    };
    if arguments.summary && tally.events > 0 {
        tally.table(&catalog, &mut text)?;
    }
    if !arguments.json && tally.events > 0 {
        let Tally {
            messages,
            unanswered,
            malformed,
            lost,
            ..
        } = tally;
        writeln!(
            text,
            "// {messages} message(s), {unanswered} unanswered, {malformed} malformed, {lost} byte(s) lost"
        )?;
    }
    output
        .write_all(&text)
        .with_context(|| output.name().to_owned())?;
    ended.with_context(|| name.clone())?;
    let among = if arguments.link.is_some() || arguments.port.is_some() {
        " on the links chosen"
    } else {
        ""
    };
    ensure!(
        tally.events > 0,
        "{name}: no HSMS frame or SML message was found{among}"
    );
    output.finish()?;
    Ok(Outcome::Done)
}

#[derive(Default)]
struct Tally {
    events: u64,
    messages: u64,
    unanswered: u64,
    malformed: u64,
    lost: u64,
    /// By stream and function.
    requests: BTreeMap<(u8, u8), Row>,
}

#[derive(Default)]
struct Row {
    sent: u64,
    refused: u64,
    unanswered: u64,
    timed: u64,
    total: Duration,
    longest: Duration,
}

impl Tally {
    fn add(&mut self, event: &Event, by_request: bool) {
        self.events += 1;
        match event.what {
            What::Message { .. } => self.messages += 1,
            What::Unanswered(_) => self.unanswered += 1,
            What::Malformed { .. } => self.malformed += 1,
            What::Lost(count) => self.lost += count,
            _ => {}
        }
        let Some(header) = event.header().filter(|_| by_request) else {
            return;
        };
        if let Some(row) = self.row(header) {
            *if matches!(event.what, What::Unanswered(_)) {
                &mut row.unanswered
            } else {
                &mut row.sent
            } += 1;
        }
        if let Some((answer, row)) = event
            .answers
            .and_then(|answer| Some((answer, self.row(answer.request)?)))
        {
            row.refused +=
                u64::from(!header.is_data() || header.function() == 0 || header.stream() == 9);
            if let Some(latency) = answer.latency {
                (row.timed, row.total, row.longest) = (
                    row.timed + 1,
                    row.total.saturating_add(latency),
                    row.longest.max(latency),
                );
            }
        }
    }

    fn row(&mut self, header: Header) -> Option<&mut Row> {
        let is_primary = header.is_data() && header.function() % 2 == 1;
        is_primary.then(|| {
            self.requests
                .entry((header.stream(), header.function()))
                .or_default()
        })
    }

    fn table(&self, catalog: &Catalog, out: &mut Vec<u8>) -> Result<()> {
        writeln!(
            out,
            "request       sent  refused  unanswered    mean ms     max ms"
        )?;
        for (
            &(stream, function),
            Row {
                sent,
                refused,
                unanswered,
                timed,
                total,
                longest,
            },
        ) in &self.requests
        {
            let milliseconds = |time: &Duration, count: u64| match timed {
                0 => "-".to_owned(),
                _ => format!("{:.3}", time.as_secs_f64() * 1e3 / count as f64),
            };
            let (key, mean, max) = (
                format!("S{stream}F{function}"),
                milliseconds(total, *timed),
                milliseconds(longest, 1),
            );
            let name = Escaped(
                catalog
                    .get(stream, function)
                    .map_or("", |known| &known.name),
            );
            writeln!(
                out,
                "{key:8} {sent:9} {refused:8} {unanswered:11} {mean:>10} {max:>10}  {name}"
            )?;
        }
        Ok(())
    }
}
