//! A block of rows as columns of numbers.
//!
//! The words of the whole block are found first. Rows that have one for each column, with nothing
//! unusual between them, are then read a tile of one column at a time, so that no number waits for
//! the end of the one before it.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u32x8};

use super::lanes::{REAL, TILE, Tile, UNREAD};
use super::split::{Records, Separator};
use super::{Block, Number, Row};

/// The form of a number with an exponent or very many digits.
const ANY_DECIMALS: u64 = 1 << 31;

/// For each byte, the places of the bits that are set.
static PLACES_OF_BITS: [[u32; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0usize);
    while index < 256 * 8 {
        let (byte, place) = (index / 8, index % 8);
        let rank = (byte & ((1 << place) - 1)).count_ones();
        if byte >> place & 1 == 1 {
            table[byte][rank as usize] = place as u32;
        }
        index += 1;
    }
    table
};

/// The numbers of one column.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// The nearest `f64` to each.
    pub values: Vec<f64>,
    /// The integers that `f64` may have rounded, by their place among the values.
    pub wide: Vec<(usize, i128)>,
    /// Whether to pass over this column's cells.
    pub is_skipped: bool,
    /// The forms of all the numbers together.
    forms: u64,
}

impl Series {
    /// Makes this a new series, keeping its memory.
    pub fn clear(&mut self) {
        self.truncate(0);
        (self.is_skipped, self.forms) = (false, 0);
    }

    /// Adds a number.
    pub fn push(&mut self, number: Number) {
        self.values.push(0.0);
        self.forms |= self.set(self.values.len() - 1, number);
    }

    /// Whether any number is not written as an integer.
    pub fn has_reals(&self) -> bool {
        self.forms & REAL != 0
    }

    /// Bit `n` is set if a number has `n` decimals. Those with exponents do not count.
    pub fn decimals(&self) -> u32 {
        (self.forms & (ANY_DECIMALS - 1)) as u32
    }

    /// Returns the number's form.
    #[inline]
    fn set(&mut self, index: usize, number: Number) -> u64 {
        self.values[index] = number.to_f64();
        let integer = match number {
            Number::Fixed(_, decimals) => return REAL | 1 << decimals,
            Number::Other(_) => return REAL | ANY_DECIMALS,
            Number::Integer(integer) => i128::from(integer),
            Number::Large(integer) => i128::from(integer),
        };
        if integer.abs() > 1 << f64::MANTISSA_DIGITS {
            self.wide.push((index, integer));
        }
        1
    }

    fn truncate(&mut self, len: usize) {
        self.values.truncate(len);
        while self.wide.pop_if(|(index, _)| *index >= len).is_some() {}
    }
}

/// Memory that [`Block::read_series`] uses again.
#[derive(Default)]
pub struct Scratch {
    /// Where each word starts and ends, and then where the text does.
    edges: Vec<u32>,
    tile: Box<Tile>,
    /// For each series, its length before a tile and the forms in that tile.
    added: Vec<(usize, u64)>,
}

