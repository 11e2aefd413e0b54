//! The commands of `tercet secs host`'s console.

use std::sync::Arc;

use anyhow::{Context, Result};
use tercet_hsms::blocking::Runtime;
use tercet_hsms::gem::{Directory, Entry, Event, Host};
use tercet_hsms::{Error, Link};
use tercet_secs::sml::Style;
use tercet_secs::{Id, Item, Message};

use super::console::{Console, Side, unquoted, value};
use super::events::describe;
use super::host::clean_up;
use super::settings::seconds;
use super::subscribe::key;
use crate::Outcome;
use crate::secs::show::Show;
use crate::terminal::{self, Escaped};

pub fn run(runtime: &Runtime, host: &Host, show: &Show) -> Result<Outcome> {
    let mut console = Console::new()?;
    let directory = runtime.wait(greet(host));
    let entries = [
        directory.status(),
        directory.data(),
        directory.constants(),
        directory.events(),
    ];
    let names = entries
        .into_iter()
        .flatten()
        .map(|entry| Escaped(&entry.name).to_string());
    let style = Style {
        one_line: true,
        ..show.style
    };
    let printer = console.printer.clone();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut lost = false;
            while let Some(event) = runtime.wait(host.recv()) {
                lost |= matches!(event, Event::Lost(_));
                match event {
                    Event::Communicating if !lost => {}
                    Event::Lost(_) if host.link().is_closed() => {}
                    event => printer.print(&(describe(&event, style.encoding) + "\n")),
                }
            }
        });
        let outcome = console.run(runtime, &Commands { host, style }, show, names.collect());
        clean_up(runtime, host);
        runtime.wait(host.close());
        outcome
    })
}

/// Says who is there, and learns the names to complete.
async fn greet(host: &Host) -> Arc<Directory> {
    match host.identify().await {
        Ok((model, revision)) => {
            terminal::note(format_args!(
                "communicating with {model} {revision}; try help"
            ));
            host.directory().await.unwrap_or_default()
        }
        Err(error) => {
            terminal::note(format_args!("warning: {error}; try online, or help"));
            Arc::default()
        }
    }
}

struct Commands<'a> {
    host: &'a Host,
    style: Style,
}

fn lines(rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter()
        .map(|row| format!("{}\n", Escaped(row.trim_end())))
        .collect()
}

fn keys(words: &[&str]) -> Vec<Id> {
    words.iter().map(|word| key(unquoted(word))).collect()
}

impl Commands<'_> {
    /// The values of the variables that are named, or of all that are `listed`.
    async fn values(
        &self,
        words: &[&str],
        listed: fn(&Directory) -> &[Entry],
        ask: impl AsyncFn(&Host, &[Id]) -> Result<Vec<Item>, Error>,
    ) -> Result<String> {
        let directory = self.host.directory().await?;
        let keys = match words {
            [] => listed(&directory)
                .iter()
                .map(|entry| entry.id.clone())
                .collect(),
            _ => keys(words),
        };
        let values = ask(self.host, &keys).await?;
        Ok(lines(values.iter().enumerate().map(|(place, value)| {
            let (key, value) = (keys.get(place), self.style.item(value));
            match key.and_then(|key| directory.variable(key)) {
                Some(Entry {
                    id, name, units, ..
                }) => format!("{:>6} {name:<20} {value} {units}", id.to_string()),
                None => format!(
                    "{:>6} {:<20} {value}",
                    key.map(Id::to_string).unwrap_or_default(),
                    ""
                ),
            }
        })))
    }

    async fn events(&self) -> Result<String> {
        let directory = self.host.directory().await?;
        anyhow::ensure!(
            !directory.events().is_empty(),
            "the tool does not list its events (S1F23)"
        );
        let name = |id: &Id| {
            directory
                .variable(id)
                .map_or(id.to_string(), |entry| entry.name.to_string())
        };
        Ok(lines(directory.events().iter().map(|event| {
            let variables: Vec<_> = event.variables.iter().map(name).collect();
            format!(
                "{:>6} {:<20} {}",
                event.id.to_string(),
                event.name,
                variables.join(" ")
            )
        })))
    }

    async fn remote_command(&self, name: &str, words: &[&str]) -> Result<String> {
        let mut parameters = Vec::new();
        for word in words {
            let (name, given) = word
                .split_once('=')
                .with_context(|| format!("{word}: expected NAME=VALUE"))?;
            parameters.push((name, value(given)?));
        }
        Ok(
            match self.host.command(unquoted(name), &parameters).await? {
                0 => "done\n".into(),
                _ => "accepted; it will finish later\n".into(),
            },
        )
    }
}

impl Side for Commands<'_> {
    const NAME: &'static str = "host";
    const HELP: &'static str = "  \
  status [VARIABLE...]             show status variables
  constants [CONSTANT...]          show equipment constants
  set CONSTANT VALUE               set one
  command NAME [KEY=VALUE...]      send a remote command
  events                           list events and the variables that they can report
  subscribe EVENT [VARIABLE...]    have an event reported until you leave
  unsubscribe                      remove this session's reports
  trace SECONDS COUNT VARIABLE...  sample variables; a count of 0 stops
  alarms                           list alarms
  recipes [NAME]                   list recipes, or show one
  terminal TEXT                    show text to the operator
  clock                            show the tool's time
  online                           ask the tool on-line
  offline                          ask it off-line
  linktest                         test the link
  sleep SECONDS                    wait, as a script may for events
";

    async fn command(&self, word: &str, arguments: &[&str]) -> Result<Option<String>> {
        let host = self.host;
        let done = |()| "done\n".to_owned();
        Ok(Some(match (word, arguments) {
            ("status", names) => self.values(names, Directory::status, Host::status).await?,
            ("constants", names) => {
                self.values(names, Directory::constants, Host::constants)
                    .await?
            }
            ("set", [name, given]) => done(
                host.set_constants(&[(key(unquoted(name)), value(given)?)])
                    .await?,
            ),
            ("command", [name, parameters @ ..]) => self.remote_command(name, parameters).await?,
            ("events", []) => self.events().await?,
            ("subscribe", [event, names @ ..]) => {
                done(host.subscribe(key(unquoted(event)), &keys(names)).await?)
            }
            ("unsubscribe", []) => done(host.unsubscribe().await?),
            ("trace", [period, count, names @ ..]) => {
                let period = seconds(period).map_err(anyhow::Error::msg)?;
                let count = count
                    .parse()
                    .with_context(|| format!("the count {count}"))?;
                done(host.start_trace(1, &keys(names), period, count).await?)
            }
            ("alarms", []) => lines(host.alarms().await?.into_iter().map(|alarm| {
                let state = if alarm.set { "SET" } else { "clear" };
                format!("{:>6} {state:<5} {}", alarm.id.to_string(), alarm.text)
            })),
            ("recipes", []) => lines(host.recipes().await?),
            ("recipes", [name]) => self.style.item(&host.recipe(unquoted(name)).await?) + "\n",
            ("terminal", [_, ..]) => done(host.terminal(unquoted(&arguments.join(" "))).await?),
            ("clock", []) => lines([host.clock().await?]),
            ("online", []) => done(host.online().await?),
            ("offline", []) => done(host.offline().await?),
            ("linktest", []) => done(host.link().linktest().await?),
            ("sleep", [time]) => {
                tokio::time::sleep(seconds(time).map_err(anyhow::Error::msg)?).await;
                String::new()
            }
            _ => return Ok(None),
        }))
    }

    async fn request(&self, message: &Message) -> Result<Message, Error> {
        self.host.request(message).await
    }

    fn link(&self) -> &Link {
        self.host.link()
    }
}
