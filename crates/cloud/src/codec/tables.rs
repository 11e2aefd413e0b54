//! Frequency tables, and which context uses which.
//!
//! A count is uncertain by about its square root, so a table stores the rounded roots: three or
//! four bits a token. Both sides derive the frequencies from those.

use super::{
    bits::{BitReader, BitWriter, bit_length, ensure, unzigzag, zigzag},
    tokens::{ALPHABET, CONTEXTS, Tokens},
};
use crate::Result;

pub(super) const MAX_TABLES: usize = 16;
/// The most slots that a sequence's tables have between them.
const MAX_SLOTS: usize = 1 << 15;
/// The root of the most values that a sequence holds.
const MAX_ROOT: u16 = 256;

/// The tables of one sequence.
pub(super) struct Tables {
    /// Each table's frequencies sum to 2^`precision`, from 10 to 12.
    pub(super) precision: u32,
    pub(super) of_context: [u8; CONTEXTS],
    /// For each table, the root of each token's count.
    pub(super) roots: Vec<[u16; ALPHABET]>,
    /// One past the last token that occurs.
    pub(super) alphabet: usize,
}

impl Default for Tables {
    fn default() -> Self {
        Self {
            precision: 12,
            of_context: [0; CONTEXTS],
            roots: Vec::new(),
            alphabet: 0,
        }
    }
}

impl Tables {
    /// Calls `visit(token, first slot, frequency)` for each token that occurs in `table`.
    ///
    /// Every such token has one slot, and the rest are shared by how far each is owed more.
    #[inline(always)]
    pub(super) fn frequencies(&self, table: usize, mut visit: impl FnMut(u32, u32, u32)) {
        let roots = &self.roots[table][..self.alphabet];
        let weight = |root: u16| u32::from(root) * u32::from(root);
        let total: u32 = roots.iter().map(|&root| weight(root)).sum();
        let owed = |root: u16| u64::from((weight(root) << self.precision).saturating_sub(total));
        let present = roots.iter().filter(|&&root| root > 0).count() as u64;
        let spare = (1 << self.precision) - present;
        let share = (spare << 40).div_ceil(roots.iter().map(|&root| owed(root)).sum());
        let (mut owed_so_far, mut tokens_so_far, mut start) = (0, 0, 0);
        for (token, &root) in (0..).zip(roots) {
            if root > 0 {
                owed_so_far += owed(root);
                tokens_so_far += 1;
                let end = tokens_so_far + ((owed_so_far * share) >> 40) as u32;
                visit(token, start, end - start);
                start = end;
            }
        }
    }

    pub(super) fn write(&self, tokens: Tokens, contexts: usize, out: &mut BitWriter) {
        out.bits((self.precision - 10).into(), 2);
        out.bits(self.alphabet as u64 - 1, 8);
        out.bits(self.roots.len() as u64 - 1, 4);
        let width = bit_length(self.roots.len() as u64 - 1);
        let mut previous = 0;
        for &table in &self.of_context[..if width > 0 { contexts } else { 0 }] {
            out.flag(table != previous);
            if table != previous {
                out.bits(table.into(), width);
            }
            previous = table;
        }
        for roots in &self.roots {
            let mut token = 0;
            while token < self.alphabet {
                let (guess, order) = guess(roots, token, tokens);
                out.golomb(zigzag(i64::from(roots[token]) - guess), order);
                token += 1;
                if ends_in_gap(&roots[..token]) {
                    let zeros = roots[token..self.alphabet]
                        .iter()
                        .take_while(|&&r| r == 0)
                        .count();
                    out.golomb(zeros as u64, 1);
                    token += zeros;
                }
            }
        }
    }

    pub(super) fn read(
        &mut self,
        tokens: Tokens,
        contexts: usize,
        input: &mut BitReader,
    ) -> Result<()> {
        self.precision = input.bits(2) + 10;
        self.alphabet = input.bits(8) as usize + 1;
        let count = input.bits(4) as usize + 1;
        let fits = self.precision <= 12 && count << self.precision <= MAX_SLOTS;
        ensure(
            fits && self.alphabet <= tokens.alphabet(),
            "the frequency tables are too large",
        )?;
        let width = bit_length(count as u64 - 1);
        let mut table = 0;
        self.of_context = [0; CONTEXTS];
        for entry in &mut self.of_context[..if width > 0 { contexts } else { 0 }] {
            if input.flag() {
                table = input.bits(width) as u8;
                ensure(
                    usize::from(table) < count,
                    "a context has no frequency table",
                )?;
            }
            *entry = table;
        }
        self.roots.clear();
        self.roots.resize(count, [0; ALPHABET]);
        let mut reader = input.clone();
        for roots in &mut self.roots {
            let mut token = 0;
            while token < self.alphabet {
                let (guess, order) = guess(roots, token, tokens);
                let root = unzigzag(reader.golomb(order)).wrapping_add(guess);
                ensure(
                    (0..=MAX_ROOT.into()).contains(&root),
                    "a frequency is out of range",
                )?;
                roots[token] = root as u16;
                token += 1;
                if ends_in_gap(&roots[..token]) {
                    token += reader.golomb(1).min(ALPHABET as u64) as usize;
                }
            }
            let whole = token == self.alphabet && roots.iter().any(|&root| root > 0);
            ensure(whole, "a frequency table is empty or too long")?;
        }
        *input = reader;
        Ok(())
    }
}

/// The root of the nearest earlier token of the same sign, and the Golomb order for the difference.
#[inline(always)]
fn guess(roots: &[u16; ALPHABET], token: usize, tokens: Tokens) -> (i64, u32) {
    let earlier = token.checked_sub(1 + usize::from(tokens.keeps_sign));
    let root = earlier.map_or(0, |earlier| roots[earlier]);
    (root.into(), bit_length(root.into()) / 2)
}

/// After two absent tokens comes the number of further absent ones.
#[inline(always)]
fn ends_in_gap(roots: &[u16]) -> bool {
    matches!(roots, [.., 0, 0])
}
