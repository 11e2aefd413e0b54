//! `tercet secs trace`.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use tercet_hsms::trace::{Event, Trace, Writer};
use tercet_secs::sml::Style;

use super::input::{Paths, Site};
use super::tally::Tally;
use crate::{Outcome, files, terminal};

/// The text that is gathered before it is written.
const BATCH: usize = 128 << 10;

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
    let style = Style {
        encoding: arguments.site.encoding,
        ..Style::default()
    };
    let mut writer = Writer::new(&catalog, style);
    let (mut text, mut tally) = (Vec::new(), Tally::default());
    let ended = loop {
        let may_wait = size.is_none() && trace.needs_input();
        if text.len() > BATCH || may_wait && !text.is_empty() {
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
            writer.json(&event, &mut text);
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
        tally.totals(&mut text)?;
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
