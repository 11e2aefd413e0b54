//! Joins states with disjoint ids.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::io::{BufWriter, Write};
use std::ops::Range;

use crate::file::Writer;
use crate::state::block_rows;
use crate::{Encoding, Engine, Error, Header, Id, IdKind, IdSlice, Ids, Result, State};

/// The rows that all the parts of a merge may buffer between them.
const BUFFER_BYTES: usize = 32 << 20;

/// Writes the `.semq` file that [`Encoding::concat`] would give, reading a block of each part at a
/// time. An error's field is the part at fault.
///
/// ```
/// use tercet_semq::{Codec, Config, Engine, Manifest, merge};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let odd = codec.encode(&[0.6, 0.8], &[1], &Manifest::new())?;
/// let even = codec.encode(&[1.0, 0.0], &[2], &Manifest::new())?;
/// let mut file = Vec::new();
/// merge(&[&even, &odd], &mut file, &Engine::new())?;
/// assert_eq!(file, odd.concat([&even])?.to_bytes());
/// # Ok::<(), tercet_semq::Error>(())
/// ```
pub fn merge(parts: &[&dyn State], out: impl Write, engine: &Engine) -> Result<Header> {
    let first = check_parts(parts)?;
    let rows = parts.iter().map(|part| part.header().rows).sum();
    let out = BufWriter::with_capacity(128 << 10, out);
    let mut writer = Writer::new(out, first.config, first.id_kind, rows)?;

    // The file holds offsets, id text and rows one after another, so each takes a pass.
    if first.id_kind == IdKind::Utf8 {
        let mut end = 0u64;
        writer.write(&end.to_le_bytes())?;
        walk(parts, engine, Need::Ids, |run| {
            (0..run.ids.len()).try_for_each(|index| {
                end += run.ids.bytes(index).len() as u64;
                writer.write(&end.to_le_bytes())
            })
        })?;
    }
    walk(parts, engine, Need::Ids, |run| match run.ids.as_u64() {
        Some(numbers) => writer.write(bytemuck::cast_slice(numbers)),
        None => writer.write(run.ids.text().as_bytes()),
    })?;
    walk(parts, engine, Need::IdsAndRows, |run| {
        writer.write(run.rows)
    })?;
    writer.finish(&first.manifest)
}

pub(crate) fn concat(parts: &[&Encoding], engine: &Engine) -> Result<Encoding> {
    let states: Vec<_> = parts.iter().map(|&part| part as &dyn State).collect();
    let first = check_parts(&states)?;
    let width = first.config.bytes_per_vector();
    let (mut ids, mut rows) = (Ids::new(first.id_kind), Vec::new());
    walk(&states, engine, Need::Ids, |run| {
        ids.append(run.ids);
        let source = &parts[run.part].rows()[run.first_row as usize * width..];
        rows.extend(source.chunks_exact(width).take(run.ids.len()));
        Ok(())
    })?;
    Encoding::fill(
        first.config,
        ids,
        &first.manifest,
        engine,
        rows.len() * width,
        |range, out| {
            for (out, row) in out.chunks_exact_mut(width).zip(&rows[range]) {
                out.copy_from_slice(row);
            }
            Ok(())
        },
    )
}

fn check_parts<'a>(parts: &[&'a dyn State]) -> Result<&'a Header> {
    let first = parts
        .first()
        .ok_or_else(|| Error::invalid("there are no states to join"))?
        .header();
    for (part, index) in parts.iter().zip(0..) {
        let header = part.header();
        first
            .check_compatible(header)
            .map_err(|error| error.at_field(index))?;
        if let Some(key) = first.manifest.changes_to(&header.manifest).keys().next() {
            let message = format!("the manifest differs from the first part's at key {key:?}");
            return Err(Error::invalid(message).at_field(index));
        }
    }
    Ok(first)
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Ids,
    IdsAndRows,
}

/// Rows that are neighbours both in one part and in the result.
struct Run<'a> {
    part: usize,
    first_row: u64,
    ids: IdSlice<'a>,
    rows: &'a [u8],
}

fn walk(
    parts: &[&dyn State],
    engine: &Engine,
    need: Need,
    mut visit: impl FnMut(Run<'_>) -> Result<()>,
) -> Result<()> {
    let header = parts[0].header();
    let width = header.config.bytes_per_vector();
    let step = (BUFFER_BYTES / parts.len() / width).clamp(1, block_rows(header.config)) as u64;
    let (mut id_buffer, mut row_buffer) = (Ids::new(header.id_kind), Vec::new());
    let mut refill = |cursor: &mut Cursor| -> Result<bool> {
        let (state, start) = (parts[cursor.part], cursor.block.end);
        cursor.block = start..state.header().rows.min(start + step);
        cursor.next = 0;
        cursor.ids.clear();
        cursor
            .ids
            .append(state.read_ids(cursor.block.clone(), &mut id_buffer)?);
        if need == Need::IdsAndRows {
            cursor.rows.clear();
            cursor
                .rows
                .extend(state.read_rows(cursor.block.clone(), &mut row_buffer)?);
        }
        engine.advance((cursor.rows.len() / width) as u64)?;
        Ok(!cursor.block.is_empty())
    };

    let mut heap = BinaryHeap::new();
    for part in 0..parts.len() {
        let mut cursor = Box::new(Cursor {
            part,
            block: 0..0,
            next: 0,
            ids: Ids::new(header.id_kind),
            rows: Vec::new(),
        });
        if refill(&mut cursor)? {
            heap.push(cursor);
        }
    }
    while let Some(mut cursor) = heap.pop() {
        let run = cursor.next..cursor.run_end(heap.peek().map(Box::as_ref))?;
        visit(Run {
            part: cursor.part,
            first_row: cursor.row(),
            ids: cursor.ids.as_slice().slice(run.clone()),
            rows: cursor
                .rows
                .get(run.start * width..run.end * width)
                .unwrap_or_default(),
        })?;
        cursor.next = run.end;
        if cursor.next < cursor.ids.len() || refill(&mut cursor)? {
            heap.push(cursor);
        }
    }
    Ok(())
}

/// A part's current block. The greatest cursor is the one with the least id.
struct Cursor {
    part: usize,
    block: Range<u64>,
    next: usize,
    ids: Ids,
    rows: Vec<u8>,
}

impl Cursor {
    fn id(&self) -> Id<'_> {
        self.ids.get(self.next)
    }

    fn row(&self) -> u64 {
        self.block.start + self.next as u64
    }

    /// Where this block's ids stop being below those of `rival`, the next part in line.
    fn run_end(&self, rival: Option<&Self>) -> Result<usize> {
        let Some(rival) = rival else {
            return Ok(self.ids.len());
        };
        if rival.id() == self.id() {
            let message = format!("duplicate id, also in part {} (counting from 0)", self.part);
            let error = Error::invalid(message).at_field(rival.part as u64);
            return Err(error.at_row(rival.row()).with_id(rival.id()));
        }
        let end = (self.next + 1..self.ids.len()).find(|&index| self.ids.get(index) >= rival.id());
        Ok(end.unwrap_or(self.ids.len()))
    }
}

impl Ord for Cursor {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.id(), other.part).cmp(&(self.id(), self.part))
    }
}

impl PartialOrd for Cursor {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cursor {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cursor {}
