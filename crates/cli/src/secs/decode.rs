//! `tercet secs decode`.

use std::io::Write;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tercet_hsms::trace::tcp_payload;
use tercet_secs::hex::{self, Dump};
use tercet_secs::{Error, ErrorKind, Frame, Item, ItemRef, explain, explain_frame, json};

use super::input::{self, Paths, Site};
use super::show::Show;
use crate::files::{self, Output};
use crate::{Outcome, terminal};

#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.help("The bytes of an item, or of frames")))]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,

    /// Read hex: plain, with commas or 0x, or a dump from xxd, hexdump -C or Wireshark
    #[arg(long)]
    hex: bool,

    /// Read HSMS frames, and name what the catalogue knows
    #[arg(long)]
    hsms: bool,

    /// Read any number of items back to back
    #[arg(long, conflicts_with = "hsms")]
    many: bool,

    /// Write JSON, one line for each item or frame
    #[arg(long)]
    json: bool,

    /// Show each byte beside its meaning
    #[arg(long, conflicts_with = "json")]
    explain: bool,

    #[command(flatten)]
    site: Site,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let name = files::input_name(&arguments.paths.input);
    let mut dump = if arguments.hex {
        hex::parse(&input::read_text(&arguments.paths.input)?).with_context(|| name.clone())?
    } else {
        Dump {
            bytes: files::read(&arguments.paths.input)?,
            starts: Vec::new(),
        }
    };
    if arguments.hex
        && arguments.hsms
        && let Some(payloads) = packet_payloads(&dump)
    {
        dump.bytes = payloads;
    }
    ensure!(
        !dump.bytes.is_empty(),
        "{name}: there are no bytes; an item has at least two"
    );
    let mut decoder = Decoder {
        arguments,
        name: &name,
        show: Show::new(&arguments.site, arguments.json)?,
        output: arguments.paths.create()?,
        text: Vec::new(),
    };
    let decoded = if arguments.hsms {
        decoder.frames(&dump.bytes)
    } else {
        decoder.items(&dump)
    };
    // What came before a fault is shown, but replaces no file.
    decoder.write()?;
    decoded.map_err(|error| match advice(arguments, &dump.bytes) {
        Some(advice) => anyhow!("{name}: {error:#}\n{advice}"),
        None => error.context(name.clone()),
    })?;
    decoder.output.finish()?;
    Ok(Outcome::Done)
}

/// The TCP payloads of a dump of whole packets, which is what Wireshark copies by default.
fn packet_payloads(Dump { bytes, starts }: &Dump) -> Option<Vec<u8>> {
    if matches!(Frame::decode(bytes, u32::MAX as usize), Ok(Some(_))) {
        return None;
    }
    let ends = starts.iter().skip(1).copied().chain([bytes.len()]);
    let packets = starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| &bytes[start..end]);
    let payloads: Option<Vec<_>> = packets
        .filter(|packet| !packet.is_empty())
        .map(tcp_payload)
        .collect();
    // The lines of a C array are not packets, so that is taken as one.
    payloads
        .filter(|all| !all.is_empty())
        .map(|all| all.concat())
        .or_else(|| tcp_payload(bytes).map(<[u8]>::to_vec))
}

/// The option that was probably forgotten.
fn advice(arguments: &Arguments, bytes: &[u8]) -> Option<&'static str> {
    let first_line = bytes
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    if !arguments.hex && hex::parse(first_line).is_ok_and(|dump| !dump.bytes.is_empty()) {
        Some("This looks like hex text: add --hex.")
    } else if matches!(
        bytes,
        [0xD4 | 0x4D, 0xC3 | 0x3C, 0xB2, 0xA1, ..] | [0x0A, 0x0D, 0x0D, 0x0A, ..]
    ) {
        Some("This looks like a capture: use `tercet secs trace`.")
    } else if !arguments.hsms
        && (matches!(Frame::decode(bytes, 1 << 24), Ok(Some(_))) || tcp_payload(bytes).is_some())
    {
        Some("This looks like an HSMS frame: add --hsms.")
    } else if arguments.hsms && ItemRef::decode(bytes).is_ok() {
        Some("This looks like an item with no frame: leave out --hsms.")
    } else {
        None
    }
}

