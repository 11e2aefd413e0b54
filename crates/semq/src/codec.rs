use std::sync::{Arc, OnceLock};

use crate::kernels::{self, Representatives};
use crate::memory::zeroed;
use crate::state::block_rows;
use crate::{Config, Encoding, Engine, Error, IdSlice, Manifest, Result, rules};

/// Turns float32 vectors into an [`Encoding`] and back. Threads may share one.
///
/// ```
/// use tercet_semq::{Codec, Config, Ids, Manifest};
///
/// let codec = Codec::new(Config::quant(2, 4)?)?;
/// let ids = Ids::from_iter(["b", "a"]);
/// let state = codec.encode(&[0.6, 0.8, -1.0, 0.0], &ids, &Manifest::new())?;
/// assert_eq!(codec.unpack(&state)?, [2, 4, 5, 6]); // in id order
/// # Ok::<(), tercet_semq::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Codec {
    config: Config,
    engine: Engine,
    /// Built by the first decode, and shared with every clone.
    representatives: Arc<OnceLock<Representatives>>,
}

impl Codec {
    /// A codec on the default [`Engine`]. Fails unless floats round to nearest.
    pub fn new(config: Config) -> Result<Self> {
        rules::check_rounding_mode()?;
        Ok(Self {
            config,
            engine: Engine::new(),
            representatives: Arc::default(),
        })
    }

    /// Runs on `engine`.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// The config.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The engine.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Encodes one finite vector of unit length for each id, given row after row.
    ///
    /// Faults are reported in this order: the rounding mode, a malformed id, a duplicate id, the
    /// bad vector with the lowest id, the manifest.
    pub fn encode<'a>(
        &self,
        vectors: &[f32],
        ids: impl Into<IdSlice<'a>>,
        manifest: &Manifest,
    ) -> Result<Encoding> {
        self.encode_slice(vectors, ids.into(), manifest)
    }

    fn encode_slice(
        &self,
        vectors: &[f32],
        ids: IdSlice<'_>,
        manifest: &Manifest,
    ) -> Result<Encoding> {
        let (config, simd, dim) = (self.config, self.engine.simd(), self.config.dim());
        check_length("floats", vectors.len(), ids.len(), dim)?;
        rules::check_rounding_mode()?;
        ids.check(0)?;
        let order = ids.order(&self.engine)?;
        let source_bytes = size_of_val(vectors);
        Encoding::fill(
            config,
            ids.in_order(&order),
            manifest,
            &self.engine,
            source_bytes,
            |range, out| {
                let (first, vectors, order) = match &order {
                    Some(order) => (0, vectors, Some(&order[range.start..])),
                    None => (range.start, &vectors[range.start * dim..], None),
                };
                kernels::encode(simd, config, vectors, order, out)
                    .map_err(|error| locate(error, first, ids))
            },
        )
    }

    /// Encodes vectors into bare packed rows, in input order. An error names the first bad vector.
    pub fn encode_rows(&self, vectors: &[f32], out: &mut [u8]) -> Result<()> {
        let (config, dim, width) = (
            self.config,
            self.config.dim(),
            self.config.bytes_per_vector(),
        );
        check_length("floats", vectors.len(), vectors.len() / dim, dim)?;
        check_length("bytes of output", out.len(), vectors.len() / dim, width)?;
        rules::check_rounding_mode()?;
        let step = block_rows(config);
        self.engine.map_in_order(
            size_of_val(vectors) as u64,
            out.chunks_mut(step * width).zip((0..).step_by(step)),
            |(out, first): (_, usize)| {
                kernels::encode(
                    self.engine.simd(),
                    config,
                    &vectors[first * dim..],
                    None,
                    out,
                )
                .map(|()| out.len() / width)
                .map_err(|error| {
                    let row = first as u64 + error.row().unwrap_or(0);
                    error.at_row(row)
                })
            },
            |rows| self.engine.advance(rows? as u64),
        )
    }

    /// The representative of every unit, as `dim` floats a row in id order. It is not normalised.
    pub fn decode(&self, encoding: &Encoding) -> Result<Vec<f32>> {
        let mut vectors = self.output_for(encoding, self.config.dim())?;
        self.decode_rows(encoding.rows(), &mut vectors)?;
        Ok(vectors)
    }

    /// Decodes packed rows of this config into the caller's buffer.
    pub fn decode_rows(&self, rows: &[u8], out: &mut [f32]) -> Result<()> {
        let table = self
            .representatives
            .get_or_init(|| Representatives::new(self.config));
        self.expand(rows, out, self.config.dim(), |rows, out| {
            kernels::decode(self.engine.simd(), self.config, table, rows, out);
        })
    }

    /// The symbol of every unit, one a byte, in id order.
    pub fn unpack(&self, encoding: &Encoding) -> Result<Vec<u8>> {
        let mut symbols = self.output_for(encoding, self.config.units_per_row())?;
        self.unpack_rows(encoding.rows(), &mut symbols)?;
        Ok(symbols)
    }

    /// Unpacks packed rows of this config into the caller's buffer.
    pub fn unpack_rows(&self, rows: &[u8], out: &mut [u8]) -> Result<()> {
        self.expand(rows, out, self.config.units_per_row(), |rows, out| {
            kernels::unpack(self.engine.simd(), self.config, rows, out);
        })
    }

    /// Refuses a state that was encoded with another config.
    pub fn check_compatible(&self, encoding: &Encoding) -> Result<()> {
        let kind = encoding.id_kind();
        crate::state::check_same_shape((self.config, kind), (encoding.config(), kind))
    }

    fn output_for<T: bytemuck::Pod>(&self, encoding: &Encoding, per_row: usize) -> Result<Vec<T>> {
        self.check_compatible(encoding)?;
        let length = encoding.len().checked_mul(per_row);
        let length = length.filter(|&length| length <= isize::MAX as usize / size_of::<T>());
        length
            .map(zeroed)
            .ok_or_else(|| Error::invalid("the result is too large for this address space"))
    }

    fn expand<T: Send>(
        &self,
        rows: &[u8],
        out: &mut [T],
        per_row: usize,
        kernel: impl Fn(&[u8], &mut [T]) + Sync,
    ) -> Result<()> {
        let width = self.config.bytes_per_vector();
        check_length("bytes", rows.len(), rows.len() / width, width)?;
        check_length("values of output", out.len(), rows.len() / width, per_row)?;
        // Two threads that fault on the same huge page would each clear one.
        let step = (size_of_val(out) / 8).clamp(1 << 19, 16 << 20) / (per_row * size_of::<T>());
        self.engine.map_in_order(
            size_of_val(out) as u64,
            rows.chunks(step * width)
                .zip(out.chunks_mut(step * per_row)),
            |(rows, out)| {
                kernel(rows, out);
                rows.len() / width
            },
            |rows| self.engine.advance(rows as u64),
        )
    }
}

/// Names the id of an error whose row counts from `first`.
fn locate(error: Error, first: usize, ids: IdSlice<'_>) -> Error {
    let row = first + error.row().unwrap_or(0) as usize;
    error.at_row(row as u64).with_id(ids.get(row))
}

pub(crate) fn check_length(what: &str, found: usize, rows: usize, per_row: usize) -> Result<()> {
    if rows.checked_mul(per_row) == Some(found) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "expected {rows} rows of {per_row}, but there are {found} {what}"
    )))
}
