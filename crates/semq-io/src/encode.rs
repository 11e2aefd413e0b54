use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use tercet_semq::{
    Codec, Config, Encoder, Encoding, Engine, ErrorKind, Header, IdKind, Ids, Manifest, Operator,
};

use crate::error::About;
use crate::source::{Batch, Pending, Source};
use crate::{Error, Input, Result, read_ids};

/// How to turn a file of vectors into a state.
#[derive(Clone, Debug, Default)]
pub struct EncodeOptions {
    /// The operator and its parameter. The default is quant with 4 bins.
    pub operator: Option<(Operator, u32)>,
    /// A file with one id a line. The default is the row numbers, from 0.
    pub ids: Option<PathBuf>,
    /// The kind of the ids, if it is not to be inferred.
    pub id_kind: Option<IdKind>,
    /// What to record in the state.
    pub manifest: Manifest,
}

/// The ids and packed rows of an input, ready to become a state in memory or a file.
#[derive(Debug)]
pub struct Encoded {
    encoder: Encoder,
    manifest: Manifest,
    /// Where the ids came from, to name if one repeats.
    id_origin: String,
}

/// Streams the vectors of `input` through the encoder.
pub fn encode(input: &Input, options: &EncodeOptions, engine: &Engine) -> Result<Encoded> {
    let source = input.open().and_then(Source::open).about(input)?;
    let ids = options.read_ids()?;
    encode_source(source, input, ids.as_ref(), options, engine)
}

impl EncodeOptions {
    pub(crate) fn read_ids(&self) -> Result<Option<Ids>> {
        self.ids
            .as_ref()
            .map(|path| read_ids(path, self.id_kind))
            .transpose()
    }
}

/// `listed` holds the ids of `options.ids`, which several inputs may share.
pub(crate) fn encode_source(
    source: Source,
    input: &Input,
    listed: Option<&Ids>,
    options: &EncodeOptions,
    engine: &Engine,
) -> Result<Encoded> {
    options.manifest.check()?;
    let encoder = pack_all(source, listed, options, engine).about(input)?;
    let id_origin = options
        .ids
        .as_ref()
        .map_or(input.clone(), Input::from)
        .to_string();
    Ok(Encoded {
        encoder,
        manifest: options.manifest.clone(),
        id_origin,
    })
}

/// A batch after the kernel. If a vector was refused, its row counts from the batch's first.
struct Packed {
    count: usize,
    ids: Option<Ids>,
    rows: tercet_semq::Result<Vec<u8>>,
}

fn pack_all(
    source: Source,
    listed: Option<&Ids>,
    options: &EncodeOptions,
    engine: &Engine,
) -> Result<Encoder> {
    let (operator, parameter) = options.operator.unwrap_or((Operator::Quant, 4));
    let config = Config::new(operator, source.dim as u32, parameter)?;
    let codec = Codec::new(config)?.with_engine(Engine::new().with_simd(engine.simd()));
    let kind =
        (listed.map(Ids::kind).or(source.id_kind).or(options.id_kind)).unwrap_or(IdKind::U64);
    let mut encoder = Encoder::new(codec.clone().with_engine(engine.clone()), kind);
    let check_count = |vectors: u64| match listed {
        Some(ids) if ids.len() as u64 != vectors => Err(count_mismatch(vectors, ids, options)),
        _ => Ok(()),
    };
    source.rows.map_or(Ok(()), check_count)?;

    let spare_batches = Mutex::new(Vec::new());
    let spare = || {
        spare_batches
            .lock()
            .expect("nothing panics under this lock")
    };
    let pack = |pending: Result<Pending>| -> Result<Packed> {
        let mut batch: Batch = spare().pop().unwrap_or_default();
        pending?(&mut batch)?;
        let (count, ids) = (batch.vectors.len() / config.dim(), batch.ids.take());
        let mut rows = vec![0; count * config.bytes_per_vector()];
        let rows = codec.encode_rows(&batch.vectors, &mut rows).map(|()| rows);
        spare().push(batch);
        Ok(Packed { count, ids, rows })
    };
    let bytes = source
        .rows
        .map_or(u64::MAX, |rows| rows.saturating_mul(4 * source.dim as u64));
    let mut seen = 0;
    engine.map_in_order(bytes, source.batches, pack, |packed| -> Result<()> {
        let Packed { count, ids, rows } = packed?;
        let range = seen..seen + count;
        seen = range.end;
        let ids = match listed {
            // Only counting is left, for the message.
            Some(listed) if range.end > listed.len() => return Ok(()),
            Some(listed) => listed.as_slice().slice(range.clone()).to_ids(),
            None => ids.unwrap_or_else(|| row_numbers(range.clone(), kind)),
        };
        let rows = rows.map_err(|error| match error.row() {
            Some(row) => error
                .at_row(range.start as u64 + row)
                .with_id(ids.get(row as usize)),
            None => error,
        })?;
        encoder.push_rows(&rows, &ids)?;
        Ok(engine.advance(count as u64)?)
    })?;
    check_count(seen as u64).map(|()| encoder)
}

fn row_numbers(rows: Range<usize>, kind: IdKind) -> Ids {
    match kind {
        IdKind::U64 => rows.map(|row| row as u64).collect::<Vec<_>>().into(),
        IdKind::Utf8 => rows.map(|row| row.to_string()).collect(),
    }
}

fn count_mismatch(vectors: u64, ids: &Ids, options: &EncodeOptions) -> Error {
    let (count, file) = (
        ids.len() as u64,
        Input::from(options.ids.clone().unwrap_or_default()),
    );
    let hint = match count.checked_sub(vectors) {
        Some(1) => format!(
            "; if its first line, {:?}, is a heading, remove it",
            ids.get(0).to_string()
        ),
        _ => String::new(),
    };
    Error::invalid(format!(
        "there are {vectors} vectors, but {file} has {count} ids{hint}"
    ))
}

impl Encoded {
    /// The state, in memory.
    pub fn finish(self) -> Result<Encoding> {
        self.encoder.finish(&self.manifest).about(self.id_origin)
    }

    /// Writes the `.semq` file. An error in writing names no input.
    pub fn write_to(self, out: impl Write) -> Result<Header> {
        match self.encoder.write_to(&self.manifest, out) {
            Err(error) if error.kind() == ErrorKind::Io => Err(error.into()),
            written => written.about(self.id_origin),
        }
    }
}
