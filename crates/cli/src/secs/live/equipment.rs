//! `tercet secs equipment`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tercet_hsms::blocking::Runtime;
use tercet_hsms::gem::{ControlState, Equipment, Event, Model};
use tercet_hsms::{Config, Error, Link};
use tercet_secs::Message;

use super::console::{Console, Side, unquoted, value};
use super::events::describe;
use super::prompt::Printer;
use super::settings::{Settings, listen};
use super::stop::Stop;
use super::subscribe::key;
use super::traffic::Traffic;
use crate::secs::input::{Site, read_text};
use crate::secs::show::Show;
use crate::{Outcome, files, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to wait for a host; a port alone means 127.0.0.1, and port 0 a free one
    #[arg(long, value_name = "ADDR:PORT", default_value = "127.0.0.1:5000")]
    listen: String,

    /// Connect to a host that listens, instead
    #[arg(long, value_name = "ADDR:PORT", conflicts_with = "listen")]
    connect: Option<String>,

    /// The tool's variables, events, alarms, commands and scripted replies, in TOML
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,

    /// Print the stock tool's model, to start your own from
    #[arg(long, exclusive = true)]
    print_model: bool,

    /// Play the operator at a prompt: fire events, raise alarms, switch to local
    #[arg(long)]
    console: bool,

    /// Do not log the messages
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    site: Site,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    if arguments.print_model {
        return terminal::print(Model::STOCK_TOML).map(|()| Outcome::Done);
    }
    let model = match &arguments.model {
        None => Model::default(),
        Some(path) => {
            let name = || files::input_name(path);
            let text = String::from_utf8(read_text(path)?).with_context(name)?;
            Model::from_toml(&text).with_context(name)?
        }
    };
    let show = Show::new(&arguments.site, false)?;
    let console = arguments.console.then(Console::new).transpose()?;
    let printer = console
        .as_ref()
        .map_or_else(Printer::default, |console| console.printer.clone());
    let mut config = arguments.settings.config(Config::equipment());
    let (log, log_show) = (printer.clone(), Show::new(&arguments.site, false)?);
    let _log = (!arguments.quiet)
        .then(|| Traffic::tap(&mut config, log_show, move |text| log.print(text)));

    let runtime = Runtime::new()?;
    let stop = console
        .is_none()
        .then(|| Stop::catch(&runtime))
        .transpose()?;
    let tool = runtime.wait(async {
        let link = match &arguments.connect {
            Some(address) => Link::dial(address, config)?,
            None => listen(&arguments.listen, config).await?,
        };
        Equipment::new(link, model)
    })?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut last_warning = None;
            while let Some(event) = runtime.wait(tool.recv()) {
                let line = describe(&event, arguments.site.encoding);
                match event {
                    Event::Lost(_) if tool.link().is_closed() => continue,
                    // A timer's event with no host to hear it would repeat for ever.
                    Event::Warning(warning) if last_warning.as_ref() == Some(&warning) => continue,
                    Event::Warning(warning) => last_warning = Some(warning),
                    Event::Communicating | Event::Lost(_) => last_warning = None,
                    _ if arguments.quiet && !arguments.console => continue,
                    _ => {}
                }
                match arguments.console {
                    true => printer.print(&(line + "\n")),
                    false => terminal::note(line),
                }
            }
        });
        let outcome = match (console, stop) {
            (Some(mut console), _) => console.run(&runtime, &Operator(&tool), &show, Vec::new()),
            (_, stop) => {
                stop.map(|stop| runtime.wait(stop.unless(std::future::pending::<()>())));
                Ok(Outcome::Done)
            }
        };
        runtime.wait(tool.close());
        outcome
    })
}

struct Operator<'a>(&'a Equipment);

impl Side for Operator<'_> {
    const NAME: &'static str = "tool";
    const HELP: &'static str = "  \
  get VARIABLE                     show a variable
  set VARIABLE VALUE               change one
  fire EVENT                       report an event
  raise ALARM                      set an alarm
  clear ALARM                      clear it
  terminal TEXT                    send text to the host
  remote                           go on-line, taking remote commands
  local                            go on-line, refusing them
  offline                          go off-line
";

    async fn command(&self, word: &str, arguments: &[&str]) -> Result<Option<String>> {
        let tool = self.0;
        let key = |word| key(unquoted(word));
        match (word, arguments) {
            ("get", [name]) => return Ok(Some(format!("{}\n", tool.get(key(name))?))),
            ("set", [name, given]) => tool.set(key(name), value(given)?)?,
            ("fire", [event]) => anyhow::ensure!(
                tool.fire(key(event)).await?,
                "nothing was sent: the host has not enabled {event}, or the tool is off-line"
            ),
            ("raise" | "clear", [alarm]) => tool.set_alarm(key(alarm), word == "raise").await?,
            ("terminal", [_, ..]) => tool.terminal(unquoted(&arguments.join(" "))).await?,
            ("remote", []) => tool.set_control(ControlState::Remote).await?,
            ("local", []) => tool.set_control(ControlState::Local).await?,
            ("offline", []) => tool.set_control(ControlState::EquipmentOffline).await?,
            _ => return Ok(None),
        }
        Ok(Some("done\n".into()))
    }

    async fn request(&self, message: &Message) -> Result<Message, Error> {
        self.0.request(message).await
    }

    fn link(&self) -> &Link {
        self.0.link()
    }
}