impl Block {
    /// Appends each row of plain numbers to `series`, which has an entry for each column. Any other
    /// row that is not empty or a comment goes to `other`, in its turn.
    pub fn read_series<E>(
        &self,
        series: &mut [Series],
        scratch: &mut Scratch,
        mut other: impl FnMut(&Row, &mut [Series]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (text, separator, level) = (&self.text[..], self.layout.separator, Level::new());
        let mut edges = std::mem::take(&mut scratch.edges);
        dispatch!(level, simd => find_edges(simd, text, separator.byte(), &mut edges));
        let (mut offset, mut line, mut rest) = (0, self.line, &edges[..]);
        let (mut row, row_edges) = (Row::new(self.layout), 2 * series.len());
        // Tiles start small after an odd row, so that little is read twice.
        let mut most = TILE;
        while offset < text.len() {
            let mut rows = self.count_plain_rows(offset, rest, series.len(), most);
            while let Err(odd) = self.read_tile(level, &rest[..rows * row_edges], series, scratch) {
                rows = odd;
            }
            if rows > 0 {
                let last_end = rest[rows * row_edges - 1] as usize;
                let gap = text[last_end..].iter().take_while(|&&byte| byte != b'\n');
                (offset, line) = (last_end + gap.count() + 1, line + rows as u64);
                rest = &rest[rows * row_edges..];
            }
            if rows == most {
                most = TILE.min(4 * most);
                continue;
            }
            let mut records = Records::new(&text[offset..], separator, line, true);
            let Some(record) = records.next() else { break };
            row.fill(record.text, line);
            if row.is_data() {
                other(&row, series)?;
            }
            let (length, next_line) = records.position();
            (offset, line, most) = (offset + length, next_line, 4);
            while let [start, _, after @ ..] = rest
                && (*start as usize) < offset
            {
                rest = after;
            }
        }
        scratch.edges = edges;
        Ok(())
    }

    /// How many of the `most` lines from `offset` on are `columns` words, parted in the usual way.
    fn count_plain_rows(&self, offset: usize, edges: &[u32], columns: usize, most: usize) -> usize {
        let (text, separator) = (&self.text[..], self.layout.separator);
        let between = |&[end, start]: &[u32; 2]| &text[end as usize..start as usize];
        let usual = [separator.byte()];
        let is_plain = |gaps: &&[[u32; 2]]| {
            gaps.split_last().is_some_and(|(last, inner)| {
                let mut inner = inner.iter().map(between);
                inner.all(|gap| gap == usual || separator.parts_cells(gap))
                    && (between(last) == b"\n" || separator.ends_row(between(last)))
            })
        };
        let indent = separator.skip_padding(&text[offset..edges[0] as usize]);
        if columns == 0 || !indent.is_empty() {
            return 0;
        }
        let rows = edges[1..].as_chunks().0.chunks_exact(columns);
        rows.take(most).take_while(is_plain).count()
    }

    /// Appends the rows whose words have these `edges`, or else nothing, and then gives the index of
    /// a row that is not all numbers.
    fn read_tile(
        &self,
        level: Level,
        edges: &[u32],
        series: &mut [Series],
        Scratch { tile, added, .. }: &mut Scratch,
    ) -> Result<(), usize> {
        if edges.is_empty() {
            return Ok(());
        }
        let rows = edges.as_chunks().0.chunks_exact(series.len());
        added.clear();
        let outcome = (series.iter_mut().enumerate()).try_for_each(|(column, series)| {
            let cells = rows.clone().map(|row| row[column]);
            added.push((series.values.len(), 0));
            added[column].1 = self.read_cells(level, cells, tile, series)?;
            Ok(())
        });
        for (series, &(len, forms)) in series.iter_mut().zip(&*added) {
            match outcome {
                Ok(()) => series.forms |= forms,
                Err(_) => series.truncate(len),
            }
        }
        outcome
    }

    /// Appends `cells` to `series`, and returns their forms, or the index of one that is no number.
    fn read_cells(
        &self,
        level: Level,
        mut cells: impl ExactSizeIterator<Item = [u32; 2]> + Clone,
        tile: &mut Tile,
        series: &mut Series,
    ) -> Result<u64, usize> {
        let text = &self.text[..];
        if series.is_skipped {
            // These may open a cell of several words, or a comment.
            let is_odd = |[start, _]: [u32; 2]| b"\"[{#".contains(&text[start as usize]);
            return cells.position(is_odd).map_or(Ok(0), Err);
        }
        let mark = self.layout.decimal_mark();
        let (first, count) = (series.values.len(), cells.len());
        series.values.resize(first + count, 0.0);
        tile.read(
            level,
            text,
            cells.clone(),
            mark,
            &mut series.values[first..],
        );
        let mut forms = tile.forms[..count].iter().fold(0, |all, form| all | form);
        if forms & UNREAD != 0 {
            let unread = (cells.enumerate()).filter(|&(row, _)| tile.forms[row] == UNREAD);
            for (row, [start, end]) in unread {
                let (number, _) = Number::scan(&text[start as usize..], mark)
                    .filter(|&(_, length)| length == (end - start) as usize)
                    .ok_or(row)?;
                forms |= series.set(first + row, number);
            }
        }
        Ok(forms & !UNREAD)
    }
}

/// Replaces `edges` with the start and the end of each word, and then the end of the text. A word
/// has no `separator`, blank or control byte.
#[inline(always)]
fn find_edges<S: Simd>(simd: S, text: &[u8], separator: u8, edges: &mut Vec<u32>) {
    let (pieces, rest) = text.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    // Old edges are overwritten, not cleared, so that little is ever zeroed.
    let (mut count, mut was_in_word) = (0, 0);
    for number in 0..pieces.len() + 1 {
        let bytes = u8x64::load_array_ref(simd, pieces.get(number).unwrap_or(&last));
        let in_word = !(bytes.simd_le(b' ') | bytes.simd_eq(separator)).to_bitmask();
        let changes = in_word ^ (in_word << 1 | was_in_word);
        was_in_word = in_word >> 63;
        if edges.len() < count + 64 {
            edges.resize(count + 1024, 0);
        }
        let (slots, mut used) = (&mut edges[count..][..64], 0);
        for (eighth, bits) in changes.to_le_bytes().into_iter().enumerate() {
            let places = u32x8::load_array_ref(simd, &PLACES_OF_BITS[usize::from(bits)]);
            let offsets = places + (64 * number + 8 * eighth) as u32;
            slots[used..][..8].copy_from_slice(&offsets.to_array());
            used += bits.count_ones() as usize;
        }
        count += used;
    }
    edges.truncate(count);
    edges.push(text.len() as u32);
}

impl Separator {
    /// Whether `gap`, between two words, is one separator and padding.
    fn parts_cells(self, gap: &[u8]) -> bool {
        match (self, self.skip_padding(gap)) {
            (Self::Blanks, rest) => rest.is_empty(),
            (Self::Byte(byte), [first, rest @ ..]) => {
                *first == byte && self.skip_padding(rest).is_empty()
            }
            (Self::Byte(_), []) => false,
        }
    }

    /// Whether `gap` is one line end, with padding and perhaps a separator before it.
    fn ends_row(self, gap: &[u8]) -> bool {
        let gap = self.skip_padding(gap);
        match gap.strip_prefix(&[self.byte()]).unwrap_or(gap) {
            [b'\n', indent @ ..] | [b'\r', b'\n', indent @ ..] => {
                self.skip_padding(indent).is_empty()
            }
            _ => false,
        }
    }
}
