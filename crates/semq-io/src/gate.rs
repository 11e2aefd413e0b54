use tercet_semq::{Engine, GateOptions, GateReport, Header, State};

use crate::encode::Job;
use crate::error::About;
use crate::normalize::is_recorded;
use crate::states::{summarise, verify};
use crate::{EncodeOptions, Error, IdList, Input, Result, blame, open_state, repeated_input};

/// The whole job: measures a floor from the nulls and judges a candidate against it.
///
/// Each input is a state or vectors. Vectors take the reference's config, id kind and manifest,
/// and are normalised if it was; a candidate's manifest is then updated from [`encode`](Self::encode).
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
    pub candidate_ids: Option<IdList>,
    /// The ids of rows that were edited or removed on purpose.
    pub expect: Option<IdList>,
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
        let reference = open(&Job::shared(&self.reference, &options, None), engine)?;
        let header = reference.header();
        self.follow(header, &mut options).about(&self.reference)?;
        let mut judging = self.options.clone();
        if let Some(list) = &self.expect {
            judging.expected = Some(list.read(Some(header.id_kind))?.to_sorted_set());
        }
        let nulls = summarise(
            &*reference,
            &self.nulls,
            judging.expected.as_ref(),
            engine,
            |input, engine| open(&Job::shared(input, &options, Some(header)), engine),
        )?;
        let floor = judging
            .floor(&nulls)
            .map_err(|error| blame(error, &self.nulls))?;

        for (key, value) in self.encode.manifest.iter() {
            options.manifest.insert(key, value);
        }
        options.ids = self.candidate_ids.clone().or(options.ids);
        let job = Job {
            is_shared: self.candidate_ids.is_none(),
            ..Job::shared(candidate, &options, Some(header))
        };
        let rebuilt = open(&job, engine)?;
        judging
            .judge(&*reference, &*rebuilt, floor, nulls, engine)
            .about(candidate)
    }

    /// Refuses too few nulls, and one that is given twice or is the reference. [`run`](Self::run)
    /// starts with this.
    pub fn check_nulls(&self) -> Result<()> {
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
        check_null_count(self.nulls.len(), self.min_nulls)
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
            return Err(Error::incompatible(format!(
                "it is encoded as {config}, but another operator was asked for"
            )));
        }
        if let Some(asked) = options.id_kind.replace(kind).filter(|&asked| asked != kind) {
            return Err(Error::incompatible(format!(
                "its ids are {kind}, but {asked} was asked for"
            )));
        }
        let asks_to_normalize = options.normalize || is_recorded(&options.manifest)?;
        if asks_to_normalize && !is_recorded(&reference.manifest)? {
            return Err(Error::incompatible(
                "it was encoded without --normalize, and its setting applies to every input: encode it again",
            ));
        }
        options.manifest = reference.manifest.clone();
        Ok(())
    }
}

/// Opens a state, or makes one if the input holds vectors.
fn open(job: &Job, engine: &Engine) -> Result<Box<dyn State>> {
    let opened = match &job.input.parts()?[..] {
        [state @ Input::State(_)] => return open_state(state, engine),
        [only @ (Input::File(_) | Input::Stdin)] => Some(only.open().about(only)?),
        _ => None,
    };
    match opened {
        Some(bytes) if bytes.is_state() => verify(bytes, engine).about(job.input),
        opened => job.run(opened, engine)?.into_state(),
    }
}

/// Refuses to measure a floor from fewer than `least` nulls.
pub fn check_null_count(found: usize, least: usize) -> Result<()> {
    if found < least {
        let message = format!(
            "a floor needs {least} nulls, and {found} were given: add more, or lower --min-nulls"
        );
        return Err(Error::invalid(message));
    }
    Ok(())
}
