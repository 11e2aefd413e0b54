//! The loop from an input's batches to packed rows.

use std::fmt;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use tercet_semq::{Codec, Config, Encoding, Engine, ErrorKind, Header, IdKind, Operator, State};

use crate::batch::Batch;
use crate::collect::{Collector, Packed};
use crate::error::About;
use crate::input::Bytes;
use crate::pack::Packer;
use crate::runs::Runs;
use crate::shards::check_order_for_ids;
use crate::source::{Pending, Source};
use crate::{EncodeOptions, Error, Input, Result, formats, normalize};

/// The ids and packed rows of an input, ready to become a state in memory or a file.
pub struct Encoded {
    runs: Runs,
    /// Where the ids came from, to name if one repeats.
    id_origin: String,
    is_one_file: bool,
}

/// Streams the vectors of `input` through the encoder.
pub fn encode(input: &Input, options: &EncodeOptions, engine: &Engine) -> Result<Encoded> {
    let job = Job {
        is_shared: false,
        ..Job::shared(input, options, None)
    };
    job.run(None, engine)
}

/// One input to encode.
pub(crate) struct Job<'a> {
    pub input: &'a Input,
    pub options: &'a EncodeOptions,
    /// Whether other inputs have the same options, as in a gate.
    pub is_shared: bool,
    /// The state that this one will be compared with.
    pub reference: Option<&'a Header>,
}

impl<'a> Job<'a> {
    pub fn shared(
        input: &'a Input,
        options: &'a EncodeOptions,
        reference: Option<&'a Header>,
    ) -> Self {
        Self {
            input,
            options,
            is_shared: true,
            reference,
        }
    }

    /// `opened` holds the input's bytes, if the caller has had a look at them.
    pub fn run(&self, opened: Option<Bytes>, engine: &Engine) -> Result<Encoded> {
        self.pack_all(opened, engine).about(self.input)
    }

    fn pack_all(&self, opened: Option<Bytes>, engine: &Engine) -> Result<Encoded> {
        let options = self.options;
        let mut manifest = options.manifest.clone();
        let normalize = normalize::is_recorded(&manifest)? || options.normalize;
        if normalize {
            normalize::record(&mut manifest);
        }
        manifest.check()?;

        let parts = self.input.parts()?;
        let first = self.open(&parts, 0, opened, engine).about(&parts[0])?;
        let list = options.ids.as_ref();
        let (declared_dim, mut collector) =
            (first.dim, Collector::new(&parts, list, options.id_kind));
        let others = (1..parts.len()).map(|part| {
            self.open(&parts, part, None, engine)
                .unwrap_or_else(Source::failed)
        });
        let mut batches = ([first].into_iter().chain(others).enumerate())
            .flat_map(|(part, source)| source.batches.map(move |pending| (part, pending)));

        // Most formats tell the length of their vectors only by holding some.
        let mut batch = Batch::new(options.id_kind);
        let mut first_part = None;
        for (part, pending) in batches.by_ref() {
            collector.locate(part, fill(&mut batch, pending))?;
            if batch.usual_length().is_some() {
                first_part = Some(part);
                break;
            }
            collector.add(Packed::without_vectors(part, &mut batch), None)?;
            engine.advance(0)?;
        }
        let Some(dim) = batch.usual_length().or(declared_dim) else {
            collector.finish("")?;
            return Err(Error::invalid("it holds no vectors"));
        };
        let codec = Codec::new(self.config(dim)?)?;
        let packer = Packer {
            codec: codec
                .clone()
                .with_engine(Engine::new().with_simd(engine.simd())),
            normalize,
        };
        let kind = options.id_kind.unwrap_or(IdKind::U64);
        let mut runs = Runs::new(
            codec.with_engine(engine.clone()),
            kind,
            manifest,
            options.memory_limit,
        );

        let pack = |part, batch: &mut Batch, unit: &mut Vec<f32>| -> Result<Packed> {
            Ok(Packed::new(part, packer.pack(batch, unit)?, batch))
        };
        let mut unit = Vec::new();
        if let Some(part) = first_part {
            collector.add(pack(part, &mut batch, &mut unit)?, Some(&mut runs))?;
        }
        let spares = Mutex::new(vec![(batch, unit)]);
        let spares = || spares.lock().unwrap_or_else(PoisonError::into_inner);
        let mut batches = batches.peekable();
        let bytes = batches.peek().map_or(0, |_| u64::MAX);
        engine.map_in_order(
            bytes,
            batches,
            |(part, pending)| {
                let spare = spares().pop();
                let (mut batch, mut unit) =
                    spare.unwrap_or_else(|| (Batch::new(options.id_kind), Vec::new()));
                let packed =
                    fill(&mut batch, pending).and_then(|()| pack(part, &mut batch, &mut unit));
                spares().push((batch, unit));
                (part, packed)
            },
            |(part, packed)| -> Result<()> {
                let packed = collector.locate(part, packed)?;
                let count = packed.count as u64;
                collector.add(packed, Some(&mut runs))?;
                Ok(engine.advance(count)?)
            },
        )?;
        let id_origin = collector.finish(match self.reference {
            Some(_) => "--normalize converts them, if the reference is encoded with it too",
            None => "--normalize converts them, and records that in the manifest",
        })?;
        Ok(Encoded {
            runs,
            id_origin: id_origin.unwrap_or_else(|| self.input.to_string()),
            is_one_file: parts.len() == 1,
        })
    }

