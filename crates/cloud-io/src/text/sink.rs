//! Writes text.

use std::io::{self, Write};

use tercet_cloud::{Batch, Result};

use super::{Dialect, Manner, header_line, usual_names};
use crate::fields::{self, Colors, Encoding, Export, Field, RowWriter, Rules, Spool, Style};
use crate::output::Destination;
use crate::stream::{Setup, Sink};

pub(crate) fn create<'a>(
    output: &'a mut Destination,
    setup: Setup,
    dialect: Dialect,
) -> Result<Box<dyn Sink + 'a>> {
    let manner = fields::origin(setup.schema, dialect.name())
        .and_then(|origin| Manner::parse(&origin.header));
    let native = manner.as_ref().map(|manner| {
        manner
            .fields
            .iter()
            .map(|(field, _)| field.clone())
            .collect()
    });
    let rules = Rules {
        format: dialect.name(),
        colors: Colors::Channels,
        has_64_bit_integers: true,
        plain_names: false,
        is_text: true,
    };
    let mut export = Export::new(setup, rules, native)?;
    if dialect == Dialect::Pts && !export.is_native {
        let has = |name| Export::find(export.fields[3..].iter(), name).is_some();
        let count = if has("red") {
            4
        } else {
            has("intensity").into()
        };
        export.confine(&["intensity", "red", "green", "blue"][..count])?;
    }
    let mut rows = RowWriter::new(export, Encoding::Ascii, setup.write.threads);
    let preamble = match manner.filter(|_| rows.export.is_native) {
        Some(manner) => {
            let printer = &mut rows.printer;
            printer.styles = manner
                .fields
                .iter()
                .map(|(_, decimals)| decimals.map_or(Style::Shortest, Style::Decimals))
                .collect();
            (printer.separator, printer.crlf) = (manner.separator, manner.crlf);
            printer.decimal_mark = if manner.decimal_comma { b',' } else { b'.' };
            manner.preamble
        }
        None if dialect == Dialect::Csv => {
            rows.printer.separator = b',';
            header_line(&rows.export.fields, b',', "\n").into()
        }
        None if has_usual_names(&rows.export.fields) => Vec::new(),
        None => format!("# {}", header_line(&rows.export.fields, b' ', "\n")).into(),
    };
    if dialect != Dialect::Pts {
        output.write_all(&preamble)?;
    }
    Ok(Box::new(TextSink {
        output,
        rows,
        uncounted: (dialect == Dialect::Pts).then(Spool::default),
    }))
}

fn has_usual_names(fields: &[Field]) -> bool {
    let kinds: Vec<_> = fields.iter().map(|field| field.kind).collect();
    fields
        .iter()
        .map(|field| &field.name)
        .eq(&usual_names(&kinds))
}

struct TextSink<'a, 'o> {
    output: &'a mut Destination<'o>,
    rows: RowWriter,
    /// The lines of PTS, which wait for their count.
    uncounted: Option<Spool>,
}

impl Sink for TextSink<'_, '_> {
    fn write(&mut self, points: Batch) -> Result<()> {
        match &mut self.uncounted {
            Some(spool) => self.rows.write(points, spool),
            None => self.rows.write(points, self.output),
        }
    }

    fn end_frame(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<String>> {
        if let Some(spool) = self.uncounted.take() {
            write!(
                self.output,
                "{}{}",
                self.rows.export.count,
                self.rows.printer.line_end()
            )?;
            io::copy(&mut spool.into_reader()?, self.output)?;
        }
        Ok(self.rows.export.notes.take())
    }
}
