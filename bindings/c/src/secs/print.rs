//! Bytes to text.

use tercet_secs::sml::{Comment, Style};
use tercet_secs::{Catalog, Error, ErrorKind, Frame, Item, Message, Path, explain, explain_frame};

use super::message::tercet_secs_message_t;
use super::options::*;
use crate::call::{produce, required};
use crate::error::{Failure, Result, tercet_error_t, tercet_status_t};
use crate::memory::tercet_buffer_t;

/// Checks a message or an item, and prints it. An error's offset counts from the start of `body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tercet_secs_print(
    message: *const tercet_secs_message_t,
    options: *const tercet_secs_options_t,
    out: *mut tercet_buffer_t,
    error: *mut *mut tercet_error_t,
) -> tercet_status_t {
    produce(out, error, || {
        let (message, options) = (
            required(message, "message")?,
            tercet_secs_options_t::or_default(options),
        );
        let style = Style {
            one_line: options.one_line,
            encoding: options.encoding()?,
        };
        let (header, body) = (
            message.has_header.then(|| message.header()).transpose()?,
            message.body()?,
        );
        let text = match (options.form, header.map(|header| Frame { header, body })) {
            (TERCET_SECS_SML, None) => style.item(&Item::decode(body)?).into_bytes(),
            (TERCET_SECS_SML, Some(frame)) => frame_sml(&frame, style, options.names)?,
            (TERCET_SECS_JSON, None) => Item::decode(body)?.to_json().into_bytes(),
            (TERCET_SECS_JSON, Some(frame)) => match data_message(&frame)? {
                Some(message) => message.to_json().into_bytes(),
                None => serde_json::to_vec(&serde_json::json!({"control": frame.header}))?,
            },
            (TERCET_SECS_EXPLAINED, frame) => {
                explained(frame, body, style, options.names).into_bytes()
            }
            (form, _) => return Err(Failure::unknown("form", form)),
        };
        Ok(tercet_buffer_t::text(text))
    })
}

/// `None` for a control frame.
fn data_message(frame: &Frame<'_>) -> Result<Option<Message>> {
    match frame.body.len() {
        _ if frame.header.is_data() => Ok(Some(frame.message()?)),
        0 => Ok(None),
        count => Err(Error {
            kind: ErrorKind::TrailingBytes { count },
            offset: 0,
            path: Path::default(),
        }
        .into()),
    }
}

fn frame_sml(frame: &Frame<'_>, style: Style, names: bool) -> Result<Vec<u8>> {
    let Some(message) = data_message(frame)? else {
        return Ok(format!("// {}", frame.header).into_bytes());
    };
    let known = names
        .then(|| Catalog::standard().get(message.stream, message.function))
        .flatten();
    let (remark, mut text) = (known.map_or("", |known| &known.name), Vec::new());
    style.write_message(
        &message,
        remark,
        &comments(Some(&message), names),
        &mut text,
    );
    Ok(text)
}

fn comments(message: Option<&Message>, names: bool) -> Vec<Comment<'_>> {
    let message = message.filter(|_| names);
    message
        .map(|message| Catalog::standard().comments(message))
        .unwrap_or_default()
}

fn explained(frame: Option<Frame<'_>>, body: &[u8], style: Style, names: bool) -> String {
    let (mut rows, mut base, mut message) = (String::new(), 0, None);
    if let Some(frame) = frame {
        explain_frame(&frame, 0, &mut rows);
        (base, message) = (Frame::PREFIX, frame.message().ok());
    }
    if frame.is_none() || !body.is_empty() {
        // The rows show any fault.
        let _ = explain(
            body,
            base,
            &comments(message.as_ref(), names),
            style.encoding,
            &mut rows,
        );
    }
    rows
}
