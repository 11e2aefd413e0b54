//! `tercet secs encode`.

use std::collections::{HashMap, VecDeque};
use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use tercet_secs::json::Record;
use tercet_secs::sml::Counts;
use tercet_secs::{Encoding, Message, hex};

use super::input::{self, Paths};
use crate::Outcome;
use crate::files;

#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.help("SML in any dialect, or JSON")))]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// Write hex, one line for each message
    #[arg(long)]
    hex: bool,

    /// Refuse a wrong count instead of warning about it
    #[arg(long)]
    strict: bool,

    /// Write whole HSMS frames, not only their bodies
    #[arg(long)]
    hsms: bool,

    /// The frames' device id [default: the JSON's own, or 0]
    #[arg(long, alias = "device", value_name = "N", requires = "hsms", value_parser = number::<u16>)]
    device_id: Option<u16>,

    /// The first request's system bytes; later ones count up, and a reply takes its request's
    /// [default: the JSON's own, or 1]
    #[arg(long, alias = "system", value_name = "N", requires = "hsms", value_parser = number::<u32>)]
    system_bytes: Option<u32>,

    /// Put the quoted text of SML into A items in this encoding, such as gbk or shift_jis
    #[arg(long, value_name = "NAME", value_parser = input::encoding)]
    encoding: Option<&'static Encoding>,
}

fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let value = text
        .strip_prefix("0x")
        .map_or(text.parse(), |digits| u64::from_str_radix(digits, 16));
    let largest = u64::MAX >> (64 - 8 * size_of::<T>());
    let value = value.ok().and_then(|value| value.try_into().ok());
    value.ok_or_else(|| format!("expected a number from 0 to {largest}, in decimal or after 0x"))
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let onto_terminal =
        files::is_standard(&arguments.paths.output) && std::io::stdout().is_terminal();
    ensure!(
        arguments.hex || !onto_terminal,
        "raw bytes would garble the terminal: add --hex, or -o FILE"
    );
    let output = arguments.paths.create()?;
    let counts = if arguments.strict {
        Counts::Strict
    } else {
        Counts::Warn
    };
    let options = input::sml_options(counts, arguments.encoding);
    let mut numbering = Numbering {
        next: arguments.system_bytes.unwrap_or(1),
        open: HashMap::new(),
    };

    // Nothing is written until all is read: half of a dialogue must not reach a tool.
    let (mut bytes, mut count) = (Vec::new(), 0);
    input::for_each_record(&arguments.paths.input, &options, |record| {
        let start = bytes.len();
        count += 1;
        encode(arguments, record, &mut numbering, &mut bytes)
            .with_context(|| format!("entry {count}"))?;
        if arguments.hex {
            hex::push_digits(&bytes.split_off(start), &mut bytes);
            bytes.push(b'\n');
        }
        Ok(())
    })?;
    output.finish_with(bytes)?;
    Ok(Outcome::Done)
}

fn encode(
    arguments: &Arguments,
    record: Record,
    numbering: &mut Numbering,
    out: &mut Vec<u8>,
) -> Result<()> {
    match (record, arguments.hsms) {
        (
            Record::Message {
                mut message,
                device_id,
                numbered,
            },
            true,
        ) => {
            if !numbered || arguments.system_bytes.is_some() {
                message.system_bytes = numbering.assign(&message);
            }
            message.encode_frame_into(arguments.device_id.or(device_id).unwrap_or(0), out)?;
        }
        (Record::Control(header), true) => header.encode_into(0, out)?,
        (Record::Item(_), true) => {
            bail!("a frame needs a header: put one such as S1F3 W before this item")
        }
        (
            Record::Item(item)
            | Record::Message {
                message: Message {
                    body: Some(item), ..
                },
                ..
            },
            false,
        ) => item.encode_into(out)?,
        (Record::Message { .. } | Record::Control(_), false) => {}
    }
    Ok(())
}

struct Numbering {
    next: u32,
    /// The system bytes of unanswered requests, by the stream and function of their replies.
    open: HashMap<(u8, u8), VecDeque<u32>>,
}

impl Numbering {
    fn assign(&mut self, message: &Message) -> u32 {
        let waiting = self.open.get_mut(&(message.stream, message.function));
        if let Some(number) = waiting.and_then(VecDeque::pop_front) {
            return number;
        }
        let number = self.next;
        self.next = number.wrapping_add(1);
        if message.is_primary() && message.wait {
            let reply = (message.stream, message.function.wrapping_add(1));
            self.open.entry(reply).or_default().push_back(number);
        }
        number
    }
}
