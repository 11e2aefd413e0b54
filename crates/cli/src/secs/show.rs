//! Frames and messages as SML or JSON, with the catalogue's names.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use tercet_secs::sml::Style;
use tercet_secs::{Header, Message, json};

use super::input::{Site, SiteCatalog};

pub struct Show {
    pub catalog: SiteCatalog,
    pub style: Style,
    pub json: bool,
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

    fn name(&self, message: &Message) -> Option<&str> {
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
            out.extend_from_slice(br#"{"name":"#);
            serde_json::to_writer(&mut *out, &name)?;
            if let Some(id) = device_id {
                out.extend_from_slice(br#","device_id":"#);
                json::write_integer(id.into(), out);
            }
            out.push(b',');
            json::write_fields(message, out);
            out.push(b'}');
        } else {
            let mut remark = String::with_capacity(128);
            remark.extend(name.into_iter().flat_map(|name| [name, "; "]));
            if let Some(id) = device_id {
                write!(remark, "device {id}, ")?;
            }
            write!(remark, "system {}", message.system_bytes)?;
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
