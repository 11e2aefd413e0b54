//! `tercet secs`.

mod catalog;
mod check;
mod decode;
mod encode;
mod input;
mod live;
mod show;
mod tally;
mod trace;

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Subcommand;

use crate::Outcome;

#[derive(Subcommand)]
pub enum Verb {
    /// Turn SML or JSON into item bytes or HSMS frames
    #[command(after_help = "Example:\n  echo '<L <A \"Hi\"> <U1 5>>' | tercet secs encode --hex")]
    Encode(encode::Arguments),

    /// Turn item bytes or HSMS frames into SML or JSON
    #[command(
        after_help = "Example:\n  echo '01 02 41 02 48 69 A5 01 05' | tercet secs decode --hex"
    )]
    Decode(decode::Arguments),

    /// Hold each message of an SML file against the catalogue
    #[command(after_help = "Example:\n  echo 'S1F3 W <U2 1010>.' | tercet secs check")]
    Check(check::Arguments),

    /// Look up what messages are called and what they hold
    #[command(after_help = "Example:\n  tercet secs catalog S2F41")]
    Catalog(catalog::Arguments),

    /// Simulate a tool, and log what a host says to it
    #[command(after_help = "Example:\n  tercet secs equipment --listen 127.0.0.1:5000")]
    Equipment(live::equipment::Arguments),

    /// Send messages to a tool and print its replies
    #[command(after_help = "Example:\n  echo 'S1F3 W <L>.' | tercet secs send 127.0.0.1:5000")]
    Send(live::send::Arguments),

    /// Talk to a tool at a console, or log its events
    #[command(after_help = "Examples:\n  tercet secs host 127.0.0.1:5000\n  \
        tercet secs host 127.0.0.1:5000 --subscribe Heartbeat ProcessStarted=LotID,Pressure")]
    Host(live::host::Arguments),

    /// Turn a capture or a log into a conversation, which `send` can replay
    #[command(after_help = "Example:\n  tercet secs trace samples/secs/etcher.pcap")]
    Trace(trace::Arguments),
}

pub fn run(verb: Verb, _threads: NonZeroUsize) -> Result<Outcome> {
    match verb {
        Verb::Encode(arguments) => encode::run(&arguments),
        Verb::Decode(arguments) => decode::run(&arguments),
        Verb::Check(arguments) => check::run(&arguments),
        Verb::Catalog(arguments) => catalog::run(&arguments),
        Verb::Equipment(arguments) => live::equipment::run(&arguments),
        Verb::Send(arguments) => live::send::run(&arguments),
        Verb::Host(arguments) => live::host::run(&arguments),
        Verb::Trace(arguments) => trace::run(&arguments),
    }
}
