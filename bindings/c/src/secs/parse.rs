//! Text to bytes.

use tercet_secs::json::{self, Record};
use tercet_secs::{Header, Item, hex, sml};

use super::message::tercet_secs_message_t;
use super::options::{TERCET_SECS_JSON, TERCET_SECS_SML, tercet_secs_options_t};
use crate::call::{free_handle, into_handle, produce};
use crate::error::{Failure, Result, tercet_error_t, tercet_status_t};
use crate::memory::{start, tercet_buffer_t, tercet_text_t};

/// The messages and items of a text.
#[derive(Default)]
pub struct tercet_secs_parsed_t {
    messages: Vec<tercet_secs_message_t>,
    bodies: Vec<Vec<u8>>,
    warnings: String,
}

impl tercet_secs_parsed_t {
    fn push(&mut self, record: Record) -> Result<()> {
        let (header, body): (Option<Header>, _) = match record {
            Record::Item(item) => (None, Some(item)),
            Record::Control(header) => (Some(header), None),
            Record::Message {
                message, device_id, ..
            } => (Some(message.header(device_id.unwrap_or(0))?), message.body),
        };
        let body = body.as_ref().map_or(Ok(Vec::new()), Item::encode)?;
        self.messages
            .push(tercet_secs_message_t::new(header, &body));
        self.bodies.push(body);
        Ok(())
    }

    fn read_sml(&mut self, mut reader: sml::Reader<'_>, many: bool) -> Result<()> {
        if many {
            reader.try_for_each(|entry| self.push(entry?.content.into()))?;
        } else {
            self.push(reader.only()?.content.into())?;
        }
        let warnings: Vec<_> = reader.warnings().iter().map(ToString::to_string).collect();
        self.warnings = warnings.join("\n");
        Ok(())
    }

    fn read_json(&mut self, text: &[u8], many: bool) -> Result<()> {
        json::records(text).try_for_each(|record| self.push(record?.0))?;
        match self.messages.len() {
            count if many || count == 1 => Ok(()),
            count => Err(Failure::invalid(format!(
                "the text holds {count} documents, not one"
            ))),
        }
    }
}

/// What a text held.
#[repr(C)]
#[derive(Default)]
pub struct tercet_secs_parsed_info_t {
    /// SML gives no device id or system bytes, so they are 0.
    pub messages: *const tercet_secs_message_t,
    pub count: usize,
    /// The wrong counts that were let through; empty if there were none.
    pub warnings: tercet_text_t,
}

/// Encodes SML, in any common dialect, or JSON. SML need not be UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_parse(
    text: tercet_text_t,
    options: *const tercet_secs_options_t,
    out: *mut *mut tercet_secs_parsed_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (text, options) = (
            text.bytes("text")?,
            tercet_secs_options_t::or_default(options),
        );
        let mut parsed = tercet_secs_parsed_t::default();
        match options.form {
            TERCET_SECS_SML => parsed.read_sml(
                sml::Reader::new(text, &options.for_reading()?),
                options.many,
            )?,
            TERCET_SECS_JSON => parsed.read_json(text, options.many)?,
            form => {
                return Err(Failure::invalid(format!(
                    "{form} is not a form that can be read"
                )));
            }
        }
        Ok(into_handle(parsed))
    })
}

/// Lends the messages and items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_parsed_info(
    parsed: *const tercet_secs_parsed_t,
) -> tercet_secs_parsed_info_t {
    let info = |parsed: &tercet_secs_parsed_t| tercet_secs_parsed_info_t {
        messages: start(&parsed.messages),
        count: parsed.messages.len(),
        warnings: parsed.warnings.as_str().into(),
    };
    parsed.as_ref().map(info).unwrap_or_default()
}

/// Frees the messages and their bodies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_parsed_free(parsed: *mut tercet_secs_parsed_t) {
    free_handle(parsed);
}

/// The bytes of hex as people paste it: plain, with commas or 0x, or an xxd or Wireshark dump.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_parse_hex(
    text: tercet_text_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        Ok(hex::parse(text.bytes("text")?)?.bytes.into())
    })
}
