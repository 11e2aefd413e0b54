//! Reads text.
//!
//! Text declares no types, and a column that starts with whole numbers may not go on so. The rows
//! are therefore parsed ahead, into a spool, for as long as any column may still be one of integers.

use std::collections::VecDeque;
use std::io::Write;

use tercet_cloud::{Error, ErrorKind, MAX_COLUMNS, Result, Schema, Type, Values, parallel};
use tercet_files::table::{Separator, Table};

use super::parse::{Parser, Survey, fault};
use super::{Dialect, Manner, usual_names};
use crate::fields::{Field, Import, Spool, cast};
use crate::input::InputFile;
use crate::stream::{Item, Source};

const HEADER_WORDS: [&str; 8] = [
    "x",
    "y",
    "z",
    "easting",
    "northing",
    "elevation",
    "longitude",
    "latitude",
];

pub(crate) fn open(file: InputFile, dialect: Dialect, threads: usize) -> Result<Box<dyn Source>> {
    let table = Table::open(file, &HEADER_WORDS).map_err(fault)?;
    let (layout, preamble) = (table.layout(), table.preamble().to_vec());
    if layout.columns > 3 + MAX_COLUMNS {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("a row has more than {MAX_COLUMNS} values"),
        ));
    }
    let is_named = |names: &&[String]| names.iter().any(|name| name.parse::<u32>().is_err());
    let header = table
        .header()
        .filter(is_named)
        .filter(|names| names.len() > 1)
        .map(<[String]>::to_vec);
    let axes = header.as_ref().map_or(Ok([0, 1, 2]), |names| {
        Import::find_axes(names.iter().map(String::as_str))
    })?;
    let parser = Parser {
        columns: layout.columns.max(3),
        axes,
        is_pts: dialect == Dialect::Pts,
        count_line: header
            .is_some()
            .then(|| preamble.split(|&byte| byte == b'\n').count() as u64),
    };
    let mut ahead = Ahead {
        declared: String::from_utf8_lossy(&preamble)
            .lines()
            .find_map(|line| line.trim().parse().ok())
            .filter(|_| parser.is_pts),
        surveys: (0..parser.columns)
            .map(|index| parser.new_survey(index))
            .collect(),
        table,
        parser,
        threads: vec![(); threads.max(1)],
        blocks: VecDeque::new(),
        count: 0,
    };
    let (mut spool, mut spooled) = (Spool::default(), VecDeque::new());
    while ahead.parse_more()? && !ahead.surveys.iter().all(|survey| survey.has_fractions) {
        for block in ahead.blocks.drain(..) {
            block
                .iter()
                .try_for_each(|values| spool.write_all(values.as_bytes()))?;
            spooled.push_back((block[0].len(), block.iter().map(Values::kind).collect()));
        }
    }
    let kinds: Vec<Type> = ahead.surveys.iter().map(|survey| survey.kind()).collect();
    let name = |(index, name): (usize, String)| match name.is_empty() {
        true => format!("column_{}", index + 1),
        false => name.replace(char::is_control, " "),
    };
    let names = header
        .unwrap_or_else(|| usual_names(&kinds))
        .into_iter()
        .enumerate()
        .map(name);
    let fields: Vec<Field> = names
        .zip(kinds)
        .map(|(name, kind)| Field { name, kind })
        .collect();
    let manner = Manner {
        separator: match layout.separator {
            Separator::Byte(byte) => byte,
            Separator::Blanks => b' ',
        },
        decimal_comma: layout.decimal_comma,
        crlf: preamble.ends_with(b"\r\n"),
        fields: fields
            .iter()
            .cloned()
            .zip(ahead.surveys.iter().map(|survey| survey.decimals()))
            .collect(),
        preamble,
    };
    let import = Import::new(fields)?.with_origin(dialect.name(), manner.to_bytes());
    Ok(Box::new(TextSource {
        ahead,
        spool,
        spooled,
        offset: 0,
        import,
    }))
}

/// The rows that have been parsed and not yet handed on.
struct Ahead {
    table: Table<'static>,
    parser: Parser,
    threads: Vec<()>,
    surveys: Vec<Survey>,
    blocks: VecDeque<Vec<Values>>,
    count: u64,
    declared: Option<u64>,
}

impl Ahead {
    /// Parses a few blocks for each thread, and says whether there were any.
    fn parse_more(&mut self) -> Result<bool> {
        let blocks = std::iter::from_fn(|| self.table.next_block().map_err(fault).transpose());
        let blocks: Vec<_> = blocks.take(2 * self.threads.len()).collect::<Result<_>>()?;
        for parsed in parallel::map(&mut self.threads, blocks.iter(), |(), block| {
            self.parser.parse(block)
        })? {
            self.surveys
                .iter_mut()
                .zip(&parsed.columns)
                .for_each(|(survey, &(_, more))| survey.add(more));
            self.count += parsed.columns[0].0.len() as u64;
            if parsed.declared > 0 {
                self.declared = Some(self.declared.unwrap_or(0).saturating_add(parsed.declared));
            }
            self.blocks.push_back(
                parsed
                    .columns
                    .into_iter()
                    .map(|(values, _)| values)
                    .collect(),
            );
        }
        match self.declared {
            Some(declared) if blocks.is_empty() && declared != self.count => {
                Err(Error::corrupt(format!(
                    "the file declares {declared} points, and has {}",
                    self.count
                )))
            }
            _ => Ok(!blocks.is_empty()),
        }
    }
}

struct TextSource {
    ahead: Ahead,
    spool: Spool,
    /// The length and the types of each block in the spool, and where the first starts.
    spooled: VecDeque<(usize, Vec<Type>)>,
    offset: u64,
    import: Import,
}

impl TextSource {
    fn next_block(&mut self) -> Result<Option<Vec<Values>>> {
        let Some((len, kinds)) = self.spooled.pop_front() else {
            if self.ahead.blocks.is_empty() {
                self.ahead.parse_more()?;
            }
            return Ok(self.ahead.blocks.pop_front());
        };
        let mut block: Vec<Values> = kinds.into_iter().map(Values::new).collect();
        for values in &mut block {
            values.resize(len);
            self.spool.read_at(self.offset, values.as_bytes_mut())?;
            self.offset += values.as_bytes().len() as u64;
        }
        Ok(Some(block))
    }
}

impl Source for TextSource {
    fn schema(&self) -> &Schema {
        &self.import.schema
    }

    fn next(&mut self, _: usize) -> Result<Option<Item<'_>>> {
        let Some(block) = self.next_block()? else {
            return Ok(None);
        };
        for (values, into) in block.into_iter().zip(self.import.rows.iter_mut()) {
            if values.kind() == into.kind() {
                *into = values;
            } else {
                cast(&values, into);
            }
        }
        Ok(Some(Item::Points(self.import.arrange()?)))
    }
}