struct Decoder<'a> {
    arguments: &'a Arguments,
    name: &'a str,
    show: Show,
    output: Output,
    text: Vec<u8>,
}

impl Decoder<'_> {
    fn write(&mut self) -> Result<()> {
        let written = self.output.write_all(&self.text);
        self.text.clear();
        written.with_context(|| self.output.name().to_owned())
    }

    fn items(&mut self, Dump { bytes, starts }: &Dump) -> Result<()> {
        let mut start = 0;
        while start < bytes.len() {
            let decoded = Item::decode_at(bytes, start);
            if self.arguments.explain {
                let end = decoded.as_ref().map_or(bytes.len(), |&(_, end)| end);
                let mut rows = String::new();
                // The same fault is reported below, with its offset in the whole input.
                let _ = explain(
                    &bytes[start..end],
                    start,
                    &[],
                    self.show.style.encoding,
                    &mut rows,
                );
                self.text.extend(rows.bytes());
            }
            let (item, end) = decoded?;
            if end < bytes.len() && !self.arguments.many && starts.binary_search(&end).is_err() {
                let kind = ErrorKind::TrailingBytes {
                    count: bytes.len() - end,
                };
                let error = Error {
                    kind,
                    offset: end,
                    path: Default::default(),
                };
                bail!("{error}; if they are further items, add --many");
            }
            if self.arguments.json {
                json::write_item(&item, &mut self.text);
            } else if !self.arguments.explain {
                self.show.style.write_item(&item, &[], &mut self.text);
            }
            if !self.arguments.explain {
                self.text.push(b'\n');
            }
            self.write()?;
            start = end;
        }
        Ok(())
    }

    /// A frame's length says where the next one starts, so a bad body spoils only itself.
    fn frames(&mut self, bytes: &[u8]) -> Result<()> {
        let (mut start, mut spoilt) = (0, 0);
        while start < bytes.len() {
            let rest = &bytes[start..];
            let frame = Frame::decode(rest, u32::MAX as usize).map_err(|error| Error {
                offset: start,
                ..error
            })?;
            let Some(frame) = frame else {
                let whole = rest
                    .first_chunk()
                    .map_or(14, |&length| u64::from(u32::from_be_bytes(length)) + 4);
                bail!(
                    "byte {start}: the input ends {} bytes into a frame of {whole}",
                    rest.len()
                );
            };
            if let Err(mut error) = self.frame(&frame, start)? {
                error.offset += start + Frame::PREFIX;
                terminal::note(format_args!(
                    "error: {}: {}: {error}",
                    self.name, frame.header
                ));
                spoilt += 1;
            }
            self.write()?;
            start += frame.encoded_len();
        }
        ensure!(spoilt == 0, "{spoilt} frame(s) could not be decoded");
        Ok(())
    }

    /// The inner error is the body's fault.
    fn frame(&mut self, frame: &Frame<'_>, start: usize) -> Result<Result<(), Error>> {
        let message = frame.header.is_data().then(|| frame.message()).transpose();
        if self.arguments.explain {
            let mut rows = String::new();
            explain_frame(frame, start, &mut rows);
            if !frame.body.is_empty() {
                let known = message.as_ref().ok().and_then(Option::as_ref);
                let comments = known
                    .map(|message| self.show.catalog.comments(message))
                    .unwrap_or_default();
                // The rows show any fault, and `message` carries it to the caller.
                let _ = explain(
                    frame.body,
                    start + Frame::PREFIX,
                    &comments,
                    self.show.style.encoding,
                    &mut rows,
                );
            }
            self.text.extend(rows.bytes());
        } else {
            match &message {
                Ok(Some(message)) => {
                    self.show
                        .message(message, Some(frame.header.session_id), &mut self.text)?
                }
                Ok(None) => self.show.control(frame.header, &mut self.text)?,
                Err(_) => {}
            }
        }
        if !frame.header.is_data() && !frame.body.is_empty() {
            let kind = ErrorKind::TrailingBytes {
                count: frame.body.len(),
            };
            return Ok(Err(Error {
                kind,
                offset: 0,
                path: Default::default(),
            }));
        }
        Ok(message.map(drop))
    }
}
