//! `tercet secs host --subscribe`.

use std::io::Write;

use anyhow::{Result, ensure};
use tercet_hsms::ErrorKind;
use tercet_hsms::blocking::Runtime;
use tercet_hsms::gem::{Event, Host};
use tercet_secs::Id;

use super::events;
use super::host::{Arguments, clean_up};
use super::stop::Stop;
use crate::files::Output;
use crate::{Outcome, terminal};

/// A number, or else a name.
pub fn key(word: &str) -> Id {
    let word = word.trim();
    word.parse::<i128>().map_or_else(|_| word.into(), Id::Int)
}

pub fn run(arguments: &Arguments, runtime: &Runtime, host: &Host) -> Result<Outcome> {
    let stop = Stop::catch(runtime)?;
    let mut log = Log {
        arguments,
        output: Output::standard(),
        events: 0,
    };
    let mut follow = || {
        // Not cut short by a signal, which could leave a report that we do not know of.
        runtime.wait(set_up(arguments, host, &stop))?;
        while arguments.count.is_none_or(|count| log.events < count)
            && let Some(Some(event)) = runtime.wait(stop.unless(host.recv()))
        {
            log.write(&event)?;
            if !host.has_events() {
                log.output.flush()?;
            }
        }
        anyhow::Ok(())
    };
    let followed = follow();
    clean_up(runtime, host);
    runtime.wait(host.close());
    followed?;
    // These have been acknowledged, so they must be told of.
    while let Some(event) = runtime.wait(host.recv()) {
        match event {
            Event::Lost(_) => {}
            event if arguments.count.is_some_and(|count| log.events >= count) => log.note(&event),
            event => log.write(&event)?,
        }
    }
    log.output.finish().map(|()| Outcome::Done)
}

async fn set_up(arguments: &Arguments, host: &Host, stop: &Stop) -> Result<()> {
    match host.online().await {
        // Not every tool has control states.
        Err(error) if matches!(error.kind(), ErrorKind::Reported(3 | 5)) => {}
        online => online?,
    }
    if arguments.reset {
        host.reset_reports().await?;
    }
    let asked = arguments.events.iter().map(|text| {
        let (event, variables) = text.split_once('=').unwrap_or((text, ""));
        (
            key(event),
            variables.split_terminator(',').map(key).collect::<Vec<_>>(),
        )
    });
    let mut wanted: Vec<_> = asked.collect();
    let everything = wanted.is_empty();
    if everything {
        let directory = host.directory().await?;
        wanted.extend(
            directory
                .events()
                .iter()
                .map(|event| (event.id.clone(), Vec::new())),
        );
        ensure!(
            !wanted.is_empty(),
            "the tool does not list its events (S1F23): name them with their variables, as in \
             --subscribe 50=30,31"
        );
    }
    let mut done = 0;
    for (event, variables) in wanted.iter().take_while(|_| !stop.is_asked()) {
        match host.subscribe(event.clone(), variables).await {
            Ok(()) => done += 1,
            Err(error) if everything && matches!(error.kind(), ErrorKind::Refused(_)) => {
                terminal::note(format_args!("warning: {error}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    ensure!(
        done > 0 || stop.is_asked(),
        "no event could be subscribed to"
    );
    terminal::note(format_args!(
        "subscribed to {done} of {} events",
        wanted.len()
    ));
    Ok(())
}

struct Log<'a> {
    arguments: &'a Arguments,
    output: Output,
    events: u64,
}

impl Log<'_> {
    fn write(&mut self, event: &Event) -> Result<()> {
        let mut line = Vec::new();
        let written = events::json(event, self.arguments.site.encoding, &mut line)?;
        if !written || matches!(event, Event::Lost(_)) {
            self.note(event);
        }
        self.events += u64::from(matches!(event, Event::Report(_)));
        Ok(self.output.write_all(&line)?)
    }

    fn note(&self, event: &Event) {
        terminal::note(events::describe(event, self.arguments.site.encoding));
    }
}
