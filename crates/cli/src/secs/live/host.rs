//! `tercet secs host`.

use anyhow::{Context, Result};
use tercet_hsms::Config;
use tercet_hsms::blocking::Runtime;
use tercet_hsms::gem::Host;
use tercet_secs::Format;

use super::settings::{Address, Settings};
use super::traffic::Traffic;
use super::{host_console, subscribe, verdict};
use crate::secs::input::Site;
use crate::secs::show::Show;
use crate::{Outcome, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    address: Address,

    /// What to subscribe to, by name or id [default: every event, with the variables it lists]
    #[arg(value_name = "EVENT[=VARIABLE,...]", requires = "subscribe")]
    pub events: Vec<String>,

    /// Write events as JSON Lines until Ctrl-C, in place of the console
    #[arg(long)]
    subscribe: bool,

    /// First disable every event and delete every report in the tool, whoever made them
    #[arg(long)]
    pub reset: bool,

    /// Stop after this many events
    #[arg(long, value_name = "N", requires = "subscribe")]
    pub count: Option<u64>,

    /// The format of ids, such as U4, for a tool that insists on one
    #[arg(long, value_name = "FORMAT")]
    id_format: Option<String>,

    /// Log every frame on standard error
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    pub site: Site,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let show = Show::new(&arguments.site, false)?;
    let id_format = arguments.id_format.as_deref().map(|name| {
        Format::from_name(name).with_context(|| format!("--id-format: {name} is no format; try U4"))
    });
    let id_format = id_format.transpose()?;
    let mut config = arguments.settings.config(Config::host());
    let _log = Traffic::if_verbose(arguments.verbose, &mut config, &arguments.site)?;
    let runtime = Runtime::new()?;
    let link = arguments.address.open(&runtime, config);
    let host = match link.and_then(|link| runtime.wait(Host::establish(link))) {
        Ok(host) => host,
        Err(error) => return verdict(error),
    };
    let work = || {
        if let Some(format) = id_format {
            host.set_id_format(format)?;
        }
        if arguments.subscribe {
            return subscribe::run(arguments, &runtime, &host);
        }
        if arguments.reset {
            runtime.wait(host.reset_reports())?;
        }
        host_console::run(&runtime, &host, &show)
    };
    let outcome = work();
    runtime.wait(host.close());
    outcome.or_else(|error| verdict(error.downcast()?))
}

/// Removes this run's reports, or says that they remain.
pub fn clean_up(runtime: &Runtime, host: &Host) {
    if let Err(error) = runtime.wait(host.unsubscribe()) {
        terminal::note(format_args!(
            "warning: this run's reports are still in the tool: {error}"
        ));
    }
}
