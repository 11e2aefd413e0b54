//! Frames and messages as SML or JSON, with the catalogue's names.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use tercet_secs::sml::Style;
use tercet_secs::{Catalog, Header, Message};

use super::input::Site;

pub struct Show {
    pub catalog: Cow<'static, Catalog>,
    pub style: Style,
    pub json: bool,
}

#[derive(Serialize)]
struct DataLine<'a> {
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    device_id: Option<u16>,
    #[serde(flatten)]
    message: &'a Message,
}

#[derive(Serialize)]
struct ControlLine {
    name: String,
    system_bytes: u32,
    control: Header,
}

impl Show {
    pub fn new(site: &Site, json: bool) -> Result<Self> {
        let style = Style {
            encoding: site.encoding,
            ..Style::default()
        };
        Ok(Self {
            catalog: site.catalog()?,
            style,
            json,
        })
    }

    pub fn name(&self, message: &Message) -> Option<&str> {
        Some(&self.catalog.get(message.stream, message.function)?.name)
    }

    /// Appends the message and a line end. Only a frame tells the device id.
    pub fn message(
        &self,
        message: &Message,
        device_id: Option<u16>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let name = self.name(message);
        if self.json {
            serde_json::to_writer(
                &mut *out,
                &DataLine {
                    name,
                    device_id,
                    message,
                },
            )?;
        } else {
            let (name, gap) = name.map_or(("", ""), |name| (name, "; "));
            let device = device_id.map_or(String::new(), |id| format!("device {id}, "));
            let remark = format!("{name}{gap}{device}system {}", message.system_bytes);
            self.style
                .write_message(message, &remark, &self.catalog.comments(message), out);
        }
        out.push(b'\n');
        Ok(())
    }

    /// Appends a line for a frame that holds no message. In SML it is a comment.
    pub fn control(&self, header: Header, out: &mut Vec<u8>) -> Result<()> {
        let system_bytes = header.system_bytes;
        if self.json {
            let line = ControlLine {
                name: header.to_string(),
                system_bytes,
                control: header,
            };
            serde_json::to_writer(&mut *out, &line)?;
        } else {
            write!(out, "// {header}; system {system_bytes}")?;
        }
        out.push(b'\n');
        Ok(())
    }
}