    /// Opens one of the parts, and checks that its rows will have ids.
    fn open(
        &self,
        parts: &[Input],
        index: usize,
        opened: Option<Bytes>,
        engine: &Engine,
    ) -> Result<Source> {
        let (part, options) = (&parts[index], self.options);
        let source = formats::open(
            part,
            opened,
            options.format,
            &options.choice(self.is_shared),
            engine.threads().get(),
        )?;
        let is_listed = options.ids.is_some();
        let is_text = self
            .reference
            .is_some_and(|header| header.id_kind == IdKind::Utf8);
        match parts.len() {
            _ if source.has_ids => Ok(source),
            _ if is_listed && index == 0 => check_order_for_ids(parts).map(|()| source),
            _ if is_listed => Ok(source),
            2.. => Err(Error::invalid(
                "shards need real ids, since row numbers would misalign: keep an id column in each, or pass --ids",
            )),
            _ if options.id_column.is_some() && !self.is_shared => Err(Error::invalid(
                "this format has no columns for --id-column: pass --ids",
            )),
            _ if is_text && !options.row_numbers => Err(Error::incompatible(
                "it holds no ids, and the reference's are text: pass --ids",
            )),
            _ => Ok(source),
        }
    }

    fn config(&self, dim: usize) -> Result<Config> {
        if let Some(expected) = self.reference.map(|header| header.config.dim())
            && expected != dim
        {
            return Err(Error::incompatible(format!(
                "its vectors have {dim} coordinates, and the reference's {expected}"
            )));
        }
        let (operator, parameter) = self.options.operator.unwrap_or((Operator::Quant, 4));
        Ok(Config::new(
            operator,
            dim.try_into().unwrap_or(u32::MAX),
            parameter,
        )?)
    }
}

fn fill(batch: &mut Batch, pending: Result<Pending>) -> Result<()> {
    batch.clear();
    batch.ids.take();
    pending?(batch)
}

impl Encoded {
    /// The state, in memory.
    pub fn finish(self) -> Result<Encoding> {
        self.end(Runs::into_encoding)
    }

    /// Writes the `.semq` file. An error in writing names no input.
    pub fn write_to(self, out: impl Write) -> Result<Header> {
        self.end(|runs| runs.write_to(out))
    }

    pub(crate) fn into_state(self) -> Result<Box<dyn State>> {
        self.end(Runs::into_state)
    }

    fn end<T>(self, act: impl FnOnce(Runs) -> tercet_semq::Result<T>) -> Result<T> {
        let counts_rows = self.is_one_file && self.runs.counts_rows();
        match act(self.runs) {
            Err(error) if error.kind() == ErrorKind::Io => Err(error.into()),
            Err(error) if !counts_rows => Err(without_rows(error)).about(self.id_origin),
            ended => ended.about(self.id_origin),
        }
    }
}

/// A repeated id's error, without rows that count from the start of a run or across shards.
pub(crate) fn without_rows(error: tercet_semq::Error) -> Error {
    match error.quoted_id() {
        Some(id) => Error::invalid(format!("id {id}: duplicate id, used by two rows")),
        None => error.into(),
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Encoded").field(&self.id_origin).finish()
    }
}
