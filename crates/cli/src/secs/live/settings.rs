//! The options of a link.

use std::time::Duration;

use anyhow::Result;
use tercet_hsms::blocking::Runtime;
use tercet_hsms::{Config, Error, Link};

use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Link (times in seconds)")]
pub struct Settings {
    /// The device id (session id), which must be the same on both sides
    #[arg(long, alias = "session-id", value_name = "ID", default_value_t = 0)]
    device_id: u16,

    /// The wait for a reply [default: 45]
    #[arg(long, value_name = "S", value_parser = seconds)]
    t3: Option<Duration>,

    /// The pause between attempts to connect [default: 10]
    #[arg(long, value_name = "S", value_parser = seconds)]
    t5: Option<Duration>,

    /// The wait for a connection or a control response [default: 5]
    #[arg(long, value_name = "S", value_parser = seconds)]
    t6: Option<Duration>,

    /// The wait for a connected peer to select [default: 10]
    #[arg(long, value_name = "S", value_parser = seconds)]
    t7: Option<Duration>,

    /// The longest gap within a frame [default: 5]
    #[arg(long, value_name = "S", value_parser = seconds)]
    t8: Option<Duration>,

    /// The silence after which the link is tested; 0 for never [default: 30]
    #[arg(long, value_name = "S", value_parser = seconds)]
    linktest: Option<Duration>,

    /// The longest frame [default: 33554432]
    #[arg(long, value_name = "BYTES")]
    max_frame: Option<usize>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    let time = number.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("expected seconds, such as 10 or 0.5")
}

impl Settings {
    pub fn config(&self, usual: Config) -> Config {
        Config {
            device_id: self.device_id,
            t3: self.t3.unwrap_or(usual.t3),
            t5: self.t5.unwrap_or(usual.t5),
            t6: self.t6.unwrap_or(usual.t6),
            t7: self.t7.unwrap_or(usual.t7),
            t8: self.t8.unwrap_or(usual.t8),
            linktest: self
                .linktest
                .or(usual.linktest)
                .filter(|time| !time.is_zero()),
            max_frame: self.max_frame.unwrap_or(usual.max_frame),
            ..usual
        }
    }
}

/// Where a host finds its tool.
#[derive(clap::Args)]
pub struct Address {
    /// The tool's address; a port alone means 127.0.0.1
    #[arg(value_name = "ADDR:PORT")]
    address: String,

    /// Listen on the address, for a tool that connects
    #[arg(long)]
    passive: bool,
}

impl Address {
    /// A link that is selected.
    pub fn open(&self, runtime: &Runtime, config: Config) -> Result<Link, Error> {
        runtime.wait(async {
            if !self.passive {
                return Link::connect(&self.address, config).await;
            }
            let link = listen(&self.address, config).await?;
            link.selected().await.map(|()| link)
        })
    }
}

/// Listens, and says where.
pub async fn listen(address: &str, config: Config) -> Result<Link, Error> {
    let link = Link::listen(address, config).await?;
    if let Some(address) = link.local_address() {
        terminal::note(format_args!("listening on {address}"));
        if !address.ip().is_loopback() {
            terminal::note(
                "warning: HSMS has no authentication: anyone who reaches it may connect",
            );
        }
    }
    Ok(link)
}
