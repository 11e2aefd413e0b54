//! `tercet secs send`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use tercet_hsms::blocking::Runtime;
use tercet_hsms::gem::{Event, Host};
use tercet_hsms::{Config, Error, ErrorKind, Link};
use tercet_secs::Message;
use tercet_secs::catalog::Reply;

use super::settings::{Address, Settings, seconds};
use super::traffic::Traffic;
use super::{events, replay, verdict};
use crate::secs::input::Site;
use crate::secs::show::Show;
use crate::{Outcome, files, terminal};

/// How long to wait for a stream 9 report about a last message that wants no reply.
const AFTER_LAST: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    address: Address,

    /// Messages in SML or JSON, or the output of `trace` to replay
    #[arg(default_value = "-")]
    file: PathBuf,

    /// Print JSON Lines, not SML
    #[arg(long)]
    json: bool,

    /// Go on after a message fails
    #[arg(long)]
    keep_going: bool,

    /// Then stay this many seconds, and print the tool's events too
    #[arg(long, value_name = "S", value_parser = seconds)]
    wait: Option<Duration>,

    /// Replay the requests that change the tool's state without asking
    #[arg(long, short)]
    yes: bool,

    /// Leave out every message that can change the tool's state
    #[arg(long, conflicts_with = "yes")]
    read_only: bool,

    /// Send no S1F13 first, and answer none of the tool's messages
    #[arg(long)]
    no_establish: bool,

    /// Log every frame on standard error
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    site: Site,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let show = Show::new(&arguments.site, arguments.json)?;
    let messages = prepare(arguments, &show)?;
    let mut config = arguments.settings.config(Config::host());
    let _log = Traffic::if_verbose(arguments.verbose, &mut config, &arguments.site)?;
    let runtime = Runtime::new()?;
    let link = match arguments.address.open(&runtime, config) {
        Ok(link) => link,
        Err(error) => return verdict(error),
    };
    let mut session = Session {
        arguments,
        show,
        runtime,
        link,
        host: None,
        outcome: Outcome::Done,
    };
    let sent = session.converse(&messages);
    // Events that came late have been acknowledged, so they must be shown too.
    session.runtime.wait(session.link.close());
    session.listen(Duration::MAX)?;
    sent.map(|()| session.outcome)
}

/// Reads the whole file first, so that a fault in it sends nothing.
fn prepare(arguments: &Arguments, show: &Show) -> Result<Vec<Message>> {
    let catalog = &show.catalog;
    let mut script = replay::read(&arguments.file, arguments.site.encoding)?;
    if arguments.read_only {
        script
            .messages
            .retain(|message| !replay::changes_state(message, catalog));
        ensure!(
            !script.messages.is_empty(),
            "--read-only leaves nothing to send"
        );
    }
    if script.is_replay {
        let can_ask = !files::is_standard(&arguments.file);
        replay::confirm(&script.messages, catalog, arguments.yes, can_ask)?;
        return Ok(script.messages);
    }
    for message in &script.messages {
        let (stream, function) = (message.stream, message.function);
        let needs_w = catalog
            .get(stream, function)
            .is_some_and(|known| known.reply == Reply::Required);
        if needs_w && !message.wait {
            terminal::note(format_args!(
                "warning: S{stream}F{function} has no W, so it gets no reply"
            ));
        } else if let Some(finding) = catalog.check(message).first() {
            terminal::note(format_args!("warning: S{stream}F{function}: {finding}"));
        }
    }
    Ok(script.messages)
}

struct Session<'a> {
    arguments: &'a Arguments,
    show: Show,
    link: Link,
    host: Option<Host>,
    runtime: Runtime,
    outcome: Outcome,
}

impl Session<'_> {
    fn converse(&mut self, messages: &[Message]) -> Result<()> {
        if !self.arguments.no_establish {
            match self.runtime.wait(Host::establish(self.link.clone())) {
                Ok(host) => self.host = Some(host),
                Err(error) => return self.fail(error),
            }
        }
        for message in messages {
            if let Err(error) = self.exchange(message)? {
                self.fail(error)?;
            }
            while self.has_events() {
                self.listen_once(Duration::MAX)?;
            }
            if self.outcome != Outcome::Done && !self.arguments.keep_going {
                return Ok(());
            }
        }
        let unconfirmed = messages.last().is_some_and(|last| !last.wait);
        match self.arguments.wait.or(unconfirmed.then_some(AFTER_LAST)) {
            Some(time) => self.listen(time),
            None => Ok(()),
        }
    }

    fn exchange(&self, message: &Message) -> Result<Result<(), Error>> {
        if !message.wait {
            return Ok(self.runtime.wait(self.link.send(message)));
        }
        let reply = match &self.host {
            Some(host) => self.runtime.wait(host.request(message)),
            None => self.runtime.wait(self.link.request(message)),
        };
        if let Some(answer) = reply.as_ref().map_or_else(Error::answer, Some) {
            let mut out = Vec::new();
            self.show.message(answer, None, &mut out)?;
            terminal::print(out)?;
        }
        Ok(reply.map(drop))
    }

    fn fail(&mut self, error: Error) -> Result<()> {
        self.outcome = verdict(error)?;
        Ok(())
    }

    fn has_events(&self) -> bool {
        self.host
            .as_ref()
            .map_or_else(|| self.link.has_events(), Host::has_events)
    }

    /// Shows the tool's own messages for `time`, or until the link has been closed.
    fn listen(&mut self, time: Duration) -> Result<()> {
        let start = std::time::Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed())
            && self.listen_once(left)?
        {}
        Ok(())
    }

    fn listen_once(&mut self, limit: Duration) -> Result<bool> {
        let next = async {
            match &self.host {
                Some(host) => host.recv().await,
                None => self.link.recv().await.map(Event::from),
            }
        };
        let encoding = self.arguments.site.encoding;
        let mut out = Vec::new();
        match self.runtime.wait_for(limit, next).flatten() {
            None => return Ok(false),
            Some(Event::Communicating) => {}
            Some(Event::Lost(_)) if self.link.is_closed() => {}
            Some(Event::Warning(report)) if matches!(report.kind(), ErrorKind::Reported(_)) => {
                self.fail(report)?;
            }
            Some(event @ (Event::Warning(_) | Event::Lost(_))) => {
                terminal::note(events::describe(&event, encoding))
            }
            Some(event) if self.arguments.wait.is_none() => {
                terminal::note(events::describe(&event, encoding))
            }
            Some(event) if self.show.json => _ = events::json(&event, encoding, &mut out)?,
            Some(event) => out = format!("// {}\n", events::describe(&event, encoding)).into(),
        }
        terminal::print(out).map(|()| true)
    }
}
