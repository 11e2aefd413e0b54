//! Rows as a format gives them, before they are judged.

use std::fmt;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use tercet_semq::IdKind;

use crate::ids::IdColumn;

/// A batch of this many bytes of floats is still in the L2 cache when it is encoded.
pub(crate) const BATCH_BYTES: usize = 512 << 10;

/// A binary floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    /// IEEE binary16.
    F16,
    /// The upper half of a binary32.
    Bf16,
    /// IEEE binary32, the only type that is encoded as it is.
    F32,
    /// IEEE binary64.
    F64,
}

impl Float {
    pub(crate) fn bytes(self) -> usize {
        [2, 2, 4, 8][self as usize]
    }
}

impl fmt::Display for Float {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["float16", "bfloat16", "float32", "float64"][*self as usize])
    }
}

/// Why a row has no whole vector.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Gap {
    Null,
    /// The first coordinate that is null.
    At(usize),
}

pub(crate) struct Batch {
    /// One for each row, or none if the format has no ids.
    pub ids: IdColumn,
    /// The type in the input. Decimal text counts as float32.
    pub float: Float,
    /// The values, if float32 holds them exactly. Its end may be left from an earlier batch.
    pub narrow: Vec<f32>,
    /// The values, if they are float64.
    pub wide: Vec<f64>,
    /// How many values each row has.
    pub lengths: Vec<usize>,
    /// Rows with a gap, in order.
    pub gaps: Vec<(usize, Gap)>,
    filled: usize,
}

impl Batch {
    pub fn new(id_kind: Option<IdKind>) -> Self {
        Self {
            ids: IdColumn::new(id_kind),
            float: Float::F32,
            narrow: Vec::new(),
            wide: Vec::new(),
            lengths: Vec::new(),
            gaps: Vec::new(),
            filled: 0,
        }
    }

    /// Forgets the rows. The values stay, so that they need not be zeroed before the next read.
    pub fn clear(&mut self) {
        self.float = Float::F32;
        self.filled = 0;
        self.lengths.clear();
        self.gaps.clear();
    }

    pub fn end_row(&mut self, length: usize, gap: Option<Gap>) {
        self.gaps.extend(gap.map(|gap| (self.lengths.len(), gap)));
        self.lengths.push(length);
    }

    /// Adds a row whose values `parse` appends.
    pub fn parse_row<E>(
        &mut self,
        parse: impl FnOnce(&mut Vec<f32>) -> Result<Option<Gap>, E>,
    ) -> Result<(), E> {
        self.narrow.truncate(self.filled);
        let gap = parse(&mut self.narrow)?;
        self.end_row(self.narrow.len() - self.filled, gap);
        self.filled = self.narrow.len();
        Ok(())
    }

    /// Adds `count` little-endian values, whose bytes `read` writes straight to their place.
    pub fn read_values<T>(
        &mut self,
        float: Float,
        count: usize,
        read: impl FnOnce(&mut [u8]) -> T,
    ) -> T {
        let range = self.filled..self.filled + count;
        (self.float, self.filled) = (float, range.end);
        if float == Float::F64 {
            self.wide.resize(self.wide.len().max(range.end), 0.0);
            return read(bytemuck::cast_slice_mut(&mut self.wide[range]));
        }
        self.narrow.resize(self.narrow.len().max(range.end), 0.0);
        let out = &mut self.narrow[range];
        if float == Float::F32 {
            return read(bytemuck::cast_slice_mut(out));
        }
        let mut halves = vec![0u16; count];
        let result = read(bytemuck::cast_slice_mut(&mut halves));
        match float {
            Float::F16 => bytemuck::cast_slice::<_, f16>(&halves).convert_to_f32_slice(out),
            _ => bytemuck::cast_slice::<_, bf16>(&halves).convert_to_f32_slice(out),
        }
        result
    }

    /// Adds the little-endian values in `bytes`.
    pub fn copy_values(&mut self, float: Float, bytes: &[u8]) {
        self.read_values(float, bytes.len() / float.bytes(), |out| {
            out.copy_from_slice(bytes);
        });
    }

    /// The most usual length of a whole vector here.
    pub fn usual_length(&self) -> Option<usize> {
        let mut lengths = self.lengths.clone();
        self.gaps.iter().for_each(|&(row, _)| lengths[row] = 0);
        lengths.retain(|&length| length > 0);
        let first = *lengths.first()?;
        lengths.sort_unstable();
        let runs = lengths.chunk_by(|a, b| a == b);
        runs.max_by_key(|run| (run.len(), run[0] == first))
            .map(|run| run[0])
    }
}

/// Reverses the bytes of each big-endian value.
pub(crate) fn swap_bytes(float: Float, bytes: &mut [u8]) {
    fn swap<const N: usize>(bytes: &mut [u8]) {
        bytes
            .as_chunks_mut::<N>()
            .0
            .iter_mut()
            .for_each(|value| value.reverse());
    }
    match float.bytes() {
        2 => swap::<2>(bytes),
        4 => swap::<4>(bytes),
        _ => swap::<8>(bytes),
    }
}
