//! Opening states, several at once: each digest is one sequential stream, but files are independent.

use std::num::NonZeroUsize;
use std::sync::Arc;

use tercet_semq::{Engine, Ids, Selection, State, StateFile, Summary, compare};

use crate::error::About;
use crate::input::Bytes;
use crate::{Error, Input, Result};

/// Verifies a `.semq` file and leaves it on disk. A pipe is first copied to a temporary file.
pub fn open_state(input: &Input, engine: &Engine) -> Result<Box<dyn State>> {
    match input {
        Input::State(state) => Ok(Box::new(state.clone())),
        _ => input
            .open()
            .and_then(|bytes| verify(bytes, engine))
            .about(input),
    }
}

pub(crate) fn verify(bytes: Bytes, engine: &Engine) -> Result<Box<dyn State>> {
    Ok(Box::new(StateFile::open(
        bytes.reader.into_window()?,
        engine,
    )?))
}

/// [`open_state`] for each input.
pub fn open_states(inputs: &[Input], engine: &Engine) -> Result<Vec<Box<dyn State>>> {
    map_inputs(inputs, engine, open_state)
}

/// Compares each of the `nulls`, which are states, with `reference`, keeping only the summaries.
pub fn compare_nulls(
    reference: &dyn State,
    nulls: &[Input],
    engine: &Engine,
) -> Result<Vec<Summary>> {
    summarise(reference, nulls, None, engine, open_state)
}

pub(crate) fn summarise(
    reference: &dyn State,
    nulls: &[Input],
    skip: Option<&Ids>,
    engine: &Engine,
    open: impl Fn(&Input, &Engine) -> Result<Box<dyn State>> + Sync,
) -> Result<Vec<Summary>> {
    map_inputs(nulls, engine, |input, engine| {
        let selection = Selection {
            skip,
            ..Selection::NONE
        };
        let report = compare(reference, &*open(input, engine)?, selection, engine).about(input)?;
        Ok(report.summary().clone())
    })
}

/// Works on as many inputs at once as there are threads, and shares the threads among the last few.
fn map_inputs<T: Send>(
    inputs: &[Input],
    engine: &Engine,
    act: impl Fn(&Input, &Engine) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::new();
    let threads = engine.threads().get();
    let (full_rounds, rest) = inputs.split_at(inputs.len() - inputs.len() % threads);
    for inputs in [full_rounds, rest] {
        let share = NonZeroUsize::new(threads / inputs.len().max(1)).unwrap_or(NonZeroUsize::MIN);
        let shared = engine.clone().with_threads(share);
        let act = |input| act(input, &shared);
        engine.map_in_order(u64::MAX, inputs.iter(), act, |result| {
            result.map(|value| results.push(value))
        })?;
    }
    Ok(results)
}

/// Names the input behind an error whose field is an index into `inputs`: a null or a part.
pub fn blame(cause: tercet_semq::Error, inputs: &[Input]) -> Error {
    let input = cause.field().and_then(|index| inputs.get(index as usize));
    Error {
        input: input.map(Input::to_string),
        cause,
    }
}

/// The first two inputs that are one file, under any names. Separate files may have equal contents.
pub fn repeated_input<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Option<[&'a Input; 2]> {
    let is_same = |a: &Input, b: &Input| match (a, b) {
        (Input::Stdin, Input::Stdin) => true,
        (Input::State(a), Input::State(b)) => !a.is_empty() && std::ptr::eq(a.rows(), b.rows()),
        (Input::Database(a), Input::Database(b)) => a == b,
        (Input::Array(a), Input::Array(b)) => Arc::ptr_eq(&a.bytes, &b.bytes),
        // Comparing opens both sides, which would disturb a named pipe.
        (Input::File(a), Input::File(b)) => {
            a == b || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
        }
        _ => false,
    };
    // Shards are known by their first, however they were named.
    let first_part = |input: &Input| {
        input
            .parts()
            .map_or(input.clone(), |mut parts| parts.swap_remove(0))
    };
    let inputs: Vec<_> = inputs
        .into_iter()
        .map(|input| (input, first_part(input)))
        .collect();
    inputs.iter().enumerate().find_map(|(index, second)| {
        let first = inputs[..index]
            .iter()
            .find(|first| is_same(&first.1, &second.1))?;
        Some([first.0, second.0])
    })
}
