use std::path::PathBuf;

use tercet_semq::{Engine, ErrorKind, GateOptions, GateReport, Header, IdKind, Ids, State};

use crate::encode::encode_source;
use crate::error::About;
use crate::source::Source;
use crate::states::{summarise, verify};
use crate::{EncodeOptions, Error, Input, Result, blame, open_state, read_ids, repeated_input};

/// The whole job: measures a floor from the nulls and judges a candidate against it.
///
/// Each input is a state or a file of vectors. Vectors take the reference's config, id kind and
/// manifest; a candidate's manifest is then updated from [`encode`](Self::encode).
#[derive(Clone, Debug)]
pub struct Gate {
    /// The build that is trusted.
    pub reference: Input,
    /// Rebuilds of the reference that changed nothing on purpose, each a file of its own.
    pub nulls: Vec<Input>,
    /// The fewest nulls to accept.
    pub min_nulls: usize,
    /// How to encode the inputs that are vectors.
    pub encode: EncodeOptions,
    /// The candidate's ids, if they are not those of `encode`.
    pub candidate_ids: Option<PathBuf>,
    /// A file of ids, one a line, that were edited or removed on purpose.
    pub expect: Option<PathBuf>,
    /// How to judge.
    pub options: GateOptions,
}

impl Gate {
    /// A gate with the default options, which asks for three nulls.
    pub fn new(reference: Input, nulls: impl IntoIterator<Item = Input>) -> Self {
        Self {
            reference,
            nulls: nulls.into_iter().collect(),
            min_nulls: 3,
            encode: EncodeOptions::default(),
            candidate_ids: None,
            expect: None,
            options: GateOptions::default(),
        }
    }

    /// Judges `candidate`.
    pub fn run(&self, candidate: &Input, engine: &Engine) -> Result<GateReport> {
        self.check_nulls()?;
        let mut options = self.encode.clone();
        let mut ids = None;
        let reference = open(&self.reference, engine, |source| {
            ids = options.read_ids()?;
            encoded(source, &self.reference, ids.as_ref(), &options, engine)
        })?;
        let header = reference.header();
        self.follow(header, &mut options).about(&self.reference)?;
        if ids.is_none() {
            ids = options.read_ids()?;
        }
        let like_reference =
            |input: &Input, ids: Option<&Ids>, options: &EncodeOptions, engine: &Engine| {
                open(input, engine, |source| {
                    self.check_comparable(&source, ids, header)?;
                    encoded(source, input, ids, options, engine)
                })
            };
        let mut judging = self.options.clone();
        if let Some(path) = &self.expect {
            judging.expected = Some(read_ids(path, Some(header.id_kind))?.to_sorted_set());
        }
        let nulls = summarise(
            &*reference,
            &self.nulls,
            judging.expected.as_ref(),
            engine,
            |input, engine| like_reference(input, ids.as_ref(), &options, engine),
        )?;
        let floor = judging
            .floor(&nulls)
            .map_err(|error| blame(error, &self.nulls))?;

        for (key, value) in self.encode.manifest.iter() {
            options.manifest.insert(key, value);
        }
        if let Some(path) = &self.candidate_ids {
            ids = Some(read_ids(path, options.id_kind)?);
            options.ids = Some(path.clone());
        }
        let rebuilt = like_reference(candidate, ids.as_ref(), &options, engine)?;
        judging
            .judge(&*reference, &*rebuilt, floor, nulls, engine)
            .about(candidate)
    }

    fn check_nulls(&self) -> Result<()> {
        if let Some([first, second]) = repeated_input(&self.nulls) {
            let message = format!(
                "the same file as the null {first}: each null must be a rebuild of its own"
            );
            return Err(Error::invalid(message)).about(second);
        }
        if let Some([_, null]) = repeated_input([&self.reference].into_iter().chain(&self.nulls)) {
            return Err(Error::invalid(
                "this null is the reference itself, not a rebuild of it",
            ))
            .about(null);
        }
        let (found, least) = (self.nulls.len(), self.min_nulls);
        if found < least {
            let message = format!(
                "a floor needs {least} nulls, and {found} were given: add more, or lower --min-nulls"
            );
            return Err(Error::invalid(message));
        }
        Ok(())
    }

    /// Makes `options` give states like the reference, unless they ask for something else.
    fn follow(&self, reference: &Header, options: &mut EncodeOptions) -> Result<()> {
        let (config, kind) = (reference.config, reference.id_kind);
        let operator = (config.operator(), config.parameter());
        if options
            .operator
            .replace(operator)
            .is_some_and(|asked| asked != operator)
        {
            return Err(incompatible(format!(
                "it is encoded as {config}, but another operator was asked for"
            )));
        }
        if let Some(asked) = options.id_kind.replace(kind).filter(|&asked| asked != kind) {
            return Err(incompatible(format!(
                "its ids are {kind}, but {asked} was asked for"
            )));
        }
        options.manifest = reference.manifest.clone();
        Ok(())
    }

    fn check_comparable(
        &self,
        source: &Source,
        ids: Option<&Ids>,
        reference: &Header,
    ) -> Result<()> {
        let (dim, expected) = (source.dim, reference.config.dim());
        if dim != expected {
            return Err(incompatible(format!(
                "its vectors have {dim} coordinates, and the reference's {expected}"
            )));
        }
        let has_ids = ids.is_some() || source.id_kind.is_some() || self.encode.id_kind.is_some();
        if !has_ids && reference.id_kind == IdKind::Utf8 {
            return Err(incompatible(
                "it holds no ids, and the reference's are text: pass --ids".into(),
            ));
        }
        Ok(())
    }
}

fn incompatible(message: String) -> Error {
    tercet_semq::Error::new(ErrorKind::Incompatible, message).into()
}

/// Opens a state, or has `encode` make one if the input holds vectors.
fn open(
    input: &Input,
    engine: &Engine,
    encode: impl FnOnce(Source) -> Result<Box<dyn State>>,
) -> Result<Box<dyn State>> {
    if let Input::State(_) = input {
        return open_state(input, engine);
    }
    match input.open().about(input)? {
        bytes if bytes.is_state() => verify(bytes, engine),
        bytes => Source::open(bytes).and_then(encode),
    }
    .about(input)
}

fn encoded(
    source: Source,
    input: &Input,
    ids: Option<&Ids>,
    options: &EncodeOptions,
    engine: &Engine,
) -> Result<Box<dyn State>> {
    Ok(Box::new(
        encode_source(source, input, ids, options, engine)?.finish()?,
    ))
}
